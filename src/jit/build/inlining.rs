//! The inlining policy. Compiling takes time from the running program, so the graph may grow only where the profile
//! says that it pays.

use std::rc::Rc;

use super::flow::Flow;
use super::intrinsics::has_intrinsic;
use super::{Builder, Results};
use crate::classfile::VmAnnotations;
use crate::code::Pc;
use crate::jit::Effort;
use crate::jit::ir::{Op, Value};
use crate::jit::vm::{Code, Method};

/// Sizes are in instructions that have been linked or need no linking.
const TRIVIAL_SIZE: usize = 6;
/// That of a getter with one test.
const ACCESSOR_SIZE: usize = 8;
const SMALL_SIZE: usize = 20;
const HOT_SIZE: usize = 110;
/// A call's frequency is how often it runs for each entry into the compiled code.
const WARM: f32 = 0.02;
const HOT: f32 = 0.25;
const IN_LOOP: f32 = 2.0;
/// Sizes of the graph, in nodes. Past `SOFT_BUDGET` only small methods and very frequent calls are inlined, past
/// `BUDGET` only trivial ones and hot accessors, and past `FORCED_BUDGET` nothing, even with `@ForceInline`.
const SOFT_BUDGET: u32 = 700;
const BUDGET: u32 = 2_000;
const FORCED_BUDGET: u32 = 8_000;
/// A method whose own compilation took more nodes than this is not inlined, unless an argument is a new or constant
/// object, which is likely to simplify it.
const BIG_COMPILATION: u32 = 250;
/// A quick compilation inlines methods of this size until the graph has that many nodes, and then only trivial ones.
const QUICK_SIZE: usize = 16;
const QUICK_BUDGET: u32 = 150;
const MAX_DEPTH: usize = 15;
/// The same for accessors, and for calls in a loop. A stream is a dozen methods deep before it runs its first lambda.
const MAX_HOT_DEPTH: usize = 24;
const MAX_FORCED_DEPTH: usize = 60;
/// How often a method may be inlined into itself.
const MAX_RECURSION: usize = 1;

/// Whether a method's size lets it be inlined at a frequent call.
pub fn is_small_enough(code: Code) -> bool {
    code.linked_size(4 * HOT_SIZE) <= HOT_SIZE
}

impl<'c> Builder<'_, 'c> {
    /// Whether the graph has room for more than trivial methods.
    pub(super) fn may_inline_more(&self) -> bool {
        self.effort != Effort::Plain && !self.has_declined.get() && self.ir.size() <= BUDGET
    }

    /// Whether knowing that a call goes to `method` would be of use.
    pub(super) fn would_inline(&self, method: Method<'c>) -> bool {
        has_intrinsic(method) || self.inlinable(method, &[]).is_some()
    }

    pub(super) fn inlinable(&self, method: Method<'c>, arguments: &[Value]) -> Option<Code<'c>> {
        let code = self
            .ir
            .vm
            .code_of(method)
            .filter(|code| self.effort != Effort::Plain && code.end().index() < 20 * HOT_SIZE)?;
        let (annotations, used, depth) = (method.annotations(), self.ir.size(), self.scopes.len());
        if annotations.intersects(VmAnnotations::DONT_INLINE | VmAnnotations::CHANGES_CURRENT_THREAD) {
            return None;
        }
        if annotations.contains(VmAnnotations::FORCE_INLINE) {
            return (depth < MAX_FORCED_DEPTH && used < FORCED_BUDGET).then_some(code);
        }
        let is_own = |code: Code| !code.method().annotations().contains(VmAnnotations::FORCE_INLINE);
        let recursion = self.scopes.iter().filter(|scope| scope.code == code).count();
        let (size, frequency) = (code.linked_size(4 * HOT_SIZE), self.frequency());
        let max_depth = if size <= ACCESSOR_SIZE || frequency > IN_LOOP { MAX_HOT_DEPTH } else { MAX_DEPTH };
        if self.scopes.iter().filter(|scope| is_own(scope.code)).count() >= max_depth || depth >= MAX_FORCED_DEPTH {
            return None;
        }
        let is_fresh = |&argument: &Value| matches!(self.ir.graph[argument].op, Op::New(_) | Op::Object(..));
        let is_big = code.compiled_size() > BIG_COMPILATION && !arguments.iter().any(is_fresh);
        // A small method may be inlined into itself once more, while the graph is still small.
        let allowed_recursion = MAX_RECURSION + usize::from(size <= 2 * SMALL_SIZE && used < 100);
        if recursion > allowed_recursion || used > FORCED_BUDGET {
            return None;
        }
        let limit = match frequency {
            _ if is_big => 0,
            HOT.. if used > BUDGET => ACCESSOR_SIZE,
            _ if used > BUDGET => TRIVIAL_SIZE,
            HOT.. if used < SOFT_BUDGET || frequency > IN_LOOP => HOT_SIZE,
            WARM.. => SMALL_SIZE,
            _ => TRIVIAL_SIZE,
        };
        let quick_limit = if used > QUICK_BUDGET { TRIVIAL_SIZE } else { QUICK_SIZE };
        if self.effort == Effort::Quick && size <= limit && size > quick_limit {
            self.has_declined.set(true);
            return None;
        }
        (size <= limit).then_some(code)
    }

    pub(super) fn inline(&mut self, code: Code<'c>, arguments: &[Value]) -> Results {
        self.ir.vm.inline(code);
        let flow = Rc::clone(self.flows.entry(code).or_insert_with(|| Rc::new(Flow::analyze(code, Pc(0)))));
        let (returns, throws) = self.run_scope(code, flow, arguments.to_vec());
        for (block, exception) in throws {
            self.ir.resume(block);
            self.throw(exception);
        }
        returns
    }
}
