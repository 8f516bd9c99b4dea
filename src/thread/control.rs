//! The part of a thread that other threads may touch at any time.
//!
//! Blocks are reused but never freed, so a stale `Thread.eetop` causes at worst a spurious wake-up.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU64};
use std::time::Duration;

use parking_lot::Mutex;

use super::ThreadState;
use super::spinning::Spinner;
use crate::sync::monitor::Parker;
use crate::sync::permit::Permit;

static UNUSED: Mutex<Vec<&'static Control>> = Mutex::new(Vec::new());
static ALLOCATED_BY_ENDED: AtomicU64 = AtomicU64::new(0);

/// How often, and for how long in all, a thread has been in some state.
#[derive(Default)]
pub struct Tally {
    count: AtomicU64,
    nanoseconds: AtomicU64,
}

impl Tally {
    pub fn count(&self) -> u64 {
        self.count.load(Relaxed)
    }

    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.load(Relaxed))
    }

    pub(super) fn begin(&self) {
        self.count.store(self.count() + 1, Relaxed);
    }

    pub(super) fn end(&self, time: Duration) {
        self.nanoseconds.store((self.time() + time).as_nanos() as u64, Relaxed);
    }

    fn reset(&self) {
        self.count.store(0, Relaxed);
        self.reset_time();
    }

    pub fn reset_time(&self) {
        self.nanoseconds.store(0, Relaxed);
    }
}

/// A thread's *control block*: its means of being woken, and the figures that monitoring reads.
#[derive(Default)]
#[repr(align(64))]
pub struct Control {
    /// The permit of `LockSupport.park`.
    pub(super) parking: Permit,
    /// Wakes the thread from a sleep or a monitor's queue.
    pub(super) parker: Parker,
    pub(super) spinner: Spinner,
    /// Bytes taken from the heap, the unused part of the allocation buffer included.
    pub(super) taken: AtomicU64,
    /// The part of those that had been used when the thread last took a buffer, gave one up or began to wait.
    pub(super) allocated: AtomicU64,
    /// The thread's state while that is in the list of threads, under whose lock this is read and written.
    pub(super) state: AtomicPtr<ThreadState>,
    /// The thread that was last seen to hold the monitor which this one waits for. It is only a hint of whom to ask.
    pub last_monitor_owner: Mutex<Option<&'static Control>>,
    /// The name of the class that the thread waits for another to initialise.
    pub awaited_class: Mutex<Option<String>>,
    /// Whether the thread is in a safe region of the VM's own, as it is while it waits.
    pub(super) is_in_safe_region: AtomicBool,
    cpu_clock: AtomicI32,
    os_id: AtomicI32,
    /// Counts the waits to enter a monitor.
    pub blocked: Tally,
    /// Counts sleeps, parks and waits for a notification.
    pub waited: Tally,
}

impl Control {
    pub(super) fn acquire() -> &'static Control {
        UNUSED.lock().pop().unwrap_or_else(|| Box::leak(Box::default()))
    }

    pub(super) fn release(&'static self) {
        self.state.store(std::ptr::null_mut(), Relaxed);
        self.parking.try_take();
        ALLOCATED_BY_ENDED.fetch_add(self.allocated.swap(0, Relaxed), Relaxed);
        self.taken.store(0, Relaxed);
        self.cpu_clock.store(0, Relaxed);
        self.blocked.reset();
        self.waited.reset();
        UNUSED.lock().push(self);
    }

    /// Ties the block to the calling OS thread.
    pub(super) fn adopt(&self) {
        let mut clock = 0;
        // SAFETY: the calling thread is alive, and `clock` is writable.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        self.cpu_clock.store(clock, Relaxed);
        // SAFETY: `gettid` has no preconditions.
        self.os_id.store(unsafe { libc::gettid() }, Relaxed);
    }

    /// The number by which the operating system knows the thread.
    pub fn os_id(&self) -> i32 {
        self.os_id.load(Relaxed)
    }

    pub fn unpark(&self) {
        self.parking.give();
    }

    /// Wakes the thread so that it sees its `interrupted` field, which the caller has set.
    pub fn interrupt(&self) {
        self.parking.give();
        self.parker.signal.give();
    }

    /// Bytes that the thread has allocated. The figure never falls, and lags by at most one allocation buffer.
    pub fn allocated_bytes(&self) -> u64 {
        self.allocated.load(Relaxed)
    }

    /// The processor time that the thread has used, if it is running.
    pub fn cpu_time(&self) -> Option<Duration> {
        Control::read_clock(self.cpu_clock.load(Relaxed))
    }

    /// The part of [`Control::cpu_time`] that was spent in user mode.
    pub fn user_time(&self) -> Option<Duration> {
        // In Linux's ID of a thread's clock, the two low bits choose what it counts.
        const USER_MODE: i32 = 1;
        let clock = Some(self.cpu_clock.load(Relaxed)).filter(|&clock| clock != 0)?;
        // That clock advances by whole ticks, so it can run ahead of the exact one.
        Some(Control::read_clock(clock & !3 | USER_MODE)?.min(self.cpu_time()?))
    }

    pub(super) fn allocated_by_ended_threads() -> u64 {
        ALLOCATED_BY_ENDED.load(Relaxed)
    }

    fn read_clock(clock: libc::clockid_t) -> Option<Duration> {
        Some(clock).filter(|&clock| clock != 0).and_then(crate::events::clock::read_clock)
    }
}
