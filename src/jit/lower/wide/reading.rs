//! Finds the loops that have a wide form, and reads them into programs.
//!
//! Such a loop has a counter and no other variable. Its body is some *groups*, which do the same to neighbouring vectors
//! of each stream. The streams have elements of one size, and each lane of a result depends only on the same lane of its
//! operands. The loop is read from the graph alone, so nothing here rests on how the vectoriser has made it.

use hashbrown::HashMap;

use crate::arch::wide::{Operand, Operation, Program, Step};
use crate::classfile::BasicType;
use crate::code::{Binary, Condition, Kind};
use crate::jit::ir::vector::{Sign, VECTOR_BYTES, VectorOp, is_float_lane};
use crate::jit::ir::{Access, Graph, Loop, Op, Value};

/// How deep the expression of an index or of an invariant may be.
const MAX_DEPTH: u32 = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stream {
    pub array: Value,
    pub index: Value,
    /// The bytes from that element's place, were the array to have no header, to the lowest that an iteration touches.
    pub offset: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Invariant {
    /// All its lanes are equal.
    Vector(Value),
    Bits(BasicType, u64),
    /// An `int` by which lanes of this type are shifted.
    ShiftCount(Value, BasicType),
}

#[derive(Clone)]
pub struct WideLoop {
    /// The counter goes from `start` by `step`, whose size is a power of two, for as long as it is short of `limit`.
    pub start: Value,
    pub limit: Value,
    pub step: i64,
    /// How many bytes of each stream an iteration takes, and which way they go.
    pub bytes: i64,
    pub is_descending: bool,
    pub element_size: usize,
    pub streams: Vec<Stream>,
    pub invariants: Vec<Invariant>,
    steps: Vec<Step>,
}

impl WideLoop {
    pub fn read(graph: &Graph, found: &Loop) -> Option<WideLoop> {
        let [header, body] = found.blocks[..] else { return None };
        let (&[counter], &[test, branch]) = (&graph[header].phis[..], &graph[header].nodes[..]) else { return None };
        let [start, next] =
            [found.preheader?, body].map(|from| graph[counter].arguments[graph.edge_index(from, header)]);
        let (stepped, step) = graph.split_offset(next);
        let is_counted = stepped == counter
            && graph.kind(counter) == Kind::Int
            && step.unsigned_abs().is_power_of_two()
            && graph[test].op == Op::Compare(if step > 0 { Condition::Lt } else { Condition::Gt })
            && graph[test].arguments[0] == counter
            && graph[branch].op == Op::Branch
            && graph[branch].arguments[0] == test
            && graph[header].successors[0] == body;
        let limit = is_counted.then(|| graph[test].arguments[1]).filter(|&limit| found.is_invariant(graph, limit))?;

        let mut work = Vec::new();
        for &value in &graph[body].nodes {
            match graph[value].op {
                Op::Load(_) | Op::Store(_) if graph[value].vector => work.push(value),
                Op::Vector(..) if !is_uniform(graph, found, value, MAX_DEPTH) => work.push(value),
                Op::Vector(..) | Op::Binary(_) | Op::Unary(_) | Op::Poll | Op::Jump => {}
                _ => return None,
            }
        }
        let (access, index) = work.iter().find_map(|&value| match graph[value].op {
            Op::Store(access) if access.is_element() => Some((access, graph[value].arguments[1])),
            _ => None,
        })?;
        let (element_size, slope) = (access.basic_type.size(), slope(graph, found, index, MAX_DEPTH)?);
        let advance = slope.checked_mul(step * element_size as i64).filter(|advance| (-256..=256).contains(advance))?;
        let groups = advance.unsigned_abs() as usize / VECTOR_BYTES;
        (advance % VECTOR_BYTES as i64 == 0 && groups > 0 && work.len() % groups == 0).then_some(())?;

        let (streams, invariants, steps) = Default::default();
        let (bytes, is_descending) = (advance.abs(), advance < 0);
        let empty = WideLoop { start, limit, step, bytes, is_descending, element_size, streams, invariants, steps };
        let mut first: Option<WideLoop> = None;
        for (group, nodes) in work.chunks(work.len() / groups).enumerate() {
            let groups_below = if is_descending { groups - 1 - group } else { group };
            let displacement = (groups_below * VECTOR_BYTES) as i64;
            let mut reader = Reader { graph, found, wide: empty.clone(), slope, displacement, results: HashMap::new() };
            nodes.iter().try_for_each(|&value| reader.node(value))?;
            let (read, first) = (&reader.wide, first.get_or_insert_with(|| reader.wide.clone()));
            (read.steps == first.steps && read.streams == first.streams && read.invariants == first.invariants)
                .then_some(())?;
        }
        first
    }

    pub fn program(&self) -> Program<'_> {
        let (stream_count, invariant_count) = (self.streams.len(), self.invariants.len());
        Program { steps: &self.steps, stream_count, invariant_count, is_descending: self.is_descending }
    }

    pub fn is_stored(&self, stream: usize) -> bool {
        self.steps.iter().any(|step| matches!(*step, Step::Store(stored, _) if stored == stream))
    }
}

