//! The young collection: copies what is alive out of the nursery, depth first.
//!
//! It cannot run out of room, because it is started only with enough free regions for the worst case. Old regions that
//! are to be evacuated join the nursery beforehand, and it treats them no differently.

use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::cards::ObjectStarts;
use super::concurrent::Remembered;
use super::copier::{Copier, Surroundings, survivor};
use super::dirty::{DirtyRun, Search};
use super::policy::{Survival, Tenuring, copy_reserve};
use super::references::{self, SoftExpiry};
use super::region::{Kind, Region};
use super::slots;
use super::space::Space;
use super::work::{Team, Worker};
use crate::heap::access::Slot;
use crate::heap::access::cell_table::CellTable;
use crate::heap::{Roots, Strength, WeakSet};

/// What a young collection is to do.
#[derive(Clone, Copy)]
pub struct Orders {
    pub tenuring: Tenuring,
    pub expiry: SoftExpiry,
    /// Whether the report is to have the dirty cards.
    pub reports_cards: bool,
}

/// What a young collection has found.
#[derive(Default)]
pub struct Report {
    pub survival: Survival,
    pub dirty: Vec<DirtyRun>,
    /// The old slots that it has seen refer to candidates for evacuation.
    pub remembered: Vec<Remembered>,
    /// How many free regions it has taken.
    pub taken: usize,
}

/// Whether the free regions are sure to hold all of the nursery, and `more` regions beside it.
pub fn has_room(space: &Space, more: usize) -> bool {
    space.free_regions() >= copy_reserve(space.nursery.len() + more, 1)
}

pub fn collect(space: &mut Space, starts: &ObjectStarts, roots: &Roots, orders: Orders) -> Report {
    let free = space.free_regions();
    let workers = 1 + (free - copy_reserve(space.nursery.len(), 1)) / 2;
    let mut condemned = std::mem::take(&mut space.nursery);
    for region in condemned.extract_if(.., |region| region.is_pinned()) {
        promote_in_place(space, starts, region);
    }

    let mut tasks = Vec::new();
    let search = Search::new(space, &mut tasks);
    let surroundings = Surroundings { space: Mutex::new(space), starts, search, orders };
    let mut team = Team::new(Copier::new(&surroundings), workers);
    *team.leader().tasks() = tasks;
    team.leader().copy_roots(roots);
    team.drain();
    references::process(&mut team);
    update_weak_cells();
    WeakSet::interned().update_young(survivor);
    let mut report = Report::default();
    team.workers.into_iter().for_each(|worker| worker.finish(&mut report));

    let space = surroundings.space.into_inner();
    report.taken = free - space.free_regions();
    condemned.into_iter().for_each(|region| space.give_back(region));
    space.nursery.iter().for_each(|region| region.set_kind(Kind::Nursery));
    let survival = &mut report.survival;
    survival.kept_young = space.nursery.iter().map(|region| region.used().len()).sum();
    space.old_used += survival.first_time + survival.again - survival.kept_young;
    sweep_large_objects(space);
    report
}

fn update_weak_cells() {
    let mut table = CellTable::lock();
    for (cell, _) in Vec::from_iter(table.young().filter(|&(_, strength)| strength == Strength::Weak)) {
        match survivor(cell.load()) {
            Some(address) => cell.word().store(address, Relaxed),
            None => table.clear(cell),
        }
    }
}

/// Makes a region old with all that is in it. Its dead objects are intact, as nothing has moved since they died.
fn promote_in_place(space: &mut Space, starts: &ObjectStarts, region: Region) {
    region.set_kind(Kind::Old);
    let mut gap_start = region.start();
    for object in slots::objects(region.used()) {
        starts.record(gap_start..object.address());
        gap_start = object.address() + object.size();
        starts.record(object.address()..gap_start);
        slots::each(object, Slot::dirty_card);
    }
    region.set_top(gap_start);
    space.old_used += region.used().len();
}

fn sweep_large_objects(space: &mut Space) {
    for head in std::mem::take(&mut space.large_young) {
        match head.kind() {
            Kind::LargeOld => {
                space.large_old.push(head);
                space.old_used += head.used().len();
            }
            Kind::Survivor => {
                head.set_kind(Kind::LargeYoung);
                space.large_young.push(head);
            }
            _ => space.give_back(head),
        }
    }
}
