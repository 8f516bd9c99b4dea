//! Keeping a cycle ahead of the program.
//!
//! Each pause works out how much work the cycle has left, and how much the program can allocate before the old
//! generation reaches its ceiling. Until the next pause, each allocated byte then *owes* that share of the work. Work
//! that any thread does pays the debt. While the collector's threads keep up, there is none. Otherwise the threads that
//! allocate work too, a fraction of a millisecond at a time, so the program slows down and does not stop.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// The nanoseconds that a first cycle is taken to need for each byte of the old generation.
const FIRST_TIME_PER_BYTE: f64 = 1.5;
/// The most nanoseconds that an allocated byte owes.
const HIGHEST_RATE: f64 = 16.0;

/// In nanoseconds.
static DEBT: AtomicI64 = AtomicI64::new(0);

/// Whether a thread that is about to allocate should work on the cycle first.
#[inline]
pub fn is_cycle_behind() -> bool {
    DEBT.load(Relaxed) > 0
}

/// Counts `time` towards the debt, for a thread that has worked or has waited for others to.
pub fn pay(time: Duration) {
    DEBT.fetch_sub(time.as_nanos() as i64, Relaxed);
}

#[derive(Default)]
pub struct Pacer {
    /// The size of the old generation when the cycle began.
    size: usize,
    /// The work that the cycle has had so far.
    pub spent: Duration,
    /// What the last cycle has cost.
    time_per_byte: Option<f64>,
    /// The nanoseconds that an allocated byte owes.
    rate: f64,
}

impl Pacer {
    pub fn start(&mut self, size: usize) {
        (self.size, self.spent) = (size, Duration::ZERO);
    }

    /// Sets the pace until the next pause, by which the program will have allocated `allowance`. `promoted` is the share
    /// of new bytes that reach the old generation, and `headroom` is how many more that can take.
    pub fn adjust(&mut self, promoted: f64, headroom: usize, allowance: usize) {
        let expected = self.size as f64 * self.time_per_byte.unwrap_or(FIRST_TIME_PER_BYTE);
        let left = (expected - self.spent.as_nanos() as f64).max(expected / 8.0);
        self.rate = (left * promoted / headroom.max(1) as f64).min(HIGHEST_RATE);
        // The collector's threads get a start, or the first allocation would find the cycle behind.
        DEBT.store(-(self.rate * allowance as f64 / 4.0) as i64, Relaxed);
    }

    pub fn charge(&self, bytes: usize) {
        if self.rate > 0.0 {
            DEBT.fetch_add((self.rate * bytes as f64) as i64, Relaxed);
        }
    }

    /// Ends the pacing, for a cycle that has reclaimed what it will, or has been given up.
    pub fn stop(&mut self, is_complete: bool) {
        if is_complete && self.size > 0 {
            self.time_per_byte = Some(self.spent.as_nanos() as f64 / self.size as f64);
        }
        self.rate = 0.0;
        DEBT.store(0, Relaxed);
    }
}
