//! When to collect, how deeply, and how large the generations may be.
//!
//! Both generations start small. The nursery grows for as long as the time that this saves is worth the memory, and its
//! collections meet the pause goal. The old generation may grow in proportion to what was alive in it.

use std::time::{Duration, Instant};

use super::goal::PauseGoal;
use super::region::REGION_SIZE;
use crate::events;
use crate::heap::{Cause, Tuning};

pub const FIRST_NURSERY: usize = 4 << 20;
const LARGEST_NURSERY: usize = 512 << 20;
/// A program can change at any moment from keeping none of its objects to keeping all. So the nursery has no more than
/// this for each thread and each millisecond of the goal, which a thread copies in three or four. No more than four
/// threads count, as some structures cannot be shared among many.
const NURSERY_PER_MILLISECOND: usize = 4 << 20;
/// The nursery of `-XX:+StressConcurrentGC`.
const STRESS_NURSERY: usize = 1 << 20;
/// The bits of an address that pick one region in sixteen, whose objects stay young as a sample when the others do not.
const UNSAMPLED: usize = 15 * REGION_SIZE;
/// The price of memory: a nursery of this size, plus half the old generation's, must be able to save a hundredth of the
/// program's time. A smaller one need save proportionally less.
const WORTH_ONE_PERCENT: usize = 128 << 20;
/// A collection's fixed costs, as the bytes that could be copied in the same time.
const OVERHEAD: usize = 256 << 10;
/// The least part of a young collection that a larger nursery is taken to save. Even some of the objects that outlive
/// two collections would die in a larger one.
const LEAST_AVOIDABLE: f64 = 0.125;
/// How many cheap collections in a row it takes to shrink the nursery.
const PATIENCE: u32 = 8;
const LEAST_OLD_GROWTH: usize = 48 << 20;
const LEAST_TO_PROMOTE_AT_ONCE: usize = 1 << 20;
pub const OLDEST_SURVIVOR: u8 = 6;
/// How many futile full collections in a row count as running out of memory.
const FUTILE_COLLECTIONS: u32 = 4;

/// What a collection cost, and for how long the program had run since the one before.
#[derive(Clone, Copy)]
pub struct Cost {
    pub pause: Duration,
    pub interval: Duration,
}

/// The clocks at the start or the end of a collection.
#[derive(Clone, Copy)]
pub struct Timestamp {
    pub wall: Instant,
    process: Duration,
    thread: Duration,
}

impl Timestamp {
    pub fn now() -> Timestamp {
        Timestamp { wall: Instant::now(), process: events::clock::process_time(), thread: events::clock::thread_time() }
    }

    /// The processor time that the calling thread has taken since then.
    pub fn thread_time_since(self) -> Duration {
        events::clock::thread_time().saturating_sub(self.thread)
    }
}

impl Cost {
    /// The cost of a collection that ends now. Processor time is what counts, so that a busy machine does not inflate
    /// the heap; but a program that is mostly idle can afford its collections.
    pub fn since(previous_end: Timestamp, start: Timestamp) -> Cost {
        let elapsed = start.wall - previous_end.wall;
        let interval = start.process.saturating_sub(previous_end.process).clamp(elapsed / 10, elapsed);
        Cost { pause: start.thread_time_since(), interval }
    }

    fn share(self) -> f64 {
        self.pause.as_secs_f64() / (self.pause + self.interval).as_secs_f64().max(f64::MIN_POSITIVE)
    }
}

/// The bytes of small objects that a young collection copied.
#[derive(Clone, Copy, Default)]
pub struct Survival {
    pub first_time: usize,
    /// The bytes of objects that had survived an earlier collection too.
    pub again: usize,
    /// The part of both that was not promoted.
    pub kept_young: usize,
    /// The bytes of the old generation that were scanned because they refer to young objects.
    pub remembered: usize,
    /// The bytes behind all dirty cards.
    pub dirty: usize,
}

