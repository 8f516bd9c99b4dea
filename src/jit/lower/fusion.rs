//! Finds the instructions that [`arch::fusion`](crate::arch::fusion) may fuse with their one use, and has it do so.
//!
//! They get a source location of their own, by which they are found again in the machine code.

use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{self as clif, Opcode};
use cranelift_codegen::{Final, MachBufferFinalized};

use super::Relocation;
use crate::arch::fixup::Fixup;
use crate::arch::fusion::fuse;

/// No site has this number.
const FUSIBLE: u32 = u32::MAX - 2;

/// What is done with a value.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Uses {
    #[default]
    None,
    /// One machine instruction reads it, which is in this block and is not expected to fault.
    One(clif::Block),
    Other,
}

pub fn mark_fusible(function: &mut clif::Function) {
    let (mut uses, mut marked) = (SecondaryMap::<clif::Value, Uses>::new(), Vec::new());
    // Blocks are laid out as they are written, so this order meets all uses of a result before the result.
    for block in function.layout.blocks().collect::<Vec<_>>().into_iter().rev() {
        for instruction in function.layout.block_insts(block).rev() {
            let (dfg, data) = (&function.dfg, function.dfg.insts[instruction]);
            let of_result = dfg.inst_results(instruction).first().map_or(Uses::None, |&result| uses[result]);
            let own_use = match data.opcode() {
                // A use in the next block may come right after it too, but a jump may lead there.
                Opcode::GetPinnedReg | Opcode::GetStackPointer | Opcode::SymbolValue
                    if of_result == Uses::One(block) =>
                {
                    marked.push(instruction);
                    continue;
                }
                // These take no instruction of their own, or one at each use of their result.
                Opcode::Ireduce | Opcode::Icmp => of_result,
                Opcode::Load | Opcode::Store if data.memflags_data(dfg).is_some_and(|flags| flags.notrap()) => {
                    Uses::One(block)
                }
                Opcode::Brif => Uses::One(block),
                _ => Uses::Other,
            };
            for operand in dfg.inst_values(instruction).filter(|_| own_use != Uses::None) {
                let so_far = &mut uses[dfg.resolve_aliases(operand)];
                *so_far = if *so_far == Uses::None { own_use } else { Uses::Other };
            }
        }
    }
    marked.into_iter().for_each(|instruction| function.set_srcloc(instruction, clif::SourceLoc::new(FUSIBLE)));
}

/// `code` and `relocations` have been taken from `buffer`.
pub fn fuse_marked(buffer: &MachBufferFinalized<Final>, code: &mut [u8], relocations: &mut [Relocation]) {
    for location in buffer.get_srclocs_sorted().iter().filter(|location| location.loc.bits() == FUSIBLE) {
        let Some(moved) = fuse(code, location.start as usize) else { continue };
        let index = relocations.binary_search_by_key(&moved.from, |relocation| relocation.offset as usize);
        let relocation = &mut relocations[index.expect("the address of a symbol has a relocation")];
        (relocation.offset, relocation.fixup) = (moved.to as u32, moved.fixup);
        if moved.fixup == Fixup::Low {
            relocation.bias = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use cranelift_codegen::cursor::{Cursor, FuncCursor};
    use cranelift_codegen::ir::condcodes::IntCC;
    use cranelift_codegen::ir::{self as clif, InstBuilder, types};

    /// Whether a register is marked if it is compared in one block, and this many branches take the result.
    fn is_marked(branches_here: usize, branches_later: usize) -> bool {
        let mut function = clif::Function::new();
        let [first, second] = [(); 2].map(|()| function.dfg.make_block());
        let mut cursor = FuncCursor::new(&mut function);
        cursor.insert_block(first);
        let (other, register) = (cursor.ins().iconst(types::I64, 1), cursor.ins().get_pinned_reg(types::I64));
        let is_same = cursor.ins().icmp(IntCC::Equal, other, register);
        (0..branches_here).for_each(|_| _ = cursor.ins().brif(is_same, second, &[], second, &[]));
        cursor.insert_block(second);
        (0..branches_later).for_each(|_| _ = cursor.ins().brif(is_same, second, &[], second, &[]));
        super::mark_fusible(&mut function);
        function.srcloc(function.dfg.value_def(register).unwrap_inst()).bits() == super::FUSIBLE
    }

    #[test]
    fn only_a_value_with_one_use_in_its_own_block_is_marked() {
        assert_eq!([is_marked(1, 0), is_marked(1, 1), is_marked(0, 1)], [true, false, false]);
    }
}
