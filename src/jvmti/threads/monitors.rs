//! Which monitors threads hold and wait for.

use super::access::{states_on, with_stack};
use super::{living, state};
use crate::jdk::backtrace::Shown;
use crate::jdk::snapshot;
use crate::jni::JObject;
use crate::jvmti::interface::{Call, Out, Outcome, c_array};
use crate::release::{self, Feature};
use crate::thread::{Handle, Status, monitor, safepoint};

/// Each monitor that a thread holds, newest first, with the depth of a frame that entered it or else -1.
fn held_by<'s>(call: &mut Call<'_, 's>, target: JObject) -> Outcome<Vec<(Handle<'s>, i32)>> {
    let target = living(call, target)?;
    with_stack(call.thread, target, |thread, state| {
        let Some(state) = state else { return Vec::new() };
        // A waiting thread keeps its entries for the monitor that it has let go of.
        let mut passed_over = hashbrown::HashSet::<usize>::from_iter(state.blocked_on(thread).map(|it| it.address()));
        let entries = snapshot::monitors(thread, state, usize::MAX, Shown::All).into_iter();
        let distinct = entries.filter(|&(object, _)| passed_over.insert(thread.get(object).address()));
        distinct.map(|(object, depth)| (object, depth.map_or(-1, |depth| depth as i32))).collect()
    })
}

pub fn owned(call: &mut Call, target: JObject, count: Out<i32>, monitors: Out<*mut JObject>) -> Outcome {
    let objects = Vec::from_iter(held_by(call, target)?.into_iter().map(|(object, _)| object));
    call.give_objects(count, monitors, &objects)
}

/// A `jvmtiMonitorStackDepthInfo`.
#[repr(C)]
pub struct HeldMonitor {
    object: JObject,
    depth: i32,
}

pub fn owned_with_depths(
    call: &mut Call,
    target: JObject,
    count: Out<i32>,
    monitors: Out<*mut HeldMonitor>,
) -> Outcome {
    let held = held_by(call, target)?.into_iter();
    monitors.set_array(count, held.map(|(object, depth)| HeldMonitor { object: call.local(object), depth }).collect())
}

fn is_entering(flags: i32) -> bool {
    flags & Status::Blocked as i32 == Status::Blocked as i32
}

pub fn contended(call: &mut Call, target: JObject, monitor: Out<JObject>) -> Outcome {
    let target = living(call, target)?;
    let object = with_stack(call.thread, target, |thread, state| {
        let counts =
            is_entering(state::flags(thread, thread.get(target), state)) || !release::has(Feature::WaitersApart);
        thread.root_nullable(state?.blocked_on(thread).filter(|_| counts))
    })?;
    monitor.set(call.local(object))
}

/// A `jvmtiMonitorUsage`.
#[repr(C)]
pub struct Usage {
    owner: JObject,
    entry_count: i32,
    entering_count: i32,
    entering: *mut JObject,
    waiting_count: i32,
    waiting: *mut JObject,
}

/// `GetObjectMonitorUsage`. As the specification allows, it leaves out virtual threads.
pub fn usage(call: &mut Call, object: JObject, usage: Out<Usage>) -> Outcome {
    let (object, usage) = (call.object(object)?, usage.require()?);
    let (mut owner, mut entry_count, mut entering, mut waiting) = (None, 0, Vec::new(), Vec::new());
    safepoint::inspect(call.thread, |thread, world| {
        let states = world.threads().iter().flat_map(|carrier| states_on(carrier));
        for state in states.filter(|state| !state.is_continuation()) {
            let Some(java_thread) = state.java_object(thread) else { continue };
            if state.blocked_on(thread) == Some(thread.get(object)) {
                let queue = if is_entering(state::status(java_thread)) { &mut entering } else { &mut waiting };
                queue.push(thread.root(java_thread));
            } else if let count @ 1.. =
                monitor::entries(thread, state).iter().filter(|&&it| it == thread.get(object)).count()
            {
                (owner, entry_count) = (Some(thread.root(java_thread)), count as i32);
            }
        }
    });
    if !release::has(Feature::WaitersApart) {
        entering.extend(&waiting);
    }
    let (entering_count, waiting_count) = (entering.len() as i32, waiting.len() as i32);
    let [entering, waiting] =
        [entering, waiting].map(|list| c_array(list.into_iter().map(|it| call.local(it)).collect()));
    usage.set(Usage {
        owner: call.local(owner),
        entry_count,
        entering_count,
        entering: entering?,
        waiting_count,
        waiting: waiting?,
    })
}
