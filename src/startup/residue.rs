//! Unmapping what loading classes has left resident. The JDK's image and the cache's files are mapped, and most of what
//! is read from them is needed once. In an application that is some 25 MB.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::{cache, class, thread};

/// The pages that are still in use must be mapped again after each release, so this many classes are loaded between two.
const CLASSES_PER_RELEASE: usize = 400;

/// Releases the pages after collections, since a heap that has been filled is about to grow.
pub fn subscribe() {
    static LOADED_BEFORE: AtomicUsize = AtomicUsize::new(0);
    thread::events::COLLECTION_ENDED.subscribe(|_| {
        let loaded = class::statistics().loaded;
        if loaded >= LOADED_BEFORE.load(Relaxed) + CLASSES_PER_RELEASE {
            LOADED_BEFORE.store(loaded, Relaxed);
            class::boot_class_path().release_pages();
            cache::release_pages();
        }
    });
}
