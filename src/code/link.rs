//! Links an instruction when it first runs, and carries it out the slow way where it cannot be quickened.
//!
//! `new`, static accesses and static calls are quickened only once their class is fully initialised.

use std::sync::atomic::{Ordering, fence};

use super::fault::Fault;
use super::profile::{record_class, record_null};
use super::stack::{self, JavaFrame};
use super::{CallKind, Form, Instruction, Op, Pc, RegisterCode};
use crate::class::{self, CallTarget, Class, Field, Linker, Method, ResolvedConstant};
use crate::classfile::{AccessFlags, BasicType, PoolIndex};
use crate::heap::{CellRef, FieldOffset, Ref, Shape};
use crate::thread::{Exception, Result, Thread, Value};

/// A quickened access has the field's type above its offset.
const OFFSET_BITS: u32 = Shape::MAX_INSTANCE_SIZE.ilog2();

/// The offset and type in a quickened field access.
#[inline(always)]
pub fn field_operand(instruction: &Instruction) -> (FieldOffset, BasicType) {
    let word = instruction.x();
    let basic_type = BasicType::PRIMITIVES.get((word >> OFFSET_BITS) as usize).copied();
    (FieldOffset(word & ((1 << OFFSET_BITS) - 1)), basic_type.unwrap_or(BasicType::Reference))
}

/// What an instruction other than a call was quickened to.
#[derive(Clone, Copy)]
pub enum Operand<'c> {
    Field(&'c Field),
    Class(&'c Class),
    Cell(CellRef<'c>),
    /// A number, which is in the instruction.
    Raw,
}

/// What the instruction at `pc` has been linked to. None if it is not linked yet, or has no such operand.
pub fn quickened_operand<'c>(thread: &Thread, code: &'c RegisterCode, pc: Pc) -> Option<Operand<'c>> {
    let instruction = &code[pc];
    let op = Some(instruction.op()).filter(|op| !op.is_unresolved())?;
    // SAFETY: quickening stored the addresses that the forms describe, and the code's revision keeps those alive.
    unsafe {
        Some(match op.form() {
            Form::GetField | Form::PutField => Operand::Field(Field::from_address(instruction.y())),
            Form::GetStatic | Form::PutStatic => {
                let holder = Class::from_mirror(thread.load(CellRef::from_address(instruction.y())?)?);
                let fields = Class::from_address(holder.address()).fields();
                let (offset, _) = field_operand(instruction);
                Operand::Field(fields.iter().find(|field| field.is_static() && field.offset == offset)?)
            }
            Form::New | Form::NewArray | Form::CheckCast | Form::InstanceOf => {
                Operand::Class(Class::from_address(instruction.x()))
            }
            Form::LoadConstant if op == Op::LoadRaw => Operand::Raw,
            Form::LoadConstant => Operand::Cell(CellRef::from_address(instruction.x())?),
            _ => return None,
        })
    }
}

/// # Safety
/// `object` has a field or element of this type at `offset`.
#[inline(always)]
pub unsafe fn read_field(object: Ref<'_>, offset: FieldOffset, basic_type: BasicType) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match basic_type {
            BasicType::Boolean | BasicType::Byte => i32::from(object.read::<i8>(offset)) as u32 as u64,
            BasicType::Char => object.read::<u16>(offset).into(),
            BasicType::Short => i32::from(object.read::<i16>(offset)) as u32 as u64,
            BasicType::Int | BasicType::Float => object.read::<u32>(offset).into(),
            BasicType::Reference => Ref::address_of(object.load_at(offset.0 as usize, Ordering::Relaxed)) as u64,
            _ => object.read(offset),
        }
    }
}

/// # Safety
/// As for [`read_field`]. For a reference field, `raw` is zero or the address of an object.
#[inline(always)]
pub unsafe fn write_field(object: Ref<'_>, offset: FieldOffset, basic_type: BasicType, raw: u64) {
    // SAFETY: the caller's promise.
    unsafe {
        match basic_type {
            BasicType::Boolean => object.write(offset, raw as u8 & 1),
            BasicType::Byte => object.write(offset, raw as u8),
            BasicType::Char | BasicType::Short => object.write(offset, raw as u16),
            BasicType::Int | BasicType::Float => object.write(offset, raw as u32),
            BasicType::Reference => object.write_ref(offset, Ref::from_address(raw as usize)),
            _ => object.write(offset, raw),
        }
    }
}

