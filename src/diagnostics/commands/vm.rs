//! The commands about the VM as a whole: its options, its version and its logs.

use std::time::Instant;

use super::{Answer, Arguments, Failure, memory};
use crate::diagnostics::events::LOGS_CONFIGURED;
use crate::jdk::{self, flags};
use crate::thread::{self, Thread};
use crate::{class, heap, logging, release};

pub fn command_line(_: &mut Thread, _: &Arguments) -> Answer {
    let config = jdk::config();
    let mut text = String::from("VM Arguments:\n");
    if !config.arguments.is_empty() {
        text += &format!("jvm_args: {} \n", config.arguments.join(" "));
    }
    text += &format!("java_command: {}\n", config.property("sun.java.command").unwrap_or("<unknown>"));
    text += &format!("java_class_path (initial): {}\n", config.property("java.class.path").unwrap_or("<not set>"));
    Ok(text + &format!("Launcher Type: {}\n", config.property("sun.java.launcher").unwrap_or("generic")))
}

pub fn flags(_: &mut Thread, arguments: &Arguments) -> Answer {
    if arguments.is_on("-all") {
        return Ok(flags::describe_table());
    }
    Ok(flags::describe_chosen() + &flags::describe_without_effect())
}

/// As on HotSpot, a flag that cannot be set is an answer and not a failure.
pub fn set_flag(_: &mut Thread, arguments: &Arguments) -> Answer {
    let (name, value) = (arguments.text_or_empty("flag name"), arguments.text_or_empty("string value"));
    Ok(flags::set(name, value, flags::Origin::Management).map_or_else(|error| format!("{error}\n"), |()| String::new()))
}

pub fn uptime(_: &mut Thread, arguments: &Arguments) -> Answer {
    let date = if arguments.is_on("-date") { logging::date_stamp(Instant::now()) + ": " } else { String::new() };
    Ok(format!("{date}{:.3} s\n", jdk::start_time().elapsed().as_secs_f64()))
}

pub fn version(_: &mut Thread, _: &Arguments) -> Answer {
    let version = class::Module::base().and_then(|base| base.version());
    let library = version.map_or_else(|| release::current().to_string(), String::from);
    Ok(format!("rjvm version {}\nJDK {library}\n", env!("CARGO_PKG_VERSION")))
}

/// A file of `/proc`. Reading one may wait for the kernel.
pub fn read_process_file(thread: &mut Thread, name: &str) -> Answer {
    let path = format!("/proc/self/{name}");
    match thread.safe_region(|| std::fs::read(&path)) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        Err(error) => Err(Failure::Refused(format!("Unable to read {path}: {error}"))),
    }
}

pub fn mappings(thread: &mut Thread, _: &Arguments) -> Answer {
    read_process_file(thread, "maps")
}

pub fn info(thread: &mut Thread, arguments: &Arguments) -> Answer {
    let (threads, classes) = (thread::counts(), class::statistics());
    let counts = format!(
        "Processors: {}\nThreads: {} live, {} daemons, {} at the peak\nClasses: {} loaded, {} unloaded\n",
        heap::processor_count(),
        threads.live,
        threads.daemons,
        threads.peak,
        classes.loaded,
        classes.unloaded,
    );
    let sections = [
        version(thread, arguments)? + "Uptime: " + &uptime(thread, arguments)? + &counts,
        command_line(thread, arguments)?,
        "Flags:\n".to_owned() + &flags(thread, arguments)?,
        "Heap:\n".to_owned() + &memory::heap_info(thread, arguments)?,
        memory::code_cache(thread, arguments)?,
        read_process_file(thread, "limits")?,
        read_process_file(thread, "status")?,
    ];
    Ok(sections.join("\n"))
}

pub fn rotate_log(thread: &mut Thread, _: &Arguments) -> Answer {
    Ok(if thread.safe_region(logging::rotate) { "" } else { "There is no log file that rotates.\n" }.into())
}

pub fn log(thread: &mut Thread, arguments: &Arguments) -> Answer {
    let parts = ["what", "output", "decorators", "output_options"];
    let is_configuring = parts.iter().any(|part| arguments.text(part).is_some());
    if !is_configuring && !["disable", "list", "rotate"].iter().any(|switch| arguments.is_on(switch)) {
        return Ok(super::find("VM.log", arguments.caller)?.describe());
    }
    let [what, output, decorators, options] = parts.map(|part| arguments.text_or_empty(part));
    // A request that is refused changes nothing, and so it is read first.
    let request = is_configuring.then(|| logging::Request::new(what, output, decorators, options));
    let request = request.transpose().map_err(Failure::Refused)?;
    let answer = thread.safe_region(|| {
        if arguments.is_on("disable") {
            logging::disable();
        }
        request.iter().try_for_each(logging::configure).map_err(Failure::Refused)?;
        if arguments.is_on("rotate") {
            logging::rotate();
        }
        Ok(if arguments.is_on("list") { logging::describe() } else { String::new() })
    });
    LOGS_CONFIGURED.listeners().for_each(|listener| listener(thread));
    answer
}
