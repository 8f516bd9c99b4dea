//! Selecting the method that a call runs (JVMS 5.4.6).

use crate::class::model::lookup::Signature;
use crate::class::model::{Class, Method, VtableIndex};
use crate::classfile::{descriptor, mutf8};
use crate::thread::{Exception, Result, Thread, Thrown};

/// Why selection found no method that can be run.
pub(in crate::class) enum Failure<'c> {
    NotImplemented,
    Abstract,
    NotPublic(&'c Method),
    Conflict(&'c Method, &'c Method),
}

impl Failure<'_> {
    pub fn throw(self, thread: &mut Thread, receiver: &Class, resolved: &Method) -> Thrown {
        let short = |method: &Method| [method.class().name(), b".", method.name()].concat();
        match self {
            Failure::NotImplemented => thread.throw(
                Exception::IncompatibleClassChangeError,
                format!("Class {receiver} does not implement the requested interface {}", resolved.class()),
            ),
            Failure::Abstract => abstract_method_error(thread, receiver, resolved),
            Failure::NotPublic(method) => thread.throw(Exception::IllegalAccessError, format!("'{method}'")),
            Failure::Conflict(first, second) => {
                let names = [short(first), short(second)].join(&b' ');
                let message = format!("Conflicting default methods: {}", mutf8::to_string(&names));
                thread.throw(Exception::IncompatibleClassChangeError, message)
            }
        }
    }
}

/// The error for a receiver whose class selects an abstract method, or none.
pub fn abstract_method_error(thread: &mut Thread, receiver: &Class, resolved: &Method) -> Thrown {
    let resolved = resolved.declaration();
    let message = format!(
        "Receiver class {receiver} does not define or inherit an implementation of the resolved method '{}{} {}({})' \
         of {} {}.",
        if resolved.is_abstract() { "abstract " } else { "" },
        descriptor::java_type(descriptor::return_type(resolved.descriptor())),
        mutf8::to_string(resolved.name()),
        descriptor::java_parameters(resolved.descriptor()),
        resolved.class().kind_word(),
        resolved.class(),
    );
    thread.throw(Exception::AbstractMethodError, message)
}

/// The one maximally-specific superinterface method that is not abstract.
pub(in crate::class) fn select_default<'c>(
    class: &'c Class,
    signature: Signature<'_>,
) -> std::result::Result<&'c Method, Failure<'c>> {
    let mut defaults = class.maximally_specific(signature).into_iter().filter(|method| !method.is_abstract());
    match (defaults.next(), defaults.next()) {
        (Some(first), Some(second)) => Err(Failure::Conflict(first, second)),
        (only, _) => only.ok_or(Failure::Abstract),
    }
}

fn select<'c>(receiver: &'c Class, resolved: &'c Method) -> std::result::Result<&'c Method, Failure<'c>> {
    if !receiver.is_subtype_of(resolved.class()) {
        return Err(Failure::NotImplemented);
    }
    let resolved = resolved.declaration();
    let selected = if resolved.vtable_index != VtableIndex::NONE {
        receiver.vtable_entry(resolved.vtable_index)
    } else if !resolved.class().is_interface() || resolved.access.is_private() || resolved.is_static() {
        resolved
    } else {
        let signature = Signature::of(resolved);
        let overrides = |method: &&Method| !method.is_static() && !method.access.is_private();
        match receiver.superclass_chain().find_map(|class| class.method_with(signature).filter(overrides)) {
            Some(method) if !method.access.is_public() => return Err(Failure::NotPublic(method)),
            Some(method) => method,
            None => select_default(receiver, signature)?,
        }
    };
    if selected.is_abstract() { Err(Failure::Abstract) } else { Ok(selected) }
}

/// Selects the method that a call of the instance method `resolved` runs on a `receiver`, or throws the error of JVMS
/// 5.4.6. The result for an interface method is cached in the itable.
pub fn select_method<'c>(thread: &mut Thread, receiver: &'c Class, resolved: &'c Method) -> Result<&'c Method> {
    select_for_instruction(thread, receiver, resolved, |_| false)
}

/// Like [`select_method`]. Unlike `invokeinterface`, `invokevirtual` may reach an override of an interface's method that is
/// not public. `is_virtual` is asked only then, and the itable never holds such an override.
pub fn select_for_instruction<'c>(
    thread: &mut Thread,
    receiver: &'c Class,
    resolved: &'c Method,
    is_virtual: impl FnOnce(&Thread) -> bool,
) -> Result<&'c Method> {
    let by_itable = resolved.class().is_interface();
    if by_itable && let Some(selected) = receiver.itable_entry(resolved) {
        return Ok(selected);
    }
    let selected = match select(receiver, resolved) {
        Err(Failure::NotPublic(selected)) if is_virtual(thread) => return Ok(selected),
        outcome => outcome.map_err(|failure| failure.throw(thread, receiver, resolved))?,
    };
    if by_itable {
        receiver.add_to_itable(resolved, selected);
    }
    Ok(selected)
}

impl Class {
    /// Like [`select_method`], but has no side effect that Java can see. Returns `None` where the call would throw.
    pub fn try_select<'c>(&'c self, resolved: &'c Method) -> Option<&'c Method> {
        select(self, resolved).ok()
    }
}
