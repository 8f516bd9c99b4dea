//! Entering and leaving a monitor, and waiting for a notification (JLS 17.1 and 17.2).
//!
//! A monitor is two bits of its object's header. `LOCKED` says that some thread holds it. Which one, and how often, is
//! that thread's own business, and is not known here. `INFLATED` says that threads may be queued for entry. They are in
//! a [`Queue`] that many monitors share, and only while they wait. Leaving clears both bits, so that is all there is to
//! deflation.
//!
//! # Why one thread at a time holds it
//!
//! A thread enters only by an atomic update that finds `LOCKED` clear and sets it, whether or not it has queued before.
//! That update acquires, and the one that clears the bit releases, so each owner sees all that the last one wrote.
//!
//! # Why no thread is left asleep before a free monitor
//!
//! While any thread is queued for entry, one of two things holds:
//!
//! 1. `LOCKED` and `INFLATED` are both set, so the owner will wake a *successor* when it leaves.
//! 2. A successor is being woken or is on its way, and will set `INFLATED` whether it enters or queues anew.
//!
//! A contender makes the first true before it joins: it sets `INFLATED`, by an update that fails unless `LOCKED` is still
//! set. It holds the queue's lock from before that update until it has joined. So an owner that sees the bit, and then
//! locks the queue, finds the contender there. Leaving turns the first into the second, and the successor turns that back.
//! Until it does, other threads come and go at the uncontended price, and wake nobody.
//!
//! # Why no notification is lost
//!
//! A waiter joins the queue before it leaves the monitor, and only an owner can notify, so the notifier finds it there.
//! Notifying wakes nobody. It marks the waiter as queued for entry and sets `INFLATED`, which makes the first case true.
//!
//! An interrupt or a time-out can end the wait at any moment. The waiter then takes itself out, under the queue's lock, and
//! that lock decides the race. If it is still waiting for a notification, no notifier has counted it, and a later one will
//! choose another thread. Otherwise it reports that it was notified (JLS 17.2.4). It may even have been made the
//! successor already, so every waiter sets `INFLATED` when it takes the monitor back.
//!
//! A thread sleeps on a [`Permit`], and tests why it waits after each wake-up, so a stale or early one does no harm.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use super::permit::Permit;
use super::primitives::{AtomicBool, AtomicU64, MutexGuard, spin_loop, spin_rounds};

pub const LOCKED: u64 = 1;
pub const INFLATED: u64 = 2;

/// The rounds of doubling pauses for which a contender spins before it queues.
const SPIN_ROUNDS: u32 = spin_rounds(7);

/// The means to wake one thread. It outlives the thread, as a wake-up may come late.
#[derive(Default)]
pub struct Parker {
    /// Makes the thread look at why it is waiting.
    pub signal: Permit,
    /// Set when the thread joins a queue, and cleared when it is made the successor.
    is_queued: AtomicBool,
}

/// A thread, as a queue holds it.
pub trait Waiter: PartialEq {
    fn parker(&self) -> &'static Parker;
}

/// One monitor, as the calling thread sees it while its object cannot move.
pub trait Monitor {
    type Waiter: Waiter;

    /// The word with [`LOCKED`] and [`INFLATED`]. Its other bits may change at any time, by atomic updates.
    fn header(&self) -> &AtomicU64;

    /// Locks the monitor's queue, which is the same one each time.
    fn queue(&self) -> MutexGuard<'_, Queue<Self::Waiter>>;

    fn caller(&self) -> Self::Waiter;

    /// Whether this is the monitor that a thread in its queue waits on or for.
    fn is_awaited_by(&self, waiter: &Self::Waiter) -> bool;

    /// Called under the queue's lock for each waiter that is notified.
    fn note_notified(&self, waiter: &Self::Waiter);

    /// Called under the queue's lock for the waiter that is made the successor, before it wakes.
    fn note_successor(&self, _waiter: &Self::Waiter) {}

    /// Called whenever a successor is due, for threads that queue elsewhere.
    fn wake_other_successor(&self);
}

/// The calling thread, with a monitor for which it may have to sleep.
pub trait Contender {
    fn monitor(&self) -> impl Monitor;

    /// Runs `sleep`, during which the object may move.
    fn block(&mut self, sleep: impl FnOnce());
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Awaiting {
    Notification,
    Entry,
}

/// Threads that wait on or for any of several monitors, oldest first.
pub struct Queue<W>(VecDeque<(W, Awaiting)>);

impl<W: Waiter> Queue<W> {
    pub const fn new() -> Queue<W> {
        Queue(VecDeque::new())
    }

    fn join(&mut self, waiter: W, awaiting: Awaiting) {
        waiter.parker().is_queued.store(true, Relaxed);
        self.0.push_back((waiter, awaiting));
    }

