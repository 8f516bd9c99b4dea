//! Giving a loaded class a new class file. Code, constants and attributes may change; its shape may not, and its methods
//! only as `model::added_method` describes.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use super::link::verification;
use super::load::{definition, unloading};
use super::model::lookup::Signature;
use super::model::settings::{VerifyMode, settings, well_known};
use super::model::{Class, Definition, RevisionId, registry};
use crate::class::events;
use crate::classfile::{AccessFlags, ClassFile, Extension, FieldInfo, MethodInfo, PoolIndex, mutf8};
use crate::heap::Cause;
use crate::release::{self, Feature};
use crate::thread::{Exception, Result, StoppedWorld, Thread, safepoint};

static IS_EXPECTED: AtomicBool = AtomicBool::new(false);
/// Changes only while the world is stopped.
static HAS_OBJECT_CONSTRUCTOR: AtomicBool = AtomicBool::new(false);
static SUBSTITUTION_EPOCH: AtomicU32 = AtomicU32::new(0);

/// Records that an agent which can redefine classes, or wrap native methods, has been loaded.
pub fn expect_redefinition() {
    IS_EXPECTED.store(true, Ordering::Relaxed);
}

pub fn is_redefinition_expected() -> bool {
    IS_EXPECTED.load(Ordering::Relaxed)
}

/// Whether an agent has ever given `Object.<init>` something to do. Until then the engines do not call it.
#[inline(always)]
pub fn has_object_constructor() -> bool {
    HAS_OBJECT_CONSTRUCTOR.load(Ordering::Relaxed)
}

/// A number that changes when the VM starts or stops doing some method's work in its place: a native method has been
/// wrapped or unwrapped, or a method has lost its intrinsic. That happens only while the world is stopped. Machine code
/// may do such a method's work without naming it, so none outlasts its epoch.
pub fn substitution_epoch() -> u32 {
    SUBSTITUTION_EPOCH.load(Ordering::Relaxed)
}

pub fn begin_substitution_epoch(_: &StoppedWorld<'_>) {
    SUBSTITUTION_EPOCH.fetch_add(1, Ordering::Relaxed);
}

/// Marks the methods whose bytecode in the latest revision is not the original.
fn note_instrumented_methods(thread: &Thread, class: &Class) {
    for method in class.methods() {
        let [original, latest] =
            [class.original(), class.latest(thread)].map(|revision| Some(revision.method(method)?.code()?.bytecode));
        if original != latest {
            method.note_instrumented();
        }
    }
}

/// Makes each of the class's native methods run bytecode if the latest revision has some for it.
fn wrap_natives(thread: &Thread, world: &StoppedWorld<'_>, class: &Class) {
    for method in class.methods().iter().filter(|method| method.access.is_native()) {
        let is_wrapped = class.latest(thread).method(method).is_some_and(|info| !info.access().is_native());
        if is_wrapped != method.is_wrapped() {
            method.set_wrapped(world, is_wrapped);
            begin_substitution_epoch(world);
        }
    }
}

/// Whether a redefinition may add or delete the method. No vtable or itable has an entry for such a one.
fn can_come_and_go(method: MethodInfo<'_>) -> bool {
    let access = method.access();
    let is_allowed = release::has(Feature::RedefinitionAddsMethods) || settings().options.allows_added_methods;
    is_allowed && access.is_private() && (access.is_static() || access.is_final()) && !method.name().starts_with(b"<")
}

fn has_constructor_code(file: &ClassFile) -> bool {
    let mut constructors = file.methods().filter(|method| method.name() == b"<init>");
    // One byte of verified code is a `return`.
    constructors.any(|method| method.code().is_some_and(|code| code.bytecode.len() > 1))
}

/// A change that a redefinition may not make.
#[derive(Clone, Copy)]
pub enum Change {
    Supertypes,
    ClassModifiers,
    /// The nest, the components of a record, or the permitted subclasses.
    Relatives,
    Fields,
    MethodModifiers,
    AddedMethod,
    DeletedMethod,
}

impl Change {
    pub const ALL: [Change; 7] = [
        Change::Supertypes,
        Change::ClassModifiers,
        Change::Relatives,
        Change::Fields,
        Change::MethodModifiers,
        Change::AddedMethod,
        Change::DeletedMethod,
    ];

    /// The message of the `UnsupportedOperationException`.
    pub fn refusal(self) -> String {
        let attempt = match self {
            Change::Supertypes => "change superclass or interfaces",
            Change::ClassModifiers => "change the class modifiers",
            Change::Relatives if release::has(Feature::RecordsAndSealedClasses) => {
                "change the class NestHost, NestMembers, Record, or PermittedSubclasses attribute"
            }
            Change::Relatives => "change the class NestHost or NestMembers attribute",
            Change::Fields => "change the schema (add/remove fields)",
            Change::MethodModifiers => "change method modifiers",
            Change::AddedMethod => "add a method",
            Change::DeletedMethod => "delete a method",
        };
        format!("class redefinition failed: attempted to {attempt}")
    }
}

