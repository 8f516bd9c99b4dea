//! A translated method: its instructions and the tables beside them.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};

use super::profile::{ClassProfile, Speculations};
use super::{CallSlot, Form, Instruction, Kind, LiveSet, Liveness, Moment, Op, Pc, Register};
use crate::class::{Kept, KeptRevision, Method, Revision};
use crate::classfile::bytecode::InvokeKind;
use crate::classfile::{BasicType, Bci, ConstantPool, PoolIndex, descriptor};
use crate::thread::Thread;

/// Which bytecode a call came from: one that names a method, or `invokedynamic`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallKind {
    Named(InvokeKind),
    Dynamic,
}

impl CallKind {
    pub fn has_receiver(self) -> bool {
        !matches!(self, CallKind::Dynamic | CallKind::Named(InvokeKind::Static))
    }

    /// The descriptor of the call that `index` names.
    pub fn descriptor(self, pool: ConstantPool<'_>, index: PoolIndex) -> Option<&[u8]> {
        match self {
            CallKind::Dynamic => pool.invoke_dynamic(index).map(|site| site.descriptor),
            CallKind::Named(_) => pool.member_ref(index).map(|member| member.descriptor),
        }
    }
}

/// What is known of an instruction besides its operands: the bytecode that it came from, its exception handlers, and
/// the speculations that have failed at it.
pub struct Origin {
    pub bci: Bci,
    /// The index of its list of handlers. Zero is the empty list.
    pub handlers: u16,
    /// The kind of register `a`, where the form does not say.
    pub kind: Option<Kind>,
    pub call: CallKind,
    pub failed_speculations: AtomicU8,
}

/// An exception handler. One without a `catch_type` catches everything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub catch_type: Option<PoolIndex>,
    /// A `Catch` instruction.
    pub target: Pc,
}

pub struct SwitchTable {
    /// Ascending.
    pub keys: Box<[i32]>,
    /// One for each key, then the default.
    pub targets: Box<[Pc]>,
    /// How often each target was taken.
    pub counts: Box<[AtomicU32]>,
}

impl SwitchTable {
    /// The index of the target for `key`.
    #[inline(always)]
    pub fn case(&self, key: i32) -> usize {
        let guess = key.wrapping_sub(self.keys.first().copied().unwrap_or(0)) as u32 as usize;
        if self.keys.get(guess) == Some(&key) { guess } else { self.search(key) }
    }

    #[inline(never)]
    fn search(&self, key: i32) -> usize {
        self.keys.binary_search(&key).unwrap_or(self.keys.len())
    }
}

/// The method that some code belongs to, and the revision of its class from which the code was translated.
pub struct Owner {
    method: Kept<Method>,
    revision: KeptRevision,
}

impl Owner {
    /// # Safety
    /// The code is freed no later than that revision.
    pub unsafe fn new(method: &Method, revision: Revision) -> Owner {
        // SAFETY: the caller's promise, and a revision does not outlast the methods of its class.
        unsafe { Owner { method: Kept::new(method), revision: KeptRevision::new(revision) } }
    }
}

/// A method in the form that both engines work from. `origins` has one entry for each slot of `instructions`.
pub struct RegisterCode {
    pub(super) owner: Owner,
    pub instructions: Box<[Instruction]>,
    /// The size of an interpreter frame in bytes.
    pub frame_size: usize,
    /// How many registers, from the first on, are local variables.
    pub local_count: u16,
    /// How many methods the program had needed when it first needed this one. Zero until then.
    pub(super) first_use: AtomicU32,
    pub origins: Box<[Origin]>,
    pub handlers: Box<[Box<[Handler]>]>,
    pub switches: Box<[SwitchTable]>,
    pub(super) liveness: OnceLock<Box<Liveness>>,
}

impl std::ops::Index<Pc> for RegisterCode {
    type Output = Instruction;

    fn index(&self, pc: Pc) -> &Instruction {
        &self.instructions[pc.index()]
    }
}

impl RegisterCode {
    pub fn register_count(&self) -> usize {
        (self.frame_size - size_of::<super::Frame>()) / 8
    }

