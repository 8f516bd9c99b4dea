//! Allocation on behalf of a thread. A new object borrows from the token, so it must be rooted before the next one.

use super::{Handle, Result, Thread};
use crate::heap::{Ref, Shape};

impl Thread {
    /// A zeroed instance.
    pub fn allocate(&mut self, _shape: &'static Shape) -> Result<Handle> {
        todo!()
    }

    /// A zeroed array, or `NegativeArraySizeException`.
    pub fn allocate_array(&mut self, _shape: &'static Shape, _length: i32) -> Result<Handle> {
        todo!()
    }

    /// A zeroed mirror of `size` bytes in the old generation, with its size and count of static references filled in.
    pub fn allocate_mirror(&mut self, _shape: &'static Shape, _size: u32, _static_references: u32) -> Result<Handle> {
        todo!()
    }

    /// A shallow copy of an instance or array, unlocked and without an identity hash.
    pub fn duplicate(&mut self, _object: Handle) -> Result<Handle> {
        todo!()
    }

    pub fn identity_hash(&self, _object: Ref<'_>) -> i32 {
        todo!()
    }
}
