//! The cache folder: private to its user, bounded in size, and shared by processes without a lock.
//!
//! A file is its payload and then a checksum of that and of the file's name. It is written under another name and
//! renamed, and never synchronised: the checksum catches what a crash leaves.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::{env, process};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

const CHECKSUM_SIZE: usize = size_of::<u64>();
/// No file is larger than this, whatever the limit on the folder.
const LARGEST_FILE: u64 = 128 << 20;
/// Bounds the time that a process spends on looking through the folder when it adds a file.
const MOST_FILES: usize = 512;
const WRITABLE_BY_GROUP: u32 = 0o020;
const WRITABLE_BY_ALL: u32 = 0o002;

pub struct Folder {
    path: PathBuf,
}

pub struct Entry {
    pub path: PathBuf,
    /// The space that it takes on the disk.
    pub size: u64,
    /// When it was last written or, as far as the file system tells, read.
    used: (i64, i64),
}

fn is_own(file: &Metadata) -> bool {
    // SAFETY: `geteuid` has no precondition.
    file.uid() == unsafe { libc::geteuid() }
}

/// Whether only this user can have written it. The cache holds machine code.
fn is_private(file: &Metadata) -> bool {
    is_own(file) && file.mode() & (WRITABLE_BY_GROUP | WRITABLE_BY_ALL) == 0
}

fn checksum(name: &str, payload: &[u8]) -> [u8; CHECKSUM_SIZE] {
    xxh3_64_with_seed(payload, xxh3_64(name.as_bytes())).to_le_bytes()
}

/// Whether it is a name that this module gives: a key, a dot, and more. Other files are left alone.
fn is_cache_name(name: &str) -> bool {
    name.split_once('.').is_some_and(|(key, _)| key.len() == 16 && u64::from_str_radix(key, 16).is_ok())
}