/// What a young collection had to do.
#[derive(Clone, Copy, Default)]
pub struct Work {
    /// The bytes that had been allocated since the one before.
    pub eden: usize,
    /// The time that it took to find the roots, which no nursery makes shorter.
    pub root_time: Duration,
    pub survival: Survival,
    pub promoted: usize,
}

/// What a young collection keeps young.
#[derive(Clone, Copy)]
pub struct Tenuring {
    /// Objects that have survived this many collections are promoted.
    pub age: u8,
    /// Once the survivors fill this many regions, the rest are promoted.
    pub survivor_regions: usize,
    /// An object is promoted at once if its address has any of these bits.
    pub unsampled: usize,
}

pub struct Policy {
    max_size: usize,
    initial_size: usize,
    /// How much may be allocated between collections, if the heap has the room.
    pub nursery_size: usize,
    largest_nursery: usize,
    goal: PauseGoal,
    /// Whether the nursery has been shrunk to save memory, and that memory has yet to be given back.
    has_shrunk: bool,
    /// The size of the old generation by which it should have been collected.
    pub old_limit: usize,
    /// The size at which a concurrent cycle starts, to be done by then.
    pub marking_start: usize,
    /// How much was promoted during the last cycle, for each live byte.
    growth_in_cycle: f64,
    /// The share of new bytes that have been promoted of late.
    pub promoted_share: f64,
    /// The share of survivors that have survived again, of late.
    long_lived: f64,
    /// Whether nearly all survivors stay alive, so that only a sample of them is kept young.
    promotes_at_once: bool,
    tenuring_age: u8,
    /// The bytes that the last collection kept young.
    survivors: usize,
    /// The size of nursery that the last young collection's cost suggested.
    last_best_size: Option<usize>,
    cheap_collections: u32,
    futile_collections: u32,
    /// The bytes that were not in use after the last marking.
    room: usize,
}

/// The free regions that copying `nursery` regions can need: each that it fills is about half full at the least, and
/// each worker leaves two unfilled.
pub fn copy_reserve(nursery: usize, workers: usize) -> usize {
    2 * nursery + nursery / 1024 + 2 * workers + 1
}

impl Policy {
    pub fn new(max_size: usize, initial_size: usize, tuning: &Tuning) -> Policy {
        let pause_goal = tuning.pause_goal();
        let copyable =
            NURSERY_PER_MILLISECOND.saturating_mul(tuning.parallel_threads().min(4) * pause_goal.as_millis() as usize);
        let largest_nursery = if tuning.stresses_cycles { STRESS_NURSERY } else { copyable.min(LARGEST_NURSERY) };
        let mut policy = Policy {
            max_size,
            initial_size,
            nursery_size: FIRST_NURSERY,
            largest_nursery,
            goal: PauseGoal::new(tuning),
            has_shrunk: false,
            old_limit: 0,
            marking_start: 0,
            growth_in_cycle: 0.0,
            promoted_share: 0.0,
            long_lived: 0.0,
            promotes_at_once: false,
            tenuring_age: OLDEST_SURVIVOR,
            survivors: 0,
            last_best_size: None,
            cheap_collections: 0,
            futile_collections: 0,
            room: max_size,
        };
        // Nothing has been measured yet, so one thread must be able to copy it all.
        policy.resize_nursery((initial_size / 3).min((pause_goal.as_millis() as usize).saturating_mul(1 << 20)));
        policy.limit_old_generation(0, 0);
        policy
    }

    fn resize_nursery(&mut self, size: usize) {
        self.nursery_size = size.max(FIRST_NURSERY).min(self.largest_nursery).min(self.max_size / 3);
        self.cheap_collections = 0;
    }

    /// Goes back to the first size, for a program that has fallen idle.
    pub fn shrink_nursery(&mut self) {
        self.resize_nursery(0);
    }

    /// Whether the nursery has been shrunk to save memory since the last call.
    pub fn take_shrinkage(&mut self) -> bool {
        std::mem::take(&mut self.has_shrunk)
    }

