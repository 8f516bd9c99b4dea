//! Tags, walks of the heap, and sampled allocations.
//!
//! A walk calls the agent with the world stopped, so objects are known by their addresses until it ends.

mod contents;
pub mod iteration;
pub mod legacy;
pub mod reachability;
mod references;
pub mod sampling;
pub mod tags;
