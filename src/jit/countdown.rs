//! The thread's countdown to its next sample. Compiled code counts it down at indirect calls, for
//! [profiles by call site](super::receivers), and at the entries and loops of [drafts](super::drafts).

use crate::thread::Thread;

/// The least number of steps between two samples. A varying amount is added, so that no pattern of calls is missed.
const PERIOD: u32 = 768;
const JITTER: u32 = 512;

/// Whether compiled code has counted down past zero.
pub fn has_expired(thread: &Thread) -> bool {
    thread.state().sample_countdown.get() == u32::MAX
}

/// Sets the time to the next sample. It varies with `seed`.
pub fn restart(thread: &Thread, seed: u32) {
    thread.state().sample_countdown.set(PERIOD + (seed.wrapping_mul(0x9e37_79b1) >> 16) % JITTER);
}
