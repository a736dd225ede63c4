//! Sets of lanes.

use crate::form::cooperation::WARP;

/// The lanes that an instruction runs on together, or skips together.
pub(crate) const CHUNK: usize = 64;
/// The chunks of the largest tile, which holds the largest block of a kernel.
const MAX_CHUNKS: usize = 16;

/// A bit for each lane of a tile, and a word for each chunk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Mask(pub [u64; MAX_CHUNKS]);

/// The places of a word's set bits, from the lowest.
#[derive(Clone, Copy)]
pub(super) struct Bits(pub u64);

impl Iterator for Bits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let place = (self.0 != 0).then_some(self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        place
    }
}

impl Mask {
    /// The first `count` lanes.
    pub fn first(count: usize) -> Self {
        Self(std::array::from_fn(|i| {
            !u64::MAX.unbounded_shl(count.saturating_sub(i * CHUNK) as u32)
        }))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) == 0
    }

    /// The chunks that hold a lane.
    pub(super) fn chunks(&self) -> Bits {
        Bits(self.0.iter().enumerate().fold(0, |all, (i, &word)| all | u64::from(word != 0) << i))
    }

    pub(super) fn lanes(&self) -> impl Iterator<Item = usize> {
        self.chunks().flat_map(|chunk| Bits(self.0[chunk]).map(move |lane| chunk * CHUNK + lane))
    }

    /// The lanes of one warp.
    pub(super) fn warp(&self, warp: usize) -> u32 {
        (self.0[warp * WARP / CHUNK] >> (warp * WARP % CHUNK)) as u32
    }

    /// The warps that hold a lane, each with its lanes.
    pub(super) fn warps(&self) -> impl Iterator<Item = (usize, u32)> {
        let chunks = self.0.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
        (0..chunks * CHUNK / WARP)
            .map(|warp| (warp, self.warp(warp)))
            .filter(|&(_, lanes)| lanes != 0)
    }

    pub(super) fn contains(&self, lane: usize) -> bool {
        self.0[lane / CHUNK] >> (lane % CHUNK) & 1 == 1
    }

    pub(super) fn insert(&mut self, lane: usize) {
        self.0[lane / CHUNK] |= 1 << (lane % CHUNK);
    }

    pub(super) fn union(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] | other.0[i]))
    }

    pub(super) fn without(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] & !other.0[i]))
    }
}
