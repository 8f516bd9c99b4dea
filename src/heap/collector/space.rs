//! Which regions are in use for what.
//!
//! Small objects fill the heap from the bottom and large ones from the top, so that neither fragments the other's end.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::Ordering::Release;
use std::sync::atomic::fence;

use super::cards;
use super::holes::Holes;
use super::region::{Kind, Piece, REGION_SIZE, Region};
use crate::heap::address_space::{HEAP, discard, fill};
use crate::heap::config;
use crate::heap::huge_pages::{self, HUGE_PAGE};

/// The part at each end of the heap that gets no huge pages. It has room for the first nursery and its survivors.
const HUGE_PAGE_MARGIN: usize = 6 << 20;

pub struct Space {
    all: Range<u32>,
    /// The addresses that ask for huge pages.
    huge: Range<usize>,
    free: usize,
    /// Where the search for a free region goes on.
    cursor: u32,
    /// For each length in regions, where the downward search for such a run goes on.
    large_cursors: BTreeMap<usize, u32>,
    /// No region from this one on has ever held small objects.
    frontier: u32,
    /// No region below this one has ever held a large object, outside a packed span.
    large_frontier: u32,
    /// How many regions have memory behind them.
    touched: usize,
    pub nursery: Vec<Region>,
    /// The first regions of large objects.
    pub large_young: Vec<Region>,
    pub large_old: Vec<Region>,
    /// The first regions of packed spans.
    pub packed: Vec<Region>,
    /// The old region at whose top new mirrors go.
    pub mirrors: Option<Region>,
    pub holes: Holes,
    /// The bytes of the objects in the old generation that are not known to be dead.
    pub old_used: usize,
}

impl Space {
    pub fn new(size: usize) -> Space {
        let all = Region::containing(HEAP.start).0..Region::containing(HEAP.start + size).0;
        Space {
            huge: huge_pages::prefer(HEAP.start..HEAP.start + size, HUGE_PAGE_MARGIN),
            free: all.len(),
            cursor: all.start,
            frontier: all.start,
            large_frontier: all.end,
            touched: 0,
            all,
            large_cursors: BTreeMap::new(),
            nursery: Vec::new(),
            large_young: Vec::new(),
            large_old: Vec::new(),
            packed: Vec::new(),
            mirrors: None,
            holes: Holes::default(),
            old_used: 0,
        }
    }

    /// The regions that have ever been in use.
    pub fn regions(&self) -> impl Iterator<Item = Region> + use<> {
        self.small_regions().chain(self.large_frontier.max(self.frontier)..self.all.end).map(Region)
    }

    /// The bytes of the regions that have memory behind them.
    pub fn resident(&self) -> usize {
        self.touched * REGION_SIZE
    }

    /// Whether few regions are free, however many holes there are.
    pub fn is_short_of_regions(&self) -> bool {
        self.free < self.all.len() / 5
    }

    /// How much the old generation can take, and still leave room for young collections. Not every hole can be used.
    pub fn safe_growth(&self) -> usize {
        self.free * REGION_SIZE / 2 + self.holes.bytes() / 4
    }

    pub fn size(&self) -> usize {
        self.all.len() * REGION_SIZE
    }

    pub fn free_regions(&self) -> usize {
        self.free
    }

    /// Bytes in regions that are not free.
    pub fn occupied(&self) -> usize {
        self.size() - self.free * REGION_SIZE
    }

    /// Bytes in regions of the old generation.
    pub fn old_occupied(&self) -> usize {
        let young = self.nursery.len() + self.large_young.iter().map(|head| head.span().len()).sum::<usize>();
        self.occupied() - young * REGION_SIZE
    }

    pub fn young_used(&self) -> usize {
        self.nursery.iter().chain(&self.large_young).map(|region| region.used().len()).sum()
    }

    pub fn used(&self) -> usize {
        self.young_used() + self.old_used.min(self.old_occupied())
    }

    /// The bytes of the old generation that promotion cannot use.
    pub fn footprint(&self) -> usize {
        self.old_occupied() - self.holes.bytes()
    }

    /// The numbers of all regions that may hold small objects.
    pub fn small_regions(&self) -> Range<u32> {
        self.all.start..self.frontier
    }

    /// The ordinary regions of the old generation.
    pub fn old(&self) -> impl Iterator<Item = Region> + use<> {
        self.small_regions().map(Region).filter(|region| matches!(region.kind(), Kind::Old | Kind::Candidate))
    }

    /// Notes that a compaction has put objects in `region`.
    pub fn include(&mut self, region: Region) {
        self.frontier = self.frontier.max(region.0 + 1);
    }

    /// The old regions that hold small objects, those of packed spans included.
    pub fn small_pieces(&self) -> impl Iterator<Item = Piece> {
        self.old().chain(self.packed.iter().copied()).flat_map(Piece::all_of)
    }

    /// The first region of every part of the old generation.
    pub fn old_spans(&self) -> impl Iterator<Item = Region> {
        self.old().chain(self.large_old.iter().chain(&self.packed).copied())
    }

