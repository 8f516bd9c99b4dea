//! Implicit null checks: the first access to an object stands for the test in front of it.
//!
//! Nothing is mapped at the lowest addresses, so that access faults if the reference is null. The handler of the fault
//! finds a site for the instruction, and makes it look as if that had called the slow path: see `code::null_traps`.
//! Only a check that throws out of the frame is made so, since nothing in the frame is then needed. One that has ever
//! failed stays a test.

use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};

use super::Lowering;
use crate::classfile::BasicType;
use crate::code::compiled::Request;
use crate::code::fault::Fault;
use crate::code::{Condition, null_traps};
use crate::jit::ir::{Failure, Node, Op, Order, Value};

/// The code by which the accesses that may fault are found in the machine code.
pub const NULL_TRAP: clif::TrapCode = clif::TrapCode::unwrap_user(2);
/// How many nodes may lie between the check and its access.
const MAX_DISTANCE: usize = 8;

/// Whether a node begins with a plain access to `object` that faults if it is null.
fn faults_on_null(node: &Node, object: Value) -> bool {
    let is_near = match node.op {
        Op::ArrayLength | Op::ClassOf | Op::Unbox(_) => true,
        // A barrier may read the field before the store does.
        Op::Store(access) if access.basic_type == BasicType::Reference => false,
        Op::Load(access) | Op::Store(access) => {
            access.as_field().is_some() && access.order == Order::Plain && (access.offset as usize) < null_traps::REACH
        }
        _ => false,
    };
    is_near && node.arguments[0] == object
}

impl Lowering<'_, '_> {
    /// Lowers a guard as an implicit null check, if it can be one. Tells whether it has.
    pub(super) fn check_implicitly(&mut self, guard: Value) -> bool {
        let (graph, node) = (self.graph, &self.graph[guard]);
        let (condition, position) = (&graph[node.arguments[0]], graph.position(node.position));
        let is_eligible = node.op == Op::Guard(Failure::Raise(Fault::NullPointer))
            && condition.op == Op::Compare(Condition::Ne)
            && condition.arguments[1] == Value::NULL
            && null_traps::are_handled()
            && !position.code.has_thrown(position.pc)
            && self.unzeroed.is_none();
        if !is_eligible {
            return false;
        }
        let object = condition.arguments[0];
        self.null_check = Some((object, self.add_site(guard, Request::NullTrap, &[])));
        // What has no effect and does not touch the object may come before the check.
        let following = graph[node.block].nodes.iter().skip_while(|&&value| value != guard).skip(1).take(MAX_DISTANCE);
        let mut following = following.map(|&value| &graph[value]);
        let next = following.find(|node| !node.op.is_movable() || node.arguments.contains(&object));
        if !next.is_some_and(|next| faults_on_null(next, object)) {
            let address = self.get(object);
            let flags = self.flags_for(object, MemFlagsData::trusted());
            self.b.ins().load(types::I32, flags, address, 0);
        }
        true
    }

    /// The flags for the access to `object` that is emitted next. It takes over a check that waits for it.
    ///
    /// The site's number stays the source location of the instructions that follow, since Cranelift may fold a load into
    /// the one that uses it.
    pub(super) fn flags_for(&mut self, object: Value, usual: MemFlagsData) -> MemFlagsData {
        let Some((_, site)) = self.null_check.take_if(|check| check.0 == object) else { return usual };
        self.b.set_srcloc(clif::SourceLoc::new(site));
        usual.with_trap_code(Some(NULL_TRAP))
    }
}
