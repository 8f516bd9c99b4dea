//! Native methods and the Java Native Interface.
//!
//! C code runs with its thread marked safe, and sees objects only through references that the collector updates or
//! through pinned arrays. Every call from C into the VM passes through [`env::Env::enter`].

mod convert;
mod declare;
mod env;
mod reference;

pub use convert::Unused;
pub use declare::{CFunction, VmFunction, VmNative};
pub(crate) use declare::{jvm_exports, vm_natives};
pub use reference::JObject;
