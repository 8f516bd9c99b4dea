//! What a debugger does to running code. It all rests on the [marks](crate::code::marks) in register code.
//!
//! A frame is named by its *height*: its number when the thread's frames are counted from the oldest, which is one.
//! That stays the same when the frame is deoptimised.

pub mod breakpoints;
pub mod diversion;
mod exceptions;
mod execution;
pub mod frame_pops;
pub mod locals;
mod values;

pub use exceptions::prepare_exceptions;

use crate::code::marks;
use crate::{class, interpreter, jni};

/// Makes the VM debuggable. The first call must come before any class is loaded.
pub fn start() {
    if marks::is_debuggable() {
        return;
    }
    marks::make_debuggable();
    marks::TRANSLATED.subscribe(breakpoints::arm_new_code);
    marks::EXCEPTION_RAISED.subscribe(|thread| exceptions::report_throw(thread, false));
    class::events::REDEFINED.subscribe(breakpoints::classes_redefined);
    class::events::CLASS_UNLOADED.subscribe(breakpoints::forget_class);
    interpreter::events::MARK_REACHED.subscribe(execution::mark_reached);
    interpreter::events::EXCEPTION_ARRIVED.subscribe(exceptions::arrived);
    interpreter::events::FRAME_UNWINDING.subscribe(exceptions::unwinding);
    interpreter::events::EXCEPTION_CAUGHT.subscribe(exceptions::caught);
    jni::events::NATIVE_ENTERED.subscribe(execution::native_entered);
    jni::events::NATIVE_LEFT.subscribe(execution::native_left);
}
