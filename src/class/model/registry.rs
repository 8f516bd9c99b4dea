//! The set of all classes, in which a new one is published.
//!
//! A class is alive while its mirror is. A loader records a class under its name only while the registry's lock is
//! held, and that lock is taken before the loader's own.

use std::sync::LazyLock;

use parking_lot::{Mutex, MutexGuard};

use super::constraints::Constraints;
use super::messages::origin;
use super::{Class, Kept, Loader};
use crate::class::events;
use crate::thread::Thread;

#[derive(Default)]
pub(in crate::class) struct Registry {
    /// In the order of definition.
    pub classes: Vec<Kept<Class>>,
    pub constraints: Constraints,
    pub statistics: Statistics,
    /// The [`weight`] of the classes that can be unloaded.
    pub unloadable_weight: usize,
}

/// Roughly what a class takes, with its tables and its translated methods.
pub(in crate::class) fn weight(file: Option<&crate::classfile::ClassFile>) -> usize {
    2048 + 3 * file.map_or(0, |file| file.bytes().len())
}

/// How many classes have been loaded and unloaded. The counts leave out arrays and primitive types.
#[derive(Clone, Copy, Default)]
pub struct Statistics {
    pub loaded: usize,
    pub unloaded: usize,
    /// What those classes have taken of the class metadata.
    pub loaded_bytes: usize,
    pub unloaded_bytes: usize,
}

pub fn statistics() -> Statistics {
    lock().statistics
}

static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(Mutex::default);

pub(in crate::class) fn lock() -> MutexGuard<'static, Registry> {
    REGISTRY.lock()
}

impl Registry {
    pub fn classes(&self) -> impl Iterator<Item = &Class> {
        self.classes.iter().map(|class| &**class)
    }

    pub fn classes_from(&self, start: usize) -> &[&Class] {
        Kept::as_references(&self.classes[start..])
    }

    pub fn add(&mut self, class: &Class) {
        // SAFETY: unloading takes a class out of the list before it is freed.
        self.classes.push(unsafe { Kept::new(class) });
        if class.file().is_some() {
            self.statistics.loaded += 1;
            self.statistics.loaded_bytes += class.metadata_size();
        }
        self.unloadable_weight += if class.shape.unloadable { weight(class.file()) } else { 0 };
    }

    /// Counts a class that has been taken off the list.
    pub fn count_unloaded(&mut self, class: &Class) {
        if class.file().is_some() {
            self.statistics.unloaded += 1;
            self.statistics.unloaded_bytes += class.metadata_size();
        }
        self.unloadable_weight -= weight(class.file());
    }

    /// Whether `loader` may define a class of this name. Fails with the message of a `LinkageError`.
    pub fn check_definition(&mut self, thread: &Thread, loader: &Loader, name: &[u8]) -> Result<(), String> {
        if let Some(earlier) = loader.find_loaded(name) {
            let (loader, kind) = (loader.describe(thread), earlier.kind_word());
            let origin = origin(thread, earlier);
            return Err(format!("loader {loader} attempted duplicate {kind} definition for {earlier}. ({origin})"));
        }
        self.constraints.required(name, loader).map_or(Ok(()), |other| Err(violation(thread, loader, other)))
    }

    /// Enters a class in its defining loader's table. It must follow [`Registry::check_definition`] under the same
    /// lock.
    pub fn record_definition(&mut self, class: &Class) {
        self.constraints.note_loaded(class.loader(), class);
        class.loader().record(class);
    }

    /// Records that `loader` answered with `class`. Fails with the message of a `LinkageError`.
    pub fn record_initiator(&mut self, thread: &Thread, loader: &Loader, class: &Class) -> Result<(), String> {
        let earlier = loader.find_loaded(class.name());
        match earlier.or_else(|| self.constraints.required(class.name(), loader)) {
            Some(other) if other != class => return Err(violation(thread, loader, other)),
            _ if earlier.is_some() => {}
            _ => {
                self.constraints.note_loaded(loader, class);
                loader.record(class);
            }
        }
        Ok(())
    }
}

fn violation(thread: &Thread, loader: &Loader, other: &Class) -> String {
    let kind = other.kind_word();
    format!(
        "loader constraint violation: loader {} wants to load {kind} {other}. A different {kind} with the same name \
         was previously loaded by {}. ({})",
        loader.describe(thread),
        other.loader().describe(thread),
        origin(thread, other),
    )
}

/// Visits every class, arrays and primitive types included, under a lock: `visit` must not load a class or stop at a
/// safepoint.
pub fn for_each_class(visit: impl FnMut(&Class)) {
    lock().classes().for_each(visit);
}

/// The newest classes, which include each live one that has been defined since [`Statistics::loaded`] was `count`. If
/// some of those were unloaded, older classes take their places.
pub fn defined_since<'s>(thread: &Thread<'s>, count: usize) -> Vec<&'s Class> {
    let registry = lock();
    let defined = registry.classes.iter().rev().filter(|class| class.file().is_some());
    defined.take(registry.statistics.loaded - count).map(|class| class.held(thread)).collect()
}

/// Every class, arrays and primitive types included, for as long as no collection can start.
pub fn all_classes<'t>(thread: &'t Thread) -> Vec<&'t Class> {
    // SAFETY: only a collection frees a class.
    lock().classes.iter().map(|class| unsafe { class.lend(thread) }).collect()
}

pub(in crate::class) fn report_load(thread: &mut Thread, class: &Class, source: &str) {
    events::CLASS_DEFINED.listeners().for_each(|listener| listener(thread, class, source));
    events::CLASS_PUBLISHED.listeners().for_each(|listener| listener(thread, class));
}
