//! Resolving fields and methods by name, with the checks of JVMS 5.4.3 and of the instructions that use them.

use super::member_access;
use crate::class::link::selection;
use crate::class::load::virtual_calls::no_such_method;
use crate::class::model::constraints::Occasion;
use crate::class::model::lookup::Signature;
use crate::class::model::{CallTarget, Class, Field, Method, VtableIndex, constraints, linker, messages};
use crate::classfile::bytecode::InvokeKind;
use crate::thread::{Exception, Result, Thread};

/// Resolves a field of `class`. With a `caller`, checks access and imposes loader constraints.
pub fn resolve_field<'c>(
    thread: &mut Thread,
    caller: Option<&Class>,
    class: &'c Class,
    name: &[u8],
    descriptor: &[u8],
) -> Result<&'c Field> {
    let field = class.lookup_field(name, descriptor);
    let field = field
        .ok_or_else(|| thread.throw(Exception::NoSuchFieldError, messages::missing_field(class, name, descriptor)))?;
    if let Some(caller) = caller {
        member_access::check_member(thread, caller, class, field.class(), field.access, || format!("field {field}"))?;
        constraints::impose(thread, descriptor, caller, field.class(), Occasion::Field(field))?;
    }
    Ok(field)
}

/// Resolves a method of `class` for an invocation of this kind. With a `caller`, checks access and imposes loader
/// constraints. `invokeBasic` and `linkTo*` give their linkers; other signature-polymorphic methods are found only by
/// their declared descriptors. Links and initialises nothing.
pub fn resolve_method<'c>(
    thread: &mut Thread,
    caller: Option<&'c Class>,
    class: &'c Class,
    name: &[u8],
    descriptor: &[u8],
    kind: InvokeKind,
) -> Result<CallTarget<'c>> {
    let method = find_method(thread, caller, class, name, descriptor, kind)?;
    Ok(match plain_target(caller, class, method, kind) {
        Some(target) => target,
        None if kind == InvokeKind::Special => CallTarget::Direct(select_special(thread, caller, class, method)?),
        None => CallTarget::Interface(thread.with_metaspace(|| method.inherited_by(class))?),
    })
}

/// What a call of `method` through `class` runs. `None` if the call is wrong, needs another search, or names a method that
/// an interface inherits.
pub(super) fn plain_target<'c>(
    caller: Option<&Class>,
    class: &Class,
    method: &'c Method,
    kind: InvokeKind,
) -> Option<CallTarget<'c>> {
    let is_nearest = || caller.is_none_or(|caller| caller == class || caller.superclass() == Some(class));
    let has_own_body = || !method.is_abstract() && (method.class() == class || !method.class().is_interface());
    Some(match kind {
        _ if method.is_static() != (kind == InvokeKind::Static) => return None,
        InvokeKind::Static => CallTarget::Direct(method),
        InvokeKind::Special if method.is_constructor() || method.linker.is_some() => CallTarget::Direct(method),
        InvokeKind::Special if is_nearest() && has_own_body() => CallTarget::Direct(method),
        InvokeKind::Virtual if class.is_interface() => return None,
        InvokeKind::Virtual if method.class().is_interface() => CallTarget::Interface(method),
        InvokeKind::Virtual if method.vtable_index == VtableIndex::NONE || method.access.is_final() => {
            CallTarget::Direct(method)
        }
        // No array class overrides a method.
        InvokeKind::Virtual if class.is_array() || class.access().is_final() => CallTarget::Direct(method),
        InvokeKind::Virtual => CallTarget::Virtual(method),
        InvokeKind::Interface if class.is_interface() && method.class() == class => CallTarget::Interface(method),
        InvokeKind::Special | InvokeKind::Interface => return None,
    })
}

fn find_method<'c>(
    thread: &mut Thread,
    caller: Option<&'c Class>,
    class: &'c Class,
    name: &[u8],
    descriptor: &[u8],
    kind: InvokeKind,
) -> Result<&'c Method> {
    let mut incompatible = |message: String| Err(thread.throw(Exception::IncompatibleClassChangeError, message));
    match kind {
        InvokeKind::Virtual if class.is_interface() => {
            return incompatible(format!("Found interface {class}, but class was expected"));
        }
        InvokeKind::Interface if !class.is_interface() => {
            return incompatible(format!("Found class {class}, but interface was expected"));
        }
        _ => {}
    }
    let method = match linker::named(class, name) {
        // SAFETY: `caller` becomes the linker's user below. There is no caller only when a `MemberName` is being
        // resolved, and that code gives the linker a user itself.
        Some(linker) => thread.with_metaspace(|| unsafe { linker::linker_method(linker, descriptor) })?,
        None => class.lookup_method(name, descriptor).ok_or_else(|| no_such_method(thread, class, name, descriptor))?,
    };
    if let Some(caller) = caller {
        method.keep_linker(caller.shape.unloadable.then(|| caller.mirror(thread)));
        // JLS 10.7: an array's clone is public.
        if !(class.is_array() && name == b"clone") {
            member_access::check_member(thread, caller, class, method.class(), method.access, || {
                format!("method '{method}'")
            })?;
        }
        let occasion = Occasion::Call { method, by_interface: class.is_interface() };
        constraints::impose(thread, method.descriptor(), caller, method.class(), occasion)?;
    }
    let expectation = match kind {
        _ if method.is_static() == (kind == InvokeKind::Static) => return Ok(method),
        InvokeKind::Static => "Expected static",
        InvokeKind::Virtual => "Expecting non-static",
        InvokeKind::Special | InvokeKind::Interface => "Expected instance not static",
    };
    Err(thread.throw(Exception::IncompatibleClassChangeError, format!("{expectation} method '{method}'")))
}

/// The method that `invokespecial` runs, where that is no constructor.
fn select_special<'c>(
    thread: &mut Thread,
    caller: Option<&'c Class>,
    class: &'c Class,
    resolved: &'c Method,
) -> Result<&'c Method> {
    let mut start = class;
    if let Some(caller) = caller.filter(|&caller| caller != class && !caller.is_unchecked()) {
        if class.is_interface() && !caller.interfaces().contains(&class) {
            let message =
                format!("Interface method reference: '{resolved}', is in an indirect superinterface of {caller}");
            return Err(thread.throw(Exception::IncompatibleClassChangeError, message));
        }
        if !class.is_interface() && caller.is_subtype_of(class) {
            start = caller.superclass().unwrap_or(class);
        }
    }
    let signature = Signature::of(resolved);
    let declared =
        start.superclass_chain().find_map(|class| class.method_with(signature).filter(|method| !method.is_static()));
    let selected =
        match declared.filter(|_| start != class || !resolved.class().is_interface() || resolved.class() == class) {
            Some(method) => Ok(method),
            None => selection::select_default(start, signature),
        };
    match selected {
        Ok(method) if !method.is_abstract() => Ok(method),
        Err(conflict @ selection::Failure::Conflict(..)) => Err(conflict.throw(thread, start, resolved)),
        _ => Err(thread.throw(Exception::AbstractMethodError, format!("'{resolved}'"))),
    }
}
