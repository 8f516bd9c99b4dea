//! Deriving a class from a class file (JVMS 5.3.5).

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};

use super::circularity::Derivation;
use super::loading::{check_name_length, with_loader_lock};
use super::{access, derived, prepared, unloading};
use crate::class::events;
use crate::class::model::blueprint::Blueprint;
use crate::class::model::class::Traits;
use crate::class::model::layout::StaticLayout;
use crate::class::model::lookup::MemberTable;
use crate::class::model::offsets::offsets;
use crate::class::model::settings::{VerifyMode, settings, well_known};
use crate::class::model::vtable::VtablePlan;
use crate::class::model::{Class, Definition, Hidden, Loader, Module, layout, registry, settings, supertypes};
use crate::classfile::descriptor::{binary_name, package_name};
use crate::classfile::{BasicType, ClassFile, FormatError, FormatErrorKind, ParseOptions, mutf8};
use crate::events::Activity;
use crate::heap::{Shape, header};
use crate::release::names;
use crate::thread::{Exception, Handle, Result, Thread};

impl Loader {
    /// Defines a class without linking it. The caller's scope may be all that keeps a hidden class alive.
    pub fn define_class<'s>(&self, thread: &mut Thread<'s>, definition: Definition<'_>) -> Result<&'s Class> {
        definition.name.map_or(Ok(()), |name| check_name_length(thread, name))?;
        let mirror = thread.scope_returning(|thread| {
            let class = match thread.root_nullable(self.object(thread)).filter(|_| definition.hidden.is_none()) {
                Some(object) => {
                    with_loader_lock(thread, object, |thread| self.define_or_share(thread, definition, false))
                }
                None => self.define_or_share(thread, definition, false),
            }?;
            Ok(thread.root(class.mirror(thread)))
        })?;
        Ok(Class::from_mirror(thread.get(mirror)).held(thread))
    }

    /// Whether the options exempt this loader's classes from verification.
    pub(in crate::class) fn is_trusted(&self) -> bool {
        match settings().options.verify {
            VerifyMode::None => true,
            VerifyMode::Remote => self.is_boot(),
            VerifyMode::All => false,
        }
    }

