//! The events of classes that are loaded, defined and unloaded.

use std::time::Instant;

use super::Source;
use crate::class::events::{CLASS_DEFINED, CLASS_FOUND};
use crate::class::{self, Class, Loader};
use crate::recorder::constants::Constant;
use crate::recorder::encoding::fields;
use crate::recorder::event::EventType;
use crate::recorder::{classes, clock};
use crate::thread::Thread;

static LOAD: EventType = EventType::new("jdk.ClassLoad");
static DEFINE: EventType = EventType::new("jdk.ClassDefine");
pub static UNLOAD: EventType = EventType::new("jdk.ClassUnload");

pub(super) static SOURCES: [Source; 2] = [
    Source::new(&[&LOAD], || CLASS_FOUND.subscribe(record_load)),
    Source::new(&[&DEFINE, &UNLOAD], || CLASS_DEFINED.subscribe(record_definition)),
];

fn record_load(thread: &Thread, initiator: &Loader, class: &Class, start: Instant) {
    LOAD.record(thread, clock::since(start), || {
        fields![
            "loadedClass" => classes::class(thread, class),
            "definingClassLoader" => classes::loader(thread, class.loader()),
            "initiatingClassLoader" => classes::loader(thread, initiator),
        ]
    });
}

fn record_definition(thread: &Thread, class: &Class, _source: &str) {
    if class.shape.unloadable && UNLOAD.is_enabled() {
        classes::class(thread, class);
    }
    DEFINE.record(thread, clock::now(), || {
        fields![
            "definedClass" => classes::class(thread, class),
            "definingClassLoader" => classes::loader(thread, class.loader()),
        ]
    });
}

/// Makes the constants of the classes that may be unloaded. By then their loaders are gone, and cannot be described.
pub fn describe_unloadable(thread: &Thread) {
    for class in class::all_classes(thread).into_iter().filter(|class| class.shape.unloadable && !class.is_array()) {
        classes::class(thread, class);
    }
}

pub fn record_unloading(class: &Constant) {
    UNLOAD.record_for_vm(
        clock::now(),
        || fields!["unloadedClass" => class.clone(), "definingClassLoader" => classes::loader_in(class)],
    );
}
