//! What the compiler tells the logs and the recorder.

use std::time::Instant;

use crate::class::Method;
use crate::code::compiled::CompiledCode;
use crate::events::Event;
use crate::thread::Thread;

/// Machine code has been installed, whether it is new or comes from the cache. The code cache is locked.
pub static CODE_INSTALLED: Event<fn(&CompiledCode)> = Event::new();

/// A compiler thread has finished with a method.
pub static COMPILED: Event<fn(&Thread, &Compilation)> = Event::new();

pub struct Compilation<'c> {
    pub number: u32,
    pub method: &'c Method,
    pub is_for_loop: bool,
    pub start: Instant,
    /// The bytes of machine code that were installed, or the reason why there are none.
    pub outcome: Result<usize, &'c str>,
}

/// The thread's newest frame, which runs this code, is about to be deoptimised, for the reason that the text names.
pub static DEOPTIMIZING: Event<fn(&Thread, &CompiledCode, &str)> = Event::new();

/// Machine code is about to be freed. The world is stopped, and the code cache is locked.
pub static CODE_FREED: Event<fn(&CompiledCode)> = Event::new();
