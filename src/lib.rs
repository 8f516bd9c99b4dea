//! A Java virtual machine that runs the class library of an installed OpenJDK.

mod events;

mod arch;

mod locale;

mod cache;

mod release;

mod classfile;

mod classpath;

mod verify;

mod sync;

mod heap;

mod thread;

mod class;

mod code;

mod interpreter;

mod jit;

mod jni;

mod logging;

mod startup;

mod jdk;

mod jvmti;

mod diagnostics;

mod recorder;

mod launcher;

mod hooks;

#[cfg(feature = "bench")]
#[doc(hidden)]
pub mod bench;

#[cfg(feature = "fuzz")]
#[doc(hidden)]
pub mod fuzz;

/// What the cases of runtime-tests/soundness try to misuse.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::class::{Class, Method};
    pub use crate::heap::{FieldOffset, Object, Ref, RootCell, Shape, ShapeKind, TypedField};
    pub use crate::thread::safepoint::{inspect, stop_the_world};
    pub use crate::thread::{Handle, Result, StoppedWorld, Thread};
}

pub use launcher::launch;
