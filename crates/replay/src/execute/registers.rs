//! The registers of one call, for every lane of a tile.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use mufu::Backend;

use super::mask::{CHUNK, Mask};

/// The `u64`s that hold one chunk of 32-bit lanes.
const UNIT: usize = CHUNK / 2;
const CACHE_LINE: usize = 64;

/// What a lane is: 64 bits for a wide value, and 32 for any other.
pub(super) trait Word: Pod + Default + PartialEq + Into<u64> {
    fn cut(bits: u64) -> Self;
}

impl Word for u32 {
    #[inline(always)]
    fn cut(bits: u64) -> Self {
        bits as u32
    }
}

impl Word for u64 {
    #[inline(always)]
    fn cut(bits: u64) -> Self {
        bits
    }
}

/// Where a value lies. A constant has a single chunk, which stands for all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Slot {
    /// In `u64`s.
    start: usize,
    len: usize,
    pub(super) is_wide: bool,
}

impl Slot {
    /// The slot that follows the first `used` `u64`s, which it adds its own to.
    pub(super) fn after(used: &mut usize, chunks: usize, is_wide: bool) -> Self {
        let slot = Self { start: *used, len: (chunks * UNIT) << usize::from(is_wide), is_wide };
        *used += slot.len;
        slot
    }

    /// This slot's first half, for a value that is not wide.
    pub(super) fn narrowed(self) -> Self {
        Self { len: self.len / 2, is_wide: false, ..self }
    }
}

#[derive(Clone)]
pub(crate) struct Registers {
    storage: Vec<u64>,
    /// Where the first cache line starts.
    base: usize,
}

/// A value's chunks.
#[inline(always)]
pub(super) fn chunks<W: Word>(words: &[u64]) -> &[[W; CHUNK]] {
    cast_slice(words).as_chunks().0
}

#[inline(always)]
pub(super) fn chunks_mut<W: Word>(words: &mut [u64]) -> &mut [[W; CHUNK]] {
    cast_slice_mut(words).as_chunks_mut().0
}

/// One chunk of a value, or the only one of a constant.
#[inline(always)]
pub(super) fn chunk<W>(chunks: &[[W; CHUNK]], index: usize) -> &[W; CHUNK] {
    &chunks[index.min(chunks.len() - 1)]
}

impl Registers {
    /// `size` is in `u64`s.
    pub(super) fn new(size: usize, constants: &[(Slot, u64)]) -> Self {
        let storage = vec![0_u64; size + CACHE_LINE / 8];
        let base = storage.as_ptr().addr().wrapping_neg() % CACHE_LINE / 8;
        let mut registers = Self { storage, base };
        for &(slot, bits) in constants {
            registers.words_mut(slot).fill(if slot.is_wide { bits } else { bits << 32 | bits });
        }
        registers
    }

    pub(super) fn words(&self, slot: Slot) -> &[u64] {
        &self.storage[self.base + slot.start..][..slot.len]
    }

    pub(super) fn words_mut(&mut self, slot: Slot) -> &mut [u64] {
        &mut self.storage[self.base + slot.start..][..slot.len]
    }

    /// One slot to write, beside others to read.
    #[inline(always)]
    pub(super) fn split<const N: usize>(
        &mut self,
        written: Slot,
        read: [Slot; N],
    ) -> (&mut [u64], [&[u64]; N]) {
        let (before, rest) = self.storage[self.base..].split_at_mut(written.start);
        let (own, after) = rest.split_at_mut(written.len);
        let (before, after) = (&*before, &*after);
        let words = |slot: Slot| match slot.start.checked_sub(written.start + written.len) {
            Some(start) => &after[start..][..slot.len],
            None => &before[slot.start..][..slot.len],
        };
        let mut slices = [&[][..]; N];
        for (slice, slot) in slices.iter_mut().zip(read) {
            *slice = words(slot);
        }
        (own, slices)
    }

    #[inline(always)]
    pub(super) fn get(&self, slot: Slot, lane: usize) -> u64 {
        let words = self.words(slot);
        match slot.is_wide {
            true => chunk(chunks::<u64>(words), lane / CHUNK)[lane % CHUNK],
            false => chunk(chunks::<u32>(words), lane / CHUNK)[lane % CHUNK].into(),
        }
    }

    #[inline(always)]
    pub(super) fn set(&mut self, slot: Slot, lane: usize, bits: u64) {
        match slot.is_wide {
            true => self.words_mut(slot)[lane] = bits,
            false => cast_slice_mut(self.words_mut(slot))[lane] = bits as u32,
        }
    }

