//! Continuations, on which the JDK builds virtual threads.
//!
//! Each has a [`ThreadState`], a machine stack and an interpreter stack at addresses that never change, so its frames
//! need no adjusting, whichever engine made them. Mounting one switches stacks, and lends it what belongs to the OS
//! thread: the allocation buffer, the control block and the safepoint mode.
//!
//! Only a bounded number are *resident*, which means that memory is mapped at those addresses. The others are *frozen*:
//! their frames are copied out, and cost only what they take.

mod abandoned;
mod addresses;
mod freezing;
pub(super) mod monitors;
mod packing;
mod pool;
mod spare;
mod trimming;

use std::cell::Cell;
use std::io;
use std::num::NonZeroU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize};

use parking_lot::Mutex;

pub(super) use self::abandoned::{claimed_states, free_abandoned, report_suspended};
pub use self::freezing::frozen_code;
pub use self::monitors::{VirtualThreadFields, await_unblocked};
pub use self::pool::resident_states;
pub(super) use self::pool::while_states_stay_mapped;
use super::events::CONTINUATION_ENTERED;
use super::{Handle, Thread, ThreadState};
use crate::arch::switch;
use crate::heap::{Object, TypedField};

/// The continuation is running, or one thread has it to itself for a moment, or its place is unused.
const CLAIMED: u8 = 0;
/// The continuation has yielded, and is resident.
const SUSPENDED: u8 = 1;
/// Suspended, with its stacks copied out and their memory unmapped.
const FROZEN: u8 = 2;

/// The *place* of one continuation: the range of addresses for its stacks and its state. A place is used again when its
/// continuation has ended, and is never freed.
pub struct Continuation {
    /// Counts the places from one.
    number: NonZeroU32,
    /// Where its state lies. The machine stack grows down from here, and the interpreter's stack follows.
    address: usize,
    layout: pool::Layout,
    /// How many foreign mappings lie among the places at lower addresses.
    obstacles_below: u32,
    /// How many bytes of the place may have been touched and are not in use: see `trimming`.
    slack: AtomicU32,
    /// How many continuations had been frozen before this one last was, with wrapping.
    frozen_at: AtomicU32,
    phase: AtomicU8,
    /// The machine stack's pointer while it is suspended, and zero once it has ended.
    stack_pointer: AtomicUsize,
    frozen: Mutex<Option<freezing::Frozen>>,
}

/// How a [`ThreadState`] relates to those of continuations.
#[derive(Default)]
pub(super) struct Mounting {
    /// In a continuation's state: its place.
    place: Option<&'static Continuation>,
    /// The field through which the continuation's Java object holds what its frames refer to while it is frozen.
    frozen_field: Option<TypedField<Object>>,
    /// While mounted: the machine stack pointer of what entered it.
    parent_stack: Cell<usize>,
    /// How many critical sections the JDK has opened.
    critical_sections: Cell<u32>,
    /// In an OS thread's state: see `spare`.
    spare: Cell<Option<&'static Continuation>>,
}

/// Why a continuation cannot yield, by the JDK's numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pinned {
    CriticalSection = 2,
    Native = 3,
    Monitor = 4,
}

/// What a continuation runs.
pub type Body = fn(&mut Thread, Handle);

impl Continuation {
    fn new(number: NonZeroU32, address: usize, layout: pool::Layout, obstacles_below: u32) -> Continuation {
        Continuation {
            number,
            address,
            layout,
            obstacles_below,
            slack: AtomicU32::new(0),
            frozen_at: AtomicU32::new(0),
            phase: AtomicU8::new(CLAIMED),
            stack_pointer: AtomicUsize::new(0),
            frozen: Mutex::new(None),
        }
    }

    fn state(&self) -> &ThreadState {
        // SAFETY: callers hold a continuation that has been started, and is neither frozen nor released.
        unsafe { &*(self.address as *const ThreadState) }
    }

    /// The address of the Java object of a resident continuation that is not running. Its first handle holds that.
    fn object_address(&self) -> usize {
        // SAFETY: only the thread that has claimed the continuation, or has stopped the world, asks.
        unsafe { (&*self.state().handles.get())[0] }
    }