/// How much an `int` grows when the counter grows by one, if that is a constant.
fn slope(graph: &Graph, found: &Loop, value: Value, depth: u32) -> Option<i64> {
    let node = &graph[value];
    if found.is_invariant(graph, value) || node.op.is_phi() {
        return Some((!found.is_invariant(graph, value)).into());
    }
    let of = |operand: usize| slope(graph, found, node.arguments[operand], depth.checked_sub(1)?);
    match node.op {
        Op::Binary(Binary::Add) => of(0)?.checked_add(of(1)?),
        Op::Binary(Binary::Sub) => of(0)?.checked_sub(of(1)?),
        Op::Binary(Binary::Mul) => of(0)?.checked_mul(graph.integer(node.arguments[1])?),
        Op::Binary(Binary::Shl) => of(0)?.checked_mul(1 << (graph.integer(node.arguments[1])? & 31)),
        _ => None,
    }
}

/// Whether a vector is the same in every iteration and in every lane.
fn is_uniform(graph: &Graph, found: &Loop, value: Value, depth: u32) -> bool {
    let node = &graph[value];
    let is_such = |&operand: &Value| match graph[operand].vector {
        true => depth > 0 && is_uniform(graph, found, operand, depth - 1),
        false => found.is_invariant(graph, operand),
    };
    let Op::Vector(op, _) = node.op else { return false };
    use VectorOp::{Add, And, Div, Mul, Negate, Or, Shl, Shr, Splat, Sub, Ushr, Xor};
    matches!(op, Splat | Add | Sub | Mul | Div | And | Or | Xor | Negate | Shl | Shr | Ushr)
        && node.arguments.iter().all(is_such)
}

/// The size of the widest lanes from which a uniform vector is made. Its bytes repeat at that distance.
fn period(graph: &Graph, value: Value) -> usize {
    let Op::Vector(_, lane) = graph[value].op else { return 1 };
    let operands = graph[value].arguments.iter().filter(|&&operand| graph[operand].vector);
    operands.map(|&operand| period(graph, operand)).fold(lane.size(), usize::max)
}

fn index_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

/// Reads one group.
struct Reader<'r, 'c> {
    graph: &'r Graph<'c>,
    found: &'r Loop,
    wide: WideLoop,
    /// That of every index.
    slope: i64,
    /// How far the group's vectors lie above the iteration's lowest.
    displacement: i64,
    results: HashMap<Value, Operand>,
}

impl Reader<'_, '_> {
    fn node(&mut self, value: Value) -> Option<()> {
        let node = &self.graph[value];
        let result = match node.op {
            Op::Load(access) => {
                let stream = self.stream(access, &node.arguments)?;
                self.add(Step::Load(stream))
            }
            Op::Store(access) => {
                let step = Step::Store(self.stream(access, &node.arguments)?, self.operand(node.arguments[2])?);
                self.add(step)
            }
            Op::Vector(op, lane) if lane.size() <= self.wide.element_size => {
                self.operation(op, lane, &node.arguments)?
            }
            _ => return None,
        };
        self.results.insert(value, result);
        Some(())
    }

