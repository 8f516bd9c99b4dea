//! The slow paths of instructions: linking, allocating, waiting for a monitor, throwing, and on-stack replacement.

use smallvec::SmallVec;

use super::dispatch::{LOOP_PERIOD, pass_arguments};
use super::{Next, call, debugging, events, lasting_locals};
use crate::class::{CallTarget, Class, Method};
use crate::code::fault::Fault;
use crate::code::profile::{Speculations, record_receiver};
use crate::code::{Form, Frame, Moment, Pc, Register, RegisterCode, link, marks};
use crate::heap::Ref;
use crate::thread::{Anchor, Result, Thread, Thrown, Traced, Value, monitor};

/// Carries out the instruction before which `frame` is stopped.
///
/// # Safety
/// `frame` is the thread's newest, under `anchor`.
#[cold]
#[inline(never)]
pub unsafe fn step(thread: &mut Thread, anchor: &Anchor, frame: &Frame) -> Next {
    call::expose(thread.state(), anchor, frame);
    let (code, pc) = frame.location().expect("the bottom frame has no slow instructions");
    let outcome = match code.form(pc) {
        // SAFETY: the caller's promise.
        Form::Loop => return unsafe { loop_head(thread, anchor, frame, code, pc) },
        Form::Mark => return debugging::reach_mark(thread, anchor, frame, code, pc),
        Form::Invoke => {
            match debugging::stepping_over(thread, Form::Invoke, |thread| link_call(thread, frame, code, pc)) {
                Ok(method) => {
                    frame.save(&code[pc], Moment::InCall);
                    // SAFETY: the arguments have just been passed.
                    return unsafe { call::begin(thread, anchor, frame, method) };
                }
                Err(thrown) => Err(thrown),
            }
        }
        form => debugging::stepping_over(thread, form, |thread| perform(thread, frame, code, pc)),
    };
    let Ok(value) = outcome else { return unwind(thread, anchor, frame) };
    if let Some((register, _)) = code.definition(pc) {
        // SAFETY: the register is one of the frame's.
        unsafe { *Frame::register(frame, register) = value };
    }
    Next { frame, instruction: frame.instruction().wrapping_add(1) }
}

fn perform(thread: &mut Thread, frame: &Frame, code: &RegisterCode, pc: Pc) -> Result<u64> {
    let mut operands = SmallVec::<[Value; 4]>::new();
    code.for_each_use(pc, |register, kind| {
        // SAFETY: a register that the instruction reads holds a current value of that kind.
        operands.push(unsafe { thread.value_of(*Frame::register(frame, register), kind.basic_type()) });
    });
    let (fault, details) = match code.form(pc) {
        Form::Catch => {
            code[pc].set_x(code[pc].x().saturating_add(1));
            let exception = thread.catch(Thrown);
            thread.poll();
            if thread.state().traces(Traced::EXCEPTIONS) && !code.is_unlocking(pc) {
                events::EXCEPTION_CAUGHT.listeners().for_each(|listener| listener(thread, exception));
            }
            return Ok(thread.to_raw(exception.into()));
        }
        Form::Throw => {
            let exception = thread.non_null(operands[0].object())?;
            return Err(thread.throw_object(thread.get(exception)));
        }
        Form::MonitorEnter => {
            let object = thread.non_null(operands[0].object())?;
            monitor::enter(thread, object);
            return Ok(0);
        }
        Form::MonitorExit => {
            let object = thread.non_null(operands[0].object())?;
            return monitor::exit(thread, object).map(|()| 0);
        }
        // The dispatch loop sends these instructions here only when they are to throw.
        Form::Binary(..) => (Fault::DivideByZero, [0; 2]),
        Form::ArrayLength => (Fault::NullPointer, [0; 2]),
        Form::ArrayLoad(_) | Form::ArrayStore(_) => {
            let (array, index) = (operands[operands.len() - 2].object(), operands[operands.len() - 1].int() as u32);
            match thread.get_nullable(array).map(Ref::length) {
                None => (Fault::NullPointer, [0; 2]),
                Some(length) if index >= length => (Fault::Index, [index, length]),
                Some(_) => {
                    let value = thread.non_null(operands[0].object())?;
                    (Fault::ArrayStore, [Class::of(thread.get(value)).address(), 0])
                }
            }
        }
        _ => return link::perform(thread, code, pc, &operands),
    };
    // SAFETY: the details suit the fault.
    Err(unsafe { fault.raise(thread, details) })
}

