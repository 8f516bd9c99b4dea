//! Decides whether a loop has the form that can be vectorised, and sorts its nodes.

use hashbrown::HashSet;

use super::copies::{self, Work};
use super::reductions::Reduction;
use super::streams::Stream;
use super::terms::{Reader, Terms};
use crate::code::Kind;
use crate::jit::ir::{Graph, Loop, Op, Value};
use crate::jit::opt::counted::Counted;
use crate::jit::opt::front_loop::poll_of;

/// The most nodes and accesses in a loop. Each pair of accesses may take a test.
const MAX_SIZE: usize = 200;
const MAX_STREAMS: usize = 24;
/// The longest step of the counter: that of an offset in bytes which goes through `long`s.
const MAX_STEP: i64 = 8;

pub struct Plan<'c> {
    pub counted: Counted,
    pub step: i64,
    /// Whether the streams go towards lower addresses.
    pub is_descending: bool,
    /// How many elements of each stream an iteration takes. It is one unless the body has several [`copies`].
    pub copies: usize,
    pub terms: Terms<'c>,
    /// In the order of the program, each with what it stores.
    pub streams: Vec<Work<'c>>,
    pub reductions: Vec<Reduction>,
    /// The nodes that depend on nothing but the counter and invariants, in order. They work out and prove the indices.
    pub scalars: Vec<Value>,
    /// The size of the narrowest lanes.
    pub smallest: usize,
}

impl<'c> Plan<'c> {
    /// Whether the terms have vector forms is left for a trial to show.
    pub fn of(graph: &Graph<'c>, found: &Loop, counted: Counted) -> Option<Plan<'c>> {
        let step = counted.constant_step.filter(|step| step.abs() <= MAX_STEP)?;
        (graph.kind(counted.counter) == Kind::Int && found.nodes(graph).count() <= MAX_SIZE).then_some(())?;
        let phis = found.blocks.iter().flat_map(|&block| &graph[block].phis).copied();
        let phis: Vec<Value> = phis.filter(|&phi| graph[phi].op.is_phi() && phi != counted.counter).collect();
        // What has no scalar copy in the vector loop: values that become vectors, and what holds only under a branch.
        let mut lost: HashSet<Value> = phis.iter().copied().collect();
        let (mut streams, mut scalars, poll) = (Vec::new(), Vec::new(), poll_of(graph, found));
        for value in found.nodes(graph) {
            let (node, always_runs) = (&graph[value], found.always_runs(graph, graph[value].block));
            let is_derived = node.arguments.iter().any(|operand| lost.contains(operand));
            match node.op {
                _ if node.vector => return None,
                Op::Branch | Op::Jump => {}
                Op::Poll if Some(value) == poll => {}
                // An element that is proved to be in range may be read by iterations that would have skipped it.
                Op::Load(_) | Op::Store(_) => {
                    let stream = Stream::of(graph, found, counted.counter, value)?;
                    let is_proved = node.arguments[..2].iter().all(|operand| !lost.contains(operand));
                    (is_proved && (always_runs || (!stream.is_store && stream.access.is_element()))).then_some(())?;
                    streams.push(stream);
                    lost.insert(value);
                }
                Op::KeepAlive if !is_derived => scalars.push(value),
                op if !op.is_pure() && !op.is_lemma() => return None,
                op if is_derived || (op.is_lemma() && !always_runs) => _ = lost.insert(value),
                _ => scalars.push(value),
            }
        }

        let advance = streams.first().map_or(Some(1), |stream| stream.advance(step))?;
        let is_even = streams.iter().all(|stream| stream.advance(step) == Some(advance));
        (is_even && matches!(advance, -1 | 1 | 2 | 4 | 8)).then_some(())?;
        let (is_descending, copies) = (advance < 0, advance.unsigned_abs() as usize);

        let mut reader = Reader { graph, found, counter: counted.counter, terms: Terms::default() };
        let variables = phis.into_iter().filter(|&phi| graph[phi].block == found.header);
        let reductions: Vec<Reduction> =
            variables.map(|phi| Reduction::find(&mut reader, phi)).collect::<Option<_>>()?;
        let has_work = !reductions.is_empty() || streams.iter().any(|stream| stream.is_store);
        // The poll's state needs scalars to deoptimise with. A `VirtualReduce` stands for the result of a reduction.
        let mut can_poll = true;
        let is_kept = |held: Value| !lost.contains(&held) || reductions.iter().any(|it| it.next == held);
        poll.inspect(|&poll| graph.for_each_in_state(poll, &mut |held| can_poll &= is_kept(held)));
        (has_work && can_poll && streams.len() <= MAX_STREAMS * copies).then_some(())?;

        let stored =
            |stream: Stream<'c>| (stream, stream.is_store.then(|| reader.term(graph[stream.node].arguments[2])));
        let mut streams: Vec<Work> = streams.into_iter().map(stored).collect();
        if copies > 1 {
            streams = copies::first_of(graph, &reader.terms, &streams, copies).filter(|_| reductions.is_empty())?;
        }
        let smallest = streams.iter().fold(reader.terms.smallest_kind(), |size, (stream, _)| size.min(stream.size()));
        Some(Plan { counted, step, is_descending, copies, terms: reader.terms, streams, reductions, scalars, smallest })
    }
}
