//! Whether a redefinition has changed a method. One that it has not changed does not become obsolete.

use crate::class::{Method, Revision};
use crate::classfile::{Constant, ConstantPool, PoolIndex, bytecode};
use crate::thread::Thread;

/// Whether the method is in `revision` as it is in the latest one, but for the numbering of constants.
pub fn is_current(thread: &Thread, method: &Method, revision: Revision) -> bool {
    revision.is_latest() || are_equivalent(method, revision, method.class().latest(thread)) == Some(true)
}

fn are_equivalent(method: &Method, old: Revision, new: Revision) -> Option<bool> {
    let (old_code, new_code) = (old.method(method)?.code()?.bytecode, new.method(method)?.code()?.bytecode);
    let (old_pool, new_pool) = (old.file()?.pool(), new.file()?.pool());
    // The new code with the old numbers, wherever those name the same constants.
    let mut renumbered = new_code.to_vec();
    for (bci, _) in bytecode::instructions(old_code) {
        let operand = bci.as_usize() + 1..bci.as_usize() + 1 + index_size(old_code[bci.as_usize()]);
        let (old_bytes, new_bytes) = (old_code.get(operand.clone())?, renumbered.get_mut(operand)?);
        let index = |bytes: &[u8]| PoolIndex(bytes.iter().fold(0, |index, &byte| index << 8 | u16::from(byte)));
        if !old_bytes.is_empty() && !is_same_constant((old_pool, index(old_bytes)), (new_pool, index(new_bytes))) {
            return Some(false);
        }
        new_bytes.copy_from_slice(old_bytes);
    }
    Some(renumbered == old_code)
}

/// How many bytes after an opcode are an index into the constant pool (JVMS 7).
fn index_size(opcode: u8) -> usize {
    match opcode {
        // `ldc`.
        0x12 => 1,
        // The wide loads of constants, accesses to fields, calls, allocations of objects and tests of types.
        0x13 | 0x14 | 0xb2..=0xbb | 0xbd | 0xc0 | 0xc1 | 0xc5 => 2,
        _ => 0,
    }
}

fn is_same_constant((old_pool, old): (ConstantPool, PoolIndex), (new_pool, new): (ConstantPool, PoolIndex)) -> bool {
    use Constant::{Dynamic, InvokeDynamic, Member, MethodHandle};
    let are_same = |old, new| is_same_constant((old_pool, old), (new_pool, new));
    match (old_pool.get(old), new_pool.get(new)) {
        (Some(Member(old)), Some(Member(new))) => {
            (old.name, old.descriptor) == (new.name, new.descriptor) && are_same(old.class, new.class)
        }
        (Some(MethodHandle { kind, member }), Some(MethodHandle { kind: new_kind, member: new_member })) => {
            kind == new_kind && are_same(member, new_member)
        }
        (Some(Dynamic(old) | InvokeDynamic(old)), Some(Dynamic(new) | InvokeDynamic(new))) => {
            (old.name, old.descriptor) == (new.name, new.descriptor)
        }
        (old, new) => old == new,
    }
}
