//! A loaded class, interface, array type or primitive type.

use std::fmt;
use std::mem::size_of;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use bitflags::bitflags;
use hashbrown::HashMap;
use parking_lot::Mutex;

use super::layout::{InstanceLayout, StaticLayout};
use super::lookup::MemberTable;
use super::module::Package;
use super::outcome::{Outcome, Site};
use super::revision::{LaterConstant, Redefinitions};
use super::supertypes::{DISPLAY_DEPTH, SubtypeTest, Supertypes};
use super::{Field, Kept, Loader, Method, Module, RevisionId};
use crate::classfile::{AccessFlags, BasicType, ClassFile, bytecode, descriptor};
use crate::heap::{Ref, RootCell, Shape};
use crate::sync::initialization::{Progress, State};
use crate::thread::{Handle, Thread};

bitflags! {
    #[derive(Clone, Copy, Default)]
    pub(in crate::class) struct Traits: u8 {
        const HIDDEN = 1 << 0;
        const FINALIZER = 1 << 1;
        /// An accessor that core reflection generated: neither verified nor subject to access checks.
        const REFLECTION_ACCESSOR = 1 << 2;
        /// An interface that declares an instance method with a body.
        const DEFAULT_METHODS = 1 << 3;
        /// A hidden class from before JDK 15, which acts as its host.
        const ANONYMOUS = 1 << 4;
        /// The VM vouches for its code.
        const TRUSTED = 1 << 5;
        /// The base class of Flight Recorder's events, or a subclass.
        const EVENT = 1 << 6;
    }
}

/// A run-time class. It lies in the class space, followed at `Class::VTABLE_OFFSET` by its vtable of 32-bit method
/// addresses, and then by its methods and fields.
#[repr(C, align(64))]
pub struct Class {
    pub shape: Shape,
    /// Addresses of the superclasses by depth, this class included, then zeros. `Object` has depth 0; `Object[]` has
    /// depth 1 and is in the display of every array of references.
    pub display: [u32; DISPLAY_DEPTH],
    /// Where this class is in the displays of its subtypes. Zero, the place of `Object`, if it is in none.
    pub display_index: u8,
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

    pub(in crate::class) test: SubtypeTest,
    pub(in crate::class) traits: Traits,
    pub(super) basic_type: BasicType,
    pub(super) access: AccessFlags,
    /// The length of the longest chain of direct supertypes above this class.
    pub(in crate::class) height: u16,
    pub(in crate::class) vtable_length: u32,
    /// The address of the array class, or zero until that is defined.
    pub(in crate::class) array: AtomicU32,
    /// The address of the nest host, or zero until that is determined.
    pub(in crate::class) nest_host: AtomicU32,
    /// For an interface: see [`Class::sole_implementor`].
    pub(super) implementor: AtomicU32,
    /// Zero until [`Class::modifiers`] is first asked. Then its answer is the low half, and the high half is not zero.
    pub(super) modifiers: AtomicU32,
    pub(in crate::class) instance_layout: InstanceLayout,
    pub(in crate::class) static_layout: StaticLayout,
    pub(super) name: Box<[u8]>,
    pub(super) file: Option<ClassFile>,
    pub(in crate::class) redefinitions: Redefinitions,
    pub(super) loader: Kept<Loader>,
    pub(super) package: Kept<Package>,
    pub(super) superclass: Option<Kept<Class>>,
    pub(super) interfaces: Box<[Kept<Class>]>,
    pub(in crate::class) supertypes: Arc<Supertypes>,
    pub(super) methods: NonNull<[Method]>,
    pub(super) fields: NonNull<[Field]>,
    pub(in crate::class) members: MemberTable,
    /// What each entry of the original constant pool resolved to: the address of a class, method, field or cell, or
    /// zero.
    pub(in crate::class) resolved: OnceLock<Box<[AtomicU32]>>,
    pub(in crate::class) progress: Progress,
    /// Set while the class is only [prepared](crate::class::prepared).
    pub(in crate::class) is_withheld: AtomicBool,
    pub(in crate::class) accrued: Mutex<Accrued>,
    pub(super) assigns_finals_late: OnceLock<bool>,
}

// SAFETY: the tables that a class points to are immutable or atomic.
unsafe impl Sync for Class {}

