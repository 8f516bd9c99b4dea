//! The crossings between Rust and compiled code, and what the compiler must know of the machine.
//!
//! Compiled code takes the callee's `Method` and then [`REGISTER_ARGUMENTS`] arguments in integer registers, whatever
//! their type; further arguments lie at their position in the thread's buffer. The result comes back in an integer
//! register. The pinned register holds the thread's state.
//!
//! A stub that leaves compiled code stores its frame pointer in the thread's newest anchor. If an exception is pending
//! when the runtime returns to it, the stub jumps to the [`Landing`] that the runtime finds.

/// The body of a stub, which may name any of these offsets and functions.
macro_rules! stub_asm {
    ($($line:literal),* $(,)?) => {
        std::arch::naked_asm!(
            $($line,)*
            // An operand that no line names would be an error.
            "/* {anchor} {arguments} {exception} {requests} {result} {binding} {entry} {kind} {call_size} */",
            "/* {enter} {find} {serve} {interpreter} {slow_path} {unwind} */",
            anchor = const crate::hooks::offsets::ANCHOR,
            arguments = const crate::hooks::offsets::ARGUMENTS,
            exception = const crate::hooks::offsets::EXCEPTION,
            requests = const crate::hooks::offsets::REQUESTS,
            result = const crate::hooks::offsets::RESULT,
            binding = const crate::hooks::offsets::METHOD_BINDING,
            entry = const crate::hooks::offsets::METHOD_ENTRY,
            kind = const crate::hooks::offsets::NATIVE_ANCHOR_KIND,
            call_size = const CALL_SIZE,
            enter = sym crate::hooks::enter_from_compiled,
            find = sym crate::hooks::find_landing,
            serve = sym crate::hooks::serve_compiled,
            interpreter = sym interpreter_entry,
            slow_path = sym slow_path,
            unwind = sym unwind,
        )
    };
}

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod machine;

pub use machine::{
    CALL_SIZE, ENTRY_FRAME_SIZE, SAVES_REGISTERS, WEAKLY_ORDERED, call_compiled, direct_call, far_jump,
    flush_instructions,
};

pub const REGISTER_ARGUMENTS: usize = 5;

/// Where execution goes on after a throw.
#[repr(C)]
pub struct Landing {
    pub address: usize,
    pub frame_pointer: usize,
    pub stack_pointer: usize,
}

/// The runtime's answer to a call from compiled code.
#[repr(C)]
pub struct Outcome {
    pub result: u64,
    /// If not zero, the stub calls this method in place of returning, with the arguments in the thread's buffer.
    pub redirect: usize,
}

/// The entry point of every method without machine code.
#[inline(always)]
pub fn interpreter_entry_address() -> usize {
    machine::interpreter_entry as *const () as usize
}

/// The entry point of a hot native method that the VM supplies. It pushes a native anchor, and calls the function in the
/// method's binding with the thread's state, the arguments and the method. It leaves the call to the interpreter's entry
/// if the binding's highest bit does not mark such a function, or if the thread has a request to heed.
pub fn vm_native_entry_address() -> usize {
    machine::vm_native_entry as *const () as usize
}

/// What a generated stub calls, in place of returning, to pass the pending exception on to its callers.
pub fn throw_from_stub_address() -> usize {
    machine::throw_from_stub as *const () as usize
}

/// The stub behind every other request of compiled code. It preserves all registers.
pub fn slow_path_address() -> usize {
    machine::slow_path as *const () as usize
}

/// The stub that calls a leaf function and preserves all registers. The thread's buffer holds [`REGISTER_ARGUMENTS`]
/// arguments, which follow the thread's state, and then the function's address. The result goes to the thread.
pub fn cold_leaf_address() -> usize {
    machine::cold_leaf as *const () as usize
}

/// The stub that invalid code calls where a call of a Java method returns. It stores the callee's result in the thread,
/// and enters the slow path as if the original call had gone there.
pub fn invalid_return_address() -> usize {
    machine::invalid_return as *const () as usize
}

/// The stub to which a frame goes when it has been deoptimised. It enters the interpreter with no method. Unless code
/// [saves registers](SAVES_REGISTERS), the stub first takes the frame off the stack.
pub fn resume_address() -> usize {
    machine::resume as *const () as usize
}
