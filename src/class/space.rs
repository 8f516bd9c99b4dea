//! The class space: memory below 2 GB for classes and their members, mapped as it is needed.

use std::collections::{BTreeMap, BTreeSet};
use std::ptr::NonNull;

use parking_lot::Mutex;

use crate::heap::address_space::{self, CLASSES};

/// An object's header has no room for the low bits of its class's address.
const ALIGNMENT: usize = 64;
const GROWTH: usize = 4 << 20;

static SPACE: Mutex<Space> = Mutex::new(Space { top: CLASSES.start, mapped: CLASSES.start, gaps: Gaps::new() });

struct Space {
    top: usize,
    mapped: usize,
    gaps: Gaps,
}

/// The ranges that unloading gave back. No two are adjacent.
struct Gaps {
    by_address: BTreeMap<usize, usize>,
    by_size: BTreeSet<(usize, usize)>,
}

impl Gaps {
    const fn new() -> Gaps {
        Gaps { by_address: BTreeMap::new(), by_size: BTreeSet::new() }
    }

    fn remove(&mut self, address: usize) -> Option<usize> {
        let size = self.by_address.remove(&address)?;
        self.by_size.remove(&(size, address));
        Some(size)
    }

    fn give(&mut self, mut address: usize, mut size: usize) {
        size += self.remove(address + size).unwrap_or(0);
        if let Some((&before, &length)) = self.by_address.range(..address).next_back()
            && before + length == address
        {
            self.remove(before);
            (address, size) = (before, size + length);
        }
        self.by_address.insert(address, size);
        self.by_size.insert((size, address));
    }

    fn take(&mut self, size: usize) -> Option<usize> {
        let &(length, address) = self.by_size.range((size, 0)..).next()?;
        self.remove(address);
        if length > size {
            self.give(address + size, length - size);
        }
        Some(address)
    }
}

impl Space {
    fn extend(&mut self, size: usize) -> Option<usize> {
        let (start, end) = (self.top, self.top + size);
        if end > self.mapped {
            let mapped = Some(end.next_multiple_of(GROWTH)).filter(|&mapped| mapped <= CLASSES.end)?;
            address_space::reserve(self.mapped..mapped, libc::PROT_READ | libc::PROT_WRITE).ok()?;
            address_space::prefer_huge_pages(self.mapped..mapped, 0);
            self.mapped = mapped;
        }
        self.top = end;
        Some(start)
    }
}

/// `size` bytes of no particular content, aligned to 64. `None` if the space is full.
pub fn allocate(size: usize) -> Option<NonNull<u8>> {
    let size = size.next_multiple_of(ALIGNMENT);
    let mut space = SPACE.lock();
    NonNull::new(space.gaps.take(size).or_else(|| space.extend(size))? as *mut u8)
}

/// # Safety
/// The block came from [`allocate`] with this size, and nothing refers to it any more.
pub unsafe fn free(address: usize, size: usize) {
    SPACE.lock().gaps.give(address, size.next_multiple_of(ALIGNMENT));
}

#[cfg(test)]
mod tests {
    use super::Gaps;

    #[test]
    fn neighbouring_gaps_merge_and_the_tightest_is_used() {
        let mut gaps = Gaps::new();
        for (address, size) in [(0, 64), (128, 64), (1024, 128), (64, 64)] {
            gaps.give(address, size);
        }
        assert_eq!(gaps.take(256), None);
        assert_eq!(gaps.take(64), Some(1024));
        assert_eq!(gaps.take(192), Some(0));
        assert_eq!(gaps.take(64), Some(1088));
        assert_eq!(gaps.take(64), None);
    }
}
