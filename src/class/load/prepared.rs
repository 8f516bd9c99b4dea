//! Classes of the JDK's image that are built before the boot loader is asked for them.
//!
//! Any thread may prepare one, attached or not. A prepared class has no mirror and is in no loader's table, so nothing
//! can tell that it exists until it is published, at the moment when it would otherwise have been defined.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, Release};

use hashbrown::HashMap;

use super::definition::allocate_mirror;
use super::derived;
use super::loading::search_boot_path;
use crate::class::model::module::JAVA_BASE;
use crate::class::model::settings::{self, settings};
use crate::class::model::space::{self, Block};
use crate::class::model::{Class, Definition, Loader, registry};
use crate::classfile::ParseOptions;
use crate::classpath::{Found, Source};
use crate::thread::{Result, Thread};

type Place = OnceLock<Option<&'static Class>>;
type Expected = HashMap<&'static [u8], Place>;

/// The classes that may be prepared, from at most two lists. The first thread that needs one builds it, so that all its
/// subclasses share one superclass.
static EXPECTED: [OnceLock<Expected>; 2] = [const { OnceLock::new() }; 2];
static HAS_WAITED: AtomicBool = AtomicBool::new(false);

/// Names classes that may be prepared. The boot loader of this JDK must be known to load each without an error, as their
/// supertypes are not checked again. Calls after the second have no effect.
pub fn expect(names: impl Iterator<Item = &'static [u8]>) {
    if let Some(vacancy) = EXPECTED.iter().find(|list| list.get().is_none() && Loader::boot().is_trusted()) {
        vacancy.get_or_init(|| names.map(|name| (name, OnceLock::new())).collect());
    }
}

/// The boot loader's class of this name, published or not. `None` if it is neither loaded nor can be prepared.
pub fn prepare(name: &[u8]) -> Option<&'static Class> {
    Loader::boot().find_loaded(name).or_else(|| expected(name))
}

/// Waits until the core classes are complete. Methods cannot be translated before that.
pub fn await_core_classes() {
    settings::WELL_KNOWN.wait();
}

/// Whether the program has asked for a class that was not ready, since the last call.
pub fn take_caught_up() -> bool {
    HAS_WAITED.load(Relaxed) && HAS_WAITED.swap(false, Relaxed)
}

/// The class file of a class that can be prepared, in the form that a search of the boot class path returns.
pub(in crate::class) fn file(name: &[u8]) -> Option<Found> {
    let place = place_of(name)?;
    if place.get().is_none() {
        HAS_WAITED.store(true, Relaxed);
    }
    let class = build_in(place, name)?;
    Some((class.file()?.bytes().into(), Source::Module(class.module().name().unwrap_or(JAVA_BASE).as_bytes())))
}

fn place_of(name: &[u8]) -> Option<&'static Place> {
    EXPECTED.iter().find_map(|list| list.get()?.get(name))
}

fn expected(name: &[u8]) -> Option<&'static Class> {
    build_in(place_of(name)?, name)
}

fn build_in(place: &Place, name: &[u8]) -> Option<&'static Class> {
    if let Some(&known) = place.get() {
        return known;
    }
    // A class is not found until its module has been defined, so it may be asked for again.
    let (bytes, Source::Module(_)) = search_boot_path(name).ok()?? else { return None };
    *place.get_or_init(|| {
        let (newest_major, preview) = (settings().newest_major, settings().options.preview);
        let file = derived::parse(bytes, ParseOptions { trusted: true, newest_major, preview, name: Some(name) }, true)
            .ok()?;
        let interfaces = file.interface_names().map(prepare).collect::<Option<_>>()?;
        // An event class gets further members as it is defined.
        let superclass = prepare(file.super_name()?).filter(|superclass| !superclass.is_event())?;
        let blueprint = Loader::boot().plan(file, name.into(), Some(superclass), interfaces, None);
        let block = blueprint.reserve_by(Block::on_credit)?;
        // SAFETY: the boot loader's named classes are never unloaded.
        let class = unsafe { blueprint.build(block) };
        class.is_withheld.store(true, Relaxed);
        Some(class)
    })
}

/// Carries out a definition by the boot loader with a prepared class. `None` leaves it to be done the ordinary way.
pub(in crate::class) fn publish(thread: &mut Thread, definition: &Definition<'_>) -> Result<Option<&'static Class>> {
    let has_those_bytes = |class: &&Class| class.file().is_some_and(|it| std::ptr::eq(it.bytes(), &*definition.bytes));
    let Some(class) = definition.name.and_then(expected).filter(has_those_bytes) else { return Ok(None) };
    for &supertype in class.interfaces().iter().chain(&class.superclass()) {
        if Loader::boot().load_class(thread, supertype.name())? != supertype {
            return Ok(None);
        }
    }
    let mirror = settings::is_done().then(|| allocate_mirror(thread, class.static_layout)).transpose()?;
    let mut registry = registry::lock();
    if registry.check_definition(thread, Loader::boot(), class.name()).is_err() {
        return Ok(None);
    }
    mirror.into_iter().for_each(|mirror| class.attach_mirror(thread, mirror));
    space::charge(class.metadata_size());
    registry.add(class);
    class.is_withheld.store(false, Release);
    registry.record_definition(class);
    drop(registry);
    registry::report_load(thread, class, definition.source.unwrap_or_default());
    Ok(Some(class))
}
