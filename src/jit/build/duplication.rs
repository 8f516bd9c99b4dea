//! Tail duplication: where paths would meet, the next few instructions are built once for each path on which they fold.
//!
//! That is how a test of a method's result turns into jumps from its `return` statements, and how what is known on
//! each path outlasts the place where they would have met.

use smallvec::SmallVec;

use super::{Builder, Results};
use crate::code::{Form, Pc, Register};
use crate::jit::ir::{Block, Op, Value};

/// How many instructions may come before the one that folds.
const MAX_LEAD: usize = 3;
/// The most instructions that are built again for the sake of a new object, and the size up to which a graph may grow
/// by that.
const MAX_TAIL: usize = 16;
const MAX_GRAPH_SIZE: u32 = 400;
/// How many tails one compilation builds apart. One that folds adds no node, so the graph's budget does not see it, and
/// each of a thousand paths could go through each of a thousand tests.
const MAX_TAILS: u32 = 10_000;

impl Builder<'_, '_> {
    /// Whether the code from `start` on is to be built apart for the path that ends in `block`.
    pub(super) fn duplicates_tail(&mut self, start: Pc, block: Block, value_of: &dyn Fn(Register) -> Value) -> bool {
        let duplicates = self.tails < MAX_TAILS && self.folds_on_path(start, block, value_of);
        self.tails += u32::from(duplicates);
        duplicates
    }

    /// Whether the code from `start` on soon comes to a branch that is decided on the path that ends in `block`, or
    /// returns to a caller in which one may be. `value_of` gives the registers on that path.
    fn folds_on_path(&mut self, start: Pc, block: Block, value_of: &dyn Fn(Register) -> Value) -> bool {
        let code = self.scope().code;
        // The registers that have been written since the start, and whether each holds a constant.
        let mut written: SmallVec<[(Register, bool); MAX_LEAD]> = SmallVec::new();
        let mut pc = start;
        for _ in 0..=MAX_LEAD {
            while code.form(pc) == Form::Mark && !self.scope().flow.leaders[code.next(pc).index()] {
                pc = code.next(pc);
            }
            let last_write = |register: Register| written.iter().rev().find(|write| write.0 == register);
            let mut is_constant = true;
            code.for_each_use(pc, |register, _| {
                let was_constant = || self.ir.graph[value_of(register)].op.is_floating();
                is_constant &= last_write(register).map_or_else(was_constant, |write| write.1);
            });
            match code.form(pc) {
                Form::Return => return is_constant || self.scopes.len() > 1,
                Form::IfImmediate(test, kind) if last_write(code.registers(pc)[0]).is_none() => {
                    let other = self.ir.graph.constant(kind, code.immediate(pc));
                    self.ir.resume(block);
                    return self.ir.prover().decide(test, value_of(code.registers(pc)[0]), other).is_some();
                }
                Form::If(..) | Form::IfImmediate(..) | Form::Switch => return is_constant,
                Form::Move | Form::Constant | Form::BinaryImmediate(..) | Form::Unary(..) => {}
                Form::CheckCast | Form::InstanceOf if is_constant => {}
                form @ Form::Binary(..) if !form.can_throw() => {}
                _ => return false,
            }
            written.extend(code.definition(pc).map(|(register, _)| (register, is_constant)));
            pc = code.next(pc);
            if self.scope().flow.leaders[pc.index()] {
                return false;
            }
        }
        false
    }

    /// Whether a result is a new object on some paths and a constant one on the others, as an `Optional` is, and is
    /// used in the short rest of its block. Kept apart, the new object need not escape.
    fn keeps_objects_apart(&self, results: &[(Block, Value)], register: Register, next: Pc) -> bool {
        let count = |is_such: fn(Op) -> bool| results.iter().filter(|it| is_such(self.ir.graph[it.1].op)).count();
        let (new, constant) = (count(|op| matches!(op, Op::New(_))), count(|op| matches!(op, Op::Object(..))));
        if new != 1 || new + constant != results.len() || self.ir.size() > MAX_GRAPH_SIZE {
            return false;
        }
        let (scope, mut is_used) = (self.scope(), false);
        let rest: Vec<Pc> = scope.flow.positions(scope.code, next).take(MAX_TAIL + 1).collect();
        rest.iter().for_each(|&pc| scope.code.for_each_use(pc, |used, _| is_used |= used == register));
        is_used && rest.len() <= MAX_TAIL
    }

    /// Gives the current instruction its result, which may come from several paths.
    pub(super) fn conclude(&mut self, results: &[(Block, Value)]) -> Option<()> {
        let (code, pc) = self.location();
        let (next, defined) = (code.next(pc), code.definition(pc).map(|(register, _)| register));
        let mut together = Results::from_slice(results);
        if results.len() > 1 && !self.scope().flow.leaders[next.index()] {
            let registers = self.scope().registers.clone();
            let has_new_object = defined.is_some_and(|register| self.keeps_objects_apart(results, register, next));
            together.clear();
            for &(block, value) in results {
                let value_of =
                    |register: Register| if Some(register) == defined { value } else { registers[register.index()] };
                let is_new = has_new_object && !self.ir.graph[value].op.is_floating();
                if !is_new && !self.duplicates_tail(next, block, &value_of) {
                    together.push((block, value));
                    continue;
                }
                self.ir.resume(block);
                self.define(value);
                self.run_block(next);
                self.scope_mut().registers.clone_from(&registers);
                self.move_to(pc);
            }
        }
        let value = self.merge(&together)?;
        self.define(value)
    }
}
