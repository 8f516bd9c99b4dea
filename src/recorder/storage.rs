//! The events that are not in a file yet, in batches.
//!
//! While a recording goes to disk, the recorder's thread is woken for each full batch. Otherwise the batches are a ring,
//! from which the oldest is dropped when the memory for events is used up.

use std::collections::VecDeque;

use parking_lot::{Condvar, Mutex};

use super::constants::{Constant, Constants};

/// While a slow disk holds the writing up, the memory for events may be exceeded by this factor before events are lost.
const OVERDRAFT: usize = 4;

/// Whole events, and the constants that they refer to.
#[derive(Default)]
pub struct Batch {
    pub events: Vec<u8>,
    pub constants: Constants,
}

impl Batch {
    fn size(&self) -> usize {
        self.events.len() + self.constants.size()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    Nowhere,
    Memory,
    Disk,
}

#[derive(Clone, Copy)]
pub struct Sizes {
    pub memory: usize,
    pub batch: usize,
}

struct Storage {
    batches: VecDeque<Batch>,
    size: usize,
    sizes: Sizes,
    destination: Destination,
    /// The bytes of events that were meant for the disk and have been dropped, since that was last asked.
    lost: usize,
    has_failed: bool,
}

static STORAGE: Mutex<Storage> = Mutex::new(Storage {
    batches: VecDeque::new(),
    size: 0,
    sizes: Sizes { memory: 10 << 20, batch: 512 << 10 },
    destination: Destination::Nowhere,
    lost: 0,
    has_failed: false,
});
static HAS_WORK: Condvar = Condvar::new();

impl Storage {
    /// The ring must have several batches, or dropping one would empty it.
    fn batch_size(&self) -> usize {
        self.sizes.batch.min(self.sizes.memory / 4)
    }

    fn is_due_for_disk(&self) -> bool {
        self.destination == Destination::Disk && self.size >= self.batch_size()
    }

    fn add<'c>(&mut self, events: &[u8], constants: impl IntoIterator<Item = &'c Constant>) {
        let batch_size = self.batch_size();
        let mut batch = self.batches.pop_back_if(|last| last.size() < batch_size).unwrap_or_default();
        self.size -= batch.size();
        batch.events.extend_from_slice(events);
        constants.into_iter().for_each(|constant| _ = batch.constants.add(constant));
        if batch.size() >= batch_size {
            batch.events.shrink_to_fit();
        }
        self.size += batch.size();
        self.batches.push_back(batch);

        let is_for_disk = self.destination == Destination::Disk;
        let limit = if is_for_disk { self.sizes.memory.saturating_mul(OVERDRAFT) } else { self.sizes.memory };
        // The newest batch does not count, so that one huge event does not push all others out.
        while self.size - self.batches.back().map_or(0, Batch::size) > limit
            && let Some(oldest) = self.batches.pop_front()
        {
            self.size -= oldest.size();
            self.lost += if is_for_disk { oldest.events.len() } else { 0 };
        }
    }

    fn take(&mut self) -> VecDeque<Batch> {
        self.size = 0;
        std::mem::take(&mut self.batches)
    }
}

pub fn add<'c>(events: &[u8], constants: impl IntoIterator<Item = &'c Constant>) {
    let mut storage = STORAGE.lock();
    if storage.destination != Destination::Nowhere {
        storage.add(events, constants);
        if storage.is_due_for_disk() {
            HAS_WORK.notify_one();
        }
    }
}

/// Takes all events out, oldest first.
pub fn take() -> VecDeque<Batch> {
    STORAGE.lock().take()
}

pub fn take_lost_bytes() -> usize {
    std::mem::take(&mut STORAGE.lock().lost)
}

pub fn set_destination(destination: Destination) {
    let mut storage = STORAGE.lock();
    storage.destination = destination;
    if destination == Destination::Nowhere {
        storage.take();
    }
}

pub fn resize(change: impl FnOnce(&mut Sizes)) {
    change(&mut STORAGE.lock().sizes);
}

/// Whether events come faster than the recorder's thread writes them.
pub fn is_backlogged() -> bool {
    let storage = STORAGE.lock();
    storage.destination == Destination::Disk && storage.size > storage.sizes.memory
}

/// What the recorder's thread is to do next.
pub enum Work {
    Write,
    EndRecordings,
}

/// Has the recorder's thread end the recordings that go to disk.
pub fn note_failure() {
    STORAGE.lock().has_failed = true;
    HAS_WORK.notify_one();
}

/// It blocks, so the caller must be in a safe region.
pub fn await_work() -> Work {
    let mut storage = STORAGE.lock();
    HAS_WORK.wait_while(&mut storage, |storage| !storage.has_failed && !storage.is_due_for_disk());
    if std::mem::take(&mut storage.has_failed) { Work::EndRecordings } else { Work::Write }
}

#[cfg(test)]
mod tests {
    use super::{Destination, Sizes, Storage};

    fn filled(destination: Destination) -> Storage {
        let sizes = Sizes { memory: 100, batch: 10 };
        let mut storage = Storage { batches: [].into(), size: 0, sizes, destination, lost: 0, has_failed: false };
        (0..200).for_each(|event| storage.add(&[event; 5], []));
        storage
    }

    #[test]
    fn the_ring_keeps_the_newest_events() {
        let mut storage = filled(Destination::Memory);
        let kept = Vec::from_iter(storage.take().into_iter().flat_map(|batch| batch.events));
        assert_eq!((kept.len(), kept[0], kept[109], storage.lost), (110, 178, 199, 0));
    }

    #[test]
    fn what_a_slow_disk_loses_is_counted() {
        let storage = filled(Destination::Disk);
        assert_eq!((storage.size, storage.lost), (410, 590));
    }
}
