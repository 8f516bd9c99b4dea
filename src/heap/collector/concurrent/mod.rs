//! The concurrent cycle, which reclaims the old generation while the program runs.
//!
//! ```text
//!  start        remark        cleanup                                  mixed  mixed
//!    |  Marking   |  Clearing    |  Sweeping  :  Choosing  |  Remembering  : Evacuating |  Releasing
//! ```
//!
//! Each `|` is a young collection that does a little more. Between them the work is cut into *steps* of a fraction of a
//! millisecond, which any running thread can take: the collector's own, or one that allocates while the cycle is behind.
//! A thread cannot stop within a step, so no step is under way during a pause, and old objects move only in pauses. A
//! step holds the heap's lock only to take its job and to hand in the result.
//!
//! If sweeping finds too few sparse regions to be worth evacuating, releasing follows at once. A full collection gives
//! the cycle up.

mod clearing;
mod evacuation;
mod marking;
mod marks;
mod pacing;
mod pauses;
mod sweeping;
mod verification;

use std::ops::Range;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, MutexGuard};

pub use self::evacuation::Remembered;
pub use self::marks::{is_dead, marks, will_be_cleared};
pub use self::pacing::{is_cycle_behind, pay};
pub use self::pauses::{abandon, after_young, before_young, make_room};
use super::allocator::Heap;
use super::region::{REGION_SIZE, Region};
use crate::heap::{Cause, ClassGraph, Collections, config};

type LockedHeap = MutexGuard<'static, Heap>;

const CELLS_PER_STEP: usize = 4096;
const REGIONS_RELEASED_PER_STEP: usize = 8;

/// Wakes the threads that wait for a cycle to have work.
static PHASE_CHANGED: Condvar = Condvar::new();

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    #[default]
    Idle,
    Marking,
    Clearing,
    Sweeping,
    /// The sparse regions wait for a pause to make them candidates.
    Choosing,
    Remembering,
    Evacuating,
    Releasing,
}

/// How far a pass over a table has come.
#[derive(Clone, Copy, Default)]
struct Sweep {
    done: usize,
    end: usize,
}

impl Sweep {
    fn over(count: usize) -> Sweep {
        Sweep { done: 0, end: count }
    }

    /// Up to `count` further numbers.
    fn next(&mut self, count: usize) -> Option<Range<usize>> {
        let part = self.done..self.end.min(self.done + count);
        self.done = part.end;
        (!part.is_empty()).then_some(part)
    }
}

#[derive(Default)]
pub struct Cycle {
    phase: Phase,
    /// Whether the phase has no step left, and waits for a pause.
    awaits_pause: bool,
    /// How many threads are taking a step.
    workers: usize,
    /// Why the next cycle is to start whatever the size of the old generation.
    request: Option<Cause>,
    /// Why and when the present one has started.
    origin: Option<(Cause, Instant)>,
    /// How many markings have begun, and how many of them have handed over their references or been given up.
    begun: u64,
    settled: u64,
    /// The bytes that were promoted from the start to the remark, and since then.
    promoted: [usize; 2],
    /// The size of the old generation, holes included, when the last cycle ended.
    occupied_at_end: usize,
    /// What the last marking has found alive.
    live_bytes: usize,
    marking: marking::Marking,
    clearing: clearing::Clearing,
    sweeping: sweeping::Sweeping,
    evacuation: evacuation::Evacuation,
    surplus: Vec<Region>,
    pub pacer: pacing::Pacer,
    /// The cycles that have ended.
    pub totals: Collections,
}

/// What [`advance_cycle`] has come to.
pub enum Progress {
    /// There is no cycle.
    Idle,
    Worked,
    /// There is nothing to do for this long, as other threads have all the work or the program is to run undisturbed.
    Wait(Duration),
    /// The cycle goes on only after a young collection.
    NeedsPause,
    Ended(EndedCycle),
}

#[derive(Clone, Copy)]
pub struct EndedCycle {
    pub start: Instant,
    pub end: Instant,
}

impl Cycle {
    fn enter(&mut self, phase: Phase) {
        (self.phase, self.awaits_pause) = (phase, false);
        PHASE_CHANGED.notify_all();
    }

    /// Whether the cycle is meant to leave the heap as small as it can, and not only to make room.
    fn is_thorough(&self) -> bool {
        matches!(self.origin, Some((Cause::Idle | Cause::Explicit, _)))
    }

    /// Whether the dead bytes in packed spans call for a full collection.
    pub fn has_stranded(&self, heap_size: usize) -> bool {
        self.sweeping.stranded > heap_size / 8
    }

    /// Why a cycle has been asked for, if it can start now.
    pub fn request(&self) -> Option<Cause> {
        self.request.filter(|_| self.phase == Phase::Idle)
    }

    pub fn is_wanted(&self) -> bool {
        self.phase != Phase::Idle || self.request.is_some()
    }
}

