//! The JDK's run-time image, `lib/modules`, read in place.
//!
//! The file is a header, a perfect hash table from `/module/path` to a location, the locations, their strings, and the
//! resources. Words are in the byte order of the machine.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use memmap2::{Mmap, UncheckedAdvice};
use smallvec::SmallVec;

use super::{ClassPathError, Problem};
use crate::classfile::Reader;

const MAGIC: u32 = 0xcafe_dada;
const VERSION_1_0: u32 = 1 << 16;
/// Both the multiplier of the hash function and its first seed.
const FNV_PRIME: u32 = 0x0100_0193;

type Bytes = &'static [u8];

#[derive(Clone, Copy)]
pub struct Jimage {
    /// For each hash bucket: 0 if empty, a seed to hash again with, or the complement of an index into `offsets`.
    redirects: &'static [[u8; 4]],
    /// Into `locations`.
    offsets: &'static [[u8; 4]],
    locations: Bytes,
    strings: Bytes,
    contents: Bytes,
    file: Bytes,
    mapping: Option<&'static Mmap>,
}

/// A file in the image. Its path is `directory/stem.extension`, without the separator beside an empty part.
#[derive(Clone, Copy)]
pub struct Resource {
    pub module: Bytes,
    pub directory: Bytes,
    pub stem: Bytes,
    pub extension: Bytes,
    /// As they are stored.
    pub bytes: Bytes,
    pub is_compressed: bool,
}

fn map(path: &Path) -> std::io::Result<Mmap> {
    // SAFETY: the mapping is read-only, and an installed JDK's files are replaced but never written in place.
    File::open(path).and_then(|file| unsafe { Mmap::map(&file) })
}

impl Jimage {
    /// The mapping is never undone: classes borrow their bytes from it.
    pub fn open(path: &Path) -> Result<Self, ClassPathError> {
        let mapping: &'static Mmap = Box::leak(Box::new(map(path).map_err(|error| Problem::Io(error).at(path))?));
        let image = Self::from_bytes(mapping).ok_or_else(|| Problem::NotAnImage.at(path))?;
        Ok(Jimage { mapping: Some(mapping), ..image })
    }

    /// Whether the image at `path` has a resource. It leaves nothing mapped.
    pub fn has_resource(path: &Path, module: &[u8], resource: &[u8]) -> bool {
        let Ok(mapping) = map(path) else { return false };
        // SAFETY: nothing that borrows the bytes leaves this function.
        let bytes = unsafe { &*std::ptr::from_ref::<[u8]>(&mapping) };
        Self::from_bytes(bytes).is_some_and(|image| image.find_resource(module, resource).is_some())
    }

    /// Unmaps the pages that have been read. Those that are needed again come back.
    pub fn release_pages(&self) {
        // SAFETY: as in `map`, so the mapping reads the same afterwards.
        let _ = self.mapping.map(|mapping| unsafe { mapping.unchecked_advise(UncheckedAdvice::DontNeed) });
    }

    fn from_bytes(bytes: Bytes) -> Option<Self> {
        let mut reader = Reader::new(bytes);
        let mut word = || reader.array().map(u32::from_ne_bytes);
        let (magic, version, _flags, _resource_count) = (word()?, word()?, word()?, word()?);
        let (buckets, locations_size, strings_size) = (word()? as usize, word()? as usize, word()? as usize);
        if magic != MAGIC || version != VERSION_1_0 || buckets == 0 {
            return None;
        }
        Some(Jimage {
            redirects: reader.take(buckets * 4)?.as_chunks().0,
            offsets: reader.take(buckets * 4)?.as_chunks().0,
            locations: reader.take(locations_size)?,
            strings: reader.take(strings_size)?,
            contents: reader.rest(),
            file: bytes,
            mapping: None,
        })
    }

    pub fn find_class(&self, module: &[u8], name: &[u8]) -> Option<Resource> {
        self.locate(&[b"/", module, b"/", name, b".class"])
    }

    pub fn find_resource(&self, module: &[u8], path: &[u8]) -> Option<Resource> {
        self.locate(&[b"/", module, b"/", path])
    }

