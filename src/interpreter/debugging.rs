//! Where the interpreter reports to a debugger, and how it goes on as the debugger says.

use super::events::{self, Onward};
use super::{Next, call, slow};
use crate::code::marks::Mark;
use crate::code::{Form, Frame, Pc, RegisterCode};
use crate::events::Event;
use crate::thread::{Anchor, Thread, Traced};

/// Reports the mark before which `frame`, the thread's newest, is stopped.
pub fn reach_mark(thread: &mut Thread, anchor: &Anchor, frame: &Frame, code: &RegisterCode, pc: Pc) -> Next {
    if let Some(diverted) = report(&events::MARK_REACHED, thread, anchor, frame) {
        return diverted;
    }
    if code.mark_at(pc) == Some(Mark::Step) && thread.check_asynchronous_exception().is_err() {
        return slow::unwind(thread, anchor, frame);
    }
    Next { frame, instruction: frame.instruction().wrapping_add(1) }
}

/// Raises an event about `frame`, the thread's newest. None if the interpreter is to go on as it would have.
#[cold]
pub fn report(
    event: &Event<events::FrameListener>,
    thread: &mut Thread,
    anchor: &Anchor,
    frame: &Frame,
) -> Option<Next> {
    call::expose(thread.state(), anchor, frame);
    let (code, _) = frame.location()?;
    match event.listeners().next()?(thread, frame) {
        Onward::Proceed => None,
        Onward::At(pc) => Some(Next { frame, instruction: &code[pc] }),
        Onward::Return(value) => {
            // SAFETY: a frame with code has a caller.
            let caller = unsafe { &*frame.caller };
            call::expose(thread.state(), anchor, caller);
            Some(call::finish(thread, anchor, caller, Ok(value)))
        }
    }
}

/// Runs `link`, the slow path of an instruction, in a handle scope. As on HotSpot, a step does not enter the Java code that resolves a
/// member or initialises its class.
#[inline]
pub fn stepping_over<T>(thread: &mut Thread, form: Form, link: impl FnOnce(&mut Thread) -> T) -> T {
    let names_member =
        matches!(form, Form::Invoke | Form::GetField | Form::PutField | Form::GetStatic | Form::PutStatic);
    let (state, is_linking) = (thread.state(), &thread.state().tracing.is_linking);
    let was_linking = is_linking.replace(is_linking.get() || names_member && state.traces(Traced::STEPS));
    let result = thread.scope(|thread| link(thread));
    is_linking.set(was_linking);
    result
}
