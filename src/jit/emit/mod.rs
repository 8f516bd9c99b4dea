//! Adds nodes to a graph, simplifying each on the way in.
//!
//! The builder emits through this, so that it sees constants and exact types when it decides what to inline. The
//! simplifying pass emits the whole graph through it again, once loops are known. Blocks come in an order in which
//! each follows its dominator.
//!
//! Callers deal in original values. The emitter makes the refinements that an operation needs from what is known where
//! it is emitted, and nothing else uses them. A rule here may replace a node by any value that is equal to it at this
//! place, for whatever reason: an access that depends on the node has its own refinement, which is proved afresh.
#![forbid(unsafe_code)]

mod arithmetic;
mod declared;
mod memory;
mod objects;
mod proofs;
mod vectors;

use hashbrown::HashMap;
use smallvec::SmallVec;

pub use self::declared::declared_bound;
use super::ir::memory::Memory;
use super::ir::{Access, Arguments, Block, Facts, Graph, Math, Node, Op, Proof, Prover, Range, RefType, Value};
use super::vm::{Class, Method, Vm};
use crate::code::compiled::PositionId;
use crate::code::{Binary, Condition, Kind, Unary};

/// Value numbering: how many equal nodes are examined in the search for one that dominates.
const MAX_EQUIVALENTS: usize = 32;

/// The key for value numbering: what a movable node computes.
#[derive(PartialEq, Eq, Hash)]
struct Computation<'c> {
    op: Op<'c>,
    kind: Option<Kind>,
    arguments: Arguments,
    memory: Option<Value>,
}

pub struct Emitter<'e, 'c> {
    pub graph: &'e mut Graph<'c>,
    pub vm: &'e mut Vm<'c>,
    pub block: Block,
    pub position: PositionId,
    /// Only while a graph is built. A node that is emitted again has its memory already.
    memory: Option<Memory<'c>>,
    facts: Facts<'c>,
    computed: HashMap<Computation<'c>, SmallVec<[Value; 2]>>,
    /// How many of the nodes placed so far will produce machine code.
    size: u32,
}

impl<'e, 'c> Emitter<'e, 'c> {
    pub fn new(graph: &'e mut Graph<'c>, vm: &'e mut Vm<'c>, memory: Option<Memory<'c>>) -> Emitter<'e, 'c> {
        // About half of a graph's nodes are computations, and growing the table would hash them again.
        let (facts, computed) = (Facts::default(), HashMap::with_capacity(graph.placed().count() / 2));
        Emitter { graph, vm, block: Block::ENTRY, position: PositionId(0), memory, facts, computed, size: 0 }
    }

    /// Goes back to a block that has been started.
    pub fn resume(&mut self, block: Block) {
        self.block = block;
        self.facts.enter(self.graph, block);
    }

    /// Begins a block whose dominator is set.
    pub fn start(&mut self, block: Block) {
        self.resume(block);
        self.facts.learn(self.graph, Proof::Edge(block));
    }

    /// Says that edges will come back to the block that has just been begun.
    pub fn mark_header(&mut self) {
        self.memory.iter_mut().for_each(|memory| memory.mark_header(self.block));
    }

    /// Ends the current block with such an edge. The caller gives the phis of values their inputs.
    pub fn jump_back(&mut self, header: Block) {
        self.effect(Op::Jump, &[]);
        self.memory.iter_mut().for_each(|memory| memory.add_back_edge(self.graph, self.block, header));
        self.graph.connect(self.block, header);
    }

    pub fn size(&self) -> u32 {
        self.size
    }

    /// A value for `node`: a simpler one, one that exists, or the node itself at the end of the current block.
    pub fn emit_node(&mut self, mut node: Node<'c>) -> Value {
        node.position = self.position;
        if let (Some(location), Some(memory)) = (node.op.location(), &mut self.memory) {
            node.memory = Some(memory.last_write(self.graph, self.block, location));
        }
        self.simplify(&node).unwrap_or_else(|| {
            self.refine_operands(&mut node);
            self.add(node)
        })
    }

