//! The events of collections and safepoints.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::Source;
use crate::class;
use crate::events::clock::{ProcessTimes, process_times};
use crate::heap::Pause;
use crate::heap::address_space::HEAP;
use crate::jdk::events::COLLECTED_ON_REQUEST;
use crate::recorder::clock;
use crate::recorder::encoding::fields;
use crate::recorder::event::EventType;
use crate::thread::events::{
    COLLECTION_ENDED, COLLECTION_STARTING, CYCLE_ENDED, Collection, SAFEPOINT_ENDED, Safepoint,
};

/// The names of the collectors.
pub const YOUNG: &str = "Young";
pub const FULL: &str = "Full";
const CONCURRENT: &str = "Concurrent";

static COLLECTION: EventType = EventType::new("jdk.GarbageCollection");
static YOUNG_COLLECTION: EventType = EventType::new("jdk.YoungGarbageCollection");
static OLD_COLLECTION: EventType = EventType::new("jdk.OldGarbageCollection");
static PAUSE: EventType = EventType::new("jdk.GCPhasePause");
static CYCLE: EventType = EventType::new("jdk.GCPhaseConcurrent");
static HEAP_SUMMARY: EventType = EventType::new("jdk.GCHeapSummary");
static METASPACE_SUMMARY: EventType = EventType::new("jdk.MetaspaceSummary");
static PROCESSOR_TIME: EventType = EventType::new("jdk.GCCPUTime");
static SYSTEM_GC: EventType = EventType::new("jdk.SystemGC");
static SAFEPOINT_BEGIN: EventType = EventType::new("jdk.SafepointBegin");
static SAFEPOINT_SYNCHRONIZATION: EventType = EventType::new("jdk.SafepointStateSynchronization");
static SAFEPOINT_END: EventType = EventType::new("jdk.SafepointEnd");

pub(super) static SOURCES: [Source; 4] = [
    Source::new(
        &[&COLLECTION, &YOUNG_COLLECTION, &OLD_COLLECTION, &PAUSE, &HEAP_SUMMARY, &METASPACE_SUMMARY, &PROCESSOR_TIME],
        || {
            COLLECTION_STARTING.subscribe(note_start);
            COLLECTION_ENDED.subscribe(record_collection);
        },
    ),
    Source::new(&[&CYCLE], || {
        CYCLE_ENDED.subscribe(|cycle| {
            // A cycle has no number of its own, and takes that of the last pause.
            let values = || fields!["gcId" => crate::heap::statistics().pauses().saturating_sub(1), "name" => "Concurrent Cycle"];
            CYCLE.record_for_vm(clock::between(cycle.start, cycle.end), values);
        });
    }),
    Source::new(&[&SYSTEM_GC], || {
        COLLECTED_ON_REQUEST.subscribe(|thread, start| {
            SYSTEM_GC.record(
                thread,
                clock::since(start),
                || fields!["invokedConcurrent" => crate::jdk::config().explicit_gc_is_concurrent],
            );
        });
    }),
    Source::new(&[&SAFEPOINT_BEGIN, &SAFEPOINT_SYNCHRONIZATION, &SAFEPOINT_END], || {
        SAFEPOINT_ENDED.subscribe(record_safepoint);
    }),
];

/// The processor time and the bytes of class metadata at the start of the current collection.
static AT_START: Mutex<Option<(ProcessTimes, usize)>> = Mutex::new(None);

fn note_start() {
    *AT_START.lock() = Some((process_times(), class::metaspace_usage().used));
}

fn record_collection(collection: &Collection) {
    let Collection { cause, start, end, before, after, .. } = *collection;
    let collector = match collection.pause {
        Pause::Full => FULL,
        Pause::Remark | Pause::Cleanup => CONCURRENT,
        _ => YOUNG,
    };
    let (id, span, pause) = (collection.number(), clock::between(start, end), end - start);
    COLLECTION.record_for_vm(span.clone(), || {
        fields![
            "gcId" => id,
            "name" => collector,
            "cause" => cause.to_string(),
            "sumOfPauses" => pause,
            "longestPause" => pause,
        ]
    });
    let of_generation = if collector != YOUNG { &OLD_COLLECTION } else { &YOUNG_COLLECTION };
    of_generation
        .record_for_vm(span.clone(), || fields!["gcId" => id, "tenuringThreshold" => u32::from(before.tenuring_age)]);
    let phase = match collection.pause {
        Pause::Remark => "Pause Remark",
        Pause::Cleanup => "Pause Cleanup",
        _ => "GC Pause",
    };
    PAUSE.record_for_vm(span.clone(), || fields!["gcId" => id, "name" => phase]);

    let Some((times_before, metaspace_before)) = AT_START.lock().take() else { return };
    let summaries = [
        ("Before GC", span.start, before, metaspace_before),
        ("After GC", span.end, after, class::metaspace_usage().used),
    ];
    for (when, ticks, heap, metaspace) in summaries {
        HEAP_SUMMARY.record_for_vm(clock::at(ticks), || {
            let space = fields!["start" => HEAP.start, "committedSize" => heap.total, "reservedEnd" => HEAP.start + heap.max, "reservedSize" => heap.max];
            fields!["gcId" => id, "when" => when, "heapSpace" => space, "heapUsed" => heap.used]
        });
        METASPACE_SUMMARY.record_for_vm(clock::at(ticks), || {
            fields!["gcId" => id, "when" => when, "metaspace" => fields!["committed" => metaspace, "used" => metaspace]]
        });
    }
    PROCESSOR_TIME.record_for_vm(clock::at(span.end), || {
        let times = process_times();
        fields![
            "gcId" => id,
            "userTime" => times.user.saturating_sub(times_before.user),
            "systemTime" => times.system.saturating_sub(times_before.system),
            "realTime" => pause,
        ]
    });
}

fn record_safepoint(&Safepoint { requested, reached, ended }: &Safepoint) {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let id = COUNT.fetch_add(1, Relaxed) + 1;
    for event_type in [&SAFEPOINT_BEGIN, &SAFEPOINT_SYNCHRONIZATION] {
        event_type.record_for_vm(clock::between(requested, reached), || fields!["safepointId" => id]);
    }
    SAFEPOINT_END.record_for_vm(clock::between(ended, ended), || fields!["safepointId" => id]);
}
