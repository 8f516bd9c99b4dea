//! Questions about objects and classes.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};

use super::{Lowering, Symbol, TRUSTED};
use crate::class::{self, SubtypeTest};
use crate::classfile::BasicType;
use crate::heap::{Shape, header};
use crate::jit::ir::{Bound, Op, RefType, Value};
use crate::jit::leaf::Leaf;
use crate::jit::vm::Class;
use crate::thread::ThreadState;

impl<'c> Lowering<'_, 'c> {
    pub(super) fn object_operation(&mut self, value: Value) -> clif::Value {
        let (node, operands) = (&self.graph[value], &self.graph[value].arguments);
        let field = |this: &mut Self, ty: clif::Type, offset: u32| {
            let (object, flags) = (this.get(operands[0]), this.flags_for(operands[0], TRUSTED));
            this.b.ins().load(ty, flags, object, offset as i32)
        };
        let of_class = |this: &mut Self, operand: usize, offset: usize| {
            let class = this.pointer(operands[operand]);
            let pointer = this.b.ins().uload32(TRUSTED, class, offset as i32);
            this.b.ins().ireduce(types::I32, pointer)
        };
        match node.op {
            Op::ArrayLength => field(self, types::I32, header::ARRAY_LENGTH),
            Op::MirroredClass => field(self, types::I32, Shape::MIRROR_CLASS.0),
            Op::Unbox(number) => field(self, super::scalar_type(self.graph.kind(value)), number.offset().0),
            Op::ClassOf => {
                let word = field(self, types::I32, 0);
                self.b.ins().band_imm_u(word, i64::from(header::CLASS_MASK))
            }
            Op::ElementClass => of_class(self, 1, offset_of!(class::Class, component)),
            Op::VirtualMethod(method) => of_class(self, 1, method.vtable_offset()),
            Op::IsArray => {
                let component = of_class(self, 0, offset_of!(class::Class, component));
                self.b.ins().icmp_imm_u(IntCC::NotEqual, component, 0)
            }
            Op::HasFinalizer => {
                let (class, (offset, bit)) = (self.pointer(operands[0]), class::Class::FINALIZER_FLAG);
                let flags = self.b.ins().uload8(types::I32, TRUSTED, class, offset as i32);
                let flag = self.b.ins().band_imm_u(flags, i64::from(bit));
                self.b.ins().icmp_imm_u(IntCC::NotEqual, flag, 0)
            }
            Op::Mirror => {
                let class = self.pointer(operands[0]);
                let cell = self.b.ins().uload32(TRUSTED, class, offset_of!(class::Class, mirror_cell) as i32);
                self.b.ins().load(types::I64, TRUSTED, cell, 0)
            }
            Op::ThreadAddress => self.thread(),
            Op::LoadCell => field(self, types::I64, 0),
            Op::CurrentThread => self.load_thread(types::I64, ThreadState::CURRENT_THREAD_OFFSET),
            Op::IsSubtype => {
                let class = self.get(operands[0]);
                match self.graph.as_class(operands[1]) {
                    Some(wanted) => self.is_subtype(class, wanted),
                    None => self.is_subtype_of_value(class, operands[1]),
                }
            }
            op => unreachable!("{op:?} is not lowered"),
        }
    }

    fn class_of(&mut self, object: clif::Value) -> clif::Value {
        let word = self.b.ins().load(types::I32, TRUSTED, object, 0);
        self.b.ins().band_imm_u(word, i64::from(header::CLASS_MASK))
    }

    fn is_class(&mut self, class: clif::Value, wanted: Class<'c>) -> clif::Value {
        let address = self.address(Symbol::Class(wanted));
        let wanted = self.b.ins().ireduce(types::I32, address);
        self.b.ins().icmp(IntCC::Equal, class, wanted)
    }

    /// Ends the block by going to `yes` or to `no`, as an `Is` or a `Fits` says.
    pub(super) fn test_type(&mut self, test: Value, yes: clif::Block, no: clif::Block) {
        let node = &self.graph[test];
        let wanted = if let Op::Is(wanted) = node.op { Some(wanted) } else { None };
        // What is loaded from its home must be so on both paths.
        self.get_all(&node.arguments[1..]);
        let (object, not_null) = (self.get(node.arguments[0]), self.next_block());
        self.b.ins().brif(object, not_null, &[], if wanted.is_some_and(|it| it.non_null) { no } else { yes }, &[]);
        self.continue_in(not_null);
        let class = self.class_of(object);
        let passes = match wanted.map(|RefType { bound, .. }| bound) {
            None => self.is_subtype_of_value(class, node.arguments[1]),
            Some(Bound::Any) => object,
            Some(Bound::Subtype(wanted)) => self.is_subtype(class, wanted),
            Some(Bound::Exact(wanted)) => self.is_class(class, wanted),
            Some(Bound::Array) => {
                let class = self.b.ins().uextend(types::I64, class);
                self.b.ins().load(types::I32, TRUSTED, class, offset_of!(class::Class, component) as i32)
            }
            Some(Bound::Bytes) => {
                let [bytes, booleans] =
                    [BasicType::Byte, BasicType::Boolean].map(|it| self.is_class(class, Class::primitive_array(it)));
                self.b.ins().bor(bytes, booleans)
            }
        };
        self.b.ins().brif(passes, yes, &[], no, &[]);
    }

    fn is_subtype(&mut self, class: clif::Value, wanted: Class<'c>) -> clif::Value {
        let pointer = self.b.ins().uextend(types::I64, class);
        match wanted.subtype_test() {
            SubtypeTest::Display(depth) => {
                let offset = offset_of!(class::Class, display) + depth * 4;
                let displayed = self.b.ins().load(types::I32, TRUSTED, pointer, offset as i32);
                self.is_class(displayed, wanted)
            }
            SubtypeTest::Secondary => {
                let supertype = self.address(Symbol::Class(wanted));
                self.has_secondary(pointer, supertype)
            }
            SubtypeTest::Array => {
                let supertype = self.address(Symbol::Class(wanted));
                let (wanted, yes) = (self.b.ins().ireduce(types::I32, supertype), self.b.ins().iconst(types::I32, 1));
                let is_same = self.b.ins().icmp(IntCC::Equal, class, wanted);
                self.or_ask_runtime(is_same, yes, [class, wanted])
            }
        }
    }

    /// Whether a class has a supertype in its table of those that are not in the display. Both are pointers.
    fn has_secondary(&mut self, class: clif::Value, supertype: clif::Value) -> clif::Value {
        let hash = self.b.ins().uload32(TRUSTED, supertype, offset_of!(class::Class, hash) as i32);
        let mask = self.b.ins().uload32(TRUSTED, class, offset_of!(class::Class, secondary_mask) as i32);
        let table = self.b.ins().load(types::I64, TRUSTED, class, offset_of!(class::Class, secondary) as i32);
        let index = self.b.ins().band(mask, hash);
        let distance = self.b.ins().ishl_imm_u(index, 2);
        let (entries, wanted) = (self.b.ins().iadd(table, distance), self.b.ins().ireduce(types::I32, supertype));
        let [first, second] = [0, 4].map(|offset| {
            let entry = self.b.ins().load(types::I32, TRUSTED, entries, offset);
            self.b.ins().icmp(IntCC::Equal, entry, wanted)
        });
        self.b.ins().bor(first, second)
    }

    /// Tests against a supertype that is known only at run time. Only one that is an array class may take a call.
    fn is_subtype_of_value(&mut self, class: clif::Value, supertype: Value) -> clif::Value {
        let (wanted, pointer) = (self.get(supertype), self.pointer(supertype));
        let depth = self.b.ins().uload8(types::I64, TRUSTED, pointer, offset_of!(class::Class, display_index) as i32);
        let (distance, own) = (self.b.ins().ishl_imm_u(depth, 2), self.b.ins().uextend(types::I64, class));
        let place = self.b.ins().iadd(distance, own);
        let displayed = self.b.ins().load(types::I32, TRUSTED, place, offset_of!(class::Class, display) as i32);
        let [is_displayed, is_same] = [displayed, class].map(|it| self.b.ins().icmp(IntCC::Equal, it, wanted));
        let (is_plain, yes) = (self.b.ins().bor(is_displayed, is_same), self.b.ins().iconst(types::I32, 1));
        let (further, done) = (self.next_block(), self.next_block());
        let answer = self.b.append_block_param(done, types::I32);
        self.b.ins().brif(is_plain, done, &[yes.into()], further, &[]);

        self.continue_in(further);
        let is_secondary = self.has_secondary(own, pointer);
        let is_secondary = self.b.ins().uextend(types::I32, is_secondary);
        // Only an array is an instance of an array class.
        let components = [own, pointer]
            .map(|class| self.b.ins().load(types::I32, TRUSTED, class, offset_of!(class::Class, component) as i32));
        let lesser = self.b.ins().umin(components[0], components[1]);
        let is_settled = self.b.ins().icmp_imm_u(IntCC::Equal, lesser, 0);
        let found = self.or_ask_runtime(is_settled, is_secondary, [class, wanted]);
        self.b.ins().jump(done, &[found.into()]);
        self.continue_in(done);
        answer
    }

    /// Gives `answer` if that `is_settled`, and otherwise whether the first class is a subtype of the second.
    fn or_ask_runtime(
        &mut self,
        is_settled: clif::Value,
        answer: clif::Value,
        classes: [clif::Value; 2],
    ) -> clif::Value {
        self.unless(is_settled, &[answer], |this, rejoin| {
            let answer = this.leaf_call(Leaf::IsSubtype, &classes, types::I32);
            this.b.ins().jump(rejoin, &[answer.into()]);
        })[0]
    }
}
