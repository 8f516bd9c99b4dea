//! Telling the collector what classes keep alive, and unloading those that it has found dead.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::{fingerprint, remains};
use crate::class::events;
use crate::class::model::loader::LOADERS;
use crate::class::model::offsets::advance_soft_clock;
use crate::class::model::registry::weight;
use crate::class::model::{Class, Loader, linker, module, registry};
use crate::heap::{Cause, CellId, ClassGraph, Kept, Outcome, Pause, Ref, RootCell, Shape, Verdict};
use crate::thread::{StoppedWorld, Thread};

/// The heap does not see what classes take outside it, so this much growth brings on a marking by itself.
const FIRST_COLLECTION_AT: usize = 32 << 20;

static UNLOADABLE_BYTES: AtomicUsize = AtomicUsize::new(0);

static NEXT_COLLECTION_AT: AtomicUsize = AtomicUsize::new(FIRST_COLLECTION_AT);

/// Counts a class that can die and is about to be made. Starts a cycle if dead ones may have piled up,
/// and waits for it if classes are made faster than cycles end.
pub(in crate::class) fn charge(thread: &mut Thread, file: Option<&crate::classfile::ClassFile>) {
    let (weight, limit) = (weight(file), NEXT_COLLECTION_AT.load(Ordering::Relaxed));
    let before = UNLOADABLE_BYTES.fetch_add(weight, Ordering::Relaxed);
    if before + weight > limit + limit / 2 {
        thread.collect_concurrently(Cause::Metadata);
        // If nothing has died, nothing has set the limit.
        NEXT_COLLECTION_AT.fetch_max(2 * UNLOADABLE_BYTES.load(Ordering::Relaxed), Ordering::Relaxed);
    } else if (before..before + weight).contains(&limit) {
        thread.request_cycle(Cause::Metadata);
    }
}

static HAS_REDEFINITIONS: AtomicBool = AtomicBool::new(false);

/// Like [`charge`], for a revision. From now on, unloading looks for dead ones.
pub(in crate::class) fn charge_revision(thread: &mut Thread, file: &crate::classfile::ClassFile) {
    HAS_REDEFINITIONS.store(true, Ordering::Relaxed);
    charge(thread, Some(file));
}

/// The collector's view of the classes.
pub struct LoadedClasses;

impl ClassGraph for LoadedClasses {
    fn class_mirror(&self, shape: &Shape) -> CellId {
        Class::of_shape(shape).mirror_cell.id()
    }

    fn trace_mirror(&self, mirror: Ref<'_>, visit: &mut dyn FnMut(CellId)) {
        let Some(class) = Class::behind_mirror(mirror) else { return };
        visit(class.mirror_cell.id());
        let related =
            [class.superclass(), class.component_class(), class.existing_array_class(), class.known_nest_host()];
        related.iter().flatten().chain(class.interfaces()).for_each(|other| visit(other.mirror_cell.id()));
        class.accrued.lock().cells.iter().for_each(|cell| visit(cell.id()));
        class.redefinitions.trace(visit);
    }

    fn trace_loader(&self, object: Ref<'_>, visit: &mut dyn FnMut(CellId)) {
        let loader = Loader::recorded(&LOADERS.read(), object);
        loader.into_iter().for_each(|loader| trace_tables(loader, visit));
    }

    fn trace_permanent_classes(&self, visit: &mut dyn FnMut(CellId)) {
        let loaders = LOADERS.read();
        let builtin = loaders.values().map(|loader| &**loader).filter(|loader| loader.is_builtin());
        builtin.chain([Loader::boot()]).for_each(|loader| trace_tables(loader, visit));
    }
}

/// Listens for the end of a collection. It advances the clock of soft references and, if any may have died, unloads
/// dead classes.
///
/// # Safety
/// As [`COLLECTED`](crate::thread::events::COLLECTED) promises.
pub(in crate::class) unsafe fn after_collection(world: &StoppedWorld, outcome: &Outcome) {
    advance_soft_clock(world);
    if outcome.verdict != Some(Verdict::OwnersDied) {
        return;
    }
    let dead = Vec::from_iter(registry::lock().classes.extract_if(.., |class| !class.is_alive()));
    events::UNLOADING.listeners().for_each(|listener| listener(world, !dead.is_empty()));
    // SAFETY: the caller's promise, and the listeners have dropped the code of dead classes.
    unsafe { unload_classes(world, dead) };
    // A full collection may be the last resort of a thread that needs the memory.
    if outcome.pause == Pause::Full { remains::free_now(world) } else { remains::free_later() }
}

fn trace_tables(loader: &Loader, visit: &mut dyn FnMut(CellId)) {
    let tables = loader.tables.read();
    let classes =
        tables.classes.iter().map(|entry| &entry.1).chain(&tables.nameless).map(|class| class.mirror_cell.id());
    let modules = tables.modules.iter().filter_map(|module| module.cell.get().map(RootCell::id));
    classes.chain(modules).chain(loader.cell.as_ref().map(RootCell::id)).for_each(visit);
}

/// A program that has unloaded more classes than this is taken to generate them as it runs. No more of its items are
/// cached then, as collecting them would only cost this run memory.
const UNLOADED_WHILE_STARTING: usize = 1024;

/// Takes the `dead` classes and the dead loaders out of all tables, and frees the dead revisions.
///
/// # Safety
/// The world has been stopped since the marking, and no code names what is dead.
unsafe fn unload_classes(world: &StoppedWorld<'_>, dead: Vec<Kept<Class>>) {
    fingerprint::forget(world, &dead);
    linker::free_unused(world);
    let mut registry = registry::lock();
    let dead_loaders: Vec<_> =
        LOADERS.write().extract_if(|_, loader| !loader.is_alive()).map(|entry| entry.1).collect();
    if !dead_loaders.is_empty() {
        registry.constraints.forget(&dead_loaders);
        module::forget_modules_of(&dead_loaders);
    }
    for class in &dead {
        registry.count_unloaded(class);
        events::CLASS_UNLOADED.listeners().for_each(|listener| listener(class));
    }
    if registry.statistics.unloaded > UNLOADED_WHILE_STARTING {
        crate::cache::close_program_items();
    }
    if HAS_REDEFINITIONS.load(Ordering::Relaxed) {
        // SAFETY: the caller's promise.
        registry.classes().for_each(|class| unsafe { class.free_dead_revisions(world) });
    }
    UNLOADABLE_BYTES.store(registry.unloadable_weight, Ordering::Relaxed);
    NEXT_COLLECTION_AT.store(FIRST_COLLECTION_AT.max(2 * registry.unloadable_weight), Ordering::Relaxed);
    drop(registry);
    // SAFETY: whatever refers to a class, but for a profile, keeps its mirror alive. A live class keeps its loader alive.
    unsafe { remains::add(dead, dead_loaders) };
}
