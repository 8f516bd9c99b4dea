//! The search for dirty cards in a young collection, cut into tasks that its threads share.
//!
//! Promotion writes into holes between old objects, where a walk over a dirty card might be. So the ordinary regions
//! are searched in *stretches*, each of them once, and a thread sees to that before it promotes into one.

use std::ops::Range;
use std::sync::Once;
use std::sync::atomic::Ordering::Acquire;
use std::sync::atomic::fence;

use super::cards;
use super::concurrent::is_dead;
use super::region::{Kind, Piece, Region};
use super::space::Space;

/// Tags the task of searching a stretch. It has the first region above the tag, and above that the head of its span,
/// or zero for ordinary regions.
pub const STRETCH: usize = 1;
/// How many regions a stretch has.
const STRETCH_LENGTH: u32 = 32;

/// Neighbouring dirty cards.
pub struct DirtyRun {
    /// The first region of the part of the old generation in which they lie.
    pub head: Region,
    pub memory: Range<usize>,
}

pub struct Search {
    ordinary: Range<u32>,
    stretches: Vec<Once>,
}

impl Search {
    /// Plans the search, and adds its tasks to `tasks`.
    pub fn new(space: &Space, tasks: &mut Vec<usize>) -> Search {
        let mut add = |head: Region, regions: Range<u32>| {
            let firsts = regions.step_by(STRETCH_LENGTH as usize);
            tasks.extend(firsts.map(|first| (head.0 as usize) << 32 | (first as usize) << 2 | STRETCH));
        };
        let large = space.large_old.iter().filter(|head| !is_dead(head.start()) && head.large_object_has_slots());
        for &head in large.chain(&space.packed) {
            add(head, head.0..head.0 + head.span().len() as u32);
        }
        let ordinary = space.small_regions();
        add(Region(0), ordinary.clone());
        let stretches = ordinary.clone().step_by(STRETCH_LENGTH as usize).map(|_| Once::new()).collect();
        Search { ordinary, stretches }
    }

    /// Cleans the dirty cards of a task's stretch, and gives them to `scan`.
    pub fn run(&self, task: usize, scan: impl FnOnce(Vec<DirtyRun>)) {
        let (head, first) = (Region((task >> 32) as u32), task as u32 >> 2);
        if head == Region(0) {
            return self.finish_around(Region(first), scan);
        }
        let end = (first + STRETCH_LENGTH).min(head.0 + head.span().len() as u32);
        scan(take_dirty((first..end).map(|number| Piece { head, region: Region(number) })));
    }

    /// Returns once the stretch of an ordinary region has been scanned, with `scan` unless another thread is first.
    pub fn finish_around(&self, region: Region, scan: impl FnOnce(Vec<DirtyRun>)) {
        let number = (region.0 - self.ordinary.start) / STRETCH_LENGTH;
        let Some(stretch) = self.stretches.get(number as usize) else { return };
        stretch.call_once(|| {
            let first = self.ordinary.start + number * STRETCH_LENGTH;
            let regions = (first..self.ordinary.end.min(first + STRETCH_LENGTH)).map(Region);
            let old = regions.filter(|region| matches!(region.kind(), Kind::Old | Kind::Candidate));
            // Another thread may have taken the region just now, and has then reset its top.
            scan(take_dirty(old.inspect(|_| fence(Acquire)).map(|region| Piece { head: region, region })));
        });
    }
}

fn take_dirty(pieces: impl Iterator<Item = Piece>) -> Vec<DirtyRun> {
    let mut runs = Vec::new();
    for piece in pieces.filter(|piece| cards::any_dirty(piece.used())) {
        runs.extend(cards::take_dirty(piece.used()).map(|memory| DirtyRun { head: piece.head, memory }));
    }
    runs
}
