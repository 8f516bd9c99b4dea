//! Modified UTF-8 (JVMS 4.4.7): each UTF-16 unit is encoded by itself, and NUL takes two bytes.

use std::borrow::Cow;

/// The UTF-16 units of `bytes`, lone surrogates included. A byte that starts no valid sequence stands for itself.
pub fn units(mut bytes: &[u8]) -> impl Iterator<Item = u16> + Clone {
    std::iter::from_fn(move || {
        let (unit, length) = decode_unit(bytes).or_else(|| Some((u16::from(*bytes.first()?), 1)))?;
        bytes = &bytes[length..];
        Some(unit)
    })
}

pub fn to_utf16(bytes: &[u8]) -> Vec<u16> {
    let mut result = Vec::with_capacity(bytes.len());
    result.extend(units(bytes));
    result
}

/// For messages and file names: a lone surrogate becomes U+FFFD.
pub fn to_string(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => Cow::Owned(String::from_utf16_lossy(&to_utf16(bytes))),
    }
}

pub fn from_utf16(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let units = units.into_iter();
    let mut bytes = Vec::with_capacity(units.size_hint().0);
    let continuation = |bits: u16| 0x80 | (bits & 0x3f) as u8;
    for unit in units {
        match encoded_length(unit) {
            1 => bytes.push(unit as u8),
            2 => bytes.extend([0xc0 | (unit >> 6) as u8, continuation(unit)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, continuation(unit >> 6), continuation(unit)]),
        }
    }
    bytes
}

/// How many bytes encode `unit`.
pub fn encoded_length(unit: u16) -> usize {
    match unit {
        1..=0x7f => 1,
        0 | 0x80..=0x7ff => 2,
        _ => 3,
    }
}

/// Class files up to version 47 may spend more bytes on a unit than it needs.
pub fn is_valid(mut bytes: &[u8], allow_overlong: bool) -> bool {
    // Without an early exit this loop is vectorised, and nearly all text is ASCII.
    if bytes.iter().fold(true, |plain, &byte| plain & (byte.cast_signed() > 0)) {
        return true;
    }
    while let Some((unit, length)) = decode_unit(bytes) {
        if !allow_overlong && length != encoded_length(unit) {
            return false;
        }
        bytes = &bytes[length..];
    }
    bytes.is_empty()
}

/// The first unit, and the number of bytes that it takes.
#[inline]
fn decode_unit(bytes: &[u8]) -> Option<(u16, usize)> {
    let low = |byte: u8| u16::from(byte & 0x3f);
    match *bytes {
        [a @ 1..=0x7f, ..] => Some((a.into(), 1)),
        [a @ 0xc0..=0xdf, b @ 0x80..=0xbf, ..] => Some((low(a) << 6 | low(b), 2)),
        [a @ 0xe0..=0xef, b @ 0x80..=0xbf, c @ 0x80..=0xbf, ..] => Some((low(a & 0xf) << 12 | low(b) << 6 | low(c), 3)),
        _ => None,
    }
}
