//! Fills the tables that tell the runtime about each site, and stores the values that they point to.

use cranelift_codegen::ir as clif;
use hashbrown::HashMap;

use super::Lowering;
use crate::classfile::BasicType;
use crate::code::compiled::{
    FrameId, Position, PositionId, Request, Site, Slot, Source, Tables, VirtualFrame, VirtualObject,
};
use crate::jit::ir::vector::{Species, VectorOp, lane_kind};
use crate::jit::ir::{Block, Graph, Op, StateId, Value};
use crate::jit::vm::Class;

/// Which other sites may use the description of a frame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sharing {
    Never,
    /// Those in the blocks that the current one dominates.
    FromHere,
    Everywhere,
}

#[derive(Default)]
pub struct Recorder<'c> {
    pub tables: Tables<'c>,
    /// The graph has a position for every instruction; the code keeps only those that it needs.
    positions: HashMap<PositionId, PositionId>,
    numbers: HashMap<u64, u32>,
    /// The frames that hold only constants and values that are in their homes. Each is the same at every site at which
    /// those homes are valid. It comes with a block in which they are, or with none if they are so everywhere.
    shared: HashMap<StateId, (FrameId, Option<Block>)>,
    /// What has been stored for the next site alone, in the slots after the homes.
    spilled: HashMap<Value, Slot>,
    site_slots: u16,
    /// The next site's virtual objects, by the allocation that they stand for.
    objects: HashMap<u32, u32>,
}

impl<'c> Recorder<'c> {
    fn position(&mut self, graph: &Graph<'c>, id: PositionId) -> PositionId {
        if let Some(&kept) = self.positions.get(&id) {
            return kept;
        }
        let position = graph.position(id);
        let caller = position.caller.map(|caller| self.position(graph, caller));
        self.tables.positions.push(Position { code: position.code.into(), pc: position.pc, caller });
        *self.positions.entry(id).or_insert(PositionId(self.tables.positions.len() as u32 - 1))
    }
}

