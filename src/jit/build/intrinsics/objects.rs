//! The natives of `Object` and of references.

use super::{Attempt, Builder, Call, Outcome, Table, clones};
use crate::classfile::BasicType;
use crate::code::{Binary, Condition, Kind};
use crate::heap::{FieldOffset, Shape, header};
use crate::jit::ir::{Bound, Op, RefType, Value};
use crate::jit::leaf::Leaf;
use crate::jit::vm::Class;

pub fn register(table: &mut Table) {
    let mut object = table.class("java/lang/Object");
    object.add("getClass", |b, call| {
        let class = b.ir.class_of(call.arguments[0]);
        Ok(b.ir.emit(Op::Mirror, Kind::Reference, &[class]))
    });
    object.add("hashCode", identity_hash);
    object.add("clone", |b, call| {
        let bound = b.ir.ref_type(call.arguments[0]).bound.class();
        match bound.filter(|&class| class != Class::object() && !class.is_array() && !class.is_interface()) {
            Some(class) => clones::clone_instance(b, call, class),
            None => clone_array(b, call),
        }
    });
    object.add("notify", |b, call| notify(b, call, 1));
    object.add("notifyAll", |b, call| notify(b, call, i32::MAX));
    table.class("java/lang/System").add("identityHashCode", identity_hash);

    // It stays a call, which escape analysis recognises.
    table
        .class("java/lang/Throwable")
        .add("fillInStackTrace()", |b, call| Err(Attempt::Branched(b.call_plainly(call.method, call.arguments))));

    let mut reference = table.class("java/lang/ref/Reference");
    reference.add("reachabilityFence", |b, call| {
        b.ir.effect(Op::KeepAlive, call.arguments);
        Ok(Value::ZERO)
    });
    // The collector clears the referent, so each call loads it anew.
    reference.add("get", |b, call| Ok(b.load_at(call.arguments[0], Shape::REFERENT, BasicType::Reference)));
    reference.add("refersTo0", refers_to);
    // This final method selects between two natives that do the same, so the selection is left out.
    reference.add("refersTo", refers_to);
    table.class("java/lang/ref/PhantomReference").add("refersTo0", refers_to);
}

fn identity_hash<'c>(b: &mut Builder<'_, 'c>, call: Call<'_, 'c>) -> Outcome {
    let [object] = call.unpack()?;
    b.require_not_null(&[object])?;
    let word = b.load_at(object, FieldOffset(header::HASH_SHIFT / 8), BasicType::Int);
    let hash = b.ir.binary_with(Binary::And, word, i32::MAX.into());
    let results = b.choose((hash, 0.99), |_| Some(hash), |b| Some(b.leaf(Leaf::IdentityHash, &[object])));
    b.merge(&results).ok_or(Attempt::Ended)
}

fn clone_array<'c>(b: &mut Builder<'_, 'c>, call: Call<'_, 'c>) -> Outcome {
    let arguments = call.arguments;
    let is_array = b.ir.emit(Op::Is(RefType::non_null(Bound::Array)), Kind::Int, arguments);
    b.require(is_array)?;
    let (class, length) = (b.ir.class_of(arguments[0]), b.ir.length(arguments[0]));
    let longest = b.ir.graph.int(crate::heap::LONGEST_COPY);
    let is_short = b.ir.compare(Condition::Le, length, longest);
    b.require(is_short)?;
    let copy = b.allocate_array(class, length);
    b.leaf(Leaf::CloneElements, &[arguments[0], Value::ZERO, copy, Value::ZERO, length]);
    Ok(copy)
}

fn notify<'c>(b: &mut Builder<'_, 'c>, call: Call<'_, 'c>, limit: i32) -> Outcome {
    let limit = b.ir.graph.int(limit);
    let is_done = b.leaf(Leaf::TryNotify, &[call.arguments[0], limit]);
    b.or_call(is_done, Value::ZERO, call)
}

fn refers_to<'c>(b: &mut Builder<'_, 'c>, call: Call<'_, 'c>) -> Outcome {
    let arguments = call.arguments;
    let referent = b.load_at(arguments[0], Shape::REFERENT, BasicType::Reference);
    Ok(b.ir.compare(Condition::Eq, referent, arguments[1]))
}
