//! Writes routines that run a loop on the vectors of AVX2 or AVX-512, which Cranelift does not have.
//!
//! A [`Program`] says what to do with one vector of each of a few *streams*. Its routine does that for a whole range, in
//! three parts: an *edge*, the middle, and another edge. An edge stores only some of its lanes, so the caller can place
//! the middle where its stores are aligned. One that straddles two vectors' places would cost as much as two.
//!
//! The routine is a C function that takes the address of its [`Parameters`], and calls nothing. It holds no address, so it
//! may lie anywhere. It is only for processors that have vectors of its [`Width`].

use std::mem::offset_of;

pub const MAX_STREAMS: usize = 6;
pub const MAX_INVARIANTS: usize = 12;
/// How many vectors an iteration of the main loop takes.
pub const UNROLLING: usize = 4;

/// The size of a vector in bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Width {
    Avx2 = 32,
    Avx512 = 64,
}

/// The offsets are in bytes, from the lowest address of each stream.
#[repr(C)]
pub struct Parameters {
    /// The first and the last to run.
    pub edges: [Edge; 2],
    /// The offset of the first vector in the middle.
    pub start: i64,
    /// The offsets at which the unrolled loop stops, and then the loop of single vectors.
    pub ends: [i64; 2],
    pub streams: [usize; MAX_STREAMS],
    /// Each is repeated throughout a register.
    pub invariants: [[u8; 16]; MAX_INVARIANTS],
}

#[repr(C)]
pub struct Edge {
    pub offset: i64,
    /// Which bytes are stored: the lowest `-selection` if it is negative, and otherwise the highest `selection`. It is a
    /// multiple of four.
    pub selection: i64,
}

/// What an instruction does to each lane. The names of those for floats begin with `Float`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Min,
    Max,
    MinUnsigned,
    MaxUnsigned,
    Abs,
    BitCount,
    /// The products of unsigned bytes and signed ones, or of signed shorts, added in pairs.
    MultiplyAddPairs,
    /// The shifts take their count from the low word of the second operand.
    Shl,
    Shr,
    Ushr,
    Equal,
    Greater,
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
    FloatSqrt,
    /// These two give the second operand unless the first is less, or greater.
    FloatMin,
    FloatMax,
    FloatRint,
    FloatFloor,
    FloatCeil,
    FloatFromInt,
    /// The product of the first two operands, plus the third.
    FloatFma,
    FloatEqual,
    FloatLess,
    FloatLessOrEqual,
    FloatUnordered,
}

/// An opcode, with the tables that it belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// The fields of the VEX or EVEX prefix: the opcode map, the implied prefix, and the bit `W`.
    map: u8,
    prefix: u8,
    is_wide: bool,
    opcode: u8,
    immediate: Option<u8>,
    /// The size of the lanes, if it compares them. With AVX-512 the result is then a bit for each.
    compares: Option<u8>,
}

const fn instruction(map: u8, prefix: u8, opcode: u8) -> Instruction {
    Instruction { map, prefix, is_wide: false, opcode, immediate: None, compares: None }
}

const LOAD: Instruction = instruction(1, 2, 0x6f);
const STORE: Instruction = instruction(1, 2, 0x7f);
const STORE_MASKED: Instruction = instruction(2, 1, 0x8e);
const BROADCAST: Instruction = instruction(2, 1, 0x5a);
const SIGNS_OF_INTS: Instruction = instruction(2, 2, 0x39);

/// Fills each lane of `size` bytes with its bit of a mask register.
fn spread_bits(size: u8) -> Instruction {
    Instruction { is_wide: matches!(size, 2 | 8), ..instruction(2, 2, if size < 4 { 0x28 } else { 0x38 }) }
}

impl Operation {
    /// None if there is no instruction for lanes of `size` bytes.
    pub fn for_lanes(self, size: usize, width: Width) -> Option<Instruction> {
        let instruction = self.in_avx2(size).or_else(|| self.in_avx512(size).filter(|_| width == Width::Avx512))?;
        Some(Instruction { is_wide: size == 8, ..instruction })
    }

