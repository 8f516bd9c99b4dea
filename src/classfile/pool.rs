//! The constant pool (JVMS 4.4), read in place.

use std::fmt;

use super::Reader;
use super::bytecode::InvokeKind;

pub(super) mod tag {
    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELD: u8 = 9;
    pub const METHOD: u8 = 10;
    pub const INTERFACE_METHOD: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
    pub const MODULE: u8 = 19;
    pub const PACKAGE: u8 = 20;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PoolIndex(pub u16);

impl PoolIndex {
    /// For the places where zero means "none".
    pub fn nonzero(index: u16) -> Option<Self> {
        (index != 0).then_some(PoolIndex(index))
    }

    pub fn as_usize(self) -> usize {
        self.0.into()
    }
}

impl fmt::Display for PoolIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An entry, with its names looked up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    Utf8(&'a [u8]),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    /// An internal name, or the descriptor of an array type.
    Class(&'a [u8]),
    String(&'a [u8]),
    Member(MemberRef<'a>),
    NameAndType {
        name: &'a [u8],
        descriptor: &'a [u8],
    },
    MethodHandle {
        kind: ReferenceKind,
        member: PoolIndex,
    },
    MethodType(&'a [u8]),
    Dynamic(DynamicRef<'a>),
    InvokeDynamic(DynamicRef<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemberKind {
    Field,
    Method,
    InterfaceMethod,
}

/// A Fieldref, Methodref or InterfaceMethodref.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    pub kind: MemberKind,
    pub class: PoolIndex,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// A dynamically computed constant or call site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DynamicRef<'a> {
    /// The argument for [`ClassFile::bootstrap_method`](super::ClassFile::bootstrap_method).
    pub bootstrap_method: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// The behaviour of a method handle, numbered as in JVMS 5.4.3.5.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum ReferenceKind {
    GetField = 1,
    GetStatic,
    PutField,
    PutStatic,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    NewInvokeSpecial,
    InvokeInterface,
}

impl ReferenceKind {
    pub fn from_number(number: u8) -> Option<Self> {
        Some(match number {
            1 => Self::GetField,
            2 => Self::GetStatic,
            3 => Self::PutField,
            4 => Self::PutStatic,
            5 => Self::InvokeVirtual,
            6 => Self::InvokeStatic,
            7 => Self::InvokeSpecial,
            8 => Self::NewInvokeSpecial,
            9 => Self::InvokeInterface,
            _ => return None,
        })
    }

    /// The instruction that a handle of this kind behaves like. None for a field's.
    pub fn invocation(self) -> Option<InvokeKind> {
        match self {
            Self::GetField | Self::GetStatic | Self::PutField | Self::PutStatic => None,
            Self::InvokeVirtual => Some(InvokeKind::Virtual),
            Self::InvokeStatic => Some(InvokeKind::Static),
            Self::InvokeSpecial | Self::NewInvokeSpecial => Some(InvokeKind::Special),
            Self::InvokeInterface => Some(InvokeKind::Interface),
        }
    }

    pub fn is_field(self) -> bool {
        matches!(self, Self::GetField | Self::GetStatic | Self::PutField | Self::PutStatic)
    }
}

/// Accessors give `None` when an index is out of range, unusable, or names another kind of entry. An index that was
/// itself read from the pool always names the right kind.
#[derive(Clone, Copy)]
pub struct ConstantPool<'a> {
    pub(super) bytes: &'a [u8],
    /// Where each entry's tag is. Unusable indices hold 0.
    pub(super) offsets: &'a [u32],
}

impl<'a> ConstantPool<'a> {
    /// `constant_pool_count`: one more than the highest index.
    pub fn count(self) -> usize {
        self.offsets.len()
    }

    pub fn get(self, index: PoolIndex) -> Option<Constant<'a>> {
        let (tag, mut body) = self.entry(index)?;
        Some(match tag {
            tag::UTF8 => Constant::Utf8(self.utf8(index)?),
            tag::INTEGER => Constant::Integer(i32::from_be_bytes(body.array()?)),
            tag::FLOAT => Constant::Float(f32::from_be_bytes(body.array()?)),
            tag::LONG => Constant::Long(i64::from_be_bytes(body.array()?)),
            tag::DOUBLE => Constant::Double(f64::from_be_bytes(body.array()?)),
            tag::CLASS => Constant::Class(self.utf8(body.index()?)?),
            tag::STRING => Constant::String(self.utf8(body.index()?)?),
            tag::FIELD | tag::METHOD | tag::INTERFACE_METHOD => Constant::Member(self.member_ref(index)?),
            tag::NAME_AND_TYPE => {
                let (name, descriptor) = self.name_and_type(index)?;
                Constant::NameAndType { name, descriptor }
            }
            tag::METHOD_HANDLE => {
                Constant::MethodHandle { kind: ReferenceKind::from_number(body.u8()?)?, member: body.index()? }
            }
            tag::METHOD_TYPE => Constant::MethodType(self.utf8(body.index()?)?),
            tag::DYNAMIC => Constant::Dynamic(self.dynamic_ref(body)?),
            tag::INVOKE_DYNAMIC => Constant::InvokeDynamic(self.dynamic_ref(body)?),
            _ => return None,
        })
    }

    #[inline]
    pub fn utf8(self, index: PoolIndex) -> Option<&'a [u8]> {
        let mut body = self.body(index, tag::UTF8)?;
        let length = body.u16()?;
        body.take(length.into())
    }

    #[inline]
    pub fn class_name(self, index: PoolIndex) -> Option<&'a [u8]> {
        self.utf8(self.body(index, tag::CLASS)?.index()?)
    }

    /// The name and the descriptor.
    #[inline]
    pub fn name_and_type(self, index: PoolIndex) -> Option<(&'a [u8], &'a [u8])> {
        let mut body = self.body(index, tag::NAME_AND_TYPE)?;
        Some((self.utf8(body.index()?)?, self.utf8(body.index()?)?))
    }

    #[inline]
    pub fn is_class(self, index: PoolIndex) -> bool {
        self.tag(index) == tag::CLASS
    }

    #[inline]
    pub fn member_kind(self, index: PoolIndex) -> Option<MemberKind> {
        match self.tag(index) {
            tag::FIELD => Some(MemberKind::Field),
            tag::METHOD => Some(MemberKind::Method),
            tag::INTERFACE_METHOD => Some(MemberKind::InterfaceMethod),
            _ => None,
        }
    }

    pub fn member_ref(self, index: PoolIndex) -> Option<MemberRef<'a>> {
        let (kind, (_, mut body)) = (self.member_kind(index)?, self.entry(index)?);
        let class = body.index()?;
        let (name, descriptor) = self.name_and_type(body.index()?)?;
        Some(MemberRef { kind, class, name, descriptor })
    }

    /// The NameAndType that a member reference or dynamic entry names.
    pub fn name_and_type_index(self, index: PoolIndex) -> Option<PoolIndex> {
        let (tag, mut body) = self.entry(index)?;
        body.u16()?;
        matches!(tag, tag::FIELD | tag::METHOD | tag::INTERFACE_METHOD | tag::DYNAMIC | tag::INVOKE_DYNAMIC)
            .then(|| body.index())?
    }

    pub fn invoke_dynamic(self, index: PoolIndex) -> Option<DynamicRef<'a>> {
        self.dynamic_ref(self.body(index, tag::INVOKE_DYNAMIC)?)
    }

    /// The entry's tag as JVMS 4.4 numbers it, or 0 for an unusable index.
    #[inline]
    pub fn tag(self, index: PoolIndex) -> u8 {
        self.entry(index).map_or(0, |(tag, _)| tag)
    }

    fn dynamic_ref(self, mut body: Reader<'a>) -> Option<DynamicRef<'a>> {
        let bootstrap_method = body.u16()?;
        let (name, descriptor) = self.name_and_type(body.index()?)?;
        Some(DynamicRef { bootstrap_method, name, descriptor })
    }

    #[inline]
    pub(super) fn entry(self, index: PoolIndex) -> Option<(u8, Reader<'a>)> {
        let offset = *self.offsets.get(index.as_usize()).filter(|&&offset| offset != 0)?;
        let mut reader = Reader::at(self.bytes, offset as usize);
        Some((reader.u8()?, reader))
    }

    #[inline]
    fn body(self, index: PoolIndex, expected: u8) -> Option<Reader<'a>> {
        self.entry(index).and_then(|(tag, body)| (tag == expected).then_some(body))
    }
}
