//! `PopFrame` and `ForceEarlyReturn`.
//!
//! The agent only leaves a note in the thread's record, and has its frames deoptimised. The thread itself follows the
//! note at the frame's next mark. To pop a frame, it returns a zero that the caller never uses: at the caller's next
//! mark it goes back to the call. So nothing depends on which engine made that call.

use super::values::{Passed, is_assignable};
use super::{execution, frame_pops};
use crate::class::{CallTarget, Class};
use crate::classfile::{PoolIndex, descriptor};
use crate::code::inspection::{self, InspectedFrame, KeptValue, Reading};
use crate::code::{Form, Frame, Kind, Moment, Pc, Register, RegisterCode, argument_kinds, link};
use crate::interpreter::events::Onward;
use crate::jdk;
use crate::jni::{self, JObject};
use crate::jvmti::interface::{Call, Error, Outcome};
use crate::jvmti::threads::access::with_stack;
use crate::jvmti::threads::{self, records, stacks, suspension};
use crate::thread::{Handle, Thread, ThreadState, Traced, Value, monitor};

const DIRECT_HANDLE: &str = "java/lang/invoke/DirectMethodHandle";

/// What the frame of some height is to do next.
pub struct Diversion {
    height: usize,
    way: Way,
}

enum Way {
    Return(KeptValue),
    Pop,
    /// Its callee has been popped. The call at this position is to run again, with these arguments.
    Repeat(Pc, Vec<KeptValue>),
}

/// Leaves a note for the newest frame of a thread, if `check` allows it.
fn divert(call: &mut Call, target: Handle, way: Way, check: impl Fn(&Thread, &ThreadState) -> Outcome) -> Outcome {
    let height = with_stack(call.thread, target, |thread, state| {
        Error::OpaqueFrame.unless(stacks::frame_at(state, 0)?.moment().is_some())?;
        let mounted = state.filter(|state| state.java_object(thread).is_some()).ok_or(Error::OpaqueFrame)?;
        check(thread, mounted).map(|()| stacks::frames(state).count())
    })??;
    let id = threads::id_of(call.thread.get(target));
    records::lock().threads.entry(id).or_default().diversion = Some(Diversion { height, way });
    records::refresh_all(call.thread);
    Ok(())
}

/// The position of the caller's instruction, and its arguments, if it can make the call of the newest frame again.
fn repeatable_call<'s>(thread: &Thread<'s>, state: &ThreadState) -> Outcome<(Pc, Vec<Reading<'s>>)> {
    let (callee, caller) = (stacks::frame_at(Some(state), 0)?, stacks::frame_at(Some(state), 1)?);
    let is_calling = |&(code, pc): &(&RegisterCode, Pc)| code.form(pc) == Form::Invoke;
    let (code, pc) = caller.location.filter(is_calling).ok_or(Error::OpaqueFrame)?;
    Error::OpaqueFrame.unless(caller.moment() == Some(Moment::InCall))?;
    let mut arguments = Vec::new();
    for (kind, register) in argument_kinds(callee.method.descriptor(), !callee.method.is_static()).zip(0..) {
        Error::OpaqueFrame.unless(callee.kind_in(Register(register)) == Some(kind))?;
        arguments.push(callee.read(thread, Register(register)).ok_or(Error::OpaqueFrame)?);
    }
    let signature = (callee.method.name(), callee.method.descriptor());
    let named = code.pool().member_ref(PoolIndex(code[pc].c));
    let linker = named.filter(|member| code.pool().class_name(member.class) == Some(b"java/lang/invoke/MethodHandle"));
    let is_repeatable = match (link::quickened_call(code, pc), linker.map(|member| member.name)) {
        (Some(CallTarget::Adapter(adapter, _)), _) => adapter == callee.method,
        (_, Some(b"invokeBasic")) => callee.method.class().is_boot() && callee.method.is_static(),
        (_, Some([b'l', b'i', b'n', b'k', b'T', b'o', ..])) => {
            let member = linked_member(thread, caller, signature).ok_or(Error::OpaqueFrame)?;
            arguments.push(Reading::Value(member.into()));
            true
        }
        // Otherwise the runtime has made the call, with other arguments.
        _ => named.is_some_and(|member| (member.name, member.descriptor) == signature),
    };
    Error::OpaqueFrame.unless(is_repeatable).map(|()| (pc, arguments))
}

/// The `MemberName` that `caller` has passed to a linker, which does not pass it on. The code of a direct method handle
/// still has the handle as its first argument, and that has the member.
fn linked_member<'s>(thread: &Thread<'s>, caller: InspectedFrame, signature: (&[u8], &[u8])) -> Option<Handle<'s>> {
    let Reading::Value(Value::Object(Some(handle))) = caller.read(thread, Register(0))? else { return None };
    let handle = thread.get(handle);
    let is_direct = Class::of(handle).superclass_chain().any(|class| class.is_jdk_class(DIRECT_HANDLE));
    let field = Class::of(handle).field_named("initMethod").or(Class::of(handle).field_named("member"));
    let member = handle.reference_at(field.filter(|_| is_direct)?.offset)?;
    let method = jdk::method_of_member_name(member)?;
    ((method.name(), method.descriptor()) == signature).then(|| thread.root(member))
}

