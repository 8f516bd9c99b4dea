//! The lines about collections and safepoints.
//!
//! Log viewers choose a parser by the line that begins with `Using`, and know only the lines of HotSpot's collectors.
//! G1's fit: it too has regions, marks concurrently, and evacuates old regions in young collections.

use std::iter::zip;
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::outputs::{is_wanted, log, log_at};
use super::topics::Topic;
use crate::events::clock::{self, ProcessTimes};
use crate::heap::{self, EndedCycle, Pause, Statistics};
use crate::thread::events::{self, Collection, Safepoint};
use crate::{class, release};

/// Listens to the events whose topics are wanted now, unless that was done before.
pub fn subscribe() {
    static COLLECTIONS: Once = Once::new();
    static SAFEPOINTS: Once = Once::new();
    static EXIT: Once = Once::new();
    let per_collection = [Topic::Gc, Topic::GcStart, Topic::GcHeap, Topic::GcMetaspace, Topic::GcCpu, Topic::Safepoint];
    if per_collection.into_iter().any(is_wanted) {
        COLLECTIONS.call_once(|| {
            measure_collections();
            events::COLLECTION_ENDED.subscribe(log_collection);
            events::CYCLE_ENDED.subscribe(log_cycle);
        });
    }
    if is_wanted(Topic::Safepoint) {
        SAFEPOINTS.call_once(|| events::SAFEPOINT_ENDED.subscribe(log_safepoint));
    }
    if is_wanted(Topic::GcHeapExit) {
        EXIT.call_once(|| super::at_exit(log_exit));
    }
}

static METASPACE_BEFORE: AtomicUsize = AtomicUsize::new(0);
static TIMES_BEFORE: Mutex<ProcessTimes> = Mutex::new(ProcessTimes { user: Duration::ZERO, system: Duration::ZERO });
/// The number of the pause that has started the latest concurrent cycle, which that cycle's lines have too.
static CYCLE_NUMBER: AtomicU64 = AtomicU64::new(0);
/// Whether the current safepoint has had a collection.
static HAS_COLLECTED: AtomicBool = AtomicBool::new(false);

/// Notes from now on what [`Cost::of_this_collection`] needs to know of a collection's start.
pub fn measure_collections() {
    static SUBSCRIBED: Once = Once::new();
    let note = || {
        METASPACE_BEFORE.store(class::metaspace_usage().used, Relaxed);
        *TIMES_BEFORE.lock() = clock::process_times();
    };
    SUBSCRIBED.call_once(|| {
        // A collection may be under way already.
        note();
        events::COLLECTION_STARTING.subscribe(note);
    });
}

/// What a log says of a collection besides the heap. Sizes are in kilobytes, and times in seconds.
pub struct Cost {
    pub metaspace_before: usize,
    pub metaspace_after: usize,
    pub user: f64,
    pub system: f64,
}

impl Cost {
    /// It must be called as the collection ends.
    pub fn of_this_collection() -> Cost {
        let (before, after) = (*TIMES_BEFORE.lock(), clock::process_times());
        Cost {
            metaspace_before: METASPACE_BEFORE.load(Relaxed) >> 10,
            metaspace_after: class::metaspace_usage().used >> 10,
            user: after.user.saturating_sub(before.user).as_secs_f64(),
            system: after.system.saturating_sub(before.system).as_secs_f64(),
        }
    }
}

pub fn log_start() {
    log(Topic::Gc, format_args!("Using G1 log format for the collector of rjvm"));
    if !is_wanted(Topic::GcInit) {
        return;
    }
    let lines = [
        format!("Version: {} (rjvm {})", release::current(), env!("CARGO_PKG_VERSION")),
        format!("CPUs: {} available", heap::processor_count()),
        "Compressed Oops: Enabled (Zero based)".into(),
        format!("Heap Initial Capacity: {}M", heap::statistics().total >> 20),
        format!("Heap Max Capacity: {}M", heap::statistics().max >> 20),
        format!("Heap Region Size: {}K", heap::REGION_SIZE >> 10),
        format!("Parallel Workers: {}", heap::available_workers()),
        format!("Concurrent Workers: {}", heap::config().tuning.concurrent_threads()),
    ];
    lines.iter().for_each(|line| log(Topic::GcInit, format_args!("{line}")));
}

