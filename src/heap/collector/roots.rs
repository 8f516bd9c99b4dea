//! What the collector asks of the rest of the VM.

use std::cell::Cell;

use crate::heap::{CellId, Ref, Shape};

/// What the threads keep alive.
#[derive(Default)]
pub struct Roots {
    /// Words that hold zero or an object's address, each listed once. Bits in [`Roots::TAG_MASK`] are kept as they are.
    pub slots: Vec<*mut usize>,
    /// Owned cells that are in use.
    pub cells: Vec<CellId>,
    pub dependent: Vec<DependentRoots>,
}

/// Roots that in a marking count only if an object is alive without them. Otherwise their slots are zeroed.
pub struct DependentRoots {
    /// The address of that object.
    pub owner: Cell<usize>,
    /// These have no dependent roots of their own.
    pub roots: Roots,
}

impl Roots {
    pub const TAG_MASK: usize = 7;

    fn all_slots(&self) -> impl Iterator<Item = &*mut usize> {
        self.slots.iter().chain(self.dependent.iter().flat_map(|dependent| &dependent.roots.slots))
    }

    /// What the slots hold, the dependent ones included.
    pub(super) fn addresses(&self) -> impl Iterator<Item = usize> {
        // SAFETY: the caller of `collect` vouches for the slots until it returns, and no `Roots` outlives that.
        self.all_slots().map(|&slot| unsafe { slot.read() } & !Self::TAG_MASK)
    }

    /// Replaces each address in the slots by what `forward` makes of it.
    pub(super) fn update(&self, mut forward: impl FnMut(usize) -> usize) {
        for &slot in self.all_slots() {
            // SAFETY: as in `addresses`.
            let word = unsafe { &mut *slot };
            *word = forward(*word & !Self::TAG_MASK) | *word & Self::TAG_MASK;
        }
        self.dependent.iter().for_each(|dependent| dependent.owner.update(&mut forward));
    }
}

/// The rest of the VM, as the collector sees it. It is called on the collecting thread, with the world stopped.
pub trait Runtime {
    fn roots(&self, roots: &mut Roots);
    fn classes(&self) -> &dyn ClassGraph;
}

/// What classes and loaders keep alive, beyond the fields of their objects. It is asked while no object
/// moves, but other threads may be running. Whatever makes a class or a loader own a cell that has been there before
/// must call [`RootCell::note_new_owner`](crate::heap::RootCell::note_new_owner).
pub trait ClassGraph {
    /// The cell of the mirror that an unloadable class's instances keep alive.
    fn class_mirror(&self, shape: &Shape) -> CellId;
    /// Reports the cells that a live mirror's class owns.
    fn trace_mirror(&self, mirror: Ref<'_>, visit: &mut dyn FnMut(CellId));
    /// Reports the cells that a live class loader owns.
    fn trace_loader(&self, loader: Ref<'_>, visit: &mut dyn FnMut(CellId));
    /// Reports the cells of the classes that are never unloaded.
    fn trace_permanent_classes(&self, visit: &mut dyn FnMut(CellId));
}
