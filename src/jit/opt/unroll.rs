//! Unrolls small counted loops, so that the test and the poll are paid once for several iterations.
//!
//! ```text
//!                                                for (; i < n - 3; i += 4) {
//! for (; i < n; i++)                                 h = h * 31 + a[i]; ... h = h * 31 + a[i + 3];
//!     h = h * 31 + a[i];                 =>      }
//!                                                for (; i < n; i++) h = h * 31 + a[i];
//! ```
//!
//! The copies run the same nodes in the same order as the iterations that they stand for, guards and their states
//! included. Only the test is left out, which [`FrontLoop`] has made for all of them.

use hashbrown::HashMap;

use super::coarsen::entry_to_join;
use super::counted::{Counted, trip_count};
use super::front_loop::{Copies, FrontLoop, is_front_loop, poll_of, simple_loop};
use super::polls::remove_poll;
use crate::code::Binary;
use crate::jit::ir::{Block, Cfg, Graph, Loop, Math, Node, Op, Value, memory};

/// The most nodes in an unrolled body.
const MAX_SIZE: usize = 64;
const MAX_ROUNDS: usize = 8;

pub fn unroll(graph: &mut Graph) -> bool {
    let mut changed = false;
    for found in &Cfg::analyze(graph).loops {
        let Some(counted) = simple_loop(graph, found).filter(|it| !is_front_loop(graph, it)) else { continue };
        let joined_entry = entry_to_join(graph, found);
        let cost = |value: Value| match graph[value].op {
            // Lock coarsening will leave one entry for all copies.
            Op::MonitorEnter if Some(value) == joined_entry => 0,
            Op::Jump | Op::Poll | Op::Compare(_) => 0,
            Op::Guard(_) | Op::Branch => 3,
            Op::Binary(Binary::Div | Binary::Rem) | Op::Math(Math::Sqrt) => MAX_SIZE,
            op if op.is_safepoint() || matches!(op, Op::Leaf(_) | Op::Switch(_) | Op::Atomic(..)) => MAX_SIZE,
            op => usize::from(op.takes_code()),
        };
        let size = found.nodes(graph).map(cost).sum::<usize>().max(1);
        let rounds = (MAX_SIZE / size).min(MAX_ROUNDS).min(trip_count(graph, found) as usize / 4);
        if rounds >= 2 && graph[found.header].frequency >= 4.0 {
            changed |= unroll_loop(graph, found, &counted, 1 << rounds.ilog2()).is_some();
        }
    }
    if changed {
        memory::rebuild(graph);
    }
    changed
}

fn unroll_loop(graph: &mut Graph, found: &Loop, counted: &Counted, rounds: usize) -> Option<()> {
    let frequencies: Vec<f32> = found.blocks.iter().map(|&block| graph[block].frequency / rounds as f32).collect();
    let front = FrontLoop::new(graph, found, counted, rounds, Value::ONE)?;
    let back = graph.edge_index(found.latches[0], found.header);
    let (mut end, mut copies) = (front.body, Copies::default());
    let mut carried: Vec<Value> = front.phis.iter().map(|&(_, copy)| copy).collect();
    for _ in 0..rounds {
        copies = Copies(front.phis.iter().map(|&(phi, _)| phi).zip(carried).collect());
        end = copy_iteration(graph, found, &front, &frequencies, &mut copies, end);
        carried = front.phis.iter().map(|&(phi, _)| copies.of(graph[phi].arguments[back])).collect();
    }
    let poll = poll_of(graph, found).map(|poll| copies.translate(graph, poll));
    front.close(graph, end, &carried, poll);
    if counted.never_wraps() {
        remove_poll(graph, found);
    }
    Some(())
}

/// Copies one iteration, from the open block `start` on. Returns the open block in which it ends.
fn copy_iteration(
    graph: &mut Graph,
    found: &Loop,
    front: &FrontLoop,
    frequencies: &[f32],
    copies: &mut Copies,
    start: Block,
) -> Block {
    let (latch, poll) = (found.latches[0], poll_of(graph, found));
    let mut blocks: HashMap<Block, Block> = HashMap::from([(found.header, start)]);
    for (&block, &frequency) in found.blocks.iter().zip(frequencies) {
        let copy = *blocks.entry(block).or_insert_with(|| graph.add_block(frequency));
        if block != found.header {
            graph[copy].predecessors = graph[block].predecessors.iter().map(|from| blocks[from]).collect();
            for phi in graph[block].phis.clone() {
                let node = copies.translate(graph, phi);
                copies.0.insert(phi, graph.add_merging(copy, node));
            }
        }
        for value in graph[block].nodes.clone() {
            match graph[value].op {
                _ if Some(value) == poll => {}
                Op::Jump if block == latch => {}
                Op::Branch if block == found.header => _ = graph.append(copy, Node::new(Op::Jump, None, &[])),
                _ => front.copy(graph, copies, value, copy),
            }
        }
    }
    for &block in found.blocks.iter().filter(|&&block| block != latch) {
        graph[blocks[&block]].successors =
            graph[block].successors.iter().filter_map(|next| blocks.get(next).copied()).collect();
    }
    blocks[&latch]
}
