//! Range-check elimination: replaces the bounds checks of a counted loop by checks of the first and the last index
//! in front of it.
//!
//! ```text
//! b0: LoopEntry [state]                      b0: v3: Int = Spans(Lt,0,Below,1,1) 0, 1, n, 0, length
//!                                                v4 = Guard(Deoptimize(RANGE)) v3 [state]
//! b2: # for (i = 0; i < n; i++)          =>  b2: v5 = Taken
//!     v1: Int = Compare(Below) j, length         v6 = Counts(Lt,0) i, 0, 1, n
//!     v2 = Guard(Raise(Index)) v1                v2 = Holds(Below) j, length, v4, v6, v5
//! ```
//!
//! Here `j` is `i + 1`. An index that is linear in the counter is monotonic as long as nothing overflows, so it is
//! within an interval in every iteration if it is in the first and the last. `Spans` tests that in `long`s, where
//! nothing does. The guard becomes a lemma that shows the same, and so what cited it stays proved.

use super::counted::{Counted, Linear};
use super::preheader::{Inserter, Preheader};
use crate::code::profile::Speculations;
use crate::code::{Binary, Condition, Kind, Unary};
use crate::jit::ir::{Cfg, Graph, Loop, LoopTest, Node, Op, Proof, Span, Value};
use crate::jit::vm::Vm;

/// A guard that `index span.condition bound`.
struct Check {
    guard: Value,
    index: Value,
    span: Span,
    invariant: Value,
    bound: Value,
}

pub fn predicate<'c>(graph: &mut Graph<'c>, vm: &Vm<'c>) -> bool {
    let mut changed = false;
    for found in &Cfg::analyze(graph).loops {
        let Some(counted) = Counted::find(graph, found) else { continue };
        let checks: Vec<Check> =
            found.nodes(graph).filter_map(|value| as_check(graph, found, &counted, value)).collect();
        let front =
            Preheader::of(graph, found).filter(|front| !checks.is_empty() && front.may_guard(vm, Speculations::RANGE));
        let Some(mut front) = front else { continue };

        let passed = front.graph.cite(Proof::Edge(counted.body));
        let counts = front.graph.add(Node { block: counted.body, ..counted.lemma() });
        front.graph[counted.body].nodes.insert(1, counts);
        for Check { guard, index, span, invariant, bound } in checks {
            let operands = [counted.start, counted.step, counted.limit, invariant, bound];
            let spans = front.add(Op::Spans(counted.test, span), Kind::Int, &operands);
            let guarded = front.guard(spans, Speculations::RANGE);
            let lemma = Node::new(Op::Holds(span.condition), None, &[index, bound, guarded, counts, passed]);
            front.graph[guard] = Node { block: front.graph[guard].block, ..lemma };
        }
        changed = true;
    }
    changed
}

fn as_check(graph: &Graph, found: &Loop, counted: &Counted, guard: Value) -> Option<Check> {
    let Node { op: Op::Guard(_), block, ref arguments, .. } = graph[guard] else { return None };
    let test = &graph[arguments[0]];
    let (Op::Compare(condition), &[index, bound]) = (test.op, &test.arguments[..]) else { return None };
    let is_interval =
        matches!(condition, Condition::Below | Condition::Lt | Condition::Le | Condition::Ge | Condition::Gt);
    let is_in_every_round = graph.dominates(counted.body, block) && found.always_runs(graph, block);
    (is_interval && is_in_every_round && graph.kind(bound) == Kind::Int && found.is_invariant(graph, bound))
        .then_some(())?;
    let Linear { scale, invariant, offset } = Linear::of(graph, found, counted.counter, index)?;
    Some(Check { guard, index, span: Span { scale: scale as i32, offset: offset as i32, condition }, invariant, bound })
}

/// The values that the counter of a loop goes through, worked out in front of it.
pub struct Extent {
    /// As `long`s.
    pub first: Value,
    pub last: Value,
    /// Whether the loop has no iteration.
    pub is_skipped: Value,
    /// Whether the counter goes from the first to the last without overflowing.
    pub is_monotonic: Value,
}

