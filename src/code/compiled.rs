//! What the runtime knows about machine code.
//!
//! Each call in machine code is a [`Site`], which is found by its return address. A site says which Java frames the
//! compiled frame stands for, where its references are, and what the code wants of the runtime there.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering};

use super::fault::Fault;
use super::profile::Speculations;
use super::{Kind, Moment, Pc, Register, RegisterCode};
use crate::class::{Class, Method};
use crate::classfile::BasicType;
use crate::heap::RootCell;
use crate::heap::address_space::CODE;

/// An instruction of a method that may have been inlined.
#[derive(Clone, Copy)]
pub struct Position<'c> {
    pub code: &'c RegisterCode,
    pub pc: Pc,
    /// The call at which the method was inlined.
    pub caller: Option<PositionId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PositionId(pub u32);

/// A hash of a call's place, and of the calls at which its method has been inlined. It is the same in every run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallPath(pub u32);

/// What has been learnt of the receivers along one path. There is one for each frequent class.
#[derive(Clone, Copy)]
pub struct PathReceiver<'c> {
    pub path: CallPath,
    /// None if no class is worth a guess.
    pub class: Option<&'c Class>,
    /// The class's share of the calls.
    pub percent: u8,
}

/// An 8-byte word among those of a compiled frame that the runtime reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(pub u16);

/// Where deoptimisation finds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Slot(Slot, Kind),
    /// An index into [`Tables::numbers`].
    Number(u32),
    /// An index into [`CompiledCode::cells`].
    Cell(u32),
    /// An index into [`Tables::objects`].
    Object(u32),
}

/// An index into [`Tables::frames`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameId(pub u32);

/// An interpreter frame that a compiled one stands for. Sites share those that are the same.
pub struct VirtualFrame {
    pub position: PositionId,
    /// Where in its instruction the frame is stopped. In the newest frame, `InCall` means that the site completes the
    /// instruction: the interpreter stores the site's result, and goes on with the next instruction.
    pub moment: Moment,
    pub caller: Option<FrameId>,
    /// The part of [`Tables::registers`] that lists the live registers which are not zero.
    pub registers: Range<u32>,
}

/// An object whose allocation the compiler has removed. Deoptimisation creates it from this description.
pub enum VirtualObject<'c> {
    Allocated {
        class: &'c Class,
        /// For an array.
        length: Option<u32>,
        /// Offset, type and value of each field or element that is not zero.
        fields: Box<[(u32, BasicType, Source)]>,
        /// The locks on the object that were elided. Bit `n` is set if the frame entered this object's monitor while it
        /// held `n` other monitors.
        locks: u32,
    },
    /// A boxed number. It is created by calling `valueOf`, so that small values keep their shared boxes. A `number` of
    /// None stands for zero.
    Boxed { factory: &'c Method, number: Option<Source> },
}

impl VirtualObject<'_> {
    pub fn locks(&self) -> u32 {
        if let VirtualObject::Allocated { locks, .. } = self { *locks } else { 0 }
    }
}

/// Why compiled code deoptimises of its own accord.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    /// A speculation about one instruction failed.
    Failed(Speculations),
    /// No speculation has failed, so the deoptimisation does not count towards recompiling. The code leaves a rare case
    /// to the interpreter, or a stress test has asked for it.
    Blameless,
}

impl Reason {
    pub fn name(self) -> &'static str {
        match self {
            Reason::Failed(failed) => failed.iter_names().next().map_or("", |(name, _)| name),
            Reason::Blameless => "blameless",
        }
    }
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name().to_lowercase())
    }
}

