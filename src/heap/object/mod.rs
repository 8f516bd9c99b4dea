//! The layout of an object, and access to its header and to its primitive fields and elements.
//!
//! An object is [aligned](alignment) to at least eight bytes, and starts with a header word, which names its [`Shape`]. Its size follows from
//! the shape and, for an array or a mirror, from a field that never changes.
//!
//! This module must not know how a reference is stored, nor where objects are put. `access` adds the methods of [`Ref`]
//! that read and write references.

pub(super) mod alignment;
mod field;
mod shape;

use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};

pub use self::field::{Object, TypedField};
pub use self::shape::{ReferenceStrength, Shape, ShapeKind};

/// The one word at the start of every object, from its low end: lock (2 bits), age (4), class (26), identity hash (31),
/// forwarded (1). Classes are aligned to 64, so the masked low half is the class's address, and a new object's header
/// is exactly that address.
pub mod header {
    /// The bits that belong to the object's monitor.
    pub const LOCK_MASK: u64 = 0b11;
    /// Counts the young collections that the object has survived.
    pub const AGE_MASK: u64 = 0b1111 << AGE_SHIFT;
    pub const AGE_SHIFT: u32 = 2;
    /// Only during a young collection: the rest of the word is the address of the object's copy.
    pub const FORWARDED: u64 = 1 << 63;
    pub const CLASS_MASK: u32 = !63;
    pub const HASH_SHIFT: u32 = 32;
    pub const SIZE: u32 = 8;
    pub const ARRAY_LENGTH: u32 = 8;
    pub const ARRAY_DATA: u32 = 16;
}

/// A field's distance in bytes from the start of its object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldOffset(pub u32);

/// A type for which every bit pattern is a value. Java's `boolean` is `u8`, and its `char` is `u16`.
///
/// # Safety
/// It has no padding, and holds no pointer.
pub unsafe trait Primitive: Copy + Default + 'static {}

macro_rules! primitives {
    ($($name:ty)*) => {$(
        // SAFETY: it is a number.
        unsafe impl Primitive for $name {}
    )*};
}
primitives!(u8 i8 u16 i16 u32 i32 u64 i64 f32 f64);

/// A non-null reference, good for `'t`: a span in which no collection can start.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct Ref<'t>(NonZeroUsize, PhantomData<&'t *const ()>);

