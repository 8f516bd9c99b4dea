//! The second half of a full collection: sliding the marked objects together. All of them are old afterwards.
//!
//! Large objects stay where they are, and so do regions that are pinned or nearly full. The others are cut into
//! groups, each of which slides into its own lowest regions, so that groups can move at the same time.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::address_space::fill;
use super::bitmap::{Bitmap, Block};
use super::cards::{self, ObjectStarts};
use super::cells::CellTable;
use super::region::{Kind, REGION_SIZE, Region};
use super::slots::{self, Slot};
use super::space::Space;
use super::{Ref, Roots, ShapeKind, work};

/// A region with this many live bytes is not worth moving.
const DENSE: usize = REGION_SIZE / 32 * 31;
/// Each group leaves one region partly empty, so none is made smaller than this.
const SMALLEST_GROUP: usize = 8 << 20;

enum Job {
    Slide(Vec<Region>),
    Stay(Region),
    /// Update the slots of a large object that lie in a window.
    Large(Region, Range<usize>),
}

/// With `tightly`, everything that can move goes to the bottom of the heap, which leaves the most room in one piece.
pub fn compact(space: &mut Space, bitmap: &Bitmap, starts: &ObjectStarts, roots: &Roots, tightly: bool) {
    let mut jobs = Vec::new();
    let moving = choose_moving(space, bitmap, tightly, &mut jobs);
    let mut filled = Vec::new();
    for group in form_groups(&moving, tightly) {
        if tightly {
            let usable = space.regions().filter(|region| matches!(region.kind(), Kind::Free | Kind::Nursery));
            plan(bitmap, &group, usable, &mut filled);
        } else {
            plan(bitmap, &group, group.iter().copied(), &mut filled);
        }
        jobs.push(Job::Slide(group));
    }
    sweep_large_objects(space, bitmap, &mut jobs);

    let mover = Mover { bitmap, starts };
    roots.update(|address| mover.forward(address));
    CellTable::lock().all().for_each(|(cell, _)| cell.word().store(mover.forward(cell.load()), Relaxed));
    // The long jobs go first, so that the short ones fill the time that is left.
    jobs.sort_by_key(|job| !matches!(job, Job::Slide(_)));
    let live = (filled.len() + space.old.len()) * REGION_SIZE;
    let workers = if live > SMALLEST_GROUP { work::available_workers() } else { 1 };
    work::run_all(&jobs, workers, |job| mover.run(job));

    for &(region, top) in &filled {
        if region.kind() == Kind::Free {
            space.claim(region, Kind::Old);
        }
        region.set_kind(Kind::Old);
        region.set_top(top);
        space.old.push(region);
    }
    moving.iter().filter(|(region, _)| region.kind() == Kind::Nursery).for_each(|&(region, _)| space.give_back(region));
    space.open_old = filled.last().map(|&(region, _)| region).into_iter().collect();
    space.old.iter().for_each(|region| cards::clean(region.start()..region.end()));
}

/// Sorts out the regions of small objects. Those that move get the kind `Nursery`, and are returned in order with
/// their live bytes.
fn choose_moving(space: &mut Space, bitmap: &Bitmap, tightly: bool, jobs: &mut Vec<Job>) -> Vec<(Region, usize)> {
    let mut regions = std::mem::take(&mut space.old);
    regions.append(&mut space.nursery);
    regions.sort_unstable();
    let mut moving = Vec::new();
    for region in regions {
        let live: usize = bitmap.blocks(region).filter(|block| block.is_in_use()).map(Block::live_bytes).sum();
        if live == 0 {
            space.give_back(region);
        } else if region.is_pinned() || (live >= DENSE && !tightly) {
            region.set_kind(Kind::Old);
            space.old.push(region);
            jobs.push(Job::Stay(region));
        } else {
            region.set_kind(Kind::Nursery);
            moving.push((region, live));
        }
    }
    moving
}

