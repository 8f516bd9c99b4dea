//! The memory pools and their managers: their names, and what they hold.
//!
//! Tools find the old generation, or the collector of long pauses, by comparing names with those of HotSpot. So these
//! have the names of G1's, which also keeps its generations in regions from one stock. As with G1, a third collector counts
//! the pauses that belong to concurrent cycles. Tools add up the collectors' times as pauses, so the time that a cycle
//! runs beside the program is in none of them.

use crate::class::{self, MetaspaceUsage};
use crate::heap::{self, Occupancy, Statistics};
use crate::jit::monitoring::{self, CodeUsage};
use crate::release::{self, Feature};

/// All pools at one moment.
#[derive(Clone, Copy)]
pub struct Sample {
    pub heap: Statistics,
    pub metaspace: MetaspaceUsage,
    pub code: CodeUsage,
}

/// What a `MemoryUsage` holds. An unknown size is -1.
#[derive(Clone, Copy)]
pub struct Usage {
    pub initial: i64,
    pub used: usize,
    pub committed: usize,
    pub max: i64,
}

impl Sample {
    pub fn now() -> Sample {
        Sample::with(heap::statistics())
    }

    pub fn with(heap: Statistics) -> Sample {
        Sample { heap, metaspace: class::metaspace_usage(), code: monitoring::code_usage() }
    }

    pub fn of_heap(&self) -> Usage {
        let initial = heap::config().initial_size.map_or(-1, |size| size as i64);
        Usage { initial, used: self.heap.used, committed: self.heap.total, max: self.heap.max as i64 }
    }

    pub fn outside_heap(&self) -> Usage {
        let (classes, code) = (Pool::Classes.usage(self), Pool::Code.usage(self));
        let max = if classes.max < 0 { -1 } else { classes.max.saturating_add(code.max) };
        Usage { initial: 0, used: classes.used + code.used, committed: classes.committed + code.committed, max }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pool {
    Eden,
    Survivors,
    Old,
    Classes,
    Code,
}

impl Pool {
    pub const ALL: [Pool; 5] = [Pool::Eden, Pool::Survivors, Pool::Old, Pool::Classes, Pool::Code];

    pub fn name(self) -> &'static str {
        match self {
            Pool::Eden => "G1 Eden Space",
            Pool::Survivors => "G1 Survivor Space",
            Pool::Old => "G1 Old Gen",
            Pool::Classes => "Metaspace",
            Pool::Code if release::has(Feature::SpacedCodeCacheName) => "Code Cache",
            Pool::Code => "CodeCache",
        }
    }

    pub fn is_young(self) -> bool {
        matches!(self, Pool::Eden | Pool::Survivors)
    }

    pub fn is_heap(self) -> bool {
        self.is_young() || self == Pool::Old
    }

    pub fn managers(self) -> impl Iterator<Item = Manager> {
        Manager::ALL.into_iter().filter(move |manager| manager.pools().contains(&self))
    }

    pub fn usage(self, Sample { heap, metaspace, code }: &Sample) -> Usage {
        let of_heap = |part: Occupancy, max| Usage { initial: -1, used: part.used, committed: part.size, max };
        match self {
            Pool::Eden => of_heap(heap.eden(), -1),
            Pool::Survivors => of_heap(heap.survivors(), -1),
            Pool::Old => of_heap(heap.old_generation(), heap.max as i64),
            Pool::Classes => {
                let max = metaspace.limit.and_then(|limit| limit.try_into().ok()).unwrap_or(-1);
                Usage { initial: 0, used: metaspace.used, committed: metaspace.used, max }
            }
            Pool::Code => Usage { initial: 0, used: code.used, committed: code.mapped, max: code.limit as i64 },
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manager {
    Young,
    Full,
    Concurrent,
    Classes,
    Code,
}

impl Manager {
    pub const ALL: [Manager; 5] = [Manager::Young, Manager::Full, Manager::Concurrent, Manager::Classes, Manager::Code];

    pub fn name(self) -> &'static str {
        match self {
            Manager::Young => "G1 Young Generation",
            Manager::Full => "G1 Old Generation",
            Manager::Concurrent => "G1 Concurrent GC",
            Manager::Classes => "Metaspace Manager",
            Manager::Code => "CodeCacheManager",
        }
    }

    pub fn pools(self) -> &'static [Pool] {
        match self {
            Manager::Young => &[Pool::Eden, Pool::Survivors],
            Manager::Full => &[Pool::Eden, Pool::Survivors, Pool::Old],
            Manager::Concurrent => &[Pool::Old],
            Manager::Classes => &[Pool::Classes],
            Manager::Code => &[Pool::Code],
        }
    }

    /// What a notification says has happened.
    pub fn action(self) -> &'static str {
        match self {
            Manager::Full => "end of major GC",
            Manager::Concurrent => "end of concurrent GC pause",
            _ => "end of minor GC",
        }
    }

    /// Those that this manager has made.
    pub fn collections(self, heap: &Statistics) -> heap::Collections {
        match self {
            Manager::Young => heap.young,
            Manager::Full => heap.full,
            Manager::Concurrent => heap.cycle_pauses,
            Manager::Classes | Manager::Code => heap::Collections::default(),
        }
    }
}
