//! Runs a simple counted loop on 128-bit vectors, in loops in front of the original, which finishes the rest.
//!
//! ```text
//!                                                for (; i < n - 15; i += 16) {
//! for (; i < n; i++) {                               a[i..i + 4] = b[i..i + 4] * k; sums += b[i..i + 4]; ...
//!     a[i] = b[i] * k;                   =>      }
//!     sum += b[i];                               sum = sums[0] + sums[1] + sums[2] + sums[3];
//! }                                              for (; i < n; i++) { ... }
//! ```
//!
//! The body has no checks or calls, and its branches only choose between values. A group of iterations then runs side
//! by side, which gives the same results if none of them needs another's:
//!
//! - Through memory: every access is one of the [`streams`], and a test in front of the loop shows that no store comes
//!   less than a group ahead of another access.
//! - Through variables: each but the counter is one of the [`reductions`].
//!
//! The streams all go up or all go down, by one element in each iteration, or in each of the [`copies`] of the body.
//!
//! A vector access is in range because the scalar accesses of the first and the last of its iterations are. The emitter
//! cannot prove that again, so `simplify` must not run between this pass and `erase`.
//!
//! [`plan`] reads the loop into [`terms`], and [`lanes`] writes the code for those. It first does so as a trial, which
//! shows whether every term has a vector form, and what that costs.

mod copies;
mod cost;
mod lanes;
mod plan;
mod range;
mod reductions;
mod streams;
mod terms;

use hashbrown::HashMap;

use self::lanes::{Lanes, Places};
use self::plan::Plan;
use self::reductions::{Gathering, Reduction};
use self::streams::Stream;
use super::counted::trip_count;
use super::front_loop::{Copies, FrontLoop, poll_of, simple_loop};
use super::preheader::{Inserter, Preheader};
use crate::arch::features;
use crate::code::{Binary, Condition, Kind};
use crate::jit::ir::vector::{Parts, VECTOR_BYTES, VectorOp, VectorWriter};
use crate::jit::ir::{Access, Block, Cfg, Graph, Loop, Node, Op, RefType, Value, memory};

/// The fewest iterations for which it pays to enter a vector loop.
const MIN_TRIPS: usize = 16;
/// An iteration of the main loop has up to this many groups, as far as they stay within the cost.
const MAX_GROUPS: usize = 4;
const MAX_COST: usize = 96;
/// If the main loop does this many iterations at a time, a loop of single groups takes over most of what it leaves.
const LONG_ROUND: usize = 32;
/// What the counter's addition, test and branch cost. An unrolled loop hardly pays it.
const LOOP_COST: usize = 3;
/// What a scalar polynomial loses by waiting for its multiplication in each iteration.
const POLYNOMIAL_COST: usize = 4;

pub fn vectorize(graph: &mut Graph) -> bool {
    let mut changed = false;
    if features::has_vectors() {
        for found in &Cfg::analyze(graph).loops {
            changed |= vectorize_loop(graph, found).is_some();
        }
    }
    if changed {
        memory::rebuild(graph);
    }
    changed
}

fn vectorize_loop(graph: &mut Graph, found: &Loop) -> Option<()> {
    let trips = Some(trip_count(graph, found) as usize).filter(|&trips| trips >= MIN_TRIPS)?;
    let plan = Plan::of(graph, found, simple_loop(graph, found)?)?;
    let stages = choose_stages(graph, found, &plan, trips.saturating_mul(plan.copies))?;
    let mut front = Preheader::of(graph, found)?;
    let (may_run, mut preheader) = (may_run(&mut front, found, &plan), front.block);
    for groups in stages {
        // Only a loop whose test is far from its counter is refused here, and the tests above are then unused.
        let Some(exit) = add_loop(graph, found, &plan, groups, may_run, preheader) else { break };
        preheader = exit;
    }
    Some(())
}

