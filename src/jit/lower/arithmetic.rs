//! Arithmetic, comparisons and conversions of scalars.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, InstructionData, MemFlagsData, types};

use super::{Lowering, scalar_type};
use crate::code::{Binary, Condition, Kind, Unary};
use crate::jit::ir::{Math, Node, Op, Value};

pub fn codes(condition: Condition) -> (IntCC, FloatCC) {
    match condition {
        Condition::Eq => (IntCC::Equal, FloatCC::Equal),
        Condition::Ne => (IntCC::NotEqual, FloatCC::NotEqual),
        Condition::Lt => (IntCC::SignedLessThan, FloatCC::LessThan),
        Condition::Ge => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
        Condition::Gt => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
        Condition::Le => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        Condition::Below => (IntCC::UnsignedLessThan, FloatCC::UnorderedOrLessThan),
        Condition::AboveEq => (IntCC::UnsignedGreaterThanOrEqual, FloatCC::UnorderedOrGreaterThanOrEqual),
        Condition::Above => (IntCC::UnsignedGreaterThan, FloatCC::UnorderedOrGreaterThan),
        Condition::BelowEq => (IntCC::UnsignedLessThanOrEqual, FloatCC::UnorderedOrLessThanOrEqual),
    }
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn arithmetic(&mut self, node: &Node<'c>) -> clif::Value {
        // Such an operand is only masked, or compared with null.
        match (node.op, self.as_stored(node.arguments[0])) {
            (Op::Compare(condition), Some(stored)) => return self.b.ins().icmp_imm_u(codes(condition).0, stored, 0),
            (_, Some(byte)) => return byte,
            _ => {}
        }
        if node.op == Op::Select {
            let (condition, choices) = (self.condition(node.arguments[0]), self.get_all(&node.arguments[1..]));
            return self.b.ins().select(condition, choices[0], choices[1]);
        }
        if node.op == Op::Compare(Condition::Eq) && node.arguments[1] == Value::ZERO {
            let condition = self.condition(node.arguments[0]);
            return self.negate(condition);
        }
        let (arguments, kind) = (self.get_all(&node.arguments), self.graph.kind(node.arguments[0]));
        let first = arguments[0];
        match node.op {
            Op::Binary(op) => self.binary(op, kind, first, arguments[1]),
            Op::Unary(op) => self.unary(op, kind, first),
            Op::Compare(condition) => self.compare(condition, first, arguments[1]),
            Op::Math(op) => self.math(op, kind, &arguments, node.kind.map_or(types::I64, scalar_type)),
            op => unreachable!("{op:?} is not arithmetic"),
        }
    }

    /// A condition that holds when `condition` does not.
    pub(super) fn negate(&mut self, condition: clif::Value) -> clif::Value {
        let dfg = &self.b.func.dfg;
        match dfg.value_def(condition).inst().map(|inst| dfg.insts[inst]) {
            Some(InstructionData::IntCompare { cond, args, .. }) => {
                self.b.ins().icmp(cond.complement(), args[0], args[1])
            }
            Some(InstructionData::FloatCompare { cond, args, .. }) => {
                self.b.ins().fcmp(cond.complement(), args[0], args[1])
            }
            _ => self.b.ins().icmp_imm_u(IntCC::Equal, condition, 0),
        }
    }

    fn compare(&mut self, condition: Condition, left: clif::Value, right: clif::Value) -> clif::Value {
        let (integer, float) = codes(condition);
        if self.type_of(left).is_float() {
            self.b.ins().fcmp(float, left, right)
        } else {
            self.b.ins().icmp(integer, left, right)
        }
    }

    pub(super) fn binary(&mut self, op: Binary, kind: Kind, left: clif::Value, right: clif::Value) -> clif::Value {
        match (op, kind.is_float()) {
            (Binary::Add, false) => self.b.ins().iadd(left, right),
            (Binary::Sub, false) => self.b.ins().isub(left, right),
            (Binary::Mul, false) => self.b.ins().imul(left, right),
            (Binary::Add, true) => self.b.ins().fadd(left, right),
            (Binary::Sub, true) => self.b.ins().fsub(left, right),
            (Binary::Mul, true) => self.b.ins().fmul(left, right),
            (Binary::Div, true) => self.b.ins().fdiv(left, right),
            (Binary::Div, false) => {
                // The machine traps on the most negative number divided by -1, which in Java wraps.
                let is_ordinary = self.b.ins().icmp_imm_s(IntCC::NotEqual, right, -1);
                let one = self.b.ins().iconst(scalar_type(kind), 1);
                let divisor = self.b.ins().select(is_ordinary, right, one);
                let (quotient, negated) = (self.b.ins().sdiv(left, divisor), self.b.ins().ineg(left));
                self.b.ins().select(is_ordinary, quotient, negated)
            }
            (Binary::Rem, _) => self.b.ins().srem(left, right),
            (Binary::Power, _) => unreachable!("a power is a leaf call"),
            (Binary::And, _) => self.b.ins().band(left, right),
            (Binary::Or, _) => self.b.ins().bor(left, right),
            (Binary::Xor, _) => self.b.ins().bxor(left, right),
            (Binary::Shl, _) => self.b.ins().ishl(left, right),
            (Binary::Shr, _) => self.b.ins().sshr(left, right),
            (Binary::Ushr, _) => self.b.ins().ushr(left, right),
            (Binary::CompareLow | Binary::CompareHigh, is_float) => {
                let tests = match (is_float, op) {
                    (false, _) => [Condition::Gt, Condition::Lt],
                    (true, Binary::CompareLow) => [Condition::Gt, Condition::Below],
                    (true, _) => [Condition::Above, Condition::Lt],
                };
                let [greater, less] = tests.map(|test| self.compare(test, left, right));
                let order = self.b.ins().isub(greater, less);
                self.b.ins().sextend(types::I32, order)
            }
        }
    }

    fn unary(&mut self, op: Unary, kind: Kind, operand: clif::Value) -> clif::Value {
        let target = scalar_type(op.result_kind(kind));
        match (op, kind) {
            (Unary::Negate, Kind::Float | Kind::Double) => self.b.ins().fneg(operand),
            (Unary::Negate, _) => self.b.ins().ineg(operand),
            (Unary::To(Kind::Double), Kind::Float) => self.b.ins().fpromote(target, operand),
            (Unary::To(Kind::Float), Kind::Double) => self.b.ins().fdemote(target, operand),
            (Unary::To(_), Kind::Float | Kind::Double) => self.b.ins().fcvt_to_sint_sat(target, operand),
            (Unary::To(Kind::Float | Kind::Double), _) => self.b.ins().fcvt_from_sint(target, operand),
            (Unary::To(Kind::Int), _) => self.b.ins().ireduce(target, operand),
            (Unary::To(_), _) => self.b.ins().sextend(target, operand),
            (Unary::ToByte | Unary::ToShort, _) => {
                let narrow = self.b.ins().ireduce(if op == Unary::ToByte { types::I8 } else { types::I16 }, operand);
                self.b.ins().sextend(target, narrow)
            }
            (Unary::Function(_), _) => unreachable!("a function is a leaf call"),
            (Unary::ToChar, _) => self.b.ins().band_imm_u(operand, 0xffff),
        }
    }

    fn math(&mut self, op: Math, kind: Kind, arguments: &[clif::Value], result: clif::Type) -> clif::Value {
        let (ins, first, last) = (self.b.ins(), arguments[0], arguments[arguments.len() - 1]);
        match (op, kind.is_float()) {
            (Math::Abs, false) => ins.iabs(first),
            (Math::Min, false) => ins.smin(first, last),
            (Math::Max, false) => ins.smax(first, last),
            (Math::Abs, true) => ins.fabs(first),
            (Math::Min, true) => ins.fmin(first, last),
            (Math::Max, true) => ins.fmax(first, last),
            (Math::Sqrt, _) => ins.sqrt(first),
            (Math::Floor, _) => ins.floor(first),
            (Math::Ceil, _) => ins.ceil(first),
            (Math::Rint, _) => ins.nearest(first),
            (Math::Fma, _) => ins.fma(first, arguments[1], last),
            (Math::LeadingZeros, _) => ins.clz(first),
            (Math::TrailingZeros, _) => ins.ctz(first),
            (Math::BitCount, _) => ins.popcnt(first),
            (Math::ReverseBytes, _) => ins.bswap(first),
            (Math::RotateLeft, _) => ins.rotl(first, last),
            (Math::MultiplyHigh, _) => ins.smulhi(first, last),
            (Math::UnsignedMultiplyHigh, _) => ins.umulhi(first, last),
            (Math::DivideUnsigned | Math::RemainderUnsigned, _) => {
                let one = ins.iconst(result, 1);
                let divisor = self.b.ins().umax(last, one);
                if op == Math::DivideUnsigned {
                    self.b.ins().udiv(first, divisor)
                } else {
                    self.b.ins().urem(first, divisor)
                }
            }
            (Math::ReverseBits, _) => ins.bitrev(first),
            (Math::CopySign, _) => ins.fcopysign(first, last),
            (Math::AddOverflows, _) => ins.sadd_overflow(first, last).1,
            (Math::SubtractOverflows, _) => ins.ssub_overflow(first, last).1,
            (Math::MultiplyOverflows, _) => ins.smul_overflow(first, last).1,
            (Math::Reinterpret, _) => ins.bitcast(result, MemFlagsData::new(), first),
        }
    }

    /// A value in the integer form that calls pass.
    pub(super) fn get_bits(&mut self, value: Value) -> clif::Value {
        let lowered = self.get(value);
        self.reinterpret(lowered, self.type_of(lowered).as_int())
    }

    pub(super) fn reinterpret(&mut self, value: clif::Value, ty: clif::Type) -> clif::Value {
        if self.type_of(value) == ty { value } else { self.b.ins().bitcast(ty, MemFlagsData::new(), value) }
    }
}
