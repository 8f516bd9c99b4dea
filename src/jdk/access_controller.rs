//! `AccessController.doPrivileged`, which is native up to JDK 11.

use std::cell::Cell;

use crate::class::{self, Class, Method};
use crate::code::stack;
use crate::hooks;
use crate::jdk::fields::java_fields;
use crate::jdk::objects::BootMethod;
use crate::jdk::{lang, objects};
use crate::jni::{VmNative, vm_natives};
use crate::thread::{Handle, Local, Result, Thread};

static PLAIN: BootMethod = BootMethod::new("java/security/PrivilegedAction", "run", "()Ljava/lang/Object;");
static THROWING: BootMethod = BootMethod::new("java/security/PrivilegedExceptionAction", "run", "()Ljava/lang/Object;");
const DOMAIN: &str = "java/security/ProtectionDomain";

pub const NATIVES: &[VmNative] = vm_natives! {
    "java/security/AccessController" {
        "doPrivileged" "(Ljava/security/PrivilegedAction;)Ljava/lang/Object;" in until(11) =>
            run_plain,
        "doPrivileged" "(Ljava/security/PrivilegedExceptionAction;)Ljava/lang/Object;" in until(11) =>
            run_throwing,
        "doPrivileged" "(Ljava/security/PrivilegedAction;Ljava/security/AccessControlContext;)Ljava/lang/Object;" in until(11) =>
            run_plain_in_context,
        "doPrivileged" "(Ljava/security/PrivilegedExceptionAction;Ljava/security/AccessControlContext;)Ljava/lang/Object;" in until(11) =>
            run_throwing_in_context,
    }
};

java_fields!("java/security/AccessControlContext" { IS_AUTHORIZED = "isAuthorized" });

thread_local! {
    /// The context of the newest privileged call. These releases have no virtual threads, so a call stays on its
    /// thread.
    static CONTEXT: Cell<Option<Local>> = const { Cell::new(None) };
}

pub fn is_privileged_call(method: &Method) -> bool {
    method.is_native() && method.name() == b"doPrivileged" && method.class().is_boot()
}

/// If `method` is `doPrivileged`, the context that the calling thread's newest call of it was given.
pub fn privileged_context<'s>(thread: &Thread<'s>, method: &Method) -> Option<Option<Handle<'s>>> {
    is_privileged_call(method).then(|| thread.root_nullable(CONTEXT.get().and_then(|local| thread.get_local(local))))
}

fn run<'s>(
    thread: &mut Thread<'s>,
    declared: &BootMethod,
    action: Handle,
    context: Option<Handle>,
) -> Result<Option<Handle<'s>>> {
    let context = context.map(|context| authorize(thread, context)).transpose()?;
    let declared = declared.get(thread)?;
    let method = class::select_method(thread, Class::of_handle(thread, action), declared)?;
    let outer = CONTEXT.replace(context.map(Local::from));
    let result = hooks::call(thread, method, &[action.into()]);
    CONTEXT.set(outer);
    result.map(|value| value.object()).or_else(|thrown| {
        let error = thread.catch(thrown);
        let is_a = |name| Class::of(thread.get(error)).superclass_chain().any(|class| class.is_jdk_class(name));
        let error = if is_a("java/lang/Exception") && !is_a("java/lang/RuntimeException") {
            let wrapper = "java/security/PrivilegedActionException";
            objects::construct(thread, wrapper, "(Ljava/lang/Exception;)V", &[error.into()])?
        } else {
            error
        };
        Err(thread.throw_object(thread.get(error)))
    })
}

/// The context in which to run a privileged action. Under a security manager, a caller that may not create contexts and
/// passes one that is not marked as authorised gets a context without any permission.
fn authorize<'h, 's: 'h>(thread: &mut Thread<'s>, context: Handle<'h>) -> Result<Handle<'h>> {
    if IS_AUTHORIZED.get::<u8>(thread.get(context)) != 0 || !class::has_security_manager(thread) {
        return Ok(context);
    }
    let caller = stack::frames(thread.state()).skip(1).find(|frame| !frame.method.is_invocation_plumbing());
    let Some(domain) = caller.and_then(|frame| lang::class::protection_domain(thread, frame.method.class())) else {
        return Ok(context);
    };
    if objects::call(thread, DOMAIN, "impliesCreateAccessControlContext", "()Z", &[domain.into()])?.int() != 0 {
        return Ok(context);
    }
    let powerless = powerless_domain(thread)?;
    let domain_class = class::boot_class(thread, DOMAIN)?;
    let domains = objects::object_array(thread, domain_class, &[Some(powerless)])?;
    let descriptor = "([Ljava/security/ProtectionDomain;Z)V";
    objects::construct(thread, "java/security/AccessControlContext", descriptor, &[domains.into(), false.into()])
}

/// A new protection domain that has no permission, whatever the policy says.
pub fn powerless_domain<'s>(thread: &mut Thread<'s>) -> Result<Handle<'s>> {
    let descriptor = "(Ljava/security/CodeSource;Ljava/security/PermissionCollection;)V";
    objects::construct(thread, DOMAIN, descriptor, &[None.into(), None.into()])
}

fn run_plain<'s>(thread: &mut Thread<'s>, action: Handle) -> Result<Option<Handle<'s>>> {
    run(thread, &PLAIN, action, None)
}

fn run_throwing<'s>(thread: &mut Thread<'s>, action: Handle) -> Result<Option<Handle<'s>>> {
    run(thread, &THROWING, action, None)
}

fn run_plain_in_context<'s>(
    thread: &mut Thread<'s>,
    action: Handle,
    context: Option<Handle>,
) -> Result<Option<Handle<'s>>> {
    run(thread, &PLAIN, action, context)
}

fn run_throwing_in_context<'s>(
    thread: &mut Thread<'s>,
    action: Handle,
    context: Option<Handle>,
) -> Result<Option<Handle<'s>>> {
    run(thread, &THROWING, action, context)
}
