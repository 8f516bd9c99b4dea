//! Searching, comparing and converting the arrays behind strings: bytes for Latin-1, and `u16` for UTF-16.

use crate::marks::Unit;
use crate::vector::{position, position_of_pair, skip_blocks, widest};

/// Up to this length, choosing the widest vectors or preparing a search takes longer than doing without.
const SHORT: usize = 128;
/// A longer pattern is looked for as bytes, by an algorithm that takes linear time whatever the text is.
const SHORT_PATTERN: usize = 32;

#[inline(always)]
fn word(bytes: &[u8], at: usize) -> u64 {
    bytes[at..].first_chunk().map_or(0, |chunk| u64::from_le_bytes(*chunk))
}

/// Scans eight bytes at a time. `marks` gets the index of a word, and sets a bit in each byte that matches. The result
/// is the index of the first such byte. `count` is at least eight, and the last word may overlap the one before it.
#[inline(always)]
fn first_marked(from: usize, count: usize, marks: impl Fn(usize) -> u64) -> Option<usize> {
    let mut next = from;
    while next < count {
        let at = next.min(count - 8);
        match marks(at) {
            0 => next += 8,
            marks => return Some(at + marks.trailing_zeros() as usize / 8),
        }
    }
    None
}

/// The first index at which two slices differ, within the shorter one.
pub fn mismatch(first: &[u8], second: &[u8]) -> Option<usize> {
    let count = first.len().min(second.len());
    let (first, second) = (&first[..count], &second[..count]);
    match count {
        ..8 => first.iter().zip(second).position(|(a, b)| a != b),
        8..64 => first_marked(0, count, |at| word(first, at) ^ word(second, at)),
        _ => long_mismatch(first, second),
    }
}

#[inline(never)]
fn long_mismatch(first: &[u8], second: &[u8]) -> Option<usize> {
    widest(
        #[inline(always)]
        || {
            let skipped = skip_blocks::<64, u8, u8>(first, second, |a, b| a != b);
            first_marked(
                skipped,
                first.len(),
                #[inline(always)]
                |at| word(first, at) ^ word(second, at),
            )
        },
    )
}

fn as_bytes(units: &[u16]) -> &[u8] {
    // SAFETY: the same memory is read as bytes, for which any bits and any alignment will do.
    unsafe { std::slice::from_raw_parts(units.as_ptr().cast(), size_of_val(units)) }
}

/// What `String.compareTo` gives, if the texts first differ at `index`.
#[inline(always)]
fn order<A: Copy + Into<i32>, B: Copy + Into<i32>>(first: &[A], second: &[B], index: Option<usize>) -> i32 {
    index.map_or(first.len() as i32 - second.len() as i32, |at| first[at].into() - second[at].into())
}

pub fn compare_latin1(first: &[u8], second: &[u8]) -> i32 {
    order(first, second, mismatch(first, second))
}

pub fn compare_utf16(first: &[u16], second: &[u16]) -> i32 {
    order(first, second, mismatch(as_bytes(first), as_bytes(second)).map(|byte| byte / 2))
}

pub fn compare_mixed(first: &[u8], second: &[u16]) -> i32 {
    order(
        first,
        second,
        widest(
            #[inline(always)]
            || position_of_pair(first, second, |a, b| u16::from(a) != b),
        ),
    )
}

pub fn find_byte(text: &[u8], wanted: u8) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xff;
    match text.len() {
        8..16 => first_marked(0, text.len(), |at| {
            // Subtracting one borrows first from the lowest byte that is zero.
            let difference = word(text, at) ^ (ONES * u64::from(wanted));
            difference.wrapping_sub(ONES) & !difference & ONES << 7
        }),
        ..SHORT => find_in_short(text, &[wanted]),
        _ => memchr::memchr(wanted, text),
    }
}

pub fn find_char(text: &[u16], wanted: u16) -> Option<usize> {
    find_by_ends(text, &[wanted])
}

