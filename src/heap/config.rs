//! What the command line says about the heap.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::address_space::HEAP;

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// `-Xmx`. Without it, [`Config::max_ram_percentage`] decides.
    pub max_size: Option<usize>,
    /// `-Xms`: how large the heap may grow before the old generation is first collected.
    pub initial_size: Option<usize>,
    /// `-XX:MaxRAMPercentage`. The default is 25.
    pub max_ram_percentage: Option<f64>,
    /// `-XX:GCEvery`: collect at every Nth allocation, poison what is freed, and check the heap.
    pub gc_every: Option<NonZeroU64>,
    /// Print one line for each collection.
    pub verbose: bool,
    /// Where those lines go, if not to standard output.
    pub log: Option<PathBuf>,
    pub exit_on_out_of_memory: bool,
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
    #[error("cannot write the log of collections {}: {source}", .path.display())]
    Log { path: PathBuf, source: std::io::Error },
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

    /// The most bytes that the heap may have.
    pub(super) fn resolve_max_size(&self) -> Result<usize, InitializeError> {
        let initial = self.initial_size.unwrap_or(0);
        match self.max_size.unwrap_or_else(|| super::default_max_size(self.max_ram_percentage).max(initial)) {
            size if size > HEAP.len() => Err(InitializeError::TooLarge),
            size if size < Self::SMALLEST_HEAP => Err(InitializeError::TooSmall),
            size if size < initial => Err(InitializeError::InitialAboveMaximum),
            size => Ok(size),
        }
    }
}
