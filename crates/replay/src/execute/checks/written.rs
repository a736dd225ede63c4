//! Which bytes of shared and local memory hold what a thread has written there.

use std::collections::BTreeMap;
use std::ops::Range;

use super::bytes::{ByteSet, hull_in_block, in_block};
use crate::execute::memory::part::{Part, Spread};
use crate::execute::tile::mask::{CHUNK, Mask};
use crate::execute::tile::taint::Stain;
use crate::form::address::{LOCAL, RESERVED_SHARED};

/// For one block's shared memory.
#[derive(Default)]
pub(super) struct SharedWritten {
    pub bytes: ByteSet,
    /// The bytes that got a stained value, by their offsets in the block's window. They count as unwritten.
    pub stains: BTreeMap<usize, Stain>,
    /// Those that plain stores have written since the block's last `fence.proxy.async`, and their hull.
    pub unfenced: ByteSet,
    unfenced_hull: Option<Range<usize>>,
}

impl SharedWritten {
    pub fn reset(&mut self, bytes: usize) {
        self.fence();
        self.unfenced.reserve(bytes);
        self.bytes.reset(bytes.max(RESERVED_SHARED as usize));
        self.stains.clear();
        // What lies there is the business of CUDA's own libraries.
        self.bytes.set(0..RESERVED_SHARED as usize, true);
    }

    #[inline(always)]
    pub fn fill(&mut self, part: &Part) {
        // A stained byte counts as unwritten.
        let hull = hull_in_block(part);
        if part.is_dense() || hull.len() > 64 * 64 || !self.bytes.has_all(hull) {
            self.drop_stains(part);
            self.bytes.set_part(part, true);
        }
    }

    /// A copy starts to write a part.
    pub fn await_copy(&mut self, part: &Part) {
        self.drop_stains(part);
        self.bytes.set_part(part, false);
        if self.unfenced_hull.is_some() {
            self.unfenced.set_part(part, false);
        }
    }

    #[inline(always)]
    fn drop_stains(&mut self, part: &Part) {
        if !self.stains.is_empty() {
            part.each_run(|run| {
                let bytes = in_block(run.address)..in_block(run.address) + run.count * run.size;
                while let Some((&byte, _)) = self.stains.range(bytes.clone()).next() {
                    self.stains.remove(&byte);
                }
            });
        }
    }

    pub fn await_fence(&mut self, part: &Part) {
        let own = hull_in_block(part);
        let hull = self.unfenced_hull.get_or_insert(own.clone());
        *hull = hull.start.min(own.start)..hull.end.max(own.end);
        self.unfenced.set_part(part, true);
    }

    pub fn fence(&mut self) {
        self.unfenced_hull.take().into_iter().for_each(|hull| self.unfenced.set(hull, false));
    }

    /// One byte gets a value with some stained bits.
    pub fn stain(&mut self, address: u64, stain: Stain) {
        self.bytes.set(in_block(address)..in_block(address) + 1, false);
        self.stains.insert(in_block(address), stain);
    }
}

/// For one block's local memory.
#[derive(Default)]
pub(super) struct LocalWritten {
    /// For each word and each lane, a bit for each byte. Words beyond the end are not written.
    words: Vec<u8>,
    lanes: usize,
    /// The bytes that got a stained value, by their lanes and their offsets. Their bits are clear.
    pub stains: BTreeMap<(usize, usize), Stain>,
}

impl LocalWritten {
    pub fn reset(&mut self, lanes: usize) {
        self.words.clear();
        self.lanes = lanes.next_multiple_of(CHUNK);
        self.stains.clear();
    }

    /// These lanes start a frame at this offset.
    pub fn forget_from(&mut self, offset: u64, lanes: &Mask) {
        let start = (offset as usize / 4 * self.lanes).min(self.words.len());
        for row in self.words[start..].chunks_mut(self.lanes) {
            lanes.lanes().for_each(|lane| row[lane] = 0);
        }
        self.stains.retain(|&(lane, byte), _| byte < offset as usize || !lanes.contains(lane));
    }

    /// The index of each word that an access reaches in lane 0, with the bits of its bytes there.
    #[inline(always)]
    fn locations(&self, address: u64, size: usize) -> impl Iterator<Item = (usize, u8)> + use<> {
        let (offset, lanes) = ((address - LOCAL) as usize, self.lanes);
        let bits = (((1 << size.min(4)) - 1) << (offset % 4)) as u8;
        (0..size.div_ceil(4)).map(move |word| ((offset / 4 + word) * lanes, bits))
    }

    pub fn has(&self, lane: usize, address: u64, size: usize) -> bool {
        self.locations(address, size)
            .all(|(word, bits)| self.words.get(word + lane).is_some_and(|own| own & bits == bits))
    }

    pub fn covers(&self, part: &Part) -> bool {
        if let Spread::Even { count, stride: 0 } = part.spread {
            let row = |word: usize| self.words.get(word + part.lane..word + part.lane + count);
            let has_all = |row: &[u8], bits| row.iter().fold(bits, |all, own| all & own) == bits;
            return self
                .locations(part.address, part.size)
                .all(|(word, bits)| row(word).is_some_and(|row| has_all(row, bits)));
        }
        let mut has_all = true;
        part.each_lane(|lane, address| has_all &= self.has(lane, address, part.size));
        has_all
    }

    pub fn fill(&mut self, part: &Part) {
        let end = (part.hull().end - LOCAL).div_ceil(4) as usize * self.lanes;
        self.words.resize(self.words.len().max(end), 0);
        match part.spread {
            Spread::Even { count, stride: 0 } => {
                self.locations(part.address, part.size).for_each(|(word, bits)| {
                    self.words[word + part.lane..][..count].iter_mut().for_each(|own| *own |= bits)
                })
            }
            _ => part.each_lane(|lane, address| {
                self.locations(address, part.size)
                    .for_each(|(word, bits)| self.words[word + lane] |= bits)
            }),
        }
    }

    /// One byte that has just been [filled](Self::fill) has a stained value.
    pub fn stain(&mut self, lane: usize, address: u64, stain: Stain) {
        self.locations(address, 1).for_each(|(word, bits)| self.words[word + lane] &= !bits);
        self.stains.insert((lane, (address - LOCAL) as usize), stain);
    }
}
