//! The AAPCS64 calling convention, as Linux uses it.

use std::ffi::c_void;

use super::Registers;

pub(super) const INTEGER_REGISTERS: usize = 8;

#[unsafe(naked)]
pub(super) unsafe extern "C" fn trampoline(
    function: *const c_void,
    registers: &mut Registers,
    stack: *const u64,
    stack_words: usize,
) {
    std::arch::naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, #-32]!",
        "mov x29, sp",
        ".cfi_def_cfa x29, 32",
        ".cfi_offset x29, -32",
        ".cfi_offset x30, -24",
        "str x1, [x29, #16]",
        "mov x16, x0",
        "mov x9, x1",
        "sub x10, x29, x3, lsl #3",
        "and sp, x10, #-16",
        "cbz x3, 3f",
        "2:",
        "sub x3, x3, #1",
        "ldr x10, [x2, x3, lsl #3]",
        "str x10, [sp, x3, lsl #3]",
        "cbnz x3, 2b",
        "3:",
        "ldp d0, d1, [x9]",
        "ldp d2, d3, [x9, #16]",
        "ldp d4, d5, [x9, #32]",
        "ldp d6, d7, [x9, #48]",
        "ldp x0, x1, [x9, #64]",
        "ldp x2, x3, [x9, #80]",
        "ldp x4, x5, [x9, #96]",
        "ldp x6, x7, [x9, #112]",
        "blr x16",
        "ldr x9, [x29, #16]",
        "str x0, [x9, #64]",
        "str d0, [x9]",
        "mov sp, x29",
        "ldp x29, x30, [sp], #32",
        ".cfi_def_cfa sp, 0",
        "ret",
        ".cfi_endproc",
    )
}

/// What a `va_list` parameter points to. The offsets count up to zero from below the ends of the save areas.
#[derive(Clone)]
#[repr(C)]
pub struct VaList {
    stack: *const u64,
    integers_end: *const u8,
    floats_end: *const u8,
    integer_offset: i32,
    float_offset: i32,
}

impl VaList {
    /// An integer or pointer. The bits above a narrow one are undefined.
    ///
    /// # Safety
    /// The next argument exists and is of that kind.
    pub unsafe fn next_integer(&mut self) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { Self::next(&mut self.integer_offset, 8, self.integers_end, &mut self.stack) }
    }

    /// # Safety
    /// The next argument exists and is a `double` or a promoted `float`.
    pub unsafe fn next_double(&mut self) -> f64 {
        // SAFETY: the caller's promise.
        f64::from_bits(unsafe { Self::next(&mut self.float_offset, 16, self.floats_end, &mut self.stack) })
    }

    unsafe fn next(offset: &mut i32, step: i32, registers_end: *const u8, stack: &mut *const u64) -> u64 {
        let address = if *offset < 0 {
            registers_end.wrapping_offset(std::mem::replace(offset, *offset + step) as isize).cast()
        } else {
            std::mem::replace(stack, stack.wrapping_add(1))
        };
        // SAFETY: the argument exists, so it lies at this address.
        unsafe { address.read() }
    }
}

/// The body of a naked function that jumps to the address held in a static.
macro_rules! jump_through {
    ($cell:path) => {
        std::arch::naked_asm!("adrp x16, {0}", "ldr x16, [x16, :lo12:{0}]", "br x16", sym $cell)
    };
}
pub(crate) use jump_through;

/// The body of a naked variadic function with 2 to 4 fixed integer parameters. It calls the address held in a static
/// with those and a `va_list` of the rest.
macro_rules! call_with_va_list {
    ($cell:path, $fixed:literal) => {
        std::arch::naked_asm!(
            "stp x29, x30, [sp, #-240]!",
            "mov x29, sp",
            "stp x2, x3, [sp, #64]",
            "stp x4, x5, [sp, #80]",
            "stp x6, x7, [sp, #96]",
            "stp q0, q1, [sp, #112]",
            "stp q2, q3, [sp, #144]",
            "stp q4, q5, [sp, #176]",
            "stp q6, q7, [sp, #208]",
            "add x9, sp, #240",
            "add x10, sp, #112",
            "stp x9, x10, [sp, #16]",
            "str x9, [sp, #32]",
            "mov w9, #(8 * {fixed} - 64)",
            "mov w10, #-128",
            "stp w9, w10, [sp, #40]",
            "add x{fixed}, sp, #16",
            "adrp x16, {cell}",
            "ldr x16, [x16, :lo12:{cell}]",
            "blr x16",
            "ldp x29, x30, [sp], #240",
            "ret",
            fixed = const $fixed,
            cell = sym $cell,
        )
    };
}
pub(crate) use call_with_va_list;
