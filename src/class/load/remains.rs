//! Freeing unloaded classes while the program runs.
//!
//! A pause takes dead classes out of all tables, but the profiles of live methods may still name them, and visiting
//! all of those takes long. So the classes stay intact for the time being, and whoever reads a profile passes them over.
//! A thread then purges the profiles, waits until every reader has gone on to a safepoint, and frees the classes.

use std::collections::VecDeque;

use parking_lot::Mutex;

use crate::class::events;
use crate::class::model::{Class, Kept, Loader, registry};
use crate::thread::{StoppedWorld, Thread, safepoint};

/// How many classes are purged or freed between two polls.
const STEP: usize = 32;

enum Dead {
    Class(Kept<Class>),
    Loader(#[expect(dead_code, reason = "it is only dropped")] Box<Loader>),
}

struct Remains {
    /// Each comes before all that it may refer to.
    queue: VecDeque<Dead>,
    /// How many have ever been freed.
    freed: usize,
    has_thread: bool,
}

/// It is never held across a safepoint.
static REMAINS: Mutex<Remains> = Mutex::new(Remains { queue: VecDeque::new(), freed: 0, has_thread: false });

impl Remains {
    /// # Safety
    /// No profile names the first `count`, and no thread has them from a profile.
    unsafe fn free(&mut self, count: usize) {
        self.freed += count;
        for dead in self.queue.drain(..count) {
            if let Dead::Class(class) = dead {
                // SAFETY: the caller's promise, and that of `add`.
                unsafe { Class::destroy(class.address()) };
            }
        }
    }
}

/// Takes over classes, in the order of their definition, and loaders.
///
/// # Safety
/// Only profiles, and what has been added before, refer to them.
#[expect(clippy::vec_box, reason = "the classes hold the addresses")]
pub unsafe fn add(classes: Vec<Kept<Class>>, loaders: Vec<Box<Loader>>) {
    let queue = &mut REMAINS.lock().queue;
    queue.extend(classes.into_iter().rev().map(Dead::Class));
    queue.extend(loaders.into_iter().map(Dead::Loader));
}

/// # Safety
/// No collection can start meanwhile.
unsafe fn purge_profiles(classes: &[&Class]) {
    for listener in events::PURGING_PROFILES.listeners() {
        // SAFETY: the caller's promise.
        classes.iter().for_each(|class| unsafe { listener(class) });
    }
}

pub fn free_now(_: &StoppedWorld<'_>) {
    let count = REMAINS.lock().queue.len();
    if count > 0 {
        // SAFETY: the world is stopped, and every profile is purged first.
        unsafe {
            purge_profiles(registry::lock().classes_from(0));
            REMAINS.lock().free(count);
        }
    }
}

/// Starts the thread, if it is needed. If it cannot be started, the next unloading tries again.
pub fn free_later() {
    let mut remains = REMAINS.lock();
    if !remains.has_thread && !remains.queue.is_empty() {
        remains.has_thread = Thread::spawn_internal("GC Classes", |thread| while free_some(thread) {}).is_ok();
    }
}

/// Frees all that is there now. False if that is nothing, and the thread is to end.
fn free_some(thread: &mut Thread) -> bool {
    let mut remains = REMAINS.lock();
    let end = remains.freed + remains.queue.len();
    remains.has_thread = !remains.queue.is_empty();
    if !remains.has_thread {
        return false;
    }
    drop(remains);

    // Unloading moves classes only towards the start of the list, so going that way misses none. A class that is defined
    // meanwhile never meets a dead one.
    let mut left = usize::MAX;
    while left > 0 {
        let registry = registry::lock();
        let classes = registry.classes_from(0);
        let part = &classes[..left.min(classes.len())];
        left = part.len().saturating_sub(STEP);
        // SAFETY: this thread is running.
        unsafe { purge_profiles(&part[left..]) };
        drop(registry);
        thread.poll();
    }
    safepoint::stop_the_world(thread, |_| ());

    loop {
        let mut remains = REMAINS.lock();
        // A full collection may have done the rest.
        let count = end.saturating_sub(remains.freed).min(STEP);
        if count == 0 {
            return true;
        }
        // SAFETY: these were there before the purge began, and every thread has been at a safepoint since its end.
        unsafe { remains.free(count) };
        drop(remains);
        thread.poll();
    }
}
