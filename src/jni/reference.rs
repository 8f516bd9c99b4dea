//! Local, global and weak global references.

use std::num::NonZeroU32;

use jni_sys::{JNI_ERR, JNI_OK};

use super::convert::{Argument, Returned};
use super::env::Env;
use crate::heap::{CellRef, Ref, RootCell, Strength};
use crate::thread::{Handle, Local, Result, Thread, ThreadState};

/// A `jobject`. The low bits are its `jobjectRefType`; the rest is a local's position or a root cell's address.
///
/// If they are zero, it is null or an *argument*: the address of a word in the frame of a stub. To C that is a local
/// reference like any other.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct JObject(usize);

const KIND_BITS: u32 = 2;
const LOCAL: usize = 1;
const GLOBAL: usize = 2;
const WEAK: usize = 3;

/// The most local references that a frame may ask for in advance, as on HotSpot. It may make any number.
const MAX_CAPACITY: i32 = 1 << 16;

impl JObject {
    pub const NULL: JObject = JObject(0);

    /// # Safety
    /// `bits` is null, or a reference that this thread may use.
    #[inline]
    pub unsafe fn from_bits(bits: u64) -> JObject {
        JObject(bits as usize)
    }

    #[inline]
    pub fn bits(self) -> u64 {
        self.0 as u64
    }

    #[inline]
    fn new(kind: usize, payload: u32) -> JObject {
        JObject((payload as usize) << KIND_BITS | kind)
    }

    #[inline]
    pub fn new_local(thread: &Thread, object: Option<Ref<'_>>) -> JObject {
        object.map_or(JObject::NULL, |object| JObject::new(LOCAL, thread.new_local(object).0.get()))
    }

    #[inline]
    fn kind(self) -> usize {
        self.0 & ((1 << KIND_BITS) - 1)
    }

    #[inline]
    fn argument(self) -> Option<*mut usize> {
        (self.kind() == 0 && self != JObject::NULL).then_some(self.0 as *mut usize)
    }

    #[inline]
    fn local(self) -> Option<Local> {
        NonZeroU32::new((self.0 >> KIND_BITS) as u32).map(Local).filter(|_| self.kind() == LOCAL)
    }

    #[inline]
    fn cell(&self) -> Option<CellRef<'_>> {
        // SAFETY: JNI forbids the use of a global reference after its deletion.
        unsafe { CellRef::from_address((self.0 >> KIND_BITS) as u32) }.filter(|_| self.kind() >= GLOBAL)
    }

    #[inline]
    pub fn get<'t>(self, thread: &'t Thread) -> Option<Ref<'t>> {
        if let Some(word) = self.argument() {
            // SAFETY: JNI allows an argument to be used only during its call, and so long the word is a root.
            return unsafe { Ref::from_address(*word) };
        }
        match self.local() {
            Some(local) => thread.get_local(local),
            None => thread.load(self.cell()?),
        }
    }

    /// The address of the object, or zero, for a thread that is safe. See [`ThreadState::watch_heap`].
    #[inline]
    pub fn peek(self, state: &ThreadState) -> usize {
        if let Some(word) = self.argument() {
            // SAFETY: as in `get`.
            return unsafe { word.read_volatile() };
        }
        match self.local() {
            Some(local) => state.peek_local(local),
            None => self.cell().map_or(0, CellRef::load),
        }
    }
}

impl From<Local> for JObject {
    fn from(local: Local) -> JObject {
        JObject::new(LOCAL, local.0.get())
    }
}

// A function takes or returns a `JObject` when it deals with the reference itself. Only C calls such a function.
impl Argument for JObject {
    type In<'s> = JObject;
    type C = JObject;
    unsafe fn from_raw<'s>(_: &mut Thread<'s>, raw: u64) -> Result<JObject> {
        Ok(JObject(raw as usize))
    }
    #[inline(always)]
    unsafe fn from_c<'s>(_: &mut Thread<'s>, value: JObject) -> Result<JObject> {
        Ok(value)
    }
}

impl Returned for JObject {
    type C = JObject;
    const FAILED: JObject = JObject::NULL;
    fn into_raw(self, _: &Thread) -> u64 {
        self.bits()
    }
    unsafe fn raw_to_c(_: &Thread, raw: u64) -> JObject {
        JObject(raw as usize)
    }
}

fn new_cell(thread: &mut Thread, object: JObject, kind: usize, strength: Strength) -> Result<JObject> {
    thread.ensure_cells()?;
    let cell = object.get(thread).map(|object| RootCell::new(Some(object), strength));
    Ok(cell.map_or(JObject::NULL, |cell| JObject::new(kind, cell.into_raw())))
}

pub fn new_global(thread: &mut Thread, object: JObject) -> Result<JObject> {
    new_cell(thread, object, GLOBAL, Strength::Strong)
}

pub fn new_weak(thread: &mut Thread, object: JObject) -> Result<JObject> {
    new_cell(thread, object, WEAK, Strength::Weak)
}

/// Deletes a global or a weak global reference.
pub fn delete_global(_: &mut Thread, reference: JObject) {
    if let Some(cell) = reference.cell() {
        // SAFETY: `new_cell` gave the address to C, which is done with it.
        drop(unsafe { RootCell::from_raw(cell.address()) });
    }
}

pub fn new_local<'s>(_: &mut Thread<'s>, object: Option<Handle<'s>>) -> Option<Handle<'s>> {
    object
}

pub fn delete_local(thread: &mut Thread, reference: JObject) {
    if let Some(local) = reference.local() {
        // SAFETY: JNI allows only a live local reference to be deleted.
        unsafe { thread.delete_local(local) };
    } else if let Some(word) = reference.argument().filter(|_| is_live_argument(thread, reference)) {
        // SAFETY: the word is in a frame of this thread.
        unsafe { word.write(0) };
    }
}

fn is_live_argument(thread: &Thread, reference: JObject) -> bool {
    thread.state().stub_references().any(|word| Some(word) == reference.argument())
}

pub fn is_same(thread: &mut Thread, left: JObject, right: JObject) -> bool {
    left.get(thread) == right.get(thread)
}

/// `GetObjectRefType`. A local reference whose frame has ended is reported as invalid.
pub fn kind(thread: &mut Thread, reference: JObject) -> i32 {
    if reference.argument().is_some() {
        return if is_live_argument(thread, reference) { LOCAL as i32 } else { 0 };
    }
    let is_stale = reference.local().is_some_and(|local| thread.is_stale(local));
    if is_stale { 0 } else { reference.kind() as i32 }
}

pub extern "C" fn ensure_capacity(_: Env, capacity: i32) -> i32 {
    if (0..=MAX_CAPACITY).contains(&capacity) { JNI_OK } else { JNI_ERR }
}

pub extern "C" fn push_frame(env: Env, capacity: i32) -> i32 {
    let status = ensure_capacity(env, capacity);
    if status == JNI_OK {
        env.enter_bare(|thread| thread.push_local_frame());
    }
    status
}

pub extern "C" fn pop_frame(env: Env, survivor: JObject) -> JObject {
    env.enter_bare(|thread| {
        let survivor = survivor.get(thread);
        // SAFETY: C code is running, so the scopes that began since it pushed the frame have ended.
        unsafe { thread.pop_local_frame() };
        JObject::new_local(thread, survivor)
    })
}
