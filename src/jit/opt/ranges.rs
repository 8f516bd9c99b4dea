//! Replaces the bounds checks of a counted loop by checks of the first and last index in front of it.

use super::counted::{Counted, Preheader};
use crate::code::profile::Surprises;
use crate::code::{Binary, Condition, Kind, Unary};
use crate::jit::ir::{Cfg, Graph, Loop, Op, Value};

/// `counter * scale + invariant + offset`
#[derive(Clone, Copy)]
pub struct Linear {
    pub scale: i64,
    pub invariant: Value,
    pub offset: i64,
}

impl Linear {
    pub fn of(graph: &Graph, found: &Loop, counter: Value, index: Value) -> Option<Linear> {
        if index == counter {
            return Some(Linear { scale: 1, invariant: Value::ZERO, offset: 0 });
        }
        let (Op::Binary(op), &[left, right]) = (graph[index].op, &graph[index].arguments[..]) else { return None };
        let (varying, fixed) = if found.is_invariant(graph, right) { (left, right) } else { (right, left) };
        // Only one side is followed, so this takes linear time.
        let inner = found.is_invariant(graph, fixed).then(|| Linear::of(graph, found, counter, varying))??;
        let is_plain = inner.invariant == Value::ZERO;
        let scaled = |factor: i64| Linear { scale: inner.scale * factor, offset: inner.offset * factor, ..inner };
        let linear = match (op, graph.integer(fixed)) {
            (Binary::Add, Some(constant)) => Linear { offset: inner.offset + constant, ..inner },
            (Binary::Add, None) if is_plain => Linear { invariant: fixed, ..inner },
            (Binary::Sub, _) if is_plain && fixed == left => Linear { invariant: fixed, ..scaled(-1) },
            (Binary::Mul, Some(factor)) if is_plain => scaled(factor),
            (Binary::Shl, Some(count @ 0..16)) if is_plain && fixed == right => scaled(1 << count),
            _ => return None,
        };
        (linear.scale.abs() < 1 << 16 && linear.offset.abs() < 1 << 30).then_some(linear)
    }
}

pub fn predicate(graph: &mut Graph) -> bool {
    let mut changed = false;
    for found in &Cfg::analyze(graph).loops {
        let Some(counted) = Counted::find(graph, found) else { continue };
        let is_checked = |&value: &Value| {
            let node = &graph[value];
            matches!(node.op, Op::Guard(_))
                && graph.dominates(counted.body, node.block)
                && found.always_runs(graph, node.block)
        };
        let checks = found.nodes(graph).filter(is_checked).filter_map(|guard| {
            let test = &graph[graph[guard].arguments[0]];
            let (Op::Compare(condition), &[index, length]) = (test.op, &test.arguments[..]) else { return None };
            let (condition, bound) = as_upper_bound(graph, found, condition, length)?;
            Some((guard, condition, Linear::of(graph, found, counted.counter, index)?, bound))
        });
        let checks: Vec<_> = checks.collect();
        let Some(mut front) = Preheader::of(graph, found).filter(|front| front.may_guard(Surprises::RANGE)) else {
            continue;
        };
        if checks.is_empty() {
            continue;
        }
        let ([first, last], is_skipped) = counter_range(&mut front, &counted);
        for (guard, condition, linear, bound) in checks {
            let mut holds = Value::ONE;
            for counter in [first, last] {
                let scale = front.graph.long(linear.scale);
                let (scaled, rest) =
                    (front.binary(Binary::Mul, counter, scale), front.widen(linear.invariant, linear.offset));
                let index = front.binary(Binary::Add, scaled, rest);
                for test in satisfies(&mut front, index, condition, bound) {
                    holds = if holds == Value::ONE { test } else { front.binary(Binary::And, holds, test) };
                }
            }
            let is_safe = front.binary(Binary::Or, holds, is_skipped);
            front.guard(is_safe, Surprises::RANGE);
            front.graph.replace(guard, Value::ZERO);
        }
        changed = true;
    }
    changed
}

/// The tests that hold throughout a range of indices if they hold at both ends.
fn as_upper_bound(graph: &Graph, found: &Loop, condition: Condition, bound: Value) -> Option<(Condition, Value)> {
    let is_monotonic =
        matches!(condition, Condition::Below | Condition::Lt | Condition::Le | Condition::Ge | Condition::Gt);
    (is_monotonic && graph.kind(bound) == Kind::Int && found.is_invariant(graph, bound)).then_some((condition, bound))
}

/// Tests which together say that the `long` `index` is an `int` for which `index condition bound`.
fn satisfies(front: &mut Preheader<'_>, index: Value, condition: Condition, bound: Value) -> [Value; 2] {
    let bound = front.widen(bound, 0);
    let (condition, other_side, extreme) = match condition {
        Condition::Below => (Condition::Lt, Condition::Ge, 0),
        Condition::Lt | Condition::Le => (condition, Condition::Ge, i32::MIN),
        _ => (condition, Condition::Le, i32::MAX),
    };
    let extreme = front.graph.long(extreme.into());
    [front.compare(condition, index, bound), front.compare(other_side, index, extreme)]
}

/// Guards that the counter does not overflow. Returns its first value and a bound on its last one in the body, as
/// `long`s, and whether the body is not run at all.
fn counter_range(front: &mut Preheader<'_>, counted: &Counted) -> ([Value; 2], Value) {
    let direction = if counted.is_ascending { 1 } else { -1 };
    let (onwards, backwards) =
        if counted.is_ascending { (Condition::Gt, Condition::Le) } else { (Condition::Lt, Condition::Ge) };
    let first = front.widen(counted.start, 0);
    let mut last = front.widen(counted.limit, -counted.offset - if counted.is_inclusive { 0 } else { direction });
    let is_skipped = front.compare(onwards, first, last);
    if !counted.never_wraps() {
        let step = front.widen(counted.step, 0);
        let (zero, farthest) = (front.graph.long(0), if counted.is_ascending { i32::MAX } else { i32::MIN });
        let is_onwards = front.compare(onwards, step, zero);
        let after_last = front.binary(Binary::Add, last, step);
        // Both the counter and the tested sum must stay within an int.
        let room = i64::from(farthest) - if counted.offset * direction > 0 { counted.offset } else { 0 };
        let room = front.graph.long(room);
        let ends_within = front.compare(backwards, after_last, room);
        let steps_safely = front.binary(Binary::And, is_onwards, ends_within);
        let is_safe = front.binary(Binary::Or, steps_safely, is_skipped);
        front.guard(is_safe, Surprises::RANGE);
        let tested = front.widen(counted.start, counted.offset);
        let narrow = front.add(Op::Unary(Unary::To(Kind::Int)), Kind::Int, &[tested]);
        let wrapped = front.widen(narrow, 0);
        let starts_within = front.compare(Condition::Eq, tested, wrapped);
        front.guard(starts_within, Surprises::RANGE);
        if counted.constant_step.is_some_and(|step| step.abs() > 1) {
            let distance = front.binary(Binary::Sub, last, first);
            let excess = front.binary(Binary::Rem, distance, step);
            last = front.binary(Binary::Sub, last, excess);
        }
    }
    ([first, last], is_skipped)
}
