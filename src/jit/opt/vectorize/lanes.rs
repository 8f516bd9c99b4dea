//! Writes the vector code that computes terms for a *group* of iterations, with one lane for each.
//!
//! A group has as many iterations as the narrowest values have lanes in a vector. Wider values take several parts. A
//! term is asked for at some size of lane, and gives the low bytes of its value at that size:
//!
//! ```text
//! c[i] = (byte) (a[i] + b[i])            Add on bytes, since no higher bit reaches the low byte
//! c[i] = (byte) ((a[i] + b[i]) >> 1)     The shift needs all nine bits: widen, Add and Shr on shorts, pack
//! d[i] = a[i] & 0xff                     The range fits a byte: nothing but widening, without the sign
//! ```

use hashbrown::{HashMap, HashSet};
use smallvec::smallvec;

use super::cost;
use super::plan::Plan;
use super::range::{Range, size_of_kind};
use super::terms::{Form, TermId, Terms, narrowed_type};
use crate::classfile::BasicType;
use crate::code::{Binary, Condition, Kind, Unary};
use crate::jit::ir::vector::{Parts, Sign, VECTOR_BYTES, VectorOp, VectorWriter, integer_lane, lane_kind};
use crate::jit::ir::{Arguments, Block, Graph, Math, Node, Op, Value};

/// The blocks that get the invariant and the other nodes.
#[derive(Clone, Copy)]
pub struct Places {
    pub preheader: Block,
    pub body: Block,
}

pub struct Lanes<'l, 'c> {
    graph: &'l mut Graph<'c>,
    pub terms: &'l Terms<'c>,
    /// None in a trial, whose nodes go into no block.
    places: Option<Places>,
    /// The size of the narrowest lanes.
    smallest: usize,
    counter: Value,
    step: i64,
    /// Whether the first iteration of a group has the last lane. Lanes are in the order of memory.
    is_descending: bool,
    /// How many iterations lie between the counter and the current group.
    skipped: usize,
    /// The estimated cost of what has been written into the body.
    pub cost: usize,
    /// The values that change from one iteration of the vector loop to the next.
    varying: HashSet<Value>,
    hoisted: HashMap<(Op<'c>, Arguments), Value>,
    /// The rest hold for the current group. The keys have the size of the lanes.
    pub loaded: HashMap<Value, Parts>,
    values: HashMap<(TermId, usize), Parts>,
    masks: HashMap<(TermId, usize), Parts>,
}

impl<'c> VectorWriter<'c> for Lanes<'_, 'c> {
    fn graph(&mut self) -> &mut Graph<'c> {
        self.graph
    }

    fn write(&mut self, node: Node<'c>) -> Value {
        if node.op.is_pure() && node.arguments.iter().all(|operand| !self.varying.contains(operand)) {
            let key = (node.op, node.arguments.clone());
            if let Some(&known) = self.hoisted.get(&key) {
                return known;
            }
            let value = self.put(self.places.map(|places| places.preheader), node);
            self.hoisted.insert(key, value);
            return value;
        }
        self.cost += cost::of_vector_node(node.op);
        let value = self.put(self.places.map(|places| places.body), node);
        self.varying.insert(value);
        value
    }
}

/// The type of the lanes in which a value of `kind` is computed at `size`.
pub fn lane_for(kind: Kind, size: usize) -> BasicType {
    if kind.is_float() { kind.basic_type() } else { integer_lane(size) }
}

impl<'l, 'c> Lanes<'l, 'c> {
    pub fn new(graph: &'l mut Graph<'c>, plan: &'l Plan<'c>, places: Option<Places>, counter: Value) -> Self {
        Lanes {
            graph,
            terms: &plan.terms,
            places,
            smallest: plan.smallest,
            counter,
            step: plan.step,
            is_descending: plan.is_descending,
            skipped: 0,
            cost: 0,
            varying: HashSet::from([counter]),
            hoisted: HashMap::new(),
            loaded: HashMap::new(),
            values: HashMap::new(),
            masks: HashMap::new(),
        }
    }