/// What a call to the slow-path stub asks for. Operands travel in the thread's argument buffer, and a result comes
/// back in its `result` field.
#[derive(Clone, Copy)]
pub enum Request<'c> {
    /// The site calls a Java method, and not the slow-path stub.
    Call,
    /// The check on entry to a method: a safepoint poll and a test for stack overflow.
    Enter,
    Poll,
    New(&'c Class),
    /// Operands: the class and the length.
    NewArray,
    /// Operand: the object.
    MonitorEnter,
    /// Operands: the details, with an object in place of its class.
    Raise(Fault),
    /// The site is no call but an access, which has faulted because its object is null.
    NullTrap,
    /// Like `Raise`, but the exception is the result.
    NewException(Fault),
    /// Operand: the exception.
    Throw,
    /// Runs the site's instruction in the runtime. Operands: the registers that it reads.
    Perform,
    /// Links the site's call and selects its method. Operand: the receiver, if any. Result: the address of the method
    /// in the low 32 bits, and that of the appendix's cell in the high 32.
    Link,
    /// Notes the receiver of a call of this method. Operand: its class. No collection may happen meanwhile.
    Sample(CallPath, &'c Method),
    /// Deoptimises the frame. If the newest frame is throwing, the source says where the exception is.
    Deoptimize(Reason, Option<Source>),
}

/// A call in machine code.
pub struct Site<'c> {
    /// The offset of the return address.
    pub offset: u32,
    /// The offset of the landing pad, the code that takes exceptions from this call. Zero if there is none.
    pub landing: u32,
    pub position: PositionId,
    /// The part of [`Tables::reference_slots`] that lists the live references.
    pub references: Range<u32>,
    pub request: Request<'c>,
    /// The newest of the frames in which the interpreter would go on. None if the call never comes back to this frame.
    pub state: Option<FrameId>,
}

/// What lowering tells the runtime about the code that it has made.
#[derive(Default)]
pub struct Tables<'c> {
    /// The distance from the stack pointer up to the frame pointer.
    pub frame_size: u32,
    /// The distance from slot zero up to the frame pointer.
    pub slots_below_frame: u32,
    /// The offset of the code that takes the frame off the stack and jumps to the interpreter. Any site may return
    /// there. Zero if the code saves no registers, since a stub then does that.
    pub departure: u32,
    /// Sorted by offset.
    pub sites: Vec<Site<'c>>,
    pub positions: Vec<Position<'c>>,
    pub reference_slots: Vec<Slot>,
    pub frames: Vec<VirtualFrame>,
    pub registers: Vec<(Register, Source)>,
    pub objects: Vec<VirtualObject<'c>>,
    pub numbers: Vec<u64>,
    /// What the compilation knew of receivers, for the next one.
    pub receivers: Vec<PathReceiver<'c>>,
    /// Whether the code was compiled in haste, and counts its entries and iterations.
    pub is_draft: bool,
}

impl Tables<'_> {
    /// The frames in which the interpreter would go on from a site, newest first.
    pub fn frames_at(&self, site: &Site) -> impl Iterator<Item = &VirtualFrame> {
        let frames = &self.frames;
        let frame = |id: Option<FrameId>| id.map(|id| &frames[id.0 as usize]);
        std::iter::successors(frame(site.state), move |callee| frame(callee.caller))
    }

    pub fn registers_of(&self, frame: &VirtualFrame) -> &[(Register, Source)] {
        &self.registers[frame.registers.start as usize..frame.registers.end as usize]
    }

    /// The locks that are elided at this site because their objects are virtual, as in [`VirtualObject::locks`].
    pub fn virtual_locks_at(&self, site: &Site) -> u32 {
        let sources = self.frames_at(site).flat_map(|frame| self.registers_of(frame));
        sources.fold(0, |locks, &(_, source)| match source {
            Source::Object(index) => locks | self.objects[index as usize].locks(),
            _ => locks,
        })
    }

    pub fn shrink_to_fit(&mut self) {
        self.sites.shrink_to_fit();
        self.positions.shrink_to_fit();
        self.reference_slots.shrink_to_fit();
        self.frames.shrink_to_fit();
        self.registers.shrink_to_fit();
        self.objects.shrink_to_fit();
        self.numbers.shrink_to_fit();
    }
}

