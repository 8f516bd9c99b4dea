//! Starting, attaching, counting and ending threads.

use std::cell::{Cell, UnsafeCell};
use std::io;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::{Condvar, Mutex};

use super::safepoint::{THREADS, Threads, lock_threads};
use super::{Control, Handle, Status, Thread, ThreadState, allocate, events, monitor, stack};
use crate::heap::Kept;
use crate::sync::safepoint::{Mode, PollWord};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Keeps the VM from ending.
    User,
    Daemon,
    /// A daemon that programs neither count nor list. It may have no `java.lang.Thread`.
    Internal,
}

impl Role {
    fn of_java_thread(daemon: bool) -> Role {
        if daemon { Role::Daemon } else { Role::User }
    }
}

pub struct SpawnOptions {
    /// The name that the operating system shows.
    pub name: String,
    /// The size of the Java stack in bytes. Zero stands for the default.
    pub stack_size: usize,
    pub daemon: bool,
    /// Makes it a daemon that programs neither count nor list.
    pub is_hidden: bool,
}

/// Numbers of Java threads.
#[derive(Clone, Copy, Debug)]
pub struct ThreadCounts {
    pub live: usize,
    pub daemons: usize,
    pub peak: usize,
    pub started: u64,
}

static COUNTS: Mutex<ThreadCounts> = Mutex::new(ThreadCounts { live: 0, daemons: 0, peak: 0, started: 0 });
static THREAD_ENDED: Condvar = Condvar::new();

thread_local! {
    static CURRENT: Cell<*const ThreadState> = const { Cell::new(std::ptr::null()) };
}

pub fn counts() -> ThreadCounts {
    *COUNTS.lock()
}

pub fn reset_peak_count() {
    let mut counts = COUNTS.lock();
    counts.peak = counts.live;
}

/// A state in the safe mode, which no OS thread runs yet. It lasts until [`Threads::destroy`].
fn new_state<'s>(role: Role, stack_size: usize) -> io::Result<&'s ThreadState> {
    static SEEDS: AtomicU32 = AtomicU32::new(1);
    let (mapping, interpreter_stack) = stack::map_interpreter_stack(stack_size)?;
    let state = ThreadState::new(role, Control::acquire(), interpreter_stack);
    state.hash_seed.set(SEEDS.fetch_add(1, Ordering::Relaxed).wrapping_mul(0x9e37_79b9) | 1);
    Ok(Box::leak(Box::new(ThreadState { mapping: Some(mapping), ..state })))
}

impl ThreadState {
    #[inline(always)]
    pub(super) fn new(role: Role, control: &'static Control, interpreter_stack: std::ops::Range<usize>) -> ThreadState {
        ThreadState {
            stack_limit: PollWord::default(),
            allocation_top: Cell::new(0),
            sample_countdown: Cell::new(0),
            allocation_end: Cell::new(0),
            anchor: Cell::new(std::ptr::null()),
            exception: Cell::new(0),
            object: Cell::new(0),
            current_thread: Cell::new(0),
            scoped_values: Cell::new(0),
            upcalls: Cell::new(0),
            result: Cell::new(0),
            interpreter_top: Cell::new(0),
            interpreter_limit: Cell::new(0),
            handles: UnsafeCell::default(),
            locks: UnsafeCell::default(),
            frameless_locks: Default::default(),
            mode: Mode::safe(),
            jni_env: Cell::new(std::ptr::null()),
            machine_limit: Cell::new(0),
            machine_floor: Cell::new(0),
            reach: Cell::new(0),
            machine_loan: Cell::new(0),
            machine_margin: Cell::new(0),
            overflowing: Cell::new(false),
            requests: Default::default(),
            stop_exception: Cell::new(0),
            refuses_stop: Cell::new(false),
            is_waiting: Default::default(),
            fault_landing: Cell::new(0),
            blocker: Cell::new(0),
            buffer_size: Cell::new(allocate::FIRST_BUFFER),
            hash_seed: Cell::new(1),
            local_frames: Default::default(),
            role,
            control: Cell::new(control),
            interpreter_stack,
            mapping: None,
            carrier: Cell::new(std::ptr::null()),
            active: Default::default(),
            mounting: Default::default(),
            tracing: Default::default(),
            arguments: UnsafeCell::new(MaybeUninit::uninit()),
        }
    }
}

