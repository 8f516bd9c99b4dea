//! Calls between Java and C whose every register the JDK's foreign linker has assigned.

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod target;

pub use target::{PLACEHOLDER_STORAGE, STACK_STORAGE, downcall, thunk, upcall_entry};

/// The registers that carry arguments and results, each at the index that the JDK gives it. Of a vector register, the
/// JDK uses only the low 64 bits.
#[derive(Default)]
#[repr(C)]
pub struct Registers {
    pub integers: [u64; 10],
    pub vectors: [u64; 8],
}

/// What a [`thunk`] finds at its distance.
#[repr(C)]
pub struct ThunkData {
    /// The address of [`upcall_entry`].
    pub entry: usize,
    /// Gets the caller's registers and stack arguments, and leaves the result in the registers.
    pub handler: unsafe extern "C" fn(context: *const (), registers: &mut Registers, stack: *const u8),
    pub context: *const (),
}

/// The distance from one thunk to the next, and from one's data to the next's.
pub const THUNK_SIZE: usize = 32;
