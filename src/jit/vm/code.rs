//! Register code and its profile, as the compiler sees them.
//!
//! The instructions follow from the class file. What they have been linked to is a question for [`Vm`](super::Vm). The
//! profile changes all the time, and needs no record: compiled code tests whatever it speculates from it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::views::{forward, view};
use super::{Class, Method, Vm};
use crate::classfile::{PoolIndex, descriptor};
use crate::code::fault::Fault;
use crate::code::profile::{self, counts};
use crate::code::{CallKind, Form, Handler, Kind, LiveSet, Moment, Pc, Register, RegisterCode};
use crate::jit::history::History;

view!(Code of RegisterCode);

/// The classes that a cast, a store or a call has seen.
#[derive(Clone, Copy)]
pub struct ClassProfile<'c> {
    pub class: Option<Class<'c>>,
    pub saw_others: bool,
    pub saw_null: bool,
}

impl<'c> Vm<'c> {
    /// The code that may be inlined for a method. None if it has not run yet.
    pub fn code_of(&self, method: Method) -> Option<Code<'c>> {
        let body = method.0.code.body(&self.thread)?;
        Some(Code(body.held(&self.thread)))
    }

    /// The profile of a cast, a test or an array store.
    pub fn seen_classes(&self, code: Code, pc: Pc) -> ClassProfile<'c> {
        self.read_profile(&code.0[pc].y)
    }

    /// The first two receivers of a virtual or interface call.
    pub fn seen_receivers(&self, code: Code, pc: Pc) -> [ClassProfile<'c>; 2] {
        code.0.call_slot(pc).receivers.each_ref().map(|word| self.read_profile(word))
    }

    fn read_profile(&self, word: &AtomicU32) -> ClassProfile<'c> {
        let profile::ClassProfile { class, saw_others, saw_null } = profile::ClassProfile::read(&self.thread, word);
        ClassProfile { class: class.map(|class| Class(class.held(&self.thread))), saw_others, saw_null }
    }
}

impl<'c> Code<'c> {
    forward! {
        register_count() -> usize;
        end() -> Pc;
        form(pc: Pc) -> Form;
        next(pc: Pc) -> Pc;
        jump_target(pc: Pc) -> Pc;
        leaders() -> Vec<bool>;
        handlers_at(pc: Pc) -> &'c [Handler];
        definition(pc: Pc) -> Option<(Register, Kind)>;
        live(pc: Pc, moment: Moment) -> LiveSet;
        monitors_held(pc: Pc) -> usize;
        iterations(pc: Pc) -> u32;
        is_armed(pc: Pc) -> bool;
    }

    pub fn method(self) -> Method<'c> {
        Method(self.0.method())
    }

    pub fn successors(self, pc: Pc) -> impl Iterator<Item = Pc> {
        self.0.successors(pc)
    }

    pub fn for_each_use(self, pc: Pc, report: impl FnMut(Register, Kind)) {
        self.0.for_each_use(pc, report);
    }

    /// What is live where a block begins.
    pub fn live_at_leader(self, pc: Pc) -> &'c LiveSet {
        self.0.liveness().at_leader(pc)
    }

    /// The registers `a` and `b` of an instruction.
    pub fn registers(self, pc: Pc) -> [Register; 2] {
        [Register(self.0[pc].a), Register(self.0[pc].b)]
    }

    /// The kind of register `a`, where the form does not say.
    pub fn kind(self, pc: Pc) -> Option<Kind> {
        self.0.origin(pc).kind
    }

    /// The constant in a `Constant`, a `BinaryImmediate` or an `IfImmediate`.
    pub fn immediate(self, pc: Pc) -> u64 {
        match self.form(pc) {
            Form::IfImmediate(..) => self.0[pc].comparand(),
            Form::Constant | Form::BinaryImmediate(..) => self.0[pc].wide(),
            other => unreachable!("{other:?} has no immediate"),
        }
    }

    /// The entry of the constant pool that an instruction names.
    pub fn pool_index(self, pc: Pc) -> PoolIndex {
        PoolIndex(self.0[pc].c)
    }

    /// The name of the class of the exception that `fault` raises at an instruction.
    pub fn exception_name(self, pc: Pc, fault: Fault) -> &'static [u8] {
        fault.exception_name(self.0, pc)
    }

    /// Whether a handler at an instruction names a class that includes `OutOfMemoryError`.
    pub fn catches_out_of_memory(self, pc: Pc) -> bool {
        let mut names = self.handlers_at(pc).iter().filter_map(|it| self.0.pool().class_name(it.catch_type?));
        names.any(|name| {
            let simple_name = name.strip_prefix(b"java/lang/").unwrap_or_default();
            matches!(simple_name, b"Throwable" | b"Error" | b"VirtualMachineError" | b"OutOfMemoryError")
        })
    }

    pub fn call_kind(self, pc: Pc) -> CallKind {
        self.0.origin(pc).call
    }

    /// Whether linking a call may add an argument to it.
    pub fn may_take_appendix(self, pc: Pc) -> bool {
        let pool = self.0.pool();
        let owner = pool.member_ref(PoolIndex(self.0[pc].c)).and_then(|member| pool.class_name(member.class));
        self.call_kind(pc) == CallKind::Dynamic
            || owner.is_some_and(|name| descriptor::package_name(name) == b"java/lang/invoke")
    }

    /// The keys of a switch, ascending, and their targets. The default's target comes last.
    pub fn switch_cases(self, pc: Pc) -> (&'c [i32], &'c [Pc]) {
        let table = self.0.switch_table(pc);
        (&table.keys, &table.targets)
    }

    /// How often a switch took each of its targets.
    pub fn switch_counts(self, pc: Pc) -> impl Iterator<Item = u32> {
        self.0.switch_table(pc).counts.iter().map(|count| count.load(Relaxed))
    }

    /// For a branch, how often it was not taken and taken. For a call, how often it saw its first class, and others.
    pub fn counts(self, pc: Pc) -> [u32; 2] {
        counts(self.0[pc].y())
    }

    pub fn has_thrown(self, pc: Pc) -> bool {
        self.0.failed_speculations(pc).contains(profile::Speculations::EXCEPTION)
    }

    pub fn has_caught(self, handler: Handler) -> bool {
        self.0[handler.target].x() > 0
    }

    pub fn invocations(self) -> u32 {
        self.0.method().code.invocations()
    }

    /// How many instructions have been linked or need no linking, up to `most`.
    pub fn linked_size(self, most: usize) -> usize {
        // Most moves in debuggable code are there only for the debugger.
        let is_free = |pc| {
            crate::code::marks::is_debuggable() && matches!(self.form(pc), Form::Mark | Form::Move | Form::Constant)
        };
        self.0.positions().filter(|&pc| !self.0[pc].op().is_unresolved() && !is_free(pc)).take(most).count()
    }

    /// The nodes in the method's own last compilation.
    pub fn compiled_size(self) -> u32 {
        History::of(self.0.method()).compiled_size()
    }
}
