//! Following references from marked objects, for a full collection and for the concurrent marker alike.

use super::references::{self, SoftExpiry};
use super::slots;
use super::work::{self, BATCH, Worker};
use crate::heap::access::Slot;
use crate::heap::{CellId, ClassGraph, Ref, ReferenceStrength, Roots, Shape, ShapeKind};

/// Where a [`Tracer`] records what it has found alive.
pub trait MarkTable: Copy + Send {
    /// Marks the object at `address`. True for the one caller that is first, and never for null or an object that this
    /// marking leaves out. `SHARED` says whether other threads are marking.
    fn mark<const SHARED: bool>(self, address: usize) -> bool;
    /// Hears the size of each marked object.
    fn note_size<const SHARED: bool>(self, _address: usize, _size: usize) {}
    /// Whether `address` is that of an object which this marking has yet to find strongly reachable.
    fn may_die(self, address: usize) -> bool;
}

const RECENT_CLASSES: usize = 61;
/// How many objects are being fetched from memory while one is scanned.
const FETCHED_AHEAD: usize = 8;

/// One thread's part in a marking. An untagged task is a marked object whose references have not been followed.
#[repr(align(128))]
pub struct Tracer<M> {
    pub tasks: Vec<usize>,
    pub marks: M,
    expiry: SoftExpiry,
    /// The references whose referents have been passed over.
    pub discovered: Vec<usize>,
    /// The size of the objects that have been scanned.
    pub bytes: usize,
    /// Live mirrors and loaders, for the runtime to trace.
    owners: Vec<usize>,
    /// The addresses of the unloadable classes of live objects.
    classes: Vec<usize>,
    /// Keeps most repeats out of `classes`.
    recent_classes: [usize; RECENT_CLASSES],
}

impl<M: MarkTable> Tracer<M> {
    pub fn new(marks: M, expiry: SoftExpiry) -> Tracer<M> {
        Tracer {
            tasks: Vec::new(),
            marks,
            expiry,
            discovered: Vec::new(),
            bytes: 0,
            owners: Vec::new(),
            classes: Vec::new(),
            recent_classes: [0; RECENT_CLASSES],
        }
    }

    #[inline(always)]
    pub fn reach<const SHARED: bool>(&mut self, address: usize) {
        if self.marks.mark::<SHARED>(address) {
            self.tasks.push(address);
        }
    }

    pub fn reach_cell(&mut self, cell: CellId) {
        self.reach::<true>(cell.load());
    }

    /// Marks what the roots refer to. It leaves out the dependent roots, whose slots come last.
    pub fn reach_roots(&mut self, roots: &Roots) {
        roots.addresses().take(roots.slots.len()).for_each(|address| self.reach::<true>(address));
        roots.cells.iter().for_each(|&cell| self.reach_cell(cell));
    }

    /// Treats the referent of a marked `reference` as its strength demands.
    pub fn reach_referent<const SHARED: bool>(&mut self, reference: Ref<'_>, strength: ReferenceStrength) {
        let referent = Slot::of(reference, Shape::REFERENT).load();
        if !self.marks.may_die(referent) {
            return;
        }
        if references::is_discoverable(reference, strength, self.expiry) {
            self.discovered.push(reference.address());
        } else {
            self.reach::<SHARED>(referent);
        }
    }

    /// Has the next [`Tracer::trace_classes`] ask what `object` owns, if it is a mirror or a loader.
    pub fn note_owner(&mut self, object: Ref<'_>) {
        if matches!(object.shape().kind, ShapeKind::Mirror | ShapeKind::Loader) {
            self.owners.push(object.address());
        }
    }

    /// Asks the runtime what the classes found so far keep alive, and marks that.
    pub fn trace_classes(&mut self, graph: &dyn ClassGraph) {
        for address in std::mem::take(&mut self.classes) {
            // SAFETY: no class is freed before the marking is over.
            self.reach_cell(graph.class_mirror(unsafe { &*(address as *const Shape) }));
        }
        for owner in std::mem::take(&mut self.owners).into_iter().map(Ref::at) {
            match owner.shape().kind {
                ShapeKind::Mirror => graph.trace_mirror(owner, &mut |cell| self.reach_cell(cell)),
                _ => graph.trace_loader(owner, &mut |cell| self.reach_cell(cell)),
            }
        }
    }

    fn note_class(&mut self, shape: &Shape) {
        let address = std::ptr::from_ref(shape).addr();
        if std::mem::replace(&mut self.recent_classes[address % RECENT_CLASSES], address) != address {
            self.classes.push(address);
        }
    }

    #[inline(always)]
    fn scan<const SHARED: bool>(&mut self, object: Ref<'_>) {
        let shape = object.shape();
        if shape.unloadable {
            self.note_class(shape);
        }
        let size = if shape.plain { shape.size as usize } else { object.size_as(shape) };
        self.bytes += size;
        self.marks.note_size::<SHARED>(object.address(), size);
        if shape.plain {
            slots::each_plain(object, shape, |slot| self.reach::<SHARED>(slot.load()));
        } else if shape.kind != ShapeKind::PrimitiveArray {
            self.scan_special::<SHARED>(object, shape);
        }
    }

    #[inline(never)]
    fn scan_special<const SHARED: bool>(&mut self, object: Ref<'_>, shape: &Shape) {
        slots::each_field(object, shape, |slot| self.reach::<SHARED>(slot.load()));
        match shape.kind {
            ShapeKind::Reference(strength) => self.reach_referent::<SHARED>(object, strength),
            _ => self.note_owner(object),
        }
        match slots::trailing(object, shape) {
            long if long.len() > work::LONGEST_RUN => work::push_runs(&mut self.tasks, long),
            short => slots::each_in(short, |slot| self.reach::<SHARED>(slot.load())),
        }
    }
}

impl<M: MarkTable> Worker for Tracer<M> {
    fn tasks(&mut self) -> &mut Vec<usize> {
        &mut self.tasks
    }

    /// Objects wait in a short queue on their way from the stack, so that memory has time to deliver them.
    #[inline(never)]
    fn run_batch<const SHARED: bool>(&mut self) {
        let (mut queue, mut first, mut end) = ([0; FETCHED_AHEAD], 0, 0);
        let mut budget = BATCH;
        loop {
            while end - first < FETCHED_AHEAD && budget > 0 {
                let Some(task) = self.tasks.pop() else { break };
                if task & work::TAG_MASK == work::RUN {
                    slots::each_in(work::slots_of_run(task), |slot| self.reach::<SHARED>(slot.load()));
                    budget = budget.saturating_sub(work::RUN_WEIGHT);
                } else {
                    crate::arch::prefetch(task);
                    queue[end % FETCHED_AHEAD] = task;
                    (end, budget) = (end + 1, budget - 1);
                }
            }
            if first == end {
                return;
            }
            self.scan::<SHARED>(Ref::at(queue[first % FETCHED_AHEAD]));
            first += 1;
        }
    }

    fn fork(&self) -> Self {
        Tracer::new(self.marks, self.expiry)
    }
}
