//! `jdk.internal.misc.Unsafe` and `ScopedMemoryAccess`.
//!
//! A Java caller promises what a Rust caller of an `unsafe fn` would: that is "the contract of `Unsafe`" below.
//! An offset is in bytes from the start of an object, and the base of a static field is its class's mirror.

pub mod access;
mod anonymous;
pub mod memory;
pub mod sun_misc;

use std::time::Duration;

use super::lang::class_loader;
use super::reflect::members;
use crate::class::{self, Class, Field, string};
use crate::classfile::VmAnnotations;
use crate::code::stack;
use crate::heap::{Ref, header};
use crate::jdk::events::{PARKED, ParkLimit};
use crate::jni::{Unused, VmNative, vm_natives};
use crate::thread::{Control, Exception, Handle, Result, Thread, safepoint};

pub const NATIVES: &[VmNative] = vm_natives! {
    "jdk/internal/misc/Unsafe" {
        "registerNatives" => |_: &mut Thread| (),
        "objectFieldOffset0" => |thread: &mut Thread, _: Unused, field: Handle| offset(thread, field, false),
        "staticFieldOffset0" => |thread: &mut Thread, _: Unused, field: Handle| offset(thread, field, true),
        "objectFieldOffset1" => offset_by_name,
        "staticFieldBase0" => static_field_base,
        "arrayBaseOffset0" => |thread: &mut Thread, _: Unused, class: &Class| array(thread, class).map(|_| header::ARRAY_DATA),
        "arrayIndexScale0" =>
            |thread: &mut Thread, _: Unused, class: &Class| array(thread, class).map(|class| 1 << class.shape.element_shift),
        "shouldBeInitialized0" => |_: &mut Thread, _: Unused, class: &Class| !class.is_initialized(),
        "ensureClassInitialized0" => |thread: &mut Thread, _: Unused, class: &Class| class.initialize(thread),
        "allocateInstance" => allocate_instance,
        "defineClass0" => class_loader::define_unsafely,
        "defineAnonymousClass0" in until(16) => anonymous::define,
        "throwException" => throw,
        "park" => park,
        "unpark" => unpark,
        "getLoadAverage0" => load_average,
        // Later releases find these in `UnsafeConstants`.
        "addressSize0" in until(12) => |_: &mut Thread, _: Unused| size_of::<usize>() as i32,
        "pageSize" in until(12) => |_: &mut Thread, _: Unused| page_size(),
        "isBigEndian0" in between(9, 12) => |_: &mut Thread, _: Unused| cfg!(target_endian = "big"),
        "unalignedAccess0" in between(9, 12) => |_: &mut Thread, _: Unused| true,
    }
    "jdk/internal/misc/ScopedMemoryAccess" {
        "registerNatives" => |_: &mut Thread| (),
        "closeScope0" => close_scope,
        "closeScope0" in between(19, 21) => |thread: &mut Thread, this, session| close_scope(thread, this, session, Unused),
    }
};

pub fn page_size() -> i32 {
    crate::heap::address_space::page_size() as i32
}

/// The address that a base and an offset name. With a base, it is good until the next collection.
#[inline(always)]
fn location(thread: &Thread, base: Option<Handle>, offset: i64) -> *mut u8 {
    Ref::address_of(thread.get_nullable(base)).wrapping_add(offset as usize) as *mut u8
}

fn reflected<'s>(thread: &mut Thread<'s>, field: Handle, is_static: bool) -> Result<&'s Field> {
    let field = members::field_of(thread.get(field)).held(thread);
    if field.is_static() == is_static { Ok(field) } else { Err(thread.throw_bare(Exception::IllegalArgumentException)) }
}

fn offset(thread: &mut Thread, field: Handle, is_static: bool) -> Result<i64> {
    Ok(reflected(thread, field, is_static)?.offset.0.into())
}

fn offset_by_name(thread: &mut Thread, _: Unused, class: &Class, name: Handle) -> Result<i64> {
    let name = string::to_mutf8(thread.get(name));
    let field = class.fields().iter().find(|field| field.name() == name);
    field.map(|field| field.offset.0.into()).ok_or_else(|| thread.throw_bare(Exception::InternalError))
}

fn array<'c>(thread: &mut Thread, class: &'c Class) -> Result<&'c Class> {
    if class.is_array() {
        Ok(class)
    } else {
        Err(thread.throw(Exception::IllegalArgumentException, "not an array class"))
    }
}

fn throw(thread: &mut Thread, _: Unused, throwable: Handle) -> Result<()> {
    Err(thread.throw_object(thread.get(throwable)))
}

/// `time` is a deadline in milliseconds since the epoch, or a span in nanoseconds, in which zero means for ever.
fn park(thread: &mut Thread, _: Unused, is_absolute: bool, time: i64) {
    let start = PARKED.has_listeners().then(std::time::Instant::now);
    let timeout = match time {
        _ if is_absolute => {
            Some(Duration::from_millis(time.saturating_sub(crate::events::clock::current_time_millis()).max(0) as u64))
        }
        0 => None,
        _ => Some(Duration::from_nanos(time.max(0) as u64)),
    };
    thread.park(timeout, super::thread_fields::waits_for_owned_lock);
    if let Some(start) = start {
        let limit = match time {
            _ if is_absolute => ParkLimit::Deadline(time),
            0 => ParkLimit::None,
            _ => ParkLimit::Nanoseconds(time),
        };
        PARKED.listeners().for_each(|listener| listener(thread, start, limit));
    }
}

fn unpark(thread: &mut Thread, _: Unused, target: Option<Handle>) {
    if let Some(control) = thread.get_nullable(target).and_then(Control::of) {
        control.unpark();
    }
}

fn load_average(thread: &mut Thread, _: Unused, averages: Handle, count: i32) -> i32 {
    let mut samples = [0.0; 3];
    // SAFETY: no more samples are asked for than there is room for.
    let count = unsafe { libc::getloadavg(samples.as_mut_ptr(), count.min(3)) };
    thread.get(averages).set_elements(0, &samples[..count.max(0) as usize]);
    count
}

/// Returns once no thread can be between its check of a shared scope, which is now marked as closing, and its access.
fn close_scope(thread: &mut Thread, _: Unused, _scope: Unused, _error: Unused) -> bool {
    /// How far under the access itself the `@Scoped` method can be.
    const ACCESS_DEPTH: usize = 10;
    let mut watched: Option<Vec<*const _>> = None;
    loop {
        // A thread that is once seen outside all accesses will find the scope closed at its next one, so only the
        // threads that were inside are watched again.
        let inside = safepoint::stop_the_world(thread, |world| {
            crate::code::scopes::count_closing(world);
            let is_inside = |state| {
                stack::frames(state)
                    .take(ACCESS_DEPTH)
                    .any(|frame| frame.method.annotations().contains(VmAnnotations::SCOPED))
            };
            let inside = world
                .threads()
                .iter()
                .map(|state| state.active())
                .filter(|state| is_inside(state))
                .map(std::ptr::from_ref);
            inside.filter(|state| watched.as_ref().is_none_or(|watched| watched.contains(state))).collect::<Vec<_>>()
        });
        if inside.is_empty() {
            return true;
        }
        watched = Some(inside);
        thread.safe_region(std::thread::yield_now);
    }
}

fn static_field_base<'s>(thread: &mut Thread<'s>, _: Unused, field: Handle<'s>) -> Result<&'s Class> {
    reflected(thread, field, true).map(|field| field.class())
}

fn allocate_instance<'s>(thread: &mut Thread<'s>, _: Unused, class: &Class) -> Result<Handle<'s>> {
    class::allocate_instance(thread, class)
}
