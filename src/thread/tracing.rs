//! What a debugger or a profiler has asked to hear of one thread, and the means by which it holds threads up.
//!
//! A continuation has its own settings, as it has its own frames. They are written by the thread itself, or while the
//! world is stopped.

use std::cell::Cell;
use std::time::Duration;

use super::{Control, Handle, Local, Thread, ThreadState, events};

bitflags::bitflags! {
    /// The places at which a thread reports to the debugger. A mark in register code holds the bits that it serves.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traced: u16 {
        /// Before each bytecode.
        const STEPS = 1;
        const ENTRIES = 2;
        /// Where an interpreted frame returns, or is left by an exception.
        const EXITS = 4;
        /// Where an exception is thrown or caught.
        const EXCEPTIONS = 8;
        /// At every mark, because a frame is to be popped or to return early.
        const DIVERSION = 16;
        /// The thread enters no machine code, since that reports nothing.
        const INTERPRETED = 32;
    }
}

#[derive(Default)]
pub struct Tracing {
    pub traced: Cell<Traced>,
    /// In a continuation, the ID of the virtual thread that was current when it was last entered, or zero.
    pub virtual_thread: Cell<i64>,
    /// Whether the runtime is running Java to link an instruction, which a step passes over.
    pub is_linking: Cell<bool>,
    /// Whether the next bytecode raises no step, because the thread stood in front of it when steps were enabled.
    pub passes_step: Cell<bool>,
    /// While the entry to or exit from a native method is reported: the method's address, and its receiver.
    pub native_receiver: Cell<Option<(u32, Local)>>,
    /// The identity hash of the exception that was last reported as thrown.
    pub reported_exception: Cell<i32>,
    /// How many bytes the thread will have allocated at its next sample. Zero if that has not been drawn yet.
    pub next_sample: Cell<u64>,
}

impl ThreadState {
    /// Whether any of `places` is traced.
    #[inline(always)]
    pub fn traces(&self, places: Traced) -> bool {
        self.tracing.traced.get().intersects(places)
    }

    /// Makes the runtime see the allocation that takes this thread past `bytes` more. The thread is the caller.
    pub fn interrupt_allocation_after(&self, bytes: usize) {
        /// For a shorter distance than this, the thread takes each object from the heap.
        const SMALLEST_BUFFER: usize = 1 << 10;
        /// A longer distance is covered in steps of this size.
        const LONGEST_STEP: usize = 32 << 10;
        if self.allocation_end.get() - self.allocation_top.get() > bytes {
            self.retire_buffer();
        }
        let beyond_buffer = bytes - (self.allocation_end.get() - self.allocation_top.get());
        self.buffer_size.set(beyond_buffer.min(LONGEST_STEP) / SMALLEST_BUFFER * SMALLEST_BUFFER);
    }
}

impl Control {
    /// Blocks the calling thread, whose block this is, until it is signalled or interrupted. It may return early.
    pub fn await_signal(&self, timeout: Option<Duration>) {
        self.parker.signal.take(timeout);
    }

    pub fn signal(&self) {
        self.parker.signal.give();
    }
}

impl Thread<'_> {
    /// Tells of an object that the program has had the runtime allocate.
    #[inline]
    pub fn report_allocation(&mut self, object: Handle) {
        events::PROGRAM_ALLOCATED.listeners().for_each(|listener| listener(self, object));
    }

    /// The same for one that no bytecode allocates, which it returns.
    #[inline]
    pub fn report_native_allocation<'h>(&mut self, object: Handle<'h>) -> Handle<'h> {
        events::NATIVE_ALLOCATED.listeners().for_each(|listener| listener(self, object));
        self.report_allocation(object);
        object
    }
}
