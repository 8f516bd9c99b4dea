//! Predicting how large the nursery may be for its collection to meet the pause goal.
//!
//! A pause has a fixed part, and a part that grows with the nursery. Only the second can be traded for more pauses.

use std::time::Duration;

use super::policy::{FIRST_NURSERY, Work};
use crate::heap::Tuning;

/// The seconds that one thread of a young collection takes for a byte behind a dirty card, and behind any old card.
const DIRTY_BYTE_TIME: f64 = 0.6e-9;
const OLD_BYTE_TIME: f64 = 0.2e-12;
/// After this many collections of the smallest nursery, a larger one is tried.
const PROBE_PERIOD: u32 = 8;

#[derive(Default)]
pub struct PauseGoal {
    time: Duration,
    threads: usize,
    /// The seconds of a young collection for each byte of the nursery. It rises at once, and sinks slowly.
    time_per_byte: f64,
    /// The sizes of the nursery and of the dirty cards at an earlier collection.
    dirt_sample: (usize, usize),
    /// How many collections since then have had about that nursery.
    collections_of_one_size: u32,
    /// Whether the program dirties about the same cards between any two collections, however close they are.
    has_constant_dirt: bool,
}

impl PauseGoal {
    pub fn new(tuning: &Tuning) -> PauseGoal {
        PauseGoal { time: tuning.pause_goal(), threads: tuning.parallel_threads(), ..PauseGoal::default() }
    }

    /// The part of a young collection that no smaller nursery would spare.
    fn fixed_time(&mut self, work: Work, nursery: usize, old_size: usize) -> Duration {
        let (eden, dirty) = (work.eden.max(1), work.survival.dirty.max(1));
        let change = |now: usize, before: usize| (now as f64 / before.max(1) as f64).ln();
        if change(eden, self.dirt_sample.0).abs() > 0.2 {
            self.has_constant_dirt = change(dirty, self.dirt_sample.1) / change(eden, self.dirt_sample.0) < 0.3;
            self.dirt_sample = (eden, dirty);
            self.collections_of_one_size = 0;
        }
        // A nursery that cannot shrink teaches nothing, so now and then it is allowed to grow.
        self.collections_of_one_size = self.collections_of_one_size.saturating_add(1);
        self.has_constant_dirt |= nursery <= FIRST_NURSERY && self.collections_of_one_size > PROBE_PERIOD;
        let cards = if self.has_constant_dirt { dirty as f64 * DIRTY_BYTE_TIME } else { 0.0 };
        let shared = (cards + old_size as f64 * OLD_BYTE_TIME) / self.threads as f64;
        // Copying the roots takes about as long again as finding them.
        2 * work.root_time + Duration::from_secs_f64(shared)
    }

    /// The largest nursery whose collection is expected to meet the pause goal, after one that took `pause`.
    pub fn largest_nursery(&mut self, pause: Duration, work: Work, nursery: usize, old_size: usize) -> usize {
        let fixed = self.fixed_time(work, nursery, old_size).min(pause);
        let time_per_byte = (pause - fixed).as_secs_f64() / work.eden.max(FIRST_NURSERY) as f64;
        self.time_per_byte = time_per_byte.max(0.8 * self.time_per_byte + 0.2 * time_per_byte);
        // If the fixed part alone misses the goal, more frequent collections would only add pauses of the same length.
        let time = self.time.mul_f64(2.0 / 3.0).saturating_sub(fixed).max(fixed);
        let size = (time.as_secs_f64() / self.time_per_byte) as usize;
        // The dirt may prove not to be constant after all, so the nursery grows in small steps.
        if self.has_constant_dirt && fixed > self.time / 8 { size.min(nursery / 2 * 3) } else { size }
    }
}
