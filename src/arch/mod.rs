//! What depends on the processor: assembly, calling conventions and the encoding of instructions, for x86-64 and
//! aarch64.
//!
//! Each part offers the same interface on both targets, so that its callers need no `cfg`.
//!
//! This module must not know the rest of the VM. The stubs get the functions that they call, and the offsets into a
//! thread's state, from `hooks`.

pub mod bytes;
pub mod detour;
pub mod features;
pub mod fixup;
pub mod foreign;
pub mod fusion;
pub mod native;
pub mod stubs;
pub mod switch;
pub mod wide;
pub mod words;

/// The instruction and the frame pointer of the code that a signal interrupted.
pub fn interrupted_position(context: &libc::ucontext_t) -> (usize, usize) {
    let machine = &context.uc_mcontext;
    #[cfg(target_arch = "x86_64")]
    return (machine.gregs[libc::REG_RIP as usize] as usize, machine.gregs[libc::REG_RBP as usize] as usize);
    #[cfg(target_arch = "aarch64")]
    return (machine.pc as usize, machine.regs[29] as usize);
}

/// Makes the code that a signal interrupted go on as if it had called `target` from just before `return_address`.
///
/// # Safety
/// That code keeps nothing below its stack pointer, nor in the link register, and has room on its stack for the call.
pub unsafe fn inject_call(context: &mut libc::ucontext_t, target: usize, return_address: usize) {
    let machine = &mut context.uc_mcontext;
    #[cfg(target_arch = "x86_64")]
    {
        machine.gregs[libc::REG_RSP as usize] -= size_of::<usize>() as libc::greg_t;
        // SAFETY: the caller's promise.
        unsafe { (machine.gregs[libc::REG_RSP as usize] as *mut usize).write(return_address) };
        machine.gregs[libc::REG_RIP as usize] = target as libc::greg_t;
    }
    #[cfg(target_arch = "aarch64")]
    {
        (machine.regs[30], machine.pc) = (return_address as u64, target as u64);
    }
}

/// Hints that the memory at `address`, which need not be valid, will soon be read.
#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: a prefetch never faults, and changes nothing that a program can see.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("prefetcht0 [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}