    /// Puts a free region to use, empty. Tells whether its memory is known to be zero.
    pub fn claim(&mut self, region: Region, kind: Kind) -> bool {
        debug_assert_eq!(region.kind(), Kind::Free);
        let zero = region.is_zero();
        self.free -= 1;
        self.touched += usize::from(!region.is_touched());
        region.set_top(region.start());
        region.set_touched(true);
        // A thread that is searching for dirty cards may come across the region at once.
        fence(Release);
        region.set_kind(kind);
        zero
    }

    /// The start of the huge page around `region`, if that would be one and none of it has been touched.
    fn fresh_huge_page(&self, region: Region) -> Option<usize> {
        let start = region.start() / HUGE_PAGE * HUGE_PAGE;
        let mut regions = (start..start + HUGE_PAGE).step_by(REGION_SIZE).map(Region::containing);
        let is_huge = self.huge.start <= start && start + HUGE_PAGE <= self.huge.end;
        (is_huge && !regions.any(Region::is_touched)).then_some(start)
    }

    /// The lowest free region, and whether its memory is known to be zero.
    pub fn take(&mut self, kind: Kind) -> Option<(Region, bool)> {
        let candidates = (self.cursor..self.all.end).chain(self.all.start..self.cursor);
        let region = candidates.map(Region).find(|region| region.kind() == Kind::Free)?;
        self.cursor = region.0 + 1;
        self.include(region);
        self.fresh_huge_page(region).inspect(|&start| huge_pages::open(start));
        if kind == Kind::Old {
            cards::clean(region.start()..region.end());
        } else {
            self.nursery.push(region);
        }
        Some((region, self.claim(region, kind)))
    }

    /// The first region of the highest run of `wanted` free ones.
    fn find_run(&mut self, wanted: usize) -> Option<Region> {
        let mut run = 0;
        let cursor = self.large_cursors.entry(wanted).or_insert(self.all.end);
        let head = (self.all.start..*cursor).map(Region).rev().find(|region| {
            run = if region.kind() == Kind::Free { run + 1 } else { 0 };
            run == wanted
        })?;
        *cursor = head.0 + wanted as u32;
        Some(head)
    }

    /// Zeroes up to `most` regions of the place that a large object would get now. False if none needs it.
    pub fn wipe_ahead(&mut self, size: usize, most: usize) -> bool {
        let wanted = size.div_ceil(REGION_SIZE);
        let Some(head) = self.find_run(wanted) else { return false };
        let stale = Vec::from_iter((head.0..).take(wanted).map(Region).filter(|region| !region.is_zero()).take(most));
        for region in &stale {
            // SAFETY: the region is free.
            unsafe { fill(region.start()..region.end(), 0) };
            region.set_wiped();
        }
        !stale.is_empty()
    }

    /// The highest free place for a large object, and the parts of it that are not known to be zero.
    pub fn take_large(&mut self, size: usize) -> Option<(Region, Vec<Range<usize>>)> {
        let wanted = size.div_ceil(REGION_SIZE);
        let head = self.find_run(wanted)?;
        self.large_frontier = self.large_frontier.min(head.0);
        let mut stale = Vec::new();
        for region in (head.0..).take(wanted).map(Region) {
            self.fresh_huge_page(region).inspect(|&start| _ = huge_pages::split_if_resting(start));
            if !self.claim(region, Kind::Tail) {
                stale.push(region.start()..region.end().min(head.start() + size));
            }
        }
        head.set_kind(Kind::LargeYoung);
        head.set_top(head.start() + size);
        self.large_young.push(head);
        Some((head, stale))
    }

    /// Frees a region, or all those of a span. The caller takes it off its list.
    pub fn give_back(&mut self, head: Region) {
        if config().is_checked() {
            super::check::poison(head.used());
        }
        for region in head.span() {
            region.set_kind(Kind::Free);
            region.set_unswept(false);
            self.free += 1;
        }
        self.large_cursors.clear();
    }

    /// Starts the search for free regions at the bottom again, where memory is already paged in. It passes over the
    /// lowest `skipped` of them.
    pub fn rewind(&mut self, skipped: usize) {
        /// Under stress, freed regions stay poisoned while this many others are used.
        const QUARANTINE: usize = 64;
        let passed = (self.cursor - self.all.start) as usize;
        if !config().is_checked() || passed > self.occupied() / REGION_SIZE + QUARANTINE {
            let first = self.all.clone().map(Region).filter(|region| region.kind() == Kind::Free).nth(skipped);
            self.cursor = first.map_or(self.all.start, |region| region.0);
        }
    }

    /// The free regions that have memory behind them, but for the lowest `kept` bytes of them.
    pub fn surplus(&self, kept: usize) -> Vec<Region> {
        let idle = self.regions().filter(|region| region.kind() == Kind::Free && region.is_touched());
        idle.skip(kept / REGION_SIZE).collect()
    }

    /// Gives the system the memory of those of `regions` that are free. They ascend.
    pub fn release(&mut self, mut regions: Vec<Region>) {
        regions.retain(|region| region.kind() == Kind::Free && region.is_touched());
        for run in regions.chunk_by(|a, b| a.0 + 1 == b.0) {
            // SAFETY: the regions are free.
            if unsafe { discard(run[0].start()..run[run.len() - 1].end()) } {
                self.touched -= run.len();
                run.iter().for_each(|region| region.set_touched(false));
            }
        }
    }
}
