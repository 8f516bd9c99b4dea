//! Unrolls small counted loops.
//!
//! The unrolled loop goes in front of the original, and runs while there is room for all of its rounds; the original
//! finishes. So nothing after the loop changes, and the test and the poll are paid once for several rounds.

use hashbrown::HashMap;

use super::counted::{Counted, Preheader};
use super::polls::{poll_of, remove_poll};
use crate::code::{Binary, Condition, Kind, Unary};
use crate::jit::ir::{Block, Cfg, Graph, Loop, Math, Node, Op, Value};

/// The most nodes in an unrolled body.
const MAX_SIZE: usize = 64;
const MAX_ROUNDS: usize = 8;

/// A counted loop that is left only by the test at its head, and that has a constant step and one latch.
pub fn simple_loop(graph: &Graph, found: &Loop) -> Option<Counted> {
    let counted = Counted::find(graph, found).filter(|it| it.test == found.header && it.constant_step.is_some())?;
    let stays = |&block: &Block| graph[block].successors.iter().all(|&next| found.contains(next));
    let is_simple = found.is_innermost && found.latches.len() == 1 && found.blocks[1..].iter().all(stays);
    (is_simple && graph[found.header].frequency > 0.0).then_some(counted)
}

/// How many rounds a loop makes each time it is entered.
pub fn trip_count(graph: &Graph, found: &Loop) -> f32 {
    found.preheader.map_or(0.0, |front| graph[found.header].frequency / graph[front].frequency.max(f32::MIN_POSITIVE))
}

/// A new loop in front of `found`, with a copy of each of its phis.
pub struct FrontLoop {
    pub header: Block,
    /// Open, and empty.
    pub body: Block,
    /// Open. Leads to the original loop.
    pub exit: Block,
    pub phis: Vec<Value>,
}

impl FrontLoop {
    /// Makes a loop that runs while `rounds` more rounds of `found` would.
    pub fn new(graph: &mut Graph, found: &Loop, counted: &Counted, rounds: usize) -> Option<FrontLoop> {
        let mut front = Preheader::of(graph, found)?;
        // With the limit drawn in by whole rounds, and kept within an int, the counter cannot wrap here.
        let step = counted.constant_step?;
        let (clamp, condition) = if step > 0 { (Math::Max, Condition::Lt) } else { (Math::Min, Condition::Gt) };
        let reach = step * (rounds as i64 - 1) + if counted.offset * step > 0 { counted.offset } else { 0 };
        (counted.offset * step >= 0 && reach.abs() < 1 << 20).then_some(())?;
        let limit = front.widen(counted.limit, -reach);
        let nearest = front.graph.long(if step > 0 { i32::MIN } else { i32::MAX }.into());
        let limit = front.add(Op::Math(clamp), Kind::Long, &[limit, nearest]);
        let limit = front.add(Op::Unary(Unary::To(Kind::Int)), Kind::Int, &[limit]);
        let preheader = front.block;

        let frequency = graph[found.header].frequency / rounds as f32;
        let [header, body, exit] = [frequency, frequency, graph[preheader].frequency].map(|it| graph.add_block(it));
        let entry = graph.edge_index(preheader, found.header);
        let (mut phis, mut counter) = (Vec::new(), counted.counter);
        for phi in graph[found.header].phis.clone() {
            phis.push(graph.add_phi(header, graph.kind(phi), &[graph[phi].arguments[entry]]));
            graph[phi].arguments[entry] = phis[phis.len() - 1];
            counter = if phi == counted.counter { phis[phis.len() - 1] } else { counter };
        }
        graph[preheader].successors.clear();
        graph.connect(preheader, header);
        graph[found.header].predecessors[entry] = exit;
        graph[exit].successors.push(found.header);
        let test = graph.append(header, Node::new(Op::Compare(condition), Some(Kind::Int), &[counter, limit]));
        graph.append(header, Node::new(Op::Branch, None, &[test]));
        graph.connect(header, body);
        graph.connect(header, exit);
        for &block in &found.blocks {
            graph[block].frequency *=
                (rounds as f32 / 2.0 / trip_share(frequency, rounds, graph[exit].frequency)).min(1.0);
        }
        Some(FrontLoop { header, body, exit, phis })
    }

