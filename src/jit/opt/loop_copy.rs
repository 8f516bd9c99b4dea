//! Copies a whole loop, for peeling and unswitching.
//!
//! Each exit is reached from both the loop and its copy, so what is used after the loop gets a phi of its two versions.
//! A proof cannot go through a phi. All refinements are therefore dropped first, and `finish` proves them anew.

use hashbrown::HashMap;

use super::front_loop::Copies;
use super::{clean, simplify};
use crate::jit::ir::{Block, Graph, Loop, Node, Op, Rewriter, StateId, Value, memory};
use crate::jit::vm::Vm;

/// The most nodes in a loop that is copied, and the most blocks in its graph.
const MAX_SIZE: usize = 160;
const MAX_BLOCKS: usize = 600;

/// The copy's header has its back edges, and still lists the original's preheader as its way in.
pub struct LoopCopy {
    pub blocks: HashMap<Block, Block>,
    pub values: Copies,
}

/// Whether the loop is small enough to be copied, and all that leaves it can go through a phi.
pub fn can_copy(graph: &Graph, found: &Loop) -> bool {
    let size = found.nodes(graph).filter(|&value| graph[value].op.takes_code()).count();
    let throws_out = |&block: &Block| {
        graph[graph.terminator(block)].op == Op::Try && graph[block].successors.iter().any(|&it| !found.contains(it))
    };
    if !found.is_innermost || size > MAX_SIZE || graph.blocks.len() > MAX_BLOCKS || found.blocks.iter().any(throws_out)
    {
        return false;
    }
    // The checker must see where a class or a test comes from, and a vector's lanes are not in its kind.
    let must_stay = |value: Value| {
        let node = &graph[graph.original(value)];
        let is_class = matches!(node.op, Op::ClassOf | Op::ElementClass | Op::MirroredClass | Op::VirtualMethod(_));
        found.contains(node.block) && (is_class || node.op.is_type_test() || node.vector)
    };
    let mut outside = graph.placed().filter(|&value| !found.contains(graph[value].block));
    outside.all(|value| !graph[value].arguments.iter().copied().any(must_stay))
}

/// Copies a loop that [`can_copy`]. The dominators must be up to date.
pub fn copy(graph: &mut Graph, found: &Loop) -> LoopCopy {
    drop_refinements(graph);
    let outside: Vec<Block> = (0..graph.blocks.len() as u32).map(Block).filter(|&it| !found.contains(it)).collect();
    let blocks: HashMap<Block, Block> =
        found.blocks.iter().map(|&it| (it, graph.add_block(graph[it].frequency))).collect();
    let mut values = Copies::default();
    for &block in &found.blocks {
        for phi in graph[block].phis.clone() {
            values.0.insert(phi, graph.add_merging(blocks[&block], graph[phi].clone()));
        }
        for value in graph[block].nodes.clone() {
            let node = values.translate(graph, value);
            values.0.insert(value, graph.append(blocks[&block], node));
        }
    }
    let mut exits = Vec::new();
    for &block in &found.blocks {
        let (twin, twin_of) = (blocks[&block], |other: &Block| *blocks.get(other).unwrap_or(other));
        graph[twin].predecessors = graph[block].predecessors.iter().map(twin_of).collect();
        graph[twin].successors = graph[block].successors.iter().map(twin_of).collect();
        for phi in graph[twin].phis.clone() {
            graph[phi].arguments.iter_mut().for_each(|input| *input = values.of(*input));
        }
        for (index, exit) in graph[block].successors.clone().into_iter().enumerate().filter(|it| !found.contains(it.1))
        {
            graph[exit].predecessors.clear();
            for from in [block, twin] {
                let between = graph.add_block(graph[exit].frequency / 2.0);
                graph.append(between, Node::new(Op::Jump, None, &[]));
                (graph[from].successors[index], graph[between].predecessors) = (between, [from].into_iter().collect());
                graph.connect(between, exit);
            }
            exits.push(exit);
        }
    }
    Merger { found, values: &values, exits, phis: HashMap::new() }.rewrite_uses(graph, &outside);
    LoopCopy { blocks, values }
}

