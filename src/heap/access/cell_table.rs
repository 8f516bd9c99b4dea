//! What the collector knows about the root cells: which are in use, which may hold a young object, and which have
//! changed during a concurrent marking. The two lists are to cells what dirty cards are to the slots of objects.

use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Mutex, MutexGuard};

use super::cells::{CellId, Strength};
use crate::heap::address_space::{CELLS, OVERFLOW, reserve};
use crate::heap::collector::region::{self, is_young};

const CELL_SIZE: usize = size_of::<usize>();
/// How many cells lie in [`CELLS`]. Further ones run downwards from the end of [`OVERFLOW`].
const FIRST_CELLS: usize = (CELLS.end - CELLS.start) / CELL_SIZE;
/// How many cells are mapped at a time in [`OVERFLOW`].
const GROWTH: usize = 1 << 19;
/// How many cells are kept back for the parts of the VM that need a few, and can neither collect nor fail.
const RESERVE: usize = 1 << 18;

/// Whether changes are listed. It is set and reset only while the world is stopped.
static LISTS_CHANGES: AtomicBool = AtomicBool::new(false);

impl CellId {
    fn index(self) -> usize {
        let address = self.address() as usize;
        match address.checked_sub(CELLS.start) {
            Some(offset) => offset / CELL_SIZE,
            None => FIRST_CELLS + (OVERFLOW.end - address) / CELL_SIZE - 1,
        }
    }

    fn at_index(index: usize) -> CellId {
        let address = match index.checked_sub(FIRST_CELLS) {
            None => CELLS.start + index * CELL_SIZE,
            Some(beyond) => OVERFLOW.end - (beyond + 1) * CELL_SIZE,
        };
        CellId(NonZeroU32::new(address as u32).expect("neither range includes address zero"))
    }
}

#[derive(Default)]
struct Entry {
    /// None while the cell is not in use.
    strength: Option<Strength>,
    /// Whether the cell is in each of the lists.
    is_young: bool,
    is_changed: bool,
    /// See [`RootCell::tagged`](super::cells::RootCell::tagged).
    tag: Option<NonZeroU32>,
}

/// It is never locked across a call out of the heap.
pub(in crate::heap) struct CellTable {
    entries: Vec<Entry>,
    /// How many cells are mapped.
    capacity: usize,
    unused: Vec<CellId>,
    young: Vec<CellId>,
    changed: Vec<CellId>,
    cleared_tags: Vec<NonZeroU32>,
}

/// Takes the tags of the cells whose objects have died since the last call.
pub fn take_cleared_tags() -> Vec<NonZeroU32> {
    std::mem::take(&mut CellTable::lock().cleared_tags)
}

