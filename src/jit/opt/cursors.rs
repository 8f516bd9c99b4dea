//! Expresses the *cursors* of a counted loop by its counter, so that their checks can be made in front of it too. A
//! cursor is any other variable that moves by a constant in each iteration.
//!
//! ```text
//! for (int i = start; i < n; i++)        =>      int lead = to - start;
//!     out[to++] = in[i];                         for (int i = start; i < n; i++) out[i + lead] = in[i];
//! ```
//!
//! Both variables are stepped once in each iteration, so the cursor less a multiple of the counter never changes. That
//! also holds if either wraps.

use super::counted::Counted;
use super::preheader::Preheader;
use crate::code::{Binary, Kind};
use crate::jit::ir::{Cfg, Graph, Loop, Node, Op, Value};
use crate::jit::vm::Vm;

pub fn follow_counters<'c>(graph: &mut Graph<'c>, vm: &mut Vm<'c>) -> bool {
    let mut changed = false;
    for found in Cfg::analyze(graph).loops.iter().filter(|found| found.is_innermost) {
        let Some(counted) = Counted::find(graph, found) else { continue };
        for phi in checked_variables(graph, found).into_iter().filter(|&phi| phi != counted.counter) {
            changed |= follow_counter(graph, found, &counted, phi).is_some();
        }
    }
    if changed {
        // What rested on the cursors is proved anew.
        graph.apply_replacements();
        super::simplify::simplify(graph, vm);
    }
    changed
}

/// The loop's `int` phis that a guard compares in every iteration, alone or with a constant added.
fn checked_variables(graph: &Graph, found: &Loop) -> Vec<Value> {
    let mut variables = Vec::new();
    for node in found.nodes(graph).map(|value| &graph[value]).filter(|node| matches!(node.op, Op::Guard(_))) {
        let test = &graph[node.arguments[0]];
        if matches!(test.op, Op::Compare(_)) && found.always_runs(graph, node.block) {
            let (variable, _) = graph.split_offset(test.arguments[0]);
            let phi = &graph[variable];
            if phi.op.is_phi() && phi.block == found.header && phi.kind == Some(Kind::Int) {
                variables.push(variable);
            }
        }
    }
    variables.sort_unstable();
    variables.dedup();
    variables
}

fn follow_counter(graph: &mut Graph, found: &Loop, counted: &Counted, cursor: Value) -> Option<()> {
    let input = |from| graph[cursor].arguments[graph.edge_index(from, found.header)];
    let (start, next, step) = (input(found.preheader?), input(found.latches[0]), counted.constant_step?);
    let (previous, distance) = graph.split_offset(next);
    let is_steady = previous == cursor && found.latches.iter().all(|&latch| input(latch) == next);
    (is_steady && distance % step == 0).then_some(())?;

    let mut front = Preheader::of(graph, found)?;
    let scale = front.graph.int((distance / step) as i32);
    let scaled_start = front.binary(Binary::Mul, counted.start, scale);
    let lead = front.binary(Binary::Sub, start, scaled_start);
    let mut place = 0;
    let mut add = |op: Binary, operands: [Value; 2]| {
        let value = graph.add(Node { block: found.header, ..Node::new(Op::Binary(op), Some(Kind::Int), &operands) });
        graph[found.header].nodes.insert(place, value);
        place += 1;
        value
    };
    let derived = if distance == -step {
        add(Binary::Sub, [lead, counted.counter])
    } else {
        let scaled = add(Binary::Mul, [counted.counter, scale]);
        add(Binary::Add, [scaled, lead])
    };
    graph.replace(cursor, derived);
    Some(())
}