pub fn pop_frame(call: &mut Call, target: JObject) -> Outcome {
    Error::InvalidThread.unless(target != JObject::NULL)?;
    let target = threads::living(call, target)?;
    suspension::require_held(call.thread, target)?;
    with_stack(call.thread, target, |_, state| stacks::frame_at(state, 1).map(drop))??;
    divert(call, target, Way::Pop, |thread, state| {
        // A debugger waits until the frame is gone, and the thread that has the monitor may be suspended.
        Error::OpaqueFrame.unless(state.blocked_on(thread).is_none())?;
        repeatable_call(thread, state).map(drop)
    })
}

fn force_return(call: &mut Call, target: JObject, kind: Option<Kind>, value: Value) -> Outcome {
    let target = threads::living(call, target)?;
    suspension::require_held(call.thread, target)?;
    divert(call, target, Way::Return(KeptValue::new(call.thread, value)), |thread, state| {
        let method = stacks::frame_at(Some(state), 0)?.method;
        let fits = match value {
            Value::Object(Some(object)) => {
                is_assignable(Class::of(thread.get(object)), descriptor::return_type(method.descriptor()))
            }
            _ => true,
        };
        Error::TypeMismatch.unless(fits && Kind::of(method.return_type()) == kind)
    })
}

pub fn return_value<T: Passed>(call: &mut Call, target: JObject, value: T) -> Outcome {
    force_return(call, target, Some(T::KIND), value.into_value(call)?)
}

pub fn return_nothing(call: &mut Call, target: JObject) -> Outcome {
    force_return(call, target, None, Value::Void)
}

/// Follows the note for `frame`, the calling thread's newest, if there is one. `has_left` says that agents have been
/// told of the frame's end already.
pub fn follow(thread: &mut Thread, frame: &Frame, has_left: bool) -> Option<Onward> {
    if !thread.state().traces(Traced::DIVERSION) {
        return None;
    }
    let ((code, pc), height) = (frame.location()?, inspection::frames(thread.state()).count());
    let diversion = records::lock().own(thread)?.diversion.take_if(|diversion| diversion.height >= height)?;
    thread.state().tracing.passes_step.set(false);
    let onward = match diversion.way {
        // An exception has ended the frame that was meant.
        _ if diversion.height > height => None,
        Way::Repeat(..) if thread.pending_exception().is_some() => None,
        Way::Repeat(call, arguments) => {
            records::refresh_own(thread);
            let mut arguments = arguments.iter();
            code.for_each_use(call, |register, _| {
                let value = arguments.next().map_or(0, |argument| thread.to_raw(argument.get(thread)));
                // SAFETY: each argument has a register of its own, and nothing can collect before the call has them.
                unsafe { *Frame::register(frame, register) = value };
            });
            return code
                .positions()
                .take_while(|&pc| pc < call)
                .filter(|&pc| code.mark_at(pc).is_some())
                .last()
                .map(Onward::At);
        }
        Way::Pop => pop(thread, height),
        Way::Return(kept) => {
            thread.clear_exception();
            monitor::exit_newest(thread, code.monitors_held(pc));
            let (mut value, return_type) = (kept.get(thread), code.method().return_type());
            if Kind::of(return_type) == Some(Kind::Int) {
                value = Value::Int(jni::extend(return_type, thread.to_raw(value)));
            }
            records::refresh_own(thread);
            if !has_left {
                execution::leave_frame(thread, code, Some(value));
            }
            return Some(Onward::Return(thread.to_raw(value)));
        }
    };
    records::refresh_own(thread);
    onward
}

/// Ends the newest frame, and leaves a note for its caller.
fn pop(thread: &mut Thread, height: usize) -> Option<Onward> {
    let (call, readings) = repeatable_call(thread, thread.state()).ok()?;
    let frame: InspectedFrame = inspection::frames(thread.state()).next()?;
    let (code, pc) = frame.location?;
    thread.clear_exception();
    let mut arguments = Vec::new();
    for reading in readings {
        // The frame is interpreted, so no object has to be made.
        let value = reading.into_value(thread).ok()?;
        arguments.push(KeptValue::new(thread, value));
    }
    monitor::exit_newest(thread, code.monitors_held(pc));
    records::lock().own(thread)?.diversion = Some(Diversion { height: height - 1, way: Way::Repeat(call, arguments) });
    frame_pops::take_watchers(thread, frame.method);
    Some(Onward::Return(0))
}
