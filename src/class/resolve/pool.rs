//! The run-time constant pool (JVMS 5.1, 5.4.3): resolution with access checks, cached results and failures that stick.

use std::sync::atomic::{AtomicU32, Ordering};

use super::{dynamic, resolution};
use crate::class::link::boxing;
use crate::class::link::calls::construct;
use crate::class::link::errors;
use crate::class::model::messages::is_exception;
use crate::class::model::offsets::offsets;
use crate::class::model::outcome::{Outcome, Site};
use crate::class::model::{CallTarget, Class, Field, Method, Revision, linker, string};
use crate::classfile::bytecode::InvokeKind;
use crate::classfile::{BasicType, Constant, MemberKind, MemberRef, PoolIndex, descriptor};
use crate::heap::{CellRef, Ref, RootCell, ShapeKind, Strength};
use crate::release::{self, Feature};
use crate::thread::{Exception, Handle, Result, Thread, Thrown};

/// The value of a loadable constant: the cell that holds an object, or the raw bits of a primitive.
#[derive(Clone, Copy)]
pub enum ResolvedConstant<'c> {
    Object(CellRef<'c>),
    Raw(u64),
}

type CallForm = (InvokeKind, fn(&Method) -> CallTarget<'_>);

/// The ways to call a method. A resolved entry's word holds the method's address, with an index into this table in its
/// low bits.
const CALL_FORMS: [CallForm; 6] = [
    (InvokeKind::Static, |method| CallTarget::Direct(method)),
    (InvokeKind::Special, |method| CallTarget::Direct(method)),
    (InvokeKind::Virtual, |method| CallTarget::Direct(method)),
    (InvokeKind::Virtual, |method| CallTarget::Virtual(method)),
    (InvokeKind::Virtual, |method| CallTarget::Interface(method)),
    (InvokeKind::Interface, |method| CallTarget::Interface(method)),
];
const CALL_FORM_MASK: u32 = align_of::<Method>() as u32 - 1;
const _: () = assert!(CALL_FORMS.len() <= align_of::<Method>());

/// The word of an entry that has been resolved to `target` for a call of this kind.
pub(super) fn call_word(kind: InvokeKind, target: CallTarget<'_>) -> Option<u32> {
    let is_its_form = |(other, form): &CallForm| {
        *other == kind && std::mem::discriminant(&form(target.method())) == std::mem::discriminant(&target)
    };
    Some(target.method().address() | CALL_FORMS.iter().position(is_its_form)? as u32)
}

impl<'c> Revision<'c> {
    fn constant(self, index: PoolIndex) -> Option<Constant<'c>> {
        self.file()?.pool().get(index)
    }

    /// Throws `VerifyError` for an entry of the wrong kind, which only unverified code can name.
    pub(in crate::class) fn bad_entry(self, thread: &mut Thread, index: PoolIndex) -> Thrown {
        thread.throw(
            Exception::VerifyError,
            format!("Illegal type at constant pool entry {index} in class {}", self.class),
        )
    }

    pub fn member_entry(self, thread: &mut Thread, index: PoolIndex) -> Result<MemberRef<'c>> {
        self.file().and_then(|file| file.pool().member_ref(index)).ok_or_else(|| self.bad_entry(thread, index))
    }

    fn member_kind(self, index: PoolIndex) -> Option<MemberKind> {
        self.file()?.pool().member_kind(index)
    }

    /// The cell at `address`, which must come from one of this revision's outcomes.
    fn cell_at(self, address: u32) -> CellRef<'c> {
        // SAFETY: the revision owns the cells that its outcomes name.
        unsafe { CellRef::from_address(address) }.expect("a cell has an address")
    }

    /// The word that caches what an entry resolved to. The entry must exist.
    fn word(self, index: PoolIndex) -> &'c AtomicU32 {
        let count = || self.file().map_or(0, |file| file.pool().count());
        &self.resolved().get_or_init(|| (0..count()).map(|_| AtomicU32::new(0)).collect())[index.as_usize()]
    }

    /// Runs `resolve` unless the site has an outcome. Of racing threads, the first to finish decides for all.
    pub(in crate::class) fn settle_once(
        self,
        thread: &mut Thread,
        site: Site,
        resolve: impl FnOnce(&mut Thread) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let known = self.class.accrued.lock().outcomes.get(&(self.id(), site)).copied();
        let outcome = match known {
            Some(outcome) => outcome,
            None => match thread.ensure_cells().and_then(|()| thread.scope(resolve)) {
                Ok(outcome) => *self.class.accrued.lock().outcomes.entry((self.id(), site)).or_insert(outcome),
                Err(thrown) => self.record_failure(thread, site, thrown)?,
            },
        };
        if let Outcome::Failed(error) = outcome { Err(throw_again(thread, self.cell_at(error))) } else { Ok(outcome) }
    }

    /// Records a pending `LinkageError` as the site's outcome, and passes any exception on. If another thread has
    /// settled the site meanwhile, the `LinkageError` is dropped and that outcome is returned.
    fn record_failure(self, thread: &mut Thread, site: Site, thrown: Thrown) -> Result<Outcome> {
        let Some(error) = thread.pending_exception().filter(|&error| is_exception(error, Exception::LinkageError))
        else {
            return Err(thrown);
        };
        let mut accrued = self.class.accrued.lock();
        if let Some(&outcome) = accrued.outcomes.get(&(self.id(), site)) {
            drop(accrued);
            thread.scope(|thread| _ = thread.catch(thrown));
            return Ok(outcome);
        }
        let cell = RootCell::new(Some(error), Strength::Owned);
        accrued.outcomes.insert((self.id(), site), Outcome::Failed(cell.address()));
        drop(accrued);
        self.own(cell);
        Err(thrown)
    }

    /// The class, if the entry is resolved already.
    pub fn resolved_class(self, index: PoolIndex) -> Option<&'c Class> {
        self.anticipated_class(index).filter(|class| class.is_published())
    }

    /// Like [`Revision::resolved_class`], but also gives a class that has been resolved [ahead](super::ahead) and is not
    /// published yet.
    pub(super) fn anticipated_class(self, index: PoolIndex) -> Option<&'c Class> {
        self.file()?.pool().is_class(index).then_some(())?;
        // SAFETY: a Class entry's word is zero, or a class that this one's loader or this revision keeps alive.
        unsafe { Class::in_word(self.resolved().get()?[index.as_usize()].load(Ordering::Acquire)) }
    }

    /// The class that declares the field, if the entry is that of a field and is resolved already.
    pub(super) fn resolved_declarer(self, index: PoolIndex) -> Option<&'c Class> {
        self.resolved_field(index).map(Field::class)
    }

    fn resolved_field(self, index: PoolIndex) -> Option<&'c Field> {
        self.member_kind(index).filter(|&kind| kind == MemberKind::Field)?;
        let word = self.resolved().get()?[index.as_usize()].load(Ordering::Acquire);
        // SAFETY: a Fieldref's word is zero, or a field of a class that this one's loader keeps alive.
        (word != 0).then(|| unsafe { Field::from_address(word) }).filter(|field| field.class().is_published())
    }

    fn resolved_call(self, index: PoolIndex, kind: InvokeKind) -> Option<CallTarget<'c>> {
        self.member_kind(index).filter(|&kind| kind != MemberKind::Field)?;
        let word = self.resolved().get()?[index.as_usize()].load(Ordering::Acquire);
        let (cached_kind, form) = CALL_FORMS[(word & CALL_FORM_MASK) as usize];
        // SAFETY: a Methodref's word is zero, or holds a method of a class that this one's loader keeps alive.
        let method = (word != 0).then(|| unsafe { Method::from_address(word & !CALL_FORM_MASK) })?;
        (cached_kind == kind && method.class().is_published()).then(|| form(method))
    }

    /// Whether the entry exists, and has no word yet.
    pub(super) fn is_open(self, index: PoolIndex) -> bool {
        self.file().is_some_and(|file| index.as_usize() < file.pool().count())
            && self.word(index).load(Ordering::Relaxed) == 0
    }

    /// Gives an entry the word that has been worked out [ahead](super::ahead), unless it has an outcome by now.
    pub(super) fn anticipate(self, index: PoolIndex, word: u32) {
        if !self.class.accrued.lock().outcomes.contains_key(&(self.id(), Site::Entry(index))) {
            let _ = self.word(index).compare_exchange(0, word, Ordering::Release, Ordering::Relaxed);
        }
    }

    /// Makes `class` the outcome of an entry, unless its resolution has failed.
    pub(in crate::class) fn settle_class(self, index: PoolIndex, class: &Class) {
        let accrued = self.class.accrued.lock();
        if !accrued.outcomes.contains_key(&(self.id(), Site::Entry(index))) {
            self.word(index).store(class.address(), Ordering::Release);
        }
    }

    /// Resolves a Class entry (JVMS 5.4.3.1). Once it has failed with a `LinkageError`, every attempt throws that
    /// again.
    pub fn resolve_class(self, thread: &mut Thread, index: PoolIndex) -> Result<&'c Class> {
        if let Some(class) = self.resolved_class(index) {
            return Ok(class);
        }
        let Some(Constant::Class(name)) = self.constant(index) else { return Err(self.bad_entry(thread, index)) };
        let failure = || match self.class.accrued.lock().outcomes.get(&(self.id(), Site::Entry(index))) {
            Some(&Outcome::Failed(error)) => Some(error),
            _ => None,
        };
        if failure().is_none() {
            // No loader knows a hidden class by its name.
            let is_own = self.file().is_some_and(|file| file.this_class() == index);
            let loaded = if is_own { Ok(self.class) } else { self.class.load_for(thread, name) };
            match loaded.and_then(|class| self.class.check_class_access(thread, class).map(|()| class)) {
                Ok(class) => self.settle_class(index, class),
                Err(thrown) if self.resolved_class(index).is_some() => thread.scope(|thread| _ = thread.catch(thrown)),
                Err(thrown) => drop(self.record_failure(thread, Site::Entry(index), thrown)?),
            }
        }
        self.resolved_class(index)
            .ok_or_else(|| throw_again(thread, self.cell_at(failure().expect("resolution has no outcome"))))
    }

    /// Resolves the field of a get or put instruction, with all of its linking checks. `from` is the method that holds
    /// it.
    pub fn resolve_field_access(
        self,
        thread: &mut Thread,
        from: &Method,
        index: PoolIndex,
        is_static: bool,
        is_put: bool,
    ) -> Result<&'c Field> {
        let field = self.resolve_field_entry(thread, index)?;
        let kind = if is_static { "static" } else { "non-static" };
        if field.is_static() != is_static {
            return Err(thread.throw(Exception::IncompatibleClassChangeError, format!("Expected {kind} field {field}")));
        }
        if is_put && field.access.is_final() {
            /// From Java 9 on, only an initialiser may assign a final field.
            const STRICT_FINALS_MAJOR: u16 = 53;
            let initializer = if is_static { "<clinit>" } else { "<init>" };
            let is_strict = self.file().is_some_and(|file| file.version().major >= STRICT_FINALS_MAJOR);
            let place = if field.class() != from.class() {
                format!("class ({}) than the field's declaring class", from.class())
            } else if is_strict && from.name() != initializer.as_bytes() {
                format!("method ({}) than the initializer method {initializer} ", String::from_utf8_lossy(from.name()))
            } else {
                return Ok(field);
            };
            let message = format!("Update to {kind} final field {field} attempted from a different {place}");
            return Err(thread.throw(Exception::IllegalAccessError, message));
        }
        Ok(field)
    }

    fn resolve_field_entry(self, thread: &mut Thread, index: PoolIndex) -> Result<&'c Field> {
        if let Some(field) = self.resolved_field(index) {
            return Ok(field);
        }
        if self.member_kind(index) != Some(MemberKind::Field) {
            return Err(self.bad_entry(thread, index));
        }
        let member = self.member_entry(thread, index)?;
        let class = self.resolve_class(thread, member.class)?;
        let field = resolution::resolve_field(thread, Some(self.class), class, member.name, member.descriptor)?;
        self.word(index).store(field.address(), Ordering::Release);
        Ok(field)
    }

    /// Resolves the target of an invoke instruction, with all of its linking checks. The target's class is left
    /// uninitialised, unless the JDK links the call to an adapter.
    pub fn resolve_call(self, thread: &mut Thread, index: PoolIndex, kind: InvokeKind) -> Result<CallTarget<'c>> {
        if let Some(target) = self.resolved_call(index, kind) {
            return Ok(target);
        }
        if matches!(self.member_kind(index), None | Some(MemberKind::Field)) {
            return Err(self.bad_entry(thread, index));
        }
        let member = self.member_entry(thread, index)?;
        let class = self.resolve_class(thread, member.class)?;
        if matches!(kind, InvokeKind::Static | InvokeKind::Special) {
            check_member_kind(thread, class, member)?;
        } else if kind == InvokeKind::Virtual
            && linker::named(class, member.name).is_none()
            && let Some(method) = class.polymorphic_method(member.name).filter(|method| !method.is_static())
        {
            return dynamic::link_polymorphic_call(thread, self, index, method, member.descriptor);
        }
        let target = resolution::resolve_method(thread, Some(self.class), class, member.name, member.descriptor, kind)?;
        if let Some(word) = call_word(kind, target) {
            self.word(index).store(word, Ordering::Release);
        }
        Ok(target)
    }

    /// Resolves a loadable constant. A primitive one, dynamic or not, comes unboxed.
    pub fn resolve_constant(self, thread: &mut Thread, index: PoolIndex) -> Result<ResolvedConstant<'c>> {
        let Some(constant) = self.constant(index) else { return Err(self.bad_entry(thread, index)) };
        Ok(match constant {
            Constant::Integer(value) => ResolvedConstant::Raw(thread.to_raw(value.into())),
            Constant::Long(value) => ResolvedConstant::Raw(thread.to_raw(value.into())),
            Constant::Float(value) => ResolvedConstant::Raw(thread.to_raw(value.into())),
            Constant::Double(value) => ResolvedConstant::Raw(thread.to_raw(value.into())),
            Constant::Dynamic(dynamic) if BasicType::of(dynamic.descriptor) != BasicType::Reference => {
                let cell = self.resolve_object(thread, index, constant)?;
                let unboxed = thread.load(cell).and_then(boxing::unbox);
                ResolvedConstant::Raw(unboxed.map_or(0, |(_, value)| thread.to_raw(value)))
            }
            _ => ResolvedConstant::Object(self.resolve_object(thread, index, constant)?),
        })
    }

    /// A loadable constant as an object, boxed if need be.
    pub fn resolve_boxed_constant<'s>(self, thread: &mut Thread<'s>, index: PoolIndex) -> Result<Option<Handle<'s>>> {
        match self.constant(index) {
            Some(Constant::Integer(value)) => boxing::box_value(thread, BasicType::Int, value.into()),
            Some(Constant::Long(value)) => boxing::box_value(thread, BasicType::Long, value.into()),
            Some(Constant::Float(value)) => boxing::box_value(thread, BasicType::Float, value.into()),
            Some(Constant::Double(value)) => boxing::box_value(thread, BasicType::Double, value.into()),
            Some(constant) => {
                let cell = self.resolve_object(thread, index, constant)?;
                Ok(thread.root_nullable(thread.load(cell)))
            }
            None => Err(self.bad_entry(thread, index)),
        }
    }

    fn resolve_object(self, thread: &mut Thread, index: PoolIndex, constant: Constant<'_>) -> Result<CellRef<'c>> {
        match constant {
            Constant::Class(_) => return Ok(self.resolve_class(thread, index)?.mirror_cell.borrow()),
            Constant::String(text) => return self.resolve_string(thread, index, text),
            _ => {}
        }
        let outcome = self.settle_once(thread, Site::Entry(index), |thread| {
            // A dynamic constant may be among its own arguments.
            thread.check_stack()?;
            let object = match constant {
                Constant::MethodType(descriptor) => Some(dynamic::method_type(thread, self.class, descriptor)?),
                Constant::MethodHandle { kind, member } => dynamic::method_handle(thread, self, kind, member)?,
                Constant::Dynamic(constant) => dynamic::compute_constant(thread, self, index, constant)?,
                _ => return Err(self.bad_entry(thread, index)),
            };
            Ok(Outcome::Constant(self.keep(thread.get_nullable(object)).address()))
        })?;
        if let Outcome::Constant(cell) = outcome { Ok(self.cell_at(cell)) } else { Err(self.bad_entry(thread, index)) }
    }

    /// Makes a String entry stand for any object, or a Class entry for the class of a mirror. False for anything else.
    pub fn patch_constant(self, index: PoolIndex, value: Ref<'_>) -> bool {
        let word = match self.constant(index) {
            Some(Constant::String(_)) => self.keep(Some(value)).address(),
            Some(Constant::Class(_)) if value.shape().kind == ShapeKind::Mirror => {
                self.keep(Some(value));
                Class::from_mirror(value).address()
            }
            _ => return false,
        };
        self.word(index).store(word, Ordering::Release);
        true
    }

    fn resolve_string(self, thread: &mut Thread, index: PoolIndex, text: &[u8]) -> Result<CellRef<'c>> {
        // SAFETY: a String entry's word is zero or one of this revision's cells.
        if let Some(cell) = unsafe { CellRef::from_address(self.word(index).load(Ordering::Acquire)) } {
            return Ok(cell);
        }
        thread.ensure_cells()?;
        let cell =
            thread.scope(|thread| string::intern_mutf8(thread, text).map(|it| self.keep(Some(thread.get(it)))))?;
        self.word(index).store(cell.address(), Ordering::Release);
        Ok(cell)
    }
}

