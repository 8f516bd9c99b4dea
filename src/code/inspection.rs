//! Reading and changing the local variables of a stopped thread's frames, whichever engine runs them.
//!
//! A compiled frame is read through the state that it would deoptimise with. It cannot be written, so a change waits in
//! a table until the frame is deoptimised, which the caller must bring about.

use parking_lot::Mutex;

use super::compiled::{PositionId, Source, VirtualFrame, VirtualObject};
use super::link::write_field;
use super::stack::{self, Activation, CompiledFrame};
use super::{Frame, Kind, Moment, Pc, Register, RegisterCode, marks};
use crate::class::{Class, Method};
use crate::classfile::BasicType;
use crate::heap::{FieldOffset, RootCell, Strength};
use crate::hooks;
use crate::thread::{Result, Thread, ThreadState, Value};

/// A value that outlasts handle scopes. A number is kept as the bits of its register.
pub enum KeptValue {
    Number(u64),
    Object(RootCell),
}

impl KeptValue {
    pub fn new(thread: &Thread, value: Value) -> KeptValue {
        match value {
            Value::Object(object) => KeptValue::Object(RootCell::new(thread.get_nullable(object), Strength::Strong)),
            number => KeptValue::Number(thread.to_raw(number)),
        }
    }

    /// A number comes as a `long` with its bits.
    pub fn get<'s>(&self, thread: &Thread<'s>) -> Value<'s> {
        match self {
            KeptValue::Number(bits) => Value::Long(*bits as i64),
            KeptValue::Object(cell) => Value::Object(thread.root_nullable(thread.load(cell))),
        }
    }
}

/// The content of a register. The compiler may have removed a box or a vector, neither of which has an identity.
pub enum Reading<'s> {
    /// A number may come as a `long` with its bits.
    Value(Value<'s>),
    Boxed(&'s Method, Box<Reading<'s>>),
    Removed(&'s Class, Option<u32>, Vec<(u32, BasicType, Reading<'s>)>),
}

impl<'s> Reading<'s> {
    /// The value, for which an object may have to be made.
    pub fn into_value(self, thread: &mut Thread<'s>) -> Result<Value<'s>> {
        match self {
            Reading::Value(value) => Ok(value),
            Reading::Boxed(factory, number) => {
                let number = number.into_value(thread)?;
                hooks::call(thread, factory, &[number])
            }
            Reading::Removed(class, length, fields) => {
                let object = match length {
                    Some(length) => thread.allocate_array(&class.shape, length as i32)?,
                    None => thread.allocate(&class.shape)?,
                };
                for (offset, basic_type, field) in fields {
                    let value = field.into_value(thread)?;
                    // SAFETY: the compiler has described the object, and a reference comes from a handle.
                    unsafe { write_field(thread.get(object), FieldOffset(offset), basic_type, thread.to_raw(value)) };
                }
                Ok(object.into())
            }
        }
    }
}

/// Names one of the frames that a compiled frame stands for. Its code has been invalidated, and so gets no new frames.
#[derive(Clone, Copy, PartialEq, Eq)]
struct FrameKey {
    compilation: u32,
    record: usize,
    position: PositionId,
}

impl FrameKey {
    fn new(frame: CompiledFrame, position: PositionId) -> FrameKey {
        FrameKey { compilation: frame.code.number, record: frame.record as usize, position }
    }
}

/// In the order in which they were made.
static CHANGES: Mutex<Vec<(FrameKey, Register, KeptValue)>> = Mutex::new(Vec::new());

/// Takes the changes that a debugger has made to a frame which is being deoptimised.
pub fn take_changes<'s>(thread: &Thread<'s>, frame: CompiledFrame, position: PositionId) -> Vec<(Register, Value<'s>)> {
    if !marks::is_debuggable() {
        return Vec::new();
    }
    let (key, mut changes) = (FrameKey::new(frame, position), CHANGES.lock());
    changes.extract_if(.., |change| change.0 == key).map(|(_, register, value)| (register, value.get(thread))).collect()
}

#[derive(Clone, Copy)]
enum Storage<'c> {
    /// A native method has no locals, and compiled code may have kept none.
    Opaque,
    Interpreted(&'c Frame),
    Compiled(CompiledFrame<'c>, &'c VirtualFrame),
}

/// A running method of a thread that is the caller, or is stopped.
#[derive(Clone, Copy)]
pub struct InspectedFrame<'c> {
    pub method: &'c Method,
    /// None for a native method.
    pub location: Option<(&'c RegisterCode, Pc)>,
    storage: Storage<'c>,
}

