//! CRC-32C of long inputs by AVX-512's carry-less multiplication, which is quicker than the processor's own CRC
//! instruction that the crate uses.
//!
//! A block is *folded* onto the next by multiplying it with the remainder of the power of x that lies between them. What is
//! left in the end is one block with the checksum of all.

use std::arch::x86_64::*;

const VECTORS: usize = 4;
const BLOCK: usize = VECTORS * size_of::<__m512i>();
/// Below this size, the checksum of the last block takes longer than folding saves.
const SHORTEST: usize = 4 * BLOCK;
const POLYNOMIAL: u32 = 0x82f6_3b78;

/// The remainder of x to this power. Its bits are reversed like the checksum's, and so a product needs a shift by one.
const fn remainder(power: usize) -> i64 {
    let (mut remainder, mut reached) = (1u32 << 31, 0);
    while reached < power {
        remainder = (remainder >> 1) ^ ((remainder & 1) * POLYNOMIAL);
        reached += 1;
    }
    (remainder as i64) << 1
}

/// A block that stands for `state` and all whole blocks when the state before it is zero, and the bytes after those.
/// None if there are too few, or the processor lacks the instructions.
pub fn fold(state: u32, bytes: &[u8]) -> Option<([u8; BLOCK], &[u8])> {
    let is_quicker = bytes.len() >= SHORTEST && crate::vector::has_avx512() && is_x86_feature_detected!("vpclmulqdq");
    let (blocks, rest) = bytes.as_chunks();
    let (first, others) = blocks.split_first().filter(|_| is_quicker)?;
    // SAFETY: the processor has the features.
    Some((unsafe { fold_blocks(state, first, others) }, rest))
}

#[target_feature(enable = "avx512f,vpclmulqdq")]
fn fold_blocks(state: u32, first: &[u8; BLOCK], others: &[[u8; BLOCK]]) -> [u8; BLOCK] {
    const XOR_OF_THREE: i32 = 0x96;
    // SAFETY: the types have the same size, and any bits are a value of either.
    let vectors = |block: &[u8; BLOCK]| unsafe { std::mem::transmute::<[u8; BLOCK], [__m512i; VECTORS]>(*block) };
    let [for_low, for_high] = const { [remainder(BLOCK * 8 + 32), remainder(BLOCK * 8 - 32)] };
    let factors = _mm512_broadcast_i32x4(_mm_set_epi64x(for_high, for_low));
    let mut sums = vectors(first);
    sums[0] = _mm512_xor_si512(sums[0], _mm512_maskz_set1_epi32(1, state as i32));
    for block in others {
        for (sum, next) in sums.iter_mut().zip(vectors(block)) {
            let low = _mm512_clmulepi64_epi128::<0x00>(*sum, factors);
            let high = _mm512_clmulepi64_epi128::<0x11>(*sum, factors);
            *sum = _mm512_ternarylogic_epi64::<XOR_OF_THREE>(low, high, next);
        }
    }
    // SAFETY: as above.
    unsafe { std::mem::transmute(sums) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn folding_agrees_with_the_crate() {
        for length in (0..3000).step_by(7).chain([1023, 1024, 1280, 70_001]) {
            let (bytes, state) = (crate::noise(length, length), (length as u32).wrapping_mul(0x9e37_79b9));
            assert_eq!(crate::checksums::crc32c(state, &bytes), !crc32c::crc32c_append(!state, &bytes), "{length}");
        }
    }
}
