//! Deoptimisation: turns a compiled frame that has given up into interpreter frames.

use hashbrown::HashMap;

use super::compile::report;
use super::ir::Id;
use super::policy;
use crate::code::compiled::{Exit, ExitObject, ExitReason, Source};
use crate::code::link::write_field;
use crate::code::stack::CompiledFrame;
use crate::code::{EngineOptions, Kind};
use crate::heap::FieldOffset;
use crate::interpreter::{self, RestoredFrame};
use crate::thread::{Handle, Result, Thread, Value, monitor};

/// The values of an exit, safe from the collector.
struct Values {
    frame: CompiledFrame,
    slots: HashMap<u16, Value>,
    objects: Vec<Handle>,
}

impl Values {
    fn sources(exit: &Exit) -> impl Iterator<Item = Source> {
        let registers = exit.frames.iter().flat_map(|frame| &frame.registers).map(|register| register.1);
        let contents = exit.objects.iter().flat_map(|object| match object {
            ExitObject::Removed { fields, .. } => fields.iter().map(|field| field.2).collect(),
            ExitObject::Boxed { number, .. } => vec![*number],
        });
        registers.chain(contents).chain(exit.exception)
    }

    /// A number comes as a `long` with its bits, which is all that a register or field needs.
    fn get(&self, thread: &Thread, source: Source) -> Value {
        match source {
            Source::Slot(slot, _) => self.slots[&slot.0],
            Source::Number(index) => Value::Long(self.frame.code.numbers[index as usize] as i64),
            Source::Zero => Value::Long(0),
            Source::Cell(index) => {
                Value::Object(thread.root_nullable(thread.load(self.frame.code.cells[index as usize])))
            }
            Source::Object(index) => self.objects[index as usize].into(),
        }
    }

    /// Makes an object whose allocation was removed. Those that it holds have been made.
    fn make(&self, thread: &mut Thread, object: &ExitObject) -> Result<Handle> {
        let (class, length, fields, locks) = match *object {
            ExitObject::Removed { class, length, ref fields, locks } => (class, length, fields, locks),
            ExitObject::Boxed { factory, number } => {
                let wrapper = thread
                    .with_stack_reserve(|thread| interpreter::call(thread, factory, &[self.get(thread, number)]))?;
                return thread.non_null(wrapper.object());
            }
        };
        let object = match length {
            Some(length) => thread.allocate_array(&class.shape, length as i32)?,
            None => thread.allocate(&class.shape)?,
        };
        for &(offset, basic_type, source) in fields {
            let raw = thread.to_raw(self.get(thread, source));
            // SAFETY: a reference comes from a handle.
            unsafe { write_field(thread.get(object), FieldOffset(offset), basic_type, raw) };
        }
        (0..locks).for_each(|_| monitor::enter(thread, object));
        Ok(object)
    }
}

/// Learns from the exit, and has the interpreter finish what the frame was doing.
///
/// # Safety
/// `frame` is stopped at `exit`, and no collection has happened since it wrote its slots.
pub unsafe fn take(thread: &mut Thread, frame: CompiledFrame, exit: &Exit) -> Result<u64> {
    let (compiled, mark) = (frame.code, thread.handle_count());
    let slots = Values::sources(exit).filter_map(|source| {
        let Source::Slot(slot, kind): Source = source else { return None };
        // SAFETY: the caller's promise.
        let value = unsafe {
            thread.value_of(*compiled.slot_address(frame.record as usize, slot) as u64, Kind::basic_type(kind))
        };
        Some((slot.0, value))
    });
    let mut values = Values { frame, slots: slots.collect(), objects: Vec::new() };

    crate::accounts::count(|| format!("deoptimisations, {}", exit.reason));
    let culprit = compiled.position(exit.culprit);
    if EngineOptions::get().trace_exits {
        let (root, method, bci) =
            (Id(compiled.root.method), Id(culprit.code.method), culprit.code.origin(culprit.pc).bci);
        report(format_args!("{:>6}  {root:?} exits in {method:?} @ {bci}: {:?}", compiled.number, exit.reason));
    }
    if let ExitReason::Surprise(surprise) = exit.reason {
        culprit.code.add_surprise(culprit.pc, surprise);
        policy::count_miss(thread, compiled);
    }

    for object in &exit.objects {
        let object = values.make(thread, object)?;
        values.objects.push(object);
    }
    let restore = |frame: &crate::code::compiled::ExitFrame| {
        let position = compiled.position(frame.position);
        let registers =
            frame.registers.iter().map(|&(register, source)| (register, values.get(thread, source))).collect();
        RestoredFrame { code: position.code, pc: position.pc, moment: frame.moment, registers }
    };
    let frames: Vec<RestoredFrame> = exit.frames.iter().map(restore).collect();
    if let Some(exception) = exit.exception.and_then(|source| values.get(thread, source).object()) {
        thread.throw_object(thread.get(exception));
    }
    drop(values);
    interpreter::resume(thread, &frames, mark, compiled.loop_entry.is_some())
}
