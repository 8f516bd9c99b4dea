//! Variables that gather a value from each iteration.
//!
//! A variable is a *reduction* if its next value is the old one combined with a *contribution*, which depends on no
//! variable. The order of combination must not matter, so sums of floats are none. In a sum the old value may have a
//! constant factor, which makes it a polynomial hash:
//!
//! ```text
//! if (a[i] > 0) n++;           n + Compare(Gt, a[i], 0)
//! if (a[i] > m) m = a[i];      Max(m, a[i])
//! h = (h << 5) - h + a[i];     31 * h + a[i]       four iterations: 31^4 * h + 31^3 * a[i] + ... + a[i + 3]
//! ```
//!
//! The vector loop keeps an *accumulator*, whose lanes combine to the variable's value at the end of each of its
//! iterations. The contributions of one such iteration are first combined with each other, in lanes that are as narrow
//! as their range allows.

use hashbrown::HashMap;

use super::lanes::{Lanes, lane_for};
use super::range::{Range, size_of_kind};
use super::terms::{Form, Reader, TermId, Terms, narrowed_type};
use crate::code::{Binary, Kind, Unary};
use crate::jit::ir::vector::{Combiner, Parts, Sign, VECTOR_BYTES, VectorOp, VectorWriter, integer_lane};
use crate::jit::ir::{Math, Op, Value};

/// `next = factor * phi combiner contribution`
#[derive(Clone, Copy)]
pub struct Reduction {
    pub phi: Value,
    pub next: Value,
    pub kind: Kind,
    pub combiner: Combiner,
    factor: i64,
    contribution: TermId,
}

impl Reduction {
    pub fn find(reader: &mut Reader, phi: Value) -> Option<Reduction> {
        let (graph, found) = (reader.graph, reader.found);
        let [start, next] =
            [found.preheader?, found.latches[0]].map(|from| graph[phi].arguments[graph.edge_index(from, found.header)]);
        let (kind, mut term) = (graph.kind(phi), reader.term(next));
        let terms = &mut reader.terms;
        let mut combiners =
            &[Combiner::Add, Combiner::Min, Combiner::Max, Combiner::Xor, Combiner::Or, Combiner::And][..];
        // A variable of a narrow type is cast in each iteration. If it starts narrow, and the bits are combined one by
        // one, the contribution can be cast instead.
        let mut cast = None;
        if let Form::Apply(op, operands) = &terms[term].form
            && let Some(narrow) = narrowed_type(*op)
        {
            (cast, term, combiners) = (Some(*op), operands[0], &[Combiner::Xor, Combiner::Or, Combiner::And]);
            terms.assumptions.push((start, Range::of_type(narrow)));
        }
        for &combiner in combiners.iter().filter(|combiner| combiner.is_exact_for(kind.basic_type())) {
            let identity = terms.constant(kind, combiner.identity(kind.basic_type()));
            let mut splitter = Splitter { terms, phi, combiner, identity, known: HashMap::new() };
            let Some((factor, contribution)) = splitter.split(term) else { continue };
            if factor == 1 || (factor != 0 && combiner == Combiner::Add && kind == Kind::Int) {
                let contribution = cast.map_or(contribution, |op| terms.apply(op, kind, &[contribution]));
                return Some(Reduction { phi, next, kind, combiner, factor, contribution });
            }
        }
        None
    }

    pub fn is_polynomial(&self) -> bool {
        self.factor != 1
    }

    /// The accumulator for a variable that has the value `start`.
    pub fn first_accumulator(&self, lanes: &mut Lanes, start: Value) -> Value {
        let lane = self.kind.basic_type();
        if !matches!(self.combiner, Combiner::Add | Combiner::Xor) {
            return lanes.vector(VectorOp::Splat, lane, &[start]);
        }
        let zeros = lanes.splat_constant(lane.size(), 0);
        lanes.vector(VectorOp::Insert(0), lane, &[zeros, start])
    }

    fn power(&self, exponent: usize) -> i64 {
        self.factor.wrapping_pow(exponent as u32)
    }
}

/// Takes a variable out of a term.
struct Splitter<'s, 'c> {
    terms: &'s mut Terms<'c>,
    phi: Value,
    combiner: Combiner,
    identity: TermId,
    known: HashMap<TermId, Option<(i64, TermId)>>,
}

