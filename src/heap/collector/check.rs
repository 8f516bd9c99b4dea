//! The heap checker of the stress options. It panics at the first broken invariant.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::cards::ObjectStarts;
use super::concurrent::is_dead;
use super::region::{Kind, Region, is_young};
use super::space::Space;
use super::{slots, walk};
use crate::heap::access::cell_table::CellTable;
use crate::heap::address_space::{CLASSES, OVERFLOW, fill};
use crate::heap::{Ref, Roots, header};

/// The byte with which freed memory is filled. As a header it names no class, and as a length it is negative.
const POISON: u8 = 0xdb;

pub fn poison(memory: Range<usize>) {
    // SAFETY: callers pass memory that they are freeing.
    unsafe { fill(memory, POISON) }
}

fn has_header(address: usize) -> bool {
    let word = Ref::at(address).header().load(Relaxed);
    let class = (word as u32 & header::CLASS_MASK) as usize;
    word & header::FORWARDED == 0 && (CLASSES.contains(&class) || OVERFLOW.contains(&class))
}

fn is_null_or_object(address: usize) -> bool {
    let region = Region::containing(address);
    let in_use = || match region.kind() {
        Kind::Old | Kind::Candidate | Kind::Nursery | Kind::Packed => address < region.top(),
        // Only a span's first region knows where the span ends.
        Kind::Tail => true,
        Kind::LargeOld | Kind::LargeYoung => address == region.start(),
        Kind::Free | Kind::Survivor => false,
    };
    address == 0
        || address < crate::heap::address_space::HEAP.end && in_use() && has_header(address) && !is_dead(address)
}

/// Checks the roots and the young generation, and with `whole` the rest of the heap.
pub fn check(space: &Space, starts: &ObjectStarts, roots: &Roots, whole: bool) {
    for (index, address) in roots.addresses().enumerate() {
        assert!(is_null_or_object(address), "root {index} of {} holds {address:#x}", roots.slots.len());
    }
    space.nursery.iter().chain(&space.large_young).for_each(|&head| check_span(starts, head));
    if whole {
        space.old_spans().for_each(|head| check_span(starts, head));
        for (cell, strength) in CellTable::lock().all() {
            assert!(is_null_or_object(cell.load()), "{strength:?} {cell:x?} holds {:#x}", cell.load());
        }
    }
}

fn check_span(starts: &ObjectStarts, head: Region) {
    walk::each_in_span(starts, head, |object| {
        let (address, class) = (object.address(), std::ptr::from_ref(object.shape()));
        assert!(has_header(address), "no object starts at {address:#x} in {head:?}, which is {:?}", head.kind());
        assert!(address + object.size() <= head.top(), "the last object of {head:?} reaches beyond its top");
        slots::each(object, |slot| {
            let (offset, target) = (slot.0 - address, slot.load());
            // This is what the program would load: a referent that is about to be cleared is null to it.
            let is_cleared = target != 0 && object.taken_from(offset, Some(Ref::at(target))).is_none();
            assert!(is_cleared || is_null_or_object(target), "{object:x?} of {class:p} holds {target:#x} at {offset}");
            let remembered = !is_young(target) || is_young(address) || slot.is_on_dirty_card();
            assert!(remembered, "{object:x?} of {class:p} missed a write barrier at {offset}");
        });
    });
}
