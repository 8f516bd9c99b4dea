//! Copying many references at once.
//!
//! `memmove` does not promise to move each word whole, and another thread may be storing to the source. Half a
//! reference would corrupt the heap, so these copies move whole words.

use std::sync::atomic::AtomicU32;

use super::{Slot, barriers};
use crate::arch;
use crate::heap::collector::region::is_young;
use crate::heap::{Ref, ShapeKind};

/// The most elements of any array that are copied without a chance to stop for a safepoint.
pub const LONGEST_COPY: i32 = 1 << 18;

impl Ref<'_> {
    /// Copies `count` elements of `source`, from index `from` on, into this array from index `to` on. The two may
    /// overlap.
    ///
    /// # Safety
    /// Both are arrays of references, both ranges lie within them, and the elements may be stored in this one.
    #[inline(always)]
    pub unsafe fn copy_references(self, to: usize, source: Ref<'_>, from: usize, count: usize) {
        // SAFETY: the caller's promise.
        let words = |array: Ref<'_>, start| unsafe {
            std::slice::from_raw_parts(array.data().cast::<AtomicU32>().add(start), count)
        };
        let (sources, targets) = (words(source, from), words(self, to));
        let overwritten = targets.as_ptr_range().start.addr()..targets.as_ptr_range().end.addr();
        arch::words::copy(sources, targets);
        barriers::after_stores(overwritten);
    }

    /// Like [`Ref::copy_references`], but stops at the first object for which `fits` is false. Tells whether there was none.
    ///
    /// # Safety
    /// Both are arrays of references, the ranges lie within them and do not overlap, and whatever fits may be stored in
    /// this one.
    #[inline(always)]
    pub unsafe fn copy_references_while(
        self,
        to: usize,
        source: Ref<'_>,
        from: usize,
        count: usize,
        fits: impl Fn(Ref<'_>) -> bool,
    ) -> bool {
        let (first, start) = (source.data().addr() + from * Slot::SIZE, self.data().addr() + to * Slot::SIZE);
        let mut done = 0;
        while done < count {
            // The word is read once, since another thread may store to the source meanwhile.
            let element = Slot(first + done * Slot::SIZE).load();
            // SAFETY: a slot of an array holds null or an object.
            if unsafe { Ref::from_address(element) }.is_some_and(|element| !fits(element)) {
                break;
            }
            Slot(start + done * Slot::SIZE).store(element);
            done += 1;
        }
        barriers::after_stores(start..start + done * Slot::SIZE);
        done == count
    }

    /// Runs the store barrier ahead of time, for a new object that is about to be filled with no barrier and no safepoint.
    /// It matters only if there has been a collection since the object was made.
    pub fn prepare_for_filling(self) {
        if !is_young(self.address()) && self.shape().kind != ShapeKind::PrimitiveArray {
            barriers::after_stores(self.address()..self.address() + self.size());
        }
    }

    /// Copies all of this object but its header to the new object at `copy`.
    ///
    /// This needs no barrier: the copy is young, and there is no referent to load.
    ///
    /// # Safety
    /// The copy has this object's shape and size, is young, and is the caller's alone. It is not a `Reference`.
    #[inline]
    pub unsafe fn clone_to(self, copy: usize) {
        let (from, to, words) = (self.address() as *const u64, copy as *mut u64, self.size() / 8);
        // SAFETY: both objects have that many words.
        unsafe {
            if self.shape().kind == ShapeKind::PrimitiveArray {
                to.add(1).copy_from_nonoverlapping(from.add(1), words - 1);
            } else {
                (1..words).for_each(|word| to.add(word).write(from.add(word).read_volatile()));
            }
        }
    }
}
