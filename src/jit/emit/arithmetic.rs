//! Folding and strength reduction of arithmetic and comparisons.

use super::Emitter;
use crate::classfile::BasicType;
use crate::code::{Binary, Condition, Function, Kind, Unary};
use crate::jit::ir::{Math, Op, Value, type_range};
use crate::jit::leaf::Leaf;

/// How many operations are looked at to find the bounds of a `long`.
const MAX_BOUNDS_DEPTH: u32 = 3;

fn width(kind: Kind) -> i64 {
    if kind == Kind::Int { 32 } else { 64 }
}

/// The multiplier `m` and shift `s` for which `x * m >> s`, plus one if `x` is negative, is `x / divisor` for every
/// signed `x` of `bits` bits. The divisor is above two and no power of two; `m` is below `2^bits`.
fn reciprocal(divisor: u64, bits: u32) -> (u64, u32) {
    let divisor = u128::from(divisor);
    let attempt = |shift: u32| {
        let multiplier = (1 << shift) / divisor + 1;
        // The error of the multiplier, over the whole range of x, must stay below one step of the quotient.
        (multiplier * divisor - (1 << shift) <= 1 << (shift - (bits - 1))).then_some((multiplier as u64, shift))
    };
    (bits..).find_map(attempt).expect("a shift of the width plus the divisor's logarithm always works")
}

impl Emitter<'_, '_> {
    fn is_non_negative(&self, value: Value) -> bool {
        let node = &self.graph[value];
        match (self.graph.kind(value), node.op) {
            (Kind::Int, _) => self.range(value).0 >= 0,
            (Kind::Long, Op::Unary(Unary::To(_))) => self.is_non_negative(node.arguments[0]),
            _ => self.graph.integer(value).is_some_and(|constant| constant >= 0),
        }
    }

    /// The least and the greatest value of an integer. Those of a `long` follow from the `int`s that it is made of.
    fn bounds(&self, value: Value, depth: u32) -> (i64, i64) {
        let known = match (self.graph[value].op, &self.graph[value].arguments[..]) {
            _ if self.graph.kind(value) == Kind::Int => Some(self.range(value)),
            (Op::Constant(bits), _) => Some((bits as i64, bits as i64)),
            (Op::Unary(Unary::To(_)), &[narrow]) if self.graph.kind(narrow) == Kind::Int => Some(self.range(narrow)),
            (Op::Binary(op), &[left, right]) if depth > 0 => self.exact_bounds(op, left, right, depth - 1),
            _ => None,
        };
        known.unwrap_or((i64::MIN, i64::MAX))
    }

    /// The bounds of `left op right`, if that cannot overflow.
    fn exact_bounds(&self, op: Binary, left: Value, right: Value, depth: u32) -> Option<(i64, i64)> {
        let apply = |left: i64, right: i64| match op {
            Binary::Add => left.checked_add(right),
            Binary::Sub => left.checked_sub(right),
            Binary::Mul => left.checked_mul(right),
            Binary::Shl if (0..63).contains(&right) => left.checked_mul(1 << right),
            _ => None,
        };
        let ((a, b), (c, d)) = (self.bounds(left, depth), self.bounds(right, depth));
        let corners = [apply(a, c)?, apply(a, d)?, apply(b, c)?, apply(b, d)?];
        let (low, high) = (corners.into_iter().min()?, corners.into_iter().max()?);
        let fits = self.graph.kind(left) == Kind::Long || (i32::try_from(low).is_ok() && i32::try_from(high).is_ok());
        fits.then_some((low, high))
    }

    fn is_boolean(&self, value: Value) -> bool {
        self.graph.kind(value) == Kind::Int && matches!(self.range(value), (0.., ..=1))
    }

    /// The operands of `value` if it is `op` with a constant on the right.
    fn with_constant(&self, value: Value, op: Binary) -> Option<(Value, i64)> {
        let node = &self.graph[value];
        (node.op == Op::Binary(op)).then(|| Some((node.arguments[0], self.graph.integer(node.arguments[1])?)))?
    }

