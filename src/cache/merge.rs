//! Writing a [table](super::table) again: what its file holds by now, with what this run has made or taken from others.
//!
//! The file is read under the folder's lock, so processes that end together each add to what the one before has left.
//! The entries that a run has used come first, in their old order. Over several runs, those that every run needs thus
//! gather in a few pages, and those that none needs move to the end, where they are the first to be dropped.

use std::ops::Deref;

use hashbrown::HashSet;
use parking_lot::Mutex;

use super::layer::Session;
use super::table::{self, Entry, Table, key_of};
use super::{Cache, Scope, file_name, index};

/// An entry of a program's file is dropped once this many runs in a row have written the file and not used it.
const MAX_AGE: u8 = 32;

/// A kind of table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Classes,
    Code,
}

impl Kind {
    pub fn name(self) -> &'static str {
        if self == Kind::Classes { "classes" } else { "code" }
    }

    /// The most bytes of entries in one file. It leaves room in the folder for others.
    pub fn capacity(self, cache: &Cache) -> usize {
        (cache.limit() as usize / 4).min(if self == Kind::Classes { 16 << 20 } else { 32 << 20 })
    }
}

/// One file that is being written again.
pub(super) struct Rewrite<'t> {
    cache: &'static Cache,
    session: Session,
    scope: Scope,
    kind: Kind,
    key: u64,
    /// The tables that this run has taken entries from.
    sources: Vec<&'t Table>,
    /// The file as it is now, if there is one.
    latest: Option<Table>,
}

impl<'t> Rewrite<'t> {
    pub fn begin(cache: &'static Cache, scope: Scope, kind: Kind, sources: Vec<&'t Table>) -> Option<Rewrite<'t>> {
        let (key, session) = (cache.key_of(scope)?, Session::begin()?);
        let latest = session.layer.table(&file_name(key, kind.name()));
        Some(Rewrite { cache, session, scope, kind, key, sources, latest })
    }

    /// The file as it is now. A second mapping of a file would count twice towards the process's memory, so the one that
    /// this run has been reading is preferred.
    pub fn latest(&self) -> Option<&Table> {
        let latest = self.latest.as_ref()?;
        Some(self.sources.iter().copied().find(|source| source.identity == latest.identity).unwrap_or(latest))
    }

    /// Writes the file with the `fresh` entries, unless it is full of entries that are in use. Tells whether it has them
    /// now. With `reorders` it is written even if it gains nothing.
    pub fn finish(&self, fresh: &[Entry<'_>], reorders: bool) -> bool {
        /// A service saves many times, but counts as one run.
        static AGED: Mutex<Vec<(Scope, Kind)>> = Mutex::new(Vec::new());
        let ages = self.scope == Scope::Program && !AGED.lock().contains(&(self.scope, self.kind));
        let latest = self.latest();
        let Some(merged) = merge(latest, &self.sources, fresh, ages, self.kind.capacity(self.cache)) else {
            return false;
        };
        if !merged.has_news && !reorders {
            return true;
        }
        let name = file_name(self.key, self.kind.name());
        let seed = self.session.layer.seed(&name);
        if !self.session.write(&name, |file| table::write(&merged.entries, seed, self.sources.is_empty(), file)) {
            return false;
        }
        AGED.lock().extend(ages.then_some((self.scope, self.kind)));
        self.sources.iter().for_each(|source| source.release_pages());
        if self.scope == Scope::Program {
            let listed = merged.entries.iter().filter(|entry| entry.is_listed).map(|entry| entry.digest);
            index::update(&self.session, self.cache, self.kind, self.key, listed);
        }
        true
    }
}

struct Merged<'e> {
    entries: Vec<Entry<'e>>,
    /// Whether any of them is not in the latest file.
    has_news: bool,
}