/// The methods that a thread is in, newest first. Those that no class declares are left out.
pub fn frames(state: &ThreadState) -> impl Iterator<Item = InspectedFrame<'_>> {
    stack::activations(state).flat_map(|activation| {
        let mut frames = smallvec::SmallVec::<[InspectedFrame; 4]>::new();
        let mut add = |(code, pc): (_, Pc), storage| {
            frames.push(InspectedFrame { method: RegisterCode::method(code), location: Some((code, pc)), storage });
        };
        match activation {
            Activation::Native(method) if method.slot().is_none() => {}
            Activation::Native(method) => {
                frames.push(InspectedFrame { method, location: None, storage: Storage::Opaque })
            }
            Activation::Interpreted(frame) => {
                frame.location().into_iter().for_each(|at| add(at, Storage::Interpreted(frame)))
            }
            Activation::Compiled(frame) if marks::is_debuggable() && frame.site.state.is_some() => {
                for inner in frame.code.tables.frames_at(frame.site) {
                    let position = frame.code.position(inner.position);
                    add((position.code, position.pc), Storage::Compiled(frame, inner));
                }
            }
            Activation::Compiled(frame) => {
                let mut next = Some(frame.site.position);
                while let Some(position) = next.map(|id| frame.code.position(id)) {
                    add((position.code, position.pc), Storage::Opaque);
                    next = position.caller;
                }
            }
        }
        frames
    })
}

impl InspectedFrame<'_> {
    /// Where in its instruction the frame is stopped. None if its locals cannot be reached.
    pub fn moment(&self) -> Option<Moment> {
        match self.storage {
            Storage::Opaque => None,
            Storage::Interpreted(frame) => Some(frame.moment()),
            Storage::Compiled(_, inner) => Some(inner.moment),
        }
    }

    /// The kind of the value in a register. None if the frame keeps none there.
    pub fn kind_in(&self, register: Register) -> Option<Kind> {
        let (code, pc) = self.location.filter(|(code, _)| register.index() < code.register_count())?;
        code.live(pc, self.moment()?).kind(register)
    }

    /// The content of a register, if the frame keeps a value there.
    pub fn read<'s>(&self, thread: &Thread<'s>, register: Register) -> Option<Reading<'s>> {
        let kind = self.kind_in(register)?;
        match self.storage {
            Storage::Opaque => None,
            Storage::Interpreted(frame) => {
                // SAFETY: the register is live with this kind, so the collector has kept it up to date.
                Some(Reading::Value(unsafe { thread.value_of(*Frame::register(frame, register), kind.basic_type()) }))
            }
            Storage::Compiled(frame, inner) => {
                let key = FrameKey::new(frame, inner.position);
                if let Some(change) = CHANGES.lock().iter().rfind(|change| (change.0, change.1) == (key, register)) {
                    return Some(Reading::Value(change.2.get(thread)));
                }
                let source = frame.code.tables.registers_of(inner).iter().find(|entry| entry.0 == register);
                let zero = if kind == Kind::Reference { Value::Object(None) } else { Value::Long(0) };
                Some(source.map_or(Reading::Value(zero), |entry| read_source(thread, frame, entry.1)))
            }
        }
    }

    /// Puts a value in a register that holds one of its kind. False if the register does not.
    ///
    /// # Safety
    /// An object is of a class that the code expects there.
    pub unsafe fn write(&self, thread: &Thread, register: Register, kind: Kind, value: Value) -> bool {
        match self.storage {
            _ if self.kind_in(register) != Some(kind) => return false,
            Storage::Opaque => return false,
            // SAFETY: the register is one of the frame's, whose thread is not running.
            Storage::Interpreted(frame) => unsafe { *Frame::register(frame, register) = thread.to_raw(value) },
            Storage::Compiled(frame, inner) => {
                CHANGES.lock().push((FrameKey::new(frame, inner.position), register, KeptValue::new(thread, value)));
            }
        }
        true
    }

    pub fn is_compiled(&self) -> bool {
        matches!(self.storage, Storage::Compiled(..))
    }
}

fn read_source<'s>(thread: &Thread<'s>, frame: CompiledFrame, source: Source) -> Reading<'s> {
    let code = frame.code;
    Reading::Value(match source {
        Source::Slot(slot, kind) => {
            let address = code.slot_address(frame.record as usize, slot);
            // SAFETY: the frame is stopped at a site with this source, and the collector keeps its slots up to date.
            unsafe { thread.value_of(*address as u64, kind.basic_type()) }
        }
        Source::Number(index) => Value::Long(code.tables.numbers[index as usize] as i64),
        Source::Cell(index) => Value::Object(thread.root_nullable(thread.load(&code.cells[index as usize]))),
        Source::Object(index) => {
            return match &code.tables.objects[index as usize] {
                VirtualObject::Boxed { factory, number } => {
                    let number = number.map_or(Reading::Value(Value::Long(0)), |it| read_source(thread, frame, it));
                    Reading::Boxed(factory.held(thread), Box::new(number))
                }
                VirtualObject::Allocated { class, length, fields, .. } => {
                    let read = |&(offset, basic_type, field)| (offset, basic_type, read_source(thread, frame, field));
                    Reading::Removed(class.held(thread), *length, fields.iter().map(read).collect())
                }
            };
        }
    })
}
