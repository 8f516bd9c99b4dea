//! Spinning before a thread sleeps.
//!
//! When two threads hand work back and forth, going to sleep and being woken take longer than the work. So a thread first
//! watches its permit for about as long as those would take. Each time that this is in vain it does without for twice as
//! many waits, so a thread whose waits are long, or whose partner has no processor, hardly ever spins.
//!
//! A thread that waits for a lock does not come back at once, though. The owner usually wants the lock again, as when it
//! fills a queue, and the two would fight over every element.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::heap;
use crate::sync::permit::Permit;

/// Long enough for a partner that was asleep to wake up and answer.
const LONGEST_SPIN: Duration = Duration::from_micros(12);
/// How often the permit is looked at between two readings of the clock.
const LOOKS: u32 = 16;
const MOST_SKIPPED: u8 = 127;

/// What one thread remembers of its spinning. No other uses it.
#[derive(Default)]
pub(super) struct Spinner {
    /// How many waits were to be skipped after the last spin, and how many of those are left.
    backoff: AtomicU8,
    skips_left: AtomicU8,
}

impl Spinner {
    /// Returns when the permit is there, or after a few microseconds at most. It does not take the permit. With
    /// `stays_away` it does not return sooner for the permit.
    pub fn await_briefly(&self, permit: &Permit, stays_away: bool) {
        if let skips_left @ 1.. = self.skips_left.load(Relaxed) {
            return self.skips_left.store(skips_left - 1, Relaxed);
        }
        let has_arrived = heap::processor_count() > 1 && spin_for(permit, stays_away);
        let backoff = if has_arrived { 0 } else { (2 * self.backoff.load(Relaxed) + 1).min(MOST_SKIPPED) };
        self.backoff.store(backoff, Relaxed);
        self.skips_left.store(backoff, Relaxed);
    }
}

fn spin_for(permit: &Permit, stays_away: bool) -> bool {
    let start = Instant::now();
    while start.elapsed() < LONGEST_SPIN {
        for _ in 0..LOOKS {
            if !stays_away && permit.is_present() {
                return true;
            }
            std::hint::spin_loop();
        }
    }
    permit.is_present()
}
