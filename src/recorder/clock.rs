//! The time of events, in *ticks*: nanoseconds since the VM started.

use std::ops::Range;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use crate::jdk;

pub const TICKS_PER_SECOND: i64 = 1_000_000_000;

/// When an event began and ended.
pub type Span = Range<i64>;

pub fn ticks_at(moment: Instant) -> i64 {
    moment.saturating_duration_since(jdk::start_time()).as_nanos() as i64
}

pub fn ticks() -> i64 {
    ticks_at(Instant::now())
}

pub fn between(start: Instant, end: Instant) -> Span {
    ticks_at(start)..ticks_at(end)
}

pub fn since(start: Instant) -> Span {
    between(start, Instant::now())
}

/// The span of an event that takes no time.
pub fn at(ticks: i64) -> Span {
    ticks..ticks
}

pub fn now() -> Span {
    at(ticks())
}

/// Nanoseconds since 1970.
pub fn wall_time() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i64
}

/// One moment on both clocks, by which readers turn ticks into dates.
#[derive(Clone, Copy)]
pub struct Moment {
    pub ticks: i64,
    pub wall_time: i64,
}
