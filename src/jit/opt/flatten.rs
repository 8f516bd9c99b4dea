//! Full unrolling: replaces a small loop whose few iterations are known by that many copies of its body.
//!
//! ```text
//! for (i = 0; i < 3; i++)                =>      sum += a[0]; sum += a[1]; sum += a[2];
//!     sum += a[i];
//! ```
//!
//! Each iteration that passes the test is copied in front of the loop. The loop itself is left with the one that fails
//! it, and loses its way back, so what follows the loop keeps its values.

use super::counted::Counted;
use super::front_loop::has_side_exit;
use super::iteration::{Iterations, size_of_body};
use super::loop_copy;
use crate::code::Kind;
use crate::jit::ir::{Cfg, Graph, Loop, Node, Op, Value};
use crate::jit::vm::Vm;

/// A loop with more iterations is left for `vectorize`.
const MAX_ROUNDS: usize = 15;
/// The most nodes in all copies together.
const MAX_SIZE: usize = 160;
/// How often a loop must be entered, for each entry into the code.
const HOT: f32 = 0.5;

pub fn flatten<'c>(graph: &mut Graph<'c>, vm: &mut Vm<'c>) -> bool {
    let loops = Cfg::analyze(graph).loops;
    let chosen: Vec<_> = loops.iter().filter_map(|found| Some((found, plan(graph, found)?))).collect();
    if chosen.is_empty() {
        return false;
    }
    loop_copy::drop_refinements(graph);
    for (found, (counted, rounds)) in chosen {
        flatten_loop(graph, found, &counted, rounds);
    }
    loop_copy::finish(graph, vm)
}

/// The loop's counter and how often its test passes, if the loop is to be flattened.
fn plan(graph: &Graph, found: &Loop) -> Option<(Counted, usize)> {
    (found.is_innermost && found.latches.len() == 1 && graph[found.preheader?].frequency >= HOT).then_some(())?;
    let counted = Counted::find(graph, found).filter(|counted| !has_side_exit(graph, found, counted))?;
    let (start, step, limit) = (graph.integer(counted.start)?, counted.constant_step?, graph.bits(counted.limit)?);
    let passes = |round: usize| {
        let tested = start + step * round as i64 + i64::from(counted.test.offset);
        counted.test.condition.holds(Kind::Int, u64::from(tested as u32), limit)
    };
    let rounds = (0..=MAX_ROUNDS).find(|&round| !passes(round))?;
    (rounds * size_of_body(graph, found)? <= MAX_SIZE).then_some((counted, rounds))
}

fn flatten_loop(graph: &mut Graph, found: &Loop, counted: &Counted, rounds: usize) {
    let preheader = found.preheader.expect("a counted loop has a preheader");
    let (entry, entries) = (graph.edge_index(preheader, found.header), graph[preheader].frequency);
    // From here on each block of the loop stands for one iteration.
    let share = entries / graph[found.header].frequency.max(entries);
    found.blocks.iter().for_each(|&block| graph[block].frequency *= share);
    let frequencies = found.blocks.iter().map(|&block| graph[block].frequency).collect();
    let phis: Vec<(Value, Value)> =
        graph[found.header].phis.iter().map(|&phi| (phi, graph[phi].arguments[entry])).collect();

    let start = graph.add_block(entries);
    graph[preheader].successors.clear();
    graph.connect(preheader, start);
    let mut row = Iterations::new(found, counted, frequencies, start, &phis);
    for _ in 0..rounds {
        row.add(graph, |graph, copies, value, block| {
            let node = copies.translate(graph, value);
            copies.0.insert(value, graph.append(block, node));
        });
    }
    graph.append(row.end, Node::new(Op::Jump, None, &[]));
    graph[row.end].successors.push(found.header);
    graph[found.header].predecessors[entry] = row.end;
    phis.iter().zip(row.carried).for_each(|(&(phi, _), value)| graph[phi].arguments[entry] = value);

    graph.disconnect(counted.test_block, counted.body);
    let test = graph.terminator(counted.test_block);
    graph[test].op = Op::Jump;
    graph[test].arguments.clear();
}