    fn in_avx512(self, size: usize) -> Option<Instruction> {
        use Operation::{Abs, BitCount, Max, MaxUnsigned, Min, MinUnsigned, Mul, Shr};
        match (self, size) {
            // Only `W` tells these from those for `int`s.
            (Mul | Min | Max | MinUnsigned | MaxUnsigned | Shr, 8) => self.in_avx2(4),
            (Abs, 8) => Some(instruction(2, 1, 0x1f)),
            (BitCount, 1) => Some(instruction(2, 1, 0x54)),
            _ => None,
        }
    }

    fn in_avx2(self, size: usize) -> Option<Instruction> {
        // The opcodes for each size. Zero stands for none, and the high byte 0x38 for the second map.
        let integer = |opcodes: [u16; 4]| {
            let [map, opcode] = opcodes[size.ilog2() as usize].to_be_bytes();
            (opcode != 0).then_some(instruction(if map == 0 { 1 } else { 2 }, 1, opcode))
        };
        let float = |opcode: u8| Some(instruction(1, u8::from(size == 8), opcode));
        let comparing = |plain: Option<Instruction>| Some(Instruction { compares: Some(size as u8), ..plain? });
        let comparison = |predicate: u8| comparing(Some(Instruction { immediate: Some(predicate), ..float(0xc2)? }));
        let rounding =
            |mode: u8| Some(Instruction { immediate: Some(8 | mode), ..instruction(3, 1, 8 + u8::from(size == 8)) });
        match self {
            Operation::Add => integer([0xfc, 0xfd, 0xfe, 0xd4]),
            Operation::Sub => integer([0xf8, 0xf9, 0xfa, 0xfb]),
            Operation::Mul => integer([0, 0xd5, 0x3840, 0]),
            Operation::And => integer([0xdb; 4]),
            Operation::Or => integer([0xeb; 4]),
            Operation::Xor => integer([0xef; 4]),
            Operation::Min => integer([0x3838, 0xea, 0x3839, 0]),
            Operation::Max => integer([0x383c, 0xee, 0x383d, 0]),
            Operation::MinUnsigned => integer([0xda, 0x383a, 0x383b, 0]),
            Operation::MaxUnsigned => integer([0xde, 0x383e, 0x383f, 0]),
            Operation::Abs => integer([0x381c, 0x381d, 0x381e, 0]),
            Operation::BitCount => None,
            Operation::MultiplyAddPairs => integer([0x3804, 0xf5, 0, 0]),
            Operation::Shl => integer([0, 0xf1, 0xf2, 0xf3]),
            Operation::Shr => integer([0, 0xe1, 0xe2, 0]),
            Operation::Ushr => integer([0, 0xd1, 0xd2, 0xd3]),
            Operation::Equal => comparing(integer([0x74, 0x75, 0x76, 0x3829])),
            Operation::Greater => comparing(integer([0x64, 0x65, 0x66, 0x3837])),
            Operation::FloatAdd => float(0x58),
            Operation::FloatSub => float(0x5c),
            Operation::FloatMul => float(0x59),
            Operation::FloatDiv => float(0x5e),
            Operation::FloatSqrt => float(0x51),
            Operation::FloatMin => float(0x5d),
            Operation::FloatMax => float(0x5f),
            Operation::FloatRint => rounding(0),
            Operation::FloatFloor => rounding(1),
            Operation::FloatCeil => rounding(2),
            Operation::FloatFromInt => float(0x5b).filter(|_| size == 4),
            Operation::FloatFma => Some(instruction(2, 1, 0xb8)),
            Operation::FloatEqual => comparison(0),
            Operation::FloatLess => comparison(1),
            Operation::FloatLessOrEqual => comparison(2),
            Operation::FloatUnordered => comparison(3),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Invariant(usize),
    /// The result of the step with this index.
    Step(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// From the stream with this index.
    Load(usize),
    Store(usize, Operand),
    Apply(Instruction, Vec<Operand>),
}

pub struct Program<'s> {
    pub steps: &'s [Step],
    pub stream_count: usize,
    pub invariant_count: usize,
    pub is_descending: bool,
}

/// The registers, by their numbers in instructions. The invariants have the first vector registers.
const RAX: u8 = 0;
const RCX: u8 = 1;
const PARAMETERS: u8 = 7;
const STREAMS: [u8; MAX_STREAMS] = [2, 6, 8, 9, 10, 11];
const MASK: u8 = 15;
/// AVX-512's mask registers.
const EDGE_BITS: u8 = 1;
const COMPARISON_BITS: u8 = 2;

/// The last operand of an instruction.
#[derive(Clone, Copy)]
enum Place {
    Register(u8),
    /// A base register, plus `rax` if the flag is set, plus a displacement.
    Memory(u8, bool, i32),
}

fn parameter(offset: usize) -> Place {
    Place::Memory(PARAMETERS, false, offset as i32)
}

impl Step {
    fn operands(&self) -> &[Operand] {
        match self {
            Step::Load(_) => &[],
            Step::Store(_, value) => std::slice::from_ref(value),
            Step::Apply(_, operands) => operands,
        }
    }
}

impl Program<'_> {
    /// The routine's code, which is best placed at a multiple of 64. None if it would need more registers than there are.
    pub fn assemble(&self, width: Width) -> Option<Vec<u8>> {
        (self.stream_count <= MAX_STREAMS && self.invariant_count <= MAX_INVARIANTS).then_some(())?;
        let mut writer = Writer { code: Vec::new(), program: self, width, registers: self.assign_registers()? };
        writer.routine();
        Some(writer.code)
    }

    /// The register of each step's result. None shares one with its own operands.
    fn assign_registers(&self) -> Option<Vec<u8>> {
        let mut last_uses: Vec<usize> = (0..self.steps.len()).collect();
        for (index, step) in self.steps.iter().enumerate() {
            for operand in step.operands() {
                if let &Operand::Step(used) = operand {
                    last_uses[used] = index;
                }
            }
        }
        let (mut free_from, mut registers) = ([0; MASK as usize], Vec::new());
        for (index, last_use) in last_uses.into_iter().enumerate() {
            let register = (self.invariant_count..free_from.len()).find(|&register| free_from[register] <= index)?;
            free_from[register] = last_use + 1;
            registers.push(register as u8);
        }
        Some(registers)
    }
}

struct Writer<'p> {
    code: Vec<u8>,
    program: &'p Program<'p>,
    width: Width,
    registers: Vec<u8>,
}

