//! The loads and stores of a loop that go through memory one element after the other, and the tests in front of the
//! loop which show that several iterations may do so side by side.

use crate::code::{Binary, Condition, Kind, Unary};
use crate::jit::ir::{Access, Graph, Loop, Op, Order, Value};
use crate::jit::opt::counted::Counted;
use crate::jit::opt::preheader::Inserter;

/// How many operations may lie between the counter and an index.
const MAX_DEPTH: u32 = 16;

/// An access whose base is invariant, and whose index or offset moves by the same distance in each iteration.
#[derive(Clone, Copy)]
pub struct Stream<'c> {
    pub node: Value,
    /// The same access in the last of the [copies](super::copies) of the body. That is `node` if there is only one.
    pub last_node: Value,
    pub access: Access<'c>,
    pub is_store: bool,
    /// By how much the index or offset grows when the counter grows by one.
    stride: i64,
}

impl<'c> Stream<'c> {
    pub fn of(graph: &Graph<'c>, found: &Loop, counter: Value, node: Value) -> Option<Stream<'c>> {
        let (Op::Load(access) | Op::Store(access)) = graph[node].op else { return None };
        let is_plain = access.order == Order::Plain && access.kind() != Kind::Reference && access.as_field().is_none();
        (is_plain && !graph[node].vector).then_some(())?;
        let stream = Stream { node, last_node: node, access, is_store: graph[node].kind.is_none(), stride: 0 };
        let stride = stream.stride_of(graph, found, counter, stream.index(graph), MAX_DEPTH)?;
        found.is_invariant(graph, stream.base(graph)).then_some(Stream { stride, ..stream })
    }

    /// By how many elements it moves when the counter takes a `step`. None if that is no whole number.
    pub fn advance(&self, step: i64) -> Option<i64> {
        let (distance, unit) = (self.stride * step, if self.access.is_element() { 1 } else { self.size() as i64 });
        (distance % unit == 0).then_some(distance / unit)
    }

    pub fn size(&self) -> usize {
        self.access.basic_type.size()
    }

    pub fn base(&self, graph: &Graph) -> Value {
        graph.original(graph[self.node].arguments[0])
    }

    /// The index of an element, or the offset of a raw access.
    pub fn index(&self, graph: &Graph) -> Value {
        graph.original(graph[self.node].arguments[1])
    }

    /// By how much `value` grows with the counter, as long as nothing overflows. For a raw access it is positive, and so
    /// an overflow can only make the value fall.
    fn stride_of(&self, graph: &Graph, found: &Loop, counter: Value, value: Value, depth: u32) -> Option<i64> {
        if value == counter {
            return Some(1);
        }
        let inner = |operand: Value| self.stride_of(graph, found, counter, operand, depth.checked_sub(1)?);
        let is_fixed = |operand: Value| found.is_invariant(graph, operand);
        let stride = match (graph[value].op, &graph[value].arguments[..]) {
            (Op::Binary(Binary::Add | Binary::Sub), &[left, right]) if is_fixed(right) => inner(left)?,
            (Op::Binary(Binary::Add), &[left, right]) if is_fixed(left) => inner(right)?,
            (Op::Binary(Binary::Sub), &[left, right]) if is_fixed(left) && self.access.is_element() => -inner(right)?,
            (Op::Binary(Binary::Shl), &[left, right]) => {
                inner(left)? << graph.integer(right).filter(|it| (0..4).contains(it))?
            }
            (Op::Unary(Unary::To(Kind::Int | Kind::Long)), &[operand]) if !self.access.is_element() => inner(operand)?,
            _ => return None,
        };
        (stride.abs() <= 8).then_some(stride)
    }

    /// The distance in bytes from the base to what the iteration with the counter `at` accesses.
    fn offset_at(&self, front: &mut Inserter<'_, 'c>, found: &Loop, counter: Value, at: Value) -> Value {
        let mut offset = evaluate(front, found, counter, at, self.index(front.graph));
        if self.access.is_element() {
            let (index, shift) = (front.widen(offset, 0), front.graph.int(self.size().ilog2() as i32));
            offset = front.binary(Binary::Shl, index, shift);
        }
        let start = front.graph.long(self.access.offset.into());
        front.binary(Binary::Add, offset, start)
    }

    /// Whether the order of two accesses of different iterations may matter.
    fn may_conflict(&self, graph: &Graph, other: &Stream<'c>) -> bool {
        let are_elements = self.access.is_element() && other.access.is_element();
        let is_in_step = self.index(graph) == other.index(graph) && self.access.offset == other.access.offset;
        (self.is_store || other.is_store) && !is_in_step && (!are_elements || self.access.space == other.access.space)
    }
}

/// Copies the arithmetic of an index in front of the loop, with `at` in the place of the counter.
fn evaluate(front: &mut Inserter, found: &Loop, counter: Value, at: Value, value: Value) -> Value {
    if value == counter {
        return at;
    }
    if found.is_invariant(front.graph, value) {
        return value;
    }
    let mut node = front.graph[value].clone();
    node.arguments.iter_mut().for_each(|operand| *operand = evaluate(front, found, counter, at, *operand));
    front.graph.insert(front.block, node)
}

/// Emits conditions which together show that groups of `count` iterations may make each access for all of them at once.
/// The streams are in the order of the program.
pub fn independence<'c>(
    front: &mut Inserter<'_, 'c>,
    found: &Loop,
    counted: &Counted,
    streams: &[Stream<'c>],
    count: usize,
    is_descending: bool,
) -> Vec<Value> {
    let starts: Vec<Value> =
        streams.iter().map(|it| it.offset_at(front, found, counted.counter, counted.start)).collect();
    let mut conditions = Vec::new();
    for (number, earlier) in streams.iter().enumerate() {
        if !earlier.access.is_element() {
            conditions.push(is_contiguous(front, found, counted, earlier, starts[number]));
        }
        for (later, &later_start) in streams.iter().zip(&starts).skip(number + 1) {
            if !earlier.may_conflict(front.graph, later) {
                continue;
            }
            let mut is_safe = front.compare(Condition::Ne, earlier.base(front.graph), later.base(front.graph));
            if earlier.size() == later.size() {
                // The later access must not run ahead of the earlier one by less than a group.
                let (one, span) = (front.graph.long(1), front.graph.long((count * later.size()) as i64 - 1));
                let lead = match is_descending {
                    true => front.binary(Binary::Sub, starts[number], later_start),
                    false => front.binary(Binary::Sub, later_start, starts[number]),
                };
                let lead = front.binary(Binary::Sub, lead, one);
                let is_apart = front.compare(Condition::AboveEq, lead, span);
                is_safe = front.binary(Binary::Or, is_safe, is_apart);
            }
            conditions.push(is_safe);
        }
    }
    conditions
}

/// Whether the offset of a raw access never overflows in the loop. It then grows by exactly its strides from the first
/// iteration to the last. An element's index needs no such test, since it is in range.
fn is_contiguous<'c>(
    front: &mut Inserter<'_, 'c>,
    found: &Loop,
    counted: &Counted,
    stream: &Stream<'c>,
    start: Value,
) -> Value {
    let back = front.graph.int(counted.test.offset.wrapping_add(if counted.test.is_ascending() { 1 } else { -1 }));
    let last = front.binary(Binary::Sub, counted.limit, back);
    let end = stream.offset_at(front, found, counted.counter, last);
    let growth = front.binary(Binary::Sub, end, start);
    let (first, last) = (front.widen(counted.start, 0), front.widen(last, 0));
    let (distance, stride) = (front.binary(Binary::Sub, last, first), front.graph.long(stream.stride));
    let expected = front.binary(Binary::Mul, distance, stride);
    front.compare(Condition::Eq, growth, expected)
}
