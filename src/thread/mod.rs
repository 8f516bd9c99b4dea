//! Java threads: their states and stacks, handles, allocation, safepoints, monitors and continuations.
//!
//! The borrow checker guards against the moving collector. A [`Ref`](crate::heap::Ref) borrows from `&Thread`; whatever
//! can allocate, block or run Java takes `&mut Thread`; only a [`Handle`] or a root cell lives across that. No Rust
//! lock is held while Java runs, and none that the collector takes is held where a collection can start.
//!
//! A thread is *running* or *safe*. Only a running thread may touch the heap, and a safepoint waits until every other
//! thread is safe. The protocols themselves are in `sync`.
//!
//! This module must not know what a class or a frame looks like. It has exceptions made, classes traced and frames
//! visited through [`crate::hooks`], and reports collections through [`events`].

mod allocate;
mod blocking;
mod collect;
pub mod continuation;
mod control;
mod cycles;
pub mod events;
mod exception;
pub mod frameless_locks;
mod handles;
mod lifecycle;
mod local_frames;
mod lock_stack;
mod mapped_fault;
pub mod monitor;
mod monitor_queue;
mod pinning;
mod requests;
pub mod safepoint;
mod spinning;
mod stack;
mod state;
mod stub_frame;
mod token;
mod tracing;

pub use blocking::{JavaThreadFields, Status};
pub use collect::FrameVisitor;
pub use control::{Control, Tally};
pub use exception::{Exception, Result, Thrown};
pub use handles::{Handle, Value};
pub use lifecycle::{SpawnOptions, counts, reset_peak_count};
pub use local_frames::{Local, Survivors};
pub use lock_stack::LockStack;
pub use safepoint::StoppedWorld;
pub use stack::{default_stack_size, machine_stack_size, set_default_stack_size};
pub use state::{Anchor, AnchorKind, ThreadState};
pub use stub_frame::StubFrame;
pub use token::Thread;
pub use tracing::Traced;
