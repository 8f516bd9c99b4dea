//! The register instruction set.
//!
//! An instruction is 16 bytes: an opcode, three 16-bit operands `a`, `b`, `c`, and two 32-bit words `x`, `y` that hold
//! constants, resolved operands or profile data. A call takes a second slot. Quickening writes `x` and `y`, then
//! releases the new opcode; it never changes which registers are used.

use std::sync::atomic::{AtomicU16, AtomicU32, Ordering};

use super::{Binary, Condition, Kind, Unary};
use crate::classfile::BasicType;

/// A word of an interpreter frame: the arguments, then the other locals, then the operand stack. A `long` takes one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(pub u16);

/// A position in a method's register code, in slots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pc(pub u32);

impl Register {
    pub fn index(self) -> usize {
        self.0.into()
    }
}

impl Pc {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What an opcode means, apart from how far it has been quickened. Where a kind is not given here, the instruction's
/// [`Origin`](super::Origin) has it. `c` is a constant-pool index in every form that needs resolving.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `a = b`
    Move,
    /// `a = x | y << 32`
    Constant,
    /// `a = b op c`
    Binary(Binary, Kind),
    /// `a = b op (x | y << 32)`. A divisor is never zero.
    BinaryImmediate(Binary, Kind),
    /// `a = op b`
    Unary(Unary, Kind),
    /// Jumps by `x` bytes if `a op b`. `y` counts the two outcomes.
    If(Condition, Kind),
    /// Jumps by `x` bytes if `a op (b | c << 16)`. `y` counts the two outcomes.
    IfImmediate(Condition, Kind),
    /// Jumps by `x` bytes.
    Goto,
    /// Jumps on `a` through switch table `x`.
    Switch,
    /// Heads a loop: polls, and counts in `x`. `y` is the address of code for on-stack replacement, or zero.
    Loop,
    /// Heads a handler: `a` = the pending exception. `x` counts.
    Catch,
    /// Returns `a`, if the method has a result.
    Return,
    /// Throws `a`.
    Throw,
    /// `a = b[c]`
    ArrayLoad(BasicType),
    /// `b[c] = a`. For bytes, `b` may be a `boolean[]`. For references, `y` profiles the array's class.
    ArrayStore(BasicType),
    /// `a = b.length`
    ArrayLength,
    /// `a = b.field`. Once quickened, `x` holds the offset and `y` the address of the field. For the opcodes that serve
    /// several types, the top byte of `x` says which type it is.
    GetField,
    /// `b.field = a`
    PutField,
    /// `a = field`. Once quickened, `x` is as above, and `y` is the cell of the mirror.
    GetStatic,
    /// `field = a`
    PutStatic,
    /// `a = constant`. Once quickened, `x` is a root cell.
    LoadConstant,
    /// `a` = the mirror of the method's class.
    OwnMirror,
    /// `a = new`. Once quickened, `x` is the class, as in the next three.
    New,
    /// `a = new [b]`
    NewArray,
    /// Checks `b`. `y` profiles its class.
    CheckCast,
    /// `a = b instanceof`. `y` profiles its class.
    InstanceOf,
    /// `a = new [b][b + 1]...`, with `x` lengths.
    NewMultiArray,
    /// `Object.<init>` on `a`.
    InitObject,
    MonitorEnter,
    MonitorExit,
    /// `a = method(..)` with `b` arguments, named by the [`CallSlot`] that follows. Once quickened, `x` is the resolved
    /// method. `y` holds two counts: the receivers of the first class that was seen, and all other receivers.
    Invoke,
    /// A place where a debugger can stop: see [`marks`](super::marks). It jumps by `x` bytes, unless that is zero or the
    /// thread traces one of the places in `a`.
    Mark,
    /// Returns from the interpreter to Rust.
    Leave,
}

