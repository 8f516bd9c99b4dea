//! The values that an agent reads from a frame, or puts there.

use crate::class::Class;
use crate::classfile::descriptor;
use crate::code::Kind;
use crate::jni::JObject;
use crate::jvmti::interface::{Call, Error, Outcome};
use crate::thread::Value;

/// One of the five types in which C passes a Java value.
pub trait Passed: Copy {
    const KIND: Kind;

    fn into_value<'s>(self, call: &Call<'_, 's>) -> Outcome<Value<'s>>;

    /// A number may come as a `long` with its bits.
    fn from_value(call: &mut Call, value: Value) -> Self;
}

macro_rules! numbers {
    ($($type:ty: $kind:ident, $from_bits:expr;)*) => {$(
        impl Passed for $type {
            const KIND: Kind = Kind::$kind;

            fn into_value<'s>(self, _: &Call<'_, 's>) -> Outcome<Value<'s>> {
                Ok(Value::$kind(self))
            }

            fn from_value(call: &mut Call, value: Value) -> Self {
                ($from_bits as fn(u64) -> $type)(call.thread.to_raw(value))
            }
        }
    )*};
}

numbers! {
    i32: Int, |bits| bits as i32;
    i64: Long, |bits| bits as i64;
    f32: Float, |bits| f32::from_bits(bits as u32);
    f64: Double, f64::from_bits;
}

impl Passed for JObject {
    const KIND: Kind = Kind::Reference;

    fn into_value<'s>(self, call: &Call<'_, 's>) -> Outcome<Value<'s>> {
        let object = call.nullable(self);
        Error::InvalidObject.unless(object.is_some() || self == JObject::NULL).map(|()| object.into())
    }

    fn from_value(call: &mut Call, value: Value) -> Self {
        call.local(value.object())
    }
}

/// Whether an object of `class` may be stored where the field descriptor `declared` is expected. Types are compared by
/// name, so that no class has to be loaded.
pub fn is_assignable(class: &Class, declared: &[u8]) -> bool {
    match (declared, class.component_class()) {
        ([b'[', rest @ ..], Some(component)) if component.is_primitive() => component.descriptor() == rest,
        ([b'[', rest @ ..], Some(component)) => is_assignable(component, rest),
        ([b'L', ..], _) => {
            // A hidden class has a suffix that its own code does not know of.
            let is_named = |class: &Class| {
                let name = Some(class.name());
                descriptor::class_name(declared)
                    == if class.is_hidden() { class.file().map(|it| it.name()).or(name) } else { name }
            };
            class.superclass_chain().chain(class.all_interfaces()).any(is_named)
        }
        _ => false,
    }
}
