//! `java.lang.reflect.Array`.

use super::values::{from_bits, unbox_as, widen};
use crate::class::{self, Class};
use crate::classfile::{BasicType, descriptor};
use crate::heap::Ref;
use crate::jni::{VmNative, jvm_exports, vm_natives};
use crate::thread::{Exception, Handle, Result, Thread, Thrown, Value};

pub const NATIVES: &[VmNative] = vm_natives! {
    "java/lang/reflect/Array" {
        "getLength" => length,
        "get" => get,
        "set" => set,
        "newArray" => new_array,
    }
};

jvm_exports! {
    JVM_GetArrayLength => length,
    JVM_GetArrayElement => get,
    JVM_SetArrayElement => set,
    JVM_GetPrimitiveArrayElement => get_primitive,
    JVM_SetPrimitiveArrayElement => set_primitive,
    JVM_NewArray => new_array,
    JVM_NewMultiArray => new_multi_array,
}

fn component<'s>(thread: &mut Thread<'s>, array: Handle<'s>) -> Result<&'s Class> {
    let component = Class::of_handle(thread, array).component_class();
    component.ok_or_else(|| thread.throw(Exception::IllegalArgumentException, "Argument is not an array"))
}

fn primitive_component<'s>(thread: &mut Thread<'s>, array: Handle<'s>) -> Result<BasicType> {
    match component(thread, array)?.basic_type() {
        BasicType::Reference => {
            Err(thread.throw(Exception::IllegalArgumentException, "Argument is not an array of primitive type"))
        }
        primitive => Ok(primitive),
    }
}

fn checked_index(thread: &mut Thread, array: Handle, index: i32) -> Result<usize> {
    if (index as u32) < thread.get(array).length() {
        Ok(index as usize)
    } else {
        Err(thread.throw_bare(Exception::ArrayIndexOutOfBoundsException))
    }
}

fn mismatch(thread: &mut Thread) -> Thrown {
    thread.throw(Exception::IllegalArgumentException, "argument type mismatch")
}

/// libjava names a type by the operand that `newarray` has for it.
fn type_of_code(code: u8) -> BasicType {
    use BasicType::{Boolean, Byte, Char, Double, Float, Int, Long, Short};
    [Boolean, Char, Float, Double, Byte, Short, Int, Long][usize::from(code) - 4]
}

fn load(array: Ref<'_>, index: usize, element: BasicType) -> Value<'static> {
    let bits = match element.size() {
        1 => array.elements::<u8>()[index].into(),
        2 => array.elements::<u16>()[index].into(),
        4 => array.elements::<u32>()[index].into(),
        _ => array.elements::<u64>()[index],
    };
    from_bits(bits, element)
}

fn store(array: Ref<'_>, index: usize, element: BasicType, bits: u64) {
    match element.size() {
        1 => array.set_elements(index, &[bits as u8]),
        2 => array.set_elements(index, &[bits as u16]),
        4 => array.set_elements(index, &[bits as u32]),
        _ => array.set_elements(index, &[bits]),
    }
}

fn length<'s>(thread: &mut Thread<'s>, array: Handle<'s>) -> Result<u32> {
    component(thread, array)?;
    Ok(thread.get(array).length())
}

fn get<'s>(thread: &mut Thread<'s>, array: Handle<'s>, index: i32) -> Result<Option<Handle<'s>>> {
    let element = component(thread, array)?.basic_type();
    let index = checked_index(thread, array, index)?;
    if element == BasicType::Reference {
        return Ok(thread.root_nullable(thread.get(array).element(index)));
    }
    let value = load(thread.get(array), index, element);
    class::boxing::box_value(thread, element, value)
}

fn set<'s>(thread: &mut Thread<'s>, array: Handle<'s>, index: i32, value: Option<Handle<'s>>) -> Result<()> {
    let component = component(thread, array)?;
    let element = component.basic_type();
    if element != BasicType::Reference {
        let value = value.ok_or_else(|| thread.throw_bare(Exception::IllegalArgumentException))?;
        let index = checked_index(thread, array, index)?;
        let value = unbox_as(thread.get(value), element).ok_or_else(|| mismatch(thread))?;
        store(thread.get(array), index, element, thread.to_raw(value));
        return Ok(());
    }
    let index = checked_index(thread, array, index)?;
    if value.is_some_and(|value| !Class::of(thread.get(value)).is_subtype_of(component)) {
        return Err(thread.throw(Exception::IllegalArgumentException, "array element type mismatch"));
    }
    thread.get(array).set_element(index, thread.get_nullable(value));
    Ok(())
}

/// The result is a `jvalue`.
fn get_primitive<'s>(thread: &mut Thread<'s>, array: Handle<'s>, index: i32, wanted: u8) -> Result<i64> {
    let element = primitive_component(thread, array)?;
    let index = checked_index(thread, array, index)?;
    let value = widen(load(thread.get(array), index, element), element, type_of_code(wanted));
    let value = value.ok_or_else(|| mismatch(thread))?;
    Ok(thread.to_raw(value) as i64)
}

/// `bits` is a `jvalue`.
fn set_primitive<'s>(thread: &mut Thread<'s>, array: Handle<'s>, index: i32, bits: i64, given: u8) -> Result<()> {
    let element = primitive_component(thread, array)?;
    let index = checked_index(thread, array, index)?;
    let given = type_of_code(given);
    let value = widen(from_bits(bits as u64, given), given, element).ok_or_else(|| mismatch(thread))?;
    store(thread.get(array), index, element, thread.to_raw(value));
    Ok(())
}

/// The class of arrays with `dimensions` more dimensions than `component`.
fn array_class<'c>(thread: &mut Thread, component: &'c Class, dimensions: usize) -> Result<&'c Class> {
    let total = descriptor::array_dimensions(component.name()) + dimensions;
    if component.basic_type() == BasicType::Void || total > descriptor::MAX_ARRAY_DIMENSIONS {
        return Err(thread.throw_bare(Exception::IllegalArgumentException));
    }
    (0..dimensions).try_fold(component, |class, _| class.array_class(thread))
}

fn check_length(thread: &mut Thread, length: i32) -> Result<()> {
    if length < 0 { Err(thread.throw(Exception::NegativeArraySizeException, length.to_string())) } else { Ok(()) }
}

fn new_array<'s>(thread: &mut Thread<'s>, component: &Class, length: i32) -> Result<Handle<'s>> {
    check_length(thread, length)?;
    let class = component.existing_array_class().map_or_else(|| array_class(thread, component, 1), Ok)?;
    let array = thread.allocate_array(&class.shape, length)?;
    Ok(thread.report_native_allocation(array))
}

fn new_multi_array<'s>(thread: &mut Thread<'s>, component: &Class, lengths: Handle) -> Result<Handle<'s>> {
    let lengths = thread.get(lengths).elements::<i32>().to_vec();
    if !(1..=descriptor::MAX_ARRAY_DIMENSIONS).contains(&lengths.len()) {
        return Err(thread.throw_bare(Exception::IllegalArgumentException));
    }
    lengths.iter().try_for_each(|&length| check_length(thread, length))?;
    let class = array_class(thread, component, lengths.len())?;
    let array = class::new_multi_array(thread, class, &lengths)?;
    crate::thread::events::NATIVE_ALLOCATED.listeners().for_each(|listener| listener(thread, array));
    Ok(array)
}
