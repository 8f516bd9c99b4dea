//! The IR as text.

use std::fmt::{self, Debug, Display, Formatter};

use super::{Block, Graph, Id, Op, Order, Space, Value};
use crate::class::{Class, Field, Method};
use crate::classfile::mutf8;

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

impl Display for Block {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "b{}", self.0)
    }
}

impl Debug for Id<Class> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.java_name())
    }
}

impl Debug for Id<Method> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}::{}", self.0.class.java_name(), mutf8::to_string(self.0.name()))
    }
}

impl Debug for Id<Field> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0.class.java_name(), mutf8::to_string(self.0.name()))
    }
}

impl Graph {
    fn operand(&self, value: Value) -> String {
        match (self[value].op, self.integer(value)) {
            (_, Some(integer)) => integer.to_string(),
            _ if value == Value::NULL => "null".into(),
            (Op::Constant(bits), _) => format!("{bits:#x}"),
            (Op::Class(class), _) => format!("{class:?}"),
            (Op::Method(method), _) => format!("{method:?}"),
            (Op::Object(index), _) => format!("object{index}"),
            (Op::Removed { class, .. }, _) => format!("{class:?}{{{}}}", self.operands(&self[value].arguments)),
            (Op::Boxed { .. }, _) => format!("box({})", self.operands(&self[value].arguments)),
            _ => value.to_string(),
        }
    }

    fn operands<'v>(&self, values: impl IntoIterator<Item = &'v Value>) -> String {
        values.into_iter().map(|&value| self.operand(value)).collect::<Vec<_>>().join(", ")
    }

    fn write_node(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let node = &self[value];
        f.write_str("    ")?;
        if let Some(kind) = node.kind {
            write!(f, "{value}: {kind:?}{} = ", if node.vector { "s" } else { "" })?;
        }
        match node.op {
            Op::Load(access) | Op::Store(access) => {
                f.write_str(if node.kind.is_some() { "Load" } else { "Store" })?;
                match access.space {
                    Space::Field(field) => write!(f, "({field:?})")?,
                    Space::Element(element) => write!(f, "({element:?}[])")?,
                    space => write!(f, "({space:?} {:?})", access.basic_type)?,
                }
                if access.order != Order::Plain {
                    write!(f, " {:?}", access.order)?;
                }
            }
            op => write!(f, "{op:?}")?,
        }
        if !node.arguments.is_empty() {
            write!(f, " {}", self.operands(&node.arguments))?;
        }
        for frame in self.frames(node.state) {
            let position = self.position(frame.position);
            let (name, bci) = (mutf8::to_string(position.code.method.name()), position.code.origin(position.pc).bci);
            write!(f, " [{name}@{bci}: {}]", self.operands(frame.registers.iter().map(|(_, value)| value)))?;
        }
        Ok(())
    }
}

impl Display for Graph {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let list = |blocks: &[Block]| blocks.iter().map(|block| format!(" {block}")).collect::<String>();
        for (index, block) in self.blocks.iter().enumerate().filter(|(_, block)| !block.nodes.is_empty()) {
            write!(f, "b{index}: frequency {:.2}, from{}", block.frequency, list(&block.predecessors))?;
            for &value in block.phis.iter().chain(&block.nodes) {
                writeln!(f)?;
                self.write_node(f, value)?;
            }
            writeln!(f, "{}", list(&block.successors))?;
        }
        Ok(())
    }
}
