//! Errands: parts of a start that run beside it, on the launcher's first thread. Where another program has launched the
//! VM, each gets a thread of its own.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Sender};

type Errand = Box<dyn FnOnce() + Send>;

static TO_LAUNCHER: OnceLock<Sender<Errand>> = OnceLock::new();

/// Announces that the calling thread, which is the process's first, will have nothing else to do.
/// The result runs all errands, and never returns.
pub fn volunteer() -> impl FnOnce() {
    let (sender, errands) = mpsc::channel();
    TO_LAUNCHER.get_or_init(|| sender);
    move || errands.into_iter().for_each(|errand| errand())
}

/// Has `errand` run on another thread. The caller must be able to do without it.
pub fn send(errand: impl FnOnce() + Send + 'static) {
    match TO_LAUNCHER.get() {
        Some(launcher) => crate::heap::wake_first_thread_elsewhere(|| drop(launcher.send(Box::new(errand)))),
        None => drop(std::thread::Builder::new().name("preloader".into()).spawn(errand)),
    }
}
