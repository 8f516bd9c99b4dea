//! The usual cases of the VM's own natives. A function whose name begins with `try_` gives zero or null for any other
//! case, and the native method is called for that.

use std::ffi::c_void;

use super::Caller;
use crate::class::{self, Class};
use crate::events::clock;
use crate::heap::{Ref, ShapeKind};
use crate::thread::monitor;

/// A longer operation on raw memory is left to the native method, which may let safepoints go on meanwhile.
const LONGEST_OPERATION: usize = 1 << 16;

pub extern "C" fn modifiers(_: Caller, mirror: Ref<'_>) -> i32 {
    Class::from_mirror(mirror).modifiers().bits().into()
}

/// `Object.clone` of an instance. Gives the copy's address.
pub extern "C" fn try_clone(caller: Caller, object: Ref<'_>) -> usize {
    let (thread, class) = (caller.thread(), Class::of(object));
    let is_plain = class.shape.kind == ShapeKind::Instance && !class.has_finalizer();
    if !is_plain || !class.is_subtype_of(class::well_known().cloneable) {
        return 0;
    }
    Ref::address_of(thread.instance_in_buffer(&class.shape, Some(object)))
}

/// `Unsafe.allocateInstance`. Gives the object's address.
pub extern "C" fn try_allocate(caller: Caller, mirror: Option<Ref<'_>>) -> usize {
    let Some(class) = mirror.map(Class::from_mirror) else { return 0 };
    // Interfaces, arrays and primitive types have no instances either.
    let is_concrete = class.file().is_some() && !class.is_interface() && !class.access().is_abstract();
    if !is_concrete || class.shape.kind != ShapeKind::Instance || !class.is_initialized() {
        return 0;
    }
    Ref::address_of(caller.thread().instance_in_buffer(&class.shape, None))
}

/// Notifies up to `limit` waiters.
pub extern "C" fn try_notify(caller: Caller, object: Ref<'_>, limit: u32) -> i32 {
    let thread = caller.thread();
    let is_owner = monitor::holds_lock(&thread, object);
    if is_owner {
        monitor::notify_waiters(&thread, object, limit as usize);
    }
    is_owner.into()
}

pub extern "C" fn holds_lock(caller: Caller, object: Ref<'_>) -> i32 {
    monitor::holds_lock(&caller.thread(), object).into()
}

pub extern "C" fn set_current_thread(caller: Caller, current: Ref<'_>) -> i32 {
    caller.thread().set_current_thread(current);
    0
}

pub extern "C" fn set_scoped_values(caller: Caller, cache: Option<Ref<'_>>) -> i32 {
    caller.thread().set_scoped_values(cache);
    0
}

pub extern "C" fn nano_time(_: Caller) -> i64 {
    clock::nano_time()
}

pub extern "C" fn current_time_millis(_: Caller) -> i64 {
    clock::current_time_millis()
}

pub extern "C" fn allocate_memory(_: Caller, size: usize) -> *mut c_void {
    // SAFETY: `malloc` has no precondition.
    unsafe { libc::malloc(size) }
}

pub extern "C" fn free_memory(_: Caller, address: *mut c_void) -> i32 {
    // SAFETY: by the contract of `Unsafe`, the address came from `malloc`.
    unsafe { libc::free(address) };
    0
}

/// Runs an operation on `size` bytes of raw memory, unless that is long. Also gives zero if it has faulted in a mapped
/// file, because the native method then throws the error at once.
///
/// # Safety
/// `operation` takes no lock and owns nothing.
#[inline(always)]
unsafe fn try_on_memory(caller: Caller, size: usize, operation: impl FnMut()) -> i32 {
    let state = caller.thread().state();
    if size >= LONGEST_OPERATION {
        return 0;
    }
    // SAFETY: the caller's promise.
    unsafe { state.abandon_on_fault(operation) };
    (!state.has_mapped_fault()).into()
}

/// Each place is a base, which may be null, plus an offset.
pub extern "C" fn try_copy_memory(
    caller: Caller,
    source: usize,
    from: usize,
    target: usize,
    to: usize,
    size: usize,
) -> i32 {
    let (from, to) = (source.wrapping_add(from) as *const u8, target.wrapping_add(to) as *mut u8);
    // SAFETY: the contract of `Unsafe`, and copying has nothing to clean up.
    unsafe { try_on_memory(caller, size, || crate::arch::bytes::copy(from, to, size)) }
}

pub extern "C" fn try_set_memory(caller: Caller, base: usize, offset: usize, size: usize, value: i32) -> i32 {
    let start = base.wrapping_add(offset) as *mut u8;
    // SAFETY: the contract of `Unsafe`, and filling has nothing to clean up.
    unsafe { try_on_memory(caller, size, || start.write_bytes(value as u8, size)) }
}
