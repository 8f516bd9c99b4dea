//! The one heap of the process, and allocation from it. Nothing here collects: an allocation returns `None` when a
//! collection is due.

use std::io;
use std::ops::Range;
use std::sync::OnceLock;
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};

use super::bitmap::Bitmap;
use super::cards::ObjectStarts;
use super::concurrent::Cycle;
use super::policy::{Policy, Timestamp};
use super::region::{Kind, LARGEST_SMALL_OBJECT, REGION_SIZE, Region};
use super::space::Space;
use crate::heap::access::CARD_SHIFT;
use crate::heap::address_space::{CARDS, CELLS, HEAP, fill, populate, reserve};
use crate::heap::object::alignment::choose_alignment;
use crate::heap::{Collections, Config, InitializeError, Statistics};

/// Regions that are kept back, so that a program has some memory with which to handle `OutOfMemoryError`.
const EMERGENCY_REGIONS: usize = 2;
/// What a class is taken to cost outside the heap. Counting it lets a program that only churns classes unload them.
const CLASS_FOOTPRINT: usize = 8 << 10;

pub struct Heap {
    pub space: Space,
    pub policy: Policy,
    pub starts: &'static ObjectStarts,
    pub cycle: Cycle,
    pub bitmap: Bitmap,
    /// The region that new objects go to, and whether its memory is known to be zero.
    eden: Option<(Region, bool)>,
    /// How many more bytes of regions may be taken before a collection.
    allowance: usize,
    /// How many free regions are kept back at present: see [`EMERGENCY_REGIONS`].
    held_back: usize,
    /// The bytes that the last collection left in the young generation.
    survivors: usize,
    /// The footprint of the classes made since the last marking.
    pub class_growth: usize,
    pub started: Instant,
    /// The time that soft references take as the present, in milliseconds from `started`.
    pub soft_clock: i64,
    /// The ends of the last collection, and of the last full one.
    pub last_end: Timestamp,
    pub last_full_end: Timestamp,
    pub young: Collections,
    pub full: Collections,
    /// The remarks and cleanups of concurrent cycles.
    pub cycle_pauses: Collections,
}

static THE_HEAP: OnceLock<Mutex<Heap>> = OnceLock::new();

/// Reserves the heap, the card table and the root cells. Must precede any other use of the heap.
pub fn initialize(mut config: Config) -> Result<(), InitializeError> {
    let size = config.resolve_sizes()?.next_multiple_of(REGION_SIZE);
    // Both sizes are rounded alike, because some servers refuse to start unless equal options read back as equal.
    config.initial_size = config.initial_size.map(|initial| initial.next_multiple_of(REGION_SIZE));
    choose_alignment(size);
    let heap = Heap::reserve(size, &config);
    let heap = heap.map_err(|source| InitializeError::Reserve { size, source })?;
    if crate::heap::address_space_limit().is_some() {
        // Each arena of the C library's allocator takes 64 MB of address space, and it makes one for each thread.
        // SAFETY: `mallopt` has no preconditions.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
    config.install();
    THE_HEAP.get_or_init(|| Mutex::new(heap));
    Ok(())
}

impl Heap {
    fn reserve(size: usize, config: &Config) -> io::Result<Heap> {
        const WRITABLE: libc::c_int = libc::PROT_READ | libc::PROT_WRITE;
        let memory = HEAP.start..HEAP.start + size;
        // The young collector reads a little beyond the object that it copies.
        reserve(memory.start..memory.end + 1, WRITABLE)?;
        reserve(CARDS.start..CARDS.start + (memory.end >> CARD_SHIFT), WRITABLE)?;
        reserve(CELLS, WRITABLE)?;
        let now = Timestamp::now();
        let mut heap = Heap {
            space: Space::new(size),
            policy: Policy::new(size, config.initial_size.unwrap_or(0), &config.tuning),
            starts: Box::leak(Box::new(ObjectStarts::new(size)?)),
            cycle: Cycle::default(),
            bitmap: Bitmap::new(size)?,
            eden: None,
            allowance: 0,
            held_back: 0,
            survivors: 0,
            class_growth: 0,
            started: now.wall,
            soft_clock: 0,
            last_end: now,
            last_full_end: now,
            young: Collections::default(),
            full: Collections::default(),
            cycle_pauses: Collections::default(),
        };
        heap.resume_allocation();
        Ok(heap)
    }

    pub fn lock() -> MutexGuard<'static, Heap> {
        THE_HEAP.get().expect("the heap is not initialised").lock()
    }

    /// Begins a new round of allocation after a collection.
    pub fn resume_allocation(&mut self) {
        let free = self.space.free_regions();
        if free > 2 * EMERGENCY_REGIONS {
            self.held_back = EMERGENCY_REGIONS;
        }
        self.eden = None;
        self.allowance = self.policy.allowance(free, self.space.nursery.len());
        self.pace_cycle(self.policy.promoted_share, self.allowance);
    }

    /// The bytes that have been allocated since the last collection.
    pub fn allocated(&self) -> usize {
        self.space.young_used() - self.survivors
    }

    fn has_room(&self, size: usize) -> bool {
        size.div_ceil(REGION_SIZE) + self.held_back <= self.space.free_regions()
    }

    /// Between `least` and `most` bytes of the nursery, and whether they are known to be zero.
    fn carve(&mut self, least: usize, most: usize) -> Option<(Range<usize>, bool)> {
        if self.eden.is_none_or(|(region, _)| region.top() + least > region.end()) {
            if self.allowance == 0 || !self.has_room(REGION_SIZE) {
                return None;
            }
            self.allowance = self.allowance.saturating_sub(REGION_SIZE);
            self.cycle.pacer.charge(REGION_SIZE);
            let resident = self.space.resident();
            self.eden = self.space.take(Kind::Nursery);
            let is_fresh = self.space.resident() > resident;
            self.eden.filter(|_| is_fresh).inspect(|(region, _)| populate(region.start()..region.end()));
        }
        let (region, zero) = self.eden?;
        let piece = region.top()..region.end().min(region.top() + most);
        region.set_top(piece.end);
        Some((piece, zero))
    }

    fn carve_large(&mut self, size: usize) -> Option<(Region, Vec<Range<usize>>)> {
        if self.allowance == 0 || !self.has_room(size) {
            return None;
        }
        let place = self.space.take_large(size)?;
        self.allowance = self.allowance.saturating_sub(size.next_multiple_of(REGION_SIZE));
        self.cycle.pacer.charge(size);
        Some(place)
    }

    fn carve_old(&mut self, size: usize) -> Option<Range<usize>> {
        if self.space.mirrors.is_none_or(|region| region.top() + size > region.end()) {
            let (region, _) = self.has_room(size).then(|| self.space.take(Kind::Old))??;
            self.allowance = self.allowance.saturating_sub(REGION_SIZE);
            self.space.mirrors = Some(region);
        }
        let region = self.space.mirrors?;
        let piece = region.top()..region.top() + size;
        region.set_top(piece.end);
        self.starts.record(piece.clone());
        self.space.old_used += size;
        Some(piece)
    }

    /// Notes that all that is young now has survived a collection.
    pub fn count_survivors(&mut self) {
        self.survivors = self.space.young_used();
    }

    pub fn statistics(&self) -> Statistics {
        let max = self.space.size();
        let claimed = (self.space.occupied() + self.allowance).min(max);
        Statistics {
            used: self.space.used(),
            young_used: self.space.young_used(),
            survivors_used: self.survivors,
            young_total: claimed - self.space.old_occupied(),
            total: claimed.max(crate::heap::config().initial_size.unwrap_or(0)).min(max),
            max,
            young: self.young,
            full: self.full,
            cycle_pauses: self.cycle_pauses,
            cycles: self.cycle.totals,
            tenuring_age: self.policy.tenuring().age,
            greatest_tenuring_age: super::policy::OLDEST_SURVIVOR,
        }
    }
}

