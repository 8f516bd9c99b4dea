//! The thread token: proof that code is running on an attached thread, which a collection must wait for.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr::NonNull;

use super::{Anchor, AnchorKind, ThreadState};
use crate::heap::{CellRef, Ref};

/// There is one usable token for each thread. Borrowing it shows that no collection can start, and `'s` is the
/// innermost handle scope, for which the handles that it makes last.
///
/// It holds no state of its own: the collector writes a thread's state, which must therefore never be behind a `&mut`.
#[repr(transparent)]
pub struct Thread<'s>(NonNull<ThreadState>, PhantomData<&'s ThreadState>);

impl<'s> Thread<'s> {
    /// # Safety
    /// `state` belongs to the calling thread, which is not in a safe state. Nothing that is borrowed from another token
    /// is used after this one has been used mutably. No handle of `'s` is used after it has been released.
    #[inline(always)]
    pub unsafe fn from_state(state: *const ThreadState) -> Thread<'s> {
        // SAFETY: the caller passes a live state.
        Thread(unsafe { NonNull::new_unchecked(state.cast_mut()) }, PhantomData)
    }

    /// A token for a shorter scope. This one cannot be used while the new one or any of its handles exists.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Thread<'_> {
        Thread(self.0, PhantomData)
    }

    #[inline(always)]
    pub fn state(&self) -> &'s ThreadState {
        // SAFETY: a thread's state outlives all the code that runs on it.
        unsafe { self.0.as_ref() }
    }

    /// The object in `cell`.
    #[inline(always)]
    pub fn load<'c>(&self, cell: impl Into<CellRef<'c>>) -> Option<Ref<'_>> {
        // SAFETY: the collector keeps cells up to date, and cannot run while `self` is borrowed.
        unsafe { Ref::from_address(cell.into().load()) }
    }

    /// What `Thread.currentThread` gives.
    pub fn current_thread(&self) -> Option<Ref<'_>> {
        self.state().current_object(self)
    }

    pub fn set_current_thread(&self, current: Ref<'_>) {
        self.state().current_thread.set(current.address());
    }

    /// The JDK's cache of scoped values.
    pub fn scoped_values(&self) -> Option<Ref<'_>> {
        // SAFETY: the field is a root.
        unsafe { Ref::from_address(self.state().scoped_values.get()) }
    }

    pub fn set_scoped_values(&self, cache: Option<Ref<'_>>) {
        self.state().scoped_values.set(Ref::address_of(cache));
    }

    /// The OS thread's `java.lang.Thread`.
    pub fn object(&self) -> Option<Ref<'_>> {
        // SAFETY: the field is a root.
        unsafe { Ref::from_address(self.state().object.get()) }
    }

    /// Runs `body` with a new anchor on top of this thread's list.
    #[inline(always)]
    pub fn anchored<T>(
        &mut self,
        kind: AnchorKind,
        position: usize,
        body: impl FnOnce(&mut Thread<'s>, &Anchor) -> T,
    ) -> T {
        let state = self.state();
        let anchor = Anchor { position: Cell::new(position), previous: state.anchor.get(), kind };
        state.anchor.set(&anchor);
        let result = body(self, &anchor);
        state.anchor.set(anchor.previous);
        result
    }
}
