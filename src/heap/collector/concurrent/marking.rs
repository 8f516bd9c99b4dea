//! Marking the old generation while the program runs.
//!
//! # Why nothing that is alive is missed
//!
//! Call an object *black* once it is marked and its slots have been read. The program can hide an unmarked object only
//! by putting its last reference where the marker will not look again:
//!
//! | Place | Why it is looked at again |
//! | --- | --- |
//! | A slot of a black object | The store dirties a card. The young collection that cleans it hands it to the marker, which reads the marked objects on it again. A card with a reference to a young object stays dirty until that is promoted |
//! | A root cell, or a class or loader that owns one | The cell is listed as changed, and the list is read at each pause |
//! | A thread's roots | They are read again at the remark |
//! | A young object | The remark promotes them all, so each is then reached from one of the places above |
//!
//! The remark is a pause that does this, and then marks until no work is left. At that instant the marks are those that
//! a marking of the stopped world would have made, and perhaps some more. If it runs out of time, the program goes on,
//! the marker does the rest beside it, and a further remark has only the newest changes to look at.

use std::ops::Range;
use std::time::Instant;

use parking_lot::MutexGuard;

use super::marks::{Shade, is_old, marks};
use super::{CELLS_PER_STEP, LockedHeap, Sweep};
use crate::heap::access::cell_table::CellTable;
use crate::heap::collector::cards::{CARD_SIZE, ObjectStarts};
use crate::heap::collector::dirty::DirtyRun;
use crate::heap::collector::references::{self, SoftExpiry};
use crate::heap::collector::region::{Kind, Piece, Region};
use crate::heap::collector::slots;
use crate::heap::collector::tracer::{MarkTable, Tracer};
use crate::heap::collector::work::Worker;
use crate::heap::{CellId, ClassGraph, Ref, ReferenceStrength, Roots, Shape, ShapeKind, Strength, Verdict};

/// How many batches of tasks, changed cards, final references and pages of marks make one step.
const BATCHES_PER_STEP: usize = 4;
const CARDS_PER_STEP: usize = 256;
const FINALS_PER_STEP: usize = 2048;
const PAGES_PER_STEP: usize = 64;
/// How many cards are fetched ahead of the one being read.
const CARDS_AHEAD: usize = 6;
/// The fewest tasks that are worth sharing with another thread.
const LEAST_TO_SHARE: usize = 16;

type StrongTracer = Tracer<Shade<false>>;

#[derive(Default)]
pub struct Marking {
    expiry: SoftExpiry,
    /// Stacks of tasks, for each kind of mark.
    strong_tasks: Vec<Vec<usize>>,
    finalizable_tasks: Vec<Vec<usize>>,
    /// The pass that pages the marks in. A step that traces touches them all over, and would hold up a safepoint for as
    /// long as all those page faults take.
    unpaged_regions: Sweep,
    has_traced_permanent_classes: bool,
    /// The pass over the cells that finds the strong ones, and the later pass that finds the doubtful ones.
    strong_cells: Sweep,
    other_cells: Sweep,
    /// The cells that are not strong, and whose objects were not marked when they were last seen. Marks are never taken
    /// back, so the remark need look at no others.
    doubtful_cells: Vec<CellId>,
    /// The regions with changed cards.
    changed: Vec<Piece>,
    /// The final references whose referents have not been traced yet.
    untraced_finals: Vec<usize>,
    /// The references whose referents were not marked when they were found. One may be listed twice.
    pub discovered: Vec<Vec<usize>>,
    pub live_bytes: usize,
    /// How many remarks have run out of time.
    pub failed_remarks: u32,
    /// Whether a thread has found no work while another had some.
    is_work_wanted: bool,
}

enum Job {
    PageIn(Range<usize>),
    Trace(Vec<usize>),
    PermanentClasses,
    StrongCells(Range<usize>),
    ChangedCards(Vec<(Region, usize)>),
    Finals(Vec<usize>),
    TraceFinalizable(Vec<usize>),
    DoubtfulCells(Range<usize>),
}

impl Marking {
    /// The world is stopped. Small objects lie in the `regions` with these numbers.
    pub fn start(roots: &Roots, expiry: SoftExpiry, regions: Range<u32>) -> Marking {
        let mut table = CellTable::lock();
        table.start_listing_changes();
        let cells = Sweep::over(table.count());
        let unpaged_regions = Sweep { done: regions.start as usize, end: regions.end as usize };
        let mut marking =
            Marking { expiry, unpaged_regions, strong_cells: cells, other_cells: cells, ..Marking::default() };
        marking.reach_roots(roots);
        marking
    }

