//! The lines about classes, threads, native methods and compiled code.

use std::sync::Once;

use super::decorators::thread_id;
use super::outputs::{is_wanted, log};
use super::topics::Topic;
use crate::class::{self, Class, Method};
use crate::classfile::mutf8;
use crate::jni::events::BoundBy;
use crate::thread::{self, StoppedWorld, Thread};
use crate::{jit, jni};

/// Each topic, and how to listen to its events.
const SOURCES: [(Topic, fn()); 8] = [
    (Topic::ClassLoad, || class::events::CLASS_DEFINED.subscribe(log_definition)),
    (Topic::ClassUnload, || class::events::CLASS_UNLOADED.subscribe(log_unloading)),
    (Topic::ClassInit, || class::events::CLASS_INITIALIZING.subscribe(log_initialization)),
    (Topic::Redefinition, || class::events::REDEFINED.subscribe(log_redefinition)),
    (Topic::Threads, || {
        thread::events::THREAD_STARTED.subscribe(|| log_thread("started"));
        thread::events::THREAD_ENDING.subscribe(|| log_thread("finished"));
    }),
    (Topic::NativeMethods, || jni::events::NATIVE_BOUND.subscribe(log_binding)),
    (Topic::Compilation, || jit::events::CODE_INSTALLED.subscribe(log_compilation)),
    (Topic::Deoptimization, || jit::events::DEOPTIMIZING.subscribe(log_deoptimization)),
];

/// Listens to the events whose topics are wanted now, unless that was done before.
pub fn subscribe() {
    static SUBSCRIBED: [Once; SOURCES.len()] = [const { Once::new() }; SOURCES.len()];
    for ((topic, listen), once) in SOURCES.into_iter().zip(&SUBSCRIBED) {
        if is_wanted(topic) {
            once.call_once(listen);
        }
    }
}

fn log_definition(thread: &Thread, class: &Class, source: &str) {
    log(Topic::ClassLoad, format_args!("{class} source: {source} loader: {}", class.loader().describe(thread)));
}

fn log_unloading(class: &Class) {
    log(Topic::ClassUnload, format_args!("unloading class {class}"));
}

fn log_initialization(class: &Class) {
    log(Topic::ClassInit, format_args!("Initializing '{}'", mutf8::to_string(class.name())));
}

fn log_redefinition(_: &StoppedWorld, classes: &[&Class]) {
    classes.iter().for_each(|class| log(Topic::Redefinition, format_args!("redefined name={class}")));
}

fn log_thread(event: &str) {
    let current = std::thread::current();
    log(Topic::Threads, format_args!("Thread \"{}\" {event} (tid: {}).", current.name().unwrap_or(""), thread_id()));
}

/// The line of `-verbose:jni`, which is the same in every release.
pub fn describe_binding(method: &Method, bound_by: BoundBy) -> String {
    let name = format!("{}.{}", method.class(), mutf8::to_string(method.name()));
    match bound_by {
        BoundBy::Symbol => format!("[Dynamic-linking native method {name} ... JNI]"),
        BoundBy::Registration => format!("[Registering JNI native method {name}]"),
    }
}

fn log_binding(method: &Method, bound_by: BoundBy) {
    log(Topic::NativeMethods, format_args!("{}", describe_binding(method, bound_by)));
}

fn log_compilation(code: &crate::code::compiled::CompiledCode) {
    let (number, method, size) = (code.number, code.root.method(), code.memory.len());
    let entry = code.loop_entry.map(|pc| format!(" @ {}", code.root.origin(pc).bci)).unwrap_or_default();
    log(Topic::Compilation, format_args!("{number:>6}  {method:?}{entry} ({size} bytes)"));
}

fn log_deoptimization(_: &Thread, code: &crate::code::compiled::CompiledCode, reason: &str) {
    let (number, method) = (code.number, code.root.method());
    log(Topic::Deoptimization, format_args!("{number:>6}  {method:?}: {}", reason.to_lowercase()));
}
