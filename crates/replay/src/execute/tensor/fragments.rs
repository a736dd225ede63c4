//! Between core matrices, as registers and shared memory hold them, and the strips and columns of a product.

use bytemuck::{cast_mut, cast_ref};
use mufu::Backend;
use mufu_tensor::LINES;

use crate::execute::tile::registers::{Registers, Slot, chunks, chunks_mut};
use crate::execute::vector::permutes;
use crate::form::cooperation::WARP;
use crate::form::product::{CORE_LINES, CORE_WORDS};

/// A core matrix, line by line.
pub(super) type Core = [u32; WARP];

#[inline(always)]
pub(super) fn core_in(registers: &Registers, slot: Slot, warp: usize) -> &Core {
    &chunks(registers.words(slot)).as_flattened().as_chunks().0
        [if slot.is_constant() { 0 } else { warp }]
}

#[inline(always)]
fn core_mut(registers: &mut Registers, slot: Slot, warp: usize) -> &mut Core {
    &mut chunks_mut(registers.words_mut(slot)).as_flattened_mut().as_chunks_mut().0[warp]
}

/// Word t of each line.
#[inline(always)]
pub(super) fn by_words(backend: Backend, core: &Core) -> [[u32; CORE_LINES]; CORE_WORDS] {
    permutes::columns_of(backend, cast_ref(core))
}

/// The same as [`by_words`], where each 16 bytes have one k of all eight lines.
#[inline(always)]
pub(super) fn by_words_of_transposed(core: &Core) -> [[u32; CORE_LINES]; CORE_WORDS] {
    let (halves, mut words): (&[[u16; CORE_LINES]; 8], _) =
        (cast_ref(core), [[0; CORE_LINES]; CORE_WORDS]);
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
    backend: Backend,
    registers: &Registers,
    (slots, warp): (&[Slot], usize),
    by_columns: bool,
    columns: &mut [[u32; LINES]; CORE_LINES],
) {
    let pairs = columns.as_chunks_mut::<2>().0;
    if by_columns {
        return pairs
            .iter_mut()
            .zip(slots)
            .for_each(|(pair, &slot)| *pair = *cast_ref(core_in(registers, slot, warp)));
    } else if let Ok(slots) = <&[Slot; 4]>::try_from(slots) {
        for (index, &slot) in slots.iter().enumerate() {
            for (pair, words) in
                pairs.iter_mut().zip(by_words(backend, core_in(registers, slot, warp)))
            {
                *half_mut(&mut pair[index % 2], index / 2) = words;
            }
        }
        return;
    }
    for (half, &slot) in slots.iter().enumerate() {
        for (pair, words) in pairs.iter_mut().zip(by_words(backend, core_in(registers, slot, warp)))
        {
            *half_mut(&mut pair[0], half) = words.map(|word| word & 0xffff);
            *half_mut(&mut pair[1], half) = words.map(|word| word >> 16);
        }
    }
}

/// The reverse of [`read_sums`], which may spoil the columns.
#[inline(always)]
pub(super) fn write_sums(
    backend: Backend,
    registers: &mut Registers,
    (slots, warp): (&[Slot], usize),
    by_columns: bool,
    columns: &mut [[u32; LINES]; CORE_LINES],
) {
    if by_columns {
        let pairs = columns.as_chunks::<2>().0.iter().zip(slots);
        return pairs.for_each(|(pair, &slot)| *core_mut(registers, slot, warp) = *cast_ref(pair));
    }
    let is_packed = slots.len() == 2;
    for [low, high] in columns.as_chunks_mut().0.iter_mut().take_while(|_| is_packed) {
        low.iter_mut().zip(high).for_each(|(low, high)| *low |= *high << 16);
    }
    for (index, &slot) in slots.iter().enumerate() {
        let (odd, half) = if is_packed { (0, index % 2) } else { (index % 2, index / 2 % 2) };
        let words = |pair: usize| &columns[2 * pair + odd].as_chunks().0[half];
        permutes::rows_of(
            backend,
            [words(0), words(1), words(2), words(3)],
            cast_mut(core_mut(registers, slot, warp)),
        );
    }
}
