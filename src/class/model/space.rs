//! The class space: memory below 2 GB for classes and their members, mapped as it is needed.
//!
//! It also keeps the account that `-XX:MaxMetaspaceSize` limits: its own blocks, and what their classes hold elsewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::ptr::NonNull;

use parking_lot::Mutex;

use crate::heap::address_space::{self, CLASSES, OVERFLOW};
use crate::heap::huge_pages;

/// An object's header has no room for the low bits of its class's address.
const ALIGNMENT: usize = 64;
const GROWTH: usize = 4 << 20;
/// How much of the space has small pages. The classes of a small program would leave half of a huge one empty.
const SMALL_PAGES: usize = 2 << 20;
/// Small pages are asked for this many bytes at a time.
const BATCH: usize = 64 << 10;

static SPACE: Mutex<Space> = Mutex::new(Space {
    areas: [Area::new(CLASSES), Area::new(OVERFLOW)],
    gaps: Gaps::new(),
    usage: MetaspaceUsage { used: 0, peak: 0, limit: None },
});

struct Space {
    areas: [Area; 2],
    gaps: Gaps,
    usage: MetaspaceUsage,
}

/// A range that is filled from its start.
struct Area {
    unused: Range<usize>,
    /// The end of the part that is mapped.
    mapped: usize,
}

/// The account, in bytes.
#[derive(Clone, Copy)]
pub struct MetaspaceUsage {
    pub used: usize,
    pub peak: usize,
    pub limit: Option<usize>,
}

/// What a class or a method asks of the space.
#[derive(Clone, Copy)]
pub struct Demand {
    /// The size of its block.
    pub size: usize,
    /// What it holds outside the block.
    pub elsewhere: usize,
    /// Whether the limit does not apply. The JDK's core must be able to start, and to report that the limit has been
    /// reached.
    pub is_exempt: bool,
}

impl Demand {
    fn block_size(self) -> usize {
        self.size.next_multiple_of(ALIGNMENT)
    }

    pub fn total(self) -> usize {
        self.block_size() + self.elsewhere
    }
}

/// The ranges that unloading gave back. No two are adjacent.
struct Gaps {
    by_address: BTreeMap<usize, usize>,
    by_size: BTreeSet<(usize, usize)>,
}

impl Gaps {
    const fn new() -> Gaps {
        Gaps { by_address: BTreeMap::new(), by_size: BTreeSet::new() }
    }

    fn remove(&mut self, address: usize) -> Option<usize> {
        let size = self.by_address.remove(&address)?;
        self.by_size.remove(&(size, address));
        Some(size)
    }

    fn give(&mut self, mut address: usize, mut size: usize) {
        size += self.remove(address + size).unwrap_or(0);
        if let Some((&before, &length)) = self.by_address.range(..address).next_back()
            && before + length == address
        {
            self.remove(before);
            (address, size) = (before, size + length);
        }
        self.by_address.insert(address, size);
        self.by_size.insert((size, address));
    }

    fn take(&mut self, size: usize) -> Option<usize> {
        let &(length, address) = self.by_size.range((size, 0)..).next()?;
        self.remove(address);
        if length > size {
            self.give(address + size, length - size);
        }
        Some(address)
    }
}

impl Area {
    const fn new(range: Range<usize>) -> Area {
        Area { mapped: range.start, unused: range }
    }

    fn take(&mut self, size: usize) -> Option<usize> {
        let (start, end) = (self.unused.start, self.unused.start + size);
        if end > self.mapped {
            let mapped = Some(end.next_multiple_of(GROWTH)).filter(|&mapped| mapped <= self.unused.end)?;
            address_space::reserve(self.mapped..mapped, libc::PROT_READ | libc::PROT_WRITE).ok()?;
            let small = if self.mapped == CLASSES.start { SMALL_PAGES } else { 0 };
            huge_pages::prefer_until_slow(self.mapped + small..mapped);
            self.mapped = mapped;
        }
        let fresh = start.next_multiple_of(BATCH)..end.next_multiple_of(BATCH);
        if !fresh.is_empty() && (CLASSES.start..CLASSES.start + SMALL_PAGES).contains(&fresh.start) {
            address_space::populate(fresh);
        }
        self.unused.start = end;
        Some(start)
    }
}

/// Memory of no particular content, aligned to 64. It goes back to the space unless it is kept.
pub struct Block {
    start: NonNull<u8>,
    demand: Demand,
    is_charged: bool,
}

impl Space {
    fn take(&mut self, size: usize) -> Option<NonNull<u8>> {
        let start = self.gaps.take(size).or_else(|| self.areas.iter_mut().find_map(|area| area.take(size)))?;
        NonNull::new(start as *mut u8)
    }

    fn charge(&mut self, bytes: usize) {
        self.usage.used += bytes;
        self.usage.peak = self.usage.peak.max(self.usage.used);
    }
}

impl Block {
    /// `None` if the space is full, or the limit has been reached.
    pub fn new(demand: Demand) -> Option<Block> {
        let mut space = SPACE.lock();
        if !demand.is_exempt && space.usage.limit.is_some_and(|limit| space.usage.used + demand.total() > limit) {
            return None;
        }
        let start = space.take(demand.block_size())?;
        space.charge(demand.total());
        Some(Block { start, demand, is_charged: true })
    }

    /// A block for a class that the program may never ask for. It is in no account until that is [charged](charge).
    pub fn on_credit(demand: Demand) -> Option<Block> {
        Some(Block { start: SPACE.lock().take(demand.block_size())?, demand, is_charged: false })
    }

    /// Leaves it to the caller to [`free`] the block.
    pub fn keep(self) -> NonNull<u8> {
        std::mem::ManuallyDrop::new(self).start
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let mut space = SPACE.lock();
        space.gaps.give(self.start.addr().get(), self.demand.block_size());
        space.usage.used -= if self.is_charged { self.demand.total() } else { 0 };
    }
}

/// Enters a block that was taken [on credit](Block::on_credit) in the account.
pub fn charge(bytes: usize) {
    SPACE.lock().charge(bytes);
}

/// # Safety
/// The address is that of a block that was made for this demand, and nothing refers to it any more.
pub unsafe fn free(address: usize, demand: Demand) {
    let mut space = SPACE.lock();
    space.gaps.give(address, demand.block_size());
    space.usage.used -= demand.total();
}

pub(in crate::class) fn set_limit(limit: Option<usize>) {
    SPACE.lock().usage.limit = limit;
}

/// The usage as monitoring reports it. What exempt classes take beyond the limit is left out, because monitoring
/// refuses a usage above the maximum.
pub fn metaspace_usage() -> MetaspaceUsage {
    let MetaspaceUsage { used, peak, limit } = SPACE.lock().usage;
    let most = limit.unwrap_or(usize::MAX);
    MetaspaceUsage { used: used.min(most), peak: peak.min(most), limit }
}

pub fn reset_metaspace_peak() {
    let usage = &mut SPACE.lock().usage;
    usage.peak = usage.used;
}

#[cfg(test)]
mod tests {
    use super::Gaps;

    #[test]
    fn neighbouring_gaps_merge_and_the_tightest_is_used() {
        let mut gaps = Gaps::new();
        for (address, size) in [(0, 64), (128, 64), (1024, 128), (64, 64)] {
            gaps.give(address, size);
        }
        assert_eq!(gaps.take(256), None);
        assert_eq!(gaps.take(64), Some(1024));
        assert_eq!(gaps.take(192), Some(0));
        assert_eq!(gaps.take(64), Some(1088));
        assert_eq!(gaps.take(64), None);
    }
}
