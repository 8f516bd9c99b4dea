//! The places of continuations: which are in use, and which have memory behind them.
//!
//! A place is *resident* while a continuation's state and stacks lie in it. Only resident places and a few unused ones
//! are mapped, and their number is bounded. There are no guard pages, as each would cost one of the 65,530 mappings
//! that Linux allows a process.
//!
//! A resident continuation takes ten times the memory of a frozen one, which is worth it only if it runs again soon. So
//! the bound starts low, rises whenever a continuation is resumed shortly after it was frozen, and sinks slowly while
//! none is.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use parking_lot::Mutex;

use super::addresses::{self, BLOCK};
use super::{CLAIMED, Continuation, SUSPENDED};
use crate::heap;
use crate::thread::{StoppedWorld, ThreadState, stack};

/// How the memory of a place is divided: the machine stack, the state, and the interpreter's stack.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    java_stack_size: u32,
}

impl Layout {
    /// The layout for the stack size of `-Xss`.
    fn full() -> Layout {
        Layout { java_stack_size: stack::default_stack_size() as u32 }
    }

    /// The state straddles a page boundary, so that a shallow continuation touches two pages.
    fn state_offset(self) -> usize {
        stack::machine_stack_size(self.java_stack_size as usize).next_multiple_of(4096) - 1024
    }

    fn interpreter_stack_size(self) -> usize {
        stack::interpreter_stack_size(self.java_stack_size as usize)
    }

    fn size(self) -> usize {
        (self.state_offset() + size_of::<ThreadState>() + self.interpreter_stack_size()).next_multiple_of(BLOCK)
    }
}

impl Continuation {
    pub(super) fn memory(&self) -> Range<usize> {
        let start = self.address - self.layout.state_offset();
        start..start + self.layout.size()
    }

    pub(super) fn interpreter_stack(&self) -> Range<usize> {
        let start = self.address + size_of::<ThreadState>();
        start..start + self.layout.interpreter_stack_size()
    }
}

/// The most continuations that ever stay resident: as many as fit a share of the address space, whatever `-Xss` is.
static RESIDENT_LIMIT: LazyLock<usize> = LazyLock::new(|| {
    const LARGEST_SHARE: usize = 16 << 30;
    let share = heap::address_space_limit().map_or(LARGEST_SHARE, |limit| LARGEST_SHARE.min(limit / 8));
    (share / Layout::full().size()).clamp(4, 4096)
});

/// How many may stay resident even if that spares no freezing.
const LEAST_RESIDENT: usize = 256;

/// How many places are made, or frozen, at a time. Each unmapping interrupts the process's other threads.
fn batch_size() -> usize {
    (*RESIDENT_LIMIT / 4).min(64)
}

struct Pool {
    all: Vec<&'static Continuation>,
    /// By address. The collector visits their states.
    resident: BTreeMap<usize, &'static Continuation>,
    /// The addresses of the places that are mapped, or that a thread is about to map.
    mapped: BTreeSet<usize>,
    /// The clock hand: the address at which the search for continuations to freeze goes on.
    hand: usize,
    /// How many more than [`LEAST_RESIDENT`] may stay resident for now.
    earned: usize,
    /// Counts the continuations that have been frozen, with wrapping.
    frozen: u32,
    /// Unused places that are mapped, and those that are not.
    warm: Vec<&'static Continuation>,
    cold: Vec<&'static Continuation>,
    /// All the addresses that places may have, and the lowest that none has had yet.
    addresses: Range<usize>,
    next_address: usize,
    /// Counts the foreign mappings that were found among those addresses and skipped.
    obstacles: u32,
}

/// Locked only by running threads, and never across a safepoint.
static POOL: Mutex<Pool> = Mutex::new(Pool {
    all: Vec::new(),
    resident: BTreeMap::new(),
    mapped: BTreeSet::new(),
    hand: 0,
    earned: 0,
    frozen: 0,
    warm: Vec::new(),
    cold: Vec::new(),
    addresses: 0..0,
    next_address: 0,
    obstacles: 0,
});

impl Pool {
    fn resident_limit(&self) -> usize {
        RESIDENT_LIMIT.min(LEAST_RESIDENT + self.earned)
    }

