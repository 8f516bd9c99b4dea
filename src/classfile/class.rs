//! A parsed class file, and the attributes of the class itself.

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use super::attributes::skip_attributes;
use super::members::Member;
use super::reader::Table;
use super::{AccessFlags, Attribute, Attributes, ConstantPool, FieldInfo, MethodInfo, PoolIndex, Reader, mutf8};
use crate::cache::Digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u16,
    pub minor: u16,
}

/// Made by [`ClassFile::parse`].
#[derive(Clone)]
pub struct ClassFile {
    pub(super) bytes: Cow<'static, [u8]>,
    pub(super) layout: Layout,
    /// What stands for the file in the cache. It is kept here so that the bytes are hashed only once.
    pub digest: OnceLock<Digest>,
    /// The place of [`ClassFile::own_entry`] in its table, once that has been looked for.
    pub(super) own_position: OnceLock<Option<u16>>,
}

/// What the parser found out. Offsets count from the start of the file.
#[derive(Clone)]
pub(super) struct Layout {
    pub version: Version,
    pub access: AccessFlags,
    pub this_class: PoolIndex,
    pub super_class: Option<PoolIndex>,
    pub pool: Box<[u32]>,
    pub interfaces: u32,
    /// The fields, and then the methods.
    pub members: Box<[Member]>,
    pub field_count: u16,
    pub attributes: u32,
    pub bootstrap_methods: Box<[u32]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InnerClass<'a> {
    pub inner: PoolIndex,
    /// `None` for local and anonymous classes.
    pub outer: Option<PoolIndex>,
    /// `None` for anonymous classes.
    pub simple_name: Option<&'a [u8]>,
    pub access: AccessFlags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnclosingMethod<'a> {
    pub class: PoolIndex,
    /// Name and descriptor; `None` within an initialiser.
    pub method: Option<(&'a [u8], &'a [u8])>,
}

#[derive(Clone, Copy, Debug)]
pub struct BootstrapMethod<'a> {
    /// A MethodHandle constant.
    pub handle: PoolIndex,
    arguments: Table<'a, 1>,
}

impl<'a> BootstrapMethod<'a> {
    /// Each is a loadable constant.
    pub fn arguments(self) -> impl ExactSizeIterator<Item = PoolIndex> + Clone + use<'a> {
        self.arguments.indices()
    }
}

#[derive(Clone, Copy)]
pub struct RecordComponent<'a> {
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub attributes: Attributes<'a>,
}

impl ClassFile {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// An estimate of the file's size without its texts: the bytes after the constant pool, plus a word for each entry.
    pub fn size_without_text(&self) -> usize {
        self.bytes.len() - self.layout.interfaces as usize + size_of_val(&*self.layout.pool)
    }

    pub fn is_borrowed(&self) -> bool {
        matches!(self.bytes, Cow::Borrowed(_))
    }

    pub fn version(&self) -> Version {
        self.layout.version
    }

    pub fn access(&self) -> AccessFlags {
        self.layout.access
    }

