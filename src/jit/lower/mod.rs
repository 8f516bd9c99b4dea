//! Lowers the IR to Cranelift's, and has Cranelift make machine code of it. Nothing else in rjvm names Cranelift.
//!
//! Cranelift's own optimiser is off: the passes before this have done its work, and it must not move a computation
//! across a safepoint. Every address that the code depends on is a [`Symbol`], which is filled in when it is installed.
#![forbid(unsafe_code)]

mod allocation;
mod arithmetic;
mod backend;
mod calls;
mod conversions;
mod copies;
mod deferred;
mod fusion;
mod guards;
mod homes;
mod memory;
mod monitors;
mod null_checks;
mod objects;
mod references;
mod store_points;
mod switches;
mod symbols;
mod tables;
mod unwidened;
mod vectors;
mod wide;
mod zeroing;

use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder, MemFlagsData, types};
use cranelift_frontend::{FunctionBuilder, Variable};
use hashbrown::HashMap;
use smallvec::SmallVec;

pub use self::backend::{Backend, MachineCode};
use self::homes::{Homes, SELDOM, Set};
use self::symbols::Named;
pub use self::symbols::{Relocation, Symbol};
use self::tables::Recorder;
use super::ir::{Block, Cfg, Graph, Op, Value};
use super::leaf::Leaf;
use crate::code::Kind;
use crate::code::compiled::Slot;

const TRUSTED: MemFlagsData = MemFlagsData::trusted();
/// The most widened indices that are passed on to the next block.
const MAX_WIDENED: usize = 2;

struct Lowering<'a, 'c> {
    b: FunctionBuilder<'a>,
    graph: &'a Graph<'c>,
    /// The object constants that have a cell, ascending.
    objects: &'a [u32],
    homes: Homes,
    blocks: Vec<clif::Block>,
    values: Vec<Option<clif::Value>>,
    /// For each node, whether it is a load whose value is kept as it was stored.
    unwidened: Vec<bool>,
    /// The block that is being lowered.
    block: Block,
    /// For each reference its address since the last safepoint, and for each number with a home its value since the last
    /// call.
    variables: Vec<Option<Variable>>,
    /// The values with a home whose variable is up to date: now, and at the start of each block.
    loaded: Set,
    loaded_at: Vec<Option<Set>>,
    /// The object that was allocated last, until the next safepoint. It is still in the young generation, so stores
    /// into it need no card mark.
    young: Option<Value>,
    /// The same at the start of each block that has one predecessor.
    young_at: Vec<Option<Value>>,
    /// A new array whose zeroing has been left to the copy that comes next.
    unzeroed: Option<Value>,
    /// An object whose next access stands for its null check, and the site for that.
    null_check: Option<(Value, u32)>,
    /// Indices that have been widened since the last merge or call: now, and at the start of blocks yet to be lowered.
    widened: HashMap<Value, clif::Value>,
    widened_at: HashMap<Block, HashMap<Value, clif::Value>>,
    frame: clif::StackSlot,
    slot_count: usize,
    /// The block that takes the frame off the stack once it has been deoptimised.
    departure: Option<clif::Block>,
    signatures: HashMap<clif::Signature, clif::SigRef>,
    stubs: [Option<clif::FuncRef>; 2],
    names: Vec<Named<'c>>,
    globals: HashMap<Symbol<'c>, clif::GlobalValue>,
    recorder: Recorder<'c>,
}

fn scalar_type(kind: Kind) -> clif::Type {
    match kind {
        Kind::Int => types::I32,
        Kind::Long | Kind::Reference => types::I64,
        Kind::Float => types::F32,
        Kind::Double => types::F64,
    }
}

fn vector_of(lane: clif::Type) -> clif::Type {
    lane.by(16 / lane.bytes()).expect("every lane type has a 128-bit vector")
}