    /// Parses, checks, builds and publishes a class. With `share`, a thread that loses the race to define a name gets
    /// the winner's class instead of a `LinkageError`.
    pub(in crate::class) fn define_or_share<'s>(
        &self,
        thread: &mut Thread<'s>,
        mut definition: Definition<'_>,
        share: bool,
    ) -> Result<&'s Class> {
        let _span = Activity::Loading.begin();
        events::CLASS_FILE_LOADED.listeners().try_for_each(|listener| listener(thread, self, &mut definition))?;
        if share && let Some(class) = prepared::publish(thread, &definition)? {
            return Ok(class);
        }
        let (trusted, is_shared) =
            (definition.is_trusted || self.is_trusted(), self.is_boot() && definition.hidden.is_none());
        let mut file = parse(thread, &mut definition, trusted, is_shared)?;
        let name = self.choose_name(thread, &file, &definition)?;
        let (superclass, interfaces) = self.load_supertypes(thread, &file, &name)?;
        for supertype in interfaces.iter().chain(&superclass) {
            self.check_package_access(thread, supertype, definition.protection_domain)?;
        }
        if superclass.is_some_and(Class::is_event)
            && let Some(bytes) = complete_event_class(thread, &file, None)?
        {
            definition.bytes = bytes.into();
            file = parse(thread, &mut definition, trusted, is_shared)?;
        }
        let mut blueprint = self.plan(file, name, superclass, interfaces, definition.hidden);
        blueprint.traits.set(Traits::TRUSTED, definition.is_trusted);
        access::check_supertypes(thread, &blueprint)?;
        supertypes::check_limits(thread, &blueprint)?;
        blueprint.vtable.check(thread, &blueprint)?;

        if blueprint.shape.unloadable {
            unloading::charge(thread, blueprint.file.as_ref());
        }
        let block = blueprint.reserve(thread)?;
        let mirror = settings::is_done().then(|| allocate_mirror(thread, blueprint.static_layout)).transpose()?;
        let mut registry = registry::lock();
        if definition.hidden.is_none()
            && let Err(message) = registry.check_definition(thread, self, &blueprint.name)
        {
            drop(registry);
            let winner = self.find_loaded(&blueprint.name).filter(|_| share).map(|winner| winner.held(thread));
            return winner.ok_or_else(|| thread.throw(Exception::LinkageError, message));
        }
        // SAFETY: its mirror has a handle in the caller's scope.
        let class = unsafe { blueprint.build(block) };
        if let Some(mirror) = mirror {
            class.attach_mirror(thread, mirror);
            let (mirror, data) = (thread.get(mirror), definition.hidden.and_then(|hidden| hidden.class_data));
            mirror.set_ref(offsets().class_protection_domain, thread.get_nullable(definition.protection_domain));
            mirror.set_ref(offsets().class_data, thread.get_nullable(data));
        }
        class.accrued.lock().untransformed = definition.untransformed;
        if definition.is_transformed {
            class.methods().iter().for_each(|method| method.note_instrumented());
        }
        registry.add(class);
        match definition.hidden {
            None => registry.record_definition(class),
            Some(hidden) if hidden.strong => self.keep_nameless(class),
            Some(_) => {}
        }
        drop(registry);

        if let Some(hidden) = definition.hidden {
            let host = hidden.nest_host.unwrap_or(class);
            class.nest_host.store(host.address(), Ordering::Release);
            host.mirror_cell.note_new_owner();
        }
        registry::report_load(thread, class, definition.source.unwrap_or("__JVM_DefineClass__"));
        Ok(class.held(thread))
    }

    /// Checks the name and the presence of a superclass, and returns the name that the class gets. A hidden class's has
    /// a unique suffix.
    fn choose_name(&self, thread: &mut Thread, file: &ClassFile, definition: &Definition<'_>) -> Result<Box<[u8]>> {
        static HIDDEN_CLASSES: AtomicU64 = AtomicU64::new(1);
        let name = definition.name.unwrap_or(file.name());
        if definition.hidden.is_none() && name != file.name() {
            let message = format!("{} (wrong name: {})", mutf8::to_string(name), mutf8::to_string(file.name()));
            return Err(thread.throw(Exception::NoClassDefFoundError, message));
        }
        let is_anonymous = definition.hidden.is_some_and(|hidden| hidden.is_anonymous);
        if !self.is_privileged() && !is_anonymous && name.starts_with(b"java/") {
            let message = format!("Prohibited package name: {}", binary_name(package_name(name)));
            return Err(thread.throw(Exception::SecurityException, message));
        }
        if file.super_class().is_none() && settings::is_done() {
            let message = format!("Invalid superclass index 0 in class file {}", mutf8::to_string(name));
            return Err(thread.throw(Exception::ClassFormatError, message));
        }
        if definition.hidden.is_none() {
            return Ok(name.into());
        }
        let suffix = format!("+0x{:016x}", HIDDEN_CLASSES.fetch_add(1, Ordering::Relaxed));
        Ok([name, suffix.as_bytes()].concat().into())
    }

    fn load_supertypes(
        &self,
        thread: &mut Thread,
        file: &ClassFile,
        name: &[u8],
    ) -> Result<(Option<&Class>, Box<[&Class]>)> {
        let load = |thread: &mut Thread, supertype: &[u8]| {
            if let Some(class) = self.find_loaded(supertype) {
                return Ok(class);
            }
            let _derivation = Derivation::begin(thread, self, name, supertype)?;
            self.load_class(thread, supertype)
        };
        // Programs can see the order in which a loader is asked. HotSpot asks for the interfaces first.
        let interfaces = file.interface_names().map(|name| load(thread, name)).collect::<Result<_>>()?;
        Ok((file.super_name().map(|name| load(thread, name)).transpose()?, interfaces))
    }

    /// Works out a class's layout, vtable and traits from its file and its loaded supertypes.
    pub(in crate::class) fn plan<'c>(
        &'c self,
        file: ClassFile,
        name: Box<[u8]>,
        superclass: Option<&'c Class>,
        interfaces: Box<[&'c Class]>,
        hidden: Option<Hidden>,
    ) -> Blueprint<'c> {
        let package = self.package(package_name(&name));
        let (members, signature_hashes) = MemberTable::new(&file);
        let vtable = VtablePlan::new(&file, &members, &signature_hashes, superclass, package);
        let unloadable = !self.is_builtin() || hidden.is_some_and(|hidden| !hidden.strong);
        let layout = layout::lay_out(&file, self, superclass, unloadable);

        let inherited = superclass.map_or(Traits::empty(), |parent| parent.traits);
        let mut traits = inherited & (Traits::FINALIZER | Traits::REFLECTION_ACCESSOR | Traits::EVENT);
        traits.set(Traits::HIDDEN, hidden.is_some());
        traits.set(Traits::ANONYMOUS, hidden.is_some_and(|hidden| hidden.is_anonymous));
        if self.is_boot() && *name == *names::class(names::REFLECTION_ACCESSOR.as_bytes()) {
            traits |= Traits::REFLECTION_ACCESSOR;
        }
        if self.is_boot() && *name == *b"jdk/internal/event/Event" {
            traits |= Traits::EVENT;
        }
        if file.access().is_interface() {
            let has_body = file.methods().any(|method| !method.access().is_static() && !method.access().is_abstract());
            traits.set(Traits::DEFAULT_METHODS, has_body);
        } else if let Some(finalize) =
            members.method_in(&file, b"finalize", b"()V").filter(|it| !it.access().is_static())
        {
            const RETURN: u8 = 0xb1;
            let has_effect = finalize.code().is_none_or(|code| code.bytecode != [RETURN]);
            traits.set(Traits::FINALIZER, has_effect && !settings().options.disable_finalization);
        }
        Blueprint {
            name,
            access: file.access(),
            file: Some(file),
            loader: self,
            package,
            traits,
            basic_type: BasicType::Reference,
            superclass,
            interfaces,
            component: None,
            shape: layout.shape,
            instance_layout: layout.instance,
            static_layout: layout.statics,
            field_offsets: layout.offsets,
            members,
            signature_hashes,
            vtable,
        }
    }
}

