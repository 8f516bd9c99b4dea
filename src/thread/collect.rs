//! Running the collector: stopping the world, and showing the heap its roots.

use std::ops::RangeInclusive;
use std::time::Instant;

use parking_lot::Mutex;

use super::events::Collection;
use super::monitor::REENTERED;
use super::pinning::without_pins;
use super::safepoint::{lock_threads, while_stopped};
use super::{Result, StoppedWorld, Thread, ThreadState, continuation, events};
use crate::events::Activity;
use crate::heap::{self, Cause, CellId, ClassGraph, Depth, Outcome, Pause, Ref, RootCell, Roots, Runtime};
use crate::hooks;

/// The VM as the collector sees it.
struct RootSource<'w> {
    world: &'w StoppedWorld<'w>,
    /// The states of the threads, and of the continuations that threads have mounted or claimed.
    states: &'w [&'w ThreadState],
}

/// Receives what a stopped thread's Java frames keep alive.
pub trait FrameVisitor {
    /// A word that holds zero or an object's address. Each is reported once.
    fn slot(&mut self, slot: *mut usize);
    /// An owned cell that a running method needs: its class's mirror, or a constant of its machine code.
    fn cell(&mut self, cell: CellId);
    /// The start of the machine code of a compiled frame.
    fn code(&mut self, _start: usize) {}
}

impl FrameVisitor for Roots {
    fn slot(&mut self, slot: *mut usize) {
        self.slots.push(slot);
    }

    fn cell(&mut self, cell: CellId) {
        self.cells.push(cell);
    }
}

impl ThreadState {
    /// Reports what a state that is stopped, suspended or the caller's keeps alive.
    pub(super) fn visit_roots(&self, visitor: &mut impl FrameVisitor) {
        // SAFETY: nothing uses either vector until the visitor is done with the slots.
        let (handles, locks) = unsafe { (&mut *self.handles.get(), &mut *self.locks.get()) };
        let fields = [
            &self.exception,
            &self.object,
            &self.current_thread,
            &self.scoped_values,
            &self.blocker,
            &self.stop_exception,
        ];
        fields.into_iter().for_each(|root| visitor.slot(root.as_ptr()));
        handles.iter_mut().chain(locks.iter_mut()).for_each(|root| visitor.slot(root));
        self.stub_references().for_each(|root| visitor.slot(root));
        hooks::visit_frames(self, visitor);
    }

    /// What the thread's frames, handles and locks refer to. The thread is the observer, or is stopped.
    pub fn held_objects<'t>(&self, _observer: &'t Thread) -> Vec<Ref<'t>> {
        let mut roots = Roots::default();
        self.visit_roots(&mut roots);
        // SAFETY: the slots are roots, and no collection can start while the observer is borrowed.
        roots.slots.iter().filter_map(|&slot| unsafe { Ref::from_address(*slot & !Roots::TAG_MASK) }).collect()
    }
}

impl Runtime for RootSource<'_> {
    fn roots(&self, roots: &mut Roots) {
        self.states.iter().for_each(|state| state.visit_roots(roots));
        continuation::report_suspended(self.world, roots);
    }

    fn classes(&self) -> &dyn ClassGraph {
        &hooks::LoadedClasses
    }
}

const _: () = assert!(REENTERED & !Roots::TAG_MASK == 0);

/// Collects at least to `depth`. Returns the depth that the collection had.
pub(super) fn collect(world: &StoppedWorld<'_>, depth: Depth, cause: Cause) -> Depth {
    let _span = Activity::Collecting.begin();
    // A thread's buffer is in the state that it runs in.
    world.threads().iter().for_each(|state| state.active().retire_and_shrink_buffer());
    let states = &*[world.threads(), &continuation::claimed_states(world)].concat();
    events::COLLECTION_STARTING.listeners().for_each(|listener| listener());
    let (start, before) = (Instant::now(), heap::statistics());
    // SAFETY: every thread is stopped without an allocation buffer, and all their roots are reported.
    let outcome = unsafe { heap::collect(&RootSource { world, states }, depth, cause) };
    let Outcome { pause, cause, verdict, .. } = outcome;
    if verdict.is_some() {
        continuation::free_abandoned(world);
    }
    // SAFETY: the collection has just ended, and the world is stopped.
    events::COLLECTED.listeners().for_each(|listener| unsafe { listener(world, &outcome) });
    if pause == Pause::Full {
        heap::c_allocator::release_unused_memory();
    }
    let collection = Collection { pause, cause, start, end: Instant::now(), before, after: heap::statistics() };
    events::COLLECTION_ENDED.listeners().for_each(|listener| listener(&collection));
    if outcome.wants_threads {
        super::cycles::start_threads();
    }
    outcome.depth
}

