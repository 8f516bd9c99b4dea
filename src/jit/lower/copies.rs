//! Copies between arrays. Short ones take no call, and one that fills a new array also does what is left of its zeroing.
//!
//! Such an array is *unzeroed* from its allocation to the copy. Nothing in between can see it: there is no safepoint and
//! no access to it, and a guard that fails zeroes it before it leaves.
//!
//! No piece of a copy splits an element, since another thread must not see half of one.

use std::ops::RangeInclusive;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};

use super::Lowering;
use super::allocation::Size;
use super::memory::HEAP;
use crate::arch::stubs::WEAKLY_ORDERED;
use crate::heap::header;
use crate::jit::ir::{Node, Op, Value};
use crate::jit::leaf::Leaf;

/// The longest copy of a known length that is spelt out.
const MAX_INLINE_BYTES: i64 = 64;
/// The size of the largest array that is cloned without a call.
const MAX_INLINE_CLONE: i64 = 256;
/// The same without a loop, if the size is known.
const MAX_SPELT_OUT_CLONE: i64 = 128;
/// How often a copy of unknown length must run, for each entry into the code, to be given inline paths.
const FREQUENT: f32 = 0.5;
/// The same for one that fills a new array, and the most bytes that its inline path takes.
const WARM: f32 = 0.1;
const MAX_INLINE_FILL: i64 = 96;
/// How many nodes may lie between an allocation and the copy that fills it.
const MAX_DISTANCE: usize = 40;
pub(super) const WORD: i32 = size_of::<u64>() as i32;
pub(super) const DATA: i32 = header::ARRAY_DATA as i32;
const PIECES: [clif::Type; 5] = [types::I64X2, types::I64, types::I32, types::I16, types::I8];

impl Lowering<'_, '_> {
    /// The copy whose target a new array is at its next use, if there is one. That can see to its zeroing.
    pub(super) fn filling_copy(&self, array: Value) -> Option<Leaf> {
        let (graph, nodes) = (self.graph, &self.graph[self.graph[array].block].nodes);
        let following = nodes.iter().skip_while(|&&value| value != array).skip(1).take(MAX_DISTANCE);
        let is_blind = |node: &&Node| match node.op {
            Op::Load(_) => node.op.location().is_some() && node.arguments[0] != array,
            Op::Leaf(_) => false,
            // It could give the array another name.
            Op::Select => !node.arguments.contains(&array),
            op => op.is_pure() || matches!(op, Op::Guard(_)),
        };
        // A load may give the array itself only if that has been stored, which is no blind node.
        let next = following.map(|&value| &graph[value]).find(|node| !is_blind(node));
        let next = next.filter(|node| node.arguments.get(2) == Some(&array) && node.arguments[0] != array)?;
        match next.op {
            Op::Leaf(leaf @ (Leaf::MoveBytes | Leaf::TryArrayCopy | Leaf::CloneElements)) => Some(leaf),
            _ => None,
        }
    }

    /// Comes first on each way out of the straight line.
    pub(super) fn zero_unzeroed(&mut self) {
        if let Some(array) = self.unzeroed {
            let array = self.get(array);
            self.leaf_call(Leaf::ZeroNewArray, &[array], types::I32);
            self.publish();
        }
    }

    /// Lowers a call of [`Leaf::MoveBytes`], [`Leaf::TryArrayCopy`] or [`Leaf::CloneElements`].
    pub(super) fn copy(&mut self, value: Value, leaf: Leaf) -> clif::Value {
        let is_into_new = self.unzeroed.take().is_some();
        let is_young_clone = leaf == Leaf::CloneElements && self.young == Some(self.graph[value].arguments[2]);
        let leaf = match leaf {
            Leaf::MoveBytes if is_into_new => Leaf::MoveBytesToNew,
            Leaf::MoveBytes => {
                self.move_bytes(value);
                return self.get(Value::ZERO);
            }
            _ if is_into_new => Leaf::TryCopyToNew,
            _ => leaf,
        };
        let (node, operands) = (&self.graph[value], self.get_all(&self.graph[value].arguments));
        let fills_from_start = leaf == Leaf::MoveBytesToNew && self.graph.integer(node.arguments[3]) == Some(0);
        let result = if is_young_clone {
            self.clone_elements(value, leaf, &operands)
        } else if fills_from_start && self.graph[node.block].frequency >= WARM {
            self.fill_if_short(node.arguments[2], &operands)
        } else {
            self.leaf_call(leaf, &operands, types::I32)
        };
        if is_into_new {
            self.publish();
        }
        result
    }

