//! What compiled code asks of the runtime through the slow-path stub, and where its exceptions land.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::{exit, policy};
use crate::arch::stubs::{ENTRY_FRAME_SIZE, Landing};
use crate::class::{CallTarget, Class};
use crate::classfile::BasicType;
use crate::code::compiled::{Position, Request};
use crate::code::link;
use crate::code::stack::{CompiledFrame, FrameRecord};
use crate::heap::{RootCell, Strength};
use crate::thread::{Handle, Result, Thread, ThreadState, Value, monitor};

/// Carries out the request of the site that called the stub whose frame is `stub`.
///
/// # Safety
/// Only the slow-path stub calls this, with the calling thread's state.
pub unsafe extern "C" fn serve_compiled(state: &ThreadState, stub: *const FrameRecord) {
    // SAFETY: the caller's promise.
    let (thread, frame) = unsafe { (&mut Thread::from_state(state), CompiledFrame::caller_of(stub)) };
    let frame = frame.expect("only compiled code calls the stub");
    // SAFETY: the code has put the operands of its request in the buffer.
    state.result.set(thread.scope(|thread| unsafe { serve(thread, frame) }).unwrap_or(0));
}

/// # Safety
/// The thread's argument buffer holds the operands of the frame's request, and no collection has happened since.
unsafe fn serve(thread: &mut Thread, frame: CompiledFrame) -> Result<u64> {
    let buffer = thread.state().arguments.get().cast::<u64>();
    // SAFETY: the caller's promise. Each request reads all of its operands before it does anything else.
    let (word, operand) = (
        |index: usize| unsafe { *buffer.add(index) },
        |thread: &Thread, index: usize, basic_type| unsafe { thread.value_of(*buffer.add(index), basic_type) },
    );
    let object = |thread: &Thread| operand(thread, 0, BasicType::Reference).object();
    let Position { code, pc, .. } = frame.code.position(frame.site.position);
    let is_outdated = code[pc].op().is_quickened();
    match frame.site.request {
        Request::Enter => {
            thread.poll();
            thread.check_stack()?;
            thread.check_mapped_fault()?;
        }
        Request::Poll => thread.poll(),
        Request::New { class, quiet } => return allocated(thread, quiet, |thread| thread.allocate(&class.shape)),
        Request::NewArray { quiet } => {
            // SAFETY: the first operand is an array class.
            let (class, length) = (unsafe { Class::from_address(word(0) as u32) }, word(1) as i32);
            return allocated(thread, quiet, |thread| thread.allocate_array(&class.shape, length));
        }
        Request::MonitorEnter => object(thread).into_iter().for_each(|object| monitor::enter(thread, object)),
        // SAFETY: the operands are the fault's details.
        Request::Raise(fault) => return Err(unsafe { fault.raise(thread, [word(0) as u32, word(1) as u32]) }),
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
            let class = thread.get_nullable(receiver).map(Class::of);
            let appendix = if let CallTarget::Adapter(_, Some(cell)) = target { cell } else { empty_cell() };
            return Ok(u64::from(link::select(thread, target, class)?.address()) | u64::from(appendix.address()) << 32);
        }
        // SAFETY: the frame is stopped at this exit.
        Request::Exit(index) => return unsafe { exit::take(thread, frame, &frame.code.exits[index as usize]) },
        Request::Call => unreachable!("a Java method is not called through the stub"),
    }
    Ok(0)
}

fn empty_cell() -> RootCell {
    static EMPTY: OnceLock<RootCell> = OnceLock::new();
    *EMPTY.get_or_init(|| RootCell::new(None, Strength::Weak))
}

fn allocated(thread: &mut Thread, quiet: bool, allocate: impl FnOnce(&mut Thread) -> Result<Handle>) -> Result<u64> {
    match allocate(thread) {
        Ok(object) => Ok(thread.to_raw(object.into())),
        Err(thrown) if quiet => {
            thread.catch(thrown);
            Ok(0)
        }
        Err(thrown) => Err(thrown),
    }
}

/// Finds where the pending exception goes: to the newest compiled frame with a landing for its call, or else back to
/// the Rust code that entered this run of frames.
///
/// # Safety
/// `stub` is the frame of a stub that compiled code called.
pub unsafe extern "C" fn find_landing(stub: *const FrameRecord, landing: &mut std::mem::MaybeUninit<Landing>) {
    let mut callee = stub;
    // SAFETY: the caller's promise, and every compiled frame keeps the chain of frame records.
    while let Some(CompiledFrame { code, site, record }) = unsafe { CompiledFrame::caller_of(callee) } {
        if site.landing != 0 {
            let (address, frame_pointer) = (code.memory.start + site.landing as usize, record as usize);
            landing.write(Landing { address, frame_pointer, stack_pointer: frame_pointer - code.frame_size as usize });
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
