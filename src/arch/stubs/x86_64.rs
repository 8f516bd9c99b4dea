//! The stubs for x86-64. `r15` is pinned; the method is in `rdi`, arguments in `rsi`, `rdx`, `rcx`, `r8` and `r9`.

use std::arch::naked_asm;

/// Whether stores may become visible out of order, so that publishing an object takes a fence.
pub const WEAKLY_ORDERED: bool = false;

/// Whether compiled code preserves the registers that a C function does. There are so few here that most methods would
/// save them all, and a reference cannot stay in one across a call anyway.
pub const SAVES_REGISTERS: bool = false;

/// What [`call_compiled`] keeps below its frame pointer.
pub const ENTRY_FRAME_SIZE: usize = 48;

/// Calls the machine code at `entry`, and returns its result, or anything if an exception is left pending.
///
/// # Safety
/// `state` is the calling thread's, under a compiled anchor. Five words can be read at `arguments`, and these and the
/// thread's buffer hold what the code expects.
#[unsafe(naked)]
pub unsafe extern "C" fn call_compiled(state: *const (), method: usize, arguments: *const u64, entry: usize) -> u64 {
    naked_asm!(
        "push rbp; mov rbp, rsp",
        "push rbx; push r12; push r13; push r14; push r15; push rax",
        "mov r15, rdi; mov rdi, rsi; mov rax, rcx",
        "mov rsi, [rdx]; mov rcx, [rdx + 16]; mov r8, [rdx + 24]; mov r9, [rdx + 32]; mov rdx, [rdx + 8]",
        "call rax",
        "pop rcx; pop r15; pop r14; pop r13; pop r12; pop rbx",
        "pop rbp; ret",
    )
}

#[unsafe(naked)]
pub unsafe extern "C" fn interpreter_entry() {
    stub_asm!(
        "push rbp; mov rbp, rsp",
        "lea rax, [r15 + {arguments}]",
        "mov [rax], rsi; mov [rax + 8], rdx; mov [rax + 16], rcx; mov [rax + 24], r8; mov [rax + 32], r9",
        "mov rax, [r15 + {anchor}]; mov [rax], rbp",
        "mov rsi, rdi; mov rdi, r15",
        "call {enter}",
        "cmp qword ptr [r15 + {exception}], 0; jne {unwind}",
        "pop rbp",
        "test rdx, rdx; jnz 2f",
        "ret",
        "2: mov rdi, rdx; lea rax, [r15 + {arguments}]",
        "mov rsi, [rax]; mov rdx, [rax + 8]; mov rcx, [rax + 16]; mov r8, [rax + 24]; mov r9, [rax + 32]",
        "jmp qword ptr [rdi + {entry}]",
    )
}

#[unsafe(naked)]
pub unsafe extern "C" fn vm_native_entry() {
    stub_asm!(
        "mov rax, [rdi + {binding}]; btr rax, 63; jnc {interpreter}",
        "cmp byte ptr [r15 + {requests}], 0; jne {interpreter}",
        "push rbp; mov rbp, rsp",
        "lea r10, [r15 + {arguments}]",
        "mov [r10], rsi; mov [r10 + 8], rdx; mov [r10 + 16], rcx; mov [r10 + 24], r8; mov [r10 + 32], r9",
        "mov rcx, [r15 + {anchor}]; mov [rcx], rbp",
        "push rcx; push {kind}; push rcx; push rdi; mov [r15 + {anchor}], rsp",
        "mov rdx, rdi; mov rsi, r10; mov rdi, r15",
        "call rax",
        "mov rcx, [rsp + 8]; mov [r15 + {anchor}], rcx",
        "cmp qword ptr [r15 + {exception}], 0; jne {unwind}",
        "add rsp, 32; pop rbp; ret",
    )
}

#[unsafe(naked)]
pub unsafe extern "C" fn throw_from_stub() {
    stub_asm!("and rsp, -16", "jmp {unwind}")
}

/// The body of a stub that preserves the registers which a C function may change. It makes a frame.
macro_rules! preserving_all {
    ($($line:literal),* $(,)?) => {
        stub_asm!(
            "push rbp; mov rbp, rsp",
            "push rax; push rcx; push rdx; push rsi; push rdi; push r8; push r9; push r10; push r11",
            "sub rsp, 264",
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
            "movaps [rsp + 16 * \\n], xmm\\n",
            ".endr",
            $($line,)*
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
            "movaps xmm\\n, [rsp + 16 * \\n]",
            ".endr",
            "add rsp, 264",
            "pop r11; pop r10; pop r9; pop r8; pop rdi; pop rsi; pop rdx; pop rcx; pop rax",
            "pop rbp; ret",
        )
    };
}

#[unsafe(naked)]
pub unsafe extern "C" fn slow_path() {
    preserving_all!(
        "mov rax, [r15 + {anchor}]; mov [rax], rbp",
        "mov rdi, r15; mov rsi, rbp",
        "call {serve}",
        "cmp qword ptr [r15 + {exception}], 0; jne {unwind}",
    )
}

#[unsafe(naked)]
pub unsafe extern "C" fn cold_leaf() {
    preserving_all!(
        "lea rax, [r15 + {arguments}]; mov rdi, r15",
        "mov rsi, [rax]; mov rdx, [rax + 8]; mov rcx, [rax + 16]; mov r8, [rax + 24]; mov r9, [rax + 32]",
        "call qword ptr [rax + 40]",
        "mov [r15 + {result}], rax",
    )
}

#[unsafe(naked)]
pub unsafe extern "C" fn invalid_return() {
    stub_asm!("sub qword ptr [rsp], {call_size}", "mov [r15 + {result}], rax", "jmp {slow_path}",)
}

#[unsafe(naked)]
pub unsafe extern "C" fn resume() {
    stub_asm!("leave", "xor edi, edi", "jmp {interpreter}")
}

/// Jumped to with a stub's frame in place.
#[unsafe(naked)]
unsafe extern "C" fn unwind() {
    stub_asm!(
        "sub rsp, 32",
        "mov rdi, rbp; mov rsi, rsp",
        "call {find}",
        "mov rcx, [rsp]; mov rbp, [rsp + 8]; mov rsp, [rsp + 16]",
        "jmp rcx",
    )
}

pub const CALL_SIZE: usize = 5;

/// The instruction that calls `target` from `place`.
pub fn direct_call(place: usize, target: usize) -> [u8; CALL_SIZE] {
    let [a, b, c, d] = (target.wrapping_sub(place + CALL_SIZE) as u32).to_le_bytes();
    [0xe8, a, b, c, d]
}

/// Code that jumps to `target` and changes no register that compiled code uses.
pub fn far_jump(target: usize) -> Vec<u8> {
    [0xff, 0x25, 0, 0, 0, 0].into_iter().chain(target.to_le_bytes()).collect()
}

/// Makes newly written code visible to instruction fetch, which on this machine it already is.
pub fn flush_instructions(_code: std::ops::Range<usize>) {}
