//! Builds the IR from register code and its profiles, inlining as it goes.
//!
//! Code that the interpreter has never run is replaced by a deoptimisation. Each speculation is made only where it has
//! not failed before. The builder's registers hold unrefined values: the emitter adds the casts and index proofs that
//! each access needs.
//!
//! A block is *open* until it has a terminator. Functions here that return an `Option` give None when control does not
//! go on, and the current block is then closed.
#![forbid(unsafe_code)]

mod calls;
mod checks;
mod control;
mod devirtualization;
mod duplication;
mod flow;
mod inlining;
mod instructions;
mod intrinsics;

use std::cell::Cell;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use self::flow::{Flow, Header};
pub use self::inlining::is_small_enough;
pub use self::intrinsics::is_listed_intrinsic;
use super::emit::Emitter;
use super::ir::memory::Memory;
use super::ir::{Block, Bound, FrameState, Graph, Node, Op, Position, RefType, StateId, Value};
use super::vm::{Class, Code, Vm};
use super::{Effort, OverBudget};
use crate::classfile::{BasicType, descriptor};
use crate::code::compiled::{PositionId, Reason};
use crate::code::profile::Speculations;
use crate::code::{Form, Kind, Moment, Pc, Register, argument_kinds};

/// Open blocks, each with the value that has been computed on its path.
type Results = SmallVec<[(Block, Value); 2]>;

/// An edge into a block of the register code that has yet to be built: an open IR block, and the registers at its end.
struct Edge {
    block: Block,
    registers: Vec<Value>,
}

/// The method being compiled, or one that is being inlined into it.
struct Scope<'c> {
    code: Code<'c>,
    flow: Rc<Flow>,
    /// The call at which it is inlined, and the callers' state there once it has been asked for.
    call: Option<PositionId>,
    caller_state: Option<StateId>,
    /// Whether a handler of a caller in this compilation covers that call.
    is_covered: bool,
    /// Whether its profile is worth speculating on.
    is_profiled: bool,
    entry: Block,

    /// The value in each register. There is one more than the method has, which carries the exception to a handler.
    registers: Vec<Value>,
    flow_block: usize,
    pc: Pc,
    position: PositionId,
    /// The state before the current instruction, once it has been asked for.
    state: Option<StateId>,

    incoming: Vec<Vec<Edge>>,
    /// For each loop that has been begun, its block and its phis with their registers.
    loops: HashMap<usize, (Block, Vec<(usize, Value)>)>,
    returns: Results,
    throws: Results,
}

struct Builder<'e, 'c> {
    ir: Emitter<'e, 'c>,
    scopes: Vec<Scope<'c>>,
    flows: HashMap<Code<'c>, Rc<Flow>>,
    effort: Effort,
    loop_entry: Option<Pc>,
    /// How many tails have been duplicated.
    tails: u32,
    /// The new instances that nothing has been stored into yet.
    unfilled: HashSet<Value>,
    /// Whether full effort would have inlined more.
    has_declined: Cell<bool>,
}

/// The graph of `code`, entered at its start or at a loop.
pub fn build<'c>(
    vm: &mut Vm<'c>,
    code: Code<'c>,
    loop_entry: Option<Pc>,
    effort: Effort,
) -> Result<Graph<'c>, OverBudget> {
    let mut graph = Graph::default();
    let entry = loop_entry.unwrap_or(Pc(0));
    graph.add_position(Position { code, pc: entry, caller: None });
    vm.keep_code(code);
    let ir = Emitter::new(&mut graph, vm, Some(Memory::default()));
    let mut builder = Builder {
        ir,
        scopes: Vec::new(),
        flows: HashMap::new(),
        effort,
        loop_entry,
        tails: 0,
        unfilled: HashSet::new(),
        has_declined: Cell::new(false),
    };
    let registers = if loop_entry.is_some() { builder.loop_inputs(code, entry) } else { builder.parameters(code) };
    builder.run_scope(code, Rc::new(Flow::analyze(code, entry)), registers);
    graph.is_draft = builder.has_declined.get();
    effort.admit(&graph)?;
    Ok(graph)
}

