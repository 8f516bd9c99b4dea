//! What an agent's C code sees of the tool interface, and the way from there into the functions that serve it.

pub mod arguments;
pub mod call;
pub mod capabilities;
pub mod environment;
mod error;
pub mod phase;
mod table;

pub use arguments::{In, Out, Text, c_array, c_text};
pub use call::Call;
pub use capabilities::Capabilities;
pub use environment::{Env, environments};
pub use error::{Error, Outcome};
