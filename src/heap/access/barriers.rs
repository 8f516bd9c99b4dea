//! What a running thread does when it stores a reference, or loads a weak one.
//!
//! `jit/lower/references.rs` has a twin of each barrier for single slots. A change here needs the same change there.
//!
//! # After a store
//!
//! A young collection does not trace the old generation, so it must be told of each old slot that may refer to a young
//! object. The barrier dirties the *card* that covers the slot. It tests nothing, because a store of one byte is
//! cheaper than a test. It needs no fence either: cards are read only while the world is stopped, a thread cannot stop
//! between its store and the barrier, and stopping publishes all that the thread has written.
//!
//! The same cards tell the concurrent marker which objects to look at again, and tell evacuation of new references into
//! the regions that it will empty. So there is no barrier before a store, and a store costs the same at all times.
//!
//! # On a weak load
//!
//! Once a concurrent cycle knows what is dead, it clears the references to that while the program runs. To the program
//! they must all seem to be cleared at one instant, and it must not get hold of a dead object. So for that time a flag
//! is set, and a load of a referent gives null if the referent is about to be cleared. The flag changes only while the
//! world is stopped, and a thread cannot stop between its load and the barrier.

use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use super::Slot;
use crate::heap::Ref;
use crate::heap::address_space::CARDS;
use crate::heap::collector::concurrent;

/// The card of a slot is the byte at `CARD_TABLE + (slot >> CARD_SHIFT)`.
pub const CARD_TABLE: usize = CARDS.start;
pub const CARD_SHIFT: u32 = 9;
pub const DIRTY_CARD: u8 = 1;

/// The address of a byte that is not zero while references are being cleared. It is the card of null, which no slot has.
pub const CLEARING_FLAG: usize = CARD_TABLE;

#[inline(always)]
pub(super) fn after_store(slot: Slot) {
    slot.dirty_card();
}

/// Like [`after_store`], for all the slots in a range of addresses.
#[inline(always)]
pub(super) fn after_stores(slots: Range<usize>) {
    if !slots.is_empty() {
        let (mut slot, last) = (slots.start, slots.end - Slot::SIZE);
        Slot(last).dirty_card();
        while slot < last {
            Slot(slot).dirty_card();
            slot += 1 << CARD_SHIFT;
        }
    }
}

/// Turns the weak-load barrier on or off. The world is stopped.
pub(in crate::heap) fn set_clearing(is_on: bool) {
    Slot(0).card().store(is_on.into(), Relaxed);
}

#[inline(always)]
pub(in crate::heap) fn is_clearing() -> bool {
    Slot(0).card().load(Relaxed) != 0
}

/// The weak-load barrier: what the program is to see of a `referent` that it has just loaded from `reference`.
#[inline(always)]
pub(super) fn on_weak_load<'t>(reference: Ref<'_>, referent: Option<Ref<'t>>) -> Option<Ref<'t>> {
    referent.filter(|&referent| !is_clearing() || !concurrent::will_be_cleared(reference, referent))
}

impl Slot {
    #[inline(always)]
    fn card(self) -> &'static AtomicU8 {
        // SAFETY: the card table covers the whole heap.
        unsafe { AtomicU8::from_ptr((CARD_TABLE + (self.0 >> CARD_SHIFT)) as *mut u8) }
    }

    #[inline(always)]
    pub fn dirty_card(self) {
        self.card().store(DIRTY_CARD, Relaxed);
    }

    pub fn is_on_dirty_card(self) -> bool {
        self.card().load(Relaxed) == DIRTY_CARD
    }
}
