//! The dispatch loop: the fast path of every instruction.

use std::sync::atomic::{Ordering, fence};

use super::{Next, call, slow};
use crate::class::{Class, Method};
use crate::classfile::BasicType;
use crate::code::arithmetic::int;
use crate::code::link::{field_operand, read_field, write_field};
use crate::code::profile::{count, record_class, record_null, record_receiver};
use crate::code::{CallSlot, Form, Frame, Instruction, Moment, Op, Register};
use crate::heap::{CellRef, FieldOffset, Ref, header};
use crate::thread::{Anchor, Thread, ThreadState, Traced, monitor};

/// A loop leaves the fast path once in this many iterations.
pub const LOOP_PERIOD: u32 = 256;

/// Allocates from the thread's buffer, if it has room.
#[inline(always)]
fn bump(state: &ThreadState, class: u32, size: usize) -> Option<usize> {
    let object = state.bump(size)?;
    // SAFETY: the memory is this thread's.
    unsafe { (object as *mut u64).write(class.into()) };
    Some(object)
}

/// Copies a call's arguments to where the callee's frame will have them.
///
/// # Safety
/// `call` is a call in the code of `frame`, which is the thread's newest.
#[inline(always)]
pub unsafe fn pass_arguments(frame: *const Frame, call: *const Instruction) {
    // SAFETY: the slack beyond the stack's limit has room for the most arguments that a call can have.
    unsafe {
        let (count, slot) = (usize::from((*call).b), (*call.add(1)).as_call_slot());
        let target = Frame::register((*frame).end, Register(0));
        if count <= CallSlot::INLINE_ARGUMENTS {
            for (position, &source) in slot.arguments.iter().enumerate() {
                *target.add(position) = *Frame::register(frame, Register(source));
            }
        } else {
            let source = Frame::register(frame, Register(slot.arguments[0]));
            // Volatile, so that this stays a loop and does not become a call of memcpy.
            (0..count).for_each(|position| target.add(position).write_volatile(*source.add(position)));
        }
    }
}

