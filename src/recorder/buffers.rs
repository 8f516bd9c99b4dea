//! The buffers into which Java code writes its events, one for each thread that has any.
//!
//! The thread appends to its buffer through `Unsafe` without a lock, and then publishes the end of its last whole event.
//! Any thread may move what lies before that to the storage. Only the owner moves or reuses the memory, under the lock.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicUsize, fence};
use std::sync::{Arc, LazyLock};

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::constants::{Constant, Constants};
use super::storage;

/// The format has no room for the size of a larger event.
const LARGEST_EVENT: usize = 1 << 28;

static USUAL_SIZE: AtomicUsize = AtomicUsize::new(8 << 10);
/// By their addresses.
static BUFFERS: LazyLock<Mutex<HashMap<usize, Arc<Buffer>>>> = LazyLock::new(Mutex::default);

pub fn set_size(size: i64) {
    USUAL_SIZE.store(size.clamp(4 << 10, 16 << 20) as usize, Relaxed);
}

pub struct Buffer {
    /// The address at which the last whole event ends.
    committed: AtomicUsize,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    /// Only reached through `start`, since Java code writes it.
    memory: Vec<u8>,
    start: usize,
    /// How many bytes have gone to the storage.
    drained: usize,
    /// Whether the thread is excluded, so that its events are dropped.
    is_discarding: bool,
    /// What the newest event refers to. That may be unfinished, so these stay when the buffer is drained.
    newest: Vec<Constant>,
    earlier: Constants,
}

/// Where Java code may write: the start of the unfinished event, and the end of the buffer.
pub type Room = std::ops::Range<usize>;

impl Buffer {
    /// A buffer without memory, which [`Buffer::make_room`] gives it.
    pub fn open() -> Arc<Buffer> {
        let buffer = Arc::new(Buffer { committed: AtomicUsize::new(0), contents: Mutex::default() });
        BUFFERS.lock().insert(Arc::as_ptr(&buffer).addr(), buffer.clone());
        buffer
    }

    pub fn close(&self) {
        self.drain(&mut self.contents.lock());
        BUFFERS.lock().remove(&std::ptr::from_ref(self).addr());
    }

    /// The address of the word in which JDK 17 publishes the end of an event itself.
    pub fn committed_address(&self) -> usize {
        self.committed.as_ptr().expose_provenance()
    }

    pub fn commit(&self, end: usize) {
        self.committed.store(end, Release);
    }

    pub fn begin_event(&self, thread: Constant, is_excluded: bool) {
        let contents = &mut *self.contents.lock();
        if contents.is_discarding != is_excluded {
            self.drain(contents);
            contents.is_discarding = is_excluded;
        }
        contents.newest.drain(..).for_each(|constant| _ = contents.earlier.add(&constant));
        contents.newest.push(thread);
    }

    /// Notes that the unfinished event refers to a constant.
    pub fn refer_to(&self, constant: Constant) {
        self.contents.lock().newest.push(constant);
    }

    /// How many bytes the whole events take.
    fn committed_size(&self, contents: &Contents) -> usize {
        let size = self.committed.load(Relaxed).wrapping_sub(contents.start);
        fence(Acquire);
        size.clamp(contents.drained, contents.memory.len())
    }

    fn drain(&self, contents: &mut Contents) {
        let (end, earlier) = (self.committed_size(contents), std::mem::take(&mut contents.earlier));
        if end > contents.drained && !contents.is_discarding {
            let first = std::ptr::with_exposed_provenance(contents.start + contents.drained);
            // SAFETY: the bytes lie in the buffer, and Java code has finished with them.
            let events = unsafe { std::slice::from_raw_parts(first, end - contents.drained) };
            storage::add(events, earlier.iter().chain(&contents.newest));
        }
        contents.drained = end;
    }

    /// Empties the buffer but for the `unfinished` bytes after the last whole event, which move to its start, and makes
    /// room for `wanted` more. None if no event can be that large. Only the owner calls this.
    pub fn make_room(&self, unfinished: usize, wanted: usize) -> Option<Room> {
        let contents = &mut *self.contents.lock();
        self.drain(contents);
        let needed = unfinished.checked_add(wanted).filter(|&needed| needed <= LARGEST_EVENT)?;
        let kept = contents.drained..contents.memory.len().min(contents.drained + unfinished);
        let usual = USUAL_SIZE.load(Relaxed);
        let size = if needed <= usual { usual } else { needed.next_power_of_two() };
        if size == contents.memory.len() {
            contents.memory.copy_within(kept, 0);
        } else {
            let mut memory = vec![0; size];
            memory[..kept.len()].copy_from_slice(&contents.memory[kept]);
            contents.memory = memory;
        }
        (contents.start, contents.drained) = (contents.memory.as_mut_ptr().expose_provenance(), 0);
        self.commit(contents.start);
        Some(contents.start..contents.start + size)
    }

    /// Whether a buffer with this room has grown for a large event.
    pub fn has_grown(room: &Room) -> bool {
        room.len() > USUAL_SIZE.load(Relaxed)
    }
}

/// Moves the whole events of all threads to the storage.
pub fn drain_all() {
    let buffers = Vec::from_iter(BUFFERS.lock().values().cloned());
    buffers.iter().for_each(|buffer| buffer.drain(&mut buffer.contents.lock()));
}