/// Collects at each of `depths` in turn, until `attempt` succeeds.
fn collect_until<T>(
    world: &StoppedWorld<'_>,
    depths: RangeInclusive<Depth>,
    cause: Cause,
    mut attempt: impl FnMut() -> Option<T>,
) -> Option<T> {
    let mut depth = *depths.start();
    loop {
        let reached = collect(world, depth, cause);
        if let found @ Some(_) = attempt() {
            return found;
        }
        depth = reached.deeper().filter(|deeper| depths.contains(deeper))?;
    }
}

impl Thread<'_> {
    /// Collects the whole heap, as `System.gc` does.
    pub fn collect(&mut self, cause: Cause) {
        self.collect_to(Depth::Full, cause);
    }

    pub(super) fn collect_to(&mut self, depth: Depth, cause: Cause) {
        super::safepoint::stop_the_world(self, |world| collect(world, depth, cause));
    }

    /// Collects ever more deeply until `attempt` finds room in the heap. No other thread gets at the freed memory
    /// first.
    pub(super) fn collect_for(&mut self, attempt: impl Fn() -> Option<usize>) -> Option<usize> {
        // Threads that need memory queue here, and not for the list of threads. There, a thread that starts, ends or is
        // asked about would wait for one collection by each of them.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.try_lock().unwrap_or_else(|| self.safe_region(|| TURN.lock()));
        let threads = lock_threads(self);
        // Another thread may have collected while this one waited for the lock.
        if let found @ Some(_) = attempt() {
            return found;
        }
        let collect_at =
            |world: &StoppedWorld<'_>, depths| collect_until(world, depths, Cause::AllocationFailure, &attempt);
        let outcome = while_stopped(self, &threads, |world| {
            collect_at(world, Depth::Young..=Depth::Packing).ok_or_else(heap::has_pins)
        });
        let was_pinned = match outcome {
            Ok(address) => return Some(address),
            Err(was_pinned) => was_pinned,
        };
        let first = if was_pinned { Depth::Packing } else { Depth::Exhaustive };
        without_pins(&threads, || while_stopped(self, &threads, |world| collect_at(world, first..=Depth::Exhaustive)))
    }

    /// Runs `attempt`, which needs room outside the heap that dead classes may be holding. While it fails, collects
    /// ever more deeply, and in the end throws `OutOfMemoryError`. It may be run with the world stopped.
    pub fn with_metaspace<T>(&mut self, mut attempt: impl FnMut() -> Option<T>) -> Result<T> {
        if let Some(found) = attempt() {
            return Ok(found);
        }
        let found = super::safepoint::stop_the_world(self, |world| {
            // Another thread may have collected meanwhile.
            attempt()
                .or_else(|| collect_until(world, Depth::Full..=Depth::Full, Cause::Metadata, &mut attempt))
                .or_else(|| collect_until(world, Depth::Exhaustive..=Depth::Exhaustive, Cause::Metadata, attempt))
        });
        found.ok_or_else(|| self.throw_out_of_memory("Metaspace"))
    }

    /// Makes sure that a few root cells are available, or throws `OutOfMemoryError`.
    pub fn ensure_cells(&mut self) -> Result<()> {
        self.with_metaspace(|| RootCell::has_room().then_some(()))
    }

    /// Takes the list of references that the collector has found, linked through their `discovered` fields.
    pub fn take_pending_references(&self) -> Option<Ref<'_>> {
        // SAFETY: the list's head is a root, and no collection can start while `self` is borrowed.
        unsafe { Ref::from_address(heap::pending::take()) }
    }

    pub fn has_pending_references(&self) -> bool {
        !heap::pending::is_empty()
    }

    pub fn await_pending_references(&mut self) {
        self.safe_region(heap::pending::wait);
    }
}
