//! Each access has the refinements that it needs, and each refinement follows from the proofs that it cites.
//!
//! The second part is what makes it safe to move a node wherever its inputs dominate it: a claim is never believed for
//! the sake of a guard that merely happens to stand in front of it.

use super::{Checked, loops, require};
use crate::code::{Binary, Kind};
use crate::jit::ir::{Access, Bound, Callee, Cfg, Facts, Graph, Op, Proof, Prover, RefType, Value};
use crate::jit::vm::Identity;

pub(super) fn check(graph: &Graph, cfg: &Cfg) -> Checked {
    let mut facts = Facts::default();
    for &block in &cfg.order {
        facts.enter(graph, block);
        for &value in graph[block].phis.iter().chain(&graph[block].nodes) {
            check_operands(graph, value)?;
            require(follows(graph, &mut facts, value), value, "its claim does not follow from its proofs")?;
        }
    }
    Ok(())
}

fn has_type(graph: &Graph, object: Value, wanted: RefType) -> bool {
    if object == Value::NULL { !wanted.non_null } else { graph.type_of(object).implies(wanted) }
}

fn check_type(graph: &Graph, value: Value, object: Value, wanted: RefType) -> Checked {
    require(has_type(graph, object, RefType { bound: Bound::Any, ..wanted }), value, "the object may be null")?;
    require(has_type(graph, object, wanted), value, "the object may be of another class")
}

fn check_operands(graph: &Graph, value: Value) -> Checked {
    let (node, operands) = (&graph[value], &graph[value].arguments);
    if let Some(wanted) = node.op.required_type() {
        check_type(graph, value, operands[0], wanted)?;
    }
    let require_class = |operand: Value| require(is_class(graph, operand), value, "an operand may be no class");
    match node.op {
        Op::Phi(known) if known != RefType::ANY => {
            operands.iter().try_for_each(|&input| check_type(graph, value, input, known))
        }
        Op::Load(access) | Op::Store(access) => check_access(graph, value, access),
        Op::Binary(Binary::Div | Binary::Rem) if !graph.kind(value).is_float() => {
            let is_safe = graph[operands[1]].op == Op::NonZero || graph.bits(operands[1]).is_some_and(|bits| bits != 0);
            require(is_safe, value, "the divisor may be zero")
        }
        Op::ElementClass | Op::VirtualMethod(_) => {
            require(is_class_of(graph, operands[1], operands[0]), value, "the class is not that of the object")
        }
        Op::IsSubtype => operands.iter().try_for_each(|&operand| require_class(operand)),
        Op::Fits => require_class(operands[1]),
        Op::Mirror | Op::IsArray | Op::HasFinalizer | Op::NewArray | Op::Sample(..) => require_class(operands[0]),
        Op::Call(Callee::Interface(_)) => {
            require(is_class_of(graph, operands[0], operands[1]), value, "the class is not that of the receiver")
        }
        Op::Call(Callee::Method) => match graph[operands[0]].op {
            Op::Method(method) if !method.is_static() => {
                let receiver = operands.get(1).copied().unwrap_or(Value::NULL);
                check_type(graph, value, receiver, RefType::non_null(Bound::of_holder(method.class())))
            }
            _ => Ok(()),
        },
        _ => Ok(()),
    }
}

fn check_access(graph: &Graph, value: Value, access: Access) -> Checked {
    let (node, operands) = (&graph[value], &graph[value].arguments);
    let base = graph.original(operands[0]);
    if let Some(field) = access.as_field().filter(|field| field.is_static()) {
        let is_holder = graph.as_object(base).is_some_and(|object| object.1 == Identity::Mirror(field.class()));
        return require(is_holder, value, "the object is not the field's class");
    }
    if !access.is_element() {
        return Ok(());
    }
    // The elements that are touched, counted from the index.
    let size = access.basic_type.size() as u32;
    let skipped = access.offset.wrapping_sub(Access::element(access.basic_type).offset) / size;
    let last = skipped + if node.vector { 16 / size - 1 } else { 0 };
    require(is_in_range(graph, base, operands[1], last), value, "the index may be out of range")?;
    let Some(&stored) = operands.get(2).filter(|_| access.kind() == Kind::Reference) else { return Ok(()) };
    let is_checked = graph[stored].op == Op::Storable && graph.original(graph[stored].arguments[1]) == base;
    require(is_checked || stored == Value::NULL, value, "the array may not hold the value")
}

/// Whether `array` has the element at `index`, and the `further` ones after it.
fn is_in_range(graph: &Graph, array: Value, index: Value, further: u32) -> bool {
    let is_element =
        |index: Value| graph[index].op == Op::Index && is_length_of(graph, graph[index].arguments[1], array);
    match graph[index].op {
        Op::Lanes(distance) => further <= distance && graph[index].arguments[..2].iter().copied().all(is_element),
        _ => further == 0 && is_element(index),
    }
}

fn is_length_of(graph: &Graph, length: Value, array: Value) -> bool {
    match graph[array].op {
        _ if graph[length].op == Op::ArrayLength && graph.original(graph[length].arguments[0]) == array => true,
        Op::NewArray => graph[array].arguments[1] == length,
        Op::Object(_, Identity::Array(_, actual)) => graph.integer(length) == Some(actual.into()),
        _ => false,
    }
}

/// `NonZero` is how a class that has been loaded from a word that may be empty gets here.
fn is_class(graph: &Graph, value: Value) -> bool {
    matches!(graph[value].op, Op::Class(_) | Op::ClassOf | Op::ElementClass | Op::MirroredClass | Op::NonZero)
}

fn is_class_of(graph: &Graph, class: Value, object: Value) -> bool {
    let object = graph.original(object);
    match graph[class].op {
        _ if graph[object].op == Op::NewArray && graph.original(graph[object].arguments[0]) == class => true,
        Op::ClassOf => graph.original(graph[class].arguments[0]) == object,
        // An object of a known class has had its `ClassOf` folded.
        Op::Class(_) => true,
        _ => false,
    }
}

/// Whether the claim of a refinement or a lemma is true, given its proofs alone.
fn follows<'c>(graph: &Graph<'c>, facts: &mut Facts<'c>, value: Value) -> bool {
    let node = &graph[value];
    match node.op {
        Op::Taken => return graph.condition_of(Proof::Node(value)).is_some(),
        Op::Counts(test) => return loops::counts(graph, value, test),
        Op::Lanes(distance) => {
            return loops::distance(graph, node.arguments[0], node.arguments[1]) == Some(distance.into());
        }
        _ => {}
    }
    let Some(count) = node.op.claimed_operands() else { return true };
    let (operands, proofs) = node.arguments.split_at(count);
    facts.clear();
    // A proof of something false means that the node is never reached, so any claim holds.
    if proofs.iter().any(|&proof| is_absurd(graph, facts, proof)) {
        return true;
    }
    // The prover cites the latest first, and they are learnt in the order of the program.
    proofs.iter().rev().for_each(|&proof| facts.learn(graph, Proof::Node(proof)));
    Prover::new(graph, facts).proves(node.op, operands)
        || matches!(node.op, Op::Holds(condition) if loops::holds(graph, condition, operands, proofs))
}

fn is_absurd(graph: &Graph, no_facts: &Facts, proof: Value) -> bool {
    let condition = graph.condition_of(Proof::Node(proof));
    condition.is_some_and(|(condition, truth)| Prover::new(graph, no_facts).truth(condition) == Some(!truth))
}
