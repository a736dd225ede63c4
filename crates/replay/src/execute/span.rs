//! Where the lanes of a chunk go in an access, found for all of them at once.

use super::mask::{Bits, CHUNK};
use super::registers::{Registers, Slot, Word, chunk, chunks};
use crate::form::address;
use crate::form::program::Access;

pub(super) struct Span {
    /// The chunk, and its lanes that take part.
    pub chunk: usize,
    pub lanes: u64,
    /// That of the first such lane.
    pub region: usize,
    /// Each lane's distance in bytes from that region's start. Below the start it wraps.
    pub offsets: [u64; CHUNK],
    /// The least of those, and the greatest, each taken as signed.
    pub least: i64,
    pub greatest: i64,
    pub is_aligned: bool,
    /// The chunk is full, and each lane's access starts where the one before ends.
    pub is_dense: bool,
}

impl Span {
    #[inline(always)]
    pub fn of(
        registers: &Registers,
        access: &Access,
        address: Slot,
        index: usize,
        lanes: u64,
    ) -> Self {
        let words = registers.words(address);
        match address.is_wide {
            true => Self::of_words::<u64>(chunk(chunks(words), index), access, index, lanes),
            false => Self::of_words::<u32>(chunk(chunks(words), index), access, index, lanes),
        }
    }

    #[inline(always)]
    fn of_words<W: Word>(
        addresses: &[W; CHUNK],
        access: &Access,
        chunk: usize,
        lanes: u64,
    ) -> Self {
        let generic = |lane: usize| access.generic(addresses[lane].into());
        let (region, _) = address::split(generic(lanes.trailing_zeros() as usize));
        let mut offsets = [0; CHUNK];
        for (lane, offset) in offsets.iter_mut().enumerate() {
            *offset = generic(lane).wrapping_sub(address::start_of(region));
        }
        let (size, mut gaps) = (access.size() as u64, !lanes);
        for pair in offsets.windows(2) {
            gaps |= pair[1].wrapping_sub(pair[0]) ^ size;
        }
        // The ends of a dense chunk tell all.
        let (mut least, mut greatest, mut set_bits) = (i64::MAX, i64::MIN, 0);
        for_each_lane(
            if gaps == 0 { 1 | 1 << (CHUNK - 1) } else { lanes },
            #[inline(always)]
            |lane| {
                let offset = offsets[lane] as i64;
                (least, greatest, set_bits) =
                    (least.min(offset), greatest.max(offset), set_bits | offset);
            },
        );
        Self {
            chunk,
            lanes,
            region,
            offsets,
            least,
            greatest,
            is_aligned: set_bits as usize & (access.size() - 1) == 0,
            is_dense: gaps == 0,
        }
    }

    /// Whether every lane's access of `size` bytes is aligned, and within a region of this length.
    #[inline(always)]
    pub fn fits(&self, size: usize, length: usize) -> bool {
        self.is_aligned && self.least >= 0 && self.greatest as usize + size <= length
    }

    pub fn is_uniform(&self) -> bool {
        self.least == self.greatest
    }
}

/// A full chunk gets a plain loop, which can be vectorised.
#[inline(always)]
pub(super) fn for_each_lane(lanes: u64, mut visit: impl FnMut(usize)) {
    if lanes == u64::MAX {
        for lane in 0..CHUNK {
            visit(lane);
        }
    } else {
        for lane in Bits(lanes) {
            visit(lane % CHUNK);
        }
    }
}