    /// Fills a new array from one of the same class and length, and calls `leaf` only if they are long.
    ///
    /// References take no barrier here, since the copy is young and nothing is overwritten. No piece splits one.
    fn clone_elements(&mut self, value: Value, leaf: Leaf, operands: &[clif::Value]) -> clif::Value {
        let allocation = &self.graph[self.graph[value].arguments[2]].arguments;
        let piece = if WEAKLY_ORDERED { types::I64 } else { types::I64X2 };
        let size = match self.array_size(allocation[0], allocation[1]) {
            Size::Known(size @ ..=MAX_SPELT_OUT_CLONE) => {
                let (width, ends) = (i64::from(piece.bytes()), [operands[0], operands[2]]);
                let piece_ends = (1..=size - i64::from(DATA)).rev().step_by(width as usize);
                self.move_pieces(piece, piece_ends.map(|end| (ends, end - width)).collect());
                return self.get(Value::ONE);
            }
            Size::Known(size) => self.b.ins().iconst(types::I64, size),
            Size::Computed(size) => size,
        };
        let [long, test, step, done] = [(); 4].map(|()| self.next_block());
        let is_short = self.b.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, size, MAX_INLINE_CLONE);
        let end = self.b.append_block_param(test, types::I64);
        self.b.ins().brif(is_short, test, &[size.into()], long, &[]);
        self.continue_in(long);
        self.leaf_call(leaf, operands, types::I32);
        self.b.ins().jump(done, &[]);

