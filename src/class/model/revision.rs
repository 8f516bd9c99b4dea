//! The versions that a class goes through when agents redefine it.
//!
//! A class, its methods and its fields keep their identity. What changes is the class file behind them, and with it the
//! run-time constant pool. Frames that were running go on in their old code.
//!
//! The original revision lasts as long as its class. Each later one has a *token*: an empty object that stands for it
//! in the heap, as a mirror does for a class. The class keeps the latest revision's token alive, and frames, compiled
//! code and stack traces keep those of the revisions that they use. The collector frees a revision whose token has
//! died. A reference to a later revision must therefore borrow the `Thread`, so that no collection can start, or be
//! held for a handle scope.

use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

use parking_lot::Mutex;

use super::{Class, Field, Kept, Method};
use crate::classfile::{ClassFile, Constant, FieldInfo, MethodInfo, PoolIndex};
use crate::heap::{CellId, CellRef, Ref, RootCell, Strength};
use crate::thread::{StoppedWorld, Thread};

/// Tells apart the revisions that a class has at one time. The numbers wrap around, and skip those that are in use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RevisionId(pub u16);

impl RevisionId {
    pub const ORIGINAL: RevisionId = RevisionId(0);
    /// A stack trace has 15 bits for one.
    pub const MAX: RevisionId = RevisionId(0x7fff);
}

struct Redefinition {
    id: RevisionId,
    /// Its members are in the order of the original. Added methods come last.
    file: ClassFile,
    /// The positions of the original methods that it has deleted. For each, the file has one that only fails.
    deleted: Vec<usize>,
    resolved: OnceLock<Box<[AtomicU32]>>,
    token: RootCell,
    /// What its constants and call sites keep alive.
    cells: Mutex<Vec<RootCell>>,
    earlier: Redefinitions,
}

/// A class's redefinitions, newest first.
#[derive(Default)]
pub(in crate::class) struct Redefinitions(AtomicPtr<Redefinition>);

impl Redefinitions {
    #[inline]
    fn newest(&self) -> Option<&Redefinition> {
        // SAFETY: the list owns its entries, and frees one only when nothing holds its token.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    fn iter(&self) -> impl Iterator<Item = &Redefinition> {
        std::iter::successors(self.newest(), |redefinition| redefinition.earlier.newest())
    }

    pub fn count(&self) -> usize {
        self.iter().count()
    }

    /// Adds a revision, which becomes the latest. The list must hold fewer than [`RevisionId::MAX`] entries.
    pub fn push(&self, _: &StoppedWorld<'_>, file: ClassFile, deleted: Vec<usize>, token: Ref<'_>) {
        let taken: hashbrown::HashSet<u16> = self.iter().map(|redefinition| redefinition.id.0).collect();
        let last = self.newest().map_or(0, |newest| newest.id.0);
        let id = (last + 1..=RevisionId::MAX.0).chain(1..last).find(|id| !taken.contains(id));
        let redefinition = Redefinition {
            id: RevisionId(id.expect("the caller has counted them")),
            file,
            deleted,
            resolved: OnceLock::new(),
            token: RootCell::new(Some(token), Strength::Owned),
            cells: Mutex::default(),
            earlier: Redefinitions(AtomicPtr::new(self.0.load(Ordering::Relaxed))),
        };
        self.0.store(Box::into_raw(Box::new(redefinition)), Ordering::Release);
    }

    /// Reports the cells that the class keeps alive on behalf of its redefinitions.
    pub fn trace(&self, visit: &mut dyn FnMut(CellId)) {
        self.newest().into_iter().for_each(|newest| visit(newest.token.id()));
        self.iter().for_each(|redefinition| redefinition.cells.lock().iter().for_each(|cell| visit(cell.id())));
    }

    /// Frees the first entry, which exists.
    ///
    /// # Safety
    /// Nothing refers to that entry any more, and no other thread reads the list.
    unsafe fn pop(&self) {
        // SAFETY: `push` made this box, and the caller hands it over.
        let first = unsafe { Box::from_raw(self.0.load(Ordering::Relaxed)) };
        self.0.store(first.earlier.0.swap(ptr::null_mut(), Ordering::Relaxed), Ordering::Release);
    }
}

impl Drop for Redefinitions {
    fn drop(&mut self) {
        while self.newest().is_some() {
            // SAFETY: the whole list is being given up.
            unsafe { self.pop() };
        }
    }
}

