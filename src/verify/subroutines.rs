//! What type inference knows about the subroutines that are under way (JVMS 4.10.2.5).

use smallvec::SmallVec;

use super::frame::Frame;
use super::types::Type;
use crate::classfile::Bci;

#[derive(Clone, Default)]
pub(super) struct SlotSet(SmallVec<[u64; 2]>);

impl SlotSet {
    fn contains(&self, slot: usize) -> bool {
        self.0.get(slot / 64).is_some_and(|word| word >> (slot % 64) & 1 != 0)
    }

    fn insert(&mut self, slot: usize) {
        self.0.resize(self.0.len().max(slot / 64 + 1), 0);
        self.0[slot / 64] |= 1 << (slot % 64);
    }

    /// Tells whether the set grew.
    fn add_all(&mut self, other: &SlotSet) -> bool {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        let mut grew = false;
        for (word, added) in self.0.iter_mut().zip(&other.0) {
            grew |= added & !*word != 0;
            *word |= added;
        }
        grew
    }
}

/// The subroutines that every path to a point has entered and not left, outermost first, each with the local
/// variables that any of those paths has written since.
#[derive(Clone, Default)]
pub(super) struct Calls(Vec<(Bci, SlotSet)>);

impl Calls {
    /// In slots, for the budget.
    pub fn size(&self) -> usize {
        self.0.iter().map(|(_, written)| 4 + written.0.len()).sum()
    }

    pub fn depth(&self) -> usize {
        self.0.len()
    }

    /// `None` unless the subroutine at `entry` is under way.
    pub fn written_in(&self, entry: Bci) -> Option<&SlotSet> {
        self.0.iter().find(|(active, _)| *active == entry).map(|(_, written)| written)
    }

    pub fn enter(&mut self, entry: Bci) {
        self.0.push((entry, SlotSet::default()));
    }

    pub fn note_store(&mut self, slot: usize, slots: usize) {
        for (_, written) in &mut self.0 {
            (slot..slot + slots).for_each(|slot| written.insert(slot));
        }
    }

    /// Keeps the subroutines that `other` has too, in the same order, and tells whether anything changed.
    pub fn merge(&mut self, other: &Calls) -> bool {
        let (mut changed, mut rest) = (false, other.0.as_slice());
        self.0.retain_mut(|(entry, written)| {
            let Some(position) = rest.iter().position(|(other, _)| other == entry) else {
                changed = true;
                return false;
            };
            changed |= written.add_all(&rest[position].1);
            rest = &rest[position + 1..];
            true
        });
        changed
    }
}

/// Turns a caller's state at its `jsr` into its state after the subroutine, which returns with `exit`.
pub(super) fn resume(frame: &mut Frame, calls: &mut Calls, exit: &Frame, written: &SlotSet) {
    frame.locals.resize(frame.locals.len().max(exit.locals.len()), Type::Top);
    for (slot, local) in frame.locals.iter_mut().enumerate() {
        if written.contains(slot) {
            *local = exit.view().local(slot);
        } else if local.is_wide() && written.contains(slot + 1) {
            *local = Type::Top;
        }
    }
    frame.stack.clone_from(&exit.stack);
    for (_, outer) in &mut calls.0 {
        outer.add_all(written);
    }
}