        // The pieces go down from the end. The last may take in the word with the length, which the arrays agree on.
        self.b.switch_to_block(test);
        let has_more = self.b.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, end, i64::from(header::ARRAY_DATA));
        self.b.ins().brif(has_more, step, &[], done, &[]);
        self.continue_in(step);
        let start = self.b.ins().iadd_imm_s(end, -i64::from(piece.bytes()));
        let [source, target] = [0, 2].map(|array| self.b.ins().iadd(operands[array], start));
        let words = self.b.ins().load(piece, HEAP, source, 0);
        self.b.ins().store(HEAP, words, target, 0);
        self.b.ins().jump(test, &[start.into()]);
        self.b.seal_block(test);
        self.continue_in(done);
        self.get(Value::ONE)
    }

    /// Copies to the start of a new array, and calls the leaf function only if the copy is long or leaves much to zero.
    fn fill_if_short(&mut self, array: Value, operands: &[clif::Value]) -> clif::Value {
        let &[source, from, target, _, count] = operands else { unreachable!("a copy has five operands") };
        let size = self.size_as_value(self.graph[array].arguments[0], self.graph[array].arguments[1]);
        let [general, tiny, short, done] = [(); 4].map(|()| self.next_block());
        // The array's last word must take in all that the copy leaves.
        let left = self.b.ins().isub(size, count);
        let is_nearly_full = self.b.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, left, i64::from(DATA + WORD));
        self.require(is_nearly_full, general);
        let last_byte = self.b.ins().iadd_imm_s(count, -1);
        let is_short = self.b.ins().icmp_imm_u(IntCC::UnsignedLessThan, last_byte, MAX_INLINE_FILL);
        self.require(is_short, general);
        let (end, zero) = (self.b.ins().iadd(target, size), self.b.ins().iconst(types::I64, 0));
        self.b.ins().store(HEAP, zero, end, -WORD);
        let ends = [self.b.ins().iadd(source, from), target];
        let is_longer = self.b.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, count, 2 * i64::from(WORD));
        self.b.ins().brif(is_longer, short, &[], tiny, &[]);

        self.continue_in(tiny);
        self.fill_by_words(ends, count);
        self.b.ins().jump(done, &[]);
        self.continue_in(short);
        self.fill_by_vectors(ends, count);
        self.b.ins().jump(done, &[]);
        self.continue_in(general);
        self.leaf_call(Leaf::MoveBytesToNew, operands, types::I32);
        self.b.ins().jump(done, &[]);
        self.continue_in(done);
        self.get(Value::ZERO)
    }

    /// Copies from 1 to 16 bytes with no branch, as two words that may overlap. Fewer than a word are read together with
    /// what lies before them, which is at worst the source's header, and are written with zeros after them.
    fn fill_by_words(&mut self, [source, target]: [clif::Value; 2], count: clif::Value) {
        let word = self.b.ins().iconst(types::I64, i64::from(WORD));
        let head_size = self.b.ins().umin(count, word);
        let [head, tail] = [head_size, count].map(|end| {
            let end = self.b.ins().iadd(source, end);
            self.b.ins().load(types::I64, HEAP, end, DATA - WORD)
        });
        let excess = self.b.ins().isub(word, head_size);
        let excess_bits = self.b.ins().ishl_imm_u(excess, 3);
        let (head, tail_start) = (self.b.ins().ushr(head, excess_bits), self.b.ins().isub(count, head_size));
        let tail_place = self.b.ins().iadd(target, tail_start);
        self.b.ins().store(HEAP, tail, tail_place, DATA);
        self.b.ins().store(HEAP, head, target, DATA);
    }

    /// Copies more than a vector's bytes, down from the end. The first vector may overlap its neighbour.
    fn fill_by_vectors(&mut self, ends: [clif::Value; 2], count: clif::Value) {
        let (width, step, last) = (i64::from(types::I64X2.bytes()), self.next_block(), self.next_block());
        let rest = self.b.append_block_param(step, types::I64);
        self.b.ins().jump(step, &[count.into()]);
        self.b.switch_to_block(step);
        let far_ends = ends.map(|end| self.b.ins().iadd(end, rest));
        self.move_pieces(types::I64X2, vec![(far_ends, -width)]);
        let rest = self.b.ins().iadd_imm_s(rest, -width);
        let is_done = self.b.ins().icmp_imm_s(IntCC::SignedLessThanOrEqual, rest, width);
        self.b.ins().brif(is_done, last, &[], step, &[rest.into()]);
        self.b.seal_block(step);
        self.continue_in(last);
        self.move_pieces(types::I64X2, vec![(ends, 0)]);
    }

    fn size_as_value(&mut self, class: Value, length: Value) -> clif::Value {
        match self.array_size(class, length) {
            Size::Known(size) => self.b.ins().iconst(types::I64, size),
            Size::Computed(size) => size,
        }
    }

    fn move_bytes(&mut self, value: Value) {
        let node = &self.graph[value];
        let operands = self.get_all(&node.arguments);
        let known_count = self.graph.integer(node.arguments[4]).filter(|&count| count <= MAX_INLINE_BYTES);
        if known_count.is_none() && self.graph[node.block].frequency < FREQUENT {
            self.leaf_call(Leaf::MoveBytes, &operands, types::I32);
            return;
        }
        let ends = [0, 2].map(|array| self.b.ins().iadd(operands[array], operands[array + 1]));
        match known_count {
            Some(count) => self.move_known(ends, count),
            None => self.move_if_short(ends, &operands),
        }
    }

    /// Copies in pieces of one size, the last of which may overlap its neighbour.
    fn move_known(&mut self, ends: [clif::Value; 2], count: i64) {
        let Some(piece) = PIECES.into_iter().find(|piece| i64::from(piece.bytes()) <= count) else { return };
        let last = count - i64::from(piece.bytes());
        let offsets = (0..last).step_by(piece.bytes() as usize).chain([last]);
        self.move_pieces(piece, offsets.map(|offset| (ends, offset)).collect());
    }

    /// From 1 to 32 bytes are copied as a piece at each end, and the leaf function gets the other counts. The order of the
    /// tests gives each count the widest piece that it has room for, so that none splits an element.
    fn move_if_short(&mut self, ends: [clif::Value; 2], operands: &[clif::Value]) {
        let (count, done) = (operands[4], self.next_block());
        let move_ends = |this: &mut Self, piece: clif::Type| {
            let size = i64::from(piece.bytes());
            this.for_counts(count, size..=2 * size, done, |this| {
                let far_ends = ends.map(|end| this.b.ins().iadd(end, count));
                this.move_pieces(piece, vec![(ends, 0), (far_ends, -size)]);
            });
        };
        move_ends(self, types::I64);
        move_ends(self, types::I32);
        move_ends(self, types::I16);
        self.for_counts(count, 1..=1, done, |this| this.move_pieces(types::I8, vec![(ends, 0)]));
        move_ends(self, types::I64X2);
        self.leaf_call(Leaf::MoveBytes, operands, types::I32);
        self.b.ins().jump(done, &[]);
        self.continue_in(done);
    }

    pub(super) fn is_within(&mut self, count: clif::Value, counts: RangeInclusive<i64>) -> clif::Value {
        let excess = self.b.ins().iadd_imm_s(count, -counts.start());
        self.b.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, excess, counts.end() - counts.start())
    }

    /// Runs `copy` and goes to `done` if `count` is one of `counts`. The current block goes on with the other counts.
    pub(super) fn for_counts(
        &mut self,
        count: clif::Value,
        counts: RangeInclusive<i64>,
        done: clif::Block,
        copy: impl FnOnce(&mut Self),
    ) {
        let (fits, other) = (self.is_within(count, counts), self.next_block());
        self.require(fits, other);
        copy(self);
        self.b.ins().jump(done, &[]);
        self.continue_in(other);
    }

    /// Each place is a source, a target and an offset from both. All loads come first, as the ranges may overlap.
    fn move_pieces(&mut self, piece: clif::Type, places: Vec<([clif::Value; 2], i64)>) {
        let data = |offset: i64| DATA + offset as i32;
        let mut values = Vec::new();
        for &([source, _], offset) in &places {
            values.push(self.b.ins().load(piece, HEAP, source, data(offset)));
        }
        for (([_, target], offset), value) in places.into_iter().zip(values) {
            self.b.ins().store(HEAP, value, target, data(offset));
        }
    }
}
