//! What a debugger asks of the compiler: that frames go on in the interpreter, and that code heeds changed marks.
//!
//! In a [debuggable](crate::code::marks) VM, every site that can stop has a frame state with all visible locals, and no
//! object with an identity is virtual. So any frame can be read as it stands. Machine code leaves a throw or a catch
//! to the interpreter while its thread traces exceptions.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::build::is_listed_intrinsic;
use super::cache::{CACHE, invalidate};
use super::installed::Installed;
use crate::code::stack::{self, Activation, CompiledFrame};
use crate::code::{RegisterCode, marks};
use crate::thread::{StoppedWorld, ThreadState};

/// Compilations with a lower number began before marks were last armed or disarmed.
static FIRST_CURRENT: AtomicU32 = AtomicU32::new(0);

pub(super) fn has_current_marks(compilation: u32) -> bool {
    compilation >= FIRST_CURRENT.load(Relaxed)
}

/// Invalidates the machine code of methods whose marks have just been armed or disarmed, and that which inlined them.
pub fn marks_changed(world: &StoppedWorld<'_>, changed: &[&RegisterCode]) {
    if changed.is_empty() {
        return;
    }
    FIRST_CURRENT.store(super::compile::next_number(), Relaxed);
    // Any code may have done the work of an intrinsic without naming its method.
    let mut affects_all = false;
    for method in changed.iter().map(|code| code.method()) {
        let was_replaced = !method.is_instrumented() && is_listed_intrinsic(method.into());
        method.lose_intrinsic();
        affects_all |= was_replaced && method.is_instrumented();
    }
    let changed = hashbrown::HashSet::<_>::from_iter(changed.iter().map(|&code| std::ptr::from_ref(code)));
    for code in CACHE.lock().code.values().map(Installed::get) {
        let mut parts = code.inlined.iter().chain([&code.root]);
        if affects_all || parts.any(|&part| changed.contains(&std::ptr::from_ref(part))) {
            invalidate(world, code);
        }
    }
}

/// The valid machine code in which some threads have frames.
#[derive(Default)]
pub struct RunningCode(Vec<usize>);

impl RunningCode {
    /// Adds the code of a thread that is the caller, or is stopped.
    pub fn add(&mut self, state: &ThreadState) {
        for activation in stack::activations(state) {
            if let Activation::Compiled(frame) = activation
                && !frame.code.is_invalid()
            {
                self.0.push(frame.code.memory.start);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Makes each of the frames deoptimise as soon as it would go on.
    pub fn invalidate(self, world: &StoppedWorld<'_>) {
        let cache = CACHE.lock();
        self.0.iter().filter_map(|start| cache.code.get(start)).for_each(|code| invalidate(world, code.get()));
    }
}

/// Whether an exception deoptimises a frame that has no handler, so that a debugger hears of the frame's end.
///
/// Unwinding does not restore the registers that callees have saved. So the frame's compiled callers must all be
/// invalid too, and then need nothing but their slots.
pub(super) fn unwinds_in_interpreter(frame: CompiledFrame) -> bool {
    // SAFETY: every compiled frame keeps the chain of frame records.
    let mut chain = std::iter::successors(Some(frame), |frame| unsafe { CompiledFrame::caller_of(frame.record) });
    marks::is_debuggable() && frame.site.state.is_some() && chain.all(|frame| frame.code.is_invalid())
}
