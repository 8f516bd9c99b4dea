//! Gives a method its register code, from the cache or from the translator.
//!
//! Register code is stored as the translator left it, before any instruction has been quickened.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, AtomicU32};

use super::body::Owner;
use super::translate::{TranslateError, translate};
use super::{CallKind, Handler, Instruction, Kind, Origin, Pc, RegisterCode, SwitchTable, marks};
use crate::class::{Derived, Method, Revision};
use crate::classfile::bytecode::InvokeKind;
use crate::classfile::{Bci, PoolIndex, Reader, Writer};
use crate::events::Cached;
use crate::thread::Thread;

const KINDS: [Option<Kind>; 6] =
    [None, Some(Kind::Int), Some(Kind::Long), Some(Kind::Float), Some(Kind::Double), Some(Kind::Reference)];
const CALLS: [CallKind; 5] = [
    CallKind::Dynamic,
    CallKind::Named(InvokeKind::Virtual),
    CallKind::Named(InvokeKind::Special),
    CallKind::Named(InvokeKind::Static),
    CallKind::Named(InvokeKind::Interface),
];
/// A flag in the stored byte for a slot's kind of call. It says that `x`, `y` and the index of the handlers follow.
/// Most slots leave them out, because they are zero.
const HAS_MORE: u8 = 0x80;

/// The code that a call of `method` runs, which is made if it has none yet.
pub fn body_of<'t>(thread: &'t Thread, method: &'t Method) -> Result<&'t RegisterCode, TranslateError> {
    if method.code.body(thread).is_none() {
        method.code.publish(load_or_translate(method, method.class().latest(thread))?);
    }
    Ok(method.code.body(thread).expect("it has been published"))
}

/// Like [`body_of`], unless the class has been redefined. The original code lasts as long as the method. The caller must
/// hold off redefinitions, as any running Java thread does.
pub fn original_body_of(method: &Method) -> Option<&RegisterCode> {
    make_original_body(method).inspect(|code| code.note_use())
}

pub(super) fn make_original_body(method: &Method) -> Option<&RegisterCode> {
    if existing_original_body(method).is_none() && !method.class().is_redefined() {
        method.code.publish(load_or_translate(method, method.class().original()).ok()?);
    }
    existing_original_body(method)
}

pub(super) fn existing_original_body(method: &Method) -> Option<&RegisterCode> {
    // SAFETY: the code is used only if the class turns out never to have been redefined.
    unsafe { method.code.unguarded_body() }.filter(|_| !method.class().is_redefined())
}

/// Translates a method afresh, and shows the code to `look`.
#[cfg(any(feature = "bench", feature = "fuzz"))]
pub fn with_translation<T>(method: &Method, look: impl FnOnce(&RegisterCode) -> T) -> Result<T, TranslateError> {
    let revision = method.class().original();
    // SAFETY: the code is dropped while the method is borrowed.
    translate(method, revision, unsafe { Owner::new(method, revision) }).map(|code| look(&code))
}

/// Reads the register code from the cache, or else translates the method and stores the result there. The caller must
/// not let the code outlive the method or the revision.
fn load_or_translate(method: &Method, revision: Revision) -> Result<RegisterCode, TranslateError> {
    // SAFETY: a method's code is freed with the method, or with its revision if that dies first.
    let owner = || unsafe { Owner::new(method, revision) };
    if marks::is_debuggable() {
        let code = translate(method, revision, owner())?;
        marks::TRANSLATED.listeners().for_each(|listener| listener(&code));
        return Ok(code);
    }
    let item = method.position().and_then(|position| method.class().cached(Derived::Code(position as u16)));
    if let Some(code) = item.and_then(|item| read(&mut Reader::new(item.get(Cached::RegisterCode)?), owner())) {
        return Ok(code);
    }
    let code = translate(method, revision, owner())?;
    if let Some(item) = item {
        item.put(|| write(&code));
    }
    Ok(code)
}

fn position_in<T: PartialEq>(table: &[T], value: T) -> u8 {
    table.iter().position(|other| *other == value).expect("the table has every value") as u8
}

fn write(code: &RegisterCode) -> Vec<u8> {
    let mut writer = Writer(Vec::with_capacity(32 + size_of_val(&*code.instructions)));
    writer.u32(code.instructions.len() as u32);
    for (instruction, origin) in code.instructions.iter().zip(&code.origins) {
        let has_more = instruction.wide() != 0 || origin.handlers != 0;
        let words = instruction.as_call_slot().arguments;
        words.into_iter().for_each(|word| writer.0.extend_from_slice(&word.to_ne_bytes()));
        writer.u16(origin.bci.0);
        writer.u8(position_in(&KINDS, origin.kind));
        writer.u8(position_in(&CALLS, origin.call) | if has_more { HAS_MORE } else { 0 });
        if has_more {
            writer.u32(instruction.x());
            writer.u32(instruction.y());
            writer.u16(origin.handlers);
        }
    }
    writer.u32(code.frame_size as u32);
    writer.u16(code.local_count);
    writer.list(&code.handlers, |writer, handlers| {
        writer.list(handlers, |writer, handler| {
            writer.u16(handler.catch_type.map_or(0, |index| index.0));
            writer.u32(handler.target.0);
        });
    });
    writer.list(&code.switches, |writer, table| {
        writer.list(&table.keys, |writer, key| writer.u32(key.cast_unsigned()));
        writer.list(&table.targets, |writer, target| writer.u32(target.0));
    });
    writer.0
}

fn read(reader: &mut Reader<'_>, owner: Owner) -> Option<RegisterCode> {
    let length = reader.u32()? as usize;
    let (mut instructions, mut origins) = (Vec::with_capacity(length), Vec::with_capacity(length));
    for _ in 0..length {
        let [words @ .., high, low, kind, call] = reader.array::<12>()?;
        let instruction = Instruction::call_slot(std::array::from_fn(|at| u16::from_ne_bytes(words.as_chunks().0[at])));
        let mut handlers = 0;
        if call & HAS_MORE != 0 {
            instruction.set_x(reader.u32()?);
            instruction.set_y(reader.u32()?);
            handlers = reader.u16()?;
        }
        instructions.push(instruction);
        origins.push(Origin {
            bci: Bci(u16::from_be_bytes([high, low])),
            handlers,
            kind: *KINDS.get(usize::from(kind))?,
            call: *CALLS.get(usize::from(call & !HAS_MORE))?,
            failed_speculations: AtomicU8::new(0),
        });
    }
    let handler = |reader: &mut Reader<'_>| {
        Some(Handler { catch_type: PoolIndex::nonzero(reader.u16()?), target: Pc(reader.u32()?) })
    };
    let switch = |reader: &mut Reader<'_>| {
        let keys = reader.list(|reader| reader.u32().map(u32::cast_signed))?.into();
        let targets: Box<[Pc]> = reader.list(|reader| reader.u32().map(Pc))?.into();
        Some(SwitchTable { keys, counts: targets.iter().map(|_| AtomicU32::new(0)).collect(), targets })
    };
    Some(RegisterCode {
        owner,
        instructions: instructions.into(),
        frame_size: reader.u32()? as usize,
        local_count: reader.u16()?,
        origins: origins.into(),
        handlers: reader.list(|reader| reader.list(handler).map(Box::from))?.into(),
        switches: reader.list(switch)?.into(),
        liveness: OnceLock::new(),
        first_use: AtomicU32::new(0),
    })
}
