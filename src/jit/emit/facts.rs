//! What dominating branches and guards have shown: relations between values, ranges of integers, classes of objects.

use smallvec::SmallVec;

use super::Emitter;
use crate::class::{self, Class};
use crate::classfile::BasicType;
use crate::code::{Binary, Condition, Kind, Unary};
use crate::jit::ir::{Block, Math, Op, RefType, Value};

#[derive(Clone, Copy)]
enum Fact {
    Relation(Condition, Value),
    /// The object, if it is not null, is of a subtype of the class, or exactly of it.
    Class(&'static Class, bool),
}

#[derive(Default)]
pub struct Facts(Vec<SmallVec<[(Block, Fact); 1]>>);

/// Inclusive bounds.
pub type Range = (i64, i64);

const INT: Range = (i32::MIN as i64, i32::MAX as i64);
/// How far a range is pursued through operands and relations.
const DEPTH: u32 = 3;

fn implies(known: Condition, wanted: Condition) -> bool {
    use Condition::{Above, AboveEq, Below, BelowEq, Eq, Ge, Gt, Le, Lt, Ne};
    known == wanted
        || matches!(
            (known, wanted),
            (Eq, Le | Ge | BelowEq | AboveEq)
                | (Lt, Le | Ne)
                | (Gt, Ge | Ne)
                | (Below, BelowEq | Ne)
                | (Above, AboveEq | Ne)
        )
}

/// The values of a narrow type.
pub fn type_range(basic_type: BasicType) -> Range {
    match basic_type {
        BasicType::Byte | BasicType::Boolean => (-0x80, 0x7f),
        BasicType::Short => (-0x8000, 0x7fff),
        BasicType::Char => (0, 0xffff),
        _ => INT,
    }
}

impl Emitter<'_, '_> {
    fn learn(&mut self, value: Value, fact: Fact) {
        if !self.graph[value].op.is_floating() {
            self.facts.0.resize_with(self.graph.nodes.len(), SmallVec::new);
            self.facts.0[value.index()].push((self.block, fact));
        }
    }

    fn facts_of(&self, value: Value) -> impl Iterator<Item = Fact> {
        // Only the latest are looked at, which keeps long methods linear.
        let all = self.facts.0.get(value.index()).into_iter().flat_map(|facts| facts.iter().rev().take(48));
        all.filter(|(block, _)| self.is_on_path(*block)).map(|&(_, fact)| fact)
    }

    fn relations(&self, value: Value) -> impl Iterator<Item = (Condition, Value)> {
        self.facts_of(value)
            .filter_map(|fact| if let Fact::Relation(how, other) = fact { Some((how, other)) } else { None })
    }

    /// Notes that `left condition right` from here on.
    pub fn relate(&mut self, condition: Condition, left: Value, right: Value) {
        self.learn(left, Fact::Relation(condition, right));
        // Many indices are compared with one length, which learns little from them.
        if condition != Condition::Below || self.graph[left].op.is_floating() {
            self.learn(right, Fact::Relation(condition.swapped(), left));
        }
    }

    /// Notes whether `condition` is other than zero from here on.
    pub(super) fn assume(&mut self, condition: Value, truth: bool) {
        self.learn(condition, Fact::Relation(if truth { Condition::Ne } else { Condition::Eq }, Value::ZERO));
        let (op, arguments) = (self.graph[condition].op, self.graph[condition].arguments.clone());
        let exact = match op {
            Op::Compare(how) if !self.graph.kind(arguments[0]).is_float() => {
                let how = if truth { how } else { how.negated(Kind::Int) };
                self.relate(how, arguments[0], arguments[1]);
                if arguments[1] == Value::ZERO && matches!(how, Condition::Eq | Condition::Ne) {
                    return self.assume(arguments[0], how == Condition::Ne);
                }
                if how != Condition::Eq {
                    return;
                }
                true
            }
            Op::IsSubtype if truth => false,
            _ => return,
        };
        if let (Op::ClassOf, Some(class)) = (self.graph[arguments[0]].op, self.as_class(arguments[1])) {
            self.assume_class(self.graph[arguments[0]].arguments[0], class, exact);
        }
    }

    pub fn assume_class(&mut self, object: Value, class: &'static Class, exact: bool) {
        self.learn(object, Fact::Class(class, exact || class.is_exact()));
    }

