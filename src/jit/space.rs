//! The memory that machine code lies in.

use std::collections::BTreeMap;
use std::ops::Range;

use super::lower::{Relocation, Symbol};
use crate::arch::stubs;
use crate::code::EngineOptions;
use crate::code::compiled::{CompiledCode, GRANULE, Request};
use crate::heap::address_space::{self, CODE};
use crate::heap::huge_pages::{self, HUGE_PAGE};
use crate::thread::StoppedWorld;

/// How much address space is mapped at a time.
const CHUNK: usize = 1 << 20;
/// The room for each jump to a stub.
const JUMP_SIZE: usize = 16;

/// The first granule holds jumps to stubs, which direct calls can reach from anywhere in the space.
pub struct CodeSpace {
    /// The free ranges below `mapped`, by their start.
    free: BTreeMap<usize, usize>,
    mapped: usize,
    used: usize,
    /// The most that has been used.
    pub peak: usize,
}

impl Default for CodeSpace {
    fn default() -> CodeSpace {
        CodeSpace { free: BTreeMap::new(), mapped: CODE.start, used: 0, peak: 0 }
    }
}

impl CodeSpace {
    pub const SLOW_PATH: usize = CODE.start;
    pub const RESUME: usize = CODE.start + JUMP_SIZE;
    const INVALID_RETURN: usize = CODE.start + 2 * JUMP_SIZE;
    pub const COLD_LEAF: usize = CODE.start + 3 * JUMP_SIZE;

    /// The size of the space, in whole chunks.
    pub fn limit() -> usize {
        EngineOptions::get().code_limit.map_or(CODE.len(), |limit| limit.clamp(CHUNK, CODE.len()) / CHUNK * CHUNK)
    }

    pub fn used(&self) -> usize {
        self.used
    }

    pub fn mapped_size(&self) -> usize {
        self.mapped - CODE.start
    }

    fn allocate(&mut self, size: usize) -> Option<usize> {
        let size = size.next_multiple_of(GRANULE);
        loop {
            if let Some((&start, &end)) = self.free.iter().find(|(start, end)| *end - *start >= size) {
                self.free.remove(&start);
                self.free.extend((start + size < end).then_some((start + size, end)));
                self.used += size;
                self.peak = self.peak.max(self.used);
                return Some(start);
            }
            let chunk =
                Some(self.mapped..self.mapped + CHUNK).filter(|chunk| chunk.end <= CODE.start + CodeSpace::limit())?;
            address_space::reserve(chunk.clone(), libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC).ok()?;
            // Hot code is scattered over more small pages than the processor can keep the addresses of.
            if chunk.start > CODE.start && chunk.start.is_multiple_of(HUGE_PAGE) {
                huge_pages::gather(chunk.start - HUGE_PAGE..chunk.start);
            }
            self.mapped = chunk.end;
            self.add_free(chunk);
        }
    }

    /// Takes back code that no thread can run any more.
    pub fn release(&mut self, code: Range<usize>) {
        self.used -= code.len().next_multiple_of(GRANULE);
        self.add_free(code);
    }

    fn add_free(&mut self, code: Range<usize>) {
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
            let mut jumps = Vec::new();
            for stub in [
                stubs::slow_path_address(),
                stubs::resume_address(),
                stubs::invalid_return_address(),
                stubs::cold_leaf_address(),
            ] {
                jumps.extend(stubs::far_jump(stub));
                jumps.resize(jumps.len().next_multiple_of(JUMP_SIZE), 0);
            }
            write(self.allocate(jumps.len())?, &jumps);
        }
        let start = self.allocate(bytes.len())?;
        for &Relocation { offset, fixup, symbol, bias } in relocations {
            fixup.apply(&mut bytes[offset as usize..], start + offset as usize, locate(symbol) - usize::from(bias));
        }
        write(start, &bytes);
        Some(start..start + bytes.len())
    }
}

/// Overwrites what follows each call of Java in `code` with a call of the stub that deoptimises the frame.
///
/// The world is stopped, so every frame of the code is at a site. None will run any of it again but its departure,
/// since the slow path does not return to invalid code either.
pub fn intercept_returns(_: &StoppedWorld<'_>, code: &CompiledCode) {
    for site in code.tables.sites.iter().filter(|site| matches!(site.request, Request::Call)) {
        let place = code.memory.start + site.offset as usize;
        // SAFETY: lowering has left room for a call there, and no thread is running the code.
        unsafe { (place as *mut [u8; stubs::CALL_SIZE]).write(stubs::direct_call(place, CodeSpace::INVALID_RETURN)) };
    }
    stubs::flush_instructions(code.memory.clone());
}

fn write(start: usize, bytes: &[u8]) {
    // SAFETY: callers pass memory of the space that they have just allocated for these bytes.
    unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), start as *mut u8, bytes.len()) };
    stubs::flush_instructions(start..start + bytes.len());
}
