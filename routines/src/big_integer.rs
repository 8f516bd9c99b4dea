//! The inner loops of `BigInteger`. Its digits have 32 bits, the highest first. Products are computed in *limbs*, which
//! have 64 bits, the lowest first.

use crate::vector::{in_bulk, widest};

/// Up to this many digits, converting them or choosing vectors takes longer than doing without.
const FEW_DIGITS: usize = 10;

/// Two digits make each limb. `limbs` has room for them all.
#[inline(always)]
fn to_limbs(digits: &[u32], limbs: &mut [u64]) {
    let (odd, pairs) = digits.as_rchunks::<2>();
    for (limb, &[high, low]) in limbs.iter_mut().zip(pairs.iter().rev()) {
        *limb = u64::from(high) << 32 | u64::from(low);
    }
    if let [top] = *odd {
        limbs[pairs.len()] = top.into();
    }
}

/// Stores as many low digits as there is room for.
#[inline(always)]
fn to_digits(limbs: &[u64], digits: &mut [u32]) {
    let (odd, pairs) = digits.as_rchunks_mut::<2>();
    for (pair, &limb) in pairs.iter_mut().rev().zip(limbs) {
        *pair = [(limb >> 32) as u32, limb as u32];
    }
    if let [top] = odd {
        *top = limbs[pairs.len()] as u32;
    }
}

/// Gives `work` this many limbs of zeros, which are on the stack unless they are very many.
#[inline(always)]
fn with_scratch(count: usize, work: impl FnOnce(&mut [u64])) {
    let (mut few, mut more, mut many);
    work(match count {
        ..=32 => {
            few = [0; 32];
            &mut few[..count]
        }
        33..=192 => {
            more = [0; 192];
            &mut more[..count]
        }
        _ => {
            many = vec![0; count];
            &mut many
        }
    });
}

/// Adds `factor` times `number` to as many limbs of `sum`, and returns the carry.
#[inline(always)]
fn add_multiple(sum: &mut [u64], number: &[u64], factor: u64) -> u64 {
    let (mut carry, sum) = (0, &mut sum[..number.len()]);
    let times = |limb: u64| limb.carrying_mul(factor, 0);
    let ((sum_blocks, sum_rest), (blocks, rest)) = (sum.as_chunks_mut::<4>(), number.as_chunks::<4>());
    for (sum, block) in sum_blocks.iter_mut().zip(blocks) {
        // The products of a block, and then its sums, each make one unbroken chain of carries.
        let [(l0, h0), (l1, h1), (l2, h2), (l3, h3)] =
            [times(block[0]), times(block[1]), times(block[2]), times(block[3])];
        let (t0, flag) = l0.carrying_add(sum[0], false);
        let (t1, flag) = l1.carrying_add(sum[1], flag);
        let (t2, flag) = l2.carrying_add(sum[2], flag);
        let (t3, flag) = l3.carrying_add(sum[3], flag);
        let (top, _) = h3.carrying_add(0, flag);
        let (t0, flag) = t0.carrying_add(carry, false);
        let (t1, flag) = t1.carrying_add(h0, flag);
        let (t2, flag) = t2.carrying_add(h1, flag);
        let (t3, flag) = t3.carrying_add(h2, flag);
        (*sum, carry) = ([t0, t1, t2, t3], top.carrying_add(0, flag).0);
    }
    for (sum, &limb) in sum_rest.iter_mut().zip(rest) {
        (*sum, carry) = limb.carrying_mul_add(factor, *sum, carry);
    }
    carry
}

/// `result` starts as zeros, and has as many limbs as both factors together.
#[inline(always)]
fn product(a: &[u64], b: &[u64], result: &mut [u64]) {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    for (rank, &limb) in short.iter().enumerate() {
        result[rank + long.len()] = add_multiple(&mut result[rank..], long, limb);
    }
}

/// Like `product`. The product of two different limbs occurs twice, so it is computed once and doubled.
#[inline(always)]
fn square(a: &[u64], result: &mut [u64]) {
    for (rank, &limb) in a.iter().enumerate() {
        result[rank + a.len()] = add_multiple(&mut result[2 * rank + 1..], &a[rank + 1..], limb);
    }
    let (mut shifted_out, mut carry) = (0, false);
    for (pair, &limb) in result.as_chunks_mut::<2>().0.iter_mut().zip(a) {
        let mixed = u128::from(pair[1]) << 64 | u128::from(pair[0]);
        let sum;
        (sum, carry) = (mixed << 1 | shifted_out).carrying_add(u128::from(limb) * u128::from(limb), carry);
        (*pair, shifted_out) = ([sum as u64, (sum >> 64) as u64], mixed >> 127);
    }
}

/// Multiplies two numbers into `wide`. `scratch` has as many limbs as that.
#[inline(always)]
fn product_of_digits(x: &[u32], y: &[u32], scratch: &mut [u64], wide: &mut [u64]) {
    let (a, b) = scratch.split_at_mut(x.len().div_ceil(2));
    to_limbs(x, a);
    if std::ptr::eq(x, y) {
        return square(a, wide);
    }
    to_limbs(y, b);
    product(a, b, wide);
}

