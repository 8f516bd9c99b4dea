//! The computations behind rjvm's intrinsics, as functions of slices.
//!
//! Each picks the processor's instructions at run time, and gives the same result on every processor. The
//! cryptographic ones have no branch and no address that depends on a key or on the data.
//!
//! Another Java thread may write to an array while a function reads it. The result is then meaningless, but no function
//! may panic or leave its slices because of what it has read.
//!
//! This crate must know nothing of the VM. `src/jit/leaf` turns Java's arrays and indices into slices.

pub mod aes;
pub mod base64;
pub mod big_integer;
pub mod bits;
pub mod byte_order;
pub mod chacha20;
pub mod checksums;
pub mod digests;
pub mod ghash;
pub mod hash;
mod marks;
pub mod p256;
pub mod poly1305;
pub mod sort;
pub mod text;
mod vector;

/// Seeded bytes for tests.
#[cfg(test)]
fn noise(seed: usize, count: usize) -> Vec<u8> {
    let mut state = seed as u64;
    let next = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 56) as u8
    };
    std::iter::repeat_with(next).take(count).collect()
}
