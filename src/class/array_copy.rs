//! `System.arraycopy`.

use super::model::Class;
use crate::heap::{LONGEST_COPY, Ref, ShapeKind};
use crate::thread::{Exception, Handle, Result, Thread};

/// `System.arraycopy`, with all of its exceptions.
pub fn array_copy(
    thread: &mut Thread,
    source: Option<Handle>,
    from: i32,
    target: Option<Handle>,
    to: i32,
    count: i32,
) -> Result<()> {
    let (source, target) = (thread.non_null(source)?, thread.non_null(target)?);
    let copy_part = |thread: &mut Thread, skipped: i32, count: i32| {
        let outcome = copy(thread.get(source), from + skipped, thread.get(target), to + skipped, count);
        outcome.map_err(|(exception, message)| thread.throw(exception, format!("arraycopy: {message}")))
    };
    if count <= LONGEST_COPY || !is_within_both(thread.get(source), from, thread.get(target), to, count) {
        return copy_part(thread, 0, count);
    }
    // No part may overwrite what a later one is to read.
    let goes_backwards = thread.get(source) == thread.get(target) && from < to;
    for done in (0..count).step_by(LONGEST_COPY as usize) {
        let length = LONGEST_COPY.min(count - done);
        copy_part(thread, if goes_backwards { count - done - length } else { done }, length)?;
        thread.poll();
    }
    Ok(())
}

/// Like [`array_copy`], but returns false instead of throwing, and for a long copy. It may have copied some elements by
/// then, but only those that `array_copy` would copy before it threw.
#[inline]
pub fn try_array_copy(source: Ref<'_>, from: i32, target: Ref<'_>, to: i32, count: i32) -> bool {
    if !is_plain_copy(source, from, target, to, count) {
        return count <= LONGEST_COPY && try_checked_copy(source, from, target, to, count);
    }
    // SAFETY: the types and ranges were just checked.
    unsafe { move_elements(source, from as usize, target, to as usize, count as usize) };
    true
}

/// Like [`try_array_copy`], where each element must be checked, as in `toArray`.
#[inline(never)]
fn try_checked_copy(source: Ref<'_>, from: i32, target: Ref<'_>, to: i32, count: i32) -> bool {
    let have_references = [source, target].iter().all(|array| array.shape().kind == ShapeKind::ReferenceArray);
    let component = Class::of(target).component_class();
    let Some(component) = component.filter(|_| have_references && is_within_both(source, from, target, to, count))
    else {
        return false;
    };
    let fits = |element: Ref<'_>| Class::of(element) == component || Class::of(element).is_subtype_of(component);
    // SAFETY: the kinds and ranges were just checked. Arrays of one class need no check, so these are two.
    unsafe { target.copy_references_while(to as usize, source, from as usize, count as usize, fits) }
}

#[inline(always)]
fn is_within_both(source: Ref<'_>, from: i32, target: Ref<'_>, to: i32, count: i32) -> bool {
    let fits = |array: Ref<'_>, start: i32| array.shape().is_array() && start as u32 + count as u32 <= array.length();
    from | to | count >= 0 && fits(source, from) && fits(target, to)
}

/// Whether a copy is short, is within both arrays, and needs no check of each element.
#[inline(always)]
pub fn is_plain_copy(source: Ref<'_>, from: i32, target: Ref<'_>, to: i32, count: i32) -> bool {
    let (source_class, target_class) = (Class::of(source), Class::of(target));
    count <= LONGEST_COPY
        && is_within_both(source, from, target, to, count)
        && (source_class == target_class || source_class.is_subtype_of(target_class))
}

/// The exception that a failed copy throws, and its message.
type Refusal = (Exception, String);

/// The word that HotSpot's messages use for this kind of array.
fn kind_name(array: &Class) -> &'static str {
    array.component_class().filter(|it| it.is_primitive()).map_or("object array", |it| it.basic_type().java_name())
}

fn copy(source: Ref<'_>, from: i32, target: Ref<'_>, to: i32, count: i32) -> std::result::Result<(), Refusal> {
    let mismatch = |message| Err((Exception::ArrayStoreException, message));
    let (source_class, target_class) = (Class::of(source), Class::of(target));
    let Some(source_component) = source_class.component_class() else {
        return mismatch(format!("source type {source_class} is not an array"));
    };
    let Some(target_component) = target_class.component_class() else {
        return mismatch(format!("destination type {target_class} is not an array"));
    };
    if source_component.basic_type() != target_component.basic_type() {
        return mismatch(format!(
            "type mismatch: can not copy {}[] into {}[]",
            kind_name(source_class),
            kind_name(target_class)
        ));
    }
    let fits = |array: Ref<'_>, start: i32| start >= 0 && i64::from(start) + i64::from(count) <= array.length().into();
    if count < 0 || !fits(source, from) || !fits(target, to) {
        return Err((Exception::ArrayIndexOutOfBoundsException, bounds_message(source, from, target, to, count)));
    }

    let (from, to, count) = (from as usize, to as usize, count as usize);
    if source_component.is_subtype_of(target_component) {
        // SAFETY: the ranges were just checked, and the source's elements suit the target.
        unsafe { move_elements(source, from, target, to, count) };
        return Ok(());
    }
    for index in 0..count {
        let element = source.element(from + index);
        if element.is_some_and(|element| !Class::of(element).is_subtype_of(target_component)) {
            return mismatch(if target_component.is_subtype_of(source_component) {
                format!(
                    "element type mismatch: can not cast one of the elements of {source_component}[] to the type of \
                     the destination array, {target_component}"
                )
            } else {
                format!("type mismatch: can not copy {source_component}[] into {target_component}[]")
            });
        }
        target.set_element(to + index, element);
    }
    Ok(())
}

#[cold]
fn bounds_message(source: Ref<'_>, from: i32, target: Ref<'_>, to: i32, count: i32) -> String {
    let outside = |what: &str, index: i64, array: Ref<'_>| {
        format!("{what} index {index} out of bounds for {}[{}]", kind_name(Class::of(array)), array.length())
    };
    let (from, to, count) = (i64::from(from), i64::from(to), i64::from(count));
    if from < 0 {
        outside("source", from, source)
    } else if to < 0 {
        outside("destination", to, target)
    } else if count < 0 {
        format!("length {count} is negative")
    } else if from + count > source.length().into() {
        outside("last source", from + count, source)
    } else {
        outside("last destination", to + count, target)
    }
}

/// # Safety
/// Both ranges lie within their arrays, and the source's elements may be stored in the target.
#[inline(always)]
unsafe fn move_elements(source: Ref<'_>, from: usize, target: Ref<'_>, to: usize, count: usize) {
    let shift = source.shape().element_shift;
    if target.shape().kind == ShapeKind::PrimitiveArray {
        // SAFETY: the caller's promise.
        return unsafe {
            crate::arch::bytes::copy(source.data().add(from << shift), target.data().add(to << shift), count << shift)
        };
    }
    // SAFETY: the caller's promise.
    unsafe { target.copy_references(to, source, from, count) }
}
