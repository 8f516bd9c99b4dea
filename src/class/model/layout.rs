//! Where fields lie in instances and mirrors.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::offsets::Injected;
use super::settings::settings;
use super::{Class, Loader, offsets};
use crate::classfile::{BasicType, ClassFile, FieldInfo};
use crate::heap::{FieldOffset, Shape, ShapeKind, header};

const WORD: u32 = 8;

/// What `@Contended` does: it keeps fields that threads write out of each other's cache lines.
#[derive(Clone, Copy, Hash)]
pub struct Contention {
    pub is_enabled: bool,
    /// Whether it counts only in the JDK's classes.
    pub is_restricted: bool,
    /// The unused bytes on each side of a contended class or group of fields. A multiple of 8.
    pub padding: u32,
}

impl Default for Contention {
    fn default() -> Contention {
        // Two cache lines, since processors fetch them in pairs.
        Contention { is_enabled: true, is_restricted: true, padding: 128 }
    }
}

impl Contention {
    fn padding_for(self, loader: &Loader) -> u32 {
        if self.is_enabled && (loader.is_privileged() || !self.is_restricted) { self.padding } else { 0 }
    }
}

/// Padding stops where an instance has reached this size, so that no hierarchy of classes can overflow an offset.
const MOST_PADDED: u32 = 64 << 20;

/// Hands out aligned places, filling gaps first. A subclass carries on from where its superclass stopped.
#[derive(Clone, Copy)]
pub(in crate::class) struct InstanceLayout {
    /// A multiple of [`WORD`].
    end: u32,
    /// The offset of a gap of 1, 2 and 4 bytes, or zero. Splitting in halves never leaves two of a size.
    gaps: [u32; 3],
}

impl InstanceLayout {
    /// Everything before `offset`, a multiple of 4, is taken.
    pub fn starting_at(offset: u32) -> InstanceLayout {
        let end = offset.next_multiple_of(WORD);
        InstanceLayout { end, gaps: [0, 0, if end == offset { 0 } else { offset }] }
    }

    fn take(&mut self, size: u32) -> u32 {
        if size == WORD {
            self.end += WORD;
            return self.end - WORD;
        }
        let gap = size.ilog2() as usize;
        if self.gaps[gap] != 0 {
            return std::mem::take(&mut self.gaps[gap]);
        }
        let pair = self.take(size * 2);
        self.gaps[gap] = pair + size;
        pair
    }

    /// Keeps all later fields, a subclass's too, at least `padding` bytes from the earlier ones.
    fn pad(&mut self, padding: u32) {
        if self.end < MOST_PADDED {
            *self = InstanceLayout::starting_at(self.end + padding);
        }
    }

    /// Places the widest first, and references together in the order of their declaration.
    fn pack(&mut self, fields: &mut [(usize, BasicType)], offsets: &mut [FieldOffset]) {
        fields
            .sort_by_key(|&(_, basic_type)| (std::cmp::Reverse(basic_type.size()), basic_type == BasicType::Reference));
        for &(position, basic_type) in &*fields {
            offsets[position] = FieldOffset(self.take(basic_type.size().max(1) as u32));
        }
    }
}

#[derive(Clone, Copy)]
pub(in crate::class) struct StaticLayout {
    pub mirror_size: u32,
    pub references: u32,
}

impl StaticLayout {
    pub fn empty() -> StaticLayout {
        StaticLayout { mirror_size: settings().mirror_size, references: 0 }
    }
}

pub(in crate::class) struct Layout {
    pub shape: Shape,
    pub instance: InstanceLayout,
    pub statics: StaticLayout,
    /// The offset of each declared field, in the order of the class file.
    pub offsets: Vec<FieldOffset>,
}

type Fields = SmallVec<[(usize, BasicType); 16]>;

/// The positions and types of the static fields, or of the others.
fn declared(file: &ClassFile, is_static: bool) -> Fields {
    let fields = file.fields().enumerate().filter(|(_, field)| field.access().is_static() == is_static);
    fields.map(|(position, field)| (position, BasicType::of(field.descriptor()))).collect()
}

/// Like [`InstanceLayout::pack`], with padding around a contended class and around each group of contended fields.
fn pack_apart(
    file: &ClassFile,
    padding: u32,
    layout: &mut InstanceLayout,
    fields: &Fields,
    offsets: &mut [FieldOffset],
) {
    // The fields of a group have the same key. A contended field that names no group is one by itself.
    let mut groups: BTreeMap<(&[u8], usize), Fields> = BTreeMap::new();
    let mut ordinary = Fields::new();
    for &field @ (position, _) in fields {
        let info = (position < file.fields().len()).then(|| file.field(position));
        match info.and_then(FieldInfo::contention_group) {
            Some(name) => groups.entry((name, if name.is_empty() { position } else { 0 })).or_default().push(field),
            None => ordinary.push(field),
        }
    }
    let is_contended = file.attributes().contention_group().is_some();
    if is_contended {
        layout.pad(padding);
    }
    layout.pack(&mut ordinary, offsets);
    for group in groups.values_mut() {
        layout.pad(padding);
        layout.pack(group, offsets);
    }
    if is_contended || !groups.is_empty() {
        layout.pad(padding);
    }
}

