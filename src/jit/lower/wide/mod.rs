//! Runs the first iterations of a vector loop, usually all of them, on vectors of 256 or 512 bits.
//!
//! Cranelift has none, so they are left to a routine that [`arch::wide`](crate::arch::wide) writes, and that lies after
//! the rest of the code. The call comes in front of the loop, whose counter then starts further on.
//!
//! The routine touches only bytes that those iterations would touch, so the loop's proofs hold for it too. It divides the
//! work differently, into pieces of up to a vector that it takes in the loop's direction. That changes no result if no
//! piece depends on itself in another lane. So the call is made only if each stream that is stored to lies exactly on
//! each other stream, or at least a vector from it.

mod reading;

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use cranelift_codegen::isa::CallConv;

use self::reading::{Invariant, WideLoop};
use super::calls::signature;
use super::symbols::Named;
use super::{Lowering, scalar_type};
use crate::arch::features;
use crate::arch::wide::{Edge, Parameters, UNROLLING, Width};
use crate::code::{EngineOptions, Kind};
use crate::jit::ir::{Loop, Op, Value};
use crate::thread::ThreadState;

/// The fewest bytes that repay the call and the edges.
const LEAST_BYTES: i64 = 2 << 10;
/// The routine has no poll. Longer arrays are not in the nearest caches, and gain little from wider vectors.
const MOST_BYTES: i64 = 1 << 20;
/// A loop with this many rounds in its profile may have any number: each entry into its machine code from the interpreter
/// counts as 256, however long it then runs.
const UNCOUNTED_ROUNDS: f32 = 192.0;

/// The parameters are passed in the thread's argument buffer.
const PARAMETERS: usize = offset_of!(ThreadState, arguments);
const _: () = assert!(size_of::<Parameters>() <= 256 * size_of::<u64>());

fn width() -> Width {
    if features::has_widest_vectors() && !EngineOptions::get().avoids_avx512 { Width::Avx512 } else { Width::Avx2 }
}

impl Lowering<'_, '_> {
    /// Comes at the end of a loop's preheader. If the loop has a wide form, this runs that, and returns the value with
    /// which the loop's only phi is to begin.
    pub(super) fn run_wide(&mut self, found: &Loop) -> Option<clif::Value> {
        let wide = features::has_wide_vectors().then(|| WideLoop::read(self.graph, found))??;
        let usual_iterations = self.graph[found.header].frequency / self.graph[found.preheader?].frequency;
        let usual_bytes = usual_iterations * wide.bytes as f32;
        (usual_bytes >= (LEAST_BYTES as f32).min(UNCOUNTED_ROUNDS * wide.element_size as f32)).then_some(())?;
        let routine = wide.program().assemble(width())?;

        let (start, done) = (self.get(wide.start), self.next_block());
        let result = self.b.append_block_param(done, types::I32);
        let iterations = self.count_iterations(&wide, start);
        let size = self.b.ins().imul_imm_s(iterations, wide.bytes);
        let is_long = self.b.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, size, LEAST_BYTES);
        let loaded = self.loaded.clone();
        self.require_or_skip(is_long, done, start);
        let addresses = self.lowest_addresses(&wide, found, start, size);
        let are_independent = self.are_independent(&wide, &addresses);
        self.require_or_skip(are_independent, done, start);

