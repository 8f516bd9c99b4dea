//! Loaders, linking, method tables, resolution, initialisation and modules.
//!
//! Classes, methods and fields are `&'static` by convention: they last while the class's mirror is reachable.

// The contract with the engines and natives. Its parts move to files of their own as they are written.

use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use crate::classfile::{AccessFlags, BasicType, ClassFile, MemberAnnotations, MethodInfo, PoolIndex};
use crate::heap::{FieldOffset, Ref, RootCell, Shape};
use crate::hooks::MethodCode;
use crate::thread::{Exception, Handle, Result, Thread, Thrown};

pub const DISPLAY_DEPTH: usize = 8;

/// Lies in the class space, followed at `Class::VTABLE_OFFSET` by its vtable of 32-bit method addresses.
#[repr(C, align(64))]
pub struct Class {
    pub shape: Shape,
    /// Addresses of the superclasses by depth, this class included, then zeros. `Object` has depth 0; `Object[]` has
    /// depth 1 and is in the display of every array of references.
    pub display: [u32; DISPLAY_DEPTH],
    /// Address of an array's component class, or zero.
    pub component: u32,
    /// `secondary_mask + 2` class addresses: every superinterface (an interface's own too), and superclasses too deep
    /// for the display. `T` is at `T.hash & secondary_mask` or the entry after it, if anywhere.
    pub secondary_mask: u32,
    pub secondary: *const u32,
    /// Interface dispatch, filled on demand: `table << 16 | mask`. Entry `resolved.hash & mask` is the first probe, a
    /// u64 `selected << 32 | resolved` of method addresses. Never null, even when empty. A replaced table lasts as
    /// long as the class.
    pub itable: AtomicU64,
    pub hash: u32,
    /// Holds the `java.lang.Class`.
    pub mirror_cell: RootCell,
}

// SAFETY: the tables that a class points to are immutable or atomic.
unsafe impl Sync for Class {}

/// How compiled code tests for subtypes of a class.
pub enum SubtypeTest {
    /// `display[depth] == class`.
    Display(usize),
    /// Two probes of `secondary`.
    Secondary,
    /// An array type other than `Object[]`: call `is_subtype_of`.
    Array,
}

impl Class {
    pub const VTABLE_OFFSET: usize = size_of::<Class>();