impl Extent {
    pub fn of(end: &mut Inserter, test: LoopTest, [start, step, limit]: [Value; 3]) -> Extent {
        let (direction, onwards) = if test.is_ascending() { (1, Condition::Gt) } else { (-1, Condition::Lt) };
        let first = end.widen(start, 0);
        let mut last = end.widen(limit, -i64::from(test.offset) - if test.is_inclusive() { 0 } else { direction });
        let is_skipped = end.compare(onwards, first, last);

        let mut is_monotonic = Value::ONE;
        let (wraps, step_size) = (!test.never_wraps(end.graph.integer(step)), end.graph.integer(step).map(i64::abs));
        if wraps {
            let step = end.widen(step, 0);
            is_monotonic = steps_safely(end, test, step, last);
            if step_size.is_some_and(|size| size > 1) {
                let distance = end.binary(Binary::Sub, last, first);
                let excess = end.binary(Binary::Rem, distance, step);
                last = end.binary(Binary::Sub, last, excess);
            }
        }
        Extent { first, last, is_skipped, is_monotonic }
    }
}

/// The arithmetic that a `Spans` stands for.
pub fn spell_out(end: &mut Inserter, test: LoopTest, span: Span, operands: &[Value]) -> Value {
    let &[start, step, limit, invariant, bound] = operands else { unreachable!("`Spans` has five operands") };
    let Extent { first, last, is_skipped, is_monotonic } = Extent::of(end, test, [start, step, limit]);
    let ends = if test.is_ascending() == (span.scale >= 0) { [first, last] } else { [last, first] };
    let [lowest, highest] = ends.map(|counter| {
        let scale = end.graph.long(span.scale.into());
        let (scaled, rest) = (end.binary(Binary::Mul, counter, scale), end.widen(invariant, span.offset.into()));
        end.binary(Binary::Add, scaled, rest)
    });
    // The indices fit if neither margin is negative, which takes one test.
    let [least, most] = allowed(end, span.condition, bound);
    let (below, above) = (end.binary(Binary::Sub, lowest, least), end.binary(Binary::Sub, most, highest));
    let (signs, zero) = (end.binary(Binary::Or, below, above), end.graph.long(0));
    let is_safe = if is_monotonic == Value::ONE {
        // The distance that the counter goes is negative if the loop is skipped, and then it clears the sign.
        let [from, to] = if test.is_ascending() { [first, last] } else { [last, first] };
        let (distance, ones) = (end.binary(Binary::Sub, to, from), end.graph.long(-1));
        let unless_skipped = end.binary(Binary::Xor, distance, ones);
        let signs = end.binary(Binary::And, signs, unless_skipped);
        end.compare(Condition::Ge, signs, zero)
    } else {
        let fits = end.compare(Condition::Ge, signs, zero);
        let holds = end.binary(Binary::And, is_monotonic, fits);
        end.binary(Binary::Or, holds, is_skipped)
    };
    if test.offset == 0 {
        return is_safe;
    }
    // If the first test overflows, the loop runs though it looks skipped.
    let tested = end.widen(start, test.offset.into());
    let narrow = end.add(Op::Unary(Unary::To(Kind::Int)), Kind::Int, &[tested]);
    let wrapped = end.widen(narrow, 0);
    let starts_within = end.compare(Condition::Eq, tested, wrapped);
    end.binary(Binary::And, is_safe, starts_within)
}

