//! Telling an agent when a frame ends.

use crate::class::Method;
use crate::code::inspection;
use crate::jit::debugging::RunningCode;
use crate::jni::JObject;
use crate::jvmti::interface::{Call, Env, Error, Outcome};
use crate::jvmti::threads::access::with_stack;
use crate::jvmti::threads::{living, records, stacks, suspension};
use crate::thread::Thread;

/// While the event is disabled, a frame may end unnoticed. Its method tells it from most that later have its height.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct WatchedFrame {
    height: usize,
    method: u32,
}

/// `NotifyFramePop`.
pub fn request(call: &mut Call, target: JObject, depth: i32) -> Outcome {
    let target = living(call, target)?;
    suspension::require_held(call.thread, target)?;
    let mut outdated = RunningCode::default();
    let watched = with_stack(call.thread, target, |_, state| {
        let frame = stacks::frame_at(state, depth)?;
        Error::OpaqueFrame.unless(frame.moment().is_some())?;
        state.filter(|_| frame.is_compiled()).inspect(|state| outdated.add(state));
        Ok::<_, Error>(WatchedFrame {
            height: stacks::frames(state).count() - depth as usize,
            method: frame.method.address(),
        })
    })??;
    records::change(call, target, |own| {
        Error::Duplicate.unless(!own.watched_frames.contains(&watched)).map(|()| own.watched_frames.push(watched))
    })?;
    records::deoptimize(call.thread, outdated);
    records::refresh_all(call.thread);
    Ok(())
}

pub fn clear_all(call: &mut Call, target: JObject) -> Outcome {
    let target = living(call, target)?;
    suspension::require_held(call.thread, target)?;
    records::change(call, target, |own| own.watched_frames.clear());
    records::refresh_all(call.thread);
    Ok(())
}

/// Forgets the calling thread's newest frame, which is one of `method`. Returns the agents that were watching it.
pub fn take_watchers(thread: &mut Thread, method: &Method) -> Vec<Env> {
    let mut watchers = Vec::new();
    // Counting the frames is slow, and most that end are of other methods.
    let height = std::cell::LazyCell::new(|| inspection::frames(thread.state()).count());
    for requests in records::lock().own(thread).into_iter().flat_map(|record| &mut record.requests) {
        let is_this = |watched: &WatchedFrame| watched.method == method.address() && watched.height == *height;
        if requests.watched_frames.iter().any(is_this) {
            requests.watched_frames.retain(|watched| watched.height < *height);
            watchers.push(requests.env);
        }
    }
    if !watchers.is_empty() {
        records::refresh_own(thread);
    }
    watchers
}