/// The loops to put in front of one that usually takes `trips` elements of each stream, by their numbers of groups. None
/// if vectors gain nothing.
fn choose_stages<'c>(graph: &mut Graph<'c>, found: &Loop, plan: &Plan<'c>, trips: usize) -> Option<Vec<usize>> {
    let count = VECTOR_BYTES / plan.smallest;
    (trips >= 2 * count).then_some(())?;
    let has_polynomial = plan.reductions.iter().any(Reduction::is_polynomial);
    let widest = plan.streams.iter().map(|(stream, _)| stream.size()).fold(plan.smallest, usize::max);
    // A polynomial has a weight for each iteration, and more than these would not stay in registers.
    let most_rounds = if has_polynomial { LONG_ROUND.min(trips / 2) } else { trips / 2 };
    let mut groups = 1 << (MAX_GROUPS * plan.smallest / widest).min(most_rounds / count).max(1).ilog2();

    let scalar_cost: usize = found.nodes(graph).map(|value| cost::of_scalar_node(graph, value)).sum();
    let scalar_cost =
        scalar_cost.saturating_sub(LOOP_COST) / plan.copies + if has_polynomial { POLYNOMIAL_COST } else { 0 };
    let mut trial = Lanes::new(graph, plan, None, plan.counted.counter);
    let addresses = vec![[Value::NULL, Value::ZERO]; plan.streams.len()];
    let accumulators: Vec<Value> = plan.reductions.iter().map(|reduction| reduction.phi).collect();
    write_groups(&mut trial, plan, groups, &addresses, &accumulators)?;
    let group_cost = trial.cost.div_ceil(groups);
    // Processors run fewer vector instructions at a time than scalar ones.
    (4 * group_cost <= 3 * scalar_cost * count).then_some(())?;
    while groups > 1 && groups * group_cost > MAX_COST {
        groups /= 2;
    }
    (groups * count >= plan.copies).then_some(())?;

    Some(if groups > 1 && groups * count >= LONG_ROUND { vec![groups, 1] } else { vec![groups] })
}

/// Emits the test of all that the vector code takes for granted.
fn may_run<'c>(front: &mut Inserter<'_, 'c>, found: &Loop, plan: &Plan<'c>) -> Value {
    let streams: Vec<Stream> = plan.streams.iter().map(|&(stream, _)| stream).collect();
    let count = VECTOR_BYTES / plan.smallest;
    let mut conditions = streams::independence(front, found, &plan.counted, &streams, count, plan.is_descending);
    for &(value, range) in &plan.terms.assumptions {
        let (low, span) = (front.graph.int(range.low as i32), front.graph.int((range.high - range.low) as i32));
        let above_low = front.binary(Binary::Sub, value, low);
        conditions.push(front.compare(Condition::BelowEq, above_low, span));
    }
    conditions.into_iter().reduce(|all, one| front.binary(Binary::And, all, one)).unwrap_or(Value::ONE)
}

/// Writes one iteration of a vector loop, and returns the next values of the accumulators. Each stream has an address:
/// its base, and the lowest index of all groups.
fn write_groups<'c>(
    lanes: &mut Lanes<'_, 'c>,
    plan: &Plan<'c>,
    groups: usize,
    addresses: &[[Value; 2]],
    accumulators: &[Value],
) -> Option<Vec<Value>> {
    let rounds = groups * lanes.count();
    let mut gatherings: Vec<Gathering> = plan.reductions.iter().map(|&it| Gathering::new(it, rounds)).collect();
    for group in 0..groups {
        let groups_below = if plan.is_descending { groups - 1 - group } else { group };
        for (&(stream, stored), &[base, index]) in plan.streams.iter().zip(addresses) {
            let first = stream.access.offset as usize + groups_below * lanes.count() * stream.size();
            let access = |part: usize| Access { offset: (first + part * VECTOR_BYTES) as u32, ..stream.access };
            if let Some(stored) = stored {
                for (part, value) in lanes.value(stored, stream.size())?.into_iter().enumerate() {
                    lanes.write(Node {
                        vector: true,
                        ..Node::new(Op::Store(access(part)), None, &[base, index, value])
                    });
                }
            } else {
                let parts = 0..lanes.parts_at(stream.size());
                let parts: Parts =
                    parts.map(|part| lanes.write(Node::vector(Op::Load(access(part)), &[base, index]))).collect();
                lanes.loaded.insert(stream.node, parts);
            }
        }
        gatherings.iter_mut().try_for_each(|gathering| gathering.add_group(lanes))?;
        lanes.next_group();
    }
    accumulators.iter().for_each(|&accumulator| lanes.mark_varying(accumulator));
    Some(gatherings.into_iter().zip(accumulators).map(|(gathering, &it)| gathering.finish(lanes, it)).collect())
}

