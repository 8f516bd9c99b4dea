//! Running concurrent cycles: on the collector's own threads, and on the program's when those fall behind or somebody
//! waits for the result.

use std::sync::Once;
use std::time::{Duration, Instant};

use super::safepoint::{lock_threads, while_stopped};
use super::{Thread, collect, events};
use crate::events::Activity;
use crate::heap::{self, Cause, Depth, Progress};
use crate::hooks;

/// The longest that one allocation works on a cycle.
const LONGEST_ASSIST: Duration = Duration::from_millis(1);
/// A program is idle if it has needed no more than one collection in this time.
const IDLE_PERIOD: Duration = Duration::from_secs(10);

/// An idle program with a smaller heap is collected only once.
const WORTH_REPEATING: usize = 32 << 20;

/// Starts the collector's threads, unless that has been done. Cycles also come to an end without them.
pub(super) fn start_threads() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        for number in 0..heap::config().tuning.concurrent_threads() {
            let _ = Thread::spawn_internal("GC Concurrent", move |thread| serve(thread, number == 0));
        }
    });
}

fn serve(thread: &mut Thread, watches_for_idleness: bool) {
    let mut watch = IdleWatch { pauses: 0, idle_periods: 0 };
    loop {
        let span = Activity::Collecting.begin();
        while thread.advance_cycle(Duration::MAX) {}
        drop(span);
        // Collecting an idle program's heap must not take more than a twentieth of a processor.
        let cycles = heap::statistics().cycles;
        let period = IDLE_PERIOD.max(cycles.time * 20 / cycles.count.max(1) as u32);
        watch.pauses = heap::statistics().pauses();
        if thread.safe_region(|| heap::await_cycle(period)) {
            watch.idle_periods = 0;
        } else if watches_for_idleness && watch.is_cycle_due() {
            heap::request_cycle(Cause::Idle);
        }
    }
}

struct IdleWatch {
    /// The count of pauses when the period began.
    pauses: u64,
    /// How many periods in a row have been idle.
    idle_periods: u64,
}

impl IdleWatch {
    /// Ends a period, and tells whether to collect. Even an idle program may drop data, so a heap of some size is
    /// collected again, ever more rarely.
    fn is_cycle_due(&mut self) -> bool {
        let heap = heap::statistics();
        self.idle_periods = if heap.pauses() > self.pauses + 1 { 0 } else { self.idle_periods + 1 };
        match self.idle_periods {
            0 => false,
            1 => true,
            count => heap.used >= WORTH_REPEATING && (matches!(count, 3 | 12) || count.is_multiple_of(60)),
        }
    }
}

impl Thread<'_> {
    /// Takes one step of the cycle, makes the pause that it needs, or waits for up to `patience`. False if there is no
    /// cycle.
    fn advance_cycle(&mut self, patience: Duration) -> bool {
        // SAFETY: this thread is running, and does not poll meanwhile.
        match unsafe { heap::advance_cycle(&hooks::LoadedClasses) } {
            Progress::Idle => return false,
            Progress::Worked => {}
            Progress::Wait(time) => {
                self.safe_region(|| std::thread::sleep(time.min(patience)));
                if patience <= LONGEST_ASSIST {
                    heap::pay(time.min(patience));
                }
            }
            Progress::NeedsPause => {
                let threads = lock_threads(self);
                if heap::cycle_needs_pause() {
                    while_stopped(self, &threads, |world| collect::collect(world, Depth::Young, Cause::Cycle));
                }
            }
            Progress::Ended(cycle) => {
                events::CYCLE_ENDED.listeners().for_each(|listener| listener(&cycle));
                self.safe_region(heap::c_allocator::release_unused_memory);
            }
        }
        // Unlike a poll, this heeds no request to suspend, which an allocation need not expect.
        self.safe_region(|| ());
        true
    }

    /// Does some of the work that the program's allocation owes to the cycle.
    #[cold]
    pub(super) fn assist_cycle(&mut self) {
        let (_span, start) = (Activity::Collecting.begin(), Instant::now());
        while heap::is_cycle_behind() && start.elapsed() < LONGEST_ASSIST && self.advance_cycle(LONGEST_ASSIST) {}
    }

    /// Has a concurrent cycle start soon.
    pub fn request_cycle(&mut self, cause: Cause) {
        heap::request_cycle(cause);
        start_threads();
    }

    /// Like [`Thread::collect`], but by a concurrent cycle, so that only this thread waits. It returns once classes
    /// have been unloaded and references have been handed over.
    pub fn collect_concurrently(&mut self, cause: Cause) {
        let (_span, ticket) = (Activity::Collecting.begin(), heap::request_cycle(cause));
        while !ticket.is_settled() {
            self.advance_cycle(LONGEST_ASSIST);
        }
    }
}
