//! Run-time modules and packages (JVMS 5.3.6), as `java.lang.Module` reports them to the VM.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use hashbrown::HashSet;
use parking_lot::RwLock;

use super::loader::LOADERS;
use super::offsets::{module_offsets, offsets};
use super::{Class, Kept, Loader, registry, string};
use crate::classfile::descriptor::{binary_name, package_name};
use crate::heap::{Ref, RootCell, Strength};
use crate::thread::{Exception, Handle, Result, Thread};

pub(in crate::class) const JAVA_BASE: &str = "java.base";

/// Modules name each other by number, so that neither a read nor an export keeps a loader alive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ModuleId(u64);

/// The VM's record of a named or unnamed module. It lasts as long as its loader.
pub struct Module {
    id: ModuleId,
    /// `None` for an unnamed module.
    definition: Option<ModuleDefinition>,
    /// Holds the `java.lang.Module`. Empty for an unnamed module other than the boot loader's: its loader holds it.
    pub(in crate::class) cell: OnceLock<RootCell>,
    reads: Grants,
    is_transformed: AtomicBool,
}

pub struct ModuleDefinition {
    pub name: String,
    pub is_open: bool,
    pub version: Option<String>,
    pub location: Option<String>,
}

/// To whom a package is exported, or whom a module reads.
#[derive(Clone, Copy)]
pub enum Audience<'c> {
    One(&'c Module),
    AllUnnamed,
    All,
}

/// A set of modules: those that a package is exported to, or those that a module reads.
#[derive(Default)]
struct Grants {
    all: AtomicBool,
    all_unnamed: AtomicBool,
    each: RwLock<HashSet<ModuleId>>,
}

impl Grants {
    fn add(&self, audience: Audience) {
        match audience {
            Audience::One(module) => drop(self.each.write().insert(module.id)),
            Audience::AllUnnamed => self.all_unnamed.store(true, Ordering::Release),
            Audience::All => self.all.store(true, Ordering::Release),
        }
    }

    fn forget(&self, dead: &HashSet<ModuleId>) {
        let mut each = self.each.write();
        each.retain(|id| !dead.contains(id));
        if each.len() < each.capacity() / 4 {
            each.shrink_to_fit();
        }
    }

    fn include(&self, module: &Module) -> bool {
        self.all.load(Ordering::Acquire)
            || !module.is_named() && self.all_unnamed.load(Ordering::Acquire)
            || self.each.read().contains(&module.id)
    }
}

/// A run-time package: there is one for each name and defining loader.
pub(in crate::class) struct Package {
    name: Box<[u8]>,
    module: OnceLock<Kept<Module>>,
    exports: Grants,
    /// Where the boot loader found the package's first class.
    pub location: OnceLock<String>,
}

impl Package {
    pub fn new(name: &[u8]) -> Package {
        Package { name: name.into(), module: OnceLock::new(), exports: Grants::default(), location: OnceLock::new() }
    }

    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// `None` in the unnamed module.
    #[inline]
    pub fn module(&self) -> Option<&Module> {
        self.module.get().map(|module| &**module)
    }

    pub fn is_exported_to(&self, reader: &Module) -> bool {
        self.module().and_then(|module| module.definition.as_ref()).is_none_or(|definition| definition.is_open)
            || self.exports.include(reader)
    }
}

static BASE: OnceLock<&'static Module> = OnceLock::new();

impl Module {
    fn new(definition: Option<ModuleDefinition>) -> Module {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = ModuleId(NEXT_ID.fetch_add(1, Ordering::Relaxed));
        Module {
            id,
            definition,
            cell: OnceLock::new(),
            reads: Grants::default(),
            is_transformed: AtomicBool::new(false),
        }
    }

    pub(in crate::class) fn unnamed() -> Module {
        Module::new(None)
    }

