//! One thread's execution state, to which its token and the pinned register point.

use std::cell::{Cell, UnsafeCell};
use std::ffi::c_void;
use std::mem::offset_of;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use memmap2::MmapMut;

use super::Control;
use super::lifecycle::Role;
use super::local_frames::LocalFrames;
use crate::heap::Ref;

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
    /// The address of each object whose monitor this thread holds, once for each entry, oldest first. Roots.
    pub(super) locks: UnsafeCell<Vec<usize>>,
    /// Whether the thread is safe, and whether it is asked to stop: see `safepoint`.
    pub(super) mode: AtomicU32,
    /// A `JNIEnv*` points here, so this holds the address of JNI's function table.
    pub jni_env: Cell<*const c_void>,
    /// What `stack_limit` is while no poll is wanted.
    pub(super) machine_limit: Cell<usize>,
    /// How far `machine_limit` drops while a `StackOverflowError` is made.
    pub(super) machine_loan: Cell<usize>,
    /// Whether the stacks' reserves are lent out.
    pub(super) overflowing: Cell<bool>,
    /// The object whose monitor this thread waits on or for, or zero. A root.
    pub(super) blocker: Cell<usize>,
    /// How large the next allocation buffer will be.
    pub(super) buffer_size: Cell<usize>,
    pub(super) hash_seed: Cell<u32>,
    pub(super) local_frames: LocalFrames,
    pub(super) role: Role,
    pub(super) control: &'static Control,
    pub(super) interpreter_stack: MmapMut,
    /// Arguments on their way to compiled code, by position. The callee copies them before any safepoint.
    pub arguments: UnsafeCell<[u64; 256]>,
}

impl ThreadState {
    /// This thread's `JNIEnv*`.
    pub fn env(&self) -> *mut c_void {
        std::ptr::from_ref(self).cast_mut().wrapping_byte_add(offset_of!(ThreadState, jni_env)).cast()
    }

    /// # Safety
    /// `env` came from [`ThreadState::env`] of a thread that is still attached.
    #[inline(always)]
    pub unsafe fn from_env<'s>(env: *mut c_void) -> &'s ThreadState {
        // SAFETY: `env` points into a live state.
        unsafe { &*env.byte_sub(offset_of!(ThreadState, jni_env)).cast() }
    }

    pub fn control(&self) -> &'static Control {
        self.control
    }

    pub fn is_daemon(&self) -> bool {
        self.role != Role::User
    }

    /// The thread's `java.lang.Thread`, as `observer` sees it. The thread is the observer, or is stopped.
    pub fn java_object<'t>(&self, _observer: &'t super::Thread) -> Option<Ref<'t>> {
        // SAFETY: the field is a root, and no collection can start while `observer` is borrowed.
        unsafe { Ref::from_address(self.object.get()) }
    }

    /// The object whose monitor the thread waits on or waits to enter. The thread is the observer, or is stopped.
    pub fn blocked_on<'t>(&self, _observer: &'t super::Thread) -> Option<Ref<'t>> {
        // SAFETY: as in `java_object`.
        unsafe { Ref::from_address(self.blocker.get()) }
    }
}
