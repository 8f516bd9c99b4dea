//! Moves what does not change out of loops: arithmetic, loads that the loop does not write to, and checks.
//!
//! A check that is moved may fail where the loop would not have reached it. It therefore exits to the head of the
//! loop, and the next compilation leaves that loop's checks alone. A load is moved behind checks of its own.

use hashbrown::HashSet;

use super::counted::Preheader;
use crate::class::{self, Class};
use crate::classfile::BasicType;
use crate::code::profile::Surprises;
use crate::code::{Binary, Condition, Kind};
use crate::jit::ir::{Cfg, Graph, Loop, Node, Op, Order, Space, Value};

/// The share of a loop's iterations in which a block must run for its nodes to be moved.
const WORTHWHILE: f32 = 0.3;

pub fn hoist(graph: &mut Graph) -> bool {
    for found in Cfg::analyze(graph).loops.iter().rev() {
        if let Some(preheader) = Preheader::of(graph, found) {
            hoist_from(preheader, found);
        }
    }
    true
}

/// What the nodes that stay in the loop have tested. In front of the loop, a tested object may be of any class.
#[derive(Default)]
struct Tested {
    objects: HashSet<Value>,
    /// A test bears on objects that it does not name.
    everything: bool,
}

impl Tested {
    fn note(&mut self, graph: &Graph, node: &Node) {
        match node.op {
            Op::Guard(_) | Op::Branch => {
                // What a folded condition tested is no longer known, and what follows may never run.
                self.everything |= graph[node.arguments[0]].op.is_floating();
                self.note_condition(graph, node.arguments[0]);
            }
            // It may be a cast to a class that is not resolved yet.
            Op::Runtime(_) => self.objects.extend(node.arguments.iter().copied()),
            _ => {}
        }
    }

    fn note_condition(&mut self, graph: &Graph, condition: Value) {
        let node = &graph[condition];
        match node.op {
            Op::ClassOf => drop(self.objects.insert(node.arguments[0])),
            // An array's class vouches for its elements, which may have been loaded or stored before the test.
            Op::Class(class) => self.everything |= class.0.component_class().is_some_and(has_supertype),
            Op::Compare(_) | Op::IsSubtype | Op::Mirror | Op::Load(_) if node.op.is_pure() => {
                node.arguments.iter().for_each(|&argument| self.note_condition(graph, argument));
            }
            _ => {}
        }
    }

    fn may_include(&self, graph: &Graph, object: Value) -> bool {
        // A test of a new array's class names that class's value, and not the array.
        let is_of_unknown_class =
            graph[object].op == Op::NewArray && !graph[graph[object].arguments[0]].op.is_floating();
        self.everything || is_of_unknown_class || self.objects.contains(&object)
    }
}

fn has_supertype(class: &'static Class) -> bool {
    class.basic_type() == BasicType::Reference && class != class::well_known().object
}

fn hoist_from(mut front: Preheader<'_>, found: &Loop) {
    let effects: Vec<Op> =
        found.nodes(front.graph).map(|value| front.graph[value].op).filter(|op| !op.is_optional()).collect();
    let may_guard = front.may_guard(Surprises::HOISTED);
    // Across a call a value lives on the stack, and loading it from there gains nothing over computing it.
    let has_calls = found.blocks.iter().any(|&block| {
        let data = &front.graph[block];
        data.frequency > WORTHWHILE * front.graph[found.header].frequency
            && data.nodes.iter().any(|&value| front.graph[value].op.is_call())
    });
    let mut tested = Tested::default();
    for &block in &found.blocks {
        let always_runs = found.always_runs(front.graph, block);
        let is_hot = always_runs || front.graph[block].frequency >= WORTHWHILE * front.graph[found.header].frequency;
        let mut kept = Vec::new();
        for value in std::mem::take(&mut front.graph[block].nodes) {
            let node = front.graph[value].clone();
            let needed = if matches!(node.op, Op::Guard(_)) { &node.arguments[..1] } else { &node.arguments[..] };
            let is_invariant = is_hot && needed.iter().all(|&argument| found.is_invariant(front.graph, argument));
            let may_read = may_guard && needed.first().is_some_and(|&base| !tested.may_include(front.graph, base));
            let moves = is_invariant
                && match node.op {
                    Op::Guard(_) if may_guard && always_runs => {
                        front.guard(needed[0], Surprises::HOISTED);
                        continue;
                    }
                    Op::CheckValid => {
                        front.add_exiting(node.op, needed[0]);
                        continue;
                    }
                    Op::ClassOf => may_guard && always_runs,
                    Op::ArrayLength | Op::MirroredClass => may_read,
                    Op::Load(access) if matches!(access.space, Space::Field(_) | Space::Element(_)) => {
                        may_read && access.order == Order::Plain && !effects.iter().any(|op| op.writes(access.space))
                    }
                    Op::Binary(Binary::Div | Binary::Rem) => front.graph.kind(value).is_float(),
                    Op::Load(_) | Op::Mirror => false,
                    Op::Compare(_) | Op::IsSubtype => true,
                    op => op.is_pure() && !has_calls,
                };
            if !moves {
                tested.note(front.graph, &node);
                kept.push(value);
                continue;
            }
            if matches!(node.op, Op::ClassOf | Op::ArrayLength | Op::MirroredClass | Op::Load(_)) {
                let is_not_null = front.compare(Condition::Ne, needed[0], Value::NULL);
                front.guard(is_not_null, Surprises::HOISTED);
                if let [array, index] = *needed {
                    let length = front.add(Op::ArrayLength, Kind::Int, &[array]);
                    let is_within = front.compare(Condition::Below, index, length);
                    front.guard(is_within, Surprises::HOISTED);
                }
            }
            front.graph[value].block = front.block;
            let nodes = &mut front.graph[front.block].nodes;
            nodes.insert(nodes.len() - 1, value);
        }
        front.graph[block].nodes = kept;
    }
}
