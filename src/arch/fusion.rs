//! Fuses a few short runs of x86-64 instructions, for which Cranelift has no single one.
//!
//! | Run | Becomes |
//! | --- | --- |
//! | `mov t, r15; mov u, [t + d]`, or a store | `mov u, [r15 + d]` |
//! | `mov a, rsp; mov t, r15; mov u, [t + d]; cmp a, u` | `cmp rsp, [r15 + d]` |
//! | `lea t, [symbol]; mov u, [t]` | `mov u, [symbol]` |
//! | `lea t, [symbol]; cmp u, t` | `cmp u, symbol` |
//! | `lea t, [symbol]; mov [u + d], t` | `mov [u + d], symbol` |
//!
//! The new instruction is padded to the length of the run with prefixes that do nothing, so no other instruction moves. A
//! symbol's address fits 31 bits. On aarch64 nothing is fused.

use super::fixup::Fixup;

const RSP: u8 = 4;
const R15: u8 = 15;
const LOAD: u8 = 0x8b;
const STORE: u8 = 0x89;
const STORE_IMMEDIATE: u8 = 0xc7;
const LOAD_ADDRESS: u8 = 0x8d;
/// The two compare their operands in opposite orders.
const COMPARE_WITH_REGISTER: u8 = 0x39;
const COMPARE_REGISTER: u8 = 0x3b;
/// It compares if the field for the register is 7.
const ARITHMETIC_IMMEDIATE: u8 = 0x81;
/// The segment prefix `cs`, which means nothing in 64-bit code.
const PADDING: u8 = 0x2e;
const LONGEST_INSTRUCTION: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    Register(u8),
    Memory {
        base: u8,
        displacement: i32,
    },
    /// A distance from the end of the instruction, which a relocation fills in.
    Symbol,
}

#[derive(Clone, Copy)]
struct Instruction {
    is_64_bit: bool,
    opcode: u8,
    register: u8,
    place: Place,
    immediate: Option<[u8; 4]>,
}

/// Reads instructions of the forms that are of interest here.
struct Reader<'c> {
    code: &'c [u8],
    position: usize,
}

impl Reader<'_> {
    fn bytes<const COUNT: usize>(&mut self) -> Option<[u8; COUNT]> {
        self.position += COUNT;
        self.code.get(self.position - COUNT..)?.first_chunk().copied()
    }

    fn instruction(&mut self) -> Option<Instruction> {
        let [first] = self.bytes()?;
        let (rex, [opcode]) = if first & 0xf0 == 0x40 { (first, self.bytes()?) } else { (0, [first]) };
        matches!(opcode, LOAD | STORE | STORE_IMMEDIATE | LOAD_ADDRESS | COMPARE_WITH_REGISTER | COMPARE_REGISTER)
            .then_some(())?;
        let [operands] = self.bytes()?;
        let (mode, register, other) =
            (operands >> 6, operands >> 3 & 7 | (rex & 4) << 1, operands & 7 | (rex & 1) << 3);
        // Such a base is followed by a byte that may name an index. This one names none, and the same base again.
        if mode != 3 && other & 7 == RSP && (self.bytes()? != [0x24] || rex & 2 != 0) {
            return None;
        }
        let place = match mode {
            0 if other & 7 == 5 => self.bytes::<4>().map(|_| Place::Symbol)?,
            0 => Place::Memory { base: other, displacement: 0 },
            1 => Place::Memory { base: other, displacement: i8::from_le_bytes(self.bytes()?).into() },
            2 => Place::Memory { base: other, displacement: i32::from_le_bytes(self.bytes()?) },
            _ => Place::Register(other),
        };
        let immediate = if opcode == STORE_IMMEDIATE { Some(self.bytes()?) } else { None };
        Some(Instruction { is_64_bit: rex & 8 != 0, opcode, register, place, immediate })
    }
}

impl Instruction {
    /// The register to which it copies all of `source`.
    fn copy_of(self, source: u8) -> Option<u8> {
        let Place::Register(target) = self.place else { return None };
        (self.is_64_bit && self.opcode == STORE && self.register == source).then_some(target)
    }

