//! The boxes of the Vector API: their species, their parts, and the variables of loops that hold them.

use super::{Attempt, Builder, Operation, Outcome, mirrored, static_value};
use crate::code::Kind;
use crate::code::profile::Speculations;
use crate::jit::Effort;
use crate::jit::ir::vector::{Parts, Species};
use crate::jit::ir::{Node, Op, RefType, Value};
use crate::jit::vm::Class;

fn is_of_the_api(class: Class) -> bool {
    class.is_boot() && class.name().starts_with(b"jdk/incubator/vector/")
}

/// Each class of vectors, masks and shuffles declares its lanes in two constants.
pub(super) fn species_of<'c>(b: &mut Builder<'_, 'c>, class: Option<Class<'c>>) -> Outcome<Species<'c>> {
    let mut read = || {
        let class = class.filter(|&class| is_of_the_api(class))?;
        // Before shuffles could be turned into vectors of their bits, their arrays were not of the declared type.
        if class.name().ends_with(b"Shuffle") && class.methods().all(|method| method.name() != b"toBitsVector") {
            return None;
        }
        let (count, lane) = (static_value(b, class, "VLENGTH")?, static_value(b, class, "ETYPE")?);
        let count = u8::try_from(b.ir.graph.integer(count)?).ok()?;
        Species::new(class, mirrored(b, lane)?.basic_type(), count, class.name().ends_with(b"Mask"))
    };
    read().ok_or(Attempt::Declined)
}

pub(super) fn unbox<'c>(b: &mut Builder<'_, 'c>, species: Species<'c>, object: Value) -> Outcome<Parts> {
    let has_class = b.ir.emit(Op::Is(species.ref_type()), Kind::Int, &[object]);
    b.require(has_class)?;
    let indices = 0..species.parts() as u8;
    Ok(indices.map(|index| b.ir.emit_node(Node::vector(Op::VectorPart(species, index), &[object]))).collect())
}

pub(super) fn boxed<'c>(b: &mut Builder<'_, 'c>, species: Species<'c>, parts: &[Value]) -> Value {
    b.emit_with_state(Op::VectorBox(species), Some(Kind::Reference), parts)
}

/// A copy of `object` if it is a box that may not have been allocated, or else `object`.
pub(super) fn fresh_box<'c>(b: &mut Builder<'_, 'c>, object: Value) -> Value {
    let known = b.ir.graph.type_of(object);
    let may_be_virtual = matches!(b.ir.graph[object].op, Op::VectorBox(_) | Op::Phi(_)) && b.effort != Effort::Plain;
    let class = known.bound.exact_class().filter(|_| may_be_virtual && known.non_null);
    let copy = species_of(b, class).and_then(|species| Ok((species, unbox(b, species, object)?)));
    copy.map_or(object, |(species, parts)| boxed(b, species, &parts))
}

impl<'c> Operation<'c> {
    /// The parts of the operand at `index`, which has the operation's species.
    pub(super) fn vector(&self, b: &mut Builder<'_, 'c>, index: usize) -> Outcome<Parts> {
        unbox(b, self.species, self.operand(index)?)
    }

    /// The parts of the mask at `index`. None if the operation is not masked. The class of masks is the one before
    /// that of the lanes.
    pub(super) fn mask(&self, b: &mut Builder<'_, 'c>, index: usize) -> Outcome<Option<Parts>> {
        let Some(&mask) = self.operands.get(index).filter(|&&mask| mask != Value::NULL) else { return Ok(None) };
        let species = self.species_at(b, self.classes.len().saturating_sub(2))?;
        if !species.is_mask {
            return Err(Attempt::Declined);
        }
        unbox(b, species, mask).map(Some)
    }
}

impl<'c> Builder<'_, 'c> {
    /// The type that a variable of a loop is taken to keep, if it enters the loop with the value `first`. The calls on
    /// a vector fold only if its class is known, and a variable hardly ever changes its species.
    pub(in crate::jit::build) fn type_kept_by_loop(&self, first: Value) -> RefType<'c> {
        let known = self.ir.graph.type_of(first);
        let is_vector = known.non_null && known.bound.exact_class().is_some_and(is_of_the_api);
        if is_vector && self.may_speculate(Speculations::CLASS) { known } else { RefType::ANY }
    }

    /// `next` as the input of a loop's phi, with a guard if the phi has such a type.
    pub(in crate::jit::build) fn input_around_loop(&mut self, phi: Value, next: Value) -> Option<Value> {
        let kept = self.ir.graph.type_of(phi);
        if kept == RefType::ANY {
            return Some(next);
        }
        let has_class = self.ir.emit(Op::Is(kept), Kind::Int, &[next]);
        self.guard(has_class, Speculations::CLASS)?;
        Some(self.ir.cast(next, kept))
    }
}
