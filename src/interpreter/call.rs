//! Starts a call from an interpreter frame, whatever kind of method the callee is.

use std::sync::atomic::Ordering::Relaxed;

use super::{Next, events, slow};
use crate::arch::stubs::{self, REGISTER_ARGUMENTS};
use crate::class::{self, Class, Method};
use crate::classfile::descriptor;
use crate::code::{self, Frame, Register, RegisterCode, link};
use crate::heap::Ref;
use crate::hooks;
use crate::thread::{Anchor, AnchorKind, Exception, Result, Thread, ThreadState, Thrown, Traced};

/// Counts a call of `method` and returns its code, if nothing need be done but push a frame at `place`.
///
/// # Safety
/// The caller pushes that frame before anything can collect.
#[inline(always)]
pub unsafe fn admit<'c>(state: &ThreadState, method: &'c Method, place: *mut Frame) -> Option<&'c RegisterCode> {
    let countdown = method.code.countdown.load(Relaxed);
    // SAFETY: the caller's promise.
    let code =
        unsafe { method.code.unguarded_body() }.filter(|code| countdown > 0 && fits(state, place, code.frame_size))?;
    method.code.countdown.store(countdown - 1, Relaxed);
    Some(code)
}

#[inline(always)]
pub fn fits(state: &ThreadState, place: *mut Frame, size: usize) -> bool {
    place as usize + size <= state.interpreter_limit.get()
}

/// Like [`fits`], for a caller that throws `StackOverflowError` otherwise. The stack must be walkable.
#[inline(always)]
pub fn has_room(state: &ThreadState, place: *mut Frame, size: usize) -> bool {
    fits(state, place, size) || state.admits_interpreter_frame(place as usize + size)
}

/// Makes `frame` the newest that the stack walker sees.
#[inline(always)]
pub fn expose(state: &ThreadState, anchor: &Anchor, frame: &Frame) {
    anchor.position.set(std::ptr::from_ref(frame) as usize);
    state.interpreter_top.set(frame.end as usize);
}

/// Gives the result of its call to `caller`.
#[inline(always)]
pub fn finish(thread: &mut Thread, anchor: &Anchor, caller: &Frame, result: Result<u64>) -> Next {
    // Compiled code does not throw asynchronous exceptions itself, so its caller looks for one here.
    let result = result.and_then(|value| thread.check_asynchronous_exception().map(|()| value));
    let Ok(value) = result else { return slow::unwind(thread, anchor, caller) };
    let call = caller.instruction();
    // SAFETY: the frame is stopped at a call, whose `a` is one of its registers.
    unsafe { *Frame::register(caller, Register((*call).a)) = value };
    Next { frame: caller, instruction: call.wrapping_add(2) }
}

/// Runs machine code.
///
/// # Safety
/// `entry` is code of `method` that takes the `count` words at `arguments`, where five can be read in any case.
#[inline(always)]
pub unsafe fn run_compiled(
    thread: &mut Thread,
    method: &Method,
    entry: usize,
    arguments: *const u64,
    count: usize,
) -> Result<u64> {
    let state = thread.state();
    // SAFETY: the caller's promise. The buffer is free between calls, and holds the most arguments that there can be.
    let result = thread.anchored(AnchorKind::Compiled, 0, |_, _| unsafe {
        for position in REGISTER_ARGUMENTS..count {
            state.arguments.get().cast::<u64>().add(position).write_volatile(*arguments.add(position));
        }
        stubs::call_compiled(std::ptr::from_ref(state).cast(), method.address() as usize, arguments, entry)
    });
    if state.has_exception() { Err(Thrown) } else { Ok(result) }
}

/// Where to go on after machine code that `caller` called. If that has deoptimised, its frames now follow `caller`.
#[inline(always)]
pub fn after_compiled(thread: &mut Thread, anchor: &Anchor, caller: &Frame, result: Result<u64>) -> Next {
    // SAFETY: the anchor of a run holds its newest frame.
    match unsafe { &*(anchor.position.get() as *const Frame) } {
        newest if std::ptr::eq(newest, caller) => finish(thread, anchor, caller, result),
        newest if result.is_err() => slow::unwind(thread, anchor, newest),
        newest => Next { frame: newest, instruction: newest.instruction() },
    }
}