/// A new block that leads to `header` in the place of its predecessor `old`, and can take guards in this state.
pub fn add_preheader(graph: &mut Graph, header: Block, old: Block, state: StateId, frequency: f32) -> Block {
    let (block, position) = (graph.add_block(frequency), graph.state(state).position);
    graph.append(block, Node { state: Some(state), position, ..Node::new(Op::LoopEntry, None, &[]) });
    graph.append(block, Node::new(Op::Jump, None, &[]));
    let edge = graph.edge_index(old, header);
    graph[header].predecessors[edge] = block;
    graph[block].successors.push(header);
    block
}

/// Makes the graph whole again, once the copy has been connected.
pub fn finish<'c>(graph: &mut Graph<'c>, vm: &mut Vm<'c>) -> bool {
    clean::clean(graph);
    memory::rebuild(graph);
    simplify::simplify(graph, vm)
}

/// Takes out the proofs that copying would make false, and memory SSA. [`finish`] makes them again.
pub fn drop_refinements(graph: &mut Graph) {
    memory::erase(graph);
    for value in graph.placed().collect::<Vec<_>>() {
        if graph[value].op.is_refinement() {
            graph.replace(value, graph[value].arguments[0]);
        }
    }
    graph.apply_replacements();
    for block in (0..graph.blocks.len() as u32).map(Block) {
        graph.remove_nodes(block, |node| node.op.is_lemma() && !matches!(node.op, Op::Verified(_)));
    }
}

/// Restores SSA form after the loop.
struct Merger<'m> {
    found: &'m Loop,
    values: &'m Copies,
    /// The blocks with an edge from the loop, and then one from the copy.
    exits: Vec<Block>,
    phis: HashMap<(Value, Block), Value>,
}

impl Merger<'_> {
    fn rewrite_uses(&mut self, graph: &mut Graph, outside: &[Block]) {
        let phis: Vec<Value> = outside.iter().flat_map(|&block| &graph[block].phis).copied().collect();
        for phi in phis {
            for (edge, from) in graph[graph[phi].block].predecessors.clone().into_iter().enumerate() {
                graph[phi].arguments[edge] = self.value_in(graph, graph[phi].arguments[edge], from);
            }
        }
        for &block in outside {
            let mut rewriter = Rewriter::default();
            let mut rename = |graph: &mut Graph, value: Value| self.value_in(graph, value, block);
            for user in graph[block].nodes.clone() {
                for position in 0..graph[user].arguments.len() {
                    graph[user].arguments[position] =
                        rewriter.value(graph, graph[user].arguments[position], &mut rename);
                }
                graph[user].state = graph[user].state.map(|state| rewriter.state(graph, state, &mut rename));
            }
        }
    }

    /// What stands for `value` in a block outside the loop.
    fn value_in(&mut self, graph: &mut Graph, value: Value, mut block: Block) -> Value {
        if !self.values.0.contains_key(&value) {
            return value;
        }
        // The highest dominator outside the loop is an exit, or a block in which the paths from several exits meet.
        while let Some(dominator) = graph[block].dominator.filter(|&it| !self.found.contains(it)) {
            block = dominator;
        }
        if let Some(&phi) = self.phis.get(&(value, block)) {
            return phi;
        }
        let phi = Node::new(Op::Phi(graph.type_of(value)), graph[value].kind, &[]);
        let phi = graph.add_merging(block, Node { vector: graph[value].vector, ..phi });
        self.phis.insert((value, block), phi);
        graph[phi].arguments = match self.exits.contains(&block) {
            true => [value, self.values.of(value)].into_iter().collect(),
            false => graph[block].predecessors.clone().into_iter().map(|it| self.value_in(graph, value, it)).collect(),
        };
        phi
    }
}