impl<'c> Lowering<'_, 'c> {
    /// Describes the call that comes next, which the node `value` makes, and returns its number.
    pub(super) fn add_site(&mut self, value: Value, request: Request<'c>, references: &[Slot]) -> u32 {
        let state = self.graph[value].state.map(|state| self.describe_frame(state).0);
        let position = self.recorder.position(self.graph, self.graph[value].position);
        self.recorder.site_slots = 0;
        let Recorder { tables, spilled, objects, .. } = &mut self.recorder;
        spilled.clear();
        objects.clear();
        if !tables.reference_slots.ends_with(references) {
            tables.reference_slots.extend(references);
        }
        let end = tables.reference_slots.len() as u32;
        let references = end - references.len() as u32..end;
        tables.sites.push(Site { offset: 0, landing: 0, position, references, request, state });
        tables.sites.len() as u32 - 1
    }

    /// The slot in which the next site has `value`.
    pub(super) fn spill(&mut self, value: Value) -> Slot {
        if let Some(slot) = self.valid_home(value).or_else(|| self.recorder.spilled.get(&value).copied()) {
            return slot;
        }
        let lowered = match self.graph[value].op {
            Op::VirtualReduce(combiner) => {
                let lane = self.graph.kind(value).basic_type();
                self.vector_operation(VectorOp::Reduce(combiner), lane, &self.graph[value].arguments)
            }
            _ => self.get(value),
        };
        let slot = self.store_for_site(lowered);
        self.recorder.spilled.insert(value, slot);
        slot
    }

    /// Stores something for the next site alone.
    fn store_for_site(&mut self, lowered: clif::Value) -> Slot {
        // A frame that has run out of slots is refused for its size.
        let slot = Slot(self.homes.slot_count.saturating_add(self.recorder.site_slots));
        self.recorder.site_slots = self.recorder.site_slots.saturating_add(1);
        self.store_slot(slot, lowered);
        slot
    }

    /// Adds a state and its callers to the tables.
    fn describe_frame(&mut self, id: StateId) -> (FrameId, Sharing) {
        let (graph, state) = (self.graph, self.graph.state(id));
        match self.recorder.shared.get(&id) {
            Some(&(frame, None)) => return (frame, Sharing::Everywhere),
            Some(&(frame, Some(block))) if graph.dominates(block, self.block) => return (frame, Sharing::FromHere),
            _ => {}
        }
        let caller = state.caller.map(|caller| self.describe_frame(caller));
        let own = state.registers.iter().map(|&(_, value)| self.sharing_of(value));
        let sharing = own.chain(caller.map(|(_, sharing)| sharing)).min().unwrap_or(Sharing::Everywhere);

        let start = self.recorder.tables.registers.len() as u32;
        for &(register, value) in &state.registers {
            let source = self.source_of(value);
            self.recorder.tables.registers.extend(source.map(|source| (register, source)));
        }
        let (position, tables) = (self.recorder.position(graph, state.position), &mut self.recorder.tables);
        let (caller, registers) = (caller.map(|(frame, _)| frame), start..tables.registers.len() as u32);
        tables.frames.push(VirtualFrame { position, moment: state.moment, caller, registers });
        let frame = FrameId(tables.frames.len() as u32 - 1);
        if sharing != Sharing::Never {
            self.recorder.shared.insert(id, (frame, Some(self.block).filter(|_| sharing == Sharing::FromHere)));
        }
        (frame, sharing)
    }

    fn sharing_of(&self, value: Value) -> Sharing {
        match self.homes.tracked(value).filter(|_| self.valid_home(value).is_some()) {
            Some(number) if self.homes.is_stored_late(number) => Sharing::FromHere,
            None if !self.graph[value].op.is_floating() => Sharing::Never,
            _ => Sharing::Everywhere,
        }
    }

    /// Where the next site has `value`. None if it is zero or null.
    pub(super) fn source_of(&mut self, value: Value) -> Option<Source> {
        Some(match self.graph[value].op {
            Op::Constant(0) => return None,
            Op::Constant(bits) => {
                let Recorder { tables, numbers, .. } = &mut self.recorder;
                Source::Number(*numbers.entry(bits).or_insert_with(|| {
                    tables.numbers.push(bits);
                    tables.numbers.len() as u32 - 1
                }))
            }
            Op::Object(index, _) => Source::Cell(self.cell(index)),
            Op::Virtual { id, .. } | Op::VirtualBox { id, .. } => self.virtual_object(id, value),
            // It has no identity, so its own number will do for that of an allocation.
            Op::VirtualVector(_) => self.virtual_object(value.0, value),
            _ => Source::Slot(self.spill(value), self.graph.kind(value)),
        })
    }

    fn virtual_object(&mut self, id: u32, value: Value) -> Source {
        if !self.recorder.objects.contains_key(&id) {
            let object = self.describe_object(value);
            self.recorder.objects.insert(id, self.recorder.tables.objects.len() as u32);
            self.recorder.tables.objects.push(object);
        }
        Source::Object(self.recorder.objects[&id])
    }

    /// Adds the array of a box of the Vector API to the tables, and describes the box.
    fn describe_vector(&mut self, species: Species<'c>, parts: &[Value]) -> VirtualObject<'c> {
        let mut fields = Vec::new();
        for (offset, piece, lowered) in self.payload_pieces(species, parts) {
            fields.push((offset, piece, Source::Slot(self.store_for_site(lowered), lane_kind(piece))));
        }
        let (class, length) = (Class::primitive_array(species.element()).into(), Some(species.count.into()));
        let objects = &mut self.recorder.tables.objects;
        let payload = (species.payload().offset().0, BasicType::Reference, Source::Object(objects.len() as u32));
        objects.push(VirtualObject::Allocated { class, length, fields: fields.into(), locks: 0 });
        VirtualObject::Allocated { class: species.class.into(), length: None, fields: [payload].into(), locks: 0 }
    }

    fn describe_object(&mut self, value: Value) -> VirtualObject<'c> {
        let parts = &self.graph[value].arguments;
        match self.graph[value].op {
            Op::Virtual { class, locks, .. } => {
                let mut fields = Vec::new();
                for ((offset, basic_type), &field) in class.contents(parts.len()).into_iter().zip(parts) {
                    fields.extend(self.source_of(field).map(|source| (offset, basic_type, source)));
                }
                let length = class.is_array().then_some(parts.len() as u32);
                VirtualObject::Allocated { class: class.into(), length, fields: fields.into(), locks }
            }
            Op::VirtualBox { factory, .. } => {
                VirtualObject::Boxed { factory: factory.into(), number: self.source_of(parts[0]) }
            }
            Op::VirtualVector(species) => self.describe_vector(species, parts),
            op => unreachable!("{op:?} is no object"),
        }
    }
}
