//! Transparent huge pages, for as long as they are cheap.
//!
//! A huge page usually takes a tenth of the time of its 512 small ones. It takes ten times as long if the kernel must
//! compact memory first, or if a hypervisor has taken the free huge pages back, as those of micro-VMs do. Small pages come
//! from the fragments in between. So the first touches are timed, and a slow one is followed by a *rest*, in which new
//! memory gets small pages. The kernel may still join those in the background.

use std::ops::Range;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::address_space::{page_size, populate};
use crate::events::clock;

pub const HUGE_PAGE: usize = 2 << 20;
/// About twice what the small pages would take.
const SLOW: Duration = Duration::from_micros(1500);
/// A rest is this many times as long as the delay that caused it, which bounds the share of time lost.
const REST_FACTOR: u32 = 200;

struct State {
    /// The end of the latest rest.
    rest_end: Option<Instant>,
    /// The ranges of [`prefer_until_slow`].
    untimed: Vec<Range<usize>>,
}

static STATE: Mutex<State> = Mutex::new(State { rest_end: None, untimed: Vec::new() });

fn advise(range: Range<usize>, advice: libc::c_int) {
    // SAFETY: no advice of this module changes contents. A kernel that does not know one refuses it, which does no harm.
    unsafe { libc::madvise(range.start as _, range.len(), advice) };
}

/// Asks for huge pages in all of `range` but a margin at each end, which is all that a small program touches. Returns the
/// part in between.
pub fn prefer(range: Range<usize>, margin: usize) -> Range<usize> {
    let inner = range.start + margin..range.end.saturating_sub(margin);
    if !inner.is_empty() {
        advise(inner.clone(), libc::MADV_HUGEPAGE);
    }
    inner
}

/// Like [`prefer`], for memory whose first touches cannot be timed. The first rest ends the preference for good.
pub fn prefer_until_slow(range: Range<usize>) {
    let mut state = STATE.lock();
    match state.rest_end {
        None => state.untimed.push(prefer(range, 0)),
        Some(_) => advise(range, libc::MADV_NOHUGEPAGE),
    }
}

/// Gets the untouched huge page at `start`, in a [preferred](prefer) range, or settles on small ones.
pub(super) fn open(start: usize) {
    if !split_if_resting(start) {
        timed(|| populate(start..start + page_size()));
    }
}

/// Like [`open`], for memory that may never be touched. True if it will have small pages.
pub(super) fn split_if_resting(start: usize) -> bool {
    let is_resting = is_resting();
    if is_resting {
        split(start);
    }
    is_resting
}

/// Moves a range that is in use throughout to huge pages at once, which then costs no memory. It needs Linux 6.1.
pub fn gather(range: Range<usize>) {
    const MADV_COLLAPSE: libc::c_int = 25;
    if !is_resting() {
        timed(|| advise(range, MADV_COLLAPSE));
    }
}

/// A fault brings a huge page only where there is no small one yet.
fn split(start: usize) {
    advise(start..start + HUGE_PAGE, libc::MADV_NOHUGEPAGE);
    populate(start..start + page_size());
    advise(start..start + HUGE_PAGE, libc::MADV_HUGEPAGE);
}

fn is_resting() -> bool {
    STATE.lock().rest_end.is_some_and(|end| Instant::now() < end)
}

/// Processor time is what counts, so that a busy machine causes no rest.
fn timed(get_page: impl FnOnce()) {
    let before = clock::thread_time();
    get_page();
    let delay = clock::thread_time().saturating_sub(before);
    if delay >= SLOW {
        let mut state = STATE.lock();
        state.rest_end = Some(Instant::now() + delay * REST_FACTOR);
        state.untimed.drain(..).for_each(|range| advise(range, libc::MADV_NOHUGEPAGE));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resident_pages(range: Range<usize>) -> usize {
        let mut states = vec![0u8; range.len() / page_size()];
        // SAFETY: the call reads no memory, and writes one byte for each page.
        assert_eq!(unsafe { libc::mincore(range.start as _, range.len(), states.as_mut_ptr()) }, 0);
        states.iter().filter(|&&state| state & 1 != 0).count()
    }

    #[test]
    fn after_a_slow_page_memory_comes_in_small_ones() {
        let mut memory = memmap2::MmapMut::map_anon(4 * HUGE_PAGE).unwrap();
        let base = memory.as_ptr().addr();
        let (timed_start, untimed_start) =
            (base.next_multiple_of(HUGE_PAGE), base.next_multiple_of(HUGE_PAGE) + HUGE_PAGE);
        prefer(timed_start..timed_start + HUGE_PAGE, 0);
        prefer_until_slow(untimed_start..untimed_start + HUGE_PAGE);
        let end = clock::thread_time() + 100 * SLOW;
        timed(|| while clock::thread_time() < end {});

        open(timed_start);
        for start in [timed_start, untimed_start] {
            memory[start - base + HUGE_PAGE / 2] = 1;
            assert!(resident_pages(start..start + HUGE_PAGE) * page_size() < HUGE_PAGE / 2);
        }
    }
}
