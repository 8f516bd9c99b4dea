//! The private names of the JDK that this module relies on, which may differ between releases.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use super::{Class, Field, Loader, boot_class, call_static};
use crate::classfile::BasicType;
use crate::heap::{FieldOffset, ReferenceStrength, ShapeKind};
use crate::thread::{Exception, Result, Thread, Value};

pub const CLASS: &[u8] = b"java/lang/Class";
pub const METHOD_HANDLE: &[u8] = b"java/lang/invoke/MethodHandle";
pub const VAR_HANDLE: &[u8] = b"java/lang/invoke/VarHandle";
const CLASS_LOADER: &[u8] = b"java/lang/ClassLoader";
const MEMBER_NAME: &[u8] = b"java/lang/invoke/MemberName";
const MODULE: &[u8] = b"java/lang/Module";

pub const PLATFORM_LOADER: &[u8] = b"jdk/internal/loader/ClassLoaders$PlatformClassLoader";
pub const APPLICATION_LOADER: &[u8] = b"jdk/internal/loader/ClassLoaders$AppClassLoader";
/// Defines the accessors that core reflection generates.
pub const REFLECTION_LOADER: &[u8] = b"jdk/internal/reflect/DelegatingClassLoader";
/// The base class of those accessors.
pub const REFLECTION_ACCESSOR: &[u8] = b"jdk/internal/reflect/MagicAccessorImpl";

/// The boot classes at which the collector's treatment of instances changes.
pub fn shape_kind(class_name: &[u8]) -> Option<ShapeKind> {
    Some(match class_name {
        CLASS => ShapeKind::Mirror,
        CLASS_LOADER => ShapeKind::Loader,
        b"java/lang/ref/Reference" | b"java/lang/ref/WeakReference" => ShapeKind::Reference(ReferenceStrength::Weak),
        b"java/lang/ref/SoftReference" => ShapeKind::Reference(ReferenceStrength::Soft),
        b"java/lang/ref/FinalReference" => ShapeKind::Reference(ReferenceStrength::Final),
        b"java/lang/ref/PhantomReference" => ShapeKind::Reference(ReferenceStrength::Phantom),
        _ => return None,
    })
}

/// An instance field that the VM adds to a boot class. Reflection does not see it.
pub struct Injected {
    class_name: &'static [u8],
    pub basic_type: BasicType,
    offset: AtomicU32,
}

impl Injected {
    const fn new(class_name: &'static [u8], basic_type: BasicType) -> Injected {
        Injected { class_name, basic_type, offset: AtomicU32::new(0) }
    }

    pub fn fields_of(class_name: &[u8]) -> impl Iterator<Item = &'static Injected> {
        [&PROTECTION_DOMAIN, &SIGNERS, &LOADER_ID, &MODULE_RECORD, &VM_TARGET, &VM_INDEX]
            .into_iter()
            .filter(move |field| field.class_name == class_name)
    }

    pub fn place(&self, offset: FieldOffset) {
        self.offset.store(offset.0, Ordering::Relaxed);
    }

    fn offset(&self) -> FieldOffset {
        FieldOffset(self.offset.load(Ordering::Relaxed))
    }
}

static PROTECTION_DOMAIN: Injected = Injected::new(CLASS, BasicType::Reference);
static SIGNERS: Injected = Injected::new(CLASS, BasicType::Reference);
static LOADER_ID: Injected = Injected::new(CLASS_LOADER, BasicType::Long);
static MODULE_RECORD: Injected = Injected::new(MODULE, BasicType::Long);
static VM_TARGET: Injected = Injected::new(MEMBER_NAME, BasicType::Int);
static VM_INDEX: Injected = Injected::new(MEMBER_NAME, BasicType::Int);

/// Where the fields that the VM reads and writes lie.
pub struct Offsets {
    pub string_value: FieldOffset,
    pub string_coder: FieldOffset,
    pub class_loader: FieldOffset,
    pub class_module: FieldOffset,
    pub class_component: FieldOffset,
    pub class_data: FieldOffset,
    /// Injected.
    pub class_protection_domain: FieldOffset,
    /// Injected.
    pub class_signers: FieldOffset,
    pub throwable_message: FieldOffset,
    pub throwable_cause: FieldOffset,
    pub(super) loader_id: FieldOffset,
    pub(super) loader_name_and_id: FieldOffset,
    pub(super) loader_lock_map: FieldOffset,
    pub(super) loader_unnamed_module: FieldOffset,
    pub(super) module_record: FieldOffset,
    pub(super) module_name: FieldOffset,
    pub(super) module_loader: FieldOffset,
    invoke: InvokeOffsets,
}

/// The path from a method handle to the method that it runs.
pub struct InvokeOffsets {
    /// `MethodHandle.form`.
    pub form: FieldOffset,
    /// `LambdaForm.vmentry`.
    pub vmentry: FieldOffset,
    /// Injected into `MemberName`: the 32-bit address of the resolved method.
    pub vmtarget: FieldOffset,
    /// Injected into `MemberName`: a 32-bit vtable index or field offset.
    pub vmindex: FieldOffset,
}

static OFFSETS: OnceLock<Offsets> = OnceLock::new();

#[inline]
pub fn offsets() -> &'static Offsets {
    OFFSETS.get().expect("the core classes are not loaded")
}

