//! Finding the references in an object, and the objects in a region.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use crate::heap::access::Slot;
use crate::heap::{Ref, Shape, ShapeKind, header};

/// Visits the slots of an object whose shape is plain, from the last to the first.
#[inline(always)]
pub fn each_plain(object: Ref<'_>, shape: &Shape, mut visit: impl FnMut(Slot)) {
    let mut map = shape.reference_map;
    while map != 0 {
        visit(Slot(object.address() + (63 - map.trailing_zeros() as usize) * Slot::SIZE));
        map &= map - 1;
    }
}

/// Visits the slots of `range`, from the last to the first.
#[inline(always)]
pub fn each_in(range: Range<usize>, mut visit: impl FnMut(Slot)) {
    let mut address = range.end;
    while address > range.start {
        address -= Slot::SIZE;
        visit(Slot(address));
    }
}

/// Visits the declared instance fields, of which a referent is not one.
#[inline(always)]
pub fn each_field(object: Ref<'_>, shape: &Shape, mut visit: impl FnMut(Slot)) {
    shape.references.iter().for_each(|&offset| visit(Slot::of(object, offset)));
}

/// The slots that follow the instance fields: an array's elements, or a mirror's static fields.
#[inline(always)]
pub fn trailing(object: Ref<'_>, shape: &Shape) -> Range<usize> {
    let count: u32 = match shape.kind {
        // SAFETY: `shape` is the object's, so this is an array.
        ShapeKind::ReferenceArray => unsafe { object.length_unchecked() },
        // SAFETY: every mirror has the field.
        ShapeKind::Mirror => unsafe { object.read(Shape::MIRROR_STATIC_REFERENCES) },
        _ => 0,
    };
    let start = object.address() + shape.size as usize;
    start..start + count as usize * Slot::SIZE
}

/// Visits every slot of `object` that lies in `window`, a referent included.
#[inline(always)]
pub fn each_within(object: Ref<'_>, window: &Range<usize>, mut visit: impl FnMut(Slot)) {
    let shape = object.shape();
    let mut visit_if_within = |slot: Slot| {
        if window.contains(&slot.0) {
            visit(slot);
        }
    };
    if shape.plain {
        return each_plain(object, shape, visit_if_within);
    }
    each_field(object, shape, &mut visit_if_within);
    if let ShapeKind::Reference(_) = shape.kind {
        visit_if_within(Slot::of(object, Shape::REFERENT));
    }
    let trailing = trailing(object, shape);
    each_in(trailing.start.max(window.start)..trailing.end.min(window.end), visit);
}

/// Visits every slot of `object`, a referent included.
#[inline(always)]
pub fn each(object: Ref<'_>, visit: impl FnMut(Slot)) {
    each_within(object, &(0..usize::MAX), visit);
}

/// A *gap* starts with a word that has no class where a header has one, and its size above that. A zero word is a gap too.
const GAP_SIZE_SHIFT: u32 = 32;

/// Makes a walk step over `gap`, which lies within one region.
///
/// # Safety
/// The memory is not empty, and holds nothing that is alive.
#[inline]
pub unsafe fn write_gap(gap: Range<usize>) {
    Ref::at(gap.start).header().store((gap.len() as u64) << GAP_SIZE_SHIFT, Relaxed);
}

/// The objects that start in `range`, which begins at an object or in a gap.
#[inline]
pub fn objects<'t>(mut range: Range<usize>) -> impl Iterator<Item = Ref<'t>> {
    std::iter::from_fn(move || {
        while !range.is_empty() {
            let object = Ref::at(range.start);
            let word = object.header().load(Relaxed);
            if word as u32 != 0 {
                range.start += object.size();
                return Some(object);
            }
            range.start += ((word >> GAP_SIZE_SHIFT) as usize).max(header::SIZE as usize);
        }
        None
    })
}
