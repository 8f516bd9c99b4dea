//! One saved compilation: the classes that it names, the facts that it rests on, and its machine code.

use hashbrown::HashSet;

use super::encoding::{ClassName, Encoded, Reader, Writer, fields, variants};
use crate::arch::features::Features;
use crate::arch::fixup::Fixup;
use crate::class::{self, Class};
use crate::classfile::{BasicType, PoolIndex};
use crate::code::compiled::{
    CallPath, FrameId, PathReceiver, Position, PositionId, Reason, Request, Site, Slot, Source, Tables, VirtualFrame,
    VirtualObject,
};
use crate::code::fault::Fault;
use crate::code::profile::Speculations;
use crate::code::{Kind, Moment, Pc, Register, null_traps};
use crate::heap::FieldOffset;
use crate::jit::leaf::Leaf;
use crate::jit::lower::{MachineCode, Relocation, Symbol};
use crate::jit::vm::{self, Dispatch, Fact, Identity, Linked, SpeculationLevel, Vm};
use crate::thread::Thread;

/// Why saved code cannot be installed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mismatch {
    Processor,
    Class,
    Fact,
    Agent,
}

impl Mismatch {
    /// Continues the word "compilations".
    pub fn explanation(self) -> &'static str {
        match self {
            Mismatch::Processor => "that need features which this processor lacks",
            Mismatch::Class => "that name a class which has changed or was not loaded",
            Mismatch::Fact => "that rest on a link or value which differs or was not there",
            Mismatch::Agent => "that name a class which an agent has redefined",
        }
    }
}

/// Whether an agent has changed nothing that code with these classes rests on. A fingerprint is that of the file with
/// which its class was loaded, and code may do the work of a few of the JDK's methods without naming them.
fn is_spared_by_agents(vm: &Vm, classes: &[&Class]) -> bool {
    vm.substitution_epoch == 0 && !vm.calls_object_constructor() && !classes.iter().any(|class| class.is_redefined())
}

/// The boot loader also has classes of the program's, from `-Xbootclasspath/a` or an agent.
fn is_of_program(class: vm::Class) -> bool {
    const JDK_PACKAGES: [&str; 5] = ["java/", "javax/", "jdk/", "sun/", "com/sun/"];
    let is_in_jdk_package = JDK_PACKAGES.iter().any(|package| class.name().starts_with(package.as_bytes()));
    !(class.is_of_jdk() && is_in_jdk_package)
}

/// Whether the code has folded what could be a secret of this run: an array's element or a large number that it found by
/// way of the program's static fields, which may have been filled from the environment.
fn may_hold_secret(facts: &[Fact]) -> bool {
    let (mut of_program, mut arrays) = (HashSet::new(), HashSet::new());
    for &fact in facts {
        match fact {
            Fact::Mirror(class, object) | Fact::Object(object, Identity::Mirror(class)) if is_of_program(class) => {
                of_program.insert(object);
            }
            Fact::Object(object, Identity::Array(..)) => _ = arrays.insert(object),
            Fact::Reference(holder, _, Some(object)) if of_program.contains(&holder) => _ = of_program.insert(object),
            Fact::Number(holder, _, basic_type, bits) if of_program.contains(&holder) => {
                let value = if basic_type.size() == size_of::<u64>() { bits as i64 } else { i64::from(bits as i32) };
                if arrays.contains(&holder) || value.unsigned_abs() > 1 << u16::BITS {
                    return true;
                }
            }
            _ => {}
        }
    }
    false
}

/// `None` if the code is right only after what an agent has done in this run, or must not be written to a file.
pub fn encode(vm: &Vm, code: &MachineCode) -> Option<Vec<u8>> {
    if may_hold_secret(vm.facts()) {
        return None;
    }
    let (mut body, mut seen, mut facts) = (Writer::default(), HashSet::new(), vm.facts().to_vec());
    facts.retain(|&fact| seen.insert(fact));
    body.list(&facts);
    body.list(&vm.inlined());
    code.write(&mut body);
    body.slice(&code.bytes);
    is_spared_by_agents(vm, &body.classes).then_some(())?;

    let (mut head, mut fingerprints) = (Writer::default(), class::fingerprints());
    code.features.0.write(&mut head);
    head.list(&body.classes.iter().map(|class| ClassName::of(class, &mut fingerprints)).collect::<Vec<_>>());
    Some([head.bytes, body.bytes].concat())
}

fn find_classes<'c>(thread: &mut Thread<'c>, names: &[ClassName]) -> Option<Vec<&'c Class>> {
    let fingerprints = class::fingerprints();
    let mut classes: Vec<_> =
        names.iter().map(|name| Some(fingerprints.find(name.element)?.held(thread))).collect::<Option<_>>()?;
    drop(fingerprints);
    for (class, name) in classes.iter_mut().zip(names) {
        for _ in 0..name.dimensions {
            *class = class.array_class(thread).map_err(|thrown| thread.catch(thrown)).ok()?;
        }
    }
    Some(classes)
}

