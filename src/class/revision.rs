//! The versions that a class goes through when agents redefine it.
//!
//! A class, its methods and its fields keep their identity. What changes is the class file behind them, and with it the
//! run-time constant pool. Frames that were running go on in their old code, so a revision lasts as long as its class.

use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

use super::{Class, Method};
use crate::classfile::{ClassFile, Constant, MethodInfo, PoolIndex};

/// How often the class had been redefined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RevisionId(pub u16);

impl RevisionId {
    pub const ORIGINAL: RevisionId = RevisionId(0);
    /// A stack trace has 15 bits for one.
    pub const MAX: RevisionId = RevisionId(0x7fff);
}

struct Redefinition {
    id: RevisionId,
    /// Its members are in the order of the original.
    file: ClassFile,
    resolved: OnceLock<Box<[AtomicU32]>>,
    earlier: *mut Redefinition,
}

// SAFETY: `earlier` never changes, and neither does what it points to.
unsafe impl Sync for Redefinition {}

/// A class's redefinitions, newest first.
#[derive(Default)]
pub(super) struct Redefinitions(AtomicPtr<Redefinition>);

impl Redefinitions {
    #[inline]
    fn newest(&self) -> Option<&Redefinition> {
        // SAFETY: the list owns its entries, and frees them only when it is dropped.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    fn iter(&self) -> impl Iterator<Item = &Redefinition> {
        // SAFETY: as above.
        std::iter::successors(self.newest(), |redefinition| unsafe { redefinition.earlier.as_ref() })
    }

    #[inline]
    pub fn newest_file(&self) -> Option<&ClassFile> {
        self.newest().map(|redefinition| &redefinition.file)
    }

    /// The world is stopped.
    pub fn push(&self, file: ClassFile) {
        let id = RevisionId(self.newest().map_or(0, |newest| newest.id.0) + 1);
        let redefinition =
            Redefinition { id, file, resolved: OnceLock::new(), earlier: self.0.load(Ordering::Relaxed) };
        self.0.store(Box::into_raw(Box::new(redefinition)), Ordering::Release);
    }
}

impl Drop for Redefinitions {
    fn drop(&mut self) {
        let mut next = std::mem::replace(self.0.get_mut(), ptr::null_mut());
        while !next.is_null() {
            // SAFETY: `push` made this box.
            next = unsafe { Box::from_raw(next) }.earlier;
        }
    }
}

/// A class as one of its class files describes it. A constant pool index means something only with one of these.
#[derive(Clone, Copy)]
pub struct Revision {
    pub class: &'static Class,
    redefinition: Option<&'static Redefinition>,
}

impl Revision {
    #[inline]
    pub fn id(self) -> RevisionId {
        self.redefinition.map_or(RevisionId::ORIGINAL, |redefinition| redefinition.id)
    }

    /// None for arrays and primitive types.
    #[inline]
    pub fn file(self) -> Option<&'static ClassFile> {
        self.redefinition.map(|redefinition| &redefinition.file).or(self.class.original_file())
    }

    /// The entry of one of the class's own methods. None for a linker or a stand-in.
    pub fn method(self, method: &Method) -> Option<MethodInfo<'static>> {
        Some(self.file()?.method(method.position()?))
    }

    #[inline]
    pub(super) fn resolved(self) -> &'static OnceLock<Box<[AtomicU32]>> {
        self.redefinition.map_or(&self.class.resolved, |redefinition| &redefinition.resolved)
    }

    #[inline]
    pub fn is_original(self) -> bool {
        self.redefinition.is_none()
    }

    /// The index of one of this revision's constants for [`Class::lasting_constant`]. None if that pool is full.
    pub fn lasting_index(self, index: PoolIndex) -> Option<PoolIndex> {
        let (constant, original) = (self.file()?.pool().get(index)?, self.class.original_file()?.pool());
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
        let position = later.iter().position(is_same).unwrap_or(later.len());
        let index = u16::try_from(original.count() + position).ok()?;
        later.extend((position == later.len()).then_some(constant));
        Some(PoolIndex(index))
    }
}

impl Class {
    /// The revision that new calls run, and that reflection shows.
    #[inline]
    pub fn latest(&'static self) -> Revision {
        Revision { class: self, redefinition: self.redefinitions.newest() }
    }

    #[inline]
    pub fn revision(&'static self, id: RevisionId) -> Revision {
        let find = || self.redefinitions.iter().find(|redefinition| redefinition.id == id);
        Revision { class: self, redefinition: if id == RevisionId::ORIGINAL { None } else { find() } }
    }

    /// An entry of a pool that no redefinition disturbs: the original, and after it what later revisions have added.
    pub fn lasting_constant(&'static self, index: PoolIndex) -> Option<Constant<'static>> {
        let original = self.original_file()?.pool();
        match index.as_usize().checked_sub(original.count()) {
            Some(position) => self.accrued.lock().later_constants.get(position).copied(),
            None => original.get(index),
        }
    }
}
