//! Reads a graph from text.
//!
//! A graph that is written by hand may use any names that begin with `v` and `b`. It may leave out the frequencies, the
//! predecessors of a merge, which are then in the order of the text, and all of memory SSA, which is then built.

use std::fmt::Debug;
use std::iter::Peekable;
use std::str::{FromStr, SplitWhitespace};

use hashbrown::HashMap;

use crate::classfile::BasicType;
use crate::code::compiled::{PositionId, Reason};
use crate::code::fault::Fault;
use crate::code::profile::Speculations;
use crate::code::{Binary, Condition, Function, Kind, Moment, Pc, Register, Unary};
use crate::jit::ir::vector::{Combiner, Sign, Species, VECTOR_KIND, VectorOp};
use crate::jit::ir::{
    Access, Atomic, Block, BlockData, Bound, Callee, Failure, FrameState, Graph, Location, LoopTest, Math, Node, Op,
    Order, Position, Reach, RefType, RuntimeCall, Span, Value, memory,
};
use crate::jit::leaf::Leaf;
use crate::jit::vm::{CallPath, Class, Code, Field, Identity, Method};

/// What the names in a text stand for.
pub trait Symbols<'c> {
    /// The name is as in Java source.
    fn class(&mut self, name: &str) -> Option<Class<'c>>;
    fn code(&mut self, method: Method<'c>) -> Option<Code<'c>>;
    /// The index of an object with this identity. Each call gives another, unless it is a mirror.
    fn object(&mut self, identity: Identity<'c>) -> Option<u32>;
}

type Words<'t> = Peekable<SplitWhitespace<'t>>;

struct Parser<'t, 's, 'c> {
    graph: Graph<'c>,
    symbols: &'s mut dyn Symbols<'c>,
    values: HashMap<&'t str, Value>,
    blocks: HashMap<&'t str, Block>,
    /// The edges in the order of the text.
    edges: Vec<(Block, Block)>,
}

/// The graph in `text`. It fails with the first line that cannot be read, and does not check the graph.
pub fn parse<'c>(text: &str, symbols: &mut dyn Symbols<'c>) -> Result<Graph<'c>, String> {
    let (values, blocks, edges) = Default::default();
    let mut parser = Parser { graph: Graph::default(), symbols, values, blocks, edges };
    let lines = text.lines().filter_map(|line| line.split('#').next()).map(str::trim).filter(|line| !line.is_empty());
    let lines: Vec<&str> = lines.collect();
    // Names may be used before the line that defines them.
    lines.iter().for_each(|line| parser.declare(line));
    let mut block = None;
    for line in lines {
        parser.line(&mut block, line.split_whitespace().peekable()).ok_or_else(|| format!("cannot read `{line}`"))?;
    }
    let Parser { mut graph, edges, .. } = parser;
    if graph.positions.is_empty() || graph.blocks.iter().any(|block| block.nodes.is_empty()) {
        return Err("a graph needs a method, and a terminator in each block".into());
    }
    connect(&mut graph, &edges).ok_or("the edges do not agree with the predecessors and the phis")?;
    if graph.nodes.iter().all(|node| node.memory.is_none()) {
        memory::rebuild(&mut graph);
    }
    Ok(graph)
}

/// Adds the edges. None if they would leave a graph that cannot even be walked.
fn connect(graph: &mut Graph, edges: &[(Block, Block)]) -> Option<()> {
    for &(from, to) in edges {
        (to != Block::ENTRY && !graph[from].successors.contains(&to)).then_some(())?;
        graph[from].successors.push(to);
        if !graph[to].predecessors.contains(&from) {
            graph[to].predecessors.push(from);
        }
    }
    let has_all_inputs =
        |block: &BlockData| block.phis.iter().all(|&phi| graph[phi].arguments.len() == block.predecessors.len());
    let listed: usize = graph.blocks.iter().map(|block| block.predecessors.len()).sum();
    (listed == edges.len() && graph.blocks.iter().all(has_all_inputs)).then_some(())
}

