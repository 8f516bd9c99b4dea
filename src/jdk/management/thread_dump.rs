//! The dump of all threads that `SIGQUIT` asks for.

use std::fmt::Write;

use super::snapshot::{self, Detail, Snapshot};
use crate::class::{self, Class, string};
use crate::classfile::mutf8;
use crate::code::stack::JavaFrame;
use crate::heap;
use crate::jdk::fields::java_fields;
use crate::thread::{Handle, Result, Thread};

java_fields!("java/lang/Thread" { NAME = "name", DAEMON = "daemon" });

pub fn print_threads(thread: &mut Thread) -> Result<()> {
    let snapshots =
        snapshot::take(thread, Detail { frames: usize::MAX, monitors: true, synchronizers: false }, |_| true)?;
    let mut text = String::from("Full thread dump rjvm:\n");
    for snapshot in &snapshots {
        text += &thread.scope(|thread| describe(thread, snapshot))?;
    }
    for index in snapshot::deadlocked(thread, &snapshots, true) {
        let Snapshot { object, lock_owner, .. } = snapshots[index];
        let _ =
            write!(text, "\nDeadlock: \"{}\" waits for \"{}\"", name(thread, Some(object)), name(thread, lock_owner));
    }
    thread.safe_region(|| heap::print_line(format_args!("{text}")));
    Ok(())
}

fn name(thread: &Thread, java_thread: Option<Handle>) -> String {
    thread.get_nullable(java_thread).and_then(|object| NAME.get_ref(object)).map(string::to_string).unwrap_or_default()
}

fn lock(thread: &Thread, object: Handle) -> String {
    let object = thread.get(object);
    format!("<{:#010x}> (a {})", thread.identity_hash(object), Class::of(object).java_name())
}

/// In HotSpot's form, which the tools that analyse dumps expect.
fn position(frame: JavaFrame) -> String {
    let JavaFrame { method, bci, .. } = frame;
    let module = method.class.module();
    let version = module.version().map(|version| format!("@{version}")).unwrap_or_default();
    let module = module.name().map(|name| format!("{name}{version}/")).unwrap_or_default();
    let file = frame.source_file().map(mutf8::to_string);
    let place = match (frame.code().map(|code| code.line_number(bci)), file) {
        (None, _) => "Native Method".into(),
        (_, None) => "Unknown Source".into(),
        (Some(None), Some(file)) => file,
        (Some(Some(line)), Some(file)) => format!("{file}:{line}").into(),
    };
    format!("{}.{}({module}{place})", method.class.java_name(), mutf8::to_string(method.name()))
}

fn text_of(thread: &mut Thread, object: Option<Handle>) -> Result<String> {
    let object = thread.non_null(object)?;
    let text = class::call_virtual(thread, object, "toString", "()Ljava/lang/String;", &[])?.object();
    Ok(thread.get_nullable(text).map(string::to_string).unwrap_or_default())
}

fn describe(thread: &mut Thread, snapshot: &Snapshot) -> Result<String> {
    let daemon = if DAEMON.get::<u8>(thread.get(snapshot.object)) != 0 { " daemon" } else { "" };
    let vm = class::boot_class(thread, "jdk/internal/misc/VM")?;
    let state =
        class::call_static(thread, vm, "toThreadState", "(I)Ljava/lang/Thread$State;", &[snapshot.status.into()])?;
    let mut lines = vec![
        format!("\n\"{}\" #{}{daemon}", name(thread, Some(snapshot.object)), snapshot.id),
        format!("   java.lang.Thread.State: {}", text_of(thread, state.object())?),
    ];
    for (depth, frame) in snapshot.trace.frames().enumerate() {
        lines.push(format!("\tat {}", position(frame)));
        if let Some(awaited) = snapshot.lock.filter(|_| depth == 0) {
            let verb = match (snapshot.is_blocked(), snapshot.is_parked()) {
                (true, _) => "waiting to lock",
                (_, true) => "parking to wait for",
                _ => "waiting on",
            };
            lines.push(format!("\t- {verb} {}", lock(thread, awaited)));
        }
        let held = snapshot.monitors.iter().filter(|(_, frame)| frame.unwrap_or(0) == depth);
        lines.extend(held.map(|&(object, _)| format!("\t- locked {}", lock(thread, object))));
    }
    Ok(lines.join("\n") + "\n")
}
