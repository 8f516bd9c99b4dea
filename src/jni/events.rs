//! The events of the invocation interface, on which the class library must act, and of binding native methods.

use std::ffi::c_void;

use super::JObject;
use crate::class::{Field, Method};
use crate::events::Event;
use crate::thread::{Handle, Result, Thread, Value};

/// A native thread has attached, and asked for this name and thread group. The listener gives it its
/// `java.lang.Thread`.
pub static THREAD_ATTACHED: Event<AttachListener> = Event::new();

pub type AttachListener = fn(&mut Thread, Option<&str>, Option<Handle>) -> Result<()>;

/// A native thread is about to detach.
pub static THREAD_DETACHING: Event<fn(&mut Thread)> = Event::new();

/// The VM is to shut down. The thread detaches afterwards.
pub static DESTROYING_VM: Event<fn(&mut Thread)> = Event::new();

/// C code has asked `GetEnv` for a version of the tool interface. The listener gives the environment, or JNI's error.
pub static TOOL_ENV_REQUESTED: Event<EnvSource> = Event::new();

type EnvSource = fn(i32) -> std::result::Result<*mut c_void, i32>;

/// A native method is about to be bound to this C function. The listener returns that one or another.
pub static NATIVE_BINDING: Event<fn(&mut Thread, &Method, *const c_void) -> *const c_void> = Event::new();

/// In a thread that traces entries, a native method is about to run, on this receiver if it has one.
pub static NATIVE_ENTERED: Event<fn(&mut Thread, &Method, Option<Handle>)> = Event::new();

/// In a thread that traces exits, a native method has given this result. None stands for the pending exception.
pub static NATIVE_LEFT: Event<NativeExitListener> = Event::new();

type NativeExitListener = fn(&mut Thread, &Method, Option<Handle>, Option<Value>);

/// C code is about to read a field of an object, or to write this `jvalue` to it. The listener may run Java.
pub static FIELD_ACCESSING: Event<FieldListener> = Event::new();

type FieldListener = fn(&mut Thread, &Field, JObject, Option<u64>);

/// A native method has been bound to a C function.
pub static NATIVE_BOUND: Event<fn(&Method, BoundBy)> = Event::new();

#[derive(Clone, Copy)]
pub enum BoundBy {
    /// A library has a function of the method's mangled name.
    Symbol,
    /// `RegisterNatives`.
    Registration,
}
