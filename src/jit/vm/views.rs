//! Classes, methods and fields as the compiler sees them.
//!
//! A view answers only what is the same in every run that may use the code: what follows from the fingerprint of the
//! class, and from the options in the cache's key. Whatever can change while a program runs is a question for
//! [`Vm`](super::Vm), which records the answer.
//!
//! Throughout the compiler, `'c` is the compilation: the handle scope that keeps all that it has met from being
//! unloaded.

use std::fmt::{self, Debug, Formatter};
use std::sync::atomic::Ordering::Relaxed;

use super::Dispatch;
use crate::class::{self, CallTarget, Linker, SubtypeTest, boxing};
use crate::classfile::{AccessFlags, BasicType, VmAnnotations, mutf8};
use crate::code::{Kind, link};
use crate::heap::{FieldOffset, Shape, header};
use crate::thread::ThreadState;

/// Declares a view, which is compared by identity. The runtime converts it to what it stands for, and back.
macro_rules! view {
    ($name:ident of $target:ty) => {
        #[derive(Clone, Copy)]
        pub struct $name<'c>(pub(super) &'c $target);

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.0, other.0)
            }
        }

        impl Eq for $name<'_> {}

        impl std::hash::Hash for $name<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                std::ptr::hash(self.0, state);
            }
        }

        impl<'c> From<&'c $target> for $name<'c> {
            fn from(target: &'c $target) -> Self {
                $name(target)
            }
        }

        impl<'c> From<$name<'c>> for &'c $target {
            fn from(view: $name<'c>) -> Self {
                view.0
            }
        }
    };
}

/// Passes questions on to the methods of the same names.
macro_rules! forward {
    ($($name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {$(
        pub fn $name(self $(, $parameter: $type)*) -> $result {
            self.0.$name($($parameter),*)
        }
    )*};
}

pub(super) use forward;
pub(super) use view;

view!(Class of class::Class);
view!(Method of class::Method);
view!(Field of class::Field);

impl<'c> Class<'c> {
    forward! {
        name() -> &'c [u8];
        access() -> AccessFlags;
        basic_type() -> BasicType;
        is_array() -> bool;
        is_boot() -> bool;
        is_exact() -> bool;
        is_hidden() -> bool;
        is_interface() -> bool;
        is_jdk_class(name: &str) -> bool;
        is_primitive() -> bool;
        is_record() -> bool;
        is_reflection_accessor() -> bool;
        assigns_finals_late() -> bool;
        has_finalizer() -> bool;
        has_injected_fields() -> bool;
        modifiers() -> AccessFlags;
        subtype_test() -> SubtypeTest;
    }

    /// Where a class has the address of its array class, or zero.
    pub const ARRAY_CLASS_OFFSET: usize = class::Class::ARRAY_CLASS_OFFSET;
    /// Where it has what `java.lang.Class` asks of it. The superclass is an address, or zero.
    pub const ACCESS_OFFSET: usize = class::Class::ACCESS_OFFSET;
    pub const BASIC_TYPE_OFFSET: usize = class::Class::BASIC_TYPE_OFFSET;
    pub const COMPONENT_OFFSET: usize = std::mem::offset_of!(class::Class, component);
    pub const HIDDEN_FLAG: (usize, u8) = class::Class::HIDDEN_FLAG;
    pub const MODIFIERS_OFFSET: usize = class::Class::MODIFIERS_OFFSET;
    pub const SUPERCLASS_OFFSET: usize = class::Class::SUPERCLASS_OFFSET;

    pub fn cloneable() -> Class<'c> {
        Class(class::well_known().cloneable)
    }

    pub fn object() -> Class<'c> {
        Class(class::well_known().object)
    }

    pub fn object_array() -> Class<'c> {
        Class(class::well_known().object_array)
    }

    /// `java.lang.Class`.
    pub fn of_mirrors() -> Class<'c> {
        Class(class::well_known().class)
    }

    pub fn string() -> Class<'c> {
        Class(class::well_known().string)
    }

    pub fn primitive_array(element: BasicType) -> Class<'c> {
        Class(class::Class::primitive_array(element))
    }

    /// Whether the boot or the platform loader has defined it.
    pub fn is_of_jdk(self) -> bool {
        self.0.loader().is_privileged()
    }

    pub fn shape(self) -> &'c Shape {
        &self.0.shape
    }

    pub fn is_subtype_of(self, other: Class<'c>) -> bool {
        self.0.is_subtype_of(other.0)
    }

    pub fn component(self) -> Option<Class<'c>> {
        self.0.component_class().map(Class)
    }

    /// This class, and then its superclasses.
    pub fn superclass_chain(self) -> impl Iterator<Item = Class<'c>> {
        self.0.superclass_chain().map(Class)
    }

    /// The fields that it declares.
    pub fn fields(self) -> impl Iterator<Item = Field<'c>> {
        self.0.fields().iter().map(Field)
    }

    pub fn methods(self) -> impl Iterator<Item = Method<'c>> {
        self.0.methods().iter().map(Method)
    }

    pub fn lookup_field(self, name: &[u8], descriptor: &[u8]) -> Option<Field<'c>> {
        self.0.lookup_field(name, descriptor).map(Field)
    }

    /// Whether this is `Integer` or `Long`, for which the IR has nodes that box and unbox.
    pub fn is_box(self) -> bool {
        self.is_boot() && matches!(boxing::wrapped_type(self.0), Some(BasicType::Int | BasicType::Long))
    }

    /// The method that a call of `resolved` runs on an instance of this class. None if the call would fail.
    pub fn select(self, dispatch: Dispatch, resolved: Method<'c>) -> Option<Method<'c>> {
        if !self.is_subtype_of(resolved.class()) {
            return None;
        }
        match dispatch {
            Dispatch::Direct => Some(resolved),
            Dispatch::Virtual => Some(Method(self.0.vtable_entry(resolved.0.vtable_index))),
            Dispatch::Interface => self.0.try_select(resolved.0).map(Method),
        }
    }

    /// The offsets and types of what an object of this class holds. `length` is that of an array.
    pub fn contents(self, length: usize) -> Vec<(u32, BasicType)> {
        if let Some(component) = self.component() {
            let offset = |index: u32| header::ARRAY_DATA + (index << self.shape().element_shift);
            return (0..length as u32).map(|index| (offset(index), component.basic_type())).collect();
        }
        let fields = self.superclass_chain().flat_map(Class::fields).filter(|field| !field.is_static());
        fields.map(|field| (field.offset().0, field.basic_type())).collect()
    }
}

