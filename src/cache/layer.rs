//! A folder whose files were made from this JDK, and a writer's turn at one.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;

use memmap2::{Mmap, MmapOptions};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::folder::{self, Folder, Lock};
use super::table::Table;
use super::witness::{Jdk, Witness};
use super::{CACHE, Cache, Scope, file_name, note};

const WITNESS: &str = "witness";

pub(super) struct Layer {
    folder: Folder,
    witness: Witness,
}

fn read_witness(folder: &Folder, boot_key: u64) -> Option<Witness> {
    let name = file_name(boot_key, WITNESS);
    Witness::decode(&folder.read(&name, seed(0, &name))?)
}

/// What the checksums of a file start from. They fail if the file is renamed, or is of another generation.
fn seed(generation: u64, name: &str) -> u64 {
    xxh3_64_with_seed(name.as_bytes(), generation)
}

impl Layer {
    /// `None` if the folder is missing, cannot be trusted, or has nothing for this JDK.
    pub fn open(folder: Folder, jdk: &Jdk, boot_key: u64) -> Option<Layer> {
        let path = folder.path().display();
        if let Err(cause) = folder.check() {
            if cause.kind() != io::ErrorKind::NotFound {
                note(format!("{path} is not used: {cause}"));
            }
            return None;
        }
        let Some(witness) = read_witness(&folder, boot_key) else {
            note(format!("{path} had nothing for this build of rjvm, this JDK and these options"));
            return None;
        };
        if !witness.agrees_with(jdk) {
            note(format!("{path} had nothing to use, because the JDK's classes have changed"));
            return None;
        }
        Some(Layer { folder, witness })
    }

    pub fn seed(&self, name: &str) -> u64 {
        seed(self.witness.generation, name)
    }

    pub fn blob(&self, name: &str) -> Option<Vec<u8>> {
        self.folder.read(name, self.seed(name))
    }

    pub fn file(&self, name: &str) -> Option<File> {
        self.folder.open(name).map(|(file, _)| file)
    }

    /// The whole file, of which nothing is checked, and what tells it from a file that may replace it.
    pub fn map(&self, name: &str) -> Option<(Mmap, (u64, u64))> {
        let (file, metadata) = self.folder.open(name)?;
        // SAFETY: only this user or root can write to the file, and the cache's files are never changed in place.
        let mapping = unsafe { MmapOptions::new().len(metadata.len() as usize).map(&file) }.ok()?;
        Some((mapping, (metadata.dev(), metadata.ino())))
    }

    pub fn table(&self, name: &str) -> Option<Table> {
        let (mapping, identity) = self.map(name)?;
        let table = Table::new(mapping, self.seed(name), identity);
        if table.is_none() {
            self.folder.note_damaged(name);
        }
        table
    }
}

impl Cache {
    /// The layer of the folder that this run would write to, if that had files when the run began.
    pub(super) fn writable_layer(&self) -> Option<&Layer> {
        let path = self.writable.as_ref()?.path();
        self.layers.iter().find(|layer| layer.folder.path() == path)
    }
}

/// The sole right to write to the cache's folder, whose witness covers all that this run has read so far. So whatever is
/// to be written must be gathered before the session begins.
pub(super) struct Session {
    cache: &'static Cache,
    /// The folder as it is now, which may hold more than when this run began.
    pub layer: Layer,
    _lock: Lock,
}

impl Session {
    pub fn begin() -> Option<Session> {
        let cache = CACHE.get().filter(|_| super::can_store(Scope::Jdk))?;
        let folder = cache.writable.as_ref()?;
        let lock = folder.lock()?;
        let known = Vec::from_iter(cache.layers.iter().map(|layer| &layer.witness));
        let found = read_witness(folder, cache.boot_key);
        let sound = found.clone().filter(|found| known.contains(&found) || found.agrees_with(&cache.jdk));
        let witness = sound.unwrap_or_else(|| Witness::new(&cache.jdk)).extended(&cache.jdk, &known)?;

        let is_changed = found.as_ref() != Some(&witness);
        let session = Session { cache, layer: Layer { folder: folder.clone(), witness }, _lock: lock };
        if is_changed {
            let (name, bytes) = (file_name(cache.boot_key, WITNESS), session.layer.witness.encode());
            session.write(&name, folder::blob(&bytes, seed(0, &name))).then_some(())?;
        }
        Some(session)
    }

    /// Records the present times of the JDK's file if they have changed, which spares later runs the comparison.
    pub fn renew_witness(cache: &Cache) {
        if cache.writable_layer().is_some_and(|layer| !layer.witness.has_stamp_of(&cache.jdk)) {
            Session::begin();
        }
    }

    /// Replaces a file, and tells whether that succeeded.
    pub fn write(&self, name: &str, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> bool {
        let folder = &self.layer.folder;
        let outcome = folder.write(name, contents, self.cache.limit(), &file_name(self.cache.boot_key, ""));
        if let Err(cause) = &outcome {
            let text = format!("{} could not be written: {cause}", folder.path().join(name).display());
            if self.cache.options.is_filling {
                // A closed standard error leaves nobody to tell.
                let _ = writeln!(io::stderr(), "rjvm: warning: {text}");
            }
            note(text);
        }
        outcome.is_ok()
    }

    pub fn write_blob(&self, name: &str, bytes: &[u8]) {
        self.write(name, folder::blob(bytes, self.layer.seed(name)));
    }
}
