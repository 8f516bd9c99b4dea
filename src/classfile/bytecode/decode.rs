//! The one decoder of bytecode.

use super::{ArithmeticOp, Bci, Condition, Instruction, InvokeKind, Kind, Switch, Unordered};
use crate::classfile::{BasicType, PoolIndex, Reader};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("Instruction runs past the end of the code")]
    Truncated,
    #[error("Bad instruction: {0:x}")]
    BadOpcode(u8),
    #[error("Bad wide instruction: {0:x}")]
    BadWideOpcode(u8),
    #[error("Illegal target of jump or branch")]
    TargetOutsideCode,
    #[error("Illegal primitive array type {0}")]
    BadArrayType(u8),
    #[error("Bad bounds or number of cases in switch")]
    BadSwitch,
    #[error("Reserved operand bytes of an invocation must be zero")]
    NonzeroReservedOperand,
}

// Each table is in opcode order.
const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];
const CONDITIONS: [Condition; 6] =
    [Condition::Eq, Condition::Ne, Condition::Lt, Condition::Ge, Condition::Gt, Condition::Le];
const NUMERIC_OPS: [ArithmeticOp; 5] =
    [ArithmeticOp::Add, ArithmeticOp::Sub, ArithmeticOp::Mul, ArithmeticOp::Div, ArithmeticOp::Rem];
const INTEGRAL_OPS: [ArithmeticOp; 6] =
    [ArithmeticOp::Shl, ArithmeticOp::Shr, ArithmeticOp::Ushr, ArithmeticOp::And, ArithmeticOp::Or, ArithmeticOp::Xor];
const ELEMENTS: [BasicType; 8] = {
    use BasicType::{Byte, Char, Double, Float, Int, Long, Reference, Short};
    [Int, Long, Float, Double, Reference, Byte, Char, Short]
};
const CONVERSION_RESULTS: [BasicType; 15] = {
    use BasicType::{Byte, Char, Double, Float, Int, Long, Short};
    [Long, Float, Double, Int, Float, Double, Int, Long, Double, Int, Long, Float, Byte, Char, Short]
};
const NEWARRAY_TYPES: [BasicType; 8] = {
    use BasicType::{Boolean, Byte, Char, Double, Float, Int, Long, Short};
    [Boolean, Char, Float, Double, Byte, Short, Int, Long]
};

/// The instruction at `bci`, and the position after it.
#[inline]
pub fn decode(code: &[u8], bci: Bci) -> Result<(Instruction<'_>, Bci), DecodeError> {
    let mut decoder = Decoder { reader: Reader::at(code, bci.as_usize()), bci, code_length: code.len() };
    let instruction = decoder.instruction()?;
    let next = u16::try_from(code.len() - decoder.reader.rest().len()).map_err(|_| DecodeError::Truncated)?;
    Ok((instruction, Bci(next)))
}

/// Each instruction with its position, up to and including the first that does not decode.
pub fn instructions(code: &[u8]) -> impl Iterator<Item = (Bci, Result<Instruction<'_>, DecodeError>)> {
    let mut next = Some(Bci(0));
    std::iter::from_fn(move || {
        let bci = next.filter(|bci| bci.as_usize() < code.len())?;
        let decoded = decode(code, bci);
        next = decoded.ok().map(|(_, next)| next);
        Some((bci, decoded.map(|(instruction, _)| instruction)))
    })
}

struct Decoder<'a> {
    reader: Reader<'a>,
    bci: Bci,
    code_length: usize,
}

