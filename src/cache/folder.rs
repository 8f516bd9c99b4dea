//! A cache folder: trusted only if no other user can write to it, and bounded in size.
//!
//! A blob's file is its payload and then a checksum. Every file is written under another name and renamed, and never
//! flushed to the disk: checksums catch what a crash leaves. So readers take no lock, and only writers take turns.

use std::ffi::CString;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions, TryLockError};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};
use std::{env, process};

use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use super::note;

/// Where the shared folder is, unless `RJVM_SHARED_CACHE` names another.
const SHARED_PATH: &str = "/var/cache/rjvm";
const CHECKSUM_SIZE: usize = size_of::<u64>();
/// No file is larger than this, whatever the limit on the folder.
const LARGEST_FILE: u64 = 128 << 20;
/// Bounds the time that a process spends on looking through the folder when it adds a file.
const MOST_FILES: usize = 512;
/// How long a writer waits for another that makes no progress, such as one that has been stopped.
const PATIENCE: Duration = Duration::from_secs(2);
const BLOCK_SIZE: u64 = 4096;
const ROOT: u32 = 0;
const WRITABLE_BY_GROUP: u32 = 0o020;
const WRITABLE_BY_ALL: u32 = 0o002;

#[derive(Clone)]
pub struct Folder {
    path: PathBuf,
    /// Whether what is written to it is for all users to read.
    is_public: bool,
    /// How many files it holds and their size, as far as this process has seen and added to it.
    usage: Arc<Mutex<Option<(usize, u64)>>>,
}

/// A writer's turn. It ends with the process, however that ends.
pub(super) struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing the file would not do, since a child that another thread has just forked has it open too.
        let _ = self.0.unlock();
    }
}

/// Fails rather than write more than there is room for.
struct Bounded {
    file: File,
    room: u64,
}

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.room = self.room.checked_sub(bytes.len() as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The largest file that may be written. Writing past `ulimit -f` would raise a signal that ends the process.
fn largest_file() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur.min(LARGEST_FILE)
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

fn refusal(reason: &str) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, reason)
}

/// Fails unless only this user or root can have written it. The cache holds machine code.
fn check_trust(file: &Metadata) -> io::Result<()> {
    if !is_own(file) && file.uid() != ROOT {
        Err(refusal("it belongs to another user"))
    } else if file.mode() & (WRITABLE_BY_GROUP | WRITABLE_BY_ALL) != 0 {
        Err(refusal("other users can write to it"))
    } else {
        Ok(())
    }
}

fn checksum(payload: &[u8], seed: u64) -> [u8; CHECKSUM_SIZE] {
    (xxh3_64(payload) ^ seed).to_le_bytes()
}