fn quicken_field(instruction: &Instruction, form: Form, field: &Field) {
    use BasicType::{Boolean, Byte, Double, Float, Int, Long, Reference};
    // A load of any width through the `Any` opcodes acquires, which is all that a volatile load needs.
    let plain = (!field.access.contains(AccessFlags::VOLATILE)).then_some(field.basic_type);
    let (op, typed) = match (form, plain) {
        (Form::GetField, Some(Int | Float)) => (Op::GetField32, false),
        (Form::GetField, Some(Long | Double)) => (Op::GetField64, false),
        // The referent of a `Reference` needs the barrier for weak loads, which only the general opcode has.
        (Form::GetField, Some(Reference)) if !field.class().shape.is_referent(field.offset) => (Op::GetFieldRef, false),
        (Form::GetField, Some(Boolean | Byte)) => (Op::GetFieldByte, false),
        (Form::GetField, _) => (Op::GetFieldAny, true),
        (Form::PutField, Some(Int | Float)) => (Op::PutField32, false),
        (Form::PutField, Some(Long | Double)) => (Op::PutField64, false),
        (Form::PutField, Some(Reference)) => (Op::PutFieldRef, false),
        (Form::PutField, Some(_)) => (Op::PutFieldAny, true),
        (Form::PutField, None) => (Op::PutFieldVolatile, true),
        (Form::GetStatic, Some(Int | Float)) => (Op::GetStatic32, false),
        (Form::GetStatic, Some(Reference)) => (Op::GetStaticRef, false),
        (Form::GetStatic, _) => (Op::GetStaticAny, true),
        (_, Some(_)) => (Op::PutStaticAny, true),
        (_, None) => (Op::PutStaticVolatile, true),
    };
    let number = BasicType::PRIMITIVES.iter().position(|&other| other == field.basic_type);
    let number = if typed { number.unwrap_or(BasicType::PRIMITIVES.len()) as u32 } else { 0 };
    instruction.set_x(field.offset.0 | number << OFFSET_BITS);
    instruction.set_y(if field.is_static() { field.class().mirror_cell.address() } else { field.address() });
    instruction.quicken(op);
}

fn quicken_class(instruction: &Instruction, class: &Class) {
    instruction.set_x(class.address());
    instruction.quicken(match instruction.op().form() {
        Form::New => Op::New,
        Form::NewArray => Op::NewArray,
        Form::CheckCast => Op::CheckCast,
        _ => Op::InstanceOf,
    });
}

/// The error that `new` throws for this class, if any.
fn instantiation_error(class: &Class) -> Option<Exception> {
    if class.is_array() || class.access().intersects(AccessFlags::INTERFACE | AccessFlags::ABSTRACT) {
        return Some(Exception::InstantiationError);
    }
    // Only the VM can give a mirror its size and its class.
    (class == class::well_known().class).then_some(Exception::IllegalAccessError)
}

/// Quickens an instruction before it has run, provided that a program could not observe the difference. An error is
/// dropped, and the instruction stays unlinked.
pub fn link_early(thread: &mut Thread, code: &RegisterCode, pc: Pc) {
    if code[pc].op().is_unresolved() {
        thread.scope(|thread| _ = try_link_early(thread, code, pc).map_err(|thrown| thread.catch(thrown)));
    }
}

