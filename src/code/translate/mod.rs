//! Translates verified stack bytecode to register code.
//!
//! The translator simulates the operand stack. Loading a local or a number emits nothing: the simulated stack only
//! notes where the value is. So `iload_1; iload_2; iadd; istore_3` becomes the one instruction `r3 = r1 + r2`. Where
//! paths meet, each entry of the stack is copied to the register for its depth.
//!
//! A `synchronized` method gets explicit instructions to lock and unlock, and subroutines are expanded.
#![forbid(unsafe_code)]

mod bytecodes;
mod marking;
mod operands;
mod subroutines;

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, AtomicU32};

use hashbrown::HashMap;
use smallvec::SmallVec;

use self::operands::{Operand, Place};
use self::subroutines::Subroutines;
use super::body::Owner;
use super::marks::{Mark, is_debuggable};
use super::{CallKind, Frame, Handler, Instruction, Kind, Op, Origin, Pc, RegisterCode, SwitchTable, argument_kinds};
use crate::class::{Method, Revision};
use crate::classfile::bytecode::{self, Instruction as Bytecode};
use crate::classfile::{AccessFlags, Bci, Code, ConstantPool};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TranslateError {
    #[error("its bytecode is malformed")]
    Malformed,
    #[error("it needs more than 65535 registers or handler lists, or its subroutines expand too far")]
    TooLarge,
    #[error("a redefinition has deleted it")]
    Deleted,
}

type Result<T> = std::result::Result<T, TranslateError>;

/// A bound on instructions, recorded stack entries and examined handlers together. The largest method that javac can
/// write takes a few percent of it.
const WORK_LIMIT: usize = 1 << 24;

const JUMP_TARGET: u8 = 1;
const LOOP_HEAD: u8 = 2;
/// The range of a handler begins or ends here.
const RANGE_EDGE: u8 = 4;
/// Set only for debuggable code.
const LINE_START: u8 = 8;

/// A place that control can jump to: a bytecode index within one expansion of the subroutines.
struct Label {
    bci: Bci,
    context: u32,
    stack: SmallVec<[Operand; 2]>,
    pc: Option<Pc>,
    /// Whether it stands for a `Catch` in front of the handler's code.
    catches: bool,
}

struct Translator<'a> {
    method: &'a Method,
    revision: Revision<'a>,
    code: Code<'a>,
    pool: ConstantPool<'a>,
    marks: Vec<u8>,
    /// The register of each local that holds a parameter on entry. Later locals keep their number.
    parameter_registers: SmallVec<[u16; 16]>,
    /// Holds the object that a `synchronized` method locks.
    lock: Option<u16>,
    stack_base: u16,
    stack: Vec<Operand>,
    deepest: usize,
    subroutines: Subroutines,

    instructions: Vec<Instruction>,
    origins: Vec<Origin>,
    bci: Bci,
    /// The index of the last instruction, if it wrote a stack register and no jump leads to the place after it. A store
    /// that follows can then redirect its result to the local.
    last_result: Option<usize>,
    work: usize,

    labels: Vec<Label>,
    label_ids: HashMap<(Bci, u32, bool), u32>,
    pending: BTreeSet<(bool, u32, Bci, u32)>,
    /// The indices of the jump instructions. Jumps, switch tables and handlers hold label numbers until `finish`
    /// replaces those with positions.
    jumps: Vec<usize>,
    switches: Vec<SwitchTable>,
    handlers: Vec<Box<[Handler]>>,
    current_handlers: Option<u16>,
}

/// Stands for the handler that unlocks a `synchronized` method.
const UNLOCK: Pc = Pc(u32::MAX);

/// Translates a method that has bytecode, as it is in a revision of its class.
pub fn translate(method: &Method, revision: Revision, owner: Owner) -> Result<RegisterCode> {
    let code = revision.method(method).ok_or(TranslateError::Deleted)?.code().ok_or(TranslateError::Malformed)?;
    let mut translator = Translator::new(method, revision, code)?;
    translator.run()?;
    translator.finish(owner)
}