    /// Emits a node that is already in the graph, and has been taken out of its block.
    pub fn emit_again(&mut self, value: Value) {
        self.graph.resolve_arguments(value);
        let node = &self.graph[value];
        // Refinements and the lemmas that they cite are made anew for the nodes that still need them.
        if node.op.is_refinement() {
            return self.graph.replace(value, node.arguments[0]);
        }
        if node.op.is_lemma() && !matches!(node.op, Op::Verified(_)) {
            return;
        }
        let mut node = node.clone();
        self.position = node.position;
        // Later accesses may name this node as their last write, so it must not be replaced by a value.
        if let Some(simpler) = (!node.op.writes_everything()).then(|| self.simplify(&node)).flatten() {
            return self.graph.replace(value, simpler);
        }
        self.refine_operands(&mut node);
        self.graph[value].arguments = node.arguments;
        self.place(value);
    }

    /// `node` has original values as its operands.
    fn simplify(&mut self, node: &Node<'c>) -> Option<Value> {
        let arguments = &node.arguments[..];
        let simpler = match node.op {
            Op::Load(_) | Op::Store(_) if node.vector => return None,
            Op::VectorPart(species, index) => self.boxed_part(species, index, arguments[0]),
            Op::Binary(op) => self.simplify_binary(op, arguments[0], arguments[1]),
            Op::Unary(op) => self.simplify_unary(op, arguments[0]),
            Op::Compare(condition) => self.simplify_compare(condition, arguments[0], arguments[1]),
            Op::Math(op) => self.simplify_math(op, node.kind?, arguments),
            Op::Select if arguments[1] == arguments[2] => Some(arguments[1]),
            Op::Select if arguments[1..] == [Value::ONE, Value::ZERO] => Some(self.is_true(arguments[0])),
            Op::Select if arguments[1..] == [Value::ZERO, Value::ONE] => Some(self.not(arguments[0])),
            Op::Select => self.truth(arguments[0]).map(|truth| arguments[if truth { 1 } else { 2 }]),
            Op::Guard(_) => (self.truth(arguments[0]) == Some(true)).then_some(Value::ZERO),
            Op::Verified(known) => self.prover().has_type(arguments[0], known).then_some(Value::ZERO),
            Op::Load(access) => self.constant_load(access, arguments).or_else(|| self.stored_value(node, access)),
            _ => self.simplify_object_query(node.op, arguments),
        };
        if simpler.is_some() || !node.op.is_movable() {
            return simpler;
        }
        let equivalent = self.find_equivalent(node)?;
        // A field that is read again has often been compared with a constant since, as a string's coder has.
        let is_field = matches!(node.op, Op::Load(access) if access.as_field().is_some());
        Some(if is_field { self.as_constant(equivalent).unwrap_or(equivalent) } else { equivalent })
    }

    /// The constant that an `int` is known to equal here.
    fn as_constant(&mut self, value: Value) -> Option<Value> {
        (self.graph.kind(value) == Kind::Int).then_some(())?;
        let (low, high) = self.range(value);
        (low == high).then(|| self.graph.int(low as i32))
    }

    /// Value numbering: an existing node that dominates this place, and computes the same as `node`.
    fn find_equivalent(&self, node: &Node<'c>) -> Option<Value> {
        let equivalents = self.computed.get(&self.computation(node))?;
        equivalents
            .iter()
            .rev()
            .take(MAX_EQUIVALENTS)
            .copied()
            .find(|&equivalent| self.facts.is_on_path(self.graph, self.graph[equivalent].block))
    }