macro_rules! opcodes {
    ($($first:ident $($quickened:ident)* = $form:ident $(($($details:tt)*))?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u16)]
        pub enum Op { $($first, $($quickened,)*)* }

        impl Op {
            const ALL: &[Op] = &[$(Op::$first, $(Op::$quickened,)*)*];

            #[inline(always)]
            pub const fn form(self) -> Form {
                use {Binary::*, Condition::*, Kind::*, Unary::*, super::Function::*};
                const fn look_up(op: Op) -> Form {
                    match op { $(Op::$first $(| Op::$quickened)* => Form::$form $(($($details)*))?,)* }
                }
                // A table, because the `match` would be a jump that is hard to predict.
                const FORMS: &[Form] = &[$(look_up(Op::$first), $(look_up(Op::$quickened),)*)*];
                FORMS[self as usize]
            }

            /// The opcode that the translator emits for `form`, if there is one.
            pub fn of(form: Form) -> Option<Op> {
                use {Binary::*, Condition::*, Kind::*, Unary::*, super::Function::*};
                match form {
                    $(Form::$form $(($($details)*))? => Some(Op::$first),)*
                    _ => None,
                }
            }
        }
    };
}

// The first opcode of each form is the one that the translator emits.
opcodes! {
    Move = Move;
    Constant = Constant;
    IAdd = Binary(Add, Int); ISub = Binary(Sub, Int); IMul = Binary(Mul, Int);
    IDiv = Binary(Div, Int); IRem = Binary(Rem, Int); IAnd = Binary(And, Int);
    IOr = Binary(Or, Int); IXor = Binary(Xor, Int); IShl = Binary(Shl, Int);
    IShr = Binary(Shr, Int); IUshr = Binary(Ushr, Int);
    LAdd = Binary(Add, Long); LSub = Binary(Sub, Long); LMul = Binary(Mul, Long);
    LDiv = Binary(Div, Long); LRem = Binary(Rem, Long); LAnd = Binary(And, Long);
    LOr = Binary(Or, Long); LXor = Binary(Xor, Long); LShl = Binary(Shl, Long);
    LShr = Binary(Shr, Long); LUshr = Binary(Ushr, Long); LCmp = Binary(CompareLow, Long);
    FAdd = Binary(Add, Float); FSub = Binary(Sub, Float); FMul = Binary(Mul, Float);
    FDiv = Binary(Div, Float); FRem = Binary(Rem, Float);
    FCmpL = Binary(CompareLow, Float); FCmpG = Binary(CompareHigh, Float);
    DAdd = Binary(Add, Double); DSub = Binary(Sub, Double); DMul = Binary(Mul, Double);
    DDiv = Binary(Div, Double); DRem = Binary(Rem, Double);
    DCmpL = Binary(CompareLow, Double); DCmpG = Binary(CompareHigh, Double);
    IAddImm = BinaryImmediate(Add, Int); IMulImm = BinaryImmediate(Mul, Int);
    IDivImm = BinaryImmediate(Div, Int); IRemImm = BinaryImmediate(Rem, Int);
    IAndImm = BinaryImmediate(And, Int); IOrImm = BinaryImmediate(Or, Int);
    IXorImm = BinaryImmediate(Xor, Int); IShlImm = BinaryImmediate(Shl, Int);
    IShrImm = BinaryImmediate(Shr, Int); IUshrImm = BinaryImmediate(Ushr, Int);
    LAddImm = BinaryImmediate(Add, Long); LMulImm = BinaryImmediate(Mul, Long);
    LAndImm = BinaryImmediate(And, Long); LShlImm = BinaryImmediate(Shl, Long);
    LShrImm = BinaryImmediate(Shr, Long); LUshrImm = BinaryImmediate(Ushr, Long);
    INeg = Unary(Negate, Int); LNeg = Unary(Negate, Long);
    FNeg = Unary(Negate, Float); DNeg = Unary(Negate, Double);
    I2L = Unary(To(Long), Int); I2F = Unary(To(Float), Int); I2D = Unary(To(Double), Int);
    L2I = Unary(To(Int), Long); L2F = Unary(To(Float), Long); L2D = Unary(To(Double), Long);
    F2I = Unary(To(Int), Float); F2L = Unary(To(Long), Float); F2D = Unary(To(Double), Float);
    D2I = Unary(To(Int), Double); D2L = Unary(To(Long), Double); D2F = Unary(To(Float), Double);
    I2B = Unary(ToByte, Int); I2C = Unary(ToChar, Int); I2S = Unary(ToShort, Int);
    Sin = Unary(Function(Sin), Double); Cos = Unary(Function(Cos), Double); Tan = Unary(Function(Tan), Double);
    Exp = Unary(Function(Exp), Double); Log = Unary(Function(Log), Double); Sqrt = Unary(Function(Sqrt), Double);
    Log10 = Unary(Function(Log10), Double);
    Pow = Binary(Power, Double);
    IfEq = If(Eq, Int); IfNe = If(Ne, Int); IfLt = If(Lt, Int);
    IfGe = If(Ge, Int); IfGt = If(Gt, Int); IfLe = If(Le, Int);
    IfSame = If(Eq, Reference); IfNotSame = If(Ne, Reference);
    IfEqImm = IfImmediate(Eq, Int); IfNeImm = IfImmediate(Ne, Int); IfLtImm = IfImmediate(Lt, Int);
    IfGeImm = IfImmediate(Ge, Int); IfGtImm = IfImmediate(Gt, Int); IfLeImm = IfImmediate(Le, Int);
    IfNull = IfImmediate(Eq, Reference); IfNotNull = IfImmediate(Ne, Reference);
    Goto GotoLoop = Goto;
    Switch = Switch;
    Loop = Loop;
    Catch = Catch;
    Return = Return;
    Throw = Throw;
    LoadByte = ArrayLoad(BasicType::Byte); LoadChar = ArrayLoad(BasicType::Char);
    LoadShort = ArrayLoad(BasicType::Short); LoadInt = ArrayLoad(BasicType::Int);
    LoadLong = ArrayLoad(BasicType::Long); LoadFloat = ArrayLoad(BasicType::Float);
    LoadDouble = ArrayLoad(BasicType::Double); LoadRef = ArrayLoad(BasicType::Reference);
    StoreByte = ArrayStore(BasicType::Byte); StoreChar = ArrayStore(BasicType::Char);
    StoreShort = ArrayStore(BasicType::Short); StoreInt = ArrayStore(BasicType::Int);
    StoreLong = ArrayStore(BasicType::Long); StoreFloat = ArrayStore(BasicType::Float);
    StoreDouble = ArrayStore(BasicType::Double); StoreRef = ArrayStore(BasicType::Reference);
    ArrayLength = ArrayLength;
    GetFieldUnresolved GetField32 GetField64 GetFieldRef GetFieldByte GetFieldAny = GetField;
    PutFieldUnresolved PutField32 PutField64 PutFieldRef PutFieldAny PutFieldVolatile = PutField;
    GetStaticUnresolved GetStatic32 GetStaticRef GetStaticAny = GetStatic;
    PutStaticUnresolved PutStaticAny PutStaticVolatile = PutStatic;
    LoadConstantUnresolved LoadObject LoadRaw = LoadConstant;
    OwnMirror = OwnMirror;
    NewUnresolved New = New;
    NewArrayUnresolved NewArray = NewArray;
    CheckCastUnresolved CheckCast = CheckCast;
    InstanceOfUnresolved InstanceOf = InstanceOf;
    NewMultiArray = NewMultiArray;
    InitObject = InitObject;
    MonitorEnter = MonitorEnter;
    MonitorExit = MonitorExit;
    InvokeUnresolved InvokeStatic InvokeDirect InvokeVirtual InvokeInterface InvokeAdapter = Invoke;
    Leave = Leave;
    Mark = Mark;
}

