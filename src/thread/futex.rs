//! Sleeping on a word of memory.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

/// Sleeps while `word` holds `expected`. May return early.
pub fn wait(word: &AtomicU32, expected: u32, timeout: Option<Duration>) {
    let timeout = timeout.map(|timeout| libc::timespec {
        tv_sec: timeout.as_secs().min(i32::MAX as u64) as _,
        tv_nsec: timeout.subsec_nanos().into(),
    });
    let timeout = timeout.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
    let operation = libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: both pointers are good for the length of the call.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation, expected, timeout) };
}

pub fn wake_all(word: &AtomicU32) {
    // SAFETY: the kernel only uses the address as a key.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG, i32::MAX) };
}

/// At most one permit, which any thread may give and only its owner takes.
#[derive(Default)]
pub struct Permit(AtomicU32);

impl Permit {
    const ABSENT: u32 = 0;
    const PRESENT: u32 = 1;
    const AWAITED: u32 = u32::MAX;

    pub const fn new() -> Permit {
        Permit(AtomicU32::new(Self::ABSENT))
    }

    /// Safe in a signal handler.
    pub fn give(&self) {
        if self.0.swap(Self::PRESENT, Ordering::SeqCst) == Self::AWAITED {
            wake_all(&self.0);
        }
    }

    pub fn try_take(&self) -> bool {
        self.0.swap(Self::ABSENT, Ordering::SeqCst) == Self::PRESENT
    }

    /// Waits for the permit. May return early without it.
    pub fn take(&self, timeout: Option<Duration>) {
        // One step down leads from present to absent, and from absent to awaited.
        if self.0.fetch_sub(1, Ordering::SeqCst) != Self::PRESENT {
            wait(&self.0, Self::AWAITED, timeout);
            self.try_take();
        }
    }
}
