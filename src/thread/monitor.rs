//! Monitors, as Java sees them. `sync::monitor` has the protocol, and the argument for it.
//!
//! An object's header says only that some thread holds its monitor. That thread's lock stack says which, and how often.
//! `jit/lower/monitors.rs` has a twin of [`try_enter`] and [`try_exit`].

use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

use hashbrown::HashMap;

use super::blocking::Deadline;
use super::continuation::monitors as unmounting;
use super::events::{MONITOR_AWAITED, MonitorWait, NotificationWait};
use super::events::{MONITOR_STEP, MonitorStep};
use super::monitor_queue::{Blocking, ObjectMonitor};
use super::{Exception, Handle, LockStack, Result, Status, Thread, ThreadState, Thrown};
use crate::heap::Ref;
use crate::heap::header::LOCK_MASK;
use crate::sync::monitor::{self as protocol, INFLATED, LOCKED, Patience};

const _: () = assert!(LOCKED | INFLATED == LOCK_MASK);

/// The word to hand to the protocol.
#[inline(always)]
pub(super) fn lock_word(object: Ref<'_>) -> &AtomicU64 {
    // SAFETY: the protocol changes only its two bits, by atomic updates.
    unsafe { object.lock_word() }
}

#[inline(always)]
fn with_locks<T>(state: &ThreadState, body: impl FnOnce(&mut LockStack) -> T) -> T {
    // SAFETY: another thread uses the lock stack only while its owner is stopped, and no `body` here can stop.
    body(unsafe { &mut *state.locks.get() })
}

#[inline(always)]
pub(super) fn release(thread: &Thread, object: Ref<'_>) {
    protocol::release(ObjectMonitor { thread, object });
}

/// Marks a lock stack entry that has an older one for the same object.
pub const REENTERED: usize = 1;

fn newest_entry(locks: &[usize], object: Ref<'_>) -> Option<usize> {
    locks.iter().rposition(|entry| entry & !REENTERED == object.address())
}

/// Enters the monitor if that needs no waiting. It never allocates on the Java heap or stops at a safepoint.
#[inline]
pub fn try_enter(thread: &Thread, object: Ref<'_>) -> bool {
    let entry = if protocol::try_acquire(lock_word(object), LOCKED) {
        object.address()
    } else if holds_lock(thread, object) {
        object.address() | REENTERED
    } else {
        return false;
    };
    with_locks(thread.state(), |locks| locks.push(entry));
    true
}

/// Enters the monitor, and waits for it if needed. Collections may run meanwhile.
pub fn enter(thread: &mut Thread, object: Handle) {
    if try_enter(thread, thread.get(object)) {
        return;
    }
    announce(thread, object, MonitorStep::Contending);
    let start = MONITOR_AWAITED.has_listeners().then(Instant::now);
    if unmounting::may_block(thread) {
        unmounting::contend(thread, object, LOCKED);
    } else if !protocol::spin(lock_word(thread.get(object)), LOCKED) {
        thread.state().blocker.set(thread.get(object).address());
        thread.in_status(Status::Blocked, |thread| contend(thread, object));
    }
    with_locks(thread.state(), |locks| locks.push(thread.get(object).address()));
    announce_wait(thread, object, start, None);
    announce(thread, object, MonitorStep::Entered);
}

/// `start` is None if nobody listened when the wait began.
fn announce_wait(thread: &Thread, object: Handle, start: Option<Instant>, notification: Option<NotificationWait>) {
    if let Some(start) = start {
        MONITOR_AWAITED.listeners().for_each(|listener| listener(thread, &MonitorWait { object, start, notification }));
    }
}

fn announce(thread: &mut Thread, object: Handle, step: MonitorStep) {
    MONITOR_STEP.listeners().for_each(|listener| listener(thread, object, step));
}

/// Waits until the thread has entered the monitor of `object`, which is its blocker until then.
fn contend(thread: &mut Thread, object: Handle) {
    protocol::contend(&mut Blocking { thread, object });
    finish_entry(thread, object);
}