/// The bytes that are to take the place of an event class's file, if any.
pub(in crate::class) fn complete_event_class(
    thread: &mut Thread,
    file: &ClassFile,
    redefined: Option<&Class>,
) -> Result<Option<Vec<u8>>> {
    events::EVENT_CLASS_PARSED.listeners().next().map_or(Ok(None), |listener| listener(thread, file, redefined))
}

/// A number that tells running threads apart. It is never zero.
pub(in crate::class) fn thread_key(thread: &Thread) -> usize {
    std::ptr::from_ref(thread.state()).addr()
}

/// Takes the bytes out of `definition` and parses them. A format error becomes the matching Java exception.
pub(in crate::class) fn parse(
    thread: &mut Thread,
    definition: &mut Definition<'_>,
    trusted: bool,
    is_shared: bool,
) -> Result<ClassFile> {
    let options = ParseOptions {
        trusted,
        newest_major: settings().newest_major,
        preview: settings().options.preview,
        name: definition.name,
    };
    derived::parse(std::mem::take(&mut definition.bytes), options, is_shared).map_err(|error| {
        let exception = match error.kind {
            FormatErrorKind::ClassFormat => Exception::ClassFormatError,
            FormatErrorKind::UnsupportedClassVersion => Exception::UnsupportedClassVersionError,
            FormatErrorKind::NoClassDefFound => Exception::NoClassDefFoundError,
        };
        thread.throw(exception, error.message)
    })
}

/// Parses a class of the JDK, whose release need not be known yet.
pub(in crate::class) fn parse_core_class(bytes: Cow<'static, [u8]>) -> std::result::Result<ClassFile, FormatError> {
    ClassFile::parse(bytes, ParseOptions { trusted: true, newest_major: u16::MAX, preview: false, name: None })
}

pub(in crate::class) fn allocate_mirror<'s>(thread: &mut Thread<'s>, statics: StaticLayout) -> Result<Handle<'s>> {
    thread.allocate_mirror(&well_known().class.shape, statics.mirror_size, statics.references)
}

impl Class {
    /// Ties a newly allocated `java.lang.Class` to this class, and fills in the fields that the VM supplies.
    pub(in crate::class) fn attach_mirror(&self, thread: &Thread, mirror: Handle) {
        let mirror = thread.get(mirror);
        assert!(mirror.mirrored_shape() == 0, "a mirror stands for one class");
        // The concurrent marker may go from the mirror to the class at once.
        std::sync::atomic::fence(Ordering::Release);
        // SAFETY: every mirror has the field.
        unsafe { mirror.write(Shape::MIRROR_CLASS, self.address()) };
        // The mirror's identity hash is derived from the name and the loader, and not drawn from the thread's
        // generator. The JDK hashes classes when it links a call site, and the program's own hashes must not depend on
        // whether it did. The built-in loaders' numbers are left out, because their order depends on the cache.
        let loader = self.loader().object(thread).filter(|_| !self.loader().is_builtin());
        let loader = loader.map_or(0, |loader| loader.get(offsets().loader_id));
        let hash = (xxhash_rust::xxh3::xxh3_64(self.name()) ^ loader.wrapping_mul(0x9e37_79b9_7f4a_7c15))
            >> header::HASH_SHIFT;
        mirror.assign_hash((hash >> 1).max(1) as u32);
        mirror.set_ref(offsets().class_loader, self.loader().object(thread));
        mirror.set_ref(offsets().class_component, self.component_class().map(|component| component.mirror(thread)));
        if let Some((modifiers, primitive)) = offsets().class_kind {
            mirror.set(modifiers, self.modifiers().bits());
            mirror.set(primitive, u8::from(self.is_primitive()));
        }
        self.mirror_cell.set(Some(mirror));
        if Module::base().is_some() {
            self.set_mirror_module(thread);
        }
    }
}
