//! Plain locks for the JDK's libraries. Their users are in native code, so waiting holds up no safepoint.

use std::ffi::c_int;

use parking_lot::ReentrantMutex;

type RawMonitor = ReentrantMutex<()>;

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<RawMonitor> {
    Box::default()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(_monitor: Option<Box<RawMonitor>>) {}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorEnter(monitor: &RawMonitor) -> c_int {
    std::mem::forget(monitor.lock());
    0
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorExit(monitor: &RawMonitor) {
    if monitor.is_owned_by_current_thread() {
        // SAFETY: this thread holds the lock, and forgot the guard when it took it.
        unsafe { monitor.force_unlock() }
    }
}
