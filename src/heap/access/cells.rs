//! Root cells: references held from outside the heap, at addresses that never change.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::cell_table::CellTable;
use crate::heap::Ref;

/// Whether a root cell keeps its object alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    /// Keeps its object alive.
    Strong,
    /// Cleared when its object dies.
    Weak,
    /// Keeps its object alive through a young collection. In a marking it is weak unless its owner (a live class, a
    /// running compiled method) reports it.
    Owned,
}

/// Owns one 64-bit word below 2 GB that holds an object's address or zero. The collector keeps the word up to date
/// until this is dropped.
#[derive(Debug)]
#[repr(transparent)]
pub struct RootCell(CellId);

/// A borrow of a [`RootCell`], as small as its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellRef<'c>(CellId, PhantomData<&'c RootCell>);

/// Identifies a cell to the collector. It may outlive the cell, so it gives only an address and never a `Ref`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CellId(pub(super) NonZeroU32);

impl RootCell {
    /// Takes a cell and stores `object` in it. It locks the cell table, as dropping the cell does.
    pub fn new(object: Option<Ref<'_>>, strength: Strength) -> RootCell {
        RootCell::with(object, strength, None)
    }

    /// A weak cell whose `tag` is given by [`take_cleared_tags`](crate::heap::take_cleared_tags) once its object has died.
    pub fn tagged(object: Ref<'_>, tag: NonZeroU32) -> RootCell {
        RootCell::with(Some(object), Strength::Weak, Some(tag))
    }

    fn with(object: Option<Ref<'_>>, strength: Strength, tag: Option<NonZeroU32>) -> RootCell {
        let mut table = CellTable::lock();
        let cell = table.take(strength, tag);
        table.store(cell, Ref::address_of(object));
        RootCell(cell)
    }

    /// Whether there are cells to spare. Code through which a program can make any number of cells must ask first,
    /// because running out ends the process.
    pub fn has_room() -> bool {
        CellTable::lock().has_room()
    }

    pub fn set(&self, object: Option<Ref<'_>>) {
        match Ref::address_of(object) {
            address if CellTable::must_see(address) => CellTable::lock().store(self.0, address),
            address => self.0.word().store(address, Ordering::Release),
        }
    }

    /// Says that this owned cell has got a further owner, which the collector may have traced already.
    pub fn note_new_owner(&self) {
        CellTable::note_change(self.0);
    }

    #[inline(always)]
    pub fn borrow(&self) -> CellRef<'_> {
        CellRef(self.0, PhantomData)
    }

    #[inline(always)]
    pub fn id(&self) -> CellId {
        self.0
    }

    #[inline(always)]
    pub fn address(&self) -> u32 {
        self.0.address()
    }

    /// See [`CellId::load`].
    #[inline(always)]
    pub fn load(&self) -> usize {
        self.0.load()
    }

    /// Leaves it to the caller to free the cell, with [`RootCell::from_raw`].
    pub fn into_raw(self) -> u32 {
        std::mem::ManuallyDrop::new(self).address()
    }

    /// # Safety
    /// `address` is zero, or came from [`RootCell::into_raw`] and is not used again.
    pub unsafe fn from_raw(address: u32) -> Option<RootCell> {
        NonZeroU32::new(address).map(|address| RootCell(CellId(address)))
    }
}

impl Drop for RootCell {
    fn drop(&mut self) {
        CellTable::lock().give_back(self.0);
    }
}

impl<'c> From<&'c RootCell> for CellRef<'c> {
    #[inline(always)]
    fn from(cell: &'c RootCell) -> Self {
        cell.borrow()
    }
}

impl CellRef<'_> {
    /// # Safety
    /// `address` is zero, or that of a cell which lasts as long as the result.
    #[inline(always)]
    pub unsafe fn from_address(address: u32) -> Option<Self> {
        NonZeroU32::new(address).map(|address| CellRef(CellId(address), PhantomData))
    }

    #[inline(always)]
    pub fn id(self) -> CellId {
        self.0
    }

    #[inline(always)]
    pub fn address(self) -> u32 {
        self.0.address()
    }

    /// See [`CellId::load`].
    #[inline(always)]
    pub fn load(self) -> usize {
        self.0.load()
    }
}

impl CellId {
    pub fn all_strong() -> Vec<CellId> {
        CellTable::lock().all().filter(|&(_, strength)| strength == Strength::Strong).map(|(cell, _)| cell).collect()
    }

    #[inline(always)]
    pub fn address(self) -> u32 {
        self.0.get()
    }

    /// The address of the object now in the cell, or zero. It is good until the next collection.
    #[inline(always)]
    pub fn load(self) -> usize {
        self.word().load(Ordering::Acquire)
    }

    #[inline(always)]
    pub(in crate::heap) fn word(self) -> &'static AtomicUsize {
        // SAFETY: cells are aligned words in memory that stays mapped.
        unsafe { AtomicUsize::from_ptr(self.address() as usize as *mut usize) }
    }
}
