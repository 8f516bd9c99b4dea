//! The events that this module announces, and that the diagnostics listen to.

use std::time::Instant;

use crate::events::Event;
use crate::thread::continuation::Pinned;
use crate::thread::{Handle, Result, Thread};

/// The options are known and the heap exists, but no class has been loaded. A listener fails with a message for the
/// user.
pub static STARTING: Event<fn() -> std::result::Result<(), String>> = Event::new();

/// The process has got `SIGQUIT`.
pub static QUIT_SIGNAL: Event<fn(&mut Thread) -> Result<()>> = Event::new();

/// The thread is about to start the platform thread that has this `java.lang.Thread`.
pub static SPAWNING: Event<fn(&Thread, Handle)> = Event::new();

/// A thread that Java has started is about to call its `run` method.
pub static RUN_BEGINNING: Event<fn(&Thread)> = Event::new();

/// A platform thread has done its work, and is about to leave its group.
pub static RUN_ENDED: Event<fn(&Thread)> = Event::new();

/// The thread is back from `Unsafe.park`, which it called at that moment.
pub static PARKED: Event<fn(&Thread, Instant, ParkLimit)> = Event::new();

#[derive(Clone, Copy)]
pub enum ParkLimit {
    None,
    Nanoseconds(i64),
    /// In milliseconds since 1970.
    Deadline(i64),
}

/// The thread is back from `Thread.sleep`, which it called at that moment for so many milliseconds. Releases whose
/// library records sleeps itself do not raise this.
pub static SLEPT: Event<fn(&Thread, Instant, i64)> = Event::new();

/// A virtual thread could not leave its carrier.
pub static YIELD_REFUSED: Event<fn(Pinned)> = Event::new();

/// A virtual thread has blocked its carrier since the last [`YIELD_REFUSED`], in the operation that the text names.
pub static BLOCKED_WHILE_PINNED: Event<fn(&Thread, &str)> = Event::new();

/// `System.gc`, which was called at that moment, has collected.
pub static COLLECTED_ON_REQUEST: Event<fn(&Thread, Instant)> = Event::new();

/// The shutdown hooks are about to run, or the process to halt, for the reason that the text gives.
pub static SHUTTING_DOWN: Event<fn(&Thread, &str)> = Event::new();

/// The VM has come to a stage of its life. The listener may run Java, as far as that works yet.
pub static STAGE_REACHED: Event<fn(&mut Thread, Stage)> = Event::new();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// The core classes are loaded, and no Java code has run.
    CoreLoaded,
    ModulesStarted,
    /// The VM has booted.
    Live,
    /// The shutdown hooks have run, and the process is about to end.
    Dying,
}

/// Something has happened to the calling `java.lang.Thread`. The listener may run Java.
pub static JAVA_THREAD: Event<fn(&mut Thread, ThreadStep)> = Event::new();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ThreadStep {
    Started,
    Ending,
    VirtualStarted,
    VirtualEnding,
    /// It is about to throw `OutOfMemoryError`, because it could not start another thread.
    FailedToSpawn,
}

pub(super) fn reach(thread: &mut Thread, stage: Stage) {
    STAGE_REACHED.listeners().for_each(|listener| listener(thread, stage));
}

pub(super) fn announce(thread: &mut Thread, step: ThreadStep) {
    JAVA_THREAD.listeners().for_each(|listener| listener(thread, step));
}
