//! The register code for each bytecode instruction.

use super::operands::Place;
use super::{Result, TranslateError, Translator};
use crate::class::Class;
use crate::classfile::bytecode::{self, ArithmeticOp, Instruction as Bytecode, InvokeKind, Unordered};
use crate::classfile::{BasicType, Bci, Constant, PoolIndex, descriptor};
use crate::code::arithmetic::int;
use crate::code::marks::Mark;
use crate::code::{
    Binary, CallKind, CallSlot, Condition, Form, Function, Instruction, Kind, Op, Unary, argument_kinds,
};

fn opcode(form: Form) -> Result<Op> {
    Op::of(form).ok_or(TranslateError::Malformed)
}

fn kind_of(field_descriptor: &[u8]) -> Result<Kind> {
    Kind::of(BasicType::of(field_descriptor)).ok_or(TranslateError::Malformed)
}

fn binary(op: ArithmeticOp) -> Binary {
    match op {
        ArithmeticOp::Add => Binary::Add,
        ArithmeticOp::Sub => Binary::Sub,
        ArithmeticOp::Mul => Binary::Mul,
        ArithmeticOp::Div => Binary::Div,
        ArithmeticOp::Rem => Binary::Rem,
        ArithmeticOp::Shl => Binary::Shl,
        ArithmeticOp::Shr => Binary::Shr,
        ArithmeticOp::Ushr => Binary::Ushr,
        ArithmeticOp::And => Binary::And,
        ArithmeticOp::Or => Binary::Or,
        ArithmeticOp::Xor => Binary::Xor,
    }
}

fn condition(condition: bytecode::Condition) -> Condition {
    match condition {
        bytecode::Condition::Eq => Condition::Eq,
        bytecode::Condition::Ne => Condition::Ne,
        bytecode::Condition::Lt => Condition::Lt,
        bytecode::Condition::Ge => Condition::Ge,
        bytecode::Condition::Gt => Condition::Gt,
        bytecode::Condition::Le => Condition::Le,
    }
}

