//! The System V calling convention for x86-64.

use std::ffi::c_void;

use super::Registers;

pub(super) const INTEGER_REGISTERS: usize = 6;

#[unsafe(naked)]
pub(super) unsafe extern "C" fn trampoline(
    function: *const c_void,
    registers: &mut Registers,
    stack: *const u64,
    stack_words: usize,
) {
    std::arch::naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "push rsi",
        "mov r11, rdi",
        "mov r10, rsi",
        "lea rax, [rcx * 8]",
        "sub rsp, rax",
        "and rsp, -16",
        "jrcxz 3f",
        "2:",
        "mov rax, [rdx + rcx * 8 - 8]",
        "mov [rsp + rcx * 8 - 8], rax",
        "dec rcx",
        "jnz 2b",
        "3:",
        r".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        r"movq xmm\n, qword ptr [r10 + 8 * \n]",
        ".endr",
        "mov rdi, [r10 + 64]",
        "mov rsi, [r10 + 72]",
        "mov rdx, [r10 + 80]",
        "mov rcx, [r10 + 88]",
        "mov r8, [r10 + 96]",
        "mov r9, [r10 + 104]",
        // A variadic callee reads from al how many vector registers to save.
        "mov eax, 8",
        "call r11",
        "mov r10, [rbp - 8]",
        "mov [r10 + 64], rax",
        "movq qword ptr [r10], xmm0",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    )
}

/// What a `va_list` parameter points to.
#[derive(Clone)]
#[repr(C)]
pub struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    saved_registers: *const u8,
}

impl VaList {
    /// An integer or pointer. The bits above a narrow one are undefined.
    ///
    /// # Safety
    /// The next argument exists and is of that kind.
    pub unsafe fn next_integer(&mut self) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { Self::next(&mut self.integer_offset, 8, 48, self.saved_registers, &mut self.stack) }
    }

    /// # Safety
    /// The next argument exists and is a `double` or a promoted `float`.
    pub unsafe fn next_double(&mut self) -> f64 {
        // SAFETY: the caller's promise.
        f64::from_bits(unsafe { Self::next(&mut self.float_offset, 16, 176, self.saved_registers, &mut self.stack) })
    }

    unsafe fn next(offset: &mut u32, step: u32, end: u32, registers: *const u8, stack: &mut *const u64) -> u64 {
        let address = if *offset < end {
            registers.wrapping_add(std::mem::replace(offset, *offset + step) as usize).cast()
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
        std::arch::naked_asm!("jmp qword ptr [rip + {}]", sym $cell)
    };
}
pub(crate) use jump_through;

/// The body of a naked variadic function with 2 to 4 fixed integer parameters. It calls the address held in a static
/// with those and a `va_list` of the rest.
macro_rules! call_with_va_list {
    ($cell:path, $fixed:literal) => {
        std::arch::naked_asm!(
            "push rbp",
            "mov rbp, rsp",
            "sub rsp, 208",
            "mov [rsp + 16], rdx",
            "mov [rsp + 24], rcx",
            "mov [rsp + 32], r8",
            "mov [rsp + 40], r9",
            r".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
            r"movq qword ptr [rsp + 48 + 16 * \n], xmm\n",
            ".endr",
            "mov dword ptr [rsp + 176], 8 * {fixed}",
            "mov dword ptr [rsp + 180], 48",
            "lea rax, [rbp + 16]",
            "mov [rsp + 184], rax",
            "mov [rsp + 192], rsp",
            ".if {fixed} == 2",
            "lea rdx, [rsp + 176]",
            ".elseif {fixed} == 3",
            "lea rcx, [rsp + 176]",
            ".else",
            "lea r8, [rsp + 176]",
            ".endif",
            "call qword ptr [rip + {cell}]",
            "leave",
            "ret",
            fixed = const $fixed,
            cell = sym $cell,
        )
    };
}
pub(crate) use call_with_va_list;