/// Places the instance fields of a class, and returns the offsets of its references.
fn place_instance_fields(
    file: &ClassFile,
    is_boot: bool,
    padding: u32,
    layout: &mut InstanceLayout,
    offsets: &mut Vec<FieldOffset>,
) -> SmallVec<[FieldOffset; 16]> {
    let declared_count = file.fields().len();
    let injected: SmallVec<[_; 2]> = if is_boot { Injected::fields_of(file).collect() } else { SmallVec::new() };
    offsets.resize(declared_count + injected.len(), FieldOffset::default());
    let mut fields = declared(file, false);
    fields.extend(injected.iter().enumerate().map(|(index, field)| (declared_count + index, field.basic_type)));
    match padding {
        0 => layout.pack(&mut fields, offsets),
        _ => pack_apart(file, padding, layout, &fields, offsets),
    }

    let references =
        fields.iter().filter(|field| field.1 == BasicType::Reference).map(|field| offsets[field.0]).collect();
    injected.iter().zip(offsets.drain(declared_count..)).for_each(|(field, offset)| field.place(offset));
    references
}

/// The size of a `java.lang.Class` without static fields, given that class's file.
pub(in crate::class) fn mirror_size(file: &ClassFile) -> u32 {
    let mut layout = InstanceLayout::starting_at(Shape::MIRROR_FIELDS);
    place_instance_fields(file, true, 0, &mut layout, &mut Vec::new());
    crate::heap::aligned(layout.end as usize) as u32
}

/// Places the instance and static fields of a class, and makes the shape of its instances.
pub(in crate::class) fn lay_out(
    file: &ClassFile,
    loader: &Loader,
    superclass: Option<&Class>,
    unloadable: bool,
) -> Layout {
    let own_kind = offsets::shape_kind(file.name()).filter(|_| loader.is_boot());
    let kind = own_kind.or(superclass.map(|superclass| superclass.shape.kind)).unwrap_or(ShapeKind::Instance);
    let mut instance = match superclass {
        _ if kind == ShapeKind::Mirror => InstanceLayout::starting_at(Shape::MIRROR_FIELDS),
        Some(superclass) => superclass.instance_layout,
        None => InstanceLayout::starting_at(header::SIZE),
    };
    let mut offsets = Vec::new();
    let padding = settings().options.contention.padding_for(loader);
    let own_references = place_instance_fields(file, loader.is_boot(), padding, &mut instance, &mut offsets);

    let mut references = SmallVec::<[FieldOffset; 32]>::from_slice(superclass.map_or(&[], |it| &it.shape.references));
    let is_referent = |offset: &FieldOffset| matches!(kind, ShapeKind::Reference(_)) && *offset == Shape::REFERENT;
    references.extend(own_references.into_iter().filter(|offset| !is_referent(offset)));

    let statics = place_static_fields(file, &mut offsets);
    // SAFETY: the layout is for a class, whose fields have just been placed.
    let shape = unsafe { Shape::instance(kind, instance.end, &references, unloadable) };
    Layout { shape, instance, statics, offsets }
}

/// Places the static fields at the end of the mirror. The references come first, so the collector needs only their
/// count.
fn place_static_fields(file: &ClassFile, offsets: &mut [FieldOffset]) -> StaticLayout {
    let (references, mut primitives): (Fields, Fields) =
        declared(file, true).into_iter().partition(|field| field.1 == BasicType::Reference);
    let mut next = settings().mirror_size;
    for &(position, basic_type) in &references {
        offsets[position] = FieldOffset(next);
        next += basic_type.size() as u32;
    }
    let mut layout = InstanceLayout::starting_at(next);
    layout.pack(&mut primitives, offsets);
    StaticLayout { mirror_size: layout.end, references: references.len() as u32 }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::proptest;

    use super::InstanceLayout;

    proptest! {
        #[test]
        fn places_are_aligned_and_disjoint_and_waste_less_than_a_word(shifts in vec(0u32..4, 0..40)) {
            let mut layout = InstanceLayout::starting_at(8);
            let mut taken = std::collections::HashSet::new();
            for size in shifts.into_iter().map(|shift| 1 << shift) {
                let offset = layout.take(size);
                assert!(offset >= 8 && offset.is_multiple_of(size) && offset + size <= layout.end);
                assert!((offset..offset + size).all(|byte| taken.insert(byte)));
            }
            assert!(layout.end as usize - 8 - taken.len() < 8);
        }
    }
}
