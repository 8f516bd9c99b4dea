//! `FollowReferences`.

use std::ops::ControlFlow;

use super::contents::Numbering;
use super::iteration::{Callbacks, Request, Tagging, VISIT_OBJECTS, length_of, unless_aborted, walk};
use super::references::{self, Reference, Visitor};
use crate::heap::Ref;
use crate::jni::JObject;
use crate::jvmti::interface::{Call, In, Outcome};

struct Follower<'t> {
    request: Request,
    tagging: Tagging<'t>,
}

impl<'t> Visitor<'t> for Follower<'t> {
    fn reference(&mut self, reference: &Reference<'t>) -> ControlFlow<(), bool> {
        let Follower { request, tagging } = self;
        // What the filters hide is followed all the same.
        let Some(callback) = request.callbacks.reference.filter(|_| request.shows(tagging, reference.target)) else {
            return ControlFlow::Continue(true);
        };
        let earlier_tag = reference.holder.map_or(0, |holder| tagging.tags.get(holder));
        let (mut detail, mut referrer_tag) = (reference.detail, earlier_tag);
        detail.iter_mut().filter(|_| reference.is_root()).for_each(|detail| detail.first = earlier_tag);
        let referrer = reference.holder.filter(|_| !reference.is_root());
        let referrer_class_tag = referrer.map_or(0, |referrer| tagging.tags.of_class(tagging.thread, referrer));
        let answer = tagging.show(reference.target, |class_tag, size, tag| {
            let referrer_tag = match referrer {
                None => std::ptr::null_mut(),
                Some(referrer) if referrer == reference.target => tag,
                Some(_) => &raw mut referrer_tag,
            };
            let (detail, length) =
                (detail.as_ref().map_or(std::ptr::null(), std::ptr::from_ref), length_of(reference.target));
            callback(
                reference.kind,
                detail,
                class_tag,
                referrer_class_tag,
                size,
                tag,
                referrer_tag,
                length,
                request.data,
            )
        })?;
        referrer.into_iter().try_for_each(|referrer| tagging.retag(referrer, earlier_tag, referrer_tag))?;
        ControlFlow::Continue(unless_aborted(answer)? & VISIT_OBJECTS != 0)
    }

    fn object(&mut self, numbering: &mut Numbering<'t>, object: Ref<'t>) -> ControlFlow<()> {
        if !self.request.shows(&self.tagging, object) {
            return ControlFlow::Continue(());
        }
        self.request.show_primitives(&mut self.tagging, numbering, object)
    }
}

pub fn follow_references(
    call: &mut Call,
    filter: i32,
    class: JObject,
    start: JObject,
    callbacks: In<Callbacks>,
    data: usize,
) -> Outcome {
    let request = Request::new(call, filter, class, callbacks, data)?;
    if start != JObject::NULL {
        call.object(start)?;
    }
    walk(call, |tagging, world| {
        let thread = tagging.thread;
        let _ = references::follow(thread, world, start.get(thread), &mut Follower { request, tagging });
    })
}
