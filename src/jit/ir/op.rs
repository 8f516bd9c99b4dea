//! The operations of the IR, and their effects.

use super::vector::{Combiner, Species, VectorOp};
use super::{Bound, RefType};
use crate::classfile::{AccessFlags, BasicType};
use crate::code::compiled::Reason;
use crate::code::fault::Fault;
use crate::code::{Binary, Condition, Kind, Register, Unary};
use crate::heap::header;
use crate::jit::leaf::{Effect, Leaf};
use crate::jit::vm::{CallPath, Class, Field, Identity, Method};

/// A part of the heap that memory SSA follows by itself. Different locations never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location<'c> {
    /// This field of every object, or of its class's mirror if it is static.
    Field(Field<'c>),
    /// The elements of all arrays of this type.
    Element(BasicType),
}

/// What a raw access may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    /// Memory outside the heap.
    Native,
    Arrays,
    Anything,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space<'c> {
    /// An element is named by an `int` index after the array.
    Heap(Location<'c>),
    /// Takes a `long` offset after the base, which may be null. Nothing is proved of it, so it is never moved or
    /// reused.
    Raw(Reach),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Plain,
    /// Acquire for a load, release for a store.
    Ordered,
    Volatile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access<'c> {
    pub space: Space<'c>,
    /// Bytes that are added to the address.
    pub offset: u32,
    pub basic_type: BasicType,
    pub order: Order,
}

impl<'c> Access<'c> {
    pub fn field(field: Field<'c>) -> Access<'c> {
        let order = if field.access().contains(AccessFlags::VOLATILE) { Order::Volatile } else { Order::Plain };
        let space = Space::Heap(Location::Field(field));
        Access { space, offset: field.offset().0, basic_type: field.basic_type(), order }
    }

    pub fn element(basic_type: BasicType) -> Access<'c> {
        let space = Space::Heap(Location::Element(basic_type));
        Access { space, offset: header::ARRAY_DATA, basic_type, order: Order::Plain }
    }

    pub fn raw(reach: Reach, basic_type: BasicType, order: Order) -> Access<'c> {
        Access { space: Space::Raw(reach), offset: 0, basic_type, order }
    }

    pub fn as_field(self) -> Option<Field<'c>> {
        if let Space::Heap(Location::Field(field)) = self.space { Some(field) } else { None }
    }

    /// Whether a load may take an object that is only weakly reachable, and so needs the barrier for that.
    pub fn may_be_weak(self) -> bool {
        match self.space {
            Space::Heap(Location::Field(field)) => field.class().shape().is_referent(field.offset()),
            Space::Heap(Location::Element(_)) => false,
            Space::Raw(reach) => reach == Reach::Anything && self.basic_type == BasicType::Reference,
        }
    }

    pub fn is_element(self) -> bool {
        matches!(self.space, Space::Heap(Location::Element(_)))
    }

    pub fn kind(self) -> Kind {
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
    UnsignedMultiplyHigh,
    /// The next two take a divisor of zero for one, so that they may move like any pure node.
    DivideUnsigned,
    RemainderUnsigned,
    ReverseBits,
    CopySign,
    /// The next three give 1 if the signed result does not fit its kind, and otherwise 0.
    AddOverflows,
    SubtractOverflows,
    MultiplyOverflows,
    /// The same bits as a value of the node's kind.
    Reinterpret,
}

/// What happens when a guard's condition is false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Failure {
    /// Throws out of the compiled frame. The fault's details follow the condition; an object stands for its class.
    Raise(Fault),
    Deoptimize(Reason),
    /// It cannot be false. The guard stands for a proof that rewriting has put out of the prover's reach.
    Trap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee<'c> {
    /// The first argument is the address of the method.
    Method,
    /// The first argument is the receiver's class, whose itable selects for this method.
    Interface(Method<'c>),
}

/// The requests of [`Request`](crate::code::compiled::Request) that are nodes of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RuntimeCall {
    Perform,
    Link,
    Raise(Fault),
    Throw,
}

/// The test of a counted loop, which runs for as long as `counter + offset` stands in this relation to the limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoopTest {
    pub offset: i32,
    /// `Lt`, `Le`, `Gt` or `Ge`.
    pub condition: Condition,
}

impl LoopTest {
    pub fn is_ascending(self) -> bool {
        matches!(self.condition, Condition::Lt | Condition::Le)
    }