#[inline]
pub fn invoke_offsets() -> &'static InvokeOffsets {
    &offsets().invoke
}

/// Loads the classes that [`Offsets`] describes.
pub fn find_offsets(thread: &mut Thread) -> Result<()> {
    let mut offset = |class_name: &[u8], name: &str| {
        let class = Loader::boot().load_class(thread, class_name)?;
        class.field_offset(name).ok_or_else(|| thread.throw(Exception::NoSuchFieldError, format!("{class}.{name}")))
    };
    // An injected field has an offset once its class is loaded, so each comes after a declared field of that class.
    let found = Offsets {
        string_value: offset(b"java/lang/String", "value")?,
        string_coder: offset(b"java/lang/String", "coder")?,
        class_loader: offset(CLASS, "classLoader")?,
        class_module: offset(CLASS, "module")?,
        class_component: offset(CLASS, "componentType")?,
        class_data: offset(CLASS, "classData")?,
        class_protection_domain: PROTECTION_DOMAIN.offset(),
        class_signers: SIGNERS.offset(),
        throwable_message: offset(b"java/lang/Throwable", "detailMessage")?,
        throwable_cause: offset(b"java/lang/Throwable", "cause")?,
        loader_name_and_id: offset(CLASS_LOADER, "nameAndId")?,
        loader_lock_map: offset(CLASS_LOADER, "parallelLockMap")?,
        loader_unnamed_module: offset(CLASS_LOADER, "unnamedModule")?,
        loader_id: LOADER_ID.offset(),
        module_name: offset(MODULE, "name")?,
        module_loader: offset(MODULE, "loader")?,
        module_record: MODULE_RECORD.offset(),
        invoke: InvokeOffsets {
            form: offset(METHOD_HANDLE, "form")?,
            vmentry: offset(b"java/lang/invoke/LambdaForm", "vmentry")?,
            vmtarget: offset(MEMBER_NAME, "clazz").map(|_| VM_TARGET.offset())?,
            vmindex: VM_INDEX.offset(),
        },
    };
    OFFSETS.get_or_init(|| found);
    Ok(())
}

/// Whether `System.security` is set. A release without that field has no security manager.
pub fn has_security_manager(thread: &Thread) -> bool {
    static FIELD: OnceLock<Option<&Field>> = OnceLock::new();
    let field = FIELD.get_or_init(|| Loader::boot().find_loaded(b"java/lang/System")?.field_named("security"));
    field.is_some_and(|field| field.class.mirror(thread).get_ref(field.offset).is_some())
}

/// `ClassLoader.checkPackageAccess`, given the loader, the class and the protection domain.
pub fn check_package_access(thread: &mut Thread, arguments: [Value; 3]) -> Result<()> {
    let descriptor = b"(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V";
    // A subclass must not be able to answer in its place.
    let method = boot_class(thread, CLASS_LOADER)?.declared_method(b"checkPackageAccess", descriptor);
    method.map_or(Ok(()), |method| crate::hooks::call(thread, method, &arguments).map(drop))
}

pub fn register_finalizer(thread: &mut Thread, object: Value) -> Result<()> {
    let finalizer = boot_class(thread, "java/lang/ref/Finalizer")?;
    call_static(thread, finalizer, "register", "(Ljava/lang/Object;)V", &[object]).map(drop)
}

/// The methods of `MethodHandleNatives` through which the JDK links for the VM.
#[derive(Clone, Copy)]
pub enum Upcall {
    /// Return type, parameter types.
    FindMethodHandleType,
    /// Caller, reference kind, class, name, type.
    LinkMethodHandleConstant,
    /// Caller, reference kind, class, name, type, array for the appendix.
    LinkMethod,
    /// Caller, pool index, bootstrap method, name, type, static arguments.
    LinkDynamicConstant,
    /// Caller, pool index, bootstrap method, name, type, static arguments, array for the appendix.
    LinkCallSite,
}

impl Upcall {
    pub fn call(self, thread: &mut Thread, arguments: &[Value]) -> Result<Value> {
        let name: &[u8] = match self {
            Upcall::FindMethodHandleType => b"findMethodHandleType",
            Upcall::LinkMethodHandleConstant => b"linkMethodHandleConstant",
            Upcall::LinkMethod => b"linkMethod",
            Upcall::LinkDynamicConstant => b"linkDynamicConstant",
            Upcall::LinkCallSite => b"linkCallSite",
        };
        let natives: &Class = boot_class(thread, "java/lang/invoke/MethodHandleNatives")?;
        natives.initialize(thread)?;
        match natives.methods().iter().find(|method| method.name() == name) {
            Some(method) if usize::from(method.argument_count) == arguments.len() => {
                crate::hooks::call(thread, method, arguments)
            }
            // Releases after 17 take no pool index.
            Some(method) if usize::from(method.argument_count) + 1 == arguments.len() => {
                crate::hooks::call(thread, method, &[&arguments[..1], &arguments[2..]].concat())
            }
            _ => Err(thread.throw(Exception::NoSuchMethodError, String::from_utf8_lossy(name))),
        }
    }
}

/// The offset of `Thread.name`, given any subclass.
pub fn thread_name(class: &'static Class) -> Option<FieldOffset> {
    class.lineage().find(|class| class.is_boot() && class.name() == b"java/lang/Thread")?.field_offset("name")
}