        self.pass_ranges(&wide, &addresses, size);
        for (index, &invariant) in wide.invariants.iter().enumerate() {
            let vector = self.invariant(invariant, found, start);
            let (thread, offset) = (self.thread(), PARAMETERS + offset_of!(Parameters, invariants) + 16 * index);
            self.b.ins().store(super::memory::HEAP, vector, thread, offset as i32);
        }
        self.call_routine(routine);
        let iterations = self.b.ins().ireduce(types::I32, iterations);
        let advance = self.b.ins().imul_imm_s(iterations, wide.step);
        let next = self.b.ins().iadd(start, advance);
        self.b.ins().jump(done, &[next.into()]);
        self.continue_in(done);
        self.loaded = loaded;
        Some(result)
    }

    fn require_or_skip(&mut self, condition: clif::Value, done: clif::Block, start: clif::Value) {
        let next = self.next_block();
        self.b.ins().brif(condition, next, &[], done, &[start.into()]);
        self.continue_in(next);
    }

    /// How many iterations the routine may take over, as a `long`. It is not positive if the loop has none.
    fn count_iterations(&mut self, wide: &WideLoop, start: clif::Value) -> clif::Value {
        let limit = self.get(wide.limit);
        let [start, limit] = [start, limit].map(|end| self.b.ins().sextend(types::I64, end));
        let distance = if wide.step > 0 { self.b.ins().isub(limit, start) } else { self.b.ins().isub(start, limit) };
        let rounded = self.b.ins().iadd_imm_s(distance, wide.step.abs() - 1);
        let iterations = self.b.ins().sshr_imm_u(rounded, i64::from(wide.step.abs().ilog2()));
        let most = self.b.ins().iconst(types::I64, MOST_BYTES / wide.bytes);
        self.b.ins().smin(iterations, most)
    }

    /// What `value` is in the loop's first iteration. It is arithmetic on the counter and on invariants.
    fn at_start(&mut self, value: Value, found: &Loop, start: clif::Value) -> clif::Value {
        let node = &self.graph[value];
        if node.op.is_floating() || found.is_invariant(self.graph, value) {
            return self.get(value);
        }
        if node.op.is_phi() {
            return start;
        }
        let operands: Vec<_> = node.arguments.iter().map(|&operand| self.at_start(operand, found, start)).collect();
        match node.op {
            Op::Binary(op) => self.binary(op, Kind::Int, operands[0], operands[1]),
            Op::Vector(op, lane) => self.apply(op, lane, &operands),
            op => unreachable!("{op:?} has no place in a wide loop"),
        }
    }

    fn lowest_addresses(
        &mut self,
        wide: &WideLoop,
        found: &Loop,
        start: clif::Value,
        size: clif::Value,
    ) -> Vec<clif::Value> {
        let mut addresses = Vec::new();
        for stream in &wide.streams {
            let (array, index) = (self.get(stream.array), self.at_start(stream.index, found, start));
            let index = self.b.ins().sextend(types::I64, index);
            let distance = self.b.ins().imul_imm_s(index, wide.element_size as i64);
            let element = self.b.ins().iadd(array, distance);
            let mut address = self.b.ins().iadd_imm_s(element, stream.offset);
            if wide.is_descending {
                let end = self.b.ins().iadd_imm_s(address, wide.bytes);
                address = self.b.ins().isub(end, size);
            }
            addresses.push(address);
        }
        addresses
    }

    fn are_independent(&mut self, wide: &WideLoop, addresses: &[clif::Value]) -> clif::Value {
        let (width, mut all) = (width() as i64, self.b.ins().iconst(types::I8, 1));
        for later in 0..addresses.len() {
            for earlier in (0..later).filter(|&earlier| wide.is_stored(earlier) || wide.is_stored(later)) {
                let distance = self.b.ins().isub(addresses[later], addresses[earlier]);
                let is_same = self.b.ins().icmp_imm_u(IntCC::Equal, distance, 0);
                let shifted = self.b.ins().iadd_imm_s(distance, width - 1);
                let is_far = self.b.ins().icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, shifted, 2 * width - 1);
                let is_harmless = self.b.ins().bor(is_same, is_far);
                all = self.b.ins().band(all, is_harmless);
            }
        }
        all
    }

    /// Divides `size` bytes into the edges and the middle, so that the first stream that is stored to is aligned in the
    /// middle as far as whole `int`s can make it so.
    fn pass_ranges(&mut self, wide: &WideLoop, addresses: &[clif::Value], size: clif::Value) {
        let stored = (0..addresses.len()).find(|&stream| wide.is_stored(stream)).expect("a wide loop stores");
        let (width, negated) = (width() as i64, self.b.ins().ineg(addresses[stored]));
        let below = self.b.ins().band_imm_u(negated, width - 4);
        let rest = self.b.ins().isub(size, below);
        let (above, middle) = (self.b.ins().band_imm_u(rest, width - 1), self.b.ins().band_imm_s(rest, -width));
        let unrolled = self.b.ins().band_imm_s(rest, -width * UNROLLING as i64);
        let mut edges = [
            [self.b.ins().iconst(types::I64, 0), self.b.ins().ineg(below)],
            [self.b.ins().iadd_imm_s(size, -width), above],
        ];
        let mut start = below;
        if wide.is_descending {
            edges.reverse();
            start = self.b.ins().isub(edges[0][0], above);
        }
        let pass = |this: &mut Self, value: clif::Value, offset: usize| this.store_thread(value, PARAMETERS + offset);
        for (index, [offset, selection]) in edges.into_iter().enumerate() {
            let edge = offset_of!(Parameters, edges) + index * size_of::<Edge>();
            pass(self, offset, edge + offset_of!(Edge, offset));
            pass(self, selection, edge + offset_of!(Edge, selection));
        }
        pass(self, start, offset_of!(Parameters, start));
        for (index, length) in [unrolled, middle].into_iter().enumerate() {
            let end =
                if wide.is_descending { self.b.ins().isub(start, length) } else { self.b.ins().iadd(start, length) };
            pass(self, end, offset_of!(Parameters, ends) + 8 * index);
        }
        for (index, &address) in addresses.iter().enumerate() {
            pass(self, address, offset_of!(Parameters, streams) + 8 * index);
        }
    }

    fn invariant(&mut self, invariant: Invariant, found: &Loop, start: clif::Value) -> clif::Value {
        match invariant {
            Invariant::Vector(vector) => self.at_start(vector, found, start),
            Invariant::Bits(lane, bits) => self.splat_bits(lane, bits),
            Invariant::ShiftCount(count, lane) => {
                let count = self.at_start(count, found, start);
                let count = self.b.ins().band_imm_u(count, 8 * lane.size() as i64 - 1);
                let count = self.b.ins().uextend(scalar_type(Kind::Long), count);
                self.b.ins().scalar_to_vector(types::I64X2, count)
            }
        }
    }

    fn call_routine(&mut self, routine: Vec<u8>) {
        let signature = self.import(signature(CallConv::SystemV, [types::I64].into_iter(), None));
        let name = self.name_for(Named::Routine(routine));
        let routine = self.b.import_function(clif::ExtFuncData { name, signature, colocated: true, patchable: false });
        let thread = self.thread();
        let parameters = self.b.ins().iadd_imm_s(thread, PARAMETERS as i64);
        self.b.ins().call(routine, &[parameters]);
    }
}
