//! Decides what the runtime can find in a frame while it is stopped: references for the collector, and the values of
//! frame states for deoptimisation.
//!
//! A value that is live across a call has a *home* in the frame. It is stored there before the first such call, and loaded
//! again when it is next used after one. So the register allocator has nothing to save at a call, and a call needs no code
//! for the case that it returns to find its caller's assumptions broken. All other references stay in registers, and are
//! stored and reloaded only on the slow paths of polls and allocations. Vectors have no homes.
//!
//! A reference that a loop seldom uses gets a home too. Otherwise the slow path of the loop's poll would give it a new
//! value in each iteration, which the register allocator then moves about on the fast path.
//!
//! The store is made where the value is defined, or at the start of its [store points](super::store_points). In the latter
//! case the home is valid only in the blocks that those dominate, and the value is loaded on each edge that leaves them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::store_points::{CallBlocks, StorePoints};
use crate::code::Kind;
use crate::code::compiled::Slot;
use crate::jit::ir::{Block, Cfg, Graph, Loop, Node, Op, Value};
use crate::jit::leaf::Leaf;

/// The share of a loop's iterations up to which a use does not keep a value in a register.
pub const SELDOM: f32 = 0.1;
/// How many iterations for each entry make it worth storing what a loop does not use.
const LEAST_TRIPS: f32 = 3.0;

/// A set of tracked values, by their numbers.
#[derive(Clone, Default, PartialEq)]
pub struct Set(SmallVec<[u64; 2]>);

impl Set {
    pub fn contains(&self, number: usize) -> bool {
        self.0.get(number / 64).is_some_and(|word| word >> (number % 64) & 1 != 0)
    }

    pub fn insert(&mut self, number: usize) {
        self.0.resize(self.0.len().max(number / 64 + 1), 0);
        self.0[number / 64] |= 1 << (number % 64);
    }

    fn remove(&mut self, number: usize) {
        self.0.get_mut(number / 64).into_iter().for_each(|word| *word &= !(1 << (number % 64)));
    }

    /// Tells whether the set grew.
    fn unite(&mut self, other: &Set) -> bool {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0
            .iter_mut()
            .zip(&other.0)
            .fold(false, |grew, (ours, theirs)| (std::mem::replace(ours, *ours | theirs) != *ours) | grew)
    }

    pub fn intersect(&mut self, other: &Set) {
        self.0.truncate(other.0.len());
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours &= theirs);
    }

    /// The members below `end`.
    fn below(&self, end: usize) -> Set {
        let mut words = SmallVec::<[u64; 2]>::from_slice(&self.0[..self.0.len().min(end.div_ceil(64))]);
        words.get_mut(end / 64).into_iter().for_each(|word| *word &= (1 << (end % 64)) - 1);
        Set(words)
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            let rest = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            rest.take_while(|&word| word != 0).map(move |word| index * 64 + word.trailing_zeros() as usize)
        })
    }
}

/// The first and the last moment at which a value is live, counted in nodes along the order of the blocks.
type Span = (usize, usize);

pub struct Homes {
    /// The tracked values by number: the references that are not constants, and then the numbers that may need a home.
    pub values: Vec<Value>,
    reference_count: usize,
    numbers: Vec<u32>,
    /// For each node, whether it is computed only where it is used.
    pub deferred: Vec<bool>,
    pub live_in: Vec<Set>,
    /// For each safepoint, the references that it must keep up to date.
    pub live_across: HashMap<Value, Set>,
    /// All that is in one of those sets.
    live_at_safepoints: Set,
    pub slots: Vec<Option<Slot>>,
    pub slot_count: u16,
    store_points: Vec<StorePoints>,
    /// The values that have store points.
    stored_late: Set,
    /// For each reference and each number with a home, which of Cranelift's variables holds it. Each of those costs memory
    /// for every block.
    pub variables: Vec<Option<usize>>,
    pub variable_kinds: Vec<Kind>,
}