    /// Takes out the first thread that `is_wanted`.
    fn take(&mut self, is_wanted: impl Fn(&W, Awaiting) -> bool) -> Option<(W, Awaiting)> {
        let index = self.0.iter().position(|(waiter, awaiting)| is_wanted(waiter, *awaiting))?;
        self.0.remove(index)
    }
}

/// Sets `bits`, of which [`LOCKED`] is one, if nobody holds the monitor.
#[inline(always)]
pub fn try_acquire(header: &AtomicU64, bits: u64) -> bool {
    header.fetch_update(Acquire, Relaxed, |word| (word & LOCKED == 0).then_some(word | bits)).is_ok()
}

/// Repeats [`try_acquire`] for a short while.
pub fn spin(header: &AtomicU64, bits: u64) -> bool {
    for round in 0..SPIN_ROUNDS {
        (0..1 << round).for_each(|_| spin_loop());
        if try_acquire(header, bits) {
            return true;
        }
    }
    false
}

/// Obliges the owner to wake a successor. False if there is no owner. The caller has locked the queue that it will join.
pub fn inflate(header: &AtomicU64) -> bool {
    header.fetch_update(Relaxed, Relaxed, |word| (word & LOCKED != 0).then_some(word | INFLATED)).is_ok()
}

/// Whether some thread holds the monitor at this moment.
pub fn is_held(header: &AtomicU64) -> bool {
    header.load(Relaxed) & LOCKED != 0
}

/// Waits until the calling thread, which does not hold the monitor, has entered it.
pub fn contend(contender: &mut impl Contender) {
    acquire(contender, LOCKED);
}

fn acquire(contender: &mut impl Contender, mut bits: u64) {
    while !spin(contender.monitor().header(), bits) {
        let Some(parker) = queue_for_entry(&contender.monitor()) else { continue };
        contender.block(|| {
            while parker.is_queued.load(Acquire) {
                parker.signal.take(None);
            }
        });
        // This thread is the successor now, and others may be queued behind it.
        bits = LOCKED | INFLATED;
    }
}

/// Returns the calling thread's parker, or None if the monitor has become free.
fn queue_for_entry(monitor: &impl Monitor) -> Option<&'static Parker> {
    let mut queue = monitor.queue();
    if !inflate(monitor.header()) {
        return None;
    }
    queue.join(monitor.caller(), Awaiting::Entry);
    Some(monitor.caller().parker())
}

/// Leaves the monitor, which the calling thread holds.
#[inline(always)]
pub fn release(monitor: impl Monitor) {
    if monitor.header().fetch_and(!(LOCKED | INFLATED), Release) & INFLATED != 0 {
        wake_successor(monitor);
    }
}

#[cold]
fn wake_successor(monitor: impl Monitor) {
    let mut queue = monitor.queue();
    let successor = queue.take(|waiter, awaiting| awaiting == Awaiting::Entry && monitor.is_awaited_by(waiter));
    if let Some((waiter, _)) = successor {
        monitor.note_successor(&waiter);
        // The flag is cleared under the lock. Later, the thread may have timed out and joined a queue again.
        let parker = waiter.parker();
        parker.is_queued.store(false, Release);
        drop(queue);
        parker.signal.give();
    } else {
        drop(queue);
    }
    monitor.wake_other_successor();
}

/// What [`wait`] does next, unless a notification has come.
pub enum Patience {
    /// Sleeps for at most this long, or with None until it is signalled.
    Sleep(Option<Duration>),
    /// The thread is interrupted, or its time is up.
    GiveUp,
}

/// Leaves the monitor, which the calling thread holds, and waits. True if the thread was notified. In either case it must
/// go on to [`reacquire`]. Whoever makes `patience` give up early must give the thread's signal afterwards.
pub fn wait<C: Contender>(contender: &mut C, mut patience: impl FnMut(&C) -> Patience) -> bool {
    let parker = {
        let monitor = contender.monitor();
        monitor.queue().join(monitor.caller(), Awaiting::Notification);
        monitor.caller().parker()
    };
    release(contender.monitor());
    while parker.is_queued.load(Acquire)
        && let Patience::Sleep(timeout) = patience(contender)
    {
        contender.block(|| parker.signal.take(timeout));
    }
    let monitor = contender.monitor();
    let own_entry = monitor.queue().take(|waiter, _| *waiter == monitor.caller());
    !matches!(own_entry, Some((_, Awaiting::Notification)))
}

/// Takes the monitor back after [`wait`].
pub fn reacquire(contender: &mut impl Contender) {
    acquire(contender, LOCKED | INFLATED);
}

/// Makes up to `limit` threads wait for entry instead of a notification. False if there was none. The calling thread
/// holds the monitor.
pub fn notify(monitor: impl Monitor, limit: usize) -> bool {
    let mut notified = 0;
    for (waiter, awaiting) in &mut monitor.queue().0 {
        if notified == limit {
            break;
        }
        if *awaiting == Awaiting::Notification && monitor.is_awaited_by(waiter) {
            *awaiting = Awaiting::Entry;
            monitor.note_notified(waiter);
            notified += 1;
        }
    }
    if notified > 0 {
        promise_successor(monitor.header());
    }
    notified > 0
}

/// Makes the calling thread, which holds the monitor, wake a successor when it leaves.
pub fn promise_successor(header: &AtomicU64) {
    header.fetch_or(INFLATED, Relaxed);
}
