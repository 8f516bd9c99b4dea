//! Lock coarsening: keeps a monitor where the code would leave it only to enter it again at once.
//!
//! ```text
//! MonitorEnter text [state]                  MonitorEnter text [state]
//! ...                                        ...
//! v1: Int = MonitorExit text          =>     v2: Int = Binary(Add) i, 1
//! Guard(Raise(NotOwner)) v1                  ...
//! v2: Int = Binary(Add) i, 1                 v3: Int = MonitorExit text
//! MonitorEnter text [state]
//! ...
//! v3: Int = MonitorExit text
//! ```
//!
//! The result is an execution in which no other thread has taken the monitor in between, and the memory model allows
//! that one. Nothing between the two has a frame state or can throw, so nobody sees that the monitor is still held.
//! Nothing there synchronises or waits either.

use hashbrown::{HashMap, HashSet};

use crate::jit::ir::{Block, Cfg, Graph, Loop, Op, Order, Value, memory};

/// Whether a node may come to stand within a critical section.
fn is_harmless(op: Op) -> bool {
    let is_plain_store = matches!(op, Op::Store(access) if access.order == Order::Plain && op.location().is_some());
    op.is_movable() || op.is_lemma() || is_plain_store
}

fn monitor_of(graph: &Graph, value: Value) -> Value {
    graph.original(graph[value].arguments[0])
}

/// Whether the first three nodes leave a monitor, check that it was held, and enter it again.
fn is_gap(graph: &Graph, nodes: &[Value]) -> bool {
    let &[exit, check, entry, ..] = nodes else { return false };
    matches!([exit, check, entry].map(|it| graph[it].op), [Op::MonitorExit, Op::Guard(_), Op::MonitorEnter])
        && graph[check].arguments[0] == exit
        && monitor_of(graph, exit) == monitor_of(graph, entry)
}

pub fn join_sections(graph: &mut Graph) -> bool {
    if !graph.placed().any(|value| graph[value].op == Op::MonitorExit) {
        return false;
    }
    let mut gaps: Vec<[Value; 3]> = Vec::new();
    for block in &graph.blocks {
        let barriers: Vec<Value> = block.nodes.iter().copied().filter(|&it| !is_harmless(graph[it].op)).collect();
        gaps.extend(barriers.array_windows().filter(|&nodes| is_gap(graph, nodes)));
    }
    if gaps.is_empty() {
        return false;
    }
    let certain = certain_exits(graph).unwrap_or_default();
    gaps.retain(|[exit, ..]| certain.contains(exit));
    if gaps.is_empty() {
        return false;
    }
    let removed: HashSet<Value> = gaps.iter().flatten().copied().collect();
    graph.blocks.iter_mut().for_each(|block| block.nodes.retain(|value| !removed.contains(value)));
    gaps.iter().for_each(|&[exit, ..]| graph.replace(exit, Value::ONE));
    memory::rebuild(graph);
    true
}

/// The exits that cannot fail, because every path to them has entered their monitor. None if a loop leaves a monitor
/// that was entered in front of it.
fn certain_exits(graph: &mut Graph) -> Option<HashSet<Value>> {
    let (cfg, mut exits) = (Cfg::analyze(graph), HashSet::new());
    // The monitors that are held for certain, oldest first.
    let mut at_start: HashMap<Block, Vec<Value>> = HashMap::from([(Block::ENTRY, Vec::new())]);
    for &block in &cfg.order {
        let mut held = at_start.get(&block)?.clone();
        for &value in &graph[block].nodes {
            match graph[value].op {
                Op::MonitorEnter => held.push(monitor_of(graph, value)),
                Op::MonitorExit if held.pop() == Some(monitor_of(graph, value)) => _ = exits.insert(value),
                Op::MonitorExit => held.clear(),
                _ => {}
            }
        }
        for &next in &graph[block].successors {
            let known = at_start.entry(next).or_insert_with(|| held.clone());
            let shared = known.iter().zip(&held).take_while(|(one, other)| one == other).count();
            if shared < known.len() && cfg.is_retreating(block, next) {
                return None;
            }
            known.truncate(shared);
        }
    }
    Some(exits)
}

/// The entry with which each iteration begins, if it would follow the last one's exit at once in an unrolled loop.
pub fn entry_to_join(graph: &Graph, found: &Loop) -> Option<Value> {
    let goes_with_unrolling = |value: Value| match graph[value].op {
        Op::Branch => graph[value].block == found.header,
        op => matches!(op, Op::Jump | Op::Poll | Op::MemoryPhi(_) | Op::Phi(_)),
    };
    let barriers: Vec<Value> =
        found.nodes(graph).filter(|&it| !is_harmless(graph[it].op) && !goes_with_unrolling(it)).collect();
    let &[entry, .., exit, check] = &barriers[..] else { return None };
    let is_joined = is_gap(graph, &[exit, check, entry])
        && graph[exit].block == found.latches[0]
        && found.is_invariant(graph, monitor_of(graph, entry));
    is_joined.then_some(entry)
}
