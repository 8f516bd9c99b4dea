//! A mock runtime: a few shapes and a list of roots.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use crate::heap::address_space::{CLASSES, reserve};
use crate::heap::{
    self, Cause, CellId, Config, Depth, FieldOffset, Progress, Ref, ReferenceStrength, Roots, Runtime, Shape,
    ShapeKind, header,
};

pub const NODE_FIELDS: [FieldOffset; 3] = [FieldOffset(8), FieldOffset(12), FieldOffset(20)];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Node,
    /// Its references lie too far apart for a plain shape.
    Wide,
    Objects(u32),
    Bytes(u32),
    Reference(ReferenceStrength),
}

pub struct World {
    pub roots: Vec<Cell<usize>>,
    shapes: Vec<&'static Shape>,
}

impl World {
    pub fn new(config: Config, roots: usize) -> World {
        use ReferenceStrength::{Final, Phantom, Soft, Weak};
        heap::set_processor_count(4);
        heap::initialize(config).unwrap();
        reserve(CLASSES.start..CLASSES.start + 4096, libc::PROT_READ | libc::PROT_WRITE).unwrap();
        let links = [Shape::REFERENCE_NEXT, Shape::REFERENCE_DISCOVERED];
        // SAFETY: these shapes are placed as classes are, and the tests' objects follow them.
        let references = [Soft, Weak, Final, Phantom]
            .map(|strength| unsafe { Shape::instance(ShapeKind::Reference(strength), 32, &links, false) });
        // SAFETY: likewise.
        let others = unsafe {
            [
                Shape::instance(ShapeKind::Instance, 24, &NODE_FIELDS, false),
                Shape::instance(ShapeKind::Instance, 1024, &[FieldOffset(8), FieldOffset(1020)], false),
                Shape::array(ShapeKind::ReferenceArray, 2, false),
                Shape::array(ShapeKind::PrimitiveArray, 0, false),
            ]
        };
        // SAFETY: each shape gets a place of its own in the page just mapped.
        let place = |(shape, address)| unsafe { &*(*(address as *mut std::mem::MaybeUninit<Shape>)).write(shape) };
        let shapes = others.into_iter().chain(references).zip(CLASSES.step_by(64)).map(place).collect();
        World { roots: vec![Cell::new(0); roots], shapes }
    }

    pub fn with_heap_of(megabytes: usize, roots: usize) -> World {
        World::new(Config { max_size: Some(megabytes << 20), ..Config::default() }, roots)
    }

    pub fn root(&self, index: usize) -> Option<Ref<'static>> {
        Some(self.roots[index].get()).filter(|&address| address != 0).map(Ref::at)
    }

    pub fn set_root(&self, index: usize, object: Option<Ref<'_>>) {
        self.roots[index].set(Ref::address_of(object));
    }

    pub fn collect(&self, depth: Depth) -> Depth {
        // SAFETY: a test has one thread, takes no buffers, and reloads its references from the roots.
        unsafe { heap::collect(self, depth, Cause::AllocationFailure) }.depth
    }

    /// Takes one step of the concurrent cycle, or makes the pause that it needs. False if there is no cycle.
    pub fn advance(&self) -> bool {
        // SAFETY: as in `collect`.
        match unsafe { heap::advance_cycle(self) } {
            Progress::Idle => return false,
            Progress::Worked | Progress::Ended(_) => {}
            // SAFETY: likewise.
            Progress::NeedsPause | Progress::Wait(_) => _ = unsafe { heap::collect(self, Depth::Young, Cause::Cycle) },
        }
        true
    }

    /// Starts a cycle, and runs it until its marking has just ended.
    pub fn mark_concurrently(&self) {
        heap::request_cycle(Cause::Explicit);
        while !heap::access::is_clearing() {
            self.advance();
        }
    }

    pub fn finish_cycle(&self) {
        while self.advance() {}
    }

    /// A new object with `id` as its identity hash, or None if even an exhaustive collection leaves no room.
    pub fn try_make(&self, form: Form, id: u32) -> Option<Ref<'static>> {
        let (index, length) = match form {
            Form::Node => (0, None),
            Form::Wide => (1, None),
            Form::Objects(length) => (2, Some(length)),
            Form::Bytes(length) => (3, Some(length)),
            Form::Reference(strength) => (4 + strength as usize, None),
        };
        let shape = self.shapes[index];
        let size = length.map_or(shape.size as usize, |length| shape.array_size(length));
        let mut depth = Some(Depth::Young);
        let address = loop {
            match heap::allocate(size) {
                Some(address) => break address,
                None => depth = self.collect(depth?).deeper(),
            }
        };
        // SAFETY: the memory has just been allocated.
        let memory = unsafe { std::slice::from_raw_parts_mut(address as *mut u64, size / 8) };
        assert!(memory.iter().all(|&word| word == 0), "new memory is not zero");
        memory[0] = std::ptr::from_ref(shape) as u64 | u64::from(id) << header::HASH_SHIFT;
        memory[1] = length.unwrap_or(0).into();
        Some(Ref::at(address))
    }

    pub fn make(&self, form: Form, id: u32) -> Ref<'static> {
        self.try_make(form, id).expect("the heap is full")
    }
}

pub fn id_of(object: Ref<'_>) -> u32 {
    (object.header().load(Relaxed) >> header::HASH_SHIFT) as u32
}

impl Runtime for World {
    fn roots(&self, roots: &mut Roots) {
        roots.slots.extend(self.roots.iter().map(Cell::as_ptr));
    }

    fn classes(&self) -> &dyn crate::heap::ClassGraph {
        self
    }
}

impl crate::heap::ClassGraph for World {
    fn class_mirror(&self, _: &Shape) -> CellId {
        unreachable!("no shape is unloadable")
    }

    fn trace_mirror(&self, _: Ref<'_>, _: &mut dyn FnMut(CellId)) {}

    fn trace_loader(&self, _: Ref<'_>, _: &mut dyn FnMut(CellId)) {}

    fn trace_permanent_classes(&self, _: &mut dyn FnMut(CellId)) {}
}