/// `Name(inside)` as its two parts.
fn split_call(word: &str) -> (&str, &str) {
    word.strip_suffix(')').and_then(|word| word.split_once('(')).unwrap_or((word, ""))
}

/// The one of `choices` that is written so.
fn one_of<T: Debug>(word: &str, choices: impl IntoIterator<Item = T>) -> Option<T> {
    choices.into_iter().find(|choice| format!("{choice:?}") == word)
}

fn number<T: FromStr>(word: &str) -> Option<T> {
    word.parse().ok()
}

fn basic_type(word: &str) -> Option<BasicType> {
    one_of(word, BasicType::PRIMITIVES.into_iter().chain([BasicType::Reference]))
}

fn condition(word: &str) -> Option<Condition> {
    use Condition::{Above, AboveEq, Below, BelowEq, Eq, Ge, Gt, Le, Lt, Ne};
    one_of(word, [Eq, Ne, Lt, Ge, Gt, Le, Below, AboveEq, Above, BelowEq])
}

fn binary(word: &str) -> Option<Binary> {
    use Binary::{Add, And, CompareHigh, CompareLow, Div, Mul, Or, Power, Rem, Shl, Shr, Sub, Ushr, Xor};
    one_of(word, [Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Ushr, CompareLow, CompareHigh, Power])
}

fn unary(word: &str) -> Option<Unary> {
    let plain = [Unary::Negate, Unary::ToByte, Unary::ToChar, Unary::ToShort];
    one_of(word, plain.into_iter().chain(Kind::ALL.map(Unary::To)).chain(Function::ALL.map(Unary::Function)))
}

fn math(word: &str) -> Option<Math> {
    use Math::{Abs, BitCount, Ceil, Floor, Fma, LeadingZeros, Max, Min, Rint, Sqrt, TrailingZeros};
    let bits = [Math::ReverseBytes, Math::RotateLeft, Math::MultiplyHigh, Math::Reinterpret];
    let unsigned = [Math::UnsignedMultiplyHigh, Math::DivideUnsigned, Math::RemainderUnsigned];
    let bits = bits.into_iter().chain(unsigned).chain([Math::ReverseBits, Math::CopySign]);
    let bits = bits.chain([Math::AddOverflows, Math::SubtractOverflows, Math::MultiplyOverflows]);
    one_of(
        word,
        [Abs, Min, Max, Sqrt, Floor, Ceil, Rint, Fma, LeadingZeros, TrailingZeros, BitCount].into_iter().chain(bits),
    )
}

fn vector_op(word: &str) -> Option<VectorOp> {
    use VectorOp::{
        Abs, Add, AddPairs, AddSaturated, And, BitCount, Ceil, Div, Floor, Fma, HighHalf, Lookup, LowHalves, MaskBits,
        Max, Min, Mul, MultiplyAddPairs, Narrow, Negate, Or, Pack, Pair, ReverseBytes, Rint, Select, Shl, Shr, Splat,
        Sqrt, Sub, SubSaturated, Ushr, WidenHigh, WidenLow, Xor,
    };
    let arithmetic = [Add, Sub, Mul, Div, And, Or, Xor, Negate, Abs, Sqrt, Floor, Ceil, Rint, Fma, Shl, Shr, Ushr];
    let others =
        [Splat, Pair, BitCount, ReverseBytes, Select, Narrow, MultiplyAddPairs, HighHalf, LowHalves, Lookup, MaskBits];
    let signed = [Min, Max, AddSaturated, SubSaturated, WidenLow, WidenHigh, Pack, AddPairs];
    let signed = signed.into_iter().flat_map(|op| [Sign::Signed, Sign::Unsigned].map(op));
    match split_call(word) {
        ("Insert", index) => number(index).map(VectorOp::Insert),
        ("Extract", index) => number(index).map(VectorOp::Extract),
        ("Compare", how) => condition(how).map(VectorOp::Compare),
        ("Convert", lane) => basic_type(lane).map(VectorOp::Convert),
        ("Reduce", combiner) => one_of(combiner, Combiner::ALL).map(VectorOp::Reduce),
        _ => one_of(word, arithmetic.into_iter().chain(others).chain(signed)),
    }
}

