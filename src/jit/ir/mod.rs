//! The compiler's SSA form: basic blocks of nodes, with guards that leave the block sideways.
//!
//! The graph records why each node is safe, so that no pass has to guess. `docs/compiler.md` has the rules with
//! examples.
//!
//! - An access takes a *refinement* of its base, such as `Cast` or `Index`, and a refinement takes the *proofs* that
//!   its claim rests on: guards, branches that were taken, and what the verifier has shown.
//! - A load also takes the last write to its location. So a load or a pure node may stand wherever its inputs dominate
//!   it. Proofs and all other nodes stay where they are.
//! - Each safepoint has the state in which the interpreter would go on. No pass needs to know about invalidation.
//! - Constants float: they belong to no block, and are made again at each use.
//! - A block's phis have one argument for each predecessor, in order. Its last node is its terminator.
//! - A block with several successors is the only predecessor of each.
//! - A reference is an address, which a safepoint may change; lowering alone deals with that.
#![forbid(unsafe_code)]

mod cfg;
mod check;
mod facts;
pub mod memory;
mod op;
mod prover;
mod states;
pub mod text;
mod types;
pub mod vector;

use hashbrown::HashMap;
use smallvec::SmallVec;

pub use self::cfg::{Cfg, Loop};
pub use self::facts::{Facts, Proof};
pub use self::op::{
    Access, Atomic, Callee, Failure, Location, LoopTest, Math, Op, Order, Reach, RuntimeCall, Space, Span,
};
pub use self::prover::{Prover, Range, type_range};
pub use self::states::{FrameState, Position, Rewriter, StateId};
pub use self::types::{Bound, RefType};
use crate::code::compiled::PositionId;
use crate::code::{Binary, Kind};
use crate::jit::vm::{CallPath, Class, Dispatch, Identity, Method};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(pub u32);

impl Value {
    /// The `int` zero. It also stands for a node without a result that was not needed.
    pub const ZERO: Value = Value(0);
    pub const ONE: Value = Value(1);
    pub const NULL: Value = Value(2);
    /// Memory as it is when the code is entered.
    pub const START: Value = Value(3);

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
pub struct Node<'c> {
    pub op: Op<'c>,
    pub kind: Option<Kind>,
    /// Whether the result, or the stored value, is a [vector].
    pub vector: bool,
    pub arguments: Arguments,
    /// The last node that may have written to this one's location, if it has one.
    pub memory: Option<Value>,
    /// Where the interpreter goes on if the code deoptimises at this node.
    pub state: Option<StateId>,
    pub position: PositionId,
    pub block: Block,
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
    /// A farther dominator, chosen so that any other is reached in a logarithmic number of steps.
    shortcut: Option<Block>,
}

/// A call for which the builder has found no method to inline.
#[derive(Clone, Copy)]
pub struct IndirectCall<'c> {
    pub path: CallPath,
    /// The receiver's class. The passes may have replaced it by a constant.
    pub class: Value,
    pub dispatch: Dispatch,
    pub resolved: Method<'c>,
}

pub struct Graph<'c> {
    pub nodes: Vec<Node<'c>>,
    pub blocks: Vec<BlockData>,
    pub states: Vec<FrameState>,
    pub positions: Vec<Position<'c>>,
    /// For each `Switch`, its keys with the index of their successor. The last successor is the default.
    pub switches: Vec<Vec<(i32, u32)>>,
    pub indirect_calls: Vec<IndirectCall<'c>>,
    /// False once the proofs and refinements have been taken out for lowering. Nothing is moved after that.
    pub has_proofs: bool,
    /// Whether the builder has left out something that full effort would have inlined.
    pub is_draft: bool,
    /// The size of the graph beyond its nodes: the values in states, the inputs of phis, and the entries of memory SSA.
    weight: usize,
    /// What each value was replaced by, or itself.
    replacements: Vec<Value>,
    has_replacements: bool,
    /// The virtual nodes, which are in no block.
    virtuals: Vec<Value>,
    constants: HashMap<(Op<'c>, Kind), Value>,
}

impl<'c> std::ops::Index<Value> for Graph<'c> {
    type Output = Node<'c>;

    fn index(&self, value: Value) -> &Node<'c> {
        &self.nodes[value.index()]
    }
}