/// Between `least` and `most` bytes of the nursery, for small objects. Both are multiples of the alignment.
///
/// The memory is not zeroed, as that is cheapest just before it is used. By the next collection or walk of the heap, the
/// caller must have filled all of it with objects or zeros.
pub fn allocate_buffer(least: usize, most: usize) -> Option<Range<usize>> {
    debug_assert!(least <= most && most <= LARGEST_SMALL_OBJECT);
    Heap::lock().carve(least, most).map(|(buffer, _)| buffer)
}

/// The address of `size` zeroed bytes for one young object. The caller writes its header before the next collection.
pub fn allocate(size: usize) -> Option<usize> {
    if size <= LARGEST_SMALL_OBJECT {
        let (piece, is_zero) = Heap::lock().carve(size, size)?;
        if !is_zero {
            // SAFETY: the piece has just become the caller's.
            unsafe { fill(piece.clone(), 0) };
        }
        return Some(piece.start);
    }
    let (head, stale) = Heap::lock().carve_large(size)?;
    // SAFETY: the regions have just become the caller's.
    stale.into_iter().for_each(|part| unsafe { fill(part, 0) });
    Some(head.start())
}

/// Whether anything may be allocated without a collection.
pub fn has_allowance() -> bool {
    Heap::lock().allowance > 0
}

/// Zeroes a little of the memory that [`allocate`] would give a large object, so that it has less to do at one go. False
/// if there is no more.
pub fn zero_ahead(size: usize) -> bool {
    const REGIONS_AT_A_TIME: usize = 16;
    Heap::lock().space.wipe_ahead(size, REGIONS_AT_A_TIME)
}

/// Like [`allocate`], for a class's mirror. It goes straight to the old generation, unless it is a large object.
pub fn allocate_mirror(size: usize) -> Option<usize> {
    if size > LARGEST_SMALL_OBJECT {
        return allocate(size);
    }
    let mut heap = Heap::lock();
    let piece = heap.carve_old(size)?;
    heap.class_growth += CLASS_FOOTPRINT;
    if heap.class_growth > heap.policy.old_limit {
        heap.allowance = 0;
    }
    // SAFETY: the piece has just become the caller's.
    unsafe { fill(piece.clone(), 0) };
    Some(piece.start)
}

/// Says that `OutOfMemoryError` is about to be thrown, and frees part of the emergency reserve to go on with.
pub fn concede_exhaustion() {
    let mut heap = Heap::lock();
    if !heap.has_room(REGION_SIZE) {
        heap.held_back = heap.held_back.saturating_sub(1);
    }
    heap.policy.forgive();
    heap.resume_allocation();
}

pub fn statistics() -> Statistics {
    Heap::lock().statistics()
}
