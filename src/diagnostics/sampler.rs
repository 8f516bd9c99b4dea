//! The one sampler, which serves `--profile`, `--stats` and Flight Recorder.
//!
//! Its thread sleeps until a client is due, picks the threads that the client wants, and shows it their stacks during a
//! handshake. Threads that wait are never stopped. A running thread stops at its next poll, so a method without a
//! loop, or whose loop has lost its poll, is counted to a caller.

use std::io;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::thread::safepoint::{self, Occupation};
use crate::thread::{Control, Thread, ThreadState};

/// Which threads a client wants to see.
#[derive(Clone, Copy)]
pub enum Wanted {
    /// Those that run Java.
    Running,
    /// Those that are in C code, busy or not.
    Native,
    /// Those that use a processor, for Java or for C code.
    Busy,
}

pub struct Client {
    pub wanted: Wanted,
    /// The most threads in one round. If there are more, they take turns.
    pub limit: usize,
    /// Gets the state that a stopped thread runs in.
    pub take: fn(&Thread, &ThreadState),
}

struct Subscription {
    client: &'static Client,
    period: Duration,
    due: Instant,
    /// How many threads have had their turn.
    turn: usize,
}

struct Schedule {
    subscriptions: Vec<Subscription>,
    has_thread: bool,
}

/// Never held across a safepoint.
static SCHEDULE: Mutex<Schedule> = Mutex::new(Schedule { subscriptions: Vec::new(), has_thread: false });
static CHANGED: Condvar = Condvar::new();

impl Client {
    /// Sets the time between the client's rounds. None ends them.
    pub fn set_period(&'static self, period: Option<Duration>) -> io::Result<()> {
        let mut schedule = SCHEDULE.lock();
        schedule.subscriptions.retain(|subscription| !std::ptr::eq(subscription.client, self));
        let Some((period, due)) = period.and_then(|period| Some((period, Instant::now().checked_add(period)?))) else {
            return Ok(());
        };
        if !schedule.has_thread {
            Thread::spawn_internal("sampler", run)?;
            schedule.has_thread = true;
        }
        schedule.subscriptions.push(Subscription { client: self, period, due, turn: 0 });
        CHANGED.notify_one();
        Ok(())
    }

    fn sample(&self, thread: &mut Thread, turn: usize) {
        let mut chosen = safepoint::survey(thread);
        chosen.retain(|&(control, occupation)| match self.wanted {
            Wanted::Running => occupation == Occupation::Running,
            Wanted::Native => occupation == Occupation::Native,
            Wanted::Busy => occupation == Occupation::Running || occupation == Occupation::Native && is_busy(control),
        });
        if chosen.is_empty() {
            return;
        }
        let in_turn = chosen.iter().cycle().skip(turn % chosen.len()).take(chosen.len().min(self.limit));
        let controls = Vec::from_iter(in_turn.map(|&(control, _)| control));
        safepoint::handshake(thread, &controls, |thread, states| {
            states.iter().for_each(|state| (self.take)(thread, state.active()));
        });
    }
}

/// Whether the thread is on a processor at this moment, so that its clock advances.
fn is_busy(control: &Control) -> bool {
    let before = control.cpu_time();
    before < control.cpu_time()
}

fn run(thread: &mut Thread) {
    loop {
        let (client, turn) = thread.safe_region(await_round);
        thread.scope(|thread| client.sample(thread, turn));
    }
}

fn await_round() -> (&'static Client, usize) {
    let mut schedule = SCHEDULE.lock();
    loop {
        let now = Instant::now();
        match schedule.subscriptions.iter_mut().min_by_key(|subscription| subscription.due) {
            None => CHANGED.wait(&mut schedule),
            Some(&mut Subscription { due, .. }) if due > now => _ = CHANGED.wait_until(&mut schedule, due),
            Some(next) => {
                // Rounds that were missed, as during a collection, are not made up for.
                next.due = Some(next.due + next.period).filter(|&due| due > now).unwrap_or(now + next.period);
                next.turn = next.turn.wrapping_add(next.client.limit);
                return (next.client, next.turn);
            }
        }
    }
}
