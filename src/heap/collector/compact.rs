//! The second half of a full collection: sliding the marked objects together. All of them are old afterwards.
//!
//! As a rule, large objects stay where they are, and so do regions that are pinned or nearly full. The other regions
//! are cut into groups, each of which slides into its own lowest regions, so that groups can move at the same time.
//! When that would leave too much room unused, the whole heap is [packed](super::pack) instead, by one thread.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::bitmap::{Bitmap, Block};
use super::cards::{self, ObjectStarts};
use super::holes::Holes;
use super::pack::{self, Span};
use super::region::{Kind, LARGEST_SMALL_OBJECT, REGION_SIZE, Region};
use super::space::Space;
use super::{slots, work};
use crate::heap::access::Slot;
use crate::heap::access::cell_table::CellTable;
use crate::heap::address_space::{HEAP, fill};
use crate::heap::{Ref, Roots, ShapeKind, WeakSet};

/// A region with this many live bytes is not worth moving.
const DENSE: usize = REGION_SIZE / 32 * 31;
/// Each group leaves one region partly empty, so none is made smaller than this.
const SMALLEST_GROUP: usize = 8 << 20;
/// While objects move, the kind of the regions that they leave.
const MOVING: Kind = Kind::Nursery;
/// The kind, meanwhile, of a pinned region among those that are being packed.
const HELD: Kind = Kind::Survivor;

enum Job {
    Slide(Vec<Region>),
    Pack(Vec<Region>),
    Stay(Region),
    /// Update the slots of a large object that lie in a window.
    Large(Region, Range<usize>),
}

/// A region, large object or packed span in which something is alive.
struct Part {
    head: Region,
    live: usize,
}

#[derive(Default)]
struct Plan {
    jobs: Vec<Job>,
    /// The regions whose objects are given new places, which are free afterwards unless they are filled.
    emptied: Vec<Region>,
    filled: Vec<Span>,
}

/// Compacts the heap after marking. With `must_pack`, everything that can move goes to the bottom of the heap, which
/// leaves the most room in one piece. The heap is also packed when that gains much. Returns whether it was packed.
pub fn compact(space: &mut Space, bitmap: &Bitmap, starts: &ObjectStarts, roots: &Roots, must_pack: bool) -> bool {
    let parts = sweep(space, bitmap);
    let packs = must_pack || is_packing_worthwhile(&parts, space.size());
    let mut plan = Plan::default();
    if packs {
        let regions = parts.iter().flat_map(|part| part.head.span()).collect();
        plan.pack(bitmap, regions, Region::containing(HEAP.start));
    } else {
        plan.compact_in_groups(space, bitmap, &parts);
    }

    let mover = Mover { bitmap, starts };
    roots.update(|address| mover.forward(address));
    CellTable::lock().all().for_each(|(cell, _)| cell.word().store(mover.forward(cell.load()), Relaxed));
    WeakSet::interned().update_all(|address| bitmap.is_marked(address).then(|| mover.forward(address)));
    // The long jobs go first, so that the short ones fill the time that is left.
    plan.jobs.sort_by_key(|job| !matches!(job, Job::Slide(_) | Job::Pack(_)));
    let live: usize = parts.iter().map(|part| part.live).sum();
    let workers = if live > SMALLEST_GROUP && !packs { work::available_workers() } else { 1 };
    work::run_all(&plan.jobs, workers, |job| mover.run(job));
    plan.settle(space);
    space.old_used = live;
    packs
}

/// Takes every part of the heap off its list, frees the dead ones, and returns the others in the order of addresses.
fn sweep(space: &mut Space, bitmap: &Bitmap) -> Vec<Part> {
    let lists = [&mut space.nursery, &mut space.large_old, &mut space.large_young, &mut space.packed];
    let mut heads = lists.map(std::mem::take).concat();
    heads.extend(space.old());
    space.holes = Holes::default();
    heads.sort_unstable();
    let mut parts = Vec::new();
    for head in heads {
        match live_bytes(bitmap, head) {
            0 => space.give_back(head),
            live => parts.push(Part { head, live }),
        }
    }
    parts
}

