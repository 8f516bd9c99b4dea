//! The alignment of objects, which is chosen once from the size of the heap.
//!
//! A reference has 32 bits, and counts in units of the alignment. So a larger heap needs a coarser one, and pays for it
//! with padding: 8 bytes serve up to 30 GB, 16 up to 62 GB, and 32 up to 126 GB.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::heap::address_space::HEAP;

const FINEST_SHIFT: u32 = 3;
/// The largest heap whose objects are aligned to 8 bytes.
pub const LARGEST_COMPACT_HEAP: usize = reach(FINEST_SHIFT);

static SHIFT: AtomicU32 = AtomicU32::new(FINEST_SHIFT);

/// The largest heap that an alignment of `1 << shift` serves.
const fn reach(shift: u32) -> usize {
    (1 << (u32::BITS + shift)) - HEAP.start
}

/// Chooses the finest alignment that serves a heap of `size` bytes. No shape and no object exists yet.
pub(in crate::heap) fn choose_alignment(size: usize) {
    let mut shift = FINEST_SHIFT;
    while size > reach(shift) {
        shift += 1;
    }
    SHIFT.store(shift, Relaxed);
}

/// The base-2 logarithm of [`alignment`].
#[inline(always)]
pub fn alignment_shift() -> u32 {
    SHIFT.load(Relaxed)
}

/// The address and the size of every object are multiples of this.
#[inline(always)]
pub fn alignment() -> usize {
    1 << alignment_shift()
}

/// The size of an object that needs `bytes`.
#[inline(always)]
pub fn aligned(bytes: usize) -> usize {
    let padding = alignment() - 1;
    (bytes + padding) & !padding
}