    /// The left and the right operand, if it compares two registers.
    fn compared(self) -> Option<[u8; 2]> {
        match (self.opcode, self.place) {
            (COMPARE_WITH_REGISTER, Place::Register(left)) => Some([left, self.register]),
            (COMPARE_REGISTER, Place::Register(right)) => Some([self.register, right]),
            _ => None,
        }
    }

    /// The same load or store, with `r15` as its base in place of `copy`.
    fn through_r15(self, copy: u8) -> Option<Instruction> {
        let Place::Memory { base, displacement } = self.place else { return None };
        let fits = matches!(self.opcode, LOAD | STORE_IMMEDIATE) || (self.opcode == STORE && self.register != copy);
        (fits && base == copy).then_some(Instruction { place: Place::Memory { base: R15, displacement }, ..self })
    }

    fn encode(self) -> Vec<u8> {
        let (mode, other, displacement) = match self.place {
            Place::Register(other) => (3, other, Vec::new()),
            Place::Symbol => (0, 5, vec![0; 4]),
            Place::Memory { base, displacement } => match i8::try_from(displacement) {
                Ok(short) => (1, base, vec![short as u8]),
                Err(_) => (2, base, displacement.to_le_bytes().into()),
            },
        };
        let rex = 0x40 | u8::from(self.is_64_bit) << 3 | (self.register >> 3) << 2 | other >> 3;
        let mut bytes = vec![rex, self.opcode, mode << 6 | (self.register & 7) << 3 | other & 7];
        bytes.extend((mode != 3 && other & 7 == RSP).then_some(0x24));
        bytes.extend(displacement);
        bytes.extend(self.immediate.into_iter().flatten());
        bytes
    }
}

/// Where a fused instruction wants its symbol.
#[derive(Debug, PartialEq, Eq)]
pub struct MovedSymbol {
    /// The offsets in the code of the old field and of the new one.
    pub from: usize,
    pub to: usize,
    pub fixup: Fixup,
}

/// Fuses the run at `start`, if it is one of those above.
///
/// The caller sees to it that an instruction begins there, that what this makes has just one use, and that the use
/// is in the same block and is not expected to fault. The stack pointer is read only to be compared with a word that has no other use either.
pub fn fuse(code: &mut [u8], start: usize) -> Option<MovedSymbol> {
    cfg!(target_arch = "x86_64").then_some(())?;
    let mut reader = Reader { code, position: start };
    let first = reader.instruction()?;
    let (first_end, second) = (reader.position, reader.instruction()?);
    let (fused, fixup) = if let Some(copy) = first.copy_of(R15) {
        (second.through_r15(copy)?, None)
    } else if let Some(pointer) = first.copy_of(RSP) {
        let load = reader.instruction()?.through_r15(second.copy_of(R15)?)?;
        let comparison = reader.instruction()?;
        (load.opcode == LOAD && comparison.compared()? == [pointer, load.register]).then_some(())?;
        (Instruction { opcode: COMPARE_REGISTER, register: RSP, ..load }, None)
    } else if first.opcode == LOAD_ADDRESS && first.place == Place::Symbol {
        with_symbol(second, first.register).map(|(fused, fixup)| (fused, Some(fixup)))?
    } else {
        return None;
    };
    let (bytes, end) = (fused.encode(), reader.position);
    (bytes.len()..=LONGEST_INSTRUCTION).contains(&(end - start)).then_some(())?;
    code[start..end].fill(PADDING);
    code[end - bytes.len()..end].copy_from_slice(&bytes);
    fixup.map(|fixup| MovedSymbol { from: first_end - 4, to: end - 4, fixup })
}

