//! The events of monitors, collections, exhausted resources and the quit signal.

use std::ffi::CString;

use super::posting::{Argument, post, post_to, post_while_stopped};
use super::{Event, control, service};
use crate::jvmti::interface::{Capabilities, environments};
use crate::jvmti::threads;
use crate::thread::events::{self, MonitorStep};
use crate::thread::{Handle, Thread};

pub fn listen_to_monitors() {
    events::MONITOR_STEP.subscribe(monitor_step);
}

fn monitor_step(thread: &mut Thread, object: Handle, step: MonitorStep) {
    let (event, detail) = match step {
        MonitorStep::Contending => (Event::MonitorContendedEnter, 0),
        MonitorStep::Entered => (Event::MonitorContendedEntered, 0),
        MonitorStep::Waiting(timeout) => (Event::MonitorWait, timeout.map_or(0, |timeout| timeout.as_millis() as u64)),
        MonitorStep::Waited { has_timed_out } => (Event::MonitorWaited, has_timed_out.into()),
    };
    // A thread that ends enters its own monitor, after agents have been told that it is gone.
    let is_ending = thread.state().anchor.get().is_null();
    if !is_ending && threads::is_observable(thread) {
        post(thread, event, &[Argument::Jni, Argument::Thread, Argument::object(object), Argument::Word(detail)]);
    }
}

pub fn listen_to_collections() {
    events::COLLECTION_STARTING.subscribe(|| post_while_stopped(Event::CollectionStart));
    events::COLLECTION_ENDED.subscribe(|_| {
        post_while_stopped(Event::CollectionFinish);
        if control::is_enabled_globally(Event::ObjectFree) {
            service::queue(service::Job::ReportFreed);
        }
    });
}

pub fn listen_to_quit_signal() {
    crate::jdk::events::QUIT_SIGNAL.subscribe(|thread| {
        post(thread, Event::DataDumpRequest, &[]);
        Ok(())
    });
}

const THROWS_OUT_OF_MEMORY: u64 = 1;
const HEAP: u64 = 2;
const THREADS: u64 = 4;

pub fn listen_to_exhaustion() {
    events::OUT_OF_MEMORY.subscribe(|thread, message| match message {
        "Java heap space" => exhausted(thread, HEAP, Capabilities::HEAP_EXHAUSTION_EVENTS, message),
        _ => exhausted(thread, 0, Capabilities::empty(), message),
    });
}

pub fn threads_exhausted(thread: &mut Thread) {
    exhausted(thread, THREADS, Capabilities::THREAD_EXHAUSTION_EVENTS, "unable to create native thread");
}

fn exhausted(thread: &mut Thread, resource: u64, needs: Capabilities, message: &str) {
    let (flags, description) =
        (Argument::Word(THROWS_OUT_OF_MEMORY | resource), CString::new(message).unwrap_or_default());
    for env in environments().filter(|env| env.has(needs)) {
        let arguments = [Argument::Jni, flags, Argument::Word(0), Argument::pointer(description.as_ptr())];
        post_to(thread, env, Event::ResourceExhausted, &arguments);
    }
}
