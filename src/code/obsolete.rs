//! The register code of methods that have been redefined. Frames may still be in it, so it lasts as long as its
//! revision.

use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::RegisterCode;
use crate::class::Class;
use crate::thread::StoppedWorld;

#[expect(clippy::vec_box, reason = "frames hold the addresses")]
static OBSOLETE: Mutex<Vec<Box<RegisterCode>>> = Mutex::new(Vec::new());

/// Holds up [`retire`] while `action` runs. It is for a thread that stopping the world does not stop.
pub(super) fn without_retiring<T>(action: impl FnOnce() -> T) -> T {
    let _bodies = OBSOLETE.lock();
    action()
}

/// Sets aside the register code of a class that has just been redefined, and resets the counters of its methods. Their
/// next calls translate the new bytecode.
pub fn retire(_: &StoppedWorld<'_>, class: &Class) {
    for counters in class.methods_of_all_revisions().map(|method| &method.code) {
        // A purge that is under way would not find the body any more.
        OBSOLETE.lock().extend(counters.take_body().inspect(|body| body.purge_profiles()));
        counters.countdown.store(0, Relaxed);
        counters.granted.store(0, Relaxed);
        counters.hotness.store(0, Relaxed);
    }
}

/// Frees the code of dead revisions, and removes dead classes from the profiles of the rest. The machine code that was
/// compiled from a dead revision must have been freed first.
pub fn purge(_: &StoppedWorld<'_>) {
    let mut bodies = OBSOLETE.lock();
    bodies.retain(|body| body.owner().is_alive());
    bodies.iter().for_each(|body| body.purge_profiles());
}

/// All obsolete code, which lasts while the world is stopped.
pub fn all<'w>(_: &'w StoppedWorld<'_>) -> Vec<&'w RegisterCode> {
    // SAFETY: only `purge` frees the boxes, at the end of a collection.
    OBSOLETE.lock().iter().map(|body| unsafe { &*std::ptr::from_ref::<RegisterCode>(body) }).collect()
}

impl RegisterCode {
    /// Whether new calls of the method run other code.
    pub fn is_obsolete(&self) -> bool {
        !self.owner().is_latest()
    }
}
