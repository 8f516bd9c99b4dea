//! Loads, stores and atomic updates of single references, by a running thread.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::{self, Relaxed, Release, SeqCst};

use super::encoding::{decode, encode};
use super::{Slot, barriers};
use crate::heap::collector::slots;
use crate::heap::{FieldOffset, Object, Ref, Shape, ShapeKind, TypedField, header};

/// A field or element of reference type, in an object that stays where it is for `'t`.
#[derive(Clone, Copy)]
pub struct ReferenceSlot<'t>(Slot, PhantomData<Ref<'t>>);

impl<'t> ReferenceSlot<'t> {
    #[inline(always)]
    fn decoded(stored: u32) -> Option<Ref<'t>> {
        // SAFETY: a slot holds null or an object, which stays put for as long as the slot's own object does.
        unsafe { Ref::from_address(decode(stored)) }
    }

    #[inline(always)]
    fn encoded(object: Option<Ref<'_>>) -> u32 {
        encode(Ref::address_of(object))
    }

    /// Loads a strong reference.
    #[inline(always)]
    pub fn load(self, order: Ordering) -> Option<Ref<'t>> {
        Self::decoded(self.0.word().load(order))
    }

    /// Stores a reference, with the barrier. `order` is at least `Release`, so that a thread which loads the
    /// reference through a race sees its object's header.
    #[inline(always)]
    pub fn store(self, value: Option<Ref<'_>>, order: Ordering) {
        self.0.word().store(Self::encoded(value), order);
        barriers::after_store(self.0);
    }
}

impl<'t> Ref<'t> {
    /// # Safety
    /// A field or element of reference type lies `offset` bytes into this object.
    #[inline(always)]
    pub unsafe fn slot_at(self, offset: usize) -> ReferenceSlot<'t> {
        ReferenceSlot(Slot(self.address() + offset), PhantomData)
    }

    /// # Safety
    /// This is an array of references, and `index` is within its bounds.
    #[inline(always)]
    pub unsafe fn element_slot_unchecked(self, index: usize) -> ReferenceSlot<'t> {
        // SAFETY: the caller's promise.
        unsafe { self.slot_at(header::ARRAY_DATA as usize + index * Slot::SIZE) }
    }

    #[inline(always)]
    fn field_slot(self, offset: FieldOffset) -> ReferenceSlot<'t> {
        debug_assert!(offset.0 >= header::SIZE && offset.0 as usize + Slot::SIZE <= self.size());
        ReferenceSlot(Slot::of(self, offset), PhantomData)
    }

    #[inline]
    fn element_slot(self, index: usize) -> ReferenceSlot<'t> {
        assert!(self.shape().kind == ShapeKind::ReferenceArray && index < self.length() as usize);
        // SAFETY: both were just checked.
        unsafe { self.element_slot_unchecked(index) }
    }

    /// Reads a field that is not the referent of a `Reference`.
    #[inline]
    pub fn get_ref(self, field: TypedField<Object>) -> Option<Ref<'t>> {
        self.field_slot(field.offset_in(self)).load(Relaxed)
    }

    /// Stores without checking the class of `value`.
    #[inline]
    pub fn set_ref(self, field: TypedField<Object>, value: Option<Ref<'_>>) {
        self.field_slot(field.offset_in(self)).store(value, Release);
    }

    /// Reads a field or element that is known only by its offset. The check that it holds a reference is slow.
    pub fn reference_at(self, offset: FieldOffset) -> Option<Ref<'t>> {
        self.taken_from(offset.0 as usize, self.checked_slot(offset).load(Relaxed))
    }

    /// Writes a field or element that is known only by its offset, with the same check as [`Ref::reference_at`].
    pub fn set_reference_at(self, offset: FieldOffset, value: Option<Ref<'_>>) {
        self.checked_slot(offset).store(value, Release);
    }

    fn checked_slot(self, offset: FieldOffset) -> ReferenceSlot<'t> {
        let shape = self.shape();
        let is_trailing = slots::trailing(self, shape).contains(&(self.address() + offset.0 as usize));
        let is_slot = is_trailing || shape.is_referent(offset) || shape.references.contains(&offset);
        assert!(is_slot && offset.0.is_multiple_of(Slot::SIZE as u32), "no reference lies there");
        self.field_slot(offset)
    }

    /// Reads a reference field by its offset, unchecked.
    ///
    /// # Safety
    /// This object has a field of reference type at `offset`.
    #[inline(always)]
    pub unsafe fn read_ref(self, offset: FieldOffset) -> Option<Ref<'t>> {
        self.field_slot(offset).load(Relaxed)
    }

    /// Writes a reference field by its offset, unchecked.
    ///
    /// # Safety
    /// As for [`Ref::read_ref`].
    #[inline(always)]
    pub unsafe fn write_ref(self, offset: FieldOffset, value: Option<Ref<'_>>) {
        self.field_slot(offset).store(value, Release);
    }

    #[inline]
    pub fn element(self, index: usize) -> Option<Ref<'t>> {
        self.element_slot(index).load(Relaxed)
    }

    /// Stores into an array of references, without a store check.
    #[inline]
    pub fn set_element(self, index: usize, value: Option<Ref<'_>>) {
        self.element_slot(index).store(value, Release);
    }

    /// Whether this `Reference` has `object` as its referent.
    pub fn refers_to(self, object: Option<Ref<'_>>) -> bool {
        barriers::on_weak_load(self, self.referent_slot().load(Relaxed)) == object
    }

    pub fn clear_referent(self) {
        // One that the collector is about to clear counts as cleared already, and must still be enqueued.
        if !self.refers_to(None) {
            self.referent_slot().store(None, Release);
        }
    }

    fn referent_slot(self) -> ReferenceSlot<'t> {
        assert!(self.shape().is_referent(Shape::REFERENT), "not a java.lang.ref.Reference");
        self.field_slot(Shape::REFERENT)
    }

    /// Passes on a `value` that has just been read from `offset`, through the weak-load barrier if that is a referent.
    #[inline(always)]
    pub fn taken_from(self, offset: usize, value: Option<Ref<'t>>) -> Option<Ref<'t>> {
        if offset == Shape::REFERENT.0 as usize && self.shape().is_referent(Shape::REFERENT) {
            return barriers::on_weak_load(self, value);
        }
        value
    }

    /// Loads any reference, strong or weak.
    ///
    /// # Safety
    /// As for [`Ref::slot_at`].
    #[inline(always)]
    pub unsafe fn load_at(self, offset: usize, order: Ordering) -> Option<Ref<'t>> {
        // SAFETY: the caller's promise.
        self.taken_from(offset, unsafe { self.slot_at(offset) }.load(order))
    }

    /// Stores `value` if `expected` is there, and returns what was there. It is sequentially consistent.
    ///
    /// # Safety
    /// As for [`Ref::slot_at`].
    pub unsafe fn compare_exchange_at(
        self,
        offset: usize,
        expected: Option<Ref<'_>>,
        value: Option<Ref<'_>>,
    ) -> Option<Ref<'t>> {
        let slot = Slot(self.address() + offset);
        let [expected, value] = [ReferenceSlot::encoded(expected), ReferenceSlot::encoded(value)];
        let outcome = slot.word().compare_exchange(expected, value, SeqCst, SeqCst);
        if outcome.is_ok() {
            barriers::after_store(slot);
        }
        let (Ok(found) | Err(found)) = outcome;
        self.taken_from(offset, ReferenceSlot::decoded(found))
    }
}