/// Runs from `start` until the bottom frame of this run is returned to, and gives its result.
///
/// # Safety
/// `start` is in the newest frame of the thread, and `anchor` is its newest anchor.
#[inline(never)]
pub unsafe fn run(thread: &mut Thread, anchor: &Anchor, start: Next) -> u64 {
    let state = thread.state();
    let Next { mut frame, instruction: mut pc } = start;

    // SAFETY: the translator keeps registers within the frame and jumps within the code. The verifier has shown that
    // each register holds the kind of value that is read from it, and objects of the classes that their fields and
    // methods need. Quickened operands were published before their opcodes. Nothing here can start a collection except
    // the calls into `slow` and `call`, after which no reference is used that was read before.
    unsafe {
        'dispatch: loop {
            let i = &*pc;

            macro_rules! register {
                ($index:expr) => {
                    *Frame::register(frame, Register($index))
                };
            }
            macro_rules! jump {
                ($bytes:expr) => {{
                    pc = pc.byte_offset($bytes as i32 as isize);
                    continue 'dispatch;
                }};
            }
            macro_rules! next {
                ($($effect:expr)?) => {{
                    $($effect;)?
                    jump!(size_of::<Instruction>())
                }};
            }
            macro_rules! result {
                ($value:expr) => {
                    next!(register!(i.a) = $value)
                };
            }

            'fast: {
                macro_rules! or_slow {
                    ($option:expr) => {
                        match $option {
                            Some(value) => value,
                            None => break 'fast,
                        }
                    };
                }
                macro_rules! require {
                    ($condition:expr) => {
                        or_slow!($condition.then_some(()))
                    };
                }
                macro_rules! object {
                    ($index:expr) => {
                        or_slow!(Ref::from_address(register!($index) as usize))
                    };
                }
                macro_rules! mirror {
                    () => {
                        Ref::from_address(CellRef::from_address(i.y()).unwrap_unchecked().load()).unwrap_unchecked()
                    };
                }
                macro_rules! get {
                    ($holder:expr, $type:ident) => {
                        result!(read_field($holder, FieldOffset(i.x()), BasicType::$type))
                    };
                }
                macro_rules! put {
                    ($type:ident) => {
                        next!(write_field(object!(i.b), FieldOffset(i.x()), BasicType::$type, register!(i.a)))
                    };
                }
                macro_rules! reference {
                    ($object:expr) => {
                        result!(Ref::address_of($object) as u64)
                    };
                }
                // The array in `b`, and the index, slot or address of its element `c`.
                macro_rules! element {
                    () => {{
                        let (array, index) = (object!(i.b), register!(i.c) as u32);
                        require!(index < array.length_unchecked());
                        (array, index as usize)
                    }};
                    (Ref) => {{
                        let (array, index) = element!();
                        (array, array.element_slot_unchecked(index))
                    }};
                    ($type:ty) => {{
                        let (array, index) = element!();
                        (array, array.data().cast::<$type>().add(index))
                    }};
                }
                macro_rules! store {
                    ($type:ty) => {
                        next!(element!($type).1.write_volatile(register!(i.a) as $type))
                    };
                }
                macro_rules! branch {
                    ($taken:expr) => {{
                        if $taken {
                            count(&i.y, true);
                            jump!(i.x())
                        }
                        next!(count(&i.y, false))
                    }};
                }
                // Runs an instruction that is wholly defined by the opcode table in `code::instruction` and the rules
                // in `code::arithmetic`.
                macro_rules! compute {
                    ($op:expr) => {
                        match const { $op.form() } {
                            Form::Binary(op, kind) => result!(or_slow!(op.apply(kind, register!(i.b), register!(i.c)))),
                            Form::BinaryImmediate(op, kind) => {
                                result!(op.apply(kind, register!(i.b), i.immediate(kind)).unwrap_unchecked())
                            }
                            Form::Unary(op, kind) => result!(op.apply(kind, register!(i.b))),
                            Form::If(test, kind) => branch!(test.holds(kind, register!(i.a), register!(i.b))),
                            Form::IfImmediate(test, kind) => branch!(test.holds(kind, register!(i.a), i.comparand())),
                            _ => unreachable!(),
                        }
                    };
                }
                macro_rules! loop_head {
                    () => {{
                        let iterations = (*pc).x().wrapping_add(1);
                        (*pc).set_x(iterations);
                        next!(require!(!iterations.is_multiple_of(LOOP_PERIOD) && !state.wants_poll()))
                    }};
                }
                macro_rules! slot {
                    () => {
                        (*pc.add(1)).as_call_slot()
                    };
                }
                macro_rules! profiled_receiver {
                    () => {{
                        let class = Class::of(object!(slot!().arguments[0]));
                        record_receiver(i, slot!(), class.address());
                        class
                    }};
                }
                macro_rules! invoke {
                    ($method:expr) => {{
                        let (method, callee): (&Method, _) = ($method, (*frame).end);
                        pass_arguments(frame, pc);
                        (*frame).save(pc, Moment::InCall);
                        if let Some(code) = call::admit(state, method, callee) {
                            Frame::push(callee, frame, code);
                            (frame, pc) = (callee, code.instructions.as_ptr());
                        } else {
                            Next { frame, instruction: pc } = call::begin(thread, anchor, &*frame, method);
                        }
                        continue 'dispatch;
                    }};
                }
                macro_rules! dispatch {
                    (computed: $($computed:ident)*; $($pattern:pat => $body:expr,)*) => {
                        match i.op_unchecked() {
                            $(Op::$computed => compute!(Op::$computed),)*
                            $($pattern => $body,)*
                        }
                    };
                }

                dispatch! {
                    computed:
                        IAdd ISub IMul IDiv IRem IAnd IOr IXor IShl IShr IUshr
                        LAdd LSub LMul LDiv LRem LAnd LOr LXor LShl LShr LUshr LCmp
                        FAdd FSub FMul FDiv FRem FCmpL FCmpG DAdd DSub DMul DDiv DRem DCmpL DCmpG
                        IAddImm IMulImm IDivImm IRemImm IAndImm IOrImm IXorImm IShlImm IShrImm IUshrImm
                        LAddImm LMulImm LAndImm LShlImm LShrImm LUshrImm
                        INeg LNeg FNeg DNeg I2L I2F I2D L2I L2F L2D F2I F2L F2D D2I D2L D2F I2B I2C I2S
                        Sin Cos Tan Exp Log Log10 Sqrt Pow
                        IfEq IfNe IfLt IfGe IfGt IfLe IfSame IfNotSame
                        IfEqImm IfNeImm IfLtImm IfGeImm IfGtImm IfLeImm IfNull IfNotNull;

                    Op::Move => result!(register!(i.b)),
                    Op::Constant | Op::LoadRaw => result!(i.wide()),
                    Op::LoadObject => result!(CellRef::from_address(i.x()).unwrap_unchecked().load() as u64),
                    Op::OwnMirror => result!((*frame).code.as_deref().unwrap_unchecked().method().class().mirror_cell.load() as u64),

                    Op::Goto => jump!(i.x()),
                    Op::GotoLoop => {
                        pc = pc.byte_offset(i.x() as i32 as isize);
                        loop_head!()
                    },
                    Op::Loop => loop_head!(),
                    Op::Switch => {
                        let code = (*frame).code.as_deref().unwrap_unchecked();
                        let table = code.switches.get_unchecked(i.x() as usize);
                        let case = table.case(register!(i.a) as i32);
                        let taken = table.counts.get_unchecked(case);
                        taken.store(taken.load(Ordering::Relaxed).saturating_add(1), Ordering::Relaxed);
                        pc = code.instructions.as_ptr().add(table.targets.get_unchecked(case).index());
                        continue 'dispatch;
                    },
                    Op::Return => {
                        let value = register!(i.a);
                        frame = (*frame).caller;
                        // The moment is `InCall`, which adds nothing to the address.
                        pc = (*frame).position.get() as *const Instruction;
                        register!((*pc).a) = value;
                        jump!(2 * size_of::<Instruction>())
                    },
                    Op::Mark => {
                        require!(i.x() != 0 && !state.traces(Traced::from_bits_retain(i.a)));
                        jump!(i.x())
                    },
                    Op::Leave => return register!(0),

                    Op::LoadByte => result!(int(element!(i8).1.read_volatile().into())),
                    Op::LoadChar => result!(element!(u16).1.read_volatile().into()),
                    Op::LoadShort => result!(int(element!(i16).1.read_volatile().into())),
                    Op::LoadInt | Op::LoadFloat => result!(element!(u32).1.read_volatile().into()),
                    Op::LoadLong | Op::LoadDouble => result!(element!(u64).1.read_volatile()),
                    Op::LoadRef => reference!(element!(Ref).1.load(Ordering::Relaxed)),
                    Op::StoreByte => {
                        let (array, element) = element!(u8);
                        let is_boolean = Class::from_address(Class::of(array).component).basic_type() == BasicType::Boolean;
                        next!(element.write_volatile(register!(i.a) as u8 & if is_boolean { 1 } else { 0xff }))
                    },
                    Op::StoreChar | Op::StoreShort => store!(u16),
                    Op::StoreInt | Op::StoreFloat => store!(u32),
                    Op::StoreLong | Op::StoreDouble => store!(u64),
                    Op::StoreRef => {
                        let ((array, element), value) = (element!(Ref), Ref::from_address(register!(i.a) as usize));
                        let (class, component) = (Class::of(array), Class::from_address(Class::of(array).component));
                        record_class(&i.y, class.address());
                        require!(value.is_none_or(|value| Class::of(value).is_subtype_of(component)));
                        next!(element.store(value, Ordering::Release))
                    },
                    Op::ArrayLength => result!(object!(i.b).length_unchecked().into()),

                    Op::GetField32 => get!(object!(i.b), Int),
                    Op::GetField64 => get!(object!(i.b), Long),
                    Op::GetFieldRef => reference!(object!(i.b).read_ref(FieldOffset(i.x()))),
                    Op::GetFieldByte => get!(object!(i.b), Byte),
                    Op::GetFieldAny => result!(read_acquire(object!(i.b), i)),
                    Op::GetStatic32 => get!(mirror!(), Int),
                    Op::GetStaticRef => reference!(mirror!().read_ref(FieldOffset(i.x()))),
                    Op::GetStaticAny => result!(read_acquire(mirror!(), i)),
                    Op::PutField32 => put!(Int),
                    Op::PutField64 => put!(Long),
                    Op::PutFieldRef => put!(Reference),
                    Op::PutFieldAny => next!(write_any(object!(i.b), i, register!(i.a), false)),
                    Op::PutFieldVolatile => next!(write_any(object!(i.b), i, register!(i.a), true)),
                    Op::PutStaticAny => next!(write_any(mirror!(), i, register!(i.a), false)),
                    Op::PutStaticVolatile => next!(write_any(mirror!(), i, register!(i.a), true)),

                    Op::New => {
                        let size = Class::from_address(i.x()).shape.size as usize;
                        result!(or_slow!(bump(state, i.x(), size)) as u64)
                    },
                    Op::NewArray => {
                        let length = or_slow!(u32::try_from(register!(i.b) as i32).ok());
                        let array = or_slow!(bump(state, i.x(), Class::from_address(i.x()).shape.array_size(length)));
                        ((array + header::ARRAY_LENGTH as usize) as *mut u32).write(length);
                        result!(array as u64)
                    },
                    Op::InitObject => {
                        require!(!crate::class::has_object_constructor() && !state.traces(Traced::INTERPRETED));
                        next!(require!(!Class::of(object!(i.a)).has_finalizer()))
                    },
                    Op::CheckCast => next!(require!(test_type(i, register!(i.b)) != Some(false))),
                    Op::InstanceOf => result!((test_type(i, register!(i.b)) == Some(true)).into()),
                    Op::MonitorEnter => next!(require!(monitor::try_enter(thread, object!(i.a)))),
                    Op::MonitorExit => next!(require!(monitor::try_exit(thread, object!(i.a)))),

                    Op::InvokeStatic => invoke!(Method::from_address(i.x())),
                    Op::InvokeDirect => {
                        object!(slot!().arguments[0]);
                        invoke!(Method::from_address(i.x()))
                    },
                    Op::InvokeVirtual => invoke!(profiled_receiver!().vtable_entry(Method::from_address(i.x()).vtable_index)),
                    Op::InvokeInterface => invoke!(or_slow!(profiled_receiver!().itable_entry(Method::from_address(i.x())))),
                    Op::InvokeAdapter => {
                        let appendix = CellRef::from_address(slot!().receivers[0].load(Ordering::Relaxed));
                        pass_arguments(frame, pc);
                        *Frame::register((*frame).end, Register(i.b)) = appendix.map_or(0, CellRef::load) as u64;
                        (*frame).save(pc, Moment::InCall);
                        Next { frame, instruction: pc } = call::begin(thread, anchor, &*frame, Method::from_address(i.x()));
                        continue 'dispatch;
                    },

                    Op::Catch
                    | Op::Throw
                    | Op::NewMultiArray
                    | Op::GetFieldUnresolved
                    | Op::PutFieldUnresolved
                    | Op::GetStaticUnresolved
                    | Op::PutStaticUnresolved
                    | Op::LoadConstantUnresolved
                    | Op::NewUnresolved
                    | Op::NewArrayUnresolved
                    | Op::CheckCastUnresolved
                    | Op::InstanceOfUnresolved
                    | Op::InvokeUnresolved => {},
                }
            }
            (*frame).save(pc, Moment::Before);
            Next { frame, instruction: pc } = slow::step(thread, anchor, &*frame);
        }
    }
}

