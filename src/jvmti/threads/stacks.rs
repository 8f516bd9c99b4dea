//! Stack traces.

use super::access::{owner_of, states_on, with_stack};
use super::{id_of, listed, living, state};
use crate::code::inspection::{self, InspectedFrame};
use crate::jdk::fields::THREAD;
use crate::jni::{JObject, MethodId};
use crate::jvmti::classes::ids;
use crate::jvmti::interface::arguments::c_memory;
use crate::jvmti::interface::{Call, Error, In, Out, Outcome};
use crate::thread::{Handle, Thread, ThreadState, safepoint};

/// A `jvmtiFrameInfo`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Location {
    pub method: MethodId,
    /// The index of a bytecode, or -1 in a native method.
    pub index: i64,
}

impl Location {
    pub fn of(thread: &Thread, frame: InspectedFrame) -> Location {
        match frame.location {
            Some((code, pc)) => Location { method: ids::of_code(thread, code), index: code.origin(pc).bci.0.into() },
            None => Location { method: crate::jni::method_id(frame.method), index: -1 },
        }
    }
}

pub fn frames(state: Option<&ThreadState>) -> impl Iterator<Item = InspectedFrame<'_>> {
    state.into_iter().flat_map(inspection::frames)
}

/// The frame that has `depth` newer ones.
pub fn frame_at(state: Option<&ThreadState>, depth: i32) -> Outcome<InspectedFrame<'_>> {
    frames(state).nth(usize::try_from(depth).map_err(|_| Error::IllegalArgument)?).ok_or(Error::NoMoreFrames)
}

pub fn frame_count(call: &mut Call, target: JObject, count: Out<i32>) -> Outcome {
    let target = living(call, target)?;
    count.set(with_stack(call.thread, target, |_, state| frames(state).count() as i32)?)
}

pub fn frame_location(call: &mut Call, target: JObject, depth: i32, method: Out<MethodId>, index: Out<i64>) -> Outcome {
    let (target, method, index) = (living(call, target)?, method.require()?, index.require()?);
    let location =
        with_stack(call.thread, target, |thread, state| frame_at(state, depth).map(|it| Location::of(thread, it)))??;
    method.set(location.method).and(index.set(location.index))
}

/// `GetStackTrace`. A negative `start` counts from the oldest frame.
pub fn trace(
    call: &mut Call,
    target: JObject,
    start: i32,
    most: i32,
    buffer: Out<Location>,
    count: Out<i32>,
) -> Outcome {
    let (target, most) = (living(call, target)?, usize::try_from(most).map_err(|_| Error::IllegalArgument)?);
    let (buffer, count) = (buffer.require()?, count.require()?);
    let locations = with_stack(call.thread, target, |thread, state| {
        let distance = start.unsigned_abs() as usize;
        let skipped = match start {
            0 => Some(0),
            1.. => frames(state).nth(distance).map(|_| distance),
            ..0 => frames(state).count().checked_sub(distance),
        };
        Some(Vec::from_iter(frames(state).skip(skipped?).take(most).map(|frame| Location::of(thread, frame))))
    })?;
    let locations = locations.ok_or(Error::IllegalArgument)?;
    count.set(locations.len() as i32).and(buffer.set_all(locations))
}

/// A `jvmtiStackInfo`.
#[repr(C)]
pub struct StackInfo {
    thread: JObject,
    state: i32,
    frames: *mut Location,
    frame_count: i32,
}

/// A thread's flags, and its newest frames.
type Trace = (i32, Vec<Location>);

/// The threads that are running are all seen at one moment. The others are looked at afterwards.
fn take_traces(thread: &mut Thread, targets: &[Handle], most: usize) -> Outcome<Vec<Trace>> {
    let take = |thread: &Thread, target: Handle, state: Option<&ThreadState>| {
        let locations = frames(state).take(most).map(|frame| Location::of(thread, frame));
        (state::flags(thread, thread.get(target), state), locations.collect())
    };
    let running: Vec<Option<Trace>> = match targets {
        [_] => vec![None],
        _ => safepoint::inspect(thread, |thread, world| {
            let states = world.threads().iter().flat_map(|carrier| states_on(carrier));
            let by_id =
                hashbrown::HashMap::<_, _>::from_iter(states.filter_map(|it| Some((owner_of(thread, it)?, it))));
            let trace = |&target: &Handle| Some(take(thread, target, Some(by_id.get(&id_of(thread.get(target)))?)));
            targets.iter().map(trace).collect()
        }),
    };
    let mut traces = Vec::new();
    for (&target, trace) in targets.iter().zip(running) {
        traces.push(
            match trace.map_or_else(|| with_stack(thread, target, |thread, state| take(thread, target, state)), Ok) {
                Err(Error::ThreadNotAlive) => (state::status(thread.get(target)), Vec::new()),
                outcome => outcome?,
            },
        );
    }
    Ok(traces)
}

/// Gives the agent one block of memory, in which the frames follow the records of the threads.
fn give_traces(call: &mut Call, targets: &[Handle], most: i32, result: Out<*mut StackInfo>) -> Outcome {
    let (most, result) = (usize::try_from(most).map_err(|_| Error::IllegalArgument)?, result.require()?);
    let traces = take_traces(call.thread, targets, most)?;
    let size = traces.iter().map(|(_, locations)| size_of::<StackInfo>() + size_of_val(&**locations)).sum();
    let records = c_memory(size)?.cast::<StackInfo>();
    let mut frames = records.wrapping_add(traces.len()).cast::<Location>();
    for (index, (state, locations)) in traces.into_iter().enumerate() {
        let record =
            StackInfo { thread: call.local(targets[index]), state, frames, frame_count: locations.len() as i32 };
        // SAFETY: the block has room for each record and all its frames.
        unsafe {
            records.add(index).write(record);
            frames.copy_from_nonoverlapping(locations.as_ptr(), locations.len());
        }
        frames = frames.wrapping_add(locations.len());
    }
    result.set(records)
}

pub fn all_traces(call: &mut Call, most: i32, result: Out<*mut StackInfo>, count: Out<i32>) -> Outcome {
    let targets = listed(call.thread);
    count.set(targets.len() as i32)?;
    give_traces(call, &targets, most, result)
}

pub fn listed_traces(
    call: &mut Call,
    count: i32,
    list: In<JObject>,
    most: i32,
    result: Out<*mut StackInfo>,
) -> Outcome {
    let targets = list.to_vec(count)?.into_iter().map(|target| call.instance(target, THREAD, Error::InvalidThread));
    let targets = targets.collect::<Outcome<Vec<_>>>()?;
    give_traces(call, &targets, most, result)
}
