//! The identity of this build of rjvm: the hash of its code that the linker leaves in an ELF note.

use std::slice;

use libc::{Elf64_Ehdr, Elf64_Phdr, PT_LOAD, PT_NOTE};

const NT_GNU_BUILD_ID: u32 = 3;

unsafe extern "C" {
    /// The linker's name for the header of the executable or library that holds this code.
    safe static __ehdr_start: Elf64_Ehdr;
}

/// The segment of notes that has the build ID. `None` if the code was linked without one.
pub fn get() -> Option<&'static [u8]> {
    let header = &__ehdr_start;
    let start = std::ptr::from_ref(header).addr();
    // SAFETY: the program headers are mapped with the ELF header.
    let segments =
        unsafe { slice::from_raw_parts((start + header.e_phoff as usize) as *const Elf64_Phdr, header.e_phnum.into()) };
    let bias = start - segments.iter().find(|segment| segment.p_type == PT_LOAD)?.p_vaddr as usize;
    let mut notes = segments.iter().filter(|segment| segment.p_type == PT_NOTE).map(|segment| {
        // SAFETY: notes lie in a segment that is mapped read-only for as long as this code is.
        unsafe { slice::from_raw_parts((bias + segment.p_vaddr as usize) as *const u8, segment.p_filesz as usize) }
    });
    let type_and_owner = [NT_GNU_BUILD_ID.to_ne_bytes(), *b"GNU\0"];
    notes.find(|notes| notes.as_chunks().0.windows(2).any(|words| words == type_and_owner))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_linker_leaves_one() {
        assert!(super::get().is_some());
    }
}