/// Looks for places where the first and the last element of the pattern fit, and compares the rest only there.
#[inline(always)]
fn find_in_short<T: Unit + From<P>, P: Copy>(text: &[T], pattern: &[P]) -> Option<usize> {
    let (Some(&first), Some(&last)) = (pattern.first(), pattern.last()) else { return Some(0) };
    let (first, last, tails) = (T::from(first), T::from(last), text.get(pattern.len() - 1..)?);
    let between = pattern.get(1..pattern.len() - 1).unwrap_or_default();
    let fits = |at: usize| between.iter().zip(&text[at + 1..]).all(|(&wanted, &found)| found == T::from(wanted));
    let Some(last_vector) = tails.len().checked_sub(T::LANES) else {
        return (0..tails.len()).find(|&at| text[at] == first && tails[at] == last && fits(at));
    };
    let mut next = 0;
    while next < tails.len() {
        // The last vector may overlap the one before it.
        let at = next.min(last_vector);
        for lane in T::both_equal(&text[at..], first, &tails[at..], last) {
            if fits(at + lane) {
                return Some(at + lane);
            }
        }
        next += T::LANES;
    }
    None
}

/// Like `find_in_short`, but skips with the widest vectors to the stretches that are worth a look.
#[inline(always)]
fn find_by_ends<T: Unit + From<P>, P: Copy>(text: &[T], pattern: &[P]) -> Option<usize> {
    const STRETCH: usize = 64;
    let (Some(&first), Some(&last)) = (pattern.first(), pattern.last()) else { return Some(0) };
    let ends_fit = move |head: T, tail: T| (head == T::from(first)) & (tail == T::from(last));
    let (mut at, tails) = (0, text.get(pattern.len() - 1..)?);
    while at < tails.len() {
        if tails.len() - at > SHORT {
            at += widest(
                #[inline(always)]
                || skip_blocks::<STRETCH, T, T>(&text[at..], &tails[at..], ends_fit),
            );
        }
        let end = text.len().min(at + STRETCH + pattern.len() - 1);
        if let Some(found) = find_in_short(&text[at..end], pattern) {
            return Some(at + found);
        }
        at += STRETCH;
    }
    None
}

pub fn find_latin1(text: &[u8], pattern: &[u8]) -> Option<usize> {
    if text.len() <= SHORT {
        find_in_short(text, pattern)
    } else if pattern.len() <= SHORT_PATTERN {
        find_by_ends(text, pattern)
    } else {
        memchr::memmem::find(text, pattern)
    }
}

pub fn find_utf16(text: &[u16], pattern: &[u16]) -> Option<usize> {
    if pattern.len() <= SHORT_PATTERN {
        return find_by_ends(text, pattern);
    }
    let byte = memchr::memmem::find(as_bytes(text), as_bytes(pattern))?;
    if byte % 2 == 0 {
        return Some(byte / 2);
    }
    // These bytes began in the middle of a character. That may happen at every place, and each new search for bytes
    // would read the whole pattern again.
    let from = byte / 2 + 1;
    find_by_ends(&text[from..], pattern).map(|found| from + found)
}

pub fn find_latin1_in_utf16(text: &[u16], pattern: &[u8]) -> Option<usize> {
    if pattern.len() <= SHORT_PATTERN {
        return find_by_ends(text, pattern);
    }
    find_utf16(text, &pattern.iter().copied().map(u16::from).collect::<Vec<u16>>())
}

/// How many bytes at the start are ASCII.
pub fn count_ascii(text: &[u8]) -> usize {
    const HIGH_BITS: u64 = u64::MAX / 0xff * 0x80;
    let other = match text.len() {
        ..8 => text.iter().position(|byte| !byte.is_ascii()),
        8..64 => first_marked(0, text.len(), |at| word(text, at) & HIGH_BITS),
        _ => widest(
            #[inline(always)]
            || {
                let skipped = skip_blocks::<64, u8, u8>(text, text, |byte, _| !byte.is_ascii());
                first_marked(
                    skipped,
                    text.len(),
                    #[inline(always)]
                    |at| word(text, at) & HIGH_BITS,
                )
            },
        ),
    };
    other.unwrap_or(text.len())
}

