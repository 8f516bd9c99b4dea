//! Deciding which thread initialises a class, and making the others wait for it (JVMS 5.5).
//!
//! A class's [`State`] only ever advances. Any thread may read it at any time. From `Initializing` on it changes only under
//! the lock of the class's record, which names the initialising thread and keeps the reason for a failure.
//!
//! # Why an initialiser runs once
//!
//! A thread claims the class under that lock, and only if it has not reached `Initializing`. Linking takes no lock, but it
//! replaces nothing except `Loaded`, so a slow linker cannot make a claimed class free again. The claimant finds itself in
//! the record if it comes back through recursion, and goes on without waiting.
//!
//! # Why a thread that goes on sees the static fields
//!
//! The claimant releases the final state after the initialiser has ended, and every reader acquires the state. So the test
//! for `Initialized` needs no lock. The failure is written in the same hold of the lock as `Erroneous`, so a thread that
//! reads the record sees either a claimant or the outcome.
//!
//! # Why no waiter is forgotten
//!
//! A waiter tests the state under the lock of the [`WaitingRoom`], and lets go of that only by falling asleep. The claimant
//! takes the same lock after it has set the final state. If it gets there first, the waiter sees that state. Otherwise the
//! waiter is asleep by then, and is woken.
//!
//! No lock is held while an initialiser runs or a thread is stopped. Two threads whose initialisers each need the other's
//! class wait for ever, as the specification has it.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use super::primitives::{AtomicU8, Condvar, Mutex, constructor};

/// The stages of a class's life, in order. It ends in one of the last two.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum State {
    Loaded,
    Linked,
    Initializing,
    Erroneous,
    Initialized,
}

/// The thread that needs a class initialised.
pub trait Requester {
    type Error;

    /// Tells threads apart.
    fn key(&self) -> usize;

    /// The last chance to fail without making the class erroneous. No lock is held.
    fn prepare_to_claim(&mut self) -> Result<(), Self::Error>;

    /// Runs `sleep`, which waits for another thread.
    fn block(&mut self, sleep: impl FnOnce());
}

/// What a thread that needs a class is to do.
#[derive(Debug, PartialEq, Eq)]
pub enum Turn {
    /// Initialise it, and then call [`Progress::settle`].
    Initialize,
    /// Use it. It is initialised, or this very thread is initialising it.
    Proceed,
    /// Throw, because an earlier attempt failed for this reason.
    Fail(Box<str>),
}

/// Threads seldom wait for an initialiser, so all that do share one condition.
pub struct WaitingRoom {
    lock: Mutex<()>,
    settled: Condvar,
}

impl WaitingRoom {
    constructor! {
        pub fn new() -> WaitingRoom {
            WaitingRoom { lock: Mutex::new(()), settled: Condvar::new() }
        }
    }
}

#[derive(Clone)]
enum Record {
    /// Nobody has begun, or the class is initialised.
    Empty,
    /// The [`Requester::key`] of the thread that is initialising the class.
    Claimed(usize),
    Failed(Box<str>),
}

/// How far one class has come.
pub struct Progress {
    state: AtomicU8,
    record: Mutex<Record>,
}

impl Progress {
    pub fn new(state: State) -> Progress {
        Progress { state: AtomicU8::new(state as u8), record: Mutex::new(Record::Empty) }
    }

    #[inline]
    pub fn has_reached(&self, state: State) -> bool {
        self.state.load(Acquire) >= state as u8
    }

    /// Several threads may link a class at once. Losing that race, even to an initialiser, is as good as winning it.
    /// Of threads that race, only the first gets true.
    pub fn mark_linked(&self) -> bool {
        self.state.compare_exchange(State::Loaded as u8, State::Linked as u8, AcqRel, Acquire).is_ok()
    }

    /// Waits until no other thread is initialising the class, which is linked.
    pub fn await_turn<R: Requester>(&self, room: &WaitingRoom, requester: &mut R) -> Result<Turn, R::Error> {
        loop {
            let record = self.record.lock().clone();
            match record {
                Record::Claimed(key) if key == requester.key() => return Ok(Turn::Proceed),
                Record::Claimed(_) => requester.block(|| self.await_outcome(room)),
                Record::Failed(failure) => return Ok(Turn::Fail(failure)),
                Record::Empty if self.has_reached(State::Initialized) => return Ok(Turn::Proceed),
                Record::Empty => {
                    requester.prepare_to_claim()?;
                    if self.claim(requester.key()) {
                        return Ok(Turn::Initialize);
                    }
                }
            }
        }
    }

    fn claim(&self, key: usize) -> bool {
        let mut record = self.record.lock();
        let is_free = !self.has_reached(State::Initializing);
        if is_free {
            *record = Record::Claimed(key);
            self.state.store(State::Initializing as u8, Release);
        }
        is_free
    }

    fn await_outcome(&self, room: &WaitingRoom) {
        room.settled.wait_while(&mut room.lock.lock(), |()| !self.has_reached(State::Erroneous));
    }

    /// Ends the initialisation. An error is what later attempts are told.
    pub fn settle(&self, room: &WaitingRoom, outcome: Result<(), Box<str>>) {
        let mut record = self.record.lock();
        let state = if outcome.is_ok() { State::Initialized } else { State::Erroneous };
        *record = outcome.err().map_or(Record::Empty, Record::Failed);
        self.state.store(state as u8, Release);
        drop(record);
        let _room = room.lock.lock();
        room.settled.notify_all();
    }
}
