//! The functions that list and describe classes.

pub mod equivalence;
pub mod fields;
pub mod ids;
pub mod methods;
pub mod modules;
pub mod redefinition;
pub mod search;

use super::interface::{Call, Error, Out, Outcome, Text, c_text};
use crate::class::{self, Class};
use crate::classfile::{AccessFlags, Attribute, ClassFile};
use crate::jdk::objects;
use crate::jni::{self, FieldId, JObject, MethodId};
use crate::release::{self, Feature};

fn give_classes(
    call: &mut Call,
    count: Out<i32>,
    classes: Out<*mut JObject>,
    is_wanted: impl Fn(&Class) -> bool,
) -> Outcome {
    let mut mirrors = Vec::new();
    class::for_each_class(|class| {
        if !class.is_primitive() && is_wanted(class) {
            mirrors.push(objects::mirror(call.thread, class));
        }
    });
    call.give_objects(count, classes, &mirrors)
}

pub fn all(call: &mut Call, count: Out<i32>, classes: Out<*mut JObject>) -> Outcome {
    give_classes(call, count, classes, |_| true)
}

pub fn initiated_by(call: &mut Call, loader: JObject, count: Out<i32>, classes: Out<*mut JObject>) -> Outcome {
    let loader = call.loader(loader)?;
    give_classes(call, count, classes, |class| {
        let element = class.element_class();
        element.is_primitive() || loader.find_loaded(element.name()).is_some_and(|found| found == element)
    })
}

/// The file of the class's latest revision. An array or a primitive type has none.
fn file_of<'s>(call: &Call<'_, 's>, class: JObject) -> Outcome<&'s ClassFile> {
    call.class(class)?.hold_latest(call.thread).file().ok_or(Error::AbsentInformation)
}

pub fn signature(call: &mut Call, class: JObject, signature: Out<Text>, generic: Out<Text>) -> Outcome {
    let class = call.class(class)?;
    let mut descriptor = class.descriptor();
    if let Some(plus) = descriptor.iter().rposition(|&byte| byte == b'+').filter(|_| class.element_class().is_hidden())
    {
        descriptor[plus] = if release::has(Feature::HiddenClasses) { b'.' } else { b'/' };
    }
    signature.set_if_wanted(|| c_text(&descriptor))?;
    generic.set_if_wanted(|| {
        Text::optional(class.latest(call.thread).file().and_then(|file| file.attributes().signature()))
    })
}

pub fn status(call: &mut Call, class: JObject, status: Out<i32>) -> Outcome {
    const VERIFIED_AND_PREPARED: i32 = 1 | 2;
    const INITIALIZED: i32 = 4;
    const ERROR: i32 = 8;
    const ARRAY: i32 = 16;
    const PRIMITIVE: i32 = 32;
    status.set(match call.class(class)? {
        class if class.is_primitive() => PRIMITIVE,
        class if class.is_array() => ARRAY,
        class if class.is_initialized() => VERIFIED_AND_PREPARED | INITIALIZED,
        class if class.is_erroneous() => VERIFIED_AND_PREPARED | ERROR,
        class if class.is_linked() => VERIFIED_AND_PREPARED,
        _ => 0,
    })
}

pub fn source_file(call: &mut Call, class: JObject, name: Out<Text>) -> Outcome {
    let file = file_of(call, class)?;
    name.require()?.set(c_text(file.source_file().ok_or(Error::AbsentInformation)?)?)
}

pub fn debug_extension(call: &mut Call, class: JObject, text: Out<Text>) -> Outcome {
    let attributes = file_of(call, class)?.attributes();
    text.require()?.set(c_text(attributes.get(Attribute::SourceDebugExtension).ok_or(Error::AbsentInformation)?)?)
}

pub fn version(call: &mut Call, class: JObject, minor: Out<i32>, major: Out<i32>) -> Outcome {
    let version = file_of(call, class)?.version();
    minor.set(version.minor.into()).and(major.set(version.major.into()))
}

pub fn constant_pool(call: &mut Call, class: JObject, count: Out<i32>, size: Out<i32>, bytes: Out<*mut u8>) -> Outcome {
    let file = file_of(call, class)?;
    count.set(file.pool().count() as i32)?;
    bytes.set_array(size, file.pool_bytes().to_vec())
}

pub fn modifiers(call: &mut Call, class: JObject, modifiers: Out<i32>) -> Outcome {
    let class = call.class(class)?;
    let special = class.file().map_or(AccessFlags::empty(), |file| file.access() & AccessFlags::SUPER);
    modifiers.set((class.modifiers() | special).bits().into())
}

/// A class whose members may be listed. An array or a primitive type has none to list.
fn prepared<'s>(call: &Call<'_, 's>, class: JObject) -> Outcome<&'s Class> {
    let class = call.class(class)?;
    Error::ClassNotPrepared.unless(class.file().is_none() || class.is_linked()).map(|()| class)
}

pub fn list_methods(call: &mut Call, class: JObject, count: Out<i32>, methods: Out<*mut MethodId>) -> Outcome {
    let class = prepared(call, class)?;
    ids::remember_class(class);
    methods.set_array(count, class.latest(call.thread).methods().map(jni::method_id).collect())
}

pub fn list_fields(call: &mut Call, class: JObject, count: Out<i32>, fields: Out<*mut FieldId>) -> Outcome {
    fields.set_array(count, prepared(call, class)?.fields().iter().map(std::ptr::from_ref).collect())
}

pub fn interfaces(call: &mut Call, class: JObject, count: Out<i32>, interfaces: Out<*mut JObject>) -> Outcome {
    let class = prepared(call, class)?;
    let declared = if class.is_array() { &[] } else { class.interfaces() };
    interfaces.set_array(count, declared.iter().map(|interface| call.mirror(interface)).collect())
}

pub fn is_interface(call: &mut Call, class: JObject, answer: Out<bool>) -> Outcome {
    answer.set(call.class(class)?.is_interface())
}

pub fn is_array(call: &mut Call, class: JObject, answer: Out<bool>) -> Outcome {
    answer.set(call.class(class)?.is_array())
}

pub fn is_modifiable(call: &mut Call, class: JObject, answer: Out<bool>) -> Outcome {
    answer.set(call.class(class)?.is_modifiable())
}

pub fn loader(call: &mut Call, class: JObject, loader: Out<JObject>) -> Outcome {
    let object = call.thread.root_nullable(call.class(class)?.loader().object(call.thread));
    loader.set(call.local(object))
}
