//! Searching, comparing, hashing and converting the arrays behind strings.
//!
//! The functions that give a plain number are for methods whose callers have checked the ranges. They cut a range to
//! its array, so that a call of them needs no test of its result.
#![forbid(unsafe_code)]

use rjvm_routines::{hash, text};

use super::{Answer, Array, Caller};
use crate::heap::Primitive;

#[inline(always)]
fn whole<T: Primitive>(array: Array<'_>) -> &[T] {
    array.all().unwrap_or_default()
}

/// The part of a byte array from `from` up to `to`, cut to its bounds.
#[inline(always)]
fn bytes(array: Array<'_>, from: i32, to: i32) -> &[u8] {
    let all = whole(array);
    all.get(from.max(0) as usize..all.len().min(to.max(0) as usize)).unwrap_or_default()
}

/// What `indexOf` gives for a search that began at `from`.
#[inline(always)]
fn index(found: Option<usize>, from: i32) -> i32 {
    found.map_or(-1, |index| index as i32 + from.max(0))
}

pub extern "C" fn index_of_byte(_: Caller, array: Array, wanted: i32, from: i32, to: i32) -> i32 {
    index(u8::try_from(wanted).ok().and_then(|wanted| text::find_byte(bytes(array, from, to), wanted)), from)
}

pub extern "C" fn index_of_bytes(_: Caller, array: Array, end: i32, wanted: Array, count: i32, from: i32) -> i32 {
    index(text::find_latin1(bytes(array, from, end), bytes(wanted, 0, count)), from)
}

pub extern "C" fn index_of_char(_: Caller, array: Array, wanted: i32, from: i32, end: i32) -> Answer {
    Answer::of(|| {
        let units = array.range(from, end.checked_sub(from)?)?;
        Some(index(u16::try_from(wanted).ok().and_then(|wanted| text::find_char(units, wanted)), from))
    })
}

/// The characters in which a pattern is looked for. There are none if the search begins past the end.
fn searched(array: Array<'_>, from: i32, end: i32) -> Option<&[u16]> {
    Some(array.range(0, end)?.get(usize::try_from(from).ok()?..).unwrap_or_default())
}

pub extern "C" fn index_of_chars(_: Caller, array: Array, end: i32, wanted: Array, count: i32, from: i32) -> Answer {
    Answer::of(|| {
        let pattern = wanted.range(0, count).filter(|_| count > 0)?;
        Some(index(text::find_utf16(searched(array, from, end)?, pattern), from))
    })
}

pub extern "C" fn index_of_bytes_in_chars(
    _: Caller,
    array: Array,
    end: i32,
    wanted: Array,
    count: i32,
    from: i32,
) -> Answer {
    Answer::of(|| {
        let pattern = wanted.range(0, count).filter(|_| count > 0)?;
        Some(index(text::find_latin1_in_utf16(searched(array, from, end)?, pattern), from))
    })
}

pub extern "C" fn hash_bytes(_: Caller, array: Array) -> u32 {
    hash::of_latin1(0, whole(array))
}

pub extern "C" fn hash_chars(_: Caller, array: Array) -> u32 {
    hash::of_chars(0, whole(array))
}

/// How many bytes come before the first negative one.
pub extern "C" fn count_positives(_: Caller, array: Array, from: i32, count: i32) -> i32 {
    text::count_ascii(bytes(array, from, from.saturating_add(count))) as i32
}

/// The next three are `String.compareTo`.
pub extern "C" fn compare_bytes(_: Caller, first: Array, second: Array) -> i32 {
    text::compare_latin1(whole(first), whole(second))
}

pub extern "C" fn compare_chars(_: Caller, first: Array, second: Array) -> i32 {
    text::compare_utf16(whole(first), whole(second))
}

pub extern "C" fn compare_bytes_with_chars(_: Caller, first: Array, second: Array) -> i32 {
    text::compare_mixed(whole(first), whole(second))
}

/// Copies characters to bytes up to the first that is above `limit`, which is 127 or 255, and gives their number.
pub extern "C" fn narrow(
    _: Caller,
    source: Array,
    from: i32,
    target: Array,
    to: i32,
    count: i32,
    limit: i32,
) -> Answer {
    Answer::of(|| {
        Some(text::narrow(source.range(from, count)?, target.output(to, count, &[source])?, limit as u16) as i32)
    })
}

/// Copies unsigned bytes to characters.
pub extern "C" fn widen(_: Caller, source: Array, from: i32, target: Array, to: i32, count: i32) -> Answer {
    Answer::done(|| {
        text::widen(source.range(from, count)?, target.output(to, count, &[source])?);
        Some(())
    })
}

/// Copies characters between a `char[]` and the bytes of a string.
pub extern "C" fn copy_chars(_: Caller, source: Array, from: i32, target: Array, to: i32, count: i32) -> Answer {
    Answer::done(|| target.copied_from::<u16>(to, (source, from), count, &[]).map(drop))
}