impl Writer<'_> {
    fn routine(&mut self) {
        for (index, &register) in STREAMS[..self.program.stream_count].iter().enumerate() {
            self.load_word(register, offset_of!(Parameters, streams) + 8 * index);
        }
        for index in 0..self.program.invariant_count {
            self.vector(BROADCAST, index as u8, 0, parameter(offset_of!(Parameters, invariants) + 16 * index));
        }
        let first_reference = self.edge(0);
        self.load_word(RAX, offset_of!(Parameters, start));
        self.repeat(UNROLLING, offset_of!(Parameters, ends));
        self.repeat(1, offset_of!(Parameters, ends) + 8);
        let second_reference = self.edge(1);
        // `vzeroupper; ret`
        self.code.extend([0xc5, 0xf8, 0x77, 0xc3]);

        // A mask is a window on this table, at a distance from its middle.
        let filled = |byte: u8| std::iter::repeat_n(byte, self.width as usize);
        let (ones, zeros) = (filled(0xff), filled(0));
        self.code.extend(ones.clone());
        self.link(first_reference, self.code.len());
        self.link(second_reference, self.code.len());
        self.code.extend(zeros.chain(ones));
    }

    /// Returns the end of its reference to the table of masks.
    fn edge(&mut self, index: usize) -> usize {
        let edge = offset_of!(Parameters, edges) + index * size_of::<Edge>();
        // `lea rcx, [rip + table]`
        let reference = self.relative(&[0x48, 0x8d, 0x0d]);
        self.load_word(RAX, edge + offset_of!(Edge, selection));
        self.vector(LOAD, MASK, 0, Place::Memory(RCX, true, 0));
        if self.width == Width::Avx512 {
            self.vector(SIGNS_OF_INTS, EDGE_BITS, 0, Place::Register(MASK));
        }
        self.load_word(RAX, edge + offset_of!(Edge, offset));
        self.body(0, true);
        reference
    }

    /// A loop that takes `count` vectors at a time, until `rax` equals the parameter at `end`.
    fn repeat(&mut self, count: usize, end: usize) {
        const COMPARE: [u8; 3] = [0x48, 0x39, 0xc8];
        let stride = if self.program.is_descending { -(self.width as i32) } else { self.width as i32 };
        self.load_word(RCX, end);
        self.code.extend(COMPARE);
        let if_empty = self.relative(&[0x0f, 0x84]);
        let head = self.code.len();
        for index in 0..count {
            self.body(index as i32 * stride, false);
        }
        // `add rax, distance; cmp rax, rcx; jne head`
        self.code.extend([0x48, 0x05]);
        self.code.extend((count as i32 * stride).to_le_bytes());
        self.code.extend(COMPARE);
        let if_more = self.relative(&[0x0f, 0x85]);
        self.link(if_more, head);
        self.link(if_empty, self.code.len());
    }

    fn body(&mut self, displacement: i32, is_masked: bool) {
        let place = |stream: usize| Place::Memory(STREAMS[stream], true, displacement);
        for (index, step) in self.program.steps.iter().enumerate() {
            let register = |&operand: &Operand| match operand {
                Operand::Invariant(invariant) => invariant as u8,
                Operand::Step(step) => self.registers[step],
            };
            let (result, operands) = (self.registers[index], Vec::from_iter(step.operands().iter().map(register)));
            match (step, &operands[..]) {
                (&Step::Load(stream), _) => self.vector(LOAD, result, 0, place(stream)),
                (&Step::Store(stream, _), _) if is_masked => match self.width {
                    Width::Avx2 => self.vector(STORE_MASKED, operands[0], MASK, place(stream)),
                    Width::Avx512 => self.masked(STORE, EDGE_BITS, operands[0], 0, place(stream)),
                },
                (&Step::Store(stream, _), _) => self.vector(STORE, operands[0], 0, place(stream)),
                (&Step::Apply(instruction, _), &[only]) => self.vector(instruction, result, 0, Place::Register(only)),
                (&Step::Apply(instruction @ Instruction { compares: Some(size), .. }, _), &[left, right])
                    if self.width == Width::Avx512 =>
                {
                    self.vector(instruction, COMPARISON_BITS, left, Place::Register(right));
                    self.vector(spread_bits(size), result, 0, Place::Register(COMPARISON_BITS));
                }
                (&Step::Apply(instruction, _), _) => {
                    // A third operand is taken from the result's register.
                    if let Some(&third) = operands.get(2) {
                        self.vector(LOAD, result, 0, Place::Register(third));
                    }
                    self.vector(instruction, result, operands[0], Place::Register(operands[1]));
                }
            }
        }
    }

    /// An instruction that ends in a distance, which is left to [`Writer::link`]. Returns where it ends.
    fn relative(&mut self, opcode: &[u8]) -> usize {
        self.code.extend(opcode);
        self.code.extend([0; 4]);
        self.code.len()
    }

    fn link(&mut self, end: usize, target: usize) {
        self.code[end - 4..end].copy_from_slice(&(target as i32 - end as i32).to_le_bytes());
    }

    fn load_word(&mut self, register: u8, offset: usize) {
        self.code.extend([0x48 | (register >> 3) << 2, 0x8b]);
        self.operands(register, parameter(offset), 1);
    }

    /// An instruction on whole vectors. One that has no second operand takes zero for it.
    fn vector(&mut self, instruction: Instruction, first: u8, second: u8, last: Place) {
        self.masked(instruction, 0, first, second, last);
    }

    /// The same on the lanes that one of AVX-512's mask registers selects. Number zero stands for all lanes.
    fn masked(&mut self, instruction: Instruction, mask: u8, first: u8, second: u8, last: Place) {
        let (Place::Register(base) | Place::Memory(base, ..)) = last;
        // The prefix holds the registers' high bits, and all of the second, inverted.
        let high_bits = !((first >> 3) << 7 | (base >> 3) << 5) & 0xe0;
        let form = u8::from(instruction.is_wide) << 7 | (!second & 15) << 3 | 4 | instruction.prefix;
        let unit = match self.width {
            Width::Avx2 => {
                self.code.extend([0xc4, high_bits | instruction.map, form, instruction.opcode]);
                1
            }
            // The further bits say 512, and that no register's number is above 15.
            Width::Avx512 => {
                self.code.extend([0x62, high_bits | 0x10 | instruction.map, form, 0x48 | mask, instruction.opcode]);
                if instruction == BROADCAST { 16 } else { self.width as i32 }
            }
        };
        self.operands(first, last, unit);
        self.code.extend(instruction.immediate);
    }

    /// A displacement of one byte counts in multiples of `unit`.
    fn operands(&mut self, register: u8, place: Place, unit: i32) {
        let register = (register & 7) << 3;
        let (base, is_indexed, displacement) = match place {
            Place::Register(other) => return self.code.push(0xc0 | register | other & 7),
            Place::Memory(base, is_indexed, displacement) => (base & 7, is_indexed, displacement),
        };
        let is_short = displacement % unit == 0 && i8::try_from(displacement / unit).is_ok();
        let (mode, length, displacement) =
            if is_short { (0x40, 1, displacement / unit) } else { (0x80, 4, displacement) };
        if is_indexed {
            self.code.extend([mode | register | 4, RAX << 3 | base]);
        } else {
            self.code.push(mode | register | base);
        }
        self.code.extend(&displacement.to_le_bytes()[..length]);
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::Operation::*;
    use super::*;
    use crate::arch::features;

    /// What the routine of one operation makes of three arrays. Its edges store nothing.
    fn run(operation: Operation, size: usize, arity: usize, width: Width) -> Option<[u8; 512]> {
        let mut steps = Vec::from_iter((0..3).map(Step::Load));
        steps.push(Step::Apply(operation.for_lanes(size, width)?, (0..arity).map(Operand::Step).collect()));
        steps.push(Step::Store(0, Operand::Step(3)));
        let code =
            Program { steps: &steps, stream_count: 3, invariant_count: 0, is_descending: false }.assemble(width)?;
        let mut memory = memmap2::MmapMut::map_anon(code.len()).unwrap();
        memory.copy_from_slice(&code);
        let memory = memory.make_exec().unwrap();

        // Some lanes are equal in all the arrays, and none is a NaN.
        let byte = |stream: usize, at: usize| ((at * 37 + stream * (at / 8 % 3) * 101) % 251) as u8 & 0xbf;
        let mut arrays: [[u8; 512]; 3] = std::array::from_fn(|stream| std::array::from_fn(|at| byte(stream, at)));
        let mut streams = [0; MAX_STREAMS];
        (streams.iter_mut().zip(&mut arrays)).for_each(|(stream, array)| *stream = array.as_mut_ptr() as usize);
        let (edges, invariants) = ([const { Edge { offset: 0, selection: 0 } }; 2], [[0; 16]; MAX_INVARIANTS]);
        let parameters = Parameters { edges, start: 0, ends: [256, 512], streams, invariants };
        // SAFETY: the caller has checked the processor, and the ranges lie within the arrays.
        unsafe { std::mem::transmute::<*const u8, extern "C" fn(&Parameters)>(memory.as_ptr())(&parameters) };
        Some(arrays[0])
    }

    /// `WideLoops.java` has the shifts, and holds both widths against HotSpot.
    #[test]
    fn both_widths_agree_on_every_instruction() {
        if !features::has_widest_vectors() {
            return;
        }
        let on_integers =
            [Add, Sub, Mul, And, Or, Xor, Min, Max, MinUnsigned, MaxUnsigned, MultiplyAddPairs, Equal, Greater];
        let on_floats = [FloatAdd, FloatSub, FloatMul, FloatDiv, FloatMin, FloatMax];
        let groups: [(&[Operation], &[usize], usize); 6] = [
            (&[Abs, BitCount], &[1, 2, 4, 8], 1),
            (&on_integers, &[1, 2, 4, 8], 2),
            (&[FloatSqrt, FloatRint, FloatFloor, FloatCeil, FloatFromInt], &[4, 8], 1),
            (&on_floats, &[4, 8], 2),
            (&[FloatEqual, FloatLess, FloatLessOrEqual, FloatUnordered], &[4, 8], 2),
            (&[FloatFma], &[4, 8], 3),
        ];
        for (operations, sizes, arity) in groups {
            for (&operation, &size) in operations.iter().flat_map(|it| sizes.iter().map(move |size| (it, size))) {
                let [narrow, wide] = [Width::Avx2, Width::Avx512].map(|width| run(operation, size, arity, width));
                assert!(narrow.is_none() || narrow == wide, "{operation:?} on {size} bytes");
            }
        }
    }
}