impl Threads {
    fn add(&mut self, state: &ThreadState) {
        // SAFETY: `destroy` takes a state out of the list before it frees it.
        self.0.push(unsafe { Kept::new(state) });
        state.control().state.store(std::ptr::from_ref(state).cast_mut(), Ordering::Relaxed);
        if state.role != Role::Internal {
            let mut counts = COUNTS.lock();
            counts.live += 1;
            counts.daemons += usize::from(state.role == Role::Daemon);
            counts.started += 1;
            counts.peak = counts.peak.max(counts.live);
        }
    }

    /// # Safety
    /// `state` came from [`new_state`], is in the list, and is never used again.
    unsafe fn destroy(&mut self, state: *const ThreadState) {
        self.0.retain(|other| !std::ptr::eq(&**other, state));
        // SAFETY: the caller's promise.
        let state = unsafe { Box::from_raw(state.cast_mut()) };
        state.control().release();
        if state.role != Role::Internal {
            let mut counts = COUNTS.lock();
            counts.live -= 1;
            counts.daemons -= usize::from(state.role == Role::Daemon);
            THREAD_ENDED.notify_all();
        }
    }
}

/// Makes the calling OS thread the owner of `state`, which is in the list.
fn adopt(state: &ThreadState) -> Thread<'static> {
    CURRENT.set(state);
    state.control().adopt();
    state.measure_stacks();
    state.lend_signal_stack();
    events::THREAD_STARTED.listeners().for_each(|listener| listener());
    state.leave_native();
    // SAFETY: the state is this thread's, and it is running.
    unsafe { Thread::from_state(state) }
}

/// A state on its way to the OS thread that will own it.
struct Unowned(Kept<ThreadState>);

// SAFETY: the sender does not touch the state once the receiver has started.
unsafe impl Send for Unowned {}

impl Unowned {
    fn run(self, body: impl FnOnce(&mut Thread)) {
        let mut thread = adopt(&self.0);
        body(&mut thread);
        // SAFETY: the thread's work is over.
        unsafe { thread.detach() };
    }

    fn start(self, name: &str, stack_size: usize, body: impl FnOnce(&mut Thread) + Send + 'static) -> io::Result<()> {
        let builder = std::thread::Builder::new().name(name.replace('\0', " ")).stack_size(stack_size);
        builder.spawn(move || self.run(body)).map(drop)
    }
}

impl ThreadState {
    /// The state that runs on the calling OS thread, if that is attached.
    ///
    /// # Safety
    /// The result is not used after the thread has detached, or has left the continuation that it is in.
    #[inline]
    pub unsafe fn current<'s>() -> Option<&'s ThreadState> {
        // SAFETY: the pointer is cleared before the state is freed.
        unsafe { CURRENT.get().as_ref() }.map(ThreadState::active)
    }
}

