//! Every load and store of a reference: how it is encoded, and which barriers go with it.
//!
//! | Who | Goes through |
//! | --- | --- |
//! | The interpreter, natives and the rest of the runtime | `Ref` and `ReferenceSlot` in `fields` and `bulk` |
//! | Whatever holds an object from outside the heap | `cells` and `weak_set` |
//! | Compiled code | `jit/lower/references.rs`, which emits the same steps from the constants in [`access_constants`] |
//! | The collector | `slot`, which has no barriers |
//!
//! Invariants:
//! - A slot holds null or the encoding of an object at every moment, and is read and written whole.
//! - Each store by a running thread is followed by the store barrier, and each load of a referent by the weak-load
//!   barrier, with no safepoint in between.
//!
//! Outside this module and that one file of the compiler, a reference is a plain address. This module must not know how
//! the collector traces or moves, nor anything of threads and classes.

mod barriers;
pub(super) mod bulk;
pub(super) mod cell_table;
pub(super) mod cells;
mod encoding;
mod fields;
mod slot;
pub(super) mod weak_set;

#[cfg(test)]
pub(super) use barriers::is_clearing;
pub(super) use barriers::{CARD_SHIFT, set_clearing};
pub(super) use slot::Slot;

/// What machine code needs in order to encode references and to run the barriers.
pub mod access_constants {
    pub use super::barriers::{CARD_SHIFT, CARD_TABLE, CLEARING_FLAG, DIRTY_CARD};
    pub use super::encoding::{REFERENCE_SIZE, reference_shift};
}
