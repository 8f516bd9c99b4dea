//! The processor load of each thread: at intervals, and as the thread ends, so that a short-lived one is not missed.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Source;
use super::periodic::Rows;
use crate::heap::{self, Ref};
use crate::jdk::events::{RUN_BEGINNING, RUN_ENDED};
use crate::recorder::encoding::{Fields, fields};
use crate::recorder::event::EventType;
use crate::recorder::{clock, threads};
use crate::thread::{Control, Result, Thread};

static LOAD: EventType = EventType::new("jdk.ThreadCPULoad");

pub(super) static SOURCES: [Source; 1] = [Source::new(&[&LOAD], || {
    RUN_BEGINNING.subscribe(|thread| _ = thread.object().filter(|_| LOAD.is_enabled()).map(|own| advance(thread, own)));
    RUN_ENDED.subscribe(record_last_load);
})];

/// What a thread's clocks showed at some moment.
#[derive(Clone, Copy)]
struct Reading {
    moment: Instant,
    all: Duration,
    user: Duration,
}

/// By the IDs of the threads.
static LAST_READINGS: Mutex<BTreeMap<i64, Reading>> = Mutex::new(BTreeMap::new());

pub fn begin_recording(thread: &mut Thread) {
    LAST_READINGS.lock().clear();
    // With no earlier reading there are no loads, and nothing can fail.
    let _ = of_all_threads(thread);
}

/// Takes a new reading, and gives the load since the last. Each figure is a share of all the processors that the VM may
/// use. None for a thread that was idle.
fn advance(thread: &Thread, object: Ref<'_>) -> Option<Fields<'static>> {
    const LEAST_TIME: Duration = Duration::from_millis(1);
    let id = threads::java_id(object);
    let (all, user) = Control::with_id(id, |it| it.cpu_time().zip(it.user_time()))??;
    let moment = Instant::now();
    let before = LAST_READINGS.lock().insert(id, Reading { moment, all, user })?;
    let all = all.saturating_sub(before.all);
    let user = user.saturating_sub(before.user).min(all);
    let capacity = (moment - before.moment).max(all).as_secs_f64() * heap::processor_count() as f64;
    (all >= LEAST_TIME && !threads::is_excluded(object)).then(|| {
        fields![
            "eventThread" => threads::of(thread, object),
            "user" => user.as_secs_f64() / capacity,
            "system" => (all - user).as_secs_f64() / capacity,
        ]
    })
}

fn record_last_load(thread: &Thread) {
    let Some(own) = thread.object() else { return };
    if let Some(values) = LOAD.is_enabled().then(|| advance(thread, own)).flatten() {
        LOAD.record(thread, clock::now(), || values);
    }
    LAST_READINGS.lock().remove(&threads::java_id(own));
}

pub fn of_all_threads(thread: &mut Thread) -> Result<Rows> {
    let live = thread.all_java_threads();
    let ids = hashbrown::HashSet::<_>::from_iter(live.iter().map(|&handle| threads::java_id(thread.get(handle))));
    let rows = live.into_iter().filter_map(|handle| advance(thread, thread.get(handle))).collect();
    // A thread may have been read just after its last load.
    LAST_READINGS.lock().retain(|id, _| ids.contains(id));
    Ok(rows)
}
