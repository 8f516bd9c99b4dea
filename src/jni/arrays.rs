//! Arrays from C. `Get<Type>ArrayElements` makes a copy. A critical section pins the array, and delays no collection.

use std::ffi::c_void;

use jni_sys::{JNI_ABORT, JNI_COMMIT};

use super::convert::Unused;
use super::copies;
use crate::class::Class;
use crate::classfile::{BasicType, descriptor};
use crate::heap::Primitive;
use crate::thread::{Exception, Handle, Result, Thread};

/// The C type of a primitive array's elements.
pub trait Element: Primitive {
    const TYPE: BasicType;
}

macro_rules! elements {
    ($($type:ty: $name:ident)*) => { $(impl Element for $type { const TYPE: BasicType = BasicType::$name; })* };
}
elements!(u8: Boolean i8: Byte u16: Char i16: Short i32: Int i64: Long f32: Float f64: Double);

pub fn new<'s, T: Element>(thread: &mut Thread<'s>, length: i32) -> Result<Handle<'s>> {
    let array = thread.allocate_array(&Class::primitive_array(T::TYPE).shape, length)?;
    Ok(thread.report_native_allocation(array))
}

pub fn new_of_objects<'s>(
    thread: &mut Thread<'s>,
    length: i32,
    class: &Class,
    fill: Option<Handle>,
) -> Result<Handle<'s>> {
    if class.is_primitive() {
        return Err(thread.throw(Exception::IllegalArgumentException, "NewObjectArray of a primitive type"));
    }
    let array_class = class.array_class(thread)?;
    class.element_class().initialize(thread)?;
    let array = thread.allocate_array(&array_class.shape, length)?;
    thread.report_native_allocation(array);
    if let Some(fill) = thread.get_nullable(fill) {
        (0..length as usize).for_each(|index| thread.get(array).set_element(index, Some(fill)));
    }
    Ok(array)
}

fn check_index(thread: &mut Thread, array: Handle, index: i32) -> Result<usize> {
    let length = thread.get(array).length();
    if index as u32 >= length {
        let message = format!("Index {index} out of bounds for length {length}");
        return Err(thread.throw(Exception::ArrayIndexOutOfBoundsException, message));
    }
    Ok(index as usize)
}

pub fn get_element<'s>(thread: &mut Thread<'s>, array: Handle, index: i32) -> Result<Option<Handle<'s>>> {
    let index = check_index(thread, array, index)?;
    Ok(thread.root_nullable(thread.get(array).element(index)))
}

pub fn set_element(thread: &mut Thread, array: Handle, index: i32, value: Option<Handle>) -> Result<()> {
    let index = check_index(thread, array, index)?;
    let component = Class::of(thread.get(array)).component_class().expect("C passed an array");
    if let Some(class) = thread.get_nullable(value).map(Class::of).filter(|class| !class.is_subtype_of(component)) {
        let further_dimensions = "[]".repeat(descriptor::array_dimensions(component.name()));
        let element = component.element_class();
        let message = format!("type mismatch: can not store {class} to {element}[{index}]{further_dimensions}");
        return Err(thread.throw(Exception::ArrayStoreException, message));
    }
    thread.get(array).set_element(index, thread.get_nullable(value));
    Ok(())
}

/// Checks a range of elements, and returns the address of its start. The address is good until the next safepoint.
fn region<T>(thread: &mut Thread, array: Handle, start: i32, count: i32) -> Result<*mut T> {
    let (length, end) = (thread.get(array).length(), i64::from(start) + i64::from(count));
    let message = if count < 0 {
        format!("Length {count} is negative")
    } else if start < 0 || end > length.into() {
        format!("Array region {start}..{end} out of bounds for length {length}")
    } else {
        return Ok(thread.get(array).data().cast::<T>().wrapping_add(start as usize));
    };
    Err(thread.throw(Exception::ArrayIndexOutOfBoundsException, message))
}

/// Copies `count` elements. The buffer of the C code need not be aligned, nor valid at all if `count` is zero.
pub(super) unsafe fn copy<T>(from: *const T, to: *mut T, count: usize) {
    if count > 0 {
        // SAFETY: the caller gives two ranges of `count` elements.
        unsafe { std::ptr::copy(from.cast::<u8>(), to.cast(), count * size_of::<T>()) }
    }
}

pub fn get_region<T: Element>(thread: &mut Thread, array: Handle, start: i32, count: i32, to: *mut T) -> Result<()> {
    let from = region(thread, array, start, count)?;
    // SAFETY: the range was checked, and C passes an array of `T` and room for `count` elements.
    unsafe { copy(from, to, count as usize) };
    Ok(())
}

pub fn set_region<T: Element>(
    thread: &mut Thread,
    array: Handle,
    start: i32,
    count: i32,
    from: *const T,
) -> Result<()> {
    let to = region(thread, array, start, count)?;
    // SAFETY: as in `get_region`.
    unsafe { copy(from, to, count as usize) };
    Ok(())
}

pub fn get_elements<T: Element>(thread: &mut Thread, array: Handle, is_copy: *mut u8) -> Result<*mut T> {
    let length = thread.get(array).length();
    let elements = copies::allocate(thread, length as usize, is_copy)?;
    get_region(thread, array, 0, length as i32, elements)?;
    Ok(elements)
}

pub fn release_elements<T: Element>(thread: &mut Thread, array: Handle, elements: *mut T, mode: i32) -> Result<()> {
    if mode != JNI_ABORT {
        set_region(thread, array, 0, thread.get(array).length() as i32, elements)?;
    }
    if mode != JNI_COMMIT {
        // SAFETY: C gives back what `get_elements` lent.
        unsafe { libc::free(elements.cast()) };
    }
    Ok(())
}

pub fn get_critical(thread: &mut Thread, array: Handle, is_copy: *mut u8) -> *mut c_void {
    copies::report(is_copy, false);
    thread.pin(array);
    thread.get(array).data().cast()
}

/// Ends a critical section. JNI's `mode` parameter says what to do with a copy, so it is ignored here.
pub fn release_critical(thread: &mut Thread, array: Handle, _elements: Unused) {
    thread.unpin(array);
}