    pub(super) fn simplify_binary(&mut self, op: Binary, left: Value, right: Value) -> Option<Value> {
        let kind = self.graph.kind(left);
        match (self.graph.bits(left), self.graph.bits(right)) {
            (Some(a), Some(b)) => {
                return op.apply(kind, a, b).map(|bits| self.graph.constant(op.result_kind(kind), bits));
            }
            (Some(_), None) if op.is_commutative() => return Some(self.binary(op, right, left)),
            _ => {}
        }
        if kind.is_float() {
            return self.simplify_float(op, kind, left, right);
        }
        if let Some(constant) = self.graph.integer(right) {
            return self.simplify_with_constant(op, kind, left, constant);
        }
        match op {
            Binary::Shl | Binary::Shr | Binary::Ushr => {
                self.as_constant(right).map(|count| self.binary(op, left, count))
            }
            Binary::Sub | Binary::Xor if left == right => Some(self.graph.constant(kind, 0)),
            Binary::And | Binary::Or if left == right => Some(left),
            Binary::Sub if self.graph[left].op == Op::Binary(Binary::Add) => match self.graph[left].arguments[..] {
                [other, same] | [same, other] if same == right => Some(other),
                _ => None,
            },
            Binary::Add if self.minuend(left, right).or(self.minuend(right, left)).is_some() => {
                self.minuend(left, right).or(self.minuend(right, left))
            }
            // Constants move outwards, where they combine and can become part of an address.
            Binary::Add => {
                let ((a, first), (b, second)) = (self.graph.split_offset(left), self.graph.split_offset(right));
                let feeds_loop = |value: Value| self.graph[value].op.is_phi();
                ((first != 0 && feeds_loop(a)) || (second != 0 && feeds_loop(b))).then(|| {
                    let sum = self.binary(Binary::Add, a, b);
                    self.binary_with(Binary::Add, sum, first.wrapping_add(second))
                })
            }
            Binary::Or => {
                let rotation = |up, down| {
                    let ((a, up), (b, down)) =
                        (self.with_constant(up, Binary::Shl)?, self.with_constant(down, Binary::Ushr)?);
                    (a == b && up + down == width(kind)).then_some((a, up))
                };
                let (value, count) = rotation(left, right).or_else(|| rotation(right, left))?;
                let count = self.graph.int(count as i32);
                Some(self.math(Math::RotateLeft, &[value, count]))
            }
            _ => None,
        }
    }

    /// What `difference` has been made from, if that was by subtracting `subtracted`.
    fn minuend(&self, difference: Value, subtracted: Value) -> Option<Value> {
        let node = &self.graph[difference];
        (node.op == Op::Binary(Binary::Sub) && node.arguments[1] == subtracted).then(|| node.arguments[0])
    }

    fn simplify_float(&mut self, op: Binary, kind: Kind, left: Value, right: Value) -> Option<Value> {
        if op == Binary::Power {
            let is_square = self.graph.bits(right) == Some(2f64.to_bits());
            let (op, right) = if is_square { (Op::Binary(Binary::Mul), left) } else { (Op::Leaf(Leaf::Power), right) };
            return Some(self.emit(op, kind, &[left, right]));
        }
        if op == Binary::Rem {
            let wide = [left, right].map(|operand| self.convert(operand, Kind::Double));
            // The remainder is exact, so the wider type gives the same one.
            let remainder = self.emit(Op::Leaf(Leaf::Remainder), Kind::Double, &wide);
            return Some(self.convert(remainder, kind));
        }
        let divisor = f64::from_bits(Unary::To(Kind::Double).apply(kind, self.graph.bits(right)?));
        let is_power_of_two = divisor.to_bits() << 12 == 0 && (1e-30..1e30).contains(&divisor.abs());
        (op == Binary::Div && is_power_of_two).then(|| {
            let inverse = self.graph.constant(kind, Unary::To(kind).apply(Kind::Double, divisor.recip().to_bits()));
            self.binary(Binary::Mul, left, inverse)
        })
    }

    fn simplify_with_constant(&mut self, op: Binary, kind: Kind, left: Value, constant: i64) -> Option<Value> {
        if op.is_shift() && !(0..width(kind)).contains(&constant) {
            return Some(self.binary_with(op, left, constant & (width(kind) - 1)));
        }
        if let Some((inner, first)) = self.with_constant(left, op).filter(|_| op.is_commutative()) {
            let combined = op.apply(Kind::Long, first as u64, constant as u64)?;
            return Some(self.binary_with(op, inner, combined as i64));
        }
        Some(match (op, constant) {
            (Binary::Add | Binary::Or | Binary::Xor | Binary::Shl | Binary::Shr | Binary::Ushr, 0) => left,
            (Binary::Mul | Binary::Div, 1) | (Binary::And, -1) => left,
            (Binary::Mul | Binary::And, 0) | (Binary::Rem, 1 | -1) => self.graph.constant(kind, 0),
            (Binary::Mul | Binary::Div, -1) => self.unary(Unary::Negate, left),
            (Binary::Sub, _) => self.binary_with(Binary::Add, left, constant.wrapping_neg()),
            (Binary::Mul, 2..) if constant.count_ones() == 1 => {
                self.binary_with(Binary::Shl, left, constant.ilog2().into())
            }
            (Binary::And, 1..) if kind == Kind::Int && constant & (constant + 1) == 0 => {
                let (low, high) = self.range(left);
                return (low >= 0 && high <= constant).then_some(left);
            }
            (Binary::Xor, 1) if matches!(self.graph[left].op, Op::Compare(_)) => self.not(left),
            (Binary::Div | Binary::Rem, _) if constant == 0 || constant == -1 << (width(kind) - 1) => return None,
            (Binary::Div, _) if constant < 0 => {
                let quotient = self.binary_with(Binary::Div, left, -constant);
                self.unary(Unary::Negate, quotient)
            }
            (Binary::Div, _) => self.divide(kind, left, constant),
            (Binary::Rem, 2..) if constant.count_ones() == 1 && self.is_non_negative(left) => {
                self.binary_with(Binary::And, left, constant - 1)
            }
            (Binary::Rem, _) => {
                let quotient = self.divide(kind, left, constant.abs());
                let multiple = self.binary_with(Binary::Mul, quotient, constant.abs());
                self.binary(Binary::Sub, left, multiple)
            }
            _ => return None,
        })
    }