/// `result = x * y`. It has as many digits as both factors together.
pub fn multiply(x: &[u32], y: &[u32], result: &mut [u32]) {
    if result.len() <= FEW_DIGITS {
        result.fill(0);
        for (rank, &digit) in y.iter().enumerate().rev() {
            result[rank] = multiply_add(&mut result[rank + 1..][..x.len()], x, digit);
        }
        return;
    }
    let width = x.len().div_ceil(2) + y.len().div_ceil(2);
    widest(
        #[inline(always)]
        || {
            with_scratch(
                2 * width,
                #[inline(always)]
                |scratch| {
                    let (scratch, wide) = scratch.split_at_mut(width);
                    product_of_digits(x, y, scratch, wide);
                    to_digits(wide, result);
                },
            )
        },
    );
}

/// `result = x * y / R mod modulus`. All four have the same even number of digits, R is two to their width, and
/// `inverse` is `-1 / modulus` in 64 bits.
pub fn montgomery_multiply(x: &[u32], y: &[u32], modulus: &[u32], inverse: u64, result: &mut [u32]) {
    let width = modulus.len() / 2;
    widest(
        #[inline(always)]
        || {
            with_scratch(
                4 * width,
                #[inline(always)]
                |scratch| {
                    let (scratch, wide) = scratch.split_at_mut(2 * width);
                    product_of_digits(x, y, scratch, wide);
                    let (limbs, reduced) = scratch.split_at_mut(width);
                    to_limbs(modulus, limbs);
                    reduce(wide, limbs, inverse, reduced);
                    to_digits(reduced, result);
                },
            )
        },
    );
}

#[inline(always)]
fn reduce(wide: &mut [u64], modulus: &[u64], inverse: u64, result: &mut [u64]) {
    let (width, mut overflow, mut borrow) = (modulus.len(), false, false);
    // Each multiple of the modulus clears the lowest limb that is left.
    for rank in 0..width {
        let factor = wide[rank].wrapping_mul(inverse);
        let carry = add_multiple(&mut wide[rank..], modulus, factor);
        (wide[rank + width], overflow) = wide[rank + width].carrying_add(carry, overflow);
    }
    let rest = &wide[width..];
    for rank in 0..width {
        (result[rank], borrow) = rest[rank].borrowing_sub(modulus[rank], borrow);
    }
    // The optimiser must not see that the mask is all ones or zero, or it might branch on it.
    let was_below = std::hint::black_box(u64::from(borrow & !overflow).wrapping_neg());
    for (limb, &unreduced) in result.iter_mut().zip(rest) {
        *limb = unreduced & was_below | *limb & !was_below;
    }
}

/// Adds `factor` times `number` to `sum`, which has as many digits, and returns the carry.
#[inline]
pub fn multiply_add(sum: &mut [u32], number: &[u32], factor: u32) -> u32 {
    let join = |[high, low]: [u32; 2]| u64::from(high) << 32 | u64::from(low);
    let ((odd_sum, sum_pairs), (odd, pairs)) = (sum.as_rchunks_mut::<2>(), number.as_rchunks::<2>());
    let mut carry = 0;
    for (sum, &pair) in sum_pairs.iter_mut().rev().zip(pairs.iter().rev()) {
        let low;
        (low, carry) = join(pair).carrying_mul_add(factor.into(), join(*sum), carry);
        *sum = [(low >> 32) as u32, low as u32];
    }
    let mut carry = carry as u32;
    if let ([sum], [digit]) = (odd_sum, odd) {
        (*sum, carry) = digit.carrying_mul_add(factor, *sum, carry);
    }
    carry
}

/// Each digit of `result` is that of `digits` shifted left, and filled from the next. `distance` is from 1 to 31.
pub fn shift_left(digits: &[u32], result: &mut [u32], distance: u32) {
    #[inline(always)]
    fn shift(digits: &[u32], result: &mut [u32], distance: u32) {
        for ((target, &high), &low) in result.iter_mut().zip(digits).zip(digits.get(1..).unwrap_or_default()) {
            *target = high << distance | low >> (32 - distance);
        }
    }
    if digits.len() <= FEW_DIGITS {
        shift(digits, result, distance);
    } else {
        in_bulk(
            #[inline(always)]
            || shift(digits, result, distance),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::{multiply, multiply_add};

    #[test]
    fn products_and_squares_agree_with_long_multiplication() {
        for count in 1..40 {
            for x in [
                vec![u32::MAX; count],
                crate::noise(count, count).iter().map(|&it| u32::from(it) * 0x0101_0101).collect(),
            ] {
                for y in [&x[..], &x[count / 3..]] {
                    let (mut result, mut expected) = (vec![0; count + y.len()], vec![0; count + y.len()]);
                    multiply(&x, y, &mut result);
                    for (rank, &digit) in y.iter().enumerate().rev() {
                        expected[rank] = multiply_add(&mut expected[rank + 1..rank + 1 + count], &x, digit);
                    }
                    assert_eq!(result, expected);
                }
            }
        }
    }
}
