//! The events of threads that wait: for a monitor, on one, parked, asleep, or pinned to a carrier.

use std::cell::Cell;
use std::time::Instant;

use parking_lot::Mutex;

use super::Source;
use crate::class::Class;
use crate::heap::Ref;
use crate::jdk::events::{BLOCKED_WHILE_PINNED, PARKED, ParkLimit, SLEPT, YIELD_REFUSED};
use crate::jdk::thread_fields::PARK_BLOCKER;
use crate::recorder::constants::Constant;
use crate::recorder::encoding::fields;
use crate::recorder::event::EventType;
use crate::recorder::{classes, clock, threads};
use crate::thread::continuation::Pinned;
use crate::thread::events::{MONITOR_AWAITED, MonitorWait, WAKING_WAITER, Waking};
use crate::thread::{Control, Thread};

static MONITOR_ENTER: EventType = EventType::new("jdk.JavaMonitorEnter");
static MONITOR_WAIT: EventType = EventType::new("jdk.JavaMonitorWait");
static PARK: EventType = EventType::new("jdk.ThreadPark");
static SLEEP: EventType = EventType::new("jdk.ThreadSleep");
static PINNED: EventType = EventType::new("jdk.VirtualThreadPinned");

pub(super) static SOURCES: [Source; 4] = [
    Source::new(&[&MONITOR_ENTER, &MONITOR_WAIT], || {
        MONITOR_AWAITED.subscribe(record_monitor_wait);
        WAKING_WAITER.subscribe(note_waker);
    }),
    Source::new(&[&PARK], || PARKED.subscribe(record_park)),
    Source::new(&[&SLEEP], || {
        SLEPT
            .subscribe(|thread, start, millis| SLEEP.record(thread, clock::since(start), || fields!["time" => millis]));
    }),
    Source::new(&[&PINNED], || {
        YIELD_REFUSED.subscribe(|reason| LAST_REFUSAL.set(Some((Instant::now(), reason))));
        BLOCKED_WHILE_PINNED.subscribe(record_pinned_wait);
    }),
];

/// The threads that have ended a wait, until the waiter comes to record it. A monitor does not know its owner.
struct Wakers {
    waiter: &'static Control,
    notifier: Option<(Instant, Constant)>,
    previous_owner: Option<(Instant, Constant)>,
}

const BUCKETS: usize = 256;
static WAKERS: [Mutex<Vec<Wakers>>; BUCKETS] = [const { Mutex::new(Vec::new()) }; BUCKETS];

fn bucket(waiter: &Control) -> &'static Mutex<Vec<Wakers>> {
    &WAKERS[waiter.os_id() as usize % BUCKETS]
}

fn take_wakers(bucket: &mut Vec<Wakers>, waiter: &'static Control) -> Wakers {
    match bucket.iter().position(|it| std::ptr::eq(it.waiter, waiter)) {
        Some(position) => bucket.swap_remove(position),
        None => Wakers { waiter, notifier: None, previous_owner: None },
    }
}

fn note_waker(thread: &Thread, waiter: &'static Control, waking: Waking) {
    if MONITOR_ENTER.is_enabled() || MONITOR_WAIT.is_enabled() {
        let (waker, mut bucket) = (Some((Instant::now(), threads::current(thread).constant)), bucket(waiter).lock());
        let mut wakers = take_wakers(&mut bucket, waiter);
        match waking {
            Waking::Notification => wakers.notifier = waker,
            Waking::Succession => wakers.previous_owner = waker,
        }
        bucket.push(wakers);
    }
}

/// The recorder's own threads wait on such objects all the time.
fn belongs_to_recorder(object: Ref<'_>) -> bool {
    Class::of(object).is_boot() && Class::of(object).name().starts_with(b"jdk/jfr/internal/")
}

fn record_monitor_wait(thread: &Thread, wait: &MonitorWait) {
    let control = thread.state().control();
    let Wakers { notifier, previous_owner, .. } = take_wakers(&mut bucket(control).lock(), control);
    // A wait that began before anybody listened has left its wakers behind.
    let [notifier, previous_owner] =
        [notifier, previous_owner].map(|waker| waker.filter(|(when, _)| *when >= wait.start).map(|(_, waker)| waker));
    let (object, span) = (thread.get(wait.object), clock::since(wait.start));
    match wait.notification {
        None => MONITOR_ENTER.record(thread, span, || {
            fields![
                "monitorClass" => classes::class(thread, Class::of(object)),
                "previousOwner" => previous_owner,
                "address" => object.address(),
            ]
        }),
        Some(_) if belongs_to_recorder(object) => {}
        Some(notification) => MONITOR_WAIT.record(thread, span, || {
            fields![
                "monitorClass" => classes::class(thread, Class::of(object)),
                "notifier" => notifier.filter(|_| !notification.has_timed_out),
                "timeout" => notification.timeout.map_or(0, |timeout| timeout.as_millis() as i64),
                "timedOut" => notification.has_timed_out,
                "address" => object.address(),
            ]
        }),
    }
}

fn record_park(thread: &Thread, start: Instant, limit: ParkLimit) {
    PARK.record(thread, clock::since(start), || {
        let blocker = thread.current_thread().and_then(|current| PARK_BLOCKER.get_ref(current));
        let (timeout, until) = match limit {
            ParkLimit::None => (None, None),
            ParkLimit::Nanoseconds(timeout) => (Some(timeout), None),
            ParkLimit::Deadline(until) => (None, Some(until)),
        };
        fields![
            "parkedClass" => blocker.map(|blocker| classes::class(thread, Class::of(blocker))),
            "timeout" => timeout,
            "until" => until,
            "address" => Ref::address_of(blocker),
        ]
    });
}

thread_local! {
    /// When the virtual thread on this carrier last failed to leave it, and why.
    static LAST_REFUSAL: Cell<Option<(Instant, Pinned)>> = const { Cell::new(None) };
}

fn record_pinned_wait(thread: &Thread, operation: &str) {
    let Some((start, reason)) = LAST_REFUSAL.take() else { return };
    PINNED.record(thread, clock::since(start), || {
        let reason = match reason {
            Pinned::CriticalSection => "In a critical section",
            Pinned::Native => "Native or VM frame on stack",
            Pinned::Monitor => "Holding a monitor",
        };
        fields![
            "blockingOperation" => operation,
            "pinnedReason" => reason,
            "carrierThread" => thread.object().map(|carrier| threads::of(thread, carrier)),
        ]
    });
}