    pub fn is_inclusive(self) -> bool {
        matches!(self.condition, Condition::Le | Condition::Ge)
    }

    /// Whether a counter with this step cannot overflow, whatever the start and the limit.
    pub fn never_wraps(self, step: Option<i64>) -> bool {
        self.offset == 0 && !self.is_inclusive() && step == Some(if self.is_ascending() { 1 } else { -1 })
    }
}

/// A check in a counted loop: `counter * scale + invariant + offset` stands in this relation to a bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub scale: i32,
    pub offset: i32,
    pub condition: Condition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op<'c> {
    Constant(u64),
    /// One of the compilation's object constants, by its index.
    Object(u32, Identity<'c>),
    /// The address of a class or method, as an `int`.
    Class(Class<'c>),
    Method(Method<'c>),
    /// Memory as it is when the code is entered.
    Start,

    Parameter(u16),
    /// A register of the interpreter frame that the code takes over.
    LoopInput(Register),
    /// Each input of a reference has this type.
    Phi(RefType<'c>),
    /// Merges the last writes to a location.
    MemoryPhi(Location<'c>),
    /// A constant, made once and kept in a register.
    Hold,

    // Proofs. Each has no result, and shows that something holds from where it stands. `Guard` is one too.
    /// Begins a successor of a branch, and shows which way that went.
    Taken,
    /// The bytecode verifier has shown that the operand has this type whenever control gets here.
    Verified(RefType<'c>),
    /// The first two operands stand in this relation, by the proofs that follow them.
    Holds(Condition),
    /// The first operand is a value of the counter at the head of the loop that the others describe: its start, its
    /// step and its limit.
    Counts(LoopTest),

    // Refinements. Each gives its first operand again, with a claim that follows from the proofs among its operands.
    /// It has this type.
    Cast(RefType<'c>),
    /// As an unsigned number, it is below the second operand.
    Index,
    NonZero,
    /// The array that is the second operand can hold it.
    Storable,
    /// It is an `Index`, and so is the second operand, which lies this much higher in the same array.
    Lanes(u32),

    /// An integer divisor is `NonZero`, or a constant.
    Binary(Binary),
    Unary(Unary),
    /// 1 or 0.
    Compare(Condition),
    /// Condition, then the values for true and for false.
    Select,
    Math(Math),
    /// The limit of a loop minus this distance, saturated to the range of `int`. An unrolled or vectorised loop tests
    /// against it.
    DrawnIn(i32),
    /// Whether the counter of a loop never overflows, and passes a check in every iteration. Takes the loop's start,
    /// step and limit, and the check's invariant and bound.
    Spans(LoopTest, Span),
    /// An operation on vectors with lanes of this type.
    Vector(VectorOp, BasicType),

    ArrayLength,
    ClassOf,
    /// The next two take an object and its class: the class of an array's elements, and what a virtual call selects.
    ElementClass,
    VirtualMethod(Method<'c>),
    /// The mirror of a class, and the class of a mirror.
    Mirror,
    MirroredClass,
    /// Questions about a class. The last is whether the first class is a subtype of the second.
    IsArray,
    HasFinalizer,
    IsSubtype,
    /// The next two are conditions for guards and branches only: whether a reference has this type, and whether it is
    /// null or an instance of the class that is the second operand.
    Is(RefType<'c>),
    Fits,
    CurrentThread,
    /// The address of the running thread's state, as a `long`.
    ThreadAddress,
    /// The object in the root cell, or other root, at a `long` address.
    LoadCell,

    /// Base, and index if the space has one.
    Load(Access<'c>),
    /// As a load, then the value.
    Store(Access<'c>),
    /// Base, `long` offset and operands. Gives the old value.
    Atomic(Atomic, BasicType),
    /// A memory barrier. `Plain` orders stores with later stores. `Ordered` orders every pair of accesses except a
    /// store followed by a load. `Volatile` orders all of them.
    Fence(Order),

    New(Class<'c>),
    /// Class and length.
    NewArray,
    /// What this `valueOf` gives for a number. The second operand is the array of the shared boxes, or null if the
    /// number is known not to have one.
    Box(Method<'c>),
    /// The number in this field of a box, which never changes.
    Unbox(Field<'c>),
    /// The exception, of this class, that the fault would raise here. It takes the fault's details.
    NewException(Fault, Class<'c>),
    /// An object of the Vector API with these parts. `vector-boxes` leaves none for lowering.
    VectorBox(Species<'c>),
    /// The part with this index of such an object, which never changes.
    VectorPart(Species<'c>, u8),
    MonitorEnter,
    /// Whether the monitor was held.
    MonitorExit,
    Call(Callee<'c>),
    Runtime(RuntimeCall),
    Leaf(Leaf),
    /// Begins a landing block: takes the pending exception.
    Caught,
    /// A poll, and the test for room on the stack.
    Enter,
    Poll,
    KeepAlive,
    /// Now and then tells the runtime the class of the receiver of a call of this method.
    Sample(CallPath, Method<'c>),

    /// Goes on only if its operand is not zero, and is a proof of that.
    Guard(Failure),
    /// Ends a loop's preheader, with the state in which checks that are moved there deoptimise.
    LoopEntry,
    /// Does nothing. It has a state, so that an allocation can be moved here.
    Checkpoint,

    /// In states only: a virtual object, which allocation `id` would have made. Its arguments are its fields or
    /// elements. Bit `n` of `locks` is set if the frame entered its monitor while holding `n` others.
    Virtual {
        class: Class<'c>,
        id: u32,
        locks: u32,
    },
    /// In states only: the box that this `valueOf` would have given for the operand.
    VirtualBox {
        factory: Method<'c>,
        id: u32,
    },
    /// In states only: the object that a `VectorBox` would have made.
    VirtualVector(Species<'c>),
    /// In states only: the current value of a vectorised reduction, which is all lanes of a vector combined.
    VirtualReduce(Combiner),

    Jump,
    /// Goes to the first successor if its operand is not zero.
    Branch,
    /// An index into the graph's switches.
    Switch(u32),
    /// The call before it returns to the first successor, and throws to the second.
    Try,
    Return,
    /// Its operand, if any, is the exception in flight.
    Deoptimize(Reason),
    Unreachable,
}

impl<'c> Op<'c> {
    /// Whether it belongs to no block.
    pub fn is_floating(self) -> bool {
        matches!(self, Op::Constant(_) | Op::Object(..) | Op::Class(_) | Op::Method(_) | Op::Start)
    }

    pub fn is_phi(self) -> bool {
        matches!(self, Op::Phi(_))
    }

    /// Whether it describes something that only deoptimisation makes.
    pub fn is_virtual(self) -> bool {
        matches!(self, Op::Virtual { .. } | Op::VirtualBox { .. } | Op::VirtualVector(_) | Op::VirtualReduce(_))
    }

    pub fn is_refinement(self) -> bool {
        matches!(self, Op::Cast(_) | Op::Index | Op::NonZero | Op::Storable | Op::Lanes(_))
    }

    /// Whether it is a proof that takes no code.
    pub fn is_lemma(self) -> bool {
        matches!(self, Op::Taken | Op::Verified(_) | Op::Holds(_) | Op::Counts(_))
    }

    pub fn takes_code(self) -> bool {
        !self.is_refinement() && !self.is_lemma() && self != Op::Checkpoint
    }

    /// How many of its arguments a refinement or `Holds` makes its claim about. The others are its proofs.
    pub fn claimed_operands(self) -> Option<usize> {
        match self {
            Op::Cast(_) | Op::NonZero => Some(1),
            Op::Index | Op::Storable | Op::Lanes(_) | Op::Holds(_) => Some(2),
            _ => None,
        }
    }

    /// Whether it is a test that takes branches of its own, and so is made where a guard or a branch uses it.
    pub fn is_type_test(self) -> bool {
        matches!(self, Op::Is(_) | Op::Fits)
    }

    /// The type that its first operand must have.
    pub fn required_type(self) -> Option<RefType<'c>> {
        Some(RefType::non_null(match self {
            Op::Load(access) | Op::Store(access) => match access.space {
                Space::Heap(Location::Field(field)) if field.is_static() => Bound::Any,
                Space::Heap(Location::Field(field)) => Bound::of(field.class()),
                Space::Heap(Location::Element(element)) => Bound::of_arrays(element),
                Space::Raw(_) => return None,
            },
            Op::Unbox(field) => Bound::of(field.class()),
            Op::VectorPart(species, _) => Bound::Exact(species.class),
            Op::VirtualMethod(method) => Bound::of(method.class()),
            Op::ArrayLength => Bound::Array,
            Op::ElementClass => Bound::of_arrays(BasicType::Reference),
            Op::MirroredClass => Bound::of(Class::of_mirrors()),
            Op::ClassOf | Op::MonitorEnter | Op::MonitorExit => Bound::Any,
            _ => return None,
        }))
    }

    /// Whether the same arguments always give the same result, and nothing else happens. Such a node may stand
    /// wherever its arguments dominate it.
    pub fn is_pure(self) -> bool {
        match self {
            Op::Binary(_) | Op::Unary(_) | Op::Compare(_) | Op::Select | Op::Math(_) => true,
            Op::DrawnIn(_) | Op::Spans(..) | Op::Vector(..) | Op::VectorPart(..) => true,
            Op::ArrayLength | Op::ClassOf | Op::ElementClass | Op::VirtualMethod(_) | Op::Unbox(_) => true,
            Op::Mirror | Op::MirroredClass | Op::CurrentThread => true,
            Op::IsArray | Op::HasFinalizer | Op::IsSubtype | Op::Is(_) | Op::Fits => true,
            Op::Leaf(leaf) => leaf.effect() == Effect::None,
            _ => self.is_refinement(),
        }
    }

    /// Whether its result follows from its arguments and its memory, and nothing else happens.
    pub fn is_movable(self) -> bool {
        self.is_pure() || matches!(self, Op::Load(_)) && self.location().is_some()
    }

    /// Whether the node can be left out if its result is not used.
    pub fn is_optional(self) -> bool {
        match self {
            Op::ThreadAddress => true,
            Op::Phi(_) | Op::MemoryPhi(_) | Op::Hold | Op::Parameter(_) | Op::LoopInput(_) => true,
            Op::LoadCell | Op::New(_) | Op::Box(_) | Op::VectorBox(_) | Op::NewException(..) => true,
            Op::Load(access) => access.order == Order::Plain,
            Op::Leaf(leaf) => matches!(leaf.effect(), Effect::None | Effect::Reads),
            _ => self.is_pure() || self.is_lemma() || self.is_virtual(),
        }
    }

    /// The one location that it reads or writes. Such a node has the last write to that location as an input.
    pub fn location(self) -> Option<Location<'c>> {
        match self {
            Op::Load(Access { space: Space::Heap(location), .. })
            | Op::Store(Access { space: Space::Heap(location), .. }) => {
                Some(location).filter(|_| !self.writes_everything())
            }
            _ => None,
        }
    }

    /// Whether it may write to any location, or may show what another thread has written.
    pub fn writes_everything(self) -> bool {
        match self {
            Op::Load(access) => access.order != Order::Plain,
            Op::Store(access) => access.space == Space::Raw(Reach::Anything) || access.order == Order::Volatile,
            Op::Fence(order) => order != Order::Plain,
            Op::Leaf(leaf) => leaf.effect() == Effect::WritesEverything,
            Op::Atomic(..) | Op::MonitorEnter | Op::Call(_) | Op::Runtime(_) => true,
            _ => false,
        }
    }

    /// Whether it may write to the elements of any array.
    pub fn writes_arrays(self) -> bool {
        match self {
            Op::Store(access) => access.space == Space::Raw(Reach::Arrays),
            Op::Leaf(leaf) => leaf.effect() == Effect::WritesArrays,
            _ => false,
        }
    }

    /// Whether it always calls Java or the runtime, so that objects may move each time it runs.
    pub fn is_call(self) -> bool {
        matches!(self, Op::Call(_) | Op::Runtime(_))
    }

    /// Whether the thread can be stopped while it runs, if only on a slow path. Objects may then move, and the code's
    /// assumptions may fail, so the node has a state if it can come back to this frame.
    pub fn is_safepoint(self) -> bool {
        self.is_call()
            || matches!(self, Op::Enter | Op::Poll | Op::MonitorEnter)
            || matches!(self, Op::New(_) | Op::NewArray | Op::Box(_) | Op::VectorBox(_) | Op::NewException(..))
    }

    pub fn is_terminator(self) -> bool {
        matches!(
            self,
            Op::Jump | Op::Branch | Op::Switch(_) | Op::Try | Op::Return | Op::Deoptimize(_) | Op::Unreachable
        )
    }
}
