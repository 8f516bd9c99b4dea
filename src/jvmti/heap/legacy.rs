//! The walks of the first version of the interface, which later ones have kept beside their own.

use std::ops::ControlFlow;

use super::iteration::{Tagging, each_object, walk};
use super::references::{self, Kind, Reference, Visitor};
use crate::class::{self, Class};
use crate::heap::Cause;
use crate::jni::JObject;
use crate::jvmti::interface::{Call, Error, Outcome};

type ObjectCallback = extern "C" fn(i64, i64, *mut i64, usize) -> i32;
type RootCallback = extern "C" fn(i32, i64, i64, *mut i64, usize) -> i32;
type LocalCallback = extern "C" fn(i32, i64, i64, *mut i64, i64, i32, usize, i32, usize) -> i32;
type ReferenceCallback = extern "C" fn(i32, i64, i64, *mut i64, i64, i32, usize) -> i32;

/// Whether a `jvmtiIterationControl` says to follow the object's references.
fn follows(answer: i32) -> ControlFlow<(), bool> {
    const ABORT: i32 = 0;
    const CONTINUE: i32 = 1;
    if answer == ABORT { ControlFlow::Break(()) } else { ControlFlow::Continue(answer == CONTINUE) }
}

fn objects_of(call: &mut Call, class: &Class, filter: i32, callback: Option<ObjectCallback>, data: usize) -> Outcome {
    // The filter has one bit for each of these two that is to be shown.
    const TAGGED: i32 = 1;
    const UNTAGGED: i32 = 2;
    let callback = callback.ok_or(Error::NullPointer)?;
    Error::IllegalArgument.unless((1..=TAGGED | UNTAGGED).contains(&filter))?;
    call.thread.collect(Cause::Diagnosis);
    walk(call, |mut tagging, world| {
        each_object(tagging.thread, world, |object| {
            let own = if tagging.tags.get(object) != 0 { TAGGED } else { UNTAGGED };
            if filter & own != 0 && Class::of(object).is_subtype_of(class) {
                follows(tagging.show(object, |class_tag, size, tag| callback(class_tag, size, tag, data))?)?;
            }
            ControlFlow::Continue(())
        });
    })
}

pub fn all_objects(call: &mut Call, filter: i32, callback: Option<ObjectCallback>, data: usize) -> Outcome {
    objects_of(call, class::well_known().object, filter, callback, data)
}

pub fn instances(
    call: &mut Call,
    class: JObject,
    filter: i32,
    callback: Option<ObjectCallback>,
    data: usize,
) -> Outcome {
    objects_of(call, call.class(class)?, filter, callback, data)
}

#[derive(Clone, Copy)]
struct Callbacks {
    root: Option<RootCallback>,
    local: Option<LocalCallback>,
    reference: Option<ReferenceCallback>,
    data: usize,
}

struct Follower<'t>(Callbacks, Tagging<'t>);

impl<'t> Visitor<'t> for Follower<'t> {
    fn reference(&mut self, reference: &Reference<'t>) -> ControlFlow<(), bool> {
        /// The old kinds of roots are numbered from one, in the order of the new.
        const ROOT_OFFSET: i32 = Kind::Global as i32 - 1;
        let Follower(callbacks, tagging) = self;
        let (holder_tag, data) = (reference.holder.map_or(0, |holder| tagging.tags.get(holder)), callbacks.data);
        let answer =
            tagging.show(reference.target, |class_tag, size, tag| match (reference.is_root(), reference.detail) {
                (true, None) => Some(callbacks.root?(reference.kind as i32 - ROOT_OFFSET, class_tag, size, tag, data)),
                (true, Some(local)) => {
                    let (kind, slot) = (
                        reference.kind as i32 - ROOT_OFFSET,
                        if reference.kind == Kind::StackLocal { local.slot } else { -1 },
                    );
                    Some(callbacks.local?(
                        kind,
                        class_tag,
                        size,
                        tag,
                        holder_tag,
                        local.depth,
                        local.method,
                        slot,
                        data,
                    ))
                }
                (false, detail) => {
                    let kind = if reference.kind == Kind::Superclass { Kind::Class } else { reference.kind };
                    let index = detail.map_or(-1, |detail| detail.first as i32);
                    Some(callbacks.reference?(kind as i32, class_tag, size, tag, holder_tag, index, data))
                }
            })?;
        let is_followed = answer.map_or(ControlFlow::Continue(true), follows)?;
        ControlFlow::Continue(is_followed && callbacks.reference.is_some())
    }
}

fn follow(call: &mut Call, start: JObject, callbacks: Callbacks) -> Outcome {
    walk(call, |tagging, world| {
        let thread = tagging.thread;
        let _ = references::follow(thread, world, start.get(thread), &mut Follower(callbacks, tagging));
    })
}

pub fn reachable(
    call: &mut Call,
    root: Option<RootCallback>,
    local: Option<LocalCallback>,
    reference: Option<ReferenceCallback>,
    data: usize,
) -> Outcome {
    follow(call, JObject::NULL, Callbacks { root, local, reference, data })
}

pub fn reachable_from(call: &mut Call, start: JObject, reference: Option<ReferenceCallback>, data: usize) -> Outcome {
    call.object(start)?;
    Error::NullPointer.unless(reference.is_some())?;
    follow(call, start, Callbacks { root: None, local: None, reference, data })
}
