//! Whether the files in a folder were made from this JDK.
//!
//! Entries name the JDK's classes without hashing them, so the JDK itself must be known to be the same. The times of its
//! file show that at no cost, but an image's layers and a CI server's archives change them, and hashing the whole file
//! would take longer than a start. So a folder has a *witness*: which chunks of the file any entry rests on, and a hash of
//! those. It is compared only if the times differ.
//!
//! A writer extends the witness before it publishes an entry. A witness that is missing or wrong is replaced by one of a
//! new *generation*, which is a random number that all checksums cover. That voids every older file.

use std::fs::{File, Metadata};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use xxhash_rust::xxh3::xxh3_64;

use super::key;

const CHUNK_SIZE: usize = 2 << 10;
const CHUNKS_IN_WORD: usize = u64::BITS as usize;

/// The file that holds the JDK's classes.
pub(super) struct Jdk {
    path: PathBuf,
    size: usize,
    stamp: u64,
    /// A bit for each chunk that this run has read.
    read: Box<[AtomicU64]>,
}

/// The change time, unlike the modification time, cannot be set back after the file is replaced.
fn stamp_of(file: &Metadata) -> u64 {
    key((file.len(), file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()))
}

impl Jdk {
    pub fn at(path: &Path) -> Option<Jdk> {
        let file = path.metadata().ok()?;
        let size = file.len() as usize;
        let read = (0..size.div_ceil(CHUNK_SIZE * CHUNKS_IN_WORD)).map(|_| AtomicU64::new(0)).collect();
        Some(Jdk { path: path.into(), size, stamp: stamp_of(&file), read })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn note_read(&self, bytes: Range<usize>) {
        for chunk in bytes.start / CHUNK_SIZE..bytes.end.min(self.size).div_ceil(CHUNK_SIZE) {
            self.read[chunk / CHUNKS_IN_WORD].fetch_or(1 << (chunk % CHUNKS_IN_WORD), Relaxed);
        }
    }

    /// The sum of the hashes of some chunks, so that more can be added later. `None` if the file has changed since this
    /// run began.
    fn hash(&self, chunks: &[u64]) -> Option<u64> {
        let file = File::open(&self.path).ok()?;
        let mut buffer = vec![0; CHUNK_SIZE * CHUNKS_IN_WORD];
        let mut sum = 0u64;
        for (index, mut word) in chunks.iter().copied().enumerate() {
            while word != 0 {
                let skipped = word.trailing_zeros();
                let count = (word >> skipped).trailing_ones();
                word &= u64::MAX.checked_shl(skipped + count).unwrap_or(0);

                let first = index * CHUNKS_IN_WORD + skipped as usize;
                let start = first * CHUNK_SIZE;
                let run = &mut buffer[..(count as usize * CHUNK_SIZE).min(self.size.checked_sub(start)?)];
                file.read_exact_at(run, start as u64).ok()?;
                for (number, chunk) in (first as u64..).zip(run.chunks(CHUNK_SIZE)) {
                    let placed = [xxh3_64(chunk), number].map(u64::to_le_bytes);
                    sum = sum.wrapping_add(xxh3_64(placed.as_flattened()));
                }
            }
        }
        (stamp_of(&file.metadata().ok()?) == self.stamp).then_some(sum)
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct Witness {
    pub generation: u64,
    /// That of the file that was last found to agree.
    stamp: u64,
    hash: u64,
    /// A bit for each chunk that the hash covers.
    chunks: Vec<u64>,
}

impl Witness {
    /// One of a new generation, which covers nothing.
    pub fn new(jdk: &Jdk) -> Witness {
        let generation = RandomState::new().hash_one(jdk.stamp);
        Witness { generation, stamp: jdk.stamp, hash: 0, chunks: vec![0; jdk.read.len()] }
    }

    pub fn decode(bytes: &[u8]) -> Option<Witness> {
        let mut words = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes);
        Some(Witness { generation: words.next()?, stamp: words.next()?, hash: words.next()?, chunks: words.collect() })
    }

    pub fn encode(&self) -> Vec<u8> {
        [self.generation, self.stamp, self.hash]
            .iter()
            .chain(&self.chunks)
            .flat_map(|word| word.to_le_bytes())
            .collect()
    }

    pub fn has_stamp_of(&self, jdk: &Jdk) -> bool {
        self.stamp == jdk.stamp
    }

    pub fn agrees_with(&self, jdk: &Jdk) -> bool {
        self.chunks.len() == jdk.read.len() && (self.has_stamp_of(jdk) || jdk.hash(&self.chunks) == Some(self.hash))
    }

    /// Makes a witness that agrees with the JDK cover what this run has read of it, and what the `others` cover, from
    /// whose folders the run may have taken entries. `None` if the JDK has changed since this run began.
    pub fn extended(&self, jdk: &Jdk, others: &[&Witness]) -> Option<Witness> {
        let needed =
            |index: usize| others.iter().fold(jdk.read[index].load(Relaxed), |word, it| word | it.chunks[index]);
        let added: Vec<u64> = self.chunks.iter().enumerate().map(|(index, covered)| needed(index) & !covered).collect();
        Some(Witness {
            generation: self.generation,
            stamp: jdk.stamp,
            hash: self.hash.wrapping_add(jdk.hash(&added)?),
            chunks: self.chunks.iter().zip(added).map(|(covered, added)| covered | added).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};
    use std::time::{Duration, SystemTime};

    use super::{Jdk, Witness};

    const SIZE: usize = 300_001;

    #[test]
    fn only_the_chunks_that_were_read_count() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("modules");
        let install = |changed: usize| {
            let bytes = Vec::from_iter((0..SIZE).map(|at| (at % 251) as u8 ^ u8::from(at == changed)));
            fs::write(&path, bytes).unwrap();
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(changed as u64);
            File::open(&path).unwrap().set_modified(time).unwrap();
            Jdk::at(&path).unwrap()
        };
        let first = install(SIZE);
        first.note_read(100..5000);
        let witness = Witness::new(&first).extended(&first, &[]).unwrap();

        let second = install(SIZE + 1);
        assert!(!witness.has_stamp_of(&second) && witness.agrees_with(&second));
        assert!(witness.extended(&first, &[]).is_none());
        second.note_read(131_072..SIZE);
        let wider = Witness::new(&second).extended(&second, &[&witness]).unwrap();
        assert_eq!(wider.hash, witness.extended(&second, &[]).unwrap().hash);

        let wider = Witness::decode(&wider.encode()).unwrap();
        for (changed, agrees) in [(100, false), (4999, false), (70_000, true), (262_143, false), (SIZE - 1, false)] {
            assert_eq!(wider.agrees_with(&install(changed)), agrees, "at {changed}");
        }
    }
}