/// Which blocks belong at the end of the code.
fn cold_blocks(graph: &Graph, cfg: &Cfg) -> Vec<bool> {
    let mut cold = vec![false; graph.blocks.len()];
    let mut leaves_loop = vec![false; graph.blocks.len()];
    for found in &cfg.loops {
        let successors = found.blocks.iter().flat_map(|&block| &graph[block].successors);
        successors.filter(|&&next| !found.contains(next)).for_each(|next| leaves_loop[next.index()] = true);
    }
    for &block in &cfg.order[1..] {
        let data = &graph[block];
        let is_rare = |&from: &Block| {
            data.frequency < 0.02 * graph[from].frequency
                && graph[from].successors.len() > 1
                && !leaves_loop[block.index()]
        };
        let mut entries = data.predecessors.iter().filter(|&&from| !cfg.is_retreating(from, block));
        let is_dead_end = matches!(graph[graph.terminator(block)].op, Op::Deoptimize(_) | Op::Unreachable);
        let only_gives_up = is_dead_end && data.predecessors.len() == 1 && data.nodes.len() < 4;
        cold[block.index()] = only_gives_up || entries.all(|from| cold[from.index()] || is_rare(from));
    }
    cold
}

impl Lowering<'_, '_> {
    fn run(&mut self, cfg: &Cfg) {
        let (graph, cold) = (self.graph, cold_blocks(self.graph, cfg));
        for &block in &cfg.order {
            let lowered = self.blocks[block.index()];
            for &phi in &graph[block].phis {
                let lane = scalar_type(graph.kind(phi));
                self.b.append_block_param(lowered, if graph[phi].vector { vectors::ANY_VECTOR } else { lane });
            }
            if cold[block.index()] {
                self.b.set_cold_block(lowered);
            }
            if cfg.is_header(graph, block) {
                let mut loaded = self.loaded_in_loop(cfg, block);
                self.homes.unstored_before(graph, block).into_iter().for_each(|number| loaded.insert(number));
                self.loaded_at[block.index()] = Some(loaded);
            }
        }
        for &block in &cfg.order {
            let lowered = self.blocks[block.index()];
            self.b.switch_to_block(lowered);
            if !cfg.is_header(graph, block) {
                self.b.seal_block(lowered);
            }
            self.loaded = self.loaded_at[block.index()].clone().unwrap_or_default();
            self.young = self.young_at[block.index()].filter(|_| graph[block].predecessors.len() == 1);
            self.widened = self.widened_at.remove(&block).unwrap_or_default();
            self.block = block;
            for (index, &phi) in graph[block].phis.iter().enumerate() {
                self.define(phi, self.b.block_params(lowered)[index]);
            }
            for number in self.homes.stored_by(block) {
                let value = self.get(self.homes.values[number]);
                self.store_slot(self.homes.slots[number].expect("it has a home"), value);
            }
            if block == Block::ENTRY {
                self.take_arguments();
            }
            for (index, &value) in graph[block].nodes.iter().enumerate() {
                let is_tried = graph[block].nodes.get(index + 1).is_some_and(|&next| graph[next].op == Op::Try);
                let landing = is_tried.then(|| graph[block].successors[1]);
                landing.inspect(|&landing| self.loaded_at[landing.index()] = Some(Set::default()));
                if graph[value].op.is_terminator() {
                    self.terminator(cfg, value);
                } else if let Some(result) = self.node(value, landing.map(|landing| self.blocks[landing.index()])) {
                    self.define(value, result);
                }
            }
        }
        self.depart();
        self.b.seal_all_blocks();
    }

    /// The values with a home that a loop keeps in registers: those that it uses, unless it often calls.
    fn loaded_in_loop(&self, cfg: &Cfg, header: Block) -> Set {
        let (graph, mut used) = (self.graph, Set::default());
        let is_hot = |&value: &Value| graph[graph[value].block].frequency > SELDOM * graph[header].frequency;
        for node in
            cfg.loop_at(header).into_iter().flat_map(|found| found.nodes(graph)).filter(is_hot).map(|it| &graph[it])
        {
            if node.op.is_call() {
                return Set::default();
            }
            let homed = node.arguments.iter().filter(|&&argument| self.homes.home(argument).is_some());
            homed.filter_map(|&argument| self.homes.tracked(argument)).for_each(|number| used.insert(number));
        }
        used.intersect(&self.homes.live_in[header.index()]);
        used
    }

    fn thread(&mut self) -> clif::Value {
        self.b.ins().get_pinned_reg(types::I64)
    }