fn live_bytes(bitmap: &Bitmap, head: Region) -> usize {
    match head.kind() {
        Kind::LargeOld | Kind::LargeYoung if bitmap.is_marked(head.start()) => head.used().len(),
        Kind::LargeOld | Kind::LargeYoung => 0,
        Kind::Packed => {
            let mut live = 0;
            head.span().for_each(|region| bitmap.each_marked(region, |address| live += Ref::at(address).size()));
            live
        }
        _ => bitmap.blocks(head).filter(|block| block.is_in_use()).map(Block::live_bytes).sum(),
    }
}

/// Whether the unused ends of regions, which only packing wins back, are a large share of all the room there is.
fn is_packing_worthwhile(parts: &[Part], heap_size: usize) -> bool {
    let (mut live, mut unused) = (0, 0);
    for part in parts {
        live += part.live;
        let filled = if part.head.kind() == Kind::Packed { part.live } else { part.head.used().len() };
        unused += filled.next_multiple_of(REGION_SIZE) - filled;
    }
    unused > heap_size / 32 && unused > (heap_size - live) / 3
}

impl Plan {
    fn pack(&mut self, bitmap: &Bitmap, regions: Vec<Region>, floor: Region) {
        for &region in &regions {
            region.set_kind(if region.is_pinned() { HELD } else { MOVING });
            // From here on each region is handled on its own, and not as part of a span.
            region.set_top(region.end());
        }
        self.filled.extend(pack::plan(bitmap, &regions, floor));
        self.emptied.extend(&regions);
        self.jobs.push(Job::Pack(regions));
    }

    fn compact_in_groups(&mut self, space: &mut Space, bitmap: &Bitmap, parts: &[Part]) {
        let mut moving = Vec::new();
        for part @ &Part { head, live } in parts {
            match head.kind() {
                Kind::LargeOld | Kind::LargeYoung => self.keep_large(space, head),
                Kind::Packed => self.pack(bitmap, head.span().collect(), head),
                _ if head.is_pinned() || live >= DENSE => {
                    head.set_kind(Kind::Old);
                    self.jobs.push(Job::Stay(head));
                }
                _ => {
                    head.set_kind(MOVING);
                    moving.push(part);
                }
            }
        }
        for group in form_groups(&moving) {
            plan_slide(bitmap, &group, &mut self.filled);
            self.emptied.extend(&group);
            self.jobs.push(Job::Slide(group));
        }
    }

    fn keep_large(&mut self, space: &mut Space, head: Region) {
        head.set_kind(Kind::LargeOld);
        space.large_old.push(head);
        if Ref::at(head.start()).shape().kind != ShapeKind::PrimitiveArray {
            cards::clean(head.used());
            self.jobs.extend(head.span().map(|region| Job::Large(head, region.start()..region.end())));
        }
    }

    /// Makes the tables describe the heap as it is once the objects have moved.
    fn settle(self, space: &mut Space) {
        for &Span { head, top, kind } in &self.filled {
            for region in (head.start()..top).step_by(REGION_SIZE).map(Region::containing) {
                if region.kind() == Kind::Free {
                    space.claim(region, Kind::Tail);
                }
                region.set_kind(if region == head { kind } else { Kind::Tail });
                space.include(region);
            }
            head.set_top(top);
            space.packed.extend((kind == Kind::Packed).then_some(head));
        }
        for region in self.emptied {
            if matches!(region.kind(), MOVING | HELD) {
                space.give_back(region);
            }
        }
        space.mirrors = self.filled.last().filter(|span| span.kind == Kind::Old).map(|span| span.head);
        space.old().for_each(|region| cards::clean(region.start()..region.end()));
        space.packed.iter().for_each(|head| cards::clean(head.used()));
    }
}

fn form_groups(moving: &[&Part]) -> Vec<Vec<Region>> {
    let total: usize = moving.iter().map(|part| part.live).sum();
    let share = if total <= SMALLEST_GROUP { usize::MAX } else { total / (2 * work::available_workers()) };
    let (mut groups, mut group, mut size) = (Vec::new(), Vec::new(), 0);
    for part in moving {
        if size >= share.max(SMALLEST_GROUP) {
            groups.push(std::mem::take(&mut group));
            size = 0;
        }
        group.push(part.head);
        size += part.live;
    }
    groups.push(group);
    groups
}

