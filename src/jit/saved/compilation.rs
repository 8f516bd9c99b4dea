//! One saved compilation: the classes that it names, the facts that it rests on, and its machine code.

use hashbrown::HashSet;

use super::encoding::{ClassName, Encoded, Reader, Writer, fields, variants};
use crate::arch::fixup::Fixup;
use crate::class::{self, Class};
use crate::classfile::{BasicType, PoolIndex};
use crate::code::compiled::{
    Exit, ExitFrame, ExitObject, ExitReason, Position, PositionId, Request, Site, Slot, Source,
};
use crate::code::fault::Fault;
use crate::code::profile::Surprises;
use crate::code::{Kind, Moment, Pc, Register};
use crate::heap::FieldOffset;
use crate::jit::constants::{Constants, Fact, Identity, Linked};
use crate::jit::leaf::Leaf;
use crate::jit::lower::{MachineCode, Relocation, Symbol, Tables};
use crate::thread::Thread;

pub fn encode(constants: &Constants<'_>, code: &MachineCode) -> Vec<u8> {
    let (mut body, mut seen, mut facts) = (Writer::default(), HashSet::new(), constants.facts.take());
    facts.retain(|&fact| seen.insert(fact));
    body.list(&facts);
    body.list(&constants.inlined);
    code.write(&mut body);
    body.slice(&code.bytes);

    let (mut head, fingerprints) = (Writer::default(), class::fingerprints());
    head.list(&body.classes.iter().map(|class| ClassName::of(class, &fingerprints)).collect::<Vec<_>>());
    [head.bytes, body.bytes].concat()
}

/// Each gets a handle in the caller's scope if it could be unloaded.
fn find_classes(thread: &mut Thread, names: &[ClassName]) -> Option<Vec<&'static Class>> {
    let fingerprints = class::fingerprints();
    let mut classes: Vec<_> = names.iter().map(|name| fingerprints.find(name.element)).collect::<Option<_>>()?;
    drop(fingerprints);
    classes.iter().filter(|class| class.shape.unloadable).for_each(|class| _ = thread.root(class.mirror(thread)));
    for (class, name) in classes.iter_mut().zip(names) {
        for _ in 0..name.dimensions {
            *class = class.array_class(thread).map_err(|thrown| thread.catch(thrown)).ok()?;
        }
    }
    Some(classes)
}

/// The code, if it is right for this run as it is now. `constants` are then as they were when it was compiled.
pub fn decode(constants: &mut Constants<'_>, bytes: &[u8]) -> Option<MachineCode> {
    let mut from = Reader::new(bytes);
    from.classes = find_classes(constants.thread, &from.get::<Vec<ClassName>>()?)?;
    for _ in 0..from.number()? {
        constants.holds(from.get()?).then_some(())?;
    }
    constants.inlined = from.get()?;
    let code = from.get()?;
    Some(MachineCode { bytes: from.slice()?.to_vec(), ..code })
}

fields! {
    MachineCode { relocations, objects, frame_size, slots_below_frame, tables, nodes; MachineCode::default() }
    Relocation { offset, fixup, symbol, bias }
    Tables { sites, positions, reference_slots, exits, numbers; Tables::default() }
    Site { offset, landing, position, references, request }
    Position { code, pc, caller }
    Exit { reason, culprit, frames, objects, exception }
    ExitFrame { position, moment, registers }
    FieldOffset { 0 } Pc { 0 } PoolIndex { 0 } PositionId { 0 } Register { 0 } Slot { 0 }
}

variants! {
    Fact {
        Link(code, pc, linked), Catch(code, index, class), Mirror(class, object), Object(object, identity),
        Number(holder, offset, basic_type, bits), Reference(holder, offset, object), Member(object, method),
        Initialized(class), NoOverride(method)
    }
    Linked {
        Field(field), Class(class), Object(object), Number(bits), Direct(method), Virtual(method), Interface(method),
        Adapter(method, appendix)
    }
    Identity { Instance(class), Array(class, length), Mirror(class) }
    Symbol { SlowPath, InterpreterEntry, Invalid, Leaf(leaf), Class(class), Method(method), Cell(index) }
    Fixup { Absolute, Distance, Branch, Page, WithinPage }
    Request {
        Call, Enter, Poll, New { class, quiet }, NewArray { quiet }, MonitorEnter, Raise(fault), Throw, Perform, Link,
        Exit(index)
    }
    Source { Slot(slot, kind), Number(index), Zero, Cell(index), Object(index) }
    ExitObject { Removed { class, length, fields, locks }, Boxed { factory, number } }
    ExitReason { Surprise(surprises), Invalidated, Blameless }
    Fault { NullPointer, DivideByZero, Index, Cast, ArrayStore, NotOwner }
    Moment { InCall, Before, Throwing }
    Kind { Int, Long, Float, Double, Reference }
    BasicType { Boolean, Byte, Char, Short, Int, Long, Float, Double, Reference, Void }
}

impl Encoded for Surprises {
    fn write(&self, out: &mut Writer) {
        self.bits().write(out);
    }

    fn read(from: &mut Reader<'_>) -> Option<Surprises> {
        Surprises::from_bits(from.get()?)
    }
}

impl Encoded for Leaf {
    fn write(&self, out: &mut Writer) {
        (*self as usize).write(out);
    }

    fn read(from: &mut Reader<'_>) -> Option<Leaf> {
        Leaf::ALL.get(from.get::<usize>()?).copied()
    }
}