/// Completes an entry for which the thread may have waited.
fn finish_entry(thread: &mut Thread, object: Handle) {
    // A thread that was suspended meanwhile must not keep the monitor from the others.
    while thread.state().is_suspended() {
        release(thread, thread.get(object));
        thread.heed_suspension();
        protocol::contend(&mut Blocking { thread, object });
    }
    thread.state().blocker.set(0);
}

/// Leaves the monitor. False if the thread does not hold it. It never stops at a safepoint.
#[inline]
pub fn try_exit(thread: &Thread, object: Ref<'_>) -> bool {
    if !with_locks(thread.state(), |locks| locks.pop_if_equal(object.address())) {
        return exit_reentered_or_buried(thread, object);
    }
    release(thread, object);
    true
}

#[inline(never)]
fn exit_reentered_or_buried(thread: &Thread, object: Ref<'_>) -> bool {
    let entry = with_locks(thread.state(), |locks| newest_entry(locks, object).map(|index| locks.remove(index)));
    if entry == Some(object.address()) {
        release(thread, object);
    }
    entry.is_some()
}

/// Leaves the monitor, or throws `IllegalMonitorStateException`.
pub fn exit(thread: &mut Thread, object: Handle) -> Result<()> {
    if try_exit(thread, thread.get(object)) { Ok(()) } else { Err(not_owner(thread)) }
}

/// Enters the monitor of an object that no other thread has seen, as if that had come before the `later` newest
/// entries.
pub fn enter_belatedly(thread: &Thread, object: Ref<'_>, later: usize) {
    assert!(try_enter(thread, object), "another thread holds a new object's monitor");
    with_locks(thread.state(), |locks| {
        let place = locks.len().saturating_sub(later + 1);
        locks[place..].rotate_right(1);
    });
}

/// Undoes the thread's `count` newest entries, for frames that are lost.
pub fn exit_newest(thread: &Thread, count: usize) {
    entries(thread, thread.state()).into_iter().rev().take(count).for_each(|object| _ = try_exit(thread, object));
}

pub(super) fn exit_all(thread: &Thread) {
    for object in held_by(thread, thread.state()).into_iter().rev() {
        while try_exit(thread, object) {}
    }
}

fn not_owner(thread: &mut Thread) -> Thrown {
    thread.throw(Exception::IllegalMonitorStateException, "current thread is not owner")
}

#[inline]
pub fn holds_lock(thread: &Thread, object: Ref<'_>) -> bool {
    with_locks(thread.state(), |locks| newest_entry(locks, object).is_some())
}

pub(super) fn holds_any(thread: &Thread) -> bool {
    with_locks(thread.state(), |locks| !locks.is_empty())
}

/// The objects whose monitors `owner` holds, oldest first. `owner` is the calling thread, or is stopped.
fn held_by<'t>(observer: &'t Thread, owner: &ThreadState) -> Vec<Ref<'t>> {
    // A waiting thread keeps its entries for the monitor that it has let go of.
    let released = Ref::address_of(owner.blocked_on(observer));
    with_locks(owner, |locks| {
        let held = locks.iter().filter(|&&entry| entry & REENTERED == 0 && entry != released);
        // SAFETY: the entries are roots, and no collection can start while `observer` is borrowed.
        held.filter_map(|&entry| unsafe { Ref::from_address(entry) }).collect()
    })
}

/// One object for each time that `owner` has entered a monitor, oldest first. A waiting thread keeps its entries for
/// the monitor that it has let go of. `owner` is the calling thread, or is stopped.
pub fn entries<'t>(_observer: &'t Thread, owner: &ThreadState) -> Vec<Ref<'t>> {
    // SAFETY: the entries are roots, and no collection can start while the observer is borrowed.
    let object = |&entry: &usize| unsafe { Ref::from_address(entry & !REENTERED) };
    with_locks(owner, |locks| locks.iter().filter_map(object).collect())
}

