//! Suspending and resuming threads.
//!
//! A platform thread is suspended by a request in its state. Whether a virtual thread is suspended is in the records,
//! and is copied to the state of its continuation while that is mounted. A suspended carrier goes on running its virtual
//! thread, and stops when that leaves it.

use super::access::{owner_of, states_on};
use super::records::{self, Records};
use super::{id_of, is_virtual, living, state};
use crate::jdk::fields::THREAD;
use crate::jni::JObject;
use crate::jvmti::interface::{Call, Capabilities, Error, In, Out, Outcome};
use crate::thread::{Handle, StoppedWorld, Thread, ThreadState, safepoint};

/// Makes the mounted virtual threads heed the records.
fn update_mounted(thread: &Thread, world: &StoppedWorld<'_>, records: &Records) {
    let mounted = world.threads().iter().map(|carrier| carrier.active());
    for state in mounted.filter(|state| state.is_continuation()) {
        let id = owner_of(thread, state).filter(|&id| Some(id) != state.java_object(thread).map(id_of));
        match id.is_some_and(|id| records.is_virtual_suspended(id)) {
            true => state.request_suspension(),
            false => state.end_suspension(),
        };
    }
}

/// Runs `change` with the world stopped, and returns when no thread that it has suspended can run another bytecode. If
/// the caller is among them, that is when it has been resumed.
fn with_records<T>(thread: &mut Thread, change: impl FnOnce(&Thread, &StoppedWorld<'_>, &mut Records) -> T) -> T {
    let own = thread.state();
    let is_settled = |state: &ThreadState| !state.is_suspended() || state.is_at_rest() || std::ptr::eq(state, own);
    let have_settled = |world: &StoppedWorld<'_>| world.threads().iter().flat_map(|it| states_on(it)).all(is_settled);
    let (result, mut is_done) = safepoint::inspect(thread, |thread, world| {
        let mut records = records::lock();
        let result = change(thread, world, &mut records);
        update_mounted(thread, world, &records);
        (result, have_settled(world))
    });
    // A thread that was stopped elsewhere, as for a collection, has yet to get to its next poll.
    while !is_done {
        thread.safe_region(|| std::thread::sleep(std::time::Duration::from_micros(50)));
        is_done = safepoint::stop_the_world(thread, have_settled);
    }
    thread.heed_suspension();
    result
}

/// Suspends or resumes each of some threads, and tells how that went. An error in `targets` is passed on.
fn change_each(thread: &mut Thread, targets: &[Outcome<Handle>], suspends: bool) -> Vec<Outcome> {
    with_records(thread, |thread, world, records| {
        let by_id = world.threads().iter().filter_map(|&state| Some((owner_of(thread, state)?, state)));
        let platform = hashbrown::HashMap::<_, _>::from_iter(by_id);
        let change = |target: &Outcome<Handle>| {
            let id = id_of(thread.get((*target)?));
            let has_changed = if is_virtual(thread.get((*target)?)) {
                let was_suspended = records.is_virtual_suspended(id);
                records.threads.entry(id).or_default().is_suspended = Some(suspends);
                was_suspended != suspends
            } else {
                let state = platform.get(&id).ok_or(Error::ThreadNotAlive)?;
                if suspends { state.request_suspension() } else { state.end_suspension() }
            };
            if suspends { Error::ThreadSuspended } else { Error::ThreadNotSuspended }.unless(has_changed)
        };
        targets.iter().map(change).collect()
    })
}

pub fn suspend(call: &mut Call, target: JObject) -> Outcome {
    let target = living(call, target)?;
    change_each(call.thread, &[Ok(target)], true)[0]
}

pub fn resume(call: &mut Call, target: JObject) -> Outcome {
    Error::InvalidThread.unless(target != JObject::NULL)?;
    let target = living(call, target)?;
    change_each(call.thread, &[Ok(target)], false)[0]
}

pub fn change_list<const SUSPENDS: bool>(call: &mut Call, count: i32, list: In<JObject>, results: Out<i32>) -> Outcome {
    let (list, results) = (list.to_vec(count)?, results.require()?);
    let target = |&target: &JObject| call.instance(target, THREAD, Error::InvalidThread).and(living(call, target));
    let targets: Vec<_> = list.iter().map(target).collect();
    results.set_all(change_each(call.thread, &targets, SUSPENDS).into_iter().map(Error::number))
}

pub fn change_all_virtual<const SUSPENDS: bool>(call: &mut Call, count: i32, exceptions: In<JObject>) -> Outcome {
    Error::MustPossessCapability.unless(call.env.has(Capabilities::VIRTUAL_THREADS))?;
    let mut spared = Vec::new();
    for exception in if count == 0 { Vec::new() } else { exceptions.to_vec(count)? } {
        let object = call.thread.get(call.instance(exception, "java/lang/VirtualThread", Error::InvalidThread)?);
        spared.extend(state::is_alive(object).then(|| id_of(object)));
    }
    with_records(call.thread, |_, _, records| {
        let kept: Vec<_> = spared.iter().map(|&id| (id, records.is_virtual_suspended(id))).collect();
        records.are_virtual_suspended = SUSPENDS;
        records.threads.values_mut().for_each(|record| record.is_suspended = None);
        for (id, is_suspended) in kept {
            records.threads.entry(id).or_default().is_suspended = Some(is_suspended);
        }
    });
    Ok(())
}

/// Fails unless the frames of `target` stay as they are during this call: it is suspended, or is the caller.
pub fn require_held(thread: &mut Thread, target: Handle) -> Outcome {
    let is_caller = thread.current_thread() == Some(thread.get(target));
    Error::ThreadNotSuspended.unless(is_caller || state::is_suspended(thread, target)?)
}