impl<'c> Splitter<'_, 'c> {
    /// How many times the variable is combined into the term, and the rest of the term.
    fn split(&mut self, id: TermId) -> Option<(i64, TermId)> {
        if !self.terms[id].has_variable {
            return Some((0, id));
        }
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        let split = match self.terms[id].form.clone() {
            Form::Variable(phi) if phi == self.phi => Some((1, self.identity)),
            Form::Apply(op, operands) => self.split_operation(op, &operands),
            _ => None,
        };
        self.known.insert(id, split);
        split
    }

    fn split_operation(&mut self, op: Op<'c>, operands: &[TermId]) -> Option<(i64, TermId)> {
        if op == Op::Select {
            let ((factor, yes), (other_factor, no)) = (self.split(operands[1])?, self.split(operands[2])?);
            let is_even = factor == other_factor && !self.terms[operands[0]].has_variable;
            return is_even.then(|| (factor, self.terms.select(operands[0], yes, no)));
        }
        let &[left, right] = operands else { return None };
        let kind = self.terms[self.identity].kind;
        let scale = match (self.combiner, op) {
            (Combiner::Add, Op::Binary(Binary::Mul)) => Some(self.terms[right].range.constant()?),
            (Combiner::Add, Op::Binary(Binary::Shl)) => {
                Some(1 << (self.terms[right].range.constant()? & (8 * size_of_kind(kind) as i64 - 1)))
            }
            (Combiner::Add, Op::Binary(Binary::Add | Binary::Sub))
            | (Combiner::And, Op::Binary(Binary::And))
            | (Combiner::Or, Op::Binary(Binary::Or))
            | (Combiner::Xor, Op::Binary(Binary::Xor))
            | (Combiner::Min, Op::Math(Math::Min))
            | (Combiner::Max, Op::Math(Math::Max)) => None,
            _ => return None,
        };
        let ((left_factor, left), (right_factor, right)) = (self.split(left)?, self.split(right)?);
        let is_subtraction = op == Op::Binary(Binary::Sub);
        let factor = match scale {
            Some(scale) if right_factor == 0 => left_factor.wrapping_mul(scale),
            Some(_) => return None,
            None if is_subtraction => left_factor.wrapping_sub(right_factor),
            None => left_factor.wrapping_add(right_factor),
        };
        let rest = match (left == self.identity, right == self.identity) {
            (_, true) if scale.is_none() => left,
            (true, _) if scale.is_some() => left,
            (true, _) if !is_subtraction => right,
            _ => self.terms.apply(op, kind, &[left, right]),
        };
        Some((factor, rest))
    }
}

/// The contributions to one reduction in one iteration of the vector loop.
pub struct Gathering {
    reduction: Reduction,
    /// How many iterations of the original loop that is.
    rounds: usize,
    /// For lanes of 1, 2, 4 and 8 bytes: what has been combined in them so far, and its range.
    partial: [Option<(Value, Range)>; 4],
    /// Whether those are sums of masks, in which each contribution of one counts as minus one.
    is_negated: bool,
}

impl Gathering {
    pub fn new(reduction: Reduction, rounds: usize) -> Gathering {
        Gathering { reduction, rounds, partial: [None; 4], is_negated: false }
    }

    fn full_size(&self) -> usize {
        size_of_kind(self.reduction.kind)
    }

    /// Takes in the contributions of the current group.
    pub fn add_group(&mut self, lanes: &mut Lanes) -> Option<()> {
        let (parts, size, range) = match self.reduction.combiner {
            Combiner::Add if self.reduction.is_polynomial() => (self.weighted(lanes)?, 4, Range::of_kind(Kind::Int)),
            Combiner::Add => self.summands(lanes, self.reduction.contribution)?,
            _ => whole(lanes, self.reduction.contribution)?,
        };
        parts.into_iter().for_each(|part| self.add_part(lanes, part, size, range));
        Some(())
    }

    /// Each contribution, times the factors that the later iterations give it.
    fn weighted(&self, lanes: &mut Lanes) -> Option<Parts> {
        let mut parts = lanes.value(self.reduction.contribution, 4)?;
        for (index, part) in parts.iter_mut().enumerate() {
            let later = [0, 1, 2, 3].map(|lane| self.rounds - 1 - lanes.iteration_of(index * VECTOR_BYTES / 4 + lane));
            let weights = lanes.constant_lanes(4, |lane| self.reduction.power(later[lane]));
            *part = lanes.vector(VectorOp::Mul, integer_lane(4), &[*part, weights]);
        }
        Some(parts)
    }