/// A constant that the annotations of a later revision name, copied so that it outlasts that revision.
pub(in crate::class) enum LaterConstant {
    Text(Box<[u8]>),
    Number(Constant<'static>),
}

impl LaterConstant {
    fn get(&self) -> Constant<'_> {
        match self {
            LaterConstant::Text(text) => Constant::Utf8(text),
            LaterConstant::Number(number) => *number,
        }
    }
}

/// A class as one of its class files describes it. A constant pool index means something only with one of these.
#[derive(Clone, Copy)]
pub struct Revision<'c> {
    pub class: &'c Class,
    redefinition: Option<&'c Redefinition>,
}

/// A stored pointer to a revision, as [`Kept`] is for a class. The holder knows the class, and keeps the revision's
/// token alive or dies with it.
pub struct KeptRevision(Option<Kept<Redefinition>>);

impl KeptRevision {
    /// # Safety
    /// As for [`Kept::new`].
    pub unsafe fn new(revision: Revision) -> KeptRevision {
        // SAFETY: the caller's promise.
        KeptRevision(revision.redefinition.map(|redefinition| unsafe { Kept::new(redefinition) }))
    }

    #[inline]
    pub fn of<'c>(&'c self, class: &'c Class) -> Revision<'c> {
        Revision { class, redefinition: self.0.as_deref() }
    }
}

impl<'c> Revision<'c> {
    #[inline]
    pub fn id(self) -> RevisionId {
        self.redefinition.map_or(RevisionId::ORIGINAL, |redefinition| redefinition.id)
    }

    /// This revision's class file. `None` for arrays and primitive types.
    #[inline]
    pub fn file(self) -> Option<&'c ClassFile> {
        self.redefinition.map(|redefinition| &redefinition.file).or(self.class.file())
    }

    /// The entry of one of the class's own methods. None for a linker, a stand-in, or an added method that this
    /// revision lacks.
    pub fn method(self, method: &Method) -> Option<MethodInfo<'c>> {
        match method.position() {
            Some(position) => Some(self.file()?.method(position)),
            None => {
                self.added_entries().find(|it| it.name() == method.name() && it.descriptor() == method.descriptor())
            }
        }
    }

    /// Whether the class was loaded with the method, and is without it in this revision.
    pub(super) fn has_deleted(self, method: &Method) -> bool {
        let deleted = self.redefinition.map_or(&[][..], |redefinition| &redefinition.deleted);
        method.position().is_some_and(|position| deleted.binary_search(&position).is_ok())
    }

    /// The entry of one of the class's own fields.
    pub fn field(self, field: &Field) -> FieldInfo<'c> {
        self.file().expect("only class files declare fields").field(field.position())
    }

    /// Whether new calls run this revision.
    #[inline]
    pub fn is_latest(self) -> bool {
        let newest = self.class.redefinitions.0.load(Ordering::Acquire);
        ptr::eq(newest, self.redefinition.map_or(ptr::null(), ptr::from_ref))
    }

    #[inline]
    pub(in crate::class) fn resolved(self) -> &'c OnceLock<Box<[AtomicU32]>> {
        self.redefinition.map_or(&self.class.resolved, |redefinition| &redefinition.resolved)
    }

    #[inline]
    pub fn is_original(self) -> bool {
        self.redefinition.is_none()
    }

    /// The cell of the object that must stay alive while this revision is in use. The original needs none.
    #[inline]
    pub fn token(self) -> Option<CellRef<'c>> {
        self.redefinition.map(|redefinition| redefinition.token.borrow())
    }

    /// False once a marking has found it, or its class, dead.
    pub fn is_alive(self) -> bool {
        self.class.is_alive() && self.token().is_none_or(|token| token.load() != 0)
    }

    /// Keeps the revision and its class until the thread's innermost scope ends.
    pub fn held<'s>(self, thread: &Thread<'s>) -> Revision<'s> {
        thread.root_nullable(self.token().and_then(|token| thread.load(token)));
        // SAFETY: its token has just got a handle.
        let redefinition = self.redefinition.map(|redefinition| unsafe { &*ptr::from_ref(redefinition) });
        Revision { class: self.class.held(thread), redefinition }
    }

    /// A cell that keeps `object` alive for as long as this revision is.
    pub fn keep(self, object: Option<Ref<'_>>) -> CellRef<'c> {
        let cell = RootCell::new(object, Strength::Owned);
        let address = cell.address();
        self.own(cell);
        // SAFETY: the revision drops its cells only when it is freed.
        unsafe { CellRef::from_address(address) }.expect("a cell has an address")
    }

    /// Makes this revision the owner of `cell`, which is then traced with the class and freed with the revision.
    pub(in crate::class) fn own(self, cell: RootCell) {
        match self.redefinition {
            Some(redefinition) => redefinition.cells.lock().push(cell),
            None => self.class.accrued.lock().cells.push(cell),
        }
    }

    /// The index of one of this revision's constants for [`Class::lasting_constant`]. None if that pool is full, or no
    /// annotation may name such a constant.
    pub fn lasting_index(self, index: PoolIndex) -> Option<PoolIndex> {
        let (constant, original) = (self.file()?.pool().get(index)?, self.class.file()?.pool());
        // To `==`, the two zeros of a floating-point type are equal and a NaN is not even itself.
        let is_same = |other: &Constant<'_>| match (constant, *other) {
            (Constant::Float(one), Constant::Float(other)) => one.to_bits() == other.to_bits(),
            (Constant::Double(one), Constant::Double(other)) => one.to_bits() == other.to_bits(),
            (one, other) => one == other,
        };
        if original.get(index).as_ref().is_some_and(is_same) {
            return Some(index);
        }
        let later = &mut self.class.accrued.lock().later_constants;
        let position = later.iter().position(|other| is_same(&other.get())).unwrap_or(later.len());
        let index = u16::try_from(original.count() + position).ok()?;
        if position == later.len() {
            later.push(match constant {
                Constant::Utf8(text) => LaterConstant::Text(text.into()),
                Constant::Integer(value) => LaterConstant::Number(Constant::Integer(value)),
                Constant::Long(value) => LaterConstant::Number(Constant::Long(value)),
                Constant::Float(value) => LaterConstant::Number(Constant::Float(value)),
                Constant::Double(value) => LaterConstant::Number(Constant::Double(value)),
                _ => return None,
            });
        }
        Some(PoolIndex(index))
    }
}

