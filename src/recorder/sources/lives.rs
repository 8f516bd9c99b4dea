//! The starts and ends of platform threads, and the end of the VM.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::Source;
use crate::jdk::events::{RUN_BEGINNING, RUN_ENDED, SHUTTING_DOWN, SPAWNING};
use crate::recorder::constants::Constant;
use crate::recorder::encoding::fields;
use crate::recorder::event::EventType;
use crate::recorder::{clock, threads, traces};
use crate::thread::{Handle, Thread};

static THREAD_START: EventType = EventType::new("jdk.ThreadStart");
static THREAD_END: EventType = EventType::new("jdk.ThreadEnd");
static SHUTDOWN: EventType = EventType::new("jdk.Shutdown");

pub(super) static SOURCES: [Source; 3] = [
    Source::new(&[&THREAD_START], || {
        SPAWNING.subscribe(note_parent);
        RUN_BEGINNING.subscribe(record_start);
    }),
    Source::new(&[&THREAD_END], || {
        RUN_ENDED.subscribe(|thread| {
            THREAD_END.record(thread, clock::now(), || fields!["thread" => threads::current(thread).constant]);
        });
    }),
    Source::new(&[&SHUTDOWN], || {
        SHUTTING_DOWN.subscribe(|thread, reason| SHUTDOWN.record(thread, clock::now(), || fields!["reason" => reason]));
    }),
];

/// The thread that has called `Thread.start`, and where.
struct Parent {
    thread: Constant,
    trace: Option<Constant>,
}

/// By the IDs of the new threads. Each records its own start, since only then has it a number in the operating system.
static PARENTS: Mutex<BTreeMap<i64, Parent>> = Mutex::new(BTreeMap::new());

/// Forgets the threads that could not be started.
pub fn begin_recording() {
    PARENTS.lock().clear();
}

fn note_parent(thread: &Thread, child: Handle) {
    if THREAD_START.is_enabled() {
        // The trace begins with the caller of `Thread.start`, above that and its native method.
        let trace = THREAD_START.wants_stack_trace().then(|| traces::capture(thread, thread.state(), 2)).flatten();
        let parent = Parent { thread: threads::current(thread).constant, trace };
        PARENTS.lock().insert(threads::java_id(thread.get(child)), parent);
    }
}

fn record_start(thread: &Thread) {
    let Some(parent) = thread.object().and_then(|own| PARENTS.lock().remove(&threads::java_id(own))) else { return };
    THREAD_START.record(thread, clock::now(), || {
        fields![
            "thread" => threads::current(thread).constant,
            "parentThread" => parent.thread,
            "stackTrace" => parent.trace,
        ]
    });
}
