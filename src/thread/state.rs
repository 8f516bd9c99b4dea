//! One thread's execution state, to which its token and the pinned register point.

use std::cell::{Cell, UnsafeCell};
use std::ffi::c_void;
use std::mem::{MaybeUninit, offset_of};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8};

use memmap2::MmapMut;

use super::Control;
use super::continuation::Mounting;
use super::lifecycle::Role;
use super::local_frames::LocalFrames;
use crate::heap::Ref;
use crate::sync::safepoint::{Mode, PollWord};

/// What kind of frames an [`Anchor`] leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum AnchorKind {
    /// A run of interpreter frames. `position` is the newest of them.
    Interpreter,
    /// A run of compiled frames. `position` is the frame pointer of the stub through which the newest called out.
    Compiled,
    /// A native method. `position` is the address of the method.
    Native,
    /// The same, for an anchor that begins a [`StubFrame`](super::StubFrame).
    NativeStub,
}

impl AnchorKind {
    pub fn is_native(self) -> bool {
        matches!(self, AnchorKind::Native | AnchorKind::NativeStub)
    }
}

/// Marks one crossing from Rust into Java. Anchors lie on the machine stack, linked from the newest to the oldest.
#[repr(C)]
pub struct Anchor {
    pub position: Cell<usize>,
    pub previous: *const Anchor,
    pub kind: AnchorKind,
}

/// The execution state of a thread or a continuation. Its owner writes it while running, and the collector writes it
/// while the owner is stopped, so it is only ever behind a shared reference. Compiled code and assembly address its
/// fields by offset.
#[repr(C)]
pub struct ThreadState {
    /// Method entry takes the slow path when the stack pointer is below this.
    pub stack_limit: PollWord,
    /// The thread's allocation buffer. Whoever takes memory from it must zero that.
    pub allocation_top: Cell<usize>,
    pub allocation_end: Cell<usize>,
    pub anchor: Cell<*const Anchor>,
    /// The pending exception, or zero. A root.
    pub(super) exception: Cell<usize>,
    /// The OS thread's `java.lang.Thread`. A root.
    pub(super) object: Cell<usize>,
    /// What `Thread.currentThread` gives: `object`, or a virtual thread that is mounted on it. A root.
    pub(super) current_thread: Cell<usize>,
    /// The JDK's cache of scoped values, or zero. A root.
    pub(super) scoped_values: Cell<usize>,
    /// How many calls from Rust into Java are on the stack.
    pub upcalls: Cell<u32>,
    /// Where a register-preserving helper leaves its result for compiled code. Never live across a safepoint.
    pub result: Cell<u64>,
    /// How many more indirect calls compiled code makes before it reports the receiver of one.
    pub sample_countdown: Cell<u32>,
    /// The first free byte of the interpreter's stack, as of the last call out of the interpreter.
    pub interpreter_top: Cell<usize>,
    /// No interpreter frame may reach past this. A page of slack follows it.
    pub interpreter_limit: Cell<usize>,
    /// The rooted references behind handles.
    pub(super) handles: UnsafeCell<Vec<usize>>,
    /// The address of each object whose monitor this thread holds, once for each entry, oldest first. Roots.
    pub(super) locks: UnsafeCell<super::LockStack>,
    pub(super) frameless_locks: super::frameless_locks::FramelessLocks,
    /// Whether the thread is safe, and whether it is asked to stop. Only a carrier's is used.
    pub(super) mode: Mode,
    /// A `JNIEnv*` points here, so this holds the address of JNI's function table.
    pub jni_env: Cell<*const c_void>,
    /// What `stack_limit` is while no poll is wanted.
    pub(super) machine_limit: Cell<usize>,
    /// Where the machine stack ends for machine code. Only a continuation's `machine_limit` is ever above this.
    pub(super) machine_floor: Cell<usize>,
    /// The most bytes that the limits of the two stacks have admitted together since they were last narrowed.
    pub(super) reach: Cell<usize>,
    /// How far below `machine_floor` the limit drops while a `StackOverflowError` is made.
    pub(super) machine_loan: Cell<usize>,
    /// How far below the limit for machine code the interpreter and the runtime may go on calling Java.
    pub(super) machine_margin: Cell<usize>,
    /// Whether the stacks' reserves are lent out.
    pub(super) overflowing: Cell<bool>,
    /// One bit for each thing that the thread has yet to heed: see `requests`.
    pub(super) requests: AtomicU8,
    /// What `Thread.stop` has sent, or zero. A root, which the sender writes during a handshake.
    pub(super) stop_exception: Cell<usize>,
    pub(super) refuses_stop: Cell<bool>,
    /// Whether the thread is in [`Thread::wait_region`](super::Thread::wait_region).
    pub(super) is_waiting: AtomicBool,
    /// Where a fault in a mapped file makes the thread go on, or zero.
    pub(super) fault_landing: Cell<usize>,
    /// The object whose monitor this thread waits on or for, or zero. A root.
    pub(super) blocker: Cell<usize>,
    /// How large the next allocation buffer will be.
    pub(super) buffer_size: Cell<usize>,
    pub(super) hash_seed: Cell<u32>,
    pub(super) local_frames: LocalFrames,
    pub(super) role: Role,
    pub(super) control: Cell<&'static Control>,
    pub(super) interpreter_stack: Range<usize>,
    /// The memory of that stack, unless this is a continuation's state.
    pub(super) mapping: Option<MmapMut>,
    /// See [`ThreadState::carrier`] and [`ThreadState::active`]. Null stands for this state.
    pub(super) carrier: Cell<*const ThreadState>,
    pub(super) active: AtomicPtr<ThreadState>,
    pub(super) mounting: Mounting,
    pub tracing: super::tracing::Tracing,
    /// Arguments on their way to compiled code, by position. The callee copies them before any safepoint.
    pub arguments: UnsafeCell<MaybeUninit<[u64; 256]>>,
}

