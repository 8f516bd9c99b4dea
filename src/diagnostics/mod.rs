//! Shows what a VM is doing, in the formats that existing tools read: thread dumps, heap dumps and histograms, the
//! listener that the JDK's tools attach to, profiles, statistics, and the report of a crash.
//!
//! Nothing here costs a running program anything until it is asked for, and no dump needs room on the Java heap.
//!
//! The layers below do not call this module. The launcher calls [`subscribe`], and all else follows from events.
//! This module must not know the launcher, nor the insides of the interpreter or the compiler: it sees frames only
//! through the stack walker.

mod aftermath;
mod attach;
mod bean;
mod commands;
mod crash;
pub mod events;
mod exhaustion;
mod heap_dump;
mod histogram;
mod hprof;
mod position;
mod profile;
pub mod sampler;
mod statistics;
mod tally;
pub mod thread_dump;

pub use commands::recordings;

use crate::thread::{Result, Thread};
use crate::{heap, jdk};

fn options() -> &'static jdk::DiagnosticOptions {
    &jdk::config().diagnostics
}

/// Connects the diagnostics to the VM's events, and registers their natives. It must be called before the VM boots.
pub fn subscribe() {
    jdk::events::STARTING.subscribe(start);
    jdk::events::QUIT_SIGNAL.subscribe(answer_quit_signal);
    crate::thread::events::OUT_OF_MEMORY.subscribe(exhaustion::report_exhaustion);
    crate::jni::register_vm_natives(&[bean::NATIVES]);
}

fn start() -> std::result::Result<(), String> {
    crash::install_handlers();
    attach::remove_socket();
    if let Some(path) = &options().profile {
        profile::create(path).map_err(|error| format!("cannot write the profile {}: {error}", path.display()))?;
    }
    if options().statistics {
        crate::events::start_statistics();
    }
    if options().statistics || options().profile.is_some() {
        tally::start().map_err(|error| format!("cannot start the sampling thread: {error}"))?;
        at_exit(write_reports);
    }
    Ok(())
}

fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a function that lasts as long as the process.
    unsafe { libc::atexit(handler) };
}

extern "C" fn write_reports() {
    let samples = tally::take_samples();
    if options().statistics {
        statistics::print(&samples);
    }
    profile::write(&samples);
}

/// `SIGQUIT` comes from a tool that wants to attach, or else from a user who wants to see the threads.
fn answer_quit_signal(thread: &mut Thread) -> Result<()> {
    if !options().disable_attach && attach::is_requested() {
        return attach::start(thread);
    }
    print_threads(thread)
}

fn print_threads(thread: &mut Thread) -> Result<()> {
    let mut text = thread_dump::describe_threads(thread, jdk::flags::is_on("PrintConcurrentLocks"))?;
    if jdk::flags::is_on("PrintClassHistogram") {
        text += &histogram::describe_classes(thread, true);
    }
    thread.safe_region(|| heap::print_line(format_args!("{text}")));
    Ok(())
}
