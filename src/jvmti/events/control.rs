//! Which events each agent wants, of all threads or of some.

use std::ffi::c_void;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use parking_lot::Mutex;

use super::{Event, EventSet, Reach, compiled, loading, runtime, service};
use crate::jni::JObject;
use crate::jvmti::heap::{sampling, tags};
use crate::jvmti::interface::call::with_thread;
use crate::jvmti::interface::phase::{self, Phase};
use crate::jvmti::interface::{Env, Error, In, Outcome, environments};
use crate::jvmti::threads::{self, records};
use crate::thread::Thread;

/// One agent's callbacks and choices. What it has chosen for single threads is in their records.
pub struct Settings {
    callbacks: [AtomicUsize; Event::PLACES],
    /// The events that are enabled for all threads.
    global: AtomicU64,
    /// Those that have ever been enabled for a single one.
    local: AtomicU64,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { callbacks: [const { AtomicUsize::new(0) }; _], global: AtomicU64::new(0), local: AtomicU64::new(0) }
    }
}

/// The callback to which an event would go now, if it is enabled.
fn callback(env: Env, event: Event) -> Option<*const c_void> {
    let function = env.events.callbacks[event.place()].load(Relaxed);
    (function != 0 && env.has(event.needs()) && phase::is_among(env, event.phases())).then_some(function as _)
}

/// The agent's callback for an event that happens in `thread`, or in no Java thread, if it wants that event.
pub fn wanted_callback(env: Env, event: Event, thread: Option<&Thread>) -> Option<*const c_void> {
    let is_for_thread =
        |thread| EventSet(env.events.local.load(Relaxed)).has(event) && records::is_enabled(thread, env, event);
    let is_enabled = EventSet(env.events.global.load(Relaxed)).has(event) || thread.is_some_and(is_for_thread);
    is_enabled.then(|| callback(env, event)).flatten()
}

pub fn is_wanted(thread: &Thread, event: Event) -> bool {
    environments().any(|env| wanted_callback(env, event, Some(thread)).is_some())
}

/// The events that an agent is sent of a thread for which it has enabled those in `local`.
pub fn effective(env: Env, local: EventSet) -> EventSet {
    let enabled = EventSet(env.events.global.load(Relaxed)).union(local);
    let sent = Event::ALL.iter().filter(|&&event| enabled.has(event) && callback(env, event).is_some());
    sent.fold(EventSet::default(), |set, &event| set.with(event, true))
}

pub fn is_enabled_globally(event: Event) -> bool {
    environments().any(|env| EventSet(env.events.global.load(Relaxed)).has(event))
}

/// Subscribes to what the VM must raise for `event`, unless that has been done.
fn listen_for(event: Event) {
    use Event::*;
    static HEARD: Mutex<EventSet> = Mutex::new(EventSet(0));
    let (first_of_group, subscribe): (Event, fn()) = match event {
        ClassFileLoadHook => (event, loading::listen_to_class_files),
        ClassLoad | ClassPrepare => (ClassLoad, loading::listen_to_classes),
        NativeMethodBind => (event, loading::listen_to_bindings),
        CompiledMethodLoad | CompiledMethodUnload => (CompiledMethodLoad, compiled::listen),
        DataDumpRequest => (event, runtime::listen_to_quit_signal),
        MonitorWait | MonitorWaited | MonitorContendedEnter | MonitorContendedEntered => {
            (MonitorWait, runtime::listen_to_monitors)
        }
        ResourceExhausted => (event, runtime::listen_to_exhaustion),
        CollectionStart | CollectionFinish | ObjectFree => (CollectionStart, runtime::listen_to_collections),
        SampledObjectAlloc => (event, sampling::listen),
        _ => return,
    };
    let mut heard = HEARD.lock();
    if !heard.has(first_of_group) {
        *heard = heard.with(first_of_group, true);
        subscribe();
    }
}

/// Makes the threads and the service heed what has just been changed. Before the live phase, its beginning does that.
pub fn apply_settings() {
    if let Some(jni) = crate::jni::Env::current().filter(|_| phase::current() == Phase::Live) {
        jni.enter_bare(|thread| thread.scope(|thread| apply_settings_on(thread)));
    }
}

pub fn apply_settings_on(thread: &mut Thread) {
    if crate::code::marks::is_debuggable() {
        records::refresh_all(thread);
    }
    service::start_if_needed(thread);
}

pub fn set_mode(env: Env, mode: i32, event: i32, target: JObject) -> Outcome {
    Error::IllegalArgument.unless(matches!(mode, 0 | 1))?;
    let (enables, event) = (mode == 1, Event::with_number(event).ok_or(Error::InvalidEventType)?);
    Error::MustPossessCapability.unless(!enables || env.has(event.needs()))?;
    if enables {
        listen_for(event);
    }
    if target != JObject::NULL {
        with_thread(env, |call| {
            let target = threads::living(call, target)?;
            Error::IllegalArgument.unless(event.reach() == Reach::PerThread)?;
            env.events.local.fetch_or(EventSet::default().with(event, enables).0, SeqCst);
            records::change(call, target, |own| own.enabled = own.enabled.with(event, enables));
            Ok(())
        })?;
    } else {
        if event == Event::ObjectFree && !enables {
            // The agent is still owed the objects that have died so far. None has if no thread is attached yet.
            let _ = with_thread(env, |call| {
                tags::report_freed(call.thread);
                Ok(())
            });
        }
        let _ = env.events.global.fetch_update(SeqCst, SeqCst, |bits| Some(EventSet(bits).with(event, enables).0));
    }
    apply_settings();
    Ok(())
}

pub fn set_callbacks(env: Env, callbacks: In<usize>, size: i32) -> Outcome {
    Error::IllegalArgument.unless(size >= 0)?;
    let count = (size as usize / size_of::<usize>()).min(Event::PLACES);
    let given = if callbacks.is_null() { Vec::new() } else { callbacks.to_vec(count as i32)? };
    for (place, callback) in env.events.callbacks.iter().enumerate() {
        callback.store(given.get(place).copied().unwrap_or(0), SeqCst);
    }
    apply_settings();
    Ok(())
}
