//! Surviving an access to a mapped file beyond its end, or on a full disk.
//!
//! The signal handler covers the page with a blank one, so that the access completes. The thread puts the file's page back
//! at its next poll, and throws `InternalError` at its next call. HotSpot throws that error late too.

use std::ffi::c_void;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use parking_lot::Mutex;

use super::{Exception, Result, Thread, ThreadState};

/// A page of a file that has been moved out of the way.
struct Covered {
    page: usize,
    aside: usize,
}

/// The oldest first. One instruction touches at most four pages, and the rest are for other threads. Nothing faults while it
/// holds the lock, so a signal handler may take it.
static COVERED: Mutex<[Option<Covered>; 32]> = Mutex::new([const { None }; 32]);

fn page_size() -> usize {
    // SAFETY: `sysconf` has no precondition.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

impl Covered {
    fn new(page: usize) -> Option<Covered> {
        let (at, size) = (page as *mut c_void, page_size());
        let blank = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
        // SAFETY: the page has no contents to lose, and its address stays mapped throughout.
        unsafe {
            let aside = libc::mremap(at, size, size, libc::MREMAP_MAYMOVE | libc::MREMAP_DONTUNMAP, 0usize);
            (aside != libc::MAP_FAILED && libc::mmap(at, size, libc::PROT_READ | libc::PROT_WRITE, blank, -1, 0) == at)
                .then_some(Covered { page, aside: aside.addr() })
        }
    }
}

impl Drop for Covered {
    fn drop(&mut self) {
        let size = page_size();
        // SAFETY: this replaces only the blank page. The JDK unmaps a file after a safepoint, and so after the poll.
        unsafe { libc::mremap(self.aside as _, size, size, libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED, self.page) };
    }
}

impl ThreadState {
    /// For the handler of a `SIGBUS` at `address`, on this thread. Returns whether the thread can go on.
    pub fn survive_mapped_fault(&self, address: usize) -> bool {
        let (page, mut covered) = (address & !(page_size() - 1), COVERED.lock());
        if !covered.iter().flatten().any(|other| other.page == page) {
            let Some(cover) = Covered::new(page) else { return false };
            covered[0] = Some(cover);
            covered.rotate_left(1);
        }
        self.has_mapped_fault.store(true, Relaxed);
        self.stack_limit.store(usize::MAX, SeqCst);
        true
    }

    /// Puts the pages back, and keeps the request to poll standing until the error is thrown.
    pub(super) fn poll_mapped_fault(&self) {
        if self.has_mapped_fault.load(Relaxed) {
            COVERED.lock().fill_with(|| None);
            self.stack_limit.store(usize::MAX, SeqCst);
        }
    }
}

impl Thread {
    /// Throws the error for an earlier fault in a mapped file, if there was one.
    #[inline]
    pub fn check_mapped_fault(&mut self) -> Result<()> {
        let state = self.state();
        if !state.has_mapped_fault.load(Relaxed) {
            return Ok(());
        }
        state.poll_mapped_fault();
        state.has_mapped_fault.store(false, Relaxed);
        Err(self.throw(Exception::InternalError, "a fault occurred in a recent unsafe memory access operation"))
    }
}
