//! One thread's part in a young collection. An untagged task is a slot that refers to an object which may move.

use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::buffer::{Buffer, copy_body};
use super::cards::{self, ObjectStarts};
use super::concurrent::Remembered;
use super::dirty::{self, DirtyRun, Search};
use super::holes::{self, CLASSES, Hole};
use super::references::{self, Trace};
use super::region::{Kind, Region, is_young, may_move};
use super::space::Space;
use super::work::{self, BATCH, Team, Worker};
use super::young::{Orders, Report};
use super::{slots, walk};
use crate::heap::access::Slot;
use crate::heap::access::cell_table::CellTable;
use crate::heap::{Ref, Roots, Shape, ShapeKind, Strength, header};

/// How many runs of dirty cards are fetched ahead of the one being scanned.
const RUNS_AHEAD: usize = 4;
/// How many holes that are too small an object tries before it takes a free region.
const MISFITS: usize = 8;

/// Where the object at `address` is now, if it has been found alive.
pub fn survivor(address: usize) -> Option<usize> {
    match Region::containing(address).kind() {
        Kind::Nursery => forwarding_address(Ref::at(address).header().load(Relaxed)),
        Kind::LargeYoung => None,
        _ => Some(address),
    }
}

#[inline(always)]
fn forwarding_address(word: u64) -> Option<usize> {
    (word & header::FORWARDED != 0).then_some((word & !header::FORWARDED) as usize)
}

/// What the threads of one young collection share.
pub struct Surroundings<'s> {
    pub space: Mutex<&'s mut Space>,
    pub starts: &'s ObjectStarts,
    pub search: Search,
    pub orders: Orders,
}

/// It is aligned so that two workers share no cache line.
#[repr(align(128))]
pub struct Copier<'c, 's> {
    tasks: Vec<usize>,
    survivors: Buffer,
    promoted: Buffer,
    /// The age bits from which an object is promoted.
    tenuring_age: u64,
    /// An object is promoted at once if its address has any of these bits.
    unsampled: usize,
    /// The bytes of new objects, and of earlier survivors.
    copied: [usize; 2],
    /// The holes that this thread has taken, by class.
    holes: [Vec<Hole>; CLASSES],
    discovered: Vec<usize>,
    report: Report,
    starts: &'s ObjectStarts,
    shared: &'c Surroundings<'s>,
}

impl<'c, 's> Copier<'c, 's> {
    pub fn new(shared: &'c Surroundings<'s>) -> Self {
        Copier {
            tasks: Vec::new(),
            survivors: Buffer::default(),
            promoted: Buffer::default(),
            tenuring_age: u64::from(shared.orders.tenuring.age) << header::AGE_SHIFT,
            unsampled: shared.orders.tenuring.unsampled,
            copied: [0; 2],
            holes: Default::default(),
            discovered: Vec::new(),
            report: Report::default(),
            starts: shared.starts,
            shared,
        }
    }

    /// Gives back the memory that it has not filled, and adds what it has found to `report`.
    pub fn finish(mut self, report: &mut Report) {
        self.survivors.close(self.starts);
        self.close_promoted();
        let mut space = self.shared.space.lock();
        for (class, holes) in self.holes.iter().enumerate() {
            holes.chunk_by(|a, b| a.region() == b.region()).for_each(|batch| space.holes.add(class, batch.to_vec()));
        }
        report.survival.first_time += self.copied[0];
        report.survival.again += self.copied[1];
        report.survival.remembered += self.report.survival.remembered;
        report.survival.dirty += self.report.survival.dirty;
        report.dirty.append(&mut self.report.dirty);
        report.remembered.append(&mut self.report.remembered);
    }

    pub fn copy_roots(&mut self, roots: &Roots) {
        roots.update(|address| self.evacuate::<false>(address));
        for (cell, _) in CellTable::lock().young().filter(|&(_, strength)| strength != Strength::Weak) {
            cell.word().store(self.evacuate::<false>(cell.load()), Relaxed);
        }
    }

