//! The compiler's SSA form: basic blocks of nodes, with guards that leave the block sideways.
//!
//! - Constants float: they belong to no block, and are made again at each use.
//! - A block's phis have one argument for each predecessor, in order. Its last node is its terminator.
//! - A block with several successors is the only predecessor of each.
//! - A reference is an address, which a safepoint may change; lowering alone deals with that.
#![forbid(unsafe_code)]

mod cfg;
mod check;
mod op;
mod print;

use hashbrown::HashMap;
use smallvec::SmallVec;

pub use self::cfg::{Cfg, Loop};
pub use self::op::{Access, Atomic, Callee, Failure, Id, Math, Op, Order, RuntimeCall, Space};
use crate::class::{Class, Method};
use crate::code::compiled::{Position, PositionId};
use crate::code::{Kind, Moment, Register};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StateId(pub u32);

impl Value {
    /// The `int` zero. It also stands for a node without a result that was not needed.
    pub const ZERO: Value = Value(0);
    pub const ONE: Value = Value(1);
    pub const NULL: Value = Value(2);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Block {
    pub const ENTRY: Block = Block(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub type Arguments = SmallVec<[Value; 4]>;

#[derive(Clone)]
pub struct Node {
    pub op: Op,
    pub kind: Option<Kind>,
    /// Whether the result, or the stored value, is 128 bits of `kind`.
    pub vector: bool,
    pub arguments: Arguments,
    /// Where the interpreter goes on if this node exits.
    pub state: Option<StateId>,
    pub position: PositionId,
    pub block: Block,
}

/// An interpreter frame, in terms of values.
#[derive(Clone)]
pub struct FrameState {
    pub position: PositionId,
    pub moment: Moment,
    pub registers: Vec<(Register, Value)>,
    pub caller: Option<StateId>,
}

#[derive(Clone, Default)]
pub struct BlockData {
    pub phis: Vec<Value>,
    pub nodes: Vec<Value>,
    pub predecessors: SmallVec<[Block; 2]>,
    pub successors: SmallVec<[Block; 2]>,
    /// Estimated runs for each entry of the compiled code.
    pub frequency: f32,
    /// A block that dominates this one, the nearest if that is known, and the length of the chain of those.
    pub dominator: Option<Block>,
    pub depth: u32,
}

/// What is known of a reference.
#[derive(Clone, Copy, Default)]
pub struct RefType {
    /// If it is not null, its class is a subtype of this.
    pub class: Option<&'static Class>,
    pub exact: bool,
    pub non_null: bool,
}

pub struct Graph {
    pub nodes: Vec<Node>,
    pub blocks: Vec<BlockData>,
    pub states: Vec<FrameState>,
    pub positions: Vec<Position>,
    /// For each `Switch`, its keys with the index of their successor. The last successor is the default.
    pub switches: Vec<Vec<(i32, u32)>>,
    /// What holds of a parameter or phi wherever it is used.
    pub types: HashMap<Value, RefType>,
    /// For the result of a wrapper's `valueOf`: that method, and the number in the box.
    pub boxes: HashMap<Value, (&'static Method, Value)>,
    /// What each value was replaced by, or itself.
    replacements: Vec<Value>,
    constants: HashMap<(Op, Kind), Value>,
}

impl std::ops::Index<Value> for Graph {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.index()]
    }
}

impl std::ops::IndexMut<Value> for Graph {
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value.index()]
    }
}

impl std::ops::Index<Block> for Graph {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block.index()]
    }
}

impl std::ops::IndexMut<Block> for Graph {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block.index()]
    }
}

impl Node {
    pub fn new(op: Op, kind: Option<Kind>, arguments: &[Value]) -> Node {
        let (position, block) = (PositionId(0), Block::ENTRY);
        Node { op, kind, vector: false, arguments: arguments.into(), state: None, position, block }
    }
}

