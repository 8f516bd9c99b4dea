//! What a redefinition can do to the set of methods: add or delete one that no vtable needs, and wrap a native one.
//!
//! To wrap a native method an agent gives it bytecode, and adds a private native method with a prefix in its name, which
//! that bytecode calls. The class's block has no room for another method, so an added one lies in a block of its own. It
//! lasts as long as the class, even if a later revision drops it, because frames of the earlier one may still call it.

use super::lookup::Signature;
use super::method::Origin;
use super::{Class, Method, Revision};
use crate::classfile::MethodInfo;

/// The name and descriptor of an added method, which outlast the revision that they came from.
pub(in crate::class) struct AddedMethod {
    pub name: Box<[u8]>,
    pub descriptor: Box<[u8]>,
    /// Its place among the class's added methods.
    pub index: usize,
}

impl Class {
    pub(in crate::class) fn added_method(&self, signature: Signature<'_>) -> Option<&Method> {
        let accrued = self.accrued.lock();
        let is_meant = |it: &Method| it.name() == signature.name && it.descriptor() == signature.descriptor;
        // SAFETY: the class frees its added methods only when it dies.
        accrued.added_methods.iter().find(|method| is_meant(method)).map(|method| unsafe { method.lend(self) })
    }

    /// The added method with the signature of `info`, which is made unless an earlier revision had it. `None` if the
    /// class space is full.
    pub(in crate::class) fn add_method(&self, info: MethodInfo<'_>) -> Option<&Method> {
        let signature = Signature::new(info.name(), info.descriptor());
        let mut accrued = self.accrued.lock();
        let is_known =
            accrued.added_methods.iter().any(|it| it.name() == info.name() && it.descriptor() == info.descriptor());
        if !is_known {
            let (name, descriptor, index) = (info.name().into(), info.descriptor().into(), accrued.added_methods.len());
            let method =
                Method::make_added(self, AddedMethod { name, descriptor, index }, info.access(), signature.hash)?;
            accrued.added_methods.push(method);
        }
        drop(accrued);
        self.added_method(signature)
    }

    /// The method that has this [`Method::slot`].
    pub fn method_in_slot(&self, slot: usize) -> &Method {
        // SAFETY: as in `added_method`.
        let added = || unsafe { self.accrued.lock().added_methods[slot - self.methods().len()].lend(self) };
        self.methods().get(slot).unwrap_or_else(added)
    }
}

impl Method {
    /// Whether it has the look of a native method that an agent wrapped as its class was loaded: it has bytecode, and a
    /// native method of its class has its name behind a prefix.
    pub fn looks_wrapped(&self) -> bool {
        let is_renamed =
            |other: &Method| other.name().ends_with(self.name()) && other.descriptor() == self.descriptor();
        !self.access.is_native() && self.class().methods().iter().any(|other| other.is_native() && is_renamed(other))
    }

    /// The number by which reflection knows it within its class. None for a linker or a stand-in.
    pub fn slot(&self) -> Option<usize> {
        match &self.origin {
            Origin::Added(added) => Some(self.class().methods().len() + added.index),
            _ => self.position(),
        }
    }
}

impl<'c> Revision<'c> {
    /// The entries of the methods that the original lacks. They follow all others.
    pub(super) fn added_entries(self) -> impl Iterator<Item = MethodInfo<'c>> {
        let declared = self.class.methods().len();
        self.file().into_iter().flat_map(move |file| (declared..file.methods().len()).map(|at| file.method(at)))
    }

    /// The class's methods in this revision.
    pub fn methods(self) -> impl Iterator<Item = &'c Method> {
        let added = move |info: MethodInfo<'c>| self.class.added_method(Signature::new(info.name(), info.descriptor()));
        self.class
            .methods()
            .iter()
            .filter(move |method| !self.has_deleted(method))
            .chain(self.added_entries().filter_map(added))
    }
}

impl Class {
    /// The methods of the original, and all that any revision has added.
    pub fn methods_of_all_revisions(&self) -> impl Iterator<Item = &Method> {
        let added = if self.is_redefined() { self.accrued.lock().added_methods.len() } else { 0 };
        (0..self.methods().len() + added).map(|slot| self.method_in_slot(slot))
    }
}
