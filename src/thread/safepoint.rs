//! Stopping every thread at a point where its stack can be walked.

use super::{Thread, ThreadState};

/// Runs `operation` on the calling thread while all others are stopped or safe. It gets every thread, the caller too.
pub fn stop_the_world<T>(_thread: &mut Thread, _operation: impl FnOnce(&[&ThreadState]) -> T) -> T {
    todo!()
}
