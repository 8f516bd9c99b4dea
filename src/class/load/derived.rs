//! Caching what is derived from a class file: its parsed layout, the verifier's verdict and its register code. Each is
//! found by the file's digest. The JDK's earliest class files are also copied into the cache.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::cache::{self, Digest, Item, Scope};
use crate::class::model::Class;
use crate::classfile::{ClassFile, FormatError, ParseOptions, Writer};
use crate::classpath::{BootClassPath, ClassPathError, Found, Source};
use crate::events::Cached;
use crate::release::{self, Feature};

/// The kinds of cache item that belong to one class file.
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
    /// `is_shared` is for the boot loader's named classes, which many programs have in common.
    fn of(self, file: Digest, is_shared: bool) -> Item {
        const METHODS: u32 = 1 << u16::BITS;
        let number = match self {
            Derived::Code(position) => position.into(),
            Derived::Verdict => METHODS,
            Derived::Layout { trusted, preview } => METHODS + 1 + u32::from(trusted) + 2 * u32::from(preview),
        };
        Item::new(if is_shared { Scope::Jdk } else { Scope::Program }, file.nth(number))
    }
}

/// The digest that identifies a class file in the cache.
fn digest_of(bytes: &[u8], is_mapped: bool, shared_name: Option<&[u8]>) -> Digest {
    match shared_name {
        // Mapped files are the JDK's own, so within one installation the name says as much as the bytes.
        Some(name) if is_mapped => Digest::of(("JDK", name)),
        _ => Digest::of(("file", bytes)),
    }
}

/// Searches a module of the JDK. The files that are needed first have copies in the cache, side by side: in the image
/// they are so scattered that reading them maps more than twice their size.
pub(in crate::class) fn find_in_module(
    path: &BootClassPath,
    module: &'static str,
    name: &[u8],
) -> Result<Option<Found>, ClassPathError> {
    const MOST_COPIES: usize = 768;
    static SEARCHES: AtomicUsize = AtomicUsize::new(0);
    let is_early = release::has(Feature::Modules) && SEARCHES.fetch_add(1, Ordering::Relaxed) < MOST_COPIES;
    let item = is_early.then(|| Item::new(Scope::Jdk, Digest::of(("copy", module, name))));
    if let Some(bytes) = item.and_then(|item| item.get(Cached::ClassFileCopy)) {
        return Ok(Some((bytes.into(), Source::Module(module.as_bytes()))));
    }
    let found = path.find_patched(module.as_bytes(), name)?;
    if let Some((item, (bytes, _))) = item.zip(found.as_ref()) {
        // The preloader makes the order of searches vary, so most runs find a few without a copy.
        item.put_incidental(bytes);
    }
    Ok(found)
}

impl Class {
    fn is_shared(&self) -> bool {
        self.is_boot() && !self.is_hidden()
    }

    /// The digest of the original class file, or of the name where there is none. It is the same in every run on this
    /// JDK, and says nothing of the supertypes, an array's component or the loader.
    pub(in crate::class) fn digest(&self) -> Digest {
        let Some(file) = self.file() else { return Digest::of(("name", self.name())) };
        *file.digest.get_or_init(|| digest_of(file.bytes(), file.is_borrowed(), self.is_shared().then(|| self.name())))
    }

    /// The cache item of this kind for this class. `None` if the cache is off, or the class has no file or has been
    /// redefined.
    pub fn cached(&self, derived: Derived) -> Option<Item> {
        let is_original = self.file().is_some() && !self.is_redefined();
        (is_original && cache::is_on(Scope::Jdk)).then(|| derived.of(self.digest(), self.is_shared()))
    }
}

/// Like [`ClassFile::parse`], but reuses the layout that an earlier run has cached, and caches it otherwise.
pub(in crate::class) fn parse(
    mut bytes: Cow<'static, [u8]>,
    options: ParseOptions<'_>,
    is_shared: bool,
) -> Result<ClassFile, FormatError> {
    if !cache::is_on(Scope::Jdk) {
        return ClassFile::parse(bytes, options);
    }
    let shared_name = options.name.filter(|_| is_shared);
    let digest = digest_of(&bytes, matches!(bytes, Cow::Borrowed(_)), shared_name);
    let item = Derived::Layout { trusted: options.trusted, preview: options.preview }.of(digest, shared_name.is_some());
    let item = item.for_class_file();
    let file = match item.get(Cached::ClassFileLayout).and_then(|layout| ClassFile::with_layout(&mut bytes, layout)) {
        Some(file) => file,
        None => ClassFile::parse(bytes, options).inspect(|file| {
            item.put(|| {
                let mut writer = Writer::default();
                file.write_layout(&mut writer);
                writer.0
            });
        })?,
    };
    file.digest.get_or_init(|| digest);
    Ok(file)
}
