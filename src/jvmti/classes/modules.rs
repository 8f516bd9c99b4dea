//! The functions that list modules, and open them up for an agent's code.

use crate::class::{self, Class, string};
use crate::classfile::descriptor;
use crate::jdk::objects;
use crate::jni::JObject;
use crate::jvmti::interface::{Call, Error, Out, Outcome, Text};
use crate::thread::{Exception, Handle, Value};

fn module<'s>(call: &Call<'_, 's>, module: JObject) -> Outcome<Handle<'s>> {
    Error::NullPointer.unless(module != JObject::NULL)?;
    call.instance(module, "java/lang/Module", Error::InvalidModule)
}

fn class_argument<'s>(call: &Call<'_, 's>, class: JObject) -> Outcome<Value<'s>> {
    Error::NullPointer.unless(class != JObject::NULL)?;
    let class: &Class = call.class(class)?;
    Error::InvalidClass.unless(!class.is_primitive()).map(|()| objects::mirror(call.thread, class).into())
}

pub fn all(call: &mut Call, count: Out<i32>, modules: Out<*mut JObject>) -> Outcome {
    let found = Vec::from_iter(class::all_modules(call.thread).into_iter().map(|module| call.thread.root(module)));
    call.give_objects(count, modules, &found)
}

pub fn named(call: &mut Call, loader: JObject, package: Text, module: Out<JObject>) -> Outcome {
    let (member, loader) = ([&package.to_vec()?[..], b"/Member"].concat(), call.loader(loader)?);
    module.set(call.local(call.thread.root_nullable(loader.named_module_of(call.thread, &member))))
}

pub fn is_modifiable(call: &mut Call, subject: JObject, answer: Out<bool>) -> Outcome {
    module(call, subject)?;
    answer.set(true)
}

/// Has the class library make the change, so that it and the VM agree.
fn update(call: &mut Call, name: &str, parameters: &str, arguments: &[Value]) -> Outcome {
    let descriptor = format!("(Ljava/lang/Module;{parameters})V");
    let Err(thrown) = objects::call(call.thread, "jdk/internal/module/Modules", name, &descriptor, arguments) else {
        return Ok(());
    };
    let is_refused =
        call.thread.pending_exception().is_some_and(|it| class::is_exception(it, Exception::IllegalArgumentException));
    Err(if is_refused { Error::IllegalArgument } else { thrown.into() })
}

pub fn add_reads(call: &mut Call, reader: JObject, other: JObject) -> Outcome {
    update(call, "addReads", "Ljava/lang/Module;", &[module(call, reader)?.into(), module(call, other)?.into()])
}

fn grant(call: &mut Call, method: &str, owner: JObject, package: Text, other: JObject) -> Outcome {
    let (owner, other, package) = (module(call, owner)?, module(call, other)?, package.to_vec()?);
    let package = string::new(call.thread, &descriptor::binary_name(&package))?;
    update(call, method, "Ljava/lang/String;Ljava/lang/Module;", &[owner.into(), package.into(), other.into()])
}

pub fn add_exports(call: &mut Call, owner: JObject, package: Text, other: JObject) -> Outcome {
    grant(call, "addExports", owner, package, other)
}

pub fn add_opens(call: &mut Call, owner: JObject, package: Text, other: JObject) -> Outcome {
    grant(call, "addOpens", owner, package, other)
}

pub fn add_uses(call: &mut Call, user: JObject, service: JObject) -> Outcome {
    update(call, "addUses", "Ljava/lang/Class;", &[module(call, user)?.into(), class_argument(call, service)?])
}

pub fn add_provides(call: &mut Call, owner: JObject, service: JObject, provider: JObject) -> Outcome {
    let arguments = [module(call, owner)?.into(), class_argument(call, service)?, class_argument(call, provider)?];
    update(call, "addProvides", "Ljava/lang/Class;Ljava/lang/Class;", &arguments)
}
