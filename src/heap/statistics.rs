//! The causes and depths of collections, and the figures that monitoring reads.

use std::fmt;
use std::time::{Duration, Instant};

/// Why a collection was started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    AllocationFailure,
    /// `System.gc`.
    Explicit,
    /// Space for classes, compiled code or frozen stacks has run out.
    Metadata,
    /// A tool asked for it, or for a view of what is alive.
    Diagnosis,
    /// A concurrent cycle needs a pause to go on.
    Cycle,
    /// The program has fallen idle.
    Idle,
    /// `-XX:GCEvery`.
    Stress,
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Cause::AllocationFailure => "Allocation Failure",
            Cause::Explicit => "System.gc()",
            Cause::Metadata => "Metadata GC Threshold",
            Cause::Diagnosis => "Diagnostic Command",
            Cause::Cycle => "Concurrent Cycle",
            Cause::Idle => "G1 Periodic Collection",
            Cause::Stress => "GCEvery",
        })
    }
}

/// How much a collection does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Young,
    Full,
    /// A full collection that moves large objects too, and leaves no gaps.
    Packing,
    /// A packing collection that also clears all soft references: the last before `OutOfMemoryError`.
    Exhaustive,
}

impl Depth {
    pub fn deeper(self) -> Option<Depth> {
        match self {
            Depth::Young => Some(Depth::Full),
            Depth::Full => Some(Depth::Packing),
            Depth::Packing => Some(Depth::Exhaustive),
            Depth::Exhaustive => None,
        }
    }
}

/// What a pause is for. All but a full one include a young collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    Young,
    /// It starts a concurrent cycle.
    ConcurrentStart,
    /// It tries to finish the marking.
    Remark,
    /// It hands over the references that the cycle has cleared, and starts the sweeping.
    Cleanup,
    /// It also evacuates old regions.
    Mixed,
    Full,
}

/// What a marking that has just ended has found of the things outside the heap that own root cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    OwnersLive,
    /// Classes or compiled code may have died.
    OwnersDied,
}

/// The collections of one kind so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Collections {
    pub count: u64,
    pub time: Duration,
    pub last_ended: Option<Instant>,
}

impl Collections {
    pub(super) fn add(&mut self, start: Instant, end: Instant) {
        *self = Collections { count: self.count + 1, time: self.time + (end - start), last_ended: Some(end) };
    }
}

/// A snapshot of the heap. Sizes are in bytes, and `used <= total <= max`.
#[derive(Clone, Copy, Debug)]
pub struct Statistics {
    pub used: usize,
    /// The part of `used` that is in the young generation.
    pub young_used: usize,
    /// The part of `young_used` that has survived a collection.
    pub survivors_used: usize,
    /// The part of `total` that the young generation has, or may take before the next collection.
    pub young_total: usize,
    /// How large the heap is at present.
    pub total: usize,
    pub max: usize,
    pub young: Collections,
    pub full: Collections,
    /// The remarks and cleanups of concurrent cycles.
    pub cycle_pauses: Collections,
    /// The cycles themselves, with the time from the start of each to its end.
    pub cycles: Collections,
    /// How many young collections an object survives at present before it is promoted, and how many at most.
    pub tenuring_age: u8,
    pub greatest_tenuring_age: u8,
}

/// How many bytes of a part of the heap are in use, and how many it has.
#[derive(Clone, Copy, Debug)]
pub struct Occupancy {
    pub used: usize,
    pub size: usize,
}

impl Statistics {
    /// How many pauses there have been.
    pub fn pauses(&self) -> u64 {
        self.young.count + self.full.count + self.cycle_pauses.count
    }

    pub fn free(&self) -> usize {
        self.total - self.used
    }

    pub fn young_generation(&self) -> Occupancy {
        Occupancy { used: self.young_used, size: self.young_total }
    }

    /// The part of the young generation for what has been allocated since the last collection.
    pub fn eden(&self) -> Occupancy {
        Occupancy { used: self.young_used - self.survivors_used, size: self.young_total - self.survivors_used }
    }

    /// The rest of the young generation. It has no room of its own to spare.
    pub fn survivors(&self) -> Occupancy {
        Occupancy { used: self.survivors_used, size: self.survivors_used }
    }

    /// The generations draw on one stock of regions. Those that the young one may not take count as the old one's.
    pub fn old_generation(&self) -> Occupancy {
        Occupancy { used: self.used - self.young_used, size: self.total - self.young_total }
    }
}