    #[inline(always)]
    pub fn of(object: Ref<'_>) -> &'static Class {
        // SAFETY: every shape in a header is the start of a class.
        unsafe { &*(object.shape() as *const Shape).cast() }
    }
    #[inline(always)]
    pub fn address(&self) -> u32 { self as *const Class as usize as u32 }
    /// # Safety
    /// `address` is that of a loaded class.
    #[inline(always)]
    pub unsafe fn from_address(address: u32) -> &'static Class {
        // SAFETY: the caller's promise.
        unsafe { &*(address as usize as *const Class) }
    }
    pub fn from_mirror(_mirror: Ref<'_>) -> &'static Class { todo!() }
    pub fn mirror<'t>(&self, _thread: &'t Thread) -> Ref<'t> { todo!() }
    /// The internal name: `java/lang/String`, `[I`, `int`.
    pub fn name(&self) -> &[u8] { todo!() }
    /// As `Class.getName`.
    pub fn java_name(&self) -> String { todo!() }
    /// None for arrays and primitive types.
    pub fn file(&self) -> Option<&ClassFile> { todo!() }
    pub fn superclass(&self) -> Option<&'static Class> { todo!() }
    pub fn component_class(&self) -> Option<&'static Class> { todo!() }
    /// `Reference` unless this is a primitive type.
    pub fn basic_type(&self) -> BasicType { todo!() }
    pub fn access(&self) -> AccessFlags { todo!() }
    pub fn is_interface(&self) -> bool { todo!() }
    pub fn is_hidden(&self) -> bool { todo!() }
    pub fn is_record(&self) -> bool { todo!() }
    pub fn is_boot(&self) -> bool { todo!() }
    /// Whether an object of a subtype always has exactly this class: a final class, or an array of one or of a primitive.
    pub fn is_exact(&self) -> bool { todo!() }
    /// Whether it overrides `finalize` with a method that is not empty.
    pub fn has_finalizer(&self) -> bool { todo!() }
    /// False once a full collection has found it dead.
    pub fn is_alive(&self) -> bool { todo!() }
    pub fn methods(&self) -> &'static [Method] { todo!() }
    pub fn fields(&self) -> &'static [Field] { todo!() }
    pub fn declared_method(&self, _name: &[u8], _descriptor: &[u8]) -> Option<&'static Method> { todo!() }
    pub fn declared_field(&self, _name: &[u8], _descriptor: &[u8]) -> Option<&'static Field> { todo!() }
    #[inline]
    pub fn is_subtype_of(&self, _other: &Class) -> bool { todo!() }
    pub fn subtype_test(&self) -> SubtypeTest { todo!() }
    #[inline(always)]
    pub fn vtable_entry(&self, _index: VtableIndex) -> &'static Method { todo!() }
    /// The method that an interface call selects, if the itable has it yet.
    #[inline]
    pub fn itable_entry(&self, _resolved: &Method) -> Option<&'static Method> { todo!() }
    /// JVMS 5.4.6, with no side effect that Java can see. None where the call would throw.
    pub fn try_select(&'static self, _resolved: &'static Method) -> Option<&'static Method> { todo!() }
    /// Fully initialised.
    #[inline]
    pub fn is_initialized(&self) -> bool { todo!() }
    /// Links and initialises (JVMS 5.5). Returns at once if this thread is already doing so.
    pub fn initialize(&'static self, _thread: &mut Thread) -> Result<()> { todo!() }
    pub fn array_class(&'static self, _thread: &mut Thread) -> Result<&'static Class> { todo!() }
    /// The array class, if it exists yet.
    pub fn existing_array_class(&self) -> Option<&'static Class> { todo!() }
    pub fn primitive(_basic_type: BasicType) -> &'static Class { todo!() }
    /// Exists from boot on.
    pub fn primitive_array(_element: BasicType) -> &'static Class { todo!() }
    /// A cell that keeps `object` alive for as long as this class is.
    pub fn keep(&self, _object: Option<Ref<'_>>) -> RootCell { todo!() }

    // Resolution of this class's constant pool (JVMS 5.4.3): cached, with access checks, and failures that stick.
    pub fn resolve_class(&'static self, _thread: &mut Thread, _index: PoolIndex) -> Result<&'static Class> { todo!() }
    /// The class, if the entry is resolved already.
    pub fn resolved_class(&self, _index: PoolIndex) -> Option<&'static Class> { todo!() }
    /// With every linking check of the instruction. `from` is the method that holds it.
    pub fn resolve_field_access(_thread: &mut Thread, _from: &'static Method, _index: PoolIndex, _is_static: bool, _is_put: bool) -> Result<&'static Field> { todo!() }
    /// With every linking check of the instruction. Initialises nothing.
    pub fn resolve_call(&'static self, _thread: &mut Thread, _index: PoolIndex, _kind: crate::classfile::InvokeKind) -> Result<CallTarget> { todo!() }
    /// Links the `invokedynamic` at `bci` of `from`. Racing threads get one outcome, and a failure sticks.
    pub fn resolve_call_site(_thread: &mut Thread, _from: &'static Method, _bci: crate::classfile::Bci, _index: PoolIndex) -> Result<CallTarget> { todo!() }
    /// A String, Class, MethodType, MethodHandle or dynamic constant. A primitive dynamic constant comes unboxed.
    pub fn resolve_constant(&'static self, _thread: &mut Thread, _index: PoolIndex) -> Result<ResolvedConstant> { todo!() }
}

#[derive(Clone, Copy)]
pub enum ResolvedConstant {
    Object(RootCell),
    Raw(u64),
}

#[derive(Clone, Copy)]
pub enum CallTarget {
    /// Static, special, private or final: no selection.
    Direct(&'static Method),
    /// By the method's vtable index.
    Virtual(&'static Method),
    /// By itable, through `select_method`. Also an `invokevirtual` that resolved to an interface's method.
    Interface(&'static Method),
    /// `invokedynamic`, or a signature-polymorphic call that the JDK linked: a static method that takes the call's
    /// arguments (receiver included) and then the appendix, if there is one.
    Adapter(&'static Method, Option<RootCell>),
}

/// JVMS 5.4.6, with its errors, for a receiver of class `receiver`. Fills the itable.
pub fn select_method(_thread: &mut Thread, _receiver: &'static Class, _resolved: &'static Method) -> Result<&'static Method> { todo!() }

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VtableIndex(pub u32);

/// The signature-polymorphic methods that the engines implement. There is one `Method` per erased descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linker { InvokeBasic, ToStatic, ToSpecial, ToVirtual, ToInterface }

/// Lies in the class space.
#[repr(C)]
pub struct Method {
    pub code: MethodCode,
    pub class: &'static Class,
    pub vtable_index: VtableIndex,
    pub hash: u32,
    /// The bound native function, in a form private to its binder. Zero until bound.
    pub native: AtomicUsize,
    /// Parameters with the receiver, one for each whatever its size.
    pub argument_count: u16,
    pub access: AccessFlags,
    pub linker: Option<Linker>,
    pub overridden: AtomicU32,
}

impl Method {
    #[inline(always)]
    pub fn address(&self) -> u32 { self as *const Method as usize as u32 }
    /// # Safety
    /// `address` is that of a method of a loaded class.
    #[inline(always)]
    pub unsafe fn from_address(address: u32) -> &'static Method {
        // SAFETY: the caller's promise.
        unsafe { &*(address as usize as *const Method) }
    }
    pub fn name(&self) -> &'static [u8] { todo!() }
    pub fn descriptor(&self) -> &'static [u8] { todo!() }
    /// None for a linker.
    pub fn info(&self) -> Option<&'static MethodInfo> { todo!() }
    pub fn return_type(&self) -> BasicType { todo!() }
    pub fn is_static(&self) -> bool { todo!() }
    pub fn is_native(&self) -> bool { todo!() }
    pub fn is_abstract(&self) -> bool { todo!() }
    /// Empty unless the boot or platform loader defined the class.
    pub fn annotations(&self) -> MemberAnnotations { todo!() }
    /// Whether a loaded class overrides it. Set before that class can have instances, and followed by a call of
    /// `hooks::method_overridden` if `watch_overrides` was called.
    pub fn is_overridden(&self) -> bool { todo!() }
    /// Asks to be told of the first override. False if there is one already.
    pub fn watch_overrides(&self) -> bool { todo!() }
}

pub struct Field {
    pub class: &'static Class,
    /// In the instance, or in the mirror if static.
    pub offset: FieldOffset,
    pub basic_type: BasicType,
    pub access: AccessFlags,
}

impl Field {
    pub fn name(&self) -> &'static [u8] { todo!() }
    pub fn descriptor(&self) -> &'static [u8] { todo!() }
    pub fn annotations(&self) -> MemberAnnotations { todo!() }
}

/// Makes an exception through its constructor and leaves it pending. If that fails, the failure is left instead.
pub fn throw_new(_thread: &mut Thread, _exception: Exception, _message: Option<&str>) -> Thrown { todo!() }

/// As `new` on an initialised class, which must be neither abstract nor an interface.
pub fn new_instance(_thread: &mut Thread, _class: &'static Class) -> Result<Handle> { todo!() }

/// Calls `Finalizer.register`. The engines do so at the end of `Object.<init>`'s invocation.
pub fn register_finalizer(_thread: &mut Thread, _object: Handle) -> Result<()> { todo!() }

/// As `multianewarray`.
pub fn new_multi_array(_thread: &mut Thread, _class: &'static Class, _lengths: &[i32]) -> Result<Handle> { todo!() }

/// HotSpot's text for a failed cast, with modules and loaders.
pub fn class_cast_message(_thread: &Thread, _from: &Class, _to: &Class) -> String { todo!() }

/// `System.arraycopy`, with all of its exceptions.
pub fn array_copy(_thread: &mut Thread, _source: Option<Handle>, _from: i32, _target: Option<Handle>, _to: i32, _count: i32) -> Result<()> { todo!() }

/// Classes and field offsets that the VM relies on. Set before any Java code runs.
pub struct WellKnown {
    pub object: &'static Class,
    pub object_array: &'static Class,
    pub class: &'static Class,
    pub string: &'static Class,
    pub throwable: &'static Class,
}

pub fn well_known() -> &'static WellKnown { todo!() }

/// Set when `MethodHandle` is loaded.
pub struct InvokeOffsets {
    /// `MethodHandle.form`.
    pub form: FieldOffset,
    /// `LambdaForm.vmentry`.
    pub vmentry: FieldOffset,
    /// Injected into `MemberName`: the 32-bit address of the resolved method.
    pub vmtarget: FieldOffset,
}

#[inline]
pub fn invoke_offsets() -> &'static InvokeOffsets { todo!() }
