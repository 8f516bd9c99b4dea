//! Calls: finding their targets from types, the class hierarchy and receiver profiles, and following method handles.

use smallvec::smallvec;

use super::inlining::is_box_factory;
use super::{Builder, Results};
use crate::class::{self, CallTarget, Class, Linker, Method};
use crate::classfile::{BasicType, PoolIndex, descriptor};
use crate::code::compiled::ExitReason;
use crate::code::link;
use crate::code::profile::{ClassProfile, Surprises, counts};
use crate::code::{Binary, CallKind, Condition, Form, Kind};
use crate::heap::FieldOffset;
use crate::jit::constants::Linked;
use crate::jit::ir::{Access, Callee, Id, Op, Order, RuntimeCall, Value};

/// Where many classes have been seen, the share that the first needs to be tested for.
const DOMINANT_SHARE: f32 = 0.7;

impl Builder<'_, '_> {
    pub(super) fn invoke(&mut self, arguments: &[Value]) -> Option<()> {
        let (code, pc) = self.location();
        let results = match self.ir.constants.linked(code, pc) {
            Some(Linked::Adapter(method, appendix)) => {
                let appendix = self.ir.object(Some(appendix));
                self.call_target(CallTarget::Direct(method.0), &[arguments, &[appendix]].concat(), false)
            }
            Some(Linked::Direct(method)) => self.call_target(CallTarget::Direct(method.0), arguments, true),
            Some(Linked::Virtual(method)) => self.call_target(CallTarget::Virtual(method.0), arguments, true),
            Some(Linked::Interface(method)) => self.call_target(CallTarget::Interface(method.0), arguments, true),
            _ if self.exits_if_unlinked() => return self.guard(Value::ZERO, Surprises::UNREACHED),
            _ => self.call_unlinked(arguments),
        };
        self.conclude(&results)
    }

    fn call_unlinked(&mut self, arguments: &[Value]) -> Results {
        let (code, pc) = self.location();
        let call = code.origin(pc).call;
        let receiver = &arguments[..usize::from(call.has_receiver())];
        let linked = self.throwing_call(Op::Runtime(RuntimeCall::Link), Some(Kind::Long), receiver);
        let owner =
            code.pool().member_ref(PoolIndex(code[pc].c)).and_then(|member| code.pool().class_name(member.class));
        let mut all = arguments.to_vec();
        if call == CallKind::Dynamic || owner.is_some_and(|name| descriptor::package_name(name) == b"java/lang/invoke")
        {
            // A callee that takes no appendix ignores it.
            let cell = self.ir.binary_with(Binary::Ushr, linked, 32);
            all.push(self.ir.emit(Op::LoadCell, Kind::Reference, &[cell]));
        }
        let method = self.ir.convert(linked, Kind::Int);
        self.call(Callee::Method, method, &all)
    }

    /// A real call. Its result is what the current instruction expects, since nothing on the way converts it.
    fn call(&mut self, callee: Callee, target: Value, arguments: &[Value]) -> Results {
        let (code, pc) = self.location();
        let result = self.throwing_call(Op::Call(callee), code.origin(pc).kind, &[&[target], arguments].concat());
        smallvec![(self.ir.block, result)]
    }

    pub(super) fn call_plainly(&mut self, method: &'static Method, arguments: &[Value]) -> Results {
        let target = self.ir.method(method);
        let results = self.call(Callee::Method, target, arguments);
        if method.linker.is_none() {
            self.declare(results[0].1, descriptor::return_type(method.descriptor()));
        }
        results
    }

    /// `has_profile` says that the current instruction's receiver profile is that of this call.
    fn call_target(&mut self, target: CallTarget, arguments: &[Value], has_profile: bool) -> Results {
        let resolved = target.method();
        if !resolved.is_static() && self.check_not_null(arguments[0]).is_none() {
            return Results::new();
        }
        if matches!(target, CallTarget::Direct(_) | CallTarget::Adapter(..)) {
            return self.call_method(resolved, arguments);
        }
        let known = self.ir.ref_type(arguments[0]);
        if let Some(method) = known.class.filter(|_| known.exact).and_then(|class| select(class, target)) {
            return self.call_method(method, arguments);
        }
        if let Some(method) = self.only_implementation(target, known.class) {
            if self.ir.needs_validity_check(arguments[0]) {
                self.emit_with_state(Op::CheckValid, None, &arguments[..1]);
            }
            return self.call_method(method, arguments);
        }
        if has_profile { self.call_by_profile(target, arguments) } else { self.call_selecting(target, arguments) }
    }

