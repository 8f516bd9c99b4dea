//! The interpreter, which runs register code and records the profiles that the compiler needs.
//!
//! Invariants:
//!
//! - A call between interpreted methods does not recurse in Rust. The frames lie on a stack of their own.
//! - `dispatch` has only the fast paths. An instruction that it cannot finish has had no effect that the program can
//!   see, and goes to `slow`, or to `call` if it is a call.
//! - An interpreted frame meets a safepoint only in `slow` and `call`, after its position has been saved for the stack
//!   walker.
//!
//! The interpreter must not know the compiler. It counts calls and loop iterations and reports them through [`events`],
//! and it finds machine code through the entry addresses that the compiler stores in methods and loops.

mod call;
mod debugging;
mod dispatch;
mod entry;
pub mod events;
mod lasting_locals;
mod resume;
mod slow;

pub use entry::{call, call_with_raw, enter_from_compiled};
pub use resume::{RestoredFrame, has_room_for, restore};

use crate::code::{Frame, Instruction};

/// Where the interpreter goes on.
#[derive(Clone, Copy)]
struct Next {
    frame: *const Frame,
    instruction: *const Instruction,
}
