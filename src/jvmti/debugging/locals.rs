//! Reading and setting local variables.

use super::values::{Passed, is_assignable};
use crate::class::Class;
use crate::classfile::descriptor;
use crate::code::inspection::InspectedFrame;
use crate::code::{Kind, Register};
use crate::heap::Ref;
use crate::jit::debugging::RunningCode;
use crate::jni::JObject;
use crate::jvmti::interface::{Call, Error, Out, Outcome};
use crate::jvmti::threads::access::with_stack;
use crate::jvmti::threads::{living, records, stacks, suspension};
use crate::release::{self, Feature};
use crate::thread::{Handle, Thread, ThreadState, Value};

/// The register of a variable that holds a value of `kind` now.
fn register_of(frame: InspectedFrame, slot: i32, kind: Kind) -> Outcome<Register> {
    let (code, _) = frame.location.filter(|_| frame.moment().is_some()).ok_or(Error::OpaqueFrame)?;
    let register = u16::try_from(slot).ok().and_then(|slot| code.register_of_slot(slot)).ok_or(Error::InvalidSlot)?;
    Error::TypeMismatch.unless(frame.kind_in(register).ok_or(Error::InvalidSlot)? == kind).map(|()| register)
}

/// Whether a variable may hold an object of `class`, as far as the class file tells.
fn admits(frame: InspectedFrame, slot: u16, register: Register, class: &Class) -> bool {
    let (method, Some((code, pc))) = (frame.method, frame.location) else { return false };
    let bytecode = code.owner().method(method).and_then(|info| info.code());
    let mut variables = bytecode.iter().flat_map(|bytecode| bytecode.local_variables());
    if let Some(variable) = variables.find(|variable| variable.slot == slot && variable.covers(code.origin(pc).bci)) {
        return is_assignable(class, variable.descriptor);
    }
    match register.index().checked_sub(usize::from(!method.is_static())) {
        None => class.is_subtype_of(method.class()),
        Some(position) => {
            descriptor::parameters(method.descriptor()).nth(position).is_none_or(|it| is_assignable(class, it))
        }
    }
}

fn target_of<'s>(call: &mut Call<'_, 's>, target: JObject) -> Outcome<Handle<'s>> {
    let target = living(call, target)?;
    if release::has(Feature::LocalsNeedSuspension) {
        suspension::require_held(call.thread, target)?;
    }
    Ok(target)
}

pub fn get<T: Passed>(call: &mut Call, target: JObject, depth: i32, slot: i32, result: Out<T>) -> Outcome {
    let (target, result) = (target_of(call, target)?, result.require()?);
    let reading = with_stack(call.thread, target, |thread, state| {
        let frame = stacks::frame_at(state, depth)?;
        frame.read(thread, register_of(frame, slot, T::KIND)?).ok_or(Error::InvalidSlot)
    })??;
    let value = reading.into_value(call.thread)?;
    result.set(T::from_value(call, value))
}

/// `GetLocalInstance`.
pub fn receiver(call: &mut Call, target: JObject, depth: i32, result: Out<JObject>) -> Outcome {
    let handle = target_of(call, target)?;
    let of_native = with_stack(call.thread, handle, |thread, state| {
        let method = stacks::frame_at(state, depth)?.method;
        Error::InvalidSlot.unless(!method.is_static())?;
        let reported = state.and_then(|state| Some((state, state.tracing.native_receiver.get()?)));
        let reported = reported.filter(|&(_, (address, _))| depth == 0 && address == method.address());
        // SAFETY: the place is a root of that thread, which is the caller or is stopped.
        let object = reported.and_then(|(state, (_, local))| unsafe { Ref::from_address(state.peek_local(local)) });
        Ok::<_, Error>(thread.root_nullable(object))
    })??;
    match of_native {
        Some(object) => result.set(call.local(object)),
        None => get(call, target, depth, 0, result),
    }
}

pub fn set<T: Passed>(call: &mut Call, target: JObject, depth: i32, slot: i32, value: T) -> Outcome {
    let (target, value) = (target_of(call, target)?, value.into_value(call)?);
    let mut outdated = RunningCode::default();
    with_stack(call.thread, target, |thread, state| {
        let frame = stacks::frame_at(state, depth)?;
        let register = register_of(frame, slot, T::KIND)?;
        if let Value::Object(Some(object)) = value {
            Error::TypeMismatch.unless(admits(frame, slot as u16, register, Class::of(thread.get(object))))?;
        }
        if let Some(state) = state.filter(|_| frame.is_compiled()) {
            // A thread that runs on could leave the frame before its code has been invalidated.
            Error::ThreadNotSuspended.unless(state.is_suspended() || !is_running_elsewhere(thread, state))?;
            outdated.add(state);
        }
        // SAFETY: the object fits what the class file says of the variable. Where that is nothing, the agent is trusted.
        Error::InvalidSlot.unless(unsafe { frame.write(thread, register, T::KIND, value) })
    })??;
    records::deoptimize(call.thread, outdated);
    Ok(())
}

fn is_running_elsewhere(caller: &Thread, state: &ThreadState) -> bool {
    state.java_object(caller).is_some_and(|carrier| Some(carrier) != caller.object())
}
