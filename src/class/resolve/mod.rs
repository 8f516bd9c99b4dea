//! Resolution (JVMS 5.4.3): from an entry of a constant pool to a class, a member, a constant or a call site.
//!
//! An entry has one outcome, on which racing threads agree, and a failure is an outcome too. This stage may load, link
//! and initialise classes, and run Java code. It makes the linking checks of the instructions, but must not know how an
//! engine executes them.

mod ahead;
pub mod dynamic;
pub mod eager;
pub mod member_access;
pub mod pool;
pub mod resolution;
pub mod upcalls;
