//! The inner loops of `BigInteger`, and of the arithmetic of elliptic curves.
#![forbid(unsafe_code)]

use rjvm_routines::{big_integer, p256};

use super::{Answer, Array, Caller};

/// The first digits of an array, if there is at least one.
fn number(array: Array<'_>, count: i32) -> Option<&[u32]> {
    array.range(0, count).filter(|digits| !digits.is_empty())
}

pub extern "C" fn multiply(_: Caller, x: Array, x_count: i32, y: Array, y_count: i32, z: Array) -> Answer {
    Answer::done(|| {
        let result = z.output(0, x_count.checked_add(y_count)?, &[x, y])?;
        big_integer::multiply(number(x, x_count)?, number(y, y_count)?, result);
        Some(())
    })
}

pub extern "C" fn montgomery_multiply(
    _: Caller,
    x: Array,
    y: Array,
    modulus: Array,
    count: i32,
    inverse: u64,
    z: Array,
) -> Answer {
    Answer::done(|| {
        let result = z.output(0, count, &[x, y, modulus]).filter(|_| count % 2 == 0)?;
        big_integer::montgomery_multiply(
            number(x, count)?,
            number(y, count)?,
            number(modulus, count)?,
            inverse,
            result,
        );
        Some(())
    })
}

/// Adds to the digits of `sum` that end `offset` digits before its end, and gives the carry.
pub extern "C" fn multiply_add(_: Caller, sum: Array, x: Array, offset: i32, count: i32, factor: u32) -> Answer {
    Answer::of(|| {
        let from = (sum.all::<u32>()?.len() as i32).checked_sub(offset)?.checked_sub(count)?;
        Some(big_integer::multiply_add(sum.output(from, count, &[x])?, x.range(0, count)?, factor) as i32)
    })
}

pub extern "C" fn shift_left(_: Caller, result: Array, x: Array, to: i32, distance: u32, count: i32) -> Answer {
    Answer::done(|| {
        let output = result.output(to, count, &[x]).filter(|_| (1..32).contains(&distance))?;
        big_integer::shift_left(x.range(0, count.checked_add(1)?)?, output, distance);
        Some(())
    })
}

pub extern "C" fn multiply_p256(_: Caller, x: Array, y: Array, result: Array) -> Answer {
    Answer::done(|| result.set_head(p256::multiply(&x.head()?, &y.head()?)))
}