    fn stream(&mut self, access: Access, operands: &[Value]) -> Option<usize> {
        let fits = access.is_element()
            && access.basic_type.size() == self.wide.element_size
            && self.found.is_invariant(self.graph, operands[0])
            && slope(self.graph, self.found, operands[1], MAX_DEPTH)? == self.slope;
        let offset = i64::from(access.offset) - self.displacement;
        fits.then(|| index_in(&mut self.wide.streams, Stream { array: operands[0], index: operands[1], offset }))
    }

    fn add(&mut self, step: Step) -> Operand {
        self.wide.steps.push(step);
        Operand::Step(self.wide.steps.len() - 1)
    }

    fn invariant(&mut self, invariant: Invariant) -> Operand {
        Operand::Invariant(index_in(&mut self.wide.invariants, invariant))
    }

    fn operand(&mut self, value: Value) -> Option<Operand> {
        if let Some(&result) = self.results.get(&value) {
            return Some(result);
        }
        // An edge shifts the lanes by any number of elements.
        let fits =
            is_uniform(self.graph, self.found, value, MAX_DEPTH) && period(self.graph, value) <= self.wide.element_size;
        fits.then(|| self.invariant(Invariant::Vector(value)))
    }

    fn apply(&mut self, operation: Operation, lane: BasicType, operands: &[Operand]) -> Option<Operand> {
        Some(self.add(Step::Apply(operation.for_lanes(lane.size(), super::width())?, operands.to_vec())))
    }

    fn with_bits(&mut self, operation: Operation, lane: BasicType, operand: Operand, bits: u64) -> Option<Operand> {
        let constant = self.invariant(Invariant::Bits(lane, bits));
        self.apply(operation, lane, &[operand, constant])
    }

    fn operation(&mut self, op: VectorOp, lane: BasicType, arguments: &[Value]) -> Option<Operand> {
        let mut operands = Vec::new();
        for (position, &argument) in arguments.iter().enumerate() {
            let is_count = position == 1 && matches!(op, VectorOp::Shl | VectorOp::Shr | VectorOp::Ushr);
            operands.push(match is_count && self.found.is_invariant(self.graph, argument) {
                true => self.invariant(Invariant::ShiftCount(argument, lane)),
                false => self.operand(argument)?,
            });
        }
        let sign_bit = 1 << (8 * lane.size() - 1);
        let operation = match (op, is_float_lane(lane)) {
            (VectorOp::Add, false) => Operation::Add,
            (VectorOp::Sub, false) => Operation::Sub,
            (VectorOp::Mul, false) => Operation::Mul,
            (VectorOp::And, _) => Operation::And,
            (VectorOp::Or, _) => Operation::Or,
            (VectorOp::Xor, _) => Operation::Xor,
            (VectorOp::Min(Sign::Signed), false) => Operation::Min,
            (VectorOp::Max(Sign::Signed), false) => Operation::Max,
            (VectorOp::Min(Sign::Unsigned), false) => Operation::MinUnsigned,
            (VectorOp::Max(Sign::Unsigned), false) => Operation::MaxUnsigned,
            (VectorOp::Abs, false) => Operation::Abs,
            (VectorOp::BitCount, _) => Operation::BitCount,
            (VectorOp::AddPairs(sign), _) if 2 * lane.size() <= self.wide.element_size => {
                return self.add_pairs(sign, lane, operands[0]);
            }
            (VectorOp::Shl, _) => Operation::Shl,
            (VectorOp::Shr, _) => Operation::Shr,
            (VectorOp::Ushr, _) => Operation::Ushr,
            (VectorOp::Convert(BasicType::Float), false) => Operation::FloatFromInt,
            (VectorOp::Add, true) => Operation::FloatAdd,
            (VectorOp::Sub, true) => Operation::FloatSub,
            (VectorOp::Mul, true) => Operation::FloatMul,
            (VectorOp::Div, true) => Operation::FloatDiv,
            (VectorOp::Sqrt, true) => Operation::FloatSqrt,
            (VectorOp::Rint, true) => Operation::FloatRint,
            (VectorOp::Floor, true) => Operation::FloatFloor,
            (VectorOp::Ceil, true) => Operation::FloatCeil,
            (VectorOp::Min(_), true) => return self.extreme(Operation::FloatMin, Operation::Or, lane, &operands),
            (VectorOp::Max(_), true) => return self.extreme(Operation::FloatMax, Operation::And, lane, &operands),
            (VectorOp::Fma, true) => Operation::FloatFma,
            (VectorOp::Abs, true) => return self.with_bits(Operation::And, lane, operands[0], sign_bit - 1),
            (VectorOp::Negate, true) => return self.with_bits(Operation::Xor, lane, operands[0], sign_bit),
            (VectorOp::Negate, false) => {
                operands.insert(0, self.invariant(Invariant::Bits(lane, 0)));
                Operation::Sub
            }
            (VectorOp::Compare(condition), _) => return self.compare(condition, lane, [operands[0], operands[1]]),
            (VectorOp::Select, _) => return self.select(lane, [operands[0], operands[1], operands[2]]),
            _ => return None,
        };
        self.apply(operation, lane, &operands)
    }

