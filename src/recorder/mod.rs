//! The VM's half of Flight Recorder.
//!
//! The class library's module `jdk.jfr` keeps the recordings, their settings and their limits, and generates the code
//! that writes the events of Java classes. It calls the `natives` here, to which it leaves the rest:
//!
//! ```text
//! event classes -> java_writer -> a thread's buffer \
//!                                                    storage -> output -> chunk files in the repository
//! the VM's events -> sources -> event --------------/
//! ```
//!
//! | Part | Job |
//! | --- | --- |
//! | `schema`, `encoding` | The VM's types as the installed JDK declares them, and values in the file's format |
//! | `constants`, `classes`, `threads`, `traces` | What events refer to by number |
//! | `event_classes`, `method_tracing` | Giving classes the code that the library generates for them |
//!
//! Invariants:
//!
//! - Until a program uses `jdk.jfr`, this module only completes the event classes that are loaded. A source of events
//!   begins to listen when one of its types is first enabled.
//! - Events travel with the constants that they refer to. So they can go into any chunk, or be dropped, and beginning a
//!   chunk stops no thread.
//! - Recording an event of the VM runs no Java, takes no room on the heap and reaches no safepoint. No lock here is held
//!   across a safepoint, and files are written only in safe regions.
//! - A field whose value rjvm does not know holds the format's mark for that, which tools show as `N/A`.
//!
//! This module must not know the launcher.

mod buffers;
mod chunk;
mod classes;
mod clock;
mod constants;
mod encoding;
mod event;
mod event_classes;
mod java_writer;
mod log;
mod method_tracing;
mod natives;
mod output;
mod schema;
mod service;
mod sources;
mod storage;
mod threads;
mod traces;

use std::io::Write;

use crate::class;

/// Registers the natives, and listens for event classes. It must be called before the VM boots.
pub fn subscribe() {
    crate::jni::register_vm_natives(&[natives::NATIVES]);
    class::events::EVENT_CLASS_PARSED.subscribe(event_classes::complete);
    class::events::INITIALIZER_DUE.subscribe(event_classes::register_on_initialization);
}

fn warn(message: std::fmt::Arguments<'_>) {
    // A closed standard error leaves nobody to tell.
    let _ = writeln!(std::io::stderr(), "rjvm: warning: {message}");
}
