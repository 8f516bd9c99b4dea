//! Changes the byte order of numbers in bulk.

use crate::vector::widest;

/// Reverses the bytes of each element of `size` bytes, which is 2, 4 or 8.
pub fn swap_each(bytes: &mut [u8], size: usize) {
    #[inline(always)]
    fn swap<const SIZE: usize>(bytes: &mut [u8], swapped: impl Fn([u8; SIZE]) -> [u8; SIZE]) {
        for element in bytes.as_chunks_mut::<SIZE>().0 {
            *element = swapped(*element);
        }
    }
    // Rust's compiler makes shuffles of whole vectors from swaps of numbers, but not from the reversal of arrays.
    widest(
        #[inline(always)]
        || match size {
            2 => swap(bytes, |element| u16::from_be_bytes(element).to_le_bytes()),
            4 => swap(bytes, |element| u32::from_be_bytes(element).to_le_bytes()),
            _ => swap(bytes, |element| u64::from_be_bytes(element).to_le_bytes()),
        },
    );
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_element_is_reversed() {
        for size in [2, 4, 8] {
            for count in [0, 1, 3, 17, 100] {
                let mut bytes = crate::noise(count, size * count);
                let expected: Vec<u8> = bytes.chunks(size).flat_map(|element| element.iter().rev().copied()).collect();
                super::swap_each(&mut bytes, size);
                assert_eq!(bytes, expected);
            }
        }
    }
}