/// Puts a loop between `preheader` and the original loop. Returns its exit, which is the new preheader of the original.
fn add_loop<'c>(
    graph: &mut Graph<'c>,
    found: &Loop,
    plan: &Plan<'c>,
    groups: usize,
    may_run: Value,
    preheader: Block,
) -> Option<Block> {
    let elements = groups * VECTOR_BYTES / plan.smallest;
    let rounds = elements / plan.copies;
    let front = FrontLoop::after(graph, preheader, found, &plan.counted, rounds, may_run)?;
    let counter = Copies(front.phis.iter().copied().collect()).of(plan.counted.counter);
    let counter_plus = |graph: &mut Graph, steps: usize| {
        if steps == 0 {
            return counter;
        }
        let distance = graph.int(steps as i32 * plan.step as i32);
        graph.append(front.body, Node::new(Op::Binary(Binary::Add), Some(Kind::Int), &[counter, distance]))
    };
    let (first, last_counter) = (copy_scalars(graph, &front, plan, counter), counter_plus(graph, rounds - 1));
    let mut last = copy_scalars(graph, &front, plan, last_counter);
    let mut addresses = Vec::new();
    for (stream, _) in &plan.streams {
        let [base, index] = [0, 1].map(|place| graph[stream.node].arguments[place]);
        let mut ends = [first.of(index), last.of(graph[stream.last_node].arguments[1])];
        if plan.is_descending {
            ends.reverse();
        }
        let span = Node::new(Op::Lanes(elements as u32 - 1), Some(Kind::Int), &ends);
        let index = if stream.access.is_element() { graph.append(front.body, span) } else { ends[0] };
        addresses.push([first.of(base), index]);
    }
    let places = Places { preheader, body: front.body };
    let mut lanes = Lanes::new(graph, plan, Some(places), counter);
    let accumulators = add_accumulators(&mut lanes, &front, plan);
    let next = write_groups(&mut lanes, plan, groups, &addresses, &accumulators).expect("the trial has succeeded");
    let entry = graph.edge_index(front.exit, found.header);
    for ((reduction, accumulator), next) in plan.reductions.iter().zip(accumulators).zip(next) {
        let Reduction { phi, kind, combiner, .. } = *reduction;
        graph[accumulator].arguments.push(next);
        last.0.insert(reduction.next, graph.add(Node::new(Op::VirtualReduce(combiner), Some(kind), &[next])));
        let reduce = Op::Vector(VectorOp::Reduce(combiner), kind.basic_type());
        graph[phi].arguments[entry] = graph.append(front.exit, Node::new(reduce, Some(kind), &[accumulator]));
    }
    let stepped = counter_plus(graph, rounds);
    let next: Vec<Value> = front.phis.iter().map(|&(_, copy)| if copy == counter { stepped } else { copy }).collect();
    let (latch, exit, poll) = (front.body, front.exit, poll_of(graph, found).map(|poll| last.translate(graph, poll)));
    front.close(graph, latch, &next, poll);
    Some(exit)
}

/// Copies the scalar nodes for the iteration with this `counter`. Only those that a proof or a state needs will stay.
fn copy_scalars(graph: &mut Graph, front: &FrontLoop, plan: &Plan, counter: Value) -> Copies {
    let mut copies = Copies(HashMap::from([(plan.counted.counter, counter)]));
    plan.scalars.iter().for_each(|&value| front.copy(graph, &mut copies, value, front.body));
    copies
}

/// A phi for each reduction, as yet without the input that comes around the loop.
fn add_accumulators(lanes: &mut Lanes, front: &FrontLoop, plan: &Plan) -> Vec<Value> {
    let (carried, mut accumulators) = (Copies(front.phis.iter().copied().collect()), Vec::new());
    for reduction in &plan.reductions {
        let start = lanes.graph()[carried.of(reduction.phi)].arguments[0];
        let first = reduction.first_accumulator(lanes, start);
        accumulators.push(lanes.graph().add_merging(front.header, Node::vector(Op::Phi(RefType::ANY), &[first])));
    }
    accumulators
}
