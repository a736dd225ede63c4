//! Which bytes of shared and local memory hold what a thread has written there.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::execute::memory::part::{Part, Spread};
use crate::execute::tile::mask::{CHUNK, Mask};
use crate::execute::tile::taint::Stain;
use crate::form::address::{LOCAL, RANK_SHIFT, RESERVED_SHARED};

/// For one block's shared memory.
#[derive(Default)]
pub(super) struct SharedWritten {
    /// A bit for each byte, by its offset in the block's window.
    bits: Vec<u64>,
    /// The bytes that got a stained value, by that offset. Their bits are clear.
    pub stains: BTreeMap<usize, Stain>,
}

#[inline(always)]
pub(super) fn in_block(address: u64) -> usize {
    address as usize % (1 << RANK_SHIFT)
}

/// The word and the bits of each part of a range of a bitmap.
#[inline(always)]
fn words(bytes: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let last = bytes.end - 1;
    (bytes.start / 64..last / 64 + 1).map(move |word| {
        let from_start =
            if word == bytes.start / 64 { u64::MAX << (bytes.start % 64) } else { u64::MAX };
        (
            word,
            if word == last / 64 { from_start & u64::MAX >> (63 - last % 64) } else { from_start },
        )
    })
}

impl SharedWritten {
    pub fn reset(&mut self, bytes: usize) {
        self.bits.clear();
        self.bits.resize(bytes.div_ceil(64), 0);
        self.stains.clear();
        // What lies there is the business of CUDA's own libraries.
        self.bits.iter_mut().take(RESERVED_SHARED as usize / 64).for_each(|word| *word = u64::MAX);
    }

    #[inline(always)]
    pub fn has(&self, byte: usize) -> bool {
        self.bits[byte / 64] >> (byte % 64) & 1 == 1
    }

    /// Whether all that a part reaches is written.
    #[inline(always)]
    pub fn covers(&self, part: &Part) -> bool {
        let (hull, mut missing) = (part.hull(), 0);
        let has_all = |bytes| {
            words(bytes).fold(0, |missing, (word, bits)| missing | bits & !self.bits[word]) == 0
        };
        if has_all(in_block(hull.start)..in_block(hull.end - 1) + 1) {
            return true;
        } else if part.is_dense() {
            return false;
        }
        // These accesses are aligned to their size, which is at most 32 bytes.
        part.each_lane(|_, address| {
            missing |= !self.bits[in_block(address) / 64] >> (address % 64)
        });
        missing & u64::MAX >> (64 - part.size) == 0
    }

    #[inline(always)]
    pub fn set(&mut self, address: u64, size: usize, is_written: bool) {
        let bytes = in_block(address)..in_block(address) + size;
        if !self.stains.is_empty() {
            while let Some((&byte, _)) = self.stains.range(bytes.clone()).next() {
                self.stains.remove(&byte);
            }
        }
        for (word, bits) in words(bytes) {
            self.bits[word] =
                if is_written { self.bits[word] | bits } else { self.bits[word] & !bits };
        }
    }

    /// One byte gets a value with some stained bits.
    pub fn stain(&mut self, address: u64, stain: Stain) {
        self.set(address, 1, false);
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
    fn places(&self, address: u64, size: usize) -> impl Iterator<Item = (usize, u8)> + use<> {
        let (offset, lanes) = ((address - LOCAL) as usize, self.lanes);
        let bits = (((1 << size.min(4)) - 1) << (offset % 4)) as u8;
        (0..size.div_ceil(4)).map(move |word| ((offset / 4 + word) * lanes, bits))
    }

    pub fn has(&self, lane: usize, address: u64, size: usize) -> bool {
        self.places(address, size)
            .all(|(word, bits)| self.words.get(word + lane).is_some_and(|own| own & bits == bits))
    }

    pub fn covers(&self, part: &Part) -> bool {
        if let Spread::Even { count, stride: 0 } = part.spread {
            let row = |word: usize| self.words.get(word + part.lane..word + part.lane + count);
            let has_all = |row: &[u8], bits| row.iter().fold(bits, |all, own| all & own) == bits;
            return self
                .places(part.address, part.size)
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
                self.places(part.address, part.size).for_each(|(word, bits)| {
                    self.words[word + part.lane..][..count].iter_mut().for_each(|own| *own |= bits)
                })
            }
            _ => part.each_lane(|lane, address| {
                self.places(address, part.size)
                    .for_each(|(word, bits)| self.words[word + lane] |= bits)
            }),
        }
    }

    /// One byte that has just been [filled](Self::fill) has a stained value.
    pub fn stain(&mut self, lane: usize, address: u64, stain: Stain) {
        self.places(address, 1).for_each(|(word, bits)| self.words[word + lane] &= !bits);
        self.stains.insert((lane, (address - LOCAL) as usize), stain);
    }
}
