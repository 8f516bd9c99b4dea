//! Copies between arrays. Short ones take no call, and one that fills a new array also does what is left of its zeroing.
//!
//! Such an array is *unzeroed* from its allocation to the copy. Nothing in between can see it: there is no safepoint and
//! no access to it, and a guard that fails zeroes it before it leaves.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};

use super::Lowering;
use super::allocation::Size;
use crate::arch::stubs::WEAKLY_ORDERED;
use crate::heap::header;
use crate::jit::ir::{Node, Op, Value};
use crate::jit::leaf::Leaf;

/// The longest copy of a known length that is spelt out.
const MAX_INLINE_BYTES: i64 = 64;
/// The size of the largest array that is cloned without a call.
const MAX_INLINE_CLONE: i64 = 256;
/// How often a copy of unknown length must run, for each entry into the code, to be given inline paths.
const FREQUENT: f32 = 2.0;
/// How many nodes may lie between an allocation and the copy that fills it.
const MAX_DISTANCE: usize = 40;
const UNALIGNED: MemFlagsData = MemFlagsData::new().with_notrap();
const PIECES: [clif::Type; 5] = [types::I64X2, types::I64, types::I32, types::I16, types::I8];

impl Lowering<'_, '_> {
    /// Whether a new array is next used as the target of a copy, which can then see to its zeroing.
    pub(super) fn is_filled_next(&self, array: Value) -> bool {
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
        next.is_some_and(|node| {
            let is_copy = matches!(node.op, Op::Leaf(Leaf::MoveBytes | Leaf::TryArrayCopy | Leaf::CloneElements));
            is_copy && node.arguments[2] == array && node.arguments[0] != array
        })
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
        let operands = self.get_all(&self.graph[value].arguments);
        let result = if is_young_clone {
            self.clone_elements(value, leaf, &operands)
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
        let size = match self.array_size(allocation[0], allocation[1]) {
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
        let piece = if WEAKLY_ORDERED { types::I64 } else { types::I64X2 };
        let start = self.b.ins().iadd_imm_s(end, -i64::from(piece.bytes()));
        let [source, target] = [0, 2].map(|array| self.b.ins().iadd(operands[array], start));
        let words = self.b.ins().load(piece, UNALIGNED, source, 0);
        self.b.ins().store(UNALIGNED, words, target, 0);
        self.b.ins().jump(test, &[start.into()]);
        self.b.seal_block(test);
        self.continue_in(done);
        self.get(Value::ONE)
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

    /// From 4 to 32 bytes are copied as two pieces, one at each end. Other lengths go to the leaf function.
    fn move_if_short(&mut self, ends: [clif::Value; 2], operands: &[clif::Value]) {
        let (count, done) = (operands[4], self.next_block());
        for piece in [types::I64, types::I32, types::I64X2] {
            let (size, other) = (i64::from(piece.bytes()), self.next_block());
            let excess = self.b.ins().iadd_imm_s(count, -size);
            let fits = self.b.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, excess, size);
            self.require(fits, other);
            let far_ends = ends.map(|end| self.b.ins().iadd(end, excess));
            self.move_pieces(piece, vec![(ends, 0), (far_ends, 0)]);
            self.b.ins().jump(done, &[]);
            self.continue_in(other);
        }
        self.leaf_call(Leaf::MoveBytes, operands, types::I32);
        self.b.ins().jump(done, &[]);
        self.continue_in(done);
    }

    /// Each place is a source, a target and an offset from both. All loads come first, as the ranges may overlap.
    fn move_pieces(&mut self, piece: clif::Type, places: Vec<([clif::Value; 2], i64)>) {
        let data = |offset: i64| header::ARRAY_DATA as i32 + offset as i32;
        let mut values = Vec::new();
        for &([source, _], offset) in &places {
            values.push(self.b.ins().load(piece, UNALIGNED, source, data(offset)));
        }
        for (([_, target], offset), value) in places.into_iter().zip(values) {
            self.b.ins().store(UNALIGNED, value, target, data(offset));
        }
    }
}