    /// Makes a batch of warm places, unless it finds their addresses taken.
    fn add_places(&mut self) -> io::Result<()> {
        /// The stack size of the places in the second half of the addresses, so that millions fit whatever `-Xss` is.
        const MODEST_STACK: u32 = 1 << 20;
        if self.next_address == 0 {
            self.addresses = addresses::range();
            self.next_address = self.addresses.start;
        }
        let mut layout = Layout::full();
        if self.next_address > self.addresses.start.midpoint(self.addresses.end) {
            layout.java_stack_size = layout.java_stack_size.min(MODEST_STACK);
        }
        let batch = self.next_address..self.next_address + batch_size() * layout.size();
        if batch.end > self.addresses.end {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        match addresses::map(batch.clone()) {
            Ok(()) => {
                let starts = batch.clone().step_by(layout.size());
                let new = |(start, earlier)| {
                    let number = NonZeroU32::MIN.saturating_add(earlier);
                    Continuation::new(number, start + layout.state_offset(), layout, self.obstacles)
                };
                let places = &*Vec::from_iter(starts.zip(self.all.len() as u32..).map(new)).leak();
                self.all.extend(places);
                self.warm.extend(places.iter().rev());
                self.mapped.extend(places.iter().map(|place| place.address));
            }
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => self.obstacles += 1,
            Err(error) => return Err(error),
        }
        self.next_address = batch.end;
        Ok(())
    }

    /// Unmaps places that are not resident, and that no other thread can take meanwhile. One system call covers all
    /// that no mapped place lies between.
    fn unmap(&mut self, places: &mut [&'static Continuation]) {
        places.sort_unstable_by_key(|place| place.address);
        let is_vacant = |addresses: Range<usize>| self.mapped.range(addresses).next().is_none();
        let are_neighbours = |place: &&Continuation, next: &&Continuation| {
            place.obstacles_below == next.obstacles_below && is_vacant(place.address + 1..next.address)
        };
        for run in Vec::from_iter(places.chunk_by(are_neighbours)) {
            // SAFETY: nothing is mapped in the range but these places, which are not in use.
            if unsafe { addresses::unmap(run[0].memory().start..run[run.len() - 1].memory().end) } {
                for place in run {
                    self.mapped.remove(&place.address);
                    place.set_slack(0);
                }
            }
        }
    }

    fn unmap_warm(&mut self) {
        let mut places = std::mem::take(&mut self.warm);
        self.unmap(&mut places);
        self.cold.extend(places);
    }
}

/// A claimed, resident place. The caller writes its state before any safepoint.
pub(super) fn acquire() -> io::Result<&'static Continuation> {
    let mut pool = POOL.lock();
    loop {
        if let Some(place) = pool.warm.pop() {
            pool.resident.insert(place.address, place);
            return Ok(place);
        }
        if let Some(place) = pool.cold.pop() {
            drop(pool);
            return make_resident(place).map(|()| place).inspect_err(|_| release_frozen(place));
        }
        pool.add_places()?;
    }
}

/// Gives a claimed place memory. The caller writes its state before any safepoint.
pub(super) fn make_resident(place: &'static Continuation) -> io::Result<()> {
    let mut pool = POOL.lock();
    pool.resident.insert(place.address, place);
    if !pool.mapped.insert(place.address) {
        return Ok(());
    }
    // No range that another thread unmaps will cover the place now, so the system call needs no lock.
    drop(pool);
    addresses::map(place.memory()).inspect_err(|_| {
        let mut pool = POOL.lock();
        pool.resident.remove(&place.address);
        pool.mapped.remove(&place.address);
    })
}

/// Takes back a claimed, resident place whose state has been dropped.
pub(super) fn release(place: &'static Continuation) {
    let mut pool = POOL.lock();
    pool.resident.remove(&place.address);
    pool.warm.push(place);
    if pool.warm.len() > pool.resident_limit().min(*RESIDENT_LIMIT / 4) + batch_size() {
        pool.unmap_warm();
    }
}

/// Takes back a claimed place that is not resident.
pub(super) fn release_frozen(place: &'static Continuation) {
    POOL.lock().cold.push(place);
}

/// Notes that the content of a claimed place has been copied out. It stays mapped until [`unmap`].
pub(super) fn vacate(place: &Continuation) {
    let mut pool = POOL.lock();
    pool.resident.remove(&place.address);
    place.frozen_at.store(pool.frozen, Relaxed);
    pool.frozen = pool.frozen.wrapping_add(1);
}

/// Notes that a frozen continuation is wanted again, and raises the bound if a higher one could have kept it resident.
pub(super) fn note_thaw(place: &Continuation) {
    let mut pool = POOL.lock();
    let frozen_since = pool.frozen.wrapping_sub(place.frozen_at.load(Relaxed)) as usize;
    if frozen_since < *RESIDENT_LIMIT && pool.resident_limit() < *RESIDENT_LIMIT {
        pool.earned += 1;
    }
}

/// Gives back the memory of the unused places, each of which keeps every page that any of its continuations touched.
pub(super) fn unmap_unused() {
    POOL.lock().unmap_warm();
}

/// Unmaps claimed places that have been vacated.
pub(super) fn unmap(places: &mut [&'static Continuation]) {
    POOL.lock().unmap(places);
}

/// Runs `body`, which must not wait for another thread, while no continuation's state is unmapped.
pub(in crate::thread) fn while_states_stay_mapped<T>(body: impl FnOnce() -> T) -> T {
    let _pool = POOL.lock();
    body()
}

fn try_claim(place: &&Continuation) -> bool {
    place.phase.compare_exchange(SUSPENDED, CLAIMED, Acquire, Relaxed).is_ok()
}

/// If too many continuations are resident, claims some that are suspended. It sweeps the address space, so that they
/// can be unmapped together.
pub(super) fn claim_surplus() -> Vec<&'static Continuation> {
    let mut pool = POOL.lock();
    if pool.resident.len() < pool.resident_limit() {
        return Vec::new();
    }
    let Pool { resident, hand, earned, .. } = &mut *pool;
    *earned = earned.saturating_sub(1);
    let onwards = resident.range(*hand..).chain(resident.range(..*hand)).take(batch_size());
    onwards.inspect(|(address, _)| *hand = *address + 1).map(|(_, place)| *place).filter(try_claim).collect()
}

/// For when address space has run out: unmaps the unused places, and claims all that are suspended and resident.
pub(super) fn claim_all() -> Vec<&'static Continuation> {
    let mut pool = POOL.lock();
    pool.unmap_warm();
    pool.resident.values().copied().filter(try_claim).collect()
}

pub(super) fn numbered(number: NonZeroU32) -> &'static Continuation {
    POOL.lock().all[number.get() as usize - 1]
}

pub(super) fn resident() -> Vec<&'static Continuation> {
    POOL.lock().resident.values().copied().collect()
}

/// The states of all continuations that are mounted, or suspended but not frozen.
pub fn resident_states<'w>(_: &'w StoppedWorld<'_>) -> Vec<&'w ThreadState> {
    POOL.lock().resident.values().map(|place| place.state()).collect()
}
