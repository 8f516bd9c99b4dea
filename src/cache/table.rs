//! Many small entries in one file, of which a run reads only those that it needs.
//!
//! The file is a header, an open-addressed table of slots, and the entries. A slot has the first word of an entry's
//! digest, and its place. An entry is a checksum, the other words of its digest, and its bytes. The checksum covers the
//! digest, the bytes and the file's seed, so damage anywhere makes some entries miss and no entry wrong.

use std::fs::File;
use std::io::{self, Write};
use std::ops::{Deref, Range};
use std::os::unix::fs::FileExt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use memmap2::{Mmap, UncheckedAdvice};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Digest;

const HEADER_SIZE: usize = 16;
const SLOT_SIZE: usize = 16;
/// The checksum and two words of the digest.
const PREFIX_SIZE: usize = 24;
const LENGTH_BITS: u32 = 24;
/// The greatest age that a slot can hold.
pub(super) const OLDEST: u8 = 0x7f;
const IS_LISTED: u8 = 0x80;

#[derive(Clone, Copy)]
pub(super) struct Entry<'b> {
    pub digest: Digest,
    pub bytes: &'b [u8],
    /// How often in a row the file has been written by a run that had no use for it.
    pub age: u8,
    /// Whether the [index](super::index) leads other programs to it.
    pub is_listed: bool,
}

impl Entry<'_> {
    /// What it takes of a file, beside its slot.
    pub fn size(&self) -> usize {
        PREFIX_SIZE + self.bytes.len()
    }

    fn has_digest(&self, digest: Digest) -> bool {
        key_of(self.digest) == key_of(digest) && self.digest.0[1..] == digest.0[1..]
    }
}

/// The word by which an entry's slot is found. Zero marks an empty slot.
pub(super) fn key_of(digest: Digest) -> u64 {
    digest.0[0].max(1)
}

fn prefix(digest: Digest, bytes: &[u8], seed: u64) -> [[u8; 8]; 3] {
    let [_, second, third] = digest.0;
    let words = [key_of(digest), second, third].map(u64::to_le_bytes);
    // Seeding the hash of the bytes would cost more than the rest of it for all but the shortest entries.
    let checksum = xxh3_64(bytes) ^ xxh3_64_with_seed(words.as_flattened(), seed);
    [checksum.to_le_bytes(), words[1], words[2]]
}

#[derive(Clone, Copy)]
struct Header {
    slot_count: usize,
    is_first_edition: bool,
}

impl Header {
    fn encode(self, seed: u64) -> [u8; HEADER_SIZE] {
        (u128::from(seed) | (self.slot_count as u128) << 64 | u128::from(self.is_first_edition) << 96).to_le_bytes()
    }

    fn decode(bytes: [u8; HEADER_SIZE], seed: u64) -> Option<Header> {
        let words = u128::from_le_bytes(bytes);
        let header = Header { slot_count: (words >> 64) as u32 as usize, is_first_edition: words >> 96 != 0 };
        (words as u64 == seed && header.slot_count.is_power_of_two()).then_some(header)
    }

    fn entries_start(self) -> usize {
        HEADER_SIZE + self.slot_count * SLOT_SIZE
    }

    /// The number of the slot that has `key`, or else of the empty one that would take it, with what that holds.
    fn probe(self, key: u64, slot_at: impl Fn(usize) -> Option<Slot>) -> Option<(usize, Slot)> {
        /// Only a damaged table has longer runs of taken slots.
        const MOST_STEPS: usize = 1024;
        for step in 0..MOST_STEPS {
            let number = (key as usize).wrapping_add(step) & (self.slot_count - 1);
            let slot = slot_at(number)?;
            if slot.key == key || slot.key == 0 {
                return Some((number, slot));
            }
        }
        None
    }
}

#[derive(Clone, Copy, Default)]
struct Slot {
    key: u64,
    /// From the start of the entries.
    offset: u32,
    length: u32,
    /// The age, and [`IS_LISTED`].
    marks: u8,
}

impl Slot {
    fn encode(self) -> [u8; SLOT_SIZE] {
        let last = self.length | u32::from(self.marks) << LENGTH_BITS;
        (u128::from(self.key) | u128::from(self.offset) << 64 | u128::from(last) << 96).to_le_bytes()
    }

    fn decode(bytes: [u8; SLOT_SIZE]) -> Slot {
        let words = u128::from_le_bytes(bytes);
        let (offset, last) = ((words >> 64) as u32, (words >> 96) as u32);
        Slot { key: words as u64, offset, length: last % (1 << LENGTH_BITS), marks: (last >> LENGTH_BITS) as u8 }
    }

    fn place(self, header: Header) -> Range<usize> {
        let start = header.entries_start() + self.offset as usize;
        start..start + self.length as usize
    }

