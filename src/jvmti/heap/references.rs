//! The references that a walk follows: from the roots, and from one object to another.

use std::ops::ControlFlow;

use hashbrown::{HashMap, HashSet};

use super::contents::{Numbering, mirrored};
use crate::class::{self, Class, string};
use crate::classfile::{BasicType, Constant, PoolIndex};
use crate::code::inspection::{self, Reading};
use crate::heap::{CellId, ClassGraph, Ref};
use crate::jdk::fields::java_fields;
use crate::jvmti::threads::{id_of, stacks::Location};
use crate::thread::{StoppedWorld, Thread, ThreadState, Value, continuation};

java_fields!("jdk/internal/vm/Continuation" { FROZEN = "frozen" });

/// A `jvmtiHeapReferenceKind`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
pub enum Kind {
    Class = 1,
    Field = 2,
    Element = 3,
    Loader = 4,
    Signers = 5,
    ProtectionDomain = 6,
    Interface = 7,
    StaticField = 8,
    Constant = 9,
    Superclass = 10,
    Global = 21,
    SystemClass = 22,
    StackLocal = 24,
    JniLocal = 25,
    Thread = 26,
}

/// A `jvmtiHeapReferenceInfo`, laid out as for a local variable. An index takes the place of the thread's tag.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Detail {
    pub first: i64,
    thread_id: i64,
    pub depth: i32,
    pub method: usize,
    location: i64,
    pub slot: i32,
    rest: [i64; 2],
}

impl Detail {
    pub fn index(index: i32) -> Detail {
        Detail { first: index.into(), ..Detail::default() }
    }
}

pub struct Reference<'t> {
    pub kind: Kind,
    /// None for a kind that has none. That of a local lacks the tag of its thread.
    pub detail: Option<Detail>,
    /// The object that holds the reference, or the thread that has it in a frame.
    pub holder: Option<Ref<'t>>,
    pub target: Ref<'t>,
}

impl Reference<'_> {
    pub fn is_root(&self) -> bool {
        self.kind as i32 >= Kind::Global as i32
    }
}

/// Receives what a walk finds.
pub trait Visitor<'t> {
    /// Tells whether the target's own references are to be followed.
    fn reference(&mut self, reference: &Reference<'t>) -> ControlFlow<(), bool>;

    /// An object's references have been shown.
    fn object(&mut self, _numbering: &mut Numbering<'t>, _object: Ref<'t>) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

struct Walk<'t, 'v> {
    thread: &'t Thread<'t>,
    visitor: &'v mut dyn Visitor<'t>,
    numbering: Numbering<'t>,
    /// The addresses of the objects that are pending or done.
    reached: HashSet<usize>,
    pending: Vec<Ref<'t>>,
}

/// Shows `visitor` each reference that can be reached from `start`, or from the roots.
pub fn follow<'t>(
    thread: &'t Thread,
    world: &StoppedWorld<'_>,
    start: Option<Ref<'t>>,
    visitor: &mut dyn Visitor<'t>,
) -> ControlFlow<()> {
    let reached = start.iter().map(|start| start.address()).collect();
    let mut walk =
        Walk { thread, visitor, numbering: Numbering::default(), reached, pending: start.into_iter().collect() };
    if start.is_none() {
        walk.roots(world)?;
    }
    while let Some(object) = walk.pending.pop() {
        walk.references_in(object)?;
        walk.visitor.object(&mut walk.numbering, object)?;
    }
    ControlFlow::Continue(())
}

