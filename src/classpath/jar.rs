//! Finds the class files in a jar.
//!
//! Like the JDK's own readers, it believes only the records of the central directory. It ignores their count, their
//! time stamps and their checksums, which tools get wrong.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use flate2::read::DeflateDecoder;
use hashbrown::HashTable;
use rawzip::{CompressionMethod, FileReader, ZipArchive, ZipArchiveEntryWayfinder};
use xxhash_rust::xxh3::xxh3_64;

use super::Problem;

pub(super) struct Jar {
    archive: ZipArchive<FileReader>,
    /// The names of all members, one after another. JDK 8's `rt.jar` has 20,000, and is opened at every start.
    names: Vec<u8>,
    members: HashTable<Member>,
}

struct Member {
    /// A range of [`Jar::names`].
    name: Range<usize>,
    place: ZipArchiveEntryWayfinder,
    compression: CompressionMethod,
}

/// The data of a member, and the size that the jar declares for it.
pub(super) type Contents<'a> = (Box<dyn Read + 'a>, u64);

/// Where a jar has its central directory, which holds a checksum of every member. `None` if the file is no jar.
pub fn central_directory(path: &Path) -> Option<Range<usize>> {
    let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
    let archive = ZipArchive::from_file(File::open(path).ok()?, &mut buffer).ok()?;
    Some(archive.directory_offset() as usize..archive.end_offset() as usize)
}

impl Jar {
    pub fn open(file: File) -> Result<Jar, Problem> {
        let mut buffer = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
        let archive = ZipArchive::from_file(file, &mut buffer)?;
        let mut names = Vec::new();
        let mut members = HashTable::with_capacity(archive.entries_hint().min(u16::MAX.into()) as usize);
        let mut records = archive.entries(&mut buffer);
        while let Some(record) = records.next_entry()? {
            let path = record.file_path();
            let name = path.as_bytes();
            if !name.ends_with(b".class") {
                continue;
            }
            let start = names.len();
            names.extend_from_slice(name);
            let member = Member {
                name: start..names.len(),
                place: record.wayfinder(),
                compression: record.compression_method(),
            };
            // Of members with one name, the last counts.
            let name_of = |member: &Member| &names[member.name.clone()];
            members.entry(xxh3_64(name), |it| name_of(it) == name, |it| xxh3_64(name_of(it))).insert(member);
        }
        Ok(Jar { archive, names, members })
    }

    pub fn contents(&self, file_name: &str) -> Result<Option<Contents<'_>>, Problem> {
        let name = file_name.as_bytes();
        let Some(member) = self.members.find(xxh3_64(name), |it| self.names[it.name.clone()] == *name) else {
            return Ok(None);
        };
        let stored = self.archive.get_entry(member.place)?.reader();
        let data: Box<dyn Read> = match member.compression {
            CompressionMethod::STORE => Box::new(stored),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(stored)),
            _ => return Err(Problem::UnknownCompression(file_name.to_owned())),
        };
        Ok(Some((data, member.place.uncompressed_size_hint())))
    }
}