    /// Whether `condition` is other than zero, if that is known.
    pub fn truth(&self, condition: Value) -> Option<bool> {
        let node = &self.graph[condition];
        let compared = match node.op {
            Op::Compare(how) => self.decide(how, node.arguments[0], node.arguments[1]),
            _ => None,
        };
        compared.or_else(|| self.decide(Condition::Ne, condition, Value::ZERO))
    }

    pub(super) fn decide(&self, condition: Condition, left: Value, right: Value) -> Option<bool> {
        let kind = self.graph.kind(left);
        if let (Some(left), Some(right)) = (self.graph.bits(left), self.graph.bits(right)) {
            return Some(condition.holds(kind, left, right));
        }
        if kind.is_float() {
            return None;
        }
        if left == right {
            return Some(implies(Condition::Eq, condition));
        }
        let proves = |condition: Condition| {
            self.relations(left).any(|(known, other)| other == right && implies(known, condition))
                || (condition == Condition::Ne && self.are_distinct(left, right))
                || (kind == Kind::Int && self.ranges_prove(condition, left, right))
        };
        [true, false].into_iter().find(|&truth| proves(if truth { condition } else { condition.negated(kind) }))
    }

    fn ranges_prove(&self, condition: Condition, left: Value, right: Value) -> bool {
        let (a, b) = (self.range(left), self.range(right));
        match condition {
            Condition::Eq => a.0 == a.1 && a == b,
            Condition::Ne => a.1 < b.0 || b.1 < a.0,
            Condition::Lt => a.1 < b.0 || self.is_less(left, right),
            Condition::Le => a.1 <= b.0,
            Condition::Gt => a.0 > b.1,
            Condition::Ge => a.0 >= b.1,
            Condition::Below => a.0 >= 0 && (a.1 < b.0 || self.is_less(left, right)),
            Condition::BelowEq => a.0 >= 0 && a.1 <= b.0,
            Condition::Above => b.0 >= 0 && a.0 > b.1,
            Condition::AboveEq => b.0 >= 0 && a.0 >= b.1,
        }
    }

    /// Whether `left < right` follows from how they are computed or related.
    fn is_less(&self, left: Value, right: Value) -> bool {
        let is_just_below = |value: Value| {
            let (base, offset) = self.graph.split_offset(value);
            base == right && offset < 0 && self.range(right).0 + offset >= INT.0
        };
        let node = &self.graph[left];
        let is_masked = node.op == Op::Binary(Binary::And)
            && node.arguments.iter().any(|&mask| is_just_below(mask) && self.range(mask).0 >= 0);
        is_masked
            || is_just_below(left)
            || self.relations(left).any(|(how, other)| match how {
                Condition::Lt => other == right || is_just_below(other),
                Condition::Le => is_just_below(other),
                Condition::Below => other == right && self.range(right).0 >= 0,
                _ => false,
            })
    }

    /// Whether two references, or two classes, are certainly not the same.
    pub(super) fn are_distinct(&self, left: Value, right: Value) -> bool {
        let (a, b) = (self.graph[left].op, self.graph[right].op);
        let is_new = |op| matches!(op, Op::New(_) | Op::NewArray);
        let is_old = |op: Op| op.is_floating() || matches!(op, Op::Parameter(_) | Op::LoopInput(_));
        left != right
            && match (a, b) {
                (Op::Class(_), Op::Class(_)) | (Op::Object(_), Op::Object(_)) => true,
                (Op::ClassOf, Op::Class(class)) => {
                    let known = self.ref_type(self.graph[left].arguments[0]).class;
                    known.is_some_and(|known| !class.0.is_subtype_of(known))
                }
                _ if right == Value::NULL => self.ref_type(left).non_null,
                _ => (is_new(a) && (is_new(b) || is_old(b))) || (is_old(a) && is_new(b)),
            }
    }

    /// The bounds of an `int`.
    pub fn range(&self, value: Value) -> Range {
        self.range_within(value, DEPTH)
    }

