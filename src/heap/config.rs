//! What the command line says about the heap.

use std::num::{NonZeroU64, NonZeroUsize};
use std::sync::OnceLock;
use std::time::Duration;

use super::address_space::HEAP;
use super::machine;
use super::object::alignment::LARGEST_COMPACT_HEAP;

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// `-Xmx`. Without it, [`Config::shares`] decides.
    pub max_size: Option<usize>,
    /// `-Xms`: how large the heap may grow before the old generation is first collected.
    pub initial_size: Option<usize>,
    pub shares: MemoryShares,
    /// `-XX:SoftRefLRUPolicyMSPerMB`: the milliseconds that an unused soft reference lasts for each free megabyte.
    pub soft_lifetime: Option<u64>,
    /// `-XX:GCEvery`: collect at every Nth allocation, poison what is freed, and check the heap.
    pub gc_every: Option<NonZeroU64>,
    pub tuning: Tuning,
}

/// The options for the collector's pauses and threads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    /// `-XX:MaxGCPauseMillis`.
    pub pause_goal: Option<Duration>,
    /// `-XX:ParallelGCThreads`.
    pub parallel_threads: Option<NonZeroUsize>,
    /// `-XX:ConcGCThreads`.
    pub concurrent_threads: Option<NonZeroUsize>,
    /// `-XX:+StressConcurrentGC`: run one concurrent cycle after another, check each, and move all that can be moved.
    pub stresses_cycles: bool,
}

impl Tuning {
    pub fn pause_goal(&self) -> Duration {
        self.pause_goal.unwrap_or(Duration::from_millis(10))
    }

    /// How many threads a pause may use.
    pub fn parallel_threads(&self) -> usize {
        /// More are seldom kept busy by a pause of milliseconds.
        const MOST_BY_DEFAULT: usize = 8;
        let processors = machine::processor_count();
        self.parallel_threads.map_or(processors.min(MOST_BY_DEFAULT), |threads| threads.get().min(MOST_THREADS))
    }

    /// How many threads work on a cycle beside the program.
    pub fn concurrent_threads(&self) -> usize {
        let by_default = machine::processor_count().div_ceil(4).min(self.parallel_threads());
        self.concurrent_threads.map_or(by_default, |threads| threads.get().min(MOST_THREADS))
    }
}

/// The most threads of either kind that an option can ask for.
const MOST_THREADS: usize = 256;

/// Sizes the heap from the machine's memory, where `-Xmx` or `-Xms` does not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MemoryShares {
    /// `-XX:MaxRAM`: stands in for the machine's memory.
    pub memory: Option<usize>,
    /// `-XX:MaxRAMPercentage`.
    pub max_percentage: f64,
    /// `-XX:MinRAMPercentage`. Despite its name, it gives the largest heap on a small machine.
    pub small_machine_percentage: f64,
    /// `-XX:InitialRAMPercentage`.
    pub initial_percentage: Option<f64>,
}

impl Default for MemoryShares {
    fn default() -> MemoryShares {
        MemoryShares { memory: None, max_percentage: 25.0, small_machine_percentage: 50.0, initial_percentage: None }
    }
}

impl MemoryShares {
    /// The memory that the shares are taken of.
    pub fn memory(&self) -> usize {
        self.memory.unwrap_or_else(machine::physical_memory)
    }

    fn max_size(&self) -> usize {
        /// As on HotSpot, a machine is small if its share comes to less than this, and no other gets a smaller heap.
        const MODEST_HEAP: usize = 126 << 20;
        let memory = self.memory();
        match share(memory, self.small_machine_percentage) {
            small @ ..MODEST_HEAP => small,
            _ => share(memory, self.max_percentage).max(MODEST_HEAP),
        }
    }
}

fn share(memory: usize, percentage: f64) -> usize {
    (memory as f64 * percentage / 100.0) as usize
}

#[derive(Debug, thiserror::Error)]
pub enum InitializeError {
    #[error("the maximum heap size is too large: the limit is {} GB", HEAP.len() >> 30)]
    TooLarge,
    #[error("the maximum heap size is too small: it must be at least {} MB", Config::SMALLEST_HEAP >> 20)]
    TooSmall,
    #[error("the initial heap size is larger than the maximum heap size")]
    InitialAboveMaximum,
    #[error("could not reserve {} MB of address space for the heap: {source}", .size >> 20)]
    Reserve { size: usize, source: std::io::Error },
}

static CONFIG: OnceLock<Config> = OnceLock::new();

/// The configuration that the heap was initialised with.
pub fn config() -> &'static Config {
    CONFIG.get().expect("the heap is not initialised")
}

impl Config {
    const SMALLEST_HEAP: usize = 2 << 20;

    pub(super) fn install(self) {
        CONFIG.set(self).expect("the heap is initialised once");
    }

    /// Fills in the initial size where a share gives it, and returns the most bytes that the heap may have.
    pub(super) fn resolve_sizes(&mut self) -> Result<usize, InitializeError> {
        let initial = self.initial_size.unwrap_or(0);
        let max = match self.max_size.unwrap_or_else(|| self.default_max_size().max(initial)) {
            size if size > HEAP.len() => return Err(InitializeError::TooLarge),
            size if size < Self::SMALLEST_HEAP => return Err(InitializeError::TooSmall),
            size if size < initial => return Err(InitializeError::InitialAboveMaximum),
            size => size,
        };
        if let (None, Some(percentage)) = (self.initial_size, self.shares.initial_percentage) {
            self.initial_size = Some(share(self.shares.memory(), percentage).min(max));
        }
        Ok(max)
    }

    fn default_max_size(&self) -> usize {
        let addressable = machine::address_space_limit().map_or(usize::MAX, |limit| limit / 4);
        // Objects are padded more only in a heap whose size somebody has chosen.
        let largest = if self.shares == MemoryShares::default() { LARGEST_COMPACT_HEAP } else { HEAP.len() };
        self.shares.max_size().min(addressable).clamp(8 << 20, largest)
    }

    /// Whether freed memory is poisoned, and the heap is checked at collections.
    pub(super) fn is_checked(&self) -> bool {
        self.gc_every.is_some() || self.tuning.stresses_cycles
    }
}

#[cfg(test)]
mod tests {
    use super::{Config, MemoryShares};

    fn on_machine(memory: usize) -> MemoryShares {
        MemoryShares { memory: Some(memory), ..MemoryShares::default() }
    }

    #[test]
    fn a_small_machine_gives_a_larger_share() {
        assert_eq!(on_machine(8 << 30).max_size(), 2 << 30);
        assert_eq!(on_machine(128 << 20).max_size(), 64 << 20);
        assert_eq!(MemoryShares { max_percentage: 75.0, ..on_machine(1 << 30) }.max_size(), 768 << 20);
        assert_eq!(MemoryShares { small_machine_percentage: 16.0, ..on_machine(200 << 20) }.max_size(), 32 << 20);
    }

    #[test]
    fn the_initial_share_stops_at_the_maximum() {
        let initial_size = |percentage| {
            let shares = MemoryShares { initial_percentage: Some(percentage), ..on_machine(1 << 30) };
            let mut config = Config { shares, ..Config::default() };
            config.resolve_sizes().unwrap();
            config.initial_size
        };
        assert_eq!([initial_size(12.5), initial_size(90.0)], [Some(128 << 20), Some(256 << 20)]);
    }
}
