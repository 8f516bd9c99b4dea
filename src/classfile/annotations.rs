//! The annotations through which the JDK speaks to its VM.

use smallvec::{SmallVec, smallvec};

use super::{Attributes, Reader};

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
    }
}

impl VmAnnotations {
    /// The second descriptor, where there is one, is JDK 8's.
    fn named(descriptor: &[u8]) -> Self {
        match descriptor {
            b"Ljdk/internal/reflect/CallerSensitive;" | b"Lsun/reflect/CallerSensitive;" => Self::CALLER_SENSITIVE,
            b"Ljdk/internal/vm/annotation/Hidden;" | b"Ljava/lang/invoke/LambdaForm$Hidden;" => Self::HIDDEN,
            b"Ljdk/internal/vm/annotation/ForceInline;" | b"Ljava/lang/invoke/ForceInline;" => Self::FORCE_INLINE,
            b"Ljdk/internal/vm/annotation/DontInline;" | b"Ljava/lang/invoke/DontInline;" => Self::DONT_INLINE,
            b"Ljava/lang/invoke/LambdaForm$Compiled;" => Self::LAMBDA_FORM_COMPILED,
            b"Ljdk/internal/vm/annotation/IntrinsicCandidate;" => Self::INTRINSIC_CANDIDATE,
            b"Ljdk/internal/vm/annotation/Stable;" | b"Ljava/lang/invoke/Stable;" => Self::STABLE,
            b"Ljdk/internal/vm/annotation/Contended;" | b"Lsun/misc/Contended;" => Self::CONTENDED,
            b"Ljdk/internal/vm/annotation/ReservedStackAccess;" => Self::RESERVED_STACK_ACCESS,
            b"Ljdk/internal/misc/ScopedMemoryAccess$Scoped;" => Self::SCOPED,
            _ => Self::empty(),
        }
    }
}

impl Attributes<'_> {
    /// Malformed annotations are no format error (JVMS 4.8): the scan ends at the damage.
    pub fn vm_annotations(self) -> VmAnnotations {
        let mut found = VmAnnotations::empty();
        let mut reader = Reader::new(self.annotations().unwrap_or_default());
        for _ in 0..reader.u16().unwrap_or(0) {
            let Some(descriptor) = reader.index().and_then(|index| self.pool.utf8(index)) else { break };
            found |= VmAnnotations::named(descriptor);
            if skip_elements(&mut reader).is_none() {
                break;
            }
        }
        found
    }
}

/// Skips an annotation's element-value pairs, without recursion: the input chooses how deeply they nest.
fn skip_elements(reader: &mut Reader<'_>) -> Option<()> {
    struct Level {
        values_left: u16,
        named: bool,
    }
    let mut levels: SmallVec<[Level; 4]> = smallvec![Level { values_left: reader.u16()?, named: true }];
    while let Some(level) = levels.last_mut() {
        if level.values_left == 0 {
            levels.pop();
            continue;
        }
        level.values_left -= 1;
        if level.named {
            reader.index()?;
        }
        match reader.u8()? {
            b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's' | b'c' => _ = reader.index()?,
            b'e' => _ = reader.take(4)?,
            b'[' => levels.push(Level { values_left: reader.u16()?, named: false }),
            b'@' => {
                reader.index()?;
                levels.push(Level { values_left: reader.u16()?, named: true });
            }
            _ => return None,
        }
    }
    Some(())
}
