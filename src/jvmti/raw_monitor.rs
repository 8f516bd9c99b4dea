//! Raw monitors: the locks of agents, which work on any thread and in any phase.
//!
//! A thread waits for one in the mode that it is in, which is safe unless the VM has called the agent with the world
//! stopped. A suspended thread does not take one, so it cannot keep the thread that would resume it from doing so.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard, RwLock};

use super::interface::{Env, Error, Out, Outcome, Text};
use crate::thread::{Control, Thread, ThreadState};

#[derive(Default)]
struct RawMonitor {
    state: Mutex<State>,
    released: Condvar,
}

#[derive(Default)]
struct State {
    owner: Option<libc::pthread_t>,
    entries: usize,
    waiters: VecDeque<Arc<Waiter>>,
}

struct Waiter {
    is_notified: AtomicBool,
    waker: Waker,
}

enum Waker {
    /// An interrupt wakes such a thread too.
    Java(&'static Control),
    Other(std::thread::Thread),
}

/// By their IDs, which are never used again.
static MONITORS: RwLock<BTreeMap<usize, Arc<RawMonitor>>> = RwLock::new(BTreeMap::new());

fn find(id: usize) -> Outcome<Arc<RawMonitor>> {
    MONITORS.read().get(&id).cloned().ok_or(Error::InvalidMonitor)
}

fn caller() -> Option<libc::pthread_t> {
    // SAFETY: it has no preconditions.
    Some(unsafe { libc::pthread_self() })
}

/// Shows the calling thread's state, if that is a Java thread in native code.
fn with_java_state<T>(look: impl FnOnce(&ThreadState) -> T) -> Option<T> {
    // SAFETY: the state is not kept.
    unsafe { ThreadState::current() }.filter(|state| state.is_safe()).map(look)
}

fn in_vm<T>(body: impl FnOnce(&mut Thread) -> T) -> Option<T> {
    // SAFETY: the state is the calling thread's, which is in native code and so holds no `Ref`.
    with_java_state(|state| unsafe { state.reenter(body) })
}

impl RawMonitor {
    fn as_owner(&self) -> Outcome<MutexGuard<'_, State>> {
        Some(self.state.lock()).filter(|state| state.owner == caller()).ok_or(Error::NotMonitorOwner)
    }

    fn acquire(&self, entries: usize) {
        loop {
            let mut state = self.state.lock();
            self.released.wait_while(&mut state, |state| state.owner.is_some());
            if with_java_state(ThreadState::is_suspended) != Some(true) {
                (state.owner, state.entries) = (caller(), entries);
                return;
            }
            self.release(state);
            in_vm(|thread| thread.heed_suspension());
        }
    }

    fn release(&self, mut state: MutexGuard<'_, State>) {
        state.owner = None;
        self.released.notify_one();
    }
}

pub fn create(_: Env, name: Text, id: Out<usize>) -> Outcome {
    static NEXT: AtomicUsize = AtomicUsize::new(1 << 16);
    name.to_vec()?;
    let new = NEXT.fetch_add(1, Relaxed);
    id.set(new)?;
    MONITORS.write().insert(new, Arc::default());
    Ok(())
}

pub fn destroy(_: Env, id: usize) -> Outcome {
    let monitor = find(id)?;
    let state = monitor.state.lock();
    Error::NotMonitorOwner.unless(state.owner.is_none() || state.owner == caller())?;
    monitor.release(state);
    MONITORS.write().remove(&id);
    Ok(())
}

pub fn enter(_: Env, id: usize) -> Outcome {
    let monitor = find(id)?;
    match monitor.as_owner() {
        Ok(mut state) => state.entries += 1,
        Err(_) => monitor.acquire(1),
    }
    Ok(())
}

pub fn exit(_: Env, id: usize) -> Outcome {
    let monitor = find(id)?;
    let mut state = monitor.as_owner()?;
    state.entries -= 1;
    if state.entries == 0 {
        monitor.release(state);
    }
    Ok(())
}

pub fn wait(_: Env, id: usize, milliseconds: i64) -> Outcome {
    let monitor = find(id)?;
    let waker = with_java_state(|state| Waker::Java(state.control()));
    let waker = waker.unwrap_or_else(|| Waker::Other(std::thread::current()));
    let waiter = Arc::new(Waiter { is_notified: AtomicBool::new(false), waker });
    let mut state = monitor.as_owner()?;
    let entries = state.entries;
    state.waiters.push_back(Arc::clone(&waiter));
    monitor.release(state);

    let timeout = (milliseconds > 0).then(|| Duration::from_millis(milliseconds as u64));
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    while !waiter.is_notified.load(Acquire) && in_vm(|thread| thread.is_interrupted()) != Some(true) {
        match (&waiter.waker, deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))) {
            (_, Some(Duration::ZERO)) => break,
            (Waker::Java(control), remaining) => control.await_signal(remaining),
            (Waker::Other(_), Some(remaining)) => std::thread::park_timeout(remaining),
            (Waker::Other(_), None) => std::thread::park(),
        }
    }
    monitor.state.lock().waiters.retain(|other| !Arc::ptr_eq(other, &waiter));
    monitor.acquire(entries);
    Error::Interrupt.unless(in_vm(|thread| thread.take_interrupt()) != Some(true))
}

pub fn notify<const MOST: usize>(_: Env, id: usize) -> Outcome {
    let monitor = find(id)?;
    let mut state = monitor.as_owner()?;
    let count = state.waiters.len().min(MOST);
    for waiter in state.waiters.drain(..count) {
        waiter.is_notified.store(true, Release);
        match &waiter.waker {
            Waker::Java(control) => control.signal(),
            Waker::Other(thread) => thread.unpark(),
        }
    }
    Ok(())
}
