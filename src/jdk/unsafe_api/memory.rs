//! `Unsafe`'s allocation of native memory, and its bulk operations.

use std::ffi::c_void;

use super::location;
use crate::jni::{Unused, VmNative, vm_natives};
use crate::thread::{Handle, Thread};

pub const NATIVES: &[VmNative] = vm_natives! {
    "jdk/internal/misc/Unsafe" {
        "allocateMemory0" => allocate,
        "reallocateMemory0" => reallocate,
        "freeMemory0" => free,
        "setMemory0" => fill,
        "copyMemory0" => copy,
        "copySwapMemory0" => copy_swapped,
    }
};

/// From this many bytes on, filling native memory runs in a safe region, so that it does not hold up safepoints.
const LONG_OPERATION: usize = 1 << 16;

fn allocate(_: &mut Thread, _: Unused, size: usize) -> *mut c_void {
    // SAFETY: `malloc` has no precondition.
    unsafe { libc::malloc(size) }
}

pub fn reallocate(_: &mut Thread, _: Unused, address: *mut c_void, size: usize) -> *mut c_void {
    // SAFETY: by the contract of `Unsafe`, the address came from `allocate` or from here.
    unsafe { libc::realloc(address, size) }
}

pub fn free(_: &mut Thread, _: Unused, address: *mut c_void) {
    // SAFETY: as in `reallocate`.
    unsafe { libc::free(address) }
}

pub fn fill(thread: &mut Thread, _: Unused, base: Option<Handle>, offset: i64, size: usize, value: u8) {
    let (state, start) = (thread.state(), location(thread, base, offset));
    // SAFETY: the contract of `Unsafe`, and filling has nothing to clean up.
    let operation = || unsafe { state.abandon_on_fault(|| start.write_bytes(value, size)) };
    if base.is_none() && size >= LONG_OPERATION { thread.safe_region(operation) } else { operation() }
}

pub fn copy(
    thread: &mut Thread,
    _: Unused,
    source: Option<Handle>,
    from: i64,
    target: Option<Handle>,
    to: i64,
    size: usize,
) {
    let (from, to) = (location(thread, source, from), location(thread, target, to));
    // SAFETY: the contract of `Unsafe`, and copying has nothing to clean up.
    unsafe { thread.state().abandon_on_fault(|| crate::arch::bytes::copy(from, to, size)) }
}

#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
pub fn copy_swapped(
    thread: &mut Thread,
    _: Unused,
    source: Option<Handle>,
    from: i64,
    target: Option<Handle>,
    to: i64,
    size: usize,
    element_size: usize,
) {
    copy(thread, Unused, source, from, target, to, size);
    if thread.state().has_mapped_fault() {
        return;
    }
    // SAFETY: the contract of `Unsafe`.
    let bytes = unsafe { std::slice::from_raw_parts_mut(location(thread, target, to), size) };
    let reverse = || rjvm_routines::byte_order::swap_each(bytes, element_size);
    // SAFETY: reversing has nothing to clean up.
    unsafe { thread.state().abandon_on_fault(reverse) }
}
