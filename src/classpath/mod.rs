//! Where the boot loader finds class files: the JDK's run-time image, and the jars and directories appended to it.
//!
//! This module must not know the running VM: it gives bytes, and defines no class. It does not read the jars of
//! applications, which the JDK's own Java code does. A damaged file gives an error or a miss, never a panic.

mod compressed;
mod entry;
mod jar;
mod jimage;
#[cfg(test)]
pub mod tests;

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use compressed::Unpacker;
pub use compressed::load_zip_library;
use entry::Entry;
pub use jar::central_directory;
pub use jimage::Jimage;
use parking_lot::RwLock;

use crate::classfile::descriptor;

/// The largest class file that is read from a jar or directory. Generated classes reach a few megabytes.
pub const MAX_CLASS_FILE_SIZE: u64 = 256 << 20;

#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct ClassPathError {
    pub path: PathBuf,
    pub problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Zip(#[from] rawzip::Error),
    #[error("{0} is neither stored nor deflated")]
    UnknownCompression(String),
    #[error("not a run-time image of format 1.0 for this byte order")]
    NotAnImage,
    #[error("it is compressed, and the JDK's libjimage.so cannot be loaded or cannot unpack it")]
    CompressedImage,
    #[error("{0} is larger than the limit of {MAX_CLASS_FILE_SIZE} bytes")]
    TooLarge(String),
}

impl Problem {
    fn at(self, path: &Path) -> ClassPathError {
        ClassPathError { path: path.to_owned(), problem: self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// The name of a module in the run-time image.
    Module(&'static [u8]),
    /// A jar or directory.
    Appended(Arc<Path>),
}

/// A class file and where it came from.
pub type Found = (Cow<'static, [u8]>, Source);

/// The places that the boot loader searches. Classes are asked for by internal name, in modified UTF-8.
#[derive(Default)]
pub struct BootClassPath {
    /// None for JDK 8, whose own jars are appended.
    image: Option<Jimage>,
    image_path: PathBuf,
    /// Opened for the first class that is compressed.
    unpacker: OnceLock<Option<Unpacker>>,
    appended: RwLock<Vec<Entry>>,
    /// Module names, and what is searched before each.
    patches: Vec<(String, Entry)>,
}

impl BootClassPath {
    /// Maps the image of the JDK in `java_home` for the rest of the process's life.
    pub fn open(java_home: &Path) -> Result<Self, ClassPathError> {
        let image_path = java_home.join("lib/modules");
        Ok(BootClassPath { image: Some(Jimage::open(&image_path)?), image_path, ..Self::default() })
    }

    #[cfg(test)]
    pub fn image(&self) -> &Jimage {
        self.image.as_ref().unwrap()
    }

    pub fn release_pages(&self) {
        self.image.iter().for_each(Jimage::release_pages);
    }

    /// Adds a jar or directory, as `-Xbootclasspath/a` does. HotSpot passes over one that cannot be opened.
    pub fn append(&self, path: &Path) -> Result<(), ClassPathError> {
        let entry = Entry::open(path).map_err(|problem| problem.at(path))?;
        self.appended.write().push(entry);
        Ok(())
    }

    /// Puts a jar or directory ahead of a module, as `--patch-module` does.
    pub fn patch(&mut self, module: &str, path: &Path) -> Result<(), ClassPathError> {
        self.patches.push((module.to_owned(), Entry::open(path).map_err(|problem| problem.at(path))?));
        Ok(())
    }

    /// Searches a module's patches, and then the module.
    pub fn find_patched(&self, module: &[u8], name: &[u8]) -> Result<Option<Found>, ClassPathError> {
        let patches = self.patches.iter().filter(|(patched, _)| patched.as_bytes() == module);
        match search(patches.map(|(_, entry)| entry), name)? {
            Some(found) => Ok(Some(found)),
            None => self.find_in_module(module, name),
        }
    }

    /// Searches every module of the image, whichever loader it belongs to, and then the appended entries.
    #[cfg(any(test, feature = "fuzz"))]
    pub fn find(&self, name: &[u8]) -> Result<Option<Found>, ClassPathError> {
        let module = self.image.as_ref().and_then(|image| image.module_of_package(descriptor::package_name(name)));
        match module.map_or(Ok(None), |module| self.find_in_module(module, name))? {
            Some(found) => Ok(Some(found)),
            None => self.find_appended(name),
        }
    }

    /// With no image, the appended entries stand for every module.
    pub fn find_in_module(&self, module: &[u8], name: &[u8]) -> Result<Option<Found>, ClassPathError> {
        let Some(image) = &self.image else { return self.find_appended(name) };
        let Some(class) = image.find_class(module, name) else { return Ok(None) };
        image.parts_of(class).for_each(crate::cache::rest_on_jdk);
        let bytes = if class.is_compressed {
            let bytes = self.unpack(module, &[name, b".class"].concat());
            Cow::Owned(bytes.ok_or_else(|| Problem::CompressedImage.at(&self.image_path))?)
        } else {
            Cow::Borrowed(class.bytes)
        };
        Ok(Some((bytes, Source::Module(class.module))))
    }

    /// A file of the image that is not a class. None if it is missing or cannot be unpacked.
    pub fn read_resource(&self, module: &[u8], path: &[u8]) -> Option<Cow<'static, [u8]>> {
        let resource = self.image.as_ref()?.find_resource(module, path)?;
        if resource.is_compressed { self.unpack(module, path).map(Cow::Owned) } else { Some(resource.bytes.into()) }
    }

    fn unpack(&self, module: &[u8], path: &[u8]) -> Option<Vec<u8>> {
        self.unpacker.get_or_init(|| Unpacker::open(&self.image_path)).as_ref()?.read(module, path)
    }

    pub fn find_appended(&self, name: &[u8]) -> Result<Option<Found>, ClassPathError> {
        search(self.appended.read().iter(), name)
    }
}

fn search<'a>(entries: impl Iterator<Item = &'a Entry>, name: &[u8]) -> Result<Option<Found>, ClassPathError> {
    // A legal name has no `..` and no leading `/`, so it cannot lead out of a directory.
    for entry in entries.take_while(|_| descriptor::is_class_name(name)) {
        if let Some(bytes) = entry.read_class(name).map_err(|problem| problem.at(entry.path()))? {
            return Ok(Some((Cow::Owned(bytes), Source::Appended(entry.path().clone()))));
        }
    }
    Ok(None)
}
