//! The samples of stacks, which the sampler takes.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use parking_lot::Mutex;

use crate::diagnostics::sampler::{Client, Wanted};
use crate::heap;
use crate::recorder::constants::Constant;
use crate::recorder::encoding::{Fields, fields};
use crate::recorder::{self, clock, event, schema, threads, traces};
use crate::thread::{Thread, ThreadState};

const IN_JAVA: &str = "jdk.ExecutionSample";
const IN_NATIVE: &str = "jdk.NativeMethodSample";
const SHORTEST_PERIOD: Duration = Duration::from_millis(1);

/// The limits keep the cost the same however many threads there are.
static JAVA_CLIENT: Client = Client { wanted: Wanted::Running, limit: 5, take: sample_java };
static NATIVE_CLIENT: Client = Client { wanted: Wanted::Native, limit: 1, take: sample_native };
static PROCESSOR_CLIENT: Client = Client { wanted: Wanted::Busy, limit: usize::MAX, take: sample_processor };

static IS_ALLOWED: AtomicBool = AtomicBool::new(true);

pub fn allow(is_allowed: bool) {
    IS_ALLOWED.store(is_allowed, Relaxed);
}

/// A period of zero ends the samples.
fn schedule(client: &'static Client, period: Duration) {
    let period = (!period.is_zero() && IS_ALLOWED.load(Relaxed)).then(|| period.max(SHORTEST_PERIOD));
    if let Err(error) = client.set_period(period) {
        recorder::warn(format_args!("cannot start the sampling thread: {error}"));
    }
}

pub fn set_period(id: i64, millis: i64) {
    let is_native = schema::get().with_id(id).is_some_and(|it| it.name == IN_NATIVE);
    schedule(if is_native { &NATIVE_CLIENT } else { &JAVA_CLIENT }, Duration::from_millis(millis.max(0) as u64));
}

/// The thread and its stack. None if it is excluded, or has no frames.
fn observe(thread: &Thread, state: &ThreadState, skipped: usize) -> Option<(Constant, Constant)> {
    let object = state.current_object(thread).filter(|&object| !threads::is_excluded(object))?;
    Some((threads::of(thread, object), traces::capture(thread, state, skipped)?))
}

fn record(name: &str, observed: Option<(Constant, Constant)>) {
    static RUNNABLE: LazyLock<Constant> = LazyLock::new(|| {
        Constant::new(schema::required("jdk.types.ThreadState"), 1, &[("name", "STATE_RUNNABLE".into())])
    });
    if let Some((sampled, trace)) = observed {
        let values = fields!["sampledThread" => sampled, "stackTrace" => trace, "state" => RUNNABLE.clone()];
        event::write(schema::required(name), clock::now(), values);
    }
}

fn sample_java(thread: &Thread, state: &ThreadState) {
    // The thread ran Java when it was chosen. If it has called a native method since, the caller is nearest to that.
    record(IN_JAVA, observe(thread, state, state.is_in_native_method().into()));
}

fn sample_native(thread: &Thread, state: &ThreadState) {
    if state.is_in_native_method() {
        record(IN_NATIVE, observe(thread, state, 0));
    }
}

/// The processor time that each sample of `jdk.CPUTimeSample` is to stand for, in nanoseconds.
static PROCESSOR_PERIOD: AtomicU64 = AtomicU64::new(0);
/// What the clock of each thread showed at its last such sample, by the operating system's number for it.
static PROCESSOR_TIMES: Mutex<BTreeMap<i32, Duration>> = Mutex::new(BTreeMap::new());

/// `rate` is the samples in a second while all processors are busy.
pub fn set_processor_rate(rate: f64) {
    set_processor_period(if rate > 0.0 { (heap::processor_count() as f64 * 1e9 / rate) as i64 } else { 0 });
}

pub fn set_processor_period(nanoseconds: i64) {
    let nanoseconds = nanoseconds.max(0) as u64;
    PROCESSOR_PERIOD.store(nanoseconds, Relaxed);
    PROCESSOR_TIMES.lock().clear();
    schedule(&PROCESSOR_CLIENT, Duration::from_nanos(nanoseconds));
}

fn sample_processor(thread: &Thread, state: &ThreadState) {
    let Some(time) = state.control().cpu_time() else { return };
    let mut times = PROCESSOR_TIMES.lock();
    let last = times.entry(state.control().os_id()).or_insert(time);
    // The clock is lower if a new thread has got the number of one that has ended.
    let used = time.saturating_sub(*last);
    // The rounds come by the wall clock, so a thread that is always busy has used a little less than a period.
    if time >= *last && used < Duration::from_nanos(PROCESSOR_PERIOD.load(Relaxed) / 2) {
        return;
    }
    *last = time;
    drop(times);
    if let Some((sampled, trace)) = observe(thread, state, 0).filter(|_| !used.is_zero()) {
        let values: Fields = fields![
            "eventThread" => sampled,
            "stackTrace" => trace,
            "failed" => false,
            "samplingPeriod" => used,
            "biased" => true,
        ];
        event::write(schema::required("jdk.CPUTimeSample"), clock::now(), values);
    }
}
