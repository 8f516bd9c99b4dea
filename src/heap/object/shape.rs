//! What the heap knows about a class: how large its objects are and where their references lie.

use super::alignment::aligned;
use crate::classfile::BasicType;
use crate::heap::FieldOffset;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferenceStrength {
    Soft,
    Weak,
    Final,
    Phantom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShapeKind {
    Instance,
    PrimitiveArray,
    ReferenceArray,
    /// A `java.lang.Class`. Its static fields follow its instance fields, references first.
    Mirror,
    /// A `java.lang.ClassLoader`, which keeps the classes that it loaded alive.
    Loader,
    /// A `java.lang.ref.Reference`, whose referent is not among the shape's references.
    Reference(ReferenceStrength),
}

/// The first part of every class. An object's header points at it.
#[repr(C)]
pub struct Shape {
    /// Bytes in an instance, header and padding included. For an array, the offset of its elements.
    pub size: u32,
    pub kind: ShapeKind,
    /// The base-2 logarithm of an array's element size.
    pub element_shift: u8,
    /// Whether the class can be unloaded, so that its instances must keep it alive.
    pub unloadable: bool,
    /// Whether this is an ordinary instance and `reference_map` has all of its references.
    pub(in crate::heap) plain: bool,
    /// Bit `63 - n` is set if a reference lies at offset `4 * n`.
    pub(in crate::heap) reference_map: u64,
    /// The offsets of the instance fields that hold references, inherited ones included.
    pub references: Box<[FieldOffset]>,
    /// The address of the superclass's shape, or zero.
    parent: usize,
}

impl Shape {
    /// In a mirror: the address of the class that it stands for.
    pub const MIRROR_CLASS: FieldOffset = FieldOffset(8);
    /// In a mirror: its size in bytes, static fields included.
    pub const MIRROR_SIZE: FieldOffset = FieldOffset(12);
    /// In a mirror: how many static references lie from offset `size` on.
    pub const MIRROR_STATIC_REFERENCES: FieldOffset = FieldOffset(16);
    /// Where the declared fields of `java.lang.Class` begin.
    pub const MIRROR_FIELDS: u32 = 20;

    /// The fields of `java.lang.ref.Reference` lie in the order of their declaration.
    pub const REFERENT: FieldOffset = FieldOffset(8);
    pub const REFERENCE_NEXT: FieldOffset = FieldOffset(16);
    pub const REFERENCE_DISCOVERED: FieldOffset = FieldOffset(20);
    /// A class with larger instances is refused.
    pub const MAX_INSTANCE_SIZE: u32 = 256 << 20;
    /// In a soft reference: what [`advance_soft_clock`](crate::heap::advance_soft_clock) had last given when it was
    /// last used.
    pub const SOFT_TIMESTAMP: FieldOffset = FieldOffset(24);

    /// # Safety
    /// If objects are allocated with the shape, it is the start of a class, and `size` and `references` describe them.
    pub unsafe fn instance(kind: ShapeKind, size: u32, references: &[FieldOffset], unloadable: bool) -> Shape {
        let bit = |offset: &FieldOffset| (1u64 << 63).checked_shr(offset.0 / BasicType::Reference.size() as u32);
        let plain = kind == ShapeKind::Instance && references.iter().all(|offset| bit(offset).is_some());
        let reference_map = references.iter().filter_map(bit).fold(0, |map, bit| map | bit);
        Shape {
            size: aligned(size as usize) as u32,
            kind,
            element_shift: 0,
            unloadable,
            plain,
            reference_map,
            references: references.into(),
            parent: 0,
        }
    }

    /// Records the superclass's shape, so that its typed fields are accepted for objects of this one.
    ///
    /// # Safety
    /// `parent` lasts as long as this shape, whose objects have all of its fields.
    pub unsafe fn inheriting(self, parent: Option<&Shape>) -> Shape {
        Shape { parent: parent.map_or(0, |parent| std::ptr::from_ref(parent).addr()), ..self }
    }

    /// Whether this is `other`, or inherits from it.
    #[inline(always)]
    pub(super) fn extends(&self, other: &Shape) -> bool {
        let mut shape = self;
        while !std::ptr::eq(shape, other) {
            // SAFETY: the promise of `inheriting`.
            let Some(parent) = (unsafe { (shape.parent as *const Shape).as_ref() }) else { return false };
            shape = parent;
        }
        true
    }

    /// # Safety
    /// As for [`Shape::instance`].
    pub unsafe fn array(kind: ShapeKind, element_shift: u8, unloadable: bool) -> Shape {
        let size = crate::heap::header::ARRAY_DATA;
        // SAFETY: the caller's promise.
        Shape { size, element_shift, ..unsafe { Shape::instance(kind, size, &[], unloadable) } }
    }

    #[inline(always)]
    pub(in crate::heap) fn in_header<'t>(word: u64) -> &'t Shape {
        // SAFETY: a header names a class, which starts with its shape and outlives its instances.
        unsafe { &*((word as u32 & crate::heap::header::CLASS_MASK) as usize as *const Shape) }
    }

    /// Whether the field at `offset` is the one that a `Reference` holds weakly.
    #[inline]
    pub fn is_referent(&self, offset: FieldOffset) -> bool {
        offset == Shape::REFERENT && matches!(self.kind, ShapeKind::Reference(_))
    }

    #[inline]
    pub fn is_array(&self) -> bool {
        matches!(self.kind, ShapeKind::PrimitiveArray | ShapeKind::ReferenceArray)
    }

    #[inline(always)]
    pub fn array_size(&self, length: u32) -> usize {
        aligned(crate::heap::header::ARRAY_DATA as usize + ((length as usize) << self.element_shift))
    }
}
