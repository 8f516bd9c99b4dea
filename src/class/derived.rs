//! What follows from the bytes of a class file alone, and its names in the cache.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Class, boot_class_path, has_modules};
use crate::cache::{self, Item, Scope};
use crate::classfile::{ClassFile, FormatError, ParseOptions, Writer};
use crate::classpath::{ClassPathError, Found, Source};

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

/// Stands for a class file. `shared_name` is for the boot loader's named classes, which many programs have in common.
fn file_item(is_mapped: bool, shared_name: Option<&[u8]>, hash: impl FnOnce() -> u64) -> Item {
    match shared_name {
        // Mapped files are the JDK's own, so within one installation the name says as much as the hash.
        Some(name) if is_mapped => Item::new(Scope::Jdk, cache::content_hash(name)).part(0),
        Some(_) => Item::new(Scope::Jdk, hash()),
        None => Item::new(Scope::Program, hash()),
    }
}

/// Searches a module of the JDK. The files that are needed first have copies in the cache, side by side: in the image
/// they are so scattered that reading them maps more than twice their size.
pub(super) fn find_in_module(module: &'static str, name: &[u8]) -> Result<Option<Found>, ClassPathError> {
    const MOST_COPIES: usize = 512;
    static SEARCHES: AtomicUsize = AtomicUsize::new(0);
    let is_early = has_modules() && SEARCHES.fetch_add(1, Ordering::Relaxed) < MOST_COPIES;
    let item = is_early.then(|| Item::new(Scope::Jdk, cache::content_hash(&[module.as_bytes(), b"/", name].concat())));
    if let Some(bytes) = item.and_then(|item| item.get("copies")) {
        return Ok(Some((bytes.into(), Source::Module(module.as_bytes()))));
    }
    let found = boot_class_path().find_patched(module.as_bytes(), name)?;
    if let Some((item, (bytes, _))) = item.zip(found.as_ref()) {
        item.put(|| &**bytes);
    }
    Ok(found)
}

impl Class {
    /// Differs between classes whose files do.
    pub(super) fn file_item(&self) -> Option<Item> {
        let shared_name = (self.is_boot() && !self.is_hidden()).then(|| self.name());
        Some(file_item(self.file()?.is_borrowed(), shared_name, || self.content_hash()))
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
    let file = file_item(matches!(bytes, Cow::Borrowed(_)), options.name.filter(|_| is_shared), || {
        cache::content_hash(&bytes)
    });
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
