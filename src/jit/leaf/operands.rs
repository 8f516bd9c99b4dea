//! What the leaf functions of intrinsics take and give: arrays, whose every use is checked, and answers.

use crate::heap::{Primitive, Ref, ShapeKind, header};

/// The result of a *routine*: a leaf function that may refuse its arguments. It has then changed nothing, and the Java
/// method runs in its place, and throws whatever is due.
#[repr(transparent)]
pub struct Answer(i64);

impl Answer {
    /// Any other answer is an `int` with zeros above it.
    pub const REFUSED: i64 = -1;

    #[inline(always)]
    pub fn of(attempt: impl FnOnce() -> Option<i32>) -> Answer {
        Answer(attempt().map_or(Answer::REFUSED, |result| i64::from(result as u32)))
    }

    /// For a routine with no result.
    #[inline(always)]
    pub fn done(attempt: impl FnOnce() -> Option<()>) -> Answer {
        Answer::of(|| attempt().map(|()| 0))
    }
}

/// An argument that should be an array of primitives, but may be any reference.
///
/// It is read in units of any type, since a string keeps its characters in bytes. Each method gives None if it is no
/// such array, or if a range does not lie within it. Nothing moves it during a leaf call.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Array<'t>(Option<Ref<'t>>);

impl<'t> Array<'t> {
    #[inline(always)]
    fn units<T: Primitive>(self) -> Option<*mut [T]> {
        let array = self.0?;
        let shape = Some(array.shape()).filter(|shape| shape.kind == ShapeKind::PrimitiveArray)?;
        // SAFETY: it is an array. `Ref::length` would read the header again to check that.
        let length = unsafe { ((array.address() + header::ARRAY_LENGTH as usize) as *const u32).read() };
        let size = (length as usize) << shape.element_shift;
        Some(std::ptr::slice_from_raw_parts_mut(array.data().cast(), size / size_of::<T>()))
    }

    #[inline(always)]
    fn part<T: Primitive>(self, from: i32, count: i32) -> Option<*mut [T]> {
        let (all, from, count) = (self.units::<T>()?, usize::try_from(from).ok()?, usize::try_from(count).ok()?);
        (from + count <= all.len())
            .then(|| std::ptr::slice_from_raw_parts_mut(all.cast::<T>().wrapping_add(from), count))
    }

    #[inline(always)]
    pub fn all<T: Primitive>(self) -> Option<&'t [T]> {
        // SAFETY: the units lie in the array, which is aligned for any primitive.
        self.units().map(|units| unsafe { &*units })
    }

    #[inline(always)]
    pub fn range<T: Primitive>(self, from: i32, count: i32) -> Option<&'t [T]> {
        // SAFETY: likewise.
        self.part(from, count).map(|units| unsafe { &*units })
    }

    /// A copy of the first units.
    #[inline(always)]
    pub fn head<T: Primitive, const COUNT: usize>(self) -> Option<[T; COUNT]> {
        self.all()?.first_chunk().copied()
    }

    /// Overwrites the first units.
    #[inline(always)]
    pub fn set_head<T: Primitive, const COUNT: usize>(self, values: [T; COUNT]) -> Option<()> {
        // SAFETY: the range lies in the array.
        self.part::<T>(0, COUNT as i32).map(|units| unsafe { units.cast::<[T; COUNT]>().write(values) })
    }

    /// A range to write to, unless the array is one of `inputs`. The caller names there every array of which it holds a
    /// slice, and takes no other slice while it has this one.
    #[inline(always)]
    pub fn output<T: Primitive>(self, from: i32, count: i32, inputs: &[Array<'t>]) -> Option<&'t mut [T]> {
        let units = self.part(from, count).filter(|_| !inputs.contains(&self))?;
        // SAFETY: the range lies in the array, and this thread has no other slice of it.
        Some(unsafe { &mut *units })
    }

    /// Like [`Array::output`], once the range has been filled from `source`, which may overlap it.
    #[inline(always)]
    pub fn copied_from<T: Primitive>(
        self,
        to: i32,
        (source, from): (Array<'t>, i32),
        count: i32,
        inputs: &[Array<'t>],
    ) -> Option<&'t mut [T]> {
        let (source, target) = (source.part::<T>(from, count)?, self.part::<T>(to, count)?);
        if inputs.contains(&self) {
            return None;
        }
        // SAFETY: both ranges lie in their arrays, `copy` allows overlap, and this thread has no slice of the target.
        unsafe {
            if !std::ptr::eq(source, target) {
                crate::arch::bytes::copy(source.cast(), target.cast(), target.len() * size_of::<T>());
            }
            Some(&mut *target)
        }
    }
}