fn form_groups(moving: &[(Region, usize)], tightly: bool) -> Vec<Vec<Region>> {
    let total: usize = moving.iter().map(|(_, live)| live).sum();
    let share = if tightly || total <= SMALLEST_GROUP { usize::MAX } else { total / (2 * work::available_workers()) };
    let (mut groups, mut group, mut size) = (Vec::new(), Vec::new(), 0);
    for &(region, live) in moving {
        if size >= share.max(SMALLEST_GROUP) {
            groups.push(std::mem::take(&mut group));
            size = 0;
        }
        group.push(region);
        size += live;
    }
    groups.push(group);
    groups
}

/// Gives each block of `sources` a destination, and adds the regions used, with their new tops, to `filled`.
/// `targets` ascend and include the sources, so nothing moves up.
fn plan(
    bitmap: &Bitmap,
    sources: &[Region],
    mut targets: impl Iterator<Item = Region>,
    filled: &mut Vec<(Region, usize)>,
) {
    let first = filled.len();
    // The objects that start in one block stay together.
    let mut place = |(block, size): (&Block, usize)| {
        if filled[first..].last().is_none_or(|&(region, top)| top + size > region.end()) {
            let region = targets.next().expect("sliding needs no more regions than it empties");
            filled.push((region, region.start()));
        }
        let last = filled.len() - 1;
        block.set_destination(filled[last].1);
        filled[last].1 += size;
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

fn sweep_large_objects(space: &mut Space, bitmap: &Bitmap, jobs: &mut Vec<Job>) {
    let mut heads = std::mem::take(&mut space.large_old);
    heads.append(&mut space.large_young);
    for head in heads {
        if !bitmap.is_marked(head.start()) {
            space.give_back(head);
            continue;
        }
        head.set_kind(Kind::LargeOld);
        space.large_old.push(head);
        if Ref::at(head.start()).shape().kind != ShapeKind::PrimitiveArray {
            cards::clean(head.used());
            jobs.extend(head.span().map(|region| Job::Large(head, region.start()..region.end())));
        }
    }
}

struct Mover<'m> {
    bitmap: &'m Bitmap,
    starts: &'m ObjectStarts,
}

impl Mover<'_> {
    #[inline(always)]
    fn forward(&self, address: usize) -> usize {
        if Region::containing(address).kind() == Kind::Nursery { self.bitmap.destination(address) } else { address }
    }

    #[inline(always)]
    fn update(&self, slot: Slot) {
        let address = slot.load();
        if Region::containing(address).kind() == Kind::Nursery {
            slot.store(self.bitmap.destination(address));
        }
    }

    fn run(&self, job: &Job) {
        match job {
            Job::Slide(regions) => regions.iter().for_each(|&region| self.slide(region)),
            Job::Stay(region) => self.update_in_place(*region),
            Job::Large(head, window) => slots::each_within(Ref::at(head.start()), window, |slot| self.update(slot)),
        }
    }

    fn slide(&self, region: Region) {
        self.bitmap.each_marked(region, |address| {
            let object = Ref::at(address);
            let (size, destination) = (object.size(), self.bitmap.destination(address));
            slots::each(object, |slot| self.update(slot));
            if destination != address {
                // SAFETY: the plan gave this place to the object, and whatever lay there is dead or has moved.
                unsafe { std::ptr::copy(address as *const u8, destination as *mut u8, size) };
            }
            self.starts.record(destination..destination + size);
        });
    }

    /// Also wipes out the dead objects, whose classes and references are about to dangle.
    fn update_in_place(&self, region: Region) {
        let mut end = region.start();
        self.bitmap.each_marked(region, |address| {
            if end != address {
                // SAFETY: no live object lies between two marked neighbours.
                unsafe { fill(end..address, 0) };
                self.starts.record(end..address);
            }
            let object = Ref::at(address);
            end = address + object.size();
            slots::each(object, |slot| self.update(slot));
            self.starts.record(address..end);
        });
        region.set_top(end);
    }
}
