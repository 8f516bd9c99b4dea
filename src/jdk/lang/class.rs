//! `java.lang.Class`: what a class says about itself, its nest and the classes around it.

use crate::class::{self, Class, Revision, string};
use crate::classfile::{AnnotationForm, ClassFile, InnerClass, PoolIndex};
use crate::jdk::fields::java_fields;
use crate::jdk::objects::{self, class_array, optional_string};
use crate::jdk::reflect::annotations;
use crate::jni::{VmNative, jvm_exports, vm_natives};
use crate::thread::{Exception, Handle, Result, Thread, Thrown};

pub const NATIVES: &[VmNative] = vm_natives! {
    "java/lang/Class" {
        "isInstance" => is_instance,
        "isAssignableFrom" => |_: &mut Thread, class: &Class, other: &Class| other.is_subtype_of(class),
        "isArray" => is_array,
        "getComponentType" in until(8) => component_type,
        "isInterface" => is_interface,
        "isPrimitive" => is_primitive,
        "isHidden" => is_hidden,
        "getModifiers" => modifiers,
        "getSuperclass" => superclass,
    }
    "jdk/internal/reflect/Reflection" { "getClassAccessFlags" => access_flags }
};

jvm_exports! {
    JVM_IsArrayClass => is_array,
    JVM_IsInterface => is_interface,
    JVM_IsPrimitiveClass => is_primitive,
    JVM_IsHiddenClass => is_hidden,
    JVM_IsRecord => |_: &mut Thread, class: &Class| class.is_record(),
    JVM_GetClassModifiers => modifiers,
    JVM_GetClassAccessFlags => access_flags,
    JVM_InitClassName => name,
    JVM_GetClassInterfaces => interfaces,
    JVM_GetClassSigners => signers,
    JVM_SetClassSigners => set_signers,
    JVM_GetProtectionDomain => protection_domain,
    JVM_GetClassSignature => signature,
    JVM_GetClassAnnotations => annotations,
    JVM_GetClassTypeAnnotations => type_annotations,
    JVM_GetDeclaredClasses => declared_classes,
    JVM_GetDeclaringClass => declaring_class,
    JVM_GetSimpleBinaryName => simple_name,
    JVM_GetEnclosingMethodInfo => enclosing_method,
    JVM_GetNestHost => nest_host,
    JVM_GetNestMembers => nest_members,
    JVM_AreNestMates => are_nestmates,
    JVM_GetPermittedSubclasses => permitted_subclasses,
    JVM_GetClassName => name,
    JVM_GetComponentType => component_type,
    JVM_GetClassFileVersion => class_file_version,
}

java_fields!("java/lang/Class" { NAME = "name" });

fn is_instance(thread: &mut Thread, class: &Class, object: Option<Handle>) -> bool {
    object.is_some_and(|object| Class::of(thread.get(object)).is_subtype_of(class))
}

fn is_array(_: &mut Thread, class: &Class) -> bool {
    class.is_array()
}

fn is_interface(_: &mut Thread, class: &Class) -> bool {
    class.is_interface()
}

fn is_primitive(_: &mut Thread, class: &Class) -> bool {
    class.is_primitive()
}

fn is_hidden(_: &mut Thread, class: &Class) -> bool {
    class.is_hidden()
}

fn modifiers(_: &mut Thread, class: &Class) -> u32 {
    class.modifiers().bits().into()
}

fn access_flags(_: &mut Thread, class: &Class) -> u32 {
    class.access().bits().into()
}

/// The result of `getName`, which the mirror caches.
pub fn name<'s>(thread: &mut Thread<'s>, class: &Class) -> Result<Handle<'s>> {
    if let Some(name) = NAME.get_ref(class.mirror(thread)) {
        return Ok(thread.root(name));
    }
    let mut text: Vec<_> = class.name().iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
    if let Some(suffix) = text.iter().rposition(|&byte| byte == b'+').filter(|_| class.element_class().is_hidden()) {
        text[suffix] = b'/';
    }
    let name = string::intern_mutf8(thread, &text)?;
    NAME.set_ref(class.mirror(thread), thread.get(name));
    Ok(name)
}