    /// The key ignores refinements, because nodes that differ only in their proofs compute the same value.
    fn computation(&self, node: &Node<'c>) -> Computation<'c> {
        let arguments = node.arguments.iter().map(|&argument| self.graph.original(argument)).collect();
        Computation { op: node.op, kind: node.kind, arguments, memory: self.relevant_write(node) }
    }

    /// Places a new node as it is.
    fn add(&mut self, node: Node<'c>) -> Value {
        let value = self.graph.add(Node { position: self.position, ..node });
        self.place(value);
        value
    }

    fn place(&mut self, value: Value) {
        let (block, op) = (self.block, self.graph[value].op);
        self.graph.move_to_end(value, block);
        self.size += u32::from(op.takes_code());
        if op.is_movable() {
            self.computed.entry(self.computation(&self.graph[value])).or_default().push(value);
            return;
        }
        self.facts.learn(self.graph, Proof::Node(value));
        if let Some(memory) = &mut self.memory {
            memory.record(self.graph, value);
        }
    }

    pub fn prover(&self) -> Prover<'_, 'c> {
        Prover::new(self.graph, &self.facts)
    }

    /// Whether `condition` is other than zero here, if that is known.
    pub fn truth(&self, condition: Value) -> Option<bool> {
        self.prover().truth(condition)
    }

    /// The bounds of an `int` here.
    pub fn range(&self, value: Value) -> Range {
        self.prover().range(value)
    }

    pub fn ref_type(&self, object: Value) -> RefType<'c> {
        self.prover().ref_type(object)
    }

    pub fn emit(&mut self, op: Op<'c>, kind: Kind, arguments: &[Value]) -> Value {
        self.emit_node(Node::new(op, Some(kind), arguments))
    }

    /// Emits a node without a result.
    pub fn effect(&mut self, op: Op<'c>, arguments: &[Value]) {
        self.emit_node(Node::new(op, None, arguments));
    }

    pub fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        self.emit(Op::Binary(op), op.result_kind(self.graph.kind(left)), &[left, right])
    }

    /// `left op right`, with a constant of the fitting kind.
    pub fn binary_with(&mut self, op: Binary, left: Value, right: i64) -> Value {
        let right = self.graph.constant(op.right_kind(self.graph.kind(left)), right as u64);
        self.binary(op, left, right)
    }

    pub fn unary(&mut self, op: Unary, operand: Value) -> Value {
        self.emit(Op::Unary(op), op.result_kind(self.graph.kind(operand)), &[operand])
    }

    pub fn convert(&mut self, operand: Value, kind: Kind) -> Value {
        self.unary(Unary::To(kind), operand)
    }

    pub fn math(&mut self, op: Math, arguments: &[Value]) -> Value {
        self.emit(Op::Math(op), self.graph.kind(arguments[0]), arguments)
    }

    pub fn compare(&mut self, condition: Condition, left: Value, right: Value) -> Value {
        self.emit(Op::Compare(condition), Kind::Int, &[left, right])
    }

    pub fn not(&mut self, condition: Value) -> Value {
        self.compare(Condition::Eq, condition, Value::ZERO)
    }

    pub fn is_true(&mut self, condition: Value) -> Value {
        self.compare(Condition::Ne, condition, Value::ZERO)
    }

    pub fn is_not_null(&mut self, object: Value) -> Value {
        self.compare(Condition::Ne, object, Value::NULL)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.graph.kind(if_true), &[condition, if_true, if_false])
    }

    pub fn load(&mut self, access: Access<'c>, arguments: &[Value]) -> Value {
        self.emit(Op::Load(access), access.kind(), arguments)
    }

    pub fn length(&mut self, array: Value) -> Value {
        self.emit(Op::ArrayLength, Kind::Int, &[array])
    }

    pub fn class_of(&mut self, object: Value) -> Value {
        self.emit(Op::ClassOf, Kind::Int, &[object])
    }

    pub fn is_subtype(&mut self, class: Value, supertype: Value) -> Value {
        self.emit(Op::IsSubtype, Kind::Int, &[class, supertype])
    }

    pub fn class(&mut self, class: Class<'c>) -> Value {
        self.vm.keep(class);
        self.graph.floating(Op::Class(class), Kind::Int)
    }

    pub fn method(&mut self, method: Method<'c>) -> Value {
        self.vm.keep(method.class());
        self.graph.floating(Op::Method(method), Kind::Int)
    }

    pub fn mirror(&mut self, class: Class<'c>) -> Value {
        let index = self.vm.mirror(class);
        self.object(Some(index))
    }

    /// The object constant with this index, or null.
    pub fn object(&mut self, index: Option<u32>) -> Value {
        index.map_or(Value::NULL, |index| {
            self.graph.floating(Op::Object(index, self.vm.identity(index)), Kind::Reference)
        })
    }
}