fn order(word: &str) -> Option<Order> {
    one_of(word, [Order::Plain, Order::Ordered, Order::Volatile])
}

fn faults() -> [Fault; 6] {
    [Fault::NullPointer, Fault::DivideByZero, Fault::Index, Fault::Cast, Fault::ArrayStore, Fault::NotOwner]
}

fn reason(word: &str) -> Option<Reason> {
    one_of(word, [Reason::Blameless])
        .or_else(|| bitflags::parser::from_str::<Speculations>(word).ok().map(Reason::Failed))
}

fn loop_test(how: &str, offset: &str) -> Option<LoopTest> {
    Some(LoopTest { condition: condition(how)?, offset: number(offset)? })
}

/// The operations that have nothing in brackets.
fn plain_op<'c>(word: &str) -> Option<Op<'c>> {
    use Op::{
        ArrayLength, Branch, Caught, ClassOf, CurrentThread, ElementClass, Enter, Fits, HasFinalizer, Hold, Index,
        IsArray, IsSubtype, Jump, KeepAlive, LoadCell, LoopEntry, Mirror, MirroredClass, MonitorEnter, MonitorExit,
        NewArray, NonZero, Poll, Return, Select, Storable, Taken, Try, Unreachable,
    };
    let values = [Hold, Index, NonZero, Storable, Select, ArrayLength, ClassOf, ElementClass, Mirror, MirroredClass];
    let tests = [IsArray, HasFinalizer, IsSubtype, Fits, CurrentThread, LoadCell, NewArray, Caught];
    let effects =
        [Taken, MonitorEnter, MonitorExit, Enter, Poll, KeepAlive, LoopEntry, Jump, Branch, Try, Return, Unreachable];
    one_of(word, values.into_iter().chain(tests).chain(effects).chain([Op::ThreadAddress]))
}

