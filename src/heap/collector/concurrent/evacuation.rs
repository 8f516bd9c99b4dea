//! Emptying sparse old regions, a few in each young collection.
//!
//! To move an object is to update every reference to it, so each *candidate* gets a list of the cards that refer into
//! it. One pass over the old generation fills the lists while the program runs. What changes meanwhile and afterwards
//! is on a dirty card or in a promoted object, so a young collection sees it, and reports it. When a candidate's turn
//! comes, its cards are dirtied and it joins the nursery.
//!
//! Nothing lists the root cells and interned strings that refer into a region. A candidate that has one is spared, and
//! so is one that is pinned, or that too many cards refer to. Its holes are filled instead.

use std::time::Duration;

use parking_lot::MutexGuard;

use super::{CELLS_PER_STEP, LockedHeap, Sweep};
use crate::heap::WeakSet;
use crate::heap::access::cell_table::CellTable;
use crate::heap::access::{CARD_SHIFT, Slot};
use crate::heap::collector::cards::{self, ObjectStarts};
use crate::heap::collector::holes::Hole;
use crate::heap::collector::region::{self, Kind, Piece, REGION_SIZE, Region};
use crate::heap::collector::space::Space;
use crate::heap::collector::{slots, walk, young};

/// What a young collection is taken to spend on a card, and on a kilobyte that it copies.
const CARD_COST: Duration = Duration::from_nanos(200);
const KILOBYTE_COST: Duration = Duration::from_nanos(1000);
/// A candidate with more cards is spared.
const MOST_CARDS: usize = 8192;

/// A card with a slot that refers into a candidate.
#[derive(Clone, Copy, PartialEq)]
pub struct Remembered {
    target: Region,
    card: u32,
}

impl Remembered {
    #[inline]
    pub fn new(slot: Slot, target: usize) -> Remembered {
        Remembered { target: Region::containing(target), card: (slot.0 >> CARD_SHIFT) as u32 }
    }
}

pub struct Candidate {
    region: Region,
    live: usize,
    holes: Vec<Hole>,
    /// A card may be listed twice, and may no longer refer here or be old at all.
    cards: Vec<u32>,
}

impl Candidate {
    pub fn new(region: Region, live: usize, holes: Vec<Hole>) -> Candidate {
        Candidate { region, live, holes, cards: Vec::new() }
    }

    /// The bytes that evacuating it frees.
    pub fn gain(&self) -> usize {
        REGION_SIZE - self.live
    }

    /// Leaves the region where it is, and lets promotion fill its holes.
    pub fn spare(self, space: &mut Space) {
        region::spare(self.region.start());
        space.holes.add_region(&self.holes);
    }
}

#[derive(Default)]
pub struct Evacuation {
    /// They ascend, and the highest goes first.
    candidates: Vec<Candidate>,
    /// What the pass has yet to look at.
    pieces: Vec<Piece>,
    cells: Sweep,
    shards: Sweep,
}

impl Evacuation {
    /// The world is stopped.
    pub fn start(space: &Space, mut candidates: Vec<Candidate>) -> Evacuation {
        candidates.sort_unstable_by_key(|candidate| candidate.region);
        candidates.iter().for_each(|candidate| candidate.region.set_kind(Kind::Candidate));
        let large = space.large_old.iter().filter(|head| head.large_object_has_slots());
        let large = large.flat_map(|&head| Piece::all_of(head));
        // The pass must not come across a mirror that is half made, so the next young collection reads that region.
        let pieces = space.small_pieces().filter(|piece| Some(piece.region) != space.mirrors).chain(large).collect();
        for region in space.mirrors.iter() {
            region.used().step_by(cards::CARD_SIZE).for_each(|address| Slot(address).dirty_card());
        }
        Evacuation {
            candidates,
            pieces,
            cells: Sweep::over(CellTable::lock().count()),
            shards: Sweep::over(WeakSet::interned().shard_count()),
        }
    }

    /// The bytes that the remaining candidates will free.
    pub fn gain(&self) -> usize {
        self.candidates.iter().map(Candidate::gain).sum()
    }

    pub fn is_done(&self) -> bool {
        self.candidates.is_empty()
    }

    pub fn remember(&mut self, remembered: &[Remembered]) {
        for &Remembered { target, card } in remembered {
            let Ok(index) = self.candidates.binary_search_by_key(&target, |candidate| candidate.region) else {
                continue;
            };
            let cards = &mut self.candidates[index].cards;
            if cards.len() == MOST_CARDS {
                region::spare(target.start());
            } else if cards.last() != Some(&card) {
                cards.push(card);
            }
        }
    }

    /// Adds as many candidates to the nursery as the coming young collection can empty in about `time`, and one at the
    /// least. Returns their live bytes. With no room to copy one into, it gives up on them all.
    pub fn condemn_some(&mut self, space: &mut Space, time: Duration) -> usize {
        let (mut cost, mut live) = (Duration::ZERO, 0);
        while let Some(candidate) = self.candidates.pop_if(|_| cost < time) {
            let region = candidate.region;
            let has_room = young::has_room(space, 1);
            if !has_room && live > 0 {
                self.candidates.push(candidate);
                break;
            }
            if !has_room || region.kind() != Kind::Candidate || region.is_pinned() {
                candidate.spare(space);
                continue;
            }
            candidate.cards.iter().for_each(|&card| Slot((card as usize) << CARD_SHIFT).dirty_card());
            region.set_kind(Kind::Nursery);
            space.nursery.push(region);
            space.old_used = space.old_used.saturating_sub(candidate.live);
            cost += CARD_COST * candidate.cards.len() as u32 + KILOBYTE_COST * candidate.live.div_ceil(1024) as u32;
            live += candidate.live;
        }
        live
    }

    pub fn abandon(self, space: &mut Space) {
        self.candidates.into_iter().for_each(|candidate| candidate.spare(space));
    }
}

/// Does one job of the pass that fills the lists. False if there is none.
pub fn step(heap: &mut LockedHeap) -> bool {
    let (starts, evacuation) = (heap.starts, &mut heap.cycle.evacuation);
    if let Some(numbers) = evacuation.cells.next(CELLS_PER_STEP) {
        MutexGuard::unlocked(heap, || CellTable::lock().part(numbers).for_each(|(cell, _)| region::spare(cell.load())));
    } else if let Some(shard) = evacuation.shards.next(1) {
        MutexGuard::unlocked(heap, || WeakSet::interned().shard(shard.start).for_each(region::spare));
    } else if let Some(piece) = evacuation.pieces.pop() {
        let remembered = MutexGuard::unlocked(heap, || references_to_candidates(piece, starts));
        heap.cycle.evacuation.remember(&remembered);
    } else {
        return false;
    }
    true
}

fn references_to_candidates(piece: Piece, starts: &ObjectStarts) -> Vec<Remembered> {
    let (window, mut found) = (piece.used(), Vec::new());
    if window.is_empty() {
        return found;
    }
    walk::each_on_cards(starts, piece.head, &window, |object| {
        slots::each_within(object, &window, |slot| {
            let remembered = Remembered::new(slot, slot.load());
            let leads_to_another = remembered.target.kind() == Kind::Candidate && remembered.target != piece.region;
            if leads_to_another && found.last() != Some(&remembered) {
                found.push(remembered);
            }
        });
    });
    found
}
