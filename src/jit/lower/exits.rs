//! Guards and exits, and the tables that tell the runtime about each call.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, types};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::calls::passed_type;
use super::{Lowering, Symbol, TRUSTED};
use crate::code::Kind;
use crate::code::compiled::{
    Exit, ExitFrame, ExitObject, ExitReason, Position, PositionId, Request, Site, Slot, Source,
};
use crate::jit::ir::{Failure, Graph, Op, Value};
use crate::jit::opt;
use crate::thread::ThreadState;

/// The parts of a [`CompiledCode`](crate::code::compiled::CompiledCode) that lowering fills.
#[derive(Default)]
pub struct Tables {
    pub sites: Vec<Site>,
    pub positions: Vec<Position>,
    pub reference_slots: Vec<Slot>,
    pub exits: Vec<Exit>,
    pub numbers: Vec<u64>,
    /// The graph has a position for every instruction; the code keeps only those that it needs.
    pub kept_positions: HashMap<PositionId, PositionId>,
}

impl Tables {
    fn keep_position(&mut self, graph: &Graph, id: PositionId) -> PositionId {
        if let Some(&kept) = self.kept_positions.get(&id) {
            return kept;
        }
        let position = graph.position(id);
        let caller = position.caller.map(|caller| self.keep_position(graph, caller));
        self.positions.push(Position { caller, ..position });
        *self.kept_positions.entry(id).or_insert(PositionId(self.positions.len() as u32 - 1))
    }

    pub fn add_site(&mut self, graph: &Graph, position: PositionId, request: Request, references: &[Slot]) -> u32 {
        if !self.reference_slots.ends_with(references) {
            self.reference_slots.extend(references);
        }
        let (position, end) = (self.keep_position(graph, position), self.reference_slots.len() as u32);
        self.sites.push(Site {
            offset: 0,
            landing: 0,
            position,
            references: end - references.len() as u32..end,
            request,
        });
        self.sites.len() as u32 - 1
    }
}

/// What one exit has written out so far.
#[derive(Default)]
struct Written {
    slots: SmallVec<[Value; 16]>,
    objects: Vec<ExitObject>,
    object_ids: Vec<u32>,
}

impl Written {
    fn object(&self, id: u32) -> Source {
        Source::Object(self.object_ids.iter().position(|&other| other == id).expect("it has been written") as u32)
    }
}

impl Lowering<'_> {
    pub(super) fn guard(&mut self, value: Value) {
        let node = &self.graph[value];
        let (holds, failure) = match node.op {
            Op::Guard(failure) => (self.condition(node.arguments[0]), failure),
            _ => {
                let address = self.address(Symbol::Invalid);
                let invalid = self.b.ins().load(types::I32, TRUSTED, address, 0);
                (self.b.ins().icmp_imm_u(IntCC::Equal, invalid, 0), Failure::Exit(ExitReason::Invalidated))
            }
        };
        self.unless(holds, &[], |this, _| match failure {
            Failure::Exit(reason) => this.exit(value, reason),
            Failure::Raise(fault) => {
                this.pass_operands(&node.arguments[1..]);
                this.final_call(node.position, Request::Raise(fault));
                this.unreachable();
            }
        });
    }

    /// Writes out the state of `value`, has the runtime finish the method in the interpreter, and returns the result.
    pub(super) fn exit(&mut self, value: Value, reason: ExitReason) {
        let (graph, node, mut written) = (self.graph, &self.graph[value], Written::default());
        let mut frames = Vec::new();
        for frame in graph.frames(node.state) {
            let registers = frame
                .registers
                .iter()
                .map(|&(register, value)| (register, self.write_out(value, &mut written)))
                .collect();
            frames.push(ExitFrame {
                position: self.tables.keep_position(graph, frame.position),
                moment: frame.moment,
                registers,
            });
        }
        frames.reverse();
        let exception = node.arguments.first().filter(|_| matches!(node.op, Op::Exit(_)));
        let exception = exception.map(|&exception| self.write_out(exception, &mut written));
        let culprit = self.tables.keep_position(graph, node.position);
        self.tables.exits.push(Exit {
            reason,
            culprit,
            frames: frames.into(),
            objects: written.objects.into(),
            exception,
        });
        self.final_call(node.position, Request::Exit(self.tables.exits.len() as u32 - 1));
        let result = Kind::of(self.task.code.method.return_type());
        let result = result.map(|kind| self.load_thread(passed_type(kind), offset_of!(ThreadState, result)));
        self.b.ins().return_(result.as_slice());
    }

    fn write_out(&mut self, value: Value, written: &mut Written) -> Source {
        let node = &self.graph[value];
        match node.op {
            Op::Constant(0) => Source::Zero,
            Op::Constant(bits) => {
                self.tables.numbers.push(bits);
                Source::Number(self.tables.numbers.len() as u32 - 1)
            }
            Op::Object(index) => Source::Cell(self.cell(index)),
            Op::Removed { class, id, locks } => {
                if !written.object_ids.contains(&id) {
                    let contents = opt::contents(class.0, node.arguments.len()).into_iter().zip(&node.arguments);
                    let fields = contents
                        .map(|((offset, basic_type), &field)| (offset, basic_type, self.write_out(field, written)));
                    let fields = fields.filter(|field| field.2 != Source::Zero).collect();
                    let length = class.0.is_array().then_some(node.arguments.len() as u32);
                    written.objects.push(ExitObject::Removed { class: class.0, length, fields, locks: locks.into() });
                    written.object_ids.push(id);
                }
                written.object(id)
            }
            Op::Boxed { factory, id } => {
                if !written.object_ids.contains(&id) {
                    let number = self.write_out(node.arguments[0], written);
                    written.objects.push(ExitObject::Boxed { factory: factory.0, number });
                    written.object_ids.push(id);
                }
                written.object(id)
            }
            _ => {
                let slot = self.references.home(value).unwrap_or_else(|| {
                    let known = written.slots.iter().position(|&other| other == value);
                    let slot =
                        Slot(self.references.home_count.saturating_add(known.unwrap_or(written.slots.len()) as u16));
                    if known.is_none() {
                        let lowered = self.get(value);
                        self.store_slot(slot, lowered);
                        written.slots.push(value);
                    }
                    slot
                });
                Source::Slot(slot, self.graph.kind(value))
            }
        }
    }
}
