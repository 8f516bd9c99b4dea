//! What the interpreter tells the compiler and a debugger.

use crate::code::{Frame, Pc, RegisterCode};
use crate::events::Event;
use crate::thread::{Handle, Thread};

/// A method has been entered while its countdown of calls was at zero. The listener refills the countdown, and may have
/// the method compiled.
///
/// The flag tells whether the caller is an interpreted method.
pub static METHOD_ENTERED: Event<fn(&mut Thread, &RegisterCode, bool)> = Event::new();

/// The loop at this position has run the given number of iterations since it was last reported.
pub static LOOP_ITERATED: Event<fn(&mut Thread, &RegisterCode, Pc, u32)> = Event::new();

/// The thread's newest frame has come to a mark that is armed, or that the thread traces.
pub static MARK_REACHED: Event<FrameListener> = Event::new();

/// In a thread that traces anything, the pending exception has been thrown in the newest frame, or has come out of its
/// callee.
pub static EXCEPTION_ARRIVED: Event<FrameListener> = Event::new();

/// In such a thread, the newest frame has no handler for the pending exception.
pub static FRAME_UNWINDING: Event<FrameListener> = Event::new();

/// In a thread that traces exceptions, a handler of the newest frame has caught this one.
pub static EXCEPTION_CAUGHT: Event<fn(&mut Thread, Handle)> = Event::new();

/// It may run Java. Only the first listener is called.
pub type FrameListener = fn(&mut Thread, &Frame) -> Onward;

/// How a frame is to go on. Unless that is as it would have, no exception is pending.
pub enum Onward {
    Proceed,
    /// The registers that are live there have been set.
    At(Pc),
    /// With this raw result. The frame holds no monitors.
    Return(u64),
}
