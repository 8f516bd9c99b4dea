//! The set behind `String.intern`: objects that are found by a hash of their contents, and that it does not keep alive.
//!
//! It holds the references itself, so it can be as large as the heap allows, and every collection drops the dead.

use hashbrown::HashTable;
use parking_lot::{Mutex, MutexGuard};

use super::barriers;
use super::encoding::{decode, encode};
use crate::heap::Ref;
use crate::heap::collector::concurrent::is_dead;
use crate::heap::collector::region::{self, is_young};

/// A table with room for fewer entries than this is not worth shrinking.
const SMALL_TABLE: usize = 256;
const INTERNED_BY_EVERY_START: usize = 3000;

#[derive(Clone, Copy)]
struct Entry {
    hash: u32,
    /// As a reference is stored in the heap.
    object: u32,
}

impl Entry {
    fn address(self) -> usize {
        decode(self.object)
    }

    fn moved_to(self, address: usize) -> Entry {
        Entry { hash: self.hash, object: encode(address) }
    }
}

/// Widens a 32-bit hash for `HashTable`, which uses both the highest and the lowest bits.
fn widen(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x1_0000_0001)
}

/// The young objects have a table of their own, so that a young collection does not visit the others. The old ones are
/// spread over many, so that neither the growth of one nor a sweep over one takes long.
pub struct WeakSet {
    young: HashTable<Entry>,
    /// Empty until the first object is old.
    old: Vec<HashTable<Entry>>,
}

/// The table of old objects for a hash. The tables get unequal shares, or they would all grow in the same pause.
fn shard_of(hash: u32) -> usize {
    let even = (hash.wrapping_mul(0x9e37_79b9) >> 16) as usize;
    let skewed = (even + ((even * even) >> 16)) / 2;
    (skewed * WeakSet::SHARDS) >> 16
}

fn add_old(old: &mut Vec<HashTable<Entry>>, entry: Entry) {
    old.resize_with(WeakSet::SHARDS, HashTable::new);
    add(&mut old[shard_of(entry.hash)], entry);
}

impl WeakSet {
    const SHARDS: usize = 256;

    /// Locks the set of interned strings. The lock must not be held across a safepoint.
    pub fn interned() -> MutexGuard<'static, WeakSet> {
        static INTERNED: Mutex<WeakSet> = Mutex::new(WeakSet { young: HashTable::new(), old: Vec::new() });
        INTERNED.lock()
    }

    /// # Safety
    /// No collection can start during `'t`.
    pub unsafe fn find<'t>(&self, hash: u32, matches: impl Fn(Ref<'t>) -> bool) -> Option<Ref<'t>> {
        // A concurrent cycle may have found an object dead, and not have come to its entry yet.
        let is_stale = |entry: &Entry| barriers::is_clearing() && is_dead(entry.address());
        let is_wanted = |entry: &Entry| entry.hash == hash && !is_stale(entry) && matches(Ref::at(entry.address()));
        let among_old = || self.old.get(shard_of(hash))?.find(widen(hash), is_wanted);
        self.young.find(widen(hash), is_wanted).or_else(among_old).map(|entry| Ref::at(entry.address()))
    }

    /// Adds an object for which [`WeakSet::find`] has found no match.
    pub fn insert(&mut self, hash: u32, object: Ref<'_>) {
        let entry = Entry { hash, object: encode(object.address()) };
        if is_young(object.address()) {
            if self.young.capacity() == 0 && self.old.is_empty() {
                self.young.reserve(INTERNED_BY_EVERY_START, |entry| widen(entry.hash));
            }
            add(&mut self.young, entry);
        } else {
            region::spare(object.address());
            add_old(&mut self.old, entry);
        }
    }

    /// Updates the young table after a young collection, and drops its dead. `survivor` gives the new address of an
    /// object that a young collection has found alive.
    pub(in crate::heap) fn update_young(&mut self, survivor: impl Fn(usize) -> Option<usize>) {
        let before = self.young.len();
        self.young.retain(|entry| {
            let Some(address) = survivor(entry.address()) else { return false };
            *entry = entry.moved_to(address);
            if !is_young(address) {
                add_old(&mut self.old, *entry);
            }
            is_young(address)
        });
        shrink(&mut self.young, before);
    }

    /// Like [`WeakSet::update_young`], for one of the tables of old objects.
    pub(in crate::heap) fn update_shard(&mut self, shard: usize, survivor: impl Fn(usize) -> Option<usize>) {
        let Some(table) = self.old.get_mut(shard) else { return };
        table.retain(|entry| survivor(entry.address()).inspect(|&address| *entry = entry.moved_to(address)).is_some());
        shrink(table, table.len());
    }

    /// Like [`WeakSet::update_young`], for a full collection, which leaves every object old.
    pub(in crate::heap) fn update_all(&mut self, survivor: impl Fn(usize) -> Option<usize>) {
        (0..Self::SHARDS).for_each(|shard| self.update_shard(shard, &survivor));
        for entry in std::mem::take(&mut self.young) {
            if let Some(address) = survivor(entry.address()) {
                add_old(&mut self.old, entry.moved_to(address));
            }
        }
    }

    pub(in crate::heap) fn shard_count(&self) -> usize {
        self.old.len()
    }

    /// The addresses of the objects in one of the tables of old objects.
    pub(in crate::heap) fn shard(&self, shard: usize) -> impl Iterator<Item = usize> {
        self.old.get(shard).into_iter().flatten().map(|entry| entry.address())
    }
}

fn add(table: &mut HashTable<Entry>, entry: Entry) {
    table.insert_unique(widen(entry.hash), entry, |entry| widen(entry.hash));
}

/// Gives back the memory of a table that is far larger than `needed` entries call for.
fn shrink(table: &mut HashTable<Entry>, needed: usize) {
    if table.num_buckets() > SMALL_TABLE.max(8 * needed) {
        table.shrink_to(2 * needed, |entry| widen(entry.hash));
    }
}