/// Reports a value that lowering uses, or what it uses in place of one that is deferred.
fn report_computed(graph: &Graph, deferred: &[bool], value: Value, report: &mut impl FnMut(Value)) {
    if deferred[value.index()] {
        graph[value].arguments.iter().for_each(|&operand| report_computed(graph, deferred, operand, report));
    } else {
        report(value);
    }
}

/// Reports the values that lowering reads for a node's work.
fn for_each_input(graph: &Graph, deferred: &[bool], value: Value, report: &mut impl FnMut(Value)) {
    if deferred[value.index()] {
        return;
    }
    graph.for_each_operand(value, &mut |used| report_computed(graph, deferred, used, report));
    match graph[value].op {
        // A constant in an index may become part of the address.
        Op::Load(access) | Op::Store(access) if access.as_field().is_none() => {
            report(graph.split_offset(graph[value].arguments[1]).0)
        }
        // A copy into a new array may need its size.
        Op::Leaf(Leaf::CloneElements | Leaf::MoveBytes) if graph[graph[value].arguments[2]].op == Op::NewArray => {
            graph[graph[value].arguments[2]].arguments.iter().for_each(|&operand| report(operand))
        }
        _ => {}
    }
}

/// The numbers that are used after a call or in another block. No other can be live across a call.
fn lasting_numbers(graph: &Graph, cfg: &Cfg, deferred: &[bool]) -> Vec<Value> {
    if !graph.placed().any(|value| graph[value].op.is_call()) {
        return Vec::new();
    }
    // A stretch is a part of a block that has no call.
    let (mut stretch, mut stretches, mut lasts) = (0, vec![0; graph.nodes.len()], vec![false; graph.nodes.len()]);
    for &block in &cfg.order {
        stretch += 1;
        for &phi in &graph[block].phis {
            stretches[phi.index()] = stretch;
            graph[phi].arguments.iter().for_each(|input| lasts[input.index()] = true);
        }
        for &value in &graph[block].nodes {
            let mut note = |used: Value, stretch: u32| lasts[used.index()] |= stretches[used.index()] != stretch;
            for_each_input(graph, deferred, value, &mut |used| note(used, stretch));
            stretch += u32::from(graph[value].op.is_call());
            graph.for_each_in_state(value, &mut |held| {
                report_computed(graph, deferred, held, &mut |it| note(it, stretch))
            });
            stretches[value.index()] = stretch;
        }
    }
    let is_number =
        |node: &Node| node.kind.is_some_and(|kind| kind != Kind::Reference) && !node.vector && !node.op.is_type_test();
    graph.placed().filter(|&value| lasts[value.index()] && is_number(&graph[value])).collect()
}

/// Assigns a numbered place to each of `members`, by linear scan. Values whose live ranges do not overlap share a
/// place. Returns the number of places.
fn share(members: impl Iterator<Item = usize>, spans: &[Span], mut assign: impl FnMut(usize, usize)) -> usize {
    let mut members: Vec<usize> = members.collect();
    members.sort_unstable_by_key(|&number| spans[number].0);
    let mut busy_until: BinaryHeap<Reverse<(usize, usize)>> = BinaryHeap::new();
    for number in members {
        let is_free = busy_until.peek().is_some_and(|&Reverse((end, _))| end + 1 < spans[number].0);
        let free = is_free.then(|| busy_until.pop()).flatten();
        let place = free.map_or(busy_until.len(), |Reverse((_, place))| place);
        busy_until.push(Reverse((spans[number].1, place)));
        assign(number, place);
    }
    busy_until.len()
}

