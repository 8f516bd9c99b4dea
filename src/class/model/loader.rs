//! The VM's record of a class loader: the classes that it has loaded, and its packages and modules.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use hashbrown::{HashMap, HashSet, HashTable};
use parking_lot::RwLock;

use super::lookup::{hash_bytes, spread};
use super::module::Package;
use super::offsets::offsets;
use super::{Class, Kept, Module, string};
use crate::heap::{Ref, RootCell, ShapeKind, Strength};
use crate::release::names;
use crate::thread::{Handle, Thread};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::class) enum LoaderKind {
    Boot,
    Platform,
    Application,
    /// Defines one accessor for core reflection.
    Reflection,
    User,
}

/// The VM's record of a loader. It lasts while its `ClassLoader` is reachable, and every class that it defined keeps
/// that reachable.
pub struct Loader {
    pub(in crate::class) kind: LoaderKind,
    /// Holds the `ClassLoader`. `None` for the boot loader.
    pub(in crate::class) cell: Option<RootCell>,
    unnamed_module: Module,
    pub(in crate::class) tables: RwLock<Tables>,
}

/// The loader keeps all of these alive, and no entry is ever removed.
#[derive(Default)]
pub(in crate::class) struct Tables {
    /// The classes of which this is an initiating loader, with the hashes of their names. Arrays are not recorded.
    pub classes: HashTable<(u32, Kept<Class>)>,
    /// Classes that no name finds, but which last as long as this loader: strong hidden classes and primitive types.
    pub nameless: Vec<Kept<Class>>,
    /// The run-time packages, by the hash of their names. Each has a box of its own, and so an address that never
    /// changes.
    packages: HashTable<Box<Package>>,
    #[expect(clippy::vec_box, reason = "others hold the addresses")]
    pub modules: Vec<Box<Module>>,
    /// The package access checks that have passed, and need not be made again.
    pub admissions: HashSet<Admission>,
}

impl Tables {
    pub fn packages(&self) -> impl Iterator<Item = &Package> {
        self.packages.iter().map(|package| &**package)
    }

    pub fn existing_package(&self, name: &[u8]) -> Option<&Package> {
        self.packages.find(spread(hash_bytes(name)), |package| package.name() == name).map(|package| &**package)
    }

    pub fn reserve_packages(&mut self, count: usize) {
        self.packages.reserve(count, |package| spread(hash_bytes(package.name())));
    }

    pub fn package(&mut self, name: &[u8]) -> &Package {
        let hash = |name: &[u8]| spread(hash_bytes(name));
        let entry = self.packages.entry(hash(name), |package| package.name() == name, |package| hash(package.name()));
        entry.or_insert_with(|| Box::new(Package::new(name))).into_mut()
    }
}

static BOOT: LazyLock<Loader> = LazyLock::new(|| Loader::new(LoaderKind::Boot, None));

/// Every other loader, by the number in its `ClassLoader`. A pointer would not do: `clone` copies the field.
pub(in crate::class) static LOADERS: LazyLock<RwLock<HashMap<u64, Box<Loader>>>> = LazyLock::new(RwLock::default);

impl Loader {
    fn new(kind: LoaderKind, cell: Option<RootCell>) -> Loader {
        Loader { kind, cell, unnamed_module: Module::unnamed(), tables: RwLock::default() }
    }