impl<'t> Walk<'t, '_> {
    fn show(
        &mut self,
        kind: Kind,
        detail: Option<Detail>,
        holder: Option<Ref<'t>>,
        target: Option<Ref<'t>>,
    ) -> ControlFlow<()> {
        if let Some(target) = target
            && self.visitor.reference(&Reference { kind, detail, holder, target })?
            && self.reached.insert(target.address())
        {
            self.pending.push(target);
        }
        ControlFlow::Continue(())
    }

    /// The object in a cell that is strong, or whose owner has been reached.
    fn object_in(&self, cell: CellId) -> Option<Ref<'t>> {
        // SAFETY: such a cell is up to date, and the world is stopped.
        unsafe { Ref::from_address(cell.load()) }
    }

    fn roots(&mut self, world: &StoppedWorld<'_>) -> ControlFlow<()> {
        let thread = self.thread;
        // Reading a frame makes handles, which are no roots of the program.
        let states = world.threads().iter().copied().chain(continuation::resident_states(world));
        let held: Vec<_> = states.map(|state| (state, state.held_objects(thread))).collect();
        for cell in CellId::all_strong() {
            self.show(Kind::Global, None, None, self.object_in(cell))?;
        }
        for class in class::all_classes(thread).into_iter().filter(|class| class.permanent().is_some()) {
            self.show(Kind::SystemClass, None, None, Some(class.mirror(thread)))?;
        }
        held.into_iter().try_for_each(|(state, objects)| self.thread_roots(state, objects))
    }

    /// `held` is all that the state keeps alive. What no local variable accounts for is shown as a local reference.
    fn thread_roots(&mut self, state: &ThreadState, held: Vec<Ref<'t>>) -> ControlFlow<()> {
        let thread = self.thread;
        let owner = if state.is_continuation() { state.current_object(thread) } else { state.java_object(thread) };
        self.show(Kind::Thread, None, None, owner)?;
        let of_thread = Detail { thread_id: owner.map_or(0, id_of), ..Detail::default() };
        let mut shown = HashSet::<usize>::from_iter(owner.map(Ref::address));
        for (depth, frame) in (0..).zip(inspection::frames(state)) {
            let (Some((code, _)), Location { method, index }) = (frame.location, Location::of(thread, frame)) else {
                continue;
            };
            for slot in 0..code.local_count {
                let reading = code.register_of_slot(slot).and_then(|register| frame.read(thread, register));
                if let Some(Reading::Value(Value::Object(Some(object)))) = reading {
                    shown.insert(thread.get(object).address());
                    let detail = Detail { depth, method, location: index, slot: slot.into(), ..of_thread };
                    self.show(Kind::StackLocal, Some(detail), owner, Some(thread.get(object)))?;
                }
            }
        }
        let method = inspection::frames(state).next().map_or(0, |newest| Location::of(thread, newest).method);
        let mut others = held.into_iter().filter(|object| shown.insert(object.address()));
        others
            .try_for_each(|object| self.show(Kind::JniLocal, Some(Detail { method, ..of_thread }), owner, Some(object)))
    }

    fn references_in(&mut self, object: Ref<'t>) -> ControlFlow<()> {
        let (holder, stood_for) = (Some(object), mirrored(object));
        match stood_for {
            Some(class) => self.references_of_class(class)?,
            None => self.show(Kind::Class, None, holder, Some(Class::of(object).mirror(self.thread)))?,
        }
        let kind = if stood_for.is_some() { Kind::StaticField } else { Kind::Field };
        for &(index, field) in
            self.numbering.fields_in(object).iter().filter(|it| it.1.basic_type == BasicType::Reference)
        {
            self.show(kind, Some(Detail::index(index)), holder, object.reference_at(field.offset))?;
        }
        // What the frames of a frozen continuation refer to lies in an array, in a field that its class does not declare.
        if Class::of(object).superclass_chain().any(|class| class.is_jdk_class("jdk/internal/vm/Continuation")) {
            self.show(Kind::JniLocal, Some(Detail::default()), None, FROZEN.get_ref(object))?;
        }
        if Class::of(object).component_class().is_some_and(|component| !component.is_primitive()) {
            for index in 0..object.length() {
                self.show(Kind::Element, Some(Detail::index(index as i32)), holder, object.element(index as usize))?;
            }
        }
        ControlFlow::Continue(())
    }

    fn references_of_class(&mut self, class: &'t Class) -> ControlFlow<()> {
        let (thread, mirror) = (self.thread, class.mirror(self.thread));
        let (Some(file), holder) = (class.latest(thread).file(), Some(mirror)) else {
            return ControlFlow::Continue(());
        };
        let superclass = class.superclass().filter(|superclass| superclass.superclass().is_some());
        self.show(Kind::Superclass, None, holder, superclass.map(|superclass| superclass.mirror(thread)))?;
        self.show(Kind::Loader, None, holder, class.loader().object(thread))?;
        self.show(Kind::ProtectionDomain, None, holder, mirror.get_ref(class::offsets().class_protection_domain))?;
        self.show(Kind::Signers, None, holder, mirror.get_ref(class::offsets().class_signers))?;
        for interface in class.interfaces() {
            self.show(Kind::Interface, None, holder, Some(interface.mirror(thread)))?;
        }
        let mut texts = HashMap::new();
        for index in 1..file.pool().count() as u16 {
            match file.pool().get(PoolIndex(index)) {
                Some(Constant::String(text)) => _ = texts.insert(text, index),
                Some(Constant::Class(_)) => {
                    let named = class.latest(thread).resolved_class(PoolIndex(index)).map(|named| named.mirror(thread));
                    self.show(Kind::Constant, Some(Detail::index(index.into())), holder, named)?;
                }
                _ => {}
            }
        }
        // A class does not record which entry a method handle or a call site came from, so those get the index zero.
        let mut constants = Vec::new();
        class::LoadedClasses.trace_mirror(mirror, &mut |cell| constants.extend(self.object_in(cell)));
        for constant in constants.into_iter().filter(|&constant| mirrored(constant).is_none()) {
            let text = (Class::of(constant) == class::well_known().string).then(|| string::to_mutf8(constant));
            let index = text.and_then(|text| texts.get(&*text).copied()).unwrap_or(0);
            self.show(Kind::Constant, Some(Detail::index(index.into())), holder, Some(constant))?;
        }
        ControlFlow::Continue(())
    }
}