impl Homes {
    /// None if the frame would need more slots than can be named.
    pub fn analyze(graph: &Graph, cfg: &Cfg) -> Option<Homes> {
        let mut values: Vec<Value> =
            graph.placed().filter(|&value| graph[value].kind == Some(Kind::Reference)).collect();
        let reference_count = values.len();
        let deferred = super::deferred::find(graph, cfg);
        values.extend(lasting_numbers(graph, cfg, &deferred));
        let mut numbers = vec![u32::MAX; graph.nodes.len()];
        values.iter().zip(0..).for_each(|(value, number)| numbers[value.index()] = number);
        let mut homes = Homes {
            reference_count,
            numbers,
            deferred,
            live_in: vec![Set::default(); graph.blocks.len()],
            live_across: HashMap::new(),
            live_at_safepoints: Set::default(),
            slots: vec![None; values.len()],
            slot_count: 0,
            store_points: vec![StorePoints::new(); values.len()],
            stored_late: Set::default(),
            variables: vec![None; values.len()],
            variable_kinds: Vec::new(),
            values,
        };

        homes.find_live_in(graph, cfg);
        let (spans, homed) = homes.find_spans(graph, cfg);
        let slot_count = share(homed.iter(), &spans, |number, slot| homes.slots[number] = Some(Slot(slot as u16)));
        homes.slot_count = u16::try_from(slot_count).ok()?;
        for kind in [Kind::Reference, Kind::Int, Kind::Long, Kind::Float, Kind::Double] {
            let members = (0..homes.values.len()).filter(|&number| {
                graph.kind(homes.values[number]) == kind && (number < reference_count || homed.contains(number))
            });
            let first = homes.variable_kinds.len();
            let count = share(members, &spans, |number, place| homes.variables[number] = Some(first + place));
            homes.variable_kinds.resize(first + count, kind);
        }
        Some(homes)
    }

    fn find_live_in(&mut self, graph: &Graph, cfg: &Cfg) {
        // Each block is read once. After that, what is live out of it and not defined in it is live into it.
        for &block in cfg.order.iter().rev() {
            self.live_in[block.index()] = self.walk(graph, block, |_, _| {});
        }
        let mut grew = cfg.order.iter().any(|&block| cfg.is_header(graph, block));
        while std::mem::take(&mut grew) {
            for &block in cfg.order.iter().rev() {
                let mut through = self.live_out(graph, block);
                let own: SmallVec<[usize; 8]> =
                    through.iter().filter(|&it| graph[self.values[it]].block == block).collect();
                own.into_iter().for_each(|number| through.remove(number));
                grew |= self.live_in[block.index()].unite(&through);
            }
        }
    }

    /// Also fills `live_across` and chooses the store points, and returns what is live across some call.
    fn find_spans(&mut self, graph: &Graph, cfg: &Cfg) -> (Vec<Span>, Set) {
        let (mut live_across, mut spans) = (HashMap::new(), vec![(usize::MAX, 0); self.values.len()]);
        let mut touch =
            |number: usize, time: usize| spans[number] = (spans[number].0.min(time), spans[number].1.max(time));
        let (mut homed, mut start) = (Set::default(), 0);
        let mut call_blocks = vec![CallBlocks::default(); self.values.len()];
        for &block in &cfg.order {
            let end = start + graph[block].nodes.len() + 1;
            let phis = graph[block].phis.iter().filter_map(|&phi| self.tracked(phi));
            self.live_in[block.index()].iter().chain(phis).for_each(|number| touch(number, start));
            let (mut now, mut across_calls) = (end, Set::default());
            self.walk(graph, block, |value, live| {
                now -= 1;
                live.iter().chain(self.tracked(value)).for_each(|number| touch(number, now));
                if graph[value].op.is_call() {
                    across_calls.unite(live);
                }
                if graph[value].op.is_safepoint() {
                    live_across.insert(value, live.below(self.reference_count));
                }
            });
            // A home that is valid at the end of the block in front of a loop is so throughout the loop.
            let entered = graph[block].successors.first().and_then(|&next| cfg.loop_at(next));
            if let Some(found) = entered.filter(|found| found.preheader == Some(block)) {
                across_calls.unite(&self.idle_in(graph, found));
            }
            across_calls.iter().for_each(|number| call_blocks[number].add(graph, block));
            homed.unite(&across_calls);
            start = end;
        }
        for number in homed.iter() {
            self.store_points[number] = call_blocks[number].store_points(graph, graph[self.values[number]].block);
            if !self.store_points[number].is_empty() {
                self.stored_late.insert(number);
            }
        }
        live_across.values().for_each(|live| _ = self.live_at_safepoints.unite(live));
        self.live_across = live_across;
        (spans, homed)
    }

