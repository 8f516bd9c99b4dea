//! The operations of the IR, and their effects.

use std::hash::{Hash, Hasher};

use crate::class::{Class, Field, Method};
use crate::classfile::BasicType;
use crate::code::compiled::ExitReason;
use crate::code::fault::Fault;
use crate::code::{Binary, Condition, Kind, Register, Unary};
use crate::jit::leaf::{Effect, Leaf};

/// A class, method or field, compared by identity.
pub struct Id<T: 'static>(pub &'static T);

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl<T> Eq for Id<T> {}

impl<T> Hash for Id<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

/// Accesses in different spaces never overlap, except that `Raw` overlaps everything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Of an object, or of a mirror if static.
    Field(Id<Field>),
    /// Takes an `int` index after the array.
    Element(BasicType),
    /// Never changes. The base is the address of a class or method.
    Metadata,
    /// Takes a `long` offset after the base, which may be null.
    Raw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Plain,
    /// Acquire for a load, release for a store.
    Ordered,
    Volatile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    pub offset: u32,
    pub basic_type: BasicType,
    pub order: Order,
}

impl Access {
    pub fn field(field: &'static Field) -> Access {
        let volatile = field.access.contains(crate::classfile::AccessFlags::VOLATILE);
        let order = if volatile { Order::Volatile } else { Order::Plain };
        Access { space: Space::Field(Id(field)), offset: field.offset.0, basic_type: field.basic_type, order }
    }

    pub fn element(basic_type: BasicType) -> Access {
        let offset = crate::heap::header::ARRAY_DATA;
        Access { space: Space::Element(basic_type), offset, basic_type, order: Order::Plain }
    }

    pub fn metadata(offset: usize, basic_type: BasicType) -> Access {
        Access { space: Space::Metadata, offset: offset as u32, basic_type, order: Order::Plain }
    }

    pub fn raw(basic_type: BasicType, order: Order) -> Access {
        Access { space: Space::Raw, offset: 0, basic_type, order }
    }

    pub fn is_indexed(&self) -> bool {
        matches!(self.space, Space::Element(_) | Space::Raw)
    }

    pub fn kind(&self) -> Kind {
        Kind::of(self.basic_type).expect("nothing of type void is stored")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    /// Takes the expected and the new value.
    CompareExchange,
    Exchange,
    Add,
}

/// Operations beyond those of the bytecode, with the meaning of Java's methods of these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Math {
    Abs,
    Min,
    Max,
    Sqrt,
    Floor,
    Ceil,
    Rint,
    Fma,
    /// The next three give a result of their operand's kind.
    LeadingZeros,
    TrailingZeros,
    BitCount,
    ReverseBytes,
    RotateLeft,
    MultiplyHigh,
    /// The same bits as a value of the node's kind.
    Reinterpret,
}

/// What happens when a guard's condition is false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Failure {
    /// Throws out of the compiled frame. The fault's details follow the condition.
    Raise(Fault),
    Exit(ExitReason),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// The first argument is the address of the method.
    Method,
    /// The first argument is the receiver's class, whose itable selects for this method.
    Interface(Id<Method>),
}