/// The code, if it is right for this run as it is now, and the answers that it was compiled from.
pub fn decode<'c>(mut thread: Thread<'c>, bytes: &[u8]) -> Result<(MachineCode<'c>, Vm<'c>), Mismatch> {
    let mut from = Reader::new(bytes);
    from.get().filter(|&needed| Features(needed).are_present()).ok_or(Mismatch::Processor)?;
    let names: Option<Vec<ClassName>> = from.get();
    from.classes = names.and_then(|names| find_classes(&mut thread, &names)).ok_or(Mismatch::Class)?;
    let mut vm = Vm::new(thread, SpeculationLevel::None);
    is_spared_by_agents(&vm, &from.classes).then_some(()).ok_or(Mismatch::Agent)?;
    let code = check_facts_and_read(&mut vm, &mut from).ok_or(Mismatch::Fact)?;
    // Another thread may have redefined a class while the facts were checked.
    if is_spared_by_agents(&vm, &from.classes) { Ok((code, vm)) } else { Err(Mismatch::Agent) }
}

fn check_facts_and_read<'c>(vm: &mut Vm<'c>, from: &mut Reader<'_, 'c>) -> Option<MachineCode<'c>> {
    for _ in 0..from.number()? {
        vm.holds(from.get()?).then_some(())?;
    }
    vm.restore_inlined(&from.get::<Vec<_>>()?);
    let code: MachineCode = from.get()?;
    // Another program that embeds the VM may handle faults by itself.
    let has_traps = || code.tables.sites.iter().any(|site| matches!(site.request, Request::NullTrap));
    (null_traps::are_handled() || !has_traps()).then_some(())?;
    Some(MachineCode { bytes: from.slice()?.to_vec(), ..code })
}

fields! {
    MachineCode<'c> { relocations, objects, tables, nodes; MachineCode::default() }
    Relocation<'c> { offset, fixup, symbol, bias }
    Tables<'c> { frame_size, slots_below_frame, departure, sites, positions, reference_slots, frames, registers, objects, numbers, receivers, is_draft }
    PathReceiver<'c> { path, class, percent }
    Site<'c> { offset, landing, position, references, request, state }
    Position<'c> { code, pc, caller }
    VirtualFrame { position, moment, caller, registers }
    CallPath { 0 } FieldOffset { 0 } FrameId { 0 } Pc { 0 } PoolIndex { 0 } PositionId { 0 } Register { 0 } Slot { 0 }
}

variants! {
    Fact<'c> {
        Link(code, pc, linked), Resolved(code, index, class), Mirror(class, object), Object(object, identity),
        Number(holder, offset, basic_type, bits), Reference(holder, offset, object), Member(object, method),
        Initialized(class), NoOverride(method), Named(holder, class)
    }
    Linked<'c> { Field(field), Class(class), Object(object), Number(bits), Call(dispatch, method), Adapter(method, appendix) }
    Dispatch { Direct, Virtual, Interface }
    Identity<'c> { Instance(class), Array(class, length), Mirror(class) }
    Symbol<'c> { SlowPath, InterpreterEntry, Resume, ColdLeaf, Leaf(leaf), Class(class), Method(method), Cell(index) }
    Fixup { Absolute, Low, Distance, Branch, Page, WithinPage }
    Request<'c> {
        Call, Enter, Poll, New(class), NewArray, MonitorEnter, Raise(fault), NullTrap, NewException(fault), Throw, Perform, Link,
        Sample(path, method),
        Deoptimize(reason, exception)
    }
    Source { Slot(slot, kind), Number(index), Cell(index), Object(index) }
    VirtualObject<'c> { Allocated { class, length, fields, locks }, Boxed { factory, number } }
    Reason { Failed(failed), Blameless }
    Fault { NullPointer, DivideByZero, Index, Cast, ArrayStore, NotOwner }
    Moment { InCall, Before, Throwing }
    Kind { Int, Long, Float, Double, Reference }
    BasicType { Boolean, Byte, Char, Short, Int, Long, Float, Double, Reference, Void }
}

impl<'c> Encoded<'c> for Speculations {
    fn write(&self, out: &mut Writer<'c>) {
        self.bits().write(out);
    }

    fn read(from: &mut Reader<'_, 'c>) -> Option<Speculations> {
        Speculations::from_bits(from.get()?)
    }
}

impl<'c> Encoded<'c> for Leaf {
    fn write(&self, out: &mut Writer<'c>) {
        (*self as usize).write(out);
    }

    fn read(from: &mut Reader<'_, 'c>) -> Option<Leaf> {
        Leaf::ALL.get(from.get::<usize>()?).copied()
    }
}
