//! Escape analysis and scalar replacement: removes objects that never leave the compiled code. Their fields become
//! values, and their locks are elided and only noted in frame states.
//!
//! ```text
//! p: Reference = New(Point) [state]
//! MonitorEnter p [state]
//! Store(Point.x) p, a                    =>      v3: Reference = Virtual(Point,1) a, 0
//! Guard(Deoptimize(CLASS)) c [r0=p]              Guard(Deoptimize(CLASS)) c [r0=v3]
//! v1: Int = Load(Point.x) p                      Return a
//! Return v1
//! ```
//!
//! An object escapes unless it is only the base of accesses and monitor operations. Then no other value can be a
//! reference to it, so those are all that ever read or write it, and no other thread can see its lock. A use in a frame
//! state is no escape: the state gets a virtual object, from which deoptimisation makes the real one.
//!
//! The analysis is *partial*: `sinking` deals with an object that escapes only on rare paths, and `merges` with objects
//! that meet in a phi. Each rewrites the graph so that those objects do not escape at all, and are removed like others.

mod candidate;
mod delay;
mod exceptions;
mod locks;
mod merges;
mod removal;
mod sinking;
mod uses;

use hashbrown::HashMap;

use self::candidate::Candidate;
pub use self::delay::delay_allocations;
pub use self::sinking::SINKING_SHARE;
use crate::jit::ir::{Block, Cfg, Graph, Op, Value, memory};
use crate::jit::vm::Vm;

/// The most objects that one run of the pass removes. Each block holds a copy of the fields of all of them.
const MAX_OBJECTS: usize = 64;
/// A bound on fields times blocks, because each block takes a copy of all fields and may need a phi for each.
const MAX_FIELDS_BY_BLOCKS: usize = 200_000;

/// What one run of the pass may still remove.
struct Budget {
    objects: usize,
    fields: usize,
}

impl Budget {
    /// Takes the price of all of `objects`, or of none.
    fn admit(&mut self, objects: &[Candidate]) -> bool {
        let fields: usize = objects.iter().map(|candidate| candidate.kinds().count()).sum();
        let fits = objects.len() <= self.objects && fields <= self.fields;
        if fits {
            (self.objects, self.fields) = (self.objects - objects.len(), self.fields - fields);
        }
        fits
    }
}

pub fn remove_allocations<'c>(graph: &mut Graph<'c>, vm: &mut Vm<'c>) -> bool {
    if !graph.placed().any(|value| matches!(graph[value].op, Op::New(_) | Op::NewArray)) {
        return false;
    }
    let has_dropped_traces = exceptions::drop_traces(graph, vm);
    let cfg = Cfg::analyze(graph);
    let mut budget = Budget { objects: MAX_OBJECTS, fields: MAX_FIELDS_BY_BLOCKS / cfg.order.len() };
    // Each round may make new candidates: an object that was only stored into a removed one no longer escapes.
    loop {
        let mut objects = confined(graph);
        objects.retain_mut(|it| locks::follow(graph, &cfg, it).is_some() && budget.admit(std::slice::from_ref(it)));
        if objects.is_empty() {
            objects = merges::split(graph, &mut budget);
        }
        if objects.is_empty() {
            objects = sinking::sink(graph, &cfg, &mut budget);
        }
        if objects.is_empty() {
            break;
        }
        removal::remove(graph, &cfg, &objects);
    }
    if budget.objects == MAX_OBJECTS && !has_dropped_traces {
        return false;
    }
    // This proves the accesses that have been added, and folds what the fields' values decide.
    memory::erase(graph);
    super::clean::clean(graph);
    memory::rebuild(graph);
    super::simplify::simplify(graph, vm)
}

/// Takes out the `Checkpoint` nodes, once no more allocations will be moved.
pub fn drop_checkpoints(graph: &mut Graph) -> bool {
    let has_any = graph.placed().any(|value| graph[value].op == Op::Checkpoint);
    (0..graph.blocks.len() as u32).for_each(|block| graph.remove_nodes(Block(block), |node| node.op == Op::Checkpoint));
    has_any
}

/// The allocations that do not escape, in the order of the graph.
fn confined<'c>(graph: &Graph<'c>) -> Vec<Candidate<'c>> {
    let mut found: HashMap<Value, Candidate> =
        graph.placed().filter_map(|it| Some((it, Candidate::of(graph, it)?))).collect();
    for node in graph.placed().map(|value| &graph[value]) {
        for (position, argument) in node.arguments.iter().enumerate() {
            if found.get(argument).is_some_and(|candidate| candidate.escapes_at(graph, node, position)) {
                found.remove(argument);
            }
        }
    }
    graph.placed().filter_map(|value| found.remove(&value)).collect()
}
