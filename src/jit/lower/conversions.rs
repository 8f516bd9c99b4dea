//! Copies from bytes to characters and back, as between a string and a `char[]`. Short ones take no call.
//!
//! The operands are the source, an offset into its elements, the target, an offset into that, and the number of characters.
//! The offsets are in bytes. Both ranges have been checked, and the arrays differ, so pieces may be copied twice.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};

use super::Lowering;
use super::copies::DATA;
use super::memory::HEAP;
use crate::jit::ir::Value;
use crate::jit::leaf::Leaf;

/// The characters in a piece. From one piece to four are copied with no branch.
const PIECE: i64 = 4;
/// The most characters that are widened by a loop, and how many of them at a time.
const MAX_LOOPED: i64 = 128;
const STEP: i64 = 8;

impl Lowering<'_, '_> {
    /// Lowers [`Leaf::WidenBytes`].
    pub(super) fn widen_bytes(&mut self, value: Value) -> clif::Value {
        let operands = self.get_all(&self.graph[value].arguments);
        let ([bytes, chars], count) = (self.starts(&operands), operands[4]);
        let done = self.next_block();
        self.for_counts(count, PIECE..=4 * PIECE, done, |this| {
            for start in this.piece_starts(count) {
                let (source, target) = (this.b.ins().iadd(bytes, start), this.char_at(chars, start));
                let piece = this.b.ins().load(types::I32, HEAP, source, DATA);
                let piece = this.b.ins().scalar_to_vector(types::I32X4, piece);
                let piece = this.view(piece, types::I8X16);
                let units = this.b.ins().uwiden_low(piece);
                let units = this.view(units, types::I64X2);
                let units = this.b.ins().extractlane(units, 0);
                this.b.ins().store(HEAP, units, target, DATA);
            }
        });
        self.for_counts(count, 1..=PIECE - 1, done, |this| {
            let (first, middle) = (this.b.ins().iconst(types::I64, 0), this.b.ins().ushr_imm_u(count, 1));
            for index in [first, middle, this.b.ins().iadd_imm_s(count, -1)] {
                let (source, target) = (this.b.ins().iadd(bytes, index), this.char_at(chars, index));
                let unit = this.b.ins().uload8(types::I32, HEAP, source, DATA);
                this.b.ins().istore16(HEAP, unit, target, DATA);
            }
        });
        self.for_counts(count, 4 * PIECE + 1..=MAX_LOOPED, done, |this| this.widen_in_steps(bytes, chars, count));
        self.leaf_call(Leaf::WidenBytes, &operands, types::I32);
        self.b.ins().jump(done, &[]);
        self.continue_in(done);
        self.get(Value::ZERO)
    }

    /// Goes down from the end. The step at the start may overlap its neighbour.
    fn widen_in_steps(&mut self, bytes: clif::Value, chars: clif::Value, count: clif::Value) {
        let widen_at = |this: &mut Self, source: clif::Value, target: clif::Value| {
            let units = this.b.ins().uload8x8(HEAP, source, DATA);
            this.b.ins().store(HEAP, units, target, DATA);
        };
        let (step, last, highest) = (self.next_block(), self.next_block(), self.b.ins().iadd_imm_s(count, -STEP));
        let start = self.b.append_block_param(step, types::I64);
        self.b.ins().jump(step, &[highest.into()]);
        self.b.switch_to_block(step);
        let (source, target) = (self.b.ins().iadd(bytes, start), self.char_at(chars, start));
        widen_at(self, source, target);
        let next = self.b.ins().iadd_imm_s(start, -STEP);
        let is_done = self.b.ins().icmp_imm_s(IntCC::SignedLessThanOrEqual, next, 0);
        self.b.ins().brif(is_done, last, &[], step, &[next.into()]);
        self.b.seal_block(step);
        self.continue_in(last);
        widen_at(self, bytes, chars);
    }

    /// Lowers [`Leaf::NarrowToAscii`] or [`Leaf::NarrowToLatin1`]. The leaf function takes a text that does not all fit.
    pub(super) fn narrow_chars(&mut self, value: Value, leaf: Leaf) -> clif::Value {
        let operands = self.get_all(&self.graph[value].arguments);
        let ([chars, bytes], count) = (self.starts(&operands), operands[4]);
        let (general, done) = (self.next_block(), self.next_block());
        let copied = self.b.append_block_param(done, types::I32);
        let is_short = self.is_within(count, PIECE..=4 * PIECE);
        self.require(is_short, general);

        let starts = self.piece_starts(count);
        let pieces = starts.map(|start| {
            let source = self.char_at(chars, start);
            self.b.ins().load(types::I64, HEAP, source, DATA)
        });
        let all = pieces.into_iter().reduce(|all, piece| self.b.ins().bor(all, piece)).expect("there are four");
        let high_bits: u64 = if leaf == Leaf::NarrowToAscii { 0xff80_ff80_ff80_ff80 } else { 0xff00_ff00_ff00_ff00 };
        let excess = self.b.ins().band_imm_s(all, high_bits as i64);
        let fits = self.b.ins().icmp_imm_u(IntCC::Equal, excess, 0);
        self.require(fits, general);
        for (start, piece) in starts.into_iter().zip(pieces) {
            let units = self.b.ins().scalar_to_vector(types::I64X2, piece);
            let units = self.view(units, types::I16X8);
            let narrow = self.b.ins().unarrow(units, units);
            let narrow = self.view(narrow, types::I32X4);
            let (narrow, target) = (self.b.ins().extractlane(narrow, 0), self.b.ins().iadd(bytes, start));
            self.b.ins().store(HEAP, narrow, target, DATA);
        }
        let all_copied = self.b.ins().ireduce(types::I32, count);
        self.b.ins().jump(done, &[all_copied.into()]);

        self.continue_in(general);
        let answer = self.leaf_call(leaf, &operands, types::I32);
        self.b.ins().jump(done, &[answer.into()]);
        self.continue_in(done);
        copied
    }

    /// The source and the target, each plus its offset.
    fn starts(&mut self, operands: &[clif::Value]) -> [clif::Value; 2] {
        [0, 2].map(|array| self.b.ins().iadd(operands[array], operands[array + 1]))
    }

    fn char_at(&mut self, chars: clif::Value, index: clif::Value) -> clif::Value {
        let distance = self.b.ins().ishl_imm_u(index, 1);
        self.b.ins().iadd(distance, chars)
    }

    /// Where the four pieces of a short text start. They overlap unless it has sixteen characters.
    fn piece_starts(&mut self, count: clif::Value) -> [clif::Value; 4] {
        let last = self.b.ins().iadd_imm_s(count, -PIECE);
        let [first, second, third] = [0, PIECE, 2 * PIECE].map(|start| self.b.ins().iconst(types::I64, start));
        [first, self.b.ins().umin(last, second), self.b.ins().umin(last, third), last]
    }
}
