//! Plain loops that Rust's compiler vectorises, for the widest vectors that the processor has.

/// Runs `work`, which is compiled a second time for AVX2. That holds only for what is inlined into it, so the closure
/// and the functions that it calls are marked `#[inline(always)]`.
#[inline(always)]
pub fn widest<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") {
        #[target_feature(enable = "avx2,bmi2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has these features.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// The first processors with AVX-512 lack VBMI, and slow down for everything once it is used.
#[cfg(target_arch = "x86_64")]
pub fn has_avx512() -> bool {
    is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512vbmi")
}

/// Like [`widest`], with a third form for AVX-512. That suits only loops that are long and have no exit.
#[inline(always)]
pub fn in_bulk<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if has_avx512() {
        #[target_feature(enable = "avx512bw,avx512vl")]
        fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has these features.
        return unsafe { with_avx512(work) };
    }
    widest(work)
}

/// How many elements at the start lie in whole blocks of `SIZE` in which no pair matches.
#[inline(always)]
pub fn skip_blocks<const SIZE: usize, A: Copy, B: Copy>(
    first: &[A],
    second: &[B],
    matches: impl Fn(A, B) -> bool,
) -> usize {
    let mut skipped = 0;
    for (left, right) in first.as_chunks::<SIZE>().0.iter().zip(second.as_chunks::<SIZE>().0) {
        // A loop with no exit becomes a few vector instructions.
        let mut any = false;
        for lane in 0..SIZE {
            any |= matches(left[lane], right[lane]);
        }
        if any {
            break;
        }
        skipped += SIZE;
    }
    skipped
}

/// The first index at which the elements of two slices match.
#[inline(always)]
pub fn position_of_pair<A: Copy, B: Copy>(
    first: &[A],
    second: &[B],
    matches: impl Fn(A, B) -> bool + Copy,
) -> Option<usize> {
    let mut at = skip_blocks::<64, A, B>(first, second, matches);
    at += skip_blocks::<16, A, B>(&first[at..], &second[at..], matches);
    for (&left, &right) in first[at..].iter().zip(&second[at..]) {
        if matches(left, right) {
            return Some(at);
        }
        at += 1;
    }
    None
}

#[inline(always)]
pub fn position<T: Copy>(elements: &[T], matches: impl Fn(T) -> bool + Copy) -> Option<usize> {
    position_of_pair(
        elements,
        elements,
        #[inline(always)]
        move |element, _| matches(element),
    )
}
