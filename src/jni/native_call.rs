//! Running a native method on the generic path, which serves any signature and any state of the thread.
//!
//! A method that gets hot here is given an entry point of its own: see [`super::stubs`].

use smallvec::SmallVec;

use super::binding::{self, Binding, Passing};
use super::env::Env;
use super::events;
use super::reference::JObject;
use super::stubs;
use crate::arch::native::CCall;
use crate::class::Method;
use crate::classfile::{BasicType, descriptor};
use crate::heap::Ref;
use crate::thread::{AnchorKind, Result, Thread, Thrown, Traced, Value, monitor};

/// Runs a native method under a native anchor, binding it on first use and locking if it is synchronized. `arguments`
/// are raw values, one per parameter with the receiver first, and are not roots.
///
/// # Safety
/// `arguments` fit the method's descriptor, and no collection has happened since they were read.
#[inline]
pub unsafe fn call_native(thread: &mut Thread, method: &Method, arguments: &[u64]) -> Result<u64> {
    let has_got_hot = stubs::count_call(&method.code.hotness);
    let is_unusual = has_got_hot || thread.state().traces(Traced::ENTRIES | Traced::EXITS);
    thread.anchored(AnchorKind::Native, method.address() as usize, |thread, _| match Binding::of(method) {
        // SAFETY: the caller's promise.
        Some(binding) if !method.access.is_synchronized() && !is_unusual => unsafe {
            run(thread, method, binding, arguments)
        },
        // SAFETY: the caller's promise.
        _ => thread.scope(|thread| unsafe { prepare_and_run(thread, method, arguments, has_got_hot) }),
    })
}

/// The slow path, for a method that is unbound, synchronized, traced or newly hot. Each of these can lead to a
/// collection, so the arguments are kept in handles meanwhile.
#[inline(never)]
unsafe fn prepare_and_run(thread: &mut Thread, method: &Method, arguments: &[u64], has_got_hot: bool) -> Result<u64> {
    let receiver = (!method.is_static()).then_some(BasicType::Reference);
    let types = receiver.into_iter().chain(descriptor::parameters(method.descriptor()).map(BasicType::of));
    let values: SmallVec<[Value; 8]> =
        // SAFETY: the promise of `call_native`'s caller.
        arguments.iter().zip(types).map(|(&raw, basic_type)| unsafe { thread.value_of(raw, basic_type) }).collect();
    let binding = binding::bind(thread, method)?;
    if has_got_hot {
        stubs::install(thread, method, binding);
    }
    let lock = match (method.access.is_synchronized(), receiver) {
        (false, _) => None,
        (true, None) => Some(thread.root(method.class().mirror(thread))),
        (true, Some(_)) => values[0].object(),
    };
    if let Some(lock) = lock {
        monitor::enter(thread, lock);
    }
    let this = receiver.and_then(|_| values[0].object());
    if thread.state().traces(Traced::ENTRIES) {
        events::NATIVE_ENTERED.listeners().for_each(|listener| listener(thread, method, this));
    }
    let arguments: SmallVec<[u64; 8]> = values.iter().map(|&value| thread.to_raw(value)).collect();
    // SAFETY: the arguments were read again just now.
    let result = unsafe { run(thread, method, binding, &arguments) };
    if let Some(lock) = lock {
        // This throws if the C code has left the monitor already.
        monitor::exit(thread, lock)?;
    }
    if !thread.state().traces(Traced::EXITS) {
        return result;
    }
    // SAFETY: leaving a monitor does not collect.
    let result = result.map(|raw| unsafe { thread.value_of(raw, method.return_type()) });
    events::NATIVE_LEFT.listeners().for_each(|listener| listener(thread, method, this, result.as_ref().ok().copied()));
    result.map(|value| thread.to_raw(value))
}

