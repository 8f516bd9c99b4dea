//! Regions: the equal pieces into which the heap is cut, and the tables that describe them.
//!
//! The tables cover the whole address space that references reach, and cost nothing where they are not touched.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicUsize};

use crate::heap::address_space::HEAP;
use crate::heap::{Ref, ShapeKind};

pub const REGION_SHIFT: u32 = 18;
pub const REGION_SIZE: usize = 1 << REGION_SHIFT;
/// An object above this size starts its life in regions of its own, and moves only when the heap is packed.
pub const LARGEST_SMALL_OBJECT: usize = REGION_SIZE / 2;
const REGIONS: usize = HEAP.end >> REGION_SHIFT;

/// The kinds from `Survivor` on are young.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Kind {
    /// Also the kind of what lies outside the heap, null included.
    Free,
    Old,
    /// The first region of a large object.
    LargeOld,
    /// The first region of a span of old objects of any size, which lie end to end across the regions' borders.
    Packed,
    /// Any further region of a large object or of a packed span.
    Tail,
    /// A sparse old region, which a coming young collection is to empty.
    Candidate,
    /// Holds what the young collection under way has found alive and keeps young.
    Survivor,
    /// Holds objects that the next collection moves: new ones, and survivors of the last.
    Nursery,
    LargeYoung,
}

static KINDS: [AtomicU8; REGIONS] = [const { AtomicU8::new(Kind::Free as u8) }; REGIONS];

struct Details {
    /// Bytes in use from the region's start, gaps included. For a span they reach beyond its first region.
    used: AtomicUsize,
    pins: AtomicU32,
    /// Whether the memory has been handed out since the system last zeroed it.
    touched: AtomicBool,
    /// Whether the region is free, and has been zeroed since it was touched.
    wiped: AtomicBool,
    /// Whether a concurrent cycle has marked the region, and its dead objects have yet to be turned into gaps.
    unswept: AtomicBool,
}

static DETAILS: [Details; REGIONS] = [const {
    Details {
        used: AtomicUsize::new(0),
        pins: AtomicU32::new(0),
        touched: AtomicBool::new(false),
        wiped: AtomicBool::new(false),
        unswept: AtomicBool::new(false),
    }
}; REGIONS];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region(pub u32);

impl Region {
    #[inline(always)]
    pub fn containing(address: usize) -> Region {
        Region((address >> REGION_SHIFT) as u32)
    }

    #[inline]
    pub fn start(self) -> usize {
        (self.0 as usize) << REGION_SHIFT
    }

    pub fn end(self) -> usize {
        self.start() + REGION_SIZE
    }

    #[inline(always)]
    pub fn kind(self) -> Kind {
        // SAFETY: the table only ever holds kinds.
        unsafe { std::mem::transmute::<u8, Kind>(KINDS[self.0 as usize % REGIONS].load(Relaxed)) }
    }

    /// Whether the large object that starts in this region can hold references.
    pub fn large_object_has_slots(self) -> bool {
        Ref::at(self.start()).shape().kind != ShapeKind::PrimitiveArray
    }

    pub fn set_kind(self, kind: Kind) {
        KINDS[self.0 as usize].store(kind as u8, Relaxed);
    }

    /// Changes the kind if it is `from`. True for the one thread that does.
    pub fn claim(self, from: Kind, to: Kind) -> bool {
        KINDS[self.0 as usize].compare_exchange(from as u8, to as u8, Relaxed, Relaxed).is_ok()
    }

    fn details(self) -> &'static Details {
        &DETAILS[self.0 as usize]
    }

    /// The end of the part that is in use.
    pub fn top(self) -> usize {
        self.start() + self.details().used.load(Relaxed)
    }

    pub fn set_top(self, top: usize) {
        self.details().used.store(top - self.start(), Relaxed);
    }

    pub fn used(self) -> Range<usize> {
        self.start()..self.top()
    }

    /// This region and, for a large object or a packed span, those that continue it.
    pub fn span(self) -> impl ExactSizeIterator<Item = Region> {
        (self.0..self.0 + self.used().len().div_ceil(REGION_SIZE).max(1) as u32).map(Region)
    }

    pub fn is_pinned(self) -> bool {
        self.details().pins.load(Relaxed) != 0
    }

    pub fn is_touched(self) -> bool {
        self.details().touched.load(Relaxed)
    }

    pub fn set_touched(self, touched: bool) {
        self.details().touched.store(touched, Relaxed);
        self.details().wiped.store(false, Relaxed);
    }

    /// Whether a free region's memory is known to be zero.
    pub fn is_zero(self) -> bool {
        !self.is_touched() || self.details().wiped.load(Relaxed)
    }

    pub fn set_wiped(self) {
        self.details().wiped.store(true, Relaxed);
    }

    #[inline]
    pub fn is_unswept(self) -> bool {
        self.details().unswept.load(Relaxed)
    }

    pub fn set_unswept(self, unswept: bool) {
        self.details().unswept.store(unswept, Relaxed);
    }
}

/// One region of the old generation, with the first region of the large object or packed span that it belongs to. For
/// an ordinary region the two are the same.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub head: Region,
    pub region: Region,
}

impl Piece {
    pub fn all_of(head: Region) -> impl Iterator<Item = Piece> {
        head.span().map(move |region| Piece { head, region })
    }

    pub fn used(self) -> Range<usize> {
        self.region.start()..self.head.top().min(self.region.end())
    }
}

/// Whether the object at `address` is young, or lies in a candidate for evacuation.
#[inline(always)]
pub fn may_move(address: usize) -> bool {
    Region::containing(address).kind() >= Kind::Candidate
}

/// Withdraws the region of the object at `address` from evacuation, if it is a candidate.
#[inline]
pub fn spare(address: usize) {
    let region = Region::containing(address);
    if region.kind() == Kind::Candidate {
        region.claim(Kind::Candidate, Kind::Old);
    }
}

#[inline(always)]
pub fn is_young(address: usize) -> bool {
    Region::containing(address).kind() >= Kind::Survivor
}

/// Whether `address` is where one region ends and the next begins. No new small object may lie across it.
pub fn starts_region(address: usize) -> bool {
    address.is_multiple_of(REGION_SIZE)
}

/// Keeps `object` where it is until a matching [`unpin`]. The caller must keep it alive.
pub fn pin(object: Ref<'_>) {
    Region::containing(object.address()).details().pins.fetch_add(1, Relaxed);
}

/// Whether any object is pinned.
pub fn has_pins() -> bool {
    super::allocator::Heap::lock().space.regions().any(Region::is_pinned)
}

pub fn unpin(object: Ref<'_>) {
    // Native code that releases twice must not leave the region pinned for ever.
    let _ = Region::containing(object.address()).details().pins.fetch_update(Relaxed, Relaxed, |n| n.checked_sub(1));
}
