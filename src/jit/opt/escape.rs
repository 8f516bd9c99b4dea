//! Removes objects that never leave the compiled code. Their fields become values, and their monitors a count.
//!
//! A use in a frame state is no escape: the state gets the object's contents, from which an exit makes it.

use hashbrown::HashMap;

use crate::class::Class;
use crate::classfile::BasicType;
use crate::code::Kind;
use crate::heap::{ShapeKind, header};
use crate::jit::ir::{Access, Cfg, Graph, Id, Node, Op, Space, Value};

const MAX_FIELDS: usize = 32;
const MAX_ELEMENTS: i64 = 16;
/// How many objects one run of the pass removes at most, since each takes a walk over the graph.
const MAX_OBJECTS: usize = 64;

/// The offsets and types of what an object of `class` holds. `length` is that of an array.
pub fn contents(class: &'static Class, length: usize) -> Vec<(u32, BasicType)> {
    match class.component_class().map(Class::basic_type) {
        Some(element) => {
            (0..length as u32).map(|n| (header::ARRAY_DATA + (n << class.shape.element_shift), element)).collect()
        }
        None => {
            let fields = class.lineage().flat_map(Class::fields).filter(|field| !field.is_static());
            fields.map(|field| (field.offset.0, field.basic_type)).collect()
        }
    }
}

struct Candidate {
    class: &'static Class,
    contents: Vec<(u32, BasicType)>,
}

impl Candidate {
    fn of(graph: &Graph, value: Value) -> Option<Candidate> {
        let node = &graph[value];
        let (class, length) = match node.op {
            Op::New(class) if class.0.shape.kind == ShapeKind::Instance && !class.0.has_finalizer() => (class.0, 0),
            Op::NewArray => match (graph[node.arguments[0]].op, graph.integer(node.arguments[1])?) {
                (Op::Class(class), length @ 0..=MAX_ELEMENTS) => (class.0, length as usize),
                _ => return None,
            },
            _ => return None,
        };
        Some(Candidate { class, contents: contents(class, length) }).filter(|it| it.contents.len() <= MAX_FIELDS)
    }

    /// Which of the contents an access with these arguments is to.
    fn slot(&self, graph: &Graph, access: Access, arguments: &[Value]) -> Option<usize> {
        let slot = match access.space {
            Space::Field(_) if !self.class.is_array() => self.contents.iter().position(|it| it.0 == access.offset)?,
            Space::Element(_) if self.class.is_array() => usize::try_from(graph.integer(arguments[1])?).ok()?,
            _ => return None,
        };
        let stored = self.contents.get(slot)?.1;
        (Kind::of(stored) == Some(access.kind()) && stored.size() == access.basic_type.size()).then_some(slot)
    }
}

fn candidates(graph: &Graph) -> Vec<(Value, Candidate)> {
    let all = || graph.blocks.iter().flat_map(|block| block.phis.iter().chain(&block.nodes)).copied();
    let mut found: HashMap<Value, Candidate> =
        all().filter_map(|value| Some((value, Candidate::of(graph, value)?))).collect();
    for node in all().map(|value| &graph[value]) {
        for (position, argument) in node.arguments.iter().enumerate() {
            let Some(candidate) = found.get(argument) else { continue };
            let stays = match node.op {
                Op::Load(access) | Op::Store(access) => {
                    position == 0 && candidate.slot(graph, access, &node.arguments).is_some()
                }
                op => matches!(op, Op::MonitorEnter | Op::MonitorExit | Op::KeepAlive | Op::Exit(_)),
            };
            if !stays {
                found.remove(argument);
            }
        }
    }
    let mut found: Vec<_> = found.into_iter().collect();
    found.sort_unstable_by_key(|(value, _)| *value);
    found
}

pub fn has_candidates(graph: &Graph) -> bool {
    graph.nodes.iter().any(|node| matches!(node.op, Op::New(_) | Op::NewArray)) && !candidates(graph).is_empty()
}

pub fn remove_allocations(graph: &mut Graph) -> bool {
    let (cfg, mut changed, mut budget) = (Cfg::analyze(graph), false, MAX_OBJECTS);
    // An object that was only stored into a removed one is a candidate in the next round.
    loop {
        let before = budget;
        for (object, candidate) in candidates(graph).into_iter().take(budget) {
            if let Some(locks) = lock_counts(graph, &cfg, object) {
                remove(graph, &cfg, object, &candidate, &locks);
                budget -= 1;
            }
        }
        if budget == before {
            return changed;
        }
        graph.apply_replacements();
        changed = true;
    }
}