impl Op {
    /// Whether linking has replaced the opcode that the translator emitted.
    pub fn is_quickened(self) -> bool {
        Op::of(self.form()).is_some_and(|first| first != self && first.is_unresolved())
    }

    pub fn is_unresolved(self) -> bool {
        matches!(
            self,
            Op::GetFieldUnresolved
                | Op::PutFieldUnresolved
                | Op::GetStaticUnresolved
                | Op::PutStaticUnresolved
                | Op::LoadConstantUnresolved
                | Op::NewUnresolved
                | Op::NewArrayUnresolved
                | Op::CheckCastUnresolved
                | Op::InstanceOfUnresolved
                | Op::InvokeUnresolved
        )
    }
}

impl Form {
    pub fn slots(self) -> u32 {
        if self == Form::Invoke { 2 } else { 1 }
    }

    pub fn falls_through(self) -> bool {
        !matches!(self, Form::Goto | Form::Switch | Form::Return | Form::Throw | Form::Leave)
    }

    pub fn is_jump(self) -> bool {
        matches!(self, Form::If(..) | Form::IfImmediate(..) | Form::Goto)
    }

    pub fn can_throw(self) -> bool {
        match self {
            Form::Binary(op, kind) => matches!(op, Binary::Div | Binary::Rem) && !kind.is_float(),
            Form::Move | Form::Constant | Form::BinaryImmediate(..) | Form::Unary(..) | Form::OwnMirror => false,
            Form::If(..) | Form::IfImmediate(..) | Form::Goto | Form::Switch | Form::Loop | Form::Catch => false,
            Form::Return | Form::Leave | Form::Mark => false,
            _ => true,
        }
    }
}