/// Most strings are short, and a loop over one spends its time on starting, and on a last branch that the processor
/// cannot foresee. So these lengths are converted in four pieces of four characters, which may overlap.
const PIECEWISE: std::ops::RangeInclusive<usize> = 4..=16;
/// The characters that are converted at once.
const BLOCK: usize = 16;

/// Where the pieces of a short text start. None if it is not short, or the other slice has another length.
#[inline(always)]
fn short_pieces(length: usize, other: usize) -> Option<[usize; 4]> {
    let last = (PIECEWISE.contains(&length) && length == other).then(|| length - 4)?;
    Some([0, last.min(4), last.min(8), last])
}

/// Copies characters to bytes up to the first that is above `limit`, and returns their number. `limit` is 127 or 255.
#[inline]
pub fn narrow(source: &[u16], target: &mut [u8], limit: u16) -> usize {
    let Some(starts) = short_pieces(source.len(), target.len()) else { return narrow_any(source, target, limit) };
    let mut units = [0; 16];
    for piece in 0..4 {
        units[4 * piece..][..4].copy_from_slice(&source[starts[piece]..][..4]);
    }
    let Some(bytes) = narrow_block(&units, limit) else { return narrow_any(source, target, limit) };
    for piece in 0..4 {
        target[starts[piece]..][..4].copy_from_slice(&bytes[4 * piece..][..4]);
    }
    source.len()
}

/// None if a character is above `limit`.
#[inline(always)]
fn narrow_block(units: &[u16; BLOCK], limit: u16) -> Option<[u8; BLOCK]> {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE2 is part of x86-64, and any bits will do for each of these types.
    unsafe {
        use std::arch::x86_64::*;
        let [low, high]: [__m128i; 2] = std::mem::transmute(*units);
        let excess = _mm_and_si128(_mm_or_si128(low, high), _mm_set1_epi16(!limit as i16));
        let fits = _mm_movemask_epi8(_mm_cmpeq_epi8(excess, _mm_setzero_si128())) == 0xffff;
        fits.then(|| std::mem::transmute::<__m128i, [u8; BLOCK]>(_mm_packus_epi16(low, high)))
    }
    #[cfg(not(target_arch = "x86_64"))]
    (units.iter().fold(0, |all, unit| all | unit) & !limit == 0).then(|| units.map(|unit| unit as u8))
}

/// Where the blocks of a text of middling length start. The last may overlap the one before it.
#[inline(always)]
fn blocks(length: usize) -> Option<impl Iterator<Item = usize>> {
    let starts = (0..length.div_ceil(BLOCK)).map(move |index| (index * BLOCK).min(length - BLOCK));
    (BLOCK..=SHORT).contains(&length).then_some(starts)
}

#[inline(never)]
fn narrow_any(source: &[u16], target: &mut [u8], limit: u16) -> usize {
    let count = source.len().min(target.len());
    let mut narrow_at = |at: usize| {
        *target[at..].first_chunk_mut()? = narrow_block(source[at..].first_chunk()?, limit)?;
        Some(())
    };
    if blocks(count).is_some_and(|mut starts| starts.all(|at| narrow_at(at).is_some())) {
        return count;
    }
    if count < *PIECEWISE.start() {
        let fitting = source.iter().take_while(|&&unit| unit <= limit);
        return target.iter_mut().zip(fitting).map(|(byte, &unit)| *byte = unit as u8).count();
    }
    widest(
        #[inline(always)]
        || {
            let source = &source[..source.len().min(target.len())];
            let count = position(source, move |unit| unit & !limit != 0).unwrap_or(source.len());
            for (byte, &unit) in target.iter_mut().zip(&source[..count]) {
                *byte = unit as u8;
            }
            count
        },
    )
}

