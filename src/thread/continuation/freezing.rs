//! Freezing suspended continuations so that they take little memory, and thawing them again.
//!
//! Freezing copies the used part of the stacks out and unmaps them. The references move to an array that the
//! continuation's Java object holds, so a collection spends no more on a frozen continuation than on any old object.

use std::io;
use std::mem::{MaybeUninit, offset_of};
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, Release};

use hashbrown::HashMap;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::{Continuation, FROZEN, SUSPENDED, packing, pool};
use crate::heap::{self, Cause, CellId, Ref, RootCell, Roots};
use crate::hooks;
use crate::thread::{FrameVisitor, Result, StoppedWorld, Thread, ThreadState};

/// The bytes of all frozen stacks. Only a marking frees those of abandoned continuations, and as they lie
/// outside the heap they would not bring one about. So one is asked for when they pass a limit.
static FROZEN_BYTES: AtomicUsize = AtomicUsize::new(0);
static COLLECTION_LIMIT: AtomicUsize = AtomicUsize::new(LEAST_COLLECTION_LIMIT);
const LEAST_COLLECTION_LIMIT: usize = 128 << 20;

/// For the start of a piece of machine code, how many frames it has in frozen continuations.
static FROZEN_FRAMES: LazyLock<Mutex<HashMap<u32, usize>>> = LazyLock::new(Mutex::default);

pub(super) struct Frozen {
    /// Packed one after the other: the machine stack, the state, the interpreter's stack, and the address of each slot,
    /// which is a word that holds a reference.
    bytes: Box<[u8]>,
    slot_count: u32,
    /// Holds, weakly, an array with the object of each slot, and then whatever else the frames keep alive.
    objects: RootCell,
    /// The start of the machine code of each compiled frame.
    code: Box<[u32]>,
}

impl Drop for Frozen {
    fn drop(&mut self) {
        FROZEN_BYTES.fetch_sub(self.bytes.len(), Relaxed);
        let mut frames = FROZEN_FRAMES.lock();
        self.code.iter().for_each(|&start| *frames.entry(start).or_default() -= 1);
    }
}

/// What a walk over one continuation's roots has found. Its buffers are reused for the next continuation.
#[derive(Default)]
struct Survey {
    slots: Vec<usize>,
    cells: Vec<CellId>,
    code: Vec<u32>,
    packed: Vec<u8>,
}

impl FrameVisitor for Survey {
    fn slot(&mut self, slot: *mut usize) {
        // SAFETY: the slot is part of a continuation that this thread has claimed.
        self.slots.extend((unsafe { slot.read() } != 0).then_some(slot.addr()));
    }

    fn cell(&mut self, cell: CellId) {
        self.cells.push(cell);
    }

    fn code(&mut self, start: usize) {
        self.code.push(start as u32);
    }
}

/// How much of a state is kept. The argument buffer at its end holds nothing across a call.
const STATE_BYTES: usize = offset_of!(ThreadState, arguments);
const _: () = assert!(STATE_BYTES + size_of::<[u64; 256]>() == size_of::<ThreadState>());

/// # Safety
/// The range is aligned, and is the caller's alone for as long as the slice is used.
unsafe fn words_in<'w>(range: Range<usize>) -> &'w mut [usize] {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts_mut(range.start as *mut usize, range.len() / size_of::<usize>()) }
}

impl Continuation {
    fn machine_frames(&self) -> Range<usize> {
        self.stack_pointer.load(Relaxed)..self.address
    }

    /// The used part of the interpreter's stack. The state must be in place.
    fn interpreter_frames(&self) -> Range<usize> {
        self.state().interpreter_stack.start..self.state().interpreter_top.get()
    }

    fn hold_in_object(&self, _thread: &Thread, array: Option<Ref<'_>>) {
        // SAFETY: a claimed continuation's handles are roots, and nothing collects while the thread is borrowed.
        let object = unsafe { Ref::from_address(self.object_address()) };
        object
            .expect("a claimed continuation is alive")
            .set_ref(self.state().mounting.frozen_field.expect("it is a continuation's state"), array);
    }

    /// Copies out a claimed continuation, which is then no longer resident.
    fn freeze(&self, thread: &mut Thread, survey: &mut Survey) -> Result<()> {
        let state = self.state();
        survey.slots.clear();
        survey.cells.clear();
        survey.code.clear();
        state.visit_roots(survey);
        survey.cells.sort_unstable_by_key(|cell| cell.address());
        survey.cells.dedup();
        let length = survey.slots.len() + survey.cells.len();
        let array = thread.allocate_array(hooks::object_array_shape(), length as i32)?;
        // SAFETY: the slots are roots until the continuation leaves the list, and nothing collects before that.
        let load = |&slot: &usize| unsafe { Ref::from_address(*(slot as *const usize) & !Roots::TAG_MASK) };
        // SAFETY: the frames keep the owners of these cells alive.
        let load_cell = |cell: &CellId| unsafe { Ref::from_address(cell.load()) };
        let objects = survey.slots.iter().map(load).chain(survey.cells.iter().map(load_cell));
        objects.enumerate().for_each(|(index, object)| thread.get(array).set_element(index, object));
        self.hold_in_object(thread, Some(thread.get(array)));

        survey.packed.clear();
        for range in [self.machine_frames(), self.address..self.address + STATE_BYTES, self.interpreter_frames()] {
            // SAFETY: the range lies in the continuation's place.
            packing::pack(unsafe { words_in(range) }, self.address, &mut survey.packed);
        }
        packing::pack(&survey.slots, self.address, &mut survey.packed);
        FROZEN_BYTES.fetch_add(survey.packed.len(), Relaxed);
        let mut frames = FROZEN_FRAMES.lock();
        survey.code.iter().for_each(|&start| *frames.entry(start).or_default() += 1);
        drop(frames);
        *self.frozen.lock() = Some(Frozen {
            bytes: survey.packed.as_slice().into(),
            slot_count: survey.slots.len() as u32,
            objects: RootCell::tagged(thread.get(array), self.number),
            code: survey.code.as_slice().into(),
        });
        pool::vacate(self);
        Ok(())
    }

