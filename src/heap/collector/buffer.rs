//! The stretch of memory that one thread of a young collection is copying objects into.

use super::cards::ObjectStarts;
use super::holes::Hole;
use super::region::{Region, starts_region};
use crate::heap::header;

/// Every copy moves at least this many bytes after the header, which spares most objects a loop.
const LEAST_COPY: usize = 32;
const HEADER: usize = header::SIZE as usize;

/// The unfilled part of a region or a hole.
#[derive(Default)]
pub struct Buffer {
    pub top: usize,
    end: usize,
}

impl Buffer {
    pub fn of_region(region: Region) -> Buffer {
        Buffer { top: region.start(), end: region.end() }
    }

    pub fn of_hole(hole: Hole) -> Buffer {
        Buffer { top: hole.start(), end: hole.start() + hole.size() }
    }

    /// Whether there is room for an object, and for what its copy may overshoot.
    #[inline(always)]
    pub fn fits(&self, size: usize) -> bool {
        self.top + size.max(HEADER + LEAST_COPY) <= self.end
    }

    /// Leaves the memory so that it can be walked, and returns what is left of it if that is worth filling.
    pub fn close(&mut self, starts: &ObjectStarts) -> Option<Hole> {
        let Buffer { top, end } = std::mem::take(self);
        if !starts_region(end) {
            // SAFETY: nothing has been put in the rest of the hole.
            unsafe { starts.make_gap(top..end) };
        } else if end != 0 {
            Region::containing(end - 1).set_top(top);
        }
        Hole::new(top..end)
    }
}

/// Copies all of an object but its header.
///
/// # Safety
/// `to` is the top of a buffer that the object fits, and the heap is followed by a spare page.
#[inline(always)]
pub unsafe fn copy_body(from: usize, to: usize, size: usize) {
    let (from, to) = ((from + HEADER) as *const u8, (to + HEADER) as *mut u8);
    // SAFETY: the caller's promise.
    unsafe {
        if size <= HEADER + LEAST_COPY {
            // The surplus that is read may reach into the next region, and so into the target.
            to.copy_from(from, LEAST_COPY);
        } else {
            to.copy_from_nonoverlapping(from, size - HEADER);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn copies_a_small_object_to_just_behind_itself() {
        let mut words = [0, 7, 0, 0, 0, 0, 0, 0u64];
        let from = words.as_mut_ptr() as usize;
        // SAFETY: the array has room for both objects and the surplus.
        unsafe { super::copy_body(from, from + 16, 16) };
        assert_eq!(words[3], 7);
    }
}
