//! The side table of a full collection: which objects are alive, and where they go.
//!
//! With a bit for every live word, an object's new address is that of its block plus a count of bits. Headers stay as
//! they are, and references can be updated in the same pass that moves the objects.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use memmap2::{MmapMut, MmapOptions};

use super::region::{LARGEST_SMALL_OBJECT, REGION_SIZE, Region};
use super::tracer::MarkTable;
use crate::heap::Ref;
use crate::heap::address_space::{HEAP, discard, fill};
use crate::heap::huge_pages;
use crate::heap::object::alignment::alignment_shift;

const WORD: usize = 8;
const BLOCK_SIZE: usize = 64 * WORD;
const HUGE_PAGE_MARGIN: usize = 1 << 20;

/// Describes 64 words of the heap.
pub struct Block {
    /// The words at which live objects start.
    starts: AtomicU64,
    /// The words of live small objects. A large one needs none, as no other object starts after it in its block.
    live: AtomicU64,
    /// Where the first live word goes, counted in units of the alignment, if it moves with the objects that start in this block.
    destination: AtomicU32,
}

impl Block {
    pub fn is_in_use(&self) -> bool {
        self.live.load(Relaxed) != 0
    }

    pub fn has_starts(&self) -> bool {
        self.starts.load(Relaxed) != 0
    }

    pub fn live_bytes(&self) -> usize {
        self.live.load(Relaxed).count_ones() as usize * WORD
    }

    /// The live bytes that belong to an object which starts in an earlier block.
    pub fn inherited_bytes(&self) -> usize {
        let starts = self.starts.load(Relaxed);
        (self.live.load(Relaxed) & !starts & starts.wrapping_sub(1)).count_ones() as usize * WORD
    }

    /// Says where the first object that starts in this block goes. The others follow it.
    pub fn set_destination(&self, address: usize) {
        self.destination.store(((address - self.inherited_bytes()) >> alignment_shift()) as u32, Relaxed);
    }
}

/// The mark bitmap: one [`Block`] for every 64 words of the heap. It is all zero between collections.
pub struct Bitmap(MmapMut);

#[inline(always)]
fn bit_of(address: usize) -> u64 {
    1 << (address / WORD % 64)
}

#[inline(always)]
fn set_bits<const SHARED: bool>(word: &AtomicU64, bits: u64) {
    if SHARED {
        word.fetch_or(bits, Relaxed);
    } else {
        word.store(word.load(Relaxed) | bits, Relaxed);
    }
}

impl Bitmap {
    pub fn new(heap_size: usize) -> io::Result<Bitmap> {
        let size = heap_size / BLOCK_SIZE * size_of::<Block>();
        let bitmap = Bitmap(MmapOptions::new().len(size).no_reserve_swap().map_anon()?);
        huge_pages::prefer(bitmap.memory(), HUGE_PAGE_MARGIN);
        Ok(bitmap)
    }

    fn memory(&self) -> Range<usize> {
        self.0.as_ptr() as usize..self.0.as_ptr() as usize + self.0.len()
    }

    pub fn clear(&mut self) {
        // SAFETY: the mapping is this table's own, and no block of it is borrowed.
        unsafe {
            if !discard(self.memory()) {
                fill(self.memory(), 0);
            }
        }
    }

    #[inline(always)]
    fn block(&self, address: usize) -> &Block {
        let index = (address - HEAP.start) / BLOCK_SIZE;
        debug_assert!(index < self.0.len() / size_of::<Block>());
        // SAFETY: the table has a block for every address in the heap, and zeros are a valid block.
        unsafe { &*self.0.as_ptr().cast::<Block>().add(index) }
    }

    pub fn blocks(&self, region: Region) -> impl Iterator<Item = &Block> {
        (region.start()..region.end()).step_by(BLOCK_SIZE).map(|address| self.block(address))
    }

    #[inline(always)]
    pub fn is_marked(&self, address: usize) -> bool {
        self.block(address).starts.load(Relaxed) & bit_of(address) != 0
    }

    /// Visits each block of `region` in which marked objects start, with the first one's address and the size of all.
    pub fn each_cluster(&self, region: Region, mut visit: impl FnMut(&Block, usize, usize)) {
        let mut open: Option<(usize, usize)> = None;
        self.each_marked(region, |address| {
            if let Some((first, size)) = open.take_if(|(first, _)| *first / BLOCK_SIZE != address / BLOCK_SIZE) {
                visit(self.block(first), first, size);
            }
            open.get_or_insert((address, 0)).1 += Ref::at(address).size();
        });
        if let Some((first, size)) = open {
            visit(self.block(first), first, size);
        }
    }

    /// Visits the addresses of the marked objects in `region`, in order.
    #[inline(always)]
    pub fn each_marked(&self, region: Region, mut visit: impl FnMut(usize)) {
        for index in 0..REGION_SIZE / BLOCK_SIZE {
            let base = region.start() + index * BLOCK_SIZE;
            let mut starts = self.block(base).starts.load(Relaxed);
            while starts != 0 {
                visit(base + starts.trailing_zeros() as usize * WORD);
                starts &= starts - 1;
            }
        }
    }

    /// Where the marked object at `address` goes, once its block has a destination.
    #[inline(always)]
    pub fn destination(&self, address: usize) -> usize {
        let block = self.block(address);
        let before = block.live.load(Relaxed) & (bit_of(address) - 1);
        ((block.destination.load(Relaxed) as usize) << alignment_shift()) + before.count_ones() as usize * WORD
    }
}

impl MarkTable for &Bitmap {
    #[inline(always)]
    fn mark<const SHARED: bool>(self, address: usize) -> bool {
        if address == 0 {
            return false;
        }
        let (starts, bit) = (&self.block(address).starts, bit_of(address));
        if starts.load(Relaxed) & bit != 0 {
            return false;
        }
        if SHARED {
            return starts.fetch_or(bit, Relaxed) & bit == 0;
        }
        set_bits::<false>(starts, bit);
        true
    }

    /// Notes the words of a small object.
    #[inline(always)]
    fn note_size<const SHARED: bool>(self, address: usize, size: usize) {
        if size > LARGEST_SMALL_OBJECT {
            return;
        }
        let last = address + size - WORD;
        let (mut address, mut bits) = (address, bit_of(address).wrapping_neg());
        while address / BLOCK_SIZE != last / BLOCK_SIZE {
            set_bits::<SHARED>(&self.block(address).live, bits);
            (address, bits) = (address + BLOCK_SIZE, u64::MAX);
        }
        set_bits::<SHARED>(&self.block(last).live, bits & (bit_of(last) << 1).wrapping_sub(1));
    }

    #[inline(always)]
    fn may_die(self, address: usize) -> bool {
        address != 0 && !self.is_marked(address)
    }
}
