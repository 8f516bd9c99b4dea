//! Reads numbers from before they were boxed, also around loops, and drops the boxes that only frame states need.
//!
//! A wrapper's `valueOf` gives a shared object or a new one, so its result is a phi, which `escape` would not remove.

use hashbrown::{HashMap, HashSet};

use crate::class::Method;
use crate::jit::ir::{Graph, Id, Node, Op, Space, Value};

/// For each box, its `valueOf` and the number in it.
type Boxes = HashMap<Value, (&'static Method, Value)>;

fn placed(graph: &Graph) -> impl Iterator<Item = Value> {
    graph.blocks.iter().flat_map(|block| block.phis.iter().chain(&block.nodes)).copied()
}

pub fn unbox(graph: &mut Graph) -> bool {
    let made = std::mem::take(&mut graph.boxes);
    let present: HashSet<Value> = placed(graph).collect();
    let made = made.into_iter().map(|(wrapper, (factory, number))| (wrapper, (factory, graph.resolve(number))));
    let is_present = |value: &Value| present.contains(value) || graph[*value].op.is_floating();
    let mut boxes: Boxes = made.filter(|(wrapper, (_, number))| is_present(wrapper) && is_present(number)).collect();
    let merged = add_phis(graph, &mut boxes);

    // A box is kept if anything but a merge of boxes uses it for more than its number.
    let (mut kept, mut changed) = (Vec::new(), false);
    for value in placed(graph).filter(|value| !merged.contains(value)).collect::<Vec<_>>() {
        let node = &graph[value];
        let base = node.arguments.first().and_then(|base| boxes.get(base));
        match (node.op, base) {
            (Op::Load(access), Some(&(factory, number))) if matches!(access.space, Space::Field(field) if field.0.class == factory.class) =>
            {
                graph.replace(value, number);
                changed = true;
            }
            (Op::Compare(condition), Some(_)) if node.arguments[1] == Value::NULL => {
                let truth = graph.int(condition.holds(graph.kind(Value::NULL), 1, 0).into());
                graph.replace(value, truth);
            }
            (Op::ClassOf, Some(&(factory, _))) => {
                let class = graph.floating(Op::Class(Id(factory.class)), graph.kind(value));
                graph.replace(value, class);
            }
            // The constructor's store.
            (Op::Store(_), Some(_)) if graph[node.arguments[0]].op != Op::Phi => {}
            _ => kept.extend(node.arguments.iter().filter(|used| boxes.contains_key(*used))),
        }
    }
    graph.apply_replacements();
    boxes.values_mut().for_each(|(_, number)| *number = graph.resolve(*number));
    let kept = keep_aliases(graph, &merged, &boxes, kept);
    boxes.retain(|wrapper, _| !kept.contains(wrapper));
    changed | describe_in_states(graph, &boxes)
}

/// Finds the phis whose inputs are all boxes of one class, and adds them to `boxes` with phis of their numbers.
fn add_phis(graph: &mut Graph, boxes: &mut Boxes) -> Vec<Value> {
    let phis: Vec<Value> = graph.blocks.iter().flat_map(|block| &block.phis).copied().collect();
    let mut origins: HashMap<Value, (&'static Method, Value)> = boxes.clone();
    let mut merged = Vec::new();
    while let Some((phi, origin)) = phis
        .iter()
        .filter(|phi| !origins.contains_key(*phi))
        .find_map(|&phi| graph[phi].arguments.iter().find_map(|input| Some((phi, *origins.get(input)?))))
    {
        origins.insert(phi, origin);
        merged.push(phi);
    }
    while let Some(position) = merged.iter().position(|phi| {
        graph[*phi].arguments.iter().any(|input| origins.get(input).is_none_or(|it| it.0 != origins[phi].0))
    }) {
        origins.remove(&merged.swap_remove(position));
    }
    for &phi in &merged {
        let (factory, sample) = origins[&phi];
        boxes.insert(phi, (factory, graph.add_phi(graph[phi].block, graph.kind(sample), &[])));
    }
    for phi in &merged {
        graph[boxes[phi].1].arguments = graph[*phi].arguments.iter().map(|input| boxes[input].1).collect();
    }
    merged
}

/// The boxes that must stay: those that are `kept`, and all that may be the same object as another one that stays or
/// that the same state holds, since an exit would make two objects of them.
fn keep_aliases(graph: &Graph, merged: &[Value], boxes: &Boxes, mut kept: Vec<Value>) -> HashSet<Value> {
    let links = merged.iter().flat_map(|&phi| graph[phi].arguments.iter().map(move |&input| (phi, input)));
    let mut webs: HashMap<Value, Value> = boxes.keys().map(|&wrapper| (wrapper, wrapper)).collect();
    for (phi, input) in links {
        let (from, to) = (webs[&input], webs[&phi]);
        webs.values_mut().filter(|web| **web == from).for_each(|web| *web = to);
    }
    for value in placed(graph) {
        let registers = graph.frames(graph[value].state).flat_map(|frame| &frame.registers);
        let held: Vec<Value> = registers.map(|&(_, value)| value).filter(|value| boxes.contains_key(value)).collect();
        kept.extend(held.iter().filter(|&a| held.iter().any(|b| a != b && webs[a] == webs[b])));
    }
    let kept: HashSet<Value> = kept.iter().map(|wrapper| webs[wrapper]).collect();
    boxes.keys().copied().filter(|wrapper| kept.contains(&webs[wrapper])).collect()
}

/// Has exits make the boxes that are phis. The others go as any unused load or object that does not escape.
fn describe_in_states(graph: &mut Graph, boxes: &Boxes) -> bool {
    let mut described: Vec<Value> = boxes.keys().copied().filter(|&wrapper| graph[wrapper].op == Op::Phi).collect();
    described.sort_unstable();
    for &wrapper in &described {
        let (factory, number) = boxes[&wrapper];
        let op = Op::Boxed { factory: Id(factory), id: wrapper.0 };
        let description = graph.add(Node::new(op, graph[wrapper].kind, &[number]));
        let registers = graph.states.iter_mut().flat_map(|state| &mut state.registers);
        registers.filter(|(_, value)| *value == wrapper).for_each(|(_, value)| *value = description);
    }
    !described.is_empty()
}
