//! Object layout, allocation, the write barrier and the collector.
//!
//! The heap knows nothing of threads or classes. It reads an object's [`Shape`] through its header, and asks a trait
//! for roots. Objects move: an address is good only until the next collection.

pub mod address_space;
mod cells;
mod config;
mod walk;
mod machine;
mod object;
pub mod pending;
mod region;
mod roots;
mod shape;
mod statistics;

pub use cells::{RootCell, Strength};
pub use config::{Config, InitializeError, config};
pub use machine::{default_max_size, physical_memory, processor_count, set_processor_count};
pub use walk::for_each_object;
pub use statistics::{is_verbose, set_verbose};
pub use object::{FieldOffset, Primitive, Ref, header};
pub use region::{pin, starts_region, unpin};
pub use roots::{Roots, Runtime};
pub use shape::{ReferenceStrength, Shape, ShapeKind};
pub use statistics::{Cause, Collections, Depth, Statistics, print_line};

/// Reserves the heap, the card table and the root cells. Must precede any other use of the heap.
pub fn initialize(_config: Config) -> Result<(), InitializeError> {
    todo!()
}

pub fn statistics() -> Statistics {
    todo!()
}
