//! Parking, sleeping and interrupts, and the fields of `java.lang.Thread` through which Java sees them.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{Ordering, fence};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Control, Exception, Result, Thread, ThreadState};
use crate::heap::{Object, Ref, TypedField};

/// Where `java.lang.Thread` keeps what the VM reads and writes.
#[derive(Clone, Copy)]
pub struct JavaThreadFields {
    /// The `long` that is non-zero while the thread is alive.
    pub eetop: TypedField<u64>,
    pub interrupted: TypedField<u8>,
    /// The `long` that `Thread.getId` gives. It is zero until the constructor has run.
    pub id: TypedField<i64>,
    /// The `int` that holds a [`Status`].
    pub status: TypedField<i32>,
    /// The field with the object that `status` lies in, where that is not the thread's own.
    pub holder: Option<TypedField<Object>>,
}

static FIELDS: OnceLock<JavaThreadFields> = OnceLock::new();

impl JavaThreadFields {
    /// Tells this module where the fields are. It must precede the first [`Thread::bind`].
    pub fn install(self) {
        FIELDS.get_or_init(|| self);
    }

    /// Sets the status that Java sees. Does nothing until the thread's constructor has made its holder.
    fn set_status(&self, java_thread: Ref<'_>, status: Status) {
        let holder = self.holder.map_or(Some(java_thread), |holder| java_thread.get_ref(holder));
        holder.inspect(|holder| holder.set(self.status, status as i32));
    }

    fn get() -> &'static JavaThreadFields {
        FIELDS.get().expect("a thread object was used before its fields were known")
    }
}

/// A thread's state, as a sum of JVMTI's thread state flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Status {
    New = 0,
    Terminated = 0x2,
    Runnable = 0x5,
    Sleeping = 0xe1,
    Waiting = 0x191,
    TimedWaiting = 0x1a1,
    Parked = 0x291,
    TimedParked = 0x2a1,
    Blocked = 0x401,
}

/// The live platform threads by their IDs. Locked only by running threads, and never across a safepoint.
static BY_ID: Mutex<BTreeMap<i64, &'static Control>> = Mutex::new(BTreeMap::new());

impl Control {
    /// Calls `read` with the control block of the live platform thread with this ID, which cannot end meanwhile.
    pub fn with_id<T>(id: i64, read: impl FnOnce(&'static Control) -> T) -> Option<T> {
        BY_ID.lock().get(&id).copied().map(read)
    }

    /// The control block of a `java.lang.Thread` that is alive.
    pub fn of(java_thread: Ref<'_>) -> Option<&'static Control> {
        let address = java_thread.get(JavaThreadFields::get().eetop);
        // SAFETY: only `bind` and `unbind` write the field, and control blocks are never freed.
        unsafe { (address as *const Control).as_ref() }
    }
}

impl ThreadState {
    pub(super) fn bind(&self, object: Ref<'_>) {
        let fields = JavaThreadFields::get();
        self.object.set(object.address());
        self.current_thread.set(object.address());
        object.set(fields.eetop, std::ptr::from_ref(self.control()) as u64);
        fields.set_status(object, Status::Runnable);
        if let id @ 1.. = object.get(fields.id) {
            BY_ID.lock().insert(id, self.control());
        }
    }

    pub(super) fn unbind(&self, object: Ref<'_>, status: Status) {
        let fields = JavaThreadFields::get();
        BY_ID.lock().remove(&object.get(fields.id));
        // Whoever sees that the thread has ended also sees all that it did (JLS 17.4.4).
        fence(Ordering::Release);
        fields.set_status(object, status);
        object.set(fields.eetop, 0u64);
        self.object.set(0);
        self.current_thread.set(0);
    }

    /// Does what `Thread.interrupt` does to a thread that waits in the VM. The thread is stopped.
    pub(super) fn interrupt(&self, observer: &Thread) {
        self.java_object(observer).inspect(|object| object.set(JavaThreadFields::get().interrupted, 1u8));
        self.control().interrupt();
    }

    pub(super) fn set_status(&self, observer: &Thread, status: Status) {
        if let Some(object) = self.java_object(observer) {
            JavaThreadFields::get().set_status(object, status);
        }
    }
}

/// When a wait ends by itself, if ever.
#[derive(Clone, Copy)]
pub(super) struct Deadline(Option<Instant>);

impl Deadline {
    pub fn after(timeout: Option<Duration>) -> Deadline {
        Deadline(timeout.and_then(|timeout| Instant::now().checked_add(timeout)))
    }

    pub fn remaining(self) -> Option<Duration> {
        self.0.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    pub fn has_passed(self) -> bool {
        self.remaining() == Some(Duration::ZERO)
    }
}

impl Thread<'_> {
    pub fn is_interrupted(&self) -> bool {
        fence(Ordering::SeqCst);
        self.object().is_some_and(|object| object.get(JavaThreadFields::get().interrupted) != 0)
    }

    /// Clears the interrupt flag, and tells whether it was set.
    pub fn take_interrupt(&self) -> bool {
        let object = self.object().filter(|_| self.is_interrupted());
        object.inspect(|object| object.set(JavaThreadFields::get().interrupted, 0u8)).is_some()
    }

    /// Runs `body` while Java sees the thread in `status`, and accounts for the time.
    pub(super) fn in_status<T>(&mut self, status: Status, body: impl FnOnce(&mut Thread) -> T) -> T {
        let state = self.state();
        let tally = if status == Status::Blocked { &state.control().blocked } else { &state.control().waited };
        let start = Instant::now();
        state.publish_allocation();
        tally.begin();
        state.set_status(self, status);
        let result = body(self);
        state.set_status(self, Status::Runnable);
        tally.end(start.elapsed());
        result
    }

    /// `Unsafe.park`: waits for the permit, an interrupt or the timeout. May return early. `wants_lock` tells whether
    /// the thread waits for a lock that another holds.
    pub fn park(&mut self, timeout: Option<Duration>, wants_lock: impl FnOnce(&Thread) -> bool) {
        let permit = &self.state().control().parking;
        if permit.try_take() || self.is_interrupted() || timeout == Some(Duration::ZERO) {
            return;
        }
        let status = if timeout.is_some() { Status::TimedParked } else { Status::Parked };
        let (spinner, wants_lock) = (&self.state().control().spinner, wants_lock(self));
        self.in_status(status, |thread| {
            thread.safe_region(|| {
                spinner.await_briefly(permit, wants_lock);
                permit.take(timeout);
            });
        });
    }

    /// `Thread.sleep`.
    pub fn sleep(&mut self, duration: Duration) -> Result<()> {
        if duration.is_zero() {
            self.safe_region(std::thread::yield_now);
        } else {
            let (deadline, signal) = (Deadline::after(Some(duration)), &self.state().control().parker.signal);
            self.in_status(Status::Sleeping, |thread| {
                while !thread.is_interrupted() && !deadline.has_passed() {
                    thread.safe_region(|| signal.take(deadline.remaining()));
                }
            });
        }
        if self.take_interrupt() {
            Err(self.throw(Exception::InterruptedException, "sleep interrupted"))
        } else {
            Ok(())
        }
    }
}
