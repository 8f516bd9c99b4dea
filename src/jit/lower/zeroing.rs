//! Finds what must be zeroed in a new object: the fields that the stores after its allocation do not write first.
//!
//! Allocation is bound by how many stores the processor retires, and a constructor usually overwrites all the zeros.
//! A field may hold anything until its store if nothing can see it in between: no safepoint, no guard that could leave
//! the code, no load, and no other thread. On a weakly ordered processor the fence that publishes an object comes before
//! those stores, so there every field is zeroed. Padding may hold anything for good.

use std::ops::Range;

use crate::arch::stubs::WEAKLY_ORDERED;
use crate::heap::ShapeKind;
use crate::jit::ir::{Access, Graph, Node, Op, Order, Value};
use crate::jit::vm::Class;

/// How many nodes may lie between the allocation and a store.
const MAX_DISTANCE: usize = 64;

/// The bytes to zero in the object that `allocation` makes, which has `length` elements if it is an array. They are in
/// ascending order. None if that is all of the object.
pub fn unwritten_bytes(graph: &Graph, allocation: Value, class: Class, length: usize) -> Option<Vec<Range<u32>>> {
    let is_plain = class.is_array() || class.shape().kind == ShapeKind::Instance && !class.has_injected_fields();
    let written = if is_plain && !WEAKLY_ORDERED { first_writes(graph, allocation) } else { Vec::new() };
    if written.is_empty() {
        return None;
    }
    let fields = class.contents(length).into_iter().map(|(offset, kind)| offset..offset + kind.size() as u32);
    let mut unwritten: Vec<Range<u32>> = fields.filter(|field| !written.contains(field)).collect();
    unwritten.sort_unstable_by_key(|field| field.start);
    Some(unwritten)
}

/// The bytes of a new object that are written before anything can see them.
fn first_writes(graph: &Graph, object: Value) -> Vec<Range<u32>> {
    let following = graph[graph[object].block].nodes.iter().skip_while(|&&value| value != object).skip(1);
    let mut written = Vec::new();
    for node in following.take(MAX_DISTANCE).map(|&value| &graph[value]) {
        match node.op {
            // Once the object has been stored, a load may give it another name.
            Op::Store(access) if access.order == Order::Plain && node.arguments.last() != Some(&object) => {
                // A store of zero may be left out, because it counts on the zeroing.
                let is_zero = node.arguments.last().and_then(|&stored| graph.bits(stored)) == Some(0);
                let is_initial = node.arguments[0] == object && !is_zero;
                written.extend(is_initial.then(|| bytes_of(graph, node, access)).flatten());
            }
            op if op.is_movable() && !node.arguments.contains(&object) => {}
            _ => break,
        }
    }
    written
}

/// The bytes that a store to a field or an element writes, if they are known.
fn bytes_of(graph: &Graph, store: &Node, access: Access) -> Option<Range<u32>> {
    let size = access.basic_type.size() as u32;
    let index = match access.as_field() {
        Some(_) => 0,
        None if access.is_element() && !store.vector => u16::try_from(graph.integer(store.arguments[1])?).ok()?,
        None => return None,
    };
    let start = access.offset + u32::from(index) * size;
    Some(start..start + size)
}
