//! How machine code encodes and decodes references, and the barriers that go with its loads and stores of them.
//!
//! This mirrors `heap/access`, whose `barriers.rs` explains why the barriers are right. No other part of the compiler
//! may know the encoding or the card table. In the IR a reference is an address, and a `Load`, `Store` or `Atomic` node
//! of reference type stands for the access with all its barriers. So no pass can separate the two, or put a safepoint
//! between them.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};

use super::{Lowering, TRUSTED};
use crate::heap::access_constants::{
    CARD_SHIFT, CARD_TABLE, CLEARING_FLAG, DIRTY_CARD, REFERENCE_SIZE, reference_shift,
};
use crate::heap::header;
use crate::jit::ir::Value;
use crate::jit::leaf::Leaf;

/// A reference in memory.
pub const STORED_REFERENCE: clif::Type = types::I32;
const _: () = assert!(REFERENCE_SIZE == size_of::<u32>());

/// The place of a reference in memory.
#[derive(Clone, Copy)]
pub struct Slot {
    pub address: clif::Value,
    pub offset: i32,
}

impl Lowering<'_, '_> {
    pub(super) fn decode_reference(&mut self, stored: clif::Value) -> clif::Value {
        let wide = self.b.ins().uextend(types::I64, stored);
        self.b.ins().ishl_imm_u(wide, i64::from(reference_shift()))
    }

    pub(super) fn encode_reference(&mut self, value: Value) -> clif::Value {
        if self.graph.bits(value) == Some(0) {
            return self.b.ins().iconst(STORED_REFERENCE, 0);
        }
        if let Some(stored) = self.as_stored(value) {
            return stored;
        }
        let address = self.get(value);
        let shifted = self.b.ins().ushr_imm_u(address, i64::from(reference_shift()));
        self.b.ins().ireduce(STORED_REFERENCE, shifted)
    }

    /// A plain load of a reference.
    pub(super) fn load_reference(
        &mut self,
        flags: clif::MemFlagsData,
        address: clif::Value,
        offset: i32,
    ) -> clif::Value {
        let stored = self.b.ins().uload32(flags, address, offset);
        self.b.ins().ishl_imm_u(stored, i64::from(reference_shift()))
    }

    /// Loads from an array of references, at a 64-bit `index` that is known to be within its bounds.
    pub(super) fn load_reference_element(&mut self, array: clif::Value, index: clif::Value) -> clif::Value {
        let distance = self.b.ins().ishl_imm_u(index, i64::from(REFERENCE_SIZE.ilog2()));
        let address = self.b.ins().iadd(distance, array);
        self.load_reference(TRUSTED, address, header::ARRAY_DATA as i32)
    }

    /// Follows a store of `value` into `holder`. Neither null nor a slot of a young object needs a card.
    pub(super) fn barrier_after_store(&mut self, slot: Slot, holder: Value, value: Value) {
        if value != Value::NULL && self.young != Some(holder) {
            self.dirty_card(slot);
        }
    }

    /// Follows an exchange or a compare-and-set. Dirtying the card in vain is cheaper than testing whether it has
    /// stored.
    pub(super) fn barrier_after_update(&mut self, slot: Slot) {
        self.dirty_card(slot);
    }

    /// Follows every load that may have taken `object` from the referent of `holder`, and gives what the program is to
    /// see of it.
    pub(super) fn barrier_on_weak_load(&mut self, slot: Slot, holder: Value, object: clif::Value) -> clif::Value {
        // The load is atomic only so that Cranelift does not reuse one from before a safepoint.
        let flag = self.b.ins().iconst(types::I64, CLEARING_FLAG as i64);
        let flag = self.b.ins().atomic_load(types::I8, TRUSTED, flag);
        let is_off = self.b.ins().icmp_imm_u(IntCC::Equal, flag, 0);
        let holder = self.get(holder);
        let seen = self.unless(is_off, &[object], |this, rejoin| {
            let address = this.b.ins().iadd_imm_s(slot.address, i64::from(slot.offset));
            let seen = this.leaf_call(Leaf::WeakLoad, &[holder, address, object], types::I64);
            this.b.ins().jump(rejoin, &[seen.into()]);
        });
        seen[0]
    }

    fn dirty_card(&mut self, slot: Slot) {
        let address = self.b.ins().iadd_imm_s(slot.address, i64::from(slot.offset));
        let card = self.b.ins().ushr_imm_u(address, i64::from(CARD_SHIFT));
        let dirty = self.b.ins().iconst(types::I8, i64::from(DIRTY_CARD));
        self.b.ins().store(TRUSTED, dirty, card, CARD_TABLE as i32);
    }
}
