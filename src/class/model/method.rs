//! A method of a loaded class.

use std::fmt;
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicUsize, Ordering};

use super::added_method::AddedMethod;
use super::space::{Block, Demand};
use super::{Class, Kept, Linker, VtableIndex, space};
use crate::class::events;
use crate::classfile::{AccessFlags, BasicType, MethodInfo, VmAnnotations, descriptor, mutf8};
use crate::hooks::MethodCode;
use crate::thread::{StoppedWorld, Thread};

const OVERRIDDEN: u32 = 1;
const WATCHED: u32 = 2;
/// The method was native, and the latest revision has bytecode for it.
const WRAPPED: u32 = 4;
const INSTRUMENTED: u32 = 8;
/// The space for a method that no class file declares, and that so needs a block of its own.
const OWN_BLOCK: Demand = Demand { size: size_of::<Method>(), elsewhere: 0, is_exempt: false };

/// A declared method, a linker or a stand-in. It lies in the class space.
#[repr(C)]
pub struct Method {
    pub code: MethodCode,
    class: Kept<Class>,
    /// [`VtableIndex::NONE`] unless a call may have to select.
    pub vtable_index: VtableIndex,
    /// Consecutive within a class, so that one interface's methods never collide in an itable.
    pub hash: u32,
    /// The bound native function, in a form private to its binder. Zero until bound.
    pub native: AtomicUsize,
    /// The number of parameters, the receiver included. A `long` or a `double` counts as one.
    pub argument_count: u16,
    pub access: AccessFlags,
    pub linker: Option<Linker>,
    return_type: BasicType,
    /// The row of the compiler's intrinsics that stands for it, in a form private to the compiler. Zero until it looks.
    pub intrinsic: AtomicU16,
    /// [`OVERRIDDEN`], [`WATCHED`], [`WRAPPED`] and [`INSTRUMENTED`].
    state: AtomicU32,
    pub(in crate::class) signature_hash: u32,
    pub(in crate::class) origin: Origin,
}

pub(in crate::class) enum Origin {
    /// A declared method, with its position in the class file.
    Declared(u16),
    /// A method that a redefinition has added.
    Added(Box<AddedMethod>),
    /// A linker, with its erased descriptor, which it owns.
    Linker(Box<Box<[u8]>>),
    /// Stands for a method that the interface `class` inherits. It is only ever selected from, and never runs.
    Inherited(Kept<Method>),
}

impl Method {
    /// Where machine code finds the address of the declaring class.
    pub const CLASS_OFFSET: usize = std::mem::offset_of!(Method, class);

    /// The first of `count` consecutive hashes.
    pub(in crate::class) fn reserve_hashes(count: usize) -> u32 {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        NEXT.fetch_add(count as u32, Ordering::Relaxed)
    }

    fn new(class: &Class, origin: Origin, access: AccessFlags, descriptor: &[u8], hash: u32) -> Method {
        let mut parameters = descriptor::parameters(descriptor);
        Method {
            code: MethodCode::default(),
            // SAFETY: a method is freed with its class.
            class: unsafe { Kept::new(class) },
            vtable_index: VtableIndex::NONE,
            hash,
            native: AtomicUsize::new(0),
            argument_count: parameters.by_ref().count() as u16 + u16::from(!access.is_static()),
            access,
            linker: None,
            return_type: BasicType::of(parameters.return_type()),
            intrinsic: AtomicU16::new(0),
            state: AtomicU32::new(0),
            signature_hash: 0,
            origin,
        }
    }

    pub(in crate::class) fn declared(
        class: &Class,
        position: usize,
        signature_hash: u32,
        vtable_index: VtableIndex,
        first_hash: u32,
    ) -> Method {
        let info = class.file().expect("only class files declare methods").method(position);
        let hash = first_hash.wrapping_add(position as u32);
        let mut method = Method::new(class, Origin::Declared(position as u16), info.access(), info.descriptor(), hash);
        (method.vtable_index, method.signature_hash) = (vtable_index, signature_hash);
        method
    }

    /// A new linker, which lasts until [`Method::destroy_made`]. `None` if the class space is full.
    pub(in crate::class) fn make_linker<'c>(class: &Class, linker: Linker, descriptor: Vec<u8>) -> Option<&'c Method> {
        let receiver = if linker == Linker::InvokeBasic { AccessFlags::FINAL } else { AccessFlags::STATIC };
        let access = receiver | AccessFlags::NATIVE | AccessFlags::SYNTHETIC;
        let block = Block::new(OWN_BLOCK)?;
        let origin = Origin::Linker(Box::new(descriptor.as_slice().into()));
        let mut method = Method::new(class, origin, access, &descriptor, Method::reserve_hashes(1));
        method.linker = Some(linker).filter(|&linker| linker != Linker::ToNative);
        Some(method.place(block))
    }

