//! `IterateThroughHeap`, and what it shares with `FollowReferences`: the filters, and the callbacks for primitives.

use std::ffi::c_void;
use std::ops::ControlFlow;

use super::contents::{Numbering, mirrored};
use super::references::{Detail, Kind};
use super::tags::Tags;
use crate::class::{self, Class, string};
use crate::classfile::BasicType;
use crate::heap::{Cause, Ref};
use crate::jni::JObject;
use crate::jvmti::interface::{Call, In, Outcome};
use crate::thread::{StoppedWorld, Thread, safepoint};

/// What a callback may return: flags that say to follow an object's references, and to end the walk.
pub const VISIT_OBJECTS: i32 = 0x100;
const ABORT: i32 = 0x8000;

/// The beginning of a `jvmtiHeapCallbacks`. A tag that the agent may change is passed by its address.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Callbacks {
    object: Option<extern "C" fn(i64, i64, *mut i64, i32, usize) -> i32>,
    pub reference: Option<extern "C" fn(Kind, *const Detail, i64, i64, i64, *mut i64, *mut i64, i32, usize) -> i32>,
    field: Option<extern "C" fn(Kind, *const Detail, i64, *mut i64, u64, i32, usize) -> i32>,
    array: Option<extern "C" fn(i64, i64, *mut i64, i32, i32, *const c_void, usize) -> i32>,
    string: Option<extern "C" fn(i64, i64, *mut i64, *const u16, i32, usize) -> i32>,
}

/// An agent's tags while the world is stopped.
pub struct Tagging<'t> {
    pub thread: &'t Thread<'t>,
    pub tags: &'t mut Tags,
    /// The error that has ended the walk.
    outcome: &'t mut Outcome,
}

impl Tagging<'_> {
    /// Calls the agent with the tag of the object's class, the object's size and its tag, which it may change.
    pub fn show<T>(&mut self, object: Ref<'_>, callback: impl FnOnce(i64, i64, *mut i64) -> T) -> ControlFlow<(), T> {
        let earlier = self.tags.get(object);
        let mut tag = earlier;
        let answer = callback(self.tags.of_class(self.thread, object), object.size() as i64, &raw mut tag);
        self.retag(object, earlier, tag)?;
        ControlFlow::Continue(answer)
    }

    pub fn retag(&mut self, object: Ref<'_>, earlier: i64, tag: i64) -> ControlFlow<()> {
        if tag != earlier {
            *self.outcome = self.tags.set(object, tag);
        }
        if self.outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

/// Stops the world for a walk.
pub fn walk(call: &mut Call, body: impl for<'t> FnOnce(Tagging<'t>, &StoppedWorld<'_>)) -> Outcome {
    let (env, mut outcome) = (call.env, Ok(()));
    safepoint::inspect(call.thread, |thread, world| {
        body(Tagging { thread, tags: &mut env.tags.lock(), outcome: &mut outcome }, world)
    });
    outcome
}

/// Visits the objects of the heap until `visit` has had enough.
///
/// The agent may tag any of them, and then ask for it. So the caller has collected first, since what a dead object
/// refers to may be gone.
pub fn each_object<'t>(
    thread: &'t Thread,
    world: &StoppedWorld<'_>,
    mut visit: impl FnMut(Ref<'t>) -> ControlFlow<()>,
) {
    let mut has_ended = false;
    world.for_each_object(thread, |object| has_ended = has_ended || visit(object).is_break());
}

pub fn unless_aborted(answer: i32) -> ControlFlow<(), i32> {
    if answer & ABORT == 0 { ControlFlow::Continue(answer) } else { ControlFlow::Break(()) }
}

/// An array's length, and -1 for any other object.
pub fn length_of(object: Ref<'_>) -> i32 {
    if Class::of(object).is_array() { object.length() as i32 } else { -1 }
}

/// What an agent has asked of one walk.
#[derive(Clone, Copy)]
pub struct Request {
    pub callbacks: Callbacks,
    pub data: usize,
    filter: i32,
    /// The address of the only class whose instances are shown.
    class: Option<u32>,
}

impl Request {
    pub fn new(call: &Call, filter: i32, class: JObject, callbacks: In<Callbacks>, data: usize) -> Outcome<Request> {
        let class = (class != JObject::NULL).then(|| call.class(class)).transpose()?;
        Ok(Request { callbacks: callbacks.get()?, data, filter, class: class.map(Class::address) })
    }

    pub fn shows(&self, tagging: &Tagging, object: Ref<'_>) -> bool {
        // The filter has one bit for each of these four that is to be left out.
        let [tagged, untagged, class_tagged, class_untagged] = [0x4, 0x8, 0x10, 0x20];
        let traits = || {
            let own = if tagging.tags.get(object) != 0 { tagged } else { untagged };
            own | if tagging.tags.of_class(tagging.thread, object) != 0 { class_tagged } else { class_untagged }
        };
        self.class.is_none_or(|class| Class::of(object).address() == class)
            && (self.filter == 0 || self.filter & traits() == 0)
    }

    /// Shows the agent the numbers in an object: its primitive fields, its elements, or the text of a string.
    pub fn show_primitives<'t>(
        &self,
        tagging: &mut Tagging,
        numbering: &mut Numbering<'t>,
        object: Ref<'t>,
    ) -> ControlFlow<()> {
        let (class, data) = (Class::of(object), self.data);
        if let Some(callback) = self.callbacks.field {
            let kind = if mirrored(object).is_some() { Kind::StaticField } else { Kind::Field };
            for &(index, field) in
                numbering.fields_in(object).iter().filter(|it| it.1.basic_type != BasicType::Reference)
            {
                let (detail, value) = (Detail::index(index), object.bits_at(field.offset, field.basic_type.size()));
                let letter = field.basic_type.letter().into();
                unless_aborted(
                    tagging.show(object, |class_tag, _, tag| {
                        callback(kind, &detail, class_tag, tag, value, letter, data)
                    })?,
                )?;
            }
        }
        if let Some((callback, element)) =
            self.callbacks.array.zip(class.component_class().filter(|it| it.is_primitive()))
        {
            let (length, letter, elements) =
                (length_of(object), element.basic_type().letter().into(), object.data().cast());
            unless_aborted(tagging.show(object, |class_tag, size, tag| {
                callback(class_tag, size, tag, length, letter, elements, data)
            })?)?;
        }
        let is_string = class == class::well_known().string && string::is_constructed(object);
        if let Some(callback) = self.callbacks.string.filter(|_| is_string) {
            let units: Vec<u16> = string::units(object).collect();
            let (text, length) = (units.as_ptr(), units.len() as i32);
            unless_aborted(
                tagging.show(object, |class_tag, size, tag| callback(class_tag, size, tag, text, length, data))?,
            )?;
        }
        ControlFlow::Continue(())
    }
}

pub fn through_heap(call: &mut Call, filter: i32, class: JObject, callbacks: In<Callbacks>, data: usize) -> Outcome {
    let request = Request::new(call, filter, class, callbacks, data)?;
    call.thread.collect(Cause::Diagnosis);
    walk(call, |mut tagging, world| {
        let mut numbering = Numbering::default();
        each_object(tagging.thread, world, |object| {
            if !request.shows(&tagging, object) {
                return ControlFlow::Continue(());
            }
            if let Some(callback) = request.callbacks.object {
                unless_aborted(
                    tagging
                        .show(object, |class_tag, size, tag| callback(class_tag, size, tag, length_of(object), data))?,
                )?;
            }
            request.show_primitives(&mut tagging, &mut numbering, object)
        });
    })
}
