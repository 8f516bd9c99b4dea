//! What the interpreter and the compiler share: register code, its translator, profiles, the linking of instructions,
//! and the stack walker.
//!
//! Neither engine runs bytecode. `translate` first turns a method into [`RegisterCode`], whose instructions name the
//! words of a frame directly. `link` resolves an instruction when it first runs and *quickens* it: it stores the result
//! in the instruction, and replaces the opcode with one that needs no further lookup.
//!
//! Invariants:
//!
//! - The engines never see the operand stack of the bytecode. Reference maps and deoptimisation states are always given
//!   in terms of register code.
//! - Quickening never changes which registers an instruction uses, so liveness is computed once for each body.
//! - A profile may be incomplete or out of date. Nothing depends on it for safety.
//!
//! This module must not know the interpreter or the compiler. It sees machine code only through the tables in
//! `compiled`.

mod ahead;
pub mod arithmetic;
mod body;
pub mod compiled;
mod elementary;
pub mod fault;
mod frame;
pub mod inspection;
mod instruction;
pub mod link;
mod liveness;
mod locals;
pub mod marks;
mod method_code;
pub mod null_traps;
pub mod obsolete;
mod options;
pub mod profile;
pub mod scopes;
pub mod stack;
mod stored;
mod translate;
mod visible;

pub use ahead::{prepare_method, usage_of};
pub use arithmetic::{Binary, Condition, Unary};
pub use body::{CallKind, Handler, Origin, RegisterCode, SwitchTable, argument_kinds};
pub use compiled::compilation_time;
pub use elementary::Function;
pub use frame::Frame;
pub use instruction::{CallSlot, Form, Instruction, Op, Pc, Register};
pub use liveness::{LiveSet, Liveness, Moment};
pub use method_code::MethodCode;
pub use options::{EngineOptions, ExecutionMode};
#[cfg(feature = "bench")]
pub use stored::with_translation;
pub use stored::{body_of, original_body_of};
pub use translate::TranslateError;

pub use crate::classfile::bytecode::Kind;
