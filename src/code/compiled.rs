//! What the runtime knows about machine code: for each return address, the Java frames that it stands for, where the
//! references are, and what the code wants of the runtime there.

use std::ops::Range;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

use super::fault::Fault;
use super::profile::Surprises;
use super::{Kind, Moment, Pc, Register, RegisterCode};
use crate::class::{Class, Method};
use crate::classfile::BasicType;
use crate::heap::RootCell;
use crate::heap::address_space::CODE;

/// An instruction of a method that may have been inlined.
#[derive(Clone, Copy)]
pub struct Position {
    pub code: &'static RegisterCode,
    pub pc: Pc,
    /// The call at which the method was inlined.
    pub caller: Option<PositionId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PositionId(pub u32);

/// An 8-byte word among those of a compiled frame that the runtime reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(pub u16);

/// Where an exit finds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Slot(Slot, Kind),
    /// An index into [`CompiledCode::numbers`].
    Number(u32),
    /// Zero or null.
    Zero,
    /// An index into [`CompiledCode::cells`].
    Cell(u32),
    /// An index into [`Exit::objects`].
    Object(u32),
}

pub struct ExitFrame {
    pub position: PositionId,
    pub moment: Moment,
    pub registers: Box<[(Register, Source)]>,
}

/// An object whose allocation was removed.
pub enum ExitObject {
    Removed {
        class: &'static Class,
        /// For an array.
        length: Option<u32>,
        /// Offset, type and value of each field or element that is not zero.
        fields: Box<[(u32, BasicType, Source)]>,
        /// How often its monitor is held.
        locks: u32,
    },
    /// A wrapper comes from its class's `valueOf`, which shares the small ones.
    Boxed { factory: &'static Method, number: Source },
}

/// Why compiled code gives up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExitReason {
    /// A guess about one instruction failed.
    Surprise(Surprises),
    /// An assumption about the class hierarchy no longer holds.
    Invalidated,
    /// The interpreter is to repeat an allocation that failed, or the exit is forced for a test.
    Blameless,
}

impl std::fmt::Display for ExitReason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            ExitReason::Surprise(guesses) => guesses.iter_names().try_for_each(|it| f.write_str(&it.0.to_lowercase())),
            ExitReason::Invalidated => f.write_str("invalidated"),
            ExitReason::Blameless => f.write_str("blameless"),
        }
    }
}

/// A way from compiled code back into the interpreter.
pub struct Exit {
    pub reason: ExitReason,
    /// The instruction whose guess failed.
    pub culprit: PositionId,
    /// Oldest first.
    pub frames: Box<[ExitFrame]>,
    pub objects: Box<[ExitObject]>,
    /// The exception in flight, if the newest frame is throwing.
    pub exception: Option<Source>,
}

/// What a call to the slow-path stub asks for. Operands travel in the thread's argument buffer, and a result comes
/// back in its `result` field.
#[derive(Clone, Copy)]
pub enum Request {
    /// Not a call of the stub, but of a Java method.
    Call,
    /// A poll and a test for stack overflow.
    Enter,
    Poll,
    /// If `quiet`, a failure gives null rather than an exception.
    New {
        class: &'static Class,
        quiet: bool,
    },
    /// Operands: the class and the length.
    NewArray {
        quiet: bool,
    },
    /// Operand: the object.
    MonitorEnter,
    /// Operands: the details.
    Raise(Fault),
    /// Operand: the exception.
    Throw,
    /// Runs the site's instruction in the runtime. Operands: the registers that it reads.
    Perform,
    /// Links the site's call and selects its method. Operand: the receiver, if any. Result: the method, and above
    /// it the cell of the appendix.
    Link,
    /// An index into [`CompiledCode::exits`].
    Exit(u32),
}

/// A call in machine code.
pub struct Site {
    /// The offset of the return address.
    pub offset: u32,
    /// The offset of the code that takes exceptions from this call, or zero.
    pub landing: u32,
    pub position: PositionId,
    /// The part of [`CompiledCode::reference_slots`] that lists the live references.
    pub references: Range<u32>,
    pub request: Request,
}

pub struct CompiledCode {
    pub number: u32,
    pub root: &'static RegisterCode,
    /// The loop at which the code is entered, if it is for on-stack replacement.
    pub loop_entry: Option<Pc>,
    /// The methods whose code is part of it.
    pub inlined: Box<[&'static RegisterCode]>,
    pub memory: Range<usize>,
    /// The distance from the stack pointer up to the frame pointer.
    pub frame_size: u32,
    /// The distance from slot zero up to the frame pointer.
    pub slots_below_frame: u32,
    /// Sorted by offset.
    pub sites: Box<[Site]>,
    pub positions: Box<[Position]>,
    pub reference_slots: Box<[Slot]>,
    pub exits: Box<[Exit]>,
    pub numbers: Box<[u64]>,
    /// The objects that the code names, and the mirrors of the unloadable classes that it names. It holds them
    /// strongly only while it runs.
    pub cells: Box<[RootCell]>,
    /// Zero until the code is given up. Code that relies on an assumption tests it.
    pub invalid: Box<AtomicU32>,
    pub exits_taken: AtomicU32,
}

/// Machine code is aligned to this, so that a table tells the owner of any address.
pub const GRANULE: usize = 128;

const GRANULES: usize = (CODE.end - CODE.start) / GRANULE;
static OWNERS: [AtomicPtr<CompiledCode>; GRANULES] = [const { AtomicPtr::new(std::ptr::null_mut()) }; GRANULES];

impl CompiledCode {
    /// Makes the code's addresses known to [`CompiledCode::find`], until its memory is used again.
    pub fn register(&'static self) {
        for address in self.memory.clone().step_by(GRANULE) {
            OWNERS[(address - CODE.start) / GRANULE].store(std::ptr::from_ref(self).cast_mut(), Ordering::Release);
        }
    }

    /// The code and site of a return address, or None if it is not in compiled code.
    ///
    /// # Safety
    /// `return_address` is on a stack now.
    #[inline]
    pub unsafe fn find(return_address: usize) -> Option<(&'static CompiledCode, &'static Site)> {
        // SAFETY: the caller's promise.
        let code = unsafe { CompiledCode::containing(return_address.wrapping_sub(1)) }?;
        let offset = (return_address - code.memory.start) as u32;
        let index = code.sites.binary_search_by_key(&offset, |site| site.offset).expect("every call has a site");
        Some((code, &code.sites[index]))
    }

    /// # Safety
    /// If `address` is in compiled code, that code has a frame.
    #[inline]
    pub unsafe fn containing(address: usize) -> Option<&'static CompiledCode> {
        let owner = OWNERS.get(address.wrapping_sub(CODE.start) / GRANULE)?;
        // SAFETY: code is not freed while it has a frame.
        unsafe { owner.load(Ordering::Acquire).as_ref() }
    }

    pub fn position(&self, id: PositionId) -> Position {
        self.positions[id.0 as usize]
    }

    /// The address of a slot in the frame whose frame pointer is `frame`.
    pub fn slot_address(&self, frame: usize, slot: Slot) -> *mut usize {
        (frame - self.slots_below_frame as usize + usize::from(slot.0) * 8) as *mut usize
    }

    pub fn is_valid(&self) -> bool {
        self.invalid.load(Ordering::Relaxed) == 0
    }
}

/// The time that the compiler has spent, to which it adds after each compilation.
pub static COMPILATION_NANOSECONDS: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);

pub fn compilation_time() -> std::time::Duration {
    std::time::Duration::from_nanos(COMPILATION_NANOSECONDS.load(std::sync::atomic::Ordering::Relaxed))
}
