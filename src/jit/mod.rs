//! The optimising compiler, which turns hot register code into machine code.
//!
//! `policy` picks hot methods and loops, and `queue` hands them to background threads. There `build` makes an SSA graph
//! (`ir`) from register code and profiles, `opt` improves it, `lower` has Cranelift turn it into machine code, and
//! `cache` installs that. Running code calls back into `runtime`, and goes through `deoptimize` when it cannot go on.
//! `drafts` decides when to compile quickly at first, and `saved` keeps code for the next run.
//!
//! Invariants:
//!
//! - A *speculation* is a guess that the code tests with a guard. If the guard fails, the frame is deoptimised: the
//!   interpreter takes over, and the failure is recorded so that the next compilation does not repeat the guess.
//! - An *assumption*, such as that a method has no override, is not tested. When it stops being true, `cache`
//!   invalidates the code.
//! - A method that cannot be compiled stays in the interpreter.
//!
//! `build`, `emit`, `ir` and `opt` must not know the running program except through `vm`, which records what they learn
//! so that a later run can check it. Only `lower` knows Cranelift. The compiler as a whole must not know `jni`, `jdk`
//! or the launcher.

mod budget;
mod build;
mod cache;
mod compile;
mod countdown;
pub mod debugging;
mod deoptimize;
mod drafts;
mod emit;
pub mod events;
mod eviction;
mod history;
mod installed;
mod ir;
mod leaf;
mod lower;
pub mod monitoring;
mod opt;
mod policy;
mod queue;
mod receivers;
mod runtime;
mod saved;
mod space;
mod vm;
mod workbench;

use budget::{Effort, OverBudget};
#[cfg(feature = "bench")]
pub use compile::machine_code_size;
pub use policy::{initialize, start, threshold as compile_threshold};
pub use queue::await_compilations;
pub use runtime::{find_landing, serve_compiled};
pub use saved::{count_unused_code, save};
pub use workbench::run_passes;

/// The most bytes of machine code that are kept at one time.
pub fn code_limit() -> usize {
    space::CodeSpace::limit()
}