    fn put(&mut self, block: Option<Block>, node: Node<'c>) -> Value {
        match block {
            Some(block) => self.graph.insert(block, node),
            None => self.graph.add(node),
        }
    }

    /// Says that a value which was written elsewhere changes in the loop.
    pub fn mark_varying(&mut self, value: Value) {
        self.varying.insert(value);
    }

    /// The number of iterations in a group.
    pub fn count(&self) -> usize {
        VECTOR_BYTES / self.smallest
    }

    pub fn parts_at(&self, size: usize) -> usize {
        size / self.smallest
    }

    /// How many iterations lie between the counter and a lane of the current group, counted across all its parts.
    pub fn iteration_of(&self, lane: usize) -> usize {
        self.skipped + if self.is_descending { self.count() - 1 - lane } else { lane }
    }

    pub fn next_group(&mut self) {
        self.skipped += self.count();
        self.loaded.clear();
        self.values.clear();
        self.masks.clear();
    }

    /// The size of lane at which a term is whole, and is computed without widening.
    pub fn natural_size(&self, id: TermId) -> usize {
        self.terms[id].size().max(self.smallest)
    }

    /// The low `size` bytes of a term, extended with its sign if it has fewer. None if it has no vector form.
    pub fn value(&mut self, id: TermId, size: usize) -> Option<Parts> {
        if let Some(known) = self.values.get(&(id, size)) {
            return Some(known.clone());
        }
        let term = &self.terms[id];
        let parts = match &term.form {
            &Form::Constant(bits) => self.constant(size, bits),
            &Form::Invariant(value) => self.invariant(value, size),
            Form::Apply(Op::Compare(_), _) => {
                let mask = self.mask(id, size)?;
                self.lanewise(VectorOp::Negate, integer_lane(size), &[&mask])
            }
            _ if self.natural_size(id) < size => {
                let narrow = self.value(id, size / 2)?;
                self.widen(&narrow, self.count(), size / 2, term.range.fit(size / 2)?)
            }
            Form::Counter => self.counter_lanes(size),
            Form::Load(load) => {
                let loaded = self.loaded.get(load)?.clone();
                self.cut(loaded, term.size(), size, None)
            }
            Form::Apply(op, operands) if term.kind.is_float() => self.float_operation(*op, term.kind, operands)?,
            Form::Apply(op, operands) => self.integer_operation(id, *op, operands, size)?,
            Form::Variable(_) | Form::Unknown => return None,
        };
        self.values.insert((id, size), parts.clone());
        Some(parts)
    }

    /// A `Compare` as a mask with lanes of `size` bytes.
    pub fn mask(&mut self, id: TermId, size: usize) -> Option<Parts> {
        if let Some(known) = self.masks.get(&(id, size)) {
            return Some(known.clone());
        }
        let Form::Apply(Op::Compare(condition), operands) = &self.terms[id].form else { return None };
        let (compared, sign) = self.common_size(operands);
        let parts = if compared == size {
            let condition = if sign == Sign::Unsigned { unsigned(*condition) } else { *condition };
            let lane = lane_for(self.terms[operands[0]].kind, size);
            self.on_operands(VectorOp::Compare(condition), lane, operands)?
        } else {
            let mask = self.mask(id, compared)?;
            self.resize_mask(&mask, self.count(), compared, size)
        };
        self.masks.insert((id, size), parts.clone());
        Some(parts)
    }

    /// The size and the sign with which all `operands` are whole, and so can be put in order.
    pub fn common_size(&self, operands: &[TermId]) -> (usize, Sign) {
        let range = operands.iter().fold(self.terms[operands[0]].range, |range, &id| range.union(self.terms[id].range));
        let size = operands.iter().fold(range.size(), |size, &id| size.max(self.natural_size(id)));
        (size, range.fit(size).unwrap_or(Sign::Signed))
    }

