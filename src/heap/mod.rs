//! Objects, the references between them, and the collector.
//!
//! | Part | Job |
//! | --- | --- |
//! | `object` | The layout of an object, and its primitive fields and elements |
//! | `access` | Every load and store of a reference, with its encoding and its barriers |
//! | `collector` | Allocation, tracing and moving |
//!
//! The heap must not know of threads or classes. It reads an object's [`Shape`] through its header, and asks a trait
//! for roots. Objects move: an address is good only until the next collection, and objects move only while all
//! other threads are stopped.
//!
//! The files beside this one hold the map of the address space, the use of huge pages, the heap's options and
//! statistics, the limits of the machine, and [`Kept`], the pointer between pieces of metadata.

mod access;
pub mod address_space;
pub mod c_allocator;
mod collector;
mod config;
mod control_group;
pub mod huge_pages;
mod kept;
mod machine;
mod object;
mod output;
mod statistics;
#[cfg(test)]
mod tests;

pub use access::access_constants;
pub use access::bulk::LONGEST_COPY;
pub use access::cell_table::take_cleared_tags;
pub use access::cells::{CellId, CellRef, RootCell, Strength};
pub use access::weak_set::WeakSet;
pub use collector::allocator::{
    allocate, allocate_buffer, allocate_mirror, concede_exhaustion, has_allowance, initialize, statistics, zero_ahead,
};
pub use collector::concurrent::{
    EndedCycle, Progress, advance_cycle, await_cycle, cycle_needs_pause, is_cycle_behind, pay, request_cycle,
};
pub use collector::pause::{Outcome, SOFT_LIFETIME, advance_soft_clock, collect, stress_collection_due};
pub use collector::pending;
pub use collector::region::{REGION_SIZE, has_pins, pin, starts_region, unpin};
pub use collector::roots::{ClassGraph, DependentRoots, Roots, Runtime};
pub use collector::walk::for_each_object;
pub use collector::work::available_workers;
pub use config::{Config, InitializeError, MemoryShares, Tuning, config};
pub use kept::Kept;
pub use machine::{
    address_space_limit, heeds_control_group, ignore_control_group, processor_count, raise_open_file_limit,
    recount_processors, set_processor_count, wake_first_thread_elsewhere,
};
pub use object::alignment::{aligned, alignment};
pub use object::{FieldOffset, Object, Primitive, Ref, ReferenceStrength, Shape, ShapeKind, TypedField, header};
pub use output::{Output, print_line};
pub use statistics::{Cause, Collections, Depth, Occupancy, Pause, Statistics, Verdict};
