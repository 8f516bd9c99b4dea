//! Settings of the C library's allocator, from which the VM takes all that is not a Java object.
//!
//! It has up to eight arenas for each processor, and each keeps the pages that it needed at its fullest. Threads come
//! and go among the arenas, so in time every one has served a large compilation, and resident memory would creep up for
//! hours although nothing leaks.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// The shortest time between two releases. A program that ends sooner than this never pays for one.
const RELEASE_PERIOD: Duration = Duration::from_secs(10);
/// How long the arenas are given to shed their padding.
const SHEDDING_TIME: Duration = Duration::from_millis(500);

/// How many unused bytes each arena keeps at its end, if the VM has chosen that.
static PADDING: OnceLock<i32> = OnceLock::new();

fn set_option(option: libc::c_int, value: i32) {
    // SAFETY: the options change only when the allocator takes memory from the system and gives it back.
    unsafe { libc::mallopt(option, value) };
}

/// Has the next arena take this much address space at first. It lasts until [`pad_arenas`].
pub fn pad_next_arena(bytes: i32) {
    set_option(libc::M_TOP_PAD, bytes);
}

/// Has each arena take this much address space at first, and keep as much when it shrinks.
pub fn pad_arenas(bytes: i32) {
    set_option(libc::M_TOP_PAD, *PADDING.get_or_init(|| bytes));
}

/// Gives the allocator's unused pages to the system, in the background, unless that was done lately.
pub fn release_unused_memory() {
    static LAST_RELEASE: Mutex<Option<Instant>> = Mutex::new(None);
    let mut last = LAST_RELEASE.lock();
    if last.get_or_insert_with(Instant::now).elapsed() >= RELEASE_PERIOD {
        *last = Some(Instant::now());
        // If no thread can be started, the memory is kept until the next release.
        let _ = std::thread::Builder::new().name("Trimmer".into()).stack_size(128 << 10).spawn(release_now);
    }
}

fn release_now() {
    // SAFETY: only pages that hold no block are given back.
    unsafe { libc::malloc_trim(0) };
    // `malloc_trim` skips the end of each arena, which shrinks only when one of the arena's own threads frees a block.
    if let Some(&padding) = PADDING.get() {
        // A block that would have fitted the padding must not cost a mapping of its own afterwards.
        set_option(libc::M_MMAP_THRESHOLD, padding);
        set_option(libc::M_TOP_PAD, 0);
        std::thread::sleep(SHEDDING_TIME);
        set_option(libc::M_TOP_PAD, padding);
    }
}

#[cfg(test)]
mod tests {
    const BLOCK: usize = 120 << 10;

    fn is_resident(address: usize) -> bool {
        let (mut state, page) = (0, crate::heap::address_space::page_size());
        // SAFETY: the call reads no memory, and writes one byte for the one page.
        unsafe { libc::mincore((address / page * page) as _, 1, &mut state) == 0 && state & 1 != 0 }
    }

    #[test]
    fn the_pages_between_live_blocks_go_back_to_the_system() {
        let mut blocks = Vec::from_iter((0..400).map(|_| vec![1u8; BLOCK]));
        let mut middles = Vec::new();
        for block in blocks.chunks_mut(4).flat_map(|group| &mut group[1..]) {
            middles.push(block.as_ptr().addr() + BLOCK / 2);
            *block = Vec::new();
        }
        super::release_now();
        // Other tests may have taken some of the blocks again.
        assert!(middles.iter().filter(|&&middle| is_resident(middle)).count() < middles.len() / 2);
    }
}
