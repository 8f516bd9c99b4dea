//! Verification types (JVMS 4.10.1.2).

use crate::classfile::bytecode::Kind;
use crate::classfile::{BasicType, Bci};

/// A class or interface, numbered by [`Classes`](super::classes::Classes).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ClassId(pub u32);

impl ClassId {
    pub const OBJECT: Self = ClassId(0);
    pub const STRING: Self = ClassId(1);
    pub const THROWABLE: Self = ClassId(2);
    pub const CLASS: Self = ClassId(3);
    pub const METHOD_HANDLE: Self = ClassId(4);
    pub const METHOD_TYPE: Self = ClassId(5);
    pub const CLONEABLE: Self = ClassId(6);
    pub const SERIALIZABLE: Self = ClassId(7);

    /// The names of the constants above, in their order.
    pub const WELL_KNOWN: [&'static [u8]; 8] = [
        b"java/lang/Object",
        b"java/lang/String",
        b"java/lang/Throwable",
        b"java/lang/Class",
        b"java/lang/invoke/MethodHandle",
        b"java/lang/invoke/MethodType",
        b"java/lang/Cloneable",
        b"java/io/Serializable",
    ];
}

/// The type of one slot. A `Long` or `Double` is always followed by a `Top`, which holds its other half.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Top,
    Int,
    Float,
    Long,
    Double,
    Null,
    UninitializedThis,
    /// Made by the `new` at this position.
    Uninitialized(Bci),
    /// Pushed by a `jsr` to this position.
    ReturnAddress(Bci),
    /// An instance of a class, or with dimensions an array of them.
    Object {
        dimensions: u8,
        class: ClassId,
    },
    /// `dimensions` is at least 1.
    PrimitiveArray {
        dimensions: u8,
        element: BasicType,
    },
}

impl Type {
    pub const OBJECT: Self = Self::instance(ClassId::OBJECT);
    pub const THROWABLE: Self = Self::instance(ClassId::THROWABLE);

    pub const fn instance(class: ClassId) -> Self {
        Type::Object { dimensions: 0, class }
    }

    /// Any reference is an `Object`.
    pub fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Int => Type::Int,
            Kind::Long => Type::Long,
            Kind::Float => Type::Float,
            Kind::Double => Type::Double,
            Kind::Reference => Type::OBJECT,
        }
    }

    /// How a value of this type sits on the stack; `Top` for `void`.
    pub fn of_basic(basic: BasicType) -> Self {
        Kind::of(basic).map_or(Type::Top, Type::of_kind)
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Type::Long | Type::Double)
    }

    pub fn slots(self) -> usize {
        1 + usize::from(self.is_wide())
    }

    pub fn is_uninitialized(self) -> bool {
        matches!(self, Type::UninitializedThis | Type::Uninitialized(_))
    }

    /// Whether initialised or not.
    pub fn is_reference(self) -> bool {
        self.is_uninitialized() || matches!(self, Type::Null | Type::Object { .. } | Type::PrimitiveArray { .. })
    }

    pub fn dimensions(self) -> u8 {
        match self {
            Type::Object { dimensions, .. } | Type::PrimitiveArray { dimensions, .. } => dimensions,
            _ => 0,
        }
    }

    pub fn is_array(self) -> bool {
        self.dimensions() > 0
    }

    /// The component type of an array of references.
    pub fn reference_component(self) -> Option<Self> {
        match self {
            Type::Object { dimensions: n @ 1.., class } => Some(Type::Object { dimensions: n - 1, class }),
            Type::PrimitiveArray { dimensions: n @ 2.., element } => {
                Some(Type::PrimitiveArray { dimensions: n - 1, element })
            }
            _ => None,
        }
    }

    /// An array of this class or array type; `None` if it would have too many dimensions.
    pub fn array(mut self) -> Option<Self> {
        let (Type::Object { dimensions, .. } | Type::PrimitiveArray { dimensions, .. }) = &mut self else {
            return None;
        };
        *dimensions = dimensions.checked_add(1)?;
        Some(self)
    }

    /// The same values seen as objects in arrays: an `int[][]` is an `Object[]`, and an `int[]` an `Object`.
    pub fn as_objects(self) -> Option<(u8, ClassId)> {
        match self {
            Type::Object { dimensions, class } => Some((dimensions, class)),
            Type::PrimitiveArray { dimensions, .. } => Some((dimensions - 1, ClassId::OBJECT)),
            _ => None,
        }
    }
}