impl Class {
    /// The revision with which the class was defined, which lasts as long as the class.
    #[inline]
    pub fn original(&self) -> Revision<'_> {
        Revision { class: self, redefinition: None }
    }

    /// The revision that new calls run, and that reflection shows.
    #[inline]
    pub fn latest<'t>(&'t self, _: &'t Thread) -> Revision<'t> {
        Revision { class: self, redefinition: self.redefinitions.newest() }
    }

    /// [`Class::latest`], kept until the thread's innermost scope ends.
    pub fn hold_latest<'s>(&self, thread: &Thread<'s>) -> Revision<'s> {
        self.latest(thread).held(thread)
    }

    pub fn is_redefined(&self) -> bool {
        !self.original().is_latest()
    }

    /// The revision with this number, or `None` if it has been freed.
    #[inline]
    pub fn find_revision<'t>(&'t self, _: &'t Thread, id: RevisionId) -> Option<Revision<'t>> {
        let redefinition = match id {
            RevisionId::ORIGINAL => None,
            _ => Some(self.redefinitions.iter().find(|redefinition| redefinition.id == id)?),
        };
        Some(Revision { class: self, redefinition })
    }

    /// Frees the revisions that a marking has found dead.
    ///
    /// # Safety
    /// The world has been stopped since that collection, and no code of theirs is left.
    pub(in crate::class) unsafe fn free_dead_revisions(&self, _: &StoppedWorld<'_>) {
        let mut freed = hashbrown::HashSet::new();
        let mut rest = &self.redefinitions;
        while let Some(redefinition) = rest.newest() {
            if redefinition.token.load() == 0 {
                freed.insert(redefinition.id);
                // SAFETY: whatever refers to a revision keeps its token alive.
                unsafe { rest.pop() };
            } else {
                rest = &redefinition.earlier;
            }
        }
        if !freed.is_empty() {
            self.accrued.lock().outcomes.retain(|(id, _), _| !freed.contains(id));
        }
    }

    /// An entry of a pool that no redefinition disturbs: the original, and after it what later revisions have added.
    pub fn lasting_constant(&self, index: PoolIndex) -> Option<Constant<'_>> {
        let original = self.file()?.pool();
        match index.as_usize().checked_sub(original.count()) {
            Some(position) => Some(match self.accrued.lock().later_constants.get(position)? {
                // SAFETY: the box is neither changed nor freed before its class is.
                LaterConstant::Text(text) => Constant::Utf8(unsafe { &*ptr::from_ref::<[u8]>(text) }),
                LaterConstant::Number(number) => *number,
            }),
            None => original.get(index),
        }
    }
}
