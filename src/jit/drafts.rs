//! Drafts: code that is compiled quickly while many methods wait, and replaced if it stays hot.
//!
//! A large program makes a thousand methods hot within a second, and most of the time that it takes to compile them
//! goes into the few that inline much. A draft inlines next to nothing and skips the passes, so the interpreter is left
//! far sooner. Its entries and loops count down in the thread, and about every thousandth one is a *sample*. After
//! enough samples the method is *proven*: it is compiled with full effort, now and in future.
//!
//! A compiler that keeps up makes no drafts, so a small program gets its final code at once.

use std::sync::atomic::Ordering::Relaxed;

use super::history::History;
use super::queue::{self, Task};
use super::saved::{self, Restoration};
use super::{Effort, countdown, policy};
use crate::code::EngineOptions;
use crate::code::compiled::CompiledCode;
use crate::thread::Thread;

/// Drafts are made while more than this many other requests are waiting.
const BACKLOG: usize = 3;
const SAMPLES_TO_PROVE: u32 = 16;
/// What a sample adds to a method's hotness, by which the queue is ordered. It stands for a thousand calls, but full
/// effort saves far less on each than leaving the interpreter does, and costs more.
const HOTNESS_PER_SAMPLE: u32 = 64;

/// The effort for a task that is taken from the queue while `backlog` others wait.
pub fn effort(task: Task, backlog: usize) -> Effort {
    let options = EngineOptions::get();
    let is_pressed = (backlog > BACKLOG || policy::is_lukewarm(task.code))
        && !options.waits_for_compiler
        && !crate::cache::is_filling();
    let may_draft = task.loop_entry.is_none() && !History::of(task.code.method()).is_proven();
    if may_draft && (is_pressed || options.always_drafts) { Effort::Quick } else { Effort::Full }
}

/// A draft has reached its entry or a loop's head, and called the runtime. That is a sample if the thread's countdown has
/// run out. May collect.
pub fn visit(thread: &mut Thread, draft: &CompiledCode) {
    if !countdown::has_expired(thread) {
        return;
    }
    let samples = draft.samples.fetch_add(1, Relaxed).saturating_add(1);
    countdown::restart(thread, samples);
    let (method, task) = (draft.root.method(), Task { code: draft.root, loop_entry: None });
    if draft.is_retired() {
        return;
    }
    policy::warm(draft.root, HOTNESS_PER_SAMPLE);
    // An earlier run's better code may have been waiting for classes that are loaded by now.
    if samples.is_power_of_two() && saved::restore(thread, task) == Restoration::Installed {
        return;
    }
    let enough = if EngineOptions::get().always_drafts { 2 } else { SAMPLES_TO_PROVE };
    if samples >= enough {
        let history = History::of(method);
        history.mark_proven();
        if history.try_queue() {
            policy::request(thread, task, queue::submit_upgrade);
        }
    }
}
