//! The JVM Tool Interface, through which native agents watch and steer a program. The JDK's debugger agent is one.
//!
//! | Part | Job |
//! | --- | --- |
//! | `interface` | What C sees: environments, capabilities, errors, arguments and the table of functions |
//! | `events` | Enabling events, and calling their callbacks |
//! | `threads` | Threads, their stacks and their monitors |
//! | `debugging` | Breakpoints, steps, locals, and leaving frames early |
//! | `classes` | Classes, their members and modules, and redefinition |
//! | `heap` | Tags, walks of the heap, and sampled allocations |
//!
//! Invariants:
//!
//! - Until an agent asks for an environment, this module listens to no event that a running program raises.
//! - No lock of this module is held across a safepoint or while an agent's code runs, except a table of tags during a
//!   walk of the heap.
//! - An agent's pointers are trusted as far as the specification trusts them. Null, a stale ID and an object of the
//!   wrong class get the specified error.
//!
//! The rest of the VM does not call this module, except to load an agent.

mod agents;
mod classes;
mod debugging;
mod events;
mod heap;
mod interface;
mod raw_monitor;
mod system;
mod threads;

pub use agents::{StartedDebugger, attach, start_debugger};

/// Lets agents load as the VM starts, and any C code ask for an environment. It must be called before the VM boots.
pub fn subscribe() {
    crate::jdk::events::STARTING.subscribe(agents::load_all);
    crate::jdk::events::STAGE_REACHED.subscribe(events::lifecycle::reach_stage);
    crate::jni::events::TOOL_ENV_REQUESTED.subscribe(interface::environment::create);
}