/// One slot of register code. [`Form`] says what the operands mean for each opcode. The parts that linking and
/// profiling change are atomic, because other threads may be running the code.
#[repr(C, align(16))]
pub struct Instruction {
    op: AtomicU16,
    pub a: u16,
    pub b: u16,
    pub c: u16,
    pub x: AtomicU32,
    pub y: AtomicU32,
}

/// The second slot of a call.
#[repr(C, align(16))]
pub struct CallSlot {
    /// The argument registers. With more arguments than fit, they are consecutive from the first.
    pub arguments: [u16; CallSlot::INLINE_ARGUMENTS],
    /// The first two receiver classes seen. For an adapter, the first is instead the appendix's cell, or zero.
    pub receivers: [AtomicU32; 2],
}

impl CallSlot {
    pub const INLINE_ARGUMENTS: usize = 4;

    #[inline(always)]
    pub fn argument(&self, count: usize, position: usize) -> Register {
        let inline = count <= CallSlot::INLINE_ARGUMENTS;
        Register(if inline { self.arguments[position] } else { self.arguments[0] + position as u16 })
    }
}

impl Instruction {
    pub const fn new(op: Op, a: u16, b: u16, c: u16, wide: u64) -> Instruction {
        let (x, y) = (AtomicU32::new(wide as u32), AtomicU32::new((wide >> 32) as u32));
        Instruction { op: AtomicU16::new(op as u16), a, b, c, x, y }
    }

    pub fn call_slot(arguments: [u16; CallSlot::INLINE_ARGUMENTS]) -> Instruction {
        let [first, a, b, c] = arguments;
        Instruction { op: AtomicU16::new(first), a, b, c, x: AtomicU32::new(0), y: AtomicU32::new(0) }
    }

    /// This slot as the second of a call.
    #[inline(always)]
    pub fn as_call_slot(&self) -> &CallSlot {
        // SAFETY: the two have one layout and no invalid values, and the opcode word of a call slot is never written.
        unsafe { &*(self as *const Instruction).cast() }
    }

    /// # Safety
    /// This is not the second slot of a call.
    #[inline(always)]
    pub unsafe fn op_unchecked(&self) -> Op {
        // SAFETY: only opcodes are stored in the first slot of an instruction.
        unsafe { std::mem::transmute(self.op.load(Ordering::Acquire)) }
    }

    #[inline]
    pub fn op(&self) -> Op {
        Op::ALL[usize::from(self.op.load(Ordering::Acquire))]
    }

    /// Publishes `op`, after the operands that it needs have been written.
    pub fn quicken(&self, op: Op) {
        debug_assert_eq!(op.form(), self.op().form());
        self.op.store(op as u16, Ordering::Release);
    }

    #[inline(always)]
    pub fn x(&self) -> u32 {
        self.x.load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub fn y(&self) -> u32 {
        self.y.load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub fn set_x(&self, value: u32) {
        self.x.store(value, Ordering::Relaxed);
    }

    #[inline(always)]
    pub fn set_y(&self, value: u32) {
        self.y.store(value, Ordering::Relaxed);
    }

    /// `x | y << 32`
    #[inline(always)]
    pub fn wide(&self) -> u64 {
        u64::from(self.x()) | u64::from(self.y()) << 32
    }

    /// The constant operand of an operation on `kind`.
    #[inline(always)]
    pub fn immediate(&self, kind: Kind) -> u64 {
        if kind == Kind::Int { self.x().into() } else { self.wide() }
    }

    /// The constant that a branch compares with.
    #[inline(always)]
    pub fn comparand(&self) -> u64 {
        u64::from(self.b) | u64::from(self.c) << 16
    }
}
