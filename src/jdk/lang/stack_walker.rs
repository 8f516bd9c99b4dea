//! `StackWalker`: hands the current thread's frames to `StackStreamFactory` in batches.
//!
//! The frames under a walk stay on the stack while it lasts, and keep their classes loaded, so they are listed once.

use std::cell::Cell;

use super::throwable;
use crate::class::Class;
use crate::classfile::{Bci, VmAnnotations};
use crate::code::stack::{self, JavaFrame};
use crate::jdk::fields::java_fields;
use crate::jdk::invoke::member_name;
use crate::jdk::{backtrace, objects};
use crate::jni::{Unused, jvm_exports};
use crate::thread::{Exception, Handle, Result, Thread};

jvm_exports! {
    JVM_CallStackWalk => start,
    JVM_MoreStackWalk => resume,
    JVM_InitStackTraceElement => describe,
}

java_fields!("java/lang/StackFrameInfo" { MEMBER_NAME = "memberName", BCI = "bci" });

const CLASSES_ONLY: i64 = 0x2;
const CALLER_CLASS: i64 = 0x4;
const SHOW_HIDDEN: i64 = 0x20;
const LIVE_FRAMES: i64 = 0x100;

const WALKER: &str = "java/lang/StackStreamFactory$AbstractStackWalker";

/// One walk. It lies in the frame of [`start`], and Java holds its address.
struct Walk {
    frames: Vec<JavaFrame>,
    next: Cell<usize>,
}

impl Walk {
    /// Stores up to `count` frames from index `start` on, and returns the index after them.
    fn fill(&self, thread: &mut Thread, mode: i64, count: i32, start: i32, buffer: Handle) -> Result<i32> {
        if start < 0 || count < 0 || i64::from(start) + i64::from(count) > thread.get(buffer).length().into() {
            return Err(thread.throw(Exception::IllegalArgumentException, "not enough space in buffers"));
        }
        let batch = self.frames[self.next.get()..].iter().take(count as usize);
        let length = batch.len();
        self.next.set(self.next.get() + length);
        for (index, frame) in (start as usize..).zip(batch) {
            if mode & CLASSES_ONLY == 0 {
                let info = thread.get(buffer).element(index);
                let Some((info, name)) = info.and_then(|info| Some((info, MEMBER_NAME.get_ref(info)?))) else {
                    return Err(thread.throw_bare(Exception::NullPointerException));
                };
                BCI.set(info, i32::from(frame.bci.0));
                member_name::set_frame(thread, name, *frame);
            } else if mode & CALLER_CLASS != 0
                && index == start as usize
                && frame.method.annotations().contains(VmAnnotations::CALLER_SENSITIVE)
            {
                let message =
                    format!("StackWalker::getCallerClass called from @CallerSensitive {} method", frame.method);
                return Err(thread.throw(Exception::UnsupportedOperationException, message));
            } else {
                thread.get(buffer).set_element(index, Some(frame.method.class.mirror(thread)));
            }
        }
        Ok(start + length as i32)
    }
}

fn is_walker(class: &Class) -> bool {
    let is_abstract_walker = |class: &Class| class.name() == WALKER.as_bytes();
    class.is_boot()
        && (class.name() == b"java/lang/StackWalker"
            || is_abstract_walker(class)
            || class.superclass().is_some_and(is_abstract_walker))
}

fn start(
    thread: &mut Thread,
    walker: Handle,
    mode: i64,
    skip: i32,
    count: i32,
    start: i32,
    buffer: Handle,
) -> Result<Option<Handle>> {
    if mode & LIVE_FRAMES != 0 {
        return Err(thread.throw(Exception::UnsupportedOperationException, "rjvm does not support LiveStackFrame"));
    }
    let show_hidden = mode & (SHOW_HIDDEN | CALLER_CLASS) == SHOW_HIDDEN;
    let frames = stack::frames(thread.state())
        .skip_while(|frame| is_walker(frame.method.class))
        .skip(skip as usize)
        .filter(|frame| frame.method.linker.is_none() && (show_hidden || !backtrace::is_hidden(frame.method)));
    let walk = Walk { frames: frames.collect(), next: Cell::new(0) };
    let end = walk.fill(thread, mode, count, start, buffer)?;
    let anchor = &raw const walk as i64;
    let arguments = [walker.into(), anchor.into(), skip.into(), count.into(), start.into(), end.into()];
    Ok(objects::call(thread, WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;", &arguments)?.object())
}

fn resume(
    thread: &mut Thread,
    _: Unused,
    mode: i64,
    walk: *const Walk,
    count: i32,
    start: i32,
    buffer: Handle,
) -> Result<i32> {
    // SAFETY: `AbstractStackWalker` passes the anchor back only on the same thread, and before `doStackWalk` returns.
    unsafe { &*walk }.fill(thread, mode, count, start, buffer)
}

fn describe(thread: &mut Thread, element: Handle, info: Handle) -> Result<()> {
    let info = thread.get(info);
    let bci = Bci(BCI.get::<i32>(info) as u16);
    match MEMBER_NAME.get_ref(info).and_then(|name| member_name::frame(name, bci)) {
        Some(frame) => throwable::describe(thread, element, frame),
        None => Err(thread.throw(Exception::InternalError, "the stack frame names no method")),
    }
}
