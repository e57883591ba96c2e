//! Choices that look random, and are the same in every run with the same seed.

/// A well-stirred function of both numbers.
pub fn mix(seed: u64, salt: u64) -> u64 {
    let stir = |x: u64| (x ^ x >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    stir(stir(stir(seed.wrapping_add(1)) ^ salt)) >> 7
}

pub fn mix_text(seed: u64, text: &[u8]) -> u64 {
    text.iter().fold(seed, |seed, &byte| mix(seed, byte.into()))
}