    fn scan_cards(&mut self, mut runs: Vec<DirtyRun>) {
        // Scattered cards are not in the cache, and a walk from object to object would wait for each line in turn.
        runs.iter().take(RUNS_AHEAD).for_each(|run| self.starts.prefetch_card(run.memory.start));
        for (index, DirtyRun { head, memory }) in runs.iter().enumerate() {
            if let Some(coming) = runs.get(index + RUNS_AHEAD) {
                self.starts.prefetch_card(coming.memory.start);
            }
            let found = self.tasks.len();
            walk::each_on_cards(self.starts, *head, memory, |object| {
                slots::each_within(object, memory, |slot| self.push(slot));
            });
            self.report.survival.dirty += memory.len();
            self.report.survival.remembered += if self.tasks.len() > found { memory.len() } else { 0 };
        }
        if self.shared.orders.reports_cards {
            self.report.dirty.append(&mut runs);
        }
    }

    #[inline(always)]
    fn push(&mut self, slot: Slot) {
        let target = slot.load();
        if may_move(target) {
            crate::arch::prefetch(target);
            self.tasks.push(slot.0);
        }
    }

    /// The address that the object at `address`, or null, has after this collection.
    #[inline(always)]
    fn evacuate<const SHARED: bool>(&mut self, address: usize) -> usize {
        match Region::containing(address).kind() {
            Kind::Nursery => self.copy::<SHARED>(Ref::at(address)),
            Kind::LargeYoung => self.keep_large(Ref::at(address)),
            _ => address,
        }
    }

    #[inline(always)]
    fn copy<const SHARED: bool>(&mut self, object: Ref<'_>) -> usize {
        let word = object.header().load(Relaxed);
        if let Some(copy) = forwarding_address(word) {
            return copy;
        }
        let shape = Shape::in_header(word);
        let size = if shape.plain { shape.size as usize } else { object.size_as(shape) };
        let stays_young = object.address() & self.unsampled == 0
            && word & header::AGE_MASK < self.tenuring_age
            && (self.survivors.fits(size) || self.open_survivor_region());
        if !stays_young && !self.promoted.fits(size) {
            self.open_old_buffer(size);
        }
        let copy = if stays_young { self.survivors.top } else { self.promoted.top };

        let forwarding = copy as u64 | header::FORWARDED;
        if !SHARED {
            object.header().store(forwarding, Relaxed);
        } else if let Err(winner) = object.header().compare_exchange(word, forwarding, Relaxed, Relaxed) {
            // Only the winner looks into the copy, so its address is all that is needed here.
            return (winner & !header::FORWARDED) as usize;
        }

        // SAFETY: the buffer has room, and the heap is followed by a spare page.
        unsafe { copy_body(object.address(), copy, size) };
        self.copied[usize::from(word & header::AGE_MASK != 0)] += size;
        let copy = Ref::at(copy);
        if stays_young {
            copy.header().store(word + (1 << header::AGE_SHIFT), Relaxed);
            self.survivors.top += size;
        } else {
            // With the highest age, it stays old if its region is evacuated.
            copy.header().store(word | header::AGE_MASK, Relaxed);
            self.promoted.top += size;
            self.starts.record(copy.address()..self.promoted.top);
        }
        if shape.plain {
            slots::each_plain(copy, shape, |slot| self.push(slot));
        } else if shape.kind != ShapeKind::PrimitiveArray {
            self.scan_special(copy, shape);
        }
        copy.address()
    }

    #[inline(never)]
    fn scan_special(&mut self, object: Ref<'_>, shape: &Shape) {
        slots::each_field(object, shape, |slot| self.push(slot));
        if let ShapeKind::Reference(strength) = shape.kind {
            let referent = Slot::of(object, Shape::REFERENT);
            if is_young(referent.load()) && references::is_discoverable(object, strength, self.shared.orders.expiry) {
                self.discovered.push(object.address());
            } else {
                self.push(referent);
            }
        }
        match slots::trailing(object, shape) {
            long if long.len() > work::LONGEST_RUN => work::push_runs(&mut self.tasks, long),
            short => slots::each_in(short, |slot| self.push(slot)),
        }
    }

    /// Keeps a large young object where it is. An array of primitives costs nothing to keep young, so it stays young
    /// until its age is at the maximum. Any other object stays young for one collection: if it died in the old
    /// generation, it would keep the young objects in it alive until that is marked.
    #[cold]
    fn keep_large(&mut self, object: Ref<'_>) -> usize {
        let (head, age) = (Region::containing(object.address()), object.header().load(Relaxed) & header::AGE_MASK);
        let is_primitive = object.shape().kind == ShapeKind::PrimitiveArray;
        let stays_young = self.shared.orders.tenuring.age > 0 && (age == 0 || is_primitive && age != header::AGE_MASK);
        if head.claim(Kind::LargeYoung, if stays_young { Kind::Survivor } else { Kind::LargeOld }) {
            if stays_young {
                object.header().fetch_add(1 << header::AGE_SHIFT, Relaxed);
            } else {
                cards::clean(head.used());
            }
            self.scan_special(object, object.shape());
        }
        object.address()
    }