    /// Lets an old generation that takes `size` bytes grow by about `growth`.
    fn limit_old_generation(&mut self, size: usize, growth: usize) {
        let growth = growth.max(LEAST_OLD_GROWTH).max(self.nursery_size / 2);
        self.old_limit = (size + growth).max(self.initial_size).min(size + (self.max_size - size) / 4 * 3);
        let allowed = self.old_limit - size;
        let lead = (1.25 * self.growth_in_cycle * size as f64) as usize;
        self.marking_start = self.old_limit - lead.clamp(allowed / 8, allowed / 3 * 2);
    }

    /// How much more an old generation of `size` bytes should take while a cycle runs.
    pub fn headroom(&self, size: usize) -> usize {
        let ceiling = self.old_limit + self.old_limit / 8;
        ceiling.saturating_sub(size).max(self.old_limit / 16)
    }

    pub fn tenuring(&self) -> Tenuring {
        let survivor_regions = (self.nursery_size / 4).div_ceil(REGION_SIZE);
        Tenuring {
            age: self.tenuring_age,
            survivor_regions,
            unsampled: if self.promotes_at_once { UNSAMPLED } else { 0 },
        }
    }

    /// How many bytes may be allocated before the next collection, given these numbers of regions.
    pub fn allowance(&self, free: usize, survivors: usize) -> usize {
        if self.futile_collections >= FUTILE_COLLECTIONS {
            return 0;
        }
        // With no room to copy into, the next collection is a full one, and all that is free may be used first.
        let copyable = free.saturating_sub(copy_reserve(survivors, 1) + free / 1024) / 3;
        self.nursery_size.min(REGION_SIZE * if copyable >= 2 { copyable } else { free })
    }

    /// The part of a young collection that a larger nursery would spare. It cannot spare copying what lives long, and
    /// the fate of the previous survivors tells how much does.
    fn avoidable_part(&self, survival: Survival) -> f64 {
        let long_lived = if self.survivors == 0 { 1.0 } else { survival.again as f64 / self.survivors as f64 };
        let unavoidable = survival.again as f64 + survival.first_time as f64 * long_lived;
        (1.0 - unavoidable / (survival.first_time + survival.again + OVERHEAD) as f64).max(LEAST_AVOIDABLE)
    }

    pub fn after_young(&mut self, cost: Cost, work: Work, old_size: usize) {
        // The time that could be saved falls as the nursery grows, and the price of memory rises. The best size is
        // where they meet. The memory of `-Xms` has no price.
        let percent = 100.0 * cost.share() * self.avoidable_part(work.survival);
        let best = (percent * self.nursery_size as f64 * (WORTH_ONE_PERCENT + old_size / 2) as f64).sqrt() as usize;
        let (best, largest) =
            (best.max(self.initial_size / 3), self.goal.largest_nursery(cost.pause, work, self.nursery_size, old_size));
        // One slow collection proves little, so two in a row must agree. The first of the run has cold caches and does
        // not count.
        let agreed = best.min(self.last_best_size.unwrap_or(0)).min(largest);
        self.last_best_size = Some(self.last_best_size.map_or(0, |_| best));
        self.cheap_collections = if best < self.nursery_size / 2 { self.cheap_collections + 1 } else { 0 };
        if largest < self.nursery_size {
            self.resize_nursery(largest);
        } else if agreed > self.nursery_size / 8 * 9 {
            self.resize_nursery(agreed.min(self.nursery_size * 4));
        } else if self.cheap_collections == PATIENCE {
            self.has_shrunk = self.nursery_size > FIRST_NURSERY;
            self.resize_nursery(self.nursery_size / 4 * 3);
        }
        let promoted = (work.promoted as f64 / work.eden.max(1) as f64).min(1.0);
        self.promoted_share = promoted.max((self.promoted_share + promoted) / 2.0);
        self.adjust_tenuring(work);
    }

