//! Calls from Java to C: `NativeEntryPoint` and `MethodHandle.linkToNative`.

use std::sync::atomic::Ordering::Release;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use smallvec::{SmallVec, smallvec};

use super::downcall_stub::{Dispatcher, capture_errno};
use super::{Storage, buffer_layout, parameter_types};
use crate::arch::foreign::{self, Registers};
use crate::class::Method;
use crate::classfile::BasicType;
use crate::heap::Ref;
use crate::jdk::fields::java_fields;
use crate::jni::{self, Unused, VmNative, stubs, vm_natives};
use crate::release::Releases;
use crate::thread::{Exception, Handle, Result, Thread, ThreadState};

pub const NATIVES: &[VmNative] = vm_natives! {
    "jdk/internal/foreign/abi/NativeEntryPoint" {
        "registerNatives" => |_: &mut Thread| (),
        "makeDowncallStub" => make,
        "freeDowncallStub0" => free,
    }
};

/// Serves `linkToNative`, whatever its descriptor.
pub const LINK_TO_NATIVE: VmNative = VmNative {
    class: "",
    name: "linkToNative",
    descriptor: "",
    argument_count: 0,
    skips_receiver: false,
    releases: Releases::ALL,
    function: call,
};

java_fields!("jdk/internal/foreign/abi/NativeEntryPoint" { DOWNCALL = "downcallStubAddress" });

/// One kind of call of C. The JDK holds its address where HotSpot would give it that of a generated stub.
pub(super) struct Downcall {
    /// Where a `linkToNative` that has an entry point of its own goes on: the stub for the signature, once this is hot.
    pub entry: AtomicUsize,
    calls: AtomicU32,
    signature: DowncallSignature,
}

#[derive(Debug)]
pub(super) struct DowncallSignature {
    pub parameters: Vec<(BasicType, Storage)>,
    pub results: Vec<Storage>,
    pub stack_words: usize,
    /// False for a critical function, during which no collection starts, so that it may work on arrays in place.
    pub may_block: bool,
}

#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
fn make(
    thread: &mut Thread,
    method_type: Handle,
    _abi: Unused,
    parameters: Handle,
    results: Handle,
    _needs_return_buffer: Unused,
    _captured_state: Unused,
    may_block: bool,
) -> Result<*mut Downcall> {
    let (places, results) = (Storage::all_of(thread, parameters)?, Storage::all_of(thread, results)?);
    let end = |place: &Storage| if let Storage::Stack { offset, size } = place { offset + size } else { 0 };
    let stack_words = places.iter().map(end).max().unwrap_or(0).div_ceil(8);
    let parameters = parameter_types(thread.get(method_type)).into_iter().zip(places).collect();
    Ok(Box::into_raw(Box::new(Downcall {
        entry: AtomicUsize::new(crate::arch::stubs::vm_native_entry_address()),
        calls: AtomicU32::new(0),
        signature: DowncallSignature { parameters, results, stack_words, may_block },
    })))
}

fn free(_: &mut Thread, downcall: *mut Downcall) -> bool {
    // SAFETY: the JDK passes what `make` gave it, once its entry point is unreachable.
    drop(unsafe { Box::from_raw(downcall) });
    true
}

/// # Safety
/// As for any function of the VM. The last argument is a `NativeEntryPoint`, and the others fit its type.
unsafe extern "C" fn call(state: &ThreadState, arguments: *const u64, method: &Method) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        let thread = &mut Thread::from_state(state);
        let arguments = std::slice::from_raw_parts(arguments, method.argument_count.into());
        let result = thread.scope(|thread| call_in_scope(thread, method, arguments));
        jni::conclude(thread, method, result).unwrap_or(0)
    }
}

unsafe fn call_in_scope(thread: &mut Thread, method: &Method, arguments: &[u64]) -> Result<u64> {
    // SAFETY: the promise of `call`'s caller.
    let entry_point = unsafe { Ref::from_address(arguments[arguments.len() - 1] as usize) };
    // The handle keeps the record from being freed.
    let Some(entry_point) = thread.root_nullable(entry_point) else {
        return Err(thread.throw_bare(Exception::NullPointerException));
    };
    thread.check_stack()?;
    // SAFETY: the field holds what `make` returned.
    let downcall = unsafe { &*(DOWNCALL.get::<u64>(thread.get(entry_point)) as *const Downcall) };
    // SAFETY: whoever made the handle vouches for the function.
    let result = unsafe { downcall.signature.run(thread, arguments) };
    if stubs::count_call(&downcall.calls) {
        let offset = DOWNCALL.resolve::<u64>(thread.get(entry_point)).offset();
        let dispatcher = Dispatcher { position: arguments.len() - 1, offset };
        thread.safe_region(|| downcall.install_stubs(method, &dispatcher));
    }
    Ok(result)
}

impl Downcall {
    fn install_stubs(&self, method: &Method, dispatcher: &Dispatcher) {
        if self.signature.can_have_stub()
            && let Some(stub) = stubs::find_or_build(&self.signature)
        {
            self.entry.store(stub, Release);
        }
        if let Some(stub) = stubs::find_or_build(dispatcher) {
            method.code.entry.store(stub, Release);
        }
    }
}

impl DowncallSignature {
    /// # Safety
    /// The arguments fit the parameters, and name a function that is safe to call with them.
    unsafe fn run(&self, thread: &mut Thread, arguments: &[u64]) -> u64 {
        let mut registers = Registers::default();
        let mut stack: SmallVec<[u64; 8]> = smallvec![0; self.stack_words];
        let (mut target, mut buffer, mut captured) = (0, std::ptr::null_mut::<u64>(), std::ptr::null_mut::<i32>());
        for (index, &(basic_type, storage)) in self.parameters.iter().enumerate() {
            let value = match basic_type {
                BasicType::Reference => arguments[index].wrapping_add(arguments[index + 1]),
                BasicType::Int => arguments[index] as i32 as u64,
                _ => arguments[index],
            };
            match storage {
                Storage::Integer(index) => registers.integers[index] = value,
                Storage::Vector(index) => registers.vectors[index] = value,
                // SAFETY: `stack_words` covers every slot, and none is larger than the value.
                Storage::Stack { offset, size } => unsafe {
                    stack.as_mut_ptr().cast::<u8>().add(offset).copy_from(value.to_le_bytes().as_ptr(), size);
                },
                Storage::Target => target = value,
                Storage::ReturnBuffer => buffer = value as *mut u64,
                Storage::CapturedState => captured = value as *mut i32,
                Storage::Offset => {}
            }
        }
        // SAFETY: the caller's promise, and the JDK has checked the segment that takes `errno`.
        let mut call = || unsafe {
            foreign::downcall(target, &mut registers, stack.as_ptr(), stack.len());
            capture_errno(captured);
        };
        if self.may_block {
            thread.native_region(call)
        } else {
            call()
        }

        let mut read = |storage: Storage| storage.register(&mut registers).map_or(0, |register| *register);
        if buffer.is_null() {
            return self.results.first().map_or(0, |&storage| read(storage));
        }
        // SAFETY: the JDK sized the buffer by the same rule.
        buffer_layout(&self.results)
            .for_each(|(storage, word)| unsafe { buffer.add(word).write_unaligned(read(storage)) });
        0
    }
}
