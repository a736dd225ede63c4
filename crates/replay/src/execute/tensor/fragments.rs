//! Between core matrices, as registers and shared memory hold them, and the strips and columns of a product.

use mufu_tensor::LINES;

use crate::execute::tile::mask::CHUNK;
use crate::execute::tile::registers::{Registers, Slot, chunk, chunks, chunks_mut};
use crate::form::cooperation::WARP;
use crate::form::product::{CORE_LINES, CORE_WORDS};

/// A core matrix, line by line.
pub(super) type Core = [u32; WARP];

#[inline(always)]
pub(super) fn core_in(registers: &Registers, slot: Slot, warp: usize) -> &Core {
    &chunk(chunks(registers.words(slot)), warp * WARP / CHUNK).as_chunks().0[warp % (CHUNK / WARP)]
}

#[inline(always)]
fn core_mut(registers: &mut Registers, slot: Slot, warp: usize) -> &mut Core {
    &mut chunks_mut(registers.words_mut(slot)).as_flattened_mut().as_chunks_mut().0[warp]
}

/// Word t of each line.
#[inline(always)]
pub(super) fn by_words(core: &Core) -> [[u32; CORE_LINES]; CORE_WORDS] {
    let mut words = [[0; CORE_LINES]; CORE_WORDS];
    for line in 0..CORE_LINES {
        for word in 0..CORE_WORDS {
            words[word][line] = core[CORE_WORDS * line + word];
        }
    }
    words
}

#[inline(always)]
fn by_lines(words: &[[u32; CORE_LINES]; CORE_WORDS]) -> Core {
    let mut core = [0; WARP];
    for line in 0..CORE_LINES {
        for word in 0..CORE_WORDS {
            core[CORE_WORDS * line + word] = words[word][line];
        }
    }
    core
}

/// The same as [`by_words`], where each 16 bytes have one k of all eight lines.
#[inline(always)]
pub(super) fn by_words_of_transposed(core: &Core) -> [[u32; CORE_LINES]; CORE_WORDS] {
    let (halves, mut words): (&[[u16; CORE_LINES]; 8], _) =
        (bytemuck::cast_ref(core), [[0; CORE_LINES]; CORE_WORDS]);
    for word in 0..CORE_WORDS {
        for line in 0..CORE_LINES {
            words[word][line] =
                u32::from(halves[2 * word][line]) | u32::from(halves[2 * word + 1][line]) << 16;
        }
    }
    words
}

/// The half of a strip's lines that one core matrix has.
#[inline(always)]
pub(super) fn half_mut(lines: &mut [u32; LINES], half: usize) -> &mut [u32; CORE_LINES] {
    &mut lines.as_chunks_mut().0[half]
}

/// Reads 8 columns of a warp's sums, from their two or four registers.
#[inline(always)]
pub(super) fn read_sums(
    registers: &Registers,
    slots: &[Slot],
    warp: usize,
    columns: &mut [[u32; LINES]; CORE_LINES],
) {
    let is_packed = slots.len() == 2;
    for (index, &slot) in slots.iter().enumerate() {
        for (pair, words) in
            columns.as_chunks_mut::<2>().0.iter_mut().zip(by_words(core_in(registers, slot, warp)))
        {
            if is_packed {
                *half_mut(&mut pair[0], index) = words.map(|word| word & 0xffff);
                *half_mut(&mut pair[1], index) = words.map(|word| word >> 16);
            } else {
                *half_mut(&mut pair[index % 2], index / 2) = words;
            }
        }
    }
}

/// The reverse of [`read_sums`].
#[inline(always)]
pub(super) fn write_sums(
    registers: &mut Registers,
    slots: &[Slot],
    warp: usize,
    columns: &[[u32; LINES]; CORE_LINES],
) {
    let is_packed = slots.len() == 2;
    for (index, &slot) in slots.iter().enumerate() {
        let mut words = [[0; CORE_LINES]; CORE_WORDS];
        for (words, pair) in words.iter_mut().zip(columns.as_chunks::<2>().0) {
            let half = |column: usize, half: usize| pair[column].as_chunks::<CORE_LINES>().0[half];
            *words = match is_packed {
                true => {
                    std::array::from_fn(|line| half(0, index)[line] | half(1, index)[line] << 16)
                }
                false => half(index % 2, index / 2),
            };
        }
        *core_mut(registers, slot, warp) = by_lines(&words);
    }
}
