//! Adds nodes to a graph, simplifying each on the way in.
//!
//! The builder emits through this, so that it sees constants and exact types when it decides what to inline. The
//! simplifying pass emits the whole graph through it again, once loops are known. Blocks come in an order in which
//! each follows its dominator.
#![forbid(unsafe_code)]

mod arithmetic;
mod facts;
mod memory;
mod objects;

use hashbrown::HashMap;
use smallvec::SmallVec;

use self::facts::Facts;
use self::memory::Known;
use super::constants::Constants;
use super::ir::{Access, Arguments, Block, Graph, Id, Math, Node, Op, Value};
use crate::class::{Class, Method};
use crate::code::compiled::PositionId;
use crate::code::{Binary, Condition, Kind, Unary};
use crate::heap::Ref;

pub struct Emitter<'c, 't> {
    pub graph: &'c mut Graph,
    pub constants: &'c mut Constants<'t>,
    pub block: Block,
    pub position: PositionId,
    /// The dominators of the current block by depth, itself last.
    path: Vec<Block>,
    /// Pure nodes, by what they compute.
    computed: HashMap<(Op, Option<Kind>, Arguments), SmallVec<[Value; 2]>>,
    facts: Facts,
    /// For each block, what memory holds at its end so far.
    memory: Vec<Vec<Known>>,
    /// For each value, how many nodes were placed before it.
    sequence: Vec<u32>,
    placed: u32,
    validity_checks: Vec<Value>,
}

impl<'c, 't> Emitter<'c, 't> {
    pub fn new(graph: &'c mut Graph, constants: &'c mut Constants<'t>) -> Emitter<'c, 't> {
        Emitter {
            graph,
            constants,
            block: Block::ENTRY,
            position: PositionId(0),
            path: vec![Block::ENTRY],
            computed: HashMap::new(),
            facts: Facts::default(),
            memory: vec![Vec::new()],
            sequence: Vec::new(),
            placed: 0,
            validity_checks: Vec::new(),
        }
    }

    /// Goes back to a block that has been started.
    pub fn resume(&mut self, block: Block) {
        self.block = block;
        self.path.resize(self.graph[block].depth as usize + 1, Block(u32::MAX));
        let mut next = Some(block);
        while let Some(block) = next.filter(|&block| !self.is_on_path(block)) {
            self.path[self.graph[block].depth as usize] = block;
            next = self.graph[block].dominator;
        }
    }

    fn is_on_path(&self, block: Block) -> bool {
        self.path.get(self.graph[block].depth as usize) == Some(&block)
    }

    /// Begins a block whose dominator is set, with what holds at the end of all of the blocks `from`.
    pub fn start(&mut self, block: Block, from: &[Block]) {
        self.resume(block);
        self.merge_memory(from);
        if let [predecessor] = self.graph[block].predecessors[..] {
            let last = &self.graph[self.graph.terminator(predecessor)];
            if last.op == Op::Branch {
                self.assume(last.arguments[0], self.graph[predecessor].successors[0] == block);
            }
        }
    }

    /// Notes that a phi of the current block exists.
    pub fn number(&mut self, value: Value) {
        self.placed += 1;
        self.sequence.resize(self.graph.nodes.len(), 0);
        self.sequence[value.index()] = self.placed;
    }

    /// How many nodes have been placed.
    pub fn size(&self) -> u32 {
        self.placed
    }

    /// A value for `node`: a simpler one, one that exists, or the node itself at the end of the current block.
    pub fn emit_node(&mut self, mut node: Node) -> Value {
        node.position = self.position;
        self.simplify(&node).unwrap_or_else(|| {
            let value = self.graph.add(node);
            self.place(value);
            value
        })
    }

    /// Emits a node that is already in the graph, and has been taken out of its block.
    pub fn emit_again(&mut self, value: Value) {
        self.graph.resolve_arguments(value);
        let node = self.graph[value].clone();
        self.position = node.position;
        match self.simplify(&node) {
            Some(simpler) => self.graph.replace(value, simpler),
            None => self.place(value),
        }
    }

