//! Strings from C. Characters are always copied, because most strings are not stored as UTF-16.

use std::ffi::CStr;
use std::ops::Range;

use super::copies;
use crate::class::string;
use crate::thread::{Exception, Handle, Result, Thread};

pub fn new<'s>(thread: &mut Thread<'s>, units: *const u16, length: i32) -> Result<Handle<'s>> {
    match length {
        ..0 => Err(thread.throw(Exception::NegativeArraySizeException, length.to_string())),
        0 => string::new(thread, ""),
        // SAFETY: C passes that many units.
        1.. => string::from_utf16(thread, unsafe { std::slice::from_raw_parts(units, length as usize) })
            .map(|string| thread.report_native_allocation(string)),
    }
}

pub fn new_utf<'s>(thread: &mut Thread<'s>, text: Option<&CStr>) -> Result<Option<Handle<'s>>> {
    let string = text.map(|text| string::from_mutf8(thread, text.to_bytes())).transpose()?;
    Ok(string.map(|string| thread.report_native_allocation(string)))
}

pub fn length(thread: &mut Thread, text: Handle) -> i32 {
    string::length(thread.get(text)) as i32
}

pub fn long_utf_length(thread: &mut Thread, text: Handle) -> usize {
    string::mutf8_length(thread.get(text))
}

pub fn utf_length(thread: &mut Thread, text: Handle) -> i32 {
    long_utf_length(thread, text).try_into().unwrap_or(i32::MAX)
}

pub fn chars(thread: &mut Thread, text: Handle, is_copy: *mut u8) -> Result<*mut u16> {
    if !string::is_constructed(thread.get(text)) {
        return Ok(std::ptr::null_mut());
    }
    let length = length(thread, text);
    let copy = copies::allocate(thread, length as usize, is_copy)?;
    region(thread, text, 0, length, copy)?;
    Ok(copy)
}

pub fn utf_chars(thread: &mut Thread, text: Handle, is_copy: *mut u8) -> Result<*mut u8> {
    if !string::is_constructed(thread.get(text)) {
        return Ok(std::ptr::null_mut());
    }
    let size = long_utf_length(thread, text);
    let copy = copies::allocate::<u8>(thread, size, is_copy)?;
    let bytes = string::mutf8_of(thread.get(text), 0..string::length(thread.get(text)));
    // SAFETY: the copy has room for `size` bytes.
    unsafe { copy.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len().min(size)) };
    Ok(copy)
}

fn checked_range(thread: &mut Thread, text: Handle, start: i32, count: i32) -> Result<Range<usize>> {
    if start < 0 || count < 0 || start > length(thread, text) - count {
        return Err(thread.throw_bare(Exception::StringIndexOutOfBoundsException));
    }
    Ok(start as usize..(start + count) as usize)
}

pub fn region(thread: &mut Thread, text: Handle, start: i32, count: i32, buffer: *mut u16) -> Result<()> {
    let range = checked_range(thread, text, start, count)?;
    for (index, unit) in string::units_from(thread.get(text), range.start).take(range.len()).enumerate() {
        // SAFETY: C passes room for `count` units.
        unsafe { buffer.add(index).write_unaligned(unit) };
    }
    Ok(())
}

/// The specification promises no terminator, but HotSpot writes one and the JDK's libraries rely on it.
pub fn utf_region(thread: &mut Thread, text: Handle, start: i32, count: i32, buffer: *mut u8) -> Result<()> {
    let range = checked_range(thread, text, start, count)?;
    let bytes = string::mutf8_of(thread.get(text), range);
    if !buffer.is_null() {
        // SAFETY: C passes room for the encoded region.
        unsafe {
            buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            buffer.add(bytes.len()).write(0);
        }
    }
    Ok(())
}
