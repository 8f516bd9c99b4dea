//! What the cycle does while the world is stopped: before and after each young collection, and before a full one.

use std::time::{Duration, Instant};

use super::clearing::{self, Clearing};
use super::evacuation::Evacuation;
use super::marking::{self, Marking};
use super::marks::{Marks, marks};
use super::sweeping::{self, Sweeping};
use super::{Cycle, LockedHeap, Phase};
use crate::heap::access::cell_table::CellTable;
use crate::heap::access::set_clearing;
use crate::heap::collector::allocator::Heap;
use crate::heap::collector::region::REGION_SIZE;
use crate::heap::collector::young::{self, Orders, Report};
use crate::heap::{Cause, ClassGraph, Pause, Roots, Verdict, config};

/// An old generation with less in it is collected in one pause, which takes no longer than a young one may.
const LEAST_TO_MARK: usize = 8 << 20;

/// Decides what the coming young collection does for the cycle, and adjusts its `orders`. It gives [`Pause::Full`] if
/// the old generation is due to be collected, and a cycle cannot do that or is not worth it. With the kind of pause come
/// the live bytes of the old regions that have joined the nursery.
pub fn before_young(heap: &mut Heap, orders: &mut Orders) -> (Pause, usize) {
    let (size, is_stress) = (heap.space.footprint() + heap.class_growth, config().tuning.stresses_cycles);
    // Evacuation only tidies up, so it gives way when room is needed.
    if heap.cycle.phase == Phase::Evacuating && size > heap.policy.old_limit + heap.cycle.evacuation.gain() {
        std::mem::take(&mut heap.cycle.evacuation).abandon(&mut heap.space);
    }
    orders.reports_cards = heap.cycle.phase == Phase::Marking;
    let pause = match heap.cycle.phase {
        Phase::Idle => {
            let is_worthwhile =
                is_stress || heap.cycle.request == Some(Cause::Explicit) || heap.space.old_used >= LEAST_TO_MARK;
            // Holes count as room, but the objects that are promoted now may fit none of them.
            let has_spread = heap.space.old_occupied() > heap.cycle.occupied_at_end + heap.space.size() / 32;
            let is_crowded = has_spread && heap.space.is_short_of_regions();
            let is_due = heap.cycle.request.is_some() || is_stress;
            // Classes take no room in the heap, so they call for no early start.
            let is_large = heap.space.footprint() > heap.policy.marking_start || size > heap.policy.old_limit;
            if (is_due || is_crowded || is_large) && is_worthwhile && Marks::reserve(heap.space.size()) {
                Pause::ConcurrentStart
            } else if is_due || size > heap.policy.old_limit {
                Pause::Full
            } else {
                Pause::Young
            }
        }
        Phase::Marking if heap.cycle.awaits_pause => {
            orders.tenuring.age = 0;
            Pause::Remark
        }
        Phase::Clearing if heap.cycle.awaits_pause => Pause::Cleanup,
        Phase::Evacuating => {
            let time = config().tuning.pause_goal() / if heap.cycle.is_thorough() { 2 } else { 4 };
            return (Pause::Mixed, heap.cycle.evacuation.condemn_some(&mut heap.space, time));
        }
        _ => Pause::Young,
    };
    (pause, 0)
}

/// Does the cycle's part of a `pause` that began at `start`, and whose young collection has just promoted `promoted`
/// bytes. If that ends the marking, it gives the verdict.
pub fn after_young(
    heap: &mut LockedHeap,
    (pause, start): (Pause, Instant),
    (report, promoted): (Report, usize),
    roots: &Roots,
    classes: &dyn ClassGraph,
) -> Option<Verdict> {
    let phase = heap.cycle.phase;
    heap.cycle.promoted[usize::from(phase > Phase::Marking)] += promoted;
    heap.cycle.evacuation.remember(&report.remembered);
    match phase {
        Phase::Idle if pause == Pause::ConcurrentStart => heap.start_cycle(roots, start),
        Phase::Marking => {
            heap.cycle.marking.note_changes(report.dirty, classes);
            if pause == Pause::Remark {
                return remark(heap, roots, classes, start);
            }
        }
        Phase::Clearing if pause == Pause::Cleanup => {
            heap.start_sweeping();
        }
        Phase::Choosing => {
            let sparse = std::mem::take(&mut heap.cycle.sweeping.sparse);
            heap.cycle.evacuation = Evacuation::start(&heap.space, sparse);
            heap.cycle.enter(Phase::Remembering);
        }
        Phase::Evacuating if heap.cycle.evacuation.is_done() => heap.start_releasing(),
        _ => {}
    }
    None
}