fn log_collection(collection: &Collection) {
    HAS_COLLECTED.store(true, Relaxed);
    let Collection { start, end, cause, before, after, .. } = collection;
    let (number, cost, pause) = (collection.number(), Cost::of_this_collection(), (*end - *start).as_secs_f64());
    let title = match collection.pause {
        Pause::Young => format!("Pause Young (Normal) ({cause})"),
        Pause::ConcurrentStart => format!("Pause Young (Concurrent Start) ({cause})"),
        Pause::Mixed => format!("Pause Young (Mixed) ({cause})"),
        Pause::Remark => "Pause Remark".into(),
        Pause::Cleanup => "Pause Cleanup".into(),
        Pause::Full => format!("Pause Full ({cause})"),
    };
    // How deep a collection goes is settled only once it runs, so this line is written late, with the right time.
    log_at(*start, Topic::GcStart, format_args!("GC({number}) {title}"));
    let line = |topic, text: std::fmt::Arguments<'_>| log_at(*end, topic, format_args!("GC({number}) {text}"));

    let parts = |heap: &Statistics| [heap.eden(), heap.survivors(), heap.old_generation()];
    for (name, (before, after)) in ["Eden", "Survivor", "Old"].into_iter().zip(zip(parts(before), parts(after))) {
        let [before, after, size] =
            [before.used, after.used, after.size].map(|bytes| bytes.div_ceil(heap::REGION_SIZE));
        line(Topic::GcHeap, format_args!("{name} regions: {before}->{after}({size})"));
    }
    let Cost { metaspace_before, metaspace_after, user, system } = cost;
    line(Topic::GcMetaspace, format_args!("Metaspace: {metaspace_before}K->{metaspace_after}K({metaspace_after}K)"));
    let (used_before, used_after, size) = (before.used >> 20, after.used >> 20, after.total >> 20);
    line(Topic::Gc, format_args!("{title} {used_before}M->{used_after}M({size}M) {:.3}ms", pause * 1e3));
    line(Topic::GcCpu, format_args!("User={user:.2}s Sys={system:.2}s Real={pause:.2}s"));
    if collection.pause == Pause::ConcurrentStart {
        CYCLE_NUMBER.store(number, Relaxed);
        line(Topic::Gc, format_args!("Concurrent Cycle"));
    }
}

fn log_cycle(&EndedCycle { start, end }: &EndedCycle) {
    let (number, milliseconds) = (CYCLE_NUMBER.load(Relaxed), (end - start).as_secs_f64() * 1e3);
    log_at(end, Topic::Gc, format_args!("GC({number}) Concurrent Cycle {milliseconds:.3}ms"));
}

fn log_safepoint(&Safepoint { requested, reached, ended }: &Safepoint) {
    static LAST_END: Mutex<Option<Instant>> = Mutex::new(None);
    let last_end = LAST_END.lock().replace(ended).unwrap_or_else(super::start_time);
    let operation = if HAS_COLLECTED.swap(false, Relaxed) { "Collection" } else { "Operation" };
    let [running, reaching, stopped, total] =
        [requested - last_end, reached - requested, ended - reached, ended - requested].map(|time| time.as_nanos());
    log(
        Topic::Safepoint,
        format_args!(
            "Safepoint \"{operation}\", Time since last: {running} ns, Reaching safepoint: {reaching} ns, \
             At safepoint: {stopped} ns, Total: {total} ns"
        ),
    );
}

/// The lines that describe the generations and the class metadata.
pub fn describe_heap(heap: &Statistics, metaspace_kilobytes: usize) -> [String; 3] {
    let sizes = |part: heap::Occupancy| format!("total {}K, used {}K", part.size >> 10, part.used >> 10);
    [
        format!(" def new generation   {}", sizes(heap.young_generation())),
        format!(" tenured generation   {}", sizes(heap.old_generation())),
        format!(" Metaspace       used {metaspace_kilobytes}K"),
    ]
}

extern "C" fn log_exit() {
    log(Topic::GcHeapExit, format_args!("Heap"));
    for line in describe_heap(&heap::statistics(), class::metaspace_usage().used >> 10) {
        log(Topic::GcHeapExit, format_args!("{line}"));
    }
    super::flush();
}
