//! The memory of continuations: slabs of address space, cut into places.
//!
//! There are no guard pages, as each would cost one of the 65,530 mappings that Linux allows a process.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicU8, AtomicUsize};

use parking_lot::Mutex;

use super::{CLAIMED, Continuation, SUSPENDED};
use crate::thread::{ThreadState, stack};

/// What one page table maps on the usual systems. A place is made of whole such blocks, so that discarding it frees
/// its tables too.
const BLOCK: usize = 2 << 20;
const PLACES_PER_SLAB: usize = 64;
/// How many places are discarded at a time. Neighbours then share a system call.
const BATCH: usize = 128;
/// How many continuations keep their pages.
const RESIDENT_LIMIT: usize = 2048;

struct Pool {
    all: Vec<&'static Continuation>,
    /// Those in use that are not frozen. The collector treats their states as it does threads.
    resident: Vec<&'static Continuation>,
    /// Where in `resident` the search for one to freeze goes on.
    hand: usize,
    /// Unused places that still have pages, and those that have none.
    warm: Vec<&'static Continuation>,
    cold: Vec<&'static Continuation>,
}

/// Locked only by running threads, and never across a safepoint.
static POOL: Mutex<Pool> =
    Mutex::new(Pool { all: Vec::new(), resident: Vec::new(), hand: 0, warm: Vec::new(), cold: Vec::new() });

/// The offset of the state in a place. It straddles a page boundary, so that a shallow continuation touches two pages.
fn state_offset() -> usize {
    stack::machine_stack_size(0).next_multiple_of(4096) - 1024
}

fn place_size() -> usize {
    (state_offset() + size_of::<ThreadState>() + stack::interpreter_stack_size(0)).next_multiple_of(BLOCK)
}

/// The lowest address of the machine stack, and the interpreter's stack.
pub(super) fn stacks_of(place: &Continuation) -> (usize, Range<usize>) {
    let interpreter = place.address + size_of::<ThreadState>();
    (place.address - state_offset(), interpreter..interpreter + stack::interpreter_stack_size(0))
}

/// Maps zeroed memory, at `address` unless that is zero.
///
/// # Safety
/// Nothing needs what is mapped there now.
unsafe fn map(address: usize, length: usize) -> io::Result<usize> {
    let fixed = if address == 0 { 0 } else { libc::MAP_FIXED };
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | fixed;
    // SAFETY: the caller's promise. The advice changes no content.
    unsafe {
        let start = libc::mmap(address as _, length, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        libc::madvise(start, length, libc::MADV_NOHUGEPAGE);
        Ok(start.addr())
    }
}

impl Pool {
    fn add_slab(&mut self) -> io::Result<()> {
        // SAFETY: the kernel chooses the address.
        let start = unsafe { map(0, PLACES_PER_SLAB * place_size() + BLOCK) }?.next_multiple_of(BLOCK);
        let places = (0..PLACES_PER_SLAB).map(|index| Continuation {
            address: start + index * place_size() + state_offset(),
            phase: AtomicU8::new(CLAIMED),
            stack_pointer: AtomicUsize::new(0),
            position: AtomicUsize::new(0),
            frozen: Mutex::new(None),
        });
        let places = &*Vec::from_iter(places).leak();
        self.all.extend(places);
        self.cold.extend(places);
        Ok(())
    }

    fn list(&mut self, place: &'static Continuation) {
        place.position.store(self.resident.len(), Relaxed);
        self.resident.push(place);
    }

    fn unlist(&mut self, place: &Continuation) {
        let position = place.position.load(Relaxed);
        self.resident.swap_remove(position);
        self.resident.get(position).inspect(|moved| moved.position.store(position, Relaxed));
    }
}

/// A claimed, resident place. The caller writes its state before any safepoint.
pub(super) fn acquire() -> io::Result<&'static Continuation> {
    let mut pool = POOL.lock();
    loop {
        if let Some(place) = pool.warm.pop().or_else(|| pool.cold.pop()) {
            pool.list(place);
            return Ok(place);
        }
        pool.add_slab()?;
    }
}

/// Takes back the place of a continuation that has ended.
pub(super) fn release(place: &'static Continuation) {
    let mut pool = POOL.lock();
    pool.unlist(place);
    pool.warm.push(place);
    if pool.warm.len() > RESIDENT_LIMIT / 2 {
        let mut surplus: Vec<_> = pool.warm.drain(..BATCH).collect();
        drop(pool);
        // SAFETY: the places are unused, and in no list.
        unsafe { discard(&mut surplus) };
        POOL.lock().cold.extend(surplus);
    }
}

pub(super) fn set_resident(place: &'static Continuation, is_resident: bool) {
    if is_resident { POOL.lock().list(place) } else { POOL.lock().unlist(place) }
}

/// If too many continuations are resident, claims some that are suspended, roughly the longest resident first.
pub(super) fn claim_surplus() -> Vec<&'static Continuation> {
    let Pool { resident, hand, .. } = &mut *POOL.lock();
    if resident.len() < RESIDENT_LIMIT {
        return Vec::new();
    }
    *hand = if *hand + 2 * BATCH > resident.len() { 0 } else { *hand + BATCH };
    let claim = |place: &&Continuation| place.phase.compare_exchange(SUSPENDED, CLAIMED, Acquire, Relaxed).is_ok();
    resident[*hand..][..BATCH].iter().copied().filter(claim).collect()
}

/// Gives the pages of these places back to the system.
///
/// # Safety
/// The caller has claimed them, and nothing needs their content.
pub(super) unsafe fn discard(places: &mut [&Continuation]) {
    places.sort_unstable_by_key(|place| place.address);
    let size = place_size();
    for run in places.chunk_by(|place, next| place.address + size == next.address) {
        // SAFETY: the caller's promise. After a failure the pages merely stay.
        let _ = unsafe { map(run[0].address - state_offset(), run.len() * size) };
    }
}

pub(super) fn all() -> Vec<&'static Continuation> {
    POOL.lock().all.clone()
}

/// The states of all continuations that are mounted, or suspended but not frozen. The world is stopped.
pub fn resident_states() -> Vec<&'static ThreadState> {
    POOL.lock().resident.iter().map(|place| place.state()).collect()
}
