//! The VM's own events. Most come from listeners to the typed events of the layers below. The class library asks for the
//! `periodic` ones, and the sampler takes the `samples`.

pub mod allocations;
pub mod classes;
mod collections;
mod compiler;
mod lives;
mod loads;
pub mod machine;
pub mod periodic;
pub mod samples;
mod vm;
mod waits;

use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;

use super::event::EventType;
use super::schema;
use crate::thread::Thread;

/// Some event types, and how to listen for what they need.
struct Source {
    types: &'static [&'static EventType],
    listen: fn(),
    is_listening: Once,
}

impl Source {
    const fn new(types: &'static [&'static EventType], listen: fn()) -> Source {
        Source { types, listen, is_listening: Once::new() }
    }
}

static SOURCES: [&[Source]; 7] = [
    &allocations::SOURCES,
    &classes::SOURCES,
    &collections::SOURCES,
    &compiler::SOURCES,
    &lives::SOURCES,
    &loads::SOURCES,
    &waits::SOURCES,
];

pub fn set_enabled(thread: &Thread, id: i64, is_enabled: bool) {
    let Some(event_type) = schema::get().with_id(id) else { return };
    let was_enabled = event_type.settings.is_enabled.swap(is_enabled, Relaxed);
    if is_enabled && !was_enabled {
        let is_needed = |source: &&Source| source.types.iter().any(|it| it.name == event_type.name);
        for source in SOURCES.into_iter().flatten().filter(is_needed) {
            source.is_listening.call_once(source.listen);
        }
        if event_type.name == classes::UNLOAD.name {
            classes::describe_unloadable(thread);
        }
    }
}

/// Notes the figures from which the first rates of a recording are computed, and forgets what an earlier one has left.
pub fn begin_recording(thread: &mut Thread) {
    allocations::begin_recording();
    lives::begin_recording();
    machine::begin_recording();
    loads::begin_recording(thread);
}