#[inline]
pub fn widen(source: &[u8], target: &mut [u16]) {
    let count = source.len();
    if let Some(starts) = short_pieces(count, target.len()) {
        for at in starts {
            let piece = *source[at..].first_chunk().expect("a piece lies in the text");
            target[at..at + 4].copy_from_slice(&widen_piece(piece));
        }
    } else if (1..*PIECEWISE.start()).contains(&count) && count == target.len() {
        for at in [0, count / 2, count - 1] {
            target[at] = source[at].into();
        }
    } else {
        widen_any(source, target);
    }
}

#[inline(always)]
fn widen_piece(bytes: [u8; 4]) -> [u16; 4] {
    // Rust's compiler would copy the bytes one by one.
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE2 is part of x86-64, and any bits will do for each of these types.
    unsafe {
        use std::arch::x86_64::*;
        let units = _mm_unpacklo_epi8(_mm_cvtsi32_si128(i32::from_le_bytes(bytes)), _mm_setzero_si128());
        std::mem::transmute::<i64, [u16; 4]>(_mm_cvtsi128_si64(units))
    }
    #[cfg(not(target_arch = "x86_64"))]
    bytes.map(u16::from)
}

#[inline(never)]
fn widen_any(source: &[u8], target: &mut [u16]) {
    if let Some(starts) = blocks(source.len().min(target.len())) {
        for at in starts {
            for (unit, &byte) in target[at..at + BLOCK].iter_mut().zip(&source[at..at + BLOCK]) {
                *unit = byte.into();
            }
        }
        return;
    }
    widest(
        #[inline(always)]
        || {
            for (unit, &byte) in target.iter_mut().zip(source) {
                *unit = byte.into();
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::{compare_mixed, compare_utf16, count_ascii, find_latin1, find_latin1_in_utf16, mismatch, narrow};

    #[test]
    fn the_odd_element_is_found_at_every_place() {
        for count in [1, 2, 7, 8, 9, 15, 16, 17, 33, 64, 65, 129, 200] {
            for at in 0..count {
                let (plain, mut odd) = (vec![b'a'; count], vec![b'a'; count]);
                odd[at] = 0xe9;
                let (plain_wide, odd_wide) = (vec![0x61; count], Vec::from_iter(odd.iter().map(|&it| u16::from(it))));
                assert_eq!((mismatch(&plain, &odd), count_ascii(&odd)), (Some(at), at));
                assert_eq!((compare_mixed(&plain, &odd_wide), compare_utf16(&odd_wide, &plain_wide)), (-0x88, 0x88));
                assert_eq!(narrow(&odd_wide, &mut vec![0; count], 0x7f), at);
                let pattern = &odd[at / 2..(at + 3).min(count)];
                assert_eq!((find_latin1(&odd, pattern), find_latin1(&plain, pattern)), (Some(at / 2), None));
                assert_eq!(find_latin1_in_utf16(&odd_wide, pattern), Some(at / 2));
            }
        }
    }

    #[test]
    fn text_of_any_length_is_widened_and_narrowed_again() {
        for count in 0..70 {
            let bytes = Vec::from_iter((0..count).map(|index| 200 - index as u8));
            let (mut units, mut again) = (vec![0; count], vec![0; count]);
            super::widen(&bytes, &mut units);
            assert_eq!(narrow(&units, &mut again, 0xff), count);
            assert_eq!(again, bytes);
        }
    }

    #[test]
    fn bytes_that_straddle_characters_are_no_match() {
        let pattern = [b'a'; 40];
        for count in [40, 41, 42, 300] {
            let mut text = vec![0x6100; count];
            assert_eq!(find_latin1_in_utf16(&text, &pattern), None);
            text.extend([0x61; 40]);
            assert_eq!(find_latin1_in_utf16(&text, &pattern), Some(count));
        }
    }
}