    fn select(&mut self, lane: BasicType, [mask, yes, no]: [Operand; 3]) -> Option<Operand> {
        let difference = self.apply(Operation::Xor, lane, &[yes, no])?;
        let chosen = self.apply(Operation::And, lane, &[difference, mask])?;
        self.apply(Operation::Xor, lane, &[chosen, no])
    }

    /// Java's minimum or maximum of floats. The instruction runs both ways round, and `of_zeros` settles which of the two
    /// zeros wins. A NaN is passed on by a sum.
    fn extreme(&mut self, plain: Operation, of_zeros: Operation, lane: BasicType, pair: &[Operand]) -> Option<Operand> {
        let both_ways = [self.apply(plain, lane, pair)?, self.apply(plain, lane, &[pair[1], pair[0]])?];
        let ordered = self.apply(of_zeros, lane, &both_ways)?;
        let (has_nan, sum) =
            (self.apply(Operation::FloatUnordered, lane, pair)?, self.apply(Operation::FloatAdd, lane, pair)?);
        self.select(lane, [has_nan, sum, ordered])
    }

    fn add_pairs(&mut self, sign: Sign, lane: BasicType, operand: Operand) -> Option<Operand> {
        (sign == Sign::Signed).then_some(())?;
        let ones = self.invariant(Invariant::Bits(lane, 1));
        self.apply(Operation::MultiplyAddPairs, lane, &[ones, operand])
    }

    fn compare(&mut self, condition: Condition, lane: BasicType, [left, right]: [Operand; 2]) -> Option<Operand> {
        let (operation, operands) = match (condition, is_float_lane(lane)) {
            (Condition::Eq, false) => (Operation::Equal, [left, right]),
            (Condition::Gt, false) => (Operation::Greater, [left, right]),
            (Condition::Lt, false) => (Operation::Greater, [right, left]),
            (Condition::Eq, true) => (Operation::FloatEqual, [left, right]),
            (Condition::Lt, true) => (Operation::FloatLess, [left, right]),
            (Condition::Gt, true) => (Operation::FloatLess, [right, left]),
            (Condition::Le, true) => (Operation::FloatLessOrEqual, [left, right]),
            (Condition::Ge, true) => (Operation::FloatLessOrEqual, [right, left]),
            (Condition::Below | Condition::BelowEq | Condition::Above | Condition::AboveEq, false) => return None,
            (_, is_float) => {
                let opposite = condition.negated(if is_float { Kind::Double } else { Kind::Int });
                let mask = self.compare(opposite, lane, [left, right])?;
                return self.with_bits(Operation::Xor, lane, mask, u64::MAX);
            }
        };
        self.apply(operation, lane, &operands)
    }
}