fn try_link_early(thread: &mut Thread, code: &RegisterCode, pc: Pc) -> Result<()> {
    let (instruction, owner, form, call) = (&code[pc], code.owner(), code.form(pc), code.origin(pc).call);
    let index = PoolIndex(instruction.c);
    let is_ready = |is_static: bool| {
        owner.resolve_member_eagerly(thread, index).is_some_and(|it| !is_static || it.is_initialized())
    };
    let (is_static, is_put) = field_usage(form);
    match form {
        Form::GetField | Form::PutField | Form::GetStatic | Form::PutStatic if is_ready(is_static) => {
            quicken_field(
                instruction,
                form,
                owner.resolve_field_access(thread, code.method(), index, is_static, is_put)?,
            );
        }
        Form::Invoke if call != CallKind::Dynamic && is_ready(!call.has_receiver()) => _ = link_call(thread, code, pc)?,
        Form::LoadConstant if owner.resolve_constant_eagerly(thread, index) => _ = perform(thread, code, pc, &[])?,
        Form::New | Form::NewArray | Form::CheckCast | Form::InstanceOf => {
            match owner.resolve_class_eagerly(thread, index) {
                Some(class) if form == Form::NewArray => quicken_class(instruction, class.array_class(thread)?),
                Some(class) if form != Form::New || instantiation_error(class).is_none() && class.is_initialized() => {
                    quicken_class(instruction, class)
                }
                _ => {}
            }
        }
        _ => {}
    }
    Ok(())
}

/// Whether an access is to a static field, and whether it writes.
fn field_usage(form: Form) -> (bool, bool) {
    (matches!(form, Form::GetStatic | Form::PutStatic), matches!(form, Form::PutField | Form::PutStatic))
}

fn access_field(thread: &mut Thread, code: &RegisterCode, pc: Pc, operands: &[Value]) -> Result<u64> {
    let (instruction, form) = (&code[pc], code.form(pc));
    let (is_static, is_put) = field_usage(form);
    let field =
        code.owner().resolve_field_access(thread, code.method(), PoolIndex(instruction.c), is_static, is_put)?;
    if is_static {
        field.class().initialize(thread)?;
    }
    if instruction.op().is_unresolved() && (!is_static || field.class().is_initialized()) {
        quicken_field(instruction, form, field);
    }
    let holder = if is_static { None } else { Some(thread.non_null(operands[usize::from(is_put)].object())?) };
    let holder = holder.map_or_else(|| field.class().mirror(thread), |holder| thread.get(holder));
    if !is_put {
        // SAFETY: the verifier has shown that the object has the field.
        let value = unsafe { read_field(holder, field.offset, field.basic_type) };
        fence(Ordering::Acquire);
        return Ok(value);
    }
    fence(Ordering::Release);
    // SAFETY: the value comes from a handle.
    unsafe { write_field(holder, field.offset, field.basic_type, thread.to_raw(operands[0])) };
    if field.access.contains(AccessFlags::VOLATILE) {
        fence(Ordering::SeqCst);
    }
    Ok(0)
}

fn test_type(thread: &mut Thread, code: &RegisterCode, pc: Pc, object: Value) -> Result<u64> {
    let (instruction, is_cast) = (&code[pc], code.form(pc) == Form::CheckCast);
    // JVMS 6.5 checkcast: null resolves nothing.
    let Some(object) = object.object() else {
        record_null(&instruction.y);
        return Ok(0);
    };
    let wanted = code.owner().resolve_class(thread, PoolIndex(instruction.c))?;
    quicken_class(instruction, wanted);
    let class = Class::of(thread.get(object));
    record_class(&instruction.y, class.address());
    let passes = class.is_subtype_of(wanted);
    if is_cast && !passes {
        // SAFETY: both details are classes.
        return Err(unsafe { Fault::Cast.raise(thread, [class.address(), wanted.address()]) });
    }
    Ok(passes.into())
}

