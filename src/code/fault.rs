//! The exceptions that instructions raise by themselves, with HotSpot's messages.

use crate::class::{self, Class};
use crate::thread::{Exception, Thread, Thrown};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    NullPointer,
    DivideByZero,
    /// Details: the index and the length.
    Index,
    /// Details: the addresses of the object's class and of the wanted one.
    Cast,
    /// Detail: the address of the stored object's class.
    ArrayStore,
    NotOwner,
}

impl Fault {
    /// # Safety
    /// `details` are as the variant describes them.
    #[cold]
    pub unsafe fn raise(self, thread: &mut Thread, details: [u32; 2]) -> Thrown {
        // SAFETY: the caller's promise.
        let class = |which: usize| unsafe { Class::from_address(details[which]) };
        match self {
            Fault::NullPointer => thread.throw_bare(Exception::NullPointerException),
            Fault::DivideByZero => thread.throw(Exception::ArithmeticException, "/ by zero"),
            Fault::Index => {
                let (index, length) = (details[0] as i32, details[1]);
                let message = if class::has_modules() {
                    format!("Index {index} out of bounds for length {length}")
                } else {
                    index.to_string()
                };
                thread.throw(Exception::ArrayIndexOutOfBoundsException, message)
            }
            Fault::Cast => {
                let message = class::class_cast_message(thread, class(0), class(1));
                thread.throw(Exception::ClassCastException, message)
            }
            Fault::ArrayStore => thread.throw(Exception::ArrayStoreException, class(0).java_name()),
            Fault::NotOwner => thread.throw(Exception::IllegalMonitorStateException, "current thread is not owner"),
        }
    }
}