impl<'t> Ref<'t> {
    /// # Safety
    /// `address` is zero, or that of an object which cannot move during `'t`.
    #[inline(always)]
    pub unsafe fn from_address(address: usize) -> Option<Ref<'t>> {
        NonZeroUsize::new(address).map(|address| Ref(address, PhantomData))
    }

    /// Makes a reference from an address, unchecked. It is for the collector, which has stopped the world and knows
    /// what it has moved.
    #[inline(always)]
    pub(in crate::heap) fn at(address: usize) -> Ref<'t> {
        debug_assert!(crate::heap::address_space::HEAP.contains(&address));
        // SAFETY: the heap does not include address zero.
        Ref(unsafe { NonZeroUsize::new_unchecked(address) }, PhantomData)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.get()
    }

    /// The address of `object`, or zero.
    #[inline(always)]
    pub fn address_of(object: Option<Ref<'_>>) -> usize {
        object.map_or(0, Ref::address)
    }

    #[inline(always)]
    pub(in crate::heap) fn header(self) -> &'t AtomicU64 {
        // SAFETY: every object starts with an aligned header word.
        unsafe { AtomicU64::from_ptr(self.address() as *mut u64) }
    }

    /// The header, for the protocol of monitors.
    ///
    /// # Safety
    /// Only the bits of [`header::LOCK_MASK`] are changed, and only by atomic updates.
    #[inline(always)]
    pub unsafe fn lock_word(self) -> &'t AtomicU64 {
        self.header()
    }

    /// The identity hash, or zero if the object has none yet.
    #[inline(always)]
    pub fn hash(self) -> u32 {
        (self.header().load(Ordering::Relaxed) >> header::HASH_SHIFT) as u32
    }

    /// Gives the object the low 31 bits of `hash` as its identity hash, unless it has one. Returns the one that it has
    /// afterwards.
    pub fn assign_hash(self, hash: u32) -> u32 {
        let bits = u64::from(hash) << header::HASH_SHIFT & !header::FORWARDED;
        let assign = |word: u64| (word >> header::HASH_SHIFT == 0).then_some(word | bits);
        let _ = self.header().fetch_update(Ordering::Relaxed, Ordering::Relaxed, assign);
        self.hash()
    }

    #[inline(always)]
    pub fn shape(self) -> &'t Shape {
        Shape::in_header(self.header().load(Ordering::Relaxed))
    }

    /// The object's size in bytes.
    #[inline]
    pub fn size(self) -> usize {
        self.size_as(self.shape())
    }

    /// The size, found without the header, which another collector thread may be overwriting.
    #[inline(always)]
    pub(in crate::heap) fn size_as(self, shape: &Shape) -> usize {
        match shape.kind {
            ShapeKind::PrimitiveArray | ShapeKind::ReferenceArray => {
                shape.array_size(self.unchecked(header::ARRAY_LENGTH as usize))
            }
            ShapeKind::Mirror => self.unchecked::<u32>(Shape::MIRROR_SIZE.0 as usize) as usize,
            _ => shape.size as usize,
        }
    }

    #[inline(always)]
    fn unchecked<T: Primitive>(self, offset: usize) -> T {
        // SAFETY: callers pass an aligned offset inside the object. Java allows the race with other threads.
        unsafe { ((self.address() + offset) as *const T).read_volatile() }
    }

    #[inline(always)]
    fn field<T>(self, offset: FieldOffset) -> *mut T {
        debug_assert!(offset.0 >= header::SIZE && offset.0 as usize + size_of::<T>() <= self.size());
        (self.address() + offset.0 as usize) as *mut T
    }

    /// Reads a field by its offset. [`Ref::get`] is the safe way.
    ///
    /// # Safety
    /// The bytes of a `T` at `offset` lie inside this object, and are aligned.
    #[inline(always)]
    pub unsafe fn read<T: Primitive>(self, offset: FieldOffset) -> T {
        // SAFETY: the caller's promise. Java allows the race with other threads.
        unsafe { self.field::<T>(offset).read_volatile() }
    }

    /// Writes a field by its offset. [`Ref::set`] is the safe way.
    ///
    /// # Safety
    /// This object has a primitive field of the size of `T` at `offset`.
    #[inline(always)]
    pub unsafe fn write<T: Primitive>(self, offset: FieldOffset, value: T) {
        // SAFETY: as in `read`.
        unsafe { self.field::<T>(offset).write_volatile(value) }
    }

    /// The bits of the `size` bytes at `offset`, which must be an aligned part of this object.
    pub fn bits_at(self, offset: FieldOffset, size: usize) -> u64 {
        let start = offset.0 as usize;
        assert!(start.is_multiple_of(size) && start + size <= self.size(), "no field lies there");
        // SAFETY: that has just been checked.
        unsafe {
            match size {
                1 => self.read::<u8>(offset).into(),
                2 => self.read::<u16>(offset).into(),
                4 => self.read::<u32>(offset).into(),
                8 => self.read(offset),
                _ => panic!("no field has {size} bytes"),
            }
        }
    }

    /// The length of an array.
    #[inline]
    pub fn length(self) -> u32 {
        assert!(self.shape().is_array());
        self.unchecked(header::ARRAY_LENGTH as usize)
    }

    /// # Safety
    /// This is an array.
    #[inline(always)]
    pub unsafe fn length_unchecked(self) -> u32 {
        self.unchecked(header::ARRAY_LENGTH as usize)
    }

    /// The address of an array's first element.
    #[inline(always)]
    pub fn data(self) -> *mut u8 {
        (self.address() + header::ARRAY_DATA as usize) as *mut u8
    }

    fn primitive_length<T>(self) -> usize {
        let shape = self.shape();
        assert!(shape.kind == ShapeKind::PrimitiveArray && size_of::<T>() == 1 << shape.element_shift);
        self.length() as usize
    }

    /// The elements of a primitive array. Another thread may be storing to them: read each one once.
    pub fn elements<T: Primitive>(self) -> &'t [T] {
        // SAFETY: the kind, element size and length were just checked.
        unsafe { std::slice::from_raw_parts(self.data().cast(), self.primitive_length::<T>()) }
    }

    /// Copies `values` into a primitive array from index `start` on.
    pub fn set_elements<T: Primitive>(self, start: usize, values: &[T]) {
        assert!(start + values.len() <= self.primitive_length::<T>());
        // SAFETY: the range was just checked, and `copy` allows overlap.
        unsafe { std::ptr::copy(values.as_ptr(), self.data().cast::<T>().add(start), values.len()) }
    }
}
