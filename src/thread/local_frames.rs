//! JNI's local references: roots that C code deletes one at a time and in any order.
//!
//! They share the stack of the handles. What C code deletes or pops must be what it was given or has pushed, as JNI
//! demands, so the functions that do so are unsafe.

use std::cell::{Cell, RefCell};

use super::handles::Position;
use super::{Handle, Thread, ThreadState};
use crate::heap::Ref;

/// A local reference. Unlike a handle, it may be used after its frame has ended, and then names another object or none.
#[derive(Clone, Copy)]
pub struct Local(pub Position);

impl From<Handle<'_>> for Local {
    fn from(handle: Handle) -> Local {
        Local(handle.0)
    }
}

impl Local {
    fn is_above(self, height: usize) -> bool {
        self.0.get() as usize > height
    }
}

#[derive(Default)]
pub(super) struct LocalFrames {
    /// How many handles are older than the current frame.
    floor: Cell<usize>,
    /// The floors that `push_local_frame` has saved. Those below `pushed_base` belong to older native methods.
    pushed: RefCell<Vec<usize>>,
    pushed_base: Cell<usize>,
    /// Deleted handles, for reuse by the frame that made them. A newer frame's come later.
    vacant: RefCell<Vec<Local>>,
}

/// Where the local frame of a native method begins, and what was current before it.
#[derive(Clone, Copy)]
pub(super) struct NativeFrame {
    floor: usize,
    depth: usize,
    outer_floor: usize,
    outer_base: usize,
}

impl LocalFrames {
    fn take_vacant(&self) -> Option<Local> {
        self.vacant.borrow_mut().pop_if(|local| local.is_above(self.floor.get()))
    }
}

impl Thread<'_> {
    #[inline]
    pub fn new_local(&self, object: Ref<'_>) -> Local {
        let Some(local) = self.state().local_frames.take_vacant() else { return Local(self.push_root(object)) };
        self.set_root_at(local.0, Some(object));
        local
    }

    /// The object of a local reference, or `None` if it has been deleted.
    #[inline]
    pub fn get_local(&self, local: Local) -> Option<Ref<'_>> {
        self.root_at(local.0)
    }

    /// Whether its frame has ended, and no other has come in its place.
    pub fn is_stale(&self, local: Local) -> bool {
        local.is_above(self.root_count())
    }

    /// Deletes a local reference. Does nothing if it is gone already.
    ///
    /// # Safety
    /// `local` came from [`Thread::new_local`], and no handle has taken its place.
    pub unsafe fn delete_local(&self, local: Local) {
        let frames = &self.state().local_frames;
        if self.get_local(local).is_some() {
            self.set_root_at(local.0, None);
            if local.is_above(frames.floor.get()) {
                frames.vacant.borrow_mut().push(local);
            }
        }
    }

    /// Begins a new local frame, as `PushLocalFrame` does.
    pub fn push_local_frame(&self) {
        let frames = &self.state().local_frames;
        frames.pushed.borrow_mut().push(frames.floor.replace(self.root_count()));
    }

    /// Ends the newest local frame. Does nothing unless the running native method has pushed one.
    ///
    /// # Safety
    /// No handle that was made since then is used afterwards.
    pub unsafe fn pop_local_frame(&self) {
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
        self.release_roots(frames.floor.replace(outer_floor));
    }

    /// Begins the local frame of a native method.
    #[inline]
    pub(super) fn begin_native_frame(&self) -> NativeFrame {
        let frames = &self.state().local_frames;
        let (floor, depth) = (self.root_count(), frames.pushed.borrow().len());
        let (outer_floor, outer_base) = (frames.floor.replace(floor), frames.pushed_base.replace(depth));
        NativeFrame { floor, depth, outer_floor, outer_base }
    }

    /// Ends it, and every frame that the method has left pushed. No handle that was made since is used afterwards.
    #[inline]
    pub(super) fn end_native_frame(&self, frame: NativeFrame) {
        let frames = &self.state().local_frames;
        frames.pushed.borrow_mut().truncate(frame.depth);
        frames.pushed_base.set(frame.outer_base);
        frames.floor.set(frame.floor);
        self.leave_local_frame(frame.outer_floor);
    }

    /// Runs a native method's `body` in a frame of its own.
    #[inline]
    pub fn native_scope<'inner, T>(&'inner mut self, body: impl FnOnce(&mut Thread<'inner>) -> T) -> T {
        let mut inner = self.reborrow();
        let frame = inner.begin_native_frame();
        let result = body(&mut inner);
        inner.end_native_frame(frame);
        result
    }
}

/// Makes local references in a handle scope that are to outlast it: see [`Thread::scope_keeping`].
pub struct Survivors {
    /// How many handles are older than the scope.
    height: usize,
    /// The objects that will take the places after those, once the scope has ended.
    pending: Vec<Local>,
}

impl Survivors {
    /// A local reference that names the object at the latest when the scope has ended.
    pub fn keep(&mut self, thread: &Thread, object: Handle) -> Local {
        let local = thread.new_local(thread.get(object));
        if !local.is_above(self.height) {
            return local;
        }
        self.pending.push(local);
        Local(Position::MIN.saturating_add((self.height + self.pending.len() - 1) as u32))
    }
}

impl Thread<'_> {
    /// Like [`Thread::scope`], for a function that gives C code any number of local references. `body` must not make
    /// them in an inner scope.
    pub fn scope_keeping<T>(&mut self, body: impl FnOnce(&mut Thread, &mut Survivors) -> T) -> T {
        let mut survivors = Survivors { height: self.root_count(), pending: Vec::new() };
        let result = body(&mut self.reborrow(), &mut survivors);
        let objects: Vec<_> = survivors.pending.iter().filter_map(|&local| self.get_local(local)).collect();
        self.release_roots(survivors.height);
        objects.into_iter().for_each(|object| _ = self.push_root(object));
        result
    }
}

impl ThreadState {
    /// The address in a local reference, or zero. The calling thread owns the state, and may ask while it is safe. The
    /// answer may then be anything: see [`ThreadState::watch_heap`].
    #[inline]
    pub fn peek_local(&self, local: Local) -> usize {
        // SAFETY: only the owner changes the vector itself. The collector writes its elements, so the read is volatile.
        unsafe {
            let (handles, index) = (&*self.handles.get(), local.0.get() as usize - 1);
            if index < handles.len() { handles.as_ptr().add(index).read_volatile() } else { 0 }
        }
    }
}
