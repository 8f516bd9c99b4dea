//! The annotations through which the JDK speaks to its VM, and the constants that any annotation names.

use smallvec::{SmallVec, smallvec};

use super::{Attributes, PoolIndex, Reader};

bitflags::bitflags! {
    /// These grant privileges, so the VM should heed them only in classes of the boot and platform loaders.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct VmAnnotations: u16 {
        const CALLER_SENSITIVE = 1 << 0;
        const HIDDEN = 1 << 1;
        const FORCE_INLINE = 1 << 2;
        const DONT_INLINE = 1 << 3;
        const LAMBDA_FORM_COMPILED = 1 << 4;
        const INTRINSIC_CANDIDATE = 1 << 5;
        const STABLE = 1 << 6;
        const CONTENDED = 1 << 7;
        const RESERVED_STACK_ACCESS = 1 << 8;
        const SCOPED = 1 << 9;
        const CHANGES_CURRENT_THREAD = 1 << 10;
    }
}

impl VmAnnotations {
    /// The second descriptor, where there is one, is that of older releases.
    fn named(descriptor: &[u8]) -> Self {
        match descriptor {
            b"Ljdk/internal/reflect/CallerSensitive;" | b"Lsun/reflect/CallerSensitive;" => Self::CALLER_SENSITIVE,
            b"Ljdk/internal/vm/annotation/Hidden;" | b"Ljava/lang/invoke/LambdaForm$Hidden;" => Self::HIDDEN,
            b"Ljdk/internal/vm/annotation/ForceInline;" | b"Ljava/lang/invoke/ForceInline;" => Self::FORCE_INLINE,
            b"Ljdk/internal/vm/annotation/DontInline;" | b"Ljava/lang/invoke/DontInline;" => Self::DONT_INLINE,
            b"Ljava/lang/invoke/LambdaForm$Compiled;" => Self::LAMBDA_FORM_COMPILED,
            b"Ljdk/internal/vm/annotation/IntrinsicCandidate;" | b"Ljdk/internal/HotSpotIntrinsicCandidate;" => {
                Self::INTRINSIC_CANDIDATE
            }
            b"Ljdk/internal/vm/annotation/Stable;" | b"Ljava/lang/invoke/Stable;" => Self::STABLE,
            b"Ljdk/internal/vm/annotation/Contended;" | b"Lsun/misc/Contended;" => Self::CONTENDED,
            b"Ljdk/internal/vm/annotation/ReservedStackAccess;" => Self::RESERVED_STACK_ACCESS,
            b"Ljdk/internal/misc/ScopedMemoryAccess$Scoped;" => Self::SCOPED,
            b"Ljdk/internal/vm/annotation/ChangesCurrentThread;" => Self::CHANGES_CURRENT_THREAD,
            _ => Self::empty(),
        }
    }
}

impl<'a> Attributes<'a> {
    /// Malformed annotations are no format error (JVMS 4.8): the scan ends at the damage.
    pub fn vm_annotations(self) -> VmAnnotations {
        let mut found = VmAnnotations::empty();
        let mut reader = Reader::new(self.annotations().unwrap_or_default());
        for _ in 0..reader.u16().unwrap_or(0) {
            let Some(descriptor) = reader.index().and_then(|index| self.pool.utf8(index)) else { break };
            found |= VmAnnotations::named(descriptor);
            if walk_elements(&mut reader, &mut |_| ()).is_none() {
                break;
            }
        }
        found
    }

    /// Whether there is an annotation of the type with this descriptor.
    pub fn has_annotation(self, descriptor: &[u8]) -> bool {
        let mut reader = Reader::new(self.annotations().unwrap_or_default());
        for _ in 0..reader.u16().unwrap_or(0) {
            if reader.index().and_then(|index| self.pool.utf8(index)) == Some(descriptor) {
                return true;
            }
            if walk_elements(&mut reader, &mut |_| ()).is_none() {
                break;
            }
        }
        false
    }

