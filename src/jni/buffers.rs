//! Direct buffers from C.

use std::ffi::c_void;
use std::sync::OnceLock;

use crate::class::{self, Class, Method};
use crate::heap::TypedField;
use crate::hooks;
use crate::thread::{Exception, Handle, Result, Thread, Value};

struct Layout {
    buffer: &'static Class,
    direct: &'static Class,
    address: TypedField<i64>,
    capacity: TypedField<i32>,
}

fn layout(thread: &mut Thread) -> Result<&'static Layout> {
    static LAYOUT: OnceLock<Layout> = OnceLock::new();
    if let Some(layout) = LAYOUT.get() {
        return Ok(layout);
    }
    let buffer = class::boot_class(thread, "java/nio/Buffer")?;
    let direct = class::boot_class(thread, "sun/nio/ch/DirectBuffer")?;
    let (address, capacity) = Option::zip(buffer.typed_field("address"), buffer.typed_field("capacity"))
        .ok_or_else(|| thread.throw(Exception::NoSuchFieldError, "java.nio.Buffer.address or capacity"))?;
    Ok(LAYOUT.get_or_init(|| Layout { buffer, direct, address, capacity }))
}

/// A `DirectByteBuffer` over memory that the caller keeps valid.
pub fn new_direct_buffer<'s>(thread: &mut Thread<'s>, address: *mut c_void, capacity: i64) -> Result<Handle<'s>> {
    let capacity = i32::try_from(capacity)
        .map_err(|_| thread.throw(Exception::IllegalArgumentException, format!("capacity out of range: {capacity}")))?;
    let &(constructor, is_wide) = constructor(thread)?;
    let buffer = class::allocate_instance(thread, constructor.class())?;
    let capacity = if is_wide { Value::Long(capacity.into()) } else { capacity.into() };
    hooks::call(thread, constructor, &[buffer.into(), Value::Long(address as i64), capacity])?;
    Ok(buffer)
}

/// The constructor that is there for JNI, and whether it takes the capacity as a `long`, as it does from JDK 21 on.
fn constructor(thread: &mut Thread) -> Result<&'static (&'static Method, bool)> {
    static CONSTRUCTOR: OnceLock<(&Method, bool)> = OnceLock::new();
    if let Some(constructor) = CONSTRUCTOR.get() {
        return Ok(constructor);
    }
    let class = class::boot_class(thread, "java/nio/DirectByteBuffer")?;
    let find = |descriptor: &[u8], is_wide| Some((class.declared_method(b"<init>", descriptor)?, is_wide));
    let found = find(b"(JI)V", false).or_else(|| find(b"(JJ)V", true));
    let found = found.ok_or_else(|| thread.throw(Exception::NoSuchMethodError, "java.nio.DirectByteBuffer.<init>"))?;
    Ok(CONSTRUCTOR.get_or_init(|| found))
}

/// The address and capacity of `object`, if it is a direct buffer.
fn extent(thread: &mut Thread, object: Option<Handle>) -> Result<Option<(i64, i32)>> {
    let layout = layout(thread)?;
    let is_direct = |class: &Class| class.is_subtype_of(layout.direct) && class.is_subtype_of(layout.buffer);
    let buffer = thread.get_nullable(object).filter(|&object| is_direct(Class::of(object)));
    Ok(buffer.map(|buffer| (buffer.get(layout.address), buffer.get(layout.capacity))))
}

pub fn address(thread: &mut Thread, buffer: Option<Handle>) -> Result<i64> {
    Ok(extent(thread, buffer)?.map_or(0, |(address, _)| address))
}

pub fn capacity(thread: &mut Thread, buffer: Option<Handle>) -> Result<i64> {
    Ok(extent(thread, buffer)?.map_or(-1, |(_, capacity)| capacity.into()))
}