/// Links a call, selects its method and passes the arguments.
fn link_call<'c>(thread: &mut Thread, frame: &Frame, code: &'c RegisterCode, pc: Pc) -> Result<&'c Method> {
    let target = link::link_call(thread, code, pc)?;
    let (call, slot) = (&code[pc], code.call_slot(pc));
    // SAFETY: the frame is stopped before the call, so its argument registers are kept up to date.
    let receiver = || unsafe { Ref::from_address(*Frame::register(frame, Register(slot.arguments[0])) as usize) };
    let class = code.origin(pc).call.has_receiver().then(receiver).flatten().map(Class::of);
    if let (CallTarget::Virtual(_) | CallTarget::Interface(_), Some(class)) = (target, class) {
        record_receiver(call, slot, class.address());
    }
    let method = link::select(thread, target, class)?;
    // SAFETY: the frame is the newest, and the slack after it has room for one more argument.
    unsafe {
        pass_arguments(frame, call);
        if let CallTarget::Adapter(_, Some(appendix)) = target {
            *Frame::register(frame.end, Register(call.b)) = appendix.load() as u64;
        }
    }
    Ok(method)
}

/// Polls, reports the loop's iterations, and hands the frame to machine code if there is some for this loop.
///
/// # Safety
/// As for [`step`].
unsafe fn loop_head(thread: &mut Thread, anchor: &Anchor, frame: &Frame, code: &RegisterCode, pc: Pc) -> Next {
    thread.poll();
    if thread.check_asynchronous_exception().is_err() {
        return unwind(thread, anchor, frame);
    }
    if code[pc].x().is_multiple_of(LOOP_PERIOD) {
        events::LOOP_ITERATED.listeners().for_each(|listener| listener(thread, code, pc, LOOP_PERIOD));
    }
    let entry = code[pc].y.load(std::sync::atomic::Ordering::Acquire) as usize;
    // Machine code deoptimises when an asynchronous exception is waiting, so it is not entered until that is thrown.
    if entry == 0 || !call::may_replace_frame(thread) || thread.state().has_asynchronous_exception() {
        return Next { frame, instruction: frame.instruction().wrapping_add(1) };
    }
    // The count is set so that the next frame to reach this loop takes the slow path at once, and so enters the machine
    // code. That may be this frame again, after a deoptimisation.
    code[pc].set_x(code[pc].x() | (LOOP_PERIOD - 1));
    // SAFETY: the code reads the registers of the popped frame before it does anything else.
    unsafe {
        let caller = &*frame.caller;
        call::expose(thread.state(), anchor, caller);
        let arguments = [Frame::register(frame, Register(0)) as u64, 0, 0, 0, 0];
        let compiled = |thread: &mut Thread| call::run_compiled(thread, code.method(), entry, arguments.as_ptr(), 1);
        let result = match marks::is_debuggable() {
            // Such code keeps all variables that are in scope, and a debugger may change them.
            true => compiled(thread),
            false => lasting_locals::keep_during(thread, frame, code, pc, compiled),
        };
        call::after_compiled(thread, anchor, caller, result)
    }
}

/// Pops frames, from `frame` on, until one handles the pending exception or the bottom of the run is reached.
#[inline(never)]
pub fn unwind(thread: &mut Thread, anchor: &Anchor, mut frame: &Frame) -> Next {
    while let Some((code, pc)) = frame.location() {
        code.note_failed(pc, Speculations::EXCEPTION);
        if thread.state().traces(Traced::all())
            && let Some(diverted) = debugging::report(&events::EXCEPTION_ARRIVED, thread, anchor, frame)
        {
            return diverted;
        }
        for handler in code.handlers_at(pc) {
            let owner = code.owner();
            let catches = handler.catch_type.is_none_or(|index| {
                let wanted = owner.resolved_class(index).or_else(|| {
                    call::expose(thread.state(), anchor, frame);
                    // If the class cannot be resolved, that error takes the exception's place.
                    thread.scope(|thread| {
                        let exception = thread.catch(Thrown);
                        let class = owner.resolve_class(thread, index).ok()?;
                        thread.throw_object(thread.get(exception));
                        Some(class)
                    })
                });
                wanted.zip(thread.pending_exception()).is_some_and(|(to, thrown)| Class::of(thrown).is_subtype_of(to))
            });
            if catches {
                return Next { frame, instruction: &code[handler.target] };
            }
        }
        if thread.state().traces(Traced::all())
            && let Some(diverted) = debugging::report(&events::FRAME_UNWINDING, thread, anchor, frame)
        {
            return diverted;
        }
        // SAFETY: a frame with code has a caller.
        frame = unsafe { &*frame.caller };
    }
    Next { frame, instruction: frame.instruction().wrapping_add(2) }
}
