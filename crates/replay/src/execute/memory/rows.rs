//! Between the values in registers and *rows*, in which each lane has its elements side by side.

use bytemuck::cast_ref;
use mufu::Backend;

use crate::execute::tile::mask::{CHUNK, Mask};
use crate::execute::tile::registers::{Registers, Slot, Word, blend, chunks_mut};
use crate::execute::vector::permutes;

/// The most elements in a row that is served here.
pub(super) const MOST_ELEMENTS: usize = 4;

/// Calls a function for the lanes' words, the size of an element, and the number of those.
macro_rules! by_shape {
    ($size:ident, $slots:ident, $function:ident($($argument:expr),*)) => {
        match $size {
            1 => by_shape!(u32, 1, $slots, $function($($argument),*)),
            2 => by_shape!(u32, 2, $slots, $function($($argument),*)),
            4 => by_shape!(u32, 4, $slots, $function($($argument),*)),
            _ => by_shape!(u64, 8, $slots, $function($($argument),*)),
        }
    };
    ($W:ty, $size:literal, $slots:ident, $function:ident($($argument:expr),*)) => {
        match *$slots {
            [a, b, c, d] => $function::<$W, $size, 4>([a, b, c, d], $($argument),*),
            [a, b] => $function::<$W, $size, 2>([a, b], $($argument),*),
            _ => $function::<$W, $size, 1>([$slots[0]], $($argument),*),
        }
    };
}

/// Gives some lanes their elements of `size` bytes. The rows start at the chunk with the index `first`.
pub(super) fn unpack(
    backend: Backend,
    (rows, first): (&[u8], usize),
    (registers, results): (&mut Registers, &[Slot]),
    (size, lanes): (usize, &Mask),
) {
    backend.vectorize(
        #[inline(always)]
        || by_shape!(size, results, unpack_sized(backend, (rows, first), registers, lanes)),
    )
}

/// The other way, for all the lanes of their chunks.
pub(super) fn pack(
    backend: Backend,
    (rows, first): (&mut [u8], usize),
    (registers, values): (&Registers, &[Slot]),
    (size, lanes): (usize, &Mask),
) {
    backend.vectorize(
        #[inline(always)]
        || by_shape!(size, values, pack_sized(backend, (rows, first), registers, lanes)),
    )
}

#[inline(always)]
fn unpack_sized<W: Word, const SIZE: usize, const COUNT: usize>(
    results: [Slot; COUNT],
    backend: Backend,
    (rows, first): (&[u8], usize),
    registers: &mut Registers,
    lanes: &Mask,
) {
    for index in lanes.chunks() {
        let rows = &rows[(index - first) * CHUNK * SIZE * COUNT..];
        if let (4, &[a, b, c, d], u64::MAX) = (SIZE, &results[..], lanes.chunk(index))
            && let Some(rows) = rows.as_chunks().0.first_chunk()
            && permutes::transpose(backend, rows, registers.four_chunks_mut([a, b, c, d], index))
        {
            continue;
        }
        let rows = &rows.as_chunks::<SIZE>().0.as_chunks::<COUNT>().0[..CHUNK];
        let mut columns = [[W::default(); CHUNK]; COUNT];
        for (lane, row) in rows.iter().enumerate() {
            for (column, &element) in columns.iter_mut().zip(row) {
                column[lane] = W::of_bytes(element);
            }
        }
        for (&result, column) in results.iter().zip(&columns) {
            blend(&mut chunks_mut(registers.words_mut(result))[index], column, lanes.chunk(index));
        }
    }
}

#[inline(always)]
fn pack_sized<W: Word, const SIZE: usize, const COUNT: usize>(
    values: [Slot; COUNT],
    backend: Backend,
    (rows, first): (&mut [u8], usize),
    registers: &Registers,
    lanes: &Mask,
) {
    for index in lanes.chunks() {
        let rows = &mut rows[(index - first) * CHUNK * SIZE * COUNT..];
        write_rows::<W, SIZE, COUNT>(backend, rows, registers.chunk_of_each(values, index));
    }
}

#[inline(always)]
pub(super) fn write_rows<W: Word, const SIZE: usize, const COUNT: usize>(
    backend: Backend,
    rows: &mut [u8],
    columns: [&[W; CHUNK]; COUNT],
) {
    if let (4, &[a, b, c, d]) = (SIZE, &columns[..])
        && let Some(rows) = rows.as_chunks_mut().0.first_chunk_mut()
        && permutes::interleave(backend, [cast_ref(a), cast_ref(b), cast_ref(c), cast_ref(d)], rows)
    {
        return;
    }
    let rows = &mut rows.as_chunks_mut::<SIZE>().0.as_chunks_mut::<COUNT>().0[..CHUNK];
    for (lane, row) in rows.iter_mut().enumerate() {
        for (element, column) in row.iter_mut().zip(columns) {
            *element = column[lane].to_bytes();
        }
    }
}
