//! The IR for each register instruction other than branches and calls.

use super::Builder;
use crate::arch::stubs::WEAKLY_ORDERED;
use crate::classfile::BasicType;
use crate::code::compiled::Reason;
use crate::code::fault::Fault;
use crate::code::profile::Speculations;
use crate::code::{Binary, Condition, Form, Kind};
use crate::jit::Effort;
use crate::jit::ir::{Access, Bound, Op, Order, RefType, RuntimeCall, Value};
use crate::jit::leaf::Leaf;
use crate::jit::opt::SINKING_SHARE;
use crate::jit::vm::{Class, ClassProfile, Field, Identity, Linked};

impl<'c> Builder<'_, 'c> {
    /// Gives the current instruction its result, if it has one.
    pub(super) fn define(&mut self, value: Value) -> Option<()> {
        let (code, pc) = self.location();
        if let Some((register, _)) = code.definition(pc) {
            self.scope_mut().registers[register.index()] = value;
        }
        Some(())
    }

    pub(super) fn instruction(&mut self) -> Option<()> {
        let (code, pc) = self.location();
        let (form, operands) = (code.form(pc), self.operands());
        if self.ir.vm.deoptimizes_often() && form.can_throw() {
            let goes_on = self.ir.emit(Op::Leaf(Leaf::Chance), Kind::Int, &[]);
            self.guard_for(goes_on, Reason::Blameless)?;
        }
        let linked = (form != Form::Invoke).then(|| self.ir.vm.linked(code, pc)).flatten();
        if matches!(form, Form::PutField | Form::PutStatic | Form::ArrayStore(_) | Form::Return | Form::Throw) {
            self.mark_escape(&operands[..operands.len().min(1)]);
        }
        let value = match (form, linked) {
            (Form::Move, _) => operands[0],
            (Form::Constant, _) => self.ir.graph.constant(code.kind(pc)?, code.immediate(pc)),
            (Form::LoadConstant, Some(Linked::Number(bits))) => self.ir.graph.constant(code.kind(pc)?, bits),
            (Form::LoadConstant, Some(Linked::Object(index))) => self.ir.object(index),
            (Form::OwnMirror, _) => self.ir.mirror(code.method().class()),
            (Form::Binary(op, kind), _) => {
                if form.can_throw() {
                    let zero = self.ir.graph.constant(kind, 0);
                    let is_not_zero = self.ir.compare(Condition::Ne, operands[1], zero);
                    self.check(is_not_zero, Fault::DivideByZero, &[])?;
                }
                self.ir.binary(op, operands[0], operands[1])
            }
            (Form::BinaryImmediate(op, _), _) => self.ir.binary_with(op, operands[0], code.immediate(pc) as i64),
            (Form::Unary(op, _), _) => self.ir.unary(op, operands[0]),
            (Form::If(test, kind) | Form::IfImmediate(test, kind), _) => {
                let right =
                    operands.get(1).copied().unwrap_or_else(|| self.ir.graph.constant(kind, code.immediate(pc)));
                let condition = self.ir.compare(test, operands[0], right);
                return self.branch(condition);
            }
            (Form::Goto, _) => {
                self.goto(code.jump_target(pc));
                return None;
            }
            (Form::Switch, _) => return self.switch(operands[0]),
            (Form::Mark, _) if code.is_armed(pc) => return self.guard_for(Value::ZERO, Reason::Blameless),
            (Form::Loop | Form::Leave | Form::Mark, _) => return Some(()),
            (Form::Catch, _) => self.scope().registers[code.register_count()],
            (Form::Return, _) => return self.leave(&operands),
            (Form::Throw, _) => {
                self.check_not_null(operands[0])?;
                self.leave_throw_to_debugger()?;
                self.throw(operands[0]);
                return None;
            }
            (Form::Invoke, _) => return self.invoke(&operands),

            (Form::ArrayLength, _) => {
                self.dereference(operands[0], Bound::Array)?;
                self.ir.length(operands[0])
            }
            (Form::ArrayLoad(element), _) => {
                self.check_index(element, operands[0], operands[1])?;
                self.ir.load(Access::element(element), &operands)
            }
            (Form::ArrayStore(element), _) => {
                return self.store_element(element, operands[1], operands[2], operands[0]);
            }
            (_, Some(Linked::Field(field))) => self.access_field(form, field, &operands)?,
            (Form::New, Some(Linked::Class(class))) => self.allocate_instance(class),
            (Form::NewArray, Some(Linked::Class(class))) => {
                let class = self.ir.class(class);
                self.allocate_array(class, operands[0])
            }
            (Form::CheckCast, Some(Linked::Class(class))) => return self.check_cast(operands[0], class),
            (Form::InstanceOf, Some(Linked::Class(class))) => return self.instance_of(operands[0], class),
            (Form::CheckCast | Form::InstanceOf, _) if self.deoptimizes_if_unlinked() || operands[0] == Value::NULL => {
                let is_null = self.ir.compare(Condition::Eq, operands[0], Value::NULL);
                self.guard(is_null, Speculations::UNREACHED)?;
                Value::ZERO
            }
            (Form::InitObject, _) => return self.initialize_object(operands[0]),
            (Form::MonitorEnter, _) => {
                self.check_not_null(operands[0])?;
                self.emit_finishing(Op::MonitorEnter, None, &operands);
                return Some(());
            }
            (Form::MonitorExit, _) => {
                self.check_not_null(operands[0])?;
                let was_held = self.ir.emit(Op::MonitorExit, Kind::Int, &operands);
                return self.check(was_held, Fault::NotOwner, &[]);
            }
            (Form::NewMultiArray, _) => self.allocate_small_matrix(&operands).unwrap_or_else(|| self.perform()),
            _ if self.deoptimizes_if_unlinked() => {
                return self.guard(Value::ZERO, Speculations::UNREACHED);
            }
            _ => self.perform(),
        };
        self.define(value)
    }

    /// Has the runtime carry out the current instruction.
    fn perform(&mut self) -> Value {
        let (code, pc) = self.location();
        self.throwing_call(
            Op::Runtime(RuntimeCall::Perform),
            code.definition(pc).map(|(_, kind)| kind),
            &self.operands(),
        )
    }

    fn leave(&mut self, result: &[Value]) -> Option<()> {
        // JLS 17.5: what a constructor wrote to final fields is seen by whoever sees the object.
        let method = self.scope().code.method();
        let is_frozen = |field: Field| !field.is_static() && field.access().is_final();
        if WEAKLY_ORDERED && method.is_constructor() && method.class().fields().any(is_frozen) {
            self.ir.effect(Op::Fence(Order::Plain), &[]);
        }
        let block = self.ir.block;
        match self.scopes.len() {
            1 => self.ir.effect(Op::Return, result),
            _ => self.scope_mut().returns.push((block, result.first().copied().unwrap_or(Value::ZERO))),
        }
        None
    }

    fn check_index(&mut self, element: BasicType, array: Value, index: Value) -> Option<()> {
        self.dereference(array, Bound::of_arrays(element))?;
        let length = self.ir.length(array);
        let is_within = self.ir.compare(Condition::Below, index, length);
        self.check(is_within, Fault::Index, &[index, length])
    }

    fn store_element(&mut self, element: BasicType, array: Value, index: Value, mut value: Value) -> Option<()> {
        self.check_index(element, array, index)?;
        if element == BasicType::Byte && !matches!(self.ir.range(value), (0.., ..=1)) {
            let (class, booleans) =
                (self.ir.class_of(array), self.ir.class(Class::primitive_array(BasicType::Boolean)));
            let (is_boolean, all) = (self.ir.compare(Condition::Eq, class, booleans), self.ir.graph.int(-1));
            let mask = self.ir.select(is_boolean, Value::ONE, all);
            value = self.ir.binary(Binary::And, value, mask);
        } else if element == BasicType::Reference && value != Value::NULL {
            self.ir.note_declared_type(array);
            self.ir.note_declared_type(value);
            self.speculate_on_class(array, self.class_profile())?;
            let class = self.ir.class_of(array);
            let component = self.ir.emit(Op::ElementClass, Kind::Int, &[array, class]);
            let fits = self.ir.emit(Op::Fits, Kind::Int, &[value, component]);
            self.check(fits, Fault::ArrayStore, &[value])?;
        }
        self.ir.effect(Op::Store(Access::element(element)), &[array, index, value]);
        Some(())
    }

    fn access_field(&mut self, form: Form, field: Field<'c>, operands: &[Value]) -> Option<Value> {
        let holder = if field.is_static() { self.ir.mirror(field.class()) } else { operands[operands.len() - 1] };
        self.dereference(holder, if field.is_static() { Bound::Any } else { Bound::of(field.class()) })?;
        if matches!(form, Form::PutField | Form::PutStatic) {
            let is_boolean = field.basic_type() == BasicType::Boolean;
            let value = if is_boolean { self.ir.binary(Binary::And, operands[0], Value::ONE) } else { operands[0] };
            self.mark_first_store(holder);
            self.ir.effect(Op::Store(Access::field(field)), &[holder, value]);
            return Some(Value::ZERO);
        }
        if field.class().is_boot() && field.class().name() == b"java/lang/invoke/CallSite" && field.name() == b"target"
        {
            return self.call_site_target(holder, field);
        }
        if !field.is_static() && field.class().is_box() {
            return Some(self.ir.emit(Op::Unbox(field), Access::field(field).kind(), &[holder]));
        }
        let value = self.ir.load(Access::field(field), &[holder]);
        self.declare(value, field.descriptor());
        Some(value)
    }

    /// A known call site is speculated to keep its target, so that the target can be inlined.
    fn call_site_target(&mut self, site: Value, field: Field<'c>) -> Option<Value> {
        let target = self.ir.load(Access { order: Order::Ordered, ..Access::field(field) }, &[site]);
        let is_site =
            |identity: Identity| self.ir.vm.may_use_profiles() && identity.class().is_subtype_of(field.class());
        let known = self.ir.graph.as_object(site).filter(|&(_, identity)| is_site(identity));
        let Some(index) = known.and_then(|(site, _)| self.ir.vm.object_at(site, field.offset(), false)?) else {
            return Some(target);
        };
        let expected = self.ir.object(Some(index));
        let is_same = self.ir.compare(Condition::Eq, target, expected);
        self.guard(is_same, Speculations::empty())?;
        Some(expected)
    }

    pub(super) fn allocate_instance(&mut self, class: Class<'c>) -> Value {
        self.ir.vm.keep(class);
        let object = self.emit_with_state(Op::New(class), Some(Kind::Reference), &[]);
        self.unfilled.insert(object);
        object
    }

    pub(super) fn allocate_array(&mut self, class: Value, length: Value) -> Value {
        self.emit_with_state(Op::NewArray, Some(Kind::Reference), &[class, length])
    }

    /// A `multianewarray` of two dimensions and a few rows. None, with nothing emitted, for any other.
    fn allocate_small_matrix(&mut self, lengths: &[Value]) -> Option<Value> {
        const MAX_ROWS: i64 = 8;
        let (&[row_count, row_length], (code, pc)) = (lengths, self.location()) else { return None };
        // The rows take as much code as an inlined method.
        self.may_inline_more().then_some(())?;
        let rows = self.ir.graph.integer(row_count).filter(|rows| (1..=MAX_ROWS).contains(rows))?;
        let class = self.ir.vm.resolved_class(code, code.pool_index(pc))?;
        let [row_class, class] = [class.component()?, class].map(|class| self.ir.class(class));
        // The rows come first, so that the matrix is the youngest object when it is filled.
        let rows: Vec<Value> = (0..rows).map(|_| self.allocate_array(row_class, row_length)).collect();
        let matrix = self.allocate_array(class, row_count);
        for (index, row) in (0..).zip(rows) {
            let index = self.ir.graph.int(index);
            self.ir.effect(Op::Store(Access::element(BasicType::Reference)), &[matrix, index, row]);
        }
        Some(matrix)
    }

    /// Comes before an instruction that may let `values` escape. If one is an object that is made much more often than
    /// this place is reached, escape analysis may move its allocation here.
    pub(super) fn mark_escape(&mut self, values: &[Value]) {
        let (graph, frequency) = (&*self.ir.graph, self.frequency());
        let is_made_oftener = |&value: &Value| {
            matches!(graph[value].op, Op::New(_) | Op::NewArray)
                && frequency < SINKING_SHARE * graph[graph[value].block].frequency
        };
        if self.effort != Effort::Plain && values.iter().any(is_made_oftener) {
            self.emit_with_state(Op::Checkpoint, None, &[]);
        }
    }

    /// Comes before a store to a field of `holder`. If that is the first into a new object, and a check, a branch or a
    /// safepoint has come in between, the allocation may be moved here.
    fn mark_first_store(&mut self, holder: Value) {
        if !self.unfilled.remove(&holder) || self.effort == Effort::Plain || self.has_declined.get() {
            return;
        }
        let graph = &*self.ir.graph;
        let latest = graph[self.ir.block].nodes.iter().rev().find(|&&value| {
            let op = graph[value].op;
            op.is_safepoint() || matches!(op, Op::Guard(_))
        });
        if latest != Some(&holder) && !self.is_covered() {
            self.emit_with_state(Op::Checkpoint, None, &[]);
        }
    }

    fn initialize_object(&mut self, object: Value) -> Option<()> {
        self.check_not_null(object)?;
        if self.ir.vm.calls_object_constructor() {
            self.perform();
            return Some(());
        }
        let class = self.ir.class_of(object);
        let has_finalizer = self.ir.emit(Op::HasFinalizer, Kind::Int, &[class]);
        match self.ir.truth(has_finalizer) {
            Some(false) => {}
            None if self.may_speculate(Speculations::INTRINSIC) => {
                let has_none = self.ir.not(has_finalizer);
                self.guard(has_none, Speculations::INTRINSIC)?;
            }
            _ => drop(self.perform()),
        }
        Some(())
    }

    /// The profile of the current cast, test or store, if it may be speculated on.
    fn class_profile(&self) -> Option<ClassProfile<'c>> {
        let (code, pc) = self.location();
        self.may_assume(Speculations::CLASS).then(|| self.ir.vm.seen_classes(code, pc))
    }

    /// Guards that an object which is not null has the one class that has been seen.
    fn speculate_on_class(&mut self, object: Value, profile: Option<ClassProfile<'c>>) -> Option<()> {
        let only = profile.filter(|profile| !profile.saw_others).and_then(|profile| profile.class);
        let Some(only) = only.filter(|_| self.ir.ref_type(object).bound.exact_class().is_none()) else {
            return Some(());
        };
        let (class, only) = (self.ir.class_of(object), self.ir.class(only));
        let is_same = self.ir.compare(Condition::Eq, class, only);
        if self.ir.truth(is_same).is_some() { Some(()) } else { self.guard(is_same, Speculations::CLASS) }
    }

    /// Uses the profile of a cast or test to make it cheaper.
    fn speculate_for_test(&mut self, object: Value, wanted: Class<'c>) -> Option<()> {
        let profile = self.class_profile().filter(|profile| !profile.saw_null && profile.class.is_some());
        let is_not_null = self.ir.is_not_null(object);
        if profile.is_none() || self.ir.truth(is_not_null) == Some(false) {
            return Some(());
        }
        self.guard(is_not_null, Speculations::CLASS)?;
        let is_costly = !wanted.is_exact() && (wanted.is_interface() || wanted.is_array());
        self.speculate_on_class(object, profile.filter(|_| is_costly))
    }

    fn check_cast(&mut self, object: Value, wanted: Class<'c>) -> Option<()> {
        let target = RefType::nullable(Bound::of(wanted));
        self.ir.note_declared_type(object);
        if self.ir.prover().has_type(object, target) {
            return Some(());
        }
        self.speculate_for_test(object, wanted)?;
        let (passes, wanted) = (self.ir.emit(Op::Is(target), Kind::Int, &[object]), self.ir.class(wanted));
        self.check(passes, Fault::Cast, &[object, wanted])
    }

    fn instance_of(&mut self, object: Value, wanted: Class<'c>) -> Option<()> {
        self.ir.note_declared_type(object);
        self.speculate_for_test(object, wanted)?;
        let wanted = self.ir.class(wanted);
        let results = self.test_instance(object, wanted);
        self.conclude(&results)
    }

    pub(super) fn test_instance(&mut self, object: Value, wanted: Value) -> super::Results {
        self.ir.note_declared_type(object);
        let test = |this: &mut Self| {
            let class = this.ir.class_of(object);
            Some(this.ir.is_subtype(class, wanted))
        };
        let is_not_null = self.ir.is_not_null(object);
        self.choose((is_not_null, 0.9), test, |_| Some(Value::ZERO))
    }
}
