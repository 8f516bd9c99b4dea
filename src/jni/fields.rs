//! Finding, reading and writing fields from C.

use std::ffi::CStr;

use super::convert::Returned;
use super::events::FIELD_ACCESSING;
use super::reference::JObject;
use crate::class::{Class, Field};
use crate::classfile::{BasicType, mutf8};
use crate::heap::{Primitive, Ref};
use crate::thread::{Exception, Handle, Result, Thread};

/// A `jfieldID`.
pub type FieldId = *const Field;

pub fn find<const STATIC: bool>(thread: &mut Thread, class: &Class, name: &CStr, descriptor: &CStr) -> Result<FieldId> {
    let (name, descriptor) = (name.to_bytes(), descriptor.to_bytes());
    class.initialize(thread)?;
    let fits = |field: &&Field| field.is_static() == STATIC;
    // A static field does not hide an inherited instance field, nor the other way round.
    let inherited = || class.superclass_chain().find_map(|class| class.declared_field(name, descriptor).filter(fits));
    match class.lookup_field(name, descriptor).filter(fits).or_else(inherited) {
        Some(field) => Ok(field),
        None => Err(thread.throw(Exception::NoSuchFieldError, mutf8::to_string(name))),
    }
}

/// Runs `access` on the object that holds a field: `target`, or the declaring class's mirror if the field is static.
/// So one function serves both the instance and the static form. `written` is the `jvalue` that is to be stored, if any.
#[inline]
fn with_field<'s, T>(
    thread: &mut Thread<'s>,
    target: JObject,
    id: FieldId,
    written: Option<u64>,
    access: impl FnOnce(&Thread<'s>, Ref<'_>, &Field) -> T,
) -> Result<T> {
    // SAFETY: JNI allows an ID to be used only while its class is loaded.
    let result = unsafe { id.as_ref() }.and_then(|field| {
        FIELD_ACCESSING.listeners().for_each(|listener| listener(thread, field, target, written));
        let holder = if field.is_static() { field.class().mirror(thread) } else { target.get(thread)? };
        Some(access(thread, holder, field))
    });
    result.ok_or_else(|| thread.throw_bare(Exception::NullPointerException))
}

pub fn get<T: Primitive>(thread: &mut Thread, target: JObject, id: FieldId) -> Result<T> {
    // SAFETY: JNI demands that the object has the field, and that it has this type.
    with_field(thread, target, id, None, |_, holder, field| unsafe { holder.read(field.offset) })
}

pub fn set<T: Primitive + Returned>(thread: &mut Thread, target: JObject, id: FieldId, value: T) -> Result<()> {
    let written = Some(value.into_raw(thread));
    // SAFETY: JNI demands that the object has the field, and that it has this type.
    with_field(thread, target, id, written, |_, holder, field| unsafe { holder.write(field.offset, value) })
}

/// JVMS 6.5 `putfield`: only the lowest bit of a `boolean` is stored.
pub fn set_boolean(thread: &mut Thread, target: JObject, id: FieldId, value: u8) -> Result<()> {
    with_field(thread, target, id, Some(value.into()), |_, holder, field| {
        // SAFETY: as in `set`.
        unsafe { holder.write(field.offset, if field.basic_type == BasicType::Boolean { value & 1 } else { value }) };
    })
}

pub fn get_object<'s>(thread: &mut Thread<'s>, target: JObject, id: FieldId) -> Result<Option<Handle<'s>>> {
    with_field(thread, target, id, None, |thread, holder, field| {
        // SAFETY: as in `get`.
        thread.root_nullable(unsafe { holder.load_at(field.offset.0 as usize, std::sync::atomic::Ordering::Relaxed) })
    })
}

pub fn set_object(thread: &mut Thread, target: JObject, id: FieldId, value: JObject) -> Result<()> {
    with_field(thread, target, id, Some(value.bits()), |thread, holder, field| {
        // SAFETY: JNI demands that the object has the field, and that it has this type.
        unsafe { holder.write_ref(field.offset, value.get(thread)) }
    })
}
