//! Decides where each reference is when objects can move.
//!
//! A reference that is live across a call has a home in the frame: it is stored there once, where it is defined, and
//! loaded again when it is next used after a call. All others stay in registers, and are stored and reloaded only on
//! the slow paths of polls and allocations.

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::code::Kind;
use crate::code::compiled::Slot;
use crate::jit::ir::{Block, Cfg, Graph, Value};

/// A set of references, by their numbers.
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

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            let rest = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            rest.take_while(|&word| word != 0).map(move |word| index * 64 + word.trailing_zeros() as usize)
        })
    }
}

pub struct References {
    /// The references that are not constants, by number.
    pub values: Vec<Value>,
    numbers: Vec<u32>,
    pub live_in: Vec<Set>,
    /// For each safepoint, the references that it must keep up to date.
    pub live_across: HashMap<Value, Set>,
    pub homes: Vec<Option<Slot>>,
    pub home_count: u16,
}

impl References {
    /// None if the frame would need more slots than can be named.
    pub fn analyze(graph: &Graph, cfg: &Cfg) -> Option<References> {
        let all = cfg.order.iter().flat_map(|&block| graph[block].phis.iter().chain(&graph[block].nodes)).copied();
        let values: Vec<Value> = all.filter(|&value| graph[value].kind == Some(Kind::Reference)).collect();
        let mut numbers = vec![u32::MAX; graph.nodes.len()];
        values.iter().zip(0..).for_each(|(value, number)| numbers[value.index()] = number);
        let (live_in, homes) = (vec![Set::default(); graph.blocks.len()], vec![None; values.len()]);
        let mut this = References { values, numbers, live_in, live_across: HashMap::new(), homes, home_count: 0 };

        // Each block is read once. After that, what is live out of it and not defined in it is live into it.
        for &block in cfg.order.iter().rev() {
            this.live_in[block.index()] = this.walk(graph, block, |_, _| {});
        }
        while cfg.order.iter().rev().fold(false, |grew, &block| {
            let mut through = this.live_out(graph, block);
            let own: SmallVec<[usize; 8]> =
                through.iter().filter(|&number| graph[this.values[number]].block == block).collect();
            own.into_iter().for_each(|number| through.remove(number));
            this.live_in[block.index()].unite(&through) | grew
        }) {}

        let (mut live_across, mut spans) = (HashMap::new(), vec![(usize::MAX, 0); this.values.len()]);
        let (mut homed, mut time) = (Set::default(), 0);
        for &block in &cfg.order {
            let mut touch =
                |number: usize, time: usize| spans[number] = (spans[number].0.min(time), spans[number].1.max(time));
            let end = time + graph[block].nodes.len() + 1;
            let phis = graph[block].phis.iter().filter_map(|&phi| this.number(phi));
            this.live_in[block.index()].iter().chain(phis).for_each(|number| touch(number, time));
            let mut now = end;
            this.walk(graph, block, |value, live| {
                now -= 1;
                live.iter().chain(this.number(value)).for_each(|number| touch(number, now));
                if graph[value].op.is_call() {
                    homed.unite(live);
                }
                if graph[value].op.is_safepoint() {
                    live_across.insert(value, live.clone());
                }
            });
            time = end;
        }
        this.live_across = live_across;

        // Homes are shared between references whose spans in the block order do not meet.
        let mut busy_until: Vec<usize> = Vec::new();
        let mut numbers: Vec<usize> = homed.iter().collect();
        numbers.sort_unstable_by_key(|&number| spans[number].0);
        for number in numbers {
            let slot = busy_until.iter().position(|&end| end + 1 < spans[number].0).unwrap_or(busy_until.len());
            busy_until.resize(busy_until.len().max(slot + 1), 0);
            busy_until[slot] = spans[number].1;
            this.homes[number] = Some(Slot(u16::try_from(slot).ok()?));
        }
        this.home_count = u16::try_from(busy_until.len()).ok()?;
        Some(this)
    }

    pub fn number(&self, value: Value) -> Option<usize> {
        self.numbers.get(value.index()).filter(|&&number| number != u32::MAX).map(|&number| number as usize)
    }

    pub fn home(&self, value: Value) -> Option<Slot> {
        self.homes[self.number(value)?]
    }

    fn live_out(&self, graph: &Graph, block: Block) -> Set {
        let mut live = Set::default();
        for &next in &graph[block].successors {
            live.unite(&self.live_in[next.index()]);
            let inputs = graph[next].phis.iter().map(|&phi| graph[phi].arguments[graph.edge_index(block, next)]);
            inputs.filter_map(|input| self.number(input)).for_each(|number| live.insert(number));
        }
        live
    }

    /// Goes through a block from its end, reporting what is live across each node. Returns what is live into it.
    fn walk(&self, graph: &Graph, block: Block, mut report: impl FnMut(Value, &Set)) -> Set {
        let mut live = self.live_out(graph, block);
        for &value in graph[block].nodes.iter().rev() {
            let add_uses = |live: &mut Set| {
                graph.for_each_use(value, &mut |used| self.number(used).into_iter().for_each(|it| live.insert(it)))
            };
            self.number(value).into_iter().for_each(|number| live.remove(number));
            // A node with a state may exit after its slow path.
            let has_state = graph[value].state.is_some();
            if has_state {
                add_uses(&mut live);
            }
            report(value, &live);
            if !has_state {
                add_uses(&mut live);
            }
        }
        graph[block].phis.iter().filter_map(|&phi| self.number(phi)).for_each(|number| live.remove(number));
        live
    }
}
