//! Compiles Java cases and runs them on a given VM, for the conformance suite and the comparison with HotSpot.
//!
//! Both VMs get the same JDK, environment and empty folder. Nothing that a run starts outlives it.

mod case;
mod jdk;
mod process;

use std::path::{self, PathBuf};

pub use case::{Case, CompiledCase, Vm};
pub use jdk::Jdk;
pub use process::{Outcome, run_with_limit};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The binary that `RJVM` names, or else the one that Cargo built along with the test.
pub fn rjvm_under_test(built: &str) -> Result<PathBuf> {
    Ok(path::absolute(std::env::var_os("RJVM").unwrap_or_else(|| built.into()))?)
}
