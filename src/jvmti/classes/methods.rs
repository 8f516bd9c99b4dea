//! The functions that describe methods.

use super::ids::{FoundMethod, find_method};
use crate::classfile::{AccessFlags, Attribute, descriptor};
use crate::jni::{JObject, MethodId};
use crate::jvmti::interface::{Call, Error, Out, Outcome, Text, c_text};

fn not_native<'s>(call: &Call<'_, 's>, id: MethodId) -> Outcome<FoundMethod<'s>> {
    let found = find_method(call.thread, id)?;
    Error::NativeMethod.unless(!found.method.is_native()).map(|()| found)
}

pub fn name(call: &mut Call, id: MethodId, name: Out<Text>, signature: Out<Text>, generic: Out<Text>) -> Outcome {
    let found = find_method(call.thread, id)?;
    name.set_if_wanted(|| c_text(found.method.name()))?;
    signature.set_if_wanted(|| c_text(found.method.descriptor()))?;
    generic.set_if_wanted(|| Text::optional(found.info().and_then(|info| info.attributes().signature())))
}

pub fn declaring_class(call: &mut Call, id: MethodId, class: Out<JObject>) -> Outcome {
    class.set(call.mirror(find_method(call.thread, id)?.method.class()))
}

pub fn modifiers(call: &mut Call, id: MethodId, modifiers: Out<i32>) -> Outcome {
    let found = find_method(call.thread, id)?;
    modifiers.set(found.info().map_or(found.method.access, |info| info.access()).bits().into())
}

pub fn arguments_size(call: &mut Call, id: MethodId, size: Out<i32>) -> Outcome {
    let method = not_native(call, id)?.method;
    size.set(descriptor::parameter_slots(method.descriptor()) as i32 + i32::from(!method.is_static()))
}

pub fn max_locals(call: &mut Call, id: MethodId, count: Out<i32>) -> Outcome {
    count.set(not_native(call, id)?.code().map_or(0, |code| code.max_locals.into()))
}

/// The first and the last location. An abstract method has -1 for both.
pub fn location(call: &mut Call, id: MethodId, start: Out<i64>, end: Out<i64>) -> Outcome {
    let (first, last) = not_native(call, id)?.code().map_or((-1, -1), |code| (0, code.bytecode.len() as i64 - 1));
    start.set(first).and(end.set(last))
}

pub fn bytecodes(call: &mut Call, id: MethodId, count: Out<i32>, bytes: Out<*mut u8>) -> Outcome {
    bytes.set_array(count, not_native(call, id)?.code().map(|code| code.bytecode.to_vec()).unwrap_or_default())
}

/// A `jvmtiLineNumberEntry`.
#[repr(C)]
pub struct Line {
    start: i64,
    number: i32,
}

pub fn line_numbers(call: &mut Call, id: MethodId, count: Out<i32>, table: Out<*mut Line>) -> Outcome {
    let lines = not_native(call, id)?.code().into_iter().flat_map(|code| code.lines());
    let lines = Vec::from_iter(lines.map(|(start, number)| Line { start: start.0.into(), number: number.into() }));
    let (count, table) = (count.require()?, table.require()?);
    Error::AbsentInformation.unless(!lines.is_empty())?;
    table.set_array(count, lines)
}

/// A `jvmtiLocalVariableEntry`.
#[repr(C)]
pub struct Variable {
    start: i64,
    length: i32,
    name: Text,
    signature: Text,
    generic_signature: Text,
    slot: i32,
}

pub fn local_variables(call: &mut Call, id: MethodId, count: Out<i32>, table: Out<*mut Variable>) -> Outcome {
    let (found, count, table) = (not_native(call, id)?, count.require()?, table.require()?);
    // A compiler writes no table for a method without variables. The class's other methods show whether it would have.
    let others = found.revision.file().into_iter().flat_map(|file| file.methods());
    Error::AbsentInformation.unless(others.filter_map(|info| info.code()).any(|code| code.has_local_variables()))?;
    let Some(code) = found.code() else { return table.set_array(count, Vec::new()) };
    let mut variables = Vec::new();
    for variable in code.local_variables() {
        variables.push(Variable {
            start: variable.start.0.into(),
            length: variable.length.into(),
            name: c_text(variable.name)?,
            signature: c_text(variable.descriptor)?,
            generic_signature: Text::optional(code.signature_of(variable))?,
            slot: variable.slot.into(),
        });
    }
    table.set_array(count, variables)
}

pub fn is_native(call: &mut Call, id: MethodId, answer: Out<bool>) -> Outcome {
    answer.set(find_method(call.thread, id)?.method.is_native())
}

pub fn is_synthetic(call: &mut Call, id: MethodId, answer: Out<bool>) -> Outcome {
    let found = find_method(call.thread, id)?;
    let has_attribute = found.info().is_some_and(|info| info.attributes().get(Attribute::Synthetic).is_some());
    answer.set(has_attribute || found.method.access.contains(AccessFlags::SYNTHETIC))
}

pub fn is_obsolete(call: &mut Call, id: MethodId, answer: Out<bool>) -> Outcome {
    answer.set(find_method(call.thread, id)?.is_obsolete(call.thread))
}
