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
