//! Moves an allocation to the rare paths on which its object escapes.
//!
//! ```text
//! b0: p: Reference = New(Point) [state]          b1: v1: Int = Load(Point.x) p
//!     Store(Point.x) p, a                            q: Reference = New(Point) [r0=p]
//!     Branch c b1 b2                         =>      Store(Point.x) q, v1
//! b1: Checkpoint [r0=p]                              Checkpoint [r0=q]
//!     Call ... p                                     Call ... q
//! ```
//!
//! At each *sinking point* a copy takes the object's place, for all uses that the point dominates. Up to there nothing
//! has seen the object's identity, so nothing can tell the copy from it. That holds as long as no path leads from the
//! point to a use of the original, so the object must be dead wherever control leaves the point's dominance. Then the
//! original no longer escapes.
//!
//! The new allocation borrows the state of the node before which it stands. If memory is short it deoptimises there.

use hashbrown::{HashMap, HashSet};

use super::uses::{self, Use};
use super::{Budget, Candidate};
use crate::arch::stubs::WEAKLY_ORDERED;
use crate::code::Moment;
use crate::code::compiled::PositionId;
use crate::jit::ir::{Block, Cfg, Graph, Node, Op, Order, Rewriter, Value};

/// An allocation is moved if the places where it goes are reached less often than this share of its own frequency.
pub const SINKING_SHARE: f32 = 0.75;
/// Each sinking point costs the code of an allocation.
const MAX_POINTS: usize = 4;

/// Sinks the allocations for which that pays. Returns the originals, which no longer escape.
pub fn sink<'c>(graph: &mut Graph<'c>, cfg: &Cfg, budget: &mut Budget) -> Vec<Candidate<'c>> {
    let mut candidates: Vec<Candidate> = graph.placed().filter_map(|value| Candidate::of(graph, value)).collect();
    let mut uses = uses::as_operands(graph, candidates.iter().map(|candidate| candidate.object));
    candidates.retain(|candidate| {
        let limit = SINKING_SHARE * graph[graph[candidate.object].block].frequency;
        let is_rare = escapes(graph, candidate, &uses[&candidate.object]).all(|it| graph[it.block].frequency < limit);
        is_rare && !is_failure_expected(graph, candidate.object)
    });
    if candidates.is_empty() {
        return candidates;
    }
    uses::add_states(graph, &mut uses);
    let effects = instructions_with_effects(graph);
    // A copy borrows a state, and so adds uses of the other objects in it. Those are next to uses that are known, in
    // the same block, and so make no object live in more places.
    candidates.retain(|candidate| {
        let points = choose_points(graph, cfg, candidate, &uses[&candidate.object], &effects);
        let Some(points) = points.filter(|_| budget.admit(std::slice::from_ref(candidate))) else { return false };
        points.into_iter().for_each(|point| copy_at(graph, cfg, candidate, point));
        true
    });
    candidates
}

/// The uses that need a real object. A lock on it counts as one, so that none is held at a sinking point.
fn escapes<'u>(graph: &'u Graph, candidate: &'u Candidate, uses: &'u [Use]) -> impl Iterator<Item = Use> + 'u {
    uses.iter().copied().filter(|it| {
        let user = &graph[it.user];
        let is_lock = matches!(user.op, Op::MonitorEnter | Op::MonitorExit);
        it.position.is_some_and(|position| is_lock || candidate.escapes_at(graph, user, position))
    })
}

/// Whether the program is ready for this allocation to fail, which it should then do where it was written.
fn is_failure_expected(graph: &Graph, allocation: Value) -> bool {
    let first = graph.position(graph[allocation].position);
    let mut positions = std::iter::successors(Some(first), |position| position.caller.map(|id| graph.position(id)));
    positions.any(|position| position.code.catches_out_of_memory(position.pc))
}

fn instructions_with_effects(graph: &Graph) -> HashSet<PositionId> {
    let is_harmless = |op: Op| op.is_optional() || op.is_terminator() || matches!(op, Op::Guard(_) | Op::Checkpoint);
    graph.placed().map(|value| &graph[value]).filter(|node| !is_harmless(node.op)).map(|node| node.position).collect()
}

/// Whether the interpreter could take over just before this node.
///
/// A guard may test whether an attempt has succeeded, such as a `MonitorExit` or a copy. Its state repeats the attempt,
/// which is right only if the guard fails.
fn can_precede(graph: &Graph, value: Value, effects: &HashSet<PositionId>) -> bool {
    let node = &graph[value];
    let may_follow_attempt = matches!(node.op, Op::Guard(_)) && effects.contains(&node.position);
    !may_follow_attempt && node.state.is_some_and(|state| graph.state(state).moment == Moment::Before)
}

