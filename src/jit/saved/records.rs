//! What is saved of one method, what a run does with that, and what is worth keeping afterwards.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::compilation::Mismatch;
use super::encoding::{Encoded, Reader, Writer};
use crate::cache::records::Changed;
use crate::code::Pc;

/// The most versions that are kept for one entry point. An early version is useful until all the classes that a later
/// one names have been loaded.
const MAX_VERSIONS: usize = 4;

pub struct Version<'b> {
    pub loop_entry: Option<Pc>,
    /// How many classes had been loaded when it was compiled. This orders the versions: a later one was compiled with
    /// more knowledge of the program.
    pub clock: u32,
    pub bytes: Cow<'b, [u8]>,
}

/// Tells a method's versions apart. Two that were taken for one would only cost speed.
#[derive(Clone, Copy, PartialEq, Eq)]
struct VersionId {
    loop_entry: Option<Pc>,
    clock: u32,
    size: u32,
}

impl Version<'_> {
    fn id(&self) -> VersionId {
        VersionId { loop_entry: self.loop_entry, clock: self.clock, size: self.bytes.len() as u32 }
    }
}

#[derive(Default)]
pub struct Record<'b> {
    pub profile: &'b [u8],
    /// In the order of their clocks.
    pub versions: SmallVec<[Version<'b>; 2]>,
}

impl<'b> Record<'b> {
    pub fn decode(bytes: &'b [u8]) -> Option<Record<'b>> {
        let mut from = Reader::new(bytes);
        let mut record = Record { profile: from.slice()?, versions: SmallVec::new() };
        while !from.bytes.is_empty() {
            let (loop_entry, clock) = from.get()?;
            record.versions.push(Version { loop_entry, clock, bytes: from.slice()?.into() });
        }
        Some(record)
    }

    pub fn latest_first(&self, loop_entry: Option<Pc>) -> impl Iterator<Item = &Version<'b>> {
        self.versions.iter().rev().filter(move |version| version.loop_entry == loop_entry)
    }
}

/// What this run has done with a method.
#[derive(Default)]
pub struct Usage {
    /// The versions that it has installed, and whether it compiled each itself.
    installed: SmallVec<[(VersionId, bool); 1]>,
    /// What it has not saved yet.
    unsaved: Option<Box<Change>>,
    mismatch: Option<Mismatch>,
    /// Whether it has already dropped the stored versions that it had no use for.
    is_pruned: bool,
}

#[derive(Default)]
pub struct Change {
    profile: Option<Vec<u8>>,
    added: Vec<Version<'static>>,
    dropped: Vec<VersionId>,
}

impl Usage {
    pub fn is_empty(&self) -> bool {
        self.installed.is_empty() && self.unsaved.is_none() && self.mismatch.is_none()
    }

    /// Whether the stored version may be an advance on what this run has installed.
    pub fn is_behind(&self, version: &Version<'_>) -> bool {
        let stored = version.id();
        !self.installed.iter().any(|&(id, is_compiled)| {
            id == stored || is_compiled && id.loop_entry == stored.loop_entry && id.clock >= stored.clock
        })
    }

    pub fn note_installed(&mut self, version: &Version<'_>) {
        self.installed.push((version.id(), false));
    }

    pub fn note_mismatch(&mut self, mismatch: Mismatch) {
        self.mismatch = Some(mismatch);
    }

    /// The last reason why saved code was refused, unless some was installed after all.
    pub fn mismatch(&self) -> Option<Mismatch> {
        self.mismatch.filter(|_| self.installed.iter().all(|&(_, is_compiled)| is_compiled))
    }

    pub fn set_profile(&mut self, profile: Vec<u8>) {
        self.unsaved.get_or_insert_default().profile = Some(profile);
    }