    /// The lanes among these in which a predicate is true.
    pub(super) fn holding(&self, backend: Backend, predicate: Slot, among: &Mask) -> Mask {
        let (values, mut mask) = (chunks::<u32>(self.words(predicate)), Mask::default());
        backend.vectorize(
            #[inline(always)]
            || {
                for index in among.chunks() {
                    let [low, high] = halves(chunk(values, index));
                    mask.0[index] = (u64::from(gather_bits(high)) << 32
                        | u64::from(gather_bits(low)))
                        & among.0[index];
                }
            },
        );
        mask
    }

    /// The value that all of these lanes have, if they have the same.
    pub(super) fn uniform(&self, backend: Backend, slot: Slot, lanes: &Mask) -> Option<u64> {
        #[inline(always)]
        fn all_equal<W: Word>(words: &[u64], lanes: &Mask, first: u64) -> bool {
            let (values, first) = (chunks::<W>(words), W::cut(first));
            for index in lanes.chunks() {
                let differs = chunk(values, index)
                    .iter()
                    .zip(0..)
                    .fold(0, |all, (&x, i)| all | u64::from(x != first) << i);
                if differs & lanes.0[index] != 0 {
                    return false;
                }
            }
            true
        }
        let (first, words) = (self.get(slot, lanes.lanes().next()?), self.words(slot));
        let is_uniform = backend.vectorize(
            #[inline(always)]
            || {
                if slot.is_wide {
                    all_equal::<u64>(words, lanes, first)
                } else {
                    all_equal::<u32>(words, lanes, first)
                }
            },
        );
        is_uniform.then_some(first)
    }

    /// Gives these lanes one value.
    pub(super) fn fill(&mut self, backend: Backend, slot: Slot, lanes: &Mask, bits: u64) {
        let word = if slot.is_wide { bits } else { bits << 32 | bits };
        copy(backend, self.words_mut(slot), &[word; CHUNK], slot.is_wide, lanes);
    }

    /// Copies a slot of another call's, in these lanes only.
    pub(super) fn pass(
        &mut self,
        backend: Backend,
        to: Slot,
        source: &Self,
        from: Slot,
        lanes: &Mask,
    ) {
        match to.is_wide == from.is_wide {
            true => copy(backend, self.words_mut(to), source.words(from), to.is_wide, lanes),
            false => lanes.lanes().for_each(|lane| self.set(to, lane, source.get(from, lane))),
        }
    }

    /// Copies one slot to another, in these lanes only.
    #[inline(always)]
    pub(super) fn copy(&mut self, backend: Backend, to: Slot, from: Slot, lanes: &Mask) {
        if to != from {
            let (written, [read]) = self.split(to, [from]);
            copy(backend, written, read, to.is_wide, lanes);
        }
    }
}

#[inline(always)]
fn halves<W>(chunk: &[W; CHUNK]) -> [&[W; CHUNK / 2]; 2] {
    let halves = chunk.as_chunks().0;
    [&halves[0], &halves[1]]
}

#[inline(always)]
fn gather_bits(predicates: &[u32; 32]) -> u32 {
    predicates.iter().zip(0..).fold(0, |all, (&holds, i)| all | (holds & 1) << i)
}

/// Copies a value, in these lanes only.
fn copy(backend: Backend, to: &mut [u64], from: &[u64], is_wide: bool, lanes: &Mask) {
    #[inline(always)]
    fn copy_words<W: Word>(to: &mut [[W; CHUNK]], from: &[[W; CHUNK]], lanes: &Mask) {
        for index in lanes.chunks() {
            blend(&mut to[index], chunk(from, index), lanes.0[index]);
        }
    }
    backend.vectorize(
        #[inline(always)]
        || match is_wide {
            true => copy_words::<u64>(chunks_mut(to), chunks(from), lanes),
            false => copy_words::<u32>(chunks_mut(to), chunks(from), lanes),
        },
    );
}

/// Copies the lanes of a chunk whose bits are set.
#[inline(always)]
pub(super) fn blend<W: Word>(to: &mut [W; CHUNK], from: &[W; CHUNK], lanes: u64) {
    /// For each byte, all ones in the place of each set bit.
    static SPREAD: [[i32; 8]; 256] = {
        let (mut table, mut i) = ([[0; 8]; 256], 0);
        while i < 8 * table.len() {
            table[i / 8][i % 8] = -((i as i32 / 8) >> (i % 8) & 1);
            i += 1;
        }
        table
    };
    if lanes == u64::MAX {
        *to = *from;
        return;
    }
    let mut chosen = [0; CHUNK];
    for (eight, byte) in chosen.as_chunks_mut().0.iter_mut().zip(lanes.to_le_bytes()) {
        *eight = SPREAD[usize::from(byte)];
    }
    // Where the compiler sees through the table, it goes back to testing one bit at a time.
    let chosen = std::hint::black_box(&chosen);
    for i in 0..CHUNK {
        let (old, new) = (to[i].into(), from[i].into());
        to[i] = W::cut(old ^ (old ^ new) & i64::from(chosen[i]) as u64);
    }
}
