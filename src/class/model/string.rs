//! `java.lang.String`: making, reading and interning.

use std::borrow::Cow;
use std::ops::Range;

use super::Class;
use super::lookup::hash_bytes;
use super::offsets::offsets;
use super::settings::well_known;
use crate::classfile::{BasicType, mutf8};
use crate::heap::{Ref, WeakSet};
use crate::thread::{Handle, Result, Thread};

const LATIN1: u8 = 0;
const UTF16: u8 = 1;

/// A string's fields. The JDK compares coders before contents, so Latin-1 is used whenever it suffices.
/// JDK 8 has only UTF-16, in a `char[]`.
#[derive(PartialEq)]
struct Text<'a> {
    coder: u8,
    bytes: Cow<'a, [u8]>,
}

impl<'a> Text<'a> {
    #[inline]
    fn of(string: Ref<'a>) -> Text<'a> {
        let value = string.get_ref(offsets().string_value);
        match offsets().string_coder {
            Some(coder) => Text { coder: string.get(coder), bytes: value.map_or(&[][..], Ref::elements).into() },
            None => {
                // SAFETY: any memory that holds `u16`s can be read as bytes.
                Text { coder: UTF16, bytes: unsafe { value.map_or(&[][..], Ref::elements::<u16>).align_to().1 }.into() }
            }
        }
    }

    fn from_latin1(bytes: &'a [u8]) -> Text<'a> {
        match offsets().string_coder {
            Some(_) => Text { coder: LATIN1, bytes: bytes.into() },
            None => Text::from_units(bytes.iter().map(|&byte| byte.into())),
        }
    }

    fn from_units(units: impl Iterator<Item = u16> + Clone) -> Text<'a> {
        if offsets().string_coder.is_some() && units.clone().all(|unit| unit <= 0xff) {
            Text { coder: LATIN1, bytes: units.map(|unit| unit as u8).collect() }
        } else {
            Text { coder: UTF16, bytes: units.flat_map(u16::to_ne_bytes).collect() }
        }
    }

    fn from_mutf8(bytes: &'a [u8]) -> Text<'a> {
        if bytes.is_ascii() { Text::from_latin1(bytes) } else { Text::from_units(mutf8::units(bytes)) }
    }

    fn allocate<'s>(&self, thread: &mut Thread<'s>) -> Result<Handle<'s>> {
        thread.scope_returning(|thread| {
            let length = |count: usize| i32::try_from(count).unwrap_or(i32::MAX);
            let string = thread.allocate(&well_known().string.shape)?;
            let value = if let Some(coder) = offsets().string_coder {
                thread.get(string).set(coder, self.coder);
                let value =
                    thread.allocate_array(&Class::primitive_array(BasicType::Byte).shape, length(self.bytes.len()))?;
                thread.get(value).set_elements(0, &self.bytes);
                value
            } else {
                let units: Vec<_> = self.bytes.as_chunks().0.iter().map(|&unit| u16::from_ne_bytes(unit)).collect();
                let value =
                    thread.allocate_array(&Class::primitive_array(BasicType::Char).shape, length(units.len()))?;
                thread.get(value).set_elements(0, &units);
                value
            };
            thread.get(string).set_ref(offsets().string_value, Some(thread.get(value)));
            Ok(string)
        })
    }
}

pub fn new<'s>(thread: &mut Thread<'s>, text: &str) -> Result<Handle<'s>> {
    if text.is_ascii() {
        from_latin1(thread, text.as_bytes())
    } else {
        Text::from_units(text.encode_utf16()).allocate(thread)
    }
}

pub fn from_latin1<'s>(thread: &mut Thread<'s>, bytes: &[u8]) -> Result<Handle<'s>> {
    Text::from_latin1(bytes).allocate(thread)
}

pub fn from_utf16<'s>(thread: &mut Thread<'s>, units: &[u16]) -> Result<Handle<'s>> {
    Text::from_units(units.iter().copied()).allocate(thread)
}

pub fn from_mutf8<'s>(thread: &mut Thread<'s>, bytes: &[u8]) -> Result<Handle<'s>> {
    Text::from_mutf8(bytes).allocate(thread)
}

