//! The side tables of a concurrent cycle. They are reserved when the first one starts, and are zero between cycles.

use std::io;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use memmap2::{MmapMut, MmapOptions};

use crate::heap::address_space::{HEAP, discard, fill};
use crate::heap::collector::cards::{CARD_SIZE, ObjectStarts};
use crate::heap::collector::region::{Kind, Region};
use crate::heap::collector::tracer::MarkTable;
use crate::heap::huge_pages;
use crate::heap::{Ref, ReferenceStrength, ShapeKind};

const WORD: usize = 8;
/// How many bytes of each table one step of the reset gives back.
const RESET_STEP: usize = 2 << 20;

/// One bit for every `GRAIN` bytes of the heap.
pub struct Bits<const GRAIN: usize>(MmapMut);

impl<const GRAIN: usize> Bits<GRAIN> {
    /// The bytes of the heap that one word of the table stands for.
    const SPAN: usize = 64 * GRAIN;

    fn new(heap_size: usize) -> io::Result<Self> {
        let size = (heap_size / GRAIN / 8).next_multiple_of(RESET_STEP);
        let bits = Bits(MmapOptions::new().len(size).no_reserve_swap().map_anon()?);
        huge_pages::prefer(bits.memory(), RESET_STEP);
        Ok(bits)
    }

    fn memory(&self) -> Range<usize> {
        self.0.as_ptr() as usize..self.0.as_ptr() as usize + self.0.len()
    }

    #[inline(always)]
    fn word(&self, address: usize) -> &AtomicU64 {
        // SAFETY: the mapping is aligned, and is only ever used as these words.
        let words = unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast::<AtomicU64>(), self.0.len() / 8) };
        &words[(address - HEAP.start) / Self::SPAN]
    }

    #[inline(always)]
    fn bit(address: usize) -> u64 {
        1 << (address / GRAIN % 64)
    }

    #[inline(always)]
    pub fn get(&self, address: usize) -> bool {
        self.word(address).load(Relaxed) & Self::bit(address) != 0
    }

    /// True for the one caller that is first.
    #[inline(always)]
    pub fn set(&self, address: usize) -> bool {
        !self.get(address) && self.word(address).fetch_or(Self::bit(address), Relaxed) & Self::bit(address) == 0
    }

    pub fn is_empty_in(&self, region: Region) -> bool {
        (region.start()..region.end()).step_by(Self::SPAN).all(|address| self.word(address).load(Relaxed) == 0)
    }

    /// Clears the bits of `region`, and visits the addresses of those that were set.
    pub fn take(&self, region: Region, mut visit: impl FnMut(usize)) {
        for base in (region.start()..region.end()).step_by(Self::SPAN) {
            each_bit(self.word(base).swap(0, Relaxed), |bit| visit(base + bit * GRAIN));
        }
    }

    /// Has the system put memory behind the bits of `region`. They fill a page.
    pub fn page_in(&self, region: Region) {
        // Only a write does that, and the compiler must not see that this one changes nothing.
        self.word(region.start()).fetch_or(std::hint::black_box(0), Relaxed);
    }

    #[inline]
    pub fn prefetch(&self, address: usize) {
        crate::arch::prefetch(self.word(address).as_ptr() as usize);
    }

    /// Zeroes one step's part of the table. False if the table has no such part.
    fn reset(&self, step: usize) -> bool {
        let start = self.memory().start + step * RESET_STEP;
        // SAFETY: the part lies in the mapping, and nothing reads the marks any more.
        unsafe {
            if start < self.memory().end && !discard(start..start + RESET_STEP) {
                fill(start..start + RESET_STEP, 0);
            }
        }
        start < self.memory().end
    }
}

#[inline(always)]
fn each_bit(mut bits: u64, mut visit: impl FnMut(usize)) {
    while bits != 0 {
        visit(bits.trailing_zeros() as usize);
        bits &= bits - 1;
    }
}

pub struct Marks {
    /// The starts of the objects that are strongly or softly reachable.
    pub strong: Bits<WORD>,
    /// The starts of the objects that only a finalizer can reach. Some may be strongly reachable too.
    finalizable: Bits<WORD>,
    has_finalizable: AtomicBool,
    /// The cards that young collections have found dirty, and the marker has yet to look at.
    pub changed_cards: Bits<CARD_SIZE>,
}