/// # Safety
/// `object` has the field that `access` names.
#[inline(always)]
unsafe fn read_acquire(object: Ref<'_>, access: &Instruction) -> u64 {
    let (offset, basic_type) = field_operand(access);
    // SAFETY: the caller's promise.
    let value = unsafe { read_field(object, offset, basic_type) };
    fence(Ordering::Acquire);
    value
}

/// # Safety
/// As for [`write_field`].
#[inline(always)]
unsafe fn write_any(object: Ref<'_>, access: &Instruction, value: u64, volatile: bool) {
    let (offset, basic_type) = field_operand(access);
    if volatile {
        fence(Ordering::Release);
    }
    // SAFETY: the caller's promise.
    unsafe { write_field(object, offset, basic_type, value) };
    if volatile {
        fence(Ordering::SeqCst);
    }
}

/// Whether an object has the class of a quickened cast or test. None for null.
///
/// # Safety
/// `raw` is zero or the address of an object.
#[inline(always)]
unsafe fn test_type(test: &Instruction, raw: u64) -> Option<bool> {
    // SAFETY: the caller's promise, and quickening stored the class.
    let (object, wanted) = unsafe { (Ref::from_address(raw as usize), Class::from_address(test.x())) };
    let Some(class) = object.map(Class::of) else {
        record_null(&test.y);
        return None;
    };
    record_class(&test.y, class.address());
    Some(class.is_subtype_of(wanted))
}
