//! Safepoints and handshakes for the VM's threads. A safepoint stops all other threads, and a handshake only some.
//! `sync::safepoint` has the protocol, and the argument for it.
//!
//! A mounted continuation has a state of its own, which is the one that is polled. The mode is always its carrier's.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::events::{SAFEPOINT_ENDED, Safepoint};
use super::{Control, Handle, Thread, ThreadState, continuation};
use crate::heap::{self, Kept, Ref};
use crate::sync::safepoint::{Locked, Mode, PollWord, Registry, Target, Watch};

/// Every attached thread. A state is removed before it is freed.
pub(super) struct Threads(pub Vec<Kept<ThreadState>>);

impl Threads {
    pub fn states(&self) -> &[&ThreadState] {
        Kept::as_references(&self.0)
    }
}

// SAFETY: a state is touched through this list only atomically, or while its thread is stopped.
unsafe impl Send for Threads {}

/// Locked for the whole of a safepoint or handshake, so a running thread takes it only through [`lock_threads`].
pub(super) static THREADS: Registry<Threads> = Registry::new(Threads(Vec::new()));

pub(super) type LockedThreads = Locked<'static, Threads>;

pub(super) fn lock_threads(thread: &mut Thread) -> LockedThreads {
    THREADS.lock_while_running(&thread.state().carrier().mode)
}

impl Target for ThreadState {
    fn mode(&self) -> &Mode {
        &self.mode
    }

    fn poll_word(&self) -> &PollWord {
        &self.active().stack_limit
    }
}

/// Proof that every thread but the caller is stopped or safe. Only stopping the world makes one, and lends it for just
/// as long as that lasts. A handshake makes none.
pub struct StoppedWorld<'w> {
    threads: &'w [&'w ThreadState],
}

impl StoppedWorld<'_> {
    /// Every thread, the caller too.
    pub fn threads(&self) -> &[&ThreadState] {
        self.threads
    }

    /// Visits every object, live or not.
    pub fn for_each_object<'t>(&self, _observer: &'t Thread, visit: impl FnMut(Ref<'t>)) {
        self.threads.iter().for_each(|state| state.active().retire_buffer());
        // SAFETY: no other thread runs or has a buffer, and no collection can start while the observer is borrowed.
        unsafe { heap::for_each_object(visit) }
    }
}

/// Runs `operation` on the calling thread while all others are stopped or safe.
pub fn stop_the_world<T>(thread: &mut Thread, operation: impl FnOnce(&StoppedWorld<'_>) -> T) -> T {
    inspect(thread, |_, world| operation(world))
}

/// Like [`stop_the_world`], for an operation that reads objects and makes handles.
pub fn inspect<'s, T>(thread: &mut Thread<'s>, operation: impl FnOnce(&Thread<'s>, &StoppedWorld<'_>) -> T) -> T {
    let threads = lock_threads(thread);
    while_stopped(thread, &threads, |world| operation(thread, world))
}

/// Like [`inspect`], but stops and shows only the threads that have the `targets` now, in no particular order. A
/// control block is used again when its thread has ended, so `operation` must check that a state is the one that it
/// means.
pub fn handshake<'s, T>(
    thread: &mut Thread<'s>,
    targets: &[&'static Control],
    operation: impl FnOnce(&Thread<'s>, &[&ThreadState]) -> T,
) -> T {
    let threads = lock_threads(thread);
    let mut states = Vec::from_iter(targets.iter().filter_map(|control| threads.state_of(control)));
    // A thread that was asked twice would be waited for twice.
    states.sort_unstable_by_key(|&state| std::ptr::from_ref(state));
    states.dedup_by_key(|&mut state| std::ptr::from_ref(state));
    while_held(thread, &threads, &states, || operation(thread, &states))
}

/// Runs `operation` on the state of one platform thread, which alone is stopped meanwhile. None if that thread is not
/// alive.
pub fn inspect_thread<'s, T>(
    thread: &mut Thread<'s>,
    java_thread: Handle,
    operation: impl FnOnce(&Thread<'s>, &ThreadState) -> T,
) -> Option<T> {
    let control = Control::of(thread.get(java_thread))?;
    handshake(thread, &[control], |thread, states| {
        let state = states.first().filter(|state| state.java_object(thread) == Some(thread.get(java_thread)))?;
        Some(operation(thread, state))
    })
}

/// What a thread is doing, as far as can be told without stopping it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occupation {
    /// It runs Java, or the VM's code on Java's behalf.
    Running,
    /// It is in C code, where it may well be waiting for the kernel.
    Native,
    Waiting,
}

