//! Requests that reach a thread from outside its own code: an asynchronous exception, or a suspension.
//!
//! The exceptions are the one that `Thread.stop` sends, and the `InternalError` for a fault in a mapped file. While any
//! request stands, so does the request to poll, so the fast paths test nothing more than they would anyway.
//!
//! An exception is thrown only where the code expects one: at a call, at its return to the interpreter, and at the head
//! of a loop. A compiled loop is deoptimised to get there.
//!
//! A thread is suspended at a poll, or as it comes back from a wait or a native method. It holds no lock of the VM at
//! those places, so it can stop no thread but those that want its monitors, or a class that it is initialising.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::{Exception, Handle, Result, Thread, ThreadState, Thrown, safepoint};
use crate::heap::Ref;

pub(super) const MAPPED_FAULT: u8 = 1;
const STOP: u8 = 2;
const SUSPEND: u8 = 4;

impl ThreadState {
    #[inline(always)]
    pub fn has_request(&self) -> bool {
        self.requests.load(Relaxed) != 0
    }

    #[inline(always)]
    pub fn has_asynchronous_exception(&self) -> bool {
        self.requests.load(Relaxed) & (MAPPED_FAULT | STOP) != 0
    }

    pub fn is_suspended(&self) -> bool {
        self.requests.load(SeqCst) & SUSPEND != 0
    }

    /// Posts a request and asks the thread to poll. Returns whether the request is new. It can be called from a signal
    /// handler.
    pub(super) fn request(&self, request: u8) -> bool {
        let earlier = self.requests.fetch_or(request, SeqCst);
        self.stack_limit.request();
        earlier & request == 0
    }

    /// Clears a request, and returns whether it was set.
    fn withdraw(&self, request: u8) -> bool {
        self.requests.fetch_and(!request, SeqCst) & request != 0
    }

    /// Whether the newest frame is a native method's. The thread is the calling one, or is stopped.
    pub fn is_in_native_method(&self) -> bool {
        // SAFETY: the thread is not running on, so its anchors stay on its stack.
        unsafe { self.anchor.get().as_ref() }.is_some_and(|anchor| anchor.kind.is_native())
    }

    /// Whether a stopped thread will see that it is suspended before it runs another bytecode.
    pub fn is_at_rest(&self) -> bool {
        let has_no_frames = self.anchor.get().is_null();
        self.is_waiting.load(Relaxed) || self.blocker.get() != 0 || self.is_in_native_method() || has_no_frames
    }

    /// Asks a thread that is stopped, or is the caller, to suspend itself. False if it has been asked already.
    pub fn request_suspension(&self) -> bool {
        self.request(SUSPEND)
    }

    /// Lets a thread that is stopped, or is the caller, go on. False if it was not suspended.
    pub fn end_suspension(&self) -> bool {
        let was_suspended = self.withdraw(SUSPEND);
        if was_suspended {
            self.control().parker.signal.give();
        }
        was_suspended
    }

    /// Makes a thread that is stopped, or is the caller, throw `exception` at its next chance.
    pub fn send_exception(&self, exception: Ref<'_>) {
        self.stop_exception.set(exception.address());
        self.request(STOP);
    }
}

impl Thread<'_> {
    /// Throws the asynchronous exception that is due, if there is one, in the place of any that is pending.
    #[inline(always)]
    pub fn check_asynchronous_exception(&mut self) -> Result<()> {
        // The code that runs on the stack's reserve must not fail, so the exception waits until that is done.
        let is_due = self.state().has_asynchronous_exception() && !self.state().overflowing.get();
        if is_due { Err(self.throw_asynchronous_exception()) } else { Ok(()) }
    }

    #[cold]
    fn throw_asynchronous_exception(&mut self) -> Thrown {
        let state = self.state();
        if state.withdraw(STOP) {
            state.exception.set(state.stop_exception.take());
            return Thrown;
        }
        state.withdraw(MAPPED_FAULT);
        state.exception.set(0);
        self.throw(Exception::InternalError, "a fault occurred in a recent unsafe memory access operation")
    }

    /// `Thread.stop`: makes `target` throw `exception`, and interrupts it so that it leaves a sleep or a wait. False if
    /// that thread is not alive.
    pub fn stop(&mut self, target: Handle, exception: Handle) -> bool {
        let send = |thread: &Thread, state: &ThreadState| {
            if !state.refuses_stop.get() {
                state.send_exception(thread.get(exception));
                state.interrupt(thread);
            }
        };
        safepoint::inspect_thread(self, target, send).is_some()
    }

    /// Lets the calling thread, which is about to end, clean up without being stopped.
    pub fn refuse_stop(&self) {
        self.state().refuses_stop.set(true);
        self.state().withdraw(STOP);
    }

    /// `Thread.suspend`. Once it returns, `target` runs no bytecode until it is resumed.
    pub fn suspend(&mut self, target: Handle) {
        let mut is_done = safepoint::inspect_thread(self, target, |_, state| {
            state.request(SUSPEND);
            state.is_at_rest()
        });
        // A thread that was stopped elsewhere, as for a collection, has yet to get to its next poll.
        while is_done == Some(false) {
            self.wait_region(std::thread::yield_now);
            is_done = safepoint::inspect_thread(self, target, |_, state| state.is_at_rest() || !state.is_suspended());
        }
    }

    /// `Thread.resume`.
    pub fn resume(&mut self, target: Handle) {
        safepoint::inspect_thread(self, target, |_, state| state.end_suspension());
    }

    /// Waits for as long as this thread is suspended.
    #[inline]
    pub fn heed_suspension(&mut self) {
        if self.state().requests.load(Relaxed) & SUSPEND != 0 {
            self.wait_region(|| ());
        }
    }

    /// Like [`Thread::safe_region`], for a wait that may last, and after which the thread holds no lock of the VM.
    /// `Thread.suspend` need not wait for its end.
    #[cold]
    pub fn wait_region(&mut self, wait: impl FnOnce()) {
        let state = self.state();
        state.is_waiting.store(true, Relaxed);
        self.safe_region(wait);
        // A suspension arrives only while the thread is safe, so none can come between this test and the store.
        while state.is_suspended() {
            self.safe_region(|| state.control().parker.signal.take(None));
        }
        state.is_waiting.store(false, Relaxed);
    }
}
