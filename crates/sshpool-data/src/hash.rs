//! The hashes behind colours and digests. Model files depend on every bit of them.

/// Hashes an ordered pair, well enough that a sum of such hashes stands for a multiset.
#[inline]
pub fn mix(a: u64, b: u64) -> u64 {
    scramble(scramble(a).wrapping_add(b))
}

/// A step of the SplitMix64 generator.
#[inline]
pub fn scramble(value: u64) -> u64 {
    finalise(value.wrapping_add(0x9e37_79b9_7f4a_7c15))
}

/// The last part of that step (Steele, Lea and Flood 2014), a bijection.
#[inline]
pub fn finalise(value: u64) -> u64 {
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}
