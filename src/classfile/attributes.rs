//! Attribute tables (JVMS 4.7). Nothing is stored about an attribute: it is found by name when asked for.

use super::{ConstantPool, PoolIndex, Reader};

macro_rules! attributes {
    ($($name:ident since $major:literal,)*) => {
        /// The attributes that mean something to a VM.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Attribute {
            $($name,)*
        }

        impl Attribute {
            /// In a class file older than the attribute, its name has no meaning.
            #[inline]
            pub(super) fn named(name: &[u8], major: u16) -> Option<Self> {
                $(if name == stringify!($name).as_bytes() {
                    return (major >= $major).then_some(Self::$name);
                })*
                None
            }

            /// Its name, if class files of this version have it.
            fn name_in(self, major: u16) -> Option<&'static [u8]> {
                match self {
                    $(Self::$name => (major >= $major).then_some(stringify!($name).as_bytes()),)*
                }
            }
        }
    };
}

attributes! {
    Code since 45,
    LineNumberTable since 45,
    LocalVariableTable since 45,
    StackMapTable since 50,
    ConstantValue since 45,
    Exceptions since 45,
    Signature since 49,
    SourceFile since 45,
    InnerClasses since 45,
    Synthetic since 45,
    Deprecated since 45,
    SourceDebugExtension since 45,
    MethodParameters since 45,
    LocalVariableTypeTable since 49,
    EnclosingMethod since 49,
    RuntimeVisibleAnnotations since 49,
    RuntimeInvisibleAnnotations since 49,
    RuntimeVisibleParameterAnnotations since 49,
    RuntimeInvisibleParameterAnnotations since 49,
    RuntimeVisibleTypeAnnotations since 49,
    RuntimeInvisibleTypeAnnotations since 49,
    AnnotationDefault since 49,
    BootstrapMethods since 51,
    NestHost since 55,
    NestMembers since 55,
    Record since 60,
    PermittedSubclasses since 61,
}

/// The attributes of a class, member, record component or method body.
#[derive(Clone, Copy)]
pub struct Attributes<'a> {
    pub(super) pool: ConstantPool<'a>,
    pub(super) major: u16,
    /// At `attributes_count`.
    pub(super) table: Reader<'a>,
}

impl<'a> Attributes<'a> {
    /// The body of the first such attribute.
    pub fn get(self, wanted: Attribute) -> Option<&'a [u8]> {
        self.all(wanted).next()
    }

    /// The generic signature.
    pub fn signature(self) -> Option<&'a [u8]> {
        self.pool.utf8(self.index(Attribute::Signature)?)
    }

    /// Raw `RuntimeVisibleAnnotations`, as reflection wants them.
    pub fn annotations(self) -> Option<&'a [u8]> {
        self.get(Attribute::RuntimeVisibleAnnotations)
    }

    /// Raw `RuntimeVisibleTypeAnnotations`.
    pub fn type_annotations(self) -> Option<&'a [u8]> {
        self.get(Attribute::RuntimeVisibleTypeAnnotations)
    }

    pub(super) fn all(self, wanted: Attribute) -> impl Iterator<Item = &'a [u8]> {
        let (mut table, wanted) = (self.table, wanted.name_in(self.major));
        (0..table.u16().unwrap_or(0))
            .map_while(move |_| read_attribute(&mut table))
            .filter_map(move |(name, body)| (self.pool.utf8(name)? == wanted?).then_some(body))
    }

    /// The content of an attribute that consists of one index.
    pub(super) fn index(self, wanted: Attribute) -> Option<PoolIndex> {
        Reader::new(self.get(wanted)?).index()
    }
}

/// Reads an attribute's name and body.
#[inline]
pub(super) fn read_attribute<'a>(reader: &mut Reader<'a>) -> Option<(PoolIndex, &'a [u8])> {
    let name = reader.index()?;
    let length = reader.u32()?;
    Some((name, reader.take(length as usize)?))
}

pub(super) fn skip_attributes(reader: &mut Reader<'_>) -> Option<()> {
    (0..reader.u16()?).try_for_each(|_| read_attribute(reader).map(drop))
}
