//! The functions that list, describe, start and signal threads.

pub mod access;
pub mod groups;
pub mod monitors;
pub mod records;
pub mod stacks;
pub mod state;
pub mod suspension;

use std::ffi::c_void;

use super::events::lifecycle::thread_step;
use super::events::posting::{Argument, run_agent_code};
use super::interface::{Call, Error, Out, Outcome, Text, c_text};
use crate::class::{self, string};
use crate::heap::Ref;
use crate::jdk::events::ThreadStep;
use crate::jdk::fields::THREAD;
use crate::jdk::objects;
use crate::jdk::thread_fields::{self, CONTEXT_LOADER, DAEMON, GROUP, ID, INTERRUPTED, NAME, PRIORITY, is_virtual};
use crate::jni::JObject;
use crate::thread::{Control, Handle, SpawnOptions, Status, Thread, safepoint};

/// The number by which the records of this module know a `java.lang.Thread`.
pub fn id_of(java_thread: Ref<'_>) -> i64 {
    ID.get(java_thread)
}

/// Whether the frames on top of the calling thread's stack are those of its current `java.lang.Thread`. They are not
/// while the JDK mounts or unmounts a virtual thread, and agents hear nothing of that code.
pub fn is_observable(thread: &Thread) -> bool {
    thread.object().is_some() && thread.state().is_continuation() == (thread.current_thread() != thread.object())
}

/// A thread that an agent has named. Null stands for the current one.
pub fn argument<'s>(call: &Call<'_, 's>, target: JObject) -> Outcome<Handle<'s>> {
    if target == JObject::NULL {
        return call.thread.root_nullable(call.thread.current_thread()).ok_or(Error::ThreadNotAlive);
    }
    call.instance(target, THREAD, Error::InvalidThread)
}

/// The same, for a thread that must be alive.
pub fn living<'s>(call: &Call<'_, 's>, target: JObject) -> Outcome<Handle<'s>> {
    let target = argument(call, target)?;
    Error::ThreadNotAlive.unless(state::is_alive(call.thread.get(target))).map(|()| target)
}

/// The live platform threads, those of agents included.
pub fn listed<'s>(thread: &mut Thread<'s>) -> Vec<Handle<'s>> {
    safepoint::inspect(thread, |thread, world| {
        let objects = world.threads().iter().filter_map(|state| Some((state.is_hidden(), state.java_object(thread)?)));
        let shown = objects.filter(|&(is_hidden, object)| !is_hidden || records::is_agent_thread(object));
        // A thread that is attaching has no name until its constructor has run.
        shown.filter(|&(_, object)| NAME.get_ref(object).is_some()).map(|(_, object)| thread.root(object)).collect()
    })
}

pub fn all(call: &mut Call, count: Out<i32>, threads: Out<*mut JObject>) -> Outcome {
    let found = listed(call.thread);
    call.give_objects(count, threads, &found)
}

pub fn current(call: &mut Call, current: Out<JObject>) -> Outcome {
    current.set(call.local(call.thread.root_nullable(call.thread.current_thread())))
}

/// A `jvmtiThreadInfo`.
#[repr(C)]
pub struct Info {
    name: Text,
    priority: i32,
    is_daemon: bool,
    group: JObject,
    context_loader: JObject,
}

fn virtual_thread_group<'s>(thread: &mut Thread<'s>) -> Outcome<Option<Handle<'s>>> {
    objects::initialized(thread, "java/lang/Thread$Constants")?;
    Ok(thread.root_nullable(thread_fields::virtual_thread_group(thread)))
}

pub fn info(call: &mut Call, target: JObject, info: Out<Info>) -> Outcome {
    const NORMAL_PRIORITY: i32 = 5;
    let (target, info) = (argument(call, target)?, info.require()?);
    let is_virtual = is_virtual(call.thread.get(target));
    let group = match is_virtual {
        _ if state::status(call.thread.get(target)) == Status::Terminated as i32 => None,
        true => virtual_thread_group(call.thread)?,
        false => call.thread.root_nullable(GROUP.get_ref(call.thread.get(target))),
    };
    let object = call.thread.get(target);
    let name = c_text(&NAME.get_ref(object).map(string::to_mutf8).unwrap_or_default())?;
    let priority = if is_virtual { NORMAL_PRIORITY } else { PRIORITY.get(object) };
    let is_daemon = is_virtual || DAEMON.get::<u8>(object) != 0;
    let loader = call.thread.root_nullable(CONTEXT_LOADER.get_ref(object));
    info.set(Info { name, priority, is_daemon, group: call.local(group), context_loader: call.local(loader) })
}

pub fn stop(call: &mut Call, target: JObject, exception: JObject) -> Outcome {
    Error::InvalidThread.unless(target != JObject::NULL)?;
    let (target, exception) =
        (living(call, target)?, call.instance(exception, "java/lang/Throwable", Error::InvalidObject)?);
    if !is_virtual(call.thread.get(target)) {
        return Error::ThreadNotAlive.unless(call.thread.stop(target, exception));
    }
    suspension::require_held(call.thread, target)?;
    access::with_stack(call.thread, target, |thread, state| {
        let mounted = state.filter(|state| state.java_object(thread).is_some());
        mounted.map(|state| state.send_exception(thread.get(exception))).ok_or(Error::OpaqueFrame)
    })?
}

pub fn interrupt(call: &mut Call, target: JObject) -> Outcome {
    Error::InvalidThread.unless(target != JObject::NULL)?;
    let target = living(call, target)?;
    if is_virtual(call.thread.get(target)) {
        class::call_virtual(call.thread, target, "interrupt", "()V", &[])?;
    } else if let Some(control) = Control::of(call.thread.get(target)) {
        INTERRUPTED.set(call.thread.get(target), 1u8);
        std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
        control.interrupt();
    }
    Ok(())
}

pub fn cpu_time(call: &mut Call, target: JObject, nanoseconds: Out<i64>) -> Outcome {
    let target = call.thread.get(living(call, target)?);
    Error::UnsupportedOperation.unless(!is_virtual(target))?;
    nanoseconds.set(Control::of(target).and_then(Control::cpu_time).ok_or(Error::ThreadNotAlive)?.as_nanos() as i64)
}

/// `RunAgentThread`. As on HotSpot, the program neither counts nor lists the thread.
pub fn run_agent(call: &mut Call, target: JObject, function: usize, data: u64, priority: i32) -> Outcome {
    let (env, target) = (call.env, call.instance(target, THREAD, Error::InvalidThread)?);
    let object = call.thread.get(target);
    Error::NullPointer.unless(function != 0)?;
    Error::UnsupportedOperation.unless(!is_virtual(object))?;
    Error::InvalidPriority.unless((1..=10).contains(&priority))?;
    Error::InvalidThread.unless(state::status(object) == Status::New as i32)?;
    PRIORITY.set(object, priority);
    DAEMON.set(object, 1u8);
    records::note_agent_thread(object);
    let name = NAME.get_ref(object).map(string::to_string).unwrap_or_default();
    let body = move |thread: &mut Thread| {
        thread_step(thread, ThreadStep::Started);
        let arguments = [Argument::Word(env.address()), Argument::Jni, Argument::Word(data)];
        // SAFETY: the specification gives the function these parameters.
        unsafe { run_agent_code(thread, function as *const c_void, &arguments) };
        thread_step(thread, ThreadStep::Ending);
    };
    let options = SpawnOptions { name, stack_size: 0, daemon: true, is_hidden: true };
    call.thread.spawn(target, options, body).map_err(|_| Error::OutOfMemory)
}