impl Default for Graph {
    fn default() -> Graph {
        let mut graph = Graph {
            nodes: Vec::with_capacity(256),
            blocks: vec![BlockData { frequency: 1.0, ..BlockData::default() }],
            states: Vec::new(),
            positions: Vec::new(),
            switches: Vec::new(),
            types: HashMap::new(),
            boxes: HashMap::new(),
            replacements: Vec::with_capacity(256),
            constants: HashMap::new(),
        };
        for (kind, bits) in [(Kind::Int, 0), (Kind::Int, 1), (Kind::Reference, 0)] {
            graph.constant(kind, bits);
        }
        graph
    }
}

impl Graph {
    /// Adds a node, but not to any block.
    pub fn add(&mut self, node: Node) -> Value {
        let value = Value(self.nodes.len() as u32);
        self.nodes.push(node);
        self.replacements.push(value);
        value
    }

    pub fn append(&mut self, block: Block, node: Node) -> Value {
        let value = self.add(Node { block, ..node });
        self[block].nodes.push(value);
        value
    }

    /// Adds a node to a finished block, in front of its terminator.
    pub fn insert(&mut self, block: Block, node: Node) -> Value {
        let value = self.append(block, node);
        let count = self[block].nodes.len();
        self[block].nodes.swap(count - 2, count - 1);
        value
    }

    pub fn add_phi(&mut self, block: Block, kind: Kind, arguments: &[Value]) -> Value {
        let phi = self.add(Node { block, ..Node::new(Op::Phi, Some(kind), arguments) });
        self[block].phis.push(phi);
        phi
    }

    pub fn add_block(&mut self, frequency: f32) -> Block {
        self.blocks.push(BlockData { frequency, ..BlockData::default() });
        Block(self.blocks.len() as u32 - 1)
    }

    pub fn add_state(&mut self, state: FrameState) -> StateId {
        self.states.push(state);
        StateId(self.states.len() as u32 - 1)
    }

    pub fn state(&self, id: StateId) -> &FrameState {
        &self.states[id.0 as usize]
    }

    pub fn position(&self, id: PositionId) -> Position {
        self.positions[id.0 as usize]
    }

    pub fn connect(&mut self, from: Block, to: Block) {
        self[from].successors.push(to);
        self[to].predecessors.push(from);
    }

    /// Removes an edge, and the arguments of phis that came along it.
    pub fn disconnect(&mut self, from: Block, to: Block) {
        self[from].successors.retain(|successor| *successor != to);
        let index = self.edge_index(from, to);
        self[to].predecessors.remove(index);
        for phi in self[to].phis.clone() {
            self[phi].arguments.remove(index);
        }
    }

    /// The position of `from` among the predecessors of `to`.
    pub fn edge_index(&self, from: Block, to: Block) -> usize {
        self[to].predecessors.iter().position(|&other| other == from).expect("the edge exists")
    }

    pub fn terminator(&self, block: Block) -> Value {
        *self[block].nodes.last().expect("the block is finished")
    }

    pub fn floating(&mut self, op: Op, kind: Kind) -> Value {
        if let Some(&value) = self.constants.get(&(op, kind)) {
            return value;
        }
        let value = self.add(Node::new(op, Some(kind), &[]));
        self.constants.insert((op, kind), value);
        value
    }

    pub fn constant(&mut self, kind: Kind, bits: u64) -> Value {
        let narrow = matches!(kind, Kind::Int | Kind::Float);
        self.floating(Op::Constant(if narrow { bits as u32 as u64 } else { bits }), kind)
    }

    pub fn int(&mut self, value: i32) -> Value {
        self.constant(Kind::Int, value as u64)
    }

    pub fn long(&mut self, value: i64) -> Value {
        self.constant(Kind::Long, value as u64)
    }

    pub fn kind(&self, value: Value) -> Kind {
        self[value].kind.expect("the node has a result")
    }

    pub fn bits(&self, value: Value) -> Option<u64> {
        if let Op::Constant(bits) = self[value].op { Some(bits) } else { None }
    }

    /// The value of an `int` or `long` constant.
    pub fn integer(&self, value: Value) -> Option<i64> {
        match self[value].kind? {
            Kind::Int => self.bits(value).map(|bits| (bits as i32).into()),
            Kind::Long => self.bits(value).map(|bits| bits as i64),
            _ => None,
        }
    }

