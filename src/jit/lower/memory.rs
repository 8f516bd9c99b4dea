//! Loads, stores, the write barrier, allocation and subtype tests.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, AtomicRmwOp, InstBuilder, MemFlagsData, types};

use super::{Lowering, Symbol, TRUSTED, vector_of};
use crate::arch::stubs::WEAKLY_ORDERED;
use crate::class::{self, Class, SubtypeTest};
use crate::classfile::BasicType;
use crate::code::compiled::{ExitReason, Request};
use crate::heap::address_space::{CARD_SHIFT, CARDS, DIRTY_CARD, REFERENCE_SHIFT};
use crate::heap::{Shape, header};
use crate::jit::ir::{Access, Atomic, Id, Node, Op, Order, Space, Value};
use crate::jit::leaf::Leaf;
use crate::thread::ThreadState;

/// Vectors and raw accesses may be unaligned.
const HEAP: MemFlagsData = MemFlagsData::new().with_notrap();

pub fn stored_type(basic_type: BasicType) -> clif::Type {
    match basic_type {
        BasicType::Boolean | BasicType::Byte => types::I8,
        BasicType::Char | BasicType::Short => types::I16,
        BasicType::Int | BasicType::Reference => types::I32,
        BasicType::Float => types::F32,
        BasicType::Double => types::F64,
        BasicType::Long | BasicType::Void => types::I64,
    }
}

