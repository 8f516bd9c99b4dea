//! Deoptimisation: replaces a compiled frame by the interpreter frames that it stands for.
//!
//! The values are read out of the frame, its virtual objects are allocated, and the interpreter's frames are pushed.
//! The compiled frame then returns to its *departure*, a piece of its own code or a stub, which pops the frame and jumps to the
//! interpreter.
//!
//! If there is no memory for a virtual object, the frames that need it are dropped: their monitors are released, and
//! the `OutOfMemoryError` is thrown in the newest frame that could be restored. Frames that do not fit the stack are
//! dropped in the same way, with a `StackOverflowError`.

use std::collections::BTreeMap;
use std::ops::Range;

use hashbrown::HashMap;

use super::compile::report;
use super::{policy, vm};
use crate::code::compiled::{Position, Reason, Request, Slot, Source, VirtualFrame, VirtualObject};
use crate::code::link::write_field;
use crate::code::stack::CompiledFrame;
use crate::code::{EngineOptions, Form, Moment};
use crate::events::Counter;
use crate::heap::FieldOffset;
use crate::interpreter::{self, RestoredFrame};
use crate::thread::{Handle, Result, Thread, Thrown, Value, monitor};

#[derive(Clone, Copy)]
pub enum Cause {
    Asked(Reason),
    Invalidated,
    StackIsShort,
}

impl Cause {
    fn name(self) -> &'static str {
        match self {
            Cause::Asked(reason) => reason.name(),
            Cause::Invalidated => "invalidated",
            Cause::StackIsShort => "short of stack",
        }
    }
}

/// The values of a site, with its references in handles, so that allocating virtual objects may collect.
struct Values<'s> {
    frame: CompiledFrame<'s>,
    slots: HashMap<Slot, Value<'s>>,
    /// The virtual objects that the site names, and each one's handle once it has been made.
    objects: HashMap<u32, Option<Handle<'s>>>,
}

impl<'s> Values<'s> {
    /// # Safety
    /// The frame is stopped at a site that has these sources, and its slots are up to date.
    unsafe fn read(thread: &Thread<'s>, frame: CompiledFrame<'s>, mut sources: Vec<Source>) -> Self {
        let mut values = Values { frame, slots: HashMap::new(), objects: HashMap::new() };
        while let Some(source) = sources.pop() {
            match source {
                Source::Slot(slot, kind) => {
                    let address = frame.code.slot_address(frame.record as usize, slot);
                    // SAFETY: the caller's promise.
                    values.slots.insert(slot, unsafe { thread.value_of(*address as u64, kind.basic_type()) });
                }
                Source::Object(index) if values.objects.insert(index, None).is_none() => {
                    match values.description(index) {
                        VirtualObject::Allocated { fields, .. } => sources.extend(fields.iter().map(|field| field.2)),
                        VirtualObject::Boxed { number, .. } => sources.extend(*number),
                    }
                }
                _ => {}
            }
        }
        values
    }

    fn description(&self, index: u32) -> &'s VirtualObject<'s> {
        &self.frame.code.tables.objects[index as usize]
    }