/// The machine code of one compilation, with its tables.
///
/// While the code has a frame, it keeps the classes and objects that it names alive. Otherwise it holds them weakly,
/// and is freed before any of them is.
pub struct CompiledCode<'c> {
    pub number: u32,
    pub root: &'c RegisterCode,
    /// The loop at which the code is entered, if it is for on-stack replacement.
    pub loop_entry: Option<Pc>,
    /// The methods whose code is part of it.
    pub inlined: Box<[&'c RegisterCode]>,
    pub memory: Range<usize>,
    pub tables: Tables<'c>,
    /// The objects that the code names, and the mirrors of the unloadable classes that it names. It holds them
    /// strongly only while it runs.
    pub cells: Box<[RootCell]>,
    /// Whether it was compiled from another program's profile, and runs only until this one's code is ready.
    pub is_stand_in: bool,
    /// Whether the code can no longer be entered. Frames that are already in it keep running.
    pub is_retired: AtomicBool,
    /// Whether an assumption has failed, so that its frames deoptimise as soon as they would go on. It is set while the
    /// world is stopped.
    pub is_invalid: AtomicBool,
    /// How often it has deoptimised, or gone to the runtime, for something that a new compilation would handle.
    pub misses: AtomicU32,
    /// How often the count of a draft has run out in it.
    pub samples: AtomicU32,
}

/// Machine code is aligned to this many bytes, so a table with one entry for each granule maps any address to its code.
pub const GRANULE: usize = 128;

const GRANULES: usize = (CODE.end - CODE.start) / GRANULE;
static OWNERS: [AtomicPtr<()>; GRANULES] = [const { AtomicPtr::new(std::ptr::null_mut()) }; GRANULES];

impl<'c> CompiledCode<'c> {
    /// Makes the code's addresses known to [`CompiledCode::find`], until its memory is used again.
    pub fn register(&self) {
        for address in self.memory.clone().step_by(GRANULE) {
            OWNERS[(address - CODE.start) / GRANULE]
                .store(std::ptr::from_ref(self).cast_mut().cast(), Ordering::Release);
        }
    }

    /// The code and site of a return address, or None if it is not in compiled code.
    ///
    /// # Safety
    /// `return_address` is on a stack, and stays there for `'c`.
    #[inline]
    pub unsafe fn find(return_address: usize) -> Option<(&'c Self, &'c Site<'c>)> {
        // SAFETY: the caller's promise.
        let code = unsafe { CompiledCode::containing(return_address.wrapping_sub(1)) }?;
        let offset = (return_address - code.memory.start) as u32;
        let index = code.tables.sites.binary_search_by_key(&offset, |site| site.offset).expect("every call has a site");
        Some((code, &code.tables.sites[index]))
    }

    /// # Safety
    /// If `address` is in compiled code, that code has a frame for `'c`.
    #[inline]
    pub unsafe fn containing(address: usize) -> Option<&'c Self> {
        let owner = OWNERS.get(address.wrapping_sub(CODE.start) / GRANULE)?;
        // SAFETY: code is not freed while it has a frame.
        unsafe { owner.load(Ordering::Acquire).cast::<Self>().as_ref() }
    }

    pub fn position(&self, id: PositionId) -> Position<'c> {
        self.tables.positions[id.0 as usize]
    }

    /// The address of a slot in the frame whose frame pointer is `frame`.
    pub fn slot_address(&self, frame: usize, slot: Slot) -> *mut usize {
        (frame - self.tables.slots_below_frame as usize + usize::from(slot.0) * 8) as *mut usize
    }

    pub fn is_retired(&self) -> bool {
        self.is_retired.load(Ordering::Relaxed)
    }

    pub fn is_invalid(&self) -> bool {
        self.is_invalid.load(Ordering::Relaxed)
    }
}

/// The time that the compiler has spent, to which it adds after each compilation.
pub static COMPILATION_NANOSECONDS: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);

pub fn compilation_time() -> std::time::Duration {
    std::time::Duration::from_nanos(COMPILATION_NANOSECONDS.load(std::sync::atomic::Ordering::Relaxed))
}
