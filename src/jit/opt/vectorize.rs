//! Runs a simple counted loop on 128-bit vectors, in a loop in front of the original, which finishes the rest.
//!
//! The body is one block without checks. Every array access is to `counter + invariant`, and all elements have one
//! size. Sums of floats are never vectorised, since their order matters.

use hashbrown::HashMap;

use super::counted::{Counted, Preheader};
use super::polls::poll_of;
use super::ranges::Linear;
use super::unroll::{FrontLoop, simple_loop, trip_count};
use crate::classfile::BasicType;
use crate::code::{Binary, Condition, Kind};
use crate::jit::ir::{Access, Block, Cfg, Graph, Loop, Math, Node, Op, Space, Value};

const VECTOR_BYTES: usize = 16;
/// Vectors in each round of the new loop.
const COPIES: usize = 4;

struct Plan {
    counted: Counted,
    element_size: usize,
    /// The nodes that become vector operations, in order.
    lanewise: Vec<Value>,
    /// The phis other than the counter, with the operation that folds a value into each.
    reductions: Vec<(Value, Binary)>,
    /// The accesses with their indices.
    accesses: Vec<(Value, Linear)>,
}

pub fn vectorize(graph: &mut Graph) -> bool {
    let mut changed = false;
    for found in &Cfg::analyze(graph).loops {
        if let Some(plan) = plan(graph, found) {
            changed |= transform(graph, found, &plan).is_some();
        }
    }
    changed
}

fn element_access(op: Op) -> Option<Access> {
    let (Op::Load(access) | Op::Store(access)) = op else { return None };
    (matches!(access.space, Space::Element(_)) && access.basic_type != BasicType::Reference).then_some(access)
}

fn plan(graph: &Graph, found: &Loop) -> Option<Plan> {
    let counted = simple_loop(graph, found).filter(|it| it.constant_step == Some(1) && found.blocks.len() == 2)?;
    let element_size = found.nodes(graph).find_map(|value| element_access(graph[value].op))?.basic_type.size();
    (trip_count(graph, found) >= (2 * COPIES * VECTOR_BYTES / element_size).min(40) as f32).then_some(())?;
    let mut plan = Plan { counted, element_size, lanewise: Vec::new(), reductions: Vec::new(), accesses: Vec::new() };
    let back = graph.edge_index(found.latches[0], found.header);
    let phis = graph[found.header].phis.iter().copied().filter(|&phi| phi != counted.counter);
    for phi in phis {
        let next = &graph[graph[phi].arguments[back]];
        let Op::Binary(op @ (Binary::Add | Binary::Xor | Binary::Or)) = next.op else { return None };
        let uses =
            |value: Value| found.nodes(graph).flat_map(|it| &graph[it].arguments).filter(|&&it| it == value).count();
        let is_fold = next.arguments.contains(&phi) && uses(phi) == 1 && uses(graph[phi].arguments[back]) == 0;
        (is_fold && !graph.kind(phi).is_float() && graph.kind(phi).basic_type().size() == element_size).then_some(())?;
        plan.reductions.push((phi, op));
    }
    for value in found.nodes(graph) {
        let node = &graph[value];
        let is_vector = |it: &Value| plan.lanewise.contains(it) || plan.reductions.iter().any(|(phi, _)| phi == it);
        let is_operand = |it: &Value| is_vector(it) || found.is_invariant(graph, *it);
        if let Some(access) = element_access(node.op) {
            let index =
                Linear::of(graph, found, counted.counter, node.arguments[1]).filter(|index| index.scale == 1)?;
            let fits = access.basic_type.size() == element_size && found.is_invariant(graph, node.arguments[0]);
            (fits && node.arguments[2..].iter().all(is_operand)).then_some(())?;
            plan.accesses.push((value, index));
        } else if node.arguments.iter().any(is_vector) {
            // Narrow elements are only moved: arithmetic on them is done in ints.
            let kind = node.kind.filter(|kind| kind.basic_type().size() == element_size)?;
            let is_supported = match node.op {
                Op::Binary(Binary::Add | Binary::Sub | Binary::And | Binary::Or | Binary::Xor) => true,
                Op::Binary(Binary::Mul) => kind != Kind::Long,
                Op::Binary(Binary::Div) | Op::Math(Math::Sqrt) => kind.is_float(),
                Op::Binary(op) if op.is_shift() => found.is_invariant(graph, node.arguments[1]),
                Op::Math(Math::Abs | Math::Min | Math::Max) => kind == Kind::Int,
                _ => false,
            };
            (is_supported && node.arguments.iter().all(is_operand)).then_some(())?;
        } else if matches!(node.op, Op::Binary(_) | Op::Compare(_) | Op::Branch | Op::Jump | Op::Poll) {
            continue;
        } else {
            return None;
        }
        plan.lanewise.push(value);
    }
    Some(plan)
}