impl ThreadState {
    /// Where machine code finds the roots that it reads.
    pub const EXCEPTION_OFFSET: usize = offset_of!(ThreadState, exception);
    pub const CURRENT_THREAD_OFFSET: usize = offset_of!(ThreadState, current_thread);
    pub const OBJECT_OFFSET: usize = offset_of!(ThreadState, object);
    pub const SCOPED_VALUES_OFFSET: usize = offset_of!(ThreadState, scoped_values);
    /// What the stubs of native methods address.
    pub const REQUESTS_OFFSET: usize = offset_of!(ThreadState, requests);
    pub const CARRIER_OFFSET: usize = offset_of!(ThreadState, carrier);
    pub const MODE_OFFSET: usize = offset_of!(ThreadState, mode);

    /// Whether an exception is pending. The load is atomic because the collector may be updating the word, so a thread
    /// may ask while it is safe.
    #[inline(always)]
    pub fn has_exception(&self) -> bool {
        // SAFETY: the word is aligned, and lasts as long as the state.
        unsafe { std::sync::atomic::AtomicUsize::from_ptr(self.exception.as_ptr()) }
            .load(std::sync::atomic::Ordering::Relaxed)
            != 0
    }

    /// The OS thread's `JNIEnv*`, which C code may keep while one continuation follows another.
    pub fn env(&self) -> *mut c_void {
        std::ptr::from_ref(self.carrier()).cast_mut().wrapping_byte_add(offset_of!(ThreadState, jni_env)).cast()
    }

    /// # Safety
    /// `env` came from [`ThreadState::env`] of a thread that is still attached.
    #[inline(always)]
    pub unsafe fn from_env<'s>(env: *mut c_void) -> &'s ThreadState {
        // SAFETY: `env` points into a live state.
        unsafe { &*env.byte_sub(offset_of!(ThreadState, jni_env)).cast::<ThreadState>() }.active()
    }

    pub fn control(&self) -> &'static Control {
        self.control.get()
    }

    pub fn is_daemon(&self) -> bool {
        self.role != Role::User
    }

    /// Whether programs neither count nor list the thread.
    pub fn is_hidden(&self) -> bool {
        self.role == Role::Internal
    }

    /// An address in each of the thread's two stacks. The thread is the caller, or is stopped.
    pub fn stack_addresses(&self) -> [usize; 2] {
        [self.machine_floor.get(), self.interpreter_stack.start]
    }

    /// The thread's `java.lang.Thread`, as `observer` sees it. The thread is the observer, or is stopped.
    pub fn java_object<'t>(&self, _observer: &'t super::Thread) -> Option<Ref<'t>> {
        // SAFETY: the field is a root, and no collection can start while `observer` is borrowed.
        unsafe { Ref::from_address(self.object.get()) }
    }

    /// Like [`ThreadState::java_object`], for what `Thread.currentThread` gives. Only an active state has one.
    pub fn current_object<'t>(&self, _observer: &'t super::Thread) -> Option<Ref<'t>> {
        // SAFETY: as in `java_object`.
        unsafe { Ref::from_address(self.current_thread.get()) }
    }

    /// The object whose monitor the thread waits on or waits to enter. The thread is the observer, or is stopped.
    pub fn blocked_on<'t>(&self, _observer: &'t super::Thread) -> Option<Ref<'t>> {
        // SAFETY: as in `java_object`.
        unsafe { Ref::from_address(self.blocker.get()) }
    }
}
