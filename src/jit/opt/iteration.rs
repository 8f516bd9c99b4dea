//! Copies the iterations of a counted loop one after the other, for unrolling.

use hashbrown::HashMap;

use super::coarsen::entry_to_join;
use super::counted::Counted;
use super::front_loop::{Copies, poll_of};
use crate::code::Binary;
use crate::jit::ir::{Block, Graph, Loop, Math, Node, Op, Value};

/// What one copy of a loop's body adds to the code. None if the body is too slow to gain from unrolling.
pub fn size_of_body(graph: &Graph, found: &Loop) -> Option<usize> {
    let joined_entry = entry_to_join(graph, found);
    let cost = |value: Value| match graph[value].op {
        // Lock coarsening will leave one entry for all copies.
        Op::MonitorEnter if Some(value) == joined_entry => Some(0),
        Op::Jump | Op::Poll | Op::Compare(_) => Some(0),
        Op::Guard(_) | Op::Branch => Some(3),
        Op::Binary(Binary::Div | Binary::Rem) | Op::Math(Math::Sqrt) => None,
        op if op.is_safepoint() || matches!(op, Op::Leaf(_) | Op::Switch(_) | Op::Atomic(..)) => None,
        op => Some(usize::from(op.takes_code())),
    };
    Some(found.nodes(graph).map(cost).sum::<Option<usize>>()?.max(1))
}

/// A row of copied iterations, each of which is known to pass the loop's test. They have neither that test nor the poll.
pub struct Iterations<'l> {
    found: &'l Loop,
    test_block: Block,
    /// Those of the copies of the loop's blocks, in order.
    frequencies: Vec<f32>,
    /// The loop's phis, and their values at the start of the next iteration.
    phis: Vec<Value>,
    pub carried: Vec<Value>,
    /// The open block in which the next iteration starts.
    pub end: Block,
    /// The values of the latest iteration.
    pub copies: Copies,
    /// An open block for each copy of a side exit, with the values of the phis at the start of its iteration.
    pub side_exits: Vec<(Block, Vec<Value>)>,
}

impl<'l> Iterations<'l> {
    /// An empty row in the open block `start`. `entry` has each phi of the loop, with its first value.
    pub fn new(
        found: &'l Loop,
        counted: &Counted,
        frequencies: Vec<f32>,
        start: Block,
        entry: &[(Value, Value)],
    ) -> Iterations<'l> {
        let ((phis, carried), test_block) = (entry.iter().copied().unzip(), counted.test_block);
        let (copies, side_exits) = Default::default();
        Iterations { found, test_block, frequencies, phis, carried, end: start, copies, side_exits }
    }

    /// Adds one iteration. `copy_node` appends the copy of a node to a block, and records it.
    pub fn add(&mut self, graph: &mut Graph, copy_node: impl Fn(&mut Graph, &mut Copies, Value, Block)) {
        let (found, latch, poll) = (self.found, self.found.latches[0], poll_of(graph, self.found));
        self.copies = Copies(self.phis.iter().copied().zip(self.carried.iter().copied()).collect());
        let mut blocks: HashMap<Block, Block> = HashMap::from([(found.header, self.end)]);
        for (&block, &frequency) in found.blocks.iter().zip(&self.frequencies) {
            let copy = *blocks.entry(block).or_insert_with(|| graph.add_block(frequency));
            if block != found.header {
                graph[copy].predecessors = graph[block].predecessors.iter().map(|from| blocks[from]).collect();
                for phi in graph[block].phis.clone() {
                    let node = self.copies.translate(graph, phi);
                    self.copies.0.insert(phi, graph.add_merging(copy, node));
                }
            }
            for value in graph[block].nodes.clone() {
                match graph[value].op {
                    _ if Some(value) == poll => {}
                    Op::Jump if block == latch => {}
                    Op::Branch if block == self.test_block => _ = graph.append(copy, Node::new(Op::Jump, None, &[])),
                    _ => copy_node(graph, &mut self.copies, value, copy),
                }
            }
        }
        for &block in found.blocks.iter().filter(|&&block| block != latch) {
            self.connect_copy(graph, block, &blocks);
        }
        let back = graph.edge_index(latch, found.header);
        self.carried = self.phis.iter().map(|&phi| self.copies.of(graph[phi].arguments[back])).collect();
        self.end = blocks[&latch];
    }

    /// Gives the copy of `block` its successors.
    fn connect_copy(&mut self, graph: &mut Graph, block: Block, blocks: &HashMap<Block, Block>) {
        let copy = blocks[&block];
        for next in graph[block].successors.clone() {
            if let Some(&next) = blocks.get(&next) {
                graph[copy].successors.push(next);
            } else if block != self.test_block {
                let share = graph[next].frequency / graph[block].frequency.max(f32::MIN_POSITIVE);
                let exit = graph.add_block(graph[copy].frequency * share.min(0.25));
                graph.connect(copy, exit);
                self.side_exits.push((exit, self.carried.clone()));
            }
        }
    }
}