    /// Ends the loop in `latch`, with the next value of each phi.
    pub fn close(self, graph: &mut Graph, latch: Block, next: &[Value], poll: Option<Node>) {
        poll.map(|poll| graph.append(latch, poll));
        for block in [latch, self.exit] {
            graph.append(block, Node::new(Op::Jump, None, &[]));
        }
        graph.connect(latch, self.header);
        self.phis.iter().zip(next).for_each(|(&phi, &value)| graph[phi].arguments.push(value));
    }
}

/// The rounds that the original loop made for each entry.
fn trip_share(front_frequency: f32, rounds: usize, entries: f32) -> f32 {
    front_frequency * rounds as f32 / entries.max(f32::MIN_POSITIVE)
}

pub fn unroll(graph: &mut Graph) -> bool {
    let mut changed = false;
    for found in &Cfg::analyze(graph).loops {
        let Some(counted) = simple_loop(graph, found) else { continue };
        let cost = |value: Value| match graph[value].op {
            _ if graph[value].vector => MAX_SIZE,
            Op::Jump | Op::Poll | Op::Compare(_) => 0,
            Op::Guard(_) | Op::Branch => 3,
            Op::Binary(Binary::Div | Binary::Rem) | Op::Math(Math::Sqrt) => MAX_SIZE,
            op if op.is_safepoint() || matches!(op, Op::Leaf(_) | Op::Switch(_) | Op::Atomic(..)) => MAX_SIZE,
            _ => 1,
        };
        let size = found.nodes(graph).map(cost).sum::<usize>().max(1);
        let rounds = (MAX_SIZE / size).min(MAX_ROUNDS).min(trip_count(graph, found) as usize / 4);
        if rounds >= 2 && graph[found.header].frequency >= 4.0 {
            changed |= unroll_loop(graph, found, &counted, 1 << rounds.ilog2()).is_some();
        }
    }
    changed
}

fn unroll_loop(graph: &mut Graph, found: &Loop, counted: &Counted, rounds: usize) -> Option<()> {
    let frequencies: Vec<f32> = found.blocks.iter().map(|&block| graph[block].frequency / rounds as f32).collect();
    let front = FrontLoop::new(graph, found, counted, rounds)?;
    let (phis, latch) = (graph[found.header].phis.clone(), found.latches[0]);
    let back = graph.edge_index(latch, found.header);
    let (mut current, mut carried) = (front.body, front.phis.clone());
    for _ in 0..rounds {
        let mut values: HashMap<Value, Value> = phis.iter().copied().zip(carried).collect();
        let mut blocks: HashMap<Block, Block> = HashMap::from([(found.header, current)]);
        for (&block, &frequency) in found.blocks.iter().zip(&frequencies) {
            let copy = *blocks.entry(block).or_insert_with(|| graph.add_block(frequency));
            if block != found.header {
                for from in graph[block].predecessors.clone() {
                    graph[copy].predecessors.push(blocks[&from]);
                }
                for phi in graph[block].phis.clone() {
                    let inputs: Vec<Value> =
                        graph[phi].arguments.iter().map(|it| *values.get(it).unwrap_or(it)).collect();
                    values.insert(phi, graph.add_phi(copy, graph.kind(phi), &inputs));
                }
            }
            for value in graph[block].nodes.clone() {
                let mut node = graph[value].clone();
                if node.op == Op::Poll || (block == latch && node.op == Op::Jump) {
                    continue;
                } else if block == found.header && node.op == Op::Branch {
                    node = Node::new(Op::Jump, None, &[]);
                }
                let map = &mut |value: Value| *values.get(&value).unwrap_or(&value);
                node.arguments.iter_mut().for_each(|argument| *argument = map(*argument));
                node.state = node.state.map(|state| graph.map_state(state, map));
                values.insert(value, graph.append(copy, node));
            }
        }
        for &block in found.blocks.iter().filter(|&&block| block != latch) {
            graph[blocks[&block]].successors =
                graph[block].successors.iter().filter_map(|next| blocks.get(next).copied()).collect();
        }
        current = blocks[&latch];
        carried =
            phis.iter().map(|&phi| graph[phi].arguments[back]).map(|it| *values.get(&it).unwrap_or(&it)).collect();
    }
    front.close(graph, current, &carried, poll_of(graph, found));
    if counted.never_wraps() {
        remove_poll(graph, found);
    }
    Some(())
}
