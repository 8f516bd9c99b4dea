//! What the compiler remembers of a method between compilations. It is one word: flags in the low byte, then the number
//! of recompilations, then the size of the last graph.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::class::Method;

const QUEUED: u32 = 1;
const REFUSED: u32 = 2;
const UNSAVED: u32 = 4;
const PARKED: u32 = 8;
const BORROWED: u32 = 16;
const PROVEN: u32 = 32;
const RETRIES_SHIFT: u32 = 8;
const SIZE_SHIFT: u32 = 16;

#[derive(Clone, Copy)]
pub struct History<'c>(&'c AtomicU32);

impl<'c> History<'c> {
    pub fn of(method: &'c Method) -> Self {
        History(&method.code.history)
    }

    /// Marks the method as waiting for the compiler. False if it already is, or is never to be compiled.
    pub fn try_queue(self) -> bool {
        self.0.load(Relaxed) & (QUEUED | REFUSED) == 0 && self.0.fetch_or(QUEUED, Relaxed) & QUEUED == 0
    }

    pub fn unqueue(self) {
        self.0.fetch_and(!QUEUED, Relaxed);
    }

    pub fn refuse(self) {
        self.0.fetch_or(REFUSED, Relaxed);
    }

    pub fn is_refused(self) -> bool {
        self.0.load(Relaxed) & REFUSED != 0
    }

    /// Notes that earlier runs have saved no code for the method, so that the search is not repeated.
    pub fn mark_unsaved(self) {
        self.0.fetch_or(UNSAVED, Relaxed);
    }

    pub fn is_unsaved(self) -> bool {
        self.0.load(Relaxed) & UNSAVED != 0
    }

    pub fn forget_unsaved(self) {
        if self.is_unsaved() {
            self.0.fetch_and(!UNSAVED, Relaxed);
        }
    }

    /// Notes that other programs' code has been searched for a stand-in. False if that was done before.
    pub fn try_borrow(self) -> bool {
        self.0.fetch_or(BORROWED, Relaxed) & BORROWED == 0
    }

    /// Notes that the method is worth full effort. See `drafts`.
    pub fn mark_proven(self) {
        if !self.is_proven() {
            self.0.fetch_or(PROVEN, Relaxed);
        }
    }

    pub fn is_proven(self) -> bool {
        self.0.load(Relaxed) & PROVEN != 0
    }

    /// Notes that the method's code has been parked. See `eviction`.
    pub fn park(self) {
        self.0.fetch_or(PARKED, Relaxed);
    }

    /// Clears the mark of [`History::park`], and tells whether it was set.
    pub fn unpark(self) -> bool {
        self.0.load(Relaxed) & PARKED != 0 && self.0.fetch_and(!PARKED, Relaxed) & PARKED != 0
    }

    /// How often the method or one of its loops has been sent for recompilation, after too many deoptimisations or
    /// calls of the runtime.
    pub fn retries(self) -> u32 {
        self.0.load(Relaxed) >> RETRIES_SHIFT & 0xff
    }

    pub fn count_retry(self) {
        let _ = self.0.fetch_update(Relaxed, Relaxed, |word| {
            (word >> RETRIES_SHIFT & 0xff < 0xff).then(|| word + (1 << RETRIES_SHIFT))
        });
    }

    /// The nodes in its last compilation.
    pub fn compiled_size(self) -> u32 {
        self.0.load(Relaxed) >> SIZE_SHIFT
    }

    pub fn set_compiled_size(self, nodes: usize) {
        let _ = self
            .0
            .fetch_update(Relaxed, Relaxed, |word| Some(word & 0xffff | (nodes.min(0xffff) as u32) << SIZE_SHIFT));
    }
}
