//! Monitors.

use super::{Handle, Result, Thread};
use crate::heap::Ref;

/// Enters the monitor if that needs no waiting. Never allocates on the Java heap or stops.
#[inline]
pub fn try_enter(_thread: &Thread, _object: Ref<'_>) -> bool {
    todo!()
}

pub fn enter(_thread: &mut Thread, _object: Handle) {
    todo!()
}

/// Leaves the monitor. False if the thread does not hold it. Never stops.
#[inline]
pub fn try_exit(_thread: &Thread, _object: Ref<'_>) -> bool {
    todo!()
}

/// Leaves the monitor, or throws `IllegalMonitorStateException`.
pub fn exit(_thread: &mut Thread, _object: Handle) -> Result<()> {
    todo!()
}