/// What a class gathers while the program runs.
#[derive(Default)]
pub(in crate::class) struct Accrued {
    /// The cells of the objects that the original revision keeps alive, such as its resolved constants.
    pub cells: Vec<RootCell>,
    /// Linked call sites, and failures of resolution.
    pub outcomes: HashMap<(RevisionId, Site), Outcome>,
    /// Every itable that the class has had. Other threads may still be reading one that was replaced.
    pub itables: Vec<Box<[AtomicU64]>>,
    pub itable_entries: usize,
    /// Methods that no class file declares, each in a block of its own.
    pub made_methods: Vec<Kept<Method>>,
    /// The methods that redefinitions have added, likewise.
    pub added_methods: Vec<Kept<Method>>,
    /// The class file as it was before agents retransformed it, if they did.
    pub untransformed: Option<Box<[u8]>>,
    /// See [`Class::lasting_constant`].
    pub later_constants: Vec<LaterConstant>,
}

impl Class {
    /// For compiled code: the byte and the bit behind `has_finalizer`, and the word behind `existing_array_class`.
    pub const FINALIZER_FLAG: (usize, u8) = (std::mem::offset_of!(Class, traits), Traits::FINALIZER.bits());
    pub const ARRAY_CLASS_OFFSET: usize = std::mem::offset_of!(Class, array);
    /// Likewise for `is_hidden`, `access`, `basic_type`, `modifiers` and `superclass`.
    pub const HIDDEN_FLAG: (usize, u8) = (std::mem::offset_of!(Class, traits), Traits::HIDDEN.bits());
    pub const ACCESS_OFFSET: usize = std::mem::offset_of!(Class, access);
    pub const BASIC_TYPE_OFFSET: usize = std::mem::offset_of!(Class, basic_type);
    pub const MODIFIERS_OFFSET: usize = std::mem::offset_of!(Class, modifiers);
    pub const SUPERCLASS_OFFSET: usize = std::mem::offset_of!(Class, superclass);
    pub const VTABLE_OFFSET: usize = size_of::<Class>();

    /// The class of an object, which lasts as long as the reference. To keep it across a collection, see
    /// [`Class::held`].
    #[inline(always)]
    pub fn of(object: Ref<'_>) -> &Class {
        Class::of_shape(object.shape())
    }

