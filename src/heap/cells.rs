//! Root cells: references held from outside the heap, at addresses that never change.

use super::Ref;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    /// Keeps its object alive.
    Strong,
    /// Cleared when its object dies.
    Weak,
    /// Keeps its object alive through a young collection. In a full one it is weak unless its owner (a live class, a
    /// running compiled method) reports it.
    Owned,
}

/// One 64-bit word below 2 GB that holds an object's address or zero. The collector keeps it up to date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RootCell(std::num::NonZeroU32);

impl RootCell {
    pub fn new(_object: Option<Ref<'_>>, _strength: Strength) -> RootCell {
        todo!()
    }

    pub fn set(self, _object: Option<Ref<'_>>) {
        todo!()
    }

    /// Gives the cell back. No copy of it may be used afterwards.
    pub fn free(self) {
        todo!()
    }

    #[inline(always)]
    pub fn address(self) -> u32 {
        self.0.get()
    }

    /// # Safety
    /// `address` is zero, or came from [`RootCell::address`] of a cell that has not been freed.
    #[inline(always)]
    pub unsafe fn from_address(address: u32) -> Option<RootCell> {
        std::num::NonZeroU32::new(address).map(RootCell)
    }

    /// The address of the object now in the cell, or zero.
    #[inline(always)]
    pub fn load(self) -> usize {
        // SAFETY: cells are aligned words in memory that stays mapped.
        let word = unsafe { std::sync::atomic::AtomicUsize::from_ptr(self.address() as usize as *mut usize) };
        word.load(std::sync::atomic::Ordering::Acquire)
    }
}