    /// `value` as a base plus a constant, which may be zero. The addition may wrap.
    pub fn split_offset(&self, value: Value) -> (Value, i64) {
        let node = &self[value];
        let offset = (node.op == Op::Binary(crate::code::Binary::Add)).then(|| self.integer(node.arguments[1]));
        offset.flatten().map_or((value, 0), |offset| (node.arguments[0], offset))
    }

    pub fn dominates(&self, dominator: Block, mut block: Block) -> bool {
        while self[block].depth > self[dominator].depth {
            block = self[block].dominator.expect("only the entry has depth zero");
        }
        block == dominator
    }

    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let deeper = if self[a].depth >= self[b].depth { &mut a } else { &mut b };
            *deeper = self[*deeper].dominator.expect("only the entry has depth zero");
        }
        a
    }

    pub fn set_dominator(&mut self, block: Block, dominator: Block) {
        (self[block].dominator, self[block].depth) = (Some(dominator), self[dominator].depth + 1);
    }

    /// Notes that uses of `old` are to become uses of `new`. See [`Graph::apply_replacements`].
    pub fn replace(&mut self, old: Value, new: Value) {
        self.replacements[old.index()] = new;
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while self.replacements[value.index()] != value {
            value = self.replacements[value.index()];
        }
        value
    }

    pub fn resolve_arguments(&mut self, value: Value) {
        for index in 0..self[value].arguments.len() {
            self[value].arguments[index] = self.resolve(self[value].arguments[index]);
        }
    }

    /// Rewrites every use of a replaced value, and takes the replaced nodes out of their blocks.
    pub fn apply_replacements(&mut self) {
        (0..self.nodes.len() as u32).for_each(|value| self.resolve_arguments(Value(value)));
        let mut states = std::mem::take(&mut self.states);
        for (_, value) in states.iter_mut().flat_map(|state| &mut state.registers) {
            *value = self.resolve(*value);
        }
        self.states = states;
        for block in &mut self.blocks {
            block.phis.retain(|value| self.replacements[value.index()] == *value);
            block.nodes.retain(|value| self.replacements[value.index()] == *value);
        }
    }

    /// A state and its callers, newest first.
    pub fn frames(&self, state: Option<StateId>) -> impl Iterator<Item = &FrameState> {
        std::iter::successors(state.map(|id| self.state(id)), |frame| frame.caller.map(|id| self.state(id)))
    }

    /// Reports the values that a node needs: its arguments and its state, with the fields of removed objects.
    pub fn for_each_use(&self, value: Value, report: &mut impl FnMut(Value)) {
        let node = &self[value];
        let registers = self.frames(node.state).flat_map(|frame| &frame.registers).map(|(_, value)| value);
        for &used in node.arguments.iter().chain(registers) {
            if self[used].op.is_virtual() { self.for_each_use(used, report) } else { report(used) }
        }
    }

    /// A state with `map` applied to its values. What does not change is shared with the original.
    pub fn map_state(&mut self, id: StateId, map: &mut impl FnMut(Value) -> Value) -> StateId {
        let mut state = self.state(id).clone();
        state.caller = state.caller.map(|caller| self.map_state(caller, map));
        state.registers.iter_mut().for_each(|(_, value)| *value = self.map_state_value(*value, map));
        let unchanged = state.caller == self.state(id).caller && state.registers == self.state(id).registers;
        if unchanged { id } else { self.add_state(state) }
    }

    /// Applies `map` to a value in a state, and inside it if it is a removed object.
    pub fn map_state_value(&mut self, value: Value, map: &mut impl FnMut(Value) -> Value) -> Value {
        if !self[value].op.is_virtual() {
            return map(value);
        }
        let mut node = self[value].clone();
        node.arguments.iter_mut().for_each(|field| *field = self.map_state_value(*field, map));
        if node.arguments == self[value].arguments { value } else { self.add(node) }
    }
}