/// Takes one step of the cycle, if it has one.
///
/// # Safety
/// The caller is a running thread: no collection can start until this returns.
pub unsafe fn advance_cycle(classes: &dyn ClassGraph) -> Progress {
    /// For how long a thread waits when others have all the work.
    const MOMENT: Duration = Duration::from_micros(200);
    let (start, mut heap) = (Instant::now(), Heap::lock());
    let phase = heap.cycle.phase;
    match phase {
        Phase::Idle if heap.cycle.request.is_none() => return Progress::Idle,
        Phase::Idle => return Progress::NeedsPause,
        Phase::Evacuating => {
            let delay = heap.evacuation_delay();
            return if delay.is_zero() { Progress::NeedsPause } else { Progress::Wait(delay) };
        }
        _ if heap.cycle.awaits_pause => return Progress::NeedsPause,
        _ => {}
    }

    heap.cycle.workers += 1;
    let has_worked = match phase {
        Phase::Marking => marking::step(&mut heap, classes),
        Phase::Clearing => clearing::step(&mut heap),
        Phase::Sweeping => sweeping::step(&mut heap),
        Phase::Remembering => evacuation::step(&mut heap),
        _ => heap.release_some(),
    };
    heap.cycle.workers -= 1;
    if has_worked {
        heap.cycle.pacer.spent += start.elapsed();
        pay(start.elapsed());
        return Progress::Worked;
    }
    if heap.cycle.workers > 0 {
        return Progress::Wait(MOMENT);
    }
    match phase {
        Phase::Sweeping => heap.finish_sweeping(),
        Phase::Remembering => heap.cycle.enter(Phase::Evacuating),
        Phase::Releasing => return Progress::Ended(heap.cycle.end()),
        _ => heap.cycle.awaits_pause = true,
    }
    Progress::Worked
}

impl Cycle {
    fn end(&mut self) -> EndedCycle {
        let ((_, start), end) = (self.origin.take().expect("a cycle has an origin"), Instant::now());
        self.totals.add(start, end);
        self.enter(Phase::Idle);
        EndedCycle { start, end }
    }
}

impl Heap {
    fn finish_sweeping(&mut self) {
        self.cycle.pacer.stop(true);
        let sparse = &self.cycle.sweeping.sparse;
        let gain: usize = sparse.iter().map(evacuation::Candidate::gain).sum();
        let [before_remark, after_remark] = self.cycle.promoted;
        let kept = self.space.footprint().saturating_sub(gain + after_remark);
        self.policy.after_cycle(self.cycle.live_bytes, kept, before_remark + after_remark);
        // Evacuation takes a pass over the old generation, whatever it gains.
        let share = if self.space.is_short_of_regions() { 32 } else { 8 };
        let least_gain =
            if config().tuning.stresses_cycles { 1 } else { (self.space.old_occupied() / share).max(4 << 20) };
        if gain >= least_gain {
            self.cycle.enter(Phase::Choosing);
            self.cycle.awaits_pause = true;
        } else {
            std::mem::take(&mut self.cycle.sweeping.sparse).into_iter().for_each(|it| it.spare(&mut self.space));
            self.start_releasing();
        }
    }

    fn start_releasing(&mut self) {
        // A program that has just filled the old generation is likely to do so again.
        let growth = self.policy.old_limit.saturating_sub(self.space.old_occupied());
        let kept = self.policy.nursery_size / 4 * 5 + if self.cycle.is_thorough() { 0 } else { growth };
        self.cycle.surplus = self.space.surplus(kept.max(REGION_SIZE));
        self.cycle.occupied_at_end = self.space.old_occupied();
        self.cycle.enter(Phase::Releasing);
    }

    /// How long the next pause of an evacuation is put off. Most of the time stays the program's, and as a rule its own
    /// collections come first.
    fn evacuation_delay(&self) -> Duration {
        let is_urgent = self.cycle.request.is_some() || config().tuning.stresses_cycles;
        let interval = config().tuning.pause_goal().min(Duration::from_millis(10)) * if is_urgent { 0 } else { 10 };
        interval.saturating_sub(self.last_end.wall.elapsed())
    }

    /// Gives some free memory to the system. False if there is none to give.
    fn release_some(&mut self) -> bool {
        let first = self.cycle.surplus.len().saturating_sub(REGIONS_RELEASED_PER_STEP);
        let regions = self.cycle.surplus.split_off(first);
        let has_any = !regions.is_empty();
        self.space.release(regions);
        has_any
    }
}

/// Stands for a marking that begins after it was asked for.
#[derive(Clone, Copy)]
pub struct Ticket(u64);

impl Ticket {
    /// Whether that marking, or a full collection, has handed over its references.
    pub fn is_settled(self) -> bool {
        Heap::lock().cycle.settled >= self.0
    }
}

/// Asks for a cycle to start at the first pause at which none is under way.
pub fn request_cycle(cause: Cause) -> Ticket {
    let cycle = &mut Heap::lock().cycle;
    cycle.request = Some(cause);
    PHASE_CHANGED.notify_all();
    Ticket(cycle.begun + 1)
}

/// Whether the cycle still needs the pause that [`advance_cycle`] has asked for. Another thread may have made one.
pub fn cycle_needs_pause() -> bool {
    let heap = Heap::lock();
    let evacuates = heap.cycle.phase == Phase::Evacuating && heap.evacuation_delay().is_zero();
    heap.cycle.awaits_pause || evacuates || heap.cycle.request().is_some()
}

/// Blocks until there is a cycle, or a request for one. False if `timeout` has passed first.
pub fn await_cycle(timeout: Duration) -> bool {
    let is_idle = |heap: &mut Heap| heap.cycle.phase == Phase::Idle && heap.cycle.request.is_none();
    !PHASE_CHANGED.wait_while_for(&mut Heap::lock(), is_idle, timeout).timed_out()
}
