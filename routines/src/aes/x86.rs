//! The rounds by AES-NI, and by VAES, which takes two or four blocks at a time.

use std::arch::x86_64::*;

use super::{Block, Engine, Keys, Mode, Schedule, apply_with};

/// The registers of blocks that an engine has in flight.
const REGISTERS: usize = 8;

#[derive(Clone, Copy)]
pub struct AesNi(());

impl AesNi {
    pub fn detect() -> Option<AesNi> {
        (is_x86_feature_detected!("aes") && is_x86_feature_detected!("sse4.1")).then_some(AesNi(()))
    }

    pub fn apply(self, schedule: Schedule, mode: Mode, blocks: &mut [Block]) {
        #[target_feature(enable = "aes,sse4.1")]
        fn narrow(engine: AesNi, schedule: Schedule, mode: Mode, blocks: &mut [Block]) {
            apply_with::<_, REGISTERS>(engine, schedule, mode, blocks);
        }
        #[target_feature(enable = "aes,avx2,vaes")]
        fn wide(engine: Vaes256, schedule: Schedule, mode: Mode, blocks: &mut [Block]) {
            apply_with::<_, { 2 * REGISTERS }>(engine, schedule, mode, blocks);
        }
        #[target_feature(enable = "aes,avx512bw,avx512vl,vaes")]
        fn widest(engine: Vaes512, schedule: Schedule, mode: Mode, blocks: &mut [Block]) {
            apply_with::<_, { 4 * REGISTERS }>(engine, schedule, mode, blocks);
        }
        let has_vaes = || is_x86_feature_detected!("vaes") && is_x86_feature_detected!("avx2");
        // SAFETY: `self` and the tests show that the processor has the features.
        unsafe {
            match blocks.len() / REGISTERS {
                8.. if has_vaes() && crate::vector::has_avx512() => widest(Vaes512(self), schedule, mode, blocks),
                2.. if has_vaes() => wide(Vaes256(self), schedule, mode, blocks),
                _ => narrow(self, schedule, mode, blocks),
            }
        }
    }
}

impl Engine for AesNi {
    type Key = __m128i;

    #[inline(always)]
    fn key(self, words: &[u32; 4]) -> __m128i {
        // SAFETY: `self` shows that the processor has the instructions, and the words fill a vector.
        unsafe {
            let swap_each_word = _mm_setr_epi8(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12);
            _mm_shuffle_epi8(_mm_loadu_si128(words.as_ptr().cast()), swap_each_word)
        }
    }

    #[inline(always)]
    fn rounds<const DECRYPTS: bool, const COUNT: usize>(self, keys: Keys<__m128i>, blocks: &mut [Block; COUNT]) {
        // SAFETY: `self` shows that the processor has the instructions, and a block fills a vector.
        unsafe {
            let mut states = [keys.first; COUNT];
            for (state, block) in states.iter_mut().zip(&*blocks) {
                *state = _mm_xor_si128(*state, _mm_loadu_si128(block.as_ptr().cast()));
            }
            for &key in keys.middle {
                for state in &mut states {
                    *state = if DECRYPTS { _mm_aesdec_si128(*state, key) } else { _mm_aesenc_si128(*state, key) };
                }
            }
            let key = keys.last;
            for (block, &state) in blocks.iter_mut().zip(&states) {
                let state = if DECRYPTS { _mm_aesdeclast_si128(state, key) } else { _mm_aesenclast_si128(state, key) };
                _mm_storeu_si128(block.as_mut_ptr().cast(), state);
            }
        }
    }
}

/// Defines an engine that has `$lanes` blocks in each register.
macro_rules! wide_engine {
    (
        $name:ident, $lanes:literal, $broadcast:ident, $load:ident, $store:ident, $xor:ident,
        $encrypt:ident, $encrypt_last:ident, $decrypt:ident, $decrypt_last:ident $(, $method:item)?
    ) => {
        #[derive(Clone, Copy)]
        struct $name(AesNi);

        impl Engine for $name {
            type Key = __m128i;

            #[inline(always)]
            fn key(self, words: &[u32; 4]) -> __m128i {
                self.0.key(words)
            }

            $($method)?

            #[inline(always)]
            fn rounds<const DECRYPTS: bool, const COUNT: usize>(
                self,
                keys: Keys<__m128i>,
                blocks: &mut [Block; COUNT],
            ) {
                if COUNT != REGISTERS * $lanes {
                    return self.0.rounds::<DECRYPTS, COUNT>(keys, blocks);
                }
                let groups = blocks.as_chunks_mut::<$lanes>().0;
                // SAFETY: `self` shows that the processor has the instructions, and a group of blocks fills a vector.
                unsafe {
                    let mut states = [$broadcast(keys.first); REGISTERS];
                    for (state, group) in states.iter_mut().zip(&*groups) {
                        *state = $xor(*state, $load(group.as_ptr().cast()));
                    }
                    for &key in keys.middle {
                        let key = $broadcast(key);
                        for state in &mut states {
                            *state = if DECRYPTS { $decrypt(*state, key) } else { $encrypt(*state, key) };
                        }
                    }
                    let key = $broadcast(keys.last);
                    for (group, &state) in groups.iter_mut().zip(&states) {
                        let state = if DECRYPTS { $decrypt_last(state, key) } else { $encrypt_last(state, key) };
                        $store(group.as_mut_ptr().cast(), state);
                    }
                }
            }
        }
    };
}

wide_engine! {
    Vaes256, 2, _mm256_broadcastsi128_si256, _mm256_loadu_si256, _mm256_storeu_si256, _mm256_xor_si256,
    _mm256_aesenc_epi128, _mm256_aesenclast_epi128, _mm256_aesdec_epi128, _mm256_aesdeclast_epi128
}
wide_engine! {
    Vaes512, 4, _mm512_broadcast_i32x4, _mm512_loadu_si512, _mm512_storeu_si512, _mm512_xor_si512,
    _mm512_aesenc_epi128, _mm512_aesenclast_epi128, _mm512_aesdec_epi128, _mm512_aesdeclast_epi128,

    #[inline(always)]
    fn counters<const COUNT: usize>(self, first: u128) -> [Block; COUNT] {
        const LOW_HALVES: __mmask8 = 0x55;
        if !COUNT.is_multiple_of(4) {
            return super::counters(first);
        }
        let mut blocks = [[0; 16]; COUNT];
        // SAFETY: `self` shows that the processor has the instructions, and four blocks fill a vector.
        unsafe {
            let reversal = _mm512_broadcast_i32x4(_mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
            let firsts = _mm512_broadcast_i32x4(_mm_set_epi64x((first >> 64) as i64, first as i64));
            for (group, at) in blocks.as_chunks_mut::<4>().0.iter_mut().zip((0..).step_by(4)) {
                let steps = _mm512_setr_epi64(at, 0, at + 1, 0, at + 2, 0, at + 3, 0);
                let sums = _mm512_add_epi64(firsts, steps);
                let carries = _mm512_mask_cmplt_epu64_mask(LOW_HALVES, sums, steps) << 1;
                let numbers = _mm512_mask_add_epi64(sums, carries, sums, _mm512_set1_epi64(1));
                _mm512_storeu_si512(group.as_mut_ptr().cast(), _mm512_shuffle_epi8(numbers, reversal));
            }
        }
        blocks
    }
}
