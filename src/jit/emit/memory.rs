//! Removes loads of what has just been loaded or stored.

use super::Emitter;
use crate::classfile::BasicType;
use crate::code::Unary;
use crate::jit::ir::{Access, Block, Op, Order, Space, Value};

/// How many locations are remembered at a time.
const CAPACITY: usize = 48;

#[derive(Clone, Copy, PartialEq)]
pub struct Known {
    space: Space,
    base: Value,
    index: Value,
    value: Value,
}

fn location(access: Access, arguments: &[Value]) -> Option<(Value, Value)> {
    let index = match access.space {
        Space::Field(_) => Value::ZERO,
        Space::Element(_) => arguments[1],
        Space::Metadata | Space::Raw => return None,
    };
    Some((arguments[0], index))
}

impl Emitter<'_, '_> {
    pub(super) fn merge_memory(&mut self, from: &[Block]) {
        self.memory.resize_with(self.graph.blocks.len(), Vec::new);
        let mut common = from.first().map(|first| self.memory[first.index()].clone()).unwrap_or_default();
        for other in from.iter().skip(1) {
            common.retain(|known| self.memory[other.index()].contains(known));
        }
        self.memory[self.block.index()] = common;
    }

    /// Forgets what is known of the spaces that `written` picks.
    pub fn forget(&mut self, written: impl Fn(Space) -> bool) {
        self.memory[self.block.index()].retain(|known| !written(known.space));
    }

    pub(super) fn known_load(&mut self, access: Access, arguments: &[Value]) -> Option<Value> {
        let (base, index) = location(access, arguments).filter(|_| access.order == Order::Plain)?;
        let same = |known: &&Known| (known.base, known.index, known.space) == (base, index, access.space);
        let value = self.memory[self.block.index()].iter().find(same)?.value;
        Some(self.narrow(value, access.basic_type))
    }

    /// What a load gives after `value` has been stored as `basic_type`.
    pub fn narrow(&mut self, value: Value, basic_type: BasicType) -> Value {
        basic_type.narrowing().map_or(value, |op| self.unary(op, value))
    }

    pub(super) fn update_memory(&mut self, value: Value) {
        let node = &self.graph[value];
        let mut memory = std::mem::take(&mut self.memory[self.block.index()]);
        let accessed = match node.op {
            Op::Load(access) | Op::Store(access) if !node.vector && access.order == Order::Plain => {
                location(access, &node.arguments).map(|(base, index)| (access.space, base, index))
            }
            _ => None,
        };
        if let Some((space, base, index)) = accessed {
            let is_store = node.kind.is_none();
            let (start, offset) = self.graph.split_offset(index);
            let is_elsewhere = |other: Value| {
                let (other_start, other_offset) = self.graph.split_offset(other);
                let both_constant = self.graph.bits(other).is_some() && self.graph.bits(index).is_some();
                other != index && (both_constant || (other_start == start && other_offset != offset))
            };
            if is_store {
                memory.retain(|old| old.space != space || is_elsewhere(old.index) || self.are_distinct(old.base, base));
            }
            if memory.len() == CAPACITY {
                memory.remove(0);
            }
            let value = if is_store { node.arguments[node.arguments.len() - 1] } else { value };
            memory.push(Known { space, base, index, value });
        } else {
            memory.retain(|known| !node.op.writes(known.space));
        }
        self.memory[self.block.index()] = memory;
    }
}

impl BasicType {
    /// The operation that cuts an `int` down to what a field of this type holds.
    pub fn narrowing(self) -> Option<Unary> {
        match self {
            BasicType::Boolean | BasicType::Byte => Some(Unary::ToByte),
            BasicType::Char => Some(Unary::ToChar),
            BasicType::Short => Some(Unary::ToShort),
            _ => None,
        }
    }
}