    /// The method that a virtual call must select, for as long as no class overrides it.
    fn only_implementation(&mut self, target: CallTarget, bound: Option<&'static Class>) -> Option<&'static Method> {
        let CallTarget::Virtual(resolved) = target else { return None };
        let below = bound.filter(|class| !class.is_interface()).and_then(|class| select(class, target));
        let method = below.unwrap_or(resolved);
        let is_worth_it = self.may_guess && !method.is_abstract() && self.would_inline(method);
        (is_worth_it && self.ir.constants.assume_no_override(method)).then_some(method)
    }

    fn call_by_profile(&mut self, target: CallTarget, arguments: &[Value]) -> Results {
        let (code, pc) = self.location();
        debug_assert_eq!(code.form(pc), Form::Invoke);
        let [first, second] = code.call_slot(pc).receivers.each_ref().map(ClassProfile::read);
        let [hits, misses] = counts(code[pc].y());
        let share = hits as f32 / (hits + misses).max(1) as f32;
        let mut cases = match second.saw_others {
            true => vec![(first.class.filter(|_| share >= DOMINANT_SHARE), share)],
            false if share < 0.5 => vec![(second.class, 1.0 - share), (first.class, 1.0)],
            false => vec![(first.class, share), (second.class, 1.0)],
        };
        cases.retain(|(class, _)| class.inspect(|class| self.ir.constants.keep(class)).is_some());
        let cases: Vec<_> =
            cases.into_iter().filter_map(|(class, share)| Some((class?, select(class?, target)?, share))).collect();
        if !cases.iter().any(|&(_, method, _)| self.would_inline(method)) {
            return self.call_selecting(target, arguments);
        }
        let is_complete = !second.saw_others && self.may_assume(Surprises::CLASS);
        let (class, mut results) = (self.ir.class_of(arguments[0]), Results::new());
        for (index, &(expected, method, share)) in cases.iter().enumerate() {
            let expected = self.ir.class(expected);
            let is_expected = self.ir.compare(Condition::Eq, class, expected);
            if is_complete && index + 1 == cases.len() && self.ir.truth(is_expected) != Some(false) {
                if self.guard(is_expected, Surprises::CLASS).is_some() {
                    results.extend(self.call_method(method, arguments));
                }
                return results;
            }
            let [hit, miss] = self.split(is_expected, share.clamp(0.02, 0.98));
            if self.enter(hit).is_some() {
                results.extend(self.call_method(method, arguments));
            }
            if self.enter(miss).is_none() {
                return results;
            }
        }
        results.extend(self.call_selecting(target, arguments));
        results
    }

    fn call_selecting(&mut self, target: CallTarget, arguments: &[Value]) -> Results {
        let class = self.ir.class_of(arguments[0]);
        self.ir.constants.keep(target.method().class);
        let CallTarget::Virtual(resolved) = target else {
            return self.call(Callee::Interface(Id(target.method())), class, arguments);
        };
        let slot = Access::metadata(Class::VTABLE_OFFSET + resolved.vtable_index.0 as usize * 4, BasicType::Int);
        let method = self.ir.load(slot, &[class]);
        self.call(Callee::Method, method, arguments)
    }

    /// Calls exactly `method`. A receiver is not null.
    fn call_method(&mut self, method: &'static Method, arguments: &[Value]) -> Results {
        if let Some(linker) = method.linker {
            return self.call_linker(method, linker, arguments);
        }
        if let Some(results) = self.intrinsic(method, arguments) {
            return results;
        }
        match self.inlinable(method, arguments) {
            Some(code) if is_box_factory(method) => self.inline_boxing(code, arguments[0]),
            Some(code) => self.inline(code, arguments),
            None => self.call_plainly(method, arguments),
        }
    }

    /// The method behind a constant `MemberName`, or behind a constant `MethodHandle`.
    fn known_member(&self, source: Value, is_handle: bool) -> Option<&'static Method> {
        let (constants, offsets) = (&self.ir.constants, class::invoke_offsets());
        let (name, path): (&[u8], &[FieldOffset]) = match is_handle {
            true => (b"java/lang/invoke/MethodHandle", &[offsets.form, offsets.vmentry]),
            false => (b"java/lang/invoke/MemberName", &[]),
        };
        let source = self.ir.object_index(source)?;
        Class::of(constants.get(source)).lineage().find(|class| class.name() == name)?;
        constants
            .member_method(path.iter().try_fold(source, |holder, &offset| constants.object_at(holder, offset, false)?)?)
    }

    fn call_linker(&mut self, method: &'static Method, linker: Linker, arguments: &[Value]) -> Results {
        let is_basic = linker == Linker::InvokeBasic;
        let (last, rest) = (arguments[arguments.len() - 1], &arguments[..arguments.len() - 1]);
        let (source, passed) = if is_basic { (arguments[0], arguments) } else { (last, rest) };
        // A call that a failing check makes unreachable need not fit its target.
        if let Some(member) = self.known_member(source, is_basic).filter(|member| fits(member, method, passed.len())) {
            self.ir.constants.keep(member.class);
            return self.call_target(link::linker_call(linker, member), passed, false);
        }
        if !matches!(linker, Linker::InvokeBasic | Linker::ToStatic) {
            return self.call_plainly(method, arguments);
        }
        let offsets = class::invoke_offsets();
        let mut member = source;
        for offset in [offsets.form, offsets.vmentry].into_iter().filter(|_| is_basic) {
            member = self.load_at(member, offset, BasicType::Reference);
        }
        let is_set = self.ir.is_not_null(member);
        if self.guard_for(is_set, ExitReason::Blameless).is_none() {
            return Results::new();
        }
        let target = self.load_at(member, offsets.vmtarget, BasicType::Int);
        self.call(Callee::Method, target, passed)
    }

    pub(super) fn load_at(&mut self, object: Value, offset: FieldOffset, basic_type: BasicType) -> Value {
        let offset = self.ir.graph.long(offset.0.into());
        self.ir.load(Access::raw(basic_type, Order::Plain), &[object, offset])
    }
}

fn select(class: &'static Class, target: CallTarget) -> Option<&'static Method> {
    let resolved = target.method();
    class.is_subtype_of(resolved.class).then_some(())?;
    match target {
        CallTarget::Virtual(_) => Some(class.vtable_entry(resolved.vtable_index)),
        _ => class.try_select(resolved),
    }
}

/// Whether `member` takes the first `count` arguments of `linker` and gives what it returns.
fn fits(member: &Method, linker: &Method, count: usize) -> bool {
    let kinds = |method: &Method| crate::code::argument_kinds(method.descriptor(), !method.is_static());
    let result = Kind::of(linker.return_type());
    kinds(member).eq(kinds(linker).take(count)) && (result.is_none() || result == Kind::of(member.return_type()))
}