/// Gives each block of `sources`, which ascend, a destination among them, and adds the regions used to `filled`.
fn plan_slide(bitmap: &Bitmap, sources: &[Region], filled: &mut Vec<Span>) {
    let (first, mut targets) = (filled.len(), sources.iter());
    // The objects that start in one block stay together.
    let mut place = |(block, size): (&Block, usize)| {
        if filled[first..].last().is_none_or(|span| span.top + size > span.head.end()) {
            let &head = targets.next().expect("sliding needs no more regions than it empties");
            filled.push(Span { head, top: head.start(), kind: Kind::Old });
        }
        let last = filled.len() - 1;
        block.set_destination(filled[last].top);
        filled[last].top += size;
    };
    let mut open: Option<(&Block, usize)> = None;
    for block in sources.iter().flat_map(|&region| bitmap.blocks(region)).filter(|block| block.is_in_use()) {
        if let Some((_, size)) = &mut open {
            *size += block.inherited_bytes();
        }
        if block.has_starts() {
            open.replace((block, block.live_bytes() - block.inherited_bytes())).map(&mut place);
        }
    }
    open.map(place);
}

struct Mover<'m> {
    bitmap: &'m Bitmap,
    starts: &'m ObjectStarts,
}

impl Mover<'_> {
    #[inline(always)]
    fn forward(&self, address: usize) -> usize {
        if Region::containing(address).kind() == MOVING { self.bitmap.destination(address) } else { address }
    }

    #[inline(always)]
    fn update(&self, slot: Slot) {
        let address = slot.load();
        if Region::containing(address).kind() == MOVING {
            slot.store(self.bitmap.destination(address));
        }
    }

    fn run(&self, job: &Job) {
        match job {
            Job::Slide(regions) => regions.iter().for_each(|&region| self.slide(region)),
            Job::Pack(regions) => self.pack(regions),
            Job::Stay(region) => self.update_in_place(*region),
            Job::Large(head, window) => slots::each_within(Ref::at(head.start()), window, |slot| self.update(slot)),
        }
    }

    /// Updates the slots of the object at `address`, moves it, and returns where it now lies.
    #[inline(always)]
    fn relocate(&self, address: usize, destination: usize) -> Range<usize> {
        let object = Ref::at(address);
        let size = object.size();
        slots::each(object, |slot| self.update(slot));
        if destination != address {
            // SAFETY: the plan gave this place to the object, and whatever lay there is dead or has moved.
            unsafe { std::ptr::copy(address as *const u8, destination as *mut u8, size) };
        }
        destination..destination + size
    }

    fn slide(&self, region: Region) {
        self.bitmap.each_marked(region, |address| {
            self.starts.record(self.relocate(address, self.bitmap.destination(address)));
        });
    }

    fn pack(&self, regions: &[Region]) {
        let mut end = 0;
        for &region in regions {
            self.bitmap.each_marked(region, |address| {
                let destination = self.forward(address);
                // Only an object in a pinned region can have a gap before it there.
                self.wipe(end.max(Region::containing(destination).start())..destination);
                let place = self.relocate(address, destination);
                end = place.end;
                if place.len() > LARGEST_SMALL_OBJECT {
                    self.starts.record_large(place)
                } else {
                    self.starts.record(place)
                }
            });
        }
    }

    #[inline(always)]
    fn wipe(&self, gap: Range<usize>) {
        if !gap.is_empty() {
            // SAFETY: callers pass what lies between two neighbouring live objects, or before a region's first.
            unsafe { fill(gap.clone(), 0) };
            self.starts.record(gap);
        }
    }

    /// Updates the slots in a region that does not move. It also zeroes the dead objects, whose classes and references
    /// are about to dangle.
    fn update_in_place(&self, region: Region) {
        let mut end = region.start();
        self.bitmap.each_marked(region, |address| {
            self.wipe(end..address);
            let object = Ref::at(address);
            end = address + object.size();
            slots::each(object, |slot| self.update(slot));
            self.starts.record(address..end);
        });
        region.set_top(end);
    }
}
