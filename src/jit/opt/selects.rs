//! If-conversion: turns a branch that only chooses between values, and that the processor would often mispredict,
//! into selects.
//!
//! ```text
//! b0: Branch c b1 b2                     b0: v1: Int = Binary(Add) b, 1
//! b1: v1: Int = Binary(Add) b, 1     =>      v2: Int = Select c, v1, a
//! b3: v2: Int = Phi v1, a
//! ```
//!
//! Both sides hold nothing but arithmetic that takes no refinement, so their inputs dominate the branch and they may
//! run whichever way it would have gone.

use crate::code::{Binary, Kind};
use crate::jit::ir::{Block, Graph, Node, Op, Value};

/// The share of runs that each side needs for the branch to count as unpredictable.
const UNPREDICTABLE: f32 = 0.06;
/// The same if the choice decides what the next test loads, as in a descent through a tree. A select has to wait for each
/// load in turn, where a predicted branch lets them overlap.
const UNPREDICTABLE_IN_DESCENT: f32 = 0.35;
/// How many operations are followed from a test back to the choice before.
const MAX_DEPTH: u32 = 6;
/// The most operations that a side may have, since they run even when their result is not chosen.
const MAX_OPERATIONS: usize = 2;

pub fn convert_branches(graph: &mut Graph) -> bool {
    (0..graph.blocks.len() as u32).fold(false, |changed, block| convert(graph, Block(block)).is_some() | changed)
}

/// Whether `value` comes, by way of a load, from what a phi of `merge` was in the iteration before.
fn is_loaded_by_choice(graph: &Graph, merge: Block, value: Value, has_load: bool, depth: u32) -> bool {
    let node = &graph[value];
    let is_choice = |value: &Value| graph[merge].phis.contains(value);
    let follow = |operands: &[Value], has_load: bool| {
        depth > 0 && operands.iter().any(|&operand| is_loaded_by_choice(graph, merge, operand, has_load, depth - 1))
    };
    match node.op {
        op if op.is_phi() => has_load && (is_choice(&value) || node.arguments.iter().any(is_choice)),
        Op::Load(_) => follow(&node.arguments, true),
        Op::Index => follow(&node.arguments[..1], has_load),
        Op::Binary(_) | Op::Unary(_) | Op::Compare(_) => follow(&node.arguments, has_load),
        _ => false,
    }
}

fn convert(graph: &mut Graph, block: Block) -> Option<()> {
    let [yes, no] = graph[block].successors[..] else { return None };
    let (&[merge], &[other]) = (&graph[yes].successors[..], &graph[no].successors[..]) else { return None };
    let branch = graph.terminator(block);
    (merge == other && graph[branch].op == Op::Branch).then_some(())?;
    let is_descent = is_loaded_by_choice(graph, merge, graph[branch].arguments[0], false, MAX_DEPTH);
    let least_share = if is_descent { UNPREDICTABLE_IN_DESCENT } else { UNPREDICTABLE };
    let is_cheap = |side: Block| {
        let body = &graph[side].nodes[..graph[side].nodes.len() - 1];
        let is_arithmetic = |op| match op {
            Op::Binary(op) => !matches!(op, Binary::Div | Binary::Rem),
            _ => matches!(op, Op::Unary(_) | Op::Compare(_)),
        };
        body.len() <= MAX_OPERATIONS
            && body.iter().all(|&value| is_arithmetic(graph[value].op))
            && (graph[merge].phis.iter().all(|&phi| !graph[phi].op.is_phi())
                || graph[side].frequency >= least_share * (graph[yes].frequency + graph[no].frequency))
    };
    let has_value = !graph[graph[branch].arguments[0]].op.is_type_test();
    (has_value && is_cheap(yes) && is_cheap(no)).then_some(())?;
    let (first, second) = (graph.edge_index(yes, merge), graph.edge_index(no, merge));
    let mut differing = graph[merge].phis.clone();
    differing.retain(|&phi| graph[phi].arguments[first] != graph[phi].arguments[second]);
    // Only integers are selected. Floats have no conditional move, and a reference is usually dereferenced next, where
    // a predicted branch is faster.
    (differing.len() <= 2 && differing.iter().all(|&phi| matches!(graph[phi].kind, Some(Kind::Int | Kind::Long))))
        .then_some(())?;

    let (condition, position) = (graph[branch].arguments[0], graph[branch].position);
    graph[block].nodes.pop();
    for side in [yes, no] {
        let mut body = std::mem::take(&mut graph[side].nodes);
        graph[side].nodes.extend(body.pop());
        body.iter().for_each(|&value| graph[value].block = block);
        graph[block].nodes.extend(body);
    }
    for phi in differing {
        let arguments = [condition, graph[phi].arguments[first], graph[phi].arguments[second]];
        graph[phi].arguments[first] =
            graph.append(block, Node { position, ..Node::new(Op::Select, graph[phi].kind, &arguments) });
    }
    graph.append(block, Node { position, ..Node::new(Op::Jump, None, &[]) });
    graph.disconnect(block, no);
    graph.disconnect(no, merge);
    graph[yes].frequency = graph[block].frequency;
    Some(())
}