    /// Lanes that have the same sum as those of a term, with their size and range. It does not matter which lane has
    /// what share, which allows for cheaper code.
    fn summands(&mut self, lanes: &mut Lanes, id: TermId) -> Option<(Parts, usize, Range)> {
        let terms = lanes.terms;
        let Form::Apply(op, operands) = &terms[id].form else { return whole(lanes, id) };
        let first = &terms[operands[0]];
        let is_short = |&id: &TermId| lanes.natural_size(id) <= 2 && terms[id].range.fit(2) == Some(Sign::Signed);
        match op {
            Op::Unary(Unary::To(_)) if !first.kind.is_float() && first.range == terms[id].range => {
                let is_counted = matches!(first.form, Form::Apply(Op::Compare(_) | Op::Math(Math::BitCount), _));
                if is_counted { self.summands(lanes, operands[0]) } else { whole(lanes, id) }
            }
            Op::Compare(_) => {
                self.is_negated = true;
                let size = lanes.common_size(operands).0.min(self.full_size());
                Some((lanes.mask(id, size)?, size, Range::new(-1, 0)))
            }
            Op::Math(Math::BitCount) => {
                let size = if first.range.low < 0 { size_of_kind(first.kind) } else { lanes.natural_size(operands[0]) };
                let parts = lanes.value(operands[0], size)?;
                Some((lanes.count_bits(&parts, 1), 1, Range::new(0, 8)))
            }
            Op::Binary(Binary::Mul) if self.reduction.kind == Kind::Int && operands.iter().all(is_short) => {
                let (left, right) = (lanes.value(operands[0], 2)?, lanes.value(operands[1], 2)?);
                let sums = lanes.lanewise(VectorOp::MultiplyAddPairs, integer_lane(2), &[&left, &right]);
                Some((sums, 4, Range::of_kind(Kind::Int)))
            }
            _ => whole(lanes, id),
        }
    }

    fn add_part(&mut self, lanes: &mut Lanes, part: Value, size: usize, range: Range) {
        let (level, combiner) = (size.ilog2() as usize, self.reduction.combiner);
        let Some((earlier, earlier_range)) = self.partial[level].replace((part, range)) else { return };
        let is_narrow_sum = combiner == Combiner::Add && size < self.full_size();
        let combined = if is_narrow_sum { range.plus(earlier_range) } else { range };
        match combined.fit(size) {
            None if is_narrow_sum => self.promote(lanes, earlier, size, earlier_range),
            sign => {
                let op = combiner.lanewise(sign.unwrap_or(Sign::Signed));
                let both = lanes.vector(op, lane_for(self.reduction.kind, size), &[earlier, part]);
                self.partial[level] = Some((both, combined));
            }
        }
    }

    /// Goes on with a part in lanes of twice the size.
    fn promote(&mut self, lanes: &mut Lanes, part: Value, size: usize, range: Range) {
        let sign = range.fit(size).expect("narrow lanes hold their values whole");
        if self.reduction.combiner == Combiner::Add {
            let sums = lanes.vector(VectorOp::AddPairs(sign), integer_lane(size), &[part]);
            return self.add_part(lanes, sums, size * 2, range.plus(range));
        }
        for half in lanes.widen(&[part], VECTOR_BYTES / size, size, sign) {
            self.add_part(lanes, half, size * 2, range);
        }
    }

    /// The next value of the accumulator.
    pub fn finish(mut self, lanes: &mut Lanes, mut accumulator: Value) -> Value {
        let (full, lane) = (self.full_size(), self.reduction.kind.basic_type());
        for level in 0..full.ilog2() as usize {
            if let Some((part, range)) = self.partial[level].take() {
                self.promote(lanes, part, 1 << level, range);
            }
        }
        let (total, _) = self.partial[full.ilog2() as usize].expect("each group has contributed");
        if self.reduction.is_polynomial() {
            let factor = lanes.splat_constant(full, self.reduction.power(self.rounds));
            accumulator = lanes.vector(VectorOp::Mul, lane, &[accumulator, factor]);
        }
        let op = if self.is_negated { VectorOp::Sub } else { self.reduction.combiner.lanewise(Sign::Signed) };
        lanes.vector(op, lane, &[accumulator, total])
    }
}

/// A term in the narrowest lanes that hold it, with their size and its range.
fn whole(lanes: &mut Lanes, id: TermId) -> Option<(Parts, usize, Range)> {
    let size = lanes.natural_size(id);
    Some((lanes.value(id, size)?, size, lanes.terms[id].range))
}