/// What does the same as `user` with the symbol in place of `register`. The symbol's field is its last four bytes.
fn with_symbol(user: Instruction, register: u8) -> Option<(Instruction, Fixup)> {
    let immediate = Some([0; 4]);
    match (user.opcode, user.place) {
        (LOAD, Place::Memory { base, displacement: 0 }) if base == register => {
            Some((Instruction { place: Place::Symbol, ..user }, Fixup::Distance))
        }
        // A store to the stack may be the register allocator's, and then the use is yet to come.
        (STORE, Place::Memory { base, .. }) if user.register == register && base != register && base != RSP => {
            Some((Instruction { opcode: STORE_IMMEDIATE, register: 0, immediate, ..user }, Fixup::Low))
        }
        _ => {
            let [left, _] = user.compared().filter(|&[left, right]| right == register && left != register)?;
            let place = Place::Register(left);
            Some((Instruction { opcode: ARITHMETIC_IMMEDIATE, register: 7, place, immediate, ..user }, Fixup::Low))
        }
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::{Fixup, MovedSymbol, fuse};

    /// `lea rcx, [rip + 0]`
    const SYMBOL_TO_RCX: &[u8] = &[0x48, 0x8d, 0x0d, 0, 0, 0, 0];
    /// `mov r12, r15`
    const THREAD_TO_R12: &[u8] = &[0x4d, 0x89, 0xfc];

    fn fused(run: &[&[u8]]) -> (Vec<u8>, Option<MovedSymbol>) {
        let mut code = run.concat();
        let moved = fuse(&mut code, 0);
        (code, moved)
    }

    #[test]
    fn the_thread_is_reached_through_its_own_register() {
        // `mov eax, [r12 + 8]` becomes `mov eax, [r15 + 8]`.
        let load = fused(&[THREAD_TO_R12, &[0x41, 0x8b, 0x44, 0x24, 8]]);
        assert_eq!(load, (vec![0x2e, 0x2e, 0x2e, 0x2e, 0x41, 0x8b, 0x47, 8], None));
        // `mov rax, rsp; mov rcx, r15; mov rcx, [rcx]; cmp rax, rcx` becomes `cmp rsp, [r15]`.
        let check = fused(&[&[0x48, 0x89, 0xe0, 0x4c, 0x89, 0xf9, 0x48, 0x8b, 0x09, 0x48, 0x3b, 0xc1]]).0;
        assert_eq!(check[8..], [0x49, 0x3b, 0x67, 0]);
    }

    #[test]
    fn a_symbol_becomes_an_operand() {
        let moved = |to, fixup| Some(MovedSymbol { from: 3, to, fixup });
        // `cmp r8d, ecx`
        let comparison = fused(&[SYMBOL_TO_RCX, &[0x44, 0x3b, 0xc1]]);
        assert_eq!(comparison, (vec![0x2e, 0x2e, 0x2e, 0x41, 0x81, 0xf8, 0, 0, 0, 0], moved(6, Fixup::Low)));
        // `mov rdx, [rcx]`
        let load = fused(&[SYMBOL_TO_RCX, &[0x48, 0x8b, 0x11]]);
        assert_eq!(load, (vec![0x2e, 0x2e, 0x2e, 0x48, 0x8b, 0x15, 0, 0, 0, 0], moved(6, Fixup::Distance)));
    }

    #[test]
    fn a_register_that_is_still_needed_is_kept() {
        let others: [[&[u8]; 2]; 5] = [
            // `mov [rsp], rcx`; `cmp ecx, eax`; `mov rdx, [rax]`
            [SYMBOL_TO_RCX, &[0x48, 0x89, 0x0c, 0x24]],
            [SYMBOL_TO_RCX, &[0x3b, 0xc8]],
            [SYMBOL_TO_RCX, &[0x48, 0x8b, 0x10]],
            // `mov [r12], r12`; `mov eax, [r12 + rcx]`
            [THREAD_TO_R12, &[0x4d, 0x89, 0x24, 0x24]],
            [THREAD_TO_R12, &[0x41, 0x8b, 0x04, 0x0c]],
        ];
        for run in others {
            assert_eq!(fused(&run), (run.concat(), None));
        }
    }
}
