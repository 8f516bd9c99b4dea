//! Resolving a constant before an instruction asks for it, where no program could tell: no loader is asked, no class is
//! initialised, no loader constraint is imposed, and no failure is left to stick.

use std::sync::atomic::Ordering;

use crate::class::model::offsets::has_security_manager;
use crate::class::model::outcome::Site;
use crate::class::model::{Class, Loader, Revision, constraints, linker};
use crate::classfile::{Constant, MemberKind, PoolIndex, descriptor};
use crate::thread::Thread;

/// The class that `loader` is certain to give for `name`.
pub fn certain_class<'c>(loader: &'c Loader, name: &[u8]) -> Option<&'c Class> {
    let dimensions = descriptor::array_dimensions(name);
    if dimensions == 0 {
        let is_delegated = || loader.is_builtin() && name.starts_with(b"java/");
        return loader.find_loaded(name).or_else(|| is_delegated().then(|| Loader::boot().find_loaded(name))?);
    }
    let element = match descriptor::class_name(&name[dimensions..]) {
        Some(element) => certain_class(loader, element)?,
        None => Class::primitive(crate::classfile::BasicType::of(&name[dimensions..])),
    };
    (0..dimensions).try_fold(element, |class, _| class.existing_array_class())
}

/// Whether the class's nest host is known, or can be resolved without a visible effect.
fn has_certain_host(thread: &Thread, class: &Class) -> bool {
    let claimed = class.file().and_then(|file| file.nest_host());
    class.nest_host.load(Ordering::Acquire) != 0
        || claimed.is_none_or(|index| class.original().resolve_class_eagerly(thread, index).is_some())
}

impl<'c> Revision<'c> {
    fn is_settled(self, index: PoolIndex) -> bool {
        self.class.accrued.lock().outcomes.contains_key(&(self.id(), Site::Entry(index)))
    }

    /// Resolves a class entry, if that has no effect that a program could see.
    pub fn resolve_class_eagerly(self, thread: &Thread, index: PoolIndex) -> Option<&'c Class> {
        if let known @ Some(_) = self.resolved_class(index) {
            return known;
        }
        let file = self.file().filter(|_| self.class.is_boot() || !has_security_manager(thread))?;
        let name = file.pool().class_name(index)?;
        let class = if file.this_class() == index { self.class } else { certain_class(self.class.loader(), name)? };
        self.class.can_access_class(class).then(|| self.settle_class(index, class));
        self.resolved_class(index)
    }

    /// The class that declares a field or method, if resolving the entry would have no visible effect.
    pub fn resolve_member_eagerly(self, thread: &Thread, index: PoolIndex) -> Option<&'c Class> {
        if let known @ Some(_) = self.resolved_declarer(index) {
            return known;
        }
        let member = self.file()?.pool().member_ref(index)?;
        let class = self.resolve_class_eagerly(thread, member.class)?;
        let (declarer, access) = match member.kind {
            MemberKind::Field => {
                class.lookup_field(member.name, member.descriptor).map(|it| (it.class(), it.access))?
            }
            _ if linker::named(class, member.name).is_some() => return Some(class),
            _ if class.polymorphic_method(member.name).is_some() => return self.is_settled(index).then_some(class),
            _ => class.lookup_method(member.name, member.descriptor).map(|it| (it.class(), it.access))?,
        };
        let needs_nest = access.is_private() && declarer != self.class;
        let knows_nest = || [self.class, declarer].into_iter().all(|class| has_certain_host(thread, class));
        let is_agreed = constraints::are_imposed(member.descriptor, self.class, declarer);
        (is_agreed && (!needs_nest || knows_nest())).then_some(declarer)
    }

    /// Whether resolving a loadable constant would have no visible effect. As on HotSpot, a string may be interned
    /// early.
    pub fn resolve_constant_eagerly(self, thread: &Thread, index: PoolIndex) -> bool {
        match self.file().and_then(|file| file.pool().get(index)) {
            Some(Constant::String(_)) => true,
            Some(Constant::Class(_)) => self.resolve_class_eagerly(thread, index).is_some(),
            _ => self.is_settled(index),
        }
    }
}
