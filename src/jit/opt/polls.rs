//! Takes the safepoint poll out of counted loops that end soon anyway.

use super::counted::{Counted, Preheader};
use super::unroll::trip_count;
use crate::code::profile::Surprises;
use crate::code::{Binary, Condition};
use crate::jit::ir::{Cfg, Graph, Loop, Node, Op};

/// The most nodes that a loop may run without a poll: some hundred microseconds of work.
const MAX_WORK: usize = 1 << 18;
/// How many times its usual rounds a loop must be allowed for the guess to be worth making.
const MARGIN: f32 = 8.0;

pub fn poll_of(graph: &Graph, found: &Loop) -> Option<Node> {
    found.nodes(graph).map(|value| &graph[value]).find(|node| node.op == Op::Poll).cloned()
}

pub fn remove_poll(graph: &mut Graph, found: &Loop) {
    for &block in &found.blocks {
        let Graph { blocks, nodes, .. } = graph;
        blocks[block.index()].nodes.retain(|value| nodes[value.index()].op != Op::Poll);
    }
}

/// A guard in front of each loop that has been short so far holds it to that. Enclosing loops keep their polls.
pub fn remove_from_short_loops(graph: &mut Graph) -> bool {
    let mut changed = false;
    for found in Cfg::analyze(graph).loops.iter().filter(|found| found.is_innermost) {
        let Some(counted) = Counted::find(graph, found).filter(Counted::never_wraps) else { continue };
        let takes_long = |op: Op| op.is_call() || matches!(op, Op::Leaf(_) | Op::NewArray);
        let allowed = MAX_WORK / found.nodes(graph).count();
        let is_short = trip_count(graph, found) * MARGIN < allowed as f32;
        if !is_short || found.nodes(graph).any(|value| takes_long(graph[value].op)) {
            continue;
        }
        let Some(mut front) = Preheader::of(graph, found).filter(|front| front.may_guard(Surprises::LONG_LOOP)) else {
            continue;
        };
        let (start, limit) = (front.widen(counted.start, 0), front.widen(counted.limit, 0));
        let (low, high) = if counted.is_ascending { (start, limit) } else { (limit, start) };
        let (rounds, allowed) = (front.binary(Binary::Sub, high, low), front.graph.long(allowed as i64));
        let ends_soon = front.compare(Condition::Le, rounds, allowed);
        front.guard(ends_soon, Surprises::LONG_LOOP);
        remove_poll(graph, found);
        changed = true;
    }
    changed
}
