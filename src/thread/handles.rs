//! Handles: references that stay good across collections.

use std::num::NonZeroU32;

use super::{Result, Thread};
use crate::classfile::BasicType;
use crate::heap::Ref;

/// A rooted, non-null reference of one thread. It lasts until the innermost [`Thread::scope`] around its making ends.
#[derive(Clone, Copy, Debug)]
pub struct Handle(NonZeroU32);

impl Handle {
    /// A small positive number, which JNI hands out as a local reference.
    pub fn number(self) -> u32 {
        self.0.get()
    }

    pub fn from_number(number: u32) -> Option<Handle> {
        NonZeroU32::new(number).map(Handle)
    }
}

/// An argument or result of a call from Rust into Java. Types narrower than `int` travel as `Int`.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Object(Option<Handle>),
}

macro_rules! value_conversions {
    ($($variant:ident($type:ty) $($accessor:ident)?;)*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Value {
                Value::$variant(value)
            }
        }

        $(impl Value {
            /// The value, whose type the caller knows from a descriptor.
            pub fn $accessor(self) -> $type {
                match self {
                    Value::$variant(value) => value,
                    other => panic!("expected {}, found {other:?}", stringify!($variant)),
                }
            }
        })?
    )*};
}
value_conversions! { Int(i32) int; Long(i64) long; Float(f32) float; Double(f64); Object(Option<Handle>) object; }

impl From<Handle> for Value {
    fn from(handle: Handle) -> Value {
        Value::Object(Some(handle))
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Value {
        Value::Int(value.into())
    }
}

impl Thread {
    #[inline(always)]
    fn with_handles<T>(&self, body: impl FnOnce(&mut Vec<usize>) -> T) -> T {
        // SAFETY: only this thread and the collector use the vector, and no `body` here can stop for the collector.
        body(unsafe { &mut *self.state().handles.get() })
    }

    #[inline]
    pub fn root(&self, object: Ref<'_>) -> Handle {
        self.with_handles(|handles| {
            handles.push(object.address());
            Handle(NonZeroU32::MIN.saturating_add(handles.len() as u32 - 1))
        })
    }

    #[inline]
    pub fn root_nullable(&self, object: Option<Ref<'_>>) -> Option<Handle> {
        object.map(|object| self.root(object))
    }

    #[inline]
    pub fn get(&self, handle: Handle) -> Ref<'_> {
        self.try_get(handle).expect("a handle was used after its scope ended")
    }

    #[inline]
    pub fn get_nullable(&self, handle: Option<Handle>) -> Option<Ref<'_>> {
        handle.map(|handle| self.get(handle))
    }

    /// The object behind a handle that may have been released.
    #[inline]
    pub fn try_get(&self, handle: Handle) -> Option<Ref<'_>> {
        let address = self.with_handles(|handles| handles.get(handle.number() as usize - 1).copied())?;
        // SAFETY: the collector keeps handles up to date, and cannot run while `self` is borrowed.
        unsafe { Ref::from_address(address) }
    }

    /// Points `handle` at another object, or lets go of its object.
    pub fn replace(&self, handle: Handle, object: Option<Ref<'_>>) {
        self.with_handles(|handles| handles[handle.number() as usize - 1] = Ref::address_of(object));
    }

    /// How many handles exist: a mark for [`Thread::release_handles`].
    #[inline]
    pub fn handle_count(&self) -> usize {
        self.with_handles(|handles| handles.len())
    }

    #[inline]
    pub fn release_handles(&self, mark: usize) {
        self.with_handles(|handles| handles.truncate(mark));
    }

    /// Runs `body` and releases the handles that it made, so it must not return one.
    #[inline]
    pub fn scope<T>(&mut self, body: impl FnOnce(&mut Thread) -> T) -> T {
        let mark = self.handle_count();
        let result = body(self);
        self.release_handles(mark);
        result
    }

    /// Like [`Thread::scope`], but moves the returned handle to the enclosing scope.
    pub fn scope_returning(&mut self, body: impl FnOnce(&mut Thread) -> Result<Handle>) -> Result<Handle> {
        let mark = self.handle_count();
        let result = body(self).map(|handle| self.get(handle));
        self.release_handles(mark);
        result.map(|object| self.root(object))
    }

    /// The form that a value has in a register of either engine: its bits in the low end of a word, or its address.
    #[inline]
    pub fn to_raw(&self, value: Value) -> u64 {
        match value {
            Value::Void => 0,
            Value::Int(value) => value as u32 as u64,
            Value::Long(value) => value as u64,
            Value::Float(value) => value.to_bits().into(),
            Value::Double(value) => value.to_bits(),
            Value::Object(handle) => Ref::address_of(self.get_nullable(handle)) as u64,
        }
    }

    /// The inverse of [`Thread::to_raw`]. The bits above a 32-bit value are ignored.
    ///
    /// # Safety
    /// For a reference type, `raw` is zero or the current address of an object.
    #[inline]
    pub unsafe fn value_of(&self, raw: u64, basic_type: BasicType) -> Value {
        match basic_type {
            BasicType::Void => Value::Void,
            BasicType::Long => Value::Long(raw as i64),
            BasicType::Float => Value::Float(f32::from_bits(raw as u32)),
            BasicType::Double => Value::Double(f64::from_bits(raw)),
            // SAFETY: the caller's promise.
            BasicType::Reference => Value::Object(self.root_nullable(unsafe { Ref::from_address(raw as usize) })),
            _ => Value::Int(raw as i32),
        }
    }
}
