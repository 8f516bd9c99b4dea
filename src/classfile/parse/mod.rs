//! Format checking (JVMS 4.8): one pass that checks a class file and notes where its parts are.
//!
//! Where the specification leaves room, what is refused follows HotSpot, as do the messages.

mod attributes;
mod class_attributes;
mod code;
mod members;
mod modifiers;
mod pool;

use std::borrow::Cow;
use std::hash::Hash;

use super::class::Layout;
use super::reader::Table;
use super::{AccessFlags, ClassFile, ConstantPool, PoolIndex, Reader, Version, mutf8};
use crate::release::{Feature, Release};

const MAGIC: u32 = 0xcafe_babe;
const OLDEST_MAJOR: u16 = 45;
/// From Java 12 on, the minor version only says whether a class uses preview features.
const FIRST_MAJOR_WITH_PREVIEW: u16 = 56;
const PREVIEW_MINOR: u16 = 0xffff;
const OBJECT: &[u8] = b"java/lang/Object";

#[derive(Clone, Copy, Debug)]
pub struct ParseOptions<'a> {
    /// Skips the checks of text, names, descriptors, flags, duplicates and debugging tables.
    pub trusted: bool,
    /// The class file version of the JDK in use: 61 for Java 17.
    pub newest_major: u16,
    /// Whether preview features are enabled.
    pub preview: bool,
    /// What messages call the class. It is not compared with the name in the file.
    pub name: Option<&'a [u8]>,
}

/// Which Java error to throw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormatErrorKind {
    ClassFormat,
    UnsupportedClassVersion,
    /// The file describes a module (JVMS 5.3.5).
    NoClassDefFound,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct FormatError {
    pub kind: FormatErrorKind,
    pub message: String,
}

/// Boxed, so that the results of the many small reads fit in registers.
type Result<T> = std::result::Result<T, Box<FormatError>>;

/// Returns a ClassFormatError unless the condition holds.
macro_rules! require {
    ($context:expr, $condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($context.error(format_args!($($message)+)));
        }
    };
}
use require;

/// Turns the end of the input into an error.
trait OrTruncated<T> {
    fn or_truncated(self) -> Result<T>;
}

impl<T> OrTruncated<T> for Option<T> {
    #[inline]
    fn or_truncated(self) -> Result<T> {
        self.ok_or_else(truncated)
    }
}

#[cold]
fn truncated() -> Box<FormatError> {
    Box::new(FormatError { kind: FormatErrorKind::ClassFormat, message: "Truncated class file".to_owned() })
}

impl ClassFile {
    pub fn parse(bytes: Cow<'static, [u8]>, options: ParseOptions<'_>) -> std::result::Result<Self, FormatError> {
        let layout = parse(&bytes, options).map_err(|error| *error)?;
        Ok(ClassFile { bytes, layout, digest: Default::default(), own_position: Default::default() })
    }
}

/// What every check needs to know.
#[derive(Clone, Copy)]
struct Parser<'a> {
    pool: ConstantPool<'a>,
    name: &'a [u8],
    major: u16,
    access: AccessFlags,
    /// The opposite of [`ParseOptions::trusted`].
    strict: bool,
    /// See [`Feature::LenientFormatChecks`].
    is_lenient: bool,
    /// See [`Feature::EarlyCodeLayout`].
    has_early_code_layout: bool,
}

fn parse(bytes: &[u8], options: ParseOptions<'_>) -> Result<Layout> {
    let release = Release::from_class_file_version(options.newest_major);
    let mut parser = Parser {
        pool: ConstantPool { bytes, offsets: &[] },
        name: options.name.unwrap_or(b"<Unknown>"),
        major: 0,
        access: AccessFlags::empty(),
        strict: !options.trusted,
        is_lenient: release.has(Feature::LenientFormatChecks),
        has_early_code_layout: false,
    };
    require!(parser, i32::try_from(bytes.len()).is_ok(), "More than 2 GB of data");
    let reader = &mut Reader::new(bytes);
    let (magic, minor, major) =
        (reader.u32().or_truncated()?, reader.u16().or_truncated()?, reader.u16().or_truncated()?);
    require!(parser, magic == MAGIC, "Incompatible magic value {magic}");
    let version = Version { major, minor };
    parser.check_version(version, options)?;
    parser.has_early_code_layout = release.has(Feature::EarlyCodeLayout) && major == 45 && minor < 3;
    parser.major = major;

    let pool = parser.scan_pool(reader)?;
    parser.pool.offsets = &pool;
    parser.access = parser.class_flags(reader.u16().or_truncated()?, AccessFlags::OF_CLASS)?;
    let bootstrap_methods_needed = parser.check_pool()?;

    let this_class = reader.index().or_truncated()?;
    let name = parser.class_name(this_class, "this class")?;
    require!(parser, !name.starts_with(b"["), "Bad class name");
    parser.name = options.name.unwrap_or(name);
    let super_class = parser.super_class(reader, name)?;
    let interfaces = parser.offset(reader.rest());
    parser.check_interfaces(reader.table().or_truncated()?, name)?;

    let mut members = Vec::new();
    let field_count = parser.members(reader, &mut members, "field", Parser::field)?;
    parser.members(reader, &mut members, "method", Parser::method)?;

    let attributes = parser.offset(reader.rest());
    let bootstrap_methods = parser.class_attributes(reader)?;
    require!(
        parser,
        bootstrap_methods.len() >= bootstrap_methods_needed,
        "Missing BootstrapMethods attribute or entry"
    );
    require!(parser, reader.rest().is_empty(), "Extra bytes at the end");

    Ok(Layout {
        version,
        access: parser.access,
        this_class,
        super_class,
        pool,
        interfaces,
        members: members.into(),
        field_count,
        attributes,
        bootstrap_methods,
    })
}

