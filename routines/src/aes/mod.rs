//! AES and its modes, in place.
//!
//! The JDK has expanded the key already, and keeps no Rust value from one call to the next. A cipher from a crate would
//! expand it again for each call, which takes longer than a short message does. So the rounds are written here, for
//! each kind of processor.

#[cfg(target_arch = "aarch64")]
mod arm;
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

pub type Block = [u8; 16];

/// A key has at most fourteen rounds, and one more round key.
const MAX_KEYS: usize = 15;

/// The round keys as the JDK stores them, in big-endian words. For decryption they are those of FIPS 197's equivalent
/// inverse cipher, with the last one moved to the front.
#[derive(Clone, Copy)]
pub struct Schedule<'k>(&'k [[u32; 4]]);

impl<'k> Schedule<'k> {
    pub fn new(words: &'k [u32]) -> Option<Schedule<'k>> {
        matches!(words.len(), 44 | 52 | 60).then(|| Schedule(words.as_chunks().0))
    }
}

/// What to do. A block in it is read, and updated for the next call.
pub enum Mode<'s> {
    Encrypt,
    Decrypt,
    /// With the last block of ciphertext.
    CbcEncrypt(&'s mut Block),
    CbcDecrypt(&'s mut Block),
    /// With the next counter, which is a big-endian number.
    Counter(&'s mut Block),
}

/// A way to compute rounds. A value of the type shows that the processor has the instructions for it.
trait Engine: Copy {
    type Key: Copy;

    fn key(self, words: &[u32; 4]) -> Self::Key;

    /// Runs all the rounds. The blocks go through each round together, which hides the latency of the instructions.
    fn rounds<const DECRYPTS: bool, const COUNT: usize>(self, keys: Keys<Self::Key>, blocks: &mut [Block; COUNT]);

    /// The numbers from `first` on.
    #[inline(always)]
    fn counters<const COUNT: usize>(self, first: u128) -> [Block; COUNT] {
        counters(first)
    }
}

/// The round keys, in the order of their use.
#[derive(Clone, Copy)]
struct Keys<'k, K> {
    first: K,
    middle: &'k [K],
    last: K,
}

pub fn apply(schedule: Schedule, mode: Mode, blocks: &mut [Block]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(engine) = x86::AesNi::detect() {
        return engine.apply(schedule, mode, blocks);
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(engine) = arm::Crypto::detect() {
        return engine.apply(schedule, mode, blocks);
    }
    apply_with::<_, 8>(portable::Bitsliced, schedule, mode, blocks);
}

/// `BATCH` is the number of blocks that keeps the engine busy.
#[inline(always)]
fn apply_with<E: Engine, const BATCH: usize>(engine: E, schedule: Schedule, mut mode: Mode, blocks: &mut [Block]) {
    let mut all = [engine.key(&[0; 4]); MAX_KEYS];
    for (key, words) in all.iter_mut().zip(schedule.0) {
        *key = engine.key(words);
    }
    let count = schedule.0.len();
    let keys = match mode {
        Mode::Decrypt | Mode::CbcDecrypt(_) => Keys { first: all[1], middle: &all[2..count], last: all[0] },
        _ => Keys { first: all[0], middle: &all[1..count - 1], last: all[count - 1] },
    };
    let rest = in_batches::<E, BATCH>(engine, keys, &mut mode, blocks);
    let rest = in_batches::<E, 4>(engine, keys, &mut mode, rest);
    in_batches::<E, 1>(engine, keys, &mut mode, rest);
}

#[inline(always)]
fn xor_into<const COUNT: usize>(target: &mut [Block; COUNT], other: &[Block; COUNT]) {
    for (byte, other) in target.as_flattened_mut().iter_mut().zip(other.as_flattened()) {
        *byte ^= other;
    }
}

/// Works through whole batches, and returns the blocks that are left.
#[inline(always)]
fn in_batches<'b, E: Engine, const COUNT: usize>(
    engine: E,
    keys: Keys<E::Key>,
    mode: &mut Mode,
    blocks: &'b mut [Block],
) -> &'b mut [Block] {
    let (batches, rest) = blocks.as_chunks_mut::<COUNT>();
    match mode {
        Mode::Encrypt => {
            for batch in batches {
                engine.rounds::<false, COUNT>(keys, batch);
            }
        }
        Mode::Decrypt => {
            for batch in batches {
                engine.rounds::<true, COUNT>(keys, batch);
            }
        }
        Mode::CbcEncrypt(previous) => {
            let mut chain = [**previous];
            for block in batches.as_flattened_mut() {
                xor_into(&mut chain, &[*block]);
                engine.rounds::<false, 1>(keys, &mut chain);
                *block = chain[0];
            }
            **previous = chain[0];
        }
        Mode::CbcDecrypt(previous) => {
            for batch in batches {
                let mut before = [**previous; COUNT];
                before[1..].copy_from_slice(&batch[..COUNT - 1]);
                **previous = batch[COUNT - 1];
                engine.rounds::<true, COUNT>(keys, batch);
                xor_into(batch, &before);
            }
        }
        Mode::Counter(next) => {
            let mut counter = u128::from_be_bytes(**next);
            for batch in batches {
                let mut stream = engine.counters::<COUNT>(counter);
                counter = counter.wrapping_add(COUNT as u128);
                engine.rounds::<false, COUNT>(keys, &mut stream);
                xor_into(batch, &stream);
            }
            **next = counter.to_be_bytes();
        }
    }
    rest
}

#[inline(always)]
fn counters<const COUNT: usize>(first: u128) -> [Block; COUNT] {
    let mut blocks = [[0; 16]; COUNT];
    for (index, block) in blocks.iter_mut().enumerate() {
        *block = first.wrapping_add(index as u128).to_be_bytes();
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::{Block, Mode, Schedule, apply, apply_with, portable};
    use crate::noise;

    /// The Java cases hold the processor's engine against HotSpot, and this holds the other engines against that one.
    #[test]
    fn the_engines_agree_in_every_mode() {
        let modes: [fn(&mut Block) -> Mode; 5] = [
            |_| Mode::Encrypt,
            |_| Mode::Decrypt,
            |state| Mode::CbcEncrypt(state),
            |state| Mode::CbcDecrypt(state),
            |state| Mode::Counter(state),
        ];
        for count in [0, 1, 3, 4, 9, 16, 23, 37, 64, 101] {
            let key = noise(count, [44, 52, 60][count % 3] * 4);
            let words: Vec<u32> = key.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
            let schedule = Schedule::new(&words).unwrap();
            for mode in modes {
                let run = |engine: &dyn Fn(Mode, &mut [Block])| {
                    // The counter wraps around within the longer inputs.
                    let (mut state, mut data) = ((u128::MAX - 10).to_be_bytes(), noise(1, count * 16));
                    engine(mode(&mut state), data.as_chunks_mut().0);
                    (state, data)
                };
                let expected = run(&|mode, blocks| apply(schedule, mode, blocks));
                let bitsliced = run(&|mode, blocks| apply_with::<_, 8>(portable::Bitsliced, schedule, mode, blocks));
                assert_eq!(bitsliced, expected, "{count} blocks");
                let one_by_one = run(&|mut mode, blocks| {
                    for block in blocks.chunks_mut(1) {
                        let again = match &mut mode {
                            Mode::Encrypt => Mode::Encrypt,
                            Mode::Decrypt => Mode::Decrypt,
                            Mode::CbcEncrypt(state) => Mode::CbcEncrypt(state),
                            Mode::CbcDecrypt(state) => Mode::CbcDecrypt(state),
                            Mode::Counter(state) => Mode::Counter(state),
                        };
                        apply(schedule, again, block);
                    }
                });
                assert_eq!(one_by_one, expected, "{count} blocks");
            }
        }
    }
}