impl<'s> Thread<'s> {
    /// Makes the calling OS thread a running Java thread, as yet without a `java.lang.Thread`.
    pub fn attach(daemon: bool) -> io::Result<Thread<'static>> {
        assert!(CURRENT.get().is_null(), "the thread is already attached");
        let state = new_state(Role::of_java_thread(daemon), 0)?;
        THREADS.lock().add(state);
        Ok(adopt(state))
    }

    /// Undoes [`Thread::attach`].
    ///
    /// # Safety
    /// The thread has no Java frames. This is its only token, and nothing that came from the token is used afterwards.
    pub unsafe fn detach(mut self) {
        events::THREAD_ENDING.listeners().for_each(|listener| listener());
        self.announce_exit();
        let state = self.state();
        state.release_spare();
        state.retire_buffer();
        CURRENT.set(std::ptr::null());
        state.reclaim_signal_stack();
        // SAFETY: the token is given up, and with it the last use of the state.
        unsafe {
            state.enter_native();
            THREADS.lock().destroy(state);
        }
    }

    /// Makes `object` this thread's `java.lang.Thread`, alive and runnable. It can be found by its ID if it has one
    /// yet.
    pub fn bind(&self, object: Handle) {
        self.state().bind(self.get(object));
    }

    /// Lets go of all monitors, marks this thread's `java.lang.Thread` as terminated, and wakes those that join it.
    /// Detaching does this if it has not been done.
    pub fn announce_exit(&mut self) {
        monitor::exit_all(self);
        let Some(object) = self.root_nullable(self.object()) else { return };
        monitor::enter(self, object);
        self.state().unbind(self.get(object), Status::Terminated);
        monitor::notify_waiters(self, self.get(object), usize::MAX);
        monitor::exit_all(self);
    }

    /// Runs `body` on a new thread that is bound to `object` before this returns, and detaches after `body`.
    pub fn spawn(
        &mut self,
        object: Handle,
        options: SpawnOptions,
        body: impl FnOnce(&mut Thread) + Send + 'static,
    ) -> io::Result<()> {
        let _headroom = stack::hold_headroom()?;
        let role = if options.is_hidden { Role::Internal } else { Role::of_java_thread(options.daemon) };
        let state = new_state(role, options.stack_size)?;
        // No handshake may look at the state while this thread writes it.
        let mut threads = lock_threads(self);
        threads.add(state);
        state.bind(self.get(object));
        drop(threads);
        // SAFETY: the state lasts until the new thread destroys it.
        let started = Unowned(unsafe { Kept::new(state) }).start(
            &options.name,
            stack::machine_stack_size(options.stack_size),
            body,
        );
        if started.is_err() {
            let mut threads = lock_threads(self);
            state.unbind(self.get(object), Status::New);
            // SAFETY: no thread took the state over.
            unsafe { threads.destroy(state) };
        }
        started
    }

    /// Runs `body` on a new daemon thread that has a token but no `java.lang.Thread`, and never runs Java.
    pub fn spawn_internal(name: &str, body: impl FnOnce(&mut Thread) + Send + 'static) -> io::Result<()> {
        const STACK_SIZE: usize = 8 << 20;
        // SAFETY: the state lasts until the new thread destroys it.
        let state = Unowned(unsafe { Kept::new(new_state(Role::Internal, STACK_SIZE / 2)?) });
        let (address, builder) = (std::ptr::from_ref(&*state.0), std::thread::Builder::new());
        // The new thread joins the list itself, because the caller may be one that a safepoint is waiting for.
        let started = builder.name(name.to_owned()).stack_size(STACK_SIZE).spawn(move || {
            THREADS.lock().add(&state.0);
            state.run(body);
        });
        if started.is_err() {
            // SAFETY: the state was boxed, and nothing else has seen it.
            unsafe { Box::from_raw(address.cast_mut()) }.control().release();
        }
        started.map(drop)
    }

    /// The `java.lang.Thread` of every live thread that is not hidden.
    pub fn all_java_threads(&mut self) -> Vec<Handle<'s>> {
        super::safepoint::inspect(self, |thread, world| {
            let listed = world.threads().iter().filter(|state| !state.is_hidden());
            listed.filter_map(|state| thread.root_nullable(state.java_object(thread))).collect()
        })
    }

    /// The bytes that all threads have allocated, those that have ended included. This stops no thread.
    pub fn allocated_by_all_threads(&mut self) -> u64 {
        self.state().publish_allocation();
        let threads = lock_threads(self);
        let by_live_threads: u64 = threads.0.iter().map(|state| state.control().allocated_bytes()).sum();
        Control::allocated_by_ended_threads() + by_live_threads
    }

    /// Waits until every other thread is a daemon.
    pub fn await_last_user_thread(&mut self) {
        let own = usize::from(self.state().role == Role::User);
        self.safe_region(|| THREAD_ENDED.wait_while(&mut COUNTS.lock(), |counts| counts.live - counts.daemons > own));
    }
}
