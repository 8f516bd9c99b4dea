//! The side table of threads that wait on or for a monitor, and the VM's side of the traits of `sync::monitor`.
//!
//! The table is keyed by identity hash, which survives a move. A queue is locked only by running threads, so no
//! collection starts while one is held. A thread's `blocker` names its monitor for as long as it is queued.

use std::sync::atomic::AtomicU64;

use parking_lot::{Mutex, MutexGuard};

use super::events::{WAKING_WAITER, Waking};
use super::{Handle, Status, Thread, ThreadState, continuation};
use crate::heap::{Kept, Ref};
use crate::sync::monitor::{Contender, Monitor, Parker, Queue, Waiter};
use crate::thread::monitor::lock_word;

const BUCKETS: usize = 512;
static TABLE: [Mutex<Queue<QueuedThread>>; BUCKETS] = [const { Mutex::new(Queue::new()) }; BUCKETS];

pub struct QueuedThread(Kept<ThreadState>);

// SAFETY: while a thread is queued only the collector writes its `blocker` and `object`, and it cannot end.
unsafe impl Send for QueuedThread {}

impl PartialEq for QueuedThread {
    fn eq(&self, other: &QueuedThread) -> bool {
        std::ptr::eq(&*self.0, &*other.0)
    }
}

impl Waiter for QueuedThread {
    fn parker(&self) -> &'static Parker {
        &self.0.control().parker
    }
}

/// The monitor of `object`, as the calling thread uses it.
pub struct ObjectMonitor<'t> {
    pub thread: &'t Thread<'t>,
    pub object: Ref<'t>,
}

impl Monitor for ObjectMonitor<'_> {
    type Waiter = QueuedThread;

    #[inline(always)]
    fn header(&self) -> &AtomicU64 {
        lock_word(self.object)
    }

    fn queue(&self) -> MutexGuard<'_, Queue<QueuedThread>> {
        TABLE[self.thread.identity_hash(self.object) as usize % BUCKETS].lock()
    }

    fn caller(&self) -> QueuedThread {
        // SAFETY: the protocol keeps this only in a queue, which the thread leaves before it goes on.
        QueuedThread(unsafe { Kept::new(self.thread.state()) })
    }

    fn is_awaited_by(&self, waiter: &QueuedThread) -> bool {
        waiter.0.blocker.get() == self.object.address()
    }

    fn note_notified(&self, waiter: &QueuedThread) {
        waiter.0.set_status(self.thread, Status::Blocked);
        WAKING_WAITER.listeners().for_each(|listener| listener(self.thread, waiter.0.control(), Waking::Notification));
    }

    fn note_successor(&self, waiter: &QueuedThread) {
        WAKING_WAITER.listeners().for_each(|listener| listener(self.thread, waiter.0.control(), Waking::Succession));
    }

    fn wake_other_successor(&self) {
        continuation::monitors::wake_successor(self.thread, self.object);
    }
}

/// A thread that may sleep for the monitor of `object`, which is its `blocker`.
pub struct Blocking<'t, 's> {
    pub thread: &'t mut Thread<'s>,
    pub object: Handle<'t>,
}

impl Contender for Blocking<'_, '_> {
    fn monitor(&self) -> impl Monitor {
        ObjectMonitor { thread: self.thread, object: self.thread.get(self.object) }
    }

    fn block(&mut self, sleep: impl FnOnce()) {
        self.thread.safe_region(sleep);
    }
}