    /// A constant number comes as a `long` with its bits, which is all that a register or field needs.
    fn get(&mut self, thread: &mut Thread<'s>, source: Source) -> Result<Value<'s>> {
        let code = self.frame.code;
        Ok(match source {
            Source::Slot(slot, _) => self.slots[&slot],
            Source::Number(index) => Value::Long(code.tables.numbers[index as usize] as i64),
            Source::Cell(index) => Value::Object(thread.root_nullable(thread.load(&code.cells[index as usize]))),
            Source::Object(index) => {
                let object = self.objects[&index].map_or_else(|| self.make(thread, index), Ok)?;
                self.objects.insert(index, Some(object));
                object.into()
            }
        })
    }

    fn make(&mut self, thread: &mut Thread<'s>, index: u32) -> Result<Handle<'s>> {
        match *self.description(index) {
            VirtualObject::Allocated { class, length, ref fields, .. } => {
                let object = match length {
                    Some(length) => thread.allocate_array(&class.shape, length as i32)?,
                    None => thread.allocate(&class.shape)?,
                };
                for &(offset, basic_type, source) in fields {
                    let value = self.get(thread, source)?;
                    // SAFETY: a reference comes from a handle.
                    unsafe { write_field(thread.get(object), FieldOffset(offset), basic_type, thread.to_raw(value)) };
                }
                Ok(object)
            }
            VirtualObject::Boxed { factory, number } => {
                let number = number.map_or(Ok(Value::Long(0)), |source| self.get(thread, source))?;
                let wrapper = thread.with_stack_reserve(|thread| interpreter::call(thread, factory, &[number]))?;
                thread.non_null(wrapper.object())
            }
        }
    }

    /// A frame that is throwing gets only what its handlers need.
    fn restore(&mut self, thread: &mut Thread<'s>, frame: &VirtualFrame, moment: Moment) -> Result<RestoredFrame<'s>> {
        let Position { code, pc, .. } = self.frame.code.position(frame.position);
        let needed = (moment == Moment::Throwing).then(|| code.live(pc, moment));
        let mut registers = Vec::new();
        for &(register, source) in self.frame.code.tables.registers_of(frame) {
            if needed.as_ref().is_none_or(|live| live.kind(register).is_some()) {
                registers.push((register, self.get(thread, source)?));
            }
        }
        registers.extend(crate::code::inspection::take_changes(thread, self.frame, frame.position));
        Ok(RestoredFrame { code, pc, moment, registers })
    }
}

/// Prepares the interpreter to go on in the place of `frame`, which must then leave through its departure. An exception
/// that is pending is thrown in the newest frame. Otherwise a site that finishes an instruction has its result in the
/// thread.
///
/// # Safety
/// `frame` is the thread's newest, and is stopped at a site with a state. No collection has happened since the result
/// was made, nor, if the site asks to deoptimise, since it was reached.
pub unsafe fn replace_frame(thread: &mut Thread, frame: CompiledFrame, cause: Cause) {
    let tables = &frame.code.tables;
    let mut frames: Vec<&VirtualFrame> = tables.frames_at(frame.site).collect();
    frames.reverse();
    let newest = frames[frames.len() - 1];
    let Position { code, pc, .. } = frame.code.position(newest.position);
    let in_flight = if let Request::Deoptimize(_, exception) = frame.site.request { exception } else { None };

    thread.scope(|thread| {
        let thrown = thread.pending_exception().is_some().then(|| thread.catch(Thrown));
        let finishes = newest.moment == Moment::InCall && thrown.is_none();
        // SAFETY: the caller's promise.
        let result = code.definition(pc).filter(|_| finishes).map(|(register, kind)| unsafe {
            (register, thread.value_of(thread.state().result.get(), kind.basic_type()))
        });
        let registers = frames.iter().flat_map(|frame| tables.registers_of(frame));
        // SAFETY: the caller's promise. The collector has kept the slots of any other site up to date.
        let mut values = unsafe { Values::read(thread, frame, registers.map(|it| it.1).chain(in_flight).collect()) };
        learn(thread, frame, cause);

        let mut restored = Vec::new();
        let moment = if thrown.is_some() { Moment::Throwing } else { newest.moment };
        let outcome = restore_frames(thread, &mut values, &frames, moment, &mut restored)
            .and_then(|()| in_flight.map_or(Ok(thrown), |source| values.get(thread, source).map(Value::object)));
        let exception = match outcome {
            Ok(exception) => {
                let newest = restored.last_mut().expect("a state has a frame");
                // The interpreter resumes after a loop's head, and not at it. The head only polls and counts, and could
                // otherwise enter the same machine code again without making progress.
                if finishes || code.form(pc) == Form::Loop {
                    (newest.pc, newest.moment) = (code.next(pc), Moment::Before);
                    newest.registers.extend(result);
                }
                exception
            }
            Err(failure) => Some(give_up_frames(thread, &mut values, &frames, &mut restored, finishes, failure)),
        };
        settle_monitors(thread, &values, &frames, restored.len(), finishes);
        // SAFETY: the frame is the newest, and the frames have been found to fit.
        unsafe { interpreter::restore(thread, &restored, exception, CompiledFrame::caller_of(frame.record).is_none()) };
    });
}

/// Counts and traces a deoptimisation. A failed speculation is recorded at its instruction, and counts towards
/// recompiling the code.
fn learn(thread: &mut Thread, frame: CompiledFrame, cause: Cause) {
    Counter::Deoptimization(cause.name()).increment();
    super::events::DEOPTIMIZING.listeners().for_each(|listener| listener(thread, frame.code, cause.name()));
    let culprit = frame.code.position(frame.site.position);
    if EngineOptions::get().trace_deoptimization {
        let [root, method] = [frame.code.root, culprit.code].map(|code| vm::Method::from(code.method()));
        let (number, bci) = (frame.code.number, culprit.code.origin(culprit.pc).bci);
        report(format_args!(
            "{number:>6}  {root:?} deoptimises in {method:?} @ {bci}: {}",
            cause.name().to_lowercase()
        ));
    }
    if let Cause::Asked(Reason::Failed(speculation)) = cause {
        // Another program's wrong guess says nothing about the guess that this one's profile leads to.
        if !frame.code.is_stand_in {
            culprit.code.note_failed(culprit.pc, speculation);
        }
        policy::count_miss(thread, frame.code);
    }
}

/// Adds the frames to `restored`, oldest first, for as long as that succeeds. `moment` is that of the newest.
fn restore_frames<'s>(
    thread: &mut Thread<'s>,
    values: &mut Values<'s>,
    frames: &[&VirtualFrame],
    moment: Moment,
    restored: &mut Vec<RestoredFrame<'s>>,
) -> Result<()> {
    if !interpreter::has_room_for(thread, frames.iter().map(|frame| values.frame.code.position(frame.position).code)) {
        return Err(thread.throw_stack_overflow());
    }
    for (index, frame) in frames.iter().enumerate() {
        restored.push(values.restore(
            thread,
            frame,
            if index + 1 == frames.len() { moment } else { Moment::InCall },
        )?);
    }
    Ok(())
}

/// Handles an error that has kept a frame from being restored. It leaves in `restored` the frames in which the error
/// can be thrown, and returns the error.
fn give_up_frames<'s>(
    thread: &mut Thread<'s>,
    values: &mut Values<'s>,
    frames: &[&VirtualFrame],
    restored: &mut Vec<RestoredFrame<'s>>,
    finishes: bool,
    failure: Thrown,
) -> Handle<'s> {
    let error = thread.catch(failure);
    // The frame that failed may still be able to catch the error, because its handlers may need fewer values than the
    // rest of it. That is not tried just after a `MonitorEnter`, whose handlers would not release the new lock.
    if let Some(failed) = frames.get(restored.len()) {
        let Position { code, pc, .. } = values.frame.code.position(failed.position);
        let has_entered = finishes && code.form(pc) == Form::MonitorEnter;
        let fits = interpreter::has_room_for(thread, restored.iter().map(|frame| frame.code).chain([code]));
        if fits && !has_entered && !code.handlers_at(pc).is_empty() {
            restored
                .extend(values.restore(thread, failed, Moment::Throwing).map_err(|thrown| thread.catch(thrown)).ok());
        }
    }
    restored.last_mut().into_iter().for_each(|newest| newest.moment = Moment::Throwing);
    error
}

