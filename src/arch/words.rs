//! Copying words that other threads may be reading or writing, so that none is ever torn.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// Like `memmove`. The slices have the same length.
#[inline(always)]
pub fn copy(sources: &[AtomicU32], targets: &[AtomicU32]) {
    assert_eq!(sources.len(), targets.len());
    #[cfg(target_arch = "x86_64")]
    if sources.len() >= vectors::MANY_WORDS && super::features::has_wide_vectors() {
        // SAFETY: the processor has AVX2.
        return unsafe { vectors::copy_wide(sources, targets) };
    } else if sources.len() >= vectors::WORDS {
        return vectors::copy::<std::arch::x86_64::__m128i>(sources, targets);
    }
    let assign = |(source, target): (&AtomicU32, &AtomicU32)| target.store(source.load(Relaxed), Relaxed);
    if sources.as_ptr() < targets.as_ptr() {
        sources.iter().zip(targets).rev().for_each(assign);
    } else {
        sources.iter().zip(targets).for_each(assign);
    }
}

/// An x86 processor splits a vector's access only between aligned words. On aarch64 nothing promises that.
#[cfg(target_arch = "x86_64")]
mod vectors {
    use std::arch::x86_64::__m256i;
    use std::sync::atomic::AtomicU32;

    /// The words in the smallest vector, and the number that repays a call for wider ones.
    pub const WORDS: usize = 4;
    pub const MANY_WORDS: usize = 64;

    #[derive(Clone, Copy)]
    #[repr(C, packed(4))]
    struct Unaligned<V>(V);

    /// The slices have the same length, which is at least [`MANY_WORDS`].
    #[target_feature(enable = "avx2")]
    pub fn copy_wide(sources: &[AtomicU32], targets: &[AtomicU32]) {
        copy::<__m256i>(sources, targets);
    }

    /// The slices have the same length, which is at least that of a vector `V`.
    #[inline(always)]
    pub fn copy<V: Copy>(sources: &[AtomicU32], targets: &[AtomicU32]) {
        let words = size_of::<V>() / size_of::<u32>();
        let (from, to, last) = (sources.as_ptr(), targets.as_ptr().cast_mut(), sources.len() - words);
        // A store that straddles two vectors' places costs as much as two, so all but those at the ends are aligned.
        let misalignment = to.addr() / size_of::<u32>() % words;
        // SAFETY: no index is above `last`, and atomics may be written through a shared reference. The accesses are
        // volatile so that they do not become a call of `memmove`.
        unsafe {
            let load = |index: usize| from.add(index).cast::<Unaligned<V>>().read_volatile();
            let store = |index: usize, vector| to.add(index).cast::<Unaligned<V>>().write_volatile(vector);
            // The vectors at the ends may overlap their neighbours, so they are read before anything is written.
            let (start, end) = (load(0), load(last));
            if to.addr().wrapping_sub(from.addr()) >= size_of_val(sources) {
                let mut index = words - misalignment;
                while index < last {
                    store(index, load(index));
                    index += words;
                }
            } else {
                let mut index = last.saturating_sub((last + misalignment) % words);
                while index > 0 {
                    store(index, load(index));
                    index = index.saturating_sub(words);
                }
            }
            store(0, start);
            store(last, end);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU32;

    #[test]
    fn it_copies_as_memmove_does() {
        for (from, to, count) in
            (0..12).flat_map(|a| (0..12).flat_map(move |b| (0..20).chain(60..80).map(move |n| (a, b, n))))
        {
            let (mut expected, words): (Vec<u32>, Vec<AtomicU32>) = (0..92).map(|it| (it, AtomicU32::new(it))).unzip();
            expected.copy_within(from..from + count, to);
            super::copy(&words[from..][..count], &words[to..][..count]);
            assert_eq!(words.into_iter().map(AtomicU32::into_inner).collect::<Vec<_>>(), expected);
        }
    }
}
