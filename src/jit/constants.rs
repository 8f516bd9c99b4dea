//! The objects and classes that a compilation names.
//!
//! They are held strongly while the compiler works. Finished code holds them only while it runs, and is dropped when
//! one of them dies, so idle code never keeps a class from being unloaded.

use std::cell::RefCell;

use crate::class::{Class, Method};
use crate::code::RegisterCode;
use crate::heap::{Ref, RootCell, Strength};
use crate::thread::Thread;

struct Entry {
    cell: RootCell,
    /// For an array whose non-zero elements never change: how many dimensions deep that holds.
    stable_dimensions: u8,
}

pub struct Constants<'t> {
    pub thread: &'t mut Thread,
    objects: RefCell<Vec<Entry>>,
    /// The methods that are assumed to have no override.
    pub assumptions: Vec<&'static Method>,
    pub inlined: Vec<&'static RegisterCode>,
}

impl<'t> Constants<'t> {
    pub fn new(thread: &'t mut Thread) -> Constants<'t> {
        Constants { thread, objects: RefCell::default(), assumptions: Vec::new(), inlined: Vec::new() }
    }

    /// The index of `object`, which is the same for the same object.
    pub fn add(&self, object: Ref<'_>) -> u32 {
        let mut objects = self.objects.borrow_mut();
        let index = objects.iter().position(|entry| entry.cell.load() == object.address()).unwrap_or_else(|| {
            objects.push(Entry { cell: RootCell::new(Some(object), Strength::Strong), stable_dimensions: 0 });
            objects.len() - 1
        });
        index as u32
    }

    pub fn get(&self, index: u32) -> Ref<'_> {
        self.thread.load(self.objects.borrow()[index as usize].cell).expect("a strong cell stays full")
    }

    /// Ties the code to the life of `class`.
    pub fn keep(&self, class: &'static Class) {
        if class.shape.unloadable {
            self.add(class.mirror(self.thread));
        }
    }

    pub fn stable_dimensions(&self, index: u32) -> u8 {
        self.objects.borrow()[index as usize].stable_dimensions
    }

    pub fn mark_stable(&self, index: u32, dimensions: u8) {
        let known = &mut self.objects.borrow_mut()[index as usize].stable_dimensions;
        *known = dimensions.max(*known);
    }

    /// For each object that `needed` picks, and each mirror that can die, a new cell for the finished code.
    pub fn cells_for_code(&self, needed: impl Fn(u32) -> bool) -> Vec<Option<RootCell>> {
        let cell = |index: u32| {
            let object = self.get(index);
            let is_mirror = object.shape().kind == crate::heap::ShapeKind::Mirror;
            let is_tie = is_mirror && Class::from_mirror(object).shape.unloadable;
            (is_tie || needed(index)).then(|| RootCell::new(Some(object), Strength::Owned))
        };
        let count = self.objects.borrow().len() as u32;
        (0..count).map(cell).collect()
    }
}

impl Drop for Constants<'_> {
    fn drop(&mut self) {
        self.objects.get_mut().drain(..).for_each(|entry| entry.cell.free());
    }
}