    pub fn add(&mut self, mut version: Version<'static>) {
        // It must outrank what it replaces, which may come from a run that loaded more classes.
        let replaced = self.installed.iter().filter(|(id, _)| id.loop_entry == version.loop_entry);
        version.clock = replaced.map(|(id, _)| id.clock).fold(version.clock, u32::max);
        // Only the latest of this run's own matters to `is_behind`.
        self.installed.retain(|(id, is_compiled)| !(*is_compiled && id.loop_entry == version.loop_entry));
        self.installed.push((version.id(), true));
        self.unsaved.get_or_insert_default().added.push(version);
    }

    /// What is to be saved, if anything. `found` is the record that this run began with. Of that, the versions are dropped
    /// that the run has not used, at each entry point where it has used another.
    pub fn take_change(&mut self, found: &Record<'_>) -> Option<Box<Change>> {
        let installed = || self.installed.iter().map(|&(id, _)| id);
        let is_superseded = |stored: &VersionId| {
            installed().all(|id| id != *stored) && installed().any(|id| id.loop_entry == stored.loop_entry)
        };
        let dropped = Vec::from_iter(found.versions.iter().map(Version::id).filter(is_superseded));
        if !dropped.is_empty() && !std::mem::replace(&mut self.is_pruned, true) {
            self.unsaved.get_or_insert_default().dropped = dropped;
        }
        self.unsaved.take()
    }
}

impl Change {
    /// `latest` may hold what other processes have added since this run began.
    pub fn apply(self, latest: Record<'_>) -> Changed {
        let mut versions = Vec::from_iter(latest.versions.iter().filter(|it| !self.dropped.contains(&it.id())));
        for added in &self.added {
            versions.retain(|version| version.id() != added.id());
            versions.insert(versions.partition_point(|other| other.clock <= added.clock), added);
            let rivals = Vec::from_iter((0..versions.len()).filter(|&at| versions[at].loop_entry == added.loop_entry));
            if rivals.len() > MAX_VERSIONS {
                versions.remove(rivals[1]);
            }
        }
        let mut out = Writer::default();
        out.slice(self.profile.as_deref().unwrap_or(latest.profile));
        for version in &versions {
            (version.loop_entry, version.clock).write(&mut out);
            out.slice(&version.bytes);
        }
        out.bytes.shrink_to_fit();
        Changed { bytes: out.bytes, is_listed: versions.iter().any(|version| version.loop_entry.is_none()) }
    }
}

#[cfg(test)]
mod tests {
    use super::{Record, Usage, Version};

    fn version(clock: u32) -> Version<'static> {
        Version { loop_entry: None, clock, bytes: vec![clock as u8].into() }
    }

    fn record(clocks: &[u32]) -> Record<'static> {
        Record { profile: b"old", versions: clocks.iter().copied().map(version).collect() }
    }

    fn saved(usage: &mut Usage, found: &[u32], latest: &[u32]) -> Vec<u32> {
        let changed = usage.take_change(&record(found)).unwrap().apply(record(latest));
        Record::decode(&changed.bytes).unwrap().versions.iter().map(|version| version.clock).collect()
    }

    #[test]
    fn a_run_drops_the_versions_that_it_passed_over_and_keeps_those_of_other_processes() {
        let mut usage = Usage::default();
        usage.note_installed(&version(10));
        usage.add(version(30));
        assert_eq!([10, 20, 40].map(|clock| usage.is_behind(&version(clock))), [false, false, true]);
        assert_eq!(saved(&mut usage, &[10, 20], &[10, 20, 25]), [10, 25, 30]);
        assert!(usage.take_change(&record(&[10, 20])).is_none());

        usage.add(version(50));
        usage.add(version(60));
        assert_eq!(saved(&mut usage, &[10, 20], &[10, 25, 30]), [10, 30, 50, 60]);
    }

    #[test]
    fn a_replacement_comes_first_even_if_its_run_had_loaded_fewer_classes() {
        let mut usage = Usage::default();
        usage.note_installed(&version(50));
        usage.add(Version { bytes: b"better"[..].into(), ..version(40) });
        let changed = usage.take_change(&record(&[50])).unwrap().apply(record(&[50]));
        let record = Record::decode(&changed.bytes).unwrap();
        assert_eq!(*record.latest_first(None).next().unwrap().bytes, *b"better");
    }
}
