//! What the executable does to start with few page faults and little resident memory. A program that embeds the VM
//! decides such things for itself.

use std::ops::Range;

use crate::heap::c_allocator;
use crate::heap::huge_pages::{self, HUGE_PAGE};

/// How much address space the allocator takes at a time.
const ARENA_STRETCH: usize = 8 << 20;

/// The same for the main thread, which loads most classes.
const MAIN_STRETCH: usize = 60 << 20;

/// To be called just before the main thread is started. Beyond its padding, glibc grows a thread's arena by one system
/// call for each page.
pub fn pad_main_arena() {
    c_allocator::pad_next_arena(MAIN_STRETCH as i32);
}

/// Has the calling thread's allocations come from huge pages, after those that a small program makes. Fewer faults
/// and fewer misses in the processor's table of pages take 5% off an application's start. Returns the addresses that every
/// start is going to use.
pub fn move_to_huge_pages() -> Range<usize> {
    const SMALL_PART: usize = 3 << 20;
    const USED_BY_EVERY_START: usize = 512 << 10;
    let leak = |size| std::hint::black_box(Box::leak(Box::<[u8]>::new_uninit_slice(size))).as_ptr_range().end.addr();
    // What lies before the small part is skipped, by leaking an allocation that is never touched.
    let top = leak(16 << 10);
    let start = (top + SMALL_PART).next_multiple_of(HUGE_PAGE);
    huge_pages::prefer_until_slow(start..start + MAIN_STRETCH - SMALL_PART - HUGE_PAGE);
    leak(start - SMALL_PART - top);
    c_allocator::pad_arenas(ARENA_STRETCH as i32);
    start - SMALL_PART..start - SMALL_PART + USED_BY_EVERY_START
}

/// Unmaps the pages of the executable's table of relocations, which the dynamic loader has read and nothing reads again.
/// A packed table would be smaller still, but needs glibc 2.36.
pub fn release_relocations() {
    /// A multiple of every size of page.
    const ALIGNMENT: usize = 64 << 10;
    let Some(table) = relocations() else { return };
    let (start, end) = (table.start.next_multiple_of(ALIGNMENT), table.end / ALIGNMENT * ALIGNMENT);
    if start < end {
        // SAFETY: the pages are read-only and come from a file, so they would read the same afterwards.
        unsafe { libc::madvise(start as _, end - start, libc::MADV_DONTNEED) };
    }
}

fn relocations() -> Option<Range<usize>> {
    const END: usize = 0;
    const DT_RELA: usize = 7;
    const DT_RELASZ: usize = 8;
    unsafe extern "C" {
        /// The linker's name for the first of the executable's tags and values for the dynamic loader.
        static _DYNAMIC: [usize; 2];
    }
    // SAFETY: no entry is read after the one that ends the section.
    let entry = |index| unsafe { (&raw const _DYNAMIC).add(index).read() };
    let value = |wanted| (0..).map(entry).take_while(|&[tag, _]| tag != END).find(|&[tag, _]| tag == wanted);
    // glibc has turned the table's offset into its address.
    let ([_, start], [_, size]) = (value(DT_RELA)?, value(DT_RELASZ)?);
    // SAFETY: `getauxval` has no precondition.
    let program_headers = unsafe { libc::getauxval(libc::AT_PHDR) } as usize;
    (program_headers < start && start + size < (&raw const _DYNAMIC).addr()).then_some(start..start + size)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_table_is_found_and_reads_the_same_afterwards() {
        let table = super::relocations().unwrap();
        // SAFETY: the table is mapped for as long as the executable is.
        let read = || unsafe { std::slice::from_raw_parts(table.start as *const u8, table.len()) }.to_vec();
        let before = read();
        super::release_relocations();
        assert!(!before.is_empty() && before == read());
    }
}
