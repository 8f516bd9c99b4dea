//! The rounds for processors with no instructions for AES. The `aes` crate computes them by logic on slices of bits,
//! with no tables.

use aes::hazmat::{self, Block8};

use super::{Block, Engine, Keys, xor_into};

#[derive(Clone, Copy)]
pub struct Bitsliced;

fn round<const DECRYPTS: bool>(blocks: &mut [Block], key: Block) {
    let (batches, rest) = blocks.as_chunks_mut::<8>();
    let keys = Block8::from_fn(|_| key.into());
    for batch in batches {
        let mut all = Block8::from_fn(|index| batch[index].into());
        if DECRYPTS {
            hazmat::equiv_inv_cipher_round_par(&mut all, &keys);
        } else {
            hazmat::cipher_round_par(&mut all, &keys);
        }
        *batch = std::array::from_fn(|index| all[index].into());
    }
    for block in rest {
        if DECRYPTS {
            hazmat::equiv_inv_cipher_round(block.into(), &keys[0]);
        } else {
            hazmat::cipher_round(block.into(), &keys[0]);
        }
    }
}

impl Engine for Bitsliced {
    type Key = Block;

    fn key(self, words: &[u32; 4]) -> Block {
        std::array::from_fn(|index| words[index / 4].to_be_bytes()[index % 4])
    }

    fn rounds<const DECRYPTS: bool, const COUNT: usize>(self, keys: Keys<Block>, blocks: &mut [Block; COUNT]) {
        xor_into(blocks, &[keys.first; COUNT]);
        for &key in keys.middle {
            round::<DECRYPTS>(blocks, key);
        }
        // The last round mixes no columns. The crate has only whole rounds, so that step is undone.
        round::<DECRYPTS>(blocks, [0; 16]);
        for block in blocks {
            if DECRYPTS {
                hazmat::mix_columns(block.into());
            } else {
                hazmat::inv_mix_columns(block.into());
            }
            xor_into(std::array::from_mut(block), &[keys.last]);
        }
    }
}
