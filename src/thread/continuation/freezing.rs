//! Making long-suspended continuations small.
//!
//! Freezing copies the used part of the stacks out and gives their pages back. The references move to an array in
//! the heap, so a collection spends no more on a frozen continuation than on any old object.

use std::mem::offset_of;
use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, Release};

use super::{Continuation, FROZEN, SUSPENDED, pool};
use crate::heap::{Ref, RootCell, Roots, Shape, Strength};
use crate::hooks::{self, FrameVisitor};
use crate::thread::{Result, Thread, ThreadState};

pub(super) struct Frozen {
    /// The two ranges of [`Continuation::used_memory`], one after the other.
    bytes: Box<[u8]>,
    /// The addresses of the words that hold references.
    slots: Box<[usize]>,
    /// Holds an array with the object of each slot, and then whatever else the frames keep alive.
    objects: RootCell,
    /// The start of the machine code of each compiled frame.
    code: Box<[u32]>,
}

#[derive(Default)]
struct Survey {
    slots: Vec<usize>,
    cells: Vec<RootCell>,
    code: Vec<u32>,
}

impl FrameVisitor for Survey {
    fn slot(&mut self, slot: *mut usize) {
        // SAFETY: the slot is part of a continuation that this thread has claimed.
        self.slots.extend((unsafe { slot.read() } != 0).then_some(slot.addr()));
    }

    fn class(&mut self, shape: &'static Shape) {
        self.cells.extend(shape.unloadable.then(|| hooks::class_mirror(shape)));
    }

    fn cell(&mut self, cell: RootCell) {
        self.cells.push(cell);
    }

    fn code(&mut self, start: usize) {
        self.code.push(start as u32);
    }
}

impl Continuation {
    /// The machine stack with the state, and the interpreter's stack. The argument buffer between them holds nothing
    /// across a call.
    fn used_memory(&self, interpreter_bytes: usize) -> [Range<usize>; 2] {
        const { assert!(offset_of!(ThreadState, arguments) + size_of::<[u64; 256]>() == size_of::<ThreadState>()) };
        let interpreter = self.address + size_of::<ThreadState>();
        let machine = self.stack_pointer.load(Relaxed)..self.address + offset_of!(ThreadState, arguments);
        [machine, interpreter..interpreter + interpreter_bytes]
    }

    /// Copies out a claimed continuation, which is then no longer resident.
    fn freeze(&'static self, thread: &mut Thread, survey: &mut Survey) -> Result<()> {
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
        let objects = survey.slots.iter().map(load).chain(survey.cells.iter().map(|&cell| thread.load(cell)));
        objects.enumerate().for_each(|(index, object)| thread.get(array).set_element(index, object));

        let ranges = self.used_memory(state.interpreter_top.get() - state.interpreter_stack.start);
        // SAFETY: both ranges lie in the continuation's place.
        let parts = ranges.map(|range| unsafe { std::slice::from_raw_parts(range.start as *const u8, range.len()) });
        *self.frozen.lock() = Some(Frozen {
            bytes: parts.concat().into(),
            slots: survey.slots.as_slice().into(),
            objects: RootCell::new(Some(thread.get(array)), Strength::Strong),
            code: survey.code.as_slice().into(),
        });
        pool::set_resident(self, false);
        Ok(())
    }

    /// Puts a claimed continuation back in its place.
    pub(super) fn thaw(&'static self, thread: &Thread) {
        let frozen = self.frozen.lock().take().expect("the continuation was frozen");
        let objects = thread.load(frozen.objects).expect("a strong cell was cleared");
        pool::set_resident(self, true);
        let [machine, interpreter] = self.used_memory(0);
        let (first, second) = frozen.bytes.split_at(machine.len());
        // SAFETY: the bytes go back to where they were, and each slot is one of them or in a vector of the state.
        unsafe {
            (machine.start as *mut u8).copy_from_nonoverlapping(first.as_ptr(), first.len());
            (interpreter.start as *mut u8).copy_from_nonoverlapping(second.as_ptr(), second.len());
            for (index, &slot) in frozen.slots.iter().enumerate() {
                let word = &mut *(slot as *mut usize);
                *word = *word & Roots::TAG_MASK | Ref::address_of(objects.element(index));
            }
        }
        frozen.objects.free();
    }
}

/// Freezes some continuations if too many are resident. May collect.
pub(super) fn make_room(thread: &mut Thread) {
    let places = pool::claim_surplus();
    if places.is_empty() {
        return;
    }
    let (mut has_room, mut survey) = (true, Survey::default());
    for place in &places {
        // With a full heap they stay as they are.
        has_room = has_room
            && thread
                .scope(|thread| place.freeze(thread, &mut survey).map_err(|thrown| _ = thread.catch(thrown)).is_ok());
        place.phase.store(if has_room { FROZEN } else { SUSPENDED }, Release);
    }
    pool::discard(places);
}

/// The start of each piece of machine code that has a frame in a frozen continuation. The world is stopped.
pub fn frozen_code(mut visit: impl FnMut(usize)) {
    for place in pool::all() {
        place.frozen.lock().iter().flat_map(|frozen| &frozen.code).for_each(|&start| visit(start as usize));
    }
}
