//! The instruction set (JVMS 6) in a normal form: `wide` and `_n` variants are folded, and branch targets are absolute.

mod decode;

use std::fmt;

pub use decode::{DecodeError, decode, instructions};

use super::{BasicType, PoolIndex};

/// A bytecode index: the offset of an instruction within its method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bci(pub u16);

impl Bci {
    pub fn as_usize(self) -> usize {
        self.0.into()
    }
}

impl fmt::Display for Bci {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A computational type (JVMS 2.11.1), in the order in which opcodes come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    /// `None` for `void`.
    pub const fn of(basic: BasicType) -> Option<Kind> {
        Some(match basic {
            BasicType::Boolean | BasicType::Byte | BasicType::Char | BasicType::Short | BasicType::Int => Kind::Int,
            BasicType::Long => Kind::Long,
            BasicType::Float => Kind::Float,
            BasicType::Double => Kind::Double,
            BasicType::Reference => Kind::Reference,
            BasicType::Void => return None,
        })
    }

    pub const fn basic_type(self) -> BasicType {
        match self {
            Kind::Int => BasicType::Int,
            Kind::Long => BasicType::Long,
            Kind::Float => BasicType::Float,
            Kind::Double => BasicType::Double,
            Kind::Reference => BasicType::Reference,
        }
    }

    pub const fn slots(self) -> usize {
        self.basic_type().slots()
    }
}

/// A binary operation. The right operand of a shift is always an `int`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArithmeticOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

impl ArithmeticOp {
    pub const fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::Ushr)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

/// What a floating-point comparison yields when an operand is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unordered {
    /// -1: `fcmpl`, `dcmpl`.
    Less,
    /// 1: `fcmpg`, `dcmpg`.
    Greater,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
}

/// Branch targets lie within the code. Whether an instruction starts there, and all pool indices and local variable
/// slots, are for the verifier to check.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction<'a> {
    Nop,
    NullConst,
    /// `iconst_n`, `bipush`, `sipush`.
    IntConst(i32),
    LongConst(i64),
    FloatConst(f32),
    DoubleConst(f64),
    /// `ldc`, `ldc_w`.
    Ldc(PoolIndex),
    /// `ldc2_w`.
    Ldc2(PoolIndex),
    Load(Kind, u16),
    Store(Kind, u16),
    /// `iinc`: the slot and the amount.
    Increment(u16, i16),
    /// `Byte` also serves arrays of `boolean`.
    ArrayLoad(BasicType),
    /// `Byte` also serves arrays of `boolean`.
    ArrayStore(BasicType),
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
    Arithmetic(ArithmeticOp, Kind),
    Negate(Kind),
    /// From and to; only `Int` goes to `Byte`, `Char` and `Short`.
    Convert(Kind, BasicType),
    CompareLong,
    /// Of `Float` or `Double`.
    CompareFloating(Kind, Unordered),
    /// Compares an `int` with zero.
    If(Condition, Bci),
    /// Compares two `int`s.
    IfCompare(Condition, Bci),
    /// Compares two references, by `Eq` or `Ne`.
    IfCompareReferences(Condition, Bci),
    /// Compares a reference with null, by `Eq` or `Ne`.
    IfNull(Condition, Bci),
    Goto(Bci),
    Jsr(Bci),
    Ret(u16),
    /// `tableswitch`, `lookupswitch`.
    Switch(Switch<'a>),
    /// `None` returns from a `void` method.
    Return(Option<Kind>),
    GetStatic(PoolIndex),
    PutStatic(PoolIndex),
    GetField(PoolIndex),
    PutField(PoolIndex),
    Invoke(InvokeKind, PoolIndex),
    InvokeDynamic(PoolIndex),
    New(PoolIndex),
    /// `newarray`, with the primitive component type.
    NewArray(BasicType),
    /// `anewarray`, with the component class.
    NewReferenceArray(PoolIndex),
    /// `multianewarray`, with the array class and the number of lengths on the stack.
    NewMultiArray(PoolIndex, u8),
    ArrayLength,
    Throw,
    CheckCast(PoolIndex),
    InstanceOf(PoolIndex),
    MonitorEnter,
    MonitorExit,
}

impl<'a> Instruction<'a> {
    /// Whether control can pass straight to the next instruction. After a `jsr` it gets there only by a `ret`.
    pub fn falls_through(&self) -> bool {
        !matches!(self, Self::Goto(_) | Self::Jsr(_) | Self::Ret(_) | Self::Switch(_) | Self::Return(_) | Self::Throw)
    }

    /// Every target that the instruction names, possibly with repeats.
    pub fn branch_targets(&self) -> impl Iterator<Item = Bci> + use<'a> {
        let (first, switch) = match *self {
            Self::If(_, target)
            | Self::IfCompare(_, target)
            | Self::IfCompareReferences(_, target)
            | Self::IfNull(_, target)
            | Self::Goto(target)
            | Self::Jsr(target) => (Some(target), None),
            Self::Switch(switch) => (Some(switch.default), Some(switch)),
            _ => (None, None),
        };
        first.into_iter().chain(switch.into_iter().flat_map(Switch::cases).map(|(_, target)| target))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch<'a> {
    pub default: Bci,
    /// For a `tableswitch`, the first of its consecutive keys.
    pub low: Option<i32>,
    origin: Bci,
    /// Offsets from `origin`; in a `lookupswitch` each follows its key.
    words: &'a [[u8; 4]],
}

impl<'a> Switch<'a> {
    /// Keys and their targets. Once verified, the keys ascend.
    pub fn cases(self) -> impl ExactSizeIterator<Item = (i32, Bci)> + Clone + use<'a> {
        self.offsets().map(move |(key, offset)| (key, Bci(self.origin.0.wrapping_add(offset as u16))))
    }

    fn offsets(self) -> impl ExactSizeIterator<Item = (i32, i32)> + Clone + use<'a> {
        let stride = if self.low.is_some() { 1 } else { 2 };
        self.words.chunks_exact(stride).enumerate().map(move |(position, case)| {
            let key = self.low.map_or(i32::from_be_bytes(case[0]), |low| low + position as i32);
            (key, i32::from_be_bytes(case[stride - 1]))
        })
    }
}
