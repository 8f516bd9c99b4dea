//! Walking over objects: those behind some cards, and all of them for monitoring.
//!
//! A walk leaves out the objects that a concurrent cycle has found dead and not yet swept. Their classes may have been
//! unloaded, and their slots may lead anywhere.

use std::ops::Range;

use super::allocator::Heap;
use super::cards::ObjectStarts;
use super::concurrent::{is_dead, marks};
use super::region::{Kind, Piece, Region};
use super::slots;
use crate::heap::Ref;

/// Visits the objects that overlap `window`, which starts at a card and lies within one region of the part of the old
/// generation that begins at `head`.
#[inline(always)]
pub fn each_on_cards(starts: &ObjectStarts, head: Region, window: &Range<usize>, mut visit: impl FnMut(Ref<'_>)) {
    if head.kind() == Kind::LargeOld {
        if !is_dead(head.start()) {
            visit(Ref::at(head.start()));
        }
    } else if Region::containing(window.start).is_unswept() {
        marks().each_overlapping(starts, window, visit);
    } else {
        slots::objects(starts.before(window.start)..window.end).for_each(visit);
    }
}

/// Visits each object in the part of the heap that begins at `head`.
pub fn each_in_span<'t>(starts: &ObjectStarts, head: Region, mut visit: impl FnMut(Ref<'t>)) {
    if matches!(head.kind(), Kind::Nursery | Kind::LargeYoung) {
        return slots::objects(head.used()).for_each(visit);
    }
    for window in Piece::all_of(head).map(Piece::used).filter(|window| !window.is_empty()) {
        each_on_cards(starts, head, &window, |object| {
            if window.contains(&object.address()) {
                visit(Ref::at(object.address()));
            }
        });
    }
}

/// # Safety
/// The world is stopped for all of `'t`, no thread has an allocation buffer, and no collection is under way.
pub unsafe fn for_each_object<'t>(mut visit: impl FnMut(Ref<'t>)) {
    let heap = Heap::lock();
    let (regions, starts) = (heap.space.regions(), heap.starts);
    drop(heap);
    for head in regions.filter(|region| !matches!(region.kind(), Kind::Free | Kind::Tail)) {
        each_in_span(starts, head, &mut visit);
    }
}
