//! The card table, and the table that leads from a card of the old generation to its first object.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU16, Ordering};

use memmap2::{MmapMut, MmapOptions};

use crate::heap::access::CARD_SHIFT;
use crate::heap::address_space::{CARDS, HEAP, fill};

pub const CARD_SIZE: usize = 1 << CARD_SHIFT;

fn cards_of(memory: &Range<usize>) -> Range<usize> {
    CARDS.start + memory.start / CARD_SIZE..CARDS.start + memory.end.div_ceil(CARD_SIZE)
}

fn read(memory: &Range<usize>) -> &'static [u8] {
    let cards = cards_of(memory);
    // SAFETY: the table covers the whole heap, and callers keep others off these cards while they read them.
    unsafe { std::slice::from_raw_parts(cards.start as *const u8, cards.len()) }
}

/// Cleans every card that `memory` touches.
pub fn clean(memory: Range<usize>) {
    // SAFETY: the table covers the whole heap, and callers own the memory behind these cards.
    unsafe { fill(cards_of(&memory), 0) }
}

pub fn any_dirty(memory: Range<usize>) -> bool {
    let (words, rest) = read(&memory).as_chunks::<8>();
    words.iter().fold(0, |sum, word| sum | u64::from_ne_bytes(*word)) != 0 || rest.iter().any(|&card| card != 0)
}

/// Cleans each run of dirty cards in `memory`, which starts at a card, and yields the memory behind it.
pub fn take_dirty(mut memory: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        if memory.is_empty() {
            return None;
        }
        let cards = read(&memory);
        let skipped = 8 * cards.as_chunks::<8>().0.iter().take_while(|word| **word == [0; 8]).count();
        let first = skipped + cards[skipped..].iter().position(|&card| card != 0)?;
        let count = cards[first..].iter().take_while(|&&card| card != 0).count();
        let run = memory.start + first * CARD_SIZE..memory.end.min(memory.start + (first + count) * CARD_SIZE);
        memory.start = run.end;
        clean(run.clone());
        Some(run)
    })
}

/// For each card of an old region, how many words before the card the object or gap that covers its first byte begins.
/// Inside a large object that distance may not fit an entry, so the entry leads to an earlier card instead: see
/// [`LEAP`].
pub struct ObjectStarts(MmapMut);

/// An entry of `LEAP + n` says to ask the card that lies `2^n` cards back. No distance within a region is this large.
const LEAP: u16 = u16::MAX - 32;

impl ObjectStarts {
    pub fn new(heap_size: usize) -> io::Result<ObjectStarts> {
        MmapOptions::new().len(heap_size / CARD_SIZE * size_of::<u16>()).no_reserve_swap().map_anon().map(ObjectStarts)
    }

    fn entry(&self, card_start: usize) -> &AtomicU16 {
        // SAFETY: the mapping is aligned, and is only ever used as these entries.
        let entries = unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast::<AtomicU16>(), self.0.len() / 2) };
        &entries[(card_start - HEAP.start) / CARD_SIZE]
    }

    /// Notes that a small object, or a gap, fills `extent`.
    #[inline(always)]
    pub fn record(&self, extent: Range<usize>) {
        let mut card_start = (extent.start + CARD_SIZE - 1) & !(CARD_SIZE - 1);
        while card_start < extent.end {
            self.entry(card_start).store(((card_start - extent.start) / 8) as u16, Ordering::Relaxed);
            card_start += CARD_SIZE;
        }
    }

    /// Turns `gap` into one that walks and cards step over.
    ///
    /// # Safety
    /// The memory lies within one old region, and holds nothing that is alive.
    #[inline]
    pub unsafe fn make_gap(&self, gap: Range<usize>) {
        if !gap.is_empty() {
            // SAFETY: the caller's promise.
            unsafe { super::slots::write_gap(gap.clone()) };
            self.record(gap);
        }
    }

    /// Like [`ObjectStarts::record`], for an object of any size.
    pub fn record_large(&self, extent: Range<usize>) {
        let first_card = extent.start.next_multiple_of(CARD_SIZE);
        self.record(extent.start..extent.end.min(first_card + 1));
        for (distance, card_start) in (first_card..extent.end).step_by(CARD_SIZE).enumerate().skip(1) {
            self.entry(card_start).store(LEAP + distance.ilog2() as u16, Ordering::Relaxed);
        }
    }

    /// Starts to fetch what a walk over the card that begins at `card_start` will read.
    #[inline]
    pub fn prefetch_card(&self, card_start: usize) {
        const LINE: usize = 64;
        crate::arch::prefetch(self.entry(card_start).as_ptr() as usize);
        (card_start - LINE..card_start + CARD_SIZE).step_by(LINE).for_each(crate::arch::prefetch);
    }

    /// Where to start walking to find the objects on the card that begins at `card_start`.
    pub fn before(&self, mut card_start: usize) -> usize {
        loop {
            match self.entry(card_start).load(Ordering::Relaxed) {
                words @ ..LEAP => return card_start - 8 * usize::from(words),
                leap => card_start -= CARD_SIZE << (leap - LEAP),
            }
        }
    }
}
