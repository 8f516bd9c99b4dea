//! Finds the arithmetic that only deoptimisation needs, so that it is done on the cold paths that deoptimise.
//!
//! A guard's state is that before its instruction. So for `if (a < b)` on `long`s it holds the result of the `lcmp`,
//! which the guard itself has no use for.
//!
//! A comparison with a constant, or a test of bits, is also made by each guard or branch that uses it. Its result then
//! stays in the flags, and is made a number only on the way to a state that holds it.

use crate::code::{Binary, Condition, Kind};
use crate::jit::ir::{Cfg, Graph, Node, Op, Value};

/// The longest chain of operations that is deferred, and the most states for which one is repeated.
const MAX_DEPTH: u8 = 2;
const MAX_USES: u8 = 4;
/// In place of a count of uses: the value is needed on a path that goes on.
const NEEDED: u8 = u8::MAX;

fn is_cheap(graph: &Graph, node: &Node) -> bool {
    let is_arithmetic = match node.op {
        Op::Binary(op) => !matches!(op, Binary::Div | Binary::Rem),
        op => matches!(op, Op::Unary(_) | Op::Compare(_)),
    };
    // A reference may have moved by the time that the node is computed.
    is_arithmetic && !node.vector && node.arguments.iter().all(|&operand| graph.kind(operand) != Kind::Reference)
}

/// Whether a node compares with a small constant or masks with one, which a branch can do at no cost.
fn is_test(graph: &Graph, node: &Node) -> bool {
    let is_immediate = |operand: Value| {
        graph.as_class(operand).is_some() || graph.integer(operand).is_some_and(|it| i32::try_from(it).is_ok())
    };
    matches!(node.op, Op::Compare(_) | Op::Binary(Binary::And))
        && is_cheap(graph, node)
        && is_immediate(node.arguments[1])
}

/// Whether `user` asks only if its first operand is zero.
fn only_tests(graph: &Graph, user: &Node) -> bool {
    match user.op {
        Op::Compare(Condition::Eq | Condition::Ne) => graph.bits(user.arguments[1]) == Some(0),
        op => matches!(op, Op::Branch | Op::Guard(_)),
    }
}

/// For each node, whether it is computed where it is used, and not where it stands.
pub fn find(graph: &Graph, cfg: &Cfg) -> Vec<bool> {
    let (mut uses, mut depths) = (vec![0u8; graph.nodes.len()], vec![0u8; graph.nodes.len()]);
    // Whether each value is needed as a number on a path that goes on, and not just tested there.
    let (mut deferred, mut is_number) = (vec![false; graph.nodes.len()], vec![false; graph.nodes.len()]);
    for &block in &cfg.order {
        for input in graph[block].phis.iter().flat_map(|&phi| &graph[phi].arguments) {
            (uses[input.index()], is_number[input.index()]) = (NEEDED, true);
        }
    }
    // Apart from phis, this order meets all uses of a value before the value.
    for &value in cfg.order.iter().rev().flat_map(|&block| graph[block].nodes.iter().rev()) {
        let (node, index) = (&graph[value], value.index());
        let is_cold = uses[index] <= MAX_USES && is_cheap(graph, node);
        deferred[index] = depths[index] < MAX_DEPTH && (is_cold || !is_number[index] && is_test(graph, node));
        let repeats = if deferred[index] { uses[index] } else { NEEDED };
        let depth = if deferred[index] { depths[index] + 1 } else { 0 };
        let tested = node.arguments.first().filter(|_| only_tests(graph, node));
        graph.for_each_operand(value, &mut |operand| {
            uses[operand.index()] = uses[operand.index()].saturating_add(repeats);
            depths[operand.index()] = depths[operand.index()].max(depth);
            is_number[operand.index()] |= repeats == NEEDED && tested != Some(&operand);
        });
        // The state of a call is written out before the call, every time.
        let repeats = if node.op.is_call() { NEEDED } else { 1 };
        graph.for_each_in_state(value, &mut |held| {
            uses[held.index()] = uses[held.index()].saturating_add(repeats);
            is_number[held.index()] |= node.op.is_call();
        });
    }
    deferred
}