/// Whether no store can change what a load of a nearby round reads, or None if that is known not to hold.
fn independence(front: &mut Preheader<'_>, plan: &Plan) -> Option<Value> {
    let lanes = (VECTOR_BYTES / plan.element_size) as i64;
    let mut holds = Value::ONE;
    for (number, &(first, a)) in plan.accesses.iter().enumerate() {
        for &(second, b) in &plan.accesses[number + 1..] {
            let (one, other) = (front.graph[first].clone(), front.graph[second].clone());
            let same_space = element_access(one.op)?.space == element_access(other.op)?.space;
            let same_index = (a.invariant, a.offset) == (b.invariant, b.offset);
            if !same_space || same_index || (one.kind.is_some() && other.kind.is_some()) {
                continue;
            }
            // The later access must not run ahead of the earlier one by less than a vector.
            let (behind, ahead) = (front.widen(a.invariant, a.offset + 1), front.widen(b.invariant, b.offset));
            let (lead, span) = (front.binary(Binary::Sub, ahead, behind), front.graph.long(lanes - 1));
            let is_apart = front.compare(Condition::AboveEq, lead, span);
            let are_distinct = front.compare(Condition::Ne, one.arguments[0], other.arguments[0]);
            let is_safe = front.binary(Binary::Or, is_apart, are_distinct);
            holds = front.binary(Binary::And, holds, is_safe);
        }
    }
    Some(holds)
}

fn transform(graph: &mut Graph, found: &Loop, plan: &Plan) -> Option<()> {
    let mut front = Preheader::of(graph, found)?;
    let preheader = front.block;
    let is_independent = independence(&mut front, plan)?;
    let never = front.graph.int(i32::MIN);
    let limit = front.add(Op::Select, Kind::Int, &[is_independent, plan.counted.limit, never]);
    let lanes = VECTOR_BYTES / plan.element_size;
    let new = FrontLoop::new(graph, found, &Counted { limit, ..plan.counted }, lanes * COPIES)?;
    let phis = graph[found.header].phis.clone();
    let copy_of = |phi: Value| new.phis[phis.iter().position(|&other| other == phi).expect("it is a phi of the loop")];
    let add = |graph: &mut Graph, block: Block, op: Op, kind: Kind, arguments: &[Value]| {
        graph.append(block, Node::new(op, Some(kind), arguments))
    };
    let splat = |graph: &mut Graph, value: Value, lane: BasicType| {
        graph.insert(preheader, Node { vector: true, ..Node::new(Op::Splat(lane), graph[value].kind, &[value]) })
    };

    let mut vectors: HashMap<Value, Value> = HashMap::new();
    let mut accumulators = Vec::new();
    for &(phi, _) in &plan.reductions {
        let kind = graph.kind(phi);
        let zero = graph.constant(kind, 0);
        let zero = splat(graph, zero, kind.basic_type());
        accumulators.push(graph.add_phi(new.header, kind, &[zero]));
        graph[accumulators[accumulators.len() - 1]].vector = true;
        vectors.insert(phi, accumulators[accumulators.len() - 1]);
    }
    let (back, counter) = (graph.edge_index(found.latches[0], found.header), copy_of(plan.counted.counter));
    for copy in 0..COPIES {
        for &value in &plan.lanewise {
            let mut node = Node { vector: true, ..graph[value].clone() };
            let mut operands = 0..node.arguments.len();
            let lane =
                element_access(node.op).map_or_else(|| graph.kind(value).basic_type(), |access| access.basic_type);
            if let Some(&(_, index)) = plan.accesses.iter().find(|(access, _)| *access == value) {
                let offset = graph.int((index.offset + (copy * lanes) as i64) as i32);
                let start = add(graph, new.body, Op::Binary(Binary::Add), Kind::Int, &[counter, index.invariant]);
                node.arguments[1] = add(graph, new.body, Op::Binary(Binary::Add), Kind::Int, &[start, offset]);
                operands.start = 2;
            } else if matches!(node.op, Op::Binary(op) if op.is_shift()) {
                operands.end = 1;
            }
            for position in operands {
                let operand = node.arguments[position];
                node.arguments[position] = *vectors.entry(operand).or_insert_with(|| splat(graph, operand, lane));
            }
            vectors.insert(value, graph.append(new.body, node));
        }
        for &(phi, _) in &plan.reductions {
            vectors.insert(phi, vectors[&graph[phi].arguments[back]]);
        }
    }

    let entry = graph.edge_index(new.exit, found.header);
    for (&(phi, op), &accumulator) in plan.reductions.iter().zip(&accumulators) {
        graph[accumulator].arguments.push(vectors[&phi]);
        let folded = add(graph, new.exit, Op::Reduce(op), graph.kind(phi), &[accumulator]);
        graph[phi].arguments[entry] = add(graph, new.exit, Op::Binary(op), graph.kind(phi), &[copy_of(phi), folded]);
    }
    let step = graph.int((lanes * COPIES) as i32);
    let stepped = add(graph, new.body, Op::Binary(Binary::Add), Kind::Int, &[counter, step]);
    let next: Vec<Value> = new.phis.iter().map(|&phi| if phi == counter { stepped } else { phi }).collect();
    let latch = new.body;
    new.close(graph, latch, &next, poll_of(graph, found));
    Some(())
}
