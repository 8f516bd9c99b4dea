//! The memory of continuations: slabs of address space, cut into places.
//!
//! There are no guard pages, as each would cost one of the 65,530 mappings that Linux allows a process.

use std::collections::BTreeMap;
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
/// How many continuations are frozen at a time.
const BATCH: usize = 64;
/// How many continuations keep their pages.
const RESIDENT_LIMIT: usize = 4096;

struct Pool {
    all: Vec<&'static Continuation>,
    /// Those in use that are not frozen, by address. The collector treats their states as it does threads. Nothing
    /// needs the content of any other place.
    resident: BTreeMap<usize, &'static Continuation>,
    /// The address at which the search for some to freeze goes on.
    hand: usize,
    /// Unused places that may still have pages, and those that have none.
    warm: Vec<&'static Continuation>,
    cold: Vec<&'static Continuation>,
}

/// Locked only by running threads, and never across a safepoint.
static POOL: Mutex<Pool> =
    Mutex::new(Pool { all: Vec::new(), resident: BTreeMap::new(), hand: 0, warm: Vec::new(), cold: Vec::new() });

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
        let count = (self.all.len() / 4).max(64);
        // SAFETY: the kernel chooses the address.
        let slab = unsafe { map(0, count * place_size() + BLOCK) }?.next_multiple_of(BLOCK);
        let places = (0..count).map(|index| Continuation {
            address: slab + index * place_size() + state_offset(),
            slab,
            phase: AtomicU8::new(CLAIMED),
            stack_pointer: AtomicUsize::new(0),
            frozen: Mutex::new(None),
        });
        let places = &*Vec::from_iter(places).leak();
        self.all.extend(places);
        self.cold.extend(places);
        Ok(())
    }

    /// Gives back the pages of those of `places` that are not resident. One system call covers all that no resident
    /// place lies between, as each call stops the process's other threads.
    fn discard(&self, mut places: Vec<&Continuation>) {
        places.retain(|place| !self.resident.contains_key(&place.address));
        places.sort_unstable_by_key(|place| place.address);
        let is_vacant = |addresses: Range<usize>| self.resident.range(addresses).next().is_none();
        for run in places.chunk_by(|place, next| place.slab == next.slab && is_vacant(place.address..next.address)) {
            let (first, last) = (run[0].address, run[run.len() - 1].address);
            // SAFETY: the range lies in one slab and has no resident place. After a failure the pages merely stay.
            let _ = unsafe { map(first - state_offset(), last - first + place_size()) };
        }
    }
}

/// A claimed, resident place. The caller writes its state before any safepoint.
pub(super) fn acquire() -> io::Result<&'static Continuation> {
    let mut pool = POOL.lock();
    loop {
        if let Some(place) = pool.warm.pop().or_else(|| pool.cold.pop()) {
            pool.resident.insert(place.address, place);
            return Ok(place);
        }
        pool.add_slab()?;
    }
}

/// Takes back the place of a continuation that has ended.
pub(super) fn release(place: &'static Continuation) {
    let mut pool = POOL.lock();
    pool.resident.remove(&place.address);
    pool.warm.push(place);
    if pool.warm.len() > RESIDENT_LIMIT / 4 {
        let surplus = std::mem::take(&mut pool.warm);
        pool.cold.extend(&surplus);
        pool.discard(surplus);
    }
}

/// A place that is not resident may lose its content at any moment.
pub(super) fn set_resident(place: &'static Continuation, is_resident: bool) {
    let resident = &mut POOL.lock().resident;
    _ = if is_resident { resident.insert(place.address, place) } else { resident.remove(&place.address) };
}

/// If too many continuations are resident, claims some that are suspended. It sweeps the address space, so that they
/// can be discarded together.
pub(super) fn claim_surplus() -> Vec<&'static Continuation> {
    let Pool { resident, hand, .. } = &mut *POOL.lock();
    if resident.len() < RESIDENT_LIMIT {
        return Vec::new();
    }
    let onwards = resident.range(*hand..).chain(resident.range(..*hand)).take(BATCH);
    let claim = |place: &&Continuation| place.phase.compare_exchange(SUSPENDED, CLAIMED, Acquire, Relaxed).is_ok();
    onwards.inspect(|(address, _)| *hand = *address + 1).map(|(_, place)| *place).filter(claim).collect()
}

/// Gives the pages of frozen continuations back to the system.
pub(super) fn discard(places: Vec<&Continuation>) {
    POOL.lock().discard(places);
}

pub(super) fn all() -> Vec<&'static Continuation> {
    POOL.lock().all.clone()
}

/// The states of all continuations that are mounted, or suspended but not frozen. The world is stopped.
pub fn resident_states() -> Vec<&'static ThreadState> {
    POOL.lock().resident.values().map(|place| place.state()).collect()
}
