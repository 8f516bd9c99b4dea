//! What the JDK asks of a VM: the boot sequence, the `JVM_*` entry points and the native methods that the VM supplies.

mod config;

pub use config::{Assertions, Config, VerifyMode};

use crate::thread::Thread;

/// Starts the VM on the calling thread, which becomes Java's `main` thread. Its stack should have
/// `config.stack_size` bytes. Fails with a message for the user.
pub fn boot(_config: Config) -> Result<Thread, String> {
    todo!()
}

/// Ends the calling Java thread (dispatching its pending exception, if any, as uncaught), waits for every other
/// non-daemon thread, and runs the shutdown hooks. The caller then ends the process.
pub fn shut_down(_thread: Thread) {
    todo!()
}