    /// Takes a suspended continuation for this thread alone, with its stacks in place. May collect. Returns false if
    /// the continuation is frozen or taken, and `is_wanted` says that it is no longer the one that is meant.
    fn claim(&'static self, thread: &mut Thread, is_wanted: impl Fn(&Thread) -> bool) -> io::Result<bool> {
        loop {
            match self.phase.swap(CLAIMED, Acquire) {
                SUSPENDED => return Ok(true),
                // The place has gone to another continuation, which need not be alive.
                FROZEN if !is_wanted(thread) => {
                    self.phase.store(FROZEN, Release);
                    return Ok(false);
                }
                FROZEN => {
                    pool::note_thaw(self);
                    freezing::with_room(thread, || pool::make_resident(self))
                        .inspect_err(|_| self.phase.store(FROZEN, Release))?;
                    self.thaw(thread);
                    return Ok(true);
                }
                _ if !is_wanted(thread) => return Ok(false),
                _ => thread.safe_region(std::thread::yield_now),
            }
        }
    }

    /// Calls `look` with the state of a suspended continuation, which nothing resumes meanwhile. `is_current` tells
    /// whether the place still holds the continuation that is meant, and that is still suspended.
    pub fn inspect<'s, T>(
        &'static self,
        thread: &mut Thread<'s>,
        is_current: impl Fn(&Thread) -> bool,
        look: impl FnOnce(&Thread<'s>, &ThreadState) -> T,
    ) -> io::Result<Option<T>> {
        if !self.claim(thread, &is_current)? {
            return Ok(None);
        }
        let result = is_current(thread).then(|| look(thread, self.state()));
        self.phase.store(SUSPENDED, Release);
        Ok(result)
    }

    /// Runs this continuation, through `enter`, until it yields. None if it has ended instead.
    fn run(&'static self, thread: &mut Thread, enter: impl FnOnce(*mut usize)) -> Option<&'static Continuation> {
        let (outer, inner) = (thread.state(), self.state());
        inner.carrier.set(outer.carrier());
        inner.control.set(outer.control());
        inner.object.set(outer.object.get());
        outer.hand_over(inner);
        enter(inner.mounting.parent_stack.as_ptr());
        inner.hand_over(outer);
        inner.object.set(0);
        if let machine_pointer @ 1.. = self.stack_pointer.load(Relaxed) {
            self.trim(machine_pointer);
            self.phase.store(SUSPENDED, Release);
            return Some(self);
        }
        if !outer.carrier().keep_as_spare(self) {
            // SAFETY: the continuation has run to its end.
            unsafe { self.end() };
        }
        None
    }

    /// Gives a claimed, resident place back to the pool.
    ///
    /// # Safety
    /// Nothing uses its state or its frames again.
    unsafe fn end(&'static self) {
        self.trim(self.address);
        // SAFETY: the caller's promise.
        unsafe { (self.address as *mut ThreadState).drop_in_place() };
        pool::release(self);
    }
}

impl ThreadState {
    /// The state of the OS thread on which this one runs: itself, unless it is a continuation's.
    #[inline(always)]
    pub fn carrier(&self) -> &ThreadState {
        // SAFETY: a thread outlives the mounting of a continuation on it.
        unsafe { self.carrier.get().as_ref() }.unwrap_or(self)
    }

    /// The state that runs on this OS thread's behalf: itself, or that of the innermost mounted continuation. Unless
    /// the thread is the caller or is stopped, that may be out of date: then only its atomic fields may be written, and
    /// only inside the same call of `while_states_stay_mapped`.
    #[inline(always)]
    pub fn active(&self) -> &ThreadState {
        // SAFETY: a state is unmapped only after it has stopped being the active one.
        unsafe { self.active.load(SeqCst).as_ref() }.unwrap_or(self)
    }

    pub fn is_continuation(&self) -> bool {
        self.mounting.place.is_some()
    }

