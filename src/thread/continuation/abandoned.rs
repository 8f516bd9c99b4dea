//! Freeing the suspended continuations that nothing can resume.
//!
//! What such a continuation's frames refer to is alive only if its Java object is. The roots of a resident one depend
//! on that object, and a marking zeroes them if it is dead. Those of a frozen one lie in an array that only
//! that object holds, and a weak cell tells when the array has died.

use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::{CLAIMED, Continuation, FROZEN, SUSPENDED, freezing, pool};
use crate::heap::{self, DependentRoots, Roots};
use crate::thread::{StoppedWorld, ThreadState};

impl Continuation {
    fn is_in(&self, phase: u8) -> bool {
        self.phase.load(Relaxed) == phase
    }
}

/// The states of the continuations that are mounted, or that a thread has claimed. They are roots, as the states of
/// threads are.
pub(in crate::thread) fn claimed_states<'w>(_: &'w StoppedWorld<'_>) -> Vec<&'w ThreadState> {
    pool::resident().into_iter().filter(|place| place.is_in(CLAIMED)).map(Continuation::state).collect()
}

/// Reports what each of the other resident continuations keeps alive.
pub(in crate::thread) fn report_suspended(_: &StoppedWorld<'_>, roots: &mut Roots) {
    for place in pool::resident().into_iter().filter(|place| place.is_in(SUSPENDED)) {
        let mut own = Roots::default();
        place.state().visit_roots(&mut own);
        roots.dependent.push(DependentRoots { owner: place.object_address().into(), roots: own });
    }
}

/// Frees the continuations that a marking has just found dead.
pub(in crate::thread) fn free_abandoned(_: &StoppedWorld<'_>) {
    /// The dead continuations that a thread had not finished freezing when they were last looked at.
    static POSTPONED: Mutex<Vec<&Continuation>> = Mutex::new(Vec::new());
    for place in pool::resident().into_iter().filter(|place| place.is_in(SUSPENDED) && place.object_address() == 0) {
        place.phase.store(CLAIMED, Relaxed);
        place.state().interpreter_top.set(place.interpreter_stack().start);
        // SAFETY: nothing can reach the continuation any more.
        unsafe { place.end() };
    }
    let mut dead = POSTPONED.lock();
    dead.extend(heap::take_cleared_tags().into_iter().map(pool::numbered));
    for place in dead.extract_if(.., |place| place.is_in(FROZEN)).filter(|place| place.drop_if_dead()) {
        place.phase.store(CLAIMED, Relaxed);
        pool::release_frozen(place);
    }
    pool::unmap_unused();
    freezing::postpone_collection();
}
