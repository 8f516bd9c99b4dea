//! What `AccessController`, `SecurityManager` and caller-sensitive methods learn from the stack.

use super::fields::java_fields;
use super::objects;
use super::thread_fields::INHERITED_CONTEXT;
use crate::class::{self, Class};
use crate::classfile::VmAnnotations;
use crate::code::stack;
use crate::jni::{Unused, VmNative, jvm_exports, vm_natives};
use crate::thread::{Exception, Handle, Result, Thread};

pub const NATIVES: &[VmNative] = vm_natives! {
    "jdk/internal/reflect/Reflection" {
        "getCallerClass" => caller_class,
        "getCallerClass" in until(10) => caller_at,
    }
};

jvm_exports! {
    JVM_GetCallerClass => caller_class,
    JVM_GetClassContext => class_context,
    JVM_LatestUserDefinedLoader => latest_user_defined_loader,
    JVM_GetInheritedAccessControlContext => inherited_context,
    JVM_GetStackAccessControlContext => stack_context,
}

java_fields!("java/security/AccessControlContext" {
    DOMAINS = "context",
    PRIVILEGED_CONTEXT = "privilegedContext",
    IS_PRIVILEGED = "isPrivileged",
    IS_AUTHORIZED = "isAuthorized",
});

/// The class that called the method which calls `getCallerClass`.
fn caller_class<'s>(thread: &mut Thread<'s>) -> Result<Option<&'s Class>> {
    let mut methods = stack::frames(thread.state()).map(|frame| frame.method).skip(1);
    if methods.next().is_some_and(|asker| !asker.annotations().contains(VmAnnotations::CALLER_SENSITIVE)) {
        return Err(thread.throw(Exception::InternalError, "CallerSensitive annotation expected at frame 1"));
    }
    Ok(methods.find(|method| !method.is_invocation_plumbing()).map(|method| method.class()))
}

/// `Reflection.getCallerClass(int)`, for which it is itself at depth zero.
fn caller_at<'s>(thread: &mut Thread<'s>, depth: i32) -> Result<Option<&'s Class>> {
    let Ok(depth) = usize::try_from(depth) else { return caller_class(thread) };
    let methods = stack::frames(thread.state()).map(|frame| frame.method);
    Ok(methods.filter(|method| !method.is_invocation_plumbing()).nth(depth).map(|method| method.class()))
}

fn class_context<'s>(thread: &mut Thread<'s>) -> Result<Handle<'s>> {
    let methods = stack::frames(thread.state()).map(|frame| frame.method);
    let methods: Vec<_> = methods.filter(|method| !method.is_native() && !method.is_invocation_plumbing()).collect();
    objects::class_array(thread, methods, |_, method| Ok(method.class()))
}

fn latest_user_defined_loader<'s>(thread: &mut Thread<'s>) -> Option<Handle<'s>> {
    let mut loaders = stack::frames(thread.state()).map(|frame| frame.method.class().loader());
    let loader = loaders.find(|loader| !loader.is_privileged() && !loader.is_reflection_loader())?;
    thread.root_nullable(loader.object(thread))
}

fn inherited_context<'s>(thread: &mut Thread<'s>, _class: Unused) -> Option<Handle<'s>> {
    thread.root_nullable(INHERITED_CONTEXT.get_ref(thread.object()?))
}

/// The protection domains on the stack, down to the newest privileged call. Null stands for "only the JDK's code".
fn stack_context<'s>(thread: &mut Thread<'s>, _class: Unused) -> Result<Option<Handle<'s>>> {
    let mut domains: Vec<Option<Handle>> = Vec::new();
    let (mut privileged, mut is_unknown) = (None, false);
    let mut frames = stack::frames(thread.state());
    while let Some(frame) = frames.next() {
        let mut class = Some(frame.method.class());
        if stack::is_privileged_call(frame.method) {
            let [context, caller] = [1, 2].map(|slot| stack::reference_local(thread, frame.method, slot));
            is_unknown = context.is_err() || caller.is_err();
            privileged = Some(thread.root_nullable(context.unwrap_or_default()));
            class = caller.unwrap_or_default().map(Class::from_mirror);
        } else if let context @ Some(_) = super::access_controller::privileged_context(thread, frame.method) {
            let caller = frames.find(|frame| !frame.method.is_invocation_plumbing());
            (privileged, class) = (context, caller.map(|frame| frame.method.class()));
        }
        let domain = class.and_then(|class| class.mirror(thread).get_ref(class::offsets().class_protection_domain));
        if domain.is_some() && !domains.iter().any(|&known| thread.get_nullable(known) == domain) {
            domains.push(thread.root_nullable(domain));
        }
        if privileged.is_some() {
            break;
        }
    }
    drop(frames);
    // A caller or a context that cannot be read may be one without any permission.
    if is_unknown {
        domains.push(Some(super::access_controller::powerless_domain(thread)?));
    }
    if domains.is_empty() && matches!(privileged, Some(None)) {
        return Ok(None);
    }
    let domain_class = class::boot_class(thread, "java/security/ProtectionDomain")?;
    let domains = (!domains.is_empty()).then(|| objects::object_array(thread, domain_class, &domains)).transpose()?;
    let handle = objects::blank(thread, "java/security/AccessControlContext")?;
    let context = thread.get(handle);
    DOMAINS.set_ref(context, thread.get_nullable(domains));
    PRIVILEGED_CONTEXT.set_ref(context, thread.get_nullable(privileged.flatten()));
    IS_PRIVILEGED.set(context, u8::from(privileged.is_some()));
    IS_AUTHORIZED.set(context, 1u8);
    Ok(Some(handle))
}
