//! Spreading a collection over several threads.
//!
//! Work starts on the collecting thread alone, without atomic operations. Others are started only once it has gone on
//! for long enough to repay them, and the collection goes on without any that cannot be started.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

/// How many tasks a worker does before it looks whether another is idle.
pub const BATCH: usize = 2048;
/// For how long the collecting thread works before it starts others.
const TIME_ALONE: Duration = Duration::from_micros(600);
/// The fewest tasks that are worth sharing. A shorter stack comes from following a linked list, which cannot be split.
const LEAST_TO_SHARE: usize = 4;
const WORKER_STACK: usize = 256 << 10;

pub fn available_workers() -> usize {
    crate::heap::config().tuning.parallel_threads()
}

/// One thread's part in tracing the object graph.
pub trait Worker: Send + Sized {
    fn tasks(&mut self) -> &mut Vec<usize>;
    /// Does up to [`BATCH`] tasks. `SHARED` says whether other workers are running.
    fn run_batch<const SHARED: bool>(&mut self);
    /// Another worker for the same collection, with no tasks.
    fn fork(&self) -> Self;
}

/// The workers of one collection. The first runs on the collecting thread.
pub struct Team<W> {
    pub workers: Vec<W>,
    limit: usize,
}

impl<W: Worker> Team<W> {
    pub fn new(leader: W, limit: usize) -> Team<W> {
        Team { workers: vec![leader], limit }
    }

    pub fn leader(&mut self) -> &mut W {
        &mut self.workers[0]
    }

    /// Works until no task is left.
    pub fn drain(&mut self) {
        let start = Instant::now();
        while !self.leader().tasks().is_empty() {
            let shareable = self.leader().tasks().len() >= LEAST_TO_SHARE && start.elapsed() >= TIME_ALONE;
            if shareable && self.limit.min(available_workers()) > 1 {
                return self.drain_together();
            }
            self.leader().run_batch::<false>();
        }
    }

    fn drain_together(&mut self) {
        while self.workers.len() < self.limit.min(available_workers()) {
            self.workers.push(self.workers[0].fork());
        }
        let exchange = Exchange::default();
        exchange.state.lock().busy = 1;
        let (leader, others) = self.workers.split_at_mut(1);
        std::thread::scope(|scope| {
            for worker in others {
                start(scope, || exchange.serve(worker, false));
            }
            exchange.serve(&mut leader[0], true);
        });
    }
}

fn start<'s>(scope: &'s std::thread::Scope<'s, '_>, body: impl FnOnce() + Send + 's) {
    let body = || {
        let _span = crate::events::Activity::Collecting.begin();
        body();
    };
    let _ = std::thread::Builder::new().name("GC Thread".into()).stack_size(WORKER_STACK).spawn_scoped(scope, body);
}

/// Where busy workers leave tasks for idle ones.
#[derive(Default)]
struct Exchange {
    state: Mutex<ExchangeState>,
    changed: Condvar,
    /// How many workers have asked for tasks and not been offered any.
    requests: AtomicUsize,
}

#[derive(Default)]
struct ExchangeState {
    offers: Vec<Vec<usize>>,
    busy: usize,
}

impl Exchange {
    fn serve(&self, worker: &mut impl Worker, mut busy: bool) {
        loop {
            while !worker.tasks().is_empty() {
                if self.requests.load(Ordering::Relaxed) > 0 && worker.tasks().len() >= LEAST_TO_SHARE {
                    self.offer(worker.tasks());
                }
                worker.run_batch::<true>();
            }
            let Some(tasks) = self.request(busy) else { return };
            worker.tasks().extend(tasks);
            busy = true;
        }
    }

    /// Gives away every other task: the oldest tasks lead to the most work, so cutting the stack in the middle would be
    /// far from even.
    fn offer(&self, tasks: &mut Vec<usize>) {
        if self.requests.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |count| count.checked_sub(1)).is_ok() {
            let mut given = false;
            let offer = tasks.extract_if(.., |_| {
                given = !given;
                given
            });
            let offer = offer.collect();
            self.state.lock().offers.push(offer);
            self.changed.notify_one();
        }
    }

    /// Waits for tasks. None once no worker has any.
    fn request(&self, was_busy: bool) -> Option<Vec<usize>> {
        let mut state = self.state.lock();
        state.busy -= usize::from(was_busy);
        self.requests.fetch_add(1, Ordering::Relaxed);
        self.changed.wait_while(&mut state, |state| state.offers.is_empty() && state.busy > 0);
        let tasks = state.offers.pop();
        match tasks {
            Some(_) => state.busy += 1,
            None => drop(self.changed.notify_all()),
        }
        tasks
    }
}

/// Does independent `jobs` on up to `workers` threads.
pub fn run_all<J: Sync>(jobs: &[J], workers: usize, run: impl Fn(&J) + Sync) {
    let next = AtomicUsize::new(0);
    let serve = || {
        while let Some(job) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
            run(job);
        }
    };
    std::thread::scope(|scope| {
        (1..workers).for_each(|_| start(scope, serve));
        serve();
    });
}

/// A task is one word. Its low two bits say what it is, and each collector gives meanings to the other values.
pub const TAG_MASK: usize = 3;
/// Tags a run of array slots, which has its length in bytes above its address.
pub const RUN: usize = 2;
const RUN_LENGTH_SHIFT: u32 = 40;
/// Longer stretches of slots are cut up, which bounds the stack and lets workers share one array.
pub const LONGEST_RUN: usize = 1 << 10;
/// A run counts as this many tasks of a batch.
pub const RUN_WEIGHT: usize = 128;

pub fn push_runs(tasks: &mut Vec<usize>, slots: std::ops::Range<usize>) {
    let run = |start| LONGEST_RUN.min(slots.end - start) << RUN_LENGTH_SHIFT | start | RUN;
    tasks.extend(slots.clone().step_by(LONGEST_RUN).rev().map(run));
}

pub fn slots_of_run(task: usize) -> std::ops::Range<usize> {
    let start = task & ((1 << RUN_LENGTH_SHIFT) - 1) & !TAG_MASK;
    start..start + (task >> RUN_LENGTH_SHIFT)
}