impl<'c> Builder<'_, 'c> {
    fn parameters(&mut self, code: Code<'c>) -> Vec<Value> {
        let method = code.method();
        let kinds = argument_kinds(method.descriptor(), !method.is_static()).zip(0..);
        let values: Vec<Value> = kinds.map(|(kind, index)| self.ir.emit(Op::Parameter(index), kind, &[])).collect();
        if !method.is_static() {
            let this = RefType::non_null(Bound::of_holder(method.class()));
            self.ir.effect(Op::Verified(this), &values[..1]);
        }
        for (&value, declared) in
            values[usize::from(!method.is_static())..].iter().zip(descriptor::parameters(method.descriptor()))
        {
            self.declare(value, declared);
        }
        values
    }

    fn loop_inputs(&mut self, code: Code<'c>, entry: Pc) -> Vec<Value> {
        let mut registers = vec![Value::ZERO; code.register_count()];
        for (register, kind) in code.live_at_leader(entry).iter() {
            registers[register.index()] = self.ir.emit(Op::LoopInput(register), kind, &[]);
        }
        registers
    }

    /// Records the class of a value whose descriptor names an array of primitives. That takes no class loader.
    fn declare(&mut self, value: Value, declared: &[u8]) {
        if let [b'[', _] = declared {
            self.ir.verified(value, Bound::Exact(Class::primitive_array(BasicType::of(&declared[1..]))));
        }
    }

    fn scope(&self) -> &Scope<'c> {
        self.scopes.last().expect("a method is being built")
    }

    fn scope_mut(&mut self) -> &mut Scope<'c> {
        self.scopes.last_mut().expect("a method is being built")
    }

    fn location(&self) -> (Code<'c>, Pc) {
        (self.scope().code, self.scope().pc)
    }

    fn register(&self, register: Register) -> Value {
        self.scope().registers[register.index()]
    }

    /// The values that the current instruction reads.
    fn operands(&self) -> SmallVec<[Value; 6]> {
        let ((code, pc), mut operands) = (self.location(), SmallVec::new());
        code.for_each_use(pc, |register, _| operands.push(self.register(register)));
        operands
    }

    fn frequency(&self) -> f32 {
        self.ir.graph[self.ir.block].frequency
    }

    /// Whether the current instruction may be compiled on `speculation`.
    fn may_speculate(&self, speculation: Speculations) -> bool {
        let (code, pc) = self.location();
        self.ir.vm.may_speculate(code, pc, speculation)
    }

    /// Like [`Builder::may_speculate`], for a speculation that rests on the profile. The method must then have run
    /// often enough for its profile to be trusted.
    fn may_assume(&self, speculation: Speculations) -> bool {
        self.ir.vm.may_use_profiles() && self.scope().is_profiled && self.may_speculate(speculation)
    }

    fn move_to(&mut self, pc: Pc) {
        let scope = self.scopes.last_mut().expect("a method is being built");
        self.ir.position = self.ir.graph.add_position(Position { code: scope.code, pc, caller: scope.call });
        (scope.pc, scope.position, scope.state) = (pc, self.ir.position, None);
    }

    /// The state of the scope at `depth` and its callers, at its current instruction.
    fn state_of(&mut self, depth: usize, moment: Moment) -> StateId {
        if depth > 0 && self.scopes[depth].caller_state.is_none() {
            self.scopes[depth].caller_state = Some(self.state_of(depth - 1, Moment::InCall));
        }
        let scope = &self.scopes[depth];
        let live = scope.code.live(scope.pc, moment);
        let registers = live.iter().map(|(register, _)| (register, scope.registers[register.index()])).collect();
        self.ir.graph.add_state(FrameState { position: scope.position, moment, registers, caller: scope.caller_state })
    }

    /// The state from which the interpreter repeats the current instruction.
    fn state(&mut self) -> StateId {
        let state = self.scope().state.unwrap_or_else(|| self.state_of(self.scopes.len() - 1, Moment::Before));
        *self.scope_mut().state.insert(state)
    }

    /// Emits a node that has had no effect if it deoptimises, so that the interpreter repeats the instruction.
    fn emit_with_state(&mut self, op: Op<'c>, kind: Option<Kind>, arguments: &[Value]) -> Value {
        let state = Some(self.state());
        self.ir.emit_node(Node { state, ..Node::new(op, kind, arguments) })
    }

    /// Emits a node that does all that is left of the instruction, so that the interpreter would go on after it.
    fn emit_finishing(&mut self, op: Op<'c>, kind: Option<Kind>, arguments: &[Value]) -> Value {
        let state = Some(self.state_of(self.scopes.len() - 1, Moment::InCall));
        self.ir.emit_node(Node { state, ..Node::new(op, kind, arguments) })
    }

    /// Builds a method from the current block on. Returns where it returns, and where it throws to a caller's handler.
    fn run_scope(&mut self, code: Code<'c>, flow: Rc<Flow>, mut registers: Vec<Value>) -> (Results, Results) {
        registers.resize(code.register_count() + 1, Value::ZERO);
        let incoming: Vec<Vec<Edge>> = flow.blocks.iter().map(|_| Vec::new()).collect();
        let has_looped = flow.blocks.iter().any(|block| block.header.is_some() && code.iterations(block.start()) > 100);
        self.scopes.push(Scope {
            code,
            call: self.scopes.last().map(|caller| caller.position),
            caller_state: None,
            is_covered: !self.scopes.is_empty() && self.is_covered(),
            is_profiled: flow.is_reducible && (has_looped || code.invocations() >= 8),
            flow: Rc::clone(&flow),
            entry: self.ir.block,
            registers,
            flow_block: 0,
            pc: Pc(0),
            position: PositionId(0),
            state: None,
            incoming,
            loops: HashMap::new(),
            returns: Results::new(),
            throws: Results::new(),
        });
        if self.scopes.len() == 1 {
            // Code for on-stack replacement needs no stack check, because the interpreter makes one before entering it.
            self.move_to(self.loop_entry.unwrap_or(Pc(0)));
            self.emit_with_state(if self.loop_entry.is_some() { Op::Poll } else { Op::Enter }, None, &[]);
        }
        let is_method_entry = self.scopes.len() == 1 && self.loop_entry.is_none();
        if !is_method_entry || self.begin_with_intrinsic().is_some() {
            let first = Edge { block: self.ir.block, registers: std::mem::take(&mut self.scope_mut().registers) };
            self.scope_mut().incoming[0].push(first);
        }
        for (index, block) in flow.blocks.iter().enumerate() {
            let mut edges = std::mem::take(&mut self.scope_mut().incoming[index]);
            if edges.is_empty() || self.is_over_budget() {
                continue;
            }
            self.ir.vm.poll();
            if edges.len() > 1 {
                let is_apart = |edge: &mut Edge| {
                    block.header.is_none()
                        && self.duplicates_tail(block.start(), edge.block, &|it| edge.registers[it.index()])
                };
                let apart: Vec<Edge> = edges.extract_if(.., is_apart).collect();
                if edges.len() > 1 {
                    edges = vec![self.merge_edges(block.start(), edges)];
                }
                edges.extend(apart);
            }
            for edge in edges {
                self.ir.resume(edge.block);
                (self.scope_mut().registers, self.scope_mut().flow_block) = (edge.registers, index);
                if let Some(header) = &block.header {
                    self.begin_loop(block.start(), header);
                }
                self.run_block(block.start());
            }
        }
        let scope = self.scopes.pop().expect("it was pushed");
        self.ir.position = scope.call.unwrap_or(PositionId(0));
        (scope.returns, scope.throws)
    }

    /// Once this is so, building stops wherever it is, and the graph is thrown away.
    fn is_over_budget(&self) -> bool {
        self.effort.admit(self.ir.graph).is_err()
    }

    fn merge_edges(&mut self, start: Pc, edges: Vec<Edge>) -> Edge {
        let code = self.scope().code;
        let block = self.join(&edges.iter().map(|edge| edge.block).collect::<SmallVec<[Block; 4]>>());
        let mut registers = vec![Value::ZERO; code.register_count() + 1];
        let live = code.live_at_leader(start).iter().map(|(register, _)| register.index());
        for index in live.chain((code.form(start) == Form::Catch).then_some(code.register_count())) {
            registers[index] =
                self.phi(&edges.iter().map(|edge| (edge.block, edge.registers[index])).collect::<Results>());
        }
        Edge { block, registers }
    }

    fn begin_loop(&mut self, start: Pc, header: &Header) {
        let code = self.scope().code;
        self.move_to(start);
        self.emit_with_state(Op::LoopEntry, None, &[]);
        self.ir.effect(Op::Jump, &[]);
        let entry = self.scope().entry;
        let rounds = code.iterations(start) as f32 / code.invocations().max(1) as f32;
        let frequency = if self.scope().is_profiled { rounds * self.ir.graph[entry].frequency } else { 0.0 };
        let block = self.ir.graph.add_block(frequency.max(self.frequency() * 2.0));
        self.ir.graph.connect(self.ir.block, block);
        self.ir.graph.set_dominator(block, if matches!(header, Header::Natural(_)) { self.ir.block } else { entry });
        self.ir.start(block);
        self.ir.mark_header();
        let mut phis = Vec::new();
        for (register, kind) in code.live_at_leader(start).iter() {
            if !matches!(header, Header::Natural(written) if !written.contains(&register)) {
                let (first, is_natural) = (self.register(register), matches!(header, Header::Natural(_)));
                let kept = if is_natural { self.type_kept_by_loop(first) } else { RefType::ANY };
                let phi = self.ir.graph.add_merging(block, Node::new(Op::Phi(kept), Some(kind), &[first]));
                self.scope_mut().registers[register.index()] = phi;
                phis.push((register.index(), phi));
            }
        }
        let scope = self.scope_mut();
        scope.loops.insert(scope.flow_block, (block, phis));
    }

    /// Builds from `pc` to the end of its block.
    fn run_block(&mut self, mut pc: Pc) {
        loop {
            self.move_to(pc);
            if self.is_over_budget() || self.instruction().is_none() {
                return;
            }
            pc = self.scope().code.next(pc);
            if self.scope().flow.leaders[pc.index()] {
                return self.goto(pc);
            }
        }
    }

    /// Sends the current block on to the block of register code at `start`.
    fn goto(&mut self, start: Pc) {
        let (scope, block) = (self.scopes.last_mut().expect("a method is being built"), self.ir.block);
        let target = scope.flow.target(scope.code, scope.flow_block, start);
        if target > scope.flow_block {
            return scope.incoming[target].push(Edge { block, registers: scope.registers.clone() });
        }
        // The current position is restored afterwards, because the caller may add other edges from the same
        // instruction.
        let instruction = (scope.pc, scope.position, scope.state);
        self.move_to(start);
        self.close_loop(target);
        let scope = self.scope_mut();
        (scope.pc, scope.position, scope.state) = instruction;
        self.ir.position = instruction.1;
    }

    /// Ends the current block with a poll and the jump back to a loop's head, which is the current instruction.
    fn close_loop(&mut self, flow_block: usize) {
        let Some((header, phis)) = self.scope().loops.get(&flow_block).cloned() else {
            // The loop is irreducible, and the edge that would have created its header was folded away.
            return self.deoptimize(Reason::Blameless);
        };
        let input = |&(register, phi): &(usize, Value)| self.input_around_loop(phi, self.scope().registers[register]);
        let Some(inputs) = phis.iter().map(input).collect::<Option<Vec<Value>>>() else { return };
        self.emit_with_state(Op::Poll, None, &[]);
        self.ir.jump_back(header);
        for ((_, phi), next) in phis.into_iter().zip(inputs) {
            self.ir.graph.add_phi_input(phi, next);
        }
    }

    /// Whether an instruction that has never been linked is left to the interpreter.
    fn deoptimizes_if_unlinked(&self) -> bool {
        !self.ir.vm.compiles_first() && self.may_speculate(Speculations::UNREACHED)
    }
}
