//! The main loop of unrolling and vectorisation. It stands in front of a counted loop, and does several iterations at a
//! time for as long as that many are left.
//!
//! The original loop runs the remaining iterations, so nothing after it changes. Each copied iteration is one that the
//! original would have run, because the front loop's test implies the original's for every one of them.

use hashbrown::HashMap;

use super::counted::Counted;
use super::preheader::{Inserter, Preheader};
use crate::code::{Condition, Kind};
use crate::jit::ir::{Block, Graph, Loop, Node, Op, Proof, Rewriter, Value};

/// An innermost counted loop with one latch and a constant step, whose test is at its head.
pub fn loop_tested_at_head(graph: &Graph, found: &Loop) -> Option<Counted> {
    (found.is_innermost && found.latches.len() == 1 && graph[found.header].frequency > 0.0).then_some(())?;
    Counted::find(graph, found).filter(|it| it.test_block == found.header && it.constant_step.is_some())
}

/// Whether a loop can be left other than by the test of its counter.
pub fn has_side_exit(graph: &Graph, found: &Loop, counted: &Counted) -> bool {
    let leaves = |block: Block| graph[block].successors.iter().any(|&next| !found.contains(next));
    found.blocks.iter().any(|&block| block != counted.test_block && leaves(block))
}

/// Like [`loop_tested_at_head`], for a loop that is left only by that test.
pub fn simple_loop(graph: &Graph, found: &Loop) -> Option<Counted> {
    loop_tested_at_head(graph, found).filter(|counted| !has_side_exit(graph, found, counted))
}

/// Maps each value of the original loop to its copy in one iteration.
#[derive(Default)]
pub struct Copies(pub HashMap<Value, Value>);

impl Copies {
    pub fn of(&self, value: Value) -> Value {
        self.0.get(&value).copied().unwrap_or(value)
    }

    /// The node `value` with the copies of its operands, and of what is in its state.
    pub fn translate<'c>(&self, graph: &mut Graph<'c>, value: Value) -> Node<'c> {
        let mut node = graph[value].clone();
        node.arguments.iter_mut().for_each(|operand| *operand = self.of(*operand));
        node.state = node.state.map(|state| Rewriter::default().state(graph, state, &mut |_, held| self.of(held)));
        node
    }
}

pub struct FrontLoop {
    pub header: Block,
    /// The first block of the body. It has no terminator yet.
    pub body: Block,
    /// The block that leads to the original loop. It has no terminator yet.
    pub exit: Block,
    /// Each phi of the original loop, with its copy.
    pub phis: Vec<(Value, Value)>,
    counted: Counted,
}

impl FrontLoop {
    /// Makes a loop that runs while `found` has at least `rounds` iterations left, and not at all unless `may_run` is
    /// true.
    pub fn new(graph: &mut Graph, found: &Loop, counted: &Counted, rounds: usize, may_run: Value) -> Option<FrontLoop> {
        let preheader = Preheader::of(graph, found)?.block;
        FrontLoop::after(graph, preheader, found, counted, rounds, may_run)
    }

