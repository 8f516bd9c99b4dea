//! Calling an agent's code.

use std::ffi::c_void;

use super::Event;
use super::control::wanted_callback;
use crate::arch::native::CCall;
use crate::class::Class;
use crate::jni::{self, JObject};
use crate::jvmti::interface::phase::{self, Phase};
use crate::jvmti::interface::{Env, environments};
use crate::thread::{AnchorKind, Handle, Thread, Thrown, Value};

/// An argument of a callback. C takes each in an integer register or a word of the stack, even a `jvalue`.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Word(u64),
    Value(Value<'a>),
    Class(&'a Class),
    /// The `JNIEnv *`.
    Jni,
    /// The current `java.lang.Thread`.
    Thread,
}

impl<'a> Argument<'a> {
    pub fn object(object: impl Into<Option<Handle<'a>>>) -> Argument<'a> {
        Argument::Value(Value::Object(object.into()))
    }

    pub fn pointer<T>(pointer: *const T) -> Argument<'a> {
        Argument::Word(pointer as u64)
    }

    fn for_c(self, thread: &Thread) -> u64 {
        let local = |object| JObject::new_local(thread, object).bits();
        match self {
            Argument::Word(word) => word,
            Argument::Value(Value::Object(object)) => local(thread.get_nullable(object)),
            Argument::Value(number) => thread.to_raw(number),
            Argument::Class(class) => local(Some(class.mirror(thread))),
            Argument::Jni => jni::Env::of(thread.state()).address() as u64,
            Argument::Thread => local(thread.current_thread()),
        }
    }
}

/// Calls a function of an agent as if it were a native method that has no frame, and returns its integer result. An
/// exception that was pending stays so, and any that the agent leaves is dropped.
///
/// # Safety
/// The function takes these arguments.
pub unsafe fn run_agent_code(thread: &mut Thread, function: *const c_void, arguments: &[Argument]) -> u64 {
    thread.scope(|thread| {
        let earlier = thread.pending_exception().is_some().then(|| thread.catch(Thrown));
        let result = thread.anchored(AnchorKind::Native, 0, |thread, _| {
            thread.native_scope(|thread| {
                let mut call = CCall::default();
                arguments.iter().for_each(|argument| call.push_integer(argument.for_c(thread)));
                // SAFETY: the caller's promise.
                thread.safe_region(|| unsafe { call.invoke(function) }.integer)
            })
        });
        thread.clear_exception();
        thread.heed_suspension();
        earlier.inspect(|&earlier| _ = thread.throw_object(thread.get(earlier)));
        result
    })
}

/// Sends an event to one agent, if it wants that. The arguments are those of the callback after its environment.
pub fn post_to(thread: &mut Thread, env: Env, event: Event, arguments: &[Argument]) {
    if let Some(callback) = wanted_callback(env, event, Some(thread)) {
        let mut all = smallvec::SmallVec::<[Argument; 10]>::from_elem(Argument::Word(env.address()), 1);
        // In the primordial phase the agent may use neither JNI nor a thread.
        let is_primordial = phase::seen_by(env) == Phase::Primordial;
        all.extend(arguments.iter().map(|&argument| match argument {
            Argument::Jni | Argument::Thread if is_primordial => Argument::Word(0),
            other => other,
        }));
        // SAFETY: the agent has given this function for the event, whose arguments these are.
        unsafe { run_agent_code(thread, callback, &all) };
    }
}

/// Sends an event to each agent that wants it.
pub fn post(thread: &mut Thread, event: Event, arguments: &[Argument]) {
    environments().for_each(|env| post_to(thread, env, event, arguments));
}

/// Sends an event that has no arguments while the world is stopped. The agent may do next to nothing in it.
pub fn post_while_stopped(event: Event) {
    for env in environments() {
        if let Some(callback) = wanted_callback(env, event, None) {
            let mut call = CCall::default();
            call.push_integer(env.address());
            // SAFETY: the agent has given this function for the event.
            unsafe { call.invoke(callback) };
        }
    }
}
