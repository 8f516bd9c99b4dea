//! Object layout, allocation, the write barrier and the collector.
//!
//! The heap knows nothing of threads or classes. It reads an object's [`Shape`] through its header, and asks a trait
//! for roots. Objects move: an address is good only until the next collection.

pub mod address_space;
mod cells;
mod object;
mod shape;

pub use cells::{RootCell, Strength};
pub use object::{FieldOffset, Primitive, Ref, header};
pub use shape::{ReferenceStrength, Shape, ShapeKind};
