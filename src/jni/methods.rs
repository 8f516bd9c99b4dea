//! Finding and calling methods and constructors from C.

use std::ffi::CStr;

use smallvec::SmallVec;

use super::convert::{Returned, Unused};
use super::native_call::extend;
use super::reference::JObject;
use crate::arch::native::VaList;
use crate::class::{self, Class, Method};
use crate::classfile::{BasicType, descriptor, mutf8};
use crate::hooks;
use crate::thread::{Exception, Handle, Result, Thread, Value};

/// A `jmethodID`. Its low half is the address of the method. The top 16 bits tell that from an unloaded method which
/// had the same address, and the tool interface uses the rest.
pub type MethodId = usize;

pub fn method_id(method: &Method) -> MethodId {
    method.address() as usize | usize::from(method.hash as u16) << 48
}

/// The method of an ID, or a `NullPointerException`.
///
/// # Safety
/// The ID is null, or names a method whose class the caller keeps alive, as JNI demands.
pub unsafe fn method_of_id<'s>(thread: &mut Thread<'s>, id: MethodId) -> Result<&'s Method> {
    if id == 0 {
        return Err(thread.throw(Exception::NullPointerException, "the jmethodID is null"));
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { Method::from_address(id as u32) })
}

fn method<'s>(thread: &mut Thread<'s>, id: MethodId) -> Result<&'s Method> {
    // SAFETY: C code passes what JNI asks for.
    unsafe { method_of_id(thread, id) }
}

pub fn find<const STATIC: bool>(
    thread: &mut Thread,
    class: &Class,
    name: Option<&CStr>,
    descriptor: &CStr,
) -> Result<MethodId> {
    let name = name.unwrap_or(c"<init>").to_bytes();
    class.initialize(thread)?;
    match class.lookup_method(name, descriptor.to_bytes()) {
        Some(method) if method.is_static() == STATIC => Ok(method_id(method)),
        _ => Err(thread.throw(Exception::NoSuchMethodError, mutf8::to_string(name))),
    }
}

/// A `va_list`, or an array of `jvalue`.
pub trait Arguments: Copy {
    /// Gives the bits of each argument in turn, when asked with its type.
    ///
    /// # Safety
    /// The reader is called once for each argument that C passed, with that argument's type.
    unsafe fn reader(self) -> impl FnMut(BasicType) -> u64;
}

impl Arguments for *const VaList {
    unsafe fn reader(self) -> impl FnMut(BasicType) -> u64 {
        // SAFETY: C passed a list. Reading a copy leaves the caller's own as it was.
        let mut list = unsafe { &*self }.clone();
        // SAFETY: the caller's promise.
        move |basic_type| unsafe {
            match basic_type {
                BasicType::Float => (list.next_double() as f32).to_bits().into(),
                BasicType::Double => list.next_double().to_bits(),
                // A variadic `jboolean` is promoted, so any non-zero `int` is true.
                BasicType::Boolean => (list.next_integer() as u32 != 0).into(),
                _ => list.next_integer(),
            }
        }
    }
}

impl Arguments for *const u64 {
    unsafe fn reader(mut self) -> impl FnMut(BasicType) -> u64 {
        move |_| {
            let next = self.wrapping_add(1);
            // SAFETY: the caller's promise. Each member of a `jvalue` lies at its low end.
            unsafe { std::mem::replace(&mut self, next).read_volatile() }
        }
    }
}

fn call<'s>(
    thread: &mut Thread<'s>,
    method: &Method,
    receiver: Option<Handle>,
    from: impl Arguments,
) -> Result<Value<'s>> {
    if method.is_static() == receiver.is_some() {
        let kind = if method.is_static() { "non-static" } else { "static" };
        return Err(thread.throw(Exception::IncompatibleClassChangeError, format!("Expected {kind} method '{method}'")));
    }
    if method.is_abstract() {
        return Err(thread.throw(Exception::AbstractMethodError, format!("'{method}'")));
    }
    let mut values: SmallVec<[Value; 8]> = receiver.map(Value::from).into_iter().collect();
    // SAFETY: C passes the arguments that the descriptor lists.
    let mut next = unsafe { from.reader() };
    for basic_type in descriptor::parameters(method.descriptor()).map(BasicType::of) {
        let bits = next(basic_type);
        values.push(match basic_type {
            BasicType::Long => Value::Long(bits as i64),
            BasicType::Float => Value::Float(f32::from_bits(bits as u32)),
            BasicType::Double => Value::Double(f64::from_bits(bits)),
            BasicType::Reference => {
                // SAFETY: as above.
                Value::Object(thread.root_nullable(unsafe { JObject::from_bits(bits) }.get(thread)))
            }
            narrow => Value::Int(extend(narrow, bits)),
        });
    }
    hooks::call(thread, method, &values)
}

/// What a family of call functions returns. One family serves every integer type, because they share a register.
/// C code that asks for the wrong type gets zero.
pub trait CallResult {
    type In<'s>: Returned;
    fn from_value(value: Value<'_>) -> Self::In<'_>;
}

macro_rules! call_results {
    ($($type:ty = $scoped:ty { $($pattern:pat => $result:expr),* })*) => {$(
        impl CallResult for $type {
            type In<'s> = $scoped;
            fn from_value(value: Value<'_>) -> Self::In<'_> {
                match value { $($pattern => $result,)* _ => Default::default() }
            }
        }
    )*};
}

call_results! {
    () = () { Value::Void => () }
    i64 = i64 { Value::Int(value) => value.into(), Value::Long(value) => value }
    f32 = f32 { Value::Float(value) => value }
    f64 = f64 { Value::Double(value) => value }
    Option<Handle<'_>> = Option<Handle<'s>> { Value::Object(object) => object }
}

pub fn call_virtual<'s, R: CallResult, A: Arguments>(
    thread: &mut Thread<'s>,
    this: Handle,
    id: MethodId,
    from: A,
) -> Result<R::In<'s>> {
    let mut method = method(thread, id)?;
    if !method.is_constructor() && !method.is_static() {
        method = class::select_method(thread, Class::of_handle(thread, this), method)?;
    }
    call(thread, method, Some(this), from).map(R::from_value)
}

pub fn call_nonvirtual<'s, R: CallResult, A: Arguments>(
    thread: &mut Thread<'s>,
    this: Handle,
    _class: Unused,
    id: MethodId,
    from: A,
) -> Result<R::In<'s>> {
    let method = method(thread, id)?;
    call(thread, method, Some(this), from).map(R::from_value)
}

/// Calls a static method without initialising its class, because making the ID began that. Waiting for its end here
/// would deadlock an initialiser that hands the ID to a native thread, and then waits for that thread.
pub fn call_static<'s, R: CallResult, A: Arguments>(
    thread: &mut Thread<'s>,
    _: Unused,
    id: MethodId,
    from: A,
) -> Result<R::In<'s>> {
    let method = method(thread, id)?;
    call(thread, method, None, from).map(R::from_value)
}

pub fn new_object<'s, A: Arguments>(
    thread: &mut Thread<'s>,
    class: &Class,
    id: MethodId,
    from: A,
) -> Result<Handle<'s>> {
    let constructor = method(thread, id)?;
    let object = class::allocate_instance(thread, class)?;
    call(thread, constructor, Some(object), from)?;
    Ok(object)
}