    /// Puts a claimed continuation back in its place, which has just been made resident. The caller holds its object.
    pub(super) fn thaw(&self, thread: &Thread) {
        let frozen = self.frozen.lock().take().expect("the continuation was frozen");
        let objects = thread.load(&frozen.objects).expect("the continuation's object holds the array");
        let mut packed = &*frozen.bytes;
        let mut slots = SmallVec::<[usize; 64]>::from_elem(0, frozen.slot_count as usize);
        // SAFETY: the words go back to where they were, and each slot is one of them or in a vector of the state.
        unsafe {
            packing::unpack(&mut packed, self.address, words_in(self.machine_frames()));
            packing::unpack(&mut packed, self.address, words_in(self.address..self.address + STATE_BYTES));
            packing::unpack(&mut packed, self.address, words_in(self.interpreter_frames()));
            packing::unpack(&mut packed, self.address, &mut slots);
            for (index, &slot) in slots.iter().enumerate() {
                let word = &mut *(slot as *mut usize);
                *word = *word & Roots::TAG_MASK | Ref::address_of(objects.element(index));
            }
        }
        self.hold_in_object(thread, None);
        self.state().narrow_limits(self.machine_frames().start);
    }

    /// Frees what a frozen continuation owns outside the heap, if its object has died.
    pub(super) fn drop_if_dead(&self) -> bool {
        let Some(frozen) = self.frozen.lock().take_if(|frozen| frozen.objects.load() == 0) else { return false };
        let mut packed = &*frozen.bytes;
        packing::unpack(&mut packed, self.address, &mut vec![0; self.machine_frames().len() / size_of::<usize>()]);
        let mut state = MaybeUninit::<ThreadState>::zeroed();
        let start = state.as_mut_ptr() as usize;
        // SAFETY: these are the words of the state up to its argument buffer, and no other copy of them is left.
        unsafe {
            packing::unpack(&mut packed, self.address, words_in(start..start + STATE_BYTES));
            state.assume_init_drop();
        }
        true
    }
}

/// Runs `make_resident`, having frozen some continuations if too many are resident. May collect, but not after
/// `make_resident` has succeeded.
pub(super) fn with_room<T>(thread: &mut Thread, make_resident: impl Fn() -> io::Result<T>) -> io::Result<T> {
    freeze_all(thread, pool::claim_surplus());
    make_resident().or_else(|_| {
        freeze_all(thread, pool::claim_all());
        make_resident()
    })
}

fn freeze_all(thread: &mut Thread, mut places: Vec<&'static Continuation>) {
    if places.is_empty() {
        return;
    }
    let mut survey = Survey::default();
    let mut frozen = 0;
    for place in &places {
        if let Err(thrown) = thread.scope(|thread| place.freeze(thread, &mut survey)) {
            // With a full heap the rest stay as they are.
            thread.scope(|thread| _ = thread.catch(thrown));
            break;
        }
        frozen += 1;
    }
    let (frozen, resident) = places.split_at_mut(frozen);
    // No thread may thaw one of them before it has been unmapped.
    pool::unmap(frozen);
    frozen.iter().for_each(|place| place.phase.store(FROZEN, Release));
    resident.iter().for_each(|place| place.phase.store(SUSPENDED, Release));

    if FROZEN_BYTES.load(Relaxed) > COLLECTION_LIMIT.load(Relaxed) {
        // Raising the limit first keeps other threads from asking for a collection too.
        postpone_collection();
        thread.collect_concurrently(Cause::Metadata);
    }
}

/// Sets the size of the frozen stacks at which the next marking is asked for. They may grow by as much as that
/// collection has to visit, which bounds its cost for each byte frozen.
pub(super) fn postpone_collection() {
    let limit = 2 * FROZEN_BYTES.load(Relaxed) + heap::statistics().used;
    COLLECTION_LIMIT.store(limit.max(LEAST_COLLECTION_LIMIT), Relaxed);
}

/// The start of each piece of machine code that has a frame in a frozen continuation.
pub fn frozen_code(_: &StoppedWorld<'_>, mut visit: impl FnMut(usize)) {
    let mut frames = FROZEN_FRAMES.lock();
    frames.retain(|_, count| *count > 0);
    frames.keys().for_each(|&start| visit(start as usize));
}