    /// The references that are live across the safepoints of a hot innermost loop, and that it seldom uses.
    fn idle_in(&self, graph: &Graph, found: &Loop) -> Set {
        let (frequency, mut idle) = (graph[found.header].frequency, Set::default());
        let is_hot = found.preheader.is_some_and(|front| frequency > LEAST_TRIPS * graph[front].frequency);
        if !found.is_innermost || !is_hot || !found.nodes(graph).any(|value| graph[value].op.is_safepoint()) {
            return idle;
        }
        idle = self.live_in[found.header.index()].below(self.reference_count);
        for value in found.nodes(graph).filter(|&value| graph[graph[value].block].frequency > SELDOM * frequency) {
            graph.for_each_operand(value, &mut |used| self.tracked(used).into_iter().for_each(|it| idle.remove(it)));
        }
        idle
    }

    pub fn tracked(&self, value: Value) -> Option<usize> {
        Some(self.numbers[value.index()] as usize).filter(|&number| number < self.values.len())
    }

    /// The number of a reference that is not a constant.
    pub fn reference(&self, value: Value) -> Option<usize> {
        self.tracked(value).filter(|&number| number < self.reference_count)
    }

    pub fn is_live_at_safepoint(&self, reference: Value) -> bool {
        self.reference(reference).is_some_and(|number| self.live_at_safepoints.contains(number))
    }

    /// Whether a value's home is written after its definition.
    pub fn is_stored_late(&self, number: usize) -> bool {
        self.stored_late.contains(number)
    }

    /// The value's home, if that is valid in `block`.
    pub fn home_in(&self, graph: &Graph, number: usize, block: Block) -> Option<Slot> {
        let points = &self.store_points[number];
        self.slots[number].filter(|_| points.is_empty() || points.iter().any(|&point| graph.dominates(point, block)))
    }

    fn live_and_stored_late(&self, block: Block) -> Set {
        let mut live = self.stored_late.clone();
        live.intersect(&self.live_in[block.index()]);
        live
    }

    /// What is to be stored at the start of a block.
    pub fn stored_by(&self, block: Block) -> SmallVec<[usize; 8]> {
        self.live_and_stored_late(block).iter().filter(|&number| self.store_points[number].contains(&block)).collect()
    }

    /// What must come into a block in a register, since its home may not have been written on the way.
    pub fn unstored_before(&self, graph: &Graph, block: Block) -> SmallVec<[usize; 8]> {
        let is_stored =
            |number| graph[block].dominator.and_then(|before| self.home_in(graph, number, before)).is_some();
        self.live_and_stored_late(block).iter().filter(|&number| !is_stored(number)).collect()
    }

    pub fn home(&self, value: Value) -> Option<Slot> {
        self.slots[self.tracked(value)?]
    }

    fn live_out(&self, graph: &Graph, block: Block) -> Set {
        let mut live = Set::default();
        for &next in &graph[block].successors {
            live.unite(&self.live_in[next.index()]);
            let edge = graph.edge_index(block, next);
            let inputs = graph[next].phis.iter().map(|&phi| graph[phi].arguments[edge]);
            inputs.filter_map(|input| self.tracked(input)).for_each(|number| live.insert(number));
        }
        live
    }

    /// Goes through a block from its end, reporting what is live across each node. Returns what is live into it.
    fn walk(&self, graph: &Graph, block: Block, mut report: impl FnMut(Value, &Set)) -> Set {
        let mut live = self.live_out(graph, block);
        for &value in graph[block].nodes.iter().rev() {
            self.tracked(value).into_iter().for_each(|number| live.remove(number));
            let revive = |live: &mut Set, used: Value| self.tracked(used).into_iter().for_each(|it| live.insert(it));
            graph.for_each_in_state(value, &mut |held| {
                report_computed(graph, &self.deferred, held, &mut |used| revive(&mut live, used))
            });
            report(value, &live);
            for_each_input(graph, &self.deferred, value, &mut |used| revive(&mut live, used));
        }
        graph[block].phis.iter().filter_map(|&phi| self.tracked(phi)).for_each(|number| live.remove(number));
        live
    }
}