/// What the next file holds. `None` if the entries in use leave too little room for a new file to help.
fn merge<'e, Bytes: Deref<Target = [u8]>>(
    latest: Option<&'e Table<Bytes>>,
    sources: &[&'e Table<Bytes>],
    fresh: &[Entry<'e>],
    ages: bool,
    capacity: usize,
) -> Option<Merged<'e>> {
    let is_new = |entry: &Entry<'_>| latest.and_then(|latest| latest.peek(entry.digest)) != Some(entry.bytes);
    let mut has_news = fresh.iter().any(is_new);
    let mut keys: HashSet<u64> = fresh.iter().map(|entry| key_of(entry.digest)).collect();

    let (mut entries, mut unused) = (Vec::new(), Vec::new());
    for entry in latest.iter().flat_map(|latest| latest.entries(false)) {
        if !keys.insert(key_of(entry.digest)) {
            continue;
        }
        match sources.iter().filter_map(|source| source.is_used(entry.digest)).max() {
            Some(true) => entries.push(Entry { age: 0, ..entry }),
            // It has been added since this run began.
            None => entries.push(entry),
            Some(false) if entry.age < MAX_AGE => unused.push(Entry { age: entry.age + u8::from(ages), ..entry }),
            Some(false) => {}
        }
    }
    let others = sources.iter().filter(|&&source| latest.is_none_or(|latest| !std::ptr::eq(source, latest)));
    for entry in others.flat_map(|source| source.entries(true)) {
        if keys.insert(key_of(entry.digest)) {
            entries.push(Entry { age: 0, ..entry });
            has_news = true;
        }
    }

    let size_of = |entries: &[Entry<'_>]| entries.iter().map(Entry::size).sum::<usize>();
    let in_use = size_of(&entries);
    if latest.is_some() && in_use + size_of(fresh) > capacity && in_use > capacity / 4 * 3 {
        return None;
    }
    entries.extend(fresh.iter().chain(&unused));
    let mut size = 0;
    entries.retain(|entry| {
        size += entry.size();
        size <= capacity
    });
    Some(Merged { entries, has_news })
}

#[cfg(test)]
mod tests {
    use super::super::table::tests::{entry, table_of};
    use super::{Entry, MAX_AGE, Table, merge};

    type Loaded = Table<Vec<u8>>;

    /// A table of which this run has used some entries.
    fn table(keys: &[u64], used: &[u64]) -> Loaded {
        let table = table_of(&Vec::from_iter(keys.iter().copied().map(entry)));
        used.iter().for_each(|&key| assert!(table.get(entry(key).digest).is_some()));
        table
    }

    fn keys(latest: &Loaded, sources: &[&Loaded], fresh: &[u64], room: usize) -> Option<Vec<u64>> {
        let fresh = Vec::from_iter(fresh.iter().copied().map(entry));
        let merged = merge(Some(latest), sources, &fresh, true, room * entry(1).size())?;
        Some(merged.entries.iter().map(|entry| entry.digest.0[0]).collect())
    }

    #[test]
    fn what_another_process_has_added_stays_and_what_was_borrowed_is_copied() {
        let (found, borrowed) = (table(&[1, 2, 3], &[3]), table(&[7, 8], &[8]));
        let latest = table(&[1, 2, 3, 4], &[]);
        assert_eq!(keys(&latest, &[&found, &borrowed], &[5], 100).unwrap(), [3, 4, 8, 5, 1, 2]);
    }

    #[test]
    fn unused_entries_make_room() {
        let found = table(&[1, 2, 3, 4], &[2]);
        assert_eq!(keys(&found, &[&found], &[6], 4).unwrap(), [2, 6, 1, 3]);
        let found = table(&[1, 2, 3, 4], &[1, 2, 3, 4]);
        assert_eq!(keys(&found, &[&found], &[6], 4), None);
    }

    #[test]
    fn an_entry_that_is_never_used_grows_old_and_goes() {
        let mut found = table(&[1, 2], &[2]);
        for round in 0..=MAX_AGE {
            let next = table_of(&merge(Some(&found), &[&found], &[], true, 1000).unwrap().entries);
            assert_eq!(next.peek(entry(1).digest).is_some(), round < MAX_AGE);
            found = next;
            found.get(entry(2).digest).unwrap();
        }
    }

    #[test]
    fn a_fresh_entry_replaces_an_old_one_and_is_news_only_if_it_differs() {
        let found = table(&[1], &[1]);
        assert!(!merge(Some(&found), &[&found], &[entry(1)], true, 1000).unwrap().has_news);
        let merged = merge(Some(&found), &[&found], &[Entry { bytes: b"other", ..entry(1) }], true, 1000).unwrap();
        assert!(merged.has_news && matches!(merged.entries[..], [Entry { bytes: b"other", .. }]));
    }
}
