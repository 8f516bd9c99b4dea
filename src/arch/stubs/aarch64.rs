//! The stubs for aarch64. `x21` is pinned; the method is in `x2`, arguments in `x3` to `x7`, and the result in `x2`.
//!
//! Compiled code publishes an object with a plain store, having fenced those that it made itself. So each way from the
//! runtime into compiled code has a fence for the objects that the runtime or the interpreter made.

use std::arch::{asm, naked_asm};

/// Whether stores may become visible out of order, so that publishing an object takes a fence.
pub const WEAKLY_ORDERED: bool = true;

/// Whether compiled code preserves the registers that a C function does.
pub const SAVES_REGISTERS: bool = true;

/// What [`call_compiled`] keeps below its frame pointer.
pub const ENTRY_FRAME_SIZE: usize = 144;

/// Calls the machine code at `entry`, and returns its result, or anything if an exception is left pending.
///
/// # Safety
/// `state` is the calling thread's, under a compiled anchor. Five words can be read at `arguments`, and these and the
/// thread's buffer hold what the code expects.
#[unsafe(naked)]
pub unsafe extern "C" fn call_compiled(state: *const (), method: usize, arguments: *const u64, entry: usize) -> u64 {
    naked_asm!(
        "stp x29, x30, [sp, #-16]!; mov x29, sp; sub sp, sp, #144",
        "stp x19, x20, [sp]; stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32]",
        "stp x25, x26, [sp, #48]; stp x27, x28, [sp, #64]",
        "stp d8, d9, [sp, #80]; stp d10, d11, [sp, #96]; stp d12, d13, [sp, #112]; stp d14, d15, [sp, #128]",
        "mov x21, x0; mov x16, x3",
        "ldp x3, x4, [x2]; ldp x5, x6, [x2, #16]; ldr x7, [x2, #32]; mov x2, x1",
        "dmb ish; blr x16",
        "mov x0, x2",
        "ldp x19, x20, [sp]; ldp x21, x22, [sp, #16]; ldp x23, x24, [sp, #32]",
        "ldp x25, x26, [sp, #48]; ldp x27, x28, [sp, #64]",
        "ldp d8, d9, [sp, #80]; ldp d10, d11, [sp, #96]; ldp d12, d13, [sp, #112]; ldp d14, d15, [sp, #128]",
        "mov sp, x29; ldp x29, x30, [sp], #16; ret",
    )
}

#[unsafe(naked)]
pub unsafe extern "C" fn interpreter_entry() {
    stub_asm!(
        "stp x29, x30, [sp, #-16]!; mov x29, sp",
        "add x9, x21, #{arguments}",
        "stp x3, x4, [x9]; stp x5, x6, [x9, #16]; str x7, [x9, #32]",
        "ldr x9, [x21, #{anchor}]; str x29, [x9]",
        "mov x0, x21; mov x1, x2",
        "bl {enter}",
        "ldr x9, [x21, #{exception}]; cbz x9, 1f; b {unwind}",
        "1: dmb ish; ldp x29, x30, [sp], #16",
        "cbnz x1, 2f",
        "mov x2, x0; ret",
        "2: mov x2, x1; add x9, x21, #{arguments}",
        "ldp x3, x4, [x9]; ldp x5, x6, [x9, #16]; ldr x7, [x9, #32]",
        "ldr x16, [x2, #{entry}]; br x16",
    )
}

#[unsafe(naked)]
pub unsafe extern "C" fn vm_native_entry() {
    stub_asm!(
        "ldr x16, [x2, #{binding}]; ldrb w9, [x21, #{requests}]",
        "cbnz w9, 1f; tbnz x16, #63, 2f",
        "1: b {interpreter}",
        "2: stp x29, x30, [sp, #-16]!; mov x29, sp",
        "add x1, x21, #{arguments}",
        "stp x3, x4, [x1]; stp x5, x6, [x1, #16]; str x7, [x1, #32]",
        "ldr x9, [x21, #{anchor}]; str x29, [x9]",
        "mov x10, #{kind}; stp x2, x9, [sp, #-32]!; str x10, [sp, #16]; mov x9, sp; str x9, [x21, #{anchor}]",
        "mov x0, x21; and x16, x16, #0x7fffffffffffffff",
        "blr x16",
        "ldr x9, [sp, #8]; str x9, [x21, #{anchor}]",
        "ldr x9, [x21, #{exception}]; cbz x9, 3f; b {unwind}",
        "3: dmb ish; mov x2, x0; mov sp, x29; ldp x29, x30, [sp], #16; ret",
    )
}