impl Lowering<'_> {
    pub(super) fn memory_operation(&mut self, value: Value) -> Option<clif::Value> {
        let node = &self.graph[value];
        let field = |this: &mut Self, offset: u32| {
            let object = this.get(node.arguments[0]);
            this.b.ins().load(types::I32, TRUSTED, object, offset as i32)
        };
        Some(match node.op {
            Op::ArrayLength => field(self, header::ARRAY_LENGTH),
            Op::MirroredClass => field(self, Shape::MIRROR_CLASS.0),
            Op::ClassOf => {
                let word = field(self, 0);
                self.b.ins().band_imm_u(word, i64::from(header::CLASS_MASK))
            }
            Op::Mirror => {
                let class = self.pointer(node.arguments[0]);
                let cell = self.b.ins().uload32(TRUSTED, class, offset_of!(Class, mirror_cell) as i32);
                self.b.ins().load(types::I64, TRUSTED, cell, 0)
            }
            Op::LoadCell => {
                let cell = self.get(node.arguments[0]);
                self.b.ins().load(types::I64, TRUSTED, cell, 0)
            }
            Op::CurrentThread => self.load_thread(types::I64, offset_of!(ThreadState, current_thread)),
            Op::IsSubtype => self.is_subtype(node.arguments[0], node.arguments[1]),
            Op::Load(access) => self.load(node, access),
            Op::Atomic(op, basic_type) => self.atomic(node, op, basic_type),
            Op::New(_) | Op::NewArray => self.allocate(value),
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

    /// The location of an access, as an address and an offset.
    fn location(&mut self, access: Access, arguments: &[Value]) -> (clif::Value, i32) {
        if access.space == Space::Metadata {
            return (self.pointer(arguments[0]), access.offset as i32);
        }
        let base = self.get(arguments[0]);
        if !access.is_indexed() {
            return (base, access.offset as i32);
        }
        let shift = if access.space == Space::Raw { 0 } else { stored_type(access.basic_type).bytes().ilog2() };
        let is_small = |constant: &i64| (0..1 << 24).contains(constant);
        if let Some(index) = self.graph.integer(arguments[1]).filter(is_small) {
            return (base, (i64::from(access.offset) + (index << shift)) as i32);
        }
        // An index is within bounds, so adding a positive constant to it has not wrapped, though the rest may be negative.
        let (index, constant) =
            Some(self.graph.split_offset(arguments[1])).filter(|it| is_small(&it.1)).unwrap_or((arguments[1], 0));
        let wide = match self.widened.get(&index) {
            _ if access.space == Space::Raw => self.get(index),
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
        (self.b.ins().iadd(base, distance), (i64::from(access.offset) + (constant << shift)) as i32)
    }

    /// What was in memory, as a value of its kind.
    fn widen(&mut self, stored: clif::Value, basic_type: BasicType) -> clif::Value {
        match basic_type {
            BasicType::Boolean | BasicType::Byte | BasicType::Short => self.b.ins().sextend(types::I32, stored),
            BasicType::Char => self.b.ins().uextend(types::I32, stored),
            BasicType::Reference => {
                let wide = self.b.ins().uextend(types::I64, stored);
                self.b.ins().ishl_imm_u(wide, i64::from(REFERENCE_SHIFT))
            }
            _ => self.reinterpret(stored, stored_type(basic_type)),
        }
    }

    /// A value as it is kept in memory.
    fn narrow(&mut self, value: Value, basic_type: BasicType) -> clif::Value {
        let ty = stored_type(basic_type);
        if let Some(bits) = self.graph.bits(value).filter(|_| ty.is_int()) {
            return self.b.ins().iconst(ty, (bits & (u64::MAX >> (64 - ty.bits()))) as i64);
        }
        let mut wide = self.get(value);
        if basic_type == BasicType::Reference {
            wide = self.b.ins().ushr_imm_u(wide, i64::from(REFERENCE_SHIFT));
        }
        if self.type_of(wide) == ty { wide } else { self.b.ins().ireduce(ty, wide) }
    }

    fn load(&mut self, node: &Node, access: Access) -> clif::Value {
        let ((address, offset), ty) = (self.location(access, &node.arguments), stored_type(access.basic_type));
        if node.vector {
            return self.b.ins().load(vector_of(ty), HEAP, address, offset);
        }
        let stored = if access.order == Order::Plain {
            self.b.ins().load(ty, HEAP, address, offset)
        } else {
            let address = self.b.ins().iadd_imm_s(address, i64::from(offset));
            self.b.ins().atomic_load(ty.as_int(), HEAP, address)
        };
        self.widen(stored, access.basic_type)
    }

    fn store(&mut self, node: &Node, access: Access) {
        let value = node.arguments[node.arguments.len() - 1];
        let stored = if node.vector { self.get(value) } else { self.narrow(value, access.basic_type) };
        let (address, offset) = self.location(access, &node.arguments);
        if access.order == Order::Plain || (access.order == Order::Ordered && !WEAKLY_ORDERED) {
            self.b.ins().store(HEAP, stored, address, offset);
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
        if access.basic_type == BasicType::Reference && value != Value::NULL && self.young != Some(node.arguments[0]) {
            self.write_barrier(address, offset);
        }
    }

    fn write_barrier(&mut self, address: clif::Value, offset: i32) {
        let slot = self.b.ins().iadd_imm_s(address, i64::from(offset));
        let card = self.b.ins().ushr_imm_u(slot, i64::from(CARD_SHIFT));
        let dirty = self.b.ins().iconst(types::I8, i64::from(DIRTY_CARD));
        self.b.ins().store(TRUSTED, dirty, card, CARDS.start as i32);
    }

    fn atomic(&mut self, node: &Node, op: Atomic, basic_type: BasicType) -> clif::Value {
        let (parts, ty) = (self.get_all(&node.arguments[..2]), stored_type(basic_type));
        let (address, operand) = (self.b.ins().iadd(parts[0], parts[1]), self.narrow(node.arguments[2], basic_type));
        let old = match op {
            Atomic::Add => self.b.ins().atomic_rmw(ty, HEAP, AtomicRmwOp::Add, address, operand),
            Atomic::Exchange => self.b.ins().atomic_rmw(ty, HEAP, AtomicRmwOp::Xchg, address, operand),
            Atomic::CompareExchange => {
                let new = self.narrow(node.arguments[3], basic_type);
                self.b.ins().atomic_cas(HEAP, address, operand, new)
            }
        };
        if basic_type == BasicType::Reference {
            self.write_barrier(address, 0);
        }
        self.widen(old, basic_type)
    }

    fn is_subtype(&mut self, class: Value, supertype: Value) -> clif::Value {
        let (pointer, wanted) = (self.pointer(class), self.get(supertype));
        let holds_wanted = |this: &mut Self, table: clif::Value, offset: usize| {
            let entry = this.b.ins().load(types::I32, TRUSTED, table, offset as i32);
            this.b.ins().icmp(IntCC::Equal, entry, wanted)
        };
        let known = if let Op::Class(class) = self.graph[supertype].op { Some(class.0) } else { None };
        match known.map(Class::subtype_test) {
            Some(SubtypeTest::Display(depth)) => holds_wanted(self, pointer, offset_of!(Class, display) + depth * 4),
            Some(SubtypeTest::Secondary) => {
                let supertype = self.pointer(supertype);
                let hash = self.b.ins().uload32(TRUSTED, supertype, offset_of!(Class, hash) as i32);
                let mask = self.b.ins().uload32(TRUSTED, pointer, offset_of!(Class, secondary_mask) as i32);
                let table = self.b.ins().load(types::I64, TRUSTED, pointer, offset_of!(Class, secondary) as i32);
                let index = self.b.ins().band(mask, hash);
                let distance = self.b.ins().ishl_imm_u(index, 2);
                let entries = self.b.ins().iadd(table, distance);
                let (first, second) = (holds_wanted(self, entries, 0), holds_wanted(self, entries, 4));
                self.b.ins().bor(first, second)
            }
            _ => {
                // `Object` is above every class that an object can have, but not above a primitive type.
                let is_of_object = self.graph[class].op == Op::ClassOf;
                let class = self.get(class);
                let is_same = self.b.ins().icmp(IntCC::Equal, class, wanted);
                let object = self.address(Symbol::Class(Id(class::well_known().object)));
                let object = self.b.ins().ireduce(types::I32, object);
                let is_object = self.b.ins().icmp(IntCC::Equal, wanted, object);
                let is_plain = if is_of_object { self.b.ins().bor(is_same, is_object) } else { is_same };
                let yes = self.b.ins().iconst(types::I32, 1);
                self.unless(is_plain, &[yes], |this, rejoin| {
                    let answer = this.leaf_call(Leaf::IsSubtype, &[class, wanted], types::I32);
                    this.b.ins().jump(rejoin, &[answer.into()]);
                })[0]
            }
        }
    }

    fn array_size(&mut self, class: Value, length: Value) -> clif::Value {
        let known = if let Op::Class(class) = self.graph[class].op { Some(&class.0.shape) } else { None };
        if let (Some(shape), Some(length)) = (known, self.graph.integer(length)) {
            return self.b.ins().iconst(types::I64, shape.array_size(length as u32) as i64);
        }
        let shift = match known {
            Some(shape) => self.b.ins().iconst(types::I64, i64::from(shape.element_shift)),
            None => {
                let class = self.pointer(class);
                self.b.ins().uload8(types::I64, TRUSTED, class, offset_of!(Class, shape.element_shift) as i32)
            }
        };
        // A negative length is taken as a huge one, which sends it the slow way.
        let length = self.get(length);
        let count = self.b.ins().uextend(types::I64, length);
        let bytes = self.b.ins().ishl(count, shift);
        let padded = self.b.ins().iadd_imm_s(bytes, i64::from(header::ARRAY_DATA) + 7);
        self.b.ins().band_imm_s(padded, -8)
    }

    fn allocate(&mut self, value: Value) -> clif::Value {
        let (node, quiet) = (&self.graph[value], self.graph[value].state.is_some());
        let (request, size) = match node.op {
            Op::New(class) => {
                (Request::New { class: class.0, quiet }, self.b.ins().iconst(types::I64, i64::from(class.0.shape.size)))
            }
            _ => (Request::NewArray { quiet }, self.array_size(node.arguments[0], node.arguments[1])),
        };
        let object = self.load_thread(types::I64, offset_of!(ThreadState, allocation_top));
        let (end, limit) =
            (self.b.ins().iadd(object, size), self.load_thread(types::I64, offset_of!(ThreadState, allocation_end)));
        let (fits, done) = (self.b.ins().icmp(IntCC::UnsignedLessThanOrEqual, end, limit), self.b.create_block());
        let result = self.b.append_block_param(done, types::I64);
        self.unless(fits, &[], |this, _| {
            this.pass_operands(&node.arguments);
            this.slow_path(value, request);
            let object = this.load_thread(types::I64, offset_of!(ThreadState, result));
            if quiet {
                this.unless(object, &[], |this, _| this.exit(value, ExitReason::Blameless));
            }
            this.b.ins().jump(done, &[object.into()]);
        });
        self.store_thread(end, offset_of!(ThreadState, allocation_top));
        let class = if let Op::New(class) = node.op {
            self.address(Symbol::Class(class))
        } else {
            self.pointer(node.arguments[0])
        };
        self.b.ins().store(TRUSTED, class, object, 0);
        if let Some(&length) = node.arguments.get(1) {
            let length = self.get(length);
            self.b.ins().store(TRUSTED, length, object, header::ARRAY_LENGTH as i32);
        }
        self.b.ins().jump(done, &[object.into()]);
        self.continue_in(done);
        // Whoever sees the reference must see the header.
        if WEAKLY_ORDERED {
            self.b.ins().fence();
        }
        self.young = matches!(node.op, Op::New(_)).then_some(value);
        result
    }
}
