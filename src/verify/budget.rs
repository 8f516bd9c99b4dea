//! Limits on time and memory.
//!
//! Each frame costs as much as it has slots, and a few bytes of input can describe a frame of 65,535. Counting that
//! work keeps verification linear in the size of the class file, whatever is in it.

use super::error::{Result, require};

/// Steps that any class may take, which is about a second. A step copies or compares one slot.
const BASE_STEPS: usize = 1 << 29;
const STEPS_PER_BYTE: usize = 256;
/// Slots in all the frames that are kept for one method: 256 MB.
const MAX_KEPT_SLOTS: usize = 1 << 25;

pub(super) struct Budget {
    steps_left: usize,
    kept_slots: usize,
}

impl Budget {
    pub fn for_class(file_size: usize) -> Self {
        Budget { steps_left: BASE_STEPS + file_size * STEPS_PER_BYTE, kept_slots: 0 }
    }

    pub fn start_method(&mut self) {
        self.kept_slots = 0;
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        require!(steps <= self.steps_left, "Class is too complex to verify");
        self.steps_left -= steps;
        Ok(())
    }

    /// Accounts for slots that stay in memory until the end of the method.
    pub fn keep(&mut self, slots: usize) -> Result<()> {
        self.kept_slots += slots;
        require!(self.kept_slots <= MAX_KEPT_SLOTS, "Frames of more than {MAX_KEPT_SLOTS} slots in total");
        self.spend(slots)
    }
}
