//! Turning dead objects into gaps while the program runs, and freeing the regions that have nothing else.
//!
//! The program cannot reach what is dead, and promotion goes only into regions that have been swept or are new. So a
//! step has its region's dead memory to itself.

use std::ops::Range;

use parking_lot::MutexGuard;

use super::LockedHeap;
use super::evacuation::Candidate;
use super::marks::{is_dead, marks};
use crate::heap::address_space::discard_within;
use crate::heap::collector::cards::ObjectStarts;
use crate::heap::collector::check;
use crate::heap::collector::holes::{Hole, Holes};
use crate::heap::collector::region::{Kind, Piece, REGION_SIZE};
use crate::heap::collector::space::Space;
use crate::heap::config;

#[derive(Default)]
pub struct Sweeping {
    /// The lowest is swept first.
    pieces: Vec<Piece>,
    /// A region with no more live bytes than this is worth evacuating.
    sparse_limit: usize,
    /// Such regions. Their holes are held back, as they would only have to be emptied again.
    pub sparse: Vec<Candidate>,
    /// The dead bytes in packed spans, which only a full collection wins back.
    pub stranded: usize,
    /// Whether the system gets the pages within holes. Not every sparse region can be evacuated.
    releases_holes: bool,
    reset_steps: usize,
}

impl Sweeping {
    /// Sets the whole old generation aside as unswept. The world is stopped, and the marking has just ended.
    pub fn start(space: &mut Space, sparse_limit: usize, releases_holes: bool) -> Sweeping {
        let mut pieces = Vec::from_iter(space.small_pieces());
        pieces.reverse();
        pieces.iter().map(|piece| &piece.region).chain(&space.large_old).for_each(|region| region.set_unswept(true));
        space.holes = Holes::default();
        space.mirrors = None;
        Sweeping { pieces, sparse_limit, releases_holes, ..Sweeping::default() }
    }
}

/// Frees the dead large objects, which takes no look at their memory.
pub fn sweep_large_objects(space: &mut Space) {
    for head in std::mem::take(&mut space.large_old) {
        if is_dead(head.start()) {
            space.give_back(head);
        } else {
            head.set_unswept(false);
            space.large_old.push(head);
        }
    }
}

/// Does one job. False if there is none.
pub fn step(heap: &mut LockedHeap) -> bool {
    let Some(piece) = heap.cycle.sweeping.pieces.pop() else { return heap.cycle.workers <= 1 && reset_marks(heap) };
    let (starts, releases_holes) = (heap.starts, heap.cycle.sweeping.releases_holes);
    let (live, holes) = MutexGuard::unlocked(heap, || {
        let (live, holes) = sweep(piece, starts);
        holes.iter().filter(|_| releases_holes).for_each(|&hole| release(hole));
        (live, holes)
    });
    let heap = &mut **heap;
    let sweeping = &mut heap.cycle.sweeping;
    let wasted = REGION_SIZE - live - holes.iter().map(|hole| hole.size()).sum::<usize>();
    piece.region.set_unswept(false);
    if piece.head.kind() == Kind::Packed {
        sweeping.stranded += piece.used().len() - live;
    } else if live == 0 {
        heap.space.give_back(piece.region);
    } else if live <= sweeping.sparse_limit || wasted > REGION_SIZE / 3 {
        sweeping.sparse.push(Candidate::new(piece.region, live, holes));
    } else {
        heap.space.holes.add_region(&holes);
    }
    true
}

/// Gives the system the whole pages of a hole, after the word that makes it a gap.
fn release(hole: Hole) {
    // SAFETY: nothing is alive in a hole.
    unsafe { discard_within(hole.start() + 1..hole.start() + hole.size()) };
}

fn reset_marks(heap: &mut LockedHeap) -> bool {
    let step = heap.cycle.sweeping.reset_steps;
    heap.cycle.sweeping.reset_steps += 1;
    MutexGuard::unlocked(heap, || marks().reset(step))
}

/// Returns how many bytes of the piece are alive, and its holes.
fn sweep(piece: Piece, starts: &ObjectStarts) -> (usize, Vec<Hole>) {
    let (window, is_checked) = (piece.used(), config().is_checked());
    let (mut end, mut live, mut holes) = (window.start, 0, Vec::new());
    let make_gap = |gap: Range<usize>| {
        if is_checked {
            check::poison(gap.clone());
        }
        // SAFETY: callers pass what lies between the marked objects of the piece.
        unsafe { starts.make_gap(gap) };
    };
    if !window.is_empty() {
        marks().each_overlapping(starts, &window, |object| {
            let start = object.address().max(window.start);
            if start > end {
                make_gap(end..start);
                holes.extend(Hole::new(end..start));
            }
            end = window.end.min(object.address() + object.size());
            live += end - start;
        });
    }
    if piece.head.kind() == Kind::Packed {
        make_gap(end..window.end);
    } else if live > 0 {
        piece.region.set_top(end);
        holes.extend(Hole::new(end..piece.region.end()));
    }
    (live, holes)
}
