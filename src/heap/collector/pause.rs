//! One pause from start to end: choosing what it does, running it, and adjusting the policy afterwards.

use std::sync::atomic::{AtomicU64, Ordering};

use super::allocator::Heap;
use super::concurrent::{self};
use super::policy::{Cost, Timestamp, Work};
use super::references::SoftExpiry;
use super::young::{self, Orders};
use super::{check, compact, mark, pending};
use crate::heap::access::cell_table::CellTable;
use crate::heap::{Cause, Depth, Pause, Roots, Runtime, Verdict, config};

/// Under `-XX:GCEvery`, one collection in this many is a full one, and every other of those packs.
const STRESS_FULL_PERIOD: u64 = 256;
/// Under `-XX:GCEvery`, checks cover about this many bytes of the old generation for each collection.
const STRESS_CHECK_BUDGET: usize = 128 << 10;
/// A pause that takes no more free regions than this hardly notices their page faults.
const FEW_REGIONS: usize = 4;
/// The most regions that a young collection gives to the system.
const MOST_RELEASED: usize = 64;
/// A heap with this much memory is worth a thread that gives some back when the program falls idle.
const WORTH_WATCHING: usize = 64 << 20;
/// HotSpot's default for `-XX:SoftRefLRUPolicyMSPerMB`.
pub const SOFT_LIFETIME: u64 = 1000;

/// Moves the clock by which soft references age to the present, and returns it. The caller must see to it that each
/// takes this as its timestamp when it is next used. One that has been used since the last call has no age.
pub fn advance_soft_clock() -> i64 {
    let mut heap = Heap::lock();
    heap.soft_clock = heap.started.elapsed().as_millis() as i64;
    heap.soft_clock
}

/// Counts an allocation under `-XX:GCEvery`, and tells whether a collection must precede it.
#[inline]
pub fn stress_collection_due() -> Option<Depth> {
    static ALLOCATIONS: AtomicU64 = AtomicU64::new(1);
    let period = config().gc_every?.get();
    let count = ALLOCATIONS.fetch_add(1, Ordering::Relaxed);
    let depth = match count / period {
        number if number.is_multiple_of(2 * STRESS_FULL_PERIOD) => Depth::Packing,
        number if number.is_multiple_of(STRESS_FULL_PERIOD) => Depth::Full,
        _ => Depth::Young,
    };
    count.is_multiple_of(period).then_some(depth)
}

/// What a collection has done.
#[derive(Clone, Copy)]
pub struct Outcome {
    pub depth: Depth,
    pub pause: Pause,
    pub cause: Cause,
    /// None unless a marking has ended.
    pub verdict: Option<Verdict>,
    /// Whether there is work for the collector's own threads, now or when the program falls idle.
    pub wants_threads: bool,
}