/// Carries out an instruction that needs the runtime, on the values of the registers that it reads, and quickens it if
/// it can be. The result is raw.
pub fn perform(thread: &mut Thread, code: &RegisterCode, pc: Pc, operands: &[Value]) -> Result<u64> {
    let (instruction, owner) = (&code[pc], code.owner());
    let index = PoolIndex(instruction.c);
    let object = match code.form(pc) {
        Form::GetField | Form::PutField | Form::GetStatic | Form::PutStatic => {
            return access_field(thread, code, pc, operands);
        }
        Form::CheckCast | Form::InstanceOf => return test_type(thread, code, pc, operands[0]),
        Form::InitObject => {
            let object = thread.non_null(operands[0].object())?;
            // The engines leave out the empty constructor of `Object`, but a debugger expects to see it run.
            if class::has_object_constructor() || thread.state().traces(crate::thread::Traced::INTERPRETED) {
                class::call_object_constructor(thread, object)?;
            }
            if Class::of(thread.get(object)).has_finalizer() {
                class::register_finalizer(thread, object)?;
            }
            return Ok(0);
        }
        Form::LoadConstant => {
            let (op, operand, value) = match owner.resolve_constant(thread, index)? {
                ResolvedConstant::Object(cell) => (Op::LoadObject, cell.address().into(), cell.load() as u64),
                ResolvedConstant::Raw(bits) => (Op::LoadRaw, bits, bits),
            };
            instruction.set_x(operand as u32);
            instruction.set_y((operand >> 32) as u32);
            instruction.quicken(op);
            return Ok(value);
        }
        Form::New => {
            let class = owner.resolve_class(thread, index)?;
            if let Some(error) = instantiation_error(class) {
                return Err(thread.throw(error, class.java_name()));
            }
            class.initialize(thread)?;
            if class.is_initialized() {
                quicken_class(instruction, class);
            }
            thread.allocate(&class.shape)?
        }
        Form::NewArray => {
            if instruction.op().is_unresolved() {
                quicken_class(instruction, owner.resolve_class(thread, index)?.array_class(thread)?);
            }
            // SAFETY: the instruction is quickened.
            thread.allocate_array(&unsafe { Class::from_address(instruction.x()) }.shape, operands[0].int())?
        }
        Form::NewMultiArray => {
            let class = owner.resolve_class(thread, index)?;
            let lengths = Vec::from_iter(operands.iter().map(|length| length.int()));
            let array = class::new_multi_array(thread, class, &lengths)?;
            return Ok(thread.to_raw(array.into()));
        }
        other => unreachable!("{other:?} needs no runtime"),
    };
    thread.report_allocation(object);
    Ok(thread.to_raw(object.into()))
}

/// What a call was quickened to.
pub fn quickened_call(code: &RegisterCode, pc: Pc) -> Option<CallTarget<'_>> {
    let op = code[pc].op();
    // SAFETY: quickening stored the method's address.
    let method = (!op.is_unresolved()).then(|| unsafe { Method::from_address(code[pc].x()) })?;
    Some(match op {
        Op::InvokeVirtual => CallTarget::Virtual(method),
        Op::InvokeInterface => CallTarget::Interface(method),
        Op::InvokeAdapter => {
            let appendix = code.call_slot(pc).receivers[0].load(Ordering::Relaxed);
            // SAFETY: quickening stored the appendix's cell, or zero.
            CallTarget::Adapter(method, unsafe { CellRef::from_address(appendix) })
        }
        _ => CallTarget::Direct(method),
    })
}

/// Resolves a call, initialises the class of a static callee, and quickens the call if it can be.
pub fn link_call<'c>(thread: &mut Thread, code: &'c RegisterCode, pc: Pc) -> Result<CallTarget<'c>> {
    if let Some(target) = quickened_call(code, pc) {
        return Ok(target);
    }
    let (instruction, origin) = (&code[pc], code.origin(pc));
    let target = match origin.call {
        CallKind::Named(kind) => code.owner().resolve_call(thread, PoolIndex(instruction.c), kind)?,
        CallKind::Dynamic => {
            code.owner().resolve_call_site(thread, code.method(), origin.bci, PoolIndex(instruction.c))?
        }
    };
    let (op, method) = match target {
        CallTarget::Direct(method) if method.is_static() => (Op::InvokeStatic, method),
        CallTarget::Direct(method) => (Op::InvokeDirect, method),
        CallTarget::Virtual(method) => (Op::InvokeVirtual, method),
        CallTarget::Interface(method) => (Op::InvokeInterface, method),
        CallTarget::Adapter(method, appendix) => {
            code.call_slot(pc).receivers[0].store(appendix.map_or(0, CellRef::address), Ordering::Relaxed);
            (Op::InvokeAdapter, method)
        }
    };
    if method.is_static() {
        method.class().initialize(thread)?;
    }
    if !method.is_static() || method.class().is_initialized() {
        instruction.set_x(method.address());
        instruction.quicken(op);
    }
    Ok(target)
}