/// A class file that has been found fit to replace that of a class.
pub struct Replacement<'c> {
    class: &'c Class,
    file: ClassFile,
    untransformed: Option<Box<[u8]>>,
    /// The positions of the methods that it deletes.
    deleted: Vec<usize>,
}

impl Class {
    /// Whether agents may redefine this class. Arrays, primitive types and hidden classes cannot be redefined.
    pub fn is_modifiable(&self) -> bool {
        self.file().is_some() && !self.is_hidden()
    }

    /// The class file from which a retransformation starts.
    pub fn untransformed_bytes(&self, thread: &Thread) -> Vec<u8> {
        self.accrued
            .lock()
            .untransformed
            .as_deref()
            .or(self.latest(thread).file().map(ClassFile::bytes))
            .unwrap_or_default()
            .to_vec()
    }

    /// Passes a class file through the agents' transformers, and checks the result. `bytes` are those of a
    /// redefinition, or None for a retransformation.
    pub fn replacement(&self, thread: &mut Thread, bytes: Option<Vec<u8>>) -> Result<Replacement<'_>> {
        let transform = |thread: &mut Thread, bytes: &[u8], retransforming: bool| {
            let mut changed: Option<Vec<u8>> = None;
            for listener in events::CLASS_FILE_REPLACING.listeners() {
                changed = listener(thread, self, changed.as_deref().unwrap_or(bytes), retransforming)?.or(changed);
            }
            Ok(changed)
        };
        thread.scope(|thread| {
            let bytes = match bytes {
                Some(bytes) => transform(thread, &bytes, false)?.unwrap_or(bytes),
                None => self.untransformed_bytes(thread),
            };
            match transform(thread, &bytes, true)? {
                Some(changed) => self.check_replacement(thread, changed, Some(bytes.into())),
                None => self.check_replacement(thread, bytes, None),
            }
        })
    }

    /// Parses a new class file, checks that it changes only what a redefinition may, and verifies it. `untransformed`
    /// is what `bytes` were before retransformation, if they differ.
    pub fn check_replacement(
        &self,
        thread: &mut Thread,
        bytes: Vec<u8>,
        mut untransformed: Option<Box<[u8]>>,
    ) -> Result<Replacement<'_>> {
        // What an agent has written is not trusted, even for a class of the JDK.
        let is_trusted = settings().options.verify == VerifyMode::None;
        let parse = |thread: &mut Thread, bytes: Vec<u8>| {
            definition::parse(thread, &mut Definition::new(Some(self.name()), bytes.into()), is_trusted, false)
        };
        let mut file = parse(thread, bytes)?;
        if file.name() != self.name() {
            let message = format!("{} (wrong name: {})", mutf8::to_string(self.name()), mutf8::to_string(file.name()));
            return Err(thread.throw(Exception::NoClassDefFoundError, message));
        }
        if self.superclass().is_some_and(Class::is_event)
            && let Some(bytes) = definition::complete_event_class(thread, &file, Some(self))?
        {
            file = parse(thread, bytes)?;
        }
        self.link(thread)?;
        let deleted = self.deletable_methods_not_in(&file);
        if !deleted.is_empty() {
            // Old frames and lambdas may still call such a method, so it keeps its place, and fails.
            let (original, mut extension) = (self.file().expect("it has methods"), Extension::of(&file));
            for &position in &deleted {
                extension.add_missing_method(original.method(position), "a redefinition has deleted this method");
            }
            let bytes = extension.finish();
            let refusal = || thread.throw(Exception::UnsupportedOperationException, Change::DeletedMethod.refusal());
            let bytes = bytes.ok_or_else(refusal)?;
            untransformed.get_or_insert_with(|| file.bytes().into());
            file = parse(thread, bytes)?;
        }
        match self.match_members(&file) {
            Ok(positions) => file.move_methods(&positions),
            Err(change) => return Err(thread.throw(Exception::UnsupportedOperationException, change.refusal())),
        }
        if !is_trusted {
            verification::verify_file(thread, self, &file)?;
        }
        for info in file.methods().skip(self.methods().len()) {
            if thread.with_metaspace(|| self.add_method(info))?.access != info.access() {
                return Err(thread.throw(Exception::UnsupportedOperationException, Change::MethodModifiers.refusal()));
            }
        }
        Ok(Replacement { class: self, file, untransformed, deleted })
    }

    /// The positions of the methods that the class was loaded with, that `new` lacks, and that may be deleted.
    fn deletable_methods_not_in(&self, new: &ClassFile) -> Vec<usize> {
        let kept = hashbrown::HashSet::<_>::from_iter(new.methods().map(|info| (info.name(), info.descriptor())));
        let is_deleted = |info: MethodInfo| can_come_and_go(info) && !kept.contains(&(info.name(), info.descriptor()));
        let original = self.file().into_iter().flat_map(ClassFile::methods);
        original.enumerate().filter(|&(_, info)| is_deleted(info)).map(|(position, _)| position).collect()
    }

    /// Returns, for each method of `new`, its position in this class. Those that it adds come after the others. Fails
    /// with the change that is not allowed.
    fn match_members(&self, new: &ClassFile) -> std::result::Result<Vec<usize>, Change> {
        fn fields(file: &ClassFile) -> impl Iterator<Item = (&[u8], &[u8], AccessFlags)> {
            file.fields().map(|field: FieldInfo<'_>| (field.name(), field.descriptor(), field.access()))
        }
        fn names(file: &ClassFile, indices: impl IntoIterator<Item = PoolIndex>) -> BTreeSet<&[u8]> {
            indices.into_iter().map(|index| file.class_name(index)).collect()
        }
        fn components(file: &ClassFile) -> Option<Vec<[Option<&[u8]>; 3]>> {
            let components = file.record_components()?;
            Some(components.iter().map(|it| [Some(it.name), Some(it.descriptor), it.attributes.signature()]).collect())
        }
        let require = |holds: bool, change| if holds { Ok(()) } else { Err(change) };
        let old = self.file().expect("a modifiable class has a file");
        let has_supertypes = old.super_name() == new.super_name() && old.interface_names().eq(new.interface_names());
        require(has_supertypes, Change::Supertypes)?;
        require(old.access() == new.access(), Change::ClassModifiers)?;
        let relatives = |file| {
            let permitted = ClassFile::permitted_subclasses(file).map(|subclasses| names(file, subclasses));
            (names(file, file.nest_host()), names(file, file.nest_members()), components(file), permitted)
        };
        require(relatives(old) == relatives(new), Change::Relatives)?;
        require(fields(old).eq(fields(new)), Change::Fields)?;

        let (mut positions, mut added) = (Vec::new(), 0);
        for info in new.methods() {
            let method = self.method_with(Signature::new(info.name(), info.descriptor()));
            match method.and_then(|method| Some((method, method.position()?))) {
                Some((method, position)) => {
                    let is_wrapper = method.access.is_native() && method.access - AccessFlags::NATIVE == info.access();
                    require(is_wrapper || method.access == info.access(), Change::MethodModifiers)?;
                    positions.push(position);
                }
                None => {
                    require(can_come_and_go(info), Change::AddedMethod)?;
                    positions.push(self.methods().len() + added);
                    added += 1;
                }
            }
        }
        require(BTreeSet::from_iter(&positions).len() == positions.len(), Change::AddedMethod)?;
        require(positions.len() - added == self.methods().len(), Change::DeletedMethod).map(|()| positions)
    }
}

