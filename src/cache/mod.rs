//! What is kept from one run for the next: named blobs, small [`Item`]s, and the compiler's [`records`].
//!
//! This module must not know the VM, nor what an entry means. It promises only that a lookup gives either nothing, or
//! exactly the bytes that a process of this user or of root has stored under the same name, with the same build of rjvm,
//! JDK and options. Nothing here reports an error: a cache that cannot be used is one that is always empty, and
//! [`notes`] say why.
//!
//! | Module | Job |
//! | --- | --- |
//! | `folder` | Which folders and files can be trusted, and replacing a file safely |
//! | `witness` | Whether a folder's files were made from this JDK |
//! | `layer` | Reading from each usable folder, and writing to one of them |
//! | `table` | The format of a file of many entries |
//! | `merge` | Adding what this run has learnt to what such a file holds by now |
//! | `programs` | The files of this program, and of others that have the same classes |
//! | `index` | Which programs' files have an entry |

mod build_id;
mod digest;
pub mod events;
mod folder;
mod index;
mod items;
mod layer;
mod merge;
mod programs;
pub mod records;
mod table;
mod witness;

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

pub use digest::Digest;
pub use folder::Folder;
pub use items::{Item, close_program_items, release_pages, save_items};
use layer::{Layer, Session};
use parking_lot::Mutex;
pub use programs::name_main_class;
use witness::Jdk;
use xxhash_rust::xxh3::Xxh3Default;

use crate::events::{Cached, Counter};

/// The limit on the folder's size, unless an option gives another.
pub const DEFAULT_LIMIT: u64 = 256 << 20;

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// `-Xshare:off`.
    pub is_off: bool,
    /// `-XX:-ProgramCache`.
    pub is_off_for_programs: bool,
    /// `--cache-fill`.
    pub is_filling: bool,
    pub limit: Option<u64>,
}

impl Options {
    /// The folder that a run with these options writes to.
    pub fn writable_folder(self) -> Option<Folder> {
        if self.is_filling { Some(Folder::shared()) } else { Folder::of_user() }
    }
}

/// Which file an entry goes to. Runs share files only if they have the same build of rjvm, JDK and options that matter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// That of all programs.
    Jdk,
    /// That of the runs with the same class path, module path and main class. The paths are compared as text, so the
    /// classes that they lead to may have changed, and other programs may borrow from the file.
    Program,
}

struct Cache {
    options: Options,
    jdk: Jdk,
    /// The first part of the names of the files of [`Scope::Jdk`].
    boot_key: u64,
    program_key: Option<u64>,
    /// The folders that have files for this JDK, the user's first.
    layers: Vec<Layer>,
    writable: Option<Folder>,
    /// Tells how much memory the process may use.
    memory: fn() -> usize,
}

static CACHE: OnceLock<Cache> = OnceLock::new();
static NOTES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Turns the cache on. `jdk_classes` is the file that holds the JDK's classes, `vm_options` are those that could change
/// what is saved, `program` is whatever tells this program from others, if one is being run, and `memory` tells how much
/// the process may use.
pub fn open(
    options: Options,
    jdk_classes: &Path,
    vm_options: &[String],
    program: Option<impl Hash>,
    memory: fn() -> usize,
) {
    if options.is_off {
        return note(
            "it is off, because of -Xshare:off, a native agent or an option that replaces classes of the JDK".into(),
        );
    }
    let Some(build) = build_id::get() else { return note("it is off, because rjvm has no build ID".into()) };
    let Some(jdk) = Jdk::at(jdk_classes) else { return };
    let boot_key = key((build, jdk_classes, jdk.size(), vm_options));
    let program_key = program.filter(|_| !options.is_off_for_programs).map(|program| key((boot_key, program)));

    let writable = options.writable_folder();
    if writable.is_none() {
        note("nothing is written, because neither XDG_CACHE_HOME nor HOME is an absolute path".into());
    }
    let mut folders = Vec::from_iter(options.writable_folder());
    let shared = Folder::shared();
    if folders.iter().all(|folder| folder.path() != shared.path()) {
        folders.push(shared);
    }
    let layers = folders.into_iter().filter_map(|folder| Layer::open(folder, &jdk, boot_key)).collect();
    CACHE.get_or_init(|| Cache { options, jdk, boot_key, program_key, layers, writable, memory });
}

