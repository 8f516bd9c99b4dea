//! The addresses that machine code names. They differ from run to run, so the code has only relocations for them.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use cranelift_codegen::{FinalizedMachReloc, FinalizedRelocTarget};

use super::Lowering;
use crate::arch::fixup::Fixup;
use crate::jit::leaf::Leaf;
use crate::jit::vm::{Class, Method};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Symbol<'c> {
    SlowPath,
    InterpreterEntry,
    /// Where a frame that has been deoptimised jumps in place of returning.
    Resume,
    /// The stub through which cold code calls a leaf function.
    ColdLeaf,
    Leaf(Leaf),
    Class(Class<'c>),
    Method(Method<'c>),
    /// One of the code's cells.
    Cell(u32),
}

/// What a name in Cranelift's IR stands for.
pub enum Named<'c> {
    Symbol(Symbol<'c>),
    /// Machine code that is to follow Cranelift's.
    Routine(Vec<u8>),
}

/// Where a routine starts, counted from the start of the code.
const ROUTINE_ALIGNMENT: usize = 64;

pub struct Relocation<'c> {
    pub offset: u32,
    pub fixup: Fixup,
    pub symbol: Symbol<'c>,
    /// The amount that is subtracted from the symbol's address: the negated addend of the relocation.
    pub bias: u8,
}

impl<'c> Relocation<'c> {
    /// None for the call of a routine. That is added to `code`, and needs no relocation.
    pub(super) fn new(
        relocation: &FinalizedMachReloc,
        names: &[Named<'c>],
        code: &mut Vec<u8>,
    ) -> Result<Option<Relocation<'c>>, String> {
        let unknown = || format!("this processor needs {:?}", relocation.target);
        let FinalizedRelocTarget::ExternalName(clif::ExternalName::User(name)) = relocation.target else {
            return Err(unknown());
        };
        let fixup = match relocation.kind {
            Reloc::Abs8 => Fixup::Absolute,
            Reloc::X86CallPCRel4 => Fixup::Distance,
            Reloc::Arm64Call => Fixup::Branch,
            Reloc::Aarch64AdrPrelPgHi21 => Fixup::Page,
            Reloc::Aarch64AddAbsLo12Nc => Fixup::WithinPage,
            _ => return Err(unknown()),
        };
        let bias = u8::try_from(-relocation.addend).map_err(|_| unknown())?;
        match &names[name.as_u32() as usize] {
            &Named::Symbol(symbol) => Ok(Some(Relocation { offset: relocation.offset, fixup, symbol, bias })),
            Named::Routine(routine) => {
                let (place, start) = (relocation.offset as usize, code.len().next_multiple_of(ROUTINE_ALIGNMENT));
                code.resize(start, 0);
                code.extend(routine);
                fixup.apply(&mut code[place..], place, start - usize::from(bias));
                Ok(None)
            }
        }
    }
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn name(&mut self, symbol: Symbol<'c>) -> clif::ExternalName {
        self.name_for(Named::Symbol(symbol))
    }

    /// A new name, whose number is its position in `names`.
    pub(super) fn name_for(&mut self, named: Named<'c>) -> clif::ExternalName {
        self.names.push(named);
        let name = clif::UserExternalName::new(0, self.names.len() as u32);
        clif::ExternalName::user(self.b.func.declare_imported_user_function(name))
    }

    pub(super) fn address(&mut self, symbol: Symbol<'c>) -> clif::Value {
        let global = self.globals.get(&symbol).copied().unwrap_or_else(|| {
            // Code, classes and cells all lie below 2 GB, within reach of each other.
            let colocated = matches!(symbol, Symbol::Class(_) | Symbol::Method(_) | Symbol::Cell(_));
            let data =
                clif::GlobalValueData::Symbol { name: self.name(symbol), offset: 0.into(), colocated, tls: false };
            *self.globals.entry(symbol).or_insert(self.b.create_global_value(data))
        });
        self.b.ins().symbol_value(types::I64, global)
    }
}