    fn adjust_tenuring(&mut self, Work { survival, eden, .. }: Work) {
        if self.survivors > 0 {
            let long_lived = (survival.again as f64 / self.survivors as f64).min(1.0);
            self.long_lived = 0.75 * self.long_lived + 0.25 * long_lived;
        }
        self.note_survivors(survival);
        // Copying and scanning much again and again costs more than promoting some of it in vain.
        let repeated = self.survivors + survival.remembered;
        // Promoting at once also takes what is in use for a moment. Once dead, that keeps alive whatever it has been
        // linked to meanwhile. So it is done only while a good part of the nursery survives.
        let is_plentiful = survival.first_time > (eden / 16).max(LEAST_TO_PROMOTE_AT_ONCE);
        self.promotes_at_once = is_plentiful && self.long_lived > if self.promotes_at_once { 0.6 } else { 0.75 };
        let is_costly = self.promotes_at_once || repeated > OVERHEAD.max(self.nursery_size / 256);
        self.tenuring_age = if is_costly { 1 } else { OLDEST_SURVIVOR };
    }

    pub fn note_survivors(&mut self, survival: Survival) {
        self.survivors = survival.kept_young;
    }

    /// Sets the limits after a concurrent cycle, which has found `live` bytes alive and leaves them in `kept` bytes.
    /// `promoted` is how much has come into the old generation while it ran.
    pub fn after_cycle(&mut self, live: usize, kept: usize, promoted: usize) {
        self.room = self.max_size - kept;
        self.growth_in_cycle = promoted as f64 / kept.max(1) as f64;
        self.limit_old_generation(kept, live);
    }

    /// Sets the limits after a full collection. `cost` is measured from the end of the previous one.
    pub fn after_full(&mut self, cost: Cost, live: usize, cause: Cause) {
        self.survivors = 0;
        let free = self.max_size - live;
        let futile = cause == Cause::AllocationFailure && free < self.max_size / 50 && cost.share() > 0.9;
        self.futile_collections = if futile { self.futile_collections + 1 } else { 0 };
        self.room = free;
        if cause == Cause::Explicit {
            self.resize_nursery(self.nursery_size / 4);
        }
        let is_costly = cause == Cause::AllocationFailure && cost.share() > 0.05;
        self.limit_old_generation(live, if is_costly { 2 * live } else { live });
    }

    /// For how many milliseconds an unused soft reference lasts. In a nearly full heap, keeping any would only bring on
    /// one full collection after another.
    pub fn soft_lifetime(&self, per_free_megabyte: u64) -> u64 {
        if self.room < self.max_size / 8 { 0 } else { per_free_megabyte.saturating_mul(self.room as u64 >> 20) }
    }