    #[inline]
    pub fn pool(&self) -> ConstantPool<'_> {
        ConstantPool { bytes: &self.bytes, offsets: &self.layout.pool }
    }

    /// The entries of the constant pool, as the file has them.
    pub fn pool_bytes(&self) -> &[u8] {
        /// The magic number, the two versions and the count of the entries.
        const START: usize = 10;
        let mut end = START;
        for index in 1..self.pool().count() as u16 {
            // JVMS 4.4: the size of an entry follows from its tag. The place after a `long` or a `double` has none.
            end += match self.pool().tag(PoolIndex(index)) {
                0 => 0,
                1 => 3 + self.pool().utf8(PoolIndex(index)).map_or(0, <[u8]>::len),
                5 | 6 => 9,
                7 | 8 | 16 | 19 | 20 => 3,
                15 => 4,
                _ => 5,
            };
        }
        &self.bytes[START..end]
    }

    pub fn this_class(&self) -> PoolIndex {
        self.layout.this_class
    }

    pub fn name(&self) -> &[u8] {
        self.class_name(self.this_class())
    }

    /// `None` only for `java/lang/Object`.
    pub fn super_class(&self) -> Option<PoolIndex> {
        self.layout.super_class
    }

    pub fn super_name(&self) -> Option<&[u8]> {
        self.super_class().map(|index| self.class_name(index))
    }

    pub fn interfaces(&self) -> impl ExactSizeIterator<Item = PoolIndex> + Clone {
        self.reader(self.layout.interfaces).table().unwrap_or_default().indices()
    }

    pub fn interface_names(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        self.interfaces().map(|index| self.class_name(index))
    }

    /// The name of a Class constant whose index came from the parser. One from bytecode goes to the [`Self::pool`].
    pub fn class_name(&self, index: PoolIndex) -> &[u8] {
        self.pool().class_name(index).unwrap_or_default()
    }

    pub fn fields(&self) -> impl ExactSizeIterator<Item = FieldInfo<'_>> + DoubleEndedIterator + Clone {
        self.members().0.iter().map(|member| FieldInfo { class: self, member })
    }

    pub fn methods(&self) -> impl ExactSizeIterator<Item = MethodInfo<'_>> + DoubleEndedIterator + Clone {
        self.members().1.iter().map(|member| MethodInfo { class: self, member })
    }

    /// Indexes [`Self::fields`], and like a slice panics when out of range.
    pub fn field(&self, position: usize) -> FieldInfo<'_> {
        FieldInfo { class: self, member: &self.members().0[position] }
    }

    /// Indexes [`Self::methods`], and like a slice panics when out of range.
    pub fn method(&self, position: usize) -> MethodInfo<'_> {
        MethodInfo { class: self, member: &self.members().1[position] }
    }

    /// Gives each method the position that `positions`, a permutation, has for it.
    pub fn move_methods(&mut self, positions: &[usize]) {
        let methods = self.members().1.to_vec();
        let mut members = self.layout.members.to_vec();
        for (method, position) in methods.into_iter().zip(positions) {
            members[usize::from(self.layout.field_count) + position] = method;
        }
        self.layout.members = members.into();
    }

    /// The attributes of the class, among them its signature and annotations.
    pub fn attributes(&self) -> Attributes<'_> {
        self.attributes_at(self.reader(self.layout.attributes))
    }

    pub fn source_file(&self) -> Option<&[u8]> {
        self.pool().utf8(self.attributes().index(Attribute::SourceFile)?)
    }

    pub fn inner_classes(&self) -> impl ExactSizeIterator<Item = InnerClass<'_>> + Clone {
        Table::of(self.attributes().get(Attribute::InnerClasses)).iter().map(|[inner, outer, name, access]| {
            InnerClass {
                inner: PoolIndex(inner),
                outer: PoolIndex::nonzero(outer),
                simple_name: self.pool().utf8(PoolIndex(name)),
                access: AccessFlags::of_class(access, AccessFlags::OF_INNER_CLASS, self.version().major),
            }
        })
    }

    pub fn enclosing_method(&self) -> Option<EnclosingMethod<'_>> {
        let mut body = Reader::new(self.attributes().get(Attribute::EnclosingMethod)?);
        Some(EnclosingMethod { class: body.index()?, method: self.pool().name_and_type(body.index()?) })
    }

    /// `Some` for every index that a [`DynamicRef`](super::DynamicRef) of this class holds.
    pub fn bootstrap_method(&self, index: u16) -> Option<BootstrapMethod<'_>> {
        let mut entry = self.reader(*self.layout.bootstrap_methods.get(usize::from(index))?);
        Some(BootstrapMethod { handle: entry.index()?, arguments: entry.table()? })
    }

    pub fn nest_host(&self) -> Option<PoolIndex> {
        self.attributes().index(Attribute::NestHost)
    }

    pub fn nest_members(&self) -> impl ExactSizeIterator<Item = PoolIndex> + Clone {
        Table::of(self.attributes().get(Attribute::NestMembers)).indices()
    }

    /// `None` unless the class is sealed.
    pub fn permitted_subclasses(&self) -> Option<impl ExactSizeIterator<Item = PoolIndex> + Clone> {
        Some(Reader::new(self.attributes().get(Attribute::PermittedSubclasses)?).table()?.indices())
    }

    /// `None` unless the class has a Record attribute.
    pub fn record_components(&self) -> Option<Vec<RecordComponent<'_>>> {
        let mut body = Reader::new(self.attributes().get(Attribute::Record)?);
        (0..body.u16()?)
            .map(|_| {
                let name = self.pool().utf8(body.index()?)?;
                let descriptor = self.pool().utf8(body.index()?)?;
                let attributes = self.attributes_at(body);
                skip_attributes(&mut body)?;
                Some(RecordComponent { name, descriptor, attributes })
            })
            .collect()
    }

    fn members(&self) -> (&[Member], &[Member]) {
        self.layout.members.split_at(self.layout.field_count.into())
    }

    #[inline]
    pub(super) fn reader(&self, offset: u32) -> Reader<'_> {
        Reader::at(&self.bytes, offset as usize)
    }

    pub(super) fn attributes_at<'a>(&'a self, table: Reader<'a>) -> Attributes<'a> {
        Attributes { pool: self.pool(), major: self.version().major, table }
    }
}

impl fmt::Debug for ClassFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ClassFile").field(&mutf8::to_string(self.name())).finish()
    }
}

impl ClassFile {
    /// The InnerClasses entry in which the class describes itself.
    pub fn own_entry(&self) -> Option<InnerClass<'_>> {
        let is_own =
            |entry: InnerClass| entry.inner == self.this_class() || self.class_name(entry.inner) == self.name();
        // Reflection asks again and again.
        let position =
            self.own_position.get_or_init(|| self.inner_classes().position(is_own).map(|found| found as u16));
        let position = usize::from((*position)?);
        self.inner_classes().nth(position)
    }
}
