//! The addresses of continuations' stacks, and the system calls that put memory behind them.
//!
//! A continuation keeps its addresses for life, because Rust's frames and compiled frames point into its stacks. But
//! while it is frozen nothing is mapped there, so it counts against no limit of the process. The kernel must not give
//! those addresses to anyone else meanwhile. They are therefore taken from the middle of the gap between the Java heap
//! and the libraries, which spans terabytes, and which the kernel comes to only when all that lies above is full.

use std::io;
use std::ops::Range;

use crate::heap::address_space::HEAP;

/// What one page table maps on the usual systems. A place is made of whole such blocks, so that unmapping it frees its
/// tables too.
pub(super) const BLOCK: usize = 2 << 20;

/// The addresses that continuations may have. An eighth of the gap is left at each end for the neighbours to grow into.
pub(super) fn range() -> Range<usize> {
    let on_stack = 0u8;
    let neighbours = [range as *const () as usize, libc::mmap as *const () as usize, (&raw const on_stack).addr()];
    // An executable that is not position-independent lies below the heap.
    let gap_end = neighbours.into_iter().filter(|&address| address > HEAP.end).min().unwrap_or(HEAP.end);
    let margin = (gap_end - HEAP.end) / 8;
    (HEAP.end + margin).next_multiple_of(BLOCK)..gap_end - margin
}

/// Puts zeroed memory at `range`. Fails with `AlreadyExists` if something is mapped there.
pub(super) fn map(range: Range<usize>) -> io::Result<()> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
    let (wanted, protection) = (range.start as *mut libc::c_void, libc::PROT_READ | libc::PROT_WRITE);
    // SAFETY: `MAP_FIXED_NOREPLACE` replaces no mapping, the advice changes no content, and what is unmapped is new.
    unsafe {
        let start = libc::mmap(wanted, range.len(), protection, flags | libc::MAP_FIXED_NOREPLACE, -1, 0);
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        // A kernel that does not know the flag takes the address as a hint.
        if start != wanted {
            libc::munmap(start, range.len());
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        libc::madvise(start, range.len(), libc::MADV_NOHUGEPAGE);
    }
    Ok(())
}

/// False if the memory stays mapped, as it does when the process may have no more mappings and this would split one.
///
/// # Safety
/// Nothing uses what is mapped in `range`.
pub(super) unsafe fn unmap(range: Range<usize>) -> bool {
    // SAFETY: the caller's promise.
    unsafe { libc::munmap(range.start as _, range.len()) == 0 }
}