impl Folder {
    /// `rjvm` in the cache folder of the XDG Base Directory Specification, which ignores relative paths.
    pub fn of_user() -> Option<Folder> {
        let absolute = |variable| env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
        let base = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?;
        Some(Folder { path: base.join("rjvm") })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it exists but is not used, because someone else could write to it.
    pub fn is_refused(&self) -> bool {
        self.path.metadata().is_ok_and(|folder| !folder.is_dir() || !is_private(&folder))
    }

    pub(super) fn read(&self, name: &str) -> Option<Vec<u8>> {
        // Opening a named pipe would otherwise wait for a writer.
        let flags = libc::O_NONBLOCK | libc::O_NOFOLLOW;
        let mut file = OpenOptions::new().read(true).custom_flags(flags).open(self.path.join(name)).ok()?;
        let is_sound = |file: &Metadata| file.is_file() && is_private(file) && file.len() <= LARGEST_FILE;
        let size = file.metadata().ok().filter(|file| is_sound(file) && !self.is_refused())?.len() as usize;
        let mut bytes = vec![0; size];
        file.read_exact(&mut bytes).ok()?;
        let stored = bytes.split_off(size.checked_sub(CHECKSUM_SIZE)?);
        (stored == checksum(name, &bytes)).then_some(bytes)
    }

    /// Makes the folder if it is missing, and tells whether it may be written to.
    pub(super) fn prepare(&self) -> bool {
        // Under `sudo` the variables may name another user's home, where a folder of root's would lock that user out.
        let nearest = self.path.ancestors().find_map(|folder| folder.metadata().ok());
        nearest.is_some_and(|folder| is_own(&folder) || folder.mode() & WRITABLE_BY_ALL != 0)
            && DirBuilder::new().recursive(true).mode(0o700).create(&self.path).is_ok()
            && self.path.metadata().is_ok_and(|folder| is_private(&folder) && !folder.permissions().readonly())
    }

    pub(super) fn write(&self, name: &str, payload: &[u8], limit: u64) {
        let size = (payload.len() + CHECKSUM_SIZE) as u64;
        if size > limit.min(LARGEST_FILE) || !self.prepare() {
            return;
        }
        let (path, draft) = (self.path.join(name), self.path.join(format!("{name}.{}", process::id())));
        let Ok(mut file) = File::options().write(true).create_new(true).mode(0o600).open(&draft) else {
            // A killed process with the same number left it, or one in another container is writing it.
            let _ = fs::remove_file(&draft);
            return;
        };
        let written = file.write_all(payload).and_then(|()| file.write_all(&checksum(name, payload)));
        let published = written.and_then(|()| {
            // Renaming over a file makes ext4 write the new one out first.
            let _ = fs::remove_file(&path);
            fs::rename(&draft, &path)
        });
        match published {
            Ok(()) => self.shrink_to(limit),
            Err(_) => _ = fs::remove_file(&draft),
        }
    }

    /// Removes the files that have gone unused the longest.
    fn shrink_to(&self, limit: u64) {
        let mut entries = self.entries().unwrap_or_default();
        entries.sort_unstable_by_key(|entry| std::cmp::Reverse(entry.used));
        let mut total = 0;
        for (rank, entry) in entries.into_iter().enumerate() {
            total += entry.size;
            if total > limit || rank >= MOST_FILES {
                let _ = fs::remove_file(entry.path);
            }
        }
    }

    /// The files of the cache, with the drafts that killed processes left. A missing folder has none.
    pub fn entries(&self) -> io::Result<Vec<Entry>> {
        let listing = match fs::read_dir(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing?,
        };
        let named = listing.flatten().filter(|entry| entry.file_name().to_str().is_some_and(is_cache_name));
        let entries = named.filter_map(|entry| {
            let file = entry.metadata().ok().filter(|file| !file.is_dir())?;
            let used = (file.atime(), file.atime_nsec()).max((file.mtime(), file.mtime_nsec()));
            Some(Entry { path: entry.path(), size: file.len().next_multiple_of(4096), used })
        });
        Ok(entries.collect())
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File, FileTimes, Permissions};
    use std::os::unix::fs::PermissionsExt;
    use std::time::{Duration, SystemTime};

    use super::Folder;

    const LIMIT: u64 = 3 * 4096;
    const NAMES: [&str; 4] = ["000000000000000a.x", "000000000000000b.x", "000000000000000c.x", "000000000000000d.x"];

    fn scratch() -> (tempfile::TempDir, Folder) {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder { path: scratch.path().join("missing/rjvm") };
        (scratch, folder)
    }

    #[test]
    fn every_cut_flipped_bit_and_change_of_name_is_noticed() {
        let (_scratch, folder) = scratch();
        folder.write(NAMES[0], b"payload", LIMIT);
        assert_eq!(folder.read(NAMES[0]).unwrap(), b"payload");
        let path = folder.path.join(NAMES[0]);
        fs::copy(&path, folder.path.join(NAMES[1])).unwrap();
        assert_eq!(folder.read(NAMES[1]), None);

        let whole = fs::read(&path).unwrap();
        let cut = (0..whole.len()).map(|length| whole[..length].to_vec());
        let flipped = (0..whole.len() * 8).map(|bit| {
            let mut bytes = whole.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            bytes
        });
        for damaged in cut.chain(flipped) {
            fs::write(&path, damaged).unwrap();
            assert_eq!(folder.read(NAMES[0]), None);
        }
    }

    #[test]
    fn what_others_can_write_is_not_used() {
        let (_scratch, folder) = scratch();
        folder.write(NAMES[0], b"payload", LIMIT);
        for (path, private) in [(folder.path.join(NAMES[0]), 0o600), (folder.path.clone(), 0o700)] {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, private);
            fs::set_permissions(&path, Permissions::from_mode(private | 0o020)).unwrap();
            assert_eq!(folder.read(NAMES[0]), None);
            fs::set_permissions(&path, Permissions::from_mode(private)).unwrap();
            assert!(folder.read(NAMES[0]).is_some());
        }
    }

    #[test]
    fn the_longest_unused_file_makes_room() {
        let (_scratch, folder) = scratch();
        for (name, age) in NAMES.into_iter().zip([10, 30, 20]) {
            folder.write(name, b"payload", LIMIT);
            let time = SystemTime::now() - Duration::from_secs(age);
            let times = FileTimes::new().set_accessed(time).set_modified(time);
            File::open(folder.path.join(name)).unwrap().set_times(times).unwrap();
        }
        fs::write(folder.path.join("notes.txt"), [0; 2 * LIMIT as usize]).unwrap();
        folder.write(NAMES[3], b"payload", LIMIT);
        folder.write(NAMES[1], &[0; LIMIT as usize], LIMIT);
        assert_eq!(NAMES.map(|name| folder.path.join(name).exists()), [true, false, true, true]);
        assert!(folder.path.join("notes.txt").exists());
    }
}
