//! The memory that machine code lies in.

use std::collections::BTreeMap;
use std::ops::Range;

use super::lower::{Relocation, Symbol};
use crate::arch::stubs;
use crate::code::compiled::GRANULE;
use crate::heap::address_space::{self, CODE};

/// How much address space is mapped at a time.
const CHUNK: usize = 1 << 20;

/// The first granule holds the jump to the slow-path stub, which direct calls can reach from anywhere in the space.
pub struct CodeSpace {
    /// The free ranges below `mapped`, by their start.
    free: BTreeMap<usize, usize>,
    mapped: usize,
}

impl CodeSpace {
    pub const SLOW_PATH: usize = CODE.start;

    pub const fn new() -> CodeSpace {
        CodeSpace { free: BTreeMap::new(), mapped: CODE.start }
    }

    fn allocate(&mut self, size: usize) -> Option<usize> {
        let size = size.next_multiple_of(GRANULE);
        loop {
            if let Some((&start, &end)) = self.free.iter().find(|(start, end)| *end - *start >= size) {
                self.free.remove(&start);
                self.free.extend((start + size < end).then_some((start + size, end)));
                return Some(start);
            }
            let chunk = Some(self.mapped..self.mapped + CHUNK).filter(|chunk| chunk.end <= CODE.end)?;
            address_space::reserve(chunk.clone(), libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC).ok()?;
            self.mapped = chunk.end;
            self.release(chunk);
        }
    }

    /// Takes back code that no thread can run any more.
    pub fn release(&mut self, code: Range<usize>) {
        let end = code.end.next_multiple_of(GRANULE);
        let end = self.free.remove(&end).unwrap_or(end);
        let before = self.free.range(..code.start).next_back().filter(|(_, end)| **end == code.start);
        self.free.insert(before.map_or(code.start, |(&start, _)| start), end);
    }

    /// Copies code into the space, with the addresses that `locate` gives for its symbols. None if there is no room.
    pub fn place(
        &mut self,
        mut bytes: Vec<u8>,
        relocations: &[Relocation],
        locate: impl Fn(Symbol) -> usize,
    ) -> Option<Range<usize>> {
        if self.mapped == CODE.start {
            let jump = stubs::far_jump(stubs::slow_path_address());
            let start = self.allocate(jump.len())?;
            write(start, &jump);
        }
        let start = self.allocate(bytes.len())?;
        for &Relocation { offset, fixup, symbol, bias } in relocations {
            fixup.apply(&mut bytes[offset as usize..], start + offset as usize, locate(symbol) - usize::from(bias));
        }
        write(start, &bytes);
        Some(start..start + bytes.len())
    }
}

fn write(start: usize, bytes: &[u8]) {
    // SAFETY: callers pass memory of the space that they have just allocated for these bytes.
    unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), start as *mut u8, bytes.len()) };
    stubs::flush_instructions(start..start + bytes.len());
}
