//! The entries of the `classes` files: small items, each of which is determined by its digest.
//!
//! The JDK's file holds what all programs have needed, so the items of any one are scattered over it, and reading them
//! makes all of it resident. A small program that has run before therefore *gathers* them in its own file.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::layer::Session;
use super::merge::{Kind, Rewrite};
use super::table::{Entry, Table, key_of};
use super::{CACHE, Cache, Digest, Scope, file_name, programs, records};
use crate::events::Cached;

/// The name of one small entry in the cache. Its digest must determine its bytes.
#[derive(Clone, Copy)]
pub struct Item {
    scope: Scope,
    digest: Digest,
    is_listed: bool,
}

impl Item {
    pub fn new(scope: Scope, digest: Digest) -> Item {
        Item { scope, digest, is_listed: false }
    }

    /// Marks the first item that is needed of a class file. Other programs find a program's file by these.
    pub fn for_class_file(self) -> Item {
        Item { is_listed: self.scope == Scope::Program, ..self }
    }

    /// What an earlier run [`put`](Item::put). `kind` is for the statistics.
    pub fn get(self, kind: Cached) -> Option<&'static [u8]> {
        super::is_on(self.scope).then_some(())?;
        let found = if self.is_listed {
            programs::find_class_file(self.digest)
        } else {
            let tables = if self.scope == Scope::Jdk { boot_tables() } else { &[] };
            (programs::own().iter().find_map(|program| program.item(self.digest)))
                .or_else(|| tables.iter().find_map(|table| table.get(self.digest)))
                .or_else(|| programs::others().find_map(|program| program.item(self.digest)))
        };
        super::count(found.is_some(), kind);
        found
    }

    /// Keeps the bytes for later runs. They are saved only if the run has made enough new items to be worth writing the
    /// file.
    pub fn put<B: AsRef<[u8]>>(self, bytes: impl FnOnce() -> B) {
        let is_closed = self.scope == Scope::Program && IS_PROGRAM_CLOSED.load(Relaxed);
        if !is_closed && super::can_store(self.scope) {
            let bytes = bytes();
            let entry = Entry { digest: self.digest, bytes: bytes.as_ref(), age: 0, is_listed: self.is_listed };
            FRESH[self.scope as usize].lock().add(entry);
        }
    }

    /// Like [`Item::put`], for bytes that spare less time than writing the file takes. They are saved only if other items
    /// make that worthwhile.
    pub fn put_incidental(self, bytes: &[u8]) {
        if super::can_store(self.scope) {
            let mut fresh = FRESH[self.scope as usize].lock();
            let before = fresh.bytes.len();
            fresh.add(Entry { digest: self.digest, bytes, age: 0, is_listed: false });
            fresh.incidental += fresh.bytes.len() - before;
        }
    }

    /// Like [`Item::put`], for bytes that cost far more to make than the file does to write. One such item makes the
    /// file worth writing.
    pub fn put_precious(self, bytes: &[u8]) {
        self.put(|| bytes);
        let mut fresh = FRESH[self.scope as usize].lock();
        fresh.is_precious = !fresh.items.is_empty();
    }
}

/// The JDK's tables from which this run is to gather. A first run gathers nothing, since many programs have no second. Nor
/// does a larger program, whose copies would crowd others out of the folder: it [releases](release_pages) what it has read.
fn sparse_boot_tables() -> impl Iterator<Item = &'static Table> {
    const LARGEST_PROGRAM: usize = 256 << 10;
    const MOST_USED: usize = 4 << 20;
    const LEAST_UNUSED: usize = 2 << 20;
    let own_size = programs::own().iter().filter_map(|program| program.classes.as_ref()).map(Table::size).max();
    let is_small_and_known = own_size.is_some_and(|size| size <= LARGEST_PROGRAM);
    let is_sparse = |used: usize, size: usize| used <= MOST_USED && size - used >= LEAST_UNUSED.max(used);
    boot_tables().iter().filter(move |table| is_small_and_known && is_sparse(table.used_size(), table.size()))
}

/// Unmaps the pages of all tables. Those that are needed again come back.
pub fn release_pages() {
    let of_programs = programs::all().filter_map(|program| program.classes.as_ref());
    boot_tables().iter().chain(of_programs).chain(records::tables()).for_each(Table::release_pages);
}

/// The tables of [`Scope::Jdk`], of all layers.
fn boot_tables() -> &'static [Table] {
    static TABLES: OnceLock<Vec<Table>> = OnceLock::new();
    let Some(cache) = CACHE.get() else { return &[] };
    TABLES.get_or_init(|| {
        let name = file_name(cache.boot_key, Kind::Classes.name());
        cache.layers.iter().filter_map(|layer| layer.table(&name)).collect()
    })
}

