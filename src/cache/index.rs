//! Which programs' files have an entry. This is how a run finds what was saved under another class path.
//!
//! There is one index for class files and one for compiled methods. It is a list of programs' keys, the latest writer
//! first, and a sorted list of rows. A row is the high bits of an entry's key, and the position of a program in the list.
//! It is only a hint, so it has no checksum: damage makes a run look in the wrong file, or in none.

use std::sync::OnceLock;

use memmap2::Mmap;
use smallvec::SmallVec;

use super::layer::{Layer, Session};
use super::merge::Kind;
use super::{CACHE, Cache, Digest, file_name};

/// The low bits of a row, which hold the position of a program.
const POSITION: u64 = 0xff;
/// The programs that wrote the longest ago are forgotten beyond this many rows.
const MOST_ROWS: usize = 1 << 16;
/// Of the programs that have the same entry, only this many are listed.
const MOST_HOLDERS: usize = 4;

type Word = [u8; 8];

#[derive(Clone, Copy, Default)]
struct Index<'b> {
    programs: &'b [Word],
    rows: &'b [Word],
}

fn number(word: &Word) -> u64 {
    u64::from_le_bytes(*word)
}

fn row_of(digest: Digest) -> u64 {
    digest.0[0] & !POSITION
}

impl<'b> Index<'b> {
    fn read(bytes: &'b [u8]) -> Index<'b> {
        let parts =
            bytes.as_chunks().0.split_first().and_then(|(count, rest)| rest.split_at_checked(number(count) as _));
        parts.map(|(programs, rows)| Index { programs, rows }).unwrap_or_default()
    }

    /// The keys of the programs that have the entry, the latest writer first.
    fn holders(self, digest: Digest) -> impl Iterator<Item = u64> {
        let wanted = row_of(digest);
        let rows = self.rows[self.rows.partition_point(|row| number(row) < wanted)..].iter().map(number);
        let matching = rows.take(MOST_HOLDERS).take_while(move |row| row & !POSITION == wanted);
        matching.filter_map(move |row| self.programs.get((row & POSITION) as usize).map(number))
    }

    /// The bytes of an index in which `program` comes first, with just these entries.
    fn with(self, program: u64, entries: impl Iterator<Item = Digest>, most_rows: usize) -> Vec<u8> {
        let mut rows: Vec<u64> = entries.take(most_rows).map(row_of).collect();
        rows.sort_unstable();
        let mut counts = [0; POSITION as usize + 1];
        self.rows.iter().for_each(|row| counts[(number(row) & POSITION) as usize] += 1);

        let (mut programs, mut new_positions) = (vec![program], [None; POSITION as usize + 1]);
        let mut total = rows.len();
        for (position, other) in self.programs.iter().map(number).enumerate().take(POSITION as usize) {
            if other != program && counts[position] > 0 && total + counts[position] <= most_rows {
                total += counts[position];
                new_positions[position] = Some(programs.len() as u64);
                programs.push(other);
            }
        }
        let moved = |row: u64| Some(row & !POSITION | new_positions[(row & POSITION) as usize]?);
        rows.extend(self.rows.iter().map(number).filter_map(moved));
        // This sort merges the two sorted runs in one pass.
        rows.sort();

        let mut bytes = Vec::with_capacity(size_of::<Word>() * (1 + programs.len() + rows.len()));
        let kept = rows.chunk_by(|a, b| a & !POSITION == b & !POSITION).flat_map(|same| same.iter().take(MOST_HOLDERS));
        for word in [programs.len() as u64].iter().chain(&programs).chain(kept) {
            bytes.extend_from_slice(&word.to_le_bytes());
        }
        bytes
    }
}

fn name_of(cache: &Cache, kind: Kind) -> String {
    file_name(cache.boot_key, if kind == Kind::Classes { "class-index" } else { "code-index" })
}

/// Each layer's index, as it was when this run first needed it.
fn indexes(kind: Kind) -> &'static [(&'static Layer, Mmap)] {
    static MAPPED: [OnceLock<Vec<(&Layer, Mmap)>>; 2] = [const { OnceLock::new() }; 2];
    let Some(cache) = CACHE.get() else { return &[] };
    MAPPED[kind as usize].get_or_init(|| {
        cache.layers.iter().filter_map(|layer| Some((layer, layer.map(&name_of(cache, kind))?.0))).collect()
    })
}

pub(super) fn exists(kind: Kind) -> bool {
    !indexes(kind).is_empty()
}

/// The programs whose file of this kind is said to have the entry: the layer and the key of each.
pub(super) fn holders(kind: Kind, digest: Digest) -> SmallVec<[(&'static Layer, u64); MOST_HOLDERS]> {
    let mut found = SmallVec::new();
    for (layer, bytes) in indexes(kind) {
        found.extend(Index::read(bytes).holders(digest).map(|program| (*layer, program)));
    }
    found
}

/// Lists the entries of a program's file that has just been written.
pub(super) fn update(
    session: &Session,
    cache: &Cache,
    kind: Kind,
    program: u64,
    entries: impl Iterator<Item = Digest>,
) {
    let name = name_of(cache, kind);
    let old = session.layer.map(&name);
    let old = old.as_ref().map_or(Index::default(), |(bytes, _)| Index::read(bytes));
    // It must not crowd the files that it lists out of a small folder.
    let bytes = old.with(program, entries, MOST_ROWS.min(cache.limit() as usize / 256));
    session.write(&name, |file| file.write_all(&bytes));
}

#[cfg(test)]
mod tests {
    use super::{Digest, Index};

    fn digest(key: u64) -> Digest {
        Digest([key << 32 | 0x55, 0, 0])
    }

    fn after(old: &[u8], program: u64, keys: &[u64]) -> Vec<u8> {
        Index::read(old).with(program, keys.iter().copied().map(digest), 8)
    }

    fn holders(index: &[u8], key: u64) -> Vec<u64> {
        Index::read(index).holders(digest(key)).collect()
    }

    #[test]
    fn the_latest_writers_are_listed_first_and_the_earliest_are_forgotten() {
        let index = after(&after(&[], 100, &[3, 1, 2]), 200, &[2, 4]);
        assert_eq!([1, 2, 4, 5].map(|key| holders(&index, key)), [vec![100], vec![200, 100], vec![200], vec![]]);
        let index = after(&index, 100, &[2, 5]);
        assert_eq!([1, 2, 5].map(|key| holders(&index, key)), [vec![], vec![100, 200], vec![100]]);
        let index = after(&index, 300, &[6, 7, 8, 9, 10]);
        assert_eq!([2, 4, 6].map(|key| holders(&index, key)), [vec![100], vec![], vec![300]]);

        let index = (1..300).fold(Vec::new(), |index, program| after(&index, program, &[1]));
        assert_eq!(holders(&index, 1), [299, 298, 297, 296]);
    }

    #[test]
    fn the_next_writer_mends_any_damage() {
        let whole = after(&after(&[], 100, &[3, 1, 2]), 200, &[2, 4]);
        for bit in 0..whole.len() * 8 {
            let mut damaged = whole.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert!(holders(&damaged, 2).len() <= 3);
            assert_eq!(holders(&after(&damaged, 300, &[2]), 2)[0], 300);
        }
    }
}
