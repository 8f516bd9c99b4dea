//! Splits files of options and environment variables into arguments, by the rules of `java`.
//!
//! All are read as bytes, like the command line itself: only ASCII characters have a meaning here.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::iter::Peekable;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

/// Far above any real class path, and low enough to refuse an endless device quickly.
const MAX_FILE_SIZE: u64 = 64 << 20;

/// The files of options that have been read.
#[derive(Default)]
pub struct Files(BTreeMap<PathBuf, Vec<u8>>);

impl Files {
    pub fn text(&mut self, path: &Path) -> io::Result<&[u8]> {
        match self.0.entry(path.into()) {
            Entry::Occupied(known) => Ok(known.into_mut()),
            Entry::Vacant(place) => Ok(place.insert(read_text(path)?)),
        }
    }
}

/// The bytes of a file of options, without the mark that Windows editors put at its start.
fn read_text(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_SIZE {
        return Err(io::Error::other(format!("it is larger than {} MB", MAX_FILE_SIZE >> 20)));
    }
    if bytes.contains(&0) {
        return Err(io::Error::other("it holds a zero byte, which no argument can; save it as UTF-8 text"));
    }
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_vec())
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

pub fn split_argument_file(text: &[u8]) -> Vec<OsString> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut bytes = text.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            b'#' => while bytes.next_if(|&byte| !is_line_end(byte)).is_some() {},
            b'"' | b'\'' => read_quoted(&mut bytes, byte, word.get_or_insert_default()),
            _ if byte.is_ascii_whitespace() => words.extend(word.take().map(OsString::from_vec)),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word.map(OsString::from_vec));
    words
}

/// A quotation also ends with its line, unless a backslash continues it. Backslashes escape only here.
fn read_quoted(bytes: &mut Peekable<impl Iterator<Item = u8>>, quote: u8, word: &mut Vec<u8>) {
    while let Some(byte) = bytes.next_if(|&byte| !is_line_end(byte)) {
        match byte {
            b'\\' => match bytes.next() {
                Some(b'\n' | b'\r') => while bytes.next_if(u8::is_ascii_whitespace).is_some() {},
                Some(b'n') => word.push(b'\n'),
                Some(b'r') => word.push(b'\r'),
                Some(b't') => word.push(b'\t'),
                Some(b'f') => word.push(b'\x0c'),
                escaped => word.extend(escaped),
            },
            _ if byte == quote => return,
            _ => word.push(byte),
        }
    }
}

/// A variable has quotes, but neither comments nor escapes. None if a quote is not closed.
pub fn split_variable(text: &[u8]) -> Option<Vec<OsString>> {
    split_quoted(text, false)
}

/// The files of `-XX:VMOptionsFile` and `-XX:Flags` are like a variable, but a `#` before a word starts a comment.
pub fn split_options_file(text: &[u8]) -> Option<Vec<OsString>> {
    split_quoted(text, true)
}

fn split_quoted(text: &[u8], has_comments: bool) -> Option<Vec<OsString>> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut open_quote = None;
    let mut bytes = text.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        match (open_quote, byte) {
            (Some(quote), _) if byte == quote => open_quote = None,
            (None, b'"' | b'\'') => open_quote = Some(byte),
            (None, b'#') if has_comments && word.is_none() => {
                while bytes.next_if(|&byte| !is_line_end(byte)).is_some() {}
            }
            (None, _) if byte.is_ascii_whitespace() => words.extend(word.take().map(OsString::from_vec)),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word.map(OsString::from_vec));
    open_quote.is_none().then_some(words)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::{any, proptest};

    use super::{split_argument_file, split_options_file, split_variable};

    #[test]
    fn comments_end_with_their_line_and_do_not_start_in_quotes() {
        assert_eq!(split_argument_file(b"# one\na '#b' # two\nc#three"), ["a", "#b", "c"]);
    }

    #[test]
    fn quotes_join_with_the_text_around_them() {
        assert_eq!(split_argument_file(br#"-Da="b c"'d"e' "" f"#), ["-Da=b cd\"e", "", "f"]);
    }

    #[test]
    fn backslashes_escape_only_in_quotes() {
        assert_eq!(split_argument_file(br#"a\tb "a\tb\\\"""#), ["a\\tb", "a\tb\\\""]);
    }

    #[test]
    fn every_kind_of_line_end_reads_alike() {
        for end in ["\n", "\r\n", "\r"] {
            let text = format!("a # note{end}\"b \\{end}   c\"{end}'open{end}d{end}");
            assert_eq!(split_argument_file(text.as_bytes()), ["a", "b c", "open", "d"]);
        }
    }

    #[test]
    fn variables_have_quotes_only() {
        assert_eq!(split_variable(br#" -Da='b c'  "d\n#" "#).unwrap(), ["-Da=b c", "d\\n#"]);
        assert_eq!(split_variable(b"-Da='b"), None);
    }

    #[test]
    fn in_a_file_of_options_a_comment_starts_only_before_a_word() {
        assert_eq!(split_options_file(b"# it's\r-Da=#1 '#b' # c\r\n-Dd").unwrap(), ["-Da=#1", "#b", "-Dd"]);
    }

    proptest! {
        #[test]
        fn quoting_any_words_gives_them_back(words in any::<Vec<String>>()) {
            let quote = |word: &String| format!("\"{}\"\n", word.replace('\\', "\\\\").replace('"', "\\\""));
            let text: String = words.iter().map(quote).collect();
            assert_eq!(split_argument_file(text.as_bytes()), words.iter().map(String::as_str).collect::<Vec<_>>());
        }
    }
}