    /// A method that a redefinition adds, which lasts until [`Method::destroy_made`]. `None` if the class space is full.
    pub(super) fn make_added(
        class: &Class,
        added: AddedMethod,
        access: AccessFlags,
        signature_hash: u32,
    ) -> Option<Kept<Method>> {
        let (block, descriptor) = (Block::new(OWN_BLOCK)?, added.descriptor.clone());
        let mut method =
            Method::new(class, Origin::Added(Box::new(added)), access, &descriptor, Method::reserve_hashes(1));
        method.signature_hash = signature_hash;
        // SAFETY: the class keeps the pointer, and frees the method only when it dies.
        Some(unsafe { Kept::new(method.place(block)) })
    }

    /// This method as a member of `interface`, which inherits it. `None` if the class space is full.
    pub fn inherited_by<'c>(&self, interface: &'c Class) -> Option<&'c Method> {
        assert!(interface.is_subtype_of(self.class()));
        let made = &mut interface.accrued.lock().made_methods;
        let known = made.iter().position(|made| made.declaration() == self);
        if known.is_none() {
            let (block, hash) = (Block::new(OWN_BLOCK)?, Method::reserve_hashes(1));
            // SAFETY: the interface keeps its supertypes alive, and frees the new method only when it dies.
            unsafe {
                let origin = Origin::Inherited(Kept::new(self));
                made.push(Kept::new(Method::new(interface, origin, self.access, self.descriptor(), hash).place(block)));
            }
        }
        // SAFETY: likewise.
        Some(unsafe { made[known.unwrap_or(made.len() - 1)].lend(interface) })
    }

    /// The class that declares it.
    #[inline(always)]
    pub fn class(&self) -> &Class {
        &self.class
    }

    /// Keeps the method's class from being unloaded until the thread's innermost scope ends.
    #[inline]
    pub fn held<'s>(&self, thread: &Thread<'s>) -> &'s Method {
        self.class.held(thread);
        // SAFETY: a method lasts as long as its class.
        unsafe { Method::from_address(self.address()) }
    }

    /// Moves the method into `block`. The result lasts until [`Method::destroy_made`].
    fn place<'c>(self, block: Block) -> &'c Method {
        let block = block.keep().cast::<Method>();
        // SAFETY: the block is fresh, and large and aligned enough.
        unsafe {
            block.write(self);
            block.as_ref()
        }
    }

    /// # Safety
    /// `address` is that of a method in a block of its own, and nothing refers to that method any more.
    pub(in crate::class) unsafe fn destroy_made(address: u32) {
        // SAFETY: the caller hands over the block that `place` filled.
        unsafe {
            (address as usize as *mut Method).drop_in_place();
            space::free(address as usize, OWN_BLOCK);
        }
    }

    #[inline(always)]
    pub fn address(&self) -> u32 {
        self as *const Method as usize as u32
    }

    /// # Safety
    /// `address` is that of a method whose class is not unloaded during `'c`.
    #[inline(always)]
    pub unsafe fn from_address<'c>(address: u32) -> &'c Method {
        // SAFETY: the caller's promise.
        unsafe { &*(address as usize as *const Method) }
    }

    /// The method itself, unless it is a stand-in: see [`CallTarget::Interface`](crate::class::CallTarget::Interface).
    #[inline]
    pub fn declaration(&self) -> &Method {
        if let Origin::Inherited(declared) = &self.origin { declared } else { self }
    }

    /// Its index in `class.methods()`. None for a linker, a stand-in or an added method.
    pub fn position(&self) -> Option<usize> {
        if let Origin::Declared(position) = self.origin { Some(position.into()) } else { None }
    }

    #[inline]
    pub fn name(&self) -> &[u8] {
        match (self.linker, &self.origin) {
            (Some(linker), _) => linker.name(),
            (None, Origin::Linker(_)) => Linker::ToNative.name(),
            (None, Origin::Added(added)) => &added.name,
            (None, _) => self.info().map(MethodInfo::name).unwrap_or_default(),
        }
    }

    #[inline]
    pub fn descriptor(&self) -> &[u8] {
        match &self.origin {
            Origin::Linker(descriptor) => descriptor,
            Origin::Added(added) => &added.descriptor,
            _ => self.info().map(MethodInfo::descriptor).unwrap_or_default(),
        }
    }

    /// Its entry in the file with which its class was defined. None for a linker or an added method.
    #[inline]
    pub fn info(&self) -> Option<MethodInfo<'_>> {
        match &self.origin {
            Origin::Declared(position) => Some(self.class.file()?.method(usize::from(*position))),
            Origin::Linker(_) | Origin::Added(_) => None,
            Origin::Inherited(declared) => declared.info(),
        }
    }

    #[inline]
    pub fn return_type(&self) -> BasicType {
        self.return_type
    }

    #[inline]
    pub fn is_static(&self) -> bool {
        self.access.is_static()
    }

    /// Whether a new call runs a native function.
    #[inline]
    pub fn is_native(&self) -> bool {
        self.access.is_native() && !self.is_wrapped()
    }

    /// Whether a redefinition has given bytecode to this native method. It changes only while the world is stopped.
    #[inline]
    pub fn is_wrapped(&self) -> bool {
        self.state.load(Ordering::Relaxed) & WRAPPED != 0
    }

    pub(in crate::class) fn set_wrapped(&self, _: &StoppedWorld<'_>, is_wrapped: bool) {
        self.state.fetch_and(!WRAPPED, Ordering::Relaxed);
        self.state.fetch_or(if is_wrapped { WRAPPED } else { 0 }, Ordering::Relaxed);
    }

    /// Whether an agent may have changed its bytecode, and the JDK does not allow an intrinsic to take its place anyway.
    pub fn is_instrumented(&self) -> bool {
        self.state.load(Ordering::Relaxed) & INSTRUMENTED != 0
    }

    pub fn note_instrumented(&self) {
        if !self.annotations().contains(VmAnnotations::INTRINSIC_CANDIDATE) {
            self.lose_intrinsic();
        }
    }

    /// From now on the method's own bytecode runs, even if the JDK lets a VM replace it.
    pub fn lose_intrinsic(&self) {
        if !self.access.is_native() {
            self.state.fetch_or(INSTRUMENTED, Ordering::Relaxed);
        }
    }

    #[inline]
    pub fn is_abstract(&self) -> bool {
        self.access.is_abstract()
    }

    /// Whether this is a `linkToNative`.
    #[inline]
    pub fn is_downcall(&self) -> bool {
        self.linker.is_none() && matches!(self.origin, Origin::Linker(_))
    }

    pub fn is_constructor(&self) -> bool {
        self.name() == b"<init>"
    }

    /// The annotations that the VM acts on. They count only if the boot or platform loader defined the class.
    pub fn annotations(&self) -> VmAnnotations {
        self.info().filter(|_| self.class.loader().is_privileged()).map(MethodInfo::vm_annotations).unwrap_or_default()
    }

    /// Whether it belongs to the machinery of `Method.invoke` or of method handles, which caller lookup ignores.
    pub fn is_invocation_plumbing(&self) -> bool {
        let class = self.class();
        let is_accessor = |class: &Class| class.is_jdk_class("jdk/internal/reflect/MethodAccessorImpl");
        self.linker.is_some()
            || self.annotations().contains(VmAnnotations::LAMBDA_FORM_COMPILED)
            || self.name() == b"invoke" && class.is_jdk_class("java/lang/reflect/Method")
            || (class.is_boot() || class.is_reflection_accessor()) && class.superclass_chain().any(is_accessor)
    }

    /// Whether a linked class overrides it. Set before that class can have instances, and followed by
    /// [`events::METHOD_OVERRIDDEN`] if `watch_overrides` was called. Methods of interfaces always count as overridden.
    pub fn is_overridden(&self) -> bool {
        self.class.is_interface() || self.state.load(Ordering::Acquire) & OVERRIDDEN != 0
    }

    /// Asks for [`events::METHOD_OVERRIDDEN`] when the method is first overridden. Returns false if it is overridden
    /// already.
    pub fn watch_overrides(&self) -> bool {
        !self.class.is_interface() && self.state.fetch_or(WATCHED, Ordering::AcqRel) & OVERRIDDEN == 0
    }

    pub(in crate::class) fn note_override(&self, thread: &mut Thread) {
        // The watch stays set until the listeners are done, so a thread that links another overrider meanwhile calls
        // them too.
        let is_news = self.state.load(Ordering::Acquire) & (OVERRIDDEN | WATCHED) != OVERRIDDEN;
        if is_news && self.state.fetch_or(OVERRIDDEN, Ordering::AcqRel) & WATCHED != 0 {
            events::METHOD_OVERRIDDEN.listeners().for_each(|listener| listener(thread, self));
            self.state.fetch_and(!WATCHED, Ordering::AcqRel);
        }
    }
}

impl PartialEq for Method {
    #[inline(always)]
    fn eq(&self, other: &Method) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Method {}

impl std::hash::Hash for Method {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u32(self.address());
    }
}

/// As linkage errors spell it: `void p.C.run(int, java.lang.String)`.
impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let result = descriptor::java_type(descriptor::return_type(self.descriptor()));
        let parameters = descriptor::java_parameters(self.descriptor());
        write!(f, "{result} {}.{}({parameters})", self.class, mutf8::to_string(self.name()))
    }
}

impl fmt::Debug for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}{}", self.class, mutf8::to_string(self.name()), mutf8::to_string(self.descriptor()))
    }
}
