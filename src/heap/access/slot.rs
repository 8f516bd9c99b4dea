//! A reference's place in an object, with no barriers. Only the heap itself can name one.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::encoding::{REFERENCE_SIZE, decode, encode};
use crate::heap::{FieldOffset, Ref};

/// The address of a field or element that holds a reference.
#[derive(Clone, Copy, Debug)]
pub struct Slot(pub usize);

impl Slot {
    pub const SIZE: usize = REFERENCE_SIZE;

    #[inline(always)]
    pub fn of(object: Ref<'_>, offset: FieldOffset) -> Slot {
        Slot(object.address() + offset.0 as usize)
    }

    #[inline(always)]
    pub(super) fn word(self) -> &'static AtomicU32 {
        // SAFETY: slots are made only from the layout of objects, in memory that stays mapped.
        unsafe { AtomicU32::from_ptr(self.0 as *mut u32) }
    }

    /// The address of the object referred to, or zero.
    #[inline(always)]
    pub fn load(self) -> usize {
        decode(self.word().load(Relaxed))
    }

    #[inline(always)]
    pub fn store(self, address: usize) {
        self.word().store(encode(address), Relaxed);
    }

    /// Stores `new` if the slot still holds `old`, and tells whether it has.
    pub fn replace_if(self, old: usize, new: usize) -> bool {
        self.word().compare_exchange(encode(old), encode(new), Relaxed, Relaxed).is_ok()
    }
}