/// Makes all the replacements at one moment, or none of them.
pub fn redefine(thread: &mut Thread, replacements: Vec<Replacement>) -> Result<()> {
    let classes: Vec<_> = replacements.iter().map(|replacement| replacement.class).collect();
    let mut tokens = Vec::new();
    for replacement in &replacements {
        unloading::charge_revision(thread, &replacement.file);
        tokens.push(thread.allocate(&well_known().object.shape)?);
    }
    let is_exhausted = |class: &&Class| {
        let pending = classes.iter().filter(|other| *other == class).count();
        class.redefinitions.count() + pending > RevisionId::MAX.0.into()
    };
    if classes.iter().any(is_exhausted) {
        thread.collect(Cause::Metadata);
    }
    let exhausted = safepoint::inspect(thread, |thread, world| {
        if let exhausted @ Some(_) = classes.iter().copied().find(is_exhausted) {
            return exhausted;
        }
        for (Replacement { class, file, untransformed, deleted }, token) in replacements.into_iter().zip(tokens) {
            if class == well_known().object && has_constructor_code(&file) {
                HAS_OBJECT_CONSTRUCTOR.store(true, Ordering::Relaxed);
            }
            class.redefinitions.push(world, file, deleted, thread.get(token));
            class.accrued.lock().untransformed = untransformed;
            wrap_natives(thread, world, class);
            note_instrumented_methods(thread, class);
        }
        events::REDEFINED.listeners().for_each(|listener| listener(world, &classes));
        expire_reflection_data(thread, &classes);
        None
    });
    exhausted.map_or(Ok(()), |class| {
        let message = format!("class redefinition failed: {class} has {} versions in use", RevisionId::MAX.0);
        Err(thread.throw(Exception::UnsupportedOperationException, message))
    })
}

/// `java.lang.Class` drops its cached members and annotations, inherited ones too, when this count changes.
fn expire_reflection_data(thread: &Thread, redefined: &[&Class]) {
    let Some(offset) = well_known().class.typed_field::<i32>("classRedefinedCount") else { return };
    let redefined: hashbrown::HashSet<_> = redefined.iter().copied().collect();
    registry::for_each_class(|class| {
        if class.superclass_chain().chain(class.all_interfaces()).any(|supertype| redefined.contains(supertype)) {
            let mirror = class.mirror(thread);
            mirror.set(offset, mirror.get(offset).wrapping_add(1));
        }
    });
}