impl<'c> std::ops::IndexMut<Value> for Graph<'c> {
    fn index_mut(&mut self, value: Value) -> &mut Node<'c> {
        &mut self.nodes[value.index()]
    }
}

impl std::ops::Index<Block> for Graph<'_> {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block.index()]
    }
}

impl std::ops::IndexMut<Block> for Graph<'_> {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block.index()]
    }
}

impl<'c> Node<'c> {
    pub fn new(op: Op<'c>, kind: Option<Kind>, arguments: &[Value]) -> Node<'c> {
        let (position, block) = (PositionId(0), Block::ENTRY);
        Node { op, kind, vector: false, arguments: arguments.into(), memory: None, state: None, position, block }
    }
}

impl<'c> Default for Graph<'c> {
    fn default() -> Graph<'c> {
        let mut graph = Graph {
            nodes: Vec::with_capacity(256),
            blocks: vec![BlockData { frequency: 1.0, ..BlockData::default() }],
            states: Vec::new(),
            positions: Vec::new(),
            switches: Vec::new(),
            indirect_calls: Vec::new(),
            has_proofs: true,
            is_draft: false,
            weight: 0,
            replacements: Vec::with_capacity(256),
            has_replacements: false,
            virtuals: Vec::new(),
            constants: HashMap::new(),
        };
        for (kind, bits) in [(Kind::Int, 0), (Kind::Int, 1), (Kind::Reference, 0)] {
            graph.constant(kind, bits);
        }
        graph.add(Node::new(Op::Start, None, &[]));
        graph
    }
}

impl<'c> Graph<'c> {
    /// A measure of the time and memory that the graph has taken, and that lowering it will take.
    pub fn size(&self) -> usize {
        self.nodes.len() + self.weight
    }