/// The method that a linked call runs on a receiver of class `receiver`, which is None for null or a static call.
pub fn select<'c>(thread: &mut Thread, target: CallTarget<'c>, receiver: Option<&'c Class>) -> Result<&'c Method> {
    match (target, receiver) {
        (CallTarget::Direct(method) | CallTarget::Adapter(method, _), _) if method.is_static() => Ok(method),
        (_, None) => Err(thread.throw_bare(Exception::NullPointerException)),
        (CallTarget::Direct(method) | CallTarget::Adapter(method, _), _) => Ok(method),
        (CallTarget::Virtual(method), Some(class)) => Ok(class.vtable_entry(method.vtable_index)),
        (CallTarget::Interface(method), Some(class)) => match class.itable_entry(method) {
            Some(selected) => Ok(selected),
            None => class::select_for_instruction(thread, class, method, is_at_invokevirtual),
        },
    }
}

/// Whether the newest frame is at an `invokevirtual`, or at the call with which a method handle does the same.
fn is_at_invokevirtual(thread: &Thread) -> bool {
    const INVOKEVIRTUAL: u8 = 0xb6;
    const INVOKESTATIC: u8 = 0xb8;
    let is_virtual = |frame: JavaFrame| match *frame.code()?.bytecode.get(usize::from(frame.bci.0)..)? {
        [INVOKESTATIC, high, low, ..] => {
            let callee = frame.owner?.file()?.pool().member_ref(PoolIndex(u16::from_be_bytes([high, low])))?;
            Some(callee.name == Linker::ToVirtual.name())
        }
        ref instruction => Some(instruction.starts_with(&[INVOKEVIRTUAL])),
    };
    stack::frames(thread.state()).next().and_then(is_virtual) == Some(true)
}

/// The method in a `MemberName`.
pub fn member_method(member: Ref<'_>) -> Option<&Method> {
    let address = member.get(class::invoke_offsets().vmtarget);
    // SAFETY: the injected field holds zero or the method that the member was resolved to, whose class it keeps alive.
    (address != 0).then(|| unsafe { Method::from_address(address) })
}

/// The `MemberName` of the code behind a method handle.
fn handle_entry(handle: Ref<'_>) -> Option<Ref<'_>> {
    let offsets = class::invoke_offsets();
    handle.get_ref(offsets.form)?.get_ref(offsets.vmentry)
}

/// How a `linkTo*` method calls `member`.
pub fn linker_call(linker: Linker, member: &Method) -> CallTarget<'_> {
    let selects = matches!(linker, Linker::ToVirtual | Linker::ToInterface);
    if !selects || member.access.intersects(AccessFlags::PRIVATE | AccessFlags::FINAL) {
        CallTarget::Direct(member)
    } else if member.class().is_interface() {
        CallTarget::Interface(member)
    } else {
        CallTarget::Virtual(member)
    }
}

/// The method to which a method-handle linker (`invokeBasic` or `linkTo*`) passes its arguments on. The last argument
/// of a `linkTo*` is the `MemberName` of that method, which the method itself ignores.
///
/// # Safety
/// `arguments` are the raw arguments of a call of a method that is `linker`. The result is called before anything can
/// collect.
pub unsafe fn follow_linker<'c>(thread: &mut Thread, linker: Linker, arguments: &[u64]) -> Result<&'c Method> {
    // SAFETY: it is used only on arguments that are references, before anything can collect.
    let object = |raw: u64| unsafe { Ref::from_address(raw as usize) };
    let member = match linker {
        Linker::InvokeBasic => object(arguments[0]).and_then(handle_entry),
        _ => object(arguments[arguments.len() - 1]),
    };
    let Some(member) = member.and_then(member_method) else {
        return Err(thread.throw_bare(Exception::NullPointerException));
    };
    let receiver = if member.is_static() { None } else { object(arguments[0]).map(Class::of) };
    select(thread, linker_call(linker, member), receiver)
}