/// The hash that goes into a file's name. It is not collision-resistant, so whatever must identify content uses a
/// [`Digest`].
fn key(parts: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

fn file_name(key: u64, kind: &str) -> String {
    format!("{key:016x}.{kind}")
}

impl Cache {
    fn key_of(&self, scope: Scope) -> Option<u64> {
        if scope == Scope::Jdk { Some(self.boot_key) } else { self.program_key }
    }

    fn limit(&self) -> u64 {
        self.options.limit.unwrap_or(DEFAULT_LIMIT)
    }

    /// Whether this many new bytes justify writing a file of that size again.
    fn is_worth_writing(&self, new: usize, size: usize) -> bool {
        const WORTHWHILE_SHARE: usize = 50;
        new > if self.options.is_filling { 0 } else { size / WORTHWHILE_SHARE }
    }
}

/// Records why something was not used or not written.
fn note(text: String) {
    const MOST_NOTES: usize = 32;
    let mut notes = NOTES.lock();
    if notes.len() < MOST_NOTES && !notes.contains(&text) {
        notes.push(text);
    }
}

/// Why folders or files were not used or not written, as sentences for the user.
pub fn notes() -> Vec<String> {
    NOTES.lock().clone()
}

/// Declares that entries may rest on these bytes of the file that holds the JDK's classes. It must be called before such
/// an entry is stored.
pub fn rest_on_jdk(bytes: Range<usize>) {
    if let Some(cache) = CACHE.get() {
        cache.jdk.note_read(bytes);
    }
}

/// Whether the options allow entries of this scope.
pub fn is_on(scope: Scope) -> bool {
    CACHE.get().is_some_and(|cache| cache.key_of(scope).is_some())
}

/// Whether the purpose of this run is to fill the cache.
pub fn is_filling() -> bool {
    CACHE.get().is_some_and(|cache| cache.options.is_filling)
}

/// The blob that was last stored under `name`, a short word such as `itinerary`. If this program has none, it is that of
/// a [relative](programs).
pub fn load(scope: Scope, name: &'static str) -> Option<Vec<u8>> {
    let cache = CACHE.get()?;
    let key = cache.key_of(scope)?;
    let blob = match scope {
        Scope::Jdk => cache.layers.iter().find_map(|layer| layer.blob(&file_name(key, name))),
        Scope::Program => programs::family().find_map(|program| program.blob(name)),
    };
    count(blob.is_some(), Cached::File(name));
    blob
}

fn count(is_hit: bool, kind: Cached) {
    if is_hit { Counter::CacheHit(kind) } else { Counter::CacheMiss(kind) }.increment();
}

/// Whether [`store`] can be expected to keep anything, so that making an entry is worth its time.
pub fn can_store(scope: Scope) -> bool {
    static IS_WRITABLE: OnceLock<bool> = OnceLock::new();
    let Some(folder) = CACHE.get().filter(|_| is_on(scope)).and_then(|cache| cache.writable.as_ref()) else {
        return false;
    };
    let explain = |cause: &std::io::Error| note(format!("{} is not written to: {cause}", folder.path().display()));
    *IS_WRITABLE.get_or_init(|| folder.prepare().inspect_err(explain).is_ok())
}

/// The most bytes of one kind of entry that may wait in memory to be saved.
pub fn room_in_memory() -> usize {
    static ROOM: OnceLock<usize> = OnceLock::new();
    *ROOM.get_or_init(|| CACHE.get().map_or(0, |cache| ((cache.memory)() / 16).min(32 << 20)))
}

/// Replaces a blob. This waits for no disk, and takes about as long as copying the bytes.
pub fn store(scope: Scope, name: &str, bytes: &[u8]) {
    if let Some(key) = CACHE.get().and_then(|cache| cache.key_of(scope))
        && let Some(session) = Session::begin()
    {
        session.write_blob(&file_name(key, name), bytes);
    }
}
