//! The events at marks: entries, exits, steps, breakpoints and accesses to watched fields.

use super::{breakpoints, diversion, frame_pops};
use crate::class::{Field, Method};
use crate::classfile::PoolIndex;
use crate::code::marks::Mark;
use crate::code::{Form, Frame, Pc, RegisterCode, inspection};
use crate::interpreter::events::Onward;
use crate::jni::{self, JObject};
use crate::jvmti::classes::ids;
use crate::jvmti::events::Event;
use crate::jvmti::events::posting::Argument::{self, Jni, Word};
use crate::jvmti::events::posting::{post, post_to};
use crate::jvmti::threads;
use crate::jvmti::threads::stacks::Location;
use crate::thread::{Handle, Thread, Traced, Value};

/// The arguments with which the events at some place in a method begin.
pub fn place<'a>(thread: &Thread, code: &RegisterCode, pc: Pc) -> [Argument<'a>; 4] {
    [Jni, Argument::Thread, Word(ids::of_code(thread, code) as u64), Word(code.origin(pc).bci.0.into())]
}

/// The values that the instruction at `pc` reads. `frame` is stopped at the mark in front of it.
fn operands<'s>(thread: &Thread<'s>, frame: &Frame, code: &RegisterCode, pc: Pc) -> Vec<Value<'s>> {
    let mut values = Vec::new();
    code.for_each_use(pc, |register, kind| {
        // SAFETY: what the next instruction reads is live at the mark, and so up to date.
        values.push(unsafe { thread.value_of(*Frame::register(frame, register), kind.basic_type()) });
    });
    values
}

pub fn mark_reached(thread: &mut Thread, frame: &Frame) -> Onward {
    let report = |thread: &mut Thread| {
        let (code, pc) = frame.location()?;
        if let diverted @ Some(_) = diversion::follow(thread, frame, false) {
            return diverted;
        }
        let mark = code.mark_at(pc)?;
        match mark {
            Mark::Entry => enter_frame(thread, code, pc),
            Mark::Exit => {
                let result = operands(thread, frame, code, code.next(pc)).pop();
                leave_frame(thread, code, Some(result.unwrap_or(Value::Void)));
            }
            Mark::Step => return step(thread, frame, code, pc),
        }
        diversion::follow(thread, frame, mark == Mark::Exit)
    };
    threads::is_observable(thread).then(|| thread.scope(|thread| report(thread))).flatten().unwrap_or(Onward::Proceed)
}

/// A debugger whose step passes through filtered classes enables steps in this event. The thread is at its first
/// bytecode by then, so its next step is to the second.
fn enter_frame(thread: &mut Thread, code: &RegisterCode, pc: Pc) {
    let state = thread.state();
    let was_stepping = state.traces(Traced::STEPS);
    post(thread, Event::MethodEntry, &place(thread, code, pc)[..3]);
    state.tracing.passes_step.set(!was_stepping && state.traces(Traced::STEPS));
}

/// Sends the events in front of a bytecode. After each, the agent may want the frame to go on elsewhere.
fn step(thread: &mut Thread, frame: &Frame, code: &RegisterCode, pc: Pc) -> Option<Onward> {
    let (state, next) = (thread.state(), code.next(pc));
    if !state.tracing.passes_step.take() && state.traces(Traced::STEPS) && !state.tracing.is_linking.get() {
        post(thread, Event::SingleStep, &place(thread, code, pc));
        if let diverted @ Some(_) = diversion::follow(thread, frame, false) {
            return diverted;
        }
    }
    if code.is_armed(pc) {
        for env in breakpoints::set_at(thread, code, pc) {
            post_to(thread, env, Event::Breakpoint, &place(thread, code, pc));
        }
        if let diverted @ Some(_) = diversion::follow(thread, frame, false) {
            return diverted;
        }
        if breakpoints::may_be_watched(code, next) {
            access_field(thread, frame, code, next);
        }
    }
    diversion::follow(thread, frame, false)
}