/// # Safety
/// As for [`admit`].
#[cold]
unsafe fn translate<'c>(thread: &mut Thread, method: &'c Method) -> Result<&'c RegisterCode> {
    // SAFETY: the caller's promise.
    code::body_of(thread, method).map(|code| unsafe { &*std::ptr::from_ref(code) }).map_err(|error| {
        let name = descriptor::java_method(method.class().name(), method.name(), method.descriptor());
        let is_deleted = matches!(error, code::TranslateError::Deleted);
        let exception = if is_deleted { Exception::NoSuchMethodError } else { Exception::VerifyError };
        thread.throw(exception, format!("Method '{name}' cannot be run: {error}"))
    })
}

/// Whether machine code may take the place of the thread's newest frame. A debugger may be waiting for that to end.
pub fn may_replace_frame(thread: &Thread) -> bool {
    thread.has_stack_for_machine_code() && !thread.state().traces(Traced::INTERPRETED | Traced::EXITS)
}

/// Calls `method`, whose arguments lie in the registers of the frame that would follow `caller`.
///
/// # Safety
/// `caller` is the thread's newest frame, under `anchor`, and is stopped in the call.
#[inline(never)]
pub unsafe fn begin(thread: &mut Thread, anchor: &Anchor, caller: &Frame, mut method: &Method) -> Next {
    let (state, place) = (thread.state(), caller.end);
    let result = loop {
        expose(state, anchor, caller);
        // SAFETY: the caller's promise. The arguments are used only while no collection has happened, or after one that
        // saw them in the callee's frame.
        unsafe {
            let first = Frame::register(place, Register(0));
            let arguments = std::slice::from_raw_parts(first, method.argument_count.into());
            let may_leave = |_: &usize| thread.has_stack_for_machine_code() && !state.traces(Traced::INTERPRETED);
            if let Some(entry) = method.code.compiled().filter(may_leave) {
                let result = run_compiled(thread, method, entry, first, arguments.len());
                return after_compiled(thread, anchor, caller, result);
            } else if let Some(code) = admit(state, method, place) {
                return Next { frame: Frame::push(place, caller, code), instruction: code.instructions.as_ptr() };
            } else if let Some(linker) = method.linker {
                match link::follow_linker(thread, linker, arguments) {
                    Ok(target) => method = target,
                    Err(thrown) => break Err(thrown),
                }
                continue;
            } else if method.is_native() {
                break hooks::call_native(thread, method, arguments);
            } else if method.is_abstract() {
                let receiver = Ref::from_address(arguments[0] as usize).map_or(method.class(), Class::of);
                break Err(class::abstract_method_error(thread, receiver, method));
            }
        }
        // SAFETY: the code is used only once it has a frame.
        let body = thread
            .check_asynchronous_exception()
            .and_then(|()| unsafe { method.code.unguarded_body().map_or_else(|| translate(thread, method), Ok) });
        let code = match body {
            Ok(code) if has_room(state, place, code.frame_size) => code,
            Ok(_) => break Err(thread.throw_stack_overflow()),
            Err(thrown) => break Err(thrown),
        };
        // SAFETY: the frame fits.
        let frame = unsafe { Frame::push(place, caller, code) };
        expose(state, anchor, frame);
        thread.poll();
        code.note_use();
        let may_leave = may_replace_frame(thread);
        if may_leave || method.code.compiled().is_none() {
            events::METHOD_ENTERED.listeners().for_each(|listener| listener(thread, code, caller.code.is_some()));
        }
        // Machine code that has appeared meanwhile belongs to the method's latest revision.
        if method.code.compiled().is_none() || !may_leave || code.is_obsolete() {
            return Next { frame, instruction: code.instructions.as_ptr() };
        }
    };
    finish(thread, anchor, caller, result)
}