/// The nodes in front of which the copies go. Each escape is dominated by exactly one. None if no choice pays.
fn choose_points(
    graph: &Graph,
    cfg: &Cfg,
    candidate: &Candidate,
    uses: &[Use],
    effects: &HashSet<PositionId>,
) -> Option<Vec<Value>> {
    let (home, live) = (graph[candidate.object].block, uses::live_in(graph, candidate.object, uses));
    // For each block that has a point, its place there.
    let mut points: HashMap<Block, usize> = HashMap::new();
    for escape in escapes(graph, candidate, uses) {
        let mut block = escape.block;
        let mut last = graph[block].nodes.iter().position(|&node| node == escape.user);
        let place = loop {
            (block != home).then_some(())?;
            let nodes = &graph[block].nodes[..=last.unwrap_or(graph[block].nodes.len() - 1)];
            match nodes.iter().rposition(|&node| can_precede(graph, node, effects)) {
                Some(place) if dies_within(graph, block, &live) => break place,
                _ => (block, last) = (graph[block].dominator?, None),
            }
        };
        points.entry(block).and_modify(|earlier| *earlier = place.min(*earlier)).or_insert(place);
    }
    let mut chosen: Vec<Block> = Vec::new();
    for &block in cfg.order.iter().filter(|&block| points.contains_key(block)) {
        if !chosen.iter().any(|&earlier| graph.dominates(earlier, block)) {
            chosen.push(block);
        }
    }
    let cost: f32 = chosen.iter().map(|&block| graph[block].frequency).sum();
    let pays = (1..=MAX_POINTS).contains(&chosen.len()) && cost < SINKING_SHARE * graph[home].frequency;
    pays.then(|| chosen.iter().map(|&block| graph[block].nodes[points[&block]]).collect())
}

/// Whether every block that an object reaches alive from `start` comes after it on all paths.
pub fn dies_within(graph: &Graph, start: Block, live: &HashSet<Block>) -> bool {
    let (mut seen, mut pending) = (HashSet::new(), graph[start].successors.to_vec());
    while let Some(block) = pending.pop() {
        if live.contains(&block) && seen.insert(block) {
            if block == start || !graph.dominates(start, block) {
                return false;
            }
            pending.extend(&graph[block].successors);
        }
    }
    true
}

/// Puts a copy of the object in front of `point`, and has all that follows use it.
fn copy_at<'c>(graph: &mut Graph<'c>, cfg: &Cfg, candidate: &Candidate<'c>, point: Value) {
    let (object, Node { block, position, state, .. }) = (candidate.object, graph[point].clone());
    let place = graph[block].nodes.iter().position(|&node| node == point).expect("it is in its block");
    let rest = graph[block].nodes.split_off(place);
    let accesses = candidate.accesses(graph);
    let add = |graph: &mut Graph<'c>, node: Node<'c>| graph.append(block, Node { position, ..node });
    let mut contents = Vec::new();
    for &(access, index) in &accesses {
        let operands = [&[object], index.as_slice()].concat();
        contents.push(add(graph, Node::new(Op::Load(access), Some(access.kind()), &operands)));
    }
    let copy = add(graph, Node { state, ..graph[object].clone() });
    for (&(access, index), held) in accesses.iter().zip(contents) {
        add(graph, Node::new(Op::Store(access), None, &[&[copy], index.as_slice(), &[held]].concat()));
    }
    // JLS 17.5: the fence that ended a constructor has come too early for these stores.
    if WEAKLY_ORDERED {
        add(graph, Node::new(Op::Fence(Order::Plain), None, &[]));
    }
    graph[block].nodes.extend(&rest);

    let (mut rewriter, mut rename) =
        (Rewriter::default(), |_: &mut Graph, it: Value| if it == object { copy } else { it });
    let region: Vec<Block> = cfg.order.iter().copied().filter(|&other| graph.dominates(block, other)).collect();
    for other in region {
        for user in if other == block { rest.clone() } else { graph[other].nodes.clone() } {
            for position in 0..graph[user].arguments.len() {
                graph[user].arguments[position] = rewriter.value(graph, graph[user].arguments[position], &mut rename);
            }
            graph[user].state = graph[user].state.map(|state| rewriter.state(graph, state, &mut rename));
        }
        for next in graph[other].successors.clone() {
            let edge = graph.edge_index(other, next);
            for phi in graph[next].phis.clone() {
                graph[phi].arguments[edge] = rename(graph, graph[phi].arguments[edge]);
            }
        }
    }
}