#[unsafe(naked)]
pub unsafe extern "C" fn throw_from_stub() {
    stub_asm!("b {unwind}")
}

/// The body of a stub that preserves the registers which a C function may change. It makes a frame.
macro_rules! preserving_all {
    ($($line:literal),* $(,)?) => {
        stub_asm!(
            "stp x29, x30, [sp, #-16]!; mov x29, sp; sub sp, sp, #640",
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
            "str x\\n, [sp, #512 + 8 * \\n]",
            ".endr",
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
            "str q\\n, [sp, #16 * \\n]",
            ".endr",
            $($line,)*
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
            "ldr x\\n, [sp, #512 + 8 * \\n]",
            ".endr",
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
            "ldr q\\n, [sp, #16 * \\n]",
            ".endr",
            "mov sp, x29; ldp x29, x30, [sp], #16; ret",
        )
    };
}

#[unsafe(naked)]
pub unsafe extern "C" fn slow_path() {
    preserving_all!(
        "ldr x9, [x21, #{anchor}]; str x29, [x9]",
        "mov x0, x21; mov x1, x29",
        "bl {serve}",
        "ldr x9, [x21, #{exception}]; cbz x9, 1f; b {unwind}",
        "1: dmb ish",
    )
}

#[unsafe(naked)]
pub unsafe extern "C" fn cold_leaf() {
    preserving_all!(
        "add x9, x21, #{arguments}; mov x0, x21",
        "ldp x1, x2, [x9]; ldp x3, x4, [x9, #16]; ldp x5, x16, [x9, #32]",
        "blr x16",
        "str x0, [x21, #{result}]",
    )
}

#[unsafe(naked)]
pub unsafe extern "C" fn invalid_return() {
    stub_asm!("sub x30, x30, #{call_size}", "str x2, [x21, #{result}]", "b {slow_path}",)
}

#[unsafe(naked)]
pub unsafe extern "C" fn resume() {
    stub_asm!("mov x2, #0", "b {interpreter}")
}

/// Jumped to with a stub's frame in place.
#[unsafe(naked)]
unsafe extern "C" fn unwind() {
    stub_asm!(
        "sub sp, sp, #32",
        "mov x0, x29; mov x1, sp",
        "bl {find}",
        "ldp x16, x29, [sp]; ldr x17, [sp, #16]; mov sp, x17",
        "dmb ish; br x16",
    )
}

pub const CALL_SIZE: usize = 4;

/// The instruction that calls `target` from `place`.
pub fn direct_call(place: usize, target: usize) -> [u8; CALL_SIZE] {
    (0x9400_0000 | target.wrapping_sub(place) as u32 >> 2 & 0x03ff_ffff).to_le_bytes()
}

/// Code that jumps to `target` and changes no register that compiled code uses: `ldr x16, .+8; br x16`.
pub fn far_jump(target: usize) -> Vec<u8> {
    [0x5800_0050u32, 0xd61f_0200].into_iter().flat_map(u32::to_le_bytes).chain(target.to_le_bytes()).collect()
}

/// Makes newly written code visible to instruction fetch on every processor.
pub fn flush_instructions(code: std::ops::Range<usize>) {
    let caches: usize;
    // SAFETY: Linux lets programs read the cache type register, and cleaning a cache changes no contents.
    unsafe {
        asm!("mrs {}, ctr_el0", out(reg) caches, options(nomem, nostack, preserves_flags));
        let lines = |size: usize| (code.start & !(size - 1)..code.end).step_by(size);
        lines(4 << (caches >> 16 & 0xf)).for_each(|line| asm!("dc cvau, {}", in(reg) line, options(nostack)));
        asm!("dsb ish", options(nostack));
        lines(4 << (caches & 0xf)).for_each(|line| asm!("ic ivau, {}", in(reg) line, options(nostack)));
        asm!("dsb ish", "isb", options(nostack));
    }
    // Another processor may have fetched what was here before, and drops that only when it synchronises its context.
    static REGISTER: std::sync::Once = std::sync::Once::new();
    // SAFETY: the call takes no pointers.
    let membarrier = |command: libc::c_int| _ = unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) };
    REGISTER.call_once(|| membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE));
    membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
}