    fn constant(&mut self, size: usize, bits: i64) -> Parts {
        smallvec![self.splat_constant(size, bits); self.parts_at(size)]
    }

    fn invariant(&mut self, mut value: Value, size: usize) -> Parts {
        let lane = lane_for(self.graph.kind(value), size);
        let kind = lane_kind(lane);
        if kind != self.graph.kind(value) {
            value = self.write(Node::new(Op::Unary(Unary::To(kind)), Some(kind), &[value]));
        }
        smallvec![self.vector(VectorOp::Splat, lane, &[value]); self.parts_at(size)]
    }

    fn counter_lanes(&mut self, size: usize) -> Parts {
        let lane = integer_lane(size);
        let (counters, mut parts) = (self.vector(VectorOp::Splat, lane, &[self.counter]), Parts::new());
        for part in 0..self.parts_at(size) {
            let lanes = part * VECTOR_BYTES / size..(part + 1) * VECTOR_BYTES / size;
            let distances: Vec<i64> = lanes.map(|lane| self.step * self.iteration_of(lane) as i64).collect();
            let distances = self.constant_lanes(size, |index| distances[index]);
            parts.push(self.vector(VectorOp::Add, lane, &[counters, distances]));
        }
        parts
    }

    /// Narrows lanes to `size`. `range` is that of the lanes as they are, if that is known.
    fn cut(&mut self, mut parts: Parts, mut from: usize, size: usize, range: Option<Range>) -> Parts {
        while from > size {
            parts = self.narrow(&parts, from, range.and_then(|range| range.fit(from / 2)));
            from /= 2;
        }
        parts
    }

    fn on_operands(&mut self, op: VectorOp, lane: BasicType, operands: &[TermId]) -> Option<Parts> {
        let values: Vec<Parts> = operands.iter().map(|&id| self.value(id, lane.size())).collect::<Option<_>>()?;
        let values: Vec<&[Value]> = values.iter().map(|parts| &parts[..]).collect();
        Some(self.lanewise(op, lane, &values))
    }

    fn select(&mut self, operands: &[TermId], lane: BasicType) -> Option<Parts> {
        let (mask, yes) = (self.mask(operands[0], lane.size())?, self.value(operands[1], lane.size())?);
        if matches!(self.terms[operands[2]].form, Form::Constant(0)) {
            return Some(self.lanewise(VectorOp::And, integer_lane(lane.size()), &[&mask, &yes]));
        }
        let no = self.value(operands[2], lane.size())?;
        Some(self.lanewise(VectorOp::Select, lane, &[&mask, &yes, &no]))
    }

    /// A conversion from or to a float.
    fn convert(&mut self, operand: TermId, to: Kind) -> Option<Parts> {
        let term = &self.terms[operand];
        let is_small = term.kind == Kind::Long && term.range.fit(4) == Some(Sign::Signed) && self.smallest <= 4;
        let from = if is_small { BasicType::Int } else { term.kind.basic_type() };
        (from.size() >= self.smallest).then_some(())?;
        let parts = self.value(operand, from.size())?;
        self.convert_lanes(&parts, self.count(), from, to.basic_type())
    }