impl CellTable {
    pub fn lock() -> MutexGuard<'static, CellTable> {
        static TABLE: Mutex<CellTable> = Mutex::new(CellTable {
            entries: Vec::new(),
            capacity: FIRST_CELLS,
            unused: Vec::new(),
            young: Vec::new(),
            changed: Vec::new(),
            cleared_tags: Vec::new(),
        });
        TABLE.lock()
    }

    pub(super) fn has_room(&mut self) -> bool {
        self.unused.len() + self.capacity - self.entries.len() > RESERVE || self.grow()
    }

    fn grow(&mut self) -> bool {
        let end = OVERFLOW.end - (self.capacity - FIRST_CELLS) * CELL_SIZE;
        let more = end - GROWTH * CELL_SIZE..end;
        let has_grown = more.start >= OVERFLOW.start && reserve(more, libc::PROT_READ | libc::PROT_WRITE).is_ok();
        self.capacity += if has_grown { GROWTH } else { 0 };
        has_grown
    }

    pub(super) fn take(&mut self, strength: Strength, tag: Option<NonZeroU32>) -> CellId {
        let cell = self.unused.pop().unwrap_or_else(|| {
            if self.entries.len() == self.capacity && !self.grow() {
                eprintln!(
                    "rjvm: out of memory: more than {} references are held from outside the heap",
                    self.entries.len()
                );
                std::process::exit(1);
            }
            self.entries.push(Entry::default());
            CellId::at_index(self.entries.len() - 1)
        });
        let entry = &mut self.entries[cell.index()];
        (entry.strength, entry.tag) = (Some(strength), tag);
        cell
    }

    pub(super) fn give_back(&mut self, cell: CellId) {
        cell.word().store(0, Ordering::Relaxed);
        // C code may delete a global reference twice.
        if self.entries[cell.index()].strength.take().is_some() {
            self.unused.push(cell);
        }
    }

    /// Empties a cell whose object has died.
    pub fn clear(&mut self, cell: CellId) {
        if cell.word().swap(0, Ordering::Relaxed) != 0 {
            self.cleared_tags.extend(self.entries[cell.index()].tag);
        }
    }

    /// Whether a store of `address` must go through [`CellTable::store`].
    pub(super) fn must_see(address: usize) -> bool {
        region::may_move(address) || address != 0 && LISTS_CHANGES.load(Ordering::Relaxed)
    }

    pub(super) fn store(&mut self, cell: CellId, address: usize) {
        cell.word().store(address, Ordering::Release);
        region::spare(address);
        if is_young(address) && !std::mem::replace(&mut self.entries[cell.index()].is_young, true) {
            self.young.push(cell);
        }
        if LISTS_CHANGES.load(Ordering::Relaxed) {
            self.list_as_changed(cell);
        }
    }

    pub(super) fn note_change(cell: CellId) {
        if LISTS_CHANGES.load(Ordering::Relaxed) {
            CellTable::lock().list_as_changed(cell);
        }
    }

    fn list_as_changed(&mut self, cell: CellId) {
        if !std::mem::replace(&mut self.entries[cell.index()].is_changed, true) {
            self.changed.push(cell);
        }
    }

    /// How many cells have ever been in use at once.
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// None if the cell is not in use.
    pub fn strength(&self, cell: CellId) -> Option<Strength> {
        self.entries[cell.index()].strength
    }

    /// Every cell in use.
    pub fn all(&self) -> impl Iterator<Item = (CellId, Strength)> {
        self.part(0..self.count())
    }

    /// The cells in use among a range of numbers below [`CellTable::count`].
    pub fn part(&self, numbers: Range<usize>) -> impl Iterator<Item = (CellId, Strength)> {
        numbers.filter_map(|index| Some((CellId::at_index(index), self.entries[index].strength?)))
    }

    /// The cells in use that may hold a young object.
    pub fn young(&self) -> impl Iterator<Item = (CellId, Strength)> {
        self.young.iter().filter_map(|&cell| Some((cell, self.strength(cell)?)))
    }

    /// Removes the cells that no longer hold a young object from the list of young cells.
    pub fn prune_young(&mut self) {
        self.young.retain(|cell| {
            self.entries[cell.index()].is_young = is_young(cell.load());
            self.entries[cell.index()].is_young
        });
    }

    /// Begins to list changes. A cell that holds a young object counts as changed, as it will when that is promoted.
    pub fn start_listing_changes(&mut self) {
        LISTS_CHANGES.store(true, Ordering::Relaxed);
        self.young.clone().into_iter().for_each(|cell| self.list_as_changed(cell));
    }

    pub fn stop_listing_changes(&mut self) {
        LISTS_CHANGES.store(false, Ordering::Relaxed);
        self.changed.drain(..).for_each(|cell| self.entries[cell.index()].is_changed = false);
    }

    /// Takes the changed cells off their list, but for those that hold a young object. Returns the ones in use.
    pub fn take_changed(&mut self) -> Vec<(CellId, Strength)> {
        let mut taken = Vec::new();
        for cell in self.changed.extract_if(.., |cell| !is_young(cell.load())) {
            let entry = &mut self.entries[cell.index()];
            entry.is_changed = false;
            taken.extend(entry.strength.map(|strength| (cell, strength)));
        }
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::{CELLS, CellId, FIRST_CELLS, OVERFLOW};

    #[test]
    fn the_cells_go_on_in_the_overflow_range() {
        let indices = [0, FIRST_CELLS - 1, FIRST_CELLS, FIRST_CELLS + 1];
        let cells = indices.map(CellId::at_index);
        assert_eq!(cells.map(CellId::index), indices);
        let addresses = cells.map(|cell| cell.address() as usize);
        assert_eq!(addresses, [CELLS.start, CELLS.end - 8, OVERFLOW.end - 8, OVERFLOW.end - 16]);
    }
}