/// The register of each local that holds a parameter on entry. The second halves of wide parameters go after the
/// parameters, so that arguments arrive one to a register.
pub(super) fn parameter_registers(method: &Method) -> SmallVec<[u16; 16]> {
    let mut registers = SmallVec::new();
    let mut spare = method.argument_count..;
    for (register, kind) in argument_kinds(method.descriptor(), !method.is_static()).enumerate() {
        registers.push(register as u16);
        registers.extend((kind.slots() == 2).then(|| spare.next()).flatten());
    }
    registers
}

impl<'a> Translator<'a> {
    fn new(method: &'a Method, revision: Revision<'a>, code: Code<'a>) -> Result<Translator<'a>> {
        let parameter_registers = parameter_registers(method);
        let mut marks = vec![0; code.bytecode.len() + 1];
        let (mut locals, mut has_subroutines, mut bci) = (parameter_registers.len(), false, Bci(0));
        while bci.as_usize() < code.bytecode.len() {
            let (instruction, next) = bytecode::decode(code.bytecode, bci).map_err(|_| TranslateError::Malformed)?;
            match instruction {
                Bytecode::Load(_, slot) | Bytecode::Store(_, slot) | Bytecode::Increment(slot, _) => {
                    locals = locals.max(usize::from(slot) + 1);
                }
                Bytecode::Jsr(_) => {
                    has_subroutines = true;
                    marks[next.as_usize()] |= JUMP_TARGET;
                }
                _ => {}
            }
            for target in instruction.branch_targets() {
                marks[target.as_usize()] |= if target <= bci { JUMP_TARGET | LOOP_HEAD } else { JUMP_TARGET };
            }
            bci = next;
        }
        for handler in code.exception_table() {
            for (bci, mark) in [(handler.start, RANGE_EDGE), (handler.end, RANGE_EDGE), (handler.handler, JUMP_TARGET)]
            {
                *marks.get_mut(bci.as_usize()).ok_or(TranslateError::Malformed)? |= mark;
            }
        }

        if is_debuggable() {
            for (start, _) in code.lines() {
                marks.get_mut(start.as_usize()).into_iter().for_each(|mark| *mark |= LINE_START);
            }
        }
        let synchronized = method.access.contains(AccessFlags::SYNCHRONIZED) && method.name() != b"<clinit>";
        let stack_base = u16::try_from(locals + usize::from(synchronized)).map_err(|_| TranslateError::TooLarge)?;
        let capacity = code.bytecode.len() / 2 + 2;
        Ok(Translator {
            method,
            code,
            revision,
            pool: revision.file().ok_or(TranslateError::Malformed)?.pool(),
            marks,
            parameter_registers,
            lock: synchronized.then_some(locals as u16),
            stack_base,
            stack: Vec::new(),
            deepest: 1,
            subroutines: if has_subroutines { Subroutines::analyze(code)? } else { Subroutines::default() },
            instructions: Vec::with_capacity(capacity),
            origins: Vec::with_capacity(capacity),
            bci: Bci(0),
            last_result: None,
            work: 0,
            labels: Vec::new(),
            label_ids: HashMap::new(),
            pending: BTreeSet::new(),
            jumps: Vec::new(),
            switches: Vec::new(),
            handlers: vec![Box::default()],
            current_handlers: None,
        })
    }

    fn run(&mut self) -> Result<()> {
        if let Some(lock) = self.lock {
            let op = if self.method.is_static() { Op::OwnMirror } else { Op::Move };
            self.emit_unhandled(op, Some(Kind::Reference), [lock, 0, 0], 0);
            self.emit_unhandled(Op::MonitorEnter, None, [lock, 0, 0], 0);
        }
        self.mark(Mark::Entry);
        self.translate_from(Bci(0))?;
        while let Some((.., id)) = self.pending.pop_first() {
            let label = &mut self.labels[id as usize];
            if label.pc.is_some() {
                continue;
            }
            (self.bci, self.current_handlers) = (label.bci, None);
            self.stack.clear();
            self.stack.extend_from_slice(&label.stack);
            self.subroutines.enter(label.context);
            if label.catches {
                label.pc = Some(Pc(self.instructions.len() as u32));
                self.emit_unhandled(Op::Catch, None, [self.stack_base, 0, 0], 0);
                self.stack.push(Operand { kind: Kind::Reference, place: Place::Register(self.stack_base) });
            }
            self.translate_from(self.bci)?;
        }
        Ok(())
    }

    /// Translates from `bci` on for as long as control falls through to code that is yet to be translated.
    fn translate_from(&mut self, mut bci: Bci) -> Result<()> {
        loop {
            let mark = *self.marks.get(bci.as_usize()).ok_or(TranslateError::Malformed)?;
            if mark & JUMP_TARGET != 0 {
                self.flush()?;
                let id = self.label(bci)?;
                if self.labels[id as usize].pc.is_some() {
                    return self.emit_jump(Op::Goto, [0; 3], id);
                }
                self.labels[id as usize].pc = Some(Pc(self.instructions.len() as u32));
                self.subroutines.enter(self.labels[id as usize].context);
                self.last_result = None;
            }
            self.bci = bci;
            if mark != 0 {
                self.current_handlers = None;
            }
            if mark & LOOP_HEAD != 0 {
                // An asynchronous exception can be thrown here, so a loop that does nothing else has handlers too.
                let head = self.emit(Op::Loop, None, [0; 3], 0)?;
                self.origins[head].handlers = self.handler_list()?;
            }
            let (instruction, next) =
                bytecode::decode(self.code.bytecode, bci).map_err(|_| TranslateError::Malformed)?;
            if is_debuggable() {
                self.mark_step(instruction, mark)?;
            }
            self.translate_one(instruction, next)?;
            self.charge(4)?;
            if !instruction.falls_through() {
                return Ok(());
            }
            bci = next;
        }
    }

    fn charge(&mut self, work: usize) -> Result<()> {
        self.work += work;
        if self.work > WORK_LIMIT { Err(TranslateError::TooLarge) } else { Ok(()) }
    }

    /// The label for arriving at `bci` with the current stack, which has been flushed.
    fn label(&mut self, bci: Bci) -> Result<u32> {
        self.charge(self.stack.len() + self.subroutines.weight())?;
        let context = self.subroutines.context_at(bci, &self.stack);
        let id = self.find_label(bci, context, false);
        let kinds = |stack: &[Operand]| stack.iter().map(|operand| operand.kind).collect::<SmallVec<[_; 8]>>();
        let agrees = kinds(&self.labels[id as usize].stack) == kinds(&self.stack);
        if agrees { Ok(id) } else { Err(TranslateError::Malformed) }
    }

    fn find_label(&mut self, bci: Bci, context: u32, catches: bool) -> u32 {
        *self.label_ids.entry((bci, context, catches)).or_insert_with(|| {
            let id = self.labels.len() as u32;
            let stack = if catches { SmallVec::new() } else { SmallVec::from_slice(&self.stack) };
            self.labels.push(Label { bci, context, stack, pc: None, catches });
            self.pending.insert((catches, context, bci, id));
            id
        })
    }

    fn handler_list(&mut self) -> Result<u16> {
        if let Some(index) = self.current_handlers {
            return Ok(index);
        }
        let table = self.code.exception_table();
        self.charge(table.len() / 16)?;
        let (bci, mut list) = (self.bci, Vec::new());
        for handler in table.filter(|handler| handler.covers(bci)) {
            self.charge(1 + self.subroutines.weight())?;
            let context = self.subroutines.context_at(handler.handler, &[]);
            let target = Pc(self.find_label(handler.handler, context, true));
            list.push(Handler { catch_type: handler.catch_type, target });
        }
        list.extend(self.lock.map(|_| Handler { catch_type: None, target: UNLOCK }));
        if let Some(last) = list.iter().position(|handler| handler.catch_type.is_none()) {
            list.truncate(last + 1);
        }
        if !list.is_empty() && self.handlers.last().is_some_and(|last| **last != *list) {
            self.handlers.push(list.as_slice().into());
        }
        let index = if list.is_empty() { 0 } else { self.handlers.len() - 1 };
        self.current_handlers = Some(u16::try_from(index).map_err(|_| TranslateError::TooLarge)?);
        Ok(index as u16)
    }

    fn emit_unhandled(&mut self, op: Op, kind: Option<Kind>, [a, b, c]: [u16; 3], wide: u64) {
        self.push_slot(Instruction::new(op, a, b, c, wide), kind);
    }

    fn push_slot(&mut self, instruction: Instruction, kind: Option<Kind>) {
        self.last_result = None;
        self.instructions.push(instruction);
        let failed_speculations = AtomicU8::new(0);
        self.origins.push(Origin { bci: self.bci, handlers: 0, kind, call: CallKind::Dynamic, failed_speculations });
    }

    /// Appends an instruction, and returns its index.
    fn emit(&mut self, op: Op, kind: Option<Kind>, registers: [u16; 3], wide: u64) -> Result<usize> {
        let index = self.instructions.len();
        self.emit_unhandled(op, kind, registers, wide);
        if op.form().can_throw() {
            self.origins[index].handlers = self.handler_list()?;
        }
        Ok(index)
    }

    fn emit_jump(&mut self, op: Op, registers: [u16; 3], label: u32) -> Result<()> {
        let index = self.emit(op, None, registers, label.into())?;
        self.jumps.push(index);
        Ok(())
    }

    fn emit_switch(&mut self, key: u16, switch: bytecode::Switch<'_>) -> Result<()> {
        let targets = switch.cases().map(|(_, target)| target).chain([switch.default]);
        let targets = targets.map(|target| self.label(target).map(Pc)).collect::<Result<Box<[Pc]>>>()?;
        self.charge(targets.len())?;
        self.emit(Op::Switch, None, [key, 0, 0], self.switches.len() as u64)?;
        let counts = targets.iter().map(|_| AtomicU32::new(0)).collect();
        self.switches.push(SwitchTable { keys: switch.cases().map(|(key, _)| key).collect(), targets, counts });
        Ok(())
    }

    /// Replaces labels by positions.
    fn finish(mut self, owner: Owner) -> Result<RegisterCode> {
        let unlock = Pc(self.instructions.len() as u32);
        if let Some(lock) = self.lock {
            self.bci = Bci(0);
            for (op, register) in [(Op::Catch, self.stack_base), (Op::MonitorExit, lock), (Op::Throw, self.stack_base)]
            {
                self.emit_unhandled(op, None, [register, 0, 0], 0);
            }
        }
        let resolve = |label: Pc| match label {
            UNLOCK => unlock,
            _ => self.labels[label.index()].pc.expect("every label has been translated"),
        };
        for &index in &self.jumps {
            let jump = &self.instructions[index];
            let target = resolve(Pc(jump.x())).index();
            jump.set_x((target.wrapping_sub(index) as u32).wrapping_mul(size_of::<Instruction>() as u32));
            if jump.op() == Op::Goto && self.instructions[target].op() == Op::Loop {
                jump.quicken(Op::GotoLoop);
            }
        }
        let handlers = self.handlers.iter_mut().flatten().map(|handler| &mut handler.target);
        for target in self.switches.iter_mut().flat_map(|table| &mut table.targets).chain(handlers) {
            *target = resolve(*target);
        }
        Ok(RegisterCode {
            owner,
            instructions: self.instructions.into(),
            frame_size: size_of::<Frame>() + (usize::from(self.stack_base) + self.deepest) * 8,
            local_count: self.lock.unwrap_or(self.stack_base),
            origins: self.origins.into(),
            handlers: self.handlers.into(),
            switches: self.switches.into(),
            liveness: OnceLock::new(),
            first_use: 0.into(),
        })
    }
}
