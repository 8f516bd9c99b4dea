//! The compiler's threads and their work. The method that is getting hot fastest goes first.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::history::History;
use super::lower::Backend;
use super::{Effort, budget, compile, drafts};
use crate::class::Kept;
use crate::code::{Pc, RegisterCode};
use crate::heap;
use crate::thread::Thread;

/// A request whose method has not run for this long is dropped. It is made again if the method runs again.
const STALE: Duration = Duration::from_millis(100);
const MAX_WORKERS: usize = 4;
/// Another worker is started when more than this many requests are waiting for each existing one.
const BACKLOG_PER_WORKER: usize = 8;

/// A request to compile a method or, if `loop_entry` is set, one of its loops for on-stack replacement.
#[derive(Clone, Copy)]
pub struct Task<'c> {
    pub code: &'c RegisterCode,
    pub loop_entry: Option<Pc>,
}

/// Tells tasks apart: the address of the code, and the loop.
type TaskId = (usize, Option<Pc>);

impl Task<'_> {
    fn id(self) -> TaskId {
        (std::ptr::from_ref(self.code).addr(), self.loop_entry)
    }

    fn hotness(self) -> u32 {
        self.code.method().code.hotness.load(Relaxed)
    }

    fn retire(self) {
        if self.loop_entry.is_none() {
            History::of(self.code.method()).unqueue();
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Urgency {
    /// A stand-in runs in the meantime.
    Deferred,
    /// The method is being interpreted or runs as a draft, and its hotness tells how much.
    Normal,
    /// A thread waits for it, or it replaces code that is running, so that its hotness says nothing.
    Urgent,
    /// The process waits for it before it exits. No later request may overtake it.
    Last,
}

struct Waiting {
    code: Kept<RegisterCode>,
    loop_entry: Option<Pc>,
    urgency: Urgency,
    since: Instant,
    first_hotness: u32,
    /// The last change of hotness that was noticed.
    last: (u32, Instant),
}

impl Waiting {
    fn task(&self) -> Task<'_> {
        Task { code: &self.code, loop_entry: self.loop_entry }
    }
}

struct Queue {
    waiting: Vec<Waiting>,
    running: Vec<TaskId>,
    workers: usize,
}

/// Never held across a safepoint, nor while leaving a safe region.
static QUEUE: Mutex<Queue> = Mutex::new(Queue { waiting: Vec::new(), running: Vec::new(), workers: 0 });
static SUBMITTED: Condvar = Condvar::new();
static FINISHED: Condvar = Condvar::new();

impl Queue {
    fn holds(&self, task: Task) -> bool {
        self.running.contains(&task.id()) || self.waiting.iter().any(|waiting| waiting.task().id() == task.id())
    }

    /// The task's code is kept until the thread's innermost scope ends.
    fn take_hottest<'c>(&mut self, thread: &Thread<'c>) -> Option<(Task<'c>, Effort)> {
        let (now, is_filling) = (Instant::now(), crate::cache::is_filling());
        self.waiting.retain_mut(|waiting| {
            if waiting.task().hotness() != waiting.last.0 {
                waiting.last = (waiting.task().hotness(), now);
            }
            if waiting.urgency == Urgency::Deferred && waiting.task().code.method().code.compiled().is_none() {
                waiting.urgency = Urgency::Normal;
            }
            let is_stale = waiting.urgency == Urgency::Normal && now - waiting.last.1 > STALE && !is_filling;
            if is_stale {
                waiting.task().retire();
            }
            !is_stale
        });
        // The priority is the hotness gained for each microsecond of waiting. The constants give a new request a start.
        let priority = |waiting: &Waiting| {
            let gained = (waiting.task().hotness().saturating_sub(waiting.first_hotness) + 64) as f32;
            let rate = gained / ((now - waiting.since).as_micros() + 2_000) as f32;
            match waiting.urgency {
                Urgency::Deferred => rate - 1.0,
                Urgency::Normal => rate,
                Urgency::Urgent => rate + 1.0,
                Urgency::Last => f32::INFINITY,
            }
        };
        let hottest = (0..self.waiting.len())
            .max_by(|&a, &b| priority(&self.waiting[a]).total_cmp(&priority(&self.waiting[b])))?;
        let Waiting { code, loop_entry, .. } = self.waiting.swap_remove(hottest);
        let task = Task { code: code.held(thread), loop_entry };
        self.running.push(task.id());
        let backlog = self.waiting.iter().filter(|waiting| waiting.urgency != Urgency::Deferred).count();
        Some((task, drafts::effort(task, backlog)))
    }
}

