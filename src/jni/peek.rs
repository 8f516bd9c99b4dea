//! The functions that only read primitives from the heap, which C calls most often.
//!
//! Entering the VM costs a fence, so they first try without. They read while the thread stays safe, and then check that
//! no collection has overlapped the reading. If one has, or if the call is to throw, they enter the VM after all.

use super::arrays::{self, Element};
use super::convert::Returned;
use super::env::Env;
use super::events::FIELD_ACCESSING;
use super::fields::{self, FieldId};
use super::reference::JObject;
use crate::class::Field;
use crate::heap::{Primitive, header};
use crate::sync::safepoint::Watch;

/// An object that a collection may move at any moment.
struct Glimpse<'t> {
    watch: Watch<'t>,
    /// Where the object was when the watch began. The heap stays mapped, so its bytes can be read there in any case.
    address: usize,
}

impl Glimpse<'_> {
    /// `locate` gives the object's address, or zero.
    #[inline(always)]
    fn new(env: Env, locate: impl FnOnce() -> usize) -> Option<Self> {
        let watch = env.state().watch_heap()?;
        let address = locate();
        (address != 0 && watch.is_undisturbed()).then_some(Glimpse { watch, address })
    }

    #[inline(always)]
    fn of(env: Env, object: JObject) -> Option<Self> {
        Glimpse::new(env, || object.peek(env.state()))
    }

    /// # Safety
    /// The object has a `T` at `offset`.
    #[inline(always)]
    unsafe fn read<T: Primitive>(&self, offset: u32) -> Option<T> {
        // SAFETY: the caller's promise, and any bits are a `T`.
        let value = unsafe { ((self.address + offset as usize) as *const T).read_volatile() };
        self.watch.is_undisturbed().then_some(value)
    }
}

/// # Safety
/// The object has the field, and that has the type `T`.
#[inline(always)]
unsafe fn try_field<T: Primitive>(env: Env, target: JObject, field: &Field) -> Option<T> {
    let holder = match field.is_static() {
        true => Glimpse::new(env, || field.class().mirror_cell.load())?,
        false => Glimpse::of(env, target)?,
    };
    // SAFETY: the caller's promise.
    unsafe { holder.read(field.offset.0) }
}

/// `Get<Type>Field` and `GetStatic<Type>Field`.
///
/// # Safety
/// C passes what JNI asks for.
pub unsafe extern "C" fn field<T: Primitive + Returned<C = T>>(env: Env, target: JObject, id: FieldId) -> T {
    #[cold]
    #[inline(never)]
    fn enter<T: Primitive + Returned<C = T>>(env: Env, target: JObject, id: FieldId) -> T {
        env.enter::<T>(|thread| Ok(fields::get::<T>(thread, target, id)?.into_raw(thread)))
    }
    // SAFETY: the caller's promise.
    let value = unsafe {
        id.as_ref().filter(|_| !FIELD_ACCESSING.has_listeners()).and_then(|field| try_field(env, target, field))
    };
    value.unwrap_or_else(|| enter(env, target, id))
}

/// `GetArrayLength`.
///
/// # Safety
/// C passes what JNI asks for.
pub unsafe extern "C" fn array_length(env: Env, array: JObject) -> u32 {
    #[cold]
    #[inline(never)]
    fn enter(env: Env, array: JObject) -> u32 {
        env.enter::<u32>(|thread| {
            let array = thread.non_null(thread.root_nullable(array.get(thread)))?;
            Ok(thread.get(array).length().into())
        })
    }
    // SAFETY: the object is an array.
    let length = Glimpse::of(env, array).and_then(|array| unsafe { array.read(header::ARRAY_LENGTH) });
    length.unwrap_or_else(|| enter(env, array))
}

/// # Safety
/// The object is an array of `T`, and `to` has room for `count` elements.
#[inline(always)]
unsafe fn try_region<T: Element>(env: Env, array: JObject, start: i32, count: i32, to: *mut T) -> Option<()> {
    let (array, start, count) = (Glimpse::of(env, array)?, usize::try_from(start).ok()?, usize::try_from(count).ok()?);
    // SAFETY: the caller's promise.
    let length: u32 = unsafe { array.read(header::ARRAY_LENGTH) }?;
    if start + count > length as usize {
        return None;
    }
    let elements = (array.address + header::ARRAY_DATA as usize) as *const T;
    // SAFETY: the range lay in the array when its length was read. If it has moved since, the copy is made again.
    unsafe { arrays::copy(elements.add(start), to, count) };
    array.watch.is_undisturbed().then_some(())
}

/// `Get<Type>ArrayRegion`.
///
/// # Safety
/// C passes what JNI asks for.
pub unsafe extern "C" fn array_region<T: Element>(env: Env, array: JObject, start: i32, count: i32, to: *mut T) {
    // SAFETY: the caller's promise.
    if unsafe { try_region(env, array, start, count, to) }.is_none() {
        env.enter::<()>(|thread| {
            let array = thread.non_null(thread.root_nullable(array.get(thread)))?;
            arrays::get_region(thread, array, start, count, to).map(|()| 0)
        });
    }
}
