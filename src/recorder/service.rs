//! The recorder's thread, which writes full batches, and tells the class library of a full chunk or a full disk.

use super::storage::{self, Work};
use super::{output, threads};
use crate::class::{self, string};
use crate::jdk::{objects, service};
use crate::thread::{Handle, Result, Thread, monitor};

pub fn start(thread: &mut Thread) -> Result<()> {
    service::spawn_constructed(thread, "JFR Recorder Thread", construct, run)
}

/// The library names the thread itself, and makes it with its own permissions.
fn construct<'s>(thread: &mut Thread<'s>, group: Option<Handle>, _name: Handle) -> Result<Handle<'s>> {
    let descriptor = "(Ljava/lang/ThreadGroup;Ljava/lang/ClassLoader;)Ljava/lang/Thread;";
    let arguments = [group.into(), None.into()];
    let made = objects::call(thread, "jdk/jfr/internal/JVMUpcalls", "createRecorderThread", descriptor, &arguments)?;
    thread.non_null(made.object())
}

fn run(thread: &mut Thread) {
    thread.object().inspect(|&object| threads::set_excluded(object, true));
    loop {
        match thread.safe_region(storage::await_work) {
            Work::Write => {
                thread.safe_region(output::write_stored);
                if output::is_chunk_full() {
                    service::attempt(thread, "asking for a new chunk", ask_for_chunk);
                }
            }
            Work::EndRecordings => service::attempt(thread, "ending the recordings", end_recordings),
        }
    }
}

/// Wakes the library's periodic thread, which would otherwise look at the chunk only once a second.
fn ask_for_chunk(thread: &mut Thread) -> Result<()> {
    let class = objects::initialized(thread, "jdk/jfr/internal/JVM")?;
    let field = class.typed_field("CHUNK_ROTATION_MONITOR").or_else(|| class.typed_field("FILE_DELTA_CHANGE"));
    let Some(signal) = thread.root_nullable(field.and_then(|field| class.mirror(thread).get_ref(field))) else {
        return Ok(());
    };
    monitor::enter(thread, signal);
    monitor::notify_all(thread, signal)?;
    monitor::exit(thread, signal)
}

fn call_for_object<'s>(thread: &mut Thread<'s>, receiver: Handle, name: &str, descriptor: &str) -> Result<Handle<'s>> {
    let result = class::call_virtual(thread, receiver, name, descriptor, &[])?;
    thread.non_null(result.object())
}

/// Stops each running recording that goes to disk. The library then copies what it has to its file, if there is room.
fn end_recordings(thread: &mut Thread) -> Result<()> {
    let recorder =
        objects::call(thread, "jdk/jfr/FlightRecorder", "getFlightRecorder", "()Ljdk/jfr/FlightRecorder;", &[]);
    let recorder = thread.non_null(recorder?.object())?;
    let recordings = call_for_object(thread, recorder, "getRecordings", "()Ljava/util/List;")?;
    let recordings = call_for_object(thread, recordings, "toArray", "()[Ljava/lang/Object;")?;
    for index in 0..thread.get(recordings).length() as usize {
        service::attempt(thread, "ending a recording", |thread| {
            let recording = thread.non_null(thread.root_nullable(thread.get(recordings).element(index)))?;
            let state = call_for_object(thread, recording, "getState", "()Ljdk/jfr/RecordingState;")?;
            let state = call_for_object(thread, state, "name", "()Ljava/lang/String;")?;
            let is_running = string::to_string(thread.get(state)) == "RUNNING";
            if is_running && class::call_virtual(thread, recording, "isToDisk", "()Z", &[])?.int() != 0 {
                class::call_virtual(thread, recording, "stop", "()Z", &[])?;
            }
            Ok(())
        });
    }
    Ok(())
}