    fn range_within(&self, value: Value, depth: u32) -> Range {
        if let Some(constant) = self.graph.integer(value) {
            return (constant, constant);
        }
        let (mut low, mut high) = self.computed_range(value, depth);
        for (how, other) in self.relations(value) {
            let bound = self.graph.integer(other).map(|constant| (constant, constant));
            let Some((least, most)) = bound.or_else(|| (depth > 1).then(|| self.range_within(other, 1))) else {
                continue;
            };
            match how {
                Condition::Eq => (low, high) = (low.max(least), high.min(most)),
                Condition::Ne if least == most => low += i64::from(low == least),
                Condition::Lt => high = high.min(most - 1),
                Condition::Le => high = high.min(most),
                Condition::Gt => low = low.max(least + 1),
                Condition::Ge => low = low.max(least),
                Condition::Below if least >= 0 => (low, high) = (low.max(0), high.min(most - 1)),
                Condition::Above if least >= 0 && low >= 0 => low = low.max(least + 1),
                _ => {}
            }
        }
        // Bounds cross only in code that cannot be reached.
        if low <= high { (low, high) } else { INT }
    }

    fn computed_range(&self, value: Value, depth: u32) -> Range {
        let node = &self.graph[value];
        let operand = |index: usize| if depth > 0 { self.range_within(node.arguments[index], depth - 1) } else { INT };
        let constant = || self.graph.integer(node.arguments[1]);
        let range = match node.op {
            Op::Compare(_) | Op::IsSubtype | Op::MonitorExit => (0, 1),
            Op::ArrayLength => (0, INT.1),
            Op::Load(access) => type_range(access.basic_type),
            Op::Unary(Unary::ToByte) => type_range(BasicType::Byte),
            Op::Unary(Unary::ToShort) => type_range(BasicType::Short),
            Op::Unary(Unary::ToChar) => type_range(BasicType::Char),
            Op::Binary(Binary::CompareLow | Binary::CompareHigh) => (-1, 1),
            Op::Math(Math::LeadingZeros | Math::TrailingZeros | Math::BitCount) => (0, 32),
            Op::Binary(Binary::Ushr) => constant().map_or(INT, |count| (0, i64::from(u32::MAX >> (count & 31)))),
            Op::Binary(Binary::Shr) => {
                let (low, high) = operand(0);
                constant().map_or((low.min(0), high.max(0)), |count| (low >> (count & 31), high >> (count & 31)))
            }
            Op::Binary(Binary::And) => {
                let masks = [operand(0), operand(1)].into_iter().filter(|mask| mask.0 >= 0);
                masks.map(|mask| mask.1).min().map_or(INT, |most| (0, most))
            }
            Op::Binary(op @ (Binary::Add | Binary::Sub)) => {
                let (a, b) = (operand(0), operand(1));
                if op == Binary::Add { (a.0 + b.0, a.1 + b.1) } else { (a.0 - b.1, a.1 - b.0) }
            }
            Op::Math(op @ (Math::Min | Math::Max)) => {
                let (a, b) = (operand(0), operand(1));
                if op == Math::Min { (a.0.min(b.0), a.1.min(b.1)) } else { (a.0.max(b.0), a.1.max(b.1)) }
            }
            Op::Select => {
                let (a, b) = (operand(1), operand(2));
                (a.0.min(b.0), a.1.max(b.1))
            }
            _ => INT,
        };
        if range.0 < INT.0 || range.1 > INT.1 { INT } else { range }
    }

    pub fn ref_type(&self, object: Value) -> RefType {
        let node = &self.graph[object];
        let exactly = |class| RefType { class: Some(class), exact: true, non_null: true };
        let mut known = match node.op {
            Op::New(class) => return exactly(class.0),
            Op::Object(index) => return exactly(Class::of(self.constants.get(index))),
            Op::Mirror => return exactly(class::well_known().class),
            Op::NewArray => {
                self.as_class(node.arguments[0]).map_or(RefType { non_null: true, ..RefType::default() }, exactly)
            }
            Op::Caught | Op::CurrentThread => RefType { non_null: true, ..RefType::default() },
            _ => self.graph.types.get(&object).copied().unwrap_or_default(),
        };
        for fact in self.facts_of(object) {
            match fact {
                Fact::Relation(how, other) => known.non_null |= how == Condition::Ne && other == Value::NULL,
                Fact::Class(class, exact) => {
                    let is_sharper =
                        |old: &Class| class.is_subtype_of(old) || (old.is_interface() && !old.is_subtype_of(class));
                    if !known.exact && (exact || known.class.is_none_or(is_sharper)) {
                        (known.class, known.exact) = (Some(class), exact);
                    }
                }
            }
        }
        known
    }
}
