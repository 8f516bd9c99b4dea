//! Recognises a loop that has been unrolled by hand, whose body is several *copies* of one piece of work.
//!
//! ```text
//! for (; i < n; i += 2) {
//!     a[i] = b[i] ^ k;                   is as       for (; i < n; i++) a[i] = b[i] ^ k;
//!     a[i + 1] = b[i + 1] ^ k;
//! }
//! ```
//!
//! The copies must follow each other, and each must make the accesses of the first in the same order, one element
//! further on than the one before it. So the loop does exactly what one with a single copy and a step of one would do.

use hashbrown::{HashMap, HashSet};

use super::streams::Stream;
use super::terms::{Form, TermId, Terms};
use crate::jit::ir::{Graph, Value};

/// A stream, and what it stores.
pub type Work<'c> = (Stream<'c>, Option<TermId>);

/// The streams of the first copy, if `all` are those of `count` copies.
pub fn first_of<'c>(graph: &Graph<'c>, terms: &Terms<'c>, all: &[Work<'c>], count: usize) -> Option<Vec<Work<'c>>> {
    (!all.is_empty() && all.len().is_multiple_of(count)).then_some(())?;
    let mut first = all[..all.len() / count].to_vec();
    for (number, copy) in all.chunks(first.len()).enumerate().skip(1) {
        let mut likeness = Likeness { terms, loads: HashMap::new(), known: HashSet::new() };
        for ((stream, stored), (other, other_stored)) in first.iter_mut().zip(copy) {
            let [(start, offset), (other_start, other_offset)] =
                [&*stream, other].map(|it| graph.split_offset(it.index(graph)));
            let is_next = stream.access.is_element()
                && graph[stream.node].op == graph[other.node].op
                && stream.base(graph) == other.base(graph)
                && (start, offset + number as i64) == (other_start, other_offset);
            let stores_alike = stored.zip(*other_stored).is_none_or(|(one, other)| likeness.are_alike(one, other));
            (is_next && stores_alike).then_some(())?;
            likeness.loads.insert(stream.node, other.node);
            stream.last_node = other.node;
        }
    }
    Some(first)
}

/// Compares the terms of the first copy with those of another.
struct Likeness<'l, 'c> {
    terms: &'l Terms<'c>,
    /// For each access of the first copy, that of the other.
    loads: HashMap<Value, Value>,
    /// The pairs that have been found alike.
    known: HashSet<(TermId, TermId)>,
}

impl Likeness<'_, '_> {
    fn are_alike(&mut self, one: TermId, other: TermId) -> bool {
        if self.known.contains(&(one, other)) {
            return true;
        }
        let terms = self.terms;
        let have_one_form = match (&terms[one].form, &terms[other].form) {
            (Form::Constant(bits), Form::Constant(other_bits)) => bits == other_bits,
            (Form::Invariant(value), Form::Invariant(other_value)) => value == other_value,
            (Form::Load(load), Form::Load(other_load)) => self.loads.get(load) == Some(other_load),
            (Form::Apply(op, operands), Form::Apply(other_op, other_operands)) => {
                op == other_op && operands.iter().zip(other_operands).all(|(&it, &other)| self.are_alike(it, other))
            }
            _ => false,
        };
        let are_alike = have_one_form && terms[one].kind == terms[other].kind;
        self.known.extend(are_alike.then_some((one, other)));
        are_alike
    }
}
