//! The places in register code at which a debugger can stop a thread.
//!
//! A VM is *debuggable* if an agent has asked for that before the first class was loaded. The translator then puts a
//! `Mark` in front of each bytecode, and one where a method is entered and where it returns:
//!
//! ```text
//! iload_1      Mark
//! iload_2      Mark
//! iadd         Mark; r4 = r1 + r2
//! istore_3     Mark; r3 = r4
//! ```
//!
//! The interpreter passes a row of marks in one jump, unless its thread traces such places or one of them is *armed*,
//! as for a breakpoint. The compiler emits nothing for a mark, and deoptimises at an armed one. Such code is never
//! taken from the cache nor stored there.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{Form, Instruction, Pc, RegisterCode};
use crate::events::Event;
use crate::thread::{Thread, Traced};

static IS_DEBUGGABLE: AtomicBool = AtomicBool::new(false);
static KEEPS_OBJECTS: AtomicBool = AtomicBool::new(false);

/// Debuggable code has been translated, and no thread can run it yet. The listener arms its marks.
pub static TRANSLATED: Event<fn(&RegisterCode)> = Event::new();

/// A native method, or the runtime on behalf of machine code, has left an exception pending in a thread that traces
/// exceptions. It may have been reported before.
pub static EXCEPTION_RAISED: Event<fn(&mut Thread)> = Event::new();

/// Must precede the translation of any method.
pub fn make_debuggable() {
    IS_DEBUGGABLE.store(true, Relaxed);
    crate::class::expect_redefinition();
}

/// From now on the compiler removes no allocation and no lock, so that an agent can find them. It must precede the first
/// compilation, in a VM that saves no code.
pub fn keep_objects() {
    KEEPS_OBJECTS.store(true, Relaxed);
}

pub fn keeps_objects() -> bool {
    is_debuggable() || KEEPS_OBJECTS.load(Relaxed)
}

#[inline]
pub fn is_debuggable() -> bool {
    IS_DEBUGGABLE.load(Relaxed)
}

/// Raises [`EXCEPTION_RAISED`], if the thread traces exceptions.
#[cold]
pub fn report_exception(thread: &mut Thread) {
    if thread.state().traces(Traced::EXCEPTIONS) {
        EXCEPTION_RAISED.listeners().for_each(|listener| listener(thread));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// In front of a bytecode. The instruction of a call or a field access follows directly.
    Step,
    /// A method has its frame and its monitor.
    Entry,
    /// A method has left its monitor, and its `Return` follows.
    Exit,
}

impl Mark {
    /// The operand `a` of the instruction.
    pub(super) fn operand(self) -> u16 {
        let own = match self {
            Mark::Step => Traced::STEPS,
            Mark::Entry => Traced::ENTRIES,
            Mark::Exit => Traced::EXITS,
        };
        (own | Traced::DIVERSION).bits()
    }
}

impl RegisterCode {
    pub fn mark_at(&self, pc: Pc) -> Option<Mark> {
        let is_it = |mark: &Mark| self.form(pc) == Form::Mark && self[pc].a == mark.operand();
        [Mark::Step, Mark::Entry, Mark::Exit].into_iter().find(is_it)
    }

    /// Whether every thread reports at the mark at `pc`.
    pub fn is_armed(&self, pc: Pc) -> bool {
        self[pc].x() == 0
    }

    /// Arms the marks in front of bytecodes for which `is_wanted` holds, and disarms the others. Tells whether any has
    /// changed. No other thread may be running the code.
    pub fn arm_marks(&self, is_wanted: impl Fn(Pc) -> bool) -> bool {
        const STRIDE: u32 = size_of::<Instruction>() as u32;
        let mut has_changed = false;
        // Backwards, so that each mark can jump as far as the next one does.
        let positions: Vec<Pc> = self.positions().collect();
        for &pc in positions.iter().rev() {
            let Some(mark) = self.mark_at(pc) else { continue };
            let (next, arms) = (self.next(pc), mark == Mark::Step && is_wanted(pc));
            let further = if self.mark_at(next) == Some(mark) { self[next].x() } else { 0 };
            has_changed |= arms != self.is_armed(pc);
            self[pc].set_x(if arms { 0 } else { STRIDE + further });
        }
        has_changed
    }

    /// Whether `pc` lies in the handler with which a `synchronized` method leaves its monitor. No bytecode stands for
    /// that.
    pub fn is_unlocking(&self, pc: Pc) -> bool {
        const LENGTH: u32 = 3;
        let method = self.method();
        method.access.is_synchronized() && method.name() != b"<clinit>" && pc.0 + LENGTH >= self.end().0
    }
}
