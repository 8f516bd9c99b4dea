//! Holes: the gaps in old regions that are large enough to promote objects into.
//!
//! They are sorted into classes by size, and an object goes into the smallest class that has room for it. So small
//! objects fill the small holes, and leave the large ones to arrays.

use std::ops::Range;

use super::region::Region;

/// A smaller gap stays unused until a neighbour dies, or its region is evacuated.
pub const SMALLEST_HOLE: usize = 256;
/// Each class has holes four times as large as the one before.
pub const CLASSES: usize = 5;
const SIZE_SHIFT: u32 = 40;

/// A hole's address, with its size above that.
#[derive(Clone, Copy)]
pub struct Hole(usize);

impl Hole {
    /// None if the gap is too small to be worth filling.
    pub fn new(gap: Range<usize>) -> Option<Hole> {
        (gap.len() >= SMALLEST_HOLE).then_some(Hole(gap.len() << SIZE_SHIFT | gap.start))
    }

    pub fn start(self) -> usize {
        self.0 & ((1 << SIZE_SHIFT) - 1)
    }

    pub fn size(self) -> usize {
        self.0 >> SIZE_SHIFT
    }

    pub fn region(self) -> Region {
        Region::containing(self.start())
    }
}

/// The class of the holes that have `size` bytes.
pub fn class_of(size: usize) -> usize {
    ((size / SMALLEST_HOLE).max(1).ilog2() as usize / 2).min(CLASSES - 1)
}

/// The holes that no thread of a young collection has taken.
#[derive(Default)]
pub struct Holes {
    /// For each class, batches of holes that lie in one region. A batch is used from its end.
    batches: [Vec<Vec<Hole>>; CLASSES],
    bytes: usize,
}

impl Holes {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Adds the holes of one region, which ascend.
    pub fn add_region(&mut self, holes: &[Hole]) {
        for class in 0..CLASSES {
            let batch = holes.iter().rev().filter(|hole| class_of(hole.size()) == class);
            self.add(class, batch.copied().collect());
        }
    }

    /// Adds a batch, which may be empty.
    pub fn add(&mut self, class: usize, batch: Vec<Hole>) {
        if !batch.is_empty() {
            self.bytes += batch.iter().map(|hole| hole.size()).sum::<usize>();
            self.batches[class].push(batch);
        }
    }

    pub fn take(&mut self, class: usize) -> Option<Vec<Hole>> {
        let batch = self.batches[class].pop()?;
        self.bytes -= batch.iter().map(|hole| hole.size()).sum::<usize>();
        Some(batch)
    }
}