    /// The class of a handle's object, which lasts as long as the handle.
    #[inline]
    pub fn of_handle<'s>(thread: &Thread, object: Handle<'s>) -> &'s Class {
        Class::of_shape(thread.shape_of(object))
    }

    #[inline(always)]
    pub fn of_shape(shape: &Shape) -> &Class {
        // SAFETY: every shape that the heap knows is the start of a class.
        unsafe { Class::from_address(shape as *const Shape as usize as u32) }
    }

    /// Keeps the class from being unloaded until the thread's innermost scope ends.
    #[inline]
    pub fn held<'s>(&self, thread: &Thread<'s>) -> &'s Class {
        if self.shape.unloadable {
            thread.root(self.mirror(thread));
        }
        // SAFETY: the class never dies, or its mirror has just got a handle.
        unsafe { Class::from_address(self.address()) }
    }

    /// This class with a `'static` lifetime, or `None` if it can be unloaded.
    #[inline]
    pub fn permanent(&self) -> Option<&'static Class> {
        // SAFETY: it is never freed.
        (!self.shape.unloadable).then(|| unsafe { Class::from_address(self.address()) })
    }

    /// The class's address, which fits 32 bits because the class space lies below 2 GB.
    #[inline(always)]
    pub fn address(&self) -> u32 {
        self as *const Class as usize as u32
    }

    /// # Safety
    /// `address` is that of a class which is not unloaded during `'c`.
    #[inline(always)]
    pub unsafe fn from_address<'c>(address: u32) -> &'c Class {
        // SAFETY: the caller's promise.
        unsafe { &*(address as usize as *const Class) }
    }

    /// # Safety
    /// As for [`Class::from_address`], unless `address` is zero.
    #[inline(always)]
    pub(in crate::class) unsafe fn in_word<'c>(address: u32) -> Option<&'c Class> {
        // SAFETY: the caller's promise.
        (address != 0).then(|| unsafe { Class::from_address(address) })
    }

    /// The class that a `java.lang.Class` stands for.
    #[inline]
    pub fn from_mirror(mirror: Ref<'_>) -> &Class {
        Class::behind_mirror(mirror).expect("a mirror without a class")
    }

    /// Like [`Class::from_mirror`], but returns `None` for the mirror of a definition that failed.
    #[inline]
    pub(in crate::class) fn behind_mirror(mirror: Ref<'_>) -> Option<&Class> {
        // SAFETY: only `attach_mirror` writes the field, and a class lasts as long as its mirror.
        unsafe { Class::in_word(mirror.mirrored_shape() as u32) }
    }

    /// The host of the nest, if that has been determined.
    pub(in crate::class) fn known_nest_host(&self) -> Option<&Class> {
        // SAFETY: a class keeps its host alive.
        unsafe { Class::in_word(self.nest_host.load(Ordering::Acquire)) }
    }

    /// The `java.lang.Class` that stands for this class.
    #[inline]
    pub fn mirror<'t>(&self, thread: &'t Thread) -> Ref<'t> {
        thread.load(&self.mirror_cell).expect("a class without a mirror")
    }

    /// The internal name: `java/lang/String`, `[I`, `int`. A hidden class's ends in `+0x` and a number.
    #[inline]
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// The name that `Class.getName` returns.
    pub fn java_name(&self) -> String {
        let mut name = descriptor::binary_name(&self.name);
        if self.element_class().is_hidden()
            && let Some(plus) = name.rfind('+')
        {
            name.replace_range(plus..=plus, "/");
        }
        name
    }

    /// The field descriptor of this type, or `V`.
    pub fn descriptor(&self) -> Vec<u8> {
        match self.basic_type {
            BasicType::Reference if self.is_array() => self.name.to_vec(),
            BasicType::Reference => [b"L", self.name(), b";"].concat(),
            primitive => vec![primitive.letter()],
        }
    }

    /// The file with which the class was defined. None for arrays and primitive types. For what a redefinition can
    /// change, see [`Class::latest`].
    #[inline]
    pub fn file(&self) -> Option<&ClassFile> {
        self.file.as_ref()
    }

    #[inline]
    pub(in crate::class) fn package(&self) -> &Package {
        &self.package
    }

    /// The defining loader. An array's is that of its element type.
    #[inline]
    pub fn loader(&self) -> &Loader {
        &self.loader
    }

    pub fn module(&self) -> &Module {
        self.package.module().unwrap_or(self.loader.unnamed_module())
    }

    /// The direct superclass, which is `Object` for an interface or an array.
    #[inline]
    pub fn superclass(&self) -> Option<&Class> {
        self.superclass.as_deref()
    }

    /// This class, and then its superclasses.
    pub fn superclass_chain(&self) -> impl Iterator<Item = &Class> {
        std::iter::successors(Some(self), |class| class.superclass())
    }

    /// The direct superinterfaces.
    pub fn interfaces(&self) -> &[&Class] {
        Kept::as_references(&self.interfaces)
    }

    #[inline]
    pub fn component_class(&self) -> Option<&Class> {
        // SAFETY: an array class keeps its component alive.
        unsafe { Class::in_word(self.component) }
    }

    /// The array class, if it exists yet.
    #[inline]
    pub fn existing_array_class(&self) -> Option<&Class> {
        // SAFETY: a class keeps its array class alive.
        unsafe { Class::in_word(self.array.load(Ordering::Acquire)) }
    }

    /// The innermost component of an array, and any other class itself.
    pub fn element_class(&self) -> &Class {
        self.component_class().map_or(self, |component| component.element_class())
    }

    /// `Reference` unless this is a primitive type.
    #[inline]
    pub fn basic_type(&self) -> BasicType {
        self.basic_type
    }

    /// The flags in the class file's header, not those of an InnerClasses entry.
    #[inline]
    pub fn access(&self) -> AccessFlags {
        self.access
    }

    /// The flags that `Class.getModifiers` returns.
    #[inline]
    pub fn modifiers(&self) -> AccessFlags {
        let mut word = self.modifiers.load(Ordering::Relaxed);
        if word == 0 {
            word = u32::from(self.find_modifiers().bits()) | 1 << u16::BITS;
            self.modifiers.store(word, Ordering::Relaxed);
        }
        AccessFlags::from_bits_retain(word as u16)
    }

    fn find_modifiers(&self) -> AccessFlags {
        let declared = match self.element_class().file() {
            Some(file) => file.own_entry().map_or(file.access(), |entry| entry.access) - AccessFlags::SUPER,
            None => AccessFlags::PUBLIC | AccessFlags::FINAL | AccessFlags::ABSTRACT,
        };
        let visibility = AccessFlags::PUBLIC | AccessFlags::PROTECTED | AccessFlags::PRIVATE;
        if self.is_array() { declared & visibility | AccessFlags::FINAL | AccessFlags::ABSTRACT } else { declared }
    }

    #[inline]
    pub fn is_interface(&self) -> bool {
        self.access.is_interface()
    }

    #[inline]
    pub fn is_array(&self) -> bool {
        self.component != 0
    }

    #[inline]
    pub fn is_primitive(&self) -> bool {
        self.basic_type != BasicType::Reference
    }

    pub fn is_hidden(&self) -> bool {
        self.traits.contains(Traits::HIDDEN)
    }

    /// Whether it is the base class of Flight Recorder's events, or a subclass.
    pub fn is_event(&self) -> bool {
        self.traits.contains(Traits::EVENT)
    }

    /// Whether core reflection generated this class, or it is a base of those that it generates.
    pub fn is_reflection_accessor(&self) -> bool {
        self.traits.contains(Traits::REFLECTION_ACCESSOR)
    }

    /// Whether the JDK generated this class to do what bytecode may not, so that neither its code nor its access is
    /// checked.
    pub(in crate::class) fn is_unchecked(&self) -> bool {
        self.traits.intersects(Traits::REFLECTION_ACCESSOR | Traits::ANONYMOUS)
    }

    pub fn is_record(&self) -> bool {
        self.access.is_final()
            && self.superclass().is_some_and(|parent| parent.is_boot() && parent.name() == b"java/lang/Record")
            && self.file().is_some_and(|file| file.record_components().is_some())
    }

    #[inline]
    pub fn is_boot(&self) -> bool {
        self.loader.is_boot()
    }

    /// Whether an object of a subtype always has exactly this class: a final class, or an array of one or of a
    /// primitive.
    pub fn is_exact(&self) -> bool {
        self.element_class().access.is_final()
    }

    /// Whether a method other than `<clinit>` assigns a static final field, as class files before version 53 may.
    pub fn assigns_finals_late(&self) -> bool {
        let Some(file) = self.file().filter(|file| file.version().major < 53) else { return false };
        let is_final = |name| self.fields().iter().any(|field| field.access.is_final() && field.name() == name);
        let assigns = |code: crate::classfile::Code<'_>| {
            bytecode::instructions(code.bytecode).any(|(_, instruction)| match instruction {
                Ok(bytecode::Instruction::PutStatic(index)) => {
                    file.pool().member_ref(index).is_some_and(|it| is_final(it.name))
                }
                _ => false,
            })
        };
        let methods = self.methods().iter().filter(|method| method.name() != b"<clinit>");
        *self.assigns_finals_late.get_or_init(|| methods.filter_map(|method| method.info()?.code()).any(assigns))
    }

    /// Whether it overrides `finalize` with a method that is not empty.
    #[inline]
    pub fn has_finalizer(&self) -> bool {
        self.traits.contains(Traits::FINALIZER)
    }

    /// False once a marking has found it dead.
    pub fn is_alive(&self) -> bool {
        !self.shape.unloadable || self.mirror_cell.load() != 0
    }

    /// The declared methods, in the order of the class file.
    #[inline]
    pub fn methods(&self) -> &[Method] {
        // SAFETY: the methods lie in this class's block.
        unsafe { self.methods.as_ref() }
    }

    /// The declared fields, in the order of the class file. Injected fields are not among them.
    #[inline]
    pub fn fields(&self) -> &[Field] {
        // SAFETY: the fields lie in this class's block.
        unsafe { self.fields.as_ref() }
    }

    #[inline]
    pub(in crate::class) fn is_published(&self) -> bool {
        !self.is_withheld.load(Ordering::Acquire)
    }

    #[inline]
    pub(in crate::class) fn has_reached(&self, state: State) -> bool {
        self.progress.has_reached(state)
    }
}

impl PartialEq for Class {
    #[inline(always)]
    fn eq(&self, other: &Class) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Class {}

impl std::hash::Hash for Class {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u32(self.address());
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.java_name())
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
