//! The `java` command: options, finding the JDK, running `main`, and the exit status.
//!
//! Whatever can be refused is refused before the VM starts, with one message and status 1. No argument, variable or
//! file causes a panic, and only `--jlink` starts another process.
//!
//! This is the top layer: the rest of the VM must not know it. The VM gets its options as a `jdk::Config`, and never
//! parses an argument itself.

mod cache_commands;
mod command_line;
mod embedding;
mod error;
mod flags;
mod footprint;
mod jar_check;
mod java_home;
mod main_method;
mod make_home;
mod options;
mod run;
mod settings;
mod tools;
mod wildcards;
mod words;

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::{env, process};

use command_line::{Arguments, Sources};
use error::LaunchError;
use settings::{Program, Query, Stream};
use tools::Tool;

use crate::startup::errands;

/// Does what `java` would with these arguments, and ends the process with the program's exit status.
///
/// The JDK's native libraries look for the VM among the symbols of the executable, so that must be linked as this
/// package's `build.rs` links `rjvm`.
pub fn launch(arguments: impl IntoIterator<Item = OsString>) -> ! {
    occupy_closed_streams();
    exit(try_launch(arguments.into_iter().collect()))
}

/// A standard stream that is closed would otherwise become the next file that is opened, and console output would go there.
fn occupy_closed_streams() {
    while let Ok(null) = File::open("/dev/null")
        && null.as_raw_fd() <= libc::STDERR_FILENO
    {
        std::mem::forget(null);
    }
}

fn exit(outcome: Result<i32, LaunchError>) -> ! {
    process::exit(outcome.unwrap_or_else(|error| {
        Stream::Error.write(&format!("Error: {error}\n"));
        1
    }))
}

fn try_launch(arguments: Vec<OsString>) -> Result<i32, LaunchError> {
    let own_home = java_home::around_executable();
    let arguments = match own_home.as_ref().and_then(|_| Tool::named(Path::new(&env::args_os().next()?).file_name()?)) {
        Some(tool) => Arguments::Tool(tool.java_arguments(arguments, env::var_os("CLASSPATH"))),
        None => Arguments::Java(arguments),
    };
    let mut sources = Sources::new(arguments, |name| env::var_os(name));
    let settings = sources.parse(|settings| java_home::find(settings.java_home.as_deref(), own_home.clone()).ok())?;
    let find_jdk = || java_home::find(settings.java_home.as_deref(), own_home);
    match (&settings.query, &settings.program) {
        (Some(Query::Help(stream)), _) => return answer(*stream, &options::help(false)),
        (Some(Query::ExtraHelp(stream)), _) => return answer(*stream, &options::help(true)),
        (Some(Query::LogHelp), _) => return answer(Stream::Output, &crate::logging::help()),
        (Some(Query::CacheInfo), _) => {
            return answer(Stream::Output, &cache_commands::describe(settings.config.cache)?);
        }
        (Some(Query::CacheClear), _) => return answer(Stream::Output, &cache_commands::clear(settings.config.cache)?),
        (Some(Query::FullVersion(stream)), _) => {
            let version = find_jdk()?.runtime_version;
            return match stream {
                Stream::Output => answer(*stream, &format!("openjdk {version}\n")),
                Stream::Error => answer(*stream, &format!("openjdk full version \"{version}\"\n")),
            };
        }
        (Some(Query::InternalVersion), _) => {
            let jdk = find_jdk()?;
            let (name, version) = (crate::jdk::VM_NAME, crate::jdk::vm_version(&jdk.runtime_version, jdk.release));
            let processor = env::consts::ARCH.replace("x86_64", "amd64");
            let line = format!("{name} ({version}) for linux-{processor} JRE ({})\n", jdk.runtime_version);
            return answer(Stream::Output, &line);
        }
        (Some(Query::MakeHome(folder)), _) => {
            let jlink_options = settings.runs_jlink.then_some(&settings.program_arguments[..]);
            return make_home::make(folder, &find_jdk()?.home, jlink_options).map(|()| 0);
        }
        (None, Some(Program::Jar(path))) => jar_check::check(path)?,
        _ => {}
    }
    let jdk = find_jdk()?;
    let libraries = jdk.home.join(jdk.release.library_folder());
    let settings = sources.adapt(settings, jdk)?;
    cache_commands::check_filling(settings.config.cache_options())?;

    footprint::pad_main_arena();
    footprint::release_relocations();

    // The stack of a process's first thread has whatever size the shell chose, so Java's `main` gets another thread.
    let stack_size = crate::thread::machine_stack_size(settings.config.stack_size.unwrap_or(0));
    let main = std::thread::Builder::new().name("main".into()).stack_size(stack_size);
    let run_errands = errands::volunteer();
    let main = main.spawn(move || {
        let first_allocations = footprint::move_to_huge_pages();
        errands::send(move || {
            crate::heap::address_space::populate(first_allocations);
            // A failure shows when the main thread gets to the same step.
            let _ = crate::jni::load_libjava(&libraries);
        });
        exit(run::run(settings))
    });
    main.map_err(LaunchError::MainThread)?;
    run_errands();
    unreachable!("the main thread ends the process")
}

fn answer(stream: Stream, text: &str) -> Result<i32, LaunchError> {
    stream.write(text);
    Ok(0)
}