/// Collects at least to `depth`.
///
/// # Safety
/// No other thread uses the heap, no allocation buffer is used afterwards, and `runtime` reports every root.
pub unsafe fn collect(runtime: &dyn Runtime, depth: Depth, cause: Cause) -> Outcome {
    let start = Timestamp::now();
    let mut heap = Heap::lock();
    let cause = heap.cycle.request().filter(|_| depth == Depth::Young).unwrap_or(cause);
    if cause == Cause::Idle {
        heap.policy.shrink_nursery();
    }
    let mut orders = Orders { tenuring: heap.policy.tenuring(), expiry: heap.soft_expiry(), reports_cards: false };
    if cause == Cause::Stress {
        // Early promotion exercises the write barrier, and keeps each collection short.
        orders.tenuring.age = 2;
    }
    let mut roots = Roots::default();
    roots.slots.push(pending::HEAD.as_ptr());
    runtime.roots(&mut roots);
    let root_time = start.thread_time_since();
    if config().is_checked() {
        let period = heap.space.old_occupied() / STRESS_CHECK_BUDGET + 1;
        let is_whole = depth != Depth::Young || heap.young.count.is_multiple_of(period as u64);
        check::check(&heap.space, heap.starts, &roots, is_whole);
    }

    if depth == Depth::Young && !young::has_room(&heap.space, 0) {
        concurrent::make_room(&mut heap);
    }
    let eden = heap.allocated();
    let needs_full =
        depth > Depth::Young || !young::has_room(&heap.space, 0) || heap.cycle.has_stranded(heap.space.size());
    let (pause, evacuated) =
        if needs_full { (Pause::Full, 0) } else { concurrent::before_young(&mut heap, &mut orders) };
    let (mut depth, mut taken) = (depth, 0);
    let verdict;
    if pause == Pause::Full {
        concurrent::abandon(&mut heap);
        depth = heap.collect_all(runtime, &roots, depth.max(Depth::Full), cause, start);
        verdict = Some(Verdict::OwnersDied);
    } else {
        let (starts, old_used) = (heap.starts, heap.space.old_used);
        heap.space.rewind(0);
        let mut report = young::collect(&mut heap.space, starts, &roots, orders);
        report.survival.again = report.survival.again.saturating_sub(evacuated);
        let promoted = (heap.space.old_used - old_used).saturating_sub(evacuated);
        taken = report.taken;
        if cause == Cause::AllocationFailure && pause != Pause::Remark {
            heap.adjust_nursery(start, Work { eden, root_time, survival: report.survival, promoted });
        } else {
            heap.policy.note_survivors(report.survival);
        }
        verdict =
            concurrent::after_young(&mut heap, (pause, start.wall), (report, promoted), &roots, runtime.classes());
    }
    CellTable::lock().prune_young();
    // The program takes the page faults of a growing heap, a few at a time, and the next pause finds memory in place.
    heap.space.rewind(if taken > FEW_REGIONS { taken } else { 0 });
    heap.count_survivors();
    heap.resume_allocation();
    pending::announce();

    heap.last_end = Timestamp::now();
    let end = heap.last_end;
    match pause {
        Pause::Full => {
            heap.last_full_end = end;
            heap.full.add(start.wall, end.wall);
        }
        Pause::Remark | Pause::Cleanup => heap.cycle_pauses.add(start.wall, end.wall),
        _ => heap.young.add(start.wall, end.wall),
    }
    let wants_threads = heap.cycle.is_wanted() || heap.space.resident() >= WORTH_WATCHING;
    Outcome { depth, pause, cause, verdict, wants_threads }
}

impl Heap {
    pub fn soft_expiry(&self) -> SoftExpiry {
        let lifetime = self.policy.soft_lifetime(config().soft_lifetime.unwrap_or(SOFT_LIFETIME));
        SoftExpiry(self.soft_clock.saturating_sub_unsigned(lifetime))
    }

    fn adjust_nursery(&mut self, start: Timestamp, work: Work) {
        self.policy.after_young(Cost::since(self.last_end, start), work, self.space.old_occupied());
        if self.policy.take_shrinkage() {
            let surplus = self.space.surplus(self.policy.nursery_size / 4 * 5);
            self.space.release(surplus[surplus.len().saturating_sub(MOST_RELEASED)..].to_vec());
        }
    }

    /// Marks and compacts the whole heap. Returns the depth that the collection reached.
    fn collect_all(
        &mut self,
        runtime: &dyn Runtime,
        roots: &Roots,
        depth: Depth,
        cause: Cause,
        start: Timestamp,
    ) -> Depth {
        let expiry = if depth == Depth::Exhaustive { SoftExpiry::ALL } else { self.soft_expiry() };
        mark::mark(&self.bitmap, runtime.classes(), roots, expiry);
        let is_packed = compact::compact(&mut self.space, &self.bitmap, self.starts, roots, depth >= Depth::Packing);
        self.bitmap.clear();
        self.class_growth = 0;
        let live = self.space.occupied();
        self.policy.after_full(Cost::since(self.last_full_end, start), live, cause);
        // A program that has just filled the old generation is likely to do so again.
        let expected_growth = if cause == Cause::AllocationFailure { self.policy.old_limit - live } else { 0 };
        self.space.release(self.space.surplus(self.policy.nursery_size + expected_growth));
        if is_packed { depth.max(Depth::Packing) } else { depth }
    }
}
