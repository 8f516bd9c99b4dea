//! Finds the loads whose results are of most use as they were stored.
//!
//! A reference that is only tested for null or stored again need not be decoded, and a byte that is only masked need not be
//! extended with its sign. Any other use, such as that of a frame state, widens the value for itself.

use super::homes::Homes;
use crate::classfile::BasicType;
use crate::code::Binary;
use crate::jit::ir::{Graph, Node, Op, Order, Value};

/// Whether `user` takes the operand at `position` as it was stored.
fn takes_stored(graph: &Graph, user: &Node, position: usize) -> bool {
    match user.op {
        Op::Compare(_) => user.arguments[1] == Value::NULL,
        Op::Store(access) => access.basic_type == BasicType::Reference && position == user.arguments.len() - 1,
        Op::Binary(Binary::And) => graph.integer(user.arguments[1]) == Some(0xff),
        _ => false,
    }
}

/// For each node, whether it is such a load.
pub fn find(graph: &Graph, homes: &Homes) -> Vec<bool> {
    let mut unwidened = vec![false; graph.nodes.len()];
    for value in graph.placed() {
        let Op::Load(access) = graph[value].op else { continue };
        let has_stored_form = match access.basic_type {
            BasicType::Byte => !graph[value].vector && homes.home(value).is_none(),
            // The collector finds only addresses in a frame.
            BasicType::Reference => !access.may_be_weak() && !homes.is_live_at_safepoint(value),
            _ => false,
        };
        unwidened[value.index()] = has_stored_form && access.order == Order::Plain;
    }
    for user in graph.placed().map(|value| &graph[value]) {
        for (position, operand) in user.arguments.iter().enumerate() {
            if unwidened[operand.index()] && !takes_stored(graph, user, position) {
                unwidened[operand.index()] = false;
            }
        }
    }
    unwidened
}
