//! What the translator adds to [debuggable](crate::code::marks) code.

use super::{LINE_START, Result, Translator};
use crate::classfile::bytecode::Instruction as Bytecode;
use crate::code::marks::{self, Mark};
use crate::code::{Instruction, Op};

impl Translator<'_> {
    /// Emits the mark of a method's entry or exit, if the code is to have marks.
    pub(super) fn mark(&mut self, mark: Mark) {
        if marks::is_debuggable() {
            self.emit_unhandled(Op::Mark, None, [mark.operand(), 0, 0], size_of::<Instruction>() as u64);
        }
    }

    /// Emits the mark in front of a bytecode, whose byte in `marks` is `flags`.
    pub(super) fn mark_step(&mut self, instruction: Bytecode<'_>, flags: u8) -> Result<()> {
        // A stack entry may only name the local that it was loaded from. A debugger changes locals at the start of a
        // line and during a call, and replaces a call's arguments, so there each entry gets its own register.
        let is_call = matches!(instruction, Bytecode::Invoke(..) | Bytecode::InvokeDynamic(_));
        let is_access = matches!(instruction, Bytecode::GetField(_) | Bytecode::PutField(_) | Bytecode::PutStatic(_));
        if is_call || flags & LINE_START != 0 {
            self.charge(self.stack.len())?;
            self.flush()?;
        } else if is_access {
            // A watchpoint reads the operands from the registers that the next instruction names.
            for depth in self.stack.len().saturating_sub(2)..self.stack.len() {
                if matches!(self.stack[depth].place, super::Place::Constant(_)) {
                    self.write_out(depth)?;
                }
            }
        }
        self.mark(Mark::Step);
        // A debugger may have the thread throw an exception here.
        let index = self.origins.len() - 1;
        self.origins[index].handlers = self.handler_list()?;
        Ok(())
    }
}
