//! The one table of calls that go against the import order. A module reaches a later one only through a name here.

use crate::class::{Class, Method};
use crate::heap::RootCell;
use crate::thread::{Exception, Result, Thread, ThreadState, Thrown, Value};

// thread -> class
pub use crate::class::throw_new;

/// thread -> code: what a stopped thread's Java frames keep alive.
pub trait FrameVisitor {
    /// A word that holds zero or an object's address. Each is reported once.
    fn slot(&mut self, slot: *mut usize);
    /// The class of a running method.
    fn class(&mut self, shape: &'static crate::heap::Shape);
    /// An owned cell of running compiled code.
    fn cell(&mut self, cell: RootCell);
}

pub fn visit_frames(_state: &ThreadState, _visitor: &mut dyn FrameVisitor) {
    todo!()
}

/// thread -> jit: called with the world stopped after a full collection, before dead classes are freed. Drops the
/// compiled code and profile entries that name a dead class.
pub fn purge_code(_threads: &[&ThreadState]) {
    todo!()
}

/// class -> code: the engines' part of a method.
#[derive(Default)]
pub struct MethodCode;

/// class -> interpreter: runs exactly `method`, with no selection and no class initialisation. The receiver comes
/// first. A result that is an object gets a handle in the caller's scope.
pub fn call(_thread: &mut Thread, _method: &'static Method, _arguments: &[Value]) -> Result<Value> {
    todo!()
}

/// interpreter -> jdk: runs a native method (binding it on first use, locking if it is synchronized) under a native
/// anchor. `arguments` are raw values, one per parameter with the receiver first, and are not roots.
///
/// # Safety
/// `arguments` fit the method's descriptor, and no collection has happened since they were read.
pub unsafe fn call_native(_thread: &mut Thread, _method: &'static Method, _arguments: &[u64]) -> Result<u64> {
    todo!()
}

const _: Option<(&Class, Exception, Thrown)> = None;

/// class -> jit: a method that compiled code assumed to have no override has got one. Never stops for a safepoint.
pub fn method_overridden(_method: &'static Method) {
    todo!()
}
