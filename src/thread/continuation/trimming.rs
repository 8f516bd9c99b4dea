//! Giving back the pages that a continuation's stacks touched when they were deeper than they are now.
//!
//! A continuation's stack limits start just beyond its frames and move out in steps, which tells how far it has
//! reached at no cost to its calls. Keeping the pages spares page faults to one that goes deep between any two yields,
//! so they are given back only when all continuations together keep too many.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::Continuation;
use crate::heap::address_space::discard_within;
use crate::thread::stack::LIMIT_STEP;

/// The sum of all places' slack: the bytes that may have been touched and are not in use.
static SLACK: AtomicUsize = AtomicUsize::new(0);
/// Pages are given back once the slack is above this.
const SLACK_LIMIT: usize = 32 << 20;

impl Continuation {
    /// Notes how many bytes of the place may be touched without being in use. The place is claimed, or unused.
    pub(super) fn set_slack(&self, bytes: usize) {
        let before = self.slack.load(Relaxed) as usize;
        if bytes != before {
            self.slack.store(bytes as u32, Relaxed);
            SLACK.fetch_add(bytes.wrapping_sub(before), Relaxed);
        }
    }

    /// Counts the slack of a continuation that has just yielded or ended, or gives it back. `machine_pointer` is where
    /// its machine stack's frames end.
    pub(super) fn trim(&self, machine_pointer: usize) {
        let state = self.state();
        let interpreter_top = state.interpreter_top.get();
        let in_use = self.address - machine_pointer + (interpreter_top - state.interpreter_stack.start);
        // Each limit lies a step beyond its frames to begin with.
        let unused_steps = (state.reach.get().saturating_sub(in_use) / LIMIT_STEP).saturating_sub(2);
        self.set_slack(unused_steps * LIMIT_STEP);
        if unused_steps == 0 || SLACK.load(Relaxed) <= SLACK_LIMIT {
            return;
        }
        // SAFETY: neither stack has a frame beyond its top, and the continuation is not running.
        unsafe {
            discard_within(self.memory().start..machine_pointer);
            discard_within(interpreter_top..self.memory().end);
        }
        self.set_slack(0);
        state.narrow_limits(machine_pointer);
    }
}