/// The threads that programs can see, each with what it was doing a moment ago. This stops no thread.
pub fn survey(thread: &mut Thread) -> Vec<(&'static Control, Occupation)> {
    let occupation = |state: &ThreadState| match state.is_safe() {
        false => Occupation::Running,
        true if state.control().is_in_safe_region.load(Relaxed) => Occupation::Waiting,
        true => Occupation::Native,
    };
    let threads = lock_threads(thread);
    let visible = threads.states().iter().filter(|state| !state.is_hidden());
    visible.map(|state| (state.control(), occupation(state))).collect()
}

impl Threads {
    fn state_of(&self, control: &Control) -> Option<&ThreadState> {
        // SAFETY: the pointer is set exactly while the state is in this list, which is borrowed.
        unsafe { control.state.load(Relaxed).as_ref() }
    }
}

pub(super) fn while_stopped<T>(
    thread: &Thread,
    threads: &LockedThreads,
    operation: impl FnOnce(&StoppedWorld<'_>) -> T,
) -> T {
    let now = || SAFEPOINT_ENDED.has_listeners().then(Instant::now);
    let requested = now();
    let (reached, result) = while_held(thread, threads, threads.states(), || {
        (now(), operation(&StoppedWorld { threads: threads.states() }))
    });
    if let (Some(requested), Some(reached)) = (requested, reached) {
        let safepoint = Safepoint { requested, reached, ended: Instant::now() };
        SAFEPOINT_ENDED.listeners().for_each(|listener| listener(&safepoint));
    }
    result
}

fn while_held<T>(
    thread: &Thread,
    threads: &LockedThreads,
    states: &[&ThreadState],
    operation: impl FnOnce() -> T,
) -> T {
    let others = states.iter().copied().filter(|&state| !std::ptr::eq(state, thread.state().carrier()));
    // A thread may leave a continuation just after this one has seen that to be its active state.
    let request = continuation::while_states_stay_mapped(|| threads.ask_to_stop(others));
    request.run(operation)
}

impl ThreadState {
    /// Whether the thread is blocked or in native code.
    #[inline]
    pub fn is_safe(&self) -> bool {
        self.carrier().mode.is_safe()
    }

    /// Lets the calling thread read the heap while it is safe, and learn afterwards whether objects may have moved. The
    /// heap stays mapped, so an address that was an object's at some time can always be read.
    #[inline]
    pub fn watch_heap(&self) -> Option<Watch<'_>> {
        self.carrier().mode.watch()
    }

    /// Lets safepoints go on without this thread, which is the calling one.
    ///
    /// # Safety
    /// The thread is not safe yet, and uses neither a token nor a `Ref` until [`ThreadState::leave_native`].
    #[inline]
    pub unsafe fn enter_native(&self) {
        self.carrier().mode.enter_safe();
    }

    /// Makes the calling thread, which is safe, run again. Waits for the end of a safepoint.
    #[inline]
    pub fn leave_native(&self) {
        self.carrier().mode.leave_safe();
    }

    /// Runs `body` with a token, on behalf of native code, and returns the thread to the mode that it was in.
    ///
    /// # Safety
    /// This is the calling thread's state, and no `Ref` of an outer token is in use.
    #[inline]
    pub unsafe fn reenter<T>(&self, body: impl FnOnce(&mut Thread) -> T) -> T {
        let was_safe = self.is_safe();
        if was_safe {
            self.leave_native();
        }
        // SAFETY: the thread is running now.
        let result = body(&mut unsafe { Thread::from_state(self) });
        if was_safe {
            // SAFETY: the token is gone.
            unsafe { self.enter_native() };
        }
        result
    }
}

impl Thread<'_> {
    /// Stops at a safepoint if one is wanted, and resets `stack_limit`.
    #[inline]
    pub fn poll(&mut self) {
        if self.state().stack_limit.is_requested() {
            self.answer_poll();
        }
    }

    #[cold]
    fn answer_poll(&mut self) {
        let state = self.state();
        let must_stop = state.stack_limit.answer(state.machine_limit.get(), &state.carrier().mode);
        if state.has_request() {
            state.stack_limit.request();
        }
        if must_stop || state.is_suspended() {
            self.wait_region(|| ());
        }
    }

    /// Runs `body`, which may block and must not touch the heap, while safepoints go on without this thread.
    #[inline]
    pub fn safe_region<T>(&mut self, body: impl FnOnce() -> T) -> T {
        let control = self.state().control();
        control.is_in_safe_region.store(true, Relaxed);
        let result = self.native_region(body);
        control.is_in_safe_region.store(false, Relaxed);
        result
    }

    /// Like [`Thread::safe_region`], for a call of C code. To a sampler the thread is then in that code, and not waiting.
    #[inline]
    pub fn native_region<T>(&mut self, body: impl FnOnce() -> T) -> T {
        let state = self.state();
        // SAFETY: the token is borrowed until the thread runs again.
        unsafe { state.enter_native() };
        let result = body();
        state.leave_native();
        result
    }
}