/// Tells the agents that watch it of the field which the instruction at `pc` is about to access.
fn access_field(thread: &mut Thread, frame: &Frame, code: &RegisterCode, pc: Pc) {
    let (is_static, writes) = (
        matches!(code.form(pc), Form::GetStatic | Form::PutStatic),
        breakpoints::is_modification(code.form(pc)) == Some(true),
    );
    let field = match code.owner().resolve_field_access(thread, code.method(), PoolIndex(code[pc].c), is_static, writes)
    {
        Ok(field) => field,
        // The instruction will fail in the same way.
        Err(thrown) => {
            thread.catch(thrown);
            return;
        }
    };
    let values = operands(thread, frame, code, pc);
    let object = if is_static { None } else { values[usize::from(writes)].object() };
    post_access(thread, place(thread, code, pc), field, object, writes.then(|| Argument::Value(values[0])));
}

/// The same for an access through JNI. An agent's own thread has no frames, and its accesses raise no events.
pub fn native_access(thread: &mut Thread, field: &Field, object: JObject, written: Option<u64>) {
    let newest = inspection::frames(thread.state()).next().filter(|_| threads::is_observable(thread));
    if let Some(Location { method, index }) = newest.map(|frame| Location::of(thread, frame)) {
        let object = thread.root_nullable(object.get(thread).filter(|_| !field.is_static()));
        let place = [Jni, Argument::Thread, Word(method as u64), Word(index.max(0) as u64)];
        post_access(thread, place, field, object, written.map(Word));
    }
}

fn post_access(
    thread: &mut Thread,
    place: [Argument; 4],
    field: &Field,
    object: Option<Handle>,
    written: Option<Argument>,
) {
    let mut arguments = place.to_vec();
    arguments.extend([Argument::Class(field.class()), Argument::object(object), Argument::pointer(field)]);
    arguments.extend(written.into_iter().flat_map(|value| [Word(field.basic_type.letter().into()), value]));
    let event = if written.is_some() { Event::FieldModification } else { Event::FieldAccess };
    for env in breakpoints::watchers_of(field, written.is_some()) {
        post_to(thread, env, event, &arguments);
    }
}

/// `result` is None if an exception ends the method.
fn exit_arguments(method: jni::MethodId, result: Option<Value>) -> [Argument; 5] {
    [
        Jni,
        Argument::Thread,
        Word(method as u64),
        Word(result.is_none().into()),
        Argument::Value(result.unwrap_or(Value::Void)),
    ]
}

/// Sends the events at the end of the newest frame, which runs `code`.
pub fn leave_frame(thread: &mut Thread, code: &RegisterCode, result: Option<Value>) {
    let arguments = exit_arguments(ids::of_code(thread, code), result);
    post(thread, Event::MethodExit, &arguments);
    for env in frame_pops::take_watchers(thread, code.method()) {
        post_to(thread, env, Event::FramePop, &arguments[..4]);
    }
}

/// A native frame does not keep its receiver, so the thread does while an agent may ask for it.
fn post_in_native(thread: &mut Thread, method: &Method, this: Option<Handle>, event: Event, arguments: &[Argument]) {
    if method.slot().is_some() && threads::is_observable(thread) {
        let receiver = &thread.state().tracing.native_receiver;
        let outer = receiver.replace(this.map(|this| (method.address(), this.into())));
        post(thread, event, arguments);
        receiver.set(outer);
    }
}

pub fn native_entered(thread: &mut Thread, method: &Method, this: Option<Handle>) {
    let arguments = [Jni, Argument::Thread, Word(jni::method_id(method) as u64)];
    post_in_native(thread, method, this, Event::MethodEntry, &arguments);
}

pub fn native_left(thread: &mut Thread, method: &Method, this: Option<Handle>, result: Option<Value>) {
    post_in_native(thread, method, this, Event::MethodExit, &exit_arguments(jni::method_id(method), result));
}