/// A Methodref must name a class, and an InterfaceMethodref an interface. JDK 8 lets either pass.
pub fn check_member_kind(thread: &mut Thread, class: &Class, member: MemberRef<'_>) -> Result<()> {
    let expected = match (member.kind, class.is_interface()) {
        _ if !release::has(Feature::StrictMethodReferences) => return Ok(()),
        (MemberKind::Method, true) => "InterfaceMethodref",
        (MemberKind::InterfaceMethod, false) => "Methodref",
        _ => return Ok(()),
    };
    let method = descriptor::java_method(class.name(), member.name, member.descriptor);
    Err(thread.throw(Exception::IncompatibleClassChangeError, format!("Method '{method}' must be {expected} constant")))
}

/// Throws an error of the same class, message and cause as the one in `cell`, with this attempt's stack trace.
fn throw_again(thread: &mut Thread, cell: CellRef) -> Thrown {
    const WITH_MESSAGE: &str = "(Ljava/lang/String;)V";
    errors::throw_made(thread, |thread| {
        let first = thread.root(thread.load(cell).expect("a class lost a cell"));
        let class = Class::of_handle(thread, first);
        if !class.is_boot() || class.declared_method(b"<init>", WITH_MESSAGE.as_bytes()).is_none() {
            return Ok(first);
        }
        let message = thread.root_nullable(thread.get(first).get_ref(offsets().throwable_message));
        let again = construct(thread, class, WITH_MESSAGE, &[message.into()])?;
        // An exception that is its own cause has none.
        if let cause @ Some(_) =
            thread.get(first).get_ref(offsets().throwable_cause).filter(|&it| it != thread.get(first))
        {
            thread.get(again).set_ref(offsets().throwable_cause, cause);
        }
        Ok(again)
    })
}
