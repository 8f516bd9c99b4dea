//! Guards, deoptimisation, and the paths of exceptions.
//!
//! A failed check that no handler of this compilation covers throws straight out of the frame, and needs no state.
//! Under a handler it deoptimises until it has been seen to fail; from then on it is a jump to the handler.

use super::Builder;
use super::control::RARE;
use crate::code::compiled::Reason;
use crate::code::fault::Fault;
use crate::code::profile::Speculations;
use crate::code::{Kind, Moment};
use crate::jit::ir::{Bound, Failure, Node, Op, RuntimeCall, Value};
use crate::jit::leaf::Leaf;

impl<'c> Builder<'_, 'c> {
    /// Whether a handler in this compilation covers the current instruction.
    pub(super) fn is_covered(&self) -> bool {
        let (code, pc) = self.location();
        self.scope().is_covered || !code.handlers_at(pc).is_empty()
    }

    /// Leaves the current instruction to the interpreter.
    pub(super) fn deoptimize(&mut self, reason: Reason) {
        self.emit_with_state(Op::Deoptimize(reason), None, &[]);
        self.ir.graph[self.ir.block].frequency *= RARE;
    }

    /// Deoptimises with `exception` in flight, which leaves it to the interpreter to find a handler.
    fn deoptimize_throwing(&mut self, speculation: Speculations, exception: Value) {
        let state = Some(self.state_of(self.scopes.len() - 1, Moment::Throwing));
        self.ir.emit_node(Node { state, ..Node::new(Op::Deoptimize(Reason::Failed(speculation)), None, &[exception]) });
    }

    pub(super) fn guard(&mut self, condition: Value, speculation: Speculations) -> Option<()> {
        self.guard_for(condition, Reason::Failed(speculation))
    }

    pub(super) fn guard_for(&mut self, condition: Value, reason: Reason) -> Option<()> {
        match self.ir.truth(condition) {
            Some(true) => {}
            Some(false) => {
                self.deoptimize(reason);
                return None;
            }
            None => drop(self.emit_with_state(Op::Guard(Failure::Deoptimize(reason)), None, &[condition])),
        }
        Some(())
    }

    /// Raises `fault` unless `condition` holds.
    pub(super) fn check(&mut self, condition: Value, fault: Fault, details: &[Value]) -> Option<()> {
        let truth = self.ir.truth(condition);
        if truth == Some(true) {
            return Some(());
        }
        // A debugger that stops at the exception reads the locals, so the check needs a state.
        let needs_state = self.is_covered() || self.ir.vm.is_debuggable();
        if !needs_state && truth.is_none() {
            self.ir.effect(Op::Guard(Failure::Raise(fault)), &[&[condition], details].concat());
            return Some(());
        }
        if needs_state && self.may_speculate(Speculations::EXCEPTION) {
            return self.guard(condition, Speculations::EXCEPTION);
        }
        let [passed, failed] = self.split(condition, 0.97);
        if self.enter(failed).and_then(|()| self.leave_throw_to_debugger()).is_some() {
            self.raise(fault, details);
        }
        self.enter(passed)
    }

    /// Comes before the current instruction throws. It deoptimises if the thread is to report its exceptions.
    pub(super) fn leave_throw_to_debugger(&mut self) -> Option<()> {
        if !self.ir.vm.is_debuggable() {
            return Some(());
        }
        let is_ignored = self.ir.emit(Op::Leaf(Leaf::IgnoresExceptions), Kind::Int, &[]);
        self.guard_for(is_ignored, Reason::Blameless)
    }

    /// The same for an exception that has come out of a call.
    fn leave_catch_to_debugger(&mut self, exception: Value) {
        if self.ir.vm.is_debuggable() {
            let is_ignored = self.ir.emit(Op::Leaf(Leaf::IgnoresExceptions), Kind::Int, &[]);
            let blocks = self.fork(Op::Branch, &[is_ignored], &[1.0, RARE]);
            self.ir.resume(blocks[1]);
            let state = Some(self.state_of(self.scopes.len() - 1, Moment::Throwing));
            self.ir.emit_node(Node { state, ..Node::new(Op::Deoptimize(Reason::Blameless), None, &[exception]) });
            self.ir.resume(blocks[0]);
        }
    }

    /// Ends the current block with a fault. Under a handler its exception is a value, so it is made only if it is used.
    fn raise(&mut self, fault: Fault, details: &[Value]) {
        let (code, pc) = self.location();
        let class = self.is_covered().then(|| self.ir.vm.initialized_boot_class(code.exception_name(pc, fault)));
        if let Some(class) = class.flatten() {
            let exception = self.emit_with_state(Op::NewException(fault, class), Some(Kind::Reference), details);
            return self.throw(exception);
        }
        self.throwing_call(Op::Runtime(RuntimeCall::Raise(fault)), None, details);
        self.ir.effect(Op::Unreachable, &[]);
    }

    pub(super) fn check_not_null(&mut self, object: Value) -> Option<()> {
        let is_not_null = self.ir.is_not_null(object);
        self.check(is_not_null, Fault::NullPointer, &[])
    }

    /// Raises an exception if `object` is null, and notes what the verifier has shown of it.
    pub(super) fn dereference(&mut self, object: Value, bound: Bound<'c>) -> Option<()> {
        self.ir.verified(object, bound);
        self.check_not_null(object)
    }

    /// Emits a call, with an edge to the handlers if there are any.
    pub(super) fn throwing_call(&mut self, op: Op<'c>, kind: Option<Kind>, arguments: &[Value]) -> Value {
        let result = match op {
            Op::Runtime(RuntimeCall::Link) => self.emit_with_state(op, kind, arguments),
            Op::Runtime(RuntimeCall::Raise(_)) if !self.is_covered() => {
                self.ir.emit_node(Node::new(op, kind, arguments))
            }
            _ => self.emit_finishing(op, kind, arguments),
        };
        if self.is_covered() {
            let has_thrown = !self.may_speculate(Speculations::EXCEPTION);
            let blocks = self.fork(Op::Try, &[], &[1.0, if has_thrown { 0.1 } else { RARE }]);
            self.ir.resume(blocks[1]);
            let exception = self.ir.emit(Op::Caught, Kind::Reference, &[]);
            if has_thrown {
                self.leave_catch_to_debugger(exception);
                self.throw(exception)
            } else {
                self.deoptimize_throwing(Speculations::EXCEPTION, exception)
            }
            self.ir.resume(blocks[0]);
        }
        if kind.is_some() { result } else { Value::ZERO }
    }

    /// Sends an exception from the current instruction to its handler, which ends the current block.
    pub(super) fn throw(&mut self, exception: Value) {
        if self.offer_to_handlers(exception).is_none() {
            return;
        }
        if self.scope().is_covered {
            let block = self.ir.block;
            return self.scope_mut().throws.push((block, exception));
        }
        self.ir.effect(Op::Runtime(RuntimeCall::Throw), &[exception]);
        self.ir.effect(Op::Unreachable, &[]);
    }

    /// Tests the exception against each handler of the current method. The current block goes on along the path on
    /// which none has caught it, and the result is None if there is no such path.
    fn offer_to_handlers(&mut self, exception: Value) -> Option<()> {
        let (code, pc) = self.location();
        for handler in code.handlers_at(pc) {
            let matches = match handler.catch_type.map(|index| self.ir.vm.resolved_class(code, index)) {
                None => Value::ONE,
                Some(Some(wanted)) => {
                    let (class, wanted) = (self.ir.class_of(exception), self.ir.class(wanted));
                    self.ir.is_subtype(class, wanted)
                }
                Some(None) => {
                    self.deoptimize_throwing(Speculations::UNREACHED, exception);
                    return None;
                }
            };
            let is_used = code.has_caught(*handler) || !self.may_assume(Speculations::UNREACHED);
            let [caught, passed] = self.split(matches, if is_used { 0.6 } else { RARE });
            if self.enter(caught).is_some() {
                let scope = self.scope_mut();
                scope.registers[code.register_count()] = exception;
                if is_used && scope.flow.target(code, scope.flow_block, handler.target) > scope.flow_block {
                    self.goto(handler.target);
                } else {
                    self.deoptimize_throwing(Speculations::UNREACHED, exception);
                }
            }
            self.enter(passed)?;
        }
        Some(())
    }
}