    /// Division by a constant above one.
    fn divide(&mut self, kind: Kind, dividend: Value, divisor: i64) -> Value {
        let bits = width(kind);
        let sign = match self.is_non_negative(dividend) {
            true => self.graph.constant(kind, 0),
            false => self.binary_with(Binary::Shr, dividend, bits - 1),
        };
        if divisor.count_ones() == 1 {
            let shift = i64::from(divisor.ilog2());
            let bias = self.binary_with(Binary::Ushr, sign, bits - shift);
            let biased = self.binary(Binary::Add, dividend, bias);
            return self.binary_with(Binary::Shr, biased, shift);
        }
        let (multiplier, shift) = reciprocal(divisor as u64, bits as u32);
        let floor = if kind == Kind::Int {
            let wide = self.convert(dividend, Kind::Long);
            let product = self.binary_with(Binary::Mul, wide, multiplier as i64);
            let floor = self.binary_with(Binary::Shr, product, shift.into());
            self.convert(floor, Kind::Int)
        } else {
            let factor = self.graph.long(multiplier as i64);
            let mut high = self.math(Math::MultiplyHigh, &[dividend, factor]);
            if (multiplier as i64) < 0 {
                high = self.binary(Binary::Add, high, dividend);
            }
            self.binary_with(Binary::Shr, high, i64::from(shift) - 64)
        };
        self.binary(Binary::Sub, floor, sign)
    }

    pub(super) fn simplify_unary(&mut self, op: Unary, operand: Value) -> Option<Value> {
        let kind = self.graph.kind(operand);
        if let Some(bits) = self.graph.bits(operand).filter(|_| op != Unary::To(kind)) {
            return Some(self.graph.constant(op.result_kind(kind), op.apply(kind, bits)));
        }
        let fits = |narrow| {
            let ((low, high), (least, most)) = (self.range(operand), type_range(narrow));
            (least <= low && high <= most).then_some(operand)
        };
        let inner = &self.graph[operand];
        match op {
            Unary::Function(Function::Sqrt) => Some(self.math(Math::Sqrt, &[operand])),
            Unary::Function(function) => {
                let which = self.graph.int(function as i32);
                Some(self.emit(Op::Leaf(Leaf::Elementary), kind, &[which, operand]))
            }
            Unary::ToByte => fits(BasicType::Byte),
            Unary::ToShort => fits(BasicType::Short),
            Unary::ToChar => fits(BasicType::Char),
            Unary::To(target) if target == kind => Some(operand),
            Unary::To(Kind::Int) if inner.op == Op::Unary(Unary::To(Kind::Long)) => {
                Some(inner.arguments[0]).filter(|&source| self.graph.kind(source) == Kind::Int)
            }
            // The low half of a sum is the sum of the low halves. This gives a loop's `int` counter back to an index.
            Unary::To(Kind::Int) if kind == Kind::Long => self.narrow_sum(operand),
            _ => None,
        }
    }

    /// The `int` and the `long` whose sum `value` is.
    fn as_widened_sum(&self, value: Value) -> Option<(Value, Value)> {
        let node = &self.graph[value];
        let (Op::Binary(Binary::Add), &[left, right]) = (node.op, &node.arguments[..]) else { return None };
        let widened = Some(&self.graph[left]).filter(|left| left.op == Op::Unary(Unary::To(Kind::Long)))?.arguments[0];
        (self.graph.kind(widened) == Kind::Int).then_some((widened, right))
    }

    fn narrow_sum(&mut self, sum: Value) -> Option<Value> {
        /// Narrowing the `long` may lead here again, and a method can have a chain of thousands of such sums.
        const MAX_CHAIN: usize = 3;
        let first = self.as_widened_sum(sum)?;
        let mut chain = std::iter::successors(Some(first), |&(_, rest)| self.as_widened_sum(rest));
        chain.nth(MAX_CHAIN).is_none().then_some(())?;
        let rest = self.convert(first.1, Kind::Int);
        Some(self.binary(Binary::Add, first.0, rest))
    }