    /// `stored` is what lies at its place. `None` if that is damaged.
    fn entry(self, stored: &[u8], seed: u64) -> Option<Entry<'_>> {
        self.unchecked_entry(stored)
            .filter(|entry| stored.starts_with(prefix(entry.digest, entry.bytes, seed).as_flattened()))
    }

    fn unchecked_entry(self, stored: &[u8]) -> Option<Entry<'_>> {
        let (stored_prefix, bytes) = stored.split_at_checked(PREFIX_SIZE)?;
        let (words, _) = stored_prefix.as_chunks();
        let digest = Digest([self.key, u64::from_le_bytes(words[1]), u64::from_le_bytes(words[2])]);
        Some(Entry { digest, bytes, age: self.marks & OLDEST, is_listed: self.marks & IS_LISTED != 0 })
    }

    /// Its entry, if that is whole and has this very digest.
    fn entry_of(self, digest: Digest, stored: &[u8], seed: u64) -> Option<Entry<'_>> {
        self.entry(stored, seed).filter(|entry| entry.has_digest(digest))
    }
}

pub(super) struct Table<Bytes = Mmap> {
    bytes: Bytes,
    seed: u64,
    header: Header,
    /// The device and inode of its file.
    pub identity: (u64, u64),
    /// For each slot, whether this run has taken its entry.
    is_used: Box<[AtomicBool]>,
    used_size: AtomicUsize,
}

impl<Bytes: Deref<Target = [u8]>> Table<Bytes> {
    /// `None` if the header is damaged or is for another seed.
    pub fn new(bytes: Bytes, seed: u64, identity: (u64, u64)) -> Option<Self> {
        let header = Header::decode(*bytes.first_chunk()?, seed).filter(|it| it.entries_start() <= bytes.len())?;
        let is_used = (0..header.slot_count).map(|_| AtomicBool::new(false)).collect();
        Some(Table { bytes, seed, header, identity, is_used, used_size: AtomicUsize::new(0) })
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Whether the run that wrote it had found no such file.
    pub fn is_first_edition(&self) -> bool {
        self.header.is_first_edition
    }

    fn slot(&self, number: usize) -> Slot {
        Slot::decode(self.bytes[HEADER_SIZE..].as_chunks().0[number])
    }

    fn find(&self, digest: Digest) -> Option<(usize, Slot)> {
        self.header.probe(key_of(digest), |number| Some(self.slot(number))).filter(|(_, slot)| slot.key != 0)
    }

    /// Finds an entry, without counting that as a use.
    pub fn peek(&self, digest: Digest) -> Option<&[u8]> {
        let (_, slot) = self.find(digest)?;
        Some(slot.entry_of(digest, self.bytes.get(slot.place(self.header))?, self.seed)?.bytes)
    }

    pub fn get(&self, digest: Digest) -> Option<&[u8]> {
        let (number, slot) = self.find(digest)?;
        let stored = self.bytes.get(slot.place(self.header))?;
        if self.is_used[number].load(Relaxed) {
            // It was found to be whole before, and the file never changes.
            return slot.unchecked_entry(stored).filter(|entry| entry.has_digest(digest)).map(|entry| entry.bytes);
        }
        let entry = slot.entry_of(digest, stored, self.seed)?;
        if !self.is_used[number].swap(true, Relaxed) {
            self.used_size.fetch_add(stored.len(), Relaxed);
        }
        Some(entry.bytes)
    }

    /// Whether this run has taken the entry. `None` if the table has no slot for it. The entry itself is not read.
    pub fn is_used(&self, digest: Digest) -> Option<bool> {
        self.find(digest).map(|(number, _)| self.is_used[number].load(Relaxed))
    }

    /// The size of the entries that this run has taken.
    pub fn used_size(&self) -> usize {
        self.used_size.load(Relaxed)
    }

    /// The entries that are whole, in the order of the file: all, or only those that this run has taken.
    pub fn entries(&self, only_used: bool) -> impl Iterator<Item = Entry<'_>> {
        let wanted = (0..self.header.slot_count).filter(|&number| !only_used || self.is_used[number].load(Relaxed));
        let mut slots: Vec<Slot> = wanted.map(|number| self.slot(number)).filter(|slot| slot.key != 0).collect();
        slots.sort_unstable_by_key(|slot| slot.offset);
        slots.into_iter().filter_map(|slot| slot.entry(self.bytes.get(slot.place(self.header))?, self.seed))
    }
}

impl Table {
    /// Unmaps the pages that reading all the entries has brought in. Those that are needed again come back.
    pub fn release_pages(&self) {
        // SAFETY: the mapping is read-only and its file never changes, so it reads the same afterwards.
        let _ = unsafe { self.bytes.unchecked_advise(UncheckedAdvice::DontNeed) };
    }
}

