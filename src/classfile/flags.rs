//! Access flags of classes, members and parameters.

bitflags::bitflags! {
    /// Some bits have one name for each kind of thing that they can describe.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct AccessFlags: u16 {
        const PUBLIC = 0x0001;
        const PRIVATE = 0x0002;
        const PROTECTED = 0x0004;
        const STATIC = 0x0008;
        const FINAL = 0x0010;
        const SYNCHRONIZED = 0x0020;
        const SUPER = 0x0020;
        const VOLATILE = 0x0040;
        const BRIDGE = 0x0040;
        const TRANSIENT = 0x0080;
        const VARARGS = 0x0080;
        const NATIVE = 0x0100;
        const INTERFACE = 0x0200;
        const ABSTRACT = 0x0400;
        const STRICT = 0x0800;
        const SYNTHETIC = 0x1000;
        const ANNOTATION = 0x2000;
        const ENUM = 0x4000;
        const MODULE = 0x8000;
    }
}

macro_rules! predicates {
    ($($name:ident => $flag:ident,)*) => {
        $(pub const fn $name(self) -> bool {
            self.contains(Self::$flag)
        })*
    };
}

impl AccessFlags {
    // JVMS 4.1, 4.5, 4.6, 4.7.6: bits that are not assigned are ignored.
    pub(super) const OF_CLASS: Self = Self::from_bits_retain(0x7631);
    pub(super) const OF_INNER_CLASS: Self = Self::from_bits_retain(0x763f);
    pub(super) const OF_FIELD: Self = Self::from_bits_retain(0x50df);
    pub(super) const OF_METHOD: Self = Self::from_bits_retain(0x1dff);

    predicates! {
        is_public => PUBLIC,
        is_private => PRIVATE,
        is_protected => PROTECTED,
        is_static => STATIC,
        is_final => FINAL,
        is_synchronized => SYNCHRONIZED,
        is_native => NATIVE,
        is_interface => INTERFACE,
        is_abstract => ABSTRACT,
    }

    /// The flags of a class as its file gives them, less the bits outside `recognized`.
    pub(super) fn of_class(bits: u16, recognized: Self, major: u16) -> Self {
        let flags = Self::from_bits_retain(bits) & recognized;
        // Compilers before Java 6 did not always mark interfaces abstract.
        if flags.is_interface() && major < 50 { flags | Self::ABSTRACT } else { flags }
    }
}