/// Whether `step` goes towards the limit, and neither the counter nor the tested sum leaves the `int`s after `last`.
fn steps_safely(end: &mut Inserter, test: LoopTest, step: Value, last: Value) -> Value {
    let (onwards, within, room) = match test.is_ascending() {
        true => (Condition::Gt, Condition::Le, i32::MAX - test.offset.max(0)),
        false => (Condition::Lt, Condition::Ge, i32::MIN - test.offset.min(0)),
    };
    let (zero, room) = (end.graph.long(0), end.graph.long(room.into()));
    let after_last = end.binary(Binary::Add, last, step);
    let (is_onwards, ends_within) = (end.compare(onwards, step, zero), end.compare(within, after_last, room));
    end.binary(Binary::And, is_onwards, ends_within)
}

/// The ends of an interval of `int`s, as `long`s, in which `index condition bound` holds for each index.
fn allowed(end: &mut Inserter, condition: Condition, bound: Value) -> [Value; 2] {
    let [zero, least, most] = [0, i32::MIN, i32::MAX].map(|number| end.graph.long(number.into()));
    match condition {
        Condition::Below => [zero, end.widen(bound, -1)],
        Condition::Lt => [least, end.widen(bound, -1)],
        Condition::Le => [least, end.widen(bound, 0)],
        Condition::Gt => [end.widen(bound, 1), most],
        _ => [end.widen(bound, 0), most],
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::{Just, ProptestConfig, Strategy, prop_oneof, proptest};
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::{Condition, Graph, Inserter, Kind, LoopTest, Op, Span, Value, spell_out};
    use crate::code::compiled::PositionId;
    use crate::jit::ir::Block;

    fn evaluate(graph: &Graph, value: Value) -> u64 {
        let operands: Vec<u64> = graph[value].arguments.iter().map(|&it| evaluate(graph, it)).collect();
        let kind = || graph.kind(graph[value].arguments[0]);
        match graph[value].op {
            Op::Constant(bits) => bits,
            Op::Binary(op) => op.apply(kind(), operands[0], operands[1]).unwrap(),
            Op::Unary(op) => op.apply(kind(), operands[0]),
            Op::Compare(condition) => condition.holds(kind(), operands[0], operands[1]).into(),
            op => panic!("{op:?}"),
        }
    }

    /// Runs the loop. None if it is too long for that.
    fn passes_every_round(
        test: LoopTest,
        span: Span,
        [start, step, limit, invariant, bound]: [i32; 5],
    ) -> Option<bool> {
        let holds = |condition: Condition, left: i32, right: i32| condition.holds(Kind::Int, left as u64, right as u64);
        let mut counter = start;
        for _ in 0..200 {
            if !holds(test.condition, counter.wrapping_add(test.offset), limit) {
                return Some(true);
            }
            let index = counter.wrapping_mul(span.scale).wrapping_add(invariant).wrapping_add(span.offset);
            if !holds(span.condition, index, bound) {
                return Some(false);
            }
            counter = counter.wrapping_add(step);
        }
        None
    }

    fn edgy() -> impl Strategy<Value = i32> {
        (prop_oneof![Just(0), Just(i32::MIN)], -12..12)
            .prop_map(|(base, distance): (i32, i32)| base.wrapping_add(distance))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn a_span_that_holds_lets_no_round_fail(
            ordering in select(&[Condition::Lt, Condition::Le, Condition::Gt, Condition::Ge][..]),
            condition in select(&[Condition::Below, Condition::Lt, Condition::Le, Condition::Gt, Condition::Ge][..]),
            (lead, scale, offset, step) in (-2..3, -2..3, -2..3, -3..4),
            [start, limit, invariant, bound] in [edgy(), edgy(), edgy(), edgy()],
        ) {
            let (test, span) = (LoopTest { offset: lead, condition: ordering }, Span { scale, offset, condition });
            let (numbers, mut graph) = ([start, step, limit, invariant, bound], Graph::default());
            let operands = numbers.map(|number| graph.int(number));
            let mut end = Inserter { graph: &mut graph, block: Block::ENTRY, position: PositionId(0) };
            let spans = spell_out(&mut end, test, span, &operands);
            assert!(evaluate(&graph, spans) == 0 || passes_every_round(test, span, numbers) != Some(false));
        }
    }
}
