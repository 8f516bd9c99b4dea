//! Operations on vectors, and the arrays of the Vector API's boxes.
//!
//! Cranelift's vectors are typed and the IR's are not, so operands are cast to the type that each operation needs,
//! which takes no code. Cranelift has no lowering for some of its own instructions at some types, and lowers others well
//! only in certain combinations. What is written here is those that both x86-64 and aarch64 have.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC};
use cranelift_codegen::ir::{self as clif, Endianness, InstBuilder, MemFlagsData, types};
use smallvec::SmallVec;

use super::arithmetic::codes;
use super::memory::{HEAP, stored_type};
use super::{Lowering, scalar_type, vector_of};
use crate::classfile::BasicType;
use crate::code::Condition;
use crate::heap::header;
use crate::jit::ir::Value;
use crate::jit::ir::vector::{Combiner, Sign, Species, VECTOR_BYTES, VectorOp, integer_lane, is_float_lane, lane_kind};

/// The type in which a vector passes from block to block.
pub const ANY_VECTOR: clif::Type = types::I8X16;

fn type_for(lane: BasicType) -> clif::Type {
    vector_of(stored_type(lane))
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn vector_operation(&mut self, op: VectorOp, lane: BasicType, operands: &[Value]) -> clif::Value {
        let constants: SmallVec<[Option<u64>; 3]> = operands.iter().map(|&operand| self.graph.bits(operand)).collect();
        match (op, &constants[..]) {
            (VectorOp::Splat, &[Some(bits)]) => self.splat_bits(lane, bits),
            (VectorOp::Pair, &[Some(low), Some(high)]) => {
                self.vector_constant(types::I64X2, (u128::from(high) << 64 | u128::from(low)).to_le_bytes())
            }
            (VectorOp::Pair, &[_, Some(0)]) => {
                let low = self.get(operands[0]);
                self.b.ins().scalar_to_vector(types::I64X2, low)
            }
            _ => {
                let operands = self.get_all(operands);
                self.apply(op, lane, &operands)
            }
        }
    }

    /// The same bits as a vector of another type.
    pub(super) fn view(&mut self, vector: clif::Value, ty: clif::Type) -> clif::Value {
        if self.type_of(vector) == ty {
            return vector;
        }
        self.b.ins().bitcast(ty, MemFlagsData::new().with_endianness(Endianness::Little), vector)
    }

    fn vector_constant(&mut self, ty: clif::Type, bytes: [u8; VECTOR_BYTES]) -> clif::Value {
        let constant = self.b.func.dfg.constants.insert(bytes[..].into());
        self.b.ins().vconst(ty, constant)
    }

    pub(super) fn splat_bits(&mut self, lane: BasicType, bits: u64) -> clif::Value {
        self.vector_constant(type_for(lane), std::array::from_fn(|index| bits.to_le_bytes()[index % lane.size()]))
    }

    /// Picks each byte of the result from the 32 bytes of two vectors.
    fn shuffle(&mut self, first: clif::Value, second: clif::Value, source_of: impl Fn(usize) -> usize) -> clif::Value {
        let sources: [u8; VECTOR_BYTES] = std::array::from_fn(|index| source_of(index) as u8);
        let sources = self.b.func.dfg.immediates.push(sources[..].into());
        let low = self.view(first, types::I8X16);
        let high = if first == second { low } else { self.view(second, types::I8X16) };
        self.b.ins().shuffle(low, high, sources)
    }

    /// A scalar as one lane.
    fn cut_to_lane(&mut self, scalar: clif::Value, lane: BasicType) -> clif::Value {
        let ty = stored_type(lane);
        if self.type_of(scalar) == ty { scalar } else { self.b.ins().ireduce(ty, scalar) }
    }

    pub(super) fn apply(&mut self, op: VectorOp, lane: BasicType, operands: &[clif::Value]) -> clif::Value {
        let (ty, size) = (type_for(lane), lane.size());
        let mut operands: SmallVec<[clif::Value; 3]> = operands.into();
        for operand in &mut operands {
            if self.type_of(*operand).is_vector() {
                *operand = self.view(*operand, ty);
            }
        }
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        match op {
            VectorOp::Splat => {
                let scalar = self.cut_to_lane(first, lane);
                self.b.ins().splat(ty, scalar)
            }
            VectorOp::Pair => {
                let low = self.b.ins().scalar_to_vector(ty, first);
                self.b.ins().insertlane(low, last, 1)
            }
            VectorOp::Insert(index) => {
                let scalar = self.cut_to_lane(last, lane);
                self.b.ins().insertlane(first, scalar, index)
            }
            VectorOp::Extract(index) => {
                let scalar = self.b.ins().extractlane(first, index);
                if size < 4 { self.b.ins().sextend(scalar_type(lane_kind(lane)), scalar) } else { scalar }
            }
            VectorOp::Select => self.b.ins().bitselect(first, operands[1], last),
            VectorOp::Fma => self.b.ins().fma(first, operands[1], last),
            VectorOp::Compare(condition) => self.compare_lanes(condition, lane, first, last),
            VectorOp::Mul if lane == BasicType::Byte => self.multiply_bytes(first, last),
            VectorOp::ReverseBytes => self.shuffle(first, first, |index| index ^ (size - 1)),
            VectorOp::HighHalf => self.shuffle(first, first, |index| index | 8),
            VectorOp::LowHalves => self.shuffle(first, last, |index| if index < 8 { index } else { index + 8 }),
            VectorOp::Narrow => self.narrow_lanes(lane, first, last),
            VectorOp::Convert(to) => self.convert_lanes(lane, to, first),
            VectorOp::AddPairs(sign) => self.add_pairs(sign, lane, first),
            VectorOp::MultiplyAddPairs => {
                let [low, high] = [VectorOp::WidenLow(Sign::Signed), VectorOp::WidenHigh(Sign::Signed)].map(|widen| {
                    let factors = [first, last].map(|factor| self.apply(widen, lane, &[factor]));
                    self.b.ins().imul(factors[0], factors[1])
                });
                self.b.ins().iadd_pairwise(low, high)
            }
            VectorOp::Reduce(combiner) => self.reduce(combiner, lane, first),
            _ if is_float_lane(lane) => self.float_instruction(op, first, last),
            _ => self.integer_instruction(op, first, last),
        }
    }

    fn float_instruction(&mut self, op: VectorOp, first: clif::Value, last: clif::Value) -> clif::Value {
        let ins = self.b.ins();
        match op {
            VectorOp::Add => ins.fadd(first, last),
            VectorOp::Sub => ins.fsub(first, last),
            VectorOp::Mul => ins.fmul(first, last),
            VectorOp::Div => ins.fdiv(first, last),
            VectorOp::Min(_) => ins.fmin(first, last),
            VectorOp::Max(_) => ins.fmax(first, last),
            VectorOp::Negate => ins.fneg(first),
            VectorOp::Abs => ins.fabs(first),
            VectorOp::Sqrt => ins.sqrt(first),
            VectorOp::Floor => ins.floor(first),
            VectorOp::Ceil => ins.ceil(first),
            VectorOp::Rint => ins.nearest(first),
            _ => unreachable!("{op:?} is not defined for floats"),
        }
    }

    fn integer_instruction(&mut self, op: VectorOp, first: clif::Value, last: clif::Value) -> clif::Value {
        let ins = self.b.ins();
        match op {
            VectorOp::Add => ins.iadd(first, last),
            VectorOp::Sub => ins.isub(first, last),
            VectorOp::Mul => ins.imul(first, last),
            VectorOp::And => ins.band(first, last),
            VectorOp::Or => ins.bor(first, last),
            VectorOp::Xor => ins.bxor(first, last),
            VectorOp::Min(Sign::Signed) => ins.smin(first, last),
            VectorOp::Max(Sign::Signed) => ins.smax(first, last),
            VectorOp::Min(Sign::Unsigned) => ins.umin(first, last),
            VectorOp::Max(Sign::Unsigned) => ins.umax(first, last),
            VectorOp::AddSaturated(Sign::Signed) => ins.sadd_sat(first, last),
            VectorOp::SubSaturated(Sign::Signed) => ins.ssub_sat(first, last),
            VectorOp::AddSaturated(Sign::Unsigned) => ins.uadd_sat(first, last),
            VectorOp::SubSaturated(Sign::Unsigned) => ins.usub_sat(first, last),
            VectorOp::Negate => ins.ineg(first),
            VectorOp::Abs => ins.iabs(first),
            VectorOp::BitCount => ins.popcnt(first),
            VectorOp::Shl => ins.ishl(first, last),
            VectorOp::Shr => ins.sshr(first, last),
            VectorOp::Ushr => ins.ushr(first, last),
            VectorOp::WidenLow(Sign::Signed) => ins.swiden_low(first),
            VectorOp::WidenHigh(Sign::Signed) => ins.swiden_high(first),
            VectorOp::WidenLow(Sign::Unsigned) => ins.uwiden_low(first),
            VectorOp::WidenHigh(Sign::Unsigned) => ins.uwiden_high(first),
            VectorOp::Pack(Sign::Signed) => ins.snarrow(first, last),
            VectorOp::Pack(Sign::Unsigned) => ins.unarrow(first, last),
            VectorOp::Lookup => ins.swizzle(first, last),
            VectorOp::MaskBits => ins.vhigh_bits(types::I32, first),
            _ => unreachable!("{op:?} is not defined for integers"),
        }
    }

    fn compare_lanes(
        &mut self,
        condition: Condition,
        lane: BasicType,
        left: clif::Value,
        right: clif::Value,
    ) -> clif::Value {
        let (integer, float) = codes(condition);
        if !is_float_lane(lane) {
            return self.b.ins().icmp(integer, left, right);
        }
        // aarch64 has no comparisons of vectors that hold for NaN. Each of those is the opposite of one that does not.
        let holds_for_nan = float == FloatCC::NotEqual
            || matches!(condition, Condition::Below | Condition::BelowEq | Condition::Above | Condition::AboveEq);
        if !holds_for_nan {
            return self.b.ins().fcmp(float, left, right);
        }
        let opposite = self.b.ins().fcmp(float.complement(), left, right);
        self.b.ins().bnot(opposite)
    }

    /// x86-64 multiplies no bytes, so the even and the odd ones are multiplied as `short`s.
    fn multiply_bytes(&mut self, left: clif::Value, right: clif::Value) -> clif::Value {
        let [left, right] = [left, right].map(|factor| self.view(factor, types::I16X8));
        let (low_bytes, high_bytes) =
            (self.splat_bits(BasicType::Short, 0x00ff), self.splat_bits(BasicType::Short, 0xff00));
        let product = self.b.ins().imul(left, right);
        let even = self.b.ins().band(product, low_bytes);
        let (odd_left, odd_right) = (self.b.ins().ushr_imm_u(left, 8), self.b.ins().band(right, high_bytes));
        let odd = self.b.ins().imul(odd_left, odd_right);
        self.b.ins().bor(even, odd)
    }

    fn narrow_lanes(&mut self, lane: BasicType, low: clif::Value, high: clif::Value) -> clif::Value {
        let half = lane.size() / 2;
        if lane == BasicType::Long || cfg!(target_arch = "aarch64") {
            return self.shuffle(low, high, |index| index / half * 2 * half + index % half);
        }
        let kept = self.splat_bits(lane, (1 << (8 * half)) - 1);
        let (low, high) = (self.b.ins().band(low, kept), self.b.ins().band(high, kept));
        self.b.ins().unarrow(low, high)
    }

    fn convert_lanes(&mut self, from: BasicType, to: BasicType, vector: clif::Value) -> clif::Value {
        match (from, to) {
            (BasicType::Float, BasicType::Double) => self.b.ins().fvpromote_low(vector),
            (BasicType::Double, BasicType::Float) => self.b.ins().fvdemote(vector),
            (BasicType::Float, _) => self.b.ins().fcvt_to_sint_sat(types::I32X4, vector),
            (BasicType::Double, _) => {
                let longs = self.b.ins().fcvt_to_sint_sat(types::I64X2, vector);
                let zero = self.splat_bits(BasicType::Long, 0);
                self.b.ins().snarrow(longs, zero)
            }
            (BasicType::Int, BasicType::Double) => {
                let longs = self.b.ins().swiden_low(vector);
                self.b.ins().fcvt_from_sint(types::F64X2, longs)
            }
            _ => self.b.ins().fcvt_from_sint(type_for(to), vector),
        }
    }

    fn add_pairs(&mut self, sign: Sign, lane: BasicType, vector: clif::Value) -> clif::Value {
        if lane != BasicType::Int {
            let [low, high] =
                [VectorOp::WidenLow(sign), VectorOp::WidenHigh(sign)].map(|widen| self.apply(widen, lane, &[vector]));
            return self.b.ins().iadd_pairwise(low, high);
        }
        // x86-64 has no such instruction for `int`s. Signed ones are first made unsigned, by adding 2^31 to each.
        let mut pairs = self.view(vector, types::I64X2);
        if sign == Sign::Signed {
            let bias = self.splat_bits(BasicType::Long, 0x8000_0000_8000_0000);
            pairs = self.b.ins().bxor(pairs, bias);
        }
        let low_halves = self.splat_bits(BasicType::Long, u32::MAX.into());
        let (even, odd) = (self.b.ins().band(pairs, low_halves), self.b.ins().ushr_imm_u(pairs, 32));
        let sums = self.b.ins().iadd(even, odd);
        if sign == Sign::Unsigned {
            return sums;
        }
        let biases = self.splat_bits(BasicType::Long, 1 << 32);
        self.b.ins().isub(sums, biases)
    }

    /// Folds the upper half of the lanes onto the lower, until one is left.
    fn reduce(&mut self, combiner: Combiner, lane: BasicType, mut vector: clif::Value) -> clif::Value {
        for distance in [8, 4, 2, 1].into_iter().filter(|&distance| distance >= lane.size()) {
            let upper = self.shuffle(vector, vector, |index| index + distance);
            vector = self.apply(combiner.lanewise(Sign::Signed), lane, &[vector, upper]);
        }
        self.apply(VectorOp::Extract(0), lane, &[vector])
    }

    /// Reads one part from the array of a box.
    pub(super) fn vector_part(&mut self, species: Species<'c>, index: u8, object: Value) -> clif::Value {
        let object = self.get(object);
        let array = self.load_reference(HEAP, object, species.payload().offset().0 as i32);
        let (offset, bytes) = place_of_part(species, index.into());
        let mut part = if bytes == VECTOR_BYTES {
            self.b.ins().load(type_for(species.element()), HEAP, array, offset as i32)
        } else {
            let mut bits = self.b.ins().load(stored_type(integer_lane(bytes)), HEAP, array, offset as i32);
            if bytes < 8 {
                bits = self.b.ins().uextend(types::I64, bits);
            }
            self.b.ins().scalar_to_vector(types::I64X2, bits)
        };
        if species.is_mask {
            let zero = self.splat_bits(BasicType::Byte, 0);
            part = self.apply(VectorOp::Compare(Condition::Ne), BasicType::Byte, &[part, zero]);
            for size in [1, 2, 4].into_iter().filter(|&size| size < species.lane.size()) {
                part = self.apply(VectorOp::WidenLow(Sign::Signed), integer_lane(size), &[part]);
            }
        }
        part
    }

    /// What the array of a box with these parts holds, in pieces of up to eight bytes. Each has its offset and type.
    pub(super) fn payload_pieces(
        &mut self,
        species: Species<'c>,
        parts: &[Value],
    ) -> Vec<(u32, BasicType, clif::Value)> {
        let mut pieces = Vec::new();
        for (index, &part) in parts.iter().enumerate() {
            let mut part = self.get(part);
            if species.is_mask {
                for size in [8, 4, 2].into_iter().filter(|&size| size <= species.lane.size()) {
                    part = self.apply(VectorOp::Narrow, integer_lane(size), &[part, part]);
                }
                part = self.apply(VectorOp::Negate, BasicType::Byte, &[part]);
            }
            let (offset, bytes) = place_of_part(species, index);
            let piece = integer_lane(bytes.min(8));
            for half in 0..bytes.div_ceil(8) as u8 {
                pieces.push((offset + 8 * u32::from(half), piece, self.apply(VectorOp::Extract(half), piece, &[part])));
            }
        }
        pieces
    }
}

/// The offset of a part in the array of a box, and how many bytes it takes there.
fn place_of_part(species: Species, index: usize) -> (u32, usize) {
    let bytes = species.lanes_per_part() * species.element().size();
    (header::ARRAY_DATA + (index * bytes) as u32, bytes)
}
