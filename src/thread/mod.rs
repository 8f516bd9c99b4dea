//! Threads, safepoints, handles and monitors.
//!
//! The borrow checker guards against the moving collector. A [`Ref`] borrows from `&Thread`; whatever can allocate,
//! block or run Java takes `&mut Thread`; only a [`Handle`] or a root cell lives across that. No Rust lock is held
//! while Java runs or a collection can start.

mod allocate;
mod exception;
mod handles;
pub mod monitor;
pub mod safepoint;
mod state;
mod token;

pub use exception::{Exception, Result, Thrown};
pub use handles::{Handle, Value};
pub use state::{Anchor, AnchorKind, ThreadState};
pub use token::Thread;
