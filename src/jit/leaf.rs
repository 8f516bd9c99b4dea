//! The Rust functions that compiled code calls directly. None can collect, block or throw.
//!
//! Each is declared once, here; the compiler and the lowering both read this table.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::class::{self, Class};
use crate::heap::Ref;
use crate::thread::{Thread, ThreadState, monitor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    /// Reads arrays.
    Reads,
    WritesArrays,
    /// Changes only what compiled code never loads.
    Hidden,
}

macro_rules! leaves {
    ($($name:ident($function:path): $effect:ident;)*) => {
        /// The function takes the thread's state, then the node's arguments.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Leaf { $($name,)* }

        impl Leaf {
            pub fn effect(self) -> Effect {
                match self { $(Leaf::$name => Effect::$effect,)* }
            }

            pub fn address(self) -> usize {
                match self { $(Leaf::$name => $function as *const () as usize,)* }
            }
        }
    };
}

leaves! {
    Remainder(remainder): None;
    Chance(chance): Hidden;
    IsSubtype(is_subtype): None;
    TryEnter(try_enter): Hidden;
    TryExit(try_exit): Hidden;
    IdentityHash(identity_hash): Hidden;
    TryArrayCopy(try_array_copy): WritesArrays;
    Mismatch(mismatch): Reads;
    IndexOfByte(index_of_byte): Reads;
    IndexOfBytes(index_of_bytes): Reads;
    HashBytes(hash_bytes): Reads;
    HasNegatives(has_negatives): Reads;
}

/// The thread's state as compiled code passes it, in the pinned register.
#[repr(transparent)]
struct Caller(*const ThreadState);

impl Caller {
    fn thread(self) -> Thread {
        // SAFETY: compiled code runs on the thread that owns the state, and holds no `Ref`.
        unsafe { Thread::from_state(self.0) }
    }
}

extern "C" fn remainder(_: Caller, dividend: f64, divisor: f64) -> f64 {
    dividend % divisor
}

/// Zero now and then.
extern "C" fn chance(_: Caller) -> i32 {
    static CALLS: AtomicU32 = AtomicU32::new(1);
    (CALLS.fetch_add(1, Ordering::Relaxed) % 251) as i32
}

extern "C" fn is_subtype(_: Caller, class: u32, supertype: u32) -> i32 {
    // SAFETY: both are the addresses of classes.
    unsafe { Class::from_address(class).is_subtype_of(Class::from_address(supertype)) }.into()
}

extern "C" fn try_enter(caller: Caller, object: Ref<'_>) -> i32 {
    monitor::try_enter(&caller.thread(), object).into()
}

extern "C" fn try_exit(caller: Caller, object: Ref<'_>) -> i32 {
    monitor::try_exit(&caller.thread(), object).into()
}

extern "C" fn identity_hash(caller: Caller, object: Option<Ref<'_>>) -> i32 {
    object.map_or(0, |object| caller.thread().identity_hash(object))
}

/// `System.arraycopy` where it cannot fail. Otherwise zero, and nothing is copied.
extern "C" fn try_array_copy(
    _: Caller,
    source: Option<Ref<'_>>,
    from: i32,
    target: Option<Ref<'_>>,
    to: i32,
    count: i32,
) -> i32 {
    source.zip(target).is_some_and(|(source, target)| class::try_array_copy(source, from, target, to, count)).into()
}

/// The first of `count` bytes at which two ranges differ, or -1. Each is a base, which may be null, plus an offset.
extern "C" fn mismatch(_: Caller, first: usize, from: usize, second: usize, to: usize, count: usize) -> i64 {
    let (first, second) = (first.wrapping_add(from) as *const u8, second.wrapping_add(to) as *const u8);
    if count == 0 {
        return -1;
    }
    // SAFETY: the intrinsics that call this have, or stand for methods whose callers have, checked both ranges.
    let (first, second) =
        unsafe { (std::slice::from_raw_parts(first, count), std::slice::from_raw_parts(second, count)) };
    let word = |bytes: &[u8], at: usize| bytes[at..].first_chunk().map_or(0, |chunk| u64::from_le_bytes(*chunk));
    if count < 8 {
        return first.iter().zip(second).position(|(a, b)| a != b).map_or(-1, |index| index as i64);
    }
    let blocks = first.as_chunks::<32>().0.iter().zip(second.as_chunks::<32>().0);
    let skipped = blocks.take_while(|(a, b)| a == b).count() * 32;
    let differing = (skipped..count).step_by(8).map(|at| at.min(count - 8)).find_map(|at| {
        let difference = word(first, at) ^ word(second, at);
        (difference != 0).then(|| at + difference.trailing_zeros() as usize / 8)
    });
    differing.map_or(-1, |index| index as i64)
}

/// The part of a byte array from `from` up to `to`, cut to its bounds.
fn bytes(array: Ref<'_>, from: i32, to: i32) -> &[u8] {
    let all = array.elements::<u8>();
    all.get(from.max(0) as usize..all.len().min(to.max(0) as usize)).unwrap_or_default()
}

extern "C" fn index_of_byte(_: Caller, array: Ref<'_>, wanted: i32, from: i32) -> i32 {
    let found = u8::try_from(wanted).ok().and_then(|wanted| memchr::memchr(wanted, bytes(array, from, i32::MAX)));
    found.map_or(-1, |index| index as i32 + from.max(0))
}

extern "C" fn index_of_bytes(_: Caller, array: Ref<'_>, end: i32, wanted: Ref<'_>, count: i32, from: i32) -> i32 {
    let (text, wanted) = (bytes(array, from, end), bytes(wanted, 0, count));
    let found = match wanted.first() {
        Some(&first) if text.len() < 256 => memchr::memchr_iter(first, text).find(|&at| text[at..].starts_with(wanted)),
        _ => memchr::memmem::find(text, wanted),
    };
    found.map_or(-1, |index| index as i32 + from.max(0))
}

/// The polynomial hash of strings, over unsigned bytes.
extern "C" fn hash_bytes(_: Caller, array: Ref<'_>) -> u32 {
    let step = |hash: u32, &byte: &u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    // Each block's own hash does not wait for those before it.
    let (blocks, rest) = array.elements::<u8>().as_chunks::<4>();
    let hash = blocks
        .iter()
        .fold(0u32, |hash, block| hash.wrapping_mul(31u32.pow(4)).wrapping_add(block.iter().fold(0, step)));
    rest.iter().fold(hash, step)
}

extern "C" fn has_negatives(_: Caller, array: Ref<'_>, from: i32, count: i32) -> i32 {
    (!bytes(array, from, from.saturating_add(count)).is_ascii()).into()
}
