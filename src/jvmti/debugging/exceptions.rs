//! The events of throwing and catching.
//!
//! An exception is reported once, in the first frame that has it: where it is thrown, or in the native method that it
//! comes from. The thread remembers it, so that it passes through the callers in silence.

use super::{diversion, execution};
use crate::class::Class;
use crate::code::{Form, Frame, Pc, RegisterCode, inspection};
use crate::interpreter::events::Onward;
use crate::jvmti::events::posting::{Argument, post};
use crate::jvmti::events::{Event, control};
use crate::jvmti::heap::tags;
use crate::jvmti::threads::{self, stacks::Location};
use crate::thread::{Handle, Thread, Thrown, Traced};

/// Debuggers look these classes up as soon as they have attached, because HotSpot has them from its start.
pub fn prepare_exceptions(thread: &mut Thread) {
    use crate::thread::Exception::*;
    let raised_by_instructions = [
        NullPointerException,
        ClassCastException,
        ArrayStoreException,
        ArithmeticException,
        IllegalMonitorStateException,
    ];
    if !crate::code::marks::is_debuggable() {
        return;
    }
    crate::jdk::service::attempt(thread, "preparing for a debugger", |thread| {
        let mut all = raised_by_instructions.into_iter().chain([IllegalArgumentException]);
        all.try_for_each(|exception| crate::class::boot_class(thread, exception.class_name())?.initialize(thread))
    });
}

/// The handler in the calling thread's frames that would catch an exception of `class`. It may load classes.
fn find_handler<'s>(thread: &mut Thread<'s>, class: &Class) -> Option<(&'s RegisterCode, Pc)> {
    // The frames stay as they are, whatever runs on top of them meanwhile.
    for (code, pc) in inspection::frames(thread.state()).filter_map(|frame| frame.location) {
        for handler in code.handlers_at(pc).iter().filter(|handler| !code.is_unlocking(handler.target)) {
            let catches = handler.catch_type.is_none_or(|index| match code.owner().resolve_class(thread, index) {
                Ok(wanted) => class.is_subtype_of(wanted),
                Err(thrown) => {
                    thread.catch(thrown);
                    false
                }
            });
            if catches {
                return Some((code, handler.target));
            }
        }
    }
    None
}

/// Reports the pending exception as thrown in the newest frame. Unless `is_new`, it may have been reported before.
pub fn report_throw(thread: &mut Thread, is_new: bool) {
    let (state, Some(exception)) = (thread.state(), thread.pending_exception()) else { return };
    let hash = tags::hash_of(exception) as i32;
    let is_known = state.tracing.reported_exception.replace(hash) == hash && !is_new;
    if is_known || !threads::is_observable(thread) || !control::is_wanted(thread, Event::Exception) {
        return;
    }
    let Some(origin) = inspection::frames(state).next().map(|frame| Location::of(thread, frame)) else { return };
    thread.scope(|thread| {
        let exception = thread.catch(Thrown);
        let handler = find_handler(thread, Class::of_handle(thread, exception));
        let [.., catcher, catch_index] =
            handler.map_or([Argument::Word(0); 4], |(code, pc)| execution::place(thread, code, pc));
        let (method, index) = (Argument::Word(origin.method as u64), Argument::Word(origin.index as u64));
        let arguments =
            [Argument::Jni, Argument::Thread, method, index, Argument::object(exception), catcher, catch_index];
        post(thread, Event::Exception, &arguments);
        thread.throw_object(thread.get(exception));
    });
    // Java code that ran meanwhile may have thrown others.
    state.tracing.reported_exception.set(hash);
}

pub fn arrived(thread: &mut Thread, frame: &Frame) -> Onward {
    if thread.state().traces(Traced::EXCEPTIONS) {
        report_throw(
            thread,
            frame.location().is_some_and(|(code, pc)| code.form(pc) == Form::Throw && !code.is_unlocking(pc)),
        );
    }
    thread.scope(|thread| diversion::follow(thread, frame, false)).unwrap_or(Onward::Proceed)
}

pub fn unwinding(thread: &mut Thread, frame: &Frame) -> Onward {
    let (state, reported) = (thread.state(), thread.state().tracing.reported_exception.get());
    if let Some((code, _)) = frame.location().filter(|_| state.traces(Traced::EXITS) && threads::is_observable(thread))
    {
        execution::leave_frame(thread, code, None);
        state.tracing.reported_exception.set(reported);
    }
    thread.scope(|thread| diversion::follow(thread, frame, true)).unwrap_or(Onward::Proceed)
}

pub fn caught(thread: &mut Thread, exception: Handle) {
    thread.state().tracing.reported_exception.set(0);
    let location = inspection::frames(thread.state()).next().and_then(|frame| frame.location);
    if let Some((code, pc)) = location.filter(|_| threads::is_observable(thread)) {
        let [jni, current, method, index] = execution::place(thread, code, pc);
        post(thread, Event::ExceptionCatch, &[jni, current, method, index, Argument::object(exception)]);
    }
}