/// How often the object's monitor is held at the start of each block, if that is the same on every path.
fn lock_counts(graph: &Graph, cfg: &Cfg, object: Value) -> Option<Vec<Option<u16>>> {
    let home = graph[object].block;
    let mut counts = vec![None; graph.blocks.len()];
    counts[home.index()] = Some(0u16);
    for &block in &cfg.order {
        let Some(mut count) = counts[block.index()] else { continue };
        for node in
            graph[block].nodes.iter().map(|&value| &graph[value]).filter(|node| node.arguments.first() == Some(&object))
        {
            match node.op {
                Op::MonitorEnter => count = count.checked_add(1)?,
                Op::MonitorExit => count = count.checked_sub(1)?,
                _ => {}
            }
        }
        for &next in &graph[block].successors {
            let is_inside = next != home && graph.dominates(home, next);
            let expected = if is_inside { *counts[next.index()].get_or_insert(count) } else { 0 };
            (count == expected).then_some(())?;
        }
    }
    Some(counts)
}

fn remove(graph: &mut Graph, cfg: &Cfg, object: Value, candidate: &Candidate, locks: &[Option<u16>]) {
    let home = graph[object].block;
    let kinds: Vec<Kind> = candidate.contents.iter().filter_map(|&(_, basic_type)| Kind::of(basic_type)).collect();
    let mut at_end: Vec<Vec<Value>> = vec![Vec::new(); graph.blocks.len()];
    let mut loop_phis = Vec::new();
    for &block in &cfg.order {
        let Some(mut locks) = locks[block.index()] else { continue };
        let from = graph[block].predecessors.clone();
        let mut fields: Vec<Value> = Vec::new();
        for (slot, &kind) in kinds.iter().enumerate() {
            fields.push(if block == home {
                graph.constant(kind, 0)
            } else if cfg.is_header(graph, block) {
                loop_phis.push((graph.add_phi(block, kind, &[]), slot));
                loop_phis[loop_phis.len() - 1].0
            } else {
                let inputs: Vec<Value> = from.iter().map(|from| at_end[from.index()][slot]).collect();
                if inputs.iter().all(|&input| input == inputs[0]) {
                    inputs[0]
                } else {
                    graph.add_phi(block, kind, &inputs)
                }
            });
        }
        let mut snapshot = None;
        for value in std::mem::take(&mut graph[block].nodes) {
            let node = graph[value].clone();
            let is_base = node.arguments.first() == Some(&object);
            match node.op {
                _ if value == object => continue,
                Op::Load(access) | Op::Store(access) if is_base => {
                    let slot = candidate.slot(graph, access, &node.arguments).expect("the object does not escape");
                    if node.kind.is_some() {
                        graph.replace(value, fields[slot]);
                        continue;
                    }
                    let stored = node.arguments[node.arguments.len() - 1];
                    let narrow =
                        |op| Node { position: node.position, ..Node::new(Op::Unary(op), Some(Kind::Int), &[stored]) };
                    fields[slot] = access.basic_type.narrowing().map_or(stored, |op| graph.append(block, narrow(op)));
                }
                Op::MonitorEnter if is_base => locks += 1,
                Op::MonitorExit if is_base => {
                    locks -= 1;
                    graph.replace(value, Value::ONE);
                }
                // What the object holds stays reachable for as long as the object would have.
                Op::KeepAlive if is_base => {
                    for (&field, _) in fields.iter().zip(&kinds).filter(|(_, kind)| **kind == Kind::Reference) {
                        graph.append(
                            block,
                            Node { position: node.position, ..Node::new(Op::KeepAlive, None, &[field]) },
                        );
                    }
                }
                _ => {
                    let mut is_mentioned = false;
                    if node.state.is_some() {
                        graph.for_each_use(value, &mut |used| is_mentioned |= used == object);
                    }
                    if let (true, Some(state)) = (is_mentioned, node.state) {
                        let op = Op::Removed { class: Id(candidate.class), id: object.0, locks };
                        let removed =
                            *snapshot.get_or_insert_with(|| graph.add(Node::new(op, Some(Kind::Reference), &fields)));
                        let map = &mut |used| if used == object { removed } else { used };
                        graph[value].state = Some(graph.map_state(state, map));
                        graph[value].arguments =
                            node.arguments.iter().map(|&it| graph.map_state_value(it, map)).collect();
                    }
                    graph[block].nodes.push(value);
                    continue;
                }
            }
            snapshot = None;
        }
        at_end[block.index()] = fields;
    }
    for (phi, slot) in loop_phis {
        graph[phi].arguments =
            graph[graph[phi].block].predecessors.iter().map(|from| at_end[from.index()][slot]).collect();
    }
}