    /// Like [`FrontLoop::new`]. `preheader` is the block that now leads to `found`, which may be the exit of another
    /// front loop.
    pub fn after(
        graph: &mut Graph,
        preheader: Block,
        found: &Loop,
        counted: &Counted,
        rounds: usize,
        may_run: Value,
    ) -> Option<FrontLoop> {
        let position = graph[graph.terminator(preheader)].position;
        let mut front = Inserter { graph, block: preheader, position };
        let (step, offset) = (counted.constant_step?, i64::from(counted.test.offset));
        let reach = step * (rounds as i64 - 1) + offset;
        (offset * step >= 0 && reach.abs() < 1 << 20).then_some(())?;
        // The limit is moved back by the extra iterations, with saturation, so the counter cannot wrap in this loop.
        let (condition, never) = if step > 0 { (Condition::Lt, i32::MIN) } else { (Condition::Gt, i32::MAX) };
        let (limit, never) =
            (front.add(Op::DrawnIn(reach as i32), Kind::Int, &[counted.limit]), front.graph.int(never));
        let limit = front.add(Op::Select, Kind::Int, &[may_run, limit, never]);

        let (frequency, entries) = (graph[found.header].frequency, graph[preheader].frequency);
        let [header, body, exit] =
            [frequency / rounds as f32, frequency / rounds as f32, entries].map(|it| graph.add_block(it));
        let entry = graph.edge_index(preheader, found.header);
        let (mut phis, mut counter) = (Vec::new(), counted.counter);
        for phi in graph[found.header].phis.clone() {
            let copy =
                graph.add_merging(header, Node::new(graph[phi].op, graph[phi].kind, &[graph[phi].arguments[entry]]));
            graph[phi].arguments[entry] = copy;
            phis.push((phi, copy));
            counter = if phi == counted.counter { copy } else { counter };
        }
        graph[preheader].successors.clear();
        graph.connect(preheader, header);
        graph[found.header].predecessors[entry] = exit;
        graph[exit].successors.push(found.header);
        let test = graph.append(header, Node::new(Op::Compare(condition), Some(Kind::Int), &[counter, limit]));
        graph.append(header, Node::new(Op::Branch, None, &[test]));
        graph.connect(header, body);
        graph.connect(header, exit);

        // On average, the original loop is left with half as many iterations as the front loop does at a time.
        let share = (rounds as f32 / 2.0 * entries / frequency).min(1.0);
        found.blocks.iter().for_each(|&block| graph[block].frequency *= share);
        Some(FrontLoop { header, body, exit, phis, counted: *counted })
    }

    /// Adds the copy of a node of the original loop to `block`. The proof that the original's test has passed becomes a
    /// lemma that cites the front loop's test.
    pub fn copy(&self, graph: &mut Graph, copies: &mut Copies, value: Value, block: Block) {
        let node = if graph[value].op == Op::Taken && graph[value].block == self.counted.body {
            let operands = [copies.of(self.counted.tested), self.counted.limit, graph.cite(Proof::Edge(self.body))];
            Node::new(Op::Holds(self.counted.test.condition), None, &operands)
        } else {
            copies.translate(graph, value)
        };
        copies.0.insert(value, graph.append(block, node));
    }

    /// Leads more ways out of this loop to the original. Each is an open block, with a value for each of the phis.
    pub fn join_side_exits(&mut self, graph: &mut Graph, side_exits: &[(Block, Vec<Value>)]) {
        let (original, merged) = (self.counted.test_block, graph.add_block(graph[self.exit].frequency));
        let entry = graph.edge_index(self.exit, original);
        graph[original].predecessors[entry] = merged;
        graph[merged].successors = std::mem::take(&mut graph[self.exit].successors);
        for block in [self.exit].into_iter().chain(side_exits.iter().map(|&(block, _)| block)) {
            graph.append(block, Node::new(Op::Jump, None, &[]));
            graph.connect(block, merged);
        }
        for (number, &(phi, copy)) in self.phis.iter().enumerate() {
            let inputs: Vec<Value> = [copy].into_iter().chain(side_exits.iter().map(|exit| exit.1[number])).collect();
            graph[phi].arguments[entry] = graph.add_merging(merged, Node::new(graph[phi].op, graph[phi].kind, &inputs));
        }
        self.exit = merged;
    }

    /// Ends the loop in `latch`, with the next value of each phi. The caller rebuilds memory SSA.
    pub fn close<'c>(self, graph: &mut Graph<'c>, latch: Block, next: &[Value], poll: Option<Node<'c>>) {
        poll.map(|poll| graph.append(latch, poll));
        for block in [latch, self.exit] {
            graph.append(block, Node::new(Op::Jump, None, &[]));
        }
        graph.connect(latch, self.header);
        self.phis.iter().zip(next).for_each(|(&(_, copy), &value)| graph[copy].arguments.push(value));
    }
}

/// Whether a loop is itself a front loop.
pub fn is_front_loop(graph: &Graph, counted: &Counted) -> bool {
    let limit = &graph[counted.limit];
    limit.op == Op::Select && matches!(graph[limit.arguments[1]].op, Op::DrawnIn(_))
}

/// The poll that ends each iteration of a loop with one latch.
pub fn poll_of(graph: &Graph, found: &Loop) -> Option<Value> {
    graph[found.latches[0]].nodes.iter().rev().copied().find(|&value| graph[value].op == Op::Poll)
}
