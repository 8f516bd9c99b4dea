//! What type checking and type inference share while they work through one method.

use super::Hierarchy;
use super::classes::Classes;
use super::constants::{Constants, Member};
use super::error::{Fault, Result, require};
use super::frame::{self, Frame};
use super::types::{ClassId, Type};
use crate::classfile::{Bci, ClassFile, Code, MethodInfo, PoolIndex, descriptor};

bitflags::bitflags! {
    /// What is known about a position in the code.
    #[derive(Clone, Copy)]
    pub(super) struct Marks: u8 {
        /// An instruction starts here, or the code ends.
        const BOUNDARY = 1;
        /// Control can get here other than from the preceding instruction.
        const JOIN = 2;
        const NEW = 4;
    }
}

/// Buffers that serve one method after another.
#[derive(Default)]
pub(super) struct Scratch {
    frame: Frame,
    marks: Vec<Marks>,
}

pub(super) struct MethodVerifier<'a, 'm, H: Hierarchy> {
    pub class: &'a ClassFile,
    pub method: MethodInfo<'a>,
    pub code: Code<'a>,
    pub classes: &'m mut Classes<'a, H>,
    pub constants: &'m mut Constants<'a>,
    /// For each position, and one for the end.
    pub marks: &'m mut Vec<Marks>,
    /// The state before the instruction at `bci`.
    pub frame: &'m mut Frame,
    /// Where a fault is reported.
    pub bci: Bci,
    /// `Top` for `void`.
    pub result: Type,
    /// Whether exception handlers have yet to see the local variables as they now are.
    pub locals_changed: bool,
}

impl<'a, 'm, H: Hierarchy> MethodVerifier<'a, 'm, H> {
    pub fn new(
        class: &'a ClassFile,
        method: MethodInfo<'a>,
        code: Code<'a>,
        classes: &'m mut Classes<'a, H>,
        constants: &'m mut Constants<'a>,
        Scratch { frame, marks }: &'m mut Scratch,
    ) -> Self {
        let (bci, result) = (Bci(0), Type::Top);
        MethodVerifier { class, method, code, classes, constants, marks, frame, bci, result, locals_changed: true }
    }

    /// Sets up the state on entry to the method (JVMS 4.10.1.6).
    pub fn enter(&mut self) -> Result<()> {
        self.classes.budget.start_method();
        self.classes.budget.spend(self.method.descriptor().len())?;
        self.frame.locals.clear();
        self.frame.stack.clear();
        self.frame.this_uninitialized = self.method.name() == b"<init>" && self.classes.current != ClassId::OBJECT;
        if !self.method.access().is_static() {
            let this =
                if self.frame.this_uninitialized { Type::UninitializedThis } else { self.classes.current_type() };
            self.frame.locals.push(this);
        }
        let mut parameters = descriptor::parameters(self.method.descriptor());
        for parameter in parameters.by_ref() {
            frame::append(&mut self.frame.locals, self.classes.type_of_descriptor(parameter)?);
        }
        require!(self.frame.locals.len() <= self.code.max_locals.into(), "Arguments can't fit into locals");
        let result = parameters.return_type();
        if result != b"V" {
            self.result = self.classes.type_of_descriptor(result)?;
        }
        Ok(())
    }

    pub fn is_marked(&self, position: usize, mark: Marks) -> bool {
        self.marks.get(position).is_some_and(|marks| marks.contains(mark))
    }

    pub fn class_constant(&mut self, index: PoolIndex) -> Result<Type> {
        self.constants.class(index, self.classes)
    }

    #[inline]
    pub fn member_constant(&mut self, index: PoolIndex) -> Result<Member> {
        self.constants.member(index, self.classes).copied()
    }

    /// Pops a value that is assignable to `expected`, and gives its own type.
    #[inline]
    pub fn pop(&mut self, expected: Type) -> Result<Type> {
        let found = self.frame.pop()?;
        if self.classes.is_assignable(found, expected)? { Ok(found) } else { Err(Fault::operand(expected, found)) }
    }
}
