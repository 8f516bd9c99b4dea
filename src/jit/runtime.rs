//! What compiled code asks of the runtime through the slow-path stub, and where its exceptions land.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::debugging::unwinds_in_interpreter;
use super::deoptimize::{self, Cause};
use super::{drafts, policy, receivers};
use crate::arch::stubs::{self, ENTRY_FRAME_SIZE, Landing, SAVES_REGISTERS};
use crate::class::{CallTarget, Class};
use crate::classfile::BasicType;
use crate::code::compiled::{Position, Reason, Request};
use crate::code::fault::Fault;
use crate::code::profile::Speculations;
use crate::code::stack::{CompiledFrame, FrameRecord};
use crate::code::{Form, link, marks, scopes};
use crate::heap::{CellRef, RootCell, Strength};
use crate::thread::{Result, Thread, ThreadState, Thrown, Value, monitor};

/// Carries out the request of the site that called the stub whose frame is `stub`.
///
/// # Safety
/// Only the slow-path stub calls this, with the calling thread's state.
pub unsafe extern "C" fn serve_compiled(state: &ThreadState, stub: *mut FrameRecord) {
    // SAFETY: the caller's promise.
    let (thread, frame) = unsafe { (&mut Thread::from_state(state), CompiledFrame::caller_of(stub)) };
    let frame = frame.expect("only compiled code calls the stub");
    let closings = scopes::closings();
    // SAFETY: the code has put the operands of its request in the buffer.
    let outcome = thread.scope(|thread| unsafe { serve(thread, frame) });
    if outcome.is_err() {
        marks::report_exception(thread);
    }
    state.result.set(*outcome.as_ref().unwrap_or(&0));
    if let Some(cause) = reason_to_leave(thread, frame, &outcome, scopes::closings() != closings) {
        // SAFETY: the frame is stopped at a site, and has been at no safepoint since the result was made. Its departure
        // needs nothing of the site but the stack and frame pointers.
        unsafe {
            deoptimize::replace_frame(thread, frame, cause);
            let departure = frame.code.memory.start + frame.code.tables.departure as usize;
            (*stub).return_address = if SAVES_REGISTERS { departure } else { stubs::resume_address() };
        }
    }
}

/// Why the frame must be deoptimised rather than go on from its site, if it must.
fn reason_to_leave(thread: &Thread, frame: CompiledFrame, outcome: &Result<u64>, has_closed: bool) -> Option<Cause> {
    frame.site.state?;
    let (has_thrown, has_no_result) = (outcome.is_err(), !matches!(outcome, Ok(1..)));
    match frame.site.request {
        Request::Deoptimize(reason, _) => Some(Cause::Asked(reason)),
        // An allocation has no landing pad, so the interpreter looks for the handler of its exception, or repeats it.
        Request::New(_) | Request::NewArray | Request::NewException(_) if has_no_result => {
            Some(Cause::Asked(Reason::Blameless))
        }
        _ if has_thrown && frame.site.landing == 0 && !unwinds_in_interpreter(frame) => None,
        _ if frame.code.is_invalid() => Some(Cause::Invalidated),
        _ if has_closed && !has_thrown && scopes::are_checked_by(frame.code) => Some(Cause::Asked(Reason::Blameless)),
        // The interpreter has a stack of its own, which may still have room.
        Request::Enter if !thread.has_stack_for_machine_code() => Some(Cause::StackIsShort),
        // A long loop must not stay in a draft that has been replaced. The interpreter has the loop compiled.
        Request::Poll if frame.code.tables.is_draft && frame.code.is_retired() => Some(Cause::Asked(Reason::Blameless)),
        // A poll cannot throw an asynchronous exception, but the head of a loop in the interpreter can.
        Request::Poll if thread.state().has_asynchronous_exception() => Some(Cause::Asked(Reason::Blameless)),
        _ => None,
    }
}

