//! The multiplications of `BigInteger`, in 64-bit limbs. Its own arrays hold 32-bit digits, the highest first.
#![forbid(unsafe_code)]

use smallvec::{SmallVec, smallvec};

use super::Caller;
use crate::heap::Ref;

/// The lowest first.
type Limbs = SmallVec<[u64; 72]>;

/// The number in the first `count` digits of an array, if it has that many.
fn read(array: Ref<'_>, count: i32) -> Option<Limbs> {
    let digits = array.elements::<u32>().get(..usize::try_from(count).ok().filter(|&count| count > 0)?)?;
    Some(digits.rchunks(2).map(|pair| pair.iter().fold(0, |limb, &digit| limb << 32 | u64::from(digit))).collect())
}

/// Stores the lowest `count` digits of a number at the start of an array, if it has room.
fn write(array: Ref<'_>, count: usize, limbs: &[u64]) -> Option<()> {
    let digit = |rank: usize| (limbs[rank / 2] >> (rank % 2 * 32)) as u32;
    let digits: SmallVec<[u32; 144]> = (0..count).rev().map(digit).collect();
    (count <= array.length() as usize).then(|| array.set_elements(0, &digits))
}

/// Adds `factor` times `number` to as many limbs of `sum`, and returns the carry.
fn add_multiple(sum: &mut [u64], number: &[u64], factor: u64) -> u64 {
    sum.iter_mut().zip(number).fold(0, |carry, (sum, &limb)| {
        let (low, high) = limb.carrying_mul_add(factor, *sum, carry);
        *sum = low;
        high
    })
}

fn product(a: &[u64], b: &[u64]) -> Limbs {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let mut result: Limbs = smallvec![0; a.len() + b.len()];
    for (rank, &limb) in short.iter().enumerate() {
        result[rank + long.len()] = add_multiple(&mut result[rank..], long, limb);
    }
    result
}

/// `z = x * y`. Zero if an array is too short, and then nothing is written.
pub extern "C" fn multiply(_: Caller, x: Ref<'_>, x_count: i32, y: Ref<'_>, y_count: i32, z: Ref<'_>) -> i32 {
    let attempt = || write(z, x_count as usize + y_count as usize, &product(&read(x, x_count)?, &read(y, y_count)?));
    (x_count > 0 && y_count > 0 && attempt().is_some()).into()
}

/// `result = a * b / R mod n`, where R is two to the width of `count` digits, an even number of them, and `inverse` is
/// `-1 / n` in 64 bits. Zero if an array is too short, and then nothing is written.
pub extern "C" fn montgomery_multiply(
    _: Caller,
    a: Ref<'_>,
    b: Ref<'_>,
    n: Ref<'_>,
    count: i32,
    inverse: u64,
    result: Ref<'_>,
) -> i32 {
    let attempt = || {
        let modulus = read(n, count).filter(|_| count % 2 == 0)?;
        let (mut wide, width, mut overflow) = (product(&read(a, count)?, &read(b, count)?), modulus.len(), false);
        // Each multiple of the modulus clears the lowest limb that is left.
        for rank in 0..width {
            let factor = wide[rank].wrapping_mul(inverse);
            let carry = add_multiple(&mut wide[rank..], &modulus, factor);
            (wide[rank + width], overflow) = wide[rank + width].carrying_add(carry, overflow);
        }
        let rest = &mut wide[width..];
        if overflow || rest.iter().rev().ge(modulus.iter().rev()) {
            let mut borrow = false;
            for (limb, &other) in rest.iter_mut().zip(&modulus) {
                (*limb, borrow) = limb.borrowing_sub(other, borrow);
            }
        }
        write(result, count as usize, rest)
    };
    attempt().is_some().into()
}
