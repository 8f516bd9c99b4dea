//! Resolving the JDK's classes, fields and calls on a second thread, before the program gets to them.
//!
//! The outcome may be a [prepared] class that is not published yet, or a member of one. Such an outcome counts only once
//! the class is published, which makes it the boot loader's class of that name. Until then the entry is resolved in the
//! ordinary way, which replaces the outcome. Whatever is unusual, or would fail, is left to the ordinary way too.

use super::pool::call_word;
use super::resolution::plain_target;
use crate::class::load::prepared;
use crate::class::model::Class;
use crate::classfile::bytecode::InvokeKind;
use crate::classfile::{AccessFlags, MemberKind, MemberRef, PoolIndex};

impl Class {
    /// Whether its entries may be resolved ahead. It then comes unchanged from the JDK's image, and so is in the
    /// nest that it claims.
    pub fn can_resolve_ahead(&self) -> bool {
        self.is_boot() && self.file().is_some_and(|file| file.is_borrowed())
    }

    /// Resolves a Class entry of the original constant pool.
    pub fn resolve_class_ahead(&self, index: PoolIndex) -> Option<&Class> {
        let pool = self.original();
        if pool.anticipated_class(index).is_none() {
            let class = prepared::prepare(self.file()?.pool().class_name(index)?)?;
            pool.anticipate(index, self.can_access_class(class).then_some(class)?.address());
        }
        pool.anticipated_class(index)
    }

    pub fn resolve_field_ahead(&self, index: PoolIndex) -> Option<()> {
        let (member, named) = self.open_member(index).filter(|(member, _)| member.kind == MemberKind::Field)?;
        let field = named.lookup_field(member.name, member.descriptor)?;
        if self.is_sure_of(named, field.class(), field.access) {
            self.original().anticipate(index, field.address());
        }
        Some(())
    }

    pub fn resolve_call_ahead(&self, index: PoolIndex, kind: InvokeKind) -> Option<()> {
        let (member, named) = self.open_member(index)?;
        let expected = if named.is_interface() { MemberKind::InterfaceMethod } else { MemberKind::Method };
        let method = named.lookup_method(member.name, member.descriptor).filter(|_| member.kind == expected)?;
        let may_be_polymorphic = method.access.contains(AccessFlags::NATIVE | AccessFlags::VARARGS);
        if !may_be_polymorphic && self.is_sure_of(named, method.class(), method.access) {
            self.original().anticipate(index, call_word(kind, plain_target(Some(self), named, method, kind)?)?);
        }
        Some(())
    }

    /// A member's entry that has no outcome yet, and the class that it names.
    fn open_member(&self, index: PoolIndex) -> Option<(MemberRef<'_>, &Class)> {
        let member = self.file().filter(|_| self.original().is_open(index))?.pool().member_ref(index)?;
        Some((member, self.resolve_class_ahead(member.class).filter(|named| named.is_boot())?))
    }

    /// Whether this class may use a member, and would find the same one at any time after `declarer` has been published.
    fn is_sure_of(&self, named: &Class, declarer: &Class, access: AccessFlags) -> bool {
        // An agent could still put another class in the place of `named`, with a member of its own.
        let is_settled = named == declarer || named.is_published() || self.is_subtype_of(named);
        let is_nestmate = || declarer.can_resolve_ahead() && self.claimed_host() == declarer.claimed_host();
        is_settled && (self.can_access_without_nest(named, declarer, access) || access.is_private() && is_nestmate())
    }

    fn claimed_host(&self) -> &[u8] {
        self.file().and_then(|file| Some(file.class_name(file.nest_host()?))).unwrap_or(self.name())
    }
}
