//! Guards, and the way out of a frame that deoptimises.
//!
//! The runtime builds interpreter frames while the compiled frame is stopped at a site, and has the site return to the
//! *departure*. That is a tail call of the interpreter, so Cranelift's own epilogue takes the frame off the stack and
//! restores the caller's registers. Code that saves no registers needs no departure: its sites return to a stub.

use std::mem::offset_of;

use cranelift_codegen::ir::{self as clif, InstBuilder};

use super::homes::Set;
use super::{Lowering, Symbol};
use crate::arch::stubs::SAVES_REGISTERS;
use crate::code::compiled::{Reason, Request};
use crate::jit::ir::{Failure, Op, Value};
use crate::thread::ThreadState;

/// The source location by which the departure is found in the machine code. No site has this number.
pub const DEPARTURE: u32 = u32::MAX - 1;

impl Lowering<'_, '_> {
    pub(super) fn guard(&mut self, value: Value, failure: Failure) {
        let (node, next, failed) = (&self.graph[value], self.next_block(), self.b.create_block());
        if self.graph[node.arguments[0]].op.is_type_test() {
            self.test_type(node.arguments[0], next, failed);
        } else {
            let holds = self.condition(node.arguments[0]);
            self.b.ins().brif(holds, next, &[], failed, &[]);
        }
        self.aside(failed, |this| {
            this.zero_unzeroed();
            match failure {
                Failure::Deoptimize(reason) => this.deoptimize(value, reason),
                Failure::Raise(fault) => {
                    this.pass_operands(&node.arguments[1..]);
                    this.preserving_call(value, &Set::default(), Request::Raise(fault));
                    this.unreachable();
                }
                Failure::Trap => this.unreachable(),
            }
        });
        self.continue_in(next);
    }

    /// Ends the block by deoptimising in the state of `value`.
    pub(super) fn deoptimize(&mut self, value: Value, reason: Reason) {
        let node = &self.graph[value];
        let exception = node.arguments.first().filter(|_| matches!(node.op, Op::Deoptimize(_)));
        let exception = exception.and_then(|&exception| self.source_of(exception));
        self.preserving_call(value, &Set::default(), Request::Deoptimize(reason, exception));
        self.unreachable();
    }

    /// Cranelift drops a block that nothing jumps to. So the first slow path with a state gets a branch to the
    /// departure, which is never taken. Code that calls Java begins with such a path.
    pub(super) fn reach_departure(&mut self, value: Value) {
        if SAVES_REGISTERS && self.departure.is_none() && self.graph[value].state.is_some() {
            let (thread, next, departure) = (self.thread(), self.next_block(), self.b.create_block());
            self.b.ins().brif(thread, next, &[], departure, &[]);
            self.departure = Some(departure);
            self.continue_in(next);
        }
    }

    pub(super) fn depart(&mut self) {
        let Some(departure) = self.departure else { return };
        self.b.set_cold_block(departure);
        self.continue_in(departure);
        // Invalidation overwrites a few bytes after each call. This store is never run. It is padding, which keeps a
        // call that lies just before the departure from having that overwritten.
        let thread = self.thread();
        self.store_thread(thread, offset_of!(ThreadState, result));
        let signature = self.import(clif::Signature { params: Vec::new(), ..self.b.func.signature.clone() });
        let name = self.name(Symbol::Resume);
        let resume = self.b.import_function(clif::ExtFuncData { name, signature, colocated: true, patchable: false });
        self.b.set_srcloc(clif::SourceLoc::new(DEPARTURE));
        self.b.ins().return_call(resume, &[]);
    }
}