    /// The name of the group that a `@Contended` annotation gives, which may be empty. `None` without the annotation.
    pub fn contention_group(self) -> Option<&'a [u8]> {
        let mut reader = Reader::new(self.annotations()?);
        for _ in 0..reader.u16()? {
            if VmAnnotations::named(self.pool.utf8(reader.index()?)?) == VmAnnotations::CONTENDED {
                let mut value = || {
                    let (pairs, _name, tag) = (reader.u16()?, reader.index()?, reader.u8()?);
                    self.pool.utf8(reader.index()?).filter(|_| pairs == 1 && tag == b's')
                };
                return Some(value().unwrap_or_default());
            }
            walk_elements(&mut reader, &mut |_| ())?;
        }
        None
    }
}

/// What an attribute with annotations holds (JVMS 4.7.16 to 4.7.22).
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AnnotationForm {
    Declaration,
    Parameters,
    Types,
    DefaultValue,
}

impl AnnotationForm {
    /// A copy of the attribute's body with its constant pool indices replaced, up to any damage.
    pub fn renumber(self, body: &[u8], mut replace: impl FnMut(PoolIndex) -> PoolIndex) -> Vec<u8> {
        let mut copy = body.to_vec();
        self.walk(&mut Reader::new(body), &mut |rest| {
            let index = &mut copy[body.len() - rest.len()..][..2];
            index.copy_from_slice(&replace(PoolIndex(u16::from_be_bytes([rest[0], rest[1]]))).0.to_be_bytes());
        });
        copy
    }

    fn walk(self, reader: &mut Reader<'_>, visit: Visit<'_>) -> Option<()> {
        match self {
            Self::DefaultValue => walk_values(reader, Level { values_left: 1, named: false }, visit),
            Self::Parameters => (0..reader.u8()?).try_for_each(|_| Self::Declaration.walk(reader, visit)),
            Self::Declaration | Self::Types => (0..reader.u16()?).try_for_each(|_| {
                if self == Self::Types {
                    skip_type_target(reader)?;
                }
                walk_index(reader, visit)?;
                walk_elements(reader, visit)
            }),
        }
    }
}

/// A callback for each constant pool index. It gets the rest of the input, starting at that index.
type Visit<'v> = &'v mut dyn FnMut(&[u8]);

fn walk_index(reader: &mut Reader<'_>, visit: Visit<'_>) -> Option<()> {
    let rest = reader.rest();
    reader.index().map(|_| visit(rest))
}

/// The `target_info` and `type_path` of an annotation outside code.
fn skip_type_target(reader: &mut Reader<'_>) -> Option<()> {
    let size = match reader.u8()? {
        0x13..=0x15 => 0,
        0x00 | 0x01 | 0x16 => 1,
        0x10..=0x12 | 0x17 => 2,
        _ => return None,
    };
    reader.take(size)?;
    let steps = reader.u8()?;
    reader.take(2 * usize::from(steps)).map(drop)
}

struct Level {
    values_left: u16,
    named: bool,
}

fn walk_elements(reader: &mut Reader<'_>, visit: Visit<'_>) -> Option<()> {
    let pairs = Level { values_left: reader.u16()?, named: true };
    walk_values(reader, pairs, visit)
}

/// Walks element values with a stack of its own, because the input decides how deeply they nest.
fn walk_values(reader: &mut Reader<'_>, first: Level, visit: Visit<'_>) -> Option<()> {
    let mut levels: SmallVec<[Level; 4]> = smallvec![first];
    while let Some(level) = levels.last_mut() {
        if level.values_left == 0 {
            levels.pop();
            continue;
        }
        level.values_left -= 1;
        if level.named {
            walk_index(reader, visit)?;
        }
        match reader.u8()? {
            b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's' | b'c' => walk_index(reader, visit)?,
            b'e' => (0..2).try_for_each(|_| walk_index(reader, visit))?,
            b'[' => levels.push(Level { values_left: reader.u16()?, named: false }),
            b'@' => {
                walk_index(reader, visit)?;
                levels.push(Level { values_left: reader.u16()?, named: true });
            }
            _ => return None,
        }
    }
    Some(())
}
