//! Root cells: references held from outside the heap, at addresses that never change.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::{Mutex, MutexGuard};

use super::Ref;
use super::address_space::CELLS;
use super::region::is_young;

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
pub struct RootCell(NonZeroU32);

impl RootCell {
    pub fn new(object: Option<Ref<'_>>, strength: Strength) -> RootCell {
        let mut table = CellTable::lock();
        let cell = table.take(strength);
        table.store(cell, Ref::address_of(object));
        cell
    }

    pub fn set(self, object: Option<Ref<'_>>) {
        match Ref::address_of(object) {
            address if is_young(address) => CellTable::lock().store(self, address),
            address => self.word().store(address, Ordering::Release),
        }
    }

    pub fn all_strong() -> Vec<RootCell> {
        CellTable::lock().all().filter(|&(_, strength)| strength == Strength::Strong).map(|(cell, _)| cell).collect()
    }

    /// Gives the cell back. No copy of it may be used afterwards.
    pub fn free(self) {
        let mut table = CellTable::lock();
        self.word().store(0, Ordering::Relaxed);
        if table.entries[self.index()].strength.take().is_some() {
            table.unused.push(self);
        }
    }

    #[inline(always)]
    pub fn address(self) -> u32 {
        self.0.get()
    }

    /// # Safety
    /// `address` is zero, or came from [`RootCell::address`] of a cell that has not been freed.
    #[inline(always)]
    pub unsafe fn from_address(address: u32) -> Option<RootCell> {
        NonZeroU32::new(address).map(RootCell)
    }

    /// The address of the object now in the cell, or zero.
    #[inline(always)]
    pub fn load(self) -> usize {
        self.word().load(Ordering::Acquire)
    }

    #[inline(always)]
    pub(super) fn word(self) -> &'static AtomicUsize {
        // SAFETY: cells are aligned words in memory that stays mapped.
        unsafe { AtomicUsize::from_ptr(self.address() as usize as *mut usize) }
    }

    fn index(self) -> usize {
        (self.address() as usize - CELLS.start) / size_of::<usize>()
    }

    fn at_index(index: usize) -> RootCell {
        const FIRST: NonZeroU32 = NonZeroU32::new(CELLS.start as u32).unwrap();
        RootCell(FIRST.saturating_add((index * size_of::<usize>()) as u32))
    }
}

struct Entry {
    /// None while the cell is not in use.
    strength: Option<Strength>,
    /// Whether the cell is in the list of those that may hold a young object.
    listed: bool,
}

/// What the collector knows about the cells. It is never locked across a call out of the heap.
pub(super) struct CellTable {
    entries: Vec<Entry>,
    unused: Vec<RootCell>,
    young: Vec<RootCell>,
}

impl CellTable {
    pub fn lock() -> MutexGuard<'static, CellTable> {
        static TABLE: Mutex<CellTable> =
            Mutex::new(CellTable { entries: Vec::new(), unused: Vec::new(), young: Vec::new() });
        TABLE.lock()
    }

    fn take(&mut self, strength: Strength) -> RootCell {
        let cell = self.unused.pop().unwrap_or_else(|| {
            if self.entries.len() == CELLS.len() / size_of::<usize>() {
                eprintln!(
                    "rjvm: out of memory: more than {} references are held from outside the heap",
                    self.entries.len()
                );
                std::process::exit(1);
            }
            self.entries.push(Entry { strength: None, listed: false });
            RootCell::at_index(self.entries.len() - 1)
        });
        self.entries[cell.index()].strength = Some(strength);
        cell
    }

    fn store(&mut self, cell: RootCell, address: usize) {
        cell.word().store(address, Ordering::Release);
        if is_young(address) && !std::mem::replace(&mut self.entries[cell.index()].listed, true) {
            self.young.push(cell);
        }
    }

    /// Every cell in use.
    pub fn all(&self) -> impl Iterator<Item = (RootCell, Strength)> {
        self.entries.iter().enumerate().filter_map(|(index, entry)| Some((RootCell::at_index(index), entry.strength?)))
    }

    /// The cells in use that may hold a young object.
    pub fn young(&self) -> impl Iterator<Item = (RootCell, Strength)> {
        self.young.iter().filter_map(|&cell| Some((cell, self.entries[cell.index()].strength?)))
    }

    /// Drops the cells that no longer hold a young object from that list.
    pub fn prune_young(&mut self) {
        self.young.retain(|cell| {
            self.entries[cell.index()].listed = is_young(cell.load());
            self.entries[cell.index()].listed
        });
    }
}