    /// `java.base`, once the JDK has defined it. Until then the boot loader's classes have no module.
    pub fn base() -> Option<&'static Module> {
        BASE.get().copied()
    }

    /// The record of a `java.lang.Module`, and its loader. `None` for a named module that was never defined.
    fn with_loader(object: Ref<'_>) -> Option<(&Module, &Loader)> {
        let loader = Loader::of(object.get_ref(module_offsets().loader));
        let record = object.get(module_offsets().record) as *const Module;
        // SAFETY: only `define` writes the field, and the record lasts as long as the loader that the object holds.
        let named = unsafe { record.as_ref() };
        let unnamed = || object.get_ref(module_offsets().name).is_none().then(|| loader.unnamed_module());
        Some((named.or_else(unnamed)?, loader))
    }

    /// Like [`Module::of`], for as long as the handle lasts.
    pub fn of_handle<'s>(thread: &Thread, object: Handle<'s>) -> Option<&'s Module> {
        // SAFETY: a record lasts as long as the loader that the object holds.
        Module::of(thread.get(object)).map(|module| unsafe { &*std::ptr::from_ref(module) })
    }

    /// The record of a `java.lang.Module`. `None` for a named module that was never defined.
    pub fn of(object: Ref<'_>) -> Option<&Module> {
        Some(Module::with_loader(object)?.0)
    }

    /// `None` for an unnamed module.
    pub fn name(&self) -> Option<&str> {
        Some(&self.definition.as_ref()?.name)
    }

    pub fn version(&self) -> Option<&str> {
        self.definition.as_ref()?.version.as_deref()
    }

    /// The URI of the place that the module came from.
    pub fn location(&self) -> Option<&str> {
        self.definition.as_ref()?.location.as_deref()
    }

    pub fn is_named(&self) -> bool {
        self.definition.is_some()
    }

    pub fn reads(&self, other: &Module) -> bool {
        !self.is_named() || self == other || Module::base() == Some(other) || self.reads.include(other)
    }

    /// Records that an agent has changed one of its classes, and tells whether that was known.
    pub fn note_transformed(&self) -> bool {
        self.is_transformed.swap(true, Ordering::Relaxed)
    }

    pub fn add_reads(&self, audience: Audience) {
        self.reads.add(audience);
    }

    /// `Module.addExports0` and its kin. `package` has dots or slashes.
    pub fn add_exports(thread: &mut Thread, module: Handle, package: &[u8], audience: Audience) -> Result<()> {
        let Some((module, loader)) = Module::with_loader(thread.get(module)) else {
            return Err(thread.throw(Exception::IllegalArgumentException, "from_module cannot be found"));
        };
        let Some(name) = module.name() else { return Ok(()) };
        match loader
            .existing_package(&internal_form(package.to_vec()))
            .filter(|package| package.module() == Some(module))
        {
            Some(package) => {
                package.exports.add(audience);
                Ok(())
            }
            None => {
                let message = format!("Package {} not found in from_module {name}", binary_name(package));
                Err(thread.throw(Exception::IllegalArgumentException, message))
            }
        }
    }

    /// `Module.defineModule0`. `packages` is an array of strings, with dots or slashes.
    pub fn define(
        thread: &mut Thread,
        module: Handle,
        definition: ModuleDefinition,
        packages: Option<Handle>,
    ) -> Result<()> {
        Module::try_define(thread, thread.get(module), definition, thread.get_nullable(packages))
            .map_err(|(exception, message)| thread.throw(exception, message))
    }

    fn try_define(
        thread: &Thread,
        object: Ref<'_>,
        definition: ModuleDefinition,
        packages: Option<Ref<'_>>,
    ) -> std::result::Result<(), (Exception, String)> {
        let loader = Loader::of(object.get_ref(module_offsets().loader));
        let name = definition.name.clone();
        let is_base = name == JAVA_BASE;
        if is_base && !loader.is_boot() {
            return Err((Exception::IllegalArgumentException, "Class loader must be the boot class loader".into()));
        }
        let names = packages.iter().flat_map(|array| (0..array.length() as usize).map(|index| array.element(index)));
        let names: Option<Vec<_>> = names.map(|name| Some(internal_form(string::to_mutf8(name?)))).collect();
        let names = names.ok_or_else(|| (Exception::IllegalArgumentException, "Bad package name".to_owned()))?;

        let registry = registry::lock();
        let mut tables = loader.tables.write();
        if tables.modules.iter().any(|module| module.name() == Some(&name)) {
            return Err((Exception::IllegalStateException, format!("Module {name} is already defined")));
        }
        for package in &names {
            if !loader.is_privileged() && (package == b"java" || package.starts_with(b"java/")) {
                let (loader, package) = (loader.describe(thread), binary_name(package));
                let message = format!("Class loader {loader} tried to define prohibited package name: {package}");
                return Err((Exception::IllegalArgumentException, message));
            }
            // The classes that the boot loader has loaded so far belong to java.base.
            if let Some(taken) = tables.existing_package(package).filter(|_| !is_base) {
                let owner = taken.module().and_then(Module::name);
                let owner = owner.map_or("the unnamed module".to_owned(), |owner| format!("another module, {owner},"));
                let package = binary_name(package);
                let message =
                    format!("Package {package} for module {name} is already in {owner} defined to the class loader");
                return Err((Exception::IllegalStateException, message));
            }
        }

        tables.modules.push(Box::new(Module::new(Some(definition))));
        let record = std::ptr::from_ref::<Module>(tables.modules.last().expect("it was just added"));
        // SAFETY: the box lasts as long as the loader, and that is for ever if this is the base module.
        let module = unsafe { &*record };
        module.cell.get_or_init(|| RootCell::new(Some(object), Strength::Owned));
        object.set(module_offsets().record, record as u64);
        tables.reserve_packages(names.len());
        for package in &names {
            // SAFETY: the package and the module belong to one loader.
            tables.package(package).module.get_or_init(|| unsafe { Kept::new(module) });
        }
        drop(tables);
        if is_base {
            BASE.get_or_init(|| module);
            registry.classes().for_each(|class| class.set_mirror_module(thread));
        }
        Ok(())
    }

    /// As messages name a module: `module java.base`, `unnamed module`.
    pub(in crate::class) fn describe(&self) -> String {
        self.name().map_or_else(|| "unnamed module".to_owned(), |name| format!("module {name}"))
    }
}