    /// The phis and nodes that are in some block.
    pub fn placed(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.phis.iter().chain(&block.nodes)).copied()
    }

    /// Adds a node, but not to any block.
    pub fn add(&mut self, node: Node<'c>) -> Value {
        let value = Value(self.nodes.len() as u32);
        self.virtuals.extend(node.op.is_virtual().then_some(value));
        self.nodes.push(node);
        self.replacements.push(value);
        value
    }

    pub fn append(&mut self, block: Block, node: Node<'c>) -> Value {
        let value = self.add(Node { block, ..node });
        self[block].nodes.push(value);
        value
    }

    /// Adds a node to the end of a block, in front of its terminator if it has one.
    pub fn insert(&mut self, block: Block, node: Node<'c>) -> Value {
        let value = self.add(node);
        self.move_to_end(value, block);
        value
    }

    /// Puts a node where [`Graph::insert`] would. The caller takes it out of the list that it was in.
    pub fn move_to_end(&mut self, value: Value, block: Block) {
        let is_finished = self[block].nodes.last().is_some_and(|&last| self[last].op.is_terminator());
        let place = self[block].nodes.len() - usize::from(is_finished);
        self[block].nodes.insert(place, value);
        self[value].block = block;
    }

    pub fn add_phi(&mut self, block: Block, kind: Kind, arguments: &[Value]) -> Value {
        self.add_merging(block, Node::new(Op::Phi(RefType::ANY), Some(kind), arguments))
    }

    /// Adds any sort of phi.
    pub fn add_merging(&mut self, block: Block, node: Node<'c>) -> Value {
        self.weight += node.arguments.len();
        let vector = node.vector || node.arguments.iter().any(|&input| self[input].vector);
        let phi = self.add(Node { block, vector, ..node });
        self[block].phis.push(phi);
        phi
    }

    /// Gives a phi its input for the newest edge into its block.
    pub fn add_phi_input(&mut self, phi: Value, input: Value) {
        self.weight += 1;
        self[phi].vector |= self[input].vector;
        self[phi].arguments.push(input);
    }

    /// Removes from a block the nodes for which `picks` is true.
    pub fn remove_nodes(&mut self, block: Block, picks: impl Fn(&Node<'c>) -> bool) {
        self.blocks[block.index()].nodes.retain(|value| !picks(&self.nodes[value.index()]));
    }

    pub fn add_block(&mut self, frequency: f32) -> Block {
        self.blocks.push(BlockData { frequency, ..BlockData::default() });
        Block(self.blocks.len() as u32 - 1)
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

    pub fn floating(&mut self, op: Op<'c>, kind: Kind) -> Value {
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
        let offset = (node.op == Op::Binary(Binary::Add)).then(|| self.integer(node.arguments[1]));
        offset.flatten().map_or((value, 0), |offset| (node.arguments[0], offset))
    }

    /// The value that `value` refines, or `value` itself.
    pub fn original(&self, mut value: Value) -> Value {
        while self[value].op.is_refinement() {
            value = self[value].arguments[0];
        }
        value
    }

    pub fn as_class(&self, value: Value) -> Option<Class<'c>> {
        if let Op::Class(class) = self[value].op { Some(class) } else { None }
    }

    /// The index and identity of an object constant.
    pub fn as_object(&self, value: Value) -> Option<(u32, Identity<'c>)> {
        if let Op::Object(index, identity) = self[value].op { Some((index, identity)) } else { None }
    }

    /// The type that a reference has by its definition, and so wherever it is used.
    pub fn type_of(&self, value: Value) -> RefType<'c> {
        let exactly = |class| RefType::non_null(Bound::Exact(class));
        match self[value].op {
            Op::Cast(known) | Op::Phi(known) => known,
            Op::New(class) | Op::NewException(_, class) => exactly(class),
            Op::NewArray => self.as_class(self[value].arguments[0]).map_or(RefType::non_null(Bound::Array), exactly),
            Op::Box(factory) => exactly(factory.class()),
            Op::VectorBox(species) => species.ref_type(),
            Op::Object(_, identity) => exactly(identity.class()),
            Op::Mirror => exactly(Class::of_mirrors()),
            Op::Caught | Op::CurrentThread => RefType::NON_NULL,
            _ => RefType::ANY,
        }
    }

    pub fn dominates(&self, dominator: Block, mut block: Block) -> bool {
        let depth = self[dominator].depth;
        while self[block].depth > depth {
            let shortcut = self[block].shortcut.filter(|&far| self[far].depth >= depth);
            block = shortcut.or(self[block].dominator).expect("only the entry has depth zero");
        }
        block == dominator
    }

    pub fn common_dominator(&self, mut first: Block, second: Block) -> Block {
        while !self.dominates(first, second) {
            first = self[first].dominator.expect("the entry dominates every block");
        }
        first
    }

    pub fn set_dominator(&mut self, block: Block, dominator: Block) {
        // Two shortcuts of the same length make one of twice that length, as the digits of a skew binary number do.
        let near = self[dominator].shortcut.unwrap_or(dominator);
        let far = self[near].shortcut.unwrap_or(near);
        let are_level = self[dominator].depth - self[near].depth == self[near].depth - self[far].depth;
        self[block].shortcut = Some(if are_level { far } else { dominator });
        (self[block].dominator, self[block].depth) = (Some(dominator), self[dominator].depth + 1);
    }

    /// Notes that uses of `old` are to become uses of `new`. See [`Graph::apply_replacements`].
    pub fn replace(&mut self, old: Value, new: Value) {
        self.replacements[old.index()] = new;
        self.has_replacements = true;
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while self.replacements[value.index()] != value {
            value = self.replacements[value.index()];
        }
        value
    }

    pub fn resolve_arguments(&mut self, value: Value) {
        let node = &mut self.nodes[value.index()];
        for input in node.arguments.iter_mut().chain(&mut node.memory) {
            while self.replacements[input.index()] != *input {
                *input = self.replacements[input.index()];
            }
        }
    }

    /// Rewrites every use of a replaced value, and takes the replaced nodes out of their blocks.
    pub fn apply_replacements(&mut self) {
        if !std::mem::take(&mut self.has_replacements) {
            return;
        }
        for block in &mut self.blocks {
            block.phis.retain(|value| self.replacements[value.index()] == *value);
            block.nodes.retain(|value| self.replacements[value.index()] == *value);
        }
        for value in self.placed().chain(self.virtuals.iter().copied()).collect::<Vec<_>>() {
            self.resolve_arguments(value);
        }
        let mut states = std::mem::take(&mut self.states);
        for (_, value) in states.iter_mut().flat_map(|state| &mut state.registers) {
            *value = self.resolve(*value);
        }
        self.states = states;
    }
}
