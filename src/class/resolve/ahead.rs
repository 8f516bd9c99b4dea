//! Resolving the JDK's classes, fields and calls on a second thread, before the program gets to them.
//!
//! The outcome may be a [prepared] class that is not published yet, or a member of one. Such an outcome counts only once
//! the class is published, which makes it the boot loader's class of that name. Until then the entry is resolved in the
//! ordinary way, which replaces the outcome. Whatever is unusual, or would fail, is left to the ordinary way too.

use super::pool::call_word;
use super::resolution::plain_target;
use crate::class::load::prepared;
use crate::class::model::{CallTarget, Class, Field};
use crate::classfile::bytecode::InvokeKind;
use crate::classfile::{AccessFlags, MemberKind, MemberRef, PoolIndex};

impl Class {
    /// Whether its entries may be resolved ahead: it comes unchanged from the JDK's image, so it is in the nest that it claims.
    pub fn can_resolve_ahead(&self) -> bool {
        self.is_boot() && self.file().is_some_and(|file| file.is_borrowed())
    }

    /// Resolves a Class entry of the original constant pool. Like its siblings, it gives the outcome only if that is
    /// certain to count whenever this class's code runs.
    pub fn resolve_class_ahead(&self, index: PoolIndex) -> Option<&Class> {
        self.anticipate_class(index).filter(|class| self.can_rely_on(class))
    }

    pub fn resolve_field_ahead(&self, index: PoolIndex) -> Option<&Field> {
        self.anticipate_field(index);
        self.original().anticipated_field(index).filter(|field| self.can_rely_on(field.class()))
    }

    pub fn resolve_call_ahead(&self, index: PoolIndex, kind: InvokeKind) -> Option<CallTarget<'_>> {
        self.anticipate_call(index, kind);
        self.original().anticipated_call(index, kind).filter(|target| self.can_rely_on(target.method().class()))
    }

    /// Whether `other` is published by the time that this class is.
    fn can_rely_on(&self, other: &Class) -> bool {
        other.is_published() || self.is_subtype_of(other)
    }

    fn anticipate_class(&self, index: PoolIndex) -> Option<&Class> {
        let pool = self.original();
        if pool.anticipated_class(index).is_none() {
            let class = prepared::prepare(self.file()?.pool().class_name(index)?)?;
            self.can_access_class(class).then(|| pool.anticipate(index, class.address()));
        }
        pool.anticipated_class(index)
    }

    fn anticipate_field(&self, index: PoolIndex) -> Option<()> {
        let (member, named) = self.open_member(index).filter(|(member, _)| member.kind == MemberKind::Field)?;
        let field = named.lookup_field(member.name, member.descriptor)?;
        self.is_sure_of(named, field.class(), field.access).then(|| self.original().anticipate(index, field.address()))
    }

    fn anticipate_call(&self, index: PoolIndex, kind: InvokeKind) -> Option<()> {
        let (member, named) = self.open_member(index)?;
        let expected = if named.is_interface() { MemberKind::InterfaceMethod } else { MemberKind::Method };
        let method = named.lookup_method(member.name, member.descriptor).filter(|_| member.kind == expected)?;
        let may_be_polymorphic = method.access.contains(AccessFlags::NATIVE | AccessFlags::VARARGS);
        let word = call_word(kind, plain_target(Some(self), named, method, kind)?)?;
        (!may_be_polymorphic && self.is_sure_of(named, method.class(), method.access))
            .then(|| self.original().anticipate(index, word))
    }

    /// A member's entry that has no outcome yet, and the class that it names.
    fn open_member(&self, index: PoolIndex) -> Option<(MemberRef<'_>, &Class)> {
        let member = self.file().filter(|_| self.original().is_open(index))?.pool().member_ref(index)?;
        Some((member, self.anticipate_class(member.class).filter(|named| named.is_boot())?))
    }

    /// Whether this class may use a member, and would find the same one at any time after `declarer` has been published.
    fn is_sure_of(&self, named: &Class, declarer: &Class, access: AccessFlags) -> bool {
        // An agent could still put another class in the place of `named`, with a member of its own.
        let is_settled = named == declarer || self.can_rely_on(named);
        let is_nestmate = || declarer.can_resolve_ahead() && self.claimed_host() == declarer.claimed_host();
        is_settled && (self.can_access_without_nest(named, declarer, access) || access.is_private() && is_nestmate())
    }

    fn claimed_host(&self) -> &[u8] {
        self.file().and_then(|file| Some(file.class_name(file.nest_host()?))).unwrap_or(self.name())
    }
}
