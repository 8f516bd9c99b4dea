//! Copies between arrays, and into arrays that have just been allocated and not yet been zeroed.

use rjvm_routines::text;

use super::Caller;
use crate::heap::{REGION_SIZE, Ref, header};
use crate::{arch, class};

/// `System.arraycopy`, or zero where that is to throw.
pub extern "C" fn try_array_copy(
    _: Caller,
    source: Option<Ref<'_>>,
    from: i32,
    target: Option<Ref<'_>>,
    to: i32,
    count: i32,
) -> i32 {
    source.zip(target).is_some_and(|(source, target)| class::try_array_copy(source, from, target, to, count)).into()
}

/// Copies between ranges of primitive arrays, given in bytes.
#[inline]
pub extern "C" fn move_bytes(_: Caller, source: Ref<'_>, from: usize, target: Ref<'_>, to: usize, count: usize) -> i32 {
    /// Moves the first and the last `T` of the range, which may overlap.
    unsafe fn move_ends<T>(source: *const u8, target: *mut u8, count: usize) {
        // SAFETY: the caller's ranges hold at least one `T`.
        unsafe {
            let places = [0, count - size_of::<T>()];
            let values = places.map(|at| source.add(at).cast::<T>().read_unaligned());
            places.into_iter().zip(values).for_each(|(at, value)| target.add(at).cast::<T>().write_unaligned(value));
        }
    }
    // SAFETY: the code that calls this has checked both ranges.
    unsafe {
        let (source, target) = (source.data().add(from), target.data().add(to));
        match count {
            0 => {}
            1 => *target = *source,
            2..4 => move_ends::<u16>(source, target, count),
            4..8 => move_ends::<u32>(source, target, count),
            8..16 => move_ends::<u64>(source, target, count),
            16..32 => move_ends::<u128>(source, target, count),
            _ => arch::bytes::copy(source, target, count),
        }
    }
    0
}

/// The `count` units of an array from the byte `offset` of its elements on.
fn units<T>(array: Ref<'_>, offset: usize, count: usize) -> *mut [T] {
    std::ptr::slice_from_raw_parts_mut(array.data().wrapping_add(offset).cast(), count)
}

/// Copies unsigned bytes to `count` characters in another array. The offsets are in bytes.
pub extern "C" fn widen_bytes(
    _: Caller,
    source: Ref<'_>,
    from: usize,
    target: Ref<'_>,
    to: usize,
    count: usize,
) -> i32 {
    // SAFETY: the code that calls this has checked both ranges, and that the arrays differ.
    unsafe { text::widen(&*units(source, from, count), &mut *units(target, to, count)) };
    0
}

/// The converse of [`widen_bytes`]. It stops at the first character above `LIMIT`, and gives the number before that.
pub extern "C" fn narrow_chars<const LIMIT: u16>(
    _: Caller,
    source: Ref<'_>,
    from: usize,
    target: Ref<'_>,
    to: usize,
    count: usize,
) -> i32 {
    // SAFETY: likewise.
    unsafe { text::narrow(&*units(source, from, count), &mut *units(target, to, count), LIMIT) as i32 }
}

/// Zeroes the bytes of a new array that lie outside `filled`, which counts from its first element.
///
/// # Safety
/// `filled` lies within the array's elements, and no other thread has seen the array.
#[inline(always)]
unsafe fn zero_around(array: Ref<'_>, filled: std::ops::Range<usize>) {
    let (size, word) = (array.size() - header::ARRAY_DATA as usize, size_of::<u64>());
    // Such an array has come from the runtime, which has zeroed it.
    if size > REGION_SIZE {
        return;
    }
    // SAFETY: the caller's promise. The elements take up whole words.
    unsafe {
        if filled.start > 0 {
            array.data().write_bytes(0, filled.start);
        }
        match size - filled.end {
            0 => {}
            // This may reach into `filled`, which is written afterwards.
            rest if rest <= word => array.data().add(size - word).cast::<u64>().write(0),
            rest => array.data().add(filled.end).write_bytes(0, rest),
        }
    }
}

pub extern "C" fn zero_new_array(_: Caller, array: Ref<'_>) -> i32 {
    // SAFETY: compiled code has just allocated it.
    unsafe { zero_around(array, 0..0) };
    0
}

/// Like [`move_bytes`], where the target is new and has yet to be zeroed.
pub extern "C" fn move_bytes_to_new(
    caller: Caller,
    source: Ref<'_>,
    from: usize,
    target: Ref<'_>,
    to: usize,
    count: usize,
) -> i32 {
    // SAFETY: the code that calls this has allocated the target, and checked the range.
    unsafe { zero_around(target, to..to + count) };
    move_bytes(caller, source, from, target, to, count)
}

/// Like [`try_array_copy`], where the target is new and has yet to be zeroed.
pub extern "C" fn try_copy_to_new(
    _: Caller,
    source: Option<Ref<'_>>,
    from: i32,
    target: Ref<'_>,
    to: i32,
    count: i32,
) -> i32 {
    let shift = target.shape().element_shift;
    // Only a copy that cannot stop half-way may leave the zeroing out.
    let is_plain =
        source.is_some_and(|source| source != target && class::is_plain_copy(source, from, target, to, count));
    let filled = if is_plain { (to as usize) << shift..(to as usize + count as usize) << shift } else { 0..0 };
    // SAFETY: compiled code has just allocated the target, and the range has been checked.
    unsafe { zero_around(target, filled) };
    source.is_some_and(|source| class::try_array_copy(source, from, target, to, count)).into()
}
