//! Loads, stores and atomic updates. What is special to references is left to `references`.

use cranelift_codegen::ir::{self as clif, AtomicRmwOp, InstBuilder, MemFlagsData, types};

use super::references::{STORED_REFERENCE, Slot};
use super::{Lowering, vector_of};
use crate::arch::stubs::WEAKLY_ORDERED;
use crate::classfile::BasicType;
use crate::heap::Shape;
use crate::jit::ir::{Access, Atomic, Node, Op, Order, Space, Value};

/// Vectors and raw accesses may be unaligned.
pub const HEAP: MemFlagsData = MemFlagsData::new().with_notrap();

pub fn stored_type(basic_type: BasicType) -> clif::Type {
    match basic_type {
        BasicType::Boolean | BasicType::Byte => types::I8,
        BasicType::Char | BasicType::Short => types::I16,
        BasicType::Int => types::I32,
        BasicType::Reference => STORED_REFERENCE,
        BasicType::Float => types::F32,
        BasicType::Double => types::F64,
        BasicType::Long | BasicType::Void => types::I64,
    }
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn memory_operation(&mut self, value: Value) -> Option<clif::Value> {
        let node = &self.graph[value];
        Some(match node.op {
            Op::Load(access) if self.unwidened[value.index()] => self.load_as_stored(node, access),
            Op::Load(access) => self.load(node, access),
            Op::Atomic(op, basic_type) => self.atomic(node, op, basic_type),
            Op::Store(access) if self.stores_zero_over_zero(value, access) => return None,
            Op::Store(access) => {
                self.store(node, access);
                return None;
            }
            Op::Fence(order) => {
                if WEAKLY_ORDERED || order == Order::Volatile {
                    self.b.ins().fence();
                }
                return None;
            }
            op => unreachable!("{op:?} is not lowered here"),
        })
    }

    /// Whether a store puts zero into a field that has only just been allocated.
    fn stores_zero_over_zero(&self, store: Value, access: Access<'c>) -> bool {
        /// How many nodes may lie between the allocation and the store.
        const MAX_DISTANCE: usize = 32;
        let (graph, node) = (self.graph, &self.graph[store]);
        let (holder, stored) = (node.arguments[0], node.arguments[node.arguments.len() - 1]);
        let is_new = matches!(graph[holder].op, Op::New(_)) && graph[holder].block == node.block;
        if !is_new || graph.bits(stored) != Some(0) || access.as_field().is_none() || access.order != Order::Plain {
            return false;
        }
        // Until the object is stored somewhere, no other code can write to it.
        let is_unrelated = |other: &Node| match other.op {
            Op::Store(earlier) => {
                earlier.as_field().is_some() && earlier.offset != access.offset && other.arguments[1] != holder
            }
            op => op.is_movable() || matches!(op, Op::Guard(_)),
        };
        let following = graph[node.block].nodes.iter().skip_while(|&&value| value != holder).skip(1);
        following.take(MAX_DISTANCE).find(|&&value| value == store || !is_unrelated(&graph[value])) == Some(&store)
            && self.null_check.is_none()
    }

    /// The location of an access, as an address and an offset.
    fn location(&mut self, access: Access<'c>, arguments: &[Value]) -> (clif::Value, i32) {
        let base = self.get(arguments[0]);
        if access.as_field().is_some() {
            return (base, access.offset as i32);
        }
        let is_raw = matches!(access.space, Space::Raw(_));
        let shift = if is_raw { 0 } else { stored_type(access.basic_type).bytes().ilog2() };
        let is_small = |constant: &i64| (0..1 << 24).contains(constant);
        if let Some(index) = self.graph.integer(arguments[1]).filter(is_small) {
            return (base, (i64::from(access.offset) + (index << shift)) as i32);
        }
        // The index is within bounds, so the addition of a small positive constant that produced it has not wrapped,
        // and the constant can go into the displacement. The other operand may be negative, and is then sign-extended.
        let (index, constant) =
            Some(self.graph.split_offset(arguments[1])).filter(|it| is_small(&it.1)).unwrap_or((arguments[1], 0));
        let wide = match self.widened.get(&index) {
            _ if is_raw => self.get(index),
            Some(&wide) => wide,
            None => {
                let narrow = self.get(index);
                let wide = if constant == 0 {
                    self.b.ins().uextend(types::I64, narrow)
                } else {
                    self.b.ins().sextend(types::I64, narrow)
                };
                *self.widened.entry(index).or_insert(wide)
            }
        };
        let distance = if shift == 0 { wide } else { self.b.ins().ishl_imm_u(wide, i64::from(shift)) };
        // Both operands may be shifts, and Cranelift folds the first into the address.
        (self.b.ins().iadd(distance, base), (i64::from(access.offset) + (constant << shift)) as i32)
    }

    /// What was in memory, as a value of its kind.
    fn widen(&mut self, stored: clif::Value, basic_type: BasicType) -> clif::Value {
        match basic_type {
            BasicType::Boolean | BasicType::Byte | BasicType::Short => self.b.ins().sextend(types::I32, stored),
            BasicType::Char => self.b.ins().uextend(types::I32, stored),
            BasicType::Reference => self.decode_reference(stored),
            _ => self.reinterpret(stored, stored_type(basic_type)),
        }
    }

    /// A plain load and [`Lowering::widen`] in one instruction.
    fn load_widened(
        &mut self,
        basic_type: BasicType,
        flags: MemFlagsData,
        address: clif::Value,
        offset: i32,
    ) -> clif::Value {
        match basic_type {
            BasicType::Boolean | BasicType::Byte => self.b.ins().sload8(types::I32, flags, address, offset),
            BasicType::Short => self.b.ins().sload16(types::I32, flags, address, offset),
            BasicType::Char => self.b.ins().uload16(types::I32, flags, address, offset),
            BasicType::Reference => self.load_reference(flags, address, offset),
            _ => self.b.ins().load(stored_type(basic_type), flags, address, offset),
        }
    }

    fn load_as_stored(&mut self, node: &Node<'c>, access: Access<'c>) -> clif::Value {
        let (address, offset) = self.location(access, &node.arguments);
        let flags = self.flags_for(node.arguments[0], HEAP);
        match access.basic_type {
            BasicType::Reference => self.b.ins().load(STORED_REFERENCE, flags, address, offset),
            _ => self.b.ins().uload8(types::I32, flags, address, offset),
        }
    }

    /// The value of such a load, from what it has given.
    pub(super) fn widen_late(&mut self, value: Value, stored: clif::Value) -> clif::Value {
        if self.homes.reference(value).is_some() {
            return self.decode_reference(stored);
        }
        let byte = self.b.ins().ireduce(types::I8, stored);
        self.widen(byte, BasicType::Byte)
    }

    /// A value as it is kept in memory.
    fn narrow(&mut self, value: Value, basic_type: BasicType) -> clif::Value {
        if basic_type == BasicType::Reference {
            return self.encode_reference(value);
        }
        let ty = stored_type(basic_type);
        if let Some(bits) = self.graph.bits(value).filter(|_| ty.is_int()) {
            return self.b.ins().iconst(ty, (bits & (u64::MAX >> (64 - ty.bits()))) as i64);
        }
        let wide = self.get(value);
        // A cast to the stored type changes none of the bits that are stored.
        let dfg = &self.b.func.dfg;
        let extension = dfg.value_def(wide).inst().filter(|&it| dfg.insts[it].opcode() == clif::Opcode::Sextend);
        let wide = extension.map(|it| dfg.inst_args(it)[0]).filter(|&it| self.type_of(it) == ty).unwrap_or(wide);
        if self.type_of(wide) == ty { wide } else { self.b.ins().ireduce(ty, wide) }
    }

    fn load(&mut self, node: &Node<'c>, access: Access<'c>) -> clif::Value {
        let ((address, offset), ty) = (self.location(access, &node.arguments), stored_type(access.basic_type));
        if node.vector {
            return self.b.ins().load(vector_of(ty), HEAP, address, offset);
        }
        let value = if access.order == Order::Plain {
            let flags = self.flags_for(node.arguments[0], HEAP);
            self.load_widened(access.basic_type, flags, address, offset)
        } else {
            let address = self.b.ins().iadd_imm_s(address, i64::from(offset));
            let stored = self.b.ins().atomic_load(ty.as_int(), HEAP, address);
            self.widen(stored, access.basic_type)
        };
        if access.may_be_weak() && (access.as_field().is_some() || self.may_name_referent(node)) {
            return self.barrier_on_weak_load(Slot { address, offset }, node.arguments[0], value);
        }
        value
    }

    fn store(&mut self, node: &Node<'c>, access: Access<'c>) {
        let value = node.arguments[node.arguments.len() - 1];
        let stored = if node.vector { self.get(value) } else { self.narrow(value, access.basic_type) };
        let (address, offset) = self.location(access, &node.arguments);
        let slot = (access.basic_type == BasicType::Reference).then_some(Slot { address, offset });
        if access.order == Order::Plain || (access.order == Order::Ordered && !WEAKLY_ORDERED) {
            let flags = self.flags_for(node.arguments[0], HEAP);
            self.b.ins().store(flags, stored, address, offset);
        } else {
            let ty = self.type_of(stored).as_int();
            let (bits, address) = (self.reinterpret(stored, ty), self.b.ins().iadd_imm_s(address, i64::from(offset)));
            // On x86 an exchange is a quarter of the price of a store and a fence.
            if WEAKLY_ORDERED {
                self.b.ins().atomic_store(HEAP, bits, address);
            } else {
                self.b.ins().atomic_rmw(ty, HEAP, AtomicRmwOp::Xchg, address, bits);
            }
        }
        if let Some(slot) = slot {
            self.barrier_after_store(slot, node.arguments[0], value);
        }
    }

    fn atomic(&mut self, node: &Node<'c>, op: Atomic, basic_type: BasicType) -> clif::Value {
        let (parts, ty) = (self.get_all(&node.arguments[..2]), stored_type(basic_type));
        let (address, operand) = (self.b.ins().iadd(parts[0], parts[1]), self.narrow(node.arguments[2], basic_type));
        let slot = (basic_type == BasicType::Reference).then_some(Slot { address, offset: 0 });
        let old = match op {
            Atomic::Add => self.b.ins().atomic_rmw(ty, HEAP, AtomicRmwOp::Add, address, operand),
            Atomic::Exchange => self.b.ins().atomic_rmw(ty, HEAP, AtomicRmwOp::Xchg, address, operand),
            Atomic::CompareExchange => {
                let new = self.narrow(node.arguments[3], basic_type);
                self.b.ins().atomic_cas(HEAP, address, operand, new)
            }
        };
        let Some(slot) = slot else { return self.widen(old, basic_type) };
        self.barrier_after_update(slot);
        let old = self.decode_reference(old);
        if self.may_name_referent(node) { self.barrier_on_weak_load(slot, node.arguments[0], old) } else { old }
    }

    /// Whether an access that names its place by an offset may name a referent.
    fn may_name_referent(&self, node: &Node<'c>) -> bool {
        self.graph.integer(node.arguments[1]).is_none_or(|offset| offset == Shape::REFERENT.0.into())
    }
}
