//! Allocation from the thread's buffer, with the zeroing of the new object.

use std::mem::offset_of;
use std::ops::Range;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};

use super::copies::WORD;
use super::memory::HEAP;
use super::zeroing::unwritten_bytes;
use super::{Lowering, Symbol, TRUSTED};
use crate::arch::stubs::WEAKLY_ORDERED;
use crate::class::{self, boxing};
use crate::code::compiled::Request;
use crate::heap::{self, header};
use crate::jit::ir::{Op, Value};
use crate::jit::leaf::Leaf;
use crate::jit::vm::{Class, Identity};
use crate::thread::ThreadState;

/// The smallest number that has a shared box.
const FIRST_SHARED: i64 = -128;
/// The bytes that one store zeroes, and the size of the largest object that is zeroed without a loop.
const VECTOR_SIZE: i32 = 16;
const MAX_UNROLLED_SIZE: i64 = 160;

/// The size of an object in bytes.
#[derive(Clone, Copy)]
pub(super) enum Size {
    Known(i64),
    /// It is at least that of an empty array.
    Computed(clif::Value),
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn allocation(&mut self, value: Value) -> clif::Value {
        let object = match self.graph[value].op {
            Op::New(class) => self.allocate_instance(value, class),
            Op::NewArray => self.allocate_array(value),
            Op::Box(factory) => return self.box_number(value, factory.class()),
            Op::NewException(fault, _) => return self.request_object(value, Request::NewException(fault)),
            op => unreachable!("{op:?} is no allocation"),
        };
        self.publish();
        self.young = Some(value);
        object
    }

    /// Has the runtime make the object.
    fn request_object(&mut self, value: Value, request: Request<'c>) -> clif::Value {
        if !matches!(request, Request::New(_)) {
            self.pass_operands(&self.graph[value].arguments);
        }
        self.slow_path(value, request);
        self.load_thread(types::I64, offset_of!(ThreadState, result))
    }

    fn zero_vector(&mut self) -> clif::Value {
        let zeros = self.b.func.dfg.constants.insert([0; VECTOR_SIZE as usize].as_slice().into());
        self.b.ins().vconst(types::I64X2, zeros)
    }

    /// Zeroes the words of an object that hold these fields, which are in ascending order.
    fn zero_fields(&mut self, object: clif::Value, fields: &[Range<u32>]) {
        let mut words: Vec<i32> = fields.iter().map(|field| field.start as i32 / WORD * WORD).collect();
        words.dedup();
        let (vector, word) = (self.zero_vector(), self.b.ins().iconst(types::I64, 0));
        let mut words = words.into_iter().peekable();
        while let Some(offset) = words.next() {
            let is_pair = words.next_if_eq(&(offset + WORD)).is_some();
            self.b.ins().store(HEAP, if is_pair { vector } else { word }, object, offset);
        }
    }

    /// What must be zeroed in the small object that `value` allocates, if that is not all of it.
    fn fields_to_zero(&self, value: Value, size: Size) -> Option<Vec<Range<u32>>> {
        matches!(size, Size::Known(..=MAX_UNROLLED_SIZE)).then_some(())?;
        let (graph, operands) = (self.graph, &self.graph[value].arguments);
        match graph[value].op {
            Op::New(class) => unwritten_bytes(graph, value, class, 0),
            Op::NewArray => {
                unwritten_bytes(graph, value, graph.as_class(operands[0])?, graph.integer(operands[1])? as usize)
            }
            // A box has one field, which is written before the box is published.
            _ => Some(Vec::new()),
        }
    }

    /// Zeroes all of an object after its header, and perhaps that too.
    fn zero(&mut self, object: clif::Value, end: clif::Value, size: Size) {
        let zeros = self.zero_vector();
        if let Size::Known(size @ ..=MAX_UNROLLED_SIZE) = size {
            for offset in (size as i32 % VECTOR_SIZE..size as i32).step_by(VECTOR_SIZE as usize) {
                self.b.ins().store(HEAP, zeros, object, offset);
            }
            return;
        }
        // The loop starts on or after the header, so that its last store ends where the object does.
        let size = self.b.ins().isub(end, object);
        let odd_word = self.b.ins().band_imm_u(size, i64::from(VECTOR_SIZE / 2));
        let (start, again, done) = (self.b.ins().iadd(object, odd_word), self.next_block(), self.next_block());
        let place = self.b.append_block_param(again, types::I64);
        self.b.ins().jump(again, &[start.into()]);
        self.b.switch_to_block(again);
        self.b.ins().store(HEAP, zeros, place, 0);
        let next = self.b.ins().iadd_imm_u(place, i64::from(VECTOR_SIZE));
        let is_done = self.b.ins().icmp(IntCC::Equal, next, end);
        self.b.ins().brif(is_done, done, &[], again, &[next.into()]);
        self.b.seal_block(again);
        self.continue_in(done);
    }