/// The items that this run has made and not yet saved.
struct Fresh {
    bytes: Vec<u8>,
    items: Vec<(Digest, Range<usize>, bool)>,
    /// Keeps a program that loads one class over and over from filling the file with it.
    keys: Option<hashbrown::HashSet<u64>>,
    /// How many of the bytes do not count towards writing the file.
    incidental: usize,
    is_precious: bool,
}

static FRESH: [Mutex<Fresh>; 2] = [const { Mutex::new(Fresh::EMPTY) }; 2];
static IS_PROGRAM_CLOSED: AtomicBool = AtomicBool::new(false);

impl Fresh {
    const EMPTY: Fresh = Fresh { bytes: Vec::new(), items: Vec::new(), keys: None, incidental: 0, is_precious: false };

    fn add(&mut self, entry: Entry<'_>) {
        let start = self.bytes.len();
        let room = CACHE.get().map_or(0, |cache| Kind::Classes.capacity(cache).min(super::room_in_memory()));
        if start + entry.bytes.len() <= room && self.keys.get_or_insert_default().insert(key_of(entry.digest)) {
            self.bytes.extend_from_slice(entry.bytes);
            self.items.push((entry.digest, start..self.bytes.len(), entry.is_listed));
        }
    }

    /// The bytes that count towards writing the file.
    fn weight(&self) -> usize {
        self.bytes.len().saturating_sub(self.incidental)
    }

    fn entries(&self) -> Vec<Entry<'_>> {
        let entry = |(digest, range, is_listed)| Entry { digest, bytes: &self.bytes[range], age: 0, is_listed };
        self.items.iter().cloned().map(entry).collect()
    }

    fn take(scope: Scope) -> Fresh {
        std::mem::replace(&mut FRESH[scope as usize].lock(), Fresh::EMPTY)
    }
}

/// Keeps no more items for this program. Those that have been put are still saved.
pub fn close_program_items() {
    IS_PROGRAM_CLOSED.store(true, Relaxed);
}

/// Writes the files that have grown enough. It may be called again later in the run.
pub fn save_items() {
    if let Some(cache) = CACHE.get() {
        save_boot_items(cache);
        save_program_items(cache);
        Session::renew_witness(cache);
    }
}

/// The JDK's file is the larger, so a small addition goes to the program's instead.
fn save_boot_items(cache: &'static Cache) {
    static IS_REORDERED: AtomicBool = AtomicBool::new(false);
    let (fresh, tables) = (Fresh::take(Scope::Jdk), boot_tables());
    let size = tables.iter().map(Table::size).max().unwrap_or(0);
    let is_worthwhile = fresh.is_precious || cache.is_worth_writing(fresh.weight(), size);
    // The first start needs items that no later one does. The second moves them out of the pages that every start reads.
    let reorders = tables.first().is_some_and(Table::is_first_edition)
        && cache.writable_layer().is_some()
        && !IS_REORDERED.swap(true, Relaxed);
    let write = || Rewrite::begin(cache, Scope::Jdk, Kind::Classes, tables.iter().collect());
    let is_saved = (is_worthwhile || reorders) && write().is_some_and(|it| it.finish(&fresh.entries(), reorders));
    if !is_saved && cache.program_key.is_some() {
        let mut program = FRESH[Scope::Program as usize].lock();
        fresh.entries().into_iter().for_each(|entry| program.add(entry));
        program.incidental += fresh.incidental;
        program.is_precious |= fresh.is_precious;
    }
}

fn save_program_items(cache: &'static Cache) -> Option<()> {
    static HAS_WRITTEN: AtomicBool = AtomicBool::new(false);
    let (mut size, mut borrowed) = (0, 0);
    for program in programs::all() {
        match &program.classes {
            Some(table) if program.is_family() => size = table.size().max(size),
            // These count as new, so that the next run finds them in the program's own file.
            Some(table) if !HAS_WRITTEN.load(Relaxed) => borrowed += table.used_size(),
            _ => {}
        }
    }
    let sparse = Vec::from_iter(sparse_boot_tables());
    if !HAS_WRITTEN.load(Relaxed) {
        borrowed += sparse.iter().map(|table| table.used_size()).sum::<usize>();
    }
    let fresh = FRESH[Scope::Program as usize].lock();
    (fresh.is_precious || cache.is_worth_writing(fresh.weight() + borrowed, size)).then_some(())?;
    drop(fresh);

    HAS_WRITTEN.store(true, Relaxed);
    let fresh = Fresh::take(Scope::Program);
    let sources = programs::all().filter_map(|program| program.classes.as_ref()).chain(sparse).collect();
    Rewrite::begin(cache, Scope::Program, Kind::Classes, sources)?.finish(&fresh.entries(), false).then_some(())
}