    fn tracer(&self) -> StrongTracer {
        Tracer::new(Shade(marks()), self.expiry)
    }

    fn reach_roots(&mut self, roots: &Roots) {
        let mut tracer = self.tracer();
        tracer.reach_roots(roots);
        self.absorb(tracer);
    }

    /// Takes note of what has changed since the last pause. The world is stopped, and a young collection has just ended.
    pub fn note_changes(&mut self, dirty: Vec<DirtyRun>, classes: &dyn ClassGraph) {
        for DirtyRun { head, memory } in dirty {
            let region = Region::containing(memory.start);
            if marks().changed_cards.is_empty_in(region) {
                self.changed.push(Piece { head, region });
            }
            memory.step_by(CARD_SIZE).for_each(|card| _ = marks().changed_cards.set(card));
        }
        let mut tracer = self.tracer();
        for (cell, strength) in CellTable::lock().take_changed().into_iter().filter(|(cell, _)| cell.load() != 0) {
            if strength == Strength::Weak {
                self.doubtful_cells.push(cell);
            } else {
                tracer.reach_cell(cell);
                // A mirror may have been marked before it had a class.
                tracer.note_owner(Ref::at(cell.load()));
            }
        }
        tracer.trace_classes(classes);
        self.absorb(tracer);
    }

    /// Takes over what a tracer has found, and the tasks that it has left.
    fn absorb<const FINALIZABLE: bool>(&mut self, mut tracer: Tracer<Shade<FINALIZABLE>>) {
        let stacks = if FINALIZABLE { &mut self.finalizable_tasks } else { &mut self.strong_tasks };
        if tracer.tasks.len() >= LEAST_TO_SHARE && std::mem::take(&mut self.is_work_wanted) {
            stacks.push(tracer.tasks.split_off(tracer.tasks.len() / 2));
        }
        stacks.extend(Some(tracer.tasks).filter(|tasks| !tasks.is_empty()));
        let is_final =
            |address: &&usize| Ref::at(**address).shape().kind == ShapeKind::Reference(ReferenceStrength::Final);
        self.untraced_finals.extend(tracer.discovered.iter().filter(is_final));
        self.discovered.extend(Some(tracer.discovered).filter(|references| !references.is_empty()));
        self.live_bytes += tracer.bytes;
    }

    /// The most urgent job. Those that are cheaper the more is marked come last, and wait for the `others` at work.
    fn next_job(&mut self, others: usize) -> Option<Job> {
        if let Some(regions) = self.unpaged_regions.next(PAGES_PER_STEP) {
            return Some(Job::PageIn(regions));
        }
        if let Some(tasks) = self.strong_tasks.pop() {
            return Some(Job::Trace(tasks));
        }
        if !std::mem::replace(&mut self.has_traced_permanent_classes, true) {
            return Some(Job::PermanentClasses);
        }
        if let Some(cells) = self.strong_cells.next(CELLS_PER_STEP) {
            return Some(Job::StrongCells(cells));
        }
        let mut cards = Vec::new();
        while let Some(Piece { head, region }) = self.changed.pop_if(|_| cards.len() < CARDS_PER_STEP) {
            marks().changed_cards.take(region, |card| cards.push((head, card)));
        }
        if !cards.is_empty() {
            return Some(Job::ChangedCards(cards));
        }
        if let Some(tasks) = self.finalizable_tasks.pop() {
            return Some(Job::TraceFinalizable(tasks));
        }
        if others > 0 {
            self.is_work_wanted = true;
            return None;
        }
        if !self.untraced_finals.is_empty() {
            let first = self.untraced_finals.len().saturating_sub(FINALS_PER_STEP);
            return Some(Job::Finals(self.untraced_finals.split_off(first)));
        }
        self.other_cells.next(CELLS_PER_STEP).map(Job::DoubtfulCells)
    }
}