    /// Resets the count of futile collections, because the program is about to get `OutOfMemoryError` and may free
    /// memory.
    pub fn forgive(&mut self) {
        self.futile_collections = 0;
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::{
        Cause, Cost, FIRST_NURSERY, FUTILE_COLLECTIONS, Policy, REGION_SIZE, Survival, Tuning, Work, copy_reserve,
    };

    /// Its pause goal is too long to matter.
    fn policy(max_size: usize, initial_size: usize) -> Policy {
        Policy::new(max_size, initial_size, &Tuning { pause_goal: Some(Duration::MAX / u32::MAX), ..Tuning::default() })
    }

    fn cost(pause: u64, interval: u64) -> Cost {
        Cost { pause: Duration::from_millis(pause), interval: Duration::from_millis(interval) }
    }

    #[test]
    fn the_nursery_grows_under_load_and_shrinks_after_it() {
        let mut policy = policy(1 << 30, 0);
        (0..20).for_each(|_| policy.after_young(cost(10, 10), Work::default(), 0));
        assert_eq!(policy.nursery_size, (1 << 30) / 3);
        (0..500).for_each(|_| policy.after_young(cost(1, 100_000), Work::default(), 0));
        assert_eq!(policy.nursery_size, FIRST_NURSERY);
    }

    #[test]
    fn survivors_that_die_soon_earn_a_larger_nursery_than_those_that_stay() {
        let settled_size = |again| {
            let mut policy = policy(8 << 30, 0);
            let survival = Survival { first_time: 4 << 20, again, kept_young: 4 << 20, ..Survival::default() };
            (0..20).for_each(|_| policy.after_young(cost(1, 99), Work { survival, ..Work::default() }, 0));
            policy.nursery_size
        };
        assert!(settled_size(4 << 20) <= 16 << 20 && settled_size(0) >= 64 << 20);
    }

    #[test]
    fn few_survivors_behind_many_cards_are_promoted_early() {
        let age = |remembered| {
            let mut policy = policy(1 << 30, 0);
            policy.after_young(
                cost(1, 99),
                Work {
                    survival: Survival { first_time: 64 << 10, again: 0, kept_young: 64 << 10, remembered, dirty: 0 },
                    ..Work::default()
                },
                0,
            );
            policy.tenuring().age
        };
        assert_eq!([age(512), age(1 << 20)], [6, 1]);
    }

    #[test]
    fn the_nursery_settles_where_its_collections_meet_the_goal() {
        let settled_pause = |goal, root_time: u64| {
            let tuning = Tuning { pause_goal: Some(Duration::from_millis(goal)), ..Tuning::default() };
            let mut policy = Policy::new(8 << 30, 6 << 30, &tuning);
            // A megabyte of the nursery takes a millisecond.
            let pause = |policy: &Policy| 2 * root_time + (policy.nursery_size >> 20) as u64;
            for _ in 0..20 {
                let work =
                    Work { eden: policy.nursery_size, root_time: Duration::from_millis(root_time), ..Work::default() };
                policy.after_young(cost(pause(&policy), 1), work, 0);
            }
            pause(&policy)
        };
        assert!((6..=10).contains(&settled_pause(10, 0)) && (60..=100).contains(&settled_pause(100, 1)));
        // Many threads make pauses longer, but do not make them follow each other at once.
        assert!((50..=60).contains(&settled_pause(10, 15)));
    }

    #[test]
    fn the_nursery_does_not_collapse_under_cards_that_are_always_dirty() {
        let mut policy = Policy::new(8 << 30, 6 << 30, &Tuning::default());
        assert_eq!(policy.nursery_size, 10 << 20);
        policy.shrink_nursery();
        for _ in 0..30 {
            let survival = Survival { dirty: 256 << 20, ..Survival::default() };
            policy.after_young(cost(20, 5), Work { eden: policy.nursery_size, survival, ..Work::default() }, 0);
        }
        assert!(policy.nursery_size >= 32 << 20);
    }

    #[test]
    fn only_plentiful_survivors_are_promoted_at_once() {
        let promotes_at_once = |size| {
            let mut policy = policy(1 << 30, 0);
            let survival = Survival { first_time: size, again: size, kept_young: size, ..Survival::default() };
            (0..20)
                .for_each(|_| policy.after_young(cost(1, 99), Work { eden: 40 << 20, survival, ..Work::default() }, 0));
            policy.tenuring().unsampled != 0
        };
        assert_eq!([512 << 10, 10 << 20].map(promotes_at_once), [false, true]);
    }

    #[test]
    fn one_slow_collection_changes_nothing() {
        let mut policy = policy(1 << 30, 0);
        for pause in [1, 1, 100_000, 1] {
            policy.after_young(cost(pause, 100_000), Work::default(), 0);
        }
        assert_eq!(policy.nursery_size, FIRST_NURSERY);
    }

    #[test]
    fn a_full_nursery_can_still_be_copied() {
        let policy = policy(30 << 30, 30 << 30);
        for (free, survivors) in [(20, 2), (100, 0), (5000, 700), (100_000, 9000)] {
            let taken = policy.allowance(free, survivors).div_ceil(REGION_SIZE);
            assert!(free - taken >= copy_reserve(taken + survivors, 1));
        }
    }

    #[test]
    fn futile_collections_end_in_refusal() {
        let mut policy = policy(1 << 30, 0);
        for _ in 0..FUTILE_COLLECTIONS {
            assert_ne!(policy.allowance(4, 0), 0);
            policy.after_full(cost(1000, 1), (1 << 30) - (1 << 20), Cause::AllocationFailure);
        }
        assert_eq!(policy.allowance(4, 0), 0);
        policy.forgive();
        assert_ne!(policy.allowance(4, 0), 0);
    }
}
