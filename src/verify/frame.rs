//! The types of the local variables and the operand stack at one point of a method.

use super::error::{Fault, Result, require};
use super::types::Type;

#[derive(Clone, Default)]
pub(super) struct Frame {
    /// Variables past the end are `Top`, so that a frame costs only as much as it uses.
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
    /// In a constructor, until it has called another.
    pub this_uninitialized: bool,
}

/// A frame whose slots are kept elsewhere.
#[derive(Clone, Copy)]
pub(super) struct FrameView<'a> {
    pub locals: &'a [Type],
    pub stack: &'a [Type],
    pub this_uninitialized: bool,
}

impl FrameView<'_> {
    pub fn local(self, slot: usize) -> Type {
        self.locals.get(slot).copied().unwrap_or(Type::Top)
    }

    pub fn size(self) -> usize {
        1 + self.locals.len() + self.stack.len()
    }
}

impl Frame {
    pub fn view(&self) -> FrameView<'_> {
        FrameView { locals: &self.locals, stack: &self.stack, this_uninitialized: self.this_uninitialized }
    }

    pub fn copy_from(&mut self, source: FrameView<'_>) {
        source.locals.clone_into(&mut self.locals);
        source.stack.clone_into(&mut self.stack);
        self.this_uninitialized = source.this_uninitialized;
    }

    pub fn store(&mut self, slot: usize, value: Type) {
        let end = slot + value.slots();
        if self.locals.len() < end {
            self.locals.resize(end, Type::Top);
        }
        if slot > 0 && self.locals[slot - 1].is_wide() {
            self.locals[slot - 1] = Type::Top;
        }
        self.locals[end - 1] = Type::Top;
        self.locals[slot] = value;
    }

    /// The depth is checked once the instruction is done: no instruction pops after it has pushed.
    #[inline]
    pub fn push(&mut self, value: Type) {
        append(&mut self.stack, value);
    }

    /// Pops a whole value, be it of one slot or two.
    #[inline]
    pub fn pop(&mut self) -> Result<Type> {
        let top = self.stack.pop().ok_or_else(|| Fault::new("Operand stack underflow"))?;
        Ok(if top == Type::Top { self.stack.pop_if(|below| below.is_wide()).unwrap_or(top) } else { top })
    }

    pub fn discard(&mut self, slots: usize) -> Result<()> {
        let start = self.values_below(self.stack.len(), slots)?;
        self.stack.truncate(start);
        Ok(())
    }

    /// Copies the top `slots` to below the `skipped` slots under them.
    pub fn duplicate(&mut self, slots: usize, skipped: usize) -> Result<()> {
        let start = self.values_below(self.stack.len(), slots)?;
        let destination = self.values_below(start, skipped)?;
        self.stack.extend_from_within(start..);
        if skipped > 0 {
            self.stack[destination..].rotate_right(slots);
        }
        Ok(())
    }

    pub fn swap(&mut self) -> Result<()> {
        let upper = self.values_below(self.stack.len(), 1)?;
        let lower = self.values_below(upper, 1)?;
        self.stack.swap(lower, upper);
        Ok(())
    }

    /// Checks that the `slots` below `end` hold whole values, and tells where they start.
    fn values_below(&self, end: usize, slots: usize) -> Result<usize> {
        require!(slots <= end, "Operand stack underflow");
        let start = end - slots;
        for position in (start..end).filter(|&position| self.stack[position] == Type::Top) {
            match position.checked_sub(1).map(|below| self.stack[below]).filter(|below| below.is_wide()) {
                Some(_) if position > start => {}
                owner => return Err(Fault::operand("a value of one slot", owner.unwrap_or(Type::Top))),
            }
        }
        Ok(start)
    }

    /// Makes uninitialised objects unusable.
    pub fn forget_uninitialized(&mut self) {
        for slot in self.locals.iter_mut().chain(&mut self.stack).filter(|slot| slot.is_uninitialized()) {
            *slot = Type::Top;
        }
    }
}

/// Appends the one or two slots of a value.
#[inline]
pub(super) fn append(slots: &mut Vec<Type>, value: Type) {
    slots.push(value);
    if value.is_wide() {
        slots.push(Type::Top);
    }
}
