//! Looking at one thread, platform or virtual, for its stack trace or for a dump of all threads.

use crate::class;
use crate::code::stack;
use crate::jdk::backtrace::{Backtrace, Shown};
use crate::jdk::fields::java_fields;
use crate::jdk::lang::{continuation, throwable};
use crate::jdk::thread_fields::{self, CONTINUATION, PARK_BLOCKER, is_virtual};
use crate::jdk::{objects, snapshot};
use crate::jni::jvm_exports;
use crate::thread::{Handle, Result, Status, Thread, ThreadState, safepoint};

jvm_exports! {
    JVM_GetStackTrace => stack_trace,
    JVM_CreateThreadSnapshot => create,
}

const LOCK: &str = "jdk/internal/vm/ThreadSnapshot$ThreadLock";

java_fields!("java/lang/Enum" { ORDINAL = "ordinal" });
java_fields!("jdk/internal/vm/ThreadSnapshot" {
    NAME = "name", STATUS = "threadStatus", CARRIER = "carrierThread", TRACE = "stackTrace", LOCKS = "locks",
    BLOCKER_TYPE = "blockerTypeOrdinal", BLOCKER = "blockerObject",
});
java_fields!("jdk/internal/vm/ThreadSnapshot$ThreadLock" { DEPTH = "depth", OBJECT = "obj" });

/// Shows the state of a live platform thread or of a mounted virtual thread. No other thread is stopped.
fn inspect_running<'s, T>(
    thread: &mut Thread<'s>,
    target: Handle,
    look: impl FnOnce(&Thread<'s>, &ThreadState) -> T,
) -> Option<T> {
    if !is_virtual(thread.get(target)) {
        return safepoint::inspect_thread(thread, target, look);
    }
    let carrier = thread.root(thread_fields::CARRIER.get_ref(thread.get(target))?);
    safepoint::inspect_thread(thread, carrier, |thread, carrier| {
        // The virtual thread may have left this carrier before the carrier stopped.
        let state = carrier.active();
        let is_mounted = state.is_continuation() && state.current_object(thread) == Some(thread.get(target));
        is_mounted.then(|| look(thread, state))
    })?
}

/// Null for a thread that is not alive, or not mounted. As on HotSpot, it has no more frames than an exception's.
fn stack_trace<'s>(thread: &mut Thread<'s>, target: Handle) -> Result<Option<Handle<'s>>> {
    let trace = inspect_running(thread, target, |thread, state| Backtrace::capture(thread, stack::frames(state)));
    trace.map(|trace| throwable::stack_trace(thread, &trace)).transpose()
}

#[derive(Default)]
struct Findings<'s> {
    trace: Backtrace<'s>,
    monitors: Vec<(Handle<'s>, Option<usize>)>,
    awaited: Option<Handle<'s>>,
}

fn look<'s>(thread: &Thread<'s>, state: &ThreadState) -> Findings<'s> {
    let (mut monitors, awaited) =
        (snapshot::monitors(thread, state, usize::MAX, Shown::Ordinary), state.blocked_on(thread));
    monitors.retain(|&(monitor, _)| Some(thread.get(monitor)) != awaited);
    Findings {
        trace: Backtrace::capture_up_to(thread, stack::frames(state), usize::MAX, Shown::Ordinary),
        monitors,
        awaited: thread.root_nullable(awaited),
    }
}

/// Null for a thread that has ended.
fn create<'s>(thread: &mut Thread<'s>, target: Handle) -> Result<Option<Handle<'s>>> {
    use Status::{Blocked, New, Runnable, Terminated, TimedWaiting, Waiting};
    let state = class::call_virtual(thread, target, "threadState", "()Ljava/lang/Thread$State;", &[])?.object();
    let state = thread.non_null(state)?;
    let status =
        [New, Runnable, Blocked, Waiting, TimedWaiting, Terminated][ORDINAL.get::<u32>(thread.get(state)) as usize];
    if status == Terminated {
        return Ok(None);
    }
    let is_virtual = is_virtual(thread.get(target));
    let continuation = thread.root_nullable(is_virtual.then(|| CONTINUATION.get_ref(thread.get(target))).flatten());
    let found = loop {
        let unmounted = continuation.map_or(Ok(None), |it| continuation::inspect_suspended(thread, it, look))?;
        if let Some(found) = unmounted.or_else(|| inspect_running(thread, target, look)) {
            break found;
        }
        // A virtual thread that has frames but was found neither suspended nor mounted is changing over, so look again.
        if !continuation.is_some_and(|it| continuation::has_frames(thread.get(it))) {
            break Findings::default();
        }
        thread.safe_region(std::thread::yield_now);
    };

    let (trace, lock_class) = (throwable::stack_trace(thread, &found.trace)?, objects::initialized(thread, LOCK)?);
    let locks = objects::array_of(thread, lock_class, found.monitors, |thread, (monitor, depth)| {
        let lock = objects::blank(thread, LOCK)?;
        DEPTH.set(thread.get(lock), depth.map_or(-1, |depth| depth as i32));
        OBJECT.set_ref(thread.get(lock), thread.get(monitor));
        Ok(lock)
    })?;
    let handle = objects::blank(thread, "jdk/internal/vm/ThreadSnapshot")?;
    let (result, target) = (thread.get(handle), thread.get(target));
    NAME.set_ref(result, thread_fields::NAME.get_ref(target));
    STATUS.set(result, status as i32);
    CARRIER.set_ref(result, is_virtual.then(|| thread_fields::CARRIER.get_ref(target)).flatten());
    TRACE.set_ref(result, thread.get(trace));
    LOCKS.set_ref(result, thread.get(locks));
    BLOCKER.set_ref(result, thread.get_nullable(found.awaited).or_else(|| PARK_BLOCKER.get_ref(target)));
    // Parked, waiting to enter, or waiting to be notified.
    BLOCKER_TYPE.set(result, found.awaited.map_or(0i32, |_| if status == Blocked { 1 } else { 2 }));
    Ok(Some(handle))
}
