//! What follows from the bytes of a class file alone, and its names in the cache.

use std::borrow::Cow;

use super::{Class, boot_class_path};
use crate::cache::{self, Item, Scope};
use crate::classfile::{ClassFile, FormatError, ParseOptions, Writer};

#[derive(Clone, Copy)]
pub enum Derived {
    /// The register code of the method at this position.
    Code(u16),
    /// That the parser accepts the file with these options, and where its parts are.
    Layout { trusted: bool, preview: bool },
    /// That the verifier accepts the class, and what it asked about others.
    Verdict,
}

impl Derived {
    fn of(self, file: Item) -> Item {
        const METHODS: u32 = 1 << u16::BITS;
        file.part(match self {
            Derived::Code(position) => position.into(),
            Derived::Verdict => METHODS,
            Derived::Layout { trusted, preview } => METHODS + 1 + u32::from(trusted) + 2 * u32::from(preview),
        })
    }
}

/// Stands for a class file. `is_shared` is for the boot loader's named classes, which many programs have in common.
fn file_item(bytes: &[u8], is_shared: bool, hash: impl FnOnce() -> u64) -> Item {
    // Within one installation of the JDK, a file's place in the image says as much as its hash.
    let key = boot_class_path().image_offset(bytes).map_or_else(hash, |offset| offset as u64);
    Item::new(if is_shared { Scope::Jdk } else { Scope::Program }, key).part(is_shared.into())
}

impl Class {
    /// Differs between classes whose files do.
    pub(super) fn file_item(&self) -> Option<Item> {
        Some(file_item(self.file()?.bytes(), self.is_boot() && !self.is_hidden(), || self.content_hash()))
    }

    /// `None` if the cache is off, or the class has been redefined.
    pub fn cached(&self, derived: Derived) -> Option<Item> {
        let is_cached = cache::is_on(Scope::Jdk) && self.redefinitions.newest_file().is_none();
        is_cached.then(|| self.file_item()).flatten().map(|file| derived.of(file))
    }
}

/// As [`ClassFile::parse`], unless an earlier run has done that.
pub(super) fn parse(
    mut bytes: Cow<'static, [u8]>,
    options: ParseOptions<'_>,
    is_shared: bool,
) -> Result<ClassFile, FormatError> {
    if !cache::is_on(Scope::Jdk) {
        return ClassFile::parse(bytes, options);
    }
    let file = file_item(&bytes, is_shared, || cache::content_hash(&bytes));
    let item = Derived::Layout { trusted: options.trusted, preview: options.preview }.of(file);
    if let Some(file) = item.get("class files").and_then(|layout| ClassFile::with_layout(&mut bytes, layout)) {
        return Ok(file);
    }
    let file = ClassFile::parse(bytes, options)?;
    item.put(|| {
        let mut writer = Writer::default();
        file.write_layout(&mut writer);
        writer.0
    });
    Ok(file)
}