impl PartialEq for Module {
    fn eq(&self, other: &Module) -> bool {
        self.id == other.id
    }
}

impl Eq for Module {}

fn internal_form(mut package: Vec<u8>) -> Vec<u8> {
    package.iter_mut().for_each(|byte| *byte = if *byte == b'.' { b'/' } else { *byte });
    package
}

impl Class {
    /// Whether every module may use the class's package.
    pub fn is_in_exported_package(&self) -> bool {
        let is_open = self.module().definition.as_ref().is_none_or(|definition| definition.is_open);
        is_open || self.package().exports.all.load(Ordering::Acquire)
    }

    /// The `java.lang.Module`. Null for a boot class until the JDK has reported its module.
    pub fn module_object<'t>(&self, thread: &'t Thread) -> Option<Ref<'t>> {
        match self.module().cell.get() {
            Some(cell) => thread.load(cell),
            None => self.loader().object(thread)?.get_ref(offsets().loader_unnamed_module),
        }
    }

    pub(in crate::class) fn set_mirror_module(&self, thread: &Thread) {
        self.mirror(thread).set_ref(offsets().class_module, self.module_object(thread));
    }
}

/// Removes the modules of dead loaders from the reads and exports of the live ones.
pub(in crate::class) fn forget_modules_of(dead_loaders: &[Box<Loader>]) {
    let mut dead = HashSet::new();
    for loader in dead_loaders {
        dead.insert(loader.unnamed_module().id);
        dead.extend(loader.tables.read().modules.iter().map(|module| module.id));
    }
    for loader in LOADERS.read().values().map(|loader| &**loader).chain([Loader::boot()]) {
        let tables = loader.tables.read();
        loader.unnamed_module().reads.forget(&dead);
        tables.modules.iter().for_each(|module| module.reads.forget(&dead));
        tables.packages().for_each(|package| package.exports.forget(&dead));
    }
}

/// `BootLoader.setBootLoaderUnnamedModule0`.
pub fn set_boot_unnamed_module(thread: &Thread, module: Ref<'_>) {
    let registry = registry::lock();
    Loader::boot().unnamed_module().cell.get_or_init(|| RootCell::new(Some(module), Strength::Strong));
    if Module::base().is_some() {
        registry.classes().filter(|class| !class.module().is_named()).for_each(|class| class.set_mirror_module(thread));
    }
}

/// The internal names of the packages from which the boot loader has loaded a class.
pub fn system_packages() -> Vec<Vec<u8>> {
    let tables = Loader::boot().tables.read();
    let loaded = tables.packages().filter(|package| package.location.get().is_some());
    loaded.map(|package| package.name().to_vec()).filter(|name| !name.is_empty()).collect()
}

/// Where the boot loader found a package, given by its internal name: `jrt:/java.base`, or a path.
pub fn system_package_location(name: &[u8]) -> Option<&'static str> {
    let package = Loader::boot().existing_package(name)?;
    let found_in = package.location.get()?;
    Some(package.module().and_then(|module| module.definition.as_ref()?.location.as_ref()).unwrap_or(found_in))
}

impl Loader {
    /// The named module to which this loader's class of that name belongs, or would belong.
    pub fn named_module_of<'t>(&self, thread: &'t Thread, class_name: &[u8]) -> Option<Ref<'t>> {
        thread.load(self.existing_package(package_name(class_name))?.module()?.cell.get()?)
    }
}

/// Every `java.lang.Module`: the named ones, and the unnamed one of each loader that the VM knows.
pub fn all_modules<'t>(thread: &'t Thread) -> Vec<Ref<'t>> {
    let mut objects = Vec::new();
    for loader in LOADERS.read().values().map(|loader| &**loader).chain([Loader::boot()]) {
        let tables = loader.tables.read();
        let modules = tables.modules.iter().map(|module| &**module).chain([loader.unnamed_module()]);
        objects.extend(modules.filter_map(|module| thread.load(module.cell.get()?)));
        objects.extend(loader.object(thread).and_then(|object| object.get_ref(offsets().loader_unnamed_module)));
    }
    objects
}
