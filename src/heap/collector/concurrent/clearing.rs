//! Clearing the references and the interned strings whose objects a marking has found dead, while the program runs.
//!
//! The weak-load barrier is on meanwhile, so to the program all of it has happened at the remark. The references are
//! handed to the JDK only at the pause that turns the barrier off. Until then no finalizer can revive an object.

use std::sync::atomic::Ordering::Relaxed;

use parking_lot::MutexGuard;

use super::marks::{is_dead, is_old, marks, will_be_cleared};
use super::{LockedHeap, Sweep};
use crate::heap::access::Slot;
use crate::heap::collector::pending;
use crate::heap::collector::references;
use crate::heap::collector::region::Region;
use crate::heap::{Ref, ReferenceStrength, Shape, ShapeKind, WeakSet};

#[derive(Default)]
pub struct Clearing {
    discovered: Vec<Vec<usize>>,
    shards: Sweep,
    /// The first and the last reference of each chain for the pending list.
    chains: Vec<(usize, usize)>,
}

impl Clearing {
    pub fn new(discovered: Vec<Vec<usize>>) -> Clearing {
        Clearing { discovered, shards: Sweep::over(WeakSet::interned().shard_count()), chains: Vec::new() }
    }

    /// Puts the references on the pending list. The world is stopped.
    pub fn hand_over(&mut self) {
        for (first, last) in self.chains.drain(..) {
            let link = Slot::of(Ref::at(last), Shape::REFERENCE_DISCOVERED);
            link.store(pending::HEAD.swap(first, Relaxed));
            link.dirty_card();
        }
    }
}

/// Does one job. False if there is none.
pub fn step(heap: &mut LockedHeap) -> bool {
    if let Some(references) = heap.cycle.clearing.discovered.pop() {
        let chain = MutexGuard::unlocked(heap, || settle_all(&references));
        heap.cycle.clearing.chains.extend(chain);
        return true;
    }
    let Some(shard) = heap.cycle.clearing.shards.next(1) else { return false };
    let survivor = |address| (!is_dead(address)).then_some(address);
    MutexGuard::unlocked(heap, || WeakSet::interned().update_shard(shard.start, survivor));
    true
}

/// Settles some references, and links those that are to be enqueued. They are all old, so no link needs a card.
fn settle_all(references: &[usize]) -> Option<(usize, usize)> {
    let mut chain: Option<(usize, usize)> = None;
    for &reference in references.iter().filter(|&&reference| settle(Ref::at(reference))) {
        let (first, last) = chain.unwrap_or((0, reference));
        Slot::of(Ref::at(reference), Shape::REFERENCE_DISCOVERED).store(first);
        chain = Some((reference, last));
    }
    chain
}

/// Whether the reference is to be enqueued. It is true for one call only, also if the program clears it meanwhile.
fn settle(reference: Ref<'_>) -> bool {
    let slot = references::referent(reference);
    let referent = slot.load();
    if !is_old(referent) {
        return false;
    }
    if reference.shape().kind != ShapeKind::Reference(ReferenceStrength::Final) {
        return will_be_cleared(reference, Ref::at(referent)) && slot.replace_if(referent, 0);
    }
    let was_marked_for = Region::containing(referent).is_unswept();
    was_marked_for && !marks().strong.get(referent) && references::claim_final(reference)
}
