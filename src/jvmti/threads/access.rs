//! Finding the frames of a `java.lang.Thread`, and holding them still.
//!
//! A platform thread's frames are in the state of its OS thread, even while it carries a virtual thread. A virtual
//! thread's are in the state of its continuation, which is mounted on some carrier or is suspended.

use super::{id_of, is_virtual, state};
use crate::jdk;
use crate::jdk::thread_fields::{CARRIER, CONTINUATION};
use crate::jvmti::interface::{Error, Outcome};
use crate::thread::{Handle, Thread, ThreadState, safepoint};

/// The ID of the `java.lang.Thread` whose frames a running state holds. That thread is the observer, or is stopped.
pub fn owner_of(observer: &Thread, state: &ThreadState) -> Option<i64> {
    match state.tracing.virtual_thread.get() {
        _ if !state.is_continuation() => state.java_object(observer).map(id_of),
        0 => state.current_object(observer).map(id_of),
        id => Some(id),
    }
}

/// The states that an OS thread has frames in: its own, and that of the continuation which it runs.
pub fn states_on(carrier: &ThreadState) -> impl Iterator<Item = &ThreadState> {
    [Some(carrier), Some(carrier.active()).filter(|active| active.is_continuation())].into_iter().flatten()
}

/// Shows the state of a live thread, which does not run meanwhile. That is None for a virtual thread with no frames.
pub fn with_stack<'s, T>(
    thread: &mut Thread<'s>,
    target: Handle,
    mut look: impl FnMut(&Thread<'s>, Option<&ThreadState>) -> T,
) -> Outcome<T> {
    let id = Some(id_of(thread.get(target)));
    if let Some(own) = states_on(thread.state().carrier()).find(|state| owner_of(thread, state) == id) {
        return Ok(look(thread, Some(own)));
    }
    if !is_virtual(thread.get(target)) {
        let found = safepoint::inspect_thread(thread, target, |thread, state| look(thread, Some(state)));
        return found.ok_or(Error::ThreadNotAlive);
    }
    let continuation = thread.root_nullable(CONTINUATION.get_ref(thread.get(target))).ok_or(Error::Internal)?;
    // The thread may move between the two places while it is looked for.
    loop {
        Error::ThreadNotAlive.unless(state::is_alive(thread.get(target)))?;
        if !jdk::has_frames(thread.get(continuation)) {
            return Ok(look(thread, None));
        }
        if let Some(carrier) = thread.root_nullable(CARRIER.get_ref(thread.get(target))) {
            let found = safepoint::inspect_thread(thread, carrier, |thread, carrier| {
                (owner_of(thread, carrier.active()) == id).then(|| look(thread, Some(carrier.active())))
            });
            if let Some(result) = found.flatten() {
                return Ok(result);
            }
        }
        if let Some(result) = jdk::inspect_suspended(thread, continuation, |thread, state| look(thread, Some(state)))? {
            return Ok(result);
        }
        thread.safe_region(std::thread::yield_now);
    }
}