/// Whether some thread holds the monitor at this moment.
pub fn is_held(object: Ref<'_>) -> bool {
    protocol::is_held(lock_word(object))
}

/// The owner of each monitor that one of the stopped `threads` holds, by the object's address.
pub fn owners<'s>(observer: &Thread, threads: &[&'s ThreadState]) -> HashMap<usize, &'s ThreadState> {
    let mut owners = HashMap::new();
    for &state in threads {
        owners.extend(held_by(observer, state).into_iter().map(|object| (object.address(), state)));
    }
    owners
}

/// `Object.wait`.
pub fn wait(thread: &mut Thread, object: Handle, timeout: Option<Duration>) -> Result<()> {
    if !holds_lock(thread, thread.get(object)) {
        return Err(not_owner(thread));
    }
    announce(thread, object, MonitorStep::Waiting(timeout));
    let status = if timeout.is_some() { Status::TimedWaiting } else { Status::Waiting };
    let start = MONITOR_AWAITED.has_listeners().then(Instant::now);
    let notified = !thread.is_interrupted()
        && if unmounting::may_wait(thread) {
            unmounting::await_notification(thread, object, timeout)
        } else {
            thread.in_status(status, |thread| await_notification(thread, object, Deadline::after(timeout)))
        };
    announce(thread, object, MonitorStep::Waited { has_timed_out: !notified && !thread.is_interrupted() });
    // JLS 17.2.4: a thread that was both notified and interrupted returns normally, so no notification is lost.
    let is_interrupted = !notified && thread.take_interrupt();
    let has_timed_out = timeout.is_some() && !notified && !is_interrupted;
    announce_wait(thread, object, start, Some(NotificationWait { timeout, has_timed_out }));
    if is_interrupted { Err(thread.throw_bare(Exception::InterruptedException)) } else { Ok(()) }
}

/// Lets go of the monitor, waits, and takes it back. True if the thread was notified.
fn await_notification(thread: &mut Thread, object: Handle, deadline: Deadline) -> bool {
    let state = thread.state();
    state.blocker.set(thread.get(object).address());
    let mut waiter = Blocking { thread, object };
    let mut has_spun = false;
    let notified = protocol::wait(&mut waiter, |waiter| {
        let is_over = waiter.thread.is_interrupted() || deadline.has_passed();
        if is_over {
            return Patience::GiveUp;
        }
        if !std::mem::replace(&mut has_spun, true) {
            state.control().spinner.await_briefly(&state.control().parker.signal, false);
        }
        Patience::Sleep(deadline.remaining())
    });
    state.set_status(waiter.thread, Status::Blocked);
    protocol::reacquire(&mut waiter);
    finish_entry(thread, object);
    notified
}

/// `Object.notify`.
pub fn notify(thread: &mut Thread, object: Handle) -> Result<()> {
    notify_as_owner(thread, object, 1)
}

/// `Object.notifyAll`.
pub fn notify_all(thread: &mut Thread, object: Handle) -> Result<()> {
    notify_as_owner(thread, object, usize::MAX)
}

fn notify_as_owner(thread: &mut Thread, object: Handle, limit: usize) -> Result<()> {
    if !holds_lock(thread, thread.get(object)) {
        return Err(not_owner(thread));
    }
    notify_waiters(thread, thread.get(object), limit);
    Ok(())
}

/// Notifies up to `limit` threads. The calling one holds the monitor. It never stops at a safepoint.
pub fn notify_waiters(thread: &Thread, object: Ref<'_>, limit: usize) {
    // Joining a queue gives the object a hash, so one without has never been waited on.
    if object.hash() == 0 {
        return;
    }
    let notified = protocol::notify(ObjectMonitor { thread, object }, limit);
    let is_done = notified && limit == 1;
    if !is_done && unmounting::notify(thread, object, limit) {
        protocol::promise_successor(lock_word(object));
    }
}