    #[inline]
    pub fn boot() -> &'static Loader {
        &BOOT
    }

    /// The record of a `ClassLoader`. Null stands for the boot loader.
    pub fn of(object: Option<Ref<'_>>) -> &Loader {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let Some(object) = object else { return Loader::boot() };
        assert!(object.shape().kind == ShapeKind::Loader, "not a java.lang.ClassLoader");
        if let Some(known) = Loader::recorded(&LOADERS.read(), object) {
            return known;
        }
        let mut loaders = LOADERS.write();
        if Loader::recorded(&loaders, object).is_none() {
            let class = Class::of(object);
            let kind = match () {
                _ if class.is_jdk_class(names::PLATFORM_LOADER) => LoaderKind::Platform,
                _ if class.is_jdk_class(names::APPLICATION_LOADER) => LoaderKind::Application,
                _ if class.is_jdk_class(names::REFLECTION_LOADER) => LoaderKind::Reflection,
                _ => LoaderKind::User,
            };
            let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
            object.set(offsets().loader_id, id);
            loaders.insert(id, Box::new(Loader::new(kind, Some(RootCell::new(Some(object), Strength::Owned)))));
        }
        Loader::recorded(&loaders, object).expect("it has been recorded")
    }

    /// Like [`Loader::of`], for as long as the handle lasts.
    pub fn of_handle<'s>(thread: &Thread, object: Option<Handle<'s>>) -> &'s Loader {
        // SAFETY: a record lasts as long as its `ClassLoader`.
        unsafe { &*std::ptr::from_ref(Loader::of(thread.get_nullable(object))) }
    }

    pub(in crate::class) fn recorded<'t>(loaders: &HashMap<u64, Box<Loader>>, object: Ref<'t>) -> Option<&'t Loader> {
        let loader = loaders.get(&object.get(offsets().loader_id))?;
        let is_its_own = loader.cell.as_ref().is_some_and(|cell| cell.load() == object.address());
        // SAFETY: the box stays in the table for as long as the `ClassLoader` is alive.
        is_its_own.then(|| unsafe { &*std::ptr::from_ref::<Loader>(loader) })
    }

    /// The `ClassLoader`, or null for the boot loader.
    #[inline]
    pub fn object<'t>(&self, thread: &'t Thread) -> Option<Ref<'t>> {
        thread.load(self.cell.as_ref()?)
    }

    /// A number that no other loader ever has. The boot loader's is zero.
    pub fn number(&self, thread: &Thread) -> u64 {
        self.object(thread).map_or(0, |object| object.get(offsets().loader_id))
    }

    #[inline]
    pub fn is_boot(&self) -> bool {
        self.kind == LoaderKind::Boot
    }

    /// The boot or the platform loader.
    #[inline]
    pub fn is_privileged(&self) -> bool {
        matches!(self.kind, LoaderKind::Boot | LoaderKind::Platform)
    }

    /// The boot, platform or application loader, which is never unloaded.
    pub fn is_builtin(&self) -> bool {
        self.is_privileged() || self.kind == LoaderKind::Application
    }

    /// Whether core reflection made this loader for an accessor.
    pub fn is_reflection_loader(&self) -> bool {
        self.kind == LoaderKind::Reflection
    }

    pub(in crate::class) fn is_alive(&self) -> bool {
        self.cell.as_ref().is_none_or(|cell| cell.load() != 0)
    }

    pub fn unnamed_module(&self) -> &Module {
        &self.unnamed_module
    }

    /// The class or interface of this internal name, if this loader is recorded as an initiating loader of one.
    pub fn find_loaded(&self, name: &[u8]) -> Option<&Class> {
        let hash = hash_bytes(name);
        let tables = self.tables.read();
        let (_, class) = tables.classes.find(spread(hash), |(other, class)| *other == hash && class.name() == name)?;
        // SAFETY: a loader keeps what is in its tables alive.
        Some(unsafe { class.lend(self) })
    }

    /// Records this as an initiating loader of `class`. The caller holds the registry's lock, and found no such name.
    pub(in crate::class) fn record(&self, class: &Class) {
        let hash = hash_bytes(class.name());
        // SAFETY: the collector traces the table.
        let entry = (hash, unsafe { Kept::new(class) });
        self.tables.write().classes.insert_unique(spread(hash), entry, |&(hash, _)| spread(hash));
        class.mirror_cell.note_new_owner();
    }

    /// Makes a class that no name finds last as long as this loader.
    pub(in crate::class) fn keep_nameless(&self, class: &Class) {
        // SAFETY: the collector traces the list.
        self.tables.write().nameless.push(unsafe { Kept::new(class) });
        class.mirror_cell.note_new_owner();
    }

    pub(in crate::class) fn package(&self, name: &[u8]) -> &Package {
        // SAFETY: the package's box lasts as long as this loader.
        self.existing_package(name)
            .unwrap_or_else(|| unsafe { &*std::ptr::from_ref(self.tables.write().package(name)) })
    }

    pub(in crate::class) fn existing_package(&self, name: &[u8]) -> Option<&Package> {
        // SAFETY: as in `package`.
        self.tables.read().existing_package(name).map(|package| unsafe { &*std::ptr::from_ref(package) })
    }

    /// The loader to which this one delegates, as far as `ClassLoader` knows. `None` for the boot loader.
    pub fn parent<'t>(&self, thread: &'t Thread) -> Option<&'t Loader> {
        Some(Loader::of(self.object(thread)?.get_ref(offsets().loader_parent)))
    }

    /// As messages name a loader: `'app'`, or `MyLoader @1b6d3586`.
    pub fn describe(&self, thread: &Thread) -> String {
        describe_object(self.object(thread))
    }

    /// Adds the parent of a program's own loader, which is what tells why two loaders disagree.
    pub(in crate::class) fn describe_with_parent(&self, thread: &Thread) -> String {
        let Some(object) = self.object(thread).filter(|_| !self.is_builtin()) else { return self.describe(thread) };
        format!("{}, parent loader {}", self.describe(thread), describe_object(object.get_ref(offsets().loader_parent)))
    }
}

fn describe_object(loader: Option<Ref<'_>>) -> String {
    let Some(object) = loader else { return "'bootstrap'".to_owned() };
    object.get_ref(offsets().loader_name_and_id).map_or_else(|| Class::of(object).java_name(), string::to_string)
}

impl PartialEq for Loader {
    #[inline]
    fn eq(&self, other: &Loader) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Loader {}

/// Records that the code of one protection domain may use one class. The loader that holds the record keeps that class
/// alive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::class) struct Admission {
    pub domain: u64,
    pub class: u32,
}
