//! How a reference is stored: as its object's address in units of the alignment, with no base. Null is zero.

use crate::classfile::BasicType;
use crate::heap::object::alignment::alignment_shift;

/// The bytes of a stored reference.
pub const REFERENCE_SIZE: usize = size_of::<u32>();

const _: () = assert!(REFERENCE_SIZE == BasicType::Reference.size(), "fields are laid out by the size of their type");

/// A stored reference is the object's address shifted right by this much. It never changes once the heap exists.
#[inline(always)]
pub fn reference_shift() -> u32 {
    alignment_shift()
}

#[inline(always)]
pub(super) fn encode(address: usize) -> u32 {
    (address >> reference_shift()) as u32
}

#[inline(always)]
pub(super) fn decode(stored: u32) -> usize {
    (stored as usize) << reference_shift()
}
