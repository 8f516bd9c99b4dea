//! Seeing what a VM is doing, in the formats that existing tools read: thread dumps, heap dumps and histograms, the
//! listener that the JDK's tools attach to, profiles, statistics, and the report of a crash.
//!
//! Nothing here costs a program anything until it is asked for, and no dump needs room on the Java heap.

mod attach;
mod commands;
mod crash;
mod exhaustion;
mod heap_dump;
mod histogram;
mod hprof;
mod position;
mod profile;
mod sampler;
mod statistics;
mod thread_dump;

use std::path::PathBuf;

pub use exhaustion::report_exhaustion;
pub use heap_dump::dump_heap;

use crate::thread::{Result, Thread};
use crate::{accounts, heap, jdk};

#[derive(Default)]
pub struct Options {
    pub disable_attach: bool,
    pub dump_on_out_of_memory: bool,
    pub crash_on_out_of_memory: bool,
    /// For the shell.
    pub out_of_memory_command: Option<String>,
    /// A file, or a folder for one.
    pub heap_dump_path: Option<PathBuf>,
    /// Where the flame graph goes.
    pub profile: Option<PathBuf>,
    pub statistics: bool,
}

fn options() -> &'static Options {
    &jdk::config().diagnostics
}

/// Precedes the loading of the first class. Fails with a message for the user.
pub fn start() -> std::result::Result<(), String> {
    crash::install_handlers();
    attach::remove_socket();
    if let Some(path) = &options().profile {
        profile::create(path).map_err(|error| format!("cannot write the profile {}: {error}", path.display()))?;
    }
    if options().statistics {
        accounts::open();
    }
    if options().statistics || options().profile.is_some() {
        sampler::start().map_err(|error| format!("cannot start the sampling thread: {error}"))?;
        at_exit(write_reports);
    }
    Ok(())
}

fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a function that lasts as long as the process.
    unsafe { libc::atexit(handler) };
}

extern "C" fn write_reports() {
    let samples = sampler::take_samples();
    if options().statistics {
        statistics::print(&samples);
    }
    profile::write(&samples);
}

/// `SIGQUIT` comes from a tool that wants to attach, or else from a user who wants to see the threads.
pub fn answer_quit_signal(thread: &mut Thread) -> Result<()> {
    if !options().disable_attach && attach::is_requested() {
        return attach::start(thread);
    }
    print_threads(thread)
}

fn print_threads(thread: &mut Thread) -> Result<()> {
    let text = thread_dump::describe_threads(thread, false)?;
    thread.safe_region(|| heap::print_line(format_args!("{text}")));
    Ok(())
}