/// Releases the monitors of the frames that were dropped, which are those after the first `kept`. It then takes the
/// locks that were elided on the virtual objects of the other frames. The thread's list of monitors ends up in the
/// order in which the program entered them.
fn settle_monitors(thread: &Thread, values: &Values, frames: &[&VirtualFrame], kept: usize, finishes: bool) {
    let mut virtual_locks = BTreeMap::new();
    for (&index, &made) in &values.objects {
        let locks = values.description(index).locks();
        virtual_locks.extend((0..u32::BITS as usize).filter(|nesting| locks >> nesting & 1 != 0).map(|it| (it, made)));
    }
    if virtual_locks.is_empty() && kept == frames.len() {
        return;
    }
    let held_by = |index: usize| {
        let Position { code, pc, .. } = values.frame.code.position(frames[index].position);
        code.monitors_held(if finishes && index + 1 == frames.len() { code.next(pc) } else { pc })
    };
    let (staying, lost): (usize, usize) = ((0..kept).map(held_by).sum(), (kept..frames.len()).map(held_by).sum());
    let real_count = |nestings: Range<usize>| nestings.filter(|nesting| !virtual_locks.contains_key(nesting)).count();
    monitor::exit_newest(thread, real_count(staying..staying + lost));
    for (&nesting, &made) in virtual_locks.range(..staying) {
        made.inspect(|&object| monitor::enter_belatedly(thread, thread.get(object), real_count(nesting..staying)));
    }
}
