//! One thread's execution state, to which its token and the pinned register point.

use std::cell::{Cell, UnsafeCell};
use std::sync::atomic::AtomicUsize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnchorKind {
    /// A run of interpreter frames. `position` is the newest of them.
    Interpreter,
    /// A run of compiled frames. `position` is the frame pointer of the stub through which the newest called out.
    Compiled,
    /// A native method. `position` is the address of the method.
    Native,
}

/// Marks one crossing from Rust into Java. Anchors lie on the machine stack, linked from the newest to the oldest.
#[repr(C)]
pub struct Anchor {
    pub position: Cell<usize>,
    pub previous: *const Anchor,
    pub kind: AnchorKind,
}

/// The owner writes this while it runs, and the collector while the owner is stopped, so it is only ever shared.
/// Compiled code and assembly address its fields by offset.
#[repr(C)]
pub struct ThreadState {
    /// Method entry takes the slow path when the stack pointer is below this. It is `usize::MAX` while the thread is
    /// asked to poll, so a loop polls by testing whether it is negative, and entry needs no second test.
    pub stack_limit: AtomicUsize,
    /// The thread's allocation buffer. The memory in it is already zero.
    pub allocation_top: Cell<usize>,
    pub allocation_end: Cell<usize>,
    pub anchor: Cell<*const Anchor>,
    /// The pending exception, or zero. A root.
    pub exception: Cell<usize>,
    /// This thread's `java.lang.Thread`. A root.
    pub object: Cell<usize>,
    /// Where a register-preserving helper leaves its result for compiled code. Never live across a safepoint.
    pub result: Cell<u64>,
    /// The first free byte of the interpreter's stack, as of the last call out of the interpreter.
    pub interpreter_top: Cell<usize>,
    /// No interpreter frame may reach past this. A page of slack follows it.
    pub interpreter_limit: Cell<usize>,
    /// The rooted references behind handles.
    pub(super) handles: UnsafeCell<Vec<usize>>,
    /// Arguments on their way to compiled code, by position. The callee copies them before any safepoint.
    pub arguments: UnsafeCell<[u64; 256]>,
}
