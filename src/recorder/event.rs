//! Recording an event of the VM.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use super::clock::Span;
use super::encoding::{Encoder, Fields, Value, fields};
use super::schema::{self, Type};
use super::{storage, threads, traces};
use crate::thread::Thread;

/// An event type of the VM. If this release lacks it, it is never enabled.
pub struct EventType {
    pub name: &'static str,
    found: OnceLock<Option<&'static Type>>,
}

impl EventType {
    pub const fn new(name: &'static str) -> EventType {
        EventType { name, found: OnceLock::new() }
    }

    fn if_enabled(&self) -> Option<&'static Type> {
        self.found.get_or_init(|| schema::get().named(self.name)).filter(|it| it.settings.is_enabled.load(Relaxed))
    }

    pub fn is_enabled(&self) -> bool {
        self.if_enabled().is_some()
    }

    pub fn wants_stack_trace(&self) -> bool {
        self.if_enabled().is_some_and(|it| it.has_stack_trace && it.settings.wants_stack_trace.load(Relaxed))
    }

    fn if_wanted(&self, span: &Span) -> Option<&'static Type> {
        self.if_enabled().filter(|it| !it.has_duration || span.end - span.start >= it.settings.threshold.load(Relaxed))
    }

    /// Records what the calling thread has done, with its stack, if the settings want that. Only then is `values` called.
    pub fn record<'v>(&self, thread: &Thread, span: Span, values: impl FnOnce() -> Fields<'v>) {
        let Some(event_type) = self.if_wanted(&span) else { return };
        let identity = threads::current(thread);
        if !identity.is_excluded {
            let mut values = values();
            let trace = self.wants_stack_trace().then(|| traces::capture(thread, thread.state(), 0)).flatten();
            values.extend(fields!["eventThread" => identity.constant, "stackTrace" => trace]);
            write(event_type, span, values);
        }
    }

    /// Like [`EventType::record`], for what the VM has done on no Java thread's behalf.
    pub fn record_for_vm<'v>(&self, span: Span, values: impl FnOnce() -> Fields<'v>) {
        if let Some(event_type) = self.if_wanted(&span) {
            let mut values = values();
            values.push(("eventThread", Value::from(threads::of_os_thread())));
            write(event_type, span, values);
        }
    }
}

/// Records an event whatever the settings say.
pub fn write(event_type: &Type, span: Span, mut values: Fields) {
    values.extend(fields!["startTime" => span.start, "duration" => span.end - span.start]);
    let mut encoder = Encoder::default();
    encoder.integer(event_type.id);
    encoder.record(event_type, &values);
    encoder.prefix_size();
    storage::add(&encoder.bytes, &encoder.constants);
}
