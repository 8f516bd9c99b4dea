//! The VM's logs: `-Xlog`, `-verbose`, and the log of collections that JDK 8's flags ask for.
//!
//! A *topic* is a set of tags, such as `gc+heap`, under which rjvm writes lines. An *output* is a stream or a file, with
//! a level for each topic and the *decorators* that begin each line. `options` reads the command line, `outputs` sends
//! a line to those that want it, and `file` rotates. `collections`, `runtime` and `java8` turn events into lines.
//!
//! Invariants:
//!
//! - The logs only listen to events, and subscribe to one when its topic is first wanted. A run without logs pays nothing.
//! - A line is written with no Java code, no room on the heap and no safepoint, so the world may be stopped meanwhile.
//! - A failure to write never stops the program.
//!
//! This module must not know the class library or the launcher.

mod background;
mod collections;
mod decorators;
mod file;
mod help;
mod java8;
mod options;
mod outputs;
mod runtime;
mod selection;
mod sink;
mod topics;

use std::sync::OnceLock;
use std::time::Instant;

pub use background::flush;
pub use collections::describe_heap;
pub use decorators::{date_stamp, local_time};
pub use help::help;
use options::Directive;
pub use options::{Flags, Options, Request, Verbose};
pub use outputs::{configure, disable, log_lines, lowest_level};
pub use topics::{Level, Topic};

use crate::release::{self, Feature};

static START: OnceLock<Instant> = OnceLock::new();

/// The moment from which uptimes are counted.
fn start_time() -> Instant {
    *START.get_or_init(Instant::now)
}

/// Opens the logs. The heap exists, and no class has been loaded. Fails with a message for the user.
pub fn start(options: &Options, mut flags: Flags, start_time: Instant) -> Result<(), String> {
    START.get_or_init(|| start_time);
    let is_unified = release::has(Feature::UnifiedLogging);
    for directive in &options.directives {
        match directive {
            Directive::Log(request) => configure(request)?,
            Directive::Disable => disable(),
            Directive::Verbose(Verbose::Collections) if !is_unified => flags.collections = true,
            Directive::Verbose(what) => set_verbose(*what, true),
        }
    }
    if is_unified {
        flags.as_requests()?.iter().try_for_each(configure)?;
    } else {
        java8::start(flags)?;
    }
    if let Some(overflow) = options.background {
        background::start(overflow).map_err(|error| format!("cannot start the thread of -Xlog:async: {error}"))?;
    }
    collections::log_start();
    Ok(())
}

/// Whether this is logged as `-verbose` would have it.
pub fn is_verbose(what: Verbose) -> bool {
    if release::has(Feature::UnifiedLogging) { outputs::is_on_stdout(what.topic()) } else { java8::is_verbose(what) }
}

/// Turns one of the logs of `-verbose` on or off.
pub fn set_verbose(what: Verbose, is_on: bool) {
    if release::has(Feature::UnifiedLogging) {
        outputs::select_on_stdout(&what.selections(is_on));
    } else {
        java8::set_verbose(what, is_on);
    }
}

/// Follows a flag that has been set while the program runs, if it is one of JDK 8's for logs.
pub fn set_flag(name: &str, is_on: bool) {
    java8::change_flags(|flags| flags.set(name, is_on));
}

/// Starts a new file for each log that rotates. Tells whether there was one.
pub fn rotate() -> bool {
    flush();
    outputs::rotate() | java8::rotate()
}

/// What can be logged, and what is: the answer to `jcmd VM.log list`.
pub fn describe() -> String {
    format!("{}Log output configuration:\n{}", help::vocabulary(), outputs::describe())
}

/// Has `handler` called when the process exits.
fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a function that lasts as long as the process.
    unsafe { libc::atexit(handler) };
}
