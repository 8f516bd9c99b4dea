//! Copying bytes, without a slow case that the C library's `memmove` has.
//!
//! For long copies glibc uses `rep movsb`. On some AMD processors that takes ten times as long if the target lies just
//! after the source within its page. Arrays often lie like that: a buffer of 8 KB is followed by the header of the next.

const PAGE: usize = 4096;
/// The distances within a page below which the instruction is slow.
const NEAR: usize = 64;
/// The longest copy that glibc is certain to make with vectors.
const PIECE: usize = 2048;

/// Like `memmove`.
///
/// # Safety
/// `count` bytes can be read at `from`, and written at `to`.
#[inline(always)]
pub unsafe fn copy(from: *const u8, to: *mut u8, count: usize) {
    let distance = to.addr().wrapping_sub(from.addr());
    let is_slow = count > PIECE && distance >= count && (1..NEAR).contains(&(distance % PAGE));
    // SAFETY: the caller's promise.
    unsafe {
        if cfg!(target_arch = "x86_64") && is_slow {
            copy_in_pieces(from, to, count);
        } else {
            std::ptr::copy(from, to, count);
        }
    }
}

/// # Safety
/// As for [`copy`], and `to` does not lie within the source.
#[inline(never)]
unsafe fn copy_in_pieces(from: *const u8, to: *mut u8, count: usize) {
    for start in (0..count).step_by(PIECE) {
        // SAFETY: the piece lies within both ranges.
        unsafe { std::ptr::copy(from.add(start), to.add(start), PIECE.min(count - start)) };
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_copies_as_memmove_does() {
        for (from, to) in [(0, 16), (0, 4112), (0, 8200), (4080, 0), (8176, 0), (16, 0)] {
            for count in [0, 2048, 2049, 4096, 4113, 9000] {
                let mut bytes: Vec<u8> = (0..20_000).map(|index| (index % 251) as u8).collect();
                let mut expected = bytes.clone();
                expected.copy_within(from..from + count, to);
                let start = bytes.as_mut_ptr();
                // SAFETY: both ranges lie within the vector.
                unsafe { super::copy(start.add(from), start.add(to), count) };
                assert_eq!(bytes, expected, "{count} bytes from {from} to {to}");
            }
        }
    }
}