fn interfaces<'s>(thread: &mut Thread<'s>, class: &Class) -> Result<Handle<'s>> {
    class_array(thread, class.interfaces(), |_, &interface| Ok(interface))
}

fn signers<'s>(thread: &mut Thread<'s>, class: &Class) -> Result<Option<Handle<'s>>> {
    let signers = thread.root_nullable(class.mirror(thread).get_ref(class::offsets().class_signers));
    signers.map(|signers| thread.duplicate(signers)).transpose()
}

fn set_signers(thread: &mut Thread, class: &Class, signers: Option<Handle>) {
    if class.file().is_some() {
        class.mirror(thread).set_ref(class::offsets().class_signers, thread.get_nullable(signers));
    }
}

pub fn protection_domain<'s>(thread: &mut Thread<'s>, class: &Class) -> Option<Handle<'s>> {
    thread.root_nullable(class.mirror(thread).get_ref(class::offsets().class_protection_domain))
}

fn signature<'s>(thread: &mut Thread<'s>, class: &Class) -> Result<Option<Handle<'s>>> {
    optional_string(thread, class.hold_latest(thread).file().and_then(|file| file.attributes().signature()))
}

fn annotations<'s>(thread: &mut Thread<'s>, class: &Class) -> Result<Option<Handle<'s>>> {
    let owner = class.hold_latest(thread);
    let bytes = owner.file().and_then(|file| file.attributes().annotations());
    annotations::raw(thread, owner, AnnotationForm::Declaration, bytes)
}

fn type_annotations<'s>(thread: &mut Thread<'s>, class: &Class) -> Result<Option<Handle<'s>>> {
    let owner = class.hold_latest(thread);
    let bytes = owner.file().and_then(|file| file.attributes().type_annotations());
    annotations::raw(thread, owner, AnnotationForm::Types, bytes)
}

/// Whether the Class constant at `index` of `holder` is `class`. Loads nothing that has another name.
fn names(thread: &mut Thread, holder: Revision, index: PoolIndex, class: &Class) -> Result<bool> {
    let is_named_so = holder.file().is_some_and(|file| file.class_name(index) == class.name());
    Ok(is_named_so && holder.resolve_class(thread, index)? == class)
}

/// Checks that `outer` lists `inner` in its InnerClasses attribute, as `inner` claims.
fn check_nested(thread: &mut Thread, outer: &Class, inner: &Class, is_member: bool) -> Result<()> {
    let holder = outer.hold_latest(thread);
    // The name is the quickest test, and rules out all entries but one.
    let is_named = |entry: &InnerClass| holder.file().is_some_and(|file| file.class_name(entry.inner) == inner.name());
    for entry in holder.file().into_iter().flat_map(ClassFile::inner_classes).filter(is_named) {
        let outer_agrees = match entry.outer {
            Some(index) => is_member && names(thread, holder, index, outer)?,
            None => !is_member,
        };
        if outer_agrees && names(thread, holder, entry.inner, inner)? {
            return Ok(());
        }
    }
    let message = format!("{outer} and {inner} disagree on InnerClasses attribute");
    Err(thread.throw(Exception::IncompatibleClassChangeError, message))
}

fn declared_classes<'s>(thread: &mut Thread<'s>, class: &Class) -> Result<Handle<'s>> {
    let (holder, mut members) = (class.hold_latest(thread), Vec::new());
    for entry in holder.file().into_iter().flat_map(ClassFile::inner_classes) {
        if entry.outer.map_or(Ok(false), |outer| names(thread, holder, outer, class))? {
            members.push(entry.inner);
        }
    }
    class_array(thread, members, |thread, index| holder.resolve_class(thread, index))
}

