//! A record of recent collections and of the pools' peaks. It is kept from the start, because a program may ask about
//! collections that came before it first looked at a bean.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::pools::{Manager, Pool, Sample};
use crate::class::{self, MetaspaceUsage};
use crate::heap::{Cause, Pause};
use crate::jit::monitoring::{self, CodeUsage};
use crate::thread::events::{self, Collection};

/// One collection.
#[derive(Clone, Copy)]
pub struct Record {
    pub collector: Manager,
    pub cause: Cause,
    pub start: Instant,
    pub end: Instant,
    pub before: Sample,
    pub after: Sample,
}

/// A reader that falls this far behind misses the oldest collections.
const QUEUE_LIMIT: usize = 1024;

struct History {
    /// The pools outside the heap, as they were when the current collection started.
    at_start: Option<(MetaspaceUsage, CodeUsage)>,
    last: [Option<Record>; Manager::ALL.len()],
    /// The most that each pool has held at the start or the end of a collection.
    peaks: [usize; Pool::ALL.len()],
    unread: Option<VecDeque<Record>>,
    /// Whether the reader is to return although there is no collection.
    is_woken: bool,
}

/// The lock is never held across a safepoint.
static HISTORY: Mutex<History> = Mutex::new(History {
    at_start: None,
    last: [None; Manager::ALL.len()],
    peaks: [0; Pool::ALL.len()],
    unread: None,
    is_woken: false,
});
static CHANGED: Condvar = Condvar::new();

pub fn subscribe() {
    events::COLLECTION_STARTING.subscribe(|| {
        let pools = (class::metaspace_usage(), monitoring::code_usage());
        HISTORY.lock().at_start = Some(pools);
    });
    events::COLLECTION_ENDED.subscribe(record);
}

fn record(&Collection { pause, cause, start, end, before, after }: &Collection) {
    let after = Sample::with(after);
    let mut history = HISTORY.lock();
    let (metaspace, code) = history.at_start.take().expect("a collection starts before it ends");
    let before = Sample { heap: before, metaspace, code };
    for (peak, pool) in history.peaks.iter_mut().zip(Pool::ALL) {
        *peak = pool.usage(&before).used.max(pool.usage(&after).used).max(*peak);
    }
    let collector = match pause {
        Pause::Full => Manager::Full,
        Pause::Remark | Pause::Cleanup => Manager::Concurrent,
        Pause::Young | Pause::ConcurrentStart | Pause::Mixed => Manager::Young,
    };
    let record = Record { collector, cause, start, end, before, after };
    history.last[collector as usize] = Some(record);
    if let Some(unread) = &mut history.unread {
        if unread.len() == QUEUE_LIMIT {
            unread.pop_front();
        }
        unread.push_back(record);
        CHANGED.notify_one();
    }
}

pub fn last(collector: Manager) -> Option<Record> {
    HISTORY.lock().last[collector as usize]
}

/// The most bytes that the pool has held. A pool of the heap may hold more now.
pub fn peak(pool: Pool) -> usize {
    match pool {
        Pool::Classes => class::metaspace_usage().peak,
        Pool::Code => monitoring::code_usage().peak,
        _ => HISTORY.lock().peaks[pool as usize],
    }
}

pub fn reset_peak(pool: Pool) {
    match pool {
        Pool::Classes => class::reset_metaspace_peak(),
        Pool::Code => monitoring::reset_code_peak(),
        _ => HISTORY.lock().peaks[pool as usize] = 0,
    }
}

/// Keeps collections for [`await_next`] from now on. True only for the first caller.
pub fn start_queueing() -> bool {
    let unread = &mut HISTORY.lock().unread;
    let is_first = unread.is_none();
    unread.get_or_insert_default();
    is_first
}

/// Makes the current or the next call of [`await_next`] return.
pub fn wake_reader() {
    HISTORY.lock().is_woken = true;
    CHANGED.notify_one();
}

/// Waits for the next queued collection. None after the timeout, or after [`wake_reader`]. It blocks, so the caller
/// must be in a safe region.
pub fn await_next(timeout: Option<Duration>) -> Option<Record> {
    let mut history = HISTORY.lock();
    let is_idle = |history: &mut History| !history.is_woken && history.unread.as_ref().is_none_or(VecDeque::is_empty);
    match timeout {
        Some(timeout) => _ = CHANGED.wait_while_for(&mut history, is_idle, timeout),
        None => CHANGED.wait_while(&mut history, is_idle),
    }
    let next = history.unread.as_mut().and_then(VecDeque::pop_front);
    history.is_woken &= next.is_some();
    next
}
