//! The `rjvm` command.
//!
//! It does without Rust's start-up code. That would take the signals of faults, and give each thread a stack for them
//! whose mapping aborts the process where Java expects an `OutOfMemoryError`.
#![no_main]

#[unsafe(no_mangle)]
extern "C" fn main() -> ! {
    rjvm::launch(std::env::args_os().skip(1))
}