impl<'a> Parser<'a> {
    fn check_version(&self, Version { major, minor }: Version, options: ParseOptions<'_>) -> Result<()> {
        let newest = options.newest_major;
        let release = Release::from_class_file_version(newest);
        let any_minor_before =
            if release.has(Feature::NoOldMinorVersions) { OLDEST_MAJOR + 1 } else { FIRST_MAJOR_WITH_PREVIEW };
        let class = || format!("{} (class file version {major}.{minor})", mutf8::to_string(self.name));
        let message = if major < OLDEST_MAJOR {
            format!("{} was compiled with an invalid major version", class())
        } else if major > newest || (major == newest && minor != 0 && !release.has(Feature::PreviewFeatures)) {
            format!(
                "{} has been compiled by a more recent version of the Java Runtime (class file version \
                 {major}.{minor}), this version of the Java Runtime only recognizes class file versions up to {newest}.0",
                mutf8::to_string(self.name)
            )
        } else if major < any_minor_before || minor == 0 {
            return Ok(());
        } else if minor != PREVIEW_MINOR {
            format!("{} was compiled with an invalid non-zero minor version", class())
        } else if major != newest {
            format!(
                "{} was compiled with preview features that are unsupported. This version of the Java Runtime only \
                 recognizes preview features for class file version {newest}.{PREVIEW_MINOR}",
                class()
            )
        } else if !options.preview {
            format!("Preview features are not enabled for {}. Try running with '--enable-preview'", class())
        } else {
            return Ok(());
        };
        Err(Box::new(FormatError { kind: FormatErrorKind::UnsupportedClassVersion, message }))
    }

    fn super_class(&self, reader: &mut Reader<'a>, this_name: &[u8]) -> Result<Option<PoolIndex>> {
        let index = reader.index().or_truncated()?;
        if index.0 == 0 && this_name == OBJECT {
            return Ok(None);
        }
        let name = self.class_name(index, "superclass")?;
        require!(self, !name.starts_with(b"["), "Bad superclass name");
        require!(
            self,
            !self.access.is_interface() || name == OBJECT,
            "Interfaces must have java.lang.Object as superclass"
        );
        Ok(Some(index))
    }

    fn check_interfaces(&self, interfaces: Table<'a, 1>, this_name: &[u8]) -> Result<()> {
        for index in interfaces.indices() {
            require!(self, !self.class_name(index, "interface")?.starts_with(b"["), "Bad interface name");
            require!(self, this_name != OBJECT, "java.lang.Object cannot implement an interface");
        }
        if self.strict
            && let Some(name) = first_duplicate(interfaces.indices().filter_map(|index| self.pool.class_name(index)))
        {
            return Err(self.error(format_args!("Duplicate interface name \"{}\"", mutf8::to_string(name))));
        }
        Ok(())
    }

    #[inline]
    fn utf8(&self, index: PoolIndex, role: &str) -> Result<&'a [u8]> {
        self.pool.utf8(index).ok_or_else(|| self.bad_index(index, role))
    }

    #[inline]
    fn class_name(&self, index: PoolIndex, role: &str) -> Result<&'a [u8]> {
        self.pool.class_name(index).ok_or_else(|| self.bad_index(index, role))
    }

    /// Where in the file `part` starts.
    fn offset(&self, part: &[u8]) -> u32 {
        (part.as_ptr().addr() - self.pool.bytes.as_ptr().addr()) as u32
    }

    #[cold]
    fn bad_index(&self, index: PoolIndex, role: &str) -> Box<FormatError> {
        self.error(format_args!("Invalid constant pool index {index} for {role}"))
    }

    #[cold]
    fn error(&self, problem: std::fmt::Arguments<'_>) -> Box<FormatError> {
        let message = format!("{problem} in class file {}", mutf8::to_string(self.name));
        Box::new(FormatError { kind: FormatErrorKind::ClassFormat, message })
    }
}

fn first_duplicate<T: Copy + Eq + Hash>(mut items: impl Iterator<Item = T> + Clone) -> Option<T> {
    /// Up to this many items, comparing all pairs is cheaper than allocating a set.
    const FEW: usize = 12;
    match items.size_hint() {
        (_, Some(0..=FEW)) => loop {
            let item = items.next()?;
            if items.clone().any(|other| other == item) {
                return Some(item);
            }
        },
        (least, _) => {
            let mut seen = hashbrown::HashSet::with_capacity(least);
            items.find(|&item| !seen.insert(item))
        }
    }
}
