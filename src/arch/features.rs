//! Which operations the processor has an instruction for.

/// Rounding a float to a whole number.
pub fn has_rounding() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::is_x86_feature_detected!("sse4.1");
    #[cfg(target_arch = "aarch64")]
    return true;
}

/// Fused multiply-add.
pub fn has_fma() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::is_x86_feature_detected!("avx") && std::is_x86_feature_detected!("fma");
    #[cfg(target_arch = "aarch64")]
    return true;
}

/// The operations on 128-bit vectors that the compiler uses. An x86-64 processor without SSE4.2 runs scalar code.
pub fn has_vectors() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::is_x86_feature_detected!("ssse3")
        && std::is_x86_feature_detected!("sse4.1")
        && std::is_x86_feature_detected!("sse4.2");
    #[cfg(target_arch = "aarch64")]
    return true;
}

/// The size of the Vector API's preferred species. That is 256 bits where the processor has such registers, as on HotSpot,
/// although compiled code keeps them in two halves.
pub fn vector_api_bytes() -> usize {
    if has_wide_vectors() { 32 } else { 16 }
}

/// 256-bit vectors of integers.
pub fn has_wide_vectors() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::is_x86_feature_detected!("avx2");
    #[cfg(target_arch = "aarch64")]
    return false;
}

/// 512-bit vectors. The first processors that had them lack VBMI, and slow down for everything once they are used.
pub fn has_widest_vectors() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::is_x86_feature_detected!("avx512bw")
        && std::is_x86_feature_detected!("avx512dq")
        && std::is_x86_feature_detected!("avx512vbmi")
        && std::is_x86_feature_detected!("avx512bitalg");
    #[cfg(target_arch = "aarch64")]
    return false;
}

/// A set of the optional features that the code generator can use. The runtime's routines test for theirs as they run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features(pub u32);

/// Each feature by Cranelift's name, and whether this processor has it.
fn detected() -> impl Iterator<Item = (&'static str, bool)> {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! rows {
            ($($name:literal $feature:tt),*) => { [$(($name, std::is_x86_feature_detected!($feature))),*] };
        }
        rows!(
            "has_sse3" "sse3", "has_ssse3" "ssse3", "has_sse41" "sse4.1", "has_sse42" "sse4.2", "has_popcnt" "popcnt",
            "has_cmpxchg16b" "cmpxchg16b", "has_lzcnt" "lzcnt", "has_bmi1" "bmi1", "has_bmi2" "bmi2", "has_fma" "fma",
            "has_avx" "avx", "has_avx2" "avx2", "has_avx512f" "avx512f", "has_avx512vl" "avx512vl",
            "has_avx512dq" "avx512dq", "has_avx512vbmi" "avx512vbmi", "has_avx512bitalg" "avx512bitalg",
            "has_avx512bw" "avx512bw"
        )
        .into_iter()
    }
    #[cfg(target_arch = "aarch64")]
    {
        macro_rules! rows {
            ($($name:literal $feature:tt),*) => { [$(($name, std::arch::is_aarch64_feature_detected!($feature))),*] };
        }
        rows!("has_lse" "lse", "has_pauth" "paca", "has_fp16" "fp16", "has_dotprod" "dotprod").into_iter()
    }
}

impl Features {
    /// Those that code which is made on this processor may need. AVX-512 is used only for vectors.
    pub fn for_code(has_vectors: bool) -> Features {
        let needed =
            detected().map(|(name, is_present)| is_present && (has_vectors || !name.starts_with("has_avx512")));
        Features(needed.zip(0..).map(|(is_needed, bit)| u32::from(is_needed) << bit).sum())
    }

    /// Whether this processor has all of them.
    pub fn are_present(self) -> bool {
        static PRESENT: std::sync::LazyLock<Features> = std::sync::LazyLock::new(|| Features::for_code(true));
        self.0 & !PRESENT.0 == 0
    }
}

#[cfg(test)]
mod tests {
    use cranelift_codegen::settings;

    #[test]
    fn the_list_has_every_feature_that_cranelift_turns_on() {
        let isa = cranelift_native::builder().unwrap().finish(settings::Flags::new(settings::builder())).unwrap();
        for flag in isa.isa_flags().iter().filter(|flag| flag.as_bool() == Some(true)) {
            assert!(super::detected().any(|row| row == (flag.name, true)), "{}", flag.name);
        }
    }
}
