//! The encoding of the process's locale, in which options, environment variables and file names are written.
//!
//! The VM keeps options as Rust strings, which is also how they reach Java as properties. So the bytes of an option are
//! decoded once, and whatever part of it names a file is encoded again:
//!
//! ```text
//! LC_ALL=de_DE.ISO-8859-1    -cp k\xf6ln.jar    =>    java.class.path = "köln.jar"    =>    open("k\xf6ln.jar")
//! ```
//!
//! The C locale gives no meaning to bytes outside ASCII, so there they are taken as UTF-8.
//! This module must know nothing of the VM.

use std::borrow::Cow;
use std::ffi::{CStr, OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::ptr;
use std::sync::OnceLock;

const UTF_8: &CStr = c"UTF-8";
const ASCII: &CStr = c"ANSI_X3.4-1968";

/// The text that these bytes stand for. A byte that stands for nothing becomes U+FFFD.
pub fn decode(bytes: &(impl AsRef<OsStr> + ?Sized)) -> Cow<'_, str> {
    let bytes = bytes.as_ref().as_bytes();
    match legacy_encoding_for(bytes).and_then(|encoding| convert(bytes, encoding, UTF_8)) {
        Some(converted) => String::from_utf8_lossy(&converted).into_owned().into(),
        None => String::from_utf8_lossy(bytes),
    }
}

/// The bytes of this text, for the operating system. Text that the locale cannot spell stays in UTF-8.
pub fn encode(text: &str) -> OsString {
    let converted = legacy_encoding_for(text.as_bytes()).and_then(|encoding| convert(text.as_bytes(), UTF_8, encoding));
    converted.map_or_else(|| text.into(), OsString::from_vec)
}

/// The file that this text names.
pub fn path(text: &str) -> PathBuf {
    encode(text).into()
}

/// The locale's encoding, unless `bytes` need no conversion from it or to it.
fn legacy_encoding_for(bytes: &[u8]) -> Option<&'static CStr> {
    if bytes.is_ascii() {
        return None;
    }
    load().filter(|&name| name != UTF_8 && name != ASCII)
}

/// Has the C library read the locale's files, once, and gives its encoding. The JDK's own request then finds them loaded.
pub fn load() -> Option<&'static CStr> {
    static ENCODING: OnceLock<Option<&'static CStr>> = OnceLock::new();
    *ENCODING.get_or_init(encoding_of_environment)
}

/// Asks as the JDK will when it sets `sun.jnu.encoding`, but leaves the process's own locale alone.
fn encoding_of_environment() -> Option<&'static CStr> {
    // SAFETY: the name is a C string. The locale, which owns the encoding's name, is never freed.
    unsafe {
        let locale = libc::newlocale(libc::LC_ALL_MASK, c"".as_ptr(), ptr::null_mut());
        (!locale.is_null()).then(|| CStr::from_ptr(libc::nl_langinfo_l(libc::CODESET, locale)))
    }
}

/// None if the C library lacks one of the encodings, or if they cannot express the text.
fn convert(bytes: &[u8], from: &CStr, to: &CStr) -> Option<Vec<u8>> {
    /// No locale's encoding turns one byte into more than four characters, of up to three bytes each.
    const MOST_GROWTH: usize = 12;
    let mut converted = vec![0u8; bytes.len() * MOST_GROWTH];
    let (mut input, mut input_left) = (bytes.as_ptr().cast_mut().cast(), bytes.len());
    let (mut output, mut output_left) = (converted.as_mut_ptr().cast(), converted.len());
    // SAFETY: each pointer comes with the length of its buffer, and `iconv` only reads the input.
    let is_converted = unsafe {
        let converter = libc::iconv_open(to.as_ptr(), from.as_ptr());
        if converter.addr() == usize::MAX {
            return None;
        }
        let status = libc::iconv(converter, &mut input, &mut input_left, &mut output, &mut output_left);
        // Some converters hold the last character back, in case an accent follows. A call without input releases it.
        libc::iconv(converter, ptr::null_mut(), ptr::null_mut(), &mut output, &mut output_left);
        libc::iconv_close(converter);
        status != usize::MAX
    };
    converted.truncate(converted.len() - output_left);
    is_converted.then_some(converted)
}

#[cfg(test)]
mod tests {
    use super::{UTF_8, convert};

    #[test]
    fn text_converts_both_ways_or_not_at_all() {
        assert_eq!(convert(b"k\xf6ln", c"ISO-8859-1", UTF_8).unwrap(), "köln".as_bytes());
        assert_eq!(convert("東京".as_bytes(), UTF_8, c"EUC-JP").unwrap(), b"\xc5\xec\xb5\xfe");
        assert_eq!(convert("東京".as_bytes(), UTF_8, c"ISO-8859-1"), None);
        assert_eq!(convert(b"\xc5", c"EUC-JP", UTF_8), None);
        assert_eq!(convert(b"a", c"no such encoding", UTF_8), None);
    }
}
