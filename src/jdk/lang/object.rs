//! `Object`, `String.intern`, and the bit patterns of `Float` and `Double`.

use std::time::Duration;

use crate::class::{self, Class, string};
use crate::heap::{LONGEST_COPY, ShapeKind};
use crate::jni::{VmNative, jvm_exports, vm_natives};
use crate::thread::{Exception, Handle, Result, Thread, monitor};

pub const NATIVES: &[VmNative] = vm_natives! {
    "java/lang/Object" {
        "getClass" => class_of,
        "hashCode" => identity_hash,
        "clone" => clone,
        "wait" => wait,
        "notify" => monitor::notify,
        "notifyAll" => monitor::notify_all,
    }
    "java/lang/System" { "identityHashCode" => identity_hash }
    "java/lang/String" { "intern" => intern }
    "java/lang/Float" {
        "floatToRawIntBits" => |_: &mut Thread, value: f32| value.to_bits(),
        "intBitsToFloat" => |_: &mut Thread, bits: u32| f32::from_bits(bits),
    }
    "java/lang/Double" {
        "doubleToRawLongBits" => |_: &mut Thread, value: f64| value.to_bits().cast_signed(),
        "longBitsToDouble" => |_: &mut Thread, bits: i64| f64::from_bits(bits.cast_unsigned()),
    }
};

jvm_exports! {
    JVM_IHashCode => identity_hash,
    JVM_InternString => intern,
    JVM_Clone => clone,
    JVM_MonitorWait => wait,
    JVM_MonitorNotify => monitor::notify,
    JVM_MonitorNotifyAll => monitor::notify_all,
}

fn identity_hash(thread: &mut Thread, object: Option<Handle>) -> i32 {
    object.map_or(0, |object| thread.identity_hash(thread.get(object)))
}

fn intern<'s>(thread: &mut Thread<'s>, text: Handle) -> Handle<'s> {
    thread.root(string::intern(thread, thread.get(text)))
}

fn clone<'s>(thread: &mut Thread<'s>, object: Handle) -> Result<Handle<'s>> {
    let class = Class::of_handle(thread, object);
    // A copy of a reference would share its place in the collector's lists.
    let is_reference = matches!(class.shape.kind, ShapeKind::Reference(_));
    if is_reference || !class.is_subtype_of(class::well_known().cloneable) {
        return Err(thread.throw(Exception::CloneNotSupportedException, class.java_name()));
    }
    let length = if class.shape.is_array() { thread.get(object).length() as i32 } else { 0 };
    if length > LONGEST_COPY {
        let copy = thread.allocate_array(&class.shape, length)?;
        return class::array_copy(thread, Some(object), 0, Some(copy), 0, length).map(|()| copy);
    }
    let copy = thread.duplicate(object)?;
    thread.report_native_allocation(copy);
    if class.has_finalizer() {
        class::register_finalizer(thread, copy)?;
    }
    Ok(copy)
}

/// A timeout in milliseconds, as `wait` and `sleep` take it.
pub fn timeout(thread: &mut Thread, millis: i64) -> Result<Duration> {
    let millis = u64::try_from(millis);
    millis
        .map(Duration::from_millis)
        .map_err(|_| thread.throw(Exception::IllegalArgumentException, "timeout value is negative"))
}

fn wait(thread: &mut Thread, object: Handle, millis: i64) -> Result<()> {
    let timeout = timeout(thread, millis)?;
    monitor::wait(thread, object, Some(timeout).filter(|timeout| !timeout.is_zero()))
}

fn class_of<'s>(thread: &mut Thread<'s>, object: Handle<'s>) -> &'s Class {
    Class::of_handle(thread, object)
}