    /// The parts of the file that decide a resource's content. A compressed one may refer to the image's strings.
    pub fn parts_of(&self, resource: Resource) -> impl Iterator<Item = Range<usize>> {
        let parts = [Some(resource.bytes), resource.is_compressed.then_some(self.strings)];
        parts.into_iter().flatten().map(|part| {
            let start = part.as_ptr().addr() - self.file.as_ptr().addr();
            start..start + part.len()
        })
    }

    /// The module that has classes or resources in a package, given by internal name.
    #[cfg(any(test, feature = "fuzz"))]
    pub fn module_of_package(&self, package: &[u8]) -> Option<Bytes> {
        let dotted: SmallVec<[u8; 64]> = package.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        // Pairs of words: whether the module has only subpackages of this one, and the module's name.
        let (words, _) = self.locate(&[b"/packages/", &dotted])?.bytes.as_chunks();
        let [_, module] = words.as_chunks().0.iter().find(|[is_empty, _]| *is_empty == [0; 4])?;
        self.string(u32::from_ne_bytes(*module) as usize)
    }

    /// The names of the modules, in no particular order.
    pub fn modules(&self) -> impl Iterator<Item = Bytes> {
        let resources = (0..self.offsets.len()).filter_map(|index| self.resource(index));
        resources.filter(|it| it.stem == b"module-info" && it.directory.is_empty()).map(|descriptor| descriptor.module)
    }

    /// Every class file but the module descriptors, in no particular order.
    #[cfg(test)]
    pub fn classes(&self) -> impl Iterator<Item = Resource> {
        (0..self.offsets.len()).filter_map(|index| self.resource(index)).filter(|resource| {
            resource.extension == b"class" && resource.stem != b"module-info" && !resource.is_compressed
        })
    }

    /// Looks up the name that `parts` spell.
    fn locate(&self, parts: &[&[u8]]) -> Option<Resource> {
        let mut name = SmallVec::<[u8; 192]>::new();
        parts.iter().for_each(|part| name.extend_from_slice(part));
        let bucket = |seed: u32| {
            let hash = name.iter().fold(seed, |hash, &byte| hash.wrapping_mul(FNV_PRIME) ^ u32::from(byte));
            (hash & 0x7fff_ffff) as usize % self.redirects.len()
        };
        let index = match i32::from_ne_bytes(self.redirects[bucket(FNV_PRIME)]) {
            0 => return None,
            seed @ 1.. => bucket(seed.cast_unsigned()),
            complement => !complement as usize,
        };
        // A name that is not in the image lands on some other resource.
        self.resource(index).filter(|resource| resource.is_named(&name))
    }

    /// A location is a run of attributes, each a byte of kind and length followed by a big-endian value.
    fn resource(&self, index: usize) -> Option<Resource> {
        let mut reader = Reader::at(self.locations, u32::from_ne_bytes(*self.offsets.get(index)?) as usize);
        let mut values = [0; 7];
        while let header @ 8.. = usize::from(reader.u8()?) {
            let value = reader.take((header & 7) + 1)?.iter().fold(0, |value, &byte| value << 8 | usize::from(byte));
            *values.get_mut((header >> 3) - 1)? = value;
        }
        let [module, directory, stem, extension, offset, compressed_size, size] = values;
        let is_compressed = compressed_size != 0;
        Some(Resource {
            module: self.string(module)?,
            directory: self.string(directory)?,
            stem: self.string(stem)?,
            extension: self.string(extension)?,
            bytes: self.contents.get(offset..)?.get(..if is_compressed { compressed_size } else { size })?,
            is_compressed,
        })
    }

    fn string(&self, offset: usize) -> Option<Bytes> {
        self.strings.get(offset..)?.split(|&byte| byte == 0).next()
    }
}

impl Resource {
    fn is_named(&self, name: &[u8]) -> bool {
        let slash: &[u8] = if self.directory.is_empty() { b"" } else { b"/" };
        let dot: &[u8] = if self.extension.is_empty() { b"" } else { b"." };
        let parts = [b"/", self.module, b"/", self.directory, slash, self.stem, dot, self.extension];
        parts.into_iter().try_fold(name, <[u8]>::strip_prefix).is_some_and(<[u8]>::is_empty)
    }
}
