//! Reflective arrays, caller lookup and privileged actions.

use super::classes::{load_from_class, mirrored_class};
use super::{Attempt, Builder, Call, Outcome, Table, out_of_line};
use crate::classfile::{BasicType, VmAnnotations};
use crate::code::{Condition, Kind};
use crate::jit::ir::{Bound, Op, RefType, Value};
use crate::jit::vm::Class;

pub fn register(table: &mut Table) {
    let mut array = table.class("java/lang/reflect/Array");
    array.add("newArray", new_array);
    array.add("getLength", array_length);
    table.class("jdk/internal/reflect/Reflection").add("getCallerClass()", caller_class);

    let mut controller = table.class("java/security/AccessController");
    controller.add("executePrivileged", execute_privileged);
    // The call has kept its argument live, and so in the frame states where access control looks for it.
    controller.add("ensureMaterializedForStackWalk", |_, _| Ok(Value::ZERO));

    table.class("java/lang/reflect/AccessibleObject").add("slowVerifyAccess", out_of_line);
    table.class("java/lang/reflect/AccessibleObject").add("slowCheckMemberAccess", out_of_line);
    table.class("java/lang/reflect/Constructor").add("acquireConstructorAccessor", out_of_line);
    table.class("java/lang/reflect/Field").add("acquireFieldAccessor", out_of_line);
    table.class("java/lang/reflect/Field").add("acquireOverrideFieldAccessor", out_of_line);
    table.class("java/lang/reflect/Method").add("acquireMethodAccessor", out_of_line);
}

fn new_array<'c>(b: &mut Builder<'_, 'c>, call: Call<'_, 'c>) -> Outcome {
    let [component, length] = call.unpack()?;
    let component = mirrored_class(b, component)?;
    let is_valid = b.ir.compare(Condition::Ge, length, Value::ZERO);
    b.require(is_valid)?;
    if let Some(class) = b.ir.graph.as_class(component).and_then(|it| b.ir.vm.array_class(it)) {
        let class = b.ir.class(class);
        return Ok(b.allocate_array(class, length));
    }
    let class = load_from_class(b, component, Class::ARRAY_CLASS_OFFSET, BasicType::Int);
    // The first array of each type needs the real method, which is no reason to give up the intrinsic.
    let exists = b.ir.compare(Condition::Ne, class, Value::ZERO);
    b.finish_or_branch_to_method((exists, 0.99), |b| b.allocate_array(class, length), call)
}

fn array_length(b: &mut Builder, call: Call) -> Outcome {
    let [array] = call.unpack()?;
    let is_array = b.ir.emit(Op::Is(RefType::non_null(Bound::Array)), Kind::Int, &[array]);
    b.require(is_array)?;
    Ok(b.ir.length(array))
}

/// The caller is a constant if the method that asks for it has been inlined into it.
fn caller_class(b: &mut Builder, _: Call) -> Outcome {
    let mut methods = b.scopes.iter().rev().map(|scope| scope.code.method());
    methods
        .next()
        .filter(|asker| asker.annotations().contains(VmAnnotations::CALLER_SENSITIVE))
        .ok_or(Attempt::Declined)?;
    let caller = methods.find(|method| !method.is_invocation_plumbing()).ok_or(Attempt::Declined)?;
    Ok(b.ir.mirror(caller.class()))
}

/// Access control reads the context from this method's frame state, where it must not be a virtual object. A parameter
/// never is, so the method is inlined only if there is no context.
fn execute_privileged<'c>(b: &mut Builder<'_, 'c>, call: Call<'_, 'c>) -> Outcome {
    let [_action, context, _caller] = call.unpack()?;
    if context == Value::NULL { Err(Attempt::Declined) } else { out_of_line(b, call) }
}
