//! The shared memory of a cluster's blocks. Each block's has the same offsets, below its rank.

use std::ops::Range;

use super::region::{Extent, Region};
use crate::execute::gang::Gang;
use crate::form::address::{RANK_SHIFT, SHARED};

#[derive(Default)]
pub(crate) struct SharedMemory {
    /// By rank. That of a block which has exited is empty.
    pub(super) blocks: Vec<Vec<u8>>,
    /// The offset of each one's first byte.
    start: u64,
    /// The bytes that a block can reach. A gang's blocks have theirs side by side, as if they were one.
    length: usize,
    pub(super) gang: Gang,
}

impl SharedMemory {
    /// No result may depend on which blocks ran here before.
    pub fn reset(&mut self, blocks: usize, offsets: &Range<u64>, gang: Gang) {
        (self.start, self.length, self.gang) =
            (offsets.start, (offsets.end - offsets.start) as usize, gang);
        self.blocks.resize_with(blocks, Vec::new);
        for bytes in &mut self.blocks {
            bytes.clear();
            bytes.resize(self.length + gang.more_shared_bytes(), 0);
        }
    }

    pub fn of_block(&self, rank: usize) -> &[u8] {
        &self.blocks[rank]
    }

    pub fn release(&mut self, rank: usize) {
        self.blocks[rank].clear();
    }

    /// The memory of the block that an offset in the window names. An index below the first block's
    /// wraps round to the top of the window.
    #[inline(always)]
    pub fn extent(&self, offset: u64) -> Option<Extent> {
        let rank = (offset as u32).wrapping_add(1 << (RANK_SHIFT - 1)) >> RANK_SHIFT;
        let length = self.blocks.get(rank as usize)?.len().min(self.length);
        let start = SHARED + (u64::from(rank) << RANK_SHIFT) + self.start;
        Some(Extent { region: Region::Shared(rank as usize), start, length })
    }
}
