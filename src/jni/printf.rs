//! The `jio_*` formatting functions that the JDK's libraries import.

use std::ffi::{c_char, c_int};

use crate::arch::native::{VaList, call_with_va_list};

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, arguments: *mut VaList) -> c_int;
    fn vfprintf(file: *mut libc::FILE, format: *const c_char, arguments: *mut VaList) -> c_int;
}

/// As `vsnprintf`, except that truncated output gives -1.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vsnprintf(
    buffer: *mut c_char,
    size: usize,
    format: *const c_char,
    list: *mut VaList,
) -> c_int {
    if size as isize <= 0 {
        return -1;
    }
    // SAFETY: the caller keeps the contract of `vsnprintf`.
    let length = unsafe { vsnprintf(buffer, size, format, list) };
    if length as usize >= size { -1 } else { length }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vfprintf(file: *mut libc::FILE, format: *const c_char, list: *mut VaList) -> c_int {
    // SAFETY: the caller keeps the contract of `vfprintf`.
    unsafe { vfprintf(file, format, list) }
}

static TO_BUFFER: unsafe extern "C" fn(*mut c_char, usize, *const c_char, *mut VaList) -> c_int = jio_vsnprintf;
static TO_FILE: unsafe extern "C" fn(*mut libc::FILE, *const c_char, *mut VaList) -> c_int = jio_vfprintf;

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_snprintf() {
    call_with_va_list!(TO_BUFFER, 3)
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_fprintf() {
    call_with_va_list!(TO_FILE, 2)
}

#[cfg(test)]
mod tests {
    use std::ffi::{CStr, c_char, c_int};

    unsafe extern "C" {
        fn jio_snprintf(buffer: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
    }

    #[test]
    fn truncated_output_is_terminated_and_reported() {
        let mut buffer = [1u8; 8];
        let mut print = |number: c_int| {
            // SAFETY: the arguments fit the format, and the buffer has the given size.
            let length = unsafe { jio_snprintf(buffer.as_mut_ptr().cast(), 8, c"%d %.1f".as_ptr(), number, 2.5) };
            (length, CStr::from_bytes_until_nul(&buffer).unwrap().to_owned())
        };
        assert_eq!(print(123), (7, c"123 2.5".into()));
        assert_eq!(print(1234), (-1, c"1234 2.".into()));
    }
}
