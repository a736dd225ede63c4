//! Sets of bytes of one block's shared memory.

use std::ops::Range;

use bytemuck::cast_slice_mut;

use crate::execute::memory::part::{Part, Spread};
use crate::form::address::RANK_SHIFT;
use crate::tensor_map::UNIT;

/// A bit for each byte, by its offset in the block's window.
#[derive(Default)]
pub(super) struct ByteSet(Vec<u64>);

#[inline(always)]
pub(super) fn in_block(address: u64) -> usize {
    address as usize % (1 << RANK_SHIFT)
}

/// The offsets from a part's lowest byte to its highest.
#[inline(always)]
pub(super) fn hull_in_block(part: &Part) -> Range<usize> {
    let hull = part.hull();
    in_block(hull.start)..in_block(hull.end - 1) + 1
}

/// The word and the bits of each piece of a range that is not empty.
#[inline(always)]
pub(super) fn each_word(bytes: Range<usize>, mut visit: impl FnMut(usize, u64)) {
    let (first, last) = (bytes.start / 64, (bytes.end - 1) / 64);
    let (head, tail) = (u64::MAX << (bytes.start % 64), u64::MAX >> (63 - (bytes.end - 1) % 64));
    if first == last {
        return visit(first, head & tail);
    }
    visit(first, head);
    (first + 1..last).for_each(|word| visit(word, u64::MAX));
    visit(last, tail);
}

#[inline(always)]
fn each_word_of(part: &Part, mut visit: impl FnMut(usize, u64)) {
    if part.is_dense() || matches!(part.spread, Spread::Laid(_)) {
        return part.each_range(|bytes| {
            each_word(in_block(bytes.start)..in_block(bytes.end - 1) + 1, &mut visit)
        });
    }
    // These accesses are aligned to their size, which is at most 32 bytes.
    let bits = u64::MAX >> (64 - part.size);
    part.each_lane(|_, address| visit(in_block(address) / 64, bits << (address % 64)));
}

impl ByteSet {
    /// Empties it, and gives it room for so many bytes.
    pub fn reset(&mut self, bytes: usize) {
        self.0.clear();
        self.0.resize(bytes.div_ceil(64), 0);
    }

    /// Gives it room for at least so many.
    #[inline(always)]
    pub fn reserve(&mut self, bytes: usize) {
        self.0.resize(self.0.len().max(bytes.div_ceil(64)), 0);
    }

    #[inline(always)]
    pub fn has(&self, byte: usize) -> bool {
        self.0[byte / 64] >> (byte % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn has_all(&self, bytes: Range<usize>) -> bool {
        let mut missing = 0;
        each_word(bytes, |word, bits| missing |= bits & !self.0[word]);
        missing == 0
    }

    #[inline(always)]
    pub fn covers(&self, part: &Part) -> bool {
        let mut missing = 0;
        // A short hull is quicker to test than its lanes.
        if part.is_dense()
            || hull_in_block(part).len() > 64 * 64
            || !self.has_all(hull_in_block(part))
        {
            each_word_of(part, |word, bits| missing |= bits & !self.0[word]);
        }
        missing == 0
    }

    #[inline(always)]
    pub fn meets(&self, part: &Part) -> bool {
        let mut common = 0;
        each_word_of(part, |word, bits| common |= bits & self.0[word]);
        common != 0
    }

    /// Whether no two lanes of a part meet. The set must be empty, and is so afterwards.
    pub fn has_lanes_apart(&mut self, part: &Part) -> bool {
        let mut common = 0;
        each_word_of(part, |word, bits| {
            common |= bits & self.0[word];
            self.0[word] |= bits;
        });
        self.set_part(part, false);
        common == 0 && !part.is_dense()
    }

    #[inline(always)]
    pub fn set_part(&mut self, part: &Part, is_in: bool) {
        if part.size == UNIT && matches!(part.spread, Spread::Listed { .. }) {
            return part.each_lane(|_, address| self.set_unit(in_block(address), is_in));
        }
        each_word_of(part, |word, bits| {
            self.0[word] = if is_in { self.0[word] | bits } else { self.0[word] & !bits }
        });
    }

    /// For 16 aligned bytes, with a plain store that waits for no earlier one.
    #[inline(always)]
    pub fn set_unit(&mut self, start: usize, is_in: bool) {
        let index = (start / UNIT) ^ if cfg!(target_endian = "big") { 3 } else { 0 };
        cast_slice_mut(&mut self.0)[index] = u16::from(is_in).wrapping_neg();
    }

    #[inline(always)]
    pub fn set(&mut self, bytes: Range<usize>, is_in: bool) {
        each_word(bytes, |word, bits| {
            self.0[word] = if is_in { self.0[word] | bits } else { self.0[word] & !bits }
        });
    }

    /// Takes out all that it has in a range of whole words, as the longest runs.
    pub fn drain(&mut self, bytes: Range<usize>, mut visit: impl FnMut(Range<usize>)) {
        let (mut start, words) = (None, bytes.start / 64..bytes.end.div_ceil(64));
        for word in words.clone() {
            let bits = std::mem::take(&mut self.0[word]);
            let mut edges = bits ^ (bits << 1 | u64::from(start.is_some()));
            while edges != 0 {
                let byte = 64 * word + edges.trailing_zeros() as usize;
                match start.take() {
                    Some(start) => visit(start..byte),
                    None => start = Some(byte),
                }
                edges &= edges - 1;
            }
        }
        start.into_iter().for_each(|start| visit(start..64 * words.end));
    }
}