/// Does one job. False if there is none.
pub fn step(heap: &mut LockedHeap, classes: &dyn ClassGraph) -> bool {
    let others = heap.cycle.workers.saturating_sub(1);
    let Some(job) = heap.cycle.marking.next_job(others) else { return false };
    let (starts, mut strong) = (heap.starts, heap.cycle.marking.tracer());
    let mut finalizable = Tracer::new(Shade::<true>(marks()), heap.cycle.marking.expiry);
    let mut doubtful = Vec::new();
    MutexGuard::unlocked(heap, || {
        match job {
            Job::PageIn(regions) => regions.for_each(|number| marks().strong.page_in(Region(number as u32))),
            Job::Trace(tasks) => strong.tasks = tasks,
            Job::TraceFinalizable(tasks) => finalizable.tasks = tasks,
            Job::PermanentClasses => classes.trace_permanent_classes(&mut |cell| strong.reach_cell(cell)),
            Job::ChangedCards(cards) => read_cards(&mut strong, &mut finalizable, starts, &cards),
            Job::Finals(finals) => {
                finals.into_iter().for_each(|it| finalizable.reach::<true>(references::referent(Ref::at(it)).load()));
            }
            Job::StrongCells(numbers) => {
                let table = CellTable::lock();
                let cells = table.part(numbers).filter(|&(_, strength)| strength == Strength::Strong);
                cells.for_each(|(cell, _)| strong.reach_cell(cell));
            }
            Job::DoubtfulCells(numbers) => {
                let table = CellTable::lock();
                let cells = table.part(numbers).filter(|&(_, strength)| strength != Strength::Strong);
                doubtful.extend(cells.map(|(cell, _)| cell).filter(|cell| strong.marks.may_die(cell.load())));
            }
        }
        trace(&mut strong, classes);
        trace(&mut finalizable, classes);
    });
    let marking = &mut heap.cycle.marking;
    marking.absorb(strong);
    marking.absorb(finalizable);
    marking.doubtful_cells.append(&mut doubtful);
    true
}

fn trace(tracer: &mut Tracer<impl MarkTable>, classes: &dyn ClassGraph) {
    for _ in 0..BATCHES_PER_STEP {
        tracer.run_batch::<true>();
        tracer.trace_classes(classes);
    }
}

/// Reads the slots on some cards again, as far as they belong to marked objects. Each card comes with its span's head.
fn read_cards(
    strong: &mut StrongTracer,
    finalizable: &mut Tracer<Shade<true>>,
    starts: &ObjectStarts,
    cards: &[(Region, usize)],
) {
    for (index, &(head, card)) in cards.iter().enumerate() {
        if let Some(&(_, coming)) = cards.get(index + CARDS_AHEAD) {
            starts.prefetch_card(coming);
            marks().strong.prefetch(coming);
        }
        let window = card..card + CARD_SIZE;
        // What an object refers to gets no stronger a mark than it has. If it gets a stronger one, it is read again.
        let mut read = |object: Ref<'_>| match marks().strong.get(object.address()) {
            true => read_within(strong, object, &window),
            false => read_within(finalizable, object, &window),
        };
        if head.kind() != Kind::LargeOld {
            marks().each_overlapping(starts, &window, read);
        } else if marks().is_alive(head.start()) {
            read(Ref::at(head.start()));
        }
    }
}

#[inline(always)]
fn read_within(tracer: &mut Tracer<impl MarkTable>, object: Ref<'_>, window: &Range<usize>) {
    slots::each_within(object, window, |slot| match object.shape().kind {
        ShapeKind::Reference(strength) if slot.0 == object.address() + Shape::REFERENT.0 as usize => {
            tracer.reach_referent::<true>(object, strength);
        }
        _ => tracer.reach::<true>(slot.load()),
    });
}

/// Tries to finish the marking by `deadline`. The world is stopped, and no object is young.
pub fn remark(heap: &mut LockedHeap, roots: &Roots, classes: &dyn ClassGraph, deadline: Instant) -> Option<Verdict> {
    let is_unmarked = |address| is_old(address) && !marks().is_alive(address);
    heap.cycle.marking.reach_roots(roots);
    let mut unreached = Vec::from_iter(&roots.dependent);
    loop {
        while step(heap, classes) {
            if Instant::now() > deadline {
                heap.cycle.marking.failed_remarks += 1;
                return None;
            }
        }
        let reached = Vec::from_iter(unreached.extract_if(.., |dependent| !is_unmarked(dependent.owner.get())));
        if reached.is_empty() {
            break;
        }
        let mut tracer = heap.cycle.marking.tracer();
        reached.iter().for_each(|dependent| tracer.reach_roots(&dependent.roots));
        heap.cycle.marking.absorb(tracer);
    }
    super::verification::check_if_asked(heap, roots, classes);

    unreached.iter().for_each(|dead| dead.roots.update(|_| 0));
    let (mut table, mut has_losses) = (CellTable::lock(), false);
    table.stop_listing_changes();
    for &cell in heap.cycle.marking.doubtful_cells.iter().filter(|cell| is_unmarked(cell.load())) {
        table.clear(cell);
        has_losses |= table.strength(cell) == Some(Strength::Owned);
    }
    Some(if has_losses { Verdict::OwnersDied } else { Verdict::OwnersLive })
}
