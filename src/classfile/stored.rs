//! Writes and reads what the parser found out about a class file, so that a later run need not parse it again.

use std::borrow::Cow;
use std::num::NonZeroU32;

use super::class::Layout;
use super::members::Member;
use super::{AccessFlags, ClassFile, PoolIndex, Reader, Version, Writer};

impl ClassFile {
    /// For [`ClassFile::with_layout`].
    pub fn write_layout(&self, writer: &mut Writer) {
        let layout = &self.layout;
        let super_class = layout.super_class.map_or(0, |index| index.0);
        for word in [layout.version.major, layout.version.minor, layout.access.bits(), layout.this_class.0, super_class]
        {
            writer.u16(word);
        }
        write_offsets(writer, &layout.pool);
        writer.u32(layout.interfaces);
        writer.list(&layout.members, |writer, member| {
            for word in [member.access.bits(), member.name.0, member.descriptor.0, member.annotated.into()] {
                writer.u16(word);
            }
            writer.u32(member.attributes);
            writer.u32(member.content.map_or(0, NonZeroU32::get));
        });
        writer.u16(layout.field_count);
        writer.u32(layout.attributes);
        write_offsets(writer, &layout.bootstrap_methods);
    }

    /// Takes the bytes without parsing them. `layout` was written for the same bytes.
    pub fn with_layout(bytes: &mut Cow<'static, [u8]>, layout: &[u8]) -> Option<ClassFile> {
        let reader = &mut Reader::new(layout);
        let layout = Layout {
            version: Version { major: reader.u16()?, minor: reader.u16()? },
            access: AccessFlags::from_bits_retain(reader.u16()?),
            this_class: reader.index()?,
            super_class: PoolIndex::nonzero(reader.u16()?),
            pool: read_offsets(reader)?,
            interfaces: reader.u32()?,
            members: reader.list(read_member)?.into(),
            field_count: reader.u16()?,
            attributes: reader.u32()?,
            bootstrap_methods: read_offsets(reader)?,
        };
        Some(ClassFile {
            bytes: std::mem::take(bytes),
            layout,
            digest: Default::default(),
            own_position: Default::default(),
        })
    }
}

#[inline]
fn read_member(reader: &mut Reader<'_>) -> Option<Member> {
    let row: [u8; 16] = reader.array()?;
    let reader = &mut Reader::new(&row);
    Some(Member {
        access: AccessFlags::from_bits_retain(reader.u16()?),
        name: reader.index()?,
        descriptor: reader.index()?,
        annotated: reader.u16()? != 0,
        attributes: reader.u32()?,
        content: NonZeroU32::new(reader.u32()?),
    })
}

/// In the machine's byte order, so that reading them is one copy.
fn write_offsets(writer: &mut Writer, offsets: &[u32]) {
    writer.u32(size_of_val(offsets) as u32);
    writer.0.extend(offsets.iter().flat_map(|offset| offset.to_ne_bytes()));
}

fn read_offsets(reader: &mut Reader<'_>) -> Option<Box<[u32]>> {
    Some(reader.bytes()?.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect())
}