fn declaring_class<'s>(thread: &mut Thread<'s>, class: &Class) -> Result<Option<&'s Class>> {
    let owner = class.hold_latest(thread);
    let Some((file, entry)) = owner.file().and_then(|file| Some((file, file.own_entry()?))) else { return Ok(None) };
    let Some(index) = entry.outer.or_else(|| Some(file.enclosing_method()?.class)) else { return Ok(None) };
    let outer = owner.resolve_class(thread, index)?;
    check_nested(thread, outer, class, entry.outer.is_some())?;
    Ok(entry.outer.map(|_| outer))
}

fn simple_name<'s>(thread: &mut Thread<'s>, class: &Class) -> Result<Option<Handle<'s>>> {
    let name = class.hold_latest(thread).file().and_then(ClassFile::own_entry).and_then(|entry| entry.simple_name);
    name.map(|name| string::intern_mutf8(thread, name)).transpose()
}

/// The enclosing class, and the name and descriptor of the enclosing method.
fn enclosing_method<'s>(thread: &mut Thread<'s>, class: &Class) -> Result<Option<Handle<'s>>> {
    let owner = class.hold_latest(thread);
    let Some(enclosing) = owner.file().and_then(ClassFile::enclosing_method) else { return Ok(None) };
    let outer = owner.resolve_class(thread, enclosing.class)?;
    let (name, descriptor) = enclosing.method.unzip();
    let parts =
        [Some(objects::mirror(thread, outer)), optional_string(thread, name)?, optional_string(thread, descriptor)?];
    objects::object_array(thread, class::well_known().object, &parts).map(Some)
}

/// Those of the Class constants that resolve. Only a failure of the VM itself is passed on.
fn resolvable<'c>(
    thread: &mut Thread,
    holder: Revision<'c>,
    indices: impl Iterator<Item = PoolIndex>,
) -> Result<Vec<&'c Class>> {
    let vm_error = class::boot_class(thread, "java/lang/VirtualMachineError")?;
    let mut classes = Vec::new();
    for index in indices {
        match holder.resolve_class(thread, index) {
            Ok(resolved) => classes.push(resolved),
            Err(Thrown) if thread.pending_exception().is_some_and(|error| Class::of(error).is_subtype_of(vm_error)) => {
                return Err(Thrown);
            }
            Err(thrown) => _ = thread.catch(thrown),
        }
    }
    Ok(classes)
}

fn nest_members<'s>(thread: &mut Thread<'s>, class: &Class) -> Result<Handle<'s>> {
    let host = class.nest_host(thread)?;
    let mut members = vec![host];
    for member in resolvable(thread, host.original(), host.file().into_iter().flat_map(ClassFile::nest_members))? {
        if member.nest_host(thread)? == host {
            members.push(member);
        }
    }
    class_array(thread, members, |_, member| Ok(member))
}

fn are_nestmates(thread: &mut Thread, one: &Class, other: &Class) -> Result<bool> {
    Ok(one.nest_host(thread)? == other.nest_host(thread)?)
}

fn permitted_subclasses<'s>(thread: &mut Thread<'s>, class: &Class) -> Result<Option<Handle<'s>>> {
    let Some(indices) = class.file().and_then(ClassFile::permitted_subclasses) else { return Ok(None) };
    let subclasses = resolvable(thread, class.original(), indices)?;
    class_array(thread, subclasses.into_iter().filter(|class| !class.is_array()).collect::<Vec<_>>(), |_, class| {
        Ok(class)
    })
    .map(Some)
}

fn component_type<'c>(_: &mut Thread, class: &'c Class) -> Option<&'c Class> {
    class.component_class()
}

/// The minor version in the upper half. A primitive type has the JDK's own version.
fn class_file_version(_: &mut Thread, class: &Class) -> i32 {
    let version = class.file().or(class::well_known().object.file()).map(|file| file.version());
    version.map_or(0, |version| i32::from(version.minor) << 16 | i32::from(version.major))
}

fn superclass<'s>(_: &mut Thread<'s>, class: &'s Class) -> Option<&'s Class> {
    class.superclass().filter(|_| !class.is_interface())
}

fn nest_host<'s>(thread: &mut Thread<'s>, class: &'s Class) -> Result<&'s Class> {
    class.nest_host(thread)
}