    fn float_operation(&mut self, op: Op, kind: Kind, operands: &[TermId]) -> Option<Parts> {
        let lanewise = match op {
            Op::Select => return self.select(operands, kind.basic_type()),
            Op::Unary(Unary::To(_)) => return self.convert(operands[0], kind),
            Op::Math(Math::Reinterpret) => return self.value(operands[0], size_of_kind(kind)),
            Op::Binary(Binary::Add) => VectorOp::Add,
            Op::Binary(Binary::Sub) => VectorOp::Sub,
            Op::Binary(Binary::Mul) => VectorOp::Mul,
            Op::Binary(Binary::Div) => VectorOp::Div,
            Op::Unary(Unary::Negate) => VectorOp::Negate,
            Op::Math(Math::Abs) => VectorOp::Abs,
            Op::Math(Math::Min) => VectorOp::Min(Sign::Signed),
            Op::Math(Math::Max) => VectorOp::Max(Sign::Signed),
            Op::Math(Math::Sqrt) => VectorOp::Sqrt,
            Op::Math(Math::Floor) => VectorOp::Floor,
            Op::Math(Math::Ceil) => VectorOp::Ceil,
            Op::Math(Math::Rint) => VectorOp::Rint,
            Op::Math(Math::Fma) => VectorOp::Fma,
            _ => return None,
        };
        self.on_operands(lanewise, kind.basic_type(), operands)
    }

    /// The low bytes of these results follow from the low bytes of the operands. All others go to
    /// [`Lanes::whole_operation`].
    fn integer_operation(&mut self, id: TermId, op: Op, operands: &[TermId], size: usize) -> Option<Parts> {
        let (first, lane) = (operands[0], integer_lane(size));
        let bits = 8 * size_of_kind(self.terms[id].kind) as i64;
        let constant = operands.get(1).and_then(|&second| self.terms[second].range.constant());
        let count = constant.map(|count| count & (bits - 1));
        let lanewise = match (op, count) {
            (Op::Select, _) => return self.select(operands, lane),
            (Op::Unary(Unary::To(_)), _) if !self.terms[first].kind.is_float() => return self.value(first, size),
            (Op::Unary(Unary::ToByte | Unary::ToShort | Unary::ToChar), _) => {
                return self.narrowing(narrowed_type(op)?, first, size);
            }
            (Op::Binary(Binary::And), _) if constant.is_some_and(|kept| kept.trailing_ones() as usize >= 8 * size) => {
                return self.value(first, size);
            }
            (Op::Binary(Binary::Shl), Some(count)) if count as usize >= 8 * size => {
                return Some(self.constant(size, 0));
            }
            (Op::Binary(Binary::Shl), Some(count)) => {
                let parts = self.value(first, size)?;
                return Some(self.shift_by(VectorOp::Shl, size, &parts, count));
            }
            (Op::Binary(op @ (Binary::Shr | Binary::Ushr)), Some(count)) => {
                return self.shift_right(id, op, first, count as usize, size);
            }
            (Op::Binary(Binary::Add), _) => VectorOp::Add,
            (Op::Binary(Binary::Sub), _) => VectorOp::Sub,
            (Op::Binary(Binary::Mul), _) => VectorOp::Mul,
            (Op::Binary(Binary::And), _) => VectorOp::And,
            (Op::Binary(Binary::Or), _) => VectorOp::Or,
            (Op::Binary(Binary::Xor), _) => VectorOp::Xor,
            (Op::Unary(Unary::Negate), _) => VectorOp::Negate,
            _ => {
                let (parts, computed) = self.whole_operation(op, self.terms[id].kind, operands, size)?;
                return Some(self.cut(parts, computed, size, Some(self.terms[id].range)));
            }
        };
        self.on_operands(lanewise, lane, operands)
    }

