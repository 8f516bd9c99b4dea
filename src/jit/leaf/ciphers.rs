//! AES, GHASH, ChaCha20 and Poly1305, on the state that the JDK's classes keep.
#![forbid(unsafe_code)]

use rjvm_routines::aes::{self, Block, Mode, Schedule};
use rjvm_routines::{chacha20, ghash, poly1305};

use super::{Answer, Array, Caller};

/// More bytes than this are left to Java's loop over single blocks, which lets a safepoint through.
const MOST_BYTES: i32 = 64 << 20;
const BLOCK_SIZE: usize = size_of::<Block>();

/// An array, and an index into it.
type Place<'t> = (Array<'t>, i32);

/// Copies the input to the output, where the cipher then works in place. Nothing may fail after this.
fn prepare<'t>(
    key: Array<'t>,
    input: Place<'t>,
    count: i32,
    (output, to): Place<'t>,
) -> Option<(Schedule<'t>, &'t mut [u8])> {
    let schedule = Schedule::new(key.all()?).filter(|_| count <= MOST_BYTES)?;
    Some((schedule, output.copied_from(to, input, count, &[key])?))
}

/// Runs a mode on whole blocks.
fn run<'t>(mode: Mode, key: Array<'t>, input: Place<'t>, count: i32, output: Place<'t>) -> Option<i32> {
    (count % BLOCK_SIZE as i32 == 0).then_some(())?;
    let (schedule, bytes) = prepare(key, input, count, output)?;
    aes::apply(schedule, mode, bytes.as_chunks_mut().0);
    Some(count)
}

pub extern "C" fn aes_ecb<const DECRYPTS: bool>(
    _: Caller,
    key: Array,
    input: Array,
    from: i32,
    count: i32,
    output: Array,
    to: i32,
) -> Answer {
    Answer::of(|| run(if DECRYPTS { Mode::Decrypt } else { Mode::Encrypt }, key, (input, from), count, (output, to)))
}

pub extern "C" fn aes_cbc<const DECRYPTS: bool>(
    _: Caller,
    key: Array,
    chain: Array,
    input: Array,
    from: i32,
    count: i32,
    output: Array,
    to: i32,
) -> Answer {
    Answer::of(|| {
        let mut previous = chain.head()?;
        let mode = if DECRYPTS { Mode::CbcDecrypt(&mut previous) } else { Mode::CbcEncrypt(&mut previous) };
        run(mode, key, (input, from), count, (output, to))?;
        chain.set_head(previous).map(|()| count)
    })
}

/// `stream` is the last block of the key stream, of which `used` bytes are spent. Gives the new value of that number.
pub extern "C" fn aes_counter(
    _: Caller,
    key: Array,
    counter: Array,
    stream: Array,
    used: i32,
    input: Array,
    from: i32,
    count: i32,
    output: Array,
    to: i32,
) -> Answer {
    let spend = |bytes: &mut [u8], stream: &[u8]| bytes.iter_mut().zip(stream).for_each(|(byte, key)| *byte ^= key);
    Answer::of(|| {
        let (mut next, mut last): (Block, Block) = (counter.head()?, stream.head()?);
        let mut used = usize::try_from(used).ok()?.min(BLOCK_SIZE);
        let (schedule, bytes) = prepare(key, (input, from), count, (output, to))?;
        let (start, rest) = bytes.split_at_mut(bytes.len().min(BLOCK_SIZE - used));
        spend(start, &last[used..]);
        used += start.len();
        let (blocks, end) = rest.as_chunks_mut();
        if !blocks.is_empty() {
            aes::apply(schedule, Mode::Counter(&mut next), blocks);
        }
        if !end.is_empty() {
            (last, used) = ([0; BLOCK_SIZE], end.len());
            aes::apply(schedule, Mode::Counter(&mut next), std::slice::from_mut(&mut last));
            spend(end, &last);
        }
        counter.set_head(next).and(stream.set_head(last)).map(|()| used as i32)
    })
}

pub extern "C" fn ghash(_: Caller, input: Array, from: i32, blocks: i32, state: Array, key: Array) -> Answer {
    let join = |[high, low]: [u64; 2]| u128::from(high) << 64 | u128::from(low);
    Answer::done(|| {
        let bytes = input.range::<u8>(from, blocks.checked_mul(BLOCK_SIZE as i32)?).filter(|_| state != key)?;
        let hash = ghash::update(join(state.head()?), join(key.head()?), bytes.as_chunks().0);
        state.set_head([(hash >> 64) as u64, hash as u64])
    })
}

/// Gives the number of bytes of key stream that it has made.
pub extern "C" fn chacha20(_: Caller, state: Array, stream: Array) -> Answer {
    /// Four blocks fill the vectors, and more would be wasted on short messages.
    const SIZE: i32 = 256;
    Answer::of(|| {
        let words = state.head()?;
        chacha20::key_stream(&words, stream.output::<u8>(0, SIZE, &[])?.as_chunks_mut().0).map(|()| SIZE)
    })
}

pub extern "C" fn poly1305(_: Caller, input: Array, from: i32, count: i32, accumulator: Array, key: Array) -> Answer {
    Answer::done(|| {
        let blocks = input.range::<u8>(from, count).filter(|_| count <= MOST_BYTES)?.as_chunks().0;
        accumulator.set_head(poly1305::update(accumulator.head()?, key.head()?, blocks))
    })
}