static MARKS: OnceLock<Marks> = OnceLock::new();

pub fn marks() -> &'static Marks {
    MARKS.get().expect("no cycle has ever started")
}

impl Marks {
    /// Reserves the tables, unless that has been done. False if there is no address space for them.
    pub fn reserve(heap_size: usize) -> bool {
        let new = || -> io::Result<Marks> {
            let (strong, finalizable) = (Bits::new(heap_size)?, Bits::new(heap_size)?);
            Ok(Marks { strong, finalizable, has_finalizable: false.into(), changed_cards: Bits::new(heap_size)? })
        };
        MARKS.get().is_some() || new().is_ok_and(|marks| MARKS.set(marks).is_ok())
    }

    /// Does one step of zeroing the tables. False once there is none left.
    pub fn reset(&self, step: usize) -> bool {
        self.has_finalizable.store(false, Relaxed);
        self.changed_cards.reset(step);
        self.finalizable.reset(step);
        self.strong.reset(step)
    }

    /// The marks of either kind for the card around `address`.
    #[inline(always)]
    fn alive_on_card(&self, address: usize) -> u64 {
        let finalizable =
            if self.has_finalizable.load(Relaxed) { self.finalizable.word(address).load(Relaxed) } else { 0 };
        self.strong.word(address).load(Relaxed) | finalizable
    }

    #[inline]
    pub fn is_alive(&self, address: usize) -> bool {
        self.alive_on_card(address) & Bits::<WORD>::bit(address) != 0
    }

    /// Visits the marked objects that overlap `window`, which starts at a card of small objects, in order.
    #[inline(always)]
    pub fn each_overlapping(&self, starts: &ObjectStarts, window: &Range<usize>, mut visit: impl FnMut(Ref<'_>)) {
        let first = starts.before(window.start);
        if first < window.start && self.is_alive(first) && first + Ref::at(first).size() > window.start {
            visit(Ref::at(first));
        }
        for card in window.clone().step_by(CARD_SIZE) {
            each_bit(self.alive_on_card(card), |bit| visit(Ref::at(card + bit * WORD)));
        }
    }
}

/// Whether the last marking has found the object at `address` dead. A dead object lasts only until it is swept.
#[inline]
pub fn is_dead(address: usize) -> bool {
    Region::containing(address).is_unswept() && !marks().is_alive(address)
}

/// Whether the cycle under way clears `reference`, which has `referent` now. Its marking is over.
#[cold]
pub fn will_be_cleared(reference: Ref<'_>, referent: Ref<'_>) -> bool {
    let was_marked_for = |object: Ref<'_>| Region::containing(object.address()).is_unswept();
    // A reference that has been made since then has got its referent from the program, which could reach it.
    if !was_marked_for(reference) || !was_marked_for(referent) {
        return false;
    }
    match reference.shape().kind {
        ShapeKind::Reference(ReferenceStrength::Final) => false,
        ShapeKind::Reference(ReferenceStrength::Phantom) => !marks().is_alive(referent.address()),
        // A finalizer finds the references that only it can reach as it left them, unless their referents are dead.
        _ if !marks().strong.get(reference.address()) => !marks().is_alive(referent.address()),
        _ => !marks().strong.get(referent.address()),
    }
}

/// Whether `address` is that of an object in the old generation.
#[inline(always)]
pub fn is_old(address: usize) -> bool {
    (Kind::Old..Kind::Survivor).contains(&Region::containing(address).kind())
}

/// Marks old objects as strongly reachable, or with `FINALIZABLE` as reachable by a finalizer.
#[derive(Clone, Copy)]
pub struct Shade<const FINALIZABLE: bool>(pub &'static Marks);

impl<const FINALIZABLE: bool> MarkTable for Shade<FINALIZABLE> {
    #[inline(always)]
    fn mark<const SHARED: bool>(self, address: usize) -> bool {
        if !FINALIZABLE {
            return is_old(address) && self.0.strong.set(address);
        }
        let is_first = self.may_die(address) && self.0.finalizable.set(address);
        if is_first {
            self.0.has_finalizable.store(true, Relaxed);
        }
        is_first
    }

    #[inline(always)]
    fn may_die(self, address: usize) -> bool {
        is_old(address) && !self.0.strong.get(address)
    }
}
