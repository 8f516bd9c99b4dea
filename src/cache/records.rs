//! The entries of a program's `code` file. Unlike an [item](super::Item), a record is not determined by its digest: each
//! run may change it, and only the caller knows how to combine the changes of several runs.

use std::sync::Once;

use super::merge::{Kind, Rewrite};
use super::table::{self, Entry, Table};
use super::{CACHE, Digest, Scope, file_name, index, programs};
use crate::events::Cached;

pub(super) fn tables() -> impl Iterator<Item = &'static Table> {
    programs::family().filter_map(|program| program.code())
}

/// Whether this program or a relative has any.
pub fn exist() -> bool {
    static COUNTED: Once = Once::new();
    let exists = tables().next().is_some();
    if exists {
        COUNTED.call_once(|| super::count(true, Cached::File(Kind::Code.name())));
    }
    exists
}

/// The record of this program, or else of a relative.
pub fn get(digest: Digest) -> Option<&'static [u8]> {
    tables().find_map(|table| table.get(digest))
}

/// Whether [`of_other_programs`] can find anything.
pub fn exist_for_other_programs() -> bool {
    index::exists(Kind::Code)
}

/// The listed records of programs that are no relatives, the latest first.
pub fn of_other_programs(digest: Digest) -> impl Iterator<Item = Vec<u8>> {
    let holders = index::holders(Kind::Code, digest).into_iter();
    let strangers = holders.filter(|&(layer, key)| !programs::family().any(|program| program.is(layer, key)));
    strangers.filter_map(move |(layer, key)| {
        let name = file_name(key, Kind::Code.name());
        table::read_entry(&layer.file(&name)?, layer.seed(&name), digest)
    })
}

/// The bytes in the largest file of this program or a relative.
pub fn size() -> usize {
    tables().map(Table::size).max().unwrap_or(0)
}

/// Whether this many new bytes justify writing the file.
pub fn is_worth_writing(new: usize) -> bool {
    CACHE.get().is_some_and(|cache| cache.is_worth_writing(new, size()))
}

/// A record after a change.
pub struct Changed {
    pub bytes: Vec<u8>,
    /// Whether other programs may have a use for it.
    pub is_listed: bool,
}

/// Writes the file. `apply` is given each change with the latest record, which another process may have written.
pub fn update<T>(changes: Vec<(Digest, T)>, apply: impl Fn(T, Option<&[u8]>) -> Changed) -> Option<()> {
    let rewrite = Rewrite::begin(CACHE.get()?, Scope::Program, Kind::Code, tables().collect())?;
    let mut changed = Vec::with_capacity(changes.len());
    for (digest, change) in changes {
        let latest = rewrite.latest().and_then(|latest| latest.peek(digest));
        changed.push((digest, apply(change, latest.or_else(|| get(digest)))));
    }
    let entries = changed.iter().map(|(digest, Changed { bytes, is_listed })| Entry {
        digest: *digest,
        bytes,
        age: 0,
        is_listed: *is_listed,
    });
    rewrite.finish(&Vec::from_iter(entries), false).then_some(())
}