    fn load_thread(&mut self, ty: clif::Type, offset: usize) -> clif::Value {
        let thread = self.thread();
        self.b.ins().load(ty, TRUSTED, thread, offset as i32)
    }

    fn store_thread(&mut self, value: clif::Value, offset: usize) {
        let thread = self.thread();
        self.b.ins().store(TRUSTED, value, thread, offset as i32);
    }

    fn store_slot(&mut self, slot: Slot, value: clif::Value) {
        self.slot_count = self.slot_count.max(usize::from(slot.0) + 1);
        self.b.ins().stack_store(types::I64, value, self.frame, i32::from(slot.0) * 8);
    }

    fn load_slot(&mut self, slot: Slot, kind: Kind) -> clif::Value {
        self.b.ins().stack_load(types::I64, scalar_type(kind), self.frame, i32::from(slot.0) * 8)
    }

    /// The number of a value that is kept in a variable, and that variable.
    fn variable(&self, value: Value) -> Option<(usize, Variable)> {
        let number = self.homes.tracked(value).filter(|_| !self.unwidened[value.index()])?;
        Some((number, self.variables[number]?))
    }

    /// The home of a value, if it has been stored there.
    fn valid_home(&self, value: Value) -> Option<Slot> {
        self.homes.home_in(self.graph, self.homes.tracked(value)?, self.block)
    }

    fn define(&mut self, value: Value, result: clif::Value) {
        let Some((number, variable)) = self.variable(value) else {
            self.values[value.index()] = Some(result);
            return;
        };
        let result = self.whole(result);
        self.b.def_var(variable, result);
        if let Some(home) = self.homes.slots[number] {
            self.loaded.insert(number);
            if !self.homes.is_stored_late(number) {
                self.store_slot(home, result);
            }
        }
    }

    /// A value as a condition: it may be the 8-bit result of a comparison.
    fn condition(&mut self, value: Value) -> clif::Value {
        if let Some(stored) = self.as_stored(value) {
            return self.widen_late(value, stored);
        }
        if let Some((number, variable)) = self.variable(value) {
            if let Some(home) = self.homes.slots[number].filter(|_| !self.loaded.contains(number)) {
                let reloaded = self.load_slot(home, self.graph.kind(value));
                self.b.def_var(variable, reloaded);
                self.loaded.insert(number);
            }
            return self.b.use_var(variable);
        }
        match (self.graph[value].op, self.graph.kind(value)) {
            (Op::Constant(bits), Kind::Float) => {
                self.b.ins().f32const(clif::immediates::Ieee32::with_bits(bits as u32))
            }
            (Op::Constant(bits), Kind::Double) => self.b.ins().f64const(clif::immediates::Ieee64::with_bits(bits)),
            (Op::Constant(bits), kind) => self.b.ins().iconst(scalar_type(kind), bits as i64),
            (Op::Class(_) | Op::Method(_), _) => {
                let pointer = self.pointer(value);
                self.b.ins().ireduce(types::I32, pointer)
            }
            (Op::Object(index, _), _) => {
                let cell = self.address(Symbol::Cell(self.cell(index)));
                self.b.ins().load(types::I64, TRUSTED, cell, 0)
            }
            _ if self.homes.deferred[value.index()] => self.arithmetic(&self.graph[value]),
            _ => self.values[value.index()].expect("a value is lowered before its uses"),
        }
    }

    /// The result of a load that has been left as it was stored, but for zeros above it.
    fn as_stored(&self, value: Value) -> Option<clif::Value> {
        self.values[value.index()].filter(|_| self.unwidened[value.index()])
    }

    fn cell(&self, index: u32) -> u32 {
        self.objects.binary_search(&index).expect("every object in the graph has a cell") as u32
    }

    fn get(&mut self, value: Value) -> clif::Value {
        let lowered = self.condition(value);
        self.whole(lowered)
    }

    /// Extends the 8-bit result of a comparison.
    fn whole(&mut self, lowered: clif::Value) -> clif::Value {
        if self.type_of(lowered) == types::I8 { self.b.ins().uextend(types::I32, lowered) } else { lowered }
    }