    /// Takes `size` bytes from the thread's buffer and has `initialize` write their header, or else makes the request.
    fn allocate(
        &mut self,
        value: Value,
        request: Request<'c>,
        size: Size,
        initialize: impl FnOnce(&mut Self, clif::Value),
    ) -> clif::Value {
        let object = self.load_thread(types::I64, offset_of!(ThreadState, allocation_top));
        let end = match size {
            Size::Known(size) => self.b.ins().iadd_imm_s(object, size),
            Size::Computed(size) => self.b.ins().iadd(object, size),
        };
        let limit = self.load_thread(types::I64, offset_of!(ThreadState, allocation_end));
        let (fits, done) = (self.b.ins().icmp(IntCC::UnsignedLessThanOrEqual, end, limit), self.next_block());
        let result = self.b.append_block_param(done, types::I64);
        self.unless(fits, &[], |this, _| {
            let object = this.request_object(value, request);
            this.b.ins().jump(done, &[object.into()]);
        });
        self.store_thread(end, offset_of!(ThreadState, allocation_top));
        if self.unzeroed != Some(value) {
            match self.fields_to_zero(value, size) {
                Some(fields) => self.zero_fields(object, &fields),
                None => self.zero(object, end, size),
            }
        }
        initialize(self, object);
        self.b.ins().jump(done, &[object.into()]);
        self.continue_in(done);
        result
    }

    /// Whoever sees the reference to a new object must see what has been written to it so far.
    pub(super) fn publish(&mut self) {
        if WEAKLY_ORDERED {
            self.b.ins().fence();
        }
    }

    fn allocate_instance(&mut self, value: Value, class: Class<'c>) -> clif::Value {
        let size = Size::Known(class.shape().size.into());
        self.allocate(value, Request::New(class.into()), size, |this, object| {
            let class = this.address(Symbol::Class(class));
            this.b.ins().store(TRUSTED, class, object, 0);
        })
    }

    fn allocate_array(&mut self, value: Value) -> clif::Value {
        let (class, length) = (self.graph[value].arguments[0], self.graph[value].arguments[1]);
        let size = self.array_size(class, length);
        let is_small = matches!(size, Size::Known(..=MAX_UNROLLED_SIZE));
        // A clone writes all of the array. Another copy takes longer to zero what it leaves than a few stores do here.
        self.unzeroed =
            self.filling_copy(value).filter(|&copy| !is_small || copy == Leaf::CloneElements).map(|_| value);
        self.allocate(value, Request::NewArray, size, |this, array| this.write_array_header(array, class, length))
    }

    fn write_array_header(&mut self, array: clif::Value, class: Value, length: Value) {
        let class = self.pointer(class);
        self.b.ins().store(TRUSTED, class, array, 0);
        // Cranelift would load an extended constant from memory.
        let length = match self.graph.bits(length) {
            Some(bits) => self.b.ins().iconst(types::I64, bits as i64),
            None => {
                let length = self.get(length);
                self.b.ins().uextend(types::I64, length)
            }
        };
        self.b.ins().store(TRUSTED, length, array, header::ARRAY_LENGTH as i32);
    }

    pub(super) fn array_size(&mut self, class: Value, length: Value) -> Size {
        let known = self.graph.as_class(class).map(Class::shape);
        if let (Some(shape), Some(length)) = (known, self.graph.integer(length)) {
            return Size::Known(shape.array_size(length as u32) as i64);
        }
        let shift = match known {
            Some(shape) => self.b.ins().iconst(types::I64, i64::from(shape.element_shift)),
            None => {
                let class = self.pointer(class);
                self.b.ins().uload8(types::I64, TRUSTED, class, offset_of!(class::Class, shape.element_shift) as i32)
            }
        };
        // A negative length is treated as a huge one, which does not fit the buffer and so takes the slow path.
        let length = self.get(length);
        let count = self.b.ins().uextend(types::I64, length);
        let bytes =
            if known.is_some_and(|shape| shape.element_shift == 0) { count } else { self.b.ins().ishl(count, shift) };
        let alignment = heap::alignment() as i64;
        let padded = self.b.ins().iadd_imm_s(bytes, i64::from(header::ARRAY_DATA) + alignment - 1);
        Size::Computed(self.b.ins().band_imm_s(padded, -alignment))
    }

    fn box_number(&mut self, value: Value, class: Class<'c>) -> clif::Value {
        let (number, shared) = (self.get(self.graph[value].arguments[0]), self.graph[value].arguments[1]);
        let done = self.next_block();
        let result = self.b.append_block_param(done, types::I64);
        if let Op::Object(_, Identity::Array(_, count)) = self.graph[shared].op {
            let (small, large) = (self.next_block(), self.next_block());
            let index = self.b.ins().iadd_imm_s(number, -FIRST_SHARED);
            let is_small = self.b.ins().icmp_imm_u(IntCC::UnsignedLessThan, index, i64::from(count));
            self.b.ins().brif(is_small, small, &[], large, &[]);
            self.continue_in(small);
            let index = if self.type_of(index) == types::I64 { index } else { self.b.ins().uextend(types::I64, index) };
            let array = self.get(shared);
            let found = self.load_reference_element(array, index);
            self.b.ins().jump(done, &[found.into()]);
            self.continue_in(large);
        }
        let made = self.allocate_instance(value, class);
        self.b.ins().store(TRUSTED, number, made, boxing::VALUE.0 as i32);
        self.publish();
        self.b.ins().jump(done, &[made.into()]);
        self.continue_in(done);
        result
    }
}