impl<'c> Method<'c> {
    forward! {
        name() -> &'c [u8];
        descriptor() -> &'c [u8];
        annotations() -> VmAnnotations;
        return_type() -> BasicType;
        is_abstract() -> bool;
        is_constructor() -> bool;
        is_invocation_plumbing() -> bool;
        is_native() -> bool;
        is_static() -> bool;
    }

    pub fn class(self) -> Class<'c> {
        Class(self.0.class())
    }

    pub fn linker(self) -> Option<Linker> {
        self.0.linker
    }

    /// The index of its row in the table of intrinsics. Only the first call runs `search`. A method that an agent
    /// has wrapped or instrumented has none, so that the agent's code runs. Nor has one whose allocations an agent watches.
    pub fn intrinsic_row(self, search: impl FnOnce() -> Option<usize>) -> Option<usize> {
        const UNKNOWN: u16 = 0;
        const NONE: u16 = u16::MAX;
        let mut number = self.0.intrinsic.load(Relaxed);
        if number == UNKNOWN {
            let is_unchanged = |_: &usize| !(crate::class::is_redefinition_expected() && self.0.looks_wrapped());
            let allocates = matches!(self.name(), b"clone" | b"newArray" | b"allocateInstance");
            let is_unwatched = |_: &usize| !(allocates && crate::thread::events::NATIVE_ALLOCATED.has_listeners());
            number = search().filter(is_unchanged).filter(is_unwatched).map_or(NONE, |index| index as u16 + 1);
            self.0.intrinsic.store(number, Relaxed);
        }
        (number != NONE && !self.0.is_wrapped() && !self.0.is_instrumented()).then(|| usize::from(number - 1))
    }

    /// Whether it is the `valueOf` that boxes an `int` or a `long`.
    pub fn is_box_factory(self) -> bool {
        self.name() == b"valueOf" && matches!(self.descriptor(), [b'(', b'I' | b'J', b')', ..]) && self.class().is_box()
    }

    /// The kind of number that such a method boxes.
    pub fn boxed_kind(self) -> Kind {
        if self.descriptor().starts_with(b"(J") { Kind::Long } else { Kind::Int }
    }

    /// The distance from a class to this method's entry in its vtable.
    pub fn vtable_offset(self) -> usize {
        class::Class::VTABLE_OFFSET + self.0.vtable_index.0 as usize * size_of::<u32>()
    }

    /// How a `linkTo*` method calls this one.
    pub fn dispatch_from(self, linker: Linker) -> Dispatch {
        match link::linker_call(linker, self.0) {
            CallTarget::Virtual(_) => Dispatch::Virtual,
            CallTarget::Interface(_) => Dispatch::Interface,
            CallTarget::Direct(_) | CallTarget::Adapter(..) => Dispatch::Direct,
        }
    }
}

impl<'c> Field<'c> {
    forward! {
        name() -> &'c [u8];
        descriptor() -> &'c [u8];
        annotations() -> VmAnnotations;
        is_static() -> bool;
    }

    pub fn class(self) -> Class<'c> {
        Class(self.0.class())
    }

    pub fn access(self) -> AccessFlags {
        self.0.access
    }

    pub fn offset(self) -> FieldOffset {
        self.0.offset
    }

    pub fn basic_type(self) -> BasicType {
        self.0.basic_type
    }
}

/// A root in the running thread's state, by its offset there.
#[derive(Clone, Copy)]
pub struct ThreadRoot(pub usize);

impl ThreadRoot {
    pub const CARRIER: ThreadRoot = ThreadRoot(ThreadState::OBJECT_OFFSET);
    pub const CURRENT: ThreadRoot = ThreadRoot(ThreadState::CURRENT_THREAD_OFFSET);
    pub const SCOPED_VALUES: ThreadRoot = ThreadRoot(ThreadState::SCOPED_VALUES_OFFSET);
}

/// The fields that lead from a method handle to its method, whose offsets are fixed for a JDK.
pub struct HandleOffsets {
    pub form: FieldOffset,
    pub entry: FieldOffset,
    pub target: FieldOffset,
}

impl HandleOffsets {
    pub fn get() -> HandleOffsets {
        let offsets = class::invoke_offsets();
        HandleOffsets {
            form: offsets.form.offset(),
            entry: offsets.vmentry.offset(),
            target: offsets.vmtarget.offset(),
        }
    }
}

/// As in Java source: `java.lang.String`, `int[]`.
impl Debug for Class<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.component() {
            Some(component) => write!(f, "{component:?}[]"),
            None => f.write_str(&self.0.java_name()),
        }
    }
}

impl Debug for Method<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}::{}", self.class(), mutf8::to_string(self.name()))
    }
}

impl Debug for Field<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}.{}", self.class(), mutf8::to_string(self.name()))
    }
}
