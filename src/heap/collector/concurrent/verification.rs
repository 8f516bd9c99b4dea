//! The check of `-XX:+StressConcurrentGC`, that a concurrent marking has missed nothing.

use super::marks::{is_old, marks};
use crate::heap::collector::allocator::Heap;
use crate::heap::collector::mark;
use crate::heap::{ClassGraph, Ref, Roots, config};

/// Marks the stopped world afresh, and panics at an object that the concurrent marking has not found.
pub fn check_if_asked(heap: &mut Heap, roots: &Roots, classes: &dyn ClassGraph) {
    if !config().is_checked() {
        return;
    }
    mark::mark_strongly_reachable(&heap.bitmap, classes, roots);
    let large = heap.space.large_old.iter().copied();
    for region in heap.space.small_pieces().map(|piece| piece.region).chain(large) {
        heap.bitmap.each_marked(region, |address| {
            let class = std::ptr::from_ref(Ref::at(address).shape());
            assert!(is_old(address) && marks().strong.get(address), "the marking missed {address:#x} of {class:p}");
        });
    }
    heap.bitmap.clear();
}