    /// The address of a class or method, as a pointer.
    fn pointer(&mut self, value: Value) -> clif::Value {
        match self.graph[value].op {
            Op::Class(class) => self.address(Symbol::Class(class)),
            Op::Method(method) => self.address(Symbol::Method(method)),
            _ => {
                let narrow = self.get(value);
                // These two are loaded as pointers, and then cut down.
                let dfg = &self.b.func.dfg;
                let cut = dfg.value_def(narrow).inst().filter(|&it| dfg.insts[it].opcode() == clif::Opcode::Ireduce);
                let source = cut.map(|instruction| dfg.inst_args(instruction));
                match (self.graph[value].op, source) {
                    (Op::VirtualMethod(_) | Op::ElementClass, Some(&[wide])) => wide,
                    _ => self.b.ins().uextend(types::I64, narrow),
                }
            }
        }
    }

    fn phi_input(&mut self, value: Value) -> clif::Value {
        let lowered = self.get(value);
        if self.graph[value].vector { self.view(lowered, vectors::ANY_VECTOR) } else { lowered }
    }

    fn get_all(&mut self, values: &[Value]) -> SmallVec<[clif::Value; 6]> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    fn type_of(&self, value: clif::Value) -> clif::Type {
        self.b.func.dfg.value_type(value)
    }

    /// A new block, which is cold if the current one is.
    fn next_block(&mut self) -> clif::Block {
        let next = self.b.create_block();
        if self.is_cold() {
            self.b.set_cold_block(next);
        }
        next
    }

    fn is_cold(&self) -> bool {
        self.b.current_block().is_some_and(|block| self.b.func.layout.is_cold(block))
    }

    /// Goes on if `condition` holds, and otherwise leaves for the block `other`.
    fn require(&mut self, condition: clif::Value, other: clif::Block) {
        let next = self.next_block();
        self.b.ins().brif(condition, next, &[], other, &[]);
        self.continue_in(next);
    }

    /// Emits a fast path and a slow path. If `condition` holds, control goes to a new block, which receives `passed` as
    /// its parameters. Otherwise `cold` fills the slow path. It gets that new block to jump back to, and must terminate
    /// its own. The result is the new block's parameters.
    fn unless(
        &mut self,
        condition: clif::Value,
        passed: &[clif::Value],
        cold: impl FnOnce(&mut Self, clif::Block),
    ) -> SmallVec<[clif::Value; 2]> {
        let (next, slow) = (self.next_block(), self.b.create_block());
        let results = passed.iter().map(|&value| self.b.append_block_param(next, self.type_of(value))).collect();
        let passed: SmallVec<[BlockArg; 2]> = passed.iter().map(|&value| value.into()).collect();
        self.b.ins().brif(condition, next, &passed, slow, &[]);
        self.aside(slow, |this| cold(this, next));
        self.continue_in(next);
        results
    }

    /// Fills a cold block whose predecessors are all known. What it loads is forgotten afterwards.
    fn aside(&mut self, block: clif::Block, fill: impl FnOnce(&mut Self)) {
        self.b.set_cold_block(block);
        self.continue_in(block);
        let loaded = self.loaded.clone();
        fill(self);
        self.loaded = loaded;
    }

    /// Switches to a block whose predecessors are all known.
    fn continue_in(&mut self, block: clif::Block) {
        self.b.switch_to_block(block);
        self.b.seal_block(block);
    }

