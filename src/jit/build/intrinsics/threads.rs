//! The natives of `Thread` and `VirtualThread`, and the clocks.

use super::{Builder, Call, Outcome, Table, out_of_line};
use crate::classfile::VmAnnotations;
use crate::code::{Binary, Kind};
use crate::jit::ir::{Op, Value};
use crate::jit::leaf::Leaf;
use crate::jit::vm::ThreadRoot;

pub fn register(table: &mut Table) {
    let mut thread = table.class("java/lang/Thread");
    thread.add("currentThread", current_thread);
    thread.add("currentCarrierThread", |b, _| Ok(load_root(b, ThreadRoot::CARRIER)));
    thread.add("setCurrentThread", |b, call| b.array_leaf(Leaf::SetCurrentThread, &call.arguments[1..]));
    thread.add("scopedValueCache", |b, _| Ok(load_root(b, ThreadRoot::SCOPED_VALUES)));
    thread.add("setScopedValueCache", |b, call| Ok(b.leaf(Leaf::SetScopedValues, call.arguments)));
    thread.add("holdsLock", |b, call| b.array_leaf(Leaf::HoldsLock, call.arguments));
    thread.add("onSpinWait", |b, _| Ok(b.leaf(Leaf::Pause, &[])));
    thread.add("ensureMaterializedForStackWalk", |_, _| Ok(Value::ZERO));

    table.class("java/lang/ThreadLocal").add("setInitialValue", out_of_line);

    let mut system = table.class("java/lang/System");
    system.add("nanoTime", |b, _| Ok(b.ir.emit(Op::Leaf(Leaf::NanoTime), Kind::Long, &[])));
    system.add("currentTimeMillis", |b, _| Ok(b.ir.emit(Op::Leaf(Leaf::CurrentTimeMillis), Kind::Long, &[])));

    let mut virtual_thread = table.class("java/lang/VirtualThread");
    for event in ["Mount", "Unmount", "HideFrames", "DisableSuspend"] {
        virtual_thread.add(&format!("notifyJvmti{event}"), |_, _| Ok(Value::ZERO));
    }
}

/// A method that changes the current thread is never inlined, so in any other it is a constant.
fn current_thread(b: &mut Builder, _: Call) -> Outcome {
    if b.scopes[0].code.method().annotations().contains(VmAnnotations::CHANGES_CURRENT_THREAD) {
        return Ok(load_root(b, ThreadRoot::CURRENT));
    }
    Ok(b.ir.emit(Op::CurrentThread, Kind::Reference, &[]))
}

/// Loads a root anew each time. A call may have changed it, or may have come back on another carrier.
fn load_root(b: &mut Builder, root: ThreadRoot) -> Value {
    let state = b.ir.emit(Op::ThreadAddress, Kind::Long, &[]);
    let address = b.ir.binary_with(Binary::Add, state, root.0 as i64);
    b.ir.emit(Op::LoadCell, Kind::Reference, &[address])
}
