//! The fixed map of the low address space.
//!
//! Everything but the heap lies below 2 GB, so that its addresses fit an instruction's 32-bit operand. The first
//! gigabyte may hold the C heap of a program that embeds the VM and is not position-independent, so it is the last to
//! be used.

use std::ops::Range;

/// The range that is used once [`CLASSES`] or [`CELLS`] is full. Classes fill it upwards and root cells downwards, and
/// a part belongs to whichever maps it first.
pub const OVERFLOW: Range<usize> = 0x0100_0000..0x3c00_0000;
/// One byte for each card of the address space below the end of [`HEAP`].
pub const CARDS: Range<usize> = 0x3c00_0000..0x4c00_0000;
/// Root cells.
pub const CELLS: Range<usize> = 0x4c00_0000..0x5800_0000;
/// Compiled code.
pub const CODE: Range<usize> = 0x5800_0000..0x6000_0000;
/// Classes and their methods.
pub const CLASSES: Range<usize> = 0x6000_0000..0x8000_0000;
/// The largest heap: what a 32-bit reference reaches when objects are aligned to 32 bytes.
pub const HEAP: Range<usize> = 0x8000_0000..0x20_0000_0000;

/// Maps `range` as zeroed memory that costs nothing until it is touched.
pub fn reserve(range: Range<usize>, protection: libc::c_int) -> std::io::Result<()> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
    // SAFETY: MAP_FIXED_NOREPLACE never replaces a mapping that exists.
    let address = unsafe { libc::mmap(range.start as *mut libc::c_void, range.len(), protection, flags, -1, 0) };
    if address as usize == range.start { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}

/// Asks for all the pages of `range` at once, which costs less than a fault on each.
pub fn populate(range: Range<usize>) {
    // SAFETY: the advice changes no contents. A kernel before 5.14 refuses it, which does no harm.
    unsafe { libc::madvise(range.start as _, range.len(), libc::MADV_POPULATE_WRITE) };
}

/// Gives the pages of `range` back to the system. They read as zero afterwards, unless this returns false.
///
/// # Safety
/// `range` is page-aligned anonymous memory whose contents are no longer needed.
pub(super) unsafe fn discard(range: Range<usize>) -> bool {
    // SAFETY: the caller's promise.
    unsafe { libc::madvise(range.start as _, range.len(), libc::MADV_DONTNEED) == 0 }
}

pub fn page_size() -> usize {
    // SAFETY: `sysconf` has no precondition.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Gives the whole pages within `range` back to the system, and leaves them mapped.
///
/// # Safety
/// `range` is anonymous memory whose contents are no longer needed.
pub unsafe fn discard_within(range: Range<usize>) {
    let page = page_size();
    let pages = range.start.next_multiple_of(page)..range.end / page * page;
    if !pages.is_empty() {
        // SAFETY: the caller's promise.
        unsafe { discard(pages) };
    }
}

/// Sets every byte of `range`.
///
/// # Safety
/// `range` is writable, and nothing else uses it.
#[inline]
pub(super) unsafe fn fill(range: Range<usize>, byte: u8) {
    // SAFETY: the caller's promise.
    unsafe { (range.start as *mut u8).write_bytes(byte, range.len()) }
}