    pub(super) fn simplify_math(&mut self, op: Math, kind: Kind, arguments: &[Value]) -> Option<Value> {
        match op {
            Math::Reinterpret => self.graph.bits(arguments[0]).map(|bits| self.graph.constant(kind, bits)),
            Math::Min | Math::Max if !kind.is_float() => {
                let first_is_less = self.prover().decide(Condition::Le, arguments[0], arguments[1])?;
                Some(arguments[usize::from(first_is_less != (op == Math::Min))])
            }
            Math::AddOverflows | Math::SubtractOverflows | Math::MultiplyOverflows => {
                let binary = match op {
                    Math::AddOverflows => Binary::Add,
                    Math::SubtractOverflows => Binary::Sub,
                    _ => Binary::Mul,
                };
                self.exact_bounds(binary, arguments[0], arguments[1], MAX_BOUNDS_DEPTH).map(|_| Value::ZERO)
            }
            Math::Abs => self.is_non_negative(arguments[0]).then_some(arguments[0]),
            Math::LeadingZeros | Math::TrailingZeros | Math::BitCount => {
                let (bits, spare) = (self.graph.bits(arguments[0])?, 64 - width(kind) as u32);
                let count = match op {
                    Math::LeadingZeros => bits.leading_zeros() - spare,
                    Math::TrailingZeros => bits.trailing_zeros().min(64 - spare),
                    _ => bits.count_ones(),
                };
                Some(self.graph.constant(kind, count.into()))
            }
            _ => None,
        }
    }

    pub(super) fn simplify_compare(&mut self, condition: Condition, left: Value, right: Value) -> Option<Value> {
        use Condition::{Above, AboveEq, Below, BelowEq, Eq, Ge, Gt, Le, Lt, Ne};
        if self.graph[left].op.is_floating() && !self.graph[right].op.is_floating()
            || left == Value::NULL && right != left
        {
            return Some(self.compare(condition.swapped(), right, left));
        }
        if let Some(truth) = self.prover().decide(condition, left, right) {
            return Some(self.graph.int(truth.into()));
        }
        let (op, inner) = (self.graph[left].op, self.graph[left].arguments.clone());
        match op {
            Op::Binary(order @ (Binary::CompareLow | Binary::CompareHigh)) if right == Value::ZERO => {
                let direct = match (self.graph.kind(inner[0]).is_float(), order, condition) {
                    (_, _, Below | BelowEq | Above | AboveEq) => return None,
                    (true, Binary::CompareLow, Lt) => Below,
                    (true, Binary::CompareLow, Le) => BelowEq,
                    (true, Binary::CompareHigh, Gt) => Above,
                    (true, Binary::CompareHigh, Ge) => AboveEq,
                    _ => condition,
                };
                Some(self.compare(direct, inner[0], inner[1]))
            }
            Op::Compare(test) if right == Value::ZERO && condition == Eq => {
                Some(self.compare(test.negated(self.graph.kind(inner[0])), inner[0], inner[1]))
            }
            Op::Mirror
                if matches!(condition, Eq | Ne) && matches!(self.graph[right].op, Op::Mirror | Op::Object(..)) =>
            {
                let class = self.simplify_object_query(Op::MirroredClass, &[right])?;
                Some(self.compare(condition, self.graph.original(inner[0]), class))
            }
            Op::Unary(Unary::To(Kind::Long)) if self.graph.kind(inner[0]) == Kind::Int => {
                let fits = self.graph.integer(right).is_some_and(|constant| i32::try_from(constant).is_ok());
                let widened =
                    self.graph[right].op == op && self.graph.kind(self.graph[right].arguments[0]) == Kind::Int;
                (fits || widened).then(|| {
                    let narrow = self.convert(right, Kind::Int);
                    self.compare(condition, inner[0], narrow)
                })
            }
            _ if (condition, right) == (Ne, Value::ZERO) && self.is_boolean(left) => Some(left),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::reciprocal;

    #[test]
    fn reciprocals_divide_the_extreme_values() {
        for bits in [32, 64] {
            let most = (1i128 << (bits - 1)) - 1;
            for divisor in (3..2000).chain([65521, most / 3, most - 1, most]).filter(|d: &i128| d.count_ones() > 1) {
                let (multiplier, shift) = reciprocal(divisor as u64, bits);
                let top = most / divisor * divisor;
                for x in [0, 1, -1, divisor, -divisor, divisor - 1, top, top - 1, -top, 1 - top, most, -most - 1] {
                    assert_eq!(
                        ((x * i128::from(multiplier)) >> shift) + i128::from(x < 0),
                        x / divisor,
                        "{x} / {divisor}"
                    );
                }
            }
        }
    }
}