    fn simplify(&mut self, node: &Node) -> Option<Value> {
        let arguments = &node.arguments[..];
        let simpler = match node.op {
            _ if node.vector => None,
            Op::Binary(op) => self.simplify_binary(op, arguments[0], arguments[1]),
            Op::Unary(op) => self.simplify_unary(op, arguments[0]),
            Op::Compare(condition) => self.simplify_compare(condition, arguments[0], arguments[1]),
            Op::Math(op) => self.simplify_math(op, node.kind?, arguments),
            Op::Select if arguments[1] == arguments[2] => Some(arguments[1]),
            Op::Select if arguments[1..] == [Value::ONE, Value::ZERO] => Some(self.is_true(arguments[0])),
            Op::Select if arguments[1..] == [Value::ZERO, Value::ONE] => Some(self.not(arguments[0])),
            Op::Select => self.truth(arguments[0]).map(|truth| arguments[if truth { 1 } else { 2 }]),
            Op::Guard(_) => (self.truth(arguments[0]) == Some(true)).then_some(Value::ZERO),
            Op::CheckValid => (!self.needs_validity_check(arguments[0])).then_some(Value::ZERO),
            Op::Load(access) => self.constant_load(access, arguments).or_else(|| self.known_load(access, arguments)),
            _ => self.simplify_object_query(node.op, arguments),
        };
        if simpler.is_some() || !node.op.is_pure() {
            return simpler;
        }
        let same = self.computed.get(&(node.op, node.kind, node.arguments.clone()))?;
        same.iter().rev().copied().find(|&other| self.is_on_path(self.graph[other].block))
    }

    fn place(&mut self, value: Value) {
        self.graph[value].block = self.block;
        self.graph[self.block].nodes.push(value);
        self.number(value);
        let node = &self.graph[value];
        match node.op {
            op if op.is_pure() => self.computed.entry((op, node.kind, node.arguments.clone())).or_default().push(value),
            Op::Guard(_) => self.assume(node.arguments[0], true),
            Op::CheckValid => self.validity_checks.push(value),
            Op::NewArray => self.relate(Condition::Ge, node.arguments[1], Value::ZERO),
            _ => self.update_memory(value),
        }
    }

    /// Whether `object` could be of a class that was loaded after the assumptions were last seen to hold.
    pub fn needs_validity_check(&self, object: Value) -> bool {
        let node = &self.graph[object];
        let is_later = |&check: &Value| {
            self.sequence[check.index()] > self.sequence[object.index()] && self.is_on_path(self.graph[check].block)
        };
        let is_old =
            node.op.is_floating() || matches!(node.op, Op::Parameter(_) | Op::LoopInput(_) | Op::CurrentThread);
        !is_old && !self.validity_checks.iter().rev().any(is_later)
    }

    pub fn emit(&mut self, op: Op, kind: Kind, arguments: &[Value]) -> Value {
        self.emit_node(Node::new(op, Some(kind), arguments))
    }

    /// Emits a node without a result.
    pub fn effect(&mut self, op: Op, arguments: &[Value]) {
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

    pub fn load(&mut self, access: Access, arguments: &[Value]) -> Value {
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

    pub fn class(&mut self, class: &'static Class) -> Value {
        self.constants.keep(class);
        self.graph.floating(Op::Class(Id(class)), Kind::Int)
    }

    pub fn method(&mut self, method: &'static Method) -> Value {
        self.constants.keep(method.class);
        self.graph.floating(Op::Method(Id(method)), Kind::Int)
    }

    pub fn mirror(&mut self, class: &'static Class) -> Value {
        self.object(Some(self.constants.mirror(class)))
    }

    /// The object constant with this index, or null.
    pub fn object(&mut self, index: Option<u32>) -> Value {
        index.map_or(Value::NULL, |index| self.graph.floating(Op::Object(index), Kind::Reference))
    }

    pub fn object_index(&self, value: Value) -> Option<u32> {
        if let Op::Object(index) = self.graph[value].op { Some(index) } else { None }
    }

    /// Only for its class, its length, or the class that it mirrors: all else is read through the constants.
    pub fn as_object(&self, value: Value) -> Option<Ref<'_>> {
        self.object_index(value).map(|index| self.constants.get(index))
    }

    pub fn as_class(&self, value: Value) -> Option<&'static Class> {
        if let Op::Class(class) = self.graph[value].op { Some(class.0) } else { None }
    }
}
