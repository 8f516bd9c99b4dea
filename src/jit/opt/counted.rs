//! Recognises loops that step an `int` towards a limit, and builds code in front of loops.

use crate::code::compiled::{ExitReason, PositionId};
use crate::code::profile::Surprises;
use crate::code::{Binary, Condition, Kind, Unary};
use crate::jit::ir::{Block, Failure, Graph, Loop, Node, Op, StateId, Value};

/// `for (counter = start; counter + offset < limit; counter += step)`, or with `<=`, `>` or `>=`.
#[derive(Clone, Copy)]
pub struct Counted {
    pub counter: Value,
    pub start: Value,
    /// Invariant. If it is not a constant, it is only hoped to go towards the limit.
    pub step: Value,
    pub constant_step: Option<i64>,
    pub offset: i64,
    pub limit: Value,
    pub is_ascending: bool,
    pub is_inclusive: bool,
    /// The block that ends in the test, and its successor in the loop.
    pub test: Block,
    pub body: Block,
}

impl Counted {
    pub fn find(graph: &Graph, found: &Loop) -> Option<Counted> {
        let entry = graph.edge_index(found.preheader?, found.header);
        found.blocks.iter().filter(|&&block| found.always_runs(graph, block)).find_map(|&test| {
            let [yes, no] = graph[test].successors[..] else { return None };
            let branch = &graph[graph.terminator(test)];
            (branch.op == Op::Branch && found.contains(yes) != found.contains(no)).then_some(())?;
            let compare = &graph[branch.arguments[0]];
            let (Op::Compare(condition), &[left, right]) = (compare.op, &compare.arguments[..]) else { return None };
            let (condition, body) =
                if found.contains(yes) { (condition, yes) } else { (condition.negated(Kind::Int), no) };
            let (condition, tested, limit) = if found.is_invariant(graph, right) {
                (condition, left, right)
            } else {
                (condition.swapped(), right, left)
            };
            let (counter, offset) = graph.split_offset(tested);
            let phi = &graph[counter];
            (phi.op == Op::Phi && phi.block == found.header && phi.kind == Some(Kind::Int)).then_some(())?;
            let next = phi.arguments[usize::from(entry == 0)];
            let is_uniform = phi.arguments.iter().enumerate().all(|(index, &input)| index == entry || input == next);
            let (Op::Binary(Binary::Add), &[base, step]) = (graph[next].op, &graph[next].arguments[..]) else {
                return None;
            };
            let is_ascending = matches!(condition, Condition::Lt | Condition::Le);
            let constant_step = graph.integer(step);
            let is_counted = is_uniform
                && base == counter
                && found.is_invariant(graph, step)
                && found.is_invariant(graph, limit)
                && (is_ascending || matches!(condition, Condition::Gt | Condition::Ge))
                && constant_step.is_none_or(|step| step != 0 && (step > 0) == is_ascending);
            let (start, is_inclusive) = (phi.arguments[entry], matches!(condition, Condition::Le | Condition::Ge));
            is_counted.then_some(Counted {
                counter,
                start,
                step,
                constant_step,
                offset,
                limit,
                is_ascending,
                is_inclusive,
                test,
                body,
            })
        })
    }

    /// Whether the counter cannot overflow, whatever the start and the limit.
    pub fn never_wraps(&self) -> bool {
        self.offset == 0 && !self.is_inclusive && matches!(self.constant_step, Some(1 | -1))
    }
}

/// The end of the block in front of a loop.
pub struct Preheader<'g> {
    pub graph: &'g mut Graph,
    pub block: Block,
    position: PositionId,
    state: Option<StateId>,
}

impl<'g> Preheader<'g> {
    pub fn of(graph: &'g mut Graph, found: &Loop) -> Option<Preheader<'g>> {
        let block = found.preheader?;
        let entry =
            graph[block].nodes.iter().rev().map(|&value| &graph[value]).find(|node| node.op == Op::LoopEntry)?;
        Some(Preheader { position: entry.position, state: entry.state, graph, block })
    }

    /// Whether no check that was moved here with this surprise has failed.
    pub fn may_guard(&self, surprise: Surprises) -> bool {
        let position = self.graph.position(self.position);
        !position.code.surprises(position.pc).contains(surprise)
    }

    pub fn add(&mut self, op: Op, kind: Kind, arguments: &[Value]) -> Value {
        self.graph.insert(self.block, Node { position: self.position, ..Node::new(op, Some(kind), arguments) })
    }

    pub fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        self.add(Op::Binary(op), self.graph.kind(left), &[left, right])
    }

    pub fn compare(&mut self, condition: Condition, left: Value, right: Value) -> Value {
        self.add(Op::Compare(condition), Kind::Int, &[left, right])
    }

    /// An `int` plus a constant, as a `long`.
    pub fn widen(&mut self, value: Value, offset: i64) -> Value {
        let (wide, offset) =
            (self.add(Op::Unary(Unary::To(Kind::Long)), Kind::Long, &[value]), self.graph.long(offset));
        self.binary(Binary::Add, wide, offset)
    }

    /// Adds a node that may exit to the head of the loop.
    pub fn add_exiting(&mut self, op: Op, operand: Value) {
        self.graph
            .insert(self.block, Node { position: self.position, state: self.state, ..Node::new(op, None, &[operand]) });
    }

    pub fn guard(&mut self, condition: Value, surprise: Surprises) {
        self.add_exiting(Op::Guard(Failure::Exit(ExitReason::Surprise(surprise))), condition);
    }
}
