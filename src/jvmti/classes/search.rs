//! Adding to the paths on which classes are looked for.

use std::path::PathBuf;

use parking_lot::Mutex;

use crate::class::{self, string};
use crate::jvmti::interface::call::with_thread;
use crate::jvmti::interface::phase::{self, Phase};
use crate::jvmti::interface::{Env, Error, Outcome, Text};
use crate::jvmti::system::initial_property;
use crate::thread::Exception;
use crate::{jdk, locale};

/// What agents have added to the boot class path before there was one.
static EARLY: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub fn open_early_entries() {
    // As on HotSpot, an entry that cannot be opened is passed over.
    EARLY.lock().drain(..).for_each(|entry| _ = class::boot_class_path().append(&entry));
}

/// Adds an entry to a property that holds a path, before the class library has read it.
fn extend_property(name: &str, entry: &str) {
    let earlier = initial_property(name).filter(|path| !path.is_empty());
    jdk::set_initial_property(name.into(), earlier.map_or_else(|| entry.into(), |path| format!("{path}:{entry}")));
}

/// Once the VM runs, only a jar may be added.
fn require_jar(entry: &str) -> Outcome {
    let file = std::fs::File::open(locale::path(entry)).map_err(|_| Error::IllegalArgument)?;
    zip::ZipArchive::new(file).map(drop).map_err(|_| Error::IllegalArgument)
}

pub fn extend_boot_path(_: Env, entry: Text) -> Outcome {
    let entry = entry.to_string()?;
    if phase::current() == Phase::OnLoad {
        let is_modular = crate::release::has(crate::release::Feature::Modules);
        extend_property(if is_modular { "jdk.boot.class.path.append" } else { "sun.boot.class.path" }, &entry);
        EARLY.lock().push(locale::path(&entry));
        return Ok(());
    }
    require_jar(&entry)?;
    class::boot_class_path().append(&locale::path(&entry)).map_err(|_| Error::IllegalArgument)
}

pub fn extend_class_path(env: Env, entry: Text) -> Outcome {
    let entry = entry.to_string()?;
    if phase::current() == Phase::OnLoad {
        extend_property("java.class.path", &entry);
        return Ok(());
    }
    require_jar(&entry)?;
    with_thread(env, |call| {
        let jar = string::new(call.thread, &entry)?;
        let Err(thrown) = jdk::append_to_class_path(call.thread, jar) else { return Ok(()) };
        let is_unsupported = |exception| class::is_exception(exception, Exception::UnsupportedOperationException);
        Err(if call.thread.pending_exception().is_some_and(is_unsupported) {
            Error::ClassLoaderUnsupported
        } else {
            thrown.into()
        })
    })
}