impl<'a> Decoder<'a> {
    #[inline]
    fn instruction(&mut self) -> Result<Instruction<'a>, DecodeError> {
        use Instruction as I;
        let opcode = self.u8()?;
        let from = |first: u8| usize::from(opcode - first);
        Ok(match opcode {
            0x00 => I::Nop,
            0x01 => I::NullConst,
            0x02..=0x08 => I::IntConst(i32::from(opcode) - 0x03),
            0x09..=0x0a => I::LongConst((opcode - 0x09).into()),
            0x0b..=0x0d => I::FloatConst((opcode - 0x0b).into()),
            0x0e..=0x0f => I::DoubleConst((opcode - 0x0e).into()),
            0x10 => I::IntConst(self.u8()?.cast_signed().into()),
            0x11 => I::IntConst(self.u16()?.cast_signed().into()),
            0x12 => I::Ldc(PoolIndex(self.u8()?.into())),
            0x13 => I::Ldc(self.index()?),
            0x14 => I::Ldc2(self.index()?),
            0x15..=0x19 => I::Load(KINDS[from(0x15)], self.u8()?.into()),
            0x1a..=0x2d => I::Load(KINDS[from(0x1a) / 4], (from(0x1a) % 4) as u16),
            0x2e..=0x35 => I::ArrayLoad(ELEMENTS[from(0x2e)]),
            0x36..=0x3a => I::Store(KINDS[from(0x36)], self.u8()?.into()),
            0x3b..=0x4e => I::Store(KINDS[from(0x3b) / 4], (from(0x3b) % 4) as u16),
            0x4f..=0x56 => I::ArrayStore(ELEMENTS[from(0x4f)]),
            0x57 => I::Pop,
            0x58 => I::Pop2,
            0x59 => I::Dup,
            0x5a => I::DupX1,
            0x5b => I::DupX2,
            0x5c => I::Dup2,
            0x5d => I::Dup2X1,
            0x5e => I::Dup2X2,
            0x5f => I::Swap,
            0x60..=0x73 => I::Arithmetic(NUMERIC_OPS[from(0x60) / 4], KINDS[from(0x60) % 4]),
            0x74..=0x77 => I::Negate(KINDS[from(0x74)]),
            0x78..=0x83 => I::Arithmetic(INTEGRAL_OPS[from(0x78) / 2], KINDS[from(0x78) % 2]),
            0x84 => I::Increment(self.u8()?.into(), self.u8()?.cast_signed().into()),
            0x85..=0x93 => I::Convert(KINDS[from(0x85) / 3 % 4], CONVERSION_RESULTS[from(0x85)]),
            0x94 => I::CompareLong,
            0x95 => I::CompareFloating(Kind::Float, Unordered::Less),
            0x96 => I::CompareFloating(Kind::Float, Unordered::Greater),
            0x97 => I::CompareFloating(Kind::Double, Unordered::Less),
            0x98 => I::CompareFloating(Kind::Double, Unordered::Greater),
            0x99..=0x9e => I::If(CONDITIONS[from(0x99)], self.near_target()?),
            0x9f..=0xa4 => I::IfCompare(CONDITIONS[from(0x9f)], self.near_target()?),
            0xa5..=0xa6 => I::IfCompareReferences(CONDITIONS[from(0xa5)], self.near_target()?),
            0xa7 => I::Goto(self.near_target()?),
            0xa8 => I::Jsr(self.near_target()?),
            0xa9 => I::Ret(self.u8()?.into()),
            0xaa..=0xab => I::Switch(self.switch(opcode == 0xaa)?),
            0xac..=0xb0 => I::Return(Some(KINDS[from(0xac)])),
            0xb1 => I::Return(None),
            0xb2 => I::GetStatic(self.index()?),
            0xb3 => I::PutStatic(self.index()?),
            0xb4 => I::GetField(self.index()?),
            0xb5 => I::PutField(self.index()?),
            0xb6 => I::Invoke(InvokeKind::Virtual, self.index()?),
            0xb7 => I::Invoke(InvokeKind::Special, self.index()?),
            0xb8 => I::Invoke(InvokeKind::Static, self.index()?),
            0xb9 => match (self.index()?, self.u8()?, self.u8()?) {
                (method, _argument_slots, 0) => I::Invoke(InvokeKind::Interface, method),
                _ => return Err(DecodeError::NonzeroReservedOperand),
            },
            0xba => match (self.index()?, self.u16()?) {
                (call_site, 0) => I::InvokeDynamic(call_site),
                _ => return Err(DecodeError::NonzeroReservedOperand),
            },
            0xbb => I::New(self.index()?),
            0xbc => match self.u8()? {
                code @ 4..=11 => I::NewArray(NEWARRAY_TYPES[usize::from(code - 4)]),
                code => return Err(DecodeError::BadArrayType(code)),
            },
            0xbd => I::NewReferenceArray(self.index()?),
            0xbe => I::ArrayLength,
            0xbf => I::Throw,
            0xc0 => I::CheckCast(self.index()?),
            0xc1 => I::InstanceOf(self.index()?),
            0xc2 => I::MonitorEnter,
            0xc3 => I::MonitorExit,
            0xc4 => self.wide()?,
            0xc5 => I::NewMultiArray(self.index()?, self.u8()?),
            0xc6..=0xc7 => I::IfNull(CONDITIONS[from(0xc6)], self.near_target()?),
            0xc8 => I::Goto(self.far_target()?),
            0xc9 => I::Jsr(self.far_target()?),
            _ => return Err(DecodeError::BadOpcode(opcode)),
        })
    }

    fn wide(&mut self) -> Result<Instruction<'a>, DecodeError> {
        Ok(match self.u8()? {
            opcode @ 0x15..=0x19 => Instruction::Load(KINDS[usize::from(opcode - 0x15)], self.u16()?),
            opcode @ 0x36..=0x3a => Instruction::Store(KINDS[usize::from(opcode - 0x36)], self.u16()?),
            0x84 => Instruction::Increment(self.u16()?, self.u16()?.cast_signed()),
            0xa9 => Instruction::Ret(self.u16()?),
            opcode => return Err(DecodeError::BadWideOpcode(opcode)),
        })
    }

    fn switch(&mut self, is_table: bool) -> Result<Switch<'a>, DecodeError> {
        let padding = 3 - self.bci.as_usize() % 4;
        self.reader.take(padding).ok_or(DecodeError::Truncated)?;
        let default = self.far_target()?;
        let (low, words) = if is_table {
            let (low, high) = (self.i32()?, self.i32()?);
            if low > high {
                return Err(DecodeError::BadSwitch);
            }
            (Some(low), i64::from(high) - i64::from(low) + 1)
        } else {
            (None, i64::from(self.i32()?) * 2)
        };
        let length = usize::try_from(words * 4).map_err(|_| DecodeError::BadSwitch)?;
        let (words, _) = self.reader.take(length).ok_or(DecodeError::Truncated)?.as_chunks();
        let switch = Switch { default, low, origin: self.bci, words };
        switch.offsets().try_for_each(|(_, offset)| self.target(offset).map(drop))?;
        Ok(switch)
    }

    fn near_target(&mut self) -> Result<Bci, DecodeError> {
        let offset = self.u16()?.cast_signed();
        self.target(offset.into())
    }

    fn far_target(&mut self) -> Result<Bci, DecodeError> {
        let offset = self.i32()?;
        self.target(offset)
    }

    fn target(&self, offset: i32) -> Result<Bci, DecodeError> {
        match u16::try_from(i64::from(self.bci.0) + i64::from(offset)) {
            Ok(target) if usize::from(target) < self.code_length => Ok(Bci(target)),
            _ => Err(DecodeError::TargetOutsideCode),
        }
    }

    fn u8(&mut self) -> Result<u8, DecodeError> {
        self.reader.u8().ok_or(DecodeError::Truncated)
    }

    fn u16(&mut self) -> Result<u16, DecodeError> {
        self.reader.u16().ok_or(DecodeError::Truncated)
    }

    fn i32(&mut self) -> Result<i32, DecodeError> {
        self.reader.u32().map(u32::cast_signed).ok_or(DecodeError::Truncated)
    }

    fn index(&mut self) -> Result<PoolIndex, DecodeError> {
        self.u16().map(PoolIndex)
    }
}
