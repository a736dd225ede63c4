//! Quick hashes, for keys that nobody chooses.

use std::hash::Hasher;

/// 2^64 over the golden ratio.
const SPREADER: u64 = 0x9e37_79b9_7f4a_7c15;

/// The hash of some words, with one more.
#[inline(always)]
pub(super) fn mix(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(23) ^ word).wrapping_mul(SPREADER)
}

/// For one word. Neighbouring numbers spread evenly.
#[derive(Default)]
pub(super) struct WordHasher(u64);

impl Hasher for WordHasher {
    fn write(&mut self, _: &[u8]) {
        unreachable!("a key is one word")
    }

    #[inline(always)]
    fn write_u64(&mut self, number: u64) {
        self.0 = (number ^ number >> 25).wrapping_mul(SPREADER);
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }
}