/// # Safety
/// The thread's argument buffer holds the operands of the frame's request, and no collection has happened since.
unsafe fn serve<'s>(thread: &mut Thread<'s>, frame: CompiledFrame) -> Result<u64> {
    let buffer = thread.state().arguments.get().cast::<u64>();
    // SAFETY: the caller's promise. Each request reads all of its operands before it does anything else.
    let (word, operand) = (
        |index: usize| unsafe { *buffer.add(index) },
        |thread: &Thread<'s>, index: usize, basic_type| unsafe { thread.value_of(*buffer.add(index), basic_type) },
    );
    let object = |thread: &Thread<'s>| operand(thread, 0, BasicType::Reference).object();
    let Position { code, pc, .. } = frame.code.position(frame.site.position);
    let is_outdated = code[pc].op().is_quickened();
    match frame.site.request {
        Request::Enter | Request::Poll => {
            if frame.code.tables.is_draft {
                drafts::visit(thread, frame.code);
            }
            thread.poll();
            if matches!(frame.site.request, Request::Enter) {
                thread.check_stack()?;
            }
        }
        Request::New(class) => return allocate(thread, code.form(pc), class, None),
        Request::NewArray => {
            // SAFETY: the first operand is an array class.
            let (class, length) = (unsafe { Class::from_address(word(0) as u32) }, word(1) as i32);
            return allocate(thread, code.form(pc), class, Some(length));
        }
        Request::MonitorEnter => object(thread).into_iter().for_each(|object| monitor::enter(thread, object)),
        Request::Raise(fault) | Request::NewException(fault) => {
            let culprit = matches!(fault, Fault::Cast | Fault::ArrayStore).then(|| object(thread)).flatten();
            let first = culprit.map_or(word(0) as u32, |culprit| Class::of(thread.get(culprit)).address());
            // SAFETY: these are the fault's details.
            let thrown = unsafe { fault.raise(thread, [first, word(1) as u32]) };
            // Making the exception may have failed with an error of another class.
            let is_expected = |exception| Class::of(exception).name() == fault.exception_name(code, pc);
            let is_result = matches!(frame.site.request, Request::NewException(_));
            return match is_result && thread.pending_exception().is_some_and(is_expected) {
                true => Ok(thread.to_raw(thread.catch(thrown).into())),
                false => Err(thrown),
            };
        }
        Request::NullTrap => {
            code.note_failed(pc, Speculations::EXCEPTION);
            policy::count_miss(thread, frame.code);
            // SAFETY: this fault has no details.
            return Err(unsafe { Fault::NullPointer.raise(thread, [0; 2]) });
        }
        Request::Throw => {
            let exception = thread.non_null(object(thread))?;
            return Err(thread.throw_object(thread.get(exception)));
        }
        Request::Perform => {
            let mut operands = SmallVec::<[Value; 4]>::new();
            code.for_each_use(pc, |_, kind| operands.push(operand(thread, operands.len(), kind.basic_type())));
            if is_outdated {
                policy::count_miss(thread, frame.code);
            }
            return link::perform(thread, code, pc, &operands);
        }
        Request::Link => {
            let receiver = code.origin(pc).call.has_receiver().then(|| object(thread)).flatten();
            if is_outdated {
                policy::count_miss(thread, frame.code);
            }
            let target = link::link_call(thread, code, pc)?;
            let class = receiver.map(|receiver| Class::of_handle(thread, receiver));
            let appendix = if let CallTarget::Adapter(_, Some(cell)) = target { cell } else { empty_cell() };
            return Ok(u64::from(link::select(thread, target, class)?.address()) | u64::from(appendix.address()) << 32);
        }
        Request::Sample(path, resolved) => {
            // SAFETY: the operand is the class of an object that the frame holds.
            receivers::sample(thread, frame.code, path, resolved, unsafe { Class::from_address(word(0) as u32) });
        }
        Request::Deoptimize(..) => {}
        // The callee has returned, or thrown, to code that has been invalidated meanwhile.
        Request::Call if thread.pending_exception().is_some() => return Err(Thrown),
        Request::Call => return Ok(thread.state().result.get()),
    }
    Ok(0)
}

/// Allocates an object at an instruction of this form. Any instruction but a plain allocation has only been given it by
/// the compiler, and is not to throw for it. The result is then zero, and the interpreter takes over.
fn allocate(thread: &mut Thread, form: Form, class: &Class, length: Option<i32>) -> Result<u64> {
    let object = match (form, length) {
        (Form::New | Form::NewArray, None) => Some(thread.allocate(&class.shape)?),
        (Form::New | Form::NewArray, Some(length)) => Some(thread.allocate_array(&class.shape, length)?),
        _ => thread.try_allocate(&class.shape, length),
    };
    if let Some(object) = object {
        thread.report_allocation(object);
        // Compiled code takes a new object to be young, but an agent may have let a collection promote it.
        thread.get(object).prepare_for_filling();
    }
    Ok(thread.to_raw(Value::Object(object)))
}

fn empty_cell() -> CellRef<'static> {
    static EMPTY: OnceLock<RootCell> = OnceLock::new();
    EMPTY.get_or_init(|| RootCell::new(None, Strength::Weak)).borrow()
}

/// Finds where the pending exception goes: to the newest compiled frame with a landing for its call, or else back to
/// the Rust code that entered this run of frames.
///
/// # Safety
/// `stub` is the frame of a stub that compiled code called.
pub unsafe extern "C" fn find_landing(stub: *const FrameRecord, landing: &mut std::mem::MaybeUninit<Landing>) {
    let mut callee = stub;
    // SAFETY: the caller's promise, and every compiled frame keeps the chain of frame records.
    while let Some(frame @ CompiledFrame { code, site, record }) = unsafe { CompiledFrame::caller_of(callee) } {
        if site.landing != 0 || matches!(site.request, Request::Call) && unwinds_in_interpreter(frame) {
            // In invalid code, the call's return leads to deoptimisation.
            let offset = if code.is_invalid() { site.offset } else { site.landing };
            let (address, frame_pointer) = (code.memory.start + offset as usize, record as usize);
            landing.write(Landing {
                address,
                frame_pointer,
                stack_pointer: frame_pointer - code.tables.frame_size as usize,
            });
            return;
        }
        callee = record;
    }
    // SAFETY: as above.
    let FrameRecord { caller, return_address: address } = unsafe { *callee };
    landing.write(Landing {
        address,
        frame_pointer: caller as usize,
        stack_pointer: caller as usize - ENTRY_FRAME_SIZE,
    });
}