fn enqueue(task: Task, urgency: Urgency) {
    let mut queue = QUEUE.lock();
    if queue.holds(task) {
        return;
    }
    let (hotness, now) = (task.hotness(), Instant::now());
    // SAFETY: `purge` drops the request before the code is freed.
    let code = unsafe { Kept::new(task.code) };
    queue.waiting.push(Waiting {
        code,
        loop_entry: task.loop_entry,
        urgency,
        since: now,
        first_hotness: hotness,
        last: (hotness, now),
    });
    SUBMITTED.notify_one();
    let most_workers =
        || heap::processor_count().saturating_sub(1).clamp(1, MAX_WORKERS).min(budget::affordable_workers());
    if queue.waiting.len() > queue.workers * BACKLOG_PER_WORKER && queue.workers < most_workers() {
        queue.workers += 1;
        drop(queue);
        if Thread::spawn_internal("CompilerThread", work).is_err() {
            // The interpreter carries on, and a later request tries again.
            let mut queue = QUEUE.lock();
            queue.workers -= 1;
            if queue.workers == 0 {
                queue.waiting.drain(..).for_each(|waiting| waiting.task().retire());
                FINISHED.notify_all();
            }
        }
    }
}

/// Queues the task for a background thread, unless it is already waiting or running.
pub fn submit(task: Task) {
    let replaces_code = task.loop_entry.is_none() && task.code.method().code.compiled().is_some();
    enqueue(task, if replaces_code { Urgency::Urgent } else { Urgency::Normal });
}

/// Like [`submit`], for a method whose draft has stayed hot. It competes with those that have no code yet.
pub fn submit_upgrade(task: Task) {
    enqueue(task, Urgency::Normal);
}

/// Like [`submit`], for a method that has a stand-in. It waits until all other requests have been served.
pub fn submit_deferred(task: Task) {
    enqueue(task, Urgency::Deferred);
}

/// Waits until the requests that have been made so far have been dealt with.
pub fn await_compilations(thread: &mut Thread) {
    thread.safe_region(|| {
        let mut queue = QUEUE.lock();
        queue.waiting.iter_mut().for_each(|waiting| waiting.urgency = Urgency::Last);
        FINISHED.wait_while(&mut queue, |queue| queue.waiting.iter().any(|waiting| waiting.urgency == Urgency::Last));
        let running = queue.running.clone();
        FINISHED.wait_while(&mut queue, |queue| queue.running.iter().any(|id| running.contains(id)));
    });
}

/// Waits until the task has been dealt with.
pub fn compile_now(thread: &mut Thread, task: Task) {
    enqueue(task, Urgency::Urgent);
    thread.safe_region(|| FINISHED.wait_while(&mut QUEUE.lock(), |queue| queue.holds(task)));
}

/// Drops the requests of classes that have died.
pub fn purge() {
    // A method outlives a dead revision of its code, and must be free to queue again.
    let is_dead = |waiting: &mut Waiting| !waiting.task().code.owner().is_alive();
    QUEUE.lock().waiting.extract_if(.., is_dead).for_each(|waiting| waiting.task().retire());
    FINISHED.notify_all();
}

fn work(thread: &mut Thread) {
    let mut backend = Backend::new();
    loop {
        thread.safe_region(|| SUBMITTED.wait_while(&mut QUEUE.lock(), |queue| queue.waiting.is_empty()));
        thread.scope(|thread| {
            let Some((task, effort)) = QUEUE.lock().take_hottest(thread) else { return };
            compile::compile(thread, backend.as_mut().map_err(|error| error.clone()), task, effort);
            task.retire();
            QUEUE.lock().running.retain(|running| *running != task.id());
        });
        FINISHED.notify_all();
    }
}
