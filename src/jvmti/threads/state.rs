//! A thread's state, as a sum of the specification's flags.

use super::{INTERRUPTED, access, argument, is_virtual, records};
use crate::class::Class;
use crate::classfile::Constant;
use crate::heap::Ref;
use crate::jdk::thread_fields::{STATUS, VIRTUAL_STATE};
use crate::jni::JObject;
use crate::jvmti::interface::{Call, Error, Out, Outcome};
use crate::thread::{Handle, Status, Thread, ThreadState};

const IS_ALIVE: i32 = 1;
const IS_SUSPENDED: i32 = 0x10_0000;
const IS_INTERRUPTED: i32 = 0x20_0000;
const IS_IN_NATIVE: i32 = 0x40_0000;

/// The [`Status`] that the thread's own fields give it.
pub fn status(java_thread: Ref<'_>) -> i32 {
    if !is_virtual(java_thread) {
        return STATUS.get(java_thread);
    }
    // The JDK sets this bit while it walks the stack. It numbers the states differently from one update to the next.
    const BEING_WALKED: i32 = 1 << 8;
    let state = Constant::Integer(VIRTUAL_STATE.get::<i32>(java_thread) & !BEING_WALKED);
    let constant = Class::of(java_thread).fields().iter().find(|field| field.info().constant_value() == Some(state));
    let status = match constant.map_or(&b""[..], |constant| constant.name()) {
        b"NEW" => Status::New,
        b"TERMINATED" => Status::Terminated,
        b"PARKED" | b"PINNED" => Status::Parked,
        b"TIMED_PARKED" | b"TIMED_PINNED" => Status::TimedParked,
        b"BLOCKED" => Status::Blocked,
        b"WAIT" => Status::Waiting,
        b"TIMED_WAIT" => Status::TimedWaiting,
        _ => Status::Runnable,
    };
    status as i32
}

pub fn is_alive(java_thread: Ref<'_>) -> bool {
    status(java_thread) & IS_ALIVE != 0
}

/// The flags of a live thread, whose frames are in `state`. That is the observer's, or is stopped.
pub fn flags(observer: &Thread, java_thread: Ref<'_>, state: Option<&ThreadState>) -> i32 {
    /// Alive, and waiting with no timeout.
    const CARRYING: i32 = 0x91;
    let carrier = state.and_then(|state| state.java_object(observer));
    let mut flags = match (state, carrier) {
        (Some(state), _) if !state.is_continuation() && state.active().is_continuation() => CARRYING,
        // The runtime tells of a wait in the fields of the OS thread's object.
        (_, Some(carrier)) => STATUS.get(carrier),
        _ => status(java_thread),
    };
    // The thread that asks is in the VM.
    let is_other = carrier.is_some() && carrier != observer.object();
    if flags == Status::Runnable as i32 && is_other && state.is_some_and(ThreadState::is_in_native_method) {
        flags |= IS_IN_NATIVE;
    }
    if INTERRUPTED.get::<u8>(java_thread) != 0 {
        flags |= IS_INTERRUPTED;
    }
    let is_suspended = match is_virtual(java_thread) {
        true => records::lock().is_virtual_suspended(super::id_of(java_thread)),
        false => state.is_some_and(ThreadState::is_suspended),
    };
    flags | if is_suspended { IS_SUSPENDED } else { 0 }
}

pub fn of(thread: &mut Thread, target: Handle) -> Outcome<i32> {
    match access::with_stack(thread, target, |thread, state| flags(thread, thread.get(target), state)) {
        Err(Error::ThreadNotAlive) => Ok(status(thread.get(target))),
        outcome => outcome,
    }
}

pub fn is_suspended(thread: &mut Thread, target: Handle) -> Outcome<bool> {
    Ok(of(thread, target)? & IS_SUSPENDED != 0)
}

pub fn get(call: &mut Call, target: JObject, state: Out<i32>) -> Outcome {
    let target = argument(call, target)?;
    state.set(of(call.thread, target)?)
}
