//! Leaf functions: the Rust functions that compiled code calls directly. None can collect, block or throw, so a call of
//! one is no safepoint and needs no frame state.
//!
//! Each is declared once, in the table here, which both the optimiser and the lowering read.

mod arrays;
mod big_integer;
mod ciphers;
mod copies;
mod digests;
mod encodings;
mod operands;
mod services;
mod text;

use std::sync::atomic::{AtomicU32, Ordering};

pub use self::arrays::element_code;
pub use self::encodings::Checksum;
pub use self::operands::Answer;
use self::operands::Array;
use crate::class::Class;
use crate::code::{Binary, Function, Kind};
use crate::heap::Ref;
use crate::thread::{Thread, ThreadState, monitor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    /// Reads arrays.
    Reads,
    WritesArrays,
    /// No load is reused across it.
    WritesEverything,
    /// Changes only what compiled code never loads.
    Hidden,
}

macro_rules! leaves {
    ($($name:ident($function:path): $effect:ident;)*) => {
        /// The function takes the thread's state, then the node's arguments.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Leaf { $($name,)* }

        impl Leaf {
            pub const ALL: &[Leaf] = &[$(Leaf::$name),*];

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
    Power(power): None;
    Elementary(elementary): None;
    Chance(chance): Hidden;
    IgnoresExceptions(ignores_exceptions): Hidden;
    Pause(pause): WritesEverything;
    IsSubtype(is_subtype): None;
    TryEnter(try_enter): Hidden;
    TryExit(try_exit): Hidden;
    IdentityHash(identity_hash): Hidden;
    WeakLoad(weak_load): Hidden;
    TryArrayCopy(copies::try_array_copy): WritesArrays;
    CloneElements(copies::try_array_copy): WritesArrays;
    MoveBytes(copies::move_bytes): WritesArrays;
    TryCopyToNew(copies::try_copy_to_new): WritesArrays;
    MoveBytesToNew(copies::move_bytes_to_new): WritesArrays;
    WidenBytes(copies::widen_bytes): WritesArrays;
    NarrowToAscii(copies::narrow_chars::<0x7f>): WritesArrays;
    NarrowToLatin1(copies::narrow_chars::<0xff>): WritesArrays;
    ZeroNewArray(copies::zero_new_array): WritesArrays;
    Modifiers(services::modifiers): Hidden;
    TryClone(services::try_clone): WritesEverything;
    TryAllocate(services::try_allocate): WritesEverything;
    TryNotify(services::try_notify): Hidden;
    HoldsLock(services::holds_lock): Hidden;
    SetCurrentThread(services::set_current_thread): Hidden;
    SetScopedValues(services::set_scoped_values): Hidden;
    NanoTime(services::nano_time): WritesEverything;
    CurrentTimeMillis(services::current_time_millis): WritesEverything;
    AllocateMemory(services::allocate_memory): Hidden;
    FreeMemory(services::free_memory): Hidden;
    TryCopyMemory(services::try_copy_memory): WritesArrays;
    TrySetMemory(services::try_set_memory): WritesArrays;
    Mismatch(mismatch): Reads;
    CompressBits(compress_bits): None;
    ExpandBits(expand_bits): None;
    HashRange(arrays::hash_range): Reads;
    SortInts(arrays::sort_ints): WritesArrays;
    SortLongs(arrays::sort_longs): WritesArrays;
    SortFloats(arrays::sort_floats): WritesArrays;
    SortDoubles(arrays::sort_doubles): WritesArrays;
    Multiply(big_integer::multiply): WritesArrays;
    MontgomeryMultiply(big_integer::montgomery_multiply): WritesArrays;
    MultiplyAdd(big_integer::multiply_add): WritesArrays;
    ShiftDigits(big_integer::shift_left): WritesArrays;
    MultiplyP256(big_integer::multiply_p256): WritesArrays;
    AesEncrypt(ciphers::aes_ecb::<false>): WritesArrays;
    AesDecrypt(ciphers::aes_ecb::<true>): WritesArrays;
    CbcEncrypt(ciphers::aes_cbc::<false>): WritesArrays;
    CbcDecrypt(ciphers::aes_cbc::<true>): WritesArrays;
    AesCounter(ciphers::aes_counter): WritesArrays;
    Ghash(ciphers::ghash): WritesArrays;
    ChaCha20(ciphers::chacha20): WritesArrays;
    Poly1305(ciphers::poly1305): WritesArrays;
    Md5(digests::md5): WritesArrays;
    Sha1(digests::sha1): WritesArrays;
    Sha256(digests::sha256): WritesArrays;
    Sha512(digests::sha512): WritesArrays;
    Keccak(digests::keccak): WritesArrays;
    ChecksumArray(encodings::checksum_array): Reads;
    ChecksumMemory(encodings::checksum_memory): Reads;
    Crc32OfByte(encodings::crc32_of_byte): None;
    EncodeBase64(encodings::encode_base64): WritesArrays;
    DecodeBase64(encodings::decode_base64): WritesArrays;
    IndexOfByte(text::index_of_byte): Reads;
    IndexOfBytes(text::index_of_bytes): Reads;
    IndexOfChar(text::index_of_char): Reads;
    IndexOfChars(text::index_of_chars): Reads;
    IndexOfBytesInChars(text::index_of_bytes_in_chars): Reads;
    HashBytes(text::hash_bytes): Reads;
    HashChars(text::hash_chars): Reads;
    CountPositives(text::count_positives): Reads;
    CompareBytes(text::compare_bytes): Reads;
    CompareChars(text::compare_chars): Reads;
    CompareBytesWithChars(text::compare_bytes_with_chars): Reads;
    Narrow(text::narrow): WritesArrays;
    Widen(text::widen): WritesArrays;
    CopyChars(text::copy_chars): WritesArrays;
}

/// The thread's state as compiled code passes it, in the pinned register.
#[repr(transparent)]
pub struct Caller(*const ThreadState);

impl Caller {
    fn thread<'s>(self) -> Thread<'s> {
        // SAFETY: compiled code runs on the thread that owns the state, and holds no `Ref`.
        unsafe { Thread::from_state(self.0) }
    }
}

extern "C" fn remainder(_: Caller, dividend: f64, divisor: f64) -> f64 {
    dividend % divisor
}

extern "C" fn power(_: Caller, base: f64, exponent: f64) -> f64 {
    Binary::Power.apply(Kind::Double, base.to_bits(), exponent.to_bits()).map_or(f64::NAN, f64::from_bits)
}

extern "C" fn elementary(_: Caller, function: u32, x: f64) -> f64 {
    Function::ALL[function as usize].apply(x)
}

extern "C" fn compress_bits(_: Caller, bits: u64, mask: u64) -> u64 {
    rjvm_routines::bits::compress(bits, mask)
}

extern "C" fn expand_bits(_: Caller, bits: u64, mask: u64) -> u64 {
    rjvm_routines::bits::expand(bits, mask)
}

/// Returns zero once in 251 calls. The stress option that deoptimises often makes the code do so on a zero.
extern "C" fn chance(_: Caller) -> i32 {
    static CALLS: AtomicU32 = AtomicU32::new(1);
    (CALLS.fetch_add(1, Ordering::Relaxed) % 251) as i32
}

/// Whether no debugger wants to hear of the thread's exceptions.
extern "C" fn ignores_exceptions(caller: Caller) -> i32 {
    (!caller.thread().state().traces(crate::thread::Traced::EXCEPTIONS)).into()
}

/// `Thread.onSpinWait`.
extern "C" fn pause(_: Caller) -> i32 {
    std::hint::spin_loop();
    0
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

/// The slow path of the weak-load barrier, for an `object` that has been loaded from the address `slot` in `holder`.
extern "C" fn weak_load<'t>(_: Caller, holder: Ref<'t>, slot: usize, object: Option<Ref<'t>>) -> Option<Ref<'t>> {
    holder.taken_from(slot - holder.address(), object)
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
    rjvm_routines::text::mismatch(first, second).map_or(-1, |index| index as i64)
}