    /// An integer operation that needs all of its operands. It gives lanes of at least `size` bytes, and their size.
    fn whole_operation(&mut self, op: Op, kind: Kind, operands: &[TermId], size: usize) -> Option<(Parts, usize)> {
        let (first, full) = (operands[0], size_of_kind(kind));
        let parts = match op {
            Op::Math(math @ (Math::Min | Math::Max)) => {
                let (common, sign) = self.common_size(operands);
                let op = if math == Math::Min { VectorOp::Min(sign) } else { VectorOp::Max(sign) };
                return Some((self.on_operands(op, integer_lane(common), operands)?, common))
                    .filter(|_| common >= size);
            }
            Op::Math(Math::Abs) => {
                let signed = self.terms[first].range.union(Range::new(-1, -1)).size().max(self.natural_size(first));
                let signed = signed.max(size);
                return Some((self.on_operands(VectorOp::Abs, integer_lane(signed), operands)?, signed));
            }
            Op::Unary(Unary::To(_)) => self.convert(first, kind)?,
            Op::Math(Math::Reinterpret) => self.value(first, full)?,
            Op::Math(Math::ReverseBytes) => self.on_operands(VectorOp::ReverseBytes, integer_lane(full), operands)?,
            Op::Math(Math::BitCount) => {
                let parts = self.value(first, full)?;
                self.count_bits(&parts, full)
            }
            Op::Math(Math::RotateLeft) => {
                let (parts, count) = (self.value(first, full)?, self.scalar(operands[1])?);
                self.rotate_left(&parts, full, count)
            }
            Op::Binary(shift @ (Binary::Shl | Binary::Shr | Binary::Ushr)) => {
                let (parts, count) = (self.value(first, full)?, self.scalar(operands[1])?);
                let op = match shift {
                    Binary::Shl => VectorOp::Shl,
                    Binary::Shr => VectorOp::Shr,
                    _ => VectorOp::Ushr,
                };
                self.each_with(op, integer_lane(full), &parts, count)
            }
            _ => return None,
        };
        Some((parts, full))
    }

    /// An `int` that is the same in all lanes.
    fn scalar(&mut self, id: TermId) -> Option<Value> {
        match self.terms[id].form {
            Form::Constant(bits) => Some(self.graph.int(bits as i32)),
            Form::Invariant(value) if self.terms[id].kind == Kind::Int => Some(value),
            _ => None,
        }
    }

    /// A cast to `byte`, `short` or `char`.
    fn narrowing(&mut self, to: BasicType, operand: TermId, size: usize) -> Option<Parts> {
        let parts = self.value(operand, size)?;
        if size <= to.size() || self.terms[operand].range.is_within(Range::of_type(to)) {
            return Some(parts);
        }
        if to == BasicType::Char {
            let kept = self.splat_constant(size, u16::MAX.into());
            return Some(self.each_with(VectorOp::And, integer_lane(size), &parts, kept));
        }
        let spare = 8 * (size - to.size()) as i64;
        let raised = self.shift_by(VectorOp::Shl, size, &parts, spare);
        Some(self.shift_by(VectorOp::Shr, size, &raised, spare))
    }

    /// The term `id`, which is `operand op count`.
    fn shift_right(&mut self, id: TermId, op: Binary, operand: TermId, count: usize, size: usize) -> Option<Parts> {
        if let Some(constant) = self.terms[id].range.constant() {
            return Some(self.constant(size, constant));
        }
        let may_be_negative = self.terms[operand].range.low < 0;
        // An unsigned shift brings down the copies of the sign, so it needs all of them.
        let whole = match op {
            Binary::Ushr if may_be_negative => size_of_kind(self.terms[id].kind),
            _ => self.natural_size(operand),
        };
        // The bits that end up in the low `size` bytes may lie in narrower lanes than the whole operand.
        let shifted = whole.min((size + count.div_ceil(8)).next_power_of_two()).max(size);
        let op = if op == Binary::Shr && may_be_negative { VectorOp::Shr } else { VectorOp::Ushr };
        let parts = self.value(operand, shifted)?;
        let parts = self.shift_by(op, shifted, &parts, count.min(8 * shifted - 1) as i64);
        Some(self.cut(parts, shifted, size, (shifted >= whole).then_some(self.terms[id].range)))
    }
}

/// The same test, for operands that are not negative but use the highest bit of their lanes.
fn unsigned(condition: Condition) -> Condition {
    match condition {
        Condition::Lt => Condition::Below,
        Condition::Le => Condition::BelowEq,
        Condition::Gt => Condition::Above,
        Condition::Ge => Condition::AboveEq,
        other => other,
    }
}
