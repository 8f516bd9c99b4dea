//! Where the run's processor time goes, and how often things happen: the figures behind `--stats`.
//!
//! Until [`open`] is called nothing is recorded, and each call costs one load.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use parking_lot::Mutex;

#[derive(Clone, Copy, Debug)]
pub enum Activity {
    Loading,
    Verifying,
    Compiling,
    Collecting,
}

static IS_OPEN: AtomicBool = AtomicBool::new(false);
static NANOSECONDS: [AtomicU64; 4] = [const { AtomicU64::new(0) }; 4];
static EVENTS: Mutex<BTreeMap<String, u64>> = Mutex::new(BTreeMap::new());

thread_local! {
    /// What the thread is doing, and what its clock showed when it began.
    static CURRENT: Cell<Option<(Activity, Duration)>> = const { Cell::new(None) };
}

pub fn open() {
    IS_OPEN.store(true, Relaxed);
}

/// Charges the thread's time to an activity until it is dropped, except for that of the spans within it.
#[must_use]
pub struct Span {
    outer: Option<Activity>,
}

impl Activity {
    pub fn begin(self) -> Option<Span> {
        IS_OPEN.load(Relaxed).then(|| Span { outer: switch_to(Some(self)) })
    }

    pub fn total(self) -> Duration {
        Duration::from_nanos(NANOSECONDS[self as usize].load(Relaxed))
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        switch_to(self.outer);
    }
}

fn switch_to(activity: Option<Activity>) -> Option<Activity> {
    let now = thread_time();
    let (previous, since) = CURRENT.replace(activity.map(|activity| (activity, now)))?;
    NANOSECONDS[previous as usize].fetch_add(now.saturating_sub(since).as_nanos() as u64, Relaxed);
    Some(previous)
}

/// Counts one occurrence of what `event` names.
pub fn count(event: impl FnOnce() -> String) {
    if IS_OPEN.load(Relaxed) {
        *EVENTS.lock().entry(event()).or_default() += 1;
    }
}

pub fn events() -> BTreeMap<String, u64> {
    EVENTS.lock().clone()
}

/// None if there is no such clock, as when its thread has ended.
pub fn read_clock(clock: libc::clockid_t) -> Option<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    let exists = unsafe { libc::clock_gettime(clock, &mut time) } == 0;
    exists.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

/// The processor time that the calling thread has used.
pub fn thread_time() -> Duration {
    read_clock(libc::CLOCK_THREAD_CPUTIME_ID).unwrap_or_default()
}

/// The processor time that all threads have used.
pub fn process_time() -> Duration {
    read_clock(libc::CLOCK_PROCESS_CPUTIME_ID).unwrap_or_default()
}