    /// Makes `next` the state that runs on the calling OS thread.
    fn hand_over(&self, next: &ThreadState) {
        next.sample_countdown.set(self.sample_countdown.get());
        next.allocation_top.set(self.allocation_top.take());
        next.allocation_end.set(self.allocation_end.take());
        next.buffer_size.set(self.buffer_size.get());
        next.hash_seed.set(self.hash_seed.get());
        next.exception.set(self.exception.take());
        next.current_thread.set(self.current_thread.take());
        next.scoped_values.set(self.scoped_values.take());
        self.carrier().active.store(std::ptr::from_ref(next).cast_mut(), SeqCst);
        // A safepoint that has just begun may have asked the other state to poll.
        next.stack_limit.take_over(&self.carrier().mode);
    }
}

/// The bottom of every continuation's machine stack.
unsafe extern "C" fn begin(argument: *const ()) -> ! {
    // SAFETY: `start_continuation` passes this tuple, and has mounted the state.
    unsafe {
        let (state, body, handle) = *argument.cast::<(&ThreadState, Body, Handle)>();
        let thread = &mut Thread::from_state(state);
        CONTINUATION_ENTERED.listeners().for_each(|listener| listener(thread));
        body(thread, handle);
        state.mounting.place.inspect(|place| place.stack_pointer.store(0, Relaxed));
        switch::switch(&mut 0, state.mounting.parent_stack.get());
    }
    unreachable!("a continuation that had ended was resumed")
}

impl Thread<'_> {
    /// Runs `body` on a new continuation, which it returns if that yields. An exception of `body` is left pending.
    ///
    /// The continuation is freed when `object`, which `body` gets, can no longer be reached. `frozen_field` is a field
    /// of reference type that the object has for the VM's use, and is the same at each call.
    pub fn start_continuation(
        &mut self,
        object: Handle,
        frozen_field: TypedField<Object>,
        body: Body,
    ) -> io::Result<Option<&'static Continuation>> {
        let place = match self.state().carrier().mounting.spare.take() {
            Some(spare) => spare,
            None => self.new_continuation(frozen_field)?,
        };
        // SAFETY: the place is this thread's now, and the token is used only to make the first handle.
        let handle = unsafe { Thread::from_state(place.state()) }.root(self.get(object));
        place.state().narrow_limits(place.address);
        // The pages that earlier continuations have left in this place are this one's to give back.
        place.state().reach.update(|reach| reach + place.slack.load(Relaxed) as usize);
        let argument = (place.state(), body, handle);
        // SAFETY: the machine stack is empty, and `begin` reads its argument before this frame goes on.
        Ok(place.run(self, |save| unsafe { switch::start(save, place.address, begin, (&raw const argument).cast()) }))
    }

    /// A claimed place with a fresh state. May collect.
    fn new_continuation(&mut self, frozen_field: TypedField<Object>) -> io::Result<&'static Continuation> {
        let place = freezing::with_room(self, pool::acquire)?;
        let (role, control, state) = (self.state().role, self.state().control(), place.address as *mut ThreadState);
        // SAFETY: the place is this thread's now.
        unsafe {
            state.write(ThreadState::new(role, control, place.interpreter_stack()));
            (*state).mounting =
                Mounting { place: Some(place), frozen_field: Some(frozen_field), ..Mounting::default() };
        }
        place.state().set_stack_limits(place.memory().start, place.address);
        Ok(place)
    }

    /// Like [`Thread::start_continuation`], for one that has yielded. After an error it is still suspended.
    pub fn resume_continuation(&mut self, place: &'static Continuation) -> io::Result<Option<&'static Continuation>> {
        place.claim(self, |_| true)?;
        // SAFETY: the claim gives this thread the suspended stack.
        Ok(place.run(self, |save| unsafe { switch::switch(save, place.stack_pointer.load(Relaxed)) }))
    }

    /// What keeps the continuation that this token belongs to from yielding.
    pub fn pinned(&self, by_monitors: bool) -> Option<Pinned> {
        let state = self.state();
        if state.mounting.critical_sections.get() != 0 {
            Some(Pinned::CriticalSection)
        } else if by_monitors && super::monitor::holds_any(self) {
            Some(Pinned::Monitor)
        } else {
            // Beyond the call that began the continuation, one comes from C code, an initialiser or a linker.
            (state.upcalls.get() > 1).then_some(Pinned::Native)
        }
    }

    /// Returns to whatever entered this continuation, and comes back when it is resumed. Does nothing outside one.
    pub fn yield_continuation(&mut self) {
        let Mounting { place: Some(place), parent_stack, .. } = &self.state().mounting else { return };
        // SAFETY: the parent has been stopped in `run` since it mounted this state.
        unsafe { switch::switch(place.stack_pointer.as_ptr(), parent_stack.get()) };
        CONTINUATION_ENTERED.listeners().for_each(|listener| listener(self));
    }

    /// Opens or closes a critical section. False if that would take their number out of range.
    pub fn count_critical_section(&self, change: i32) -> bool {
        let sections = &self.state().mounting.critical_sections;
        let count = sections.get().checked_add_signed(change);
        !self.state().is_continuation() || count.map(|count| sections.set(count)).is_some()
    }
}
