//! Writes addresses into machine code.

/// The form in which an instruction holds an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixup {
    /// All 64 bits.
    Absolute,
    /// The low 32 bits.
    Low,
    /// x86-64: 32 bits of distance.
    Distance,
    /// aarch64: the distance of a `bl`, in instructions.
    Branch,
    /// aarch64: the distance of an `adrp`, in units of 4 KB.
    Page,
    /// aarch64: the low 12 bits, in an `add`.
    WithinPage,
}

impl Fixup {
    /// Makes the field at the start of `code`, which will lie at `place`, name `target`. The field must be zero.
    pub fn apply(self, code: &mut [u8], place: usize, target: usize) {
        let distance = target.wrapping_sub(place) as u32;
        let bits = match self {
            Fixup::Absolute => return code[..8].copy_from_slice(&target.to_le_bytes()),
            Fixup::Low => target as u32,
            Fixup::Distance => distance,
            Fixup::Branch => distance >> 2 & 0x03ff_ffff,
            Fixup::Page => {
                let pages = (target >> 12).wrapping_sub(place >> 12) as u32;
                (pages & 3) << 29 | (pages >> 2 & 0x7_ffff) << 5
            }
            Fixup::WithinPage => (target as u32 & 0xfff) << 10,
        };
        code.iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, field)| *byte |= field);
    }
}
