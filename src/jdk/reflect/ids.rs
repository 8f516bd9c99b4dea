//! JNI's conversions between the IDs of members and the objects of core reflection.

use super::members::{field_of, method_of, reflect_field, reflect_method};
use crate::jni::{CFunction, FieldId, MethodId, Reflection, Unused};
use crate::thread::{Exception, Handle, Result, Thread};

pub const FUNCTIONS: Reflection = Reflection {
    from_method: CFunction::with_env(from_method),
    to_method: CFunction::with_env(to_method),
    from_field: CFunction::with_env(from_field),
    to_field: CFunction::with_env(to_field),
};

fn from_method(thread: &mut Thread, executable: Handle) -> Result<MethodId> {
    let method = method_of(thread.get(executable)).held(thread);
    method.class().initialize(thread)?;
    Ok(crate::jni::method_id(method))
}

fn to_method<'s>(thread: &mut Thread<'s>, _class: Unused, id: MethodId) -> Result<Handle<'s>> {
    // SAFETY: JNI allows an ID to be used only while its class is loaded.
    let method = unsafe { crate::jni::method_of_id(thread, id) }?;
    reflect_method(thread, method)
}

fn from_field(thread: &mut Thread, field: Handle) -> Result<FieldId> {
    let field = field_of(thread.get(field)).held(thread);
    field.class().initialize(thread)?;
    Ok(field)
}

fn to_field<'s>(thread: &mut Thread<'s>, _class: Unused, id: FieldId) -> Result<Handle<'s>> {
    // SAFETY: as in `to_method`.
    let field = unsafe { id.as_ref() }.ok_or_else(|| thread.throw_bare(Exception::NullPointerException))?;
    reflect_field(thread, field)
}
