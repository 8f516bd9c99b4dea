//! The events of allocation. Only an object that does not fit its thread's buffer is seen, so the fast path pays nothing,
//! and an object's chance to be seen grows with its size.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};

use super::Source;
use crate::class::Class;
use crate::recorder::encoding::fields;
use crate::recorder::event::EventType;
use crate::recorder::{classes, clock, schema};
use crate::thread::Thread;
use crate::thread::events::{ALLOCATED_SLOWLY, SlowAllocation};

static SAMPLE: EventType = EventType::new("jdk.ObjectAllocationSample");
static IN_NEW_BUFFER: EventType = EventType::new("jdk.ObjectAllocationInNewTLAB");
static OUTSIDE_BUFFER: EventType = EventType::new("jdk.ObjectAllocationOutsideTLAB");

pub(super) static SOURCES: [Source; 1] =
    [Source::new(&[&SAMPLE, &IN_NEW_BUFFER, &OUTSIDE_BUFFER], || ALLOCATED_SLOWLY.subscribe(record))];

/// Lets events pass at an even rate. After a quiet time, a tenth of a period's events may pass at once.
struct Throttle {
    /// The ticks for each event. Zero lets all pass, and a negative number none.
    interval: AtomicI64,
    /// How many quiet ticks are made up for.
    credit: AtomicI64,
    /// The ticks from which the next event may pass.
    next: AtomicI64,
}

impl Throttle {
    const fn new() -> Throttle {
        Throttle { interval: AtomicI64::new(0), credit: AtomicI64::new(0), next: AtomicI64::new(i64::MIN) }
    }

    /// A negative count stands for no limit.
    fn set(&self, count: i64, period: i64) {
        let interval = match count {
            ..0 => 0,
            0 => -1,
            _ => period / count,
        };
        self.interval.store(interval, Relaxed);
        self.credit.store(period / 10, Relaxed);
        self.next.store(i64::MIN, Relaxed);
    }

    fn admits(&self, now: i64) -> bool {
        let (interval, earliest) = (self.interval.load(Relaxed), now - self.credit.load(Relaxed));
        let advance = |next: i64| (next <= now).then(|| next.max(earliest).saturating_add(interval));
        interval == 0 || interval > 0 && self.next.fetch_update(Relaxed, Relaxed, advance).is_ok()
    }
}

static THROTTLE: Throttle = Throttle::new();
static RECORDING_NUMBER: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// The number of a recording, and the thread's allocated bytes that no later sample of it is to stand for.
    static ACCOUNTED: Cell<(u64, u64)> = const { Cell::new((0, 0)) };
}

pub fn begin_recording() {
    RECORDING_NUMBER.fetch_add(1, Relaxed);
}

/// Allows `count` events in a period. False if the type is not one that rjvm throttles.
pub fn set_throttle(id: i64, count: i64, period_millis: i64) -> bool {
    let is_throttled = schema::get().with_id(id).is_some_and(|it| it.name == SAMPLE.name);
    if is_throttled {
        THROTTLE.set(count, period_millis.saturating_mul(clock::TICKS_PER_SECOND / 1000));
    }
    is_throttled
}

fn record(thread: &Thread, &SlowAllocation { shape, size, buffer_size }: &SlowAllocation) {
    let by_place = if buffer_size.is_some() { &IN_NEW_BUFFER } else { &OUTSIDE_BUFFER };
    if !SAMPLE.is_enabled() && !by_place.is_enabled() {
        return;
    }
    let (now, class) = (clock::ticks(), || classes::class(thread, Class::of_shape(shape)));
    by_place.record(
        thread,
        clock::at(now),
        || fields!["objectClass" => class(), "allocationSize" => size, "tlabSize" => buffer_size],
    );

    // A sample's weight is what its thread has allocated since the last one, or since the recording first saw it.
    let (recording, allocated) = (RECORDING_NUMBER.load(Relaxed), thread.allocated_bytes());
    if ACCOUNTED.get().0 != recording {
        ACCOUNTED.set((recording, allocated.saturating_sub(size as u64)));
    }
    if SAMPLE.is_enabled() && THROTTLE.admits(now) {
        let weight = allocated.saturating_sub(ACCOUNTED.replace((recording, allocated)).1);
        SAMPLE.record(thread, clock::at(now), || fields!["objectClass" => class(), "weight" => weight]);
    }
}

#[cfg(test)]
mod tests {
    use super::Throttle;

    fn admitted(count: i64) -> usize {
        let throttle = Throttle::new();
        throttle.set(count, 1000);
        (0..10_000).filter(|&now| throttle.admits(now)).count()
    }

    #[test]
    fn ten_periods_admit_their_events_and_the_credit() {
        assert_eq!([admitted(100), admitted(0), admitted(-2)], [1010, 0, 10_000]);
    }
}
