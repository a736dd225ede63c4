//! Lanes that have left their tiles at the start of one basic block. They wait, with their values, until
//! they fill a tile of their own.

use bytemuck::{cast_ref, cast_slice, cast_slice_mut};
use mufu::Backend;

use crate::execute::tile::mask::{Bits, CHUNK, MAX_CHUNKS, Mask};
use crate::execute::tile::registers::{Registers, Slot, Word, chunks};
use crate::execute::vector::permutes;

/// Less than a tile waits, and at most a tile comes before they run. Packing writes a whole chunk.
const MOST_LANES: usize = (2 * MAX_CHUNKS + 1) * CHUNK;

pub(crate) struct Aside<'a> {
    pub bb: usize,
    /// The values that the basic block and those after it read.
    slots: &'a [Slot],
    /// Each of those values in the waiting lanes, side by side.
    columns: Vec<Vec<u64>>,
    origins: Vec<Origin>,
    count: usize,
}

/// The lanes that left one chunk.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    /// The index of the element in the chunk's first lane.
    first: usize,
    lanes: u64,
}

impl Origin {
    #[inline(always)]
    fn count(self) -> usize {
        self.lanes.count_ones() as usize
    }
}

impl<'a> Aside<'a> {
    pub fn new(bb: usize, slots: &'a [Slot]) -> Self {
        let column = |slot: &Slot| vec![0; MOST_LANES / if slot.is_wide { 1 } else { 2 }];
        let columns = slots.iter().map(column).collect();
        Self { bb, slots, columns, origins: Vec::with_capacity(CHUNK), count: 0 }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Takes in some lanes of the tile whose first element has this index.
    pub fn add(&mut self, backend: Backend, registers: &Registers, start: usize, lanes: &Mask) {
        backend.vectorize(
            #[inline(always)]
            || {
                for index in lanes.chunks() {
                    let (first, lanes) = (start + index * CHUNK, lanes.chunk(index));
                    for (&slot, column) in self.slots.iter().zip(&mut self.columns) {
                        let words = registers.words(slot);
                        if slot.is_wide {
                            let from = &chunks::<u64>(words)[index];
                            let to = &mut column[self.count..];
                            Bits(lanes).zip(to).for_each(|(lane, to)| *to = from[lane % CHUNK]);
                        } else {
                            let to = cast_slice_mut(column)[self.count..].first_chunk_mut();
                            let from = cast_ref(&chunks::<u32>(words)[index]);
                            permutes::compress(
                                backend,
                                from,
                                lanes,
                                to.expect("less than two tiles wait"),
                            );
                        }
                    }
                    let origin = Origin { first, lanes };
                    self.origins.push(origin);
                    self.count += origin.count();
                }
            },
        );
    }

    /// Moves the latest lanes, as many as fit, to the first lanes of a tile. It gives their count, and
    /// where they came from.
    pub fn take(&mut self, registers: &mut Registers, tile_lanes: usize) -> (usize, Vec<Origin>) {
        let (mut kept, mut count) = (self.origins.len(), 0);
        while kept > 0 && count + self.origins[kept - 1].count() <= tile_lanes {
            kept -= 1;
            count += self.origins[kept].count();
        }
        self.count -= count;
        for (&slot, column) in self.slots.iter().zip(&self.columns) {
            let size = if slot.is_wide { 8 } else { 4 };
            let bytes: &[u8] = &cast_slice(column)[self.count * size..][..count * size];
            cast_slice_mut(registers.words_mut(slot))[..bytes.len()].copy_from_slice(bytes);
        }
        (count, self.origins.split_off(kept))
    }
}

/// Copies the first lanes of a value to the elements that they came from, of `size` bytes each.
pub(crate) fn scatter(
    backend: Backend,
    (array, size): (&mut [u8], usize),
    words: &[u64],
    origins: &[Origin],
) {
    backend.vectorize(
        #[inline(always)]
        || match size {
            1 => scatter_sized::<u32, 1>(backend, array, words, origins),
            2 => scatter_sized::<u32, 2>(backend, array, words, origins),
            4 => scatter_sized::<u32, 4>(backend, array, words, origins),
            _ => scatter_sized::<u64, 8>(backend, array, words, origins),
        },
    );
}

#[inline(always)]
fn scatter_sized<W: Word, const SIZE: usize>(
    backend: Backend,
    array: &mut [u8],
    words: &[u64],
    origins: &[Origin],
) {
    let (array, mut words) = (array.as_chunks_mut::<SIZE>().0, cast_slice::<_, W>(words));
    let low_bytes = if cfg!(target_endian = "big") { 8 - SIZE..8 } else { 0..SIZE };
    for &origin @ Origin { first, lanes } in origins {
        let elements = &mut array[first..];
        if SIZE == 4
            && let Some(from) = cast_slice(words).first_chunk()
            && let Some(to) = elements.as_flattened_mut().as_chunks_mut().0.first_chunk_mut()
        {
            permutes::expand(backend, from, lanes, to);
        } else {
            for (lane, &word) in Bits(lanes).zip(words) {
                elements[lane].copy_from_slice(&word.into().to_ne_bytes()[low_bytes.clone()]);
            }
        }
        words = &words[origin.count()..];
    }
}