/// Writes what [`Folder::read`] gives back as `payload`.
pub(super) fn blob(payload: &[u8], seed: u64) -> impl FnOnce(&mut dyn Write) -> io::Result<()> {
    move |file| file.write_all(payload).and_then(|()| file.write_all(&checksum(payload, seed)))
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

/// Puts the draft in the file's place, so that the name always stands for one of the two.
fn publish(draft: &Path, path: &Path) -> io::Result<()> {
    let (from, to, here) = (c_path(draft)?, c_path(path)?, libc::AT_FDCWD);
    // Renaming over a file makes ext4 write the new one out first, and exchanging the two does not.
    // SAFETY: both names end in a zero.
    match unsafe { libc::syscall(libc::SYS_renameat2, here, from.as_ptr(), here, to.as_ptr(), libc::RENAME_EXCHANGE) } {
        0 => fs::remove_file(draft),
        _ => fs::rename(draft, path),
    }
}

fn absolute_path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// Whether it is a name that this module gives: a key, a dot, and more. Other files are left alone.
fn is_cache_name(name: &str) -> bool {
    name.split_once('.').is_some_and(|(key, _)| key.len() == 16 && u64::from_str_radix(key, 16).is_ok())
}

impl Folder {
    /// `rjvm` in the cache folder of the XDG Base Directory Specification, which ignores relative paths.
    pub fn of_user() -> Option<Folder> {
        let base = absolute_path_in("XDG_CACHE_HOME").or_else(|| Some(absolute_path_in("HOME")?.join(".cache")))?;
        Some(Folder { path: base.join("rjvm"), is_public: false, usage: Arc::default() })
    }

    /// The folder that every user reads beneath their own.
    pub fn shared() -> Folder {
        let named = env::var_os("RJVM_SHARED_CACHE").and_then(|path| std::path::absolute(path).ok());
        Folder { path: named.unwrap_or_else(|| SHARED_PATH.into()), is_public: true, usage: Arc::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fails if it is missing, or may not be read from.
    pub fn check(&self) -> io::Result<()> {
        let folder = self.path.metadata()?;
        if folder.is_dir() { check_trust(&folder) } else { Err(io::ErrorKind::NotADirectory.into()) }
    }

    /// A file that can be trusted.
    pub(super) fn open(&self, name: &str) -> Option<(File, Metadata)> {
        let path = self.path.join(name);
        let open = || {
            // Opening a named pipe would otherwise wait for a writer.
            let file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOFOLLOW).open(&path)?;
            let metadata = file.metadata()?;
            if !metadata.is_file() || metadata.len() > LARGEST_FILE {
                return Err(refusal("it is not a file of the cache"));
            }
            check_trust(&metadata).map(|()| (file, metadata))
        };
        match open() {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            opened => opened.inspect_err(|cause| note(format!("{} is not used: {cause}", path.display()))).ok(),
        }
    }

    pub(super) fn note_damaged(&self, name: &str) {
        note(format!("{} is not used: it is damaged or out of date", self.path.join(name).display()));
    }

    /// The payload of a [`blob`].
    pub(super) fn read(&self, name: &str, seed: u64) -> Option<Vec<u8>> {
        let (mut file, metadata) = self.open(name)?;
        let mut bytes = vec![0; metadata.len() as usize];
        file.read_exact(&mut bytes).ok()?;
        let stored = bytes.split_off(bytes.len().saturating_sub(CHECKSUM_SIZE));
        if stored != checksum(&bytes, seed) {
            self.note_damaged(name);
            return None;
        }
        Some(bytes)
    }

    /// Makes the folder if it is missing. Fails if it may not be written to.
    pub fn prepare(&self) -> io::Result<()> {
        if !self.path.exists() {
            // Under `sudo` the variables may name another user's home, where a folder of root's would lock that user out.
            let nearest = self.path.ancestors().find_map(|folder| folder.metadata().ok());
            let is_allowed = |folder: Metadata| is_own(&folder) || folder.mode() & WRITABLE_BY_ALL != 0;
            if !self.is_public && !nearest.is_some_and(is_allowed) {
                return Err(refusal("it would lie in another user's folder"));
            }
            let missing = Vec::from_iter(self.path.ancestors().take_while(|folder| !folder.exists()));
            DirBuilder::new().recursive(true).mode(0o700).create(&self.path)?;
            for folder in missing.into_iter().filter(|_| self.is_public) {
                fs::set_permissions(folder, Permissions::from_mode(0o755))?;
            }
        }
        self.check()?;
        let (folder, path) = (self.path.metadata()?, c_path(&self.path)?);
        if !is_own(&folder) {
            return Err(refusal("it belongs to another user"));
        }
        if folder.permissions().readonly() {
            return Err(refusal("it is read-only"));
        }
        // Only the kernel knows whether the file system is read-only.
        // SAFETY: the name ends in a zero.
        if unsafe { libc::access(path.as_ptr(), libc::W_OK) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }

    /// Waits for the turn to write. `None` if another process keeps it without writing.
    pub(super) fn lock(&self) -> Option<Lock> {
        /// When the folder had last changed as this process gave up. It does not wait again for the same writer.
        static STALLED: Mutex<Option<SystemTime>> = Mutex::new(None);
        let folder = File::open(&self.path).ok()?;
        let (mut last_change, mut since) = (None, Instant::now());
        // A file system without locks gives another error. Writers then do not wait, and the last one wins.
        while let Err(TryLockError::WouldBlock) = folder.try_lock() {
            let change = folder.metadata().and_then(|folder| folder.modified()).ok();
            if change != last_change {
                (last_change, since) = (change, Instant::now());
            }
            if since.elapsed() > PATIENCE || *STALLED.lock() == change {
                *STALLED.lock() = change;
                note(format!("{} was not written to: another process has it locked", self.path.display()));
                return None;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Some(Lock(folder))
    }

    /// Adds a file, and keeps the folder within `limit`. The files whose names start with `favoured` are the last to be
    /// removed. The caller has the [lock](Folder::lock).
    pub(super) fn write(
        &self,
        name: &str,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
        limit: u64,
        favoured: &str,
    ) -> io::Result<()> {
        let (path, draft) = (self.path.join(name), self.path.join(format!("{name}.{}", process::id())));
        // A killed process with the same number may have left one.
        let _ = fs::remove_file(&draft);
        let file = File::options().write(true).create_new(true).mode(0o600).open(&draft)?;
        let mut file = BufWriter::with_capacity(64 << 10, Bounded { file, room: limit.min(largest_file()) });
        let write = || {
            contents(&mut file)?;
            file.flush()?;
            if self.is_public {
                file.get_ref().file.set_permissions(Permissions::from_mode(0o644))?;
            }
            publish(&draft, &path)?;
            file.get_mut().file.stream_position()
        };
        let size = write().inspect_err(|_| _ = fs::remove_file(&draft))?;
        self.account_for(size, limit, favoured);
        Ok(())
    }

    /// Removes the files that have gone unused the longest, if a new one of this size has overfilled the folder.
    fn account_for(&self, size: u64, limit: u64, favoured: &str) {
        let mut usage = self.usage.lock();
        *usage = usage.map(|(files, bytes)| (files + 1, bytes + size.next_multiple_of(BLOCK_SIZE)));
        if usage.is_some_and(|(files, bytes)| files <= MOST_FILES && bytes <= limit) {
            return;
        }
        let mut entries = self.entries().unwrap_or_default();
        // The time of the last read moves only once a day, which says little about a file that every run reads.
        let is_favoured =
            |entry: &Entry| entry.path.file_name().is_some_and(|it| it.as_bytes().starts_with(favoured.as_bytes()));
        entries.sort_by_cached_key(|entry| std::cmp::Reverse((is_favoured(entry), entry.used)));
        let most_files = if entries.len() > MOST_FILES { MOST_FILES / 4 * 3 } else { MOST_FILES };
        let (mut files, mut bytes) = (0, 0);
        for entry in entries {
            if files < most_files && bytes + entry.size <= limit {
                (files, bytes) = (files + 1, bytes + entry.size);
            } else {
                let _ = fs::remove_file(entry.path);
            }
        }
        *usage = Some((files, bytes));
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
            Some(Entry { path: entry.path(), size: file.len().next_multiple_of(BLOCK_SIZE), used })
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
    const SEED: u64 = 7;
    const NAMES: [&str; 4] = ["000000000000000a.x", "000000000000000b.x", "000000000000000c.x", "000000000000000d.x"];

    fn scratch() -> (tempfile::TempDir, Folder) {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder { path: scratch.path().join("missing/rjvm"), is_public: false, usage: Default::default() };
        folder.prepare().unwrap();
        (scratch, folder)
    }

    fn write(folder: &Folder, name: &str, payload: &[u8]) {
        let _ = folder.write(name, super::blob(payload, SEED), LIMIT, "000000000000000f.");
    }

    #[test]
    fn every_cut_flipped_bit_and_change_of_seed_is_noticed() {
        let (_scratch, folder) = scratch();
        write(&folder, NAMES[0], b"payload");
        assert_eq!(folder.read(NAMES[0], SEED).unwrap(), b"payload");
        let path = folder.path.join(NAMES[0]);
        assert_eq!(folder.read(NAMES[0], SEED + 1), None);

        let whole = fs::read(&path).unwrap();
        let cut = (0..whole.len()).map(|length| whole[..length].to_vec());
        let flipped = (0..whole.len() * 8).map(|bit| {
            let mut bytes = whole.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            bytes
        });
        for damaged in cut.chain(flipped) {
            fs::write(&path, damaged).unwrap();
            assert_eq!(folder.read(NAMES[0], SEED), None);
        }
    }

    #[test]
    fn what_others_can_write_is_not_used() {
        let (_scratch, folder) = scratch();
        write(&folder, NAMES[0], b"payload");
        let is_used = || folder.check().is_ok() && folder.read(NAMES[0], SEED).is_some();
        for (path, private) in [(folder.path.join(NAMES[0]), 0o600), (folder.path.clone(), 0o700)] {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, private);
            for (others, is_trusted) in [(0o020, false), (0o002, false), (0o055, true), (0, true)] {
                fs::set_permissions(&path, Permissions::from_mode(private | others)).unwrap();
                assert_eq!(is_used(), is_trusted);
            }
        }
    }

    #[test]
    fn the_longest_unused_file_makes_room() {
        let (_scratch, folder) = scratch();
        for (name, age) in NAMES.into_iter().zip([10, 30, 20]) {
            write(&folder, name, b"payload");
            let time = SystemTime::now() - Duration::from_secs(age);
            let times = FileTimes::new().set_accessed(time).set_modified(time);
            File::open(folder.path.join(name)).unwrap().set_times(times).unwrap();
        }
        fs::write(folder.path.join("notes.txt"), [0; 2 * LIMIT as usize]).unwrap();
        write(&folder, NAMES[3], b"payload");
        write(&folder, NAMES[1], &[0; LIMIT as usize]);
        assert_eq!(NAMES.map(|name| folder.path.join(name).exists()), [true, false, true, true]);
        assert!(folder.path.join("notes.txt").exists());
    }
}