#[inline(always)]
unsafe fn run(thread: &mut Thread, method: &Method, binding: Binding, arguments: &[u64]) -> Result<u64> {
    thread.check_asynchronous_exception()?;
    // SAFETY: the promise of `call_native`'s caller.
    unsafe {
        let Some(function) = binding.vm_function() else {
            let result = run_c(thread, method, binding, arguments);
            return conclude(thread, method, result);
        };
        let result = function(thread.state(), arguments.as_ptr(), method);
        if thread.state().has_exception() { Err(Thrown) } else { Ok(result) }
    }
}

/// The last step of every native method, under its anchor.
///
/// # Safety
/// `result` is the method's, and no collection has happened since.
#[inline(always)]
pub unsafe fn conclude(thread: &mut Thread, method: &Method, result: Result<u64>) -> Result<u64> {
    if result.is_err() || thread.state().has_request() {
        // SAFETY: the caller's promise.
        unsafe { heed_requests(thread, method, result) }
    } else {
        result
    }
}

/// Lets a suspension or an asynchronous exception take effect as a native method returns, and tells a debugger
/// of an exception that it throws.
///
/// # Safety
/// `result` is the method's, and no collection has happened since.
#[cold]
unsafe fn heed_requests(thread: &mut Thread, method: &Method, result: Result<u64>) -> Result<u64> {
    thread.scope(|thread| {
        // SAFETY: the caller's promise.
        let result = result.map(|raw| unsafe { thread.value_of(raw, method.return_type()) });
        if result.is_err() {
            crate::code::marks::report_exception(thread);
        }
        thread.heed_suspension();
        thread.check_asynchronous_exception()?;
        result.map(|value| thread.to_raw(value))
    })
}

#[inline(never)]
unsafe fn run_c(thread: &mut Thread, method: &Method, binding: Binding, arguments: &[u64]) -> Result<u64> {
    thread.check_stack()?;
    thread.native_scope(|thread| {
        let mut call = CCall::default();
        call.push_integer(Env::of(thread.state()).address() as u64);
        let mut push = |(passing, &raw): (Passing, &u64)| match passing {
            Passing::Integer => call.push_integer(raw),
            Passing::Float => call.push_float(raw),
            Passing::Object => {
                // SAFETY: the promise of `call_native`'s caller.
                call.push_integer(JObject::new_local(thread, unsafe { Ref::from_address(raw as usize) }).bits());
            }
        };
        let (this, parameters) = match method.is_static() {
            true => (method.class().mirror(thread).address() as u64, arguments),
            false => (arguments[0], &arguments[1..]),
        };
        push((Passing::Object, &this));
        match binding.packed_parameters() {
            Some(passing) => passing.zip(parameters).for_each(push),
            None => Passing::of_parameters(method).zip(parameters).for_each(push),
        }

        // SAFETY: JNI has the function take these arguments. Whoever loads a library vouches for its code.
        let result = thread.native_region(|| unsafe { call.invoke(binding.address()) });
        if thread.pending_exception().is_some() {
            return Err(Thrown);
        }
        Ok(match method.return_type() {
            BasicType::Void => 0,
            BasicType::Long => result.integer,
            BasicType::Float => result.float & u64::from(u32::MAX),
            BasicType::Double => result.float,
            // SAFETY: the function returns a `jobject`.
            BasicType::Reference => Ref::address_of(unsafe { JObject::from_bits(result.integer) }.get(thread)) as u64,
            narrow => u64::from(extend(narrow, result.integer) as u32),
        })
    })
}

/// The `int` that stands for a C value of a type no wider than `int`, whose upper bits are undefined.
#[inline]
pub fn extend(basic_type: BasicType, bits: u64) -> i32 {
    match basic_type {
        BasicType::Boolean => (bits as u8 != 0).into(),
        BasicType::Byte => (bits as i8).into(),
        BasicType::Char => (bits as u16).into(),
        BasicType::Short => (bits as i16).into(),
        _ => bits as i32,
    }
}