impl Translator<'_> {
    pub(super) fn translate_one(&mut self, instruction: Bytecode<'_>, next: Bci) -> Result<()> {
        match instruction {
            Bytecode::Nop => {}
            Bytecode::NullConst => self.push(Kind::Reference, Place::Constant(0)),
            Bytecode::IntConst(value) => self.push(Kind::Int, Place::Constant(int(value))),
            Bytecode::LongConst(value) => self.push(Kind::Long, Place::Constant(value as u64)),
            Bytecode::FloatConst(value) => self.push(Kind::Float, Place::Constant(value.to_bits().into())),
            Bytecode::DoubleConst(value) => self.push(Kind::Double, Place::Constant(value.to_bits())),
            Bytecode::Ldc(index) | Bytecode::Ldc2(index) => self.load_constant(index)?,
            Bytecode::Load(kind, slot) => self.push(kind, Place::Register(self.local(slot))),
            Bytecode::Store(_, slot) => self.store(slot)?,
            Bytecode::Increment(slot, amount) => {
                let local = self.local(slot);
                self.detach(local)?;
                self.emit(Op::IAddImm, None, [local, local, 0], int(amount.into()))?;
            }
            Bytecode::ArrayLoad(element) => {
                let (index, array) = (self.pop_register()?, self.pop_register()?);
                let kind = Kind::of(element).ok_or(TranslateError::Malformed)?;
                self.emit_result(opcode(Form::ArrayLoad(element))?, kind, [array, index], 0)?;
            }
            Bytecode::ArrayStore(element) => {
                let (value, index, array) = (self.pop_register()?, self.pop_register()?, self.pop_register()?);
                self.emit(opcode(Form::ArrayStore(element))?, None, [value, array, index], 0)?;
            }
            Bytecode::Pop => self.stack.truncate(self.depth_below(self.stack.len(), 1)?),
            Bytecode::Pop2 => self.stack.truncate(self.depth_below(self.stack.len(), 2)?),
            Bytecode::Dup => self.duplicate(1, 0)?,
            Bytecode::DupX1 => self.duplicate(1, 1)?,
            Bytecode::DupX2 => self.duplicate(1, 2)?,
            Bytecode::Dup2 => self.duplicate(2, 0)?,
            Bytecode::Dup2X1 => self.duplicate(2, 1)?,
            Bytecode::Dup2X2 => self.duplicate(2, 2)?,
            Bytecode::Swap => {
                self.duplicate(1, 1)?;
                self.pop()?;
            }
            Bytecode::Arithmetic(op, kind) => self.binary(binary(op), kind)?,
            Bytecode::CompareLong => self.binary(Binary::CompareLow, Kind::Long)?,
            Bytecode::CompareFloating(kind, Unordered::Less) => self.binary(Binary::CompareLow, kind)?,
            Bytecode::CompareFloating(kind, Unordered::Greater) => self.binary(Binary::CompareHigh, kind)?,
            Bytecode::Negate(kind) => self.unary(Unary::Negate, kind)?,
            Bytecode::Convert(from, to) => self.convert(from, to)?,
            Bytecode::If(test, target) => self.branch_on_constant(condition(test), Kind::Int, 0, target)?,
            Bytecode::IfNull(test, target) => self.branch_on_constant(condition(test), Kind::Reference, 0, target)?,
            Bytecode::IfCompare(test, target) => self.branch(condition(test), Kind::Int, target)?,
            Bytecode::IfCompareReferences(test, target) => self.branch(condition(test), Kind::Reference, target)?,
            Bytecode::Goto(target) => self.jump(Op::Goto, [0; 3], target)?,
            Bytecode::Jsr(target) => {
                self.push(Kind::Reference, Place::ReturnAddress(next));
                self.jump(Op::Goto, [0; 3], target)?;
            }
            Bytecode::Ret(slot) => {
                let target = self.subroutines.take(slot).ok_or(TranslateError::Malformed)?;
                self.jump(Op::Goto, [0; 3], target)?;
            }
            Bytecode::Switch(switch) => {
                let key = self.pop_register()?;
                self.flush()?;
                self.emit_switch(key, switch)?;
            }
            Bytecode::Return(kind) => self.leave(kind)?,
            Bytecode::GetStatic(index) => {
                self.emit_result(Op::GetStaticUnresolved, self.field_kind(index)?, [0, index.0], 0)?;
            }
            Bytecode::PutStatic(index) => {
                let value = self.pop_register()?;
                self.emit(Op::PutStaticUnresolved, Some(self.field_kind(index)?), [value, 0, index.0], 0)?;
            }
            Bytecode::GetField(index) => self.on_top(Op::GetFieldUnresolved, self.field_kind(index)?, index.0, 0)?,
            Bytecode::PutField(index) => {
                let (value, object) = (self.pop_register()?, self.pop_register()?);
                self.emit(Op::PutFieldUnresolved, Some(self.field_kind(index)?), [value, object, index.0], 0)?;
            }
            Bytecode::Invoke(InvokeKind::Special, index) if self.is_object_constructor(index) => {
                self.consume(Op::InitObject)?;
            }
            Bytecode::Invoke(InvokeKind::Special, index) if self.method.class().is_interface() => {
                self.check_special_receiver(index)?;
                self.invoke(CallKind::Named(InvokeKind::Special), index)?;
            }
            Bytecode::Invoke(kind, index) => match self.math_function(index) {
                Some(Form::Unary(op, kind)) => self.unary(op, kind)?,
                Some(Form::Binary(op, kind)) => self.binary(op, kind)?,
                _ => self.invoke(CallKind::Named(kind), index)?,
            },
            Bytecode::InvokeDynamic(index) => self.invoke(CallKind::Dynamic, index)?,
            Bytecode::New(index) => self.emit_result(Op::NewUnresolved, Kind::Reference, [0, index.0], 0)?,
            Bytecode::NewArray(element) => {
                self.on_top(Op::NewArray, Kind::Reference, 0, Class::primitive_array(element).address().into())?;
            }
            Bytecode::NewReferenceArray(index) => self.on_top(Op::NewArrayUnresolved, Kind::Reference, index.0, 0)?,
            Bytecode::NewMultiArray(index, dimensions) => {
                let first = self.pop_consecutive(dimensions.into())?;
                self.emit_result(Op::NewMultiArray, Kind::Reference, [first, index.0], dimensions.into())?;
            }
            Bytecode::ArrayLength => self.on_top(Op::ArrayLength, Kind::Int, 0, 0)?,
            Bytecode::Throw => self.consume(Op::Throw)?,
            Bytecode::CheckCast(index) => {
                let object = self.pop_register()?;
                self.emit(Op::CheckCastUnresolved, None, [0, object, index.0], 0)?;
                self.push(Kind::Reference, Place::Register(object));
            }
            Bytecode::InstanceOf(index) => self.on_top(Op::InstanceOfUnresolved, Kind::Int, index.0, 0)?,
            Bytecode::MonitorEnter => self.consume(Op::MonitorEnter)?,
            Bytecode::MonitorExit => self.consume(Op::MonitorExit)?,
        }
        Ok(())
    }

    /// Replaces the top entry by the result of `op` on it.
    fn on_top(&mut self, op: Op, result: Kind, c: u16, wide: u64) -> Result<()> {
        let operand = self.pop_register()?;
        self.emit_result(op, result, [operand, c], wide)
    }

    fn consume(&mut self, op: Op) -> Result<()> {
        let operand = self.pop_register()?;
        self.emit(op, None, [operand, 0, 0], 0).map(drop)
    }

    /// Pops `count` entries into consecutive registers, and returns the first.
    fn pop_consecutive(&mut self, count: usize) -> Result<u16> {
        let first = self.stack.len().checked_sub(count).ok_or(TranslateError::Malformed)?;
        (first..first + count).try_for_each(|depth| self.write_out(depth))?;
        self.stack.truncate(first);
        self.stack_register(first)
    }

    fn field_kind(&self, index: PoolIndex) -> Result<Kind> {
        kind_of(self.pool.member_ref(index).ok_or(TranslateError::Malformed)?.descriptor)
    }

    fn is_object_constructor(&self, index: PoolIndex) -> bool {
        self.pool.member_ref(index).is_some_and(|method| {
            (method.name, method.descriptor) == (b"<init>", b"()V")
                && self.pool.class_name(method.class) == Some(b"java/lang/Object")
        })
    }

    /// The verifier lets any object pass for an interface, so an interface's `invokespecial` first casts its receiver
    /// to that interface. [`Fault::Cast`](crate::code::fault::Fault::Cast) then throws the error of the call.
    fn check_special_receiver(&mut self, index: PoolIndex) -> Result<()> {
        let callee = self.pool.member_ref(index).ok_or(TranslateError::Malformed)?;
        if callee.name == b"<init>" {
            return Ok(());
        }
        let count = argument_kinds(callee.descriptor, true).count();
        let depth = self.stack.len().checked_sub(count).ok_or(TranslateError::Malformed)?;
        // A constant receiver is null, for which the call itself throws.
        if let Place::Register(receiver) = self.stack[depth].place {
            let interface = self.revision.file().ok_or(TranslateError::Malformed)?.this_class();
            self.emit(Op::CheckCastUnresolved, None, [0, receiver, interface.0], 0)?;
        }
        Ok(())
    }

    fn load_constant(&mut self, index: PoolIndex) -> Result<()> {
        match self.pool.get(index).ok_or(TranslateError::Malformed)? {
            Constant::Integer(value) => self.push(Kind::Int, Place::Constant(int(value))),
            Constant::Long(value) => self.push(Kind::Long, Place::Constant(value as u64)),
            Constant::Float(value) => self.push(Kind::Float, Place::Constant(value.to_bits().into())),
            Constant::Double(value) => self.push(Kind::Double, Place::Constant(value.to_bits())),
            Constant::Dynamic(dynamic) => {
                self.emit_result(Op::LoadConstantUnresolved, kind_of(dynamic.descriptor)?, [0, index.0], 0)?;
            }
            _ => self.emit_result(Op::LoadConstantUnresolved, Kind::Reference, [0, index.0], 0)?,
        }
        Ok(())
    }

    /// The instruction that takes the place of a call by which `Math` passes a function on to `StrictMath`.
    fn math_function(&self, index: PoolIndex) -> Option<Form> {
        let owner = self.method.class();
        (owner.name() == b"java/lang/Math" && owner.is_boot()).then_some(())?;
        let callee = self.pool.member_ref(index)?;
        (self.pool.class_name(callee.class)? == b"java/lang/StrictMath").then_some(())?;
        match Function::ALL.into_iter().find(|function| function.name().as_bytes() == callee.name) {
            Some(function) => Some(Form::Unary(Unary::Function(function), Kind::Double)),
            None => (callee.name == b"pow").then_some(Form::Binary(Binary::Power, Kind::Double)),
        }
    }

    fn binary(&mut self, op: Binary, kind: Kind) -> Result<()> {
        if let Some(constant) = self.top_constant().filter(|&constant| constant != 0) {
            let (op, constant) = match op {
                Binary::Sub => (Binary::Add, Unary::Negate.apply(kind, constant)),
                _ => (op, constant),
            };
            if let Some(opcode) = Op::of(Form::BinaryImmediate(op, kind)) {
                self.pop()?;
                return self.on_top(opcode, kind, 0, constant);
            }
        }
        let (right, left) = (self.pop_register()?, self.pop_register()?);
        self.emit_result(opcode(Form::Binary(op, kind))?, op.result_kind(kind), [left, right], 0)
    }

    fn unary(&mut self, op: Unary, kind: Kind) -> Result<()> {
        let Some(constant) = self.top_constant() else {
            return self.on_top(opcode(Form::Unary(op, kind))?, op.result_kind(kind), 0, 0);
        };
        self.pop()?;
        self.push(op.result_kind(kind), Place::Constant(op.apply(kind, constant)));
        Ok(())
    }

    fn convert(&mut self, from: Kind, to: BasicType) -> Result<()> {
        match to {
            BasicType::Boolean if self.top_constant().is_some_and(|constant| constant <= 1) => Ok(()),
            BasicType::Boolean => {
                self.push(Kind::Int, Place::Constant(1));
                self.binary(Binary::And, from)
            }
            BasicType::Byte => self.unary(Unary::ToByte, from),
            BasicType::Char => self.unary(Unary::ToChar, from),
            BasicType::Short => self.unary(Unary::ToShort, from),
            _ => Kind::of(to).filter(|&to| to != from).map_or(Ok(()), |to| self.unary(Unary::To(to), from)),
        }
    }

    fn jump(&mut self, op: Op, registers: [u16; 3], target: Bci) -> Result<()> {
        self.flush()?;
        let label = self.label(target)?;
        self.emit_jump(op, registers, label)
    }

    fn branch_on_constant(&mut self, test: Condition, kind: Kind, constant: u64, target: Bci) -> Result<()> {
        let value = self.pop_register()?;
        self.jump(opcode(Form::IfImmediate(test, kind))?, [value, constant as u16, (constant >> 16) as u16], target)
    }

    fn branch(&mut self, test: Condition, kind: Kind, target: Bci) -> Result<()> {
        if let Some(constant) = self.top_constant() {
            self.pop()?;
            return self.branch_on_constant(test, kind, constant, target);
        }
        let (right, left) = (self.pop_register()?, self.pop_register()?);
        self.jump(opcode(Form::If(test, kind))?, [left, right, 0], target)
    }

    fn leave(&mut self, kind: Option<Kind>) -> Result<()> {
        if kind == Some(Kind::Int) {
            // JVMS 6.5 ireturn: the value is narrowed to the method's return type.
            self.convert(Kind::Int, self.method.return_type())?;
        }
        let value = if kind.is_some() { self.pop_register()? } else { 0 };
        if let Some(lock) = self.lock {
            self.emit_unhandled(Op::MonitorExit, None, [lock, 0, 0], 0);
        }
        self.mark(Mark::Exit);
        self.emit(Op::Return, kind, [value, 0, 0], 0).map(drop)
    }

    fn invoke(&mut self, call: CallKind, index: PoolIndex) -> Result<()> {
        let descriptor = call.descriptor(self.pool, index).ok_or(TranslateError::Malformed)?;
        let count = argument_kinds(descriptor, call.has_receiver()).count();
        let mut arguments = [0; CallSlot::INLINE_ARGUMENTS];
        match arguments.get_mut(..count) {
            Some(inline) => {
                for argument in inline.iter_mut().rev() {
                    *argument = self.pop_register()?;
                }
            }
            None => arguments[0] = self.pop_consecutive(count)?,
        }
        // A call without a result still writes `a`, which is then a free register.
        let result = self.stack_register(self.stack.len())?;
        let kind = Kind::of(BasicType::of(descriptor::return_type(descriptor)));
        let position = self.emit(Op::InvokeUnresolved, kind, [result, count as u16, index.0], 0)?;
        self.origins[position].call = call;
        self.push_slot(Instruction::call_slot(arguments), None);
        if let Some(kind) = kind {
            self.push(kind, Place::Register(result));
            self.last_result = Some(position);
        }
        Ok(())
    }
}
