//! `System.arraycopy`.

use super::{Builder, Call, Outcome, Table};
use crate::code::profile::Speculations;
use crate::code::{Binary, Condition, Kind};
use crate::heap::{LONGEST_COPY, ShapeKind};
use crate::jit::ir::Value;
use crate::jit::leaf::Leaf;

pub fn register(table: &mut Table) {
    table.class("java/lang/System").add("arraycopy", array_copy);
}

fn array_copy<'c>(b: &mut Builder<'_, 'c>, call: Call<'_, 'c>) -> Outcome {
    let [source, from, target, to, count] = call.unpack()?;
    b.ir.note_declared_type(source);
    b.ir.note_declared_type(target);
    let shift = match [source, target].map(|array| b.ir.ref_type(array).bound.class()) {
        [Some(class), Some(other)] if class == other && class.shape().kind == ShapeKind::PrimitiveArray => {
            Some(class.shape().element_shift).filter(|_| b.may_speculate(Speculations::INTRINSIC))
        }
        _ => None,
    };
    let Some(shift) = shift else {
        let is_done = b.leaf(Leaf::TryArrayCopy, call.arguments);
        return b.or_call(is_done, Value::ZERO, call);
    };
    b.require_not_null(&[source, target])?;
    let lengths = [source, target].map(|array| b.ir.length(array));
    let mut signs = range_signs(b, [(lengths[0], from), (lengths[1], to)], count);
    // A long copy is left to the native method, which stops for safepoints.
    if b.ir.range(count).1 > LONGEST_COPY.into() {
        let longest = b.ir.graph.int(LONGEST_COPY);
        let spare = b.ir.binary(Binary::Sub, longest, count);
        signs = b.ir.binary(Binary::Or, signs, spare);
    }
    let fits = b.ir.compare(Condition::Ge, signs, Value::ZERO);
    b.require(fits)?;
    let [from, to, count] = [from, to, count].map(|index| {
        let wide = b.ir.convert(index, Kind::Long);
        b.ir.binary_with(Binary::Shl, wide, shift.into())
    });
    b.leaf(Leaf::MoveBytes, &[source, from, target, to, count]);
    Ok(Value::ZERO)
}

/// A number that is negative unless `count` elements fit in both arrays, each given by its length and the start in it.
///
/// A range is valid if none of the start, the count and the remaining lengths is negative. All of them are combined with
/// `or`, so that one test of the sign bit checks both arrays.
pub(super) fn range_signs(b: &mut Builder, arrays: [(Value, Value); 2], count: Value) -> Value {
    let mut signs = Value::ZERO;
    for (length, start) in arrays {
        let rest = b.ir.binary(Binary::Sub, length, start);
        let room = if rest == count { Value::ZERO } else { b.ir.binary(Binary::Sub, rest, count) };
        for operand in [start, count, rest, room] {
            signs = if b.ir.range(operand).0 >= 0 { signs } else { b.ir.binary(Binary::Or, signs, operand) };
        }
    }
    signs
}
