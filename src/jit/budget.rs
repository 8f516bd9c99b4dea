//! How large a compilation may grow. Time and memory follow the size of the graph, so this bounds both.
//! In a small container it also bounds how many compilations run at once.

use std::sync::LazyLock;

use super::ir::{Block, Cfg, Graph, Op};
use crate::heap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    Full,
    /// Little is inlined. If that leaves out anything, the passes are skipped too, and the code is a [draft](super::drafts).
    Quick,
    /// The second attempt, after another has failed: nothing is inlined, and no optimisation runs.
    Plain,
}

pub struct OverBudget;

impl From<OverBudget> for String {
    fn from(_: OverBudget) -> String {
        "its graph is too large".into()
    }
}

/// The cost of a value that is stored for one site alone, relative to one that has a permanent slot in the frame.
const STORE_COST: usize = 8;

/// About how much memory a compilation takes at its peak for each node, most of it in Cranelift.
const BYTES_PER_NODE: usize = 1_000;
/// What a compiler thread keeps after the largest compilations of an ordinary program.
const BYTES_PER_WORKER: usize = 16 << 20;

/// The compiler's share of the machine's or container's memory. The heap may take half of that, and the kernel kills a
/// process that passes its container's limit.
static MEMORY: LazyLock<usize> = LazyLock::new(|| heap::config().shares.memory() / 4);

/// How many compiler threads there is memory for.
pub fn affordable_workers() -> usize {
    (*MEMORY / BYTES_PER_WORKER).max(1)
}

impl Effort {
    fn budget(self) -> usize {
        if self == Effort::Plain { 1_000_000 } else { 400_000 }
    }

    /// Fails if the graph has more nodes and values in states than this effort allows, or more nodes than there is
    /// memory for.
    pub fn admit(self, graph: &Graph) -> Result<(), OverBudget> {
        if graph.size() <= self.budget() && graph.nodes.len() <= *MEMORY / BYTES_PER_NODE {
            Ok(())
        } else {
            Err(OverBudget)
        }
    }

    /// Fails if lowering would take too much. In a graph many nodes share a caller's state or a virtual object, but
    /// each gets its own code and tables for them.
    pub fn admit_for_lowering(self, graph: &mut Graph) -> Result<(), OverBudget> {
        let mut cost = 0;
        for value in graph.placed() {
            let each = if graph[value].op.is_call() { 1 } else { STORE_COST };
            graph.for_each_in_state(value, &mut |_| cost += each);
            if cost > 2 * self.budget() {
                return Err(OverBudget);
            }
        }
        // A graph this small cannot have too many live ranges, so they need not be counted.
        let is_small = graph.nodes.len().pow(2) / 4 <= 2 * self.budget();
        if is_small || live_ranges(graph) <= 2 * self.budget() { Ok(()) } else { Err(OverBudget) }
    }
}

/// The blocks in order, except that a loop comes whole before what follows it. Otherwise its variables would seem to
/// be live in all the code that lies between its header and its body.
fn with_loops_together(cfg: &Cfg, block_count: usize) -> Vec<Block> {
    let (mut order, mut is_placed) = (Vec::new(), vec![false; block_count]);
    let mut pending: Vec<Block> = cfg.order.iter().rev().copied().collect();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_placed[block.index()], true) {
            order.push(block);
            pending.extend(cfg.loop_at(block).into_iter().flat_map(|found| found.blocks.iter().rev()));
        }
    }
    order
}

/// About how many ranges the register allocator will make: one for each branch that a value is live across.
fn live_ranges(graph: &mut Graph) -> usize {
    // For each value, how many branches came before its definition, and before its latest use so far.
    let mut spans = vec![(0, 0); graph.nodes.len()];
    let mut branches = 0;
    for block in with_loops_together(&Cfg::analyze(graph), graph.blocks.len()) {
        for &value in graph[block].phis.iter().chain(&graph[block].nodes) {
            graph.for_each_operand(value, &mut |used| spans[used.index()].1 = branches);
            spans[value.index()] = (branches, branches);
            let op = graph[value].op;
            branches += usize::from(matches!(op, Op::Guard(_)) || op.is_safepoint() || op.is_terminator());
        }
    }
    graph.placed().map(|value| spans[value.index()].1 - spans[value.index()].0).sum()
}