    /// Takes a new region for survivors. Returns false, now and for the rest of the collection, if they have had their
    /// share of regions.
    #[cold]
    fn open_survivor_region(&mut self) -> bool {
        let mut space = self.shared.space.lock();
        if space.nursery.len() >= self.shared.orders.tenuring.survivor_regions {
            self.tenuring_age = 0;
            return false;
        }
        self.survivors.close(self.starts);
        self.survivors = Buffer::of_region(space.take(Kind::Survivor).expect("the copy reserve has run out").0);
        true
    }

    fn close_promoted(&mut self) {
        if let Some(rest) = self.promoted.close(self.starts) {
            self.holes[holes::class_of(rest.size())].push(rest);
        }
    }

    /// Goes on promoting in a hole or a free region that has room for `size` bytes.
    #[inline(never)]
    fn open_old_buffer(&mut self, size: usize) {
        self.close_promoted();
        self.promoted = match self.find_hole(size) {
            Some(hole) => Buffer::of_hole(hole),
            None => {
                let (region, _) = self.shared.space.lock().take(Kind::Old).expect("the copy reserve has run out");
                self.prepare_for_promotion(region);
                Buffer::of_region(region)
            }
        };
    }

    fn prepare_for_promotion(&mut self, region: Region) {
        self.shared.search.finish_around(region, |runs| self.scan_cards(runs));
    }

    /// Takes the next hole of the smallest class in which that has room for `size` bytes.
    fn find_hole(&mut self, size: usize) -> Option<Hole> {
        let smallest = holes::class_of(size);
        for _ in 0..MISFITS {
            for class in smallest..CLASSES {
                if self.holes[class].is_empty() {
                    self.fetch_holes(class);
                }
                if let Some(hole) = self.holes[class].pop_if(|hole| hole.size() >= size) {
                    self.holes[class].last().inspect(|next| crate::arch::prefetch(next.start()));
                    return Some(hole);
                }
            }
            // A hole that is too small must not block those behind it. Smaller objects may still use it.
            let misfit = self.holes[smallest].pop()?;
            if smallest > 0 {
                self.holes[smallest - 1].push(misfit);
            }
        }
        None
    }

    fn fetch_holes(&mut self, class: usize) {
        let Some(batch) = self.shared.space.lock().holes.take(class) else { return };
        self.prepare_for_promotion(batch[0].region());
        self.holes[class] = batch;
    }

    /// Returns how many tasks of a batch this one counts as.
    #[inline(never)]
    fn run_tagged(&mut self, task: usize) -> usize {
        if task & work::TAG_MASK == dirty::STRETCH {
            self.shared.search.run(task, |runs| self.scan_cards(runs));
            BATCH / 2
        } else {
            slots::each_in(work::slots_of_run(task), |slot| self.push(slot));
            work::RUN_WEIGHT
        }
    }
}

impl Worker for Copier<'_, '_> {
    fn tasks(&mut self) -> &mut Vec<usize> {
        &mut self.tasks
    }

    #[inline(never)]
    fn run_batch<const SHARED: bool>(&mut self) {
        let mut done = 0;
        while done < BATCH {
            let Some(task) = self.tasks.pop() else { return };
            if task & work::TAG_MASK != 0 {
                done += self.run_tagged(task);
                continue;
            }
            let slot = Slot(task);
            let target = self.evacuate::<SHARED>(slot.load());
            slot.store(target);
            if may_move(target) && !is_young(slot.0) {
                if is_young(target) {
                    slot.dirty_card()
                } else {
                    self.report.remembered.push(Remembered::new(slot, target))
                }
            }
            done += 1;
        }
    }

    fn fork(&self) -> Self {
        Copier::new(self.shared)
    }
}

impl Trace for Team<Copier<'_, '_>> {
    fn take_discovered(&mut self) -> Vec<usize> {
        self.workers.iter_mut().flat_map(|worker| worker.discovered.drain(..)).collect()
    }

    fn is_alive(&self, address: usize) -> bool {
        survivor(address).is_some()
    }

    fn keep(&mut self, slot: Slot) {
        self.leader().push(slot);
    }

    fn complete(&mut self) {
        self.drain();
    }
}
