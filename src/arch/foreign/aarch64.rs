//! AArch64. Arguments travel in `x0` to `x8` and `v0` to `v7`, and results in `x0`, `x1` and `v0` to `v3`.

use std::arch::naked_asm;

use super::Registers;

/// The JDK's codes for the kinds of storage that are not registers.
pub const STACK_STORAGE: u8 = 2;
pub const PLACEHOLDER_STORAGE: u8 = 3;

/// Calls `function` with these registers and stack arguments, and stores the registers of its result.
///
/// # Safety
/// That is a safe way to call the function, and `stack_words` words can be read at `stack`.
#[unsafe(naked)]
pub unsafe extern "C" fn downcall(function: u64, registers: &mut Registers, stack: *const u64, stack_words: usize) {
    naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, #-32]!; mov x29, sp",
        ".cfi_def_cfa x29, 32; .cfi_offset x29, -32; .cfi_offset x30, -24",
        "str x1, [x29, #16]; mov x16, x0; mov x9, x1",
        "sub x10, x29, x3, lsl #3; and sp, x10, #-16",
        "cbz x3, 3f",
        "2: sub x3, x3, #1; ldr x10, [x2, x3, lsl #3]; str x10, [sp, x3, lsl #3]; cbnz x3, 2b",
        "3: ldp x0, x1, [x9]; ldp x2, x3, [x9, #16]; ldp x4, x5, [x9, #32]; ldp x6, x7, [x9, #48]; ldr x8, [x9, #64]",
        "ldp d0, d1, [x9, #80]; ldp d2, d3, [x9, #96]; ldp d4, d5, [x9, #112]; ldp d6, d7, [x9, #128]",
        "blr x16",
        "ldr x9, [x29, #16]; stp x0, x1, [x9]; stp d0, d1, [x9, #80]; stp d2, d3, [x9, #96]",
        "mov sp, x29; ldp x29, x30, [sp], #32; .cfi_def_cfa sp, 0",
        "ret",
        ".cfi_endproc",
    )
}

/// Where every thunk goes, with the address of its data in `x17`.
#[unsafe(naked)]
pub unsafe extern "C" fn upcall_entry() {
    naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, #-160]!; mov x29, sp",
        ".cfi_def_cfa x29, 160; .cfi_offset x29, -160; .cfi_offset x30, -152",
        "stp x0, x1, [sp, #16]; stp x2, x3, [sp, #32]; stp x4, x5, [sp, #48]; stp x6, x7, [sp, #64]; str x8, [sp, #80]",
        "stp d0, d1, [sp, #96]; stp d2, d3, [sp, #112]; stp d4, d5, [sp, #128]; stp d6, d7, [sp, #144]",
        "ldp x16, x0, [x17, #8]; add x1, sp, #16; add x2, sp, #160",
        "blr x16",
        "ldp x0, x1, [sp, #16]; ldp d0, d1, [sp, #96]; ldp d2, d3, [sp, #112]",
        "ldp x29, x30, [sp], #160; .cfi_def_cfa sp, 0",
        "ret",
        ".cfi_endproc",
    )
}

/// Code that jumps through the [`ThunkData`](super::ThunkData) which lies `distance` bytes after its start. The
/// distance is a multiple of 4, below 1 MB.
pub fn thunk(distance: u32) -> Vec<u8> {
    // adr x17, distance; ldr x16, [x17]; br x16
    [0x1000_0011 | (distance / 4) << 5, 0xf940_0230, 0xd61f_0200].into_iter().flat_map(u32::to_le_bytes).collect()
}
