//! Moves an allocation down to the first store into its object.
//!
//! ```text
//! p: Reference = New(Node) [state]
//! v1: Reference = Call ... [r0=p]                v1: Reference = Call ... [r0=Virtual(Node)]
//! Checkpoint [r0=p r1=v1]                =>      p: Reference = New(Node) [r0=Virtual(Node) r1=v1]
//! Store(Node.left) p, v1                         Store(Node.left) p, v1
//! ```
//!
//! In `new Node(left(), right())` the object is allocated before its arguments are worked out. It is then zeroed, kept
//! in the frame across the calls, and filled by stores that mark cards, since it may have become old. Right in front of
//! its stores it needs none of that.
//!
//! Until the checkpoint only frame states hold the object, and they get a virtual one with all fields zero. As in
//! [`sinking`](super::sinking), the allocation borrows the checkpoint's state, and deoptimises if memory is short. The
//! frames are lost if the virtual object cannot be made then, so none of them may have a handler to run.

use hashbrown::HashMap;

use super::Candidate;
use super::sinking::dies_within;
use super::uses::{self, Use};
use crate::code::Kind;
use crate::jit::ir::{Cfg, Graph, Node, Op, Rewriter, Value};

pub fn delay_allocations(graph: &mut Graph) -> bool {
    let mut moves = first_stores(graph);
    if moves.is_empty() {
        return false;
    }
    Cfg::analyze(graph);
    let mut uses = uses::as_operands(graph, moves.iter().map(|(candidate, _)| candidate.object));
    uses::add_states(graph, &mut uses);
    let order = Sequence::of(graph);
    moves.retain(|(candidate, point)| can_move(graph, &order, candidate.object, *point, &uses[&candidate.object]));

    // The states come first, so that each allocation borrows one in which the others are virtual where they must be.
    for (candidate, point) in &moves {
        let holders = uses[&candidate.object].iter().filter(|it| it.position.is_none()).map(|it| it.user);
        let earlier = holders.filter(|&user| !order.precedes(graph, *point, user)).collect();
        make_virtual(graph, candidate, earlier);
    }
    for &(Candidate { object, .. }, point) in &moves {
        let (home, Node { block, position, state, .. }) = (graph[object].block, graph[point].clone());
        graph[home].nodes.retain(|&value| value != object);
        let place = graph[block].nodes.iter().position(|&value| value == point).expect("it is in its block");
        graph[block].nodes[place] = object;
        graph[object] = Node { block, position, state, ..graph[object].clone() };
    }
    !moves.is_empty()
}

/// Each new instance that is stored into by the first effect after a checkpoint, with that checkpoint. None comes twice.
fn first_stores<'c>(graph: &Graph<'c>) -> Vec<(Candidate<'c>, Value)> {
    let mut found: Vec<(Candidate, Value)> = Vec::new();
    for block in &graph.blocks {
        let mut checkpoint = None;
        for &value in &block.nodes {
            match graph[value].op {
                Op::Checkpoint => checkpoint = Some(value),
                Op::Store(_) if matches!(graph[graph[value].arguments[0]].op, Op::New(_)) => {
                    found.extend(Candidate::of(graph, graph[value].arguments[0]).zip(checkpoint.take()));
                }
                op if op.is_pure() || op.is_lemma() => {}
                _ => checkpoint = None,
            }
        }
    }
    found.sort_by_key(|(candidate, _)| candidate.object);
    found.dedup_by_key(|(candidate, _)| candidate.object);
    found
}

/// The place of each node in its block.
struct Sequence(HashMap<Value, usize>);

impl Sequence {
    fn of(graph: &Graph) -> Sequence {
        Sequence(graph.blocks.iter().flat_map(|block| block.nodes.iter().copied().zip(0..)).collect())
    }

    /// Whether every path to the node `later` passes `earlier` before it.
    fn precedes(&self, graph: &Graph, earlier: Value, later: Value) -> bool {
        match graph[earlier].block == graph[later].block {
            true => self.0[&earlier] < self.0[&later],
            false => graph.dominates(graph[earlier].block, graph[later].block),
        }
    }
}

fn can_move(graph: &Graph, order: &Sequence, object: Value, point: Value, uses: &[Use]) -> bool {
    let has_handler = |user: Value| {
        let mut positions = graph.frames(graph[user].state).map(|frame| graph.position(frame.position));
        positions.any(|position| !position.code.handlers_at(position.pc).is_empty())
    };
    let allows_it = |it: &Use| match it.position {
        _ if graph[it.user].op.is_phi() => graph.dominates(graph[point].block, it.block),
        _ if order.precedes(graph, point, it.user) => true,
        Some(_) => false,
        None => !has_handler(it.user) && !graph[it.user].arguments.iter().any(|&it| graph[it].op.is_virtual()),
    };
    order.precedes(graph, object, point)
        && !has_handler(object)
        && uses.iter().all(allows_it)
        && dies_within(graph, graph[point].block, &uses::live_in(graph, object, uses))
}

/// Puts an object whose fields are all zero in the place of the candidate, in the states of `users`.
fn make_virtual<'c>(graph: &mut Graph<'c>, candidate: &Candidate<'c>, users: Vec<Value>) {
    let zeros: Vec<Value> = candidate.kinds().map(|kind| graph.constant(kind, 0)).collect();
    let op = Op::Virtual { class: candidate.class, id: candidate.object.0, locks: 0 };
    let blank = graph.add(Node::new(op, Some(Kind::Reference), &zeros));
    let mut rewriter = Rewriter::default();
    let mut rename = |_: &mut Graph, held: Value| if held == candidate.object { blank } else { held };
    for user in users {
        graph[user].state = graph[user].state.map(|state| rewriter.state(graph, state, &mut rename));
    }
}