fn remark(heap: &mut LockedHeap, roots: &Roots, classes: &dyn ClassGraph, start: Instant) -> Option<Verdict> {
    /// This many remarks keep to the pause goal. If they fail, the program dirties cards faster than they can be read.
    const PATIENCE: u32 = 3;
    let goal = config().tuning.pause_goal();
    let mut time = (goal / 3 * 2).saturating_sub(start.elapsed()).max(goal / 4).max(Duration::from_millis(1));
    if let Some(further) = heap.cycle.marking.failed_remarks.checked_sub(PATIENCE) {
        // Reading the cards takes about as long as the young collection did, and in the end a remark must succeed.
        time = time.max(start.elapsed()) * (2 << further.min(20));
    }
    let deadline = Instant::now() + time;
    heap.cycle.awaits_pause = false;
    let verdict = marking::remark(heap, roots, classes, deadline)?;

    let heap = &mut **heap;
    let sparse_limit = match () {
        _ if config().tuning.stresses_cycles => REGION_SIZE,
        _ if heap.cycle.is_thorough() => REGION_SIZE / 4 * 3,
        _ if heap.space.is_short_of_regions() => REGION_SIZE / 8 * 5,
        _ => REGION_SIZE / 4,
    };
    heap.space.old_used = heap.cycle.marking.live_bytes;
    heap.class_growth = 0;
    heap.cycle.sweeping = Sweeping::start(&mut heap.space, sparse_limit, heap.cycle.is_thorough());
    heap.cycle.clearing = Clearing::new(std::mem::take(&mut heap.cycle.marking.discovered));
    heap.cycle.live_bytes = std::mem::take(&mut heap.cycle.marking).live_bytes;
    set_clearing(true);
    heap.cycle.enter(Phase::Clearing);
    Some(verdict)
}

impl Heap {
    fn start_cycle(&mut self, roots: &Roots, start: Instant) {
        let cause = self.cycle.request.take().unwrap_or(Cause::AllocationFailure);
        self.cycle.origin = Some((cause, start));
        self.cycle.begun += 1;
        self.cycle.promoted = [0; 2];
        self.cycle.pacer.start(self.space.old_used);
        self.cycle.marking = Marking::start(roots, self.soft_expiry(), self.space.small_regions());
        self.cycle.enter(Phase::Marking);
    }

    fn start_sweeping(&mut self) {
        self.cycle.finish_clearing();
        sweeping::sweep_large_objects(&mut self.space);
        self.cycle.enter(Phase::Sweeping);
    }

    /// Sets the cycle's pace until the next pause. `promoted` is the share of new bytes that reach the old generation.
    pub fn pace_cycle(&mut self, promoted: f64, allowance: usize) {
        if (Phase::Marking..=Phase::Sweeping).contains(&self.cycle.phase) {
            let headroom =
                self.policy.headroom(self.space.footprint() + self.class_growth).min(self.space.safe_growth());
            self.cycle.pacer.adjust(promoted, headroom, allowance);
        }
    }
}

impl Cycle {
    fn finish_clearing(&mut self) {
        set_clearing(false);
        self.clearing.hand_over();
        self.settled = self.begun;
    }
}

/// Sweeps in the pause until there is room for a young collection, if the cycle knows by now what is dead. That is
/// quicker than the full collection that would be needed otherwise.
pub fn make_room(heap: &mut LockedHeap) {
    if heap.cycle.phase == Phase::Clearing {
        while clearing::step(heap) {}
        heap.start_sweeping();
    }
    while heap.cycle.phase == Phase::Sweeping && !young::has_room(&heap.space, 0) && sweeping::step(heap) {}
}

/// Gives up the cycle, if there is one, because a full collection is about to do its work.
pub fn abandon(heap: &mut LockedHeap) {
    let phase = heap.cycle.phase;
    if phase == Phase::Marking {
        CellTable::lock().stop_listing_changes();
    } else if phase == Phase::Clearing {
        // The program may have seen any of these references cleared already.
        while clearing::step(heap) {}
        heap.cycle.finish_clearing();
    }
    if (Phase::Marking..=Phase::Sweeping).contains(&phase) {
        heap.space.old_spans().flat_map(|head| head.span()).for_each(|region| region.set_unswept(false));
        (0..).take_while(|&step| marks().reset(step)).count();
    }
    let heap = &mut **heap;
    std::mem::take(&mut heap.cycle.evacuation).abandon(&mut heap.space);
    let Cycle { begun, mut pacer, totals, .. } = std::mem::take(&mut heap.cycle);
    pacer.stop(false);
    // The full collection stands in for the next marking, and so for every request so far.
    heap.cycle = Cycle { begun: begun + 1, settled: begun + 1, pacer, totals, ..Cycle::default() };
}