/// Reads one entry of a table without mapping it, which would make the pages around the entry resident.
pub(super) fn read_entry(file: &File, seed: u64, digest: Digest) -> Option<Vec<u8>> {
    let sixteen_at = |offset: usize| {
        let mut bytes = [0; 16];
        file.read_exact_at(&mut bytes, offset as u64).ok().map(|()| bytes)
    };
    let header = Header::decode(sixteen_at(0)?, seed)?;
    let slot_at = |number| sixteen_at(HEADER_SIZE + number * SLOT_SIZE).map(Slot::decode);
    let (_, slot) = header.probe(key_of(digest), slot_at)?;
    let mut stored = vec![0; slot.length as usize];
    file.read_exact_at(&mut stored, slot.place(header).start as u64).ok()?;
    Some(slot.entry_of(digest, &stored, seed)?.bytes.to_vec())
}

/// Writes a table. Of entries with the same key, the first counts.
pub(super) fn write(entries: &[Entry<'_>], seed: u64, is_first_edition: bool, file: &mut dyn Write) -> io::Result<()> {
    let header = Header { slot_count: (entries.len() * 4 / 3 + 1).next_power_of_two(), is_first_edition };
    let mut slots = vec![Slot::default().encode(); header.slot_count];
    let (mut placed, mut offset) = (Vec::new(), 0);
    for entry in entries.iter().filter(|entry| entry.size() < 1 << LENGTH_BITS) {
        let key = key_of(entry.digest);
        if let Some((number, Slot { key: 0, .. })) = header.probe(key, |number| Some(Slot::decode(slots[number]))) {
            let marks = entry.age.min(OLDEST) | if entry.is_listed { IS_LISTED } else { 0 };
            slots[number] = Slot { key, offset, length: entry.size() as u32, marks }.encode();
            offset += entry.size() as u32;
            placed.push(entry);
        }
    }
    file.write_all(&header.encode(seed))?;
    file.write_all(slots.as_flattened())?;
    for entry in placed {
        file.write_all(prefix(entry.digest, entry.bytes, seed).as_flattened())?;
        file.write_all(entry.bytes)?;
    }
    Ok(())
}

#[cfg(test)]
pub(super) mod tests {
    use std::io::Write;

    use super::{Digest, Entry, Table};

    const SEED: u64 = 7;

    /// An entry whose bytes follow from its key.
    pub fn entry(key: u64) -> Entry<'static> {
        Entry { digest: Digest([key, 2, 3]), bytes: key.to_le_bytes().to_vec().leak(), age: 0, is_listed: false }
    }

    fn encoded(entries: &[Entry<'_>]) -> Vec<u8> {
        let mut file = Vec::new();
        super::write(entries, SEED, false, &mut file).unwrap();
        file
    }

    pub fn table_of(entries: &[Entry<'_>]) -> Table<Vec<u8>> {
        Table::new(encoded(entries), SEED, (0, 0)).unwrap()
    }

    /// The keys that can be found, both in a mapping and by reading the file.
    fn held(bytes: Vec<u8>, seed: u64) -> Vec<u64> {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&bytes).unwrap();
        let table = Table::new(bytes, seed, (0, 0));
        let has = |&key: &u64| {
            let Entry { digest, bytes, .. } = entry(key);
            assert!(super::read_entry(&file, seed, digest).is_none_or(|read| read == bytes));
            table.as_ref().and_then(|table| table.get(digest)).inspect(|&found| assert_eq!(found, bytes)).is_some()
        };
        [1, 2, 8, 9, 16, 17].into_iter().filter(has).collect()
    }

    #[test]
    fn damage_loses_entries_and_changes_none() {
        let whole = encoded(&[1, 9, 17, 9].map(entry));
        assert_eq!(held(whole.clone(), SEED), [1, 9, 17]);
        assert!(held(whole.clone(), SEED + 1).is_empty());
        (0..whole.len()).for_each(|length| assert!(held(whole[..length].to_vec(), SEED).len() < 3));
        for bit in 0..whole.len() * 8 {
            let mut damaged = whole.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert!(held(damaged, SEED).iter().all(|key| [1, 9, 17].contains(key)));
        }
    }

    #[test]
    fn an_entry_is_found_only_by_its_whole_digest() {
        let (table, mut file) = (table_of(&[entry(1)]), tempfile::tempfile().unwrap());
        file.write_all(&table.bytes).unwrap();
        for words in [[1, 2, 3], [9, 2, 3], [1, 9, 3], [1, 2, 9]] {
            let expected = (words == [1, 2, 3]).then_some(entry(1).bytes);
            assert_eq!(table.get(Digest(words)), expected);
            assert_eq!(super::read_entry(&file, SEED, Digest(words)).as_deref(), expected);
        }
    }
}
