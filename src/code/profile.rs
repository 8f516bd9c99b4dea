//! What the interpreter records for the compiler. Updates race and may be lost; nothing depends on them for safety.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::{CallSlot, Instruction};
use crate::class::Class;
use crate::heap::header::CLASS_MASK;
use crate::thread::Thread;

/// A flag in the low bits of a profile word, whose other bits are a class's address: other classes were seen too.
const OTHERS: u32 = 1;
/// Another flag of a profile word: null was seen.
const NULL: u32 = 2;

bitflags::bitflags! {
    /// Speculations that have failed at an instruction, and that the compiler must not make there again.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Speculations: u8 {
        /// The instruction threw, or an exception came out of its callee.
        const EXCEPTION = 1;
        /// An object was not of a profiled class.
        const CLASS = 2;
        /// The instruction was reached before it had been linked, or took a branch that the profile had never seen
        /// taken.
        const UNREACHED = 4;
        /// A check that was moved in front of this loop failed.
        const HOISTED = 8;
        /// An intrinsic met a case that it leaves to the real method.
        const INTRINSIC = 16;
        /// A bounds check that was moved in front of this loop failed.
        const RANGE = 32;
        /// This loop was about to run too many iterations to do without a safepoint poll.
        const LONG_LOOP = 64;
    }
}

/// Adds one to the low or high half of a pair of counts. Both are halved when one is full, which keeps their ratio.
#[inline(always)]
pub fn count(pair: &AtomicU32, high: bool) {
    let shift = if high { 16 } else { 0 };
    let mut counts = pair.load(Relaxed) + (1 << shift);
    if counts & 0x8000 << shift != 0 {
        counts = halve(counts);
    }
    pair.store(counts, Relaxed);
}

#[cold]
#[inline(always)]
fn halve(counts: u32) -> u32 {
    (counts + 0x0001_0001) >> 1 & 0x7fff_7fff
}

/// The low and high counts of a pair: for a branch, not taken and taken.
pub fn counts(pair: u32) -> [u32; 2] {
    [pair & 0xffff, pair >> 16]
}

/// Notes the class of a receiver at a virtual or interface call. The first two classes are kept, and a third only sets
/// a flag.
#[inline(always)]
pub fn record_receiver(call: &Instruction, slot: &CallSlot, class: u32) {
    if slot.receivers[0].load(Relaxed) == class {
        return count(&call.y, false);
    }
    let second = slot.receivers[1].load(Relaxed);
    if second & CLASS_MASK != class {
        if slot.receivers[0].load(Relaxed) == 0 {
            slot.receivers[0].store(class, Relaxed);
            return count(&call.y, false);
        }
        if second == 0 {
            slot.receivers[1].store(class, Relaxed);
        } else {
            set_flag(&slot.receivers[1], OTHERS);
        }
    }
    count(&call.y, true);
}

/// Notes the class of an object at a cast or an array store.
#[inline(always)]
pub fn record_class(word: &AtomicU32, class: u32) {
    let seen = word.load(Relaxed);
    if seen & CLASS_MASK != class && seen & OTHERS == 0 {
        if seen & CLASS_MASK == 0 { word.store(seen | class, Relaxed) } else { record_others(word) }
    }
}

#[inline(always)]
pub fn record_null(word: &AtomicU32) {
    set_flag(word, NULL);
}

/// The update is atomic, or it could put back a dead class that has just been purged.
#[inline(always)]
fn set_flag(word: &AtomicU32, flag: u32) {
    if word.load(Relaxed) & flag == 0 {
        word.fetch_or(flag, Relaxed);
    }
}

pub fn record_others(word: &AtomicU32) {
    word.fetch_or(OTHERS, Relaxed);
}

/// Removes the dead classes from the profiles of a class's methods.
///
/// # Safety
/// No collection can start meanwhile.
pub unsafe fn purge_class(class: &Class) {
    for method in class.methods_of_all_revisions() {
        // SAFETY: the caller's promise.
        unsafe { method.code.unguarded_body() }.inspect(|body| body.purge_profiles());
    }
}

/// A decoded profile word. The word holds its class weakly.
#[derive(Clone, Copy)]
pub struct ClassProfile<'t> {
    pub class: Option<&'t Class>,
    pub saw_others: bool,
    pub saw_null: bool,
}

impl<'t> ClassProfile<'t> {
    pub fn read(_: &'t Thread, word: &AtomicU32) -> Self {
        let word = word.load(Relaxed);
        let address = word & CLASS_MASK;
        // SAFETY: profile words hold only class addresses, and are purged before a class is freed.
        let class = (address != 0).then(|| unsafe { Class::from_address(address) }).filter(|class| class.is_alive());
        ClassProfile { class, saw_others: word & OTHERS != 0, saw_null: word & NULL != 0 }
    }

    /// Forgets the class in `word` if it has died.
    pub fn purge(word: &AtomicU32) {
        let address = word.load(Relaxed) & CLASS_MASK;
        // SAFETY: as in `read`.
        if address != 0 && !unsafe { Class::from_address(address) }.is_alive() {
            word.fetch_and(!CLASS_MASK, Relaxed);
        }
    }
}
