//! The optimising compiler.
//!
//! `policy` picks hot methods and `queue` hands them to background threads. There `build` makes SSA from register code
//! and profiles, `opt` improves it, `lower` has Cranelift turn it into machine code, and `cache` installs that.
//! Running code comes back through `runtime`, and through `exit` when a guess fails. `saved` keeps code for the
//! next run.

mod build;
mod cache;
mod compile;
mod constants;
mod emit;
mod exit;
mod history;
mod ir;
mod leaf;
mod lower;
mod opt;
mod policy;
mod queue;
mod runtime;
mod saved;
mod space;

pub use cache::{classes_redefined, method_overridden, purge_code};
#[cfg(feature = "bench")]
pub use compile::machine_code_size;
pub use policy::{initialize, loop_iterated, method_entered, start};
pub use runtime::{find_landing, serve_compiled};
pub use saved::save;