/// False for a string that was allocated with no constructor. That one reads as empty.
pub fn is_constructed(string: Ref<'_>) -> bool {
    string.get_ref(offsets().string_value).is_some()
}

/// The length of a string in UTF-16 units.
pub fn length(string: Ref<'_>) -> usize {
    let text = Text::of(string);
    text.bytes.len() >> text.coder
}

pub fn units(string: Ref<'_>) -> impl ExactSizeIterator<Item = u16> + Clone {
    units_from(string, 0)
}

/// The units from index `start` on, which is at most the length. The earlier ones cost no time.
pub fn units_from(string: Ref<'_>, start: usize) -> impl ExactSizeIterator<Item = u16> + Clone {
    let Text { coder, bytes: Cow::Borrowed(bytes) } = Text::of(string) else {
        unreachable!("the text is the string's own")
    };
    bytes[start << coder..].chunks_exact(1 << coder).map(move |unit| match *unit {
        [low, high] => u16::from_ne_bytes([low, high]),
        _ => unit[0].into(),
    })
}

/// The units in `range`, which lies within the string, in modified UTF-8. Most strings are stored as just that.
pub fn mutf8_of(string: Ref<'_>, range: Range<usize>) -> Cow<'_, [u8]> {
    // Without an early exit this loop is vectorised.
    let is_plain = |bytes: &[u8]| bytes.iter().fold(true, |plain, &byte| plain & (byte.cast_signed() > 0));
    match Text::of(string) {
        Text { coder: LATIN1, bytes: Cow::Borrowed(bytes) } if is_plain(&bytes[range.clone()]) => bytes[range].into(),
        _ => mutf8::from_utf16(units_from(string, range.start).take(range.len())).into(),
    }
}

pub fn to_mutf8(string: Ref<'_>) -> Vec<u8> {
    mutf8_of(string, 0..length(string)).into_owned()
}

/// The length of a string in modified UTF-8.
pub fn mutf8_length(string: Ref<'_>) -> usize {
    match Text::of(string) {
        // NUL and the characters from 128 on take two bytes.
        Text { coder: LATIN1, bytes } => bytes.len() + bytes.iter().filter(|byte| byte.cast_signed() <= 0).count(),
        _ => units(string).map(mutf8::encoded_length).sum(),
    }
}

/// Converts a string to Rust's form. A lone surrogate becomes U+FFFD.
pub fn to_string(string: Ref<'_>) -> String {
    if let Text { coder: LATIN1, bytes } = Text::of(string)
        && bytes.is_ascii()
    {
        return String::from_utf8_lossy(&bytes).into_owned();
    }
    char::decode_utf16(units(string)).map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

fn find<'t>(table: &WeakSet, _: &'t Thread, text: &Text<'_>, hash: u32) -> Option<Ref<'t>> {
    // SAFETY: no collection can start while the thread is borrowed.
    unsafe { table.find(hash, |string| Text::of(string) == *text) }
}

/// Returns the interned string with the same text, as `String.intern` does.
pub fn intern<'t>(thread: &'t Thread, string: Ref<'t>) -> Ref<'t> {
    let text = Text::of(string);
    intern_hashed(thread, string, &text, hash_bytes(&text.bytes))
}

fn intern_hashed<'t>(thread: &'t Thread, string: Ref<'t>, text: &Text<'_>, hash: u32) -> Ref<'t> {
    let mut table = WeakSet::interned();
    find(&table, thread, text, hash).unwrap_or_else(|| {
        table.insert(hash, string);
        string
    })
}

pub fn is_interned(thread: &Thread, string: Ref<'_>) -> bool {
    let text = Text::of(string);
    find(&WeakSet::interned(), thread, &text, hash_bytes(&text.bytes)) == Some(string)
}

/// The interned string with this text.
pub fn intern_mutf8<'s>(thread: &mut Thread<'s>, bytes: &[u8]) -> Result<Handle<'s>> {
    let text = Text::from_mutf8(bytes);
    let hash = hash_bytes(&text.bytes);
    let known = find(&WeakSet::interned(), thread, &text, hash);
    if let Some(known) = known {
        return Ok(thread.root(known));
    }
    thread.scope_returning(|thread| {
        let string = text.allocate(thread)?;
        Ok(thread.root(intern_hashed(thread, thread.get(string), &text, hash)))
    })
}
