//! JNI's local references: handles that C code deletes one at a time and in any order.

use std::cell::{Cell, RefCell};

use super::{Handle, Thread};
use crate::heap::Ref;

#[derive(Default)]
pub(super) struct LocalFrames {
    /// How many handles are older than the current frame.
    floor: Cell<usize>,
    /// The floors that `push_local_frame` has saved. Those below `pushed_base` belong to older native methods.
    pushed: RefCell<Vec<usize>>,
    pushed_base: Cell<usize>,
    /// Deleted handles, for reuse by the frame that made them. A newer frame's come later.
    vacant: RefCell<Vec<Handle>>,
}

impl LocalFrames {
    fn take_vacant(&self) -> Option<Handle> {
        self.vacant.borrow_mut().pop_if(|handle| handle.number() as usize > self.floor.get())
    }
}

impl Thread {
    #[inline]
    pub fn new_local(&self, object: Ref<'_>) -> Handle {
        let Some(handle) = self.state().local_frames.take_vacant() else { return self.root(object) };
        self.replace(handle, Some(object));
        handle
    }

    /// Does nothing if the handle is gone already.
    pub fn delete_local(&self, handle: Handle) {
        let frames = &self.state().local_frames;
        if self.try_get(handle).is_some() {
            self.replace(handle, None);
            if handle.number() as usize > frames.floor.get() {
                frames.vacant.borrow_mut().push(handle);
            }
        }
    }

    pub fn push_local_frame(&self) {
        let frames = &self.state().local_frames;
        frames.pushed.borrow_mut().push(frames.floor.replace(self.handle_count()));
    }

    /// Does nothing unless the running native method has pushed a frame.
    pub fn pop_local_frame(&self) {
        let frames = &self.state().local_frames;
        let mut pushed = frames.pushed.borrow_mut();
        if pushed.len() > frames.pushed_base.get() {
            self.leave_local_frame(pushed.pop().expect("the length was just tested"));
        }
    }

    #[inline]
    fn leave_local_frame(&self, outer_floor: usize) {
        let frames = &self.state().local_frames;
        while frames.take_vacant().is_some() {}
        self.release_handles(frames.floor.replace(outer_floor));
    }

    /// Runs a native method's `body` in a frame of its own, and drops every frame that it left pushed.
    #[inline]
    pub fn native_scope<T>(&mut self, body: impl FnOnce(&mut Thread) -> T) -> T {
        let frames = &self.state().local_frames;
        let (floor, depth) = (self.handle_count(), frames.pushed.borrow().len());
        let (outer_floor, outer_base) = (frames.floor.replace(floor), frames.pushed_base.replace(depth));
        let result = body(self);
        frames.pushed.borrow_mut().truncate(depth);
        frames.pushed_base.set(outer_base);
        frames.floor.set(floor);
        self.leave_local_frame(outer_floor);
        result
    }
}