    /// The revision of the class from which this code was translated. It resolves the constants that the instructions
    /// name.
    #[inline]
    pub fn owner(&self) -> Revision<'_> {
        self.owner.revision.of(self.method().class())
    }

    #[inline(always)]
    pub fn method(&self) -> &Method {
        &self.owner.method
    }

    /// Keeps the code until the thread's innermost scope ends.
    pub fn held<'s>(&self, thread: &Thread<'s>) -> &'s RegisterCode {
        self.owner().held(thread);
        // SAFETY: code lasts as long as its revision.
        unsafe { &*std::ptr::from_ref(self) }
    }

    pub fn pool(&self) -> ConstantPool<'_> {
        self.owner().file().expect("code comes from a class file").pool()
    }

    #[inline]
    pub fn form(&self, pc: Pc) -> Form {
        self[pc].op().form()
    }

    pub fn origin(&self, pc: Pc) -> &Origin {
        &self.origins[pc.index()]
    }

    pub fn call_slot(&self, pc: Pc) -> &CallSlot {
        self.instructions[pc.index() + 1].as_call_slot()
    }

    pub fn end(&self) -> Pc {
        Pc(self.instructions.len() as u32)
    }

    pub fn next(&self, pc: Pc) -> Pc {
        Pc(pc.0 + self.form(pc).slots())
    }

    #[inline]
    pub fn pc_of(&self, instruction: *const Instruction) -> Pc {
        Pc(((instruction as usize - self.instructions.as_ptr() as usize) / size_of::<Instruction>()) as u32)
    }

    pub fn positions(&self) -> impl Iterator<Item = Pc> {
        std::iter::successors(Some(Pc(0)), |&pc| Some(self.next(pc)).filter(|&next| next < self.end()))
    }

    pub fn jump_target(&self, pc: Pc) -> Pc {
        Pc(pc.0.wrapping_add_signed(self[pc].x() as i32 / size_of::<Instruction>() as i32))
    }

    /// How often the `Loop` at `pc` has run, or zero if some other instruction is there.
    pub fn iterations(&self, pc: Pc) -> u32 {
        if self.form(pc) == Form::Loop { self[pc].x() } else { 0 }
    }

    pub fn switch_table(&self, pc: Pc) -> &SwitchTable {
        &self.switches[self[pc].x() as usize]
    }

    /// Where control goes when nothing is thrown, possibly with repeats.
    pub fn successors(&self, pc: Pc) -> impl Iterator<Item = Pc> {
        let form = self.form(pc);
        let cases = if form == Form::Switch { &*self.switch_table(pc).targets } else { &[] };
        let next = form.falls_through().then(|| self.next(pc));
        next.into_iter().chain(form.is_jump().then(|| self.jump_target(pc))).chain(cases.iter().copied())
    }

    /// The handlers that an exception from this instruction is offered to, in order.
    #[inline]
    pub fn handlers_at(&self, pc: Pc) -> &[Handler] {
        &self.handlers[usize::from(self.origin(pc).handlers)]
    }

    /// For each slot, whether a basic block begins there.
    pub fn leaders(&self) -> Vec<bool> {
        let mut leaders = vec![false; self.instructions.len() + 1];
        leaders[0] = true;
        for pc in self.positions() {
            let form = self.form(pc);
            if form.is_jump() || !form.falls_through() {
                leaders[self.next(pc).index()] = true;
                self.successors(pc).for_each(|target| leaders[target.index()] = true);
            }
            leaders[pc.index()] |= matches!(form, Form::Loop | Form::Catch);
        }
        leaders
    }

    /// The register that the instruction writes.
    pub fn definition(&self, pc: Pc) -> Option<(Register, Kind)> {
        let kind = match self.form(pc) {
            Form::Binary(op, kind) | Form::BinaryImmediate(op, kind) => op.result_kind(kind),
            Form::Unary(op, kind) => op.result_kind(kind),
            Form::ArrayLoad(element) => Kind::of(element)?,
            Form::ArrayLength | Form::InstanceOf => Kind::Int,
            Form::Catch | Form::OwnMirror | Form::New | Form::NewArray | Form::NewMultiArray => Kind::Reference,
            Form::Move | Form::Constant | Form::GetField | Form::GetStatic | Form::LoadConstant | Form::Invoke => {
                self.origin(pc).kind?
            }
            _ => return None,
        };
        Some((Register(self[pc].a), kind))
    }

    /// Reports the registers that the instruction reads: `a`, `b`, `c` in that order, or a call's arguments.
    pub fn for_each_use(&self, pc: Pc, mut report: impl FnMut(Register, Kind)) {
        let instruction = &self[pc];
        let (own, int, reference) = (self.origin(pc).kind, Some(Kind::Int), Some(Kind::Reference));
        let kinds = match self.form(pc) {
            Form::Move => [None, own, None],
            Form::Binary(op, kind) => [None, Some(kind), Some(op.right_kind(kind))],
            Form::BinaryImmediate(_, kind) | Form::Unary(_, kind) => [None, Some(kind), None],
            Form::If(_, kind) => [Some(kind), Some(kind), None],
            Form::IfImmediate(_, kind) => [Some(kind), None, None],
            Form::Switch => [int, None, None],
            Form::Return | Form::PutStatic => [own, None, None],
            Form::Throw | Form::InitObject | Form::MonitorEnter | Form::MonitorExit => [reference, None, None],
            Form::ArrayLoad(_) => [None, reference, int],
            Form::ArrayStore(element) => [Kind::of(element), reference, int],
            Form::ArrayLength | Form::GetField | Form::CheckCast | Form::InstanceOf => [None, reference, None],
            Form::PutField => [own, reference, None],
            Form::NewArray => [None, int, None],
            Form::NewMultiArray => {
                return (0..instruction.x() as u16).for_each(|n| report(Register(instruction.b + n), Kind::Int));
            }
            Form::Invoke => {
                let (call, slot) = (self.origin(pc).call, self.call_slot(pc));
                let descriptor = call.descriptor(self.pool(), PoolIndex(instruction.c)).expect("it was translated");
                for (position, kind) in argument_kinds(descriptor, call.has_receiver()).enumerate() {
                    report(slot.argument(instruction.b.into(), position), kind);
                }
                return;
            }
            _ => return,
        };
        for (register, kind) in [instruction.a, instruction.b, instruction.c].into_iter().zip(kinds) {
            kind.into_iter().for_each(|kind| report(Register(register), kind));
        }
    }

    pub fn liveness(&self) -> &Liveness {
        self.liveness.get_or_init(|| Box::new(Liveness::analyze(self)))
    }

    /// The registers that will be read again after this moment of the instruction at `pc`.
    pub fn live(&self, pc: Pc, moment: Moment) -> LiveSet {
        self.liveness().at(self, pc, moment)
    }

    /// How many monitors a frame holds before the instruction at `at`. The count is taken along the first path that is
    /// found to that instruction, so it assumes that all paths agree.
    pub fn monitors_held(&self, at: Pc) -> usize {
        let mut seen = vec![false; self.instructions.len()];
        let mut pending = vec![(Pc(0), 0usize)];
        while let Some((pc, held)) = pending.pop() {
            if pc == at {
                return held;
            }
            if !std::mem::replace(&mut seen[pc.index()], true) {
                let after = match self.form(pc) {
                    Form::MonitorEnter => held + 1,
                    Form::MonitorExit => held.saturating_sub(1),
                    _ => held,
                };
                pending.extend(self.handlers_at(pc).iter().map(|handler| (handler.target, held)));
                pending.extend(self.successors(pc).map(|next| (next, after)));
            }
        }
        0
    }

    pub fn failed_speculations(&self, pc: Pc) -> Speculations {
        Speculations::from_bits_retain(self.origin(pc).failed_speculations.load(Relaxed))
    }

    /// Records that a speculation has failed at `pc`, so that later compilations do not make it there.
    pub fn note_failed(&self, pc: Pc, speculation: Speculations) {
        if !self.failed_speculations(pc).contains(speculation) {
            self.origin(pc).failed_speculations.fetch_or(speculation.bits(), Relaxed);
        }
    }

    /// Forgets the dead classes in the profiles.
    pub fn purge_profiles(&self) {
        for pc in self.positions() {
            match self[pc].op() {
                Op::InvokeVirtual | Op::InvokeInterface => {
                    self.call_slot(pc).receivers.iter().for_each(ClassProfile::purge);
                }
                Op::CheckCast | Op::InstanceOf | Op::StoreRef => ClassProfile::purge(&self[pc].y),
                _ => {}
            }
        }
    }
}

/// The kinds of a call's arguments, receiver first.
pub fn argument_kinds(method_descriptor: &[u8], has_receiver: bool) -> impl Iterator<Item = Kind> {
    let parameters = descriptor::parameters(method_descriptor).filter_map(|name| Kind::of(BasicType::of(name)));
    has_receiver.then_some(Kind::Reference).into_iter().chain(parameters)
}
