//! The functions that describe fields.

use crate::class::{Class, Field};
use crate::classfile::{AccessFlags, Attribute};
use crate::jni::{FieldId, JObject};
use crate::jvmti::interface::{Call, Error, Out, Outcome, Text, c_text};

/// The field of an ID, which must be one of `class` or of a supertype. The ID is only compared, so it may be stale.
pub fn find<'s>(call: &Call<'_, 's>, class: JObject, id: FieldId) -> Outcome<&'s Field> {
    let class = call.class(class)?;
    Error::InvalidClass.unless(!class.is_primitive())?;
    let in_class = |holder: &'s Class| {
        let distance = (id as usize).wrapping_sub(holder.fields().as_ptr() as usize);
        holder.fields().get(distance / size_of::<Field>()).filter(|&field| std::ptr::eq(field, id))
    };
    class.superclass_chain().chain(class.all_interfaces()).find_map(in_class).ok_or(Error::InvalidFieldId)
}

pub fn name(
    call: &mut Call,
    class: JObject,
    id: FieldId,
    name: Out<Text>,
    signature: Out<Text>,
    generic: Out<Text>,
) -> Outcome {
    let field = find(call, class, id)?;
    name.set_if_wanted(|| c_text(field.name()))?;
    signature.set_if_wanted(|| c_text(field.descriptor()))?;
    generic.set_if_wanted(|| Text::optional(field.class().latest(call.thread).field(field).attributes().signature()))
}

pub fn declaring_class(call: &mut Call, class: JObject, id: FieldId, declarer: Out<JObject>) -> Outcome {
    declarer.set(call.mirror(find(call, class, id)?.class()))
}

pub fn modifiers(call: &mut Call, class: JObject, id: FieldId, modifiers: Out<i32>) -> Outcome {
    modifiers.set(find(call, class, id)?.access.bits().into())
}

pub fn is_synthetic(call: &mut Call, class: JObject, id: FieldId, answer: Out<bool>) -> Outcome {
    let field = find(call, class, id)?;
    answer.set(
        field.access.contains(AccessFlags::SYNTHETIC) || field.info().attributes().get(Attribute::Synthetic).is_some(),
    )
}
