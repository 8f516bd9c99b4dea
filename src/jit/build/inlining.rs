//! What is inlined. Compile time is run time, so size is spent only where the profile says that it pays.

use std::rc::Rc;

use smallvec::smallvec;

use super::flow::Flow;
use super::{Builder, Results};
use crate::class::{self, Method, boxing};
use crate::classfile::VmAnnotations;
use crate::code::{Pc, RegisterCode, stack};
use crate::jit::history::History;
use crate::jit::ir::{Id, Op, RefType, Value};

/// Sizes are in instructions that have been linked or need no linking.
const TRIVIAL_SIZE: usize = 6;
const SMALL_SIZE: usize = 20;
const HOT_SIZE: usize = 110;
/// Frequencies are in runs for each entry of the compiled code.
const WARM: f32 = 0.02;
const HOT: f32 = 0.25;
/// In nodes: past the first only what is small or in a loop is inlined, past the second only what is trivial.
const SOFT_BUDGET: u32 = 700;
const BUDGET: u32 = 2_000;
const FORCED_BUDGET: u32 = 8_000;
/// A method whose own compilation took more nodes than this is called, unless its arguments promise to shrink it.
const BIG_COMPILATION: u32 = 250;
const MAX_DEPTH: usize = 15;
const MAX_FORCED_DEPTH: usize = 60;
/// How often a method may be inlined into itself.
const MAX_RECURSION: usize = 1;

fn size(code: &RegisterCode) -> usize {
    code.positions().filter(|&pc| !code[pc].op().is_unresolved()).take(4 * HOT_SIZE).count()
}

/// Whether `method` is the `valueOf` of `Integer` or `Long`.
pub fn is_box_factory(method: &Method) -> bool {
    method.name() == b"valueOf"
        && matches!(method.descriptor(), [b'(', b'I' | b'J', b')', ..])
        && boxing::wrapped_type(method.class).is_some()
}

impl Builder<'_, '_> {
    /// Whether knowing that a call goes to `method` would be of use.
    pub(super) fn would_inline(&self, method: &'static Method) -> bool {
        method.is_native() && method.annotations().contains(VmAnnotations::INTRINSIC_CANDIDATE)
            || self.inlinable(method, &[]).is_some()
    }

    pub(super) fn inlinable(&self, method: &'static Method, arguments: &[Value]) -> Option<&'static RegisterCode> {
        let code = method.code.body().filter(|code| code.instructions.len() < 20 * HOT_SIZE)?;
        let (annotations, used, depth) = (method.annotations(), self.ir.size(), self.scopes.len());
        if annotations.intersects(VmAnnotations::DONT_INLINE | VmAnnotations::CHANGES_CURRENT_THREAD)
            || stack::is_privileged_call(method)
        {
            return None;
        }
        if annotations.contains(VmAnnotations::FORCE_INLINE) {
            return (depth < MAX_FORCED_DEPTH && used < FORCED_BUDGET).then_some(code);
        }
        let is_own = |code: &RegisterCode| !code.method.annotations().contains(VmAnnotations::FORCE_INLINE);
        let recursion = self.scopes.iter().filter(|scope| std::ptr::eq(scope.code, code)).count();
        let (size, frequency) = (size(code), self.frequency());
        if self.scopes.iter().filter(|scope| is_own(scope.code)).count() >= MAX_DEPTH || depth >= MAX_FORCED_DEPTH {
            return None;
        }
        let is_fresh = |&argument: &Value| matches!(self.ir.graph[argument].op, Op::New(_) | Op::Object(_));
        let is_big = History::of(method).compiled_size() > BIG_COMPILATION && !arguments.iter().any(is_fresh);
        let limit = match frequency {
            _ if recursion > MAX_RECURSION + usize::from(size <= SMALL_SIZE && used < 100) => return None,
            _ if used > FORCED_BUDGET => return None,
            _ if used > BUDGET || is_big => TRIVIAL_SIZE * usize::from(!is_big),
            HOT.. if used < SOFT_BUDGET || frequency > 2.0 => HOT_SIZE,
            WARM.. => SMALL_SIZE,
            _ => TRIVIAL_SIZE,
        };
        (size <= limit).then_some(code)
    }

    /// A frame that is running when `method` is redefined must not go on calling the old code. Looking costs time, so
    /// until an agent arrives only the frames that may run for ever do: those that were entered at a loop.
    fn check_not_redefined(&mut self, method: &Method) {
        let is_due = class::is_redefinition_expected()
            || self.is_loop_entry && self.scopes.len() == 1 && !method.class.is_boot();
        if !is_due || !method.class.is_modifiable() {
            return;
        }
        let ops = self.ir.graph[self.ir.block].nodes.iter().map(|&node| self.ir.graph[node].op);
        if ops.rev().take_while(|op| !op.is_safepoint()).all(|op| op != Op::CheckCurrent) {
            self.emit_with_state(Op::CheckCurrent, None, &[]);
        }
    }

    /// Inlines a wrapper's `valueOf`, and remembers what is in the box, whichever way it came.
    pub(super) fn inline_boxing(&mut self, code: &'static RegisterCode, number: Value) -> Results {
        let results = self.inline(code, &[number]);
        let Some(wrapper) = self.merge(&results) else { return Results::new() };
        if !self.ir.graph[wrapper].op.is_floating() {
            let known = RefType { class: Some(code.method.class), exact: true, non_null: true };
            self.ir.graph.types.insert(wrapper, known);
            self.ir.graph.boxes.insert(wrapper, (code.method, number));
        }
        smallvec![(self.ir.block, wrapper)]
    }

    pub(super) fn inline(&mut self, code: &'static RegisterCode, arguments: &[Value]) -> Results {
        self.check_not_redefined(code.method);
        if !self.ir.constants.inlined.iter().any(|&other| std::ptr::eq(other, code)) {
            self.ir.constants.inlined.push(code);
            crate::jit::saved::restore_profile(code);
        }
        let flow = Rc::clone(self.flows.entry(Id(code)).or_insert_with(|| Rc::new(Flow::analyze(code, Pc(0)))));
        let (returns, throws) = self.run_scope(code, flow, arguments.to_vec());
        for (block, exception) in throws {
            self.ir.resume(block);
            self.throw(exception);
        }
        returns
    }
}