impl<'t, 'c> Parser<'t, '_, 'c> {
    fn declare(&mut self, line: &'t str) {
        let name = line.split([' ', ':']).next().unwrap_or_default();
        if name.starts_with('v') {
            self.values.insert(name, self.graph.add(Node::new(Op::Unreachable, None, &[])));
        } else if name.starts_with('b') {
            let block = if self.blocks.is_empty() { Block::ENTRY } else { self.graph.add_block(1.0) };
            self.blocks.insert(name, block);
        }
    }

    fn line(&mut self, block: &mut Option<Block>, mut words: Words<'t>) -> Option<()> {
        if words.next_if_eq(&"method").is_some() {
            let method = self.method(words.next()?)?;
            self.graph.positions = vec![Position { code: self.symbols.code(method)?, pc: Pc(0), caller: None }];
        } else if let Some(label) = words.next_if(|word| word.starts_with('b')) {
            let begun = *block.insert(*self.blocks.get(label.strip_suffix(':')?)?);
            if words.next_if_eq(&"frequency").is_some() {
                self.graph[begun].frequency = number(words.next()?)?;
            }
            if words.next_if_eq(&"from").is_some() {
                self.graph[begun].predecessors =
                    words.by_ref().map(|it| self.blocks.get(it).copied()).collect::<Option<_>>()?;
            }
        } else {
            self.node((*block)?, &mut words)?;
        }
        words.next().is_none().then_some(())
    }

    fn node(&mut self, block: Block, words: &mut Words<'t>) -> Option<()> {
        let mut node = Node { block, ..Node::new(Op::Unreachable, None, &[]) };
        let name = words.next_if(|word| word.starts_with('v'));
        let value = match name {
            Some(name) => *self.values.get(name.trim_end_matches(':'))?,
            None => self.graph.add(node.clone()),
        };
        if name.is_some_and(|name| name.ends_with(':')) {
            let kind = words.next()?;
            node.vector = kind == "Vector";
            node.kind = Some(if node.vector { VECTOR_KIND } else { one_of(kind, Kind::ALL)? });
        }
        words.next_if_eq(&"=");
        node.op = self.op(words.next()?, value)?;
        while let Some(word) = words.next_if(|word| !word.starts_with(['[', 'b', 'a'])) {
            node.arguments.push(self.operand(word.trim_end_matches(','))?);
        }
        if words.next_if_eq(&"after").is_some() {
            node.memory = Some(self.operand(words.next()?)?);
        }
        self.frames(&mut node, words)?;
        for successor in words {
            self.edges.push((block, *self.blocks.get(successor)?));
        }
        // A store has no kind of its own to say that it is a vector's.
        node.vector |=
            matches!(node.op, Op::Store(_)) && node.arguments.last().is_some_and(|&it| self.graph[it].vector);
        match node.op {
            Op::Phi(_) | Op::MemoryPhi(_) => self.graph[block].phis.push(value),
            // Its parts come before it, so it cannot hold itself.
            op if op.is_virtual() => {
                node.arguments.iter().all(|&part| self.graph[part].op.is_floating() || part < value).then_some(())?;
                self.graph.virtuals.push(value);
            }
            _ => self.graph[block].nodes.push(value),
        }
        // A name stands for one node.
        (self.graph[value].op == Op::Unreachable).then_some(())?;
        self.graph[value] = node;
        Some(())
    }

    /// Reads `[place moment r0=v0]` or `at place` for each frame, newest first.
    fn frames(&mut self, node: &mut Node<'c>, words: &mut Words<'t>) -> Option<()> {
        let mut frames = Vec::new();
        while words.next_if_eq(&"at").is_some() {
            frames.push((words.next()?, None));
        }
        while let Some(opening) = words.next_if(|word| word.starts_with('[')) {
            let (mut moment, mut registers) =
                (if frames.is_empty() { Moment::Before } else { Moment::InCall }, Vec::new());
            let mut last = opening;
            while !last.ends_with(']') {
                last = words.next()?;
                let word = last.strip_suffix(']').unwrap_or(last);
                match word.strip_prefix('r').and_then(|rest| rest.split_once('=')) {
                    Some((register, held)) => registers.push((Register(number(register)?), self.operand(held)?)),
                    None => moment = one_of(word, [Moment::InCall, Moment::Throwing])?,
                }
            }
            frames.push((opening[1..].trim_end_matches(']'), Some((moment, registers))));
        }
        let mut caller = None;
        for (place, contents) in frames.into_iter().rev() {
            node.position = self.position(place, caller)?;
            caller = Some(node.position);
            if let Some((moment, registers)) = contents {
                let state = FrameState { position: node.position, moment, registers, caller: node.state };
                node.state = Some(self.graph.add_state(state));
            }
        }
        Some(())
    }

    fn position(&mut self, word: &str, caller: Option<PositionId>) -> Option<PositionId> {
        let (name, pc) = word.rsplit_once('@')?;
        let code = match name {
            "" => self.graph.positions.first()?.code,
            _ => self.method(name).and_then(|method| self.symbols.code(method))?,
        };
        let pc = number(pc).map(Pc).filter(|&pc| pc < code.end())?;
        Some(self.graph.add_position(Position { code, pc, caller }))
    }

    fn operand(&mut self, word: &'t str) -> Option<Value> {
        if let Some(&known) = self.values.get(word) {
            return Some(known);
        }
        let (name, inside) = split_call(word);
        let identity = match (name, inside.split(',').collect::<Vec<_>>().as_slice()) {
            ("null", _) => return Some(Value::NULL),
            ("start", _) => return Some(Value::START),
            ("Class", _) => return self.symbols.class(inside).map(|it| self.graph.floating(Op::Class(it), Kind::Int)),
            ("Method", _) => return self.method(inside).map(|it| self.graph.floating(Op::Method(it), Kind::Int)),
            ("Mirror", _) => Identity::Mirror(self.symbols.class(inside)?),
            ("Object", [_, class]) => Identity::Instance(self.symbols.class(class)?),
            ("Object", [_, class, length]) => Identity::Array(self.symbols.class(class)?, number(length)?),
            _ => return self.constant(word),
        };
        let object = self.graph.floating(Op::Object(self.symbols.object(identity)?, identity), Kind::Reference);
        self.values.insert(word, object);
        Some(object)
    }

    fn constant(&mut self, word: &str) -> Option<Value> {
        let (kind, bits) = match word.split_at_checked(word.len().checked_sub(1)?)? {
            (digits, "L") => (Kind::Long, number::<i64>(digits)? as u64),
            (digits, "F") => (Kind::Float, number::<f32>(digits)?.to_bits().into()),
            (digits, "D") => (Kind::Double, number::<f64>(digits)?.to_bits()),
            _ => (Kind::Int, number::<i32>(word)? as u64),
        };
        Some(self.graph.constant(kind, bits))
    }

    fn method(&mut self, word: &str) -> Option<Method<'c>> {
        let (class, rest) = word.split_once("::")?;
        let (name, descriptor) = rest.split_at(rest.find('(').unwrap_or(rest.len()));
        let is_meant = |it: &Method| it.name() == name.as_bytes() && it.descriptor().starts_with(descriptor.as_bytes());
        self.symbols.class(class)?.methods().find(is_meant)
    }

    fn field(&mut self, word: &str) -> Option<Field<'c>> {
        let (class, name) = word.rsplit_once('.')?;
        self.symbols.class(class)?.fields().find(|field| field.name() == name.as_bytes())
    }

    /// The `valueOf` of a box's class.
    fn factory(&mut self, class: &str) -> Option<Method<'c>> {
        self.symbols.class(class)?.methods().find(|method| method.is_box_factory())
    }

    fn species(&mut self, parts: &[&str]) -> Option<Species<'c>> {
        let ([class, lane, count] | [class, lane, count, "Mask"]) = parts else { return None };
        Species::new(self.symbols.class(class)?, basic_type(lane)?, number(count)?, parts.len() == 4)
    }

    fn ref_type(&mut self, word: &str) -> Option<RefType<'c>> {
        let bound = match word.trim_end_matches('!') {
            "any" | "" => Bound::Any,
            "array" => Bound::Array,
            "bytes" => Bound::Bytes,
            name if name.starts_with('=') => Bound::Exact(self.symbols.class(&name[1..])?),
            name => Bound::of(self.symbols.class(name)?),
        };
        Some(RefType { bound, non_null: word.ends_with('!') })
    }

    fn location(&mut self, word: &str) -> Option<Location<'c>> {
        match word.strip_suffix("[]") {
            Some(element) => basic_type(element).map(Location::Element),
            None => self.field(word).map(Location::Field),
        }
    }

    fn access(&mut self, parts: &[&str]) -> Option<Access<'c>> {
        let (mut access, rest) = match parts {
            ["Raw", reach, stored, rest @ ..] => {
                let reach = one_of(reach, [Reach::Native, Reach::Arrays, Reach::Anything])?;
                (Access::raw(reach, basic_type(stored)?, Order::Plain), rest)
            }
            _ => match self.location(parts.first()?)? {
                Location::Field(field) => (Access::field(field), &parts[1..]),
                Location::Element(element) => (Access::element(element), &parts[1..]),
            },
        };
        for part in rest {
            match part.strip_prefix('+') {
                Some(bytes) => access.offset += u32::from(number::<u16>(bytes)?),
                None => access.order = order(part)?,
            }
        }
        Some(access)
    }

    fn op(&mut self, word: &str, value: Value) -> Option<Op<'c>> {
        let (name, inside) = split_call(word);
        let parts: Vec<&str> = inside.split(',').collect();
        Some(match (name, &parts[..]) {
            ("Parameter", _) => Op::Parameter(number(inside)?),
            ("LoopInput", _) => Op::LoopInput(Register(number(inside)?)),
            ("Phi", _) => Op::Phi(self.ref_type(inside)?),
            ("MemoryPhi", _) => Op::MemoryPhi(self.location(inside)?),
            ("Verified", _) => Op::Verified(self.ref_type(inside)?),
            ("Cast", _) => Op::Cast(self.ref_type(inside)?),
            ("Is", _) => Op::Is(self.ref_type(inside)?),
            ("Holds", _) => Op::Holds(condition(inside)?),
            ("Compare", _) => Op::Compare(condition(inside)?),
            ("Counts", [how, offset]) => Op::Counts(loop_test(how, offset)?),
            ("Spans", [how, lead, check, scale, offset]) => {
                let span = Span { condition: condition(check)?, scale: number(scale)?, offset: number(offset)? };
                Op::Spans(loop_test(how, lead)?, span)
            }
            ("Lanes", _) => Op::Lanes(number(inside)?),
            ("DrawnIn", _) => Op::DrawnIn(number(inside)?),
            ("Binary", _) => Op::Binary(binary(inside)?),
            ("Unary", _) => Op::Unary(unary(inside)?),
            ("Math", _) => Op::Math(math(inside)?),
            ("Vector", [op, lane]) => Op::Vector(vector_op(op)?, basic_type(lane)?),
            ("VectorBox", _) => Op::VectorBox(self.species(&parts)?),
            ("VectorPart", [species @ .., index]) => Op::VectorPart(self.species(species)?, number(index)?),
            ("VirtualMethod", _) => Op::VirtualMethod(self.method(inside)?),
            ("Load", _) => Op::Load(self.access(&parts)?),
            ("Store", _) => Op::Store(self.access(&parts)?),
            ("Atomic", [atomic, stored]) => Op::Atomic(
                one_of(atomic, [Atomic::CompareExchange, Atomic::Exchange, Atomic::Add])?,
                basic_type(stored)?,
            ),
            ("Fence", _) => Op::Fence(order(inside)?),
            ("New", _) => Op::New(self.symbols.class(inside)?),
            ("NewException", [fault, class]) => Op::NewException(one_of(fault, faults())?, self.symbols.class(class)?),
            ("Checkpoint", _) => Op::Checkpoint,
            ("Sample", _) => Op::Sample(CallPath::ROOT, self.method(inside)?),
            ("Box", _) => Op::Box(self.factory(inside)?),
            ("Unbox", _) => Op::Unbox(self.field(inside)?),
            ("Call", _) => Op::Call(Callee::Method),
            ("CallInterface", _) => Op::Call(Callee::Interface(self.method(inside)?)),
            ("Runtime", _) => {
                let calls = [RuntimeCall::Perform, RuntimeCall::Link, RuntimeCall::Throw];
                Op::Runtime(one_of(inside, calls.into_iter().chain(faults().map(RuntimeCall::Raise)))?)
            }
            ("Leaf", _) => Op::Leaf(one_of(inside, Leaf::ALL.iter().copied())?),
            ("Guard", _) => Op::Guard(match split_call(inside) {
                ("Deoptimize", why) => Failure::Deoptimize(reason(why)?),
                _ => one_of(inside, faults().map(Failure::Raise).into_iter().chain([Failure::Trap]))?,
            }),
            ("Deoptimize", _) => Op::Deoptimize(reason(inside)?),
            ("Virtual", [class, locks]) => {
                Op::Virtual { class: self.symbols.class(class)?, id: value.0, locks: number(locks)? }
            }
            ("VirtualBox", _) => Op::VirtualBox { factory: self.factory(inside)?, id: value.0 },
            ("VirtualVector", _) => Op::VirtualVector(self.species(&parts)?),
            ("VirtualReduce", _) => Op::VirtualReduce(one_of(inside, Combiner::ALL)?),
            ("Switch", _) => {
                let case = |part: &&str| part.split_once(':').and_then(|(key, way)| Some((number(key)?, number(way)?)));
                self.graph
                    .switches
                    .push(parts.iter().filter(|part| !part.is_empty()).map(case).collect::<Option<_>>()?);
                Op::Switch(self.graph.switches.len() as u32 - 1)
            }
            _ => plain_op(word)?,
        })
    }
}