/// The requests of [`Request`](crate::code::compiled::Request) that are nodes of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RuntimeCall {
    Perform,
    Link,
    Raise(Fault),
    Throw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Constant(u64),
    /// An index into the compilation's object constants.
    Object(u32),
    /// The address of a class or method, as an `int`.
    Class(Id<Class>),
    Method(Id<Method>),

    Parameter(u16),
    /// A register of the interpreter frame that the code takes over.
    LoopInput(Register),
    Phi,
    /// A constant, made once and kept in a register.
    Hold,

    /// An integer divisor is not zero.
    Binary(Binary),
    Unary(Unary),
    /// 1 or 0.
    Compare(Condition),
    /// Condition, then the values for true and for false.
    Select,
    Math(Math),
    /// A vector with the operand in every lane of this type.
    Splat(BasicType),
    /// Combines the lanes of a vector.
    Reduce(Binary),
    /// These four take an operand that is not null.
    ArrayLength,
    ClassOf,
    /// The mirror of a class, and the class of a mirror.
    Mirror,
    MirroredClass,
    /// Whether the first class is a subtype of the second.
    IsSubtype,
    CurrentThread,
    /// The object in the root cell at a `long` address.
    LoadCell,

    /// Base, and index if the space has one.
    Load(Access),
    /// As a load, then the value.
    Store(Access),
    /// Base, `long` offset and operands. Gives the old value.
    Atomic(Atomic, BasicType),
    /// Keeps stores before it ahead of those after (`Plain`), all but a store ahead of a load (`Ordered`), or all.
    Fence(Order),

    /// Allocations exit if they have a state and fail; otherwise they throw.
    New(Id<Class>),
    /// Class and length.
    NewArray,
    MonitorEnter,
    /// Whether the monitor was held.
    MonitorExit,
    Call(Callee),
    Runtime(RuntimeCall),
    Leaf(Leaf),
    /// Begins a landing block: takes the pending exception.
    Caught,
    Poll,
    KeepAlive,

    Guard(Failure),
    /// Exits unless the code's assumptions still held when its operand had been obtained.
    CheckValid,
    /// Exits unless they hold now.
    CheckCurrent,
    /// Ends a loop's preheader, with the state to which checks that are moved there exit.
    LoopEntry,
    /// In states only: the object that allocation `id` would have made, with its fields or elements as arguments.
    Removed {
        class: Id<Class>,
        id: u32,
        locks: u16,
    },
    /// In states only: the box that this `valueOf` method would have given for the operand.
    Boxed {
        factory: Id<Method>,
        id: u32,
    },

    Jump,
    /// Goes to the first successor if its operand is not zero.
    Branch,
    /// An index into the graph's switches.
    Switch(u32),
    /// The call before it returns to the first successor, and throws to the second.
    Try,
    Return,
    /// Its operand, if any, is the exception in flight.
    Exit(ExitReason),
    Unreachable,
}

impl Op {
    pub fn is_floating(self) -> bool {
        matches!(self, Op::Constant(_) | Op::Object(_) | Op::Class(_) | Op::Method(_))
    }

    /// Whether it describes an object that only an exit makes.
    pub fn is_virtual(self) -> bool {
        matches!(self, Op::Removed { .. } | Op::Boxed { .. })
    }

    /// Whether the same arguments always give the same result, and nothing else happens.
    pub fn is_pure(self) -> bool {
        match self {
            Op::Binary(_) | Op::Unary(_) | Op::Compare(_) | Op::Select | Op::Math(_) | Op::Splat(_) | Op::Reduce(_) => {
                true
            }
            Op::ArrayLength | Op::ClassOf | Op::Mirror | Op::MirroredClass | Op::IsSubtype | Op::CurrentThread => true,
            Op::Load(access) => access.space == Space::Metadata,
            Op::Leaf(leaf) => leaf.effect() == Effect::None,
            _ => false,
        }
    }

    /// Whether the node can be left out if its result is not used.
    pub fn is_optional(self) -> bool {
        match self {
            Op::Phi | Op::Hold | Op::Parameter(_) | Op::LoopInput(_) => true,
            Op::LoadCell | Op::New(_) | Op::Removed { .. } | Op::Boxed { .. } => true,
            Op::Load(access) => access.order == Order::Plain,
            Op::Leaf(leaf) => matches!(leaf.effect(), Effect::None | Effect::Reads),
            _ => self.is_pure(),
        }
    }

    /// Whether nothing that was known of mutable memory holds afterwards.
    pub fn clobbers_memory(self) -> bool {
        match self {
            Op::Load(access) => access.order != Order::Plain,
            Op::Store(access) => access.space == Space::Raw || access.order == Order::Volatile,
            Op::Fence(order) => order != Order::Plain,
            Op::Atomic(..) | Op::MonitorEnter | Op::Call(_) | Op::Runtime(_) => true,
            _ => false,
        }
    }

    /// Whether it may write to `space`.
    pub fn writes(self, space: Space) -> bool {
        self.clobbers_memory()
            || match self {
                Op::Store(access) => access.space == space,
                Op::Leaf(leaf) => leaf.effect() == Effect::WritesArrays && matches!(space, Space::Element(_)),
                _ => false,
            }
    }

    /// Whether objects can move every time it runs.
    pub fn is_call(self) -> bool {
        matches!(self, Op::Call(_) | Op::Runtime(_))
    }

    /// Whether objects can move while it runs, if only on a slow path.
    pub fn is_safepoint(self) -> bool {
        self.is_call() || matches!(self, Op::Poll | Op::New(_) | Op::NewArray | Op::MonitorEnter)
    }

    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Jump | Op::Branch | Op::Switch(_) | Op::Try | Op::Return | Op::Exit(_) | Op::Unreachable)
    }
}