    fn terminator(&mut self, cfg: &Cfg, value: Value) {
        let (graph, node) = (self.graph, &self.graph[value]);
        let successors = &graph[node.block].successors;
        let targets: SmallVec<[clif::Block; 2]> = successors.iter().map(|next| self.blocks[next.index()]).collect();
        match node.op {
            Op::Jump | Op::Try => {
                let (next, edge) = (successors[0], graph.edge_index(node.block, successors[0]));
                let entered = cfg.loop_at(next).filter(|found| found.preheader == Some(node.block));
                let inputs: Vec<BlockArg> = match entered.and_then(|found| self.run_wide(found)) {
                    Some(counter) => vec![counter.into()],
                    None => {
                        graph[next].phis.iter().map(|&phi| self.phi_input(graph[phi].arguments[edge]).into()).collect()
                    }
                };
                if cfg.is_header(graph, next) {
                    for number in self.loaded_at[next.index()].clone().unwrap_or_default().iter() {
                        self.get(self.homes.values[number]);
                    }
                }
                for number in self.homes.unstored_before(graph, next) {
                    self.get(self.homes.values[number]);
                }
                self.b.ins().jump(targets[0], &inputs);
            }
            Op::Branch if graph[node.arguments[0]].op.is_type_test() => {
                self.test_type(node.arguments[0], targets[0], targets[1])
            }
            Op::Branch => {
                let condition = self.condition(node.arguments[0]);
                // Cranelift lays out the second target first.
                let is_first_likelier = graph[successors[0]].frequency > graph[successors[1]].frequency;
                match is_first_likelier.then(|| self.negate(condition)) {
                    Some(negated) => self.b.ins().brif(negated, targets[1], &[], targets[0], &[]),
                    None => self.b.ins().brif(condition, targets[0], &[], targets[1], &[]),
                };
            }
            Op::Switch(table) => self.switch(node, &graph.switches[table as usize], &targets),
            Op::Return => {
                let results: SmallVec<[clif::Value; 1]> =
                    node.arguments.iter().map(|&result| self.get_bits(result)).collect();
                self.b.ins().return_(&results);
            }
            Op::Deoptimize(reason) => self.deoptimize(value, reason),
            _ => self.unreachable(),
        }
        for &next in successors {
            self.young_at[next.index()] = self.young;
            // On a less likely path, keeping them would take registers from the likelier one.
            let is_likely = graph[next].frequency > 0.7 * graph[node.block].frequency;
            if is_likely && graph[next].predecessors.len() == 1 && (1..=MAX_WIDENED).contains(&self.widened.len()) {
                self.widened_at.insert(next, self.widened.clone());
            }
            self.loaded_at[next.index()].get_or_insert_with(|| self.loaded.clone()).intersect(&self.loaded);
        }
    }

    fn unreachable(&mut self) {
        self.b.ins().trap(clif::TrapCode::unwrap_user(1));
    }

    /// Lowers a node that is not a terminator. A call that `landing` takes the exceptions of ends its block.
    fn node(&mut self, value: Value, landing: Option<clif::Block>) -> Option<clif::Value> {
        let node = &self.graph[value];
        match node.op {
            _ if self.homes.deferred[value.index()] => None,
            Op::Leaf(leaf @ (Leaf::MoveBytes | Leaf::TryArrayCopy | Leaf::CloneElements)) => {
                Some(self.copy(value, leaf))
            }
            Op::Leaf(Leaf::WidenBytes) => Some(self.widen_bytes(value)),
            Op::Leaf(leaf @ (Leaf::NarrowToAscii | Leaf::NarrowToLatin1)) => Some(self.narrow_chars(value, leaf)),
            Op::Parameter(_) | Op::LoopInput(_) | Op::KeepAlive | Op::Is(_) | Op::Fits => None,
            Op::Binary(_) | Op::Unary(_) | Op::Compare(_) | Op::Select | Op::Math(_) => Some(self.arithmetic(node)),
            Op::Vector(op, lane) => Some(self.vector_operation(op, lane, &node.arguments)),
            Op::VectorPart(species, index) => Some(self.vector_part(species, index, node.arguments[0])),
            Op::Hold => Some(self.get(node.arguments[0])),
            Op::Call(callee) => self.java_call(value, callee, landing),
            Op::Runtime(call) => self.runtime_call(value, call, landing),
            Op::Leaf(leaf) => {
                let arguments = self.get_all(&node.arguments);
                Some(self.leaf_call(leaf, &arguments, scalar_type(node.kind?)))
            }
            Op::Guard(_) if self.check_implicitly(value) => None,
            Op::Guard(failure) => {
                self.guard(value, failure);
                None
            }
            Op::Enter | Op::Poll | Op::Caught | Op::Sample(..) => self.thread_operation(value),
            Op::MonitorEnter => {
                self.enter_monitor(value);
                None
            }
            Op::MonitorExit => Some(self.exit_monitor(value)),
            Op::New(_) | Op::NewArray | Op::Box(_) | Op::NewException(..) => Some(self.allocation(value)),
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Fence(_) => self.memory_operation(value),
            _ => Some(self.object_operation(value)),
        }
    }
}
