//! Checksums and message digests, for which processors have instructions.
#![forbid(unsafe_code)]

use super::{Caller, text};
use crate::heap::Ref;

pub extern "C" fn crc32(_: Caller, crc: u32, array: Ref<'_>, from: i32, count: i32) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(crc);
    hasher.update(text::bytes(array, from, from.saturating_add(count)));
    hasher.finalize()
}

/// Updates the words in `state` with the block at `from`. Zero if either array is too short.
fn compress<const WORDS: usize>(
    state: Ref<'_>,
    input: Ref<'_>,
    from: i32,
    step: fn(&mut [u32; WORDS], &[[u8; 64]]),
) -> i32 {
    let block = input.elements::<u8>().get(from as usize..).and_then(<[u8]>::first_chunk);
    let (Some(&block), Some(mut words)) = (block, state.elements().first_chunk().copied()) else { return 0 };
    step(&mut words, &[block]);
    state.set_elements(0, &words);
    1
}

pub extern "C" fn sha1(_: Caller, state: Ref<'_>, input: Ref<'_>, from: i32) -> i32 {
    compress(state, input, from, sha1::block_api::compress)
}

pub extern "C" fn sha256(_: Caller, state: Ref<'_>, input: Ref<'_>, from: i32) -> i32 {
    compress(state, input, from, sha2::block_api::compress256)
}
