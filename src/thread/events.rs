//! What threads and collections tell the layers above.

use std::time::{Duration, Instant};

use super::{Control, Handle, StoppedWorld, Thread};
use crate::events::Event;
use crate::heap::{Cause, EndedCycle, Outcome, Pause, Shape, Statistics};

/// The world has been stopped for a collection, which has not changed anything yet.
pub static COLLECTION_STARTING: Event<fn()> = Event::new();

/// A collection has ended, and the world is still stopped. If it has ended a marking, the listeners unload what has
/// died.
///
/// A listener may rely on being called at that moment and no other.
pub static COLLECTED: Event<unsafe fn(&StoppedWorld, &Outcome)> = Event::new();

/// A collection and the listeners of [`COLLECTED`] are done, and the world is still stopped.
pub static COLLECTION_ENDED: Event<fn(&Collection)> = Event::new();

/// One pause for a collection.
#[derive(Clone, Copy)]
pub struct Collection {
    pub pause: Pause,
    pub cause: Cause,
    pub start: Instant,
    pub end: Instant,
    pub before: Statistics,
    pub after: Statistics,
}

impl Collection {
    /// How many collections came before it.
    pub fn number(&self) -> u64 {
        self.before.pauses()
    }

    pub fn is_full(&self) -> bool {
        self.pause == Pause::Full
    }
}

/// A concurrent cycle has ended. It is raised on a running thread.
pub static CYCLE_ENDED: Event<fn(&EndedCycle)> = Event::new();

/// All threads have been stopped, and have just been let go. No other safepoint can begin until the listeners return.
pub static SAFEPOINT_ENDED: Event<fn(&Safepoint)> = Event::new();

pub struct Safepoint {
    pub requested: Instant,
    /// When the last thread had stopped.
    pub reached: Instant,
    pub ended: Instant,
}

/// The calling thread has become one of the VM's. It has no token yet.
pub static THREAD_STARTED: Event<fn()> = Event::new();

/// The calling thread is about to leave the VM.
pub static THREAD_ENDING: Event<fn()> = Event::new();

/// The thread has waited for a monitor or on one, and holds it now.
pub static MONITOR_AWAITED: Event<fn(&Thread, &MonitorWait)> = Event::new();

pub struct MonitorWait<'s> {
    pub object: Handle<'s>,
    pub start: Instant,
    /// None if the thread only wanted to enter.
    pub notification: Option<NotificationWait>,
}

#[derive(Clone, Copy)]
pub struct NotificationWait {
    pub timeout: Option<Duration>,
    pub has_timed_out: bool,
}

/// The thread is ending the wait of the one with this control block. A monitor's queue is locked.
pub static WAKING_WAITER: Event<fn(&Thread, &'static Control, Waking)> = Event::new();

#[derive(Clone, Copy)]
pub enum Waking {
    Notification,
    /// It has left the monitor, and the waiter is next to try for it.
    Succession,
}

/// The thread has got memory for an object for which its allocation buffer had no room. The listener must not collect.
pub static ALLOCATED_SLOWLY: Event<fn(&Thread, &SlowAllocation)> = Event::new();

pub struct SlowAllocation<'c> {
    pub shape: &'c Shape,
    pub size: usize,
    /// The size of the new buffer that begins with the object. None if the object lies in no buffer.
    pub buffer_size: Option<usize>,
}

/// A continuation is about to begin, or to go on from where it yielded. The token is the continuation's.
pub static CONTINUATION_ENTERED: Event<fn(&mut Thread)> = Event::new();

/// The runtime has allocated an object for the program. No constructor has run on it, and the listener
/// may run Java.
pub static PROGRAM_ALLOCATED: Event<fn(&mut Thread, Handle)> = Event::new();

/// Comes beside [`PROGRAM_ALLOCATED`] if no bytecode asked for the object, but `clone`, reflection or JNI. If it has a
/// listener when the VM starts, compiled code leaves such allocations to the runtime.
pub static NATIVE_ALLOCATED: Event<fn(&mut Thread, Handle)> = Event::new();

/// The thread begins or ends a wait on or for the object's monitor. The listener may run Java.
pub static MONITOR_STEP: Event<fn(&mut Thread, Handle, MonitorStep)> = Event::new();

#[derive(Clone, Copy)]
pub enum MonitorStep {
    Contending,
    Entered,
    /// With the timeout, if there is one.
    Waiting(Option<Duration>),
    Waited {
        has_timed_out: bool,
    },
}

/// The thread is about to throw `OutOfMemoryError` with this message.
pub static OUT_OF_MEMORY: Event<fn(&mut Thread, &str)> = Event::new();
