//! The files of this program, and of the other programs from which this run borrows.
//!
//! An entry is valid wherever it lies, because its digest determines it or the VM checks it. So when a class file is in
//! none of the open tables, the [index](super::index) names a program that has it, and that one's table is opened too.
//!
//! Such a program is a *relative* if it has a main class of the same name, and most of the class files that this run has
//! looked for. It is then this program under another path, or another version of it, so its class list, profiles and
//! code suit this run as well as the program's own would.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use parking_lot::Mutex;

use super::layer::Layer;
use super::merge::Kind;
use super::table::Table;
use super::{CACHE, Digest, Item, Scope, events, file_name, index};

/// Bounds the tables that a miss searches.
const MOST_OTHERS: usize = 8;

/// One program's files in one layer.
pub(super) struct Program {
    layer: &'static Layer,
    key: u64,
    pub classes: Option<Table>,
    code: OnceLock<Option<Table>>,
    /// Whether it is this program or a relative.
    is_family: AtomicBool,
    /// How many of the class files that this run has looked for it has.
    in_common: AtomicUsize,
}

static OWN: OnceLock<Vec<Program>> = OnceLock::new();
/// Filled from the start, under [`OPENING`].
static OTHERS: [OnceLock<Program>; MOST_OTHERS] = [const { OnceLock::new() }; MOST_OTHERS];
static OPENING: Mutex<()> = Mutex::new(());
static CLASS_FILES_SOUGHT: AtomicUsize = AtomicUsize::new(0);
/// The digest of an empty item that the tables of all programs with this main class have.
static MAIN_CLASS: OnceLock<Digest> = OnceLock::new();

impl Program {
    fn open(layer: &'static Layer, key: u64, is_own: bool) -> Program {
        let classes = layer.table(&file_name(key, Kind::Classes.name()));
        Program { layer, key, classes, code: OnceLock::new(), is_family: is_own.into(), in_common: 0.into() }
    }

    pub fn is_family(&self) -> bool {
        self.is_family.load(Relaxed)
    }

    pub fn blob(&self, name: &str) -> Option<Vec<u8>> {
        self.layer.blob(&file_name(self.key, name))
    }

    pub fn item(&self, digest: Digest) -> Option<&[u8]> {
        self.classes.as_ref()?.get(digest)
    }

    pub fn code(&self) -> Option<&Table> {
        self.code.get_or_init(|| self.layer.table(&file_name(self.key, Kind::Code.name()))).as_ref()
    }

    pub fn is(&self, layer: &Layer, key: u64) -> bool {
        std::ptr::eq(self.layer, layer) && self.key == key
    }

    fn has(&self, digest: Digest) -> bool {
        self.classes.as_ref().is_some_and(|classes| classes.is_used(digest).is_some())
    }
}

pub(super) fn own() -> &'static [Program] {
    let Some((cache, key)) = CACHE.get().and_then(|cache| Some((cache, cache.program_key?))) else { return &[] };
    OWN.get_or_init(|| cache.layers.iter().map(|layer| Program::open(layer, key, true)).collect())
}

pub(super) fn others() -> impl Iterator<Item = &'static Program> {
    OTHERS.iter().map_while(OnceLock::get)
}

/// This program, and then those that have been opened since.
pub(super) fn all() -> impl Iterator<Item = &'static Program> {
    own().iter().chain(others())
}

/// This program, and then its relatives.
pub(super) fn family() -> impl Iterator<Item = &'static Program> {
    all().filter(|program| program.is_family())
}

pub(super) fn find(digest: Digest) -> Option<&'static [u8]> {
    all().find_map(|program| program.item(digest))
}

/// Like [`find`], for the item that stands for a class file. It also looks among the programs that are not open.
pub(super) fn find_class_file(digest: Digest) -> Option<&'static [u8]> {
    CACHE.get()?.program_key?;
    let found = find(digest).or_else(|| open_holder_of(digest));
    CLASS_FILES_SOUGHT.fetch_add(1, Relaxed);
    for other in others().filter(|other| !other.is_family() && other.has(digest)) {
        other.in_common.fetch_add(1, Relaxed);
        recognize(other);
    }
    found
}

fn open_holder_of(digest: Digest) -> Option<&'static [u8]> {
    let holders = index::holders(Kind::Classes, digest);
    let _opening = (!holders.is_empty()).then(|| OPENING.lock())?;
    let mut candidates: Vec<Program> = Vec::new();
    let vacancy = OTHERS.iter().find(|place| place.get().is_none())?;
    for (layer, key) in holders {
        if !all().any(|open| open.is(layer, key)) {
            candidates.extend(Some(Program::open(layer, key, false)).filter(|candidate| candidate.has(digest)));
        }
    }
    // A library may have many users, and one that may be a relative is the best of them.
    let has_main_class = |candidate: &Program| MAIN_CLASS.get().is_some_and(|&main| candidate.has(main));
    let best = candidates.iter().position(has_main_class).unwrap_or(0);
    let chosen = candidates.into_iter().nth(best)?;
    vacancy.get_or_init(|| chosen).item(digest)
}

/// Tells the VM if the program has turned out to be a relative.
fn recognize(other: &Program) {
    let is_relative = MAIN_CLASS.get().is_some_and(|&main| other.has(main))
        && 2 * other.in_common.load(Relaxed) > CLASS_FILES_SOUGHT.load(Relaxed);
    if is_relative && !other.is_family.swap(true, Relaxed) {
        events::RELATIVE_FOUND.listeners().for_each(|listener| listener());
    }
}

/// Says which class the program starts in, once that has been loaded.
pub fn name_main_class(name: &[u8]) {
    let digest = *MAIN_CLASS.get_or_init(|| Digest::of(("main class", name)));
    others().for_each(recognize);
    if find(digest).is_none() {
        Item::new(Scope::Program, digest).put(|| []);
    }
}
