//! Loads and stores in which each lane's bytes start where those of the lane before end, as most do.
//! A load may also take every second, fourth or eighth element.

use std::ops::Range;

use bytemuck::cast_ref;
use mufu::Backend;

use super::part::{Part, Spread};
use super::region::Region;
use super::spaces::Memory;
use crate::error::Result;
use crate::execute::tile::mask::{CHUNK, Mask};
use crate::execute::tile::registers::{Registers, Slot, Word, chunks, chunks_mut};
use crate::form::program::Access;

/// Neighbouring full chunks whose access is aligned, goes evenly up within one region, and is not to local memory.
pub(crate) struct Stretch {
    pub chunks: Range<usize>,
    pub region: Region,
    /// The first lane's generic one.
    address: u64,
    /// They are a whole row for each lane.
    pub bytes: Range<usize>,
    /// The elements in a row. A lane's own come first.
    stride: usize,
}

impl Stretch {
    #[inline(always)]
    pub fn part(&self, access: &Access) -> Part<'static> {
        let spread = Spread::Even {
            count: self.chunks.len() * CHUNK,
            stride: self.stride * access.ty.size(),
        };
        Part {
            region: self.region,
            lane: self.chunks.start * CHUNK,
            address: self.address,
            size: access.size(),
            spread,
        }
    }

    /// The longest that starts at this chunk. Only in a load can a row be more than a lane takes.
    #[inline(always)]
    pub fn starting_at(
        first: usize,
        (memory, registers): (&mut Memory, &Registers),
        (access, address): (&Access, Slot),
        (lanes, is_load): (&Mask, bool),
    ) -> Option<Self> {
        if address.is_constant() || lanes.chunk(first) != u64::MAX || access.elements > 4 {
            return None;
        }
        let (words, size) = (registers.words(address), access.size());
        let second = registers.get(address, first * CHUNK + 1);
        let step = second.wrapping_sub(registers.get(address, first * CHUNK)) as u32;
        let row = (step as usize) << access.indexing.shift;
        let skips =
            is_load && access.elements == 1 && [2 * size, 4 * size, 8 * size].contains(&row);
        if row != size && !skips {
            return None;
        }
        let (end, ends) = match address.is_wide {
            true => progression::<u64>(chunks(words), first, step, lanes)?,
            false => progression::<u32>(chunks(words), first, step, lanes)?,
        };
        // The operands may wrap where the addresses would not, or the other way about.
        let ([low, high], length) =
            (ends.map(|end| access.generic(end)), (end - first) * CHUNK * row);
        if high.wrapping_sub(low) != (length - row) as u64 || low as usize & (size - 1) != 0 {
            return None;
        }
        let extent = memory.locate(low).filter(|extent| extent.region != Region::Local)?;
        extent.offset_of(low, length).map(|start| Self {
            chunks: first..end,
            region: extent.region,
            address: low,
            bytes: start..start + length,
            stride: row >> access.ty.size().trailing_zeros(),
        })
    }
}

/// Where the full chunks end whose operands go on rising by `step`, and the first and the last of
/// those operands.
#[inline(always)]
fn progression<A: Word>(
    operands: &[[A; CHUNK]],
    first: usize,
    step: u32,
    lanes: &Mask,
) -> Option<(usize, [u64; 2])> {
    let (start, mut end): (u64, _) = (operands[first][0].into(), first);
    let mut next = start;
    while let Some(own) = operands.get(end).filter(|_| lanes.chunk(end) == u64::MAX) {
        let last = A::cut(next.wrapping_add((CHUNK as u64 - 1) * u64::from(step)));
        if own[CHUNK - 1] != last || !rises_by(own, step) {
            break;
        }
        (end, next) = (end + 1, last.into().wrapping_add(step.into()));
    }
    (end > first).then(|| (end, [start, operands[end - 1][CHUNK - 1].into()]))
}

#[inline(always)]
fn rises_by<A: Word>(operands: &[A; CHUNK], step: u32) -> bool {
    let (mut gaps, mut expected) = (A::default(), operands[0]);
    for &operand in operands {
        gaps = gaps | operand ^ expected;
        expected = A::cut(expected.into().wrapping_add(step.into()));
    }
    gaps == A::default()
}

/// Each lane has its elements in a row, and each result is a column of those.
#[inline(always)]
pub(crate) fn load<W: Word, const SIZE: usize>(
    memory: &mut Memory,
    registers: &mut Registers,
    results: &[Slot],
    Stretch { chunks, region, bytes, stride, .. }: &Stretch,
) -> Result<()> {
    let backend = memory.backend;
    let mut bytes = &memory.bytes(*region, bytes.clone())?[bytes.clone()];
    for index in chunks.clone() {
        let rows = bytes.split_off(..CHUNK * SIZE * stride).expect("the chunk is full");
        fetch_ahead(backend, rows);
        match *results {
            [a, b, c, d] => read_rows::<W, SIZE, 4>(backend, registers, [a, b, c, d], index, rows),
            [a, b] => read_rows::<W, SIZE, 2>(backend, registers, [a, b], index, rows),
            _ => {
                chunks_mut(registers.words_mut(results[0]))[index] = match stride {
                    1 => first_column::<W, SIZE, 1>(rows),
                    2 => first_column::<W, SIZE, 2>(rows),
                    4 => first_column::<W, SIZE, 4>(rows),
                    _ => first_column::<W, SIZE, 8>(rows),
                }
            }
        }
    }
    Ok(())
}

#[inline(always)]
pub(crate) fn store<W: Word, const SIZE: usize>(
    memory: &mut Memory,
    registers: &Registers,
    values: &[Slot],
    stretch: &Stretch,
) -> Result<()> {
    let backend = memory.backend;
    let mut bytes = memory.bytes_mut(stretch.region, stretch.bytes.clone())?;
    for index in stretch.chunks.clone() {
        let rows = bytes.split_off_mut(..CHUNK * SIZE * values.len()).expect("the chunk is full");
        fetch_ahead(backend, rows);
        match *values {
            [a, b, c, d] => write_rows::<W, SIZE, 4>(
                backend,
                rows,
                registers.chunk_of_each([a, b, c, d], index),
            ),
            [a, b] => {
                write_rows::<W, SIZE, 2>(backend, rows, registers.chunk_of_each([a, b], index))
            }
            _ => {
                write_rows::<W, SIZE, 1>(backend, rows, registers.chunk_of_each([values[0]], index))
            }
        }
    }
    Ok(())
}

/// The next block mostly goes on where this one ends. Its memory can come while this one computes.
#[inline(always)]
fn fetch_ahead(backend: Backend, bytes: &[u8]) {
    const DISTANCE: usize = 4096;
    for line in bytes.as_chunks::<64>().0 {
        backend.prefetch(line.as_ptr().wrapping_add(DISTANCE));
    }
}

#[inline(always)]
fn first_column<W: Word, const SIZE: usize, const STRIDE: usize>(rows: &[u8]) -> [W; CHUNK] {
    let rows = &rows.as_chunks::<SIZE>().0.as_chunks::<STRIDE>().0[..CHUNK];
    let mut column = [W::default(); CHUNK];
    for (word, row) in column.iter_mut().zip(rows) {
        *word = W::of_bytes(row[0]);
    }
    column
}

#[inline(always)]
fn read_rows<W: Word, const SIZE: usize, const COUNT: usize>(
    backend: Backend,
    registers: &mut Registers,
    results: [Slot; COUNT],
    index: usize,
    rows: &[u8],
) {
    if let (4, &[a, b, c, d]) = (SIZE, &results[..])
        && let Some(rows) = rows.as_chunks().0.first_chunk()
        && backend.transpose(rows, registers.four_chunks_mut([a, b, c, d], index))
    {
        return;
    }
    let rows = &rows.as_chunks::<SIZE>().0.as_chunks::<COUNT>().0[..CHUNK];
    let mut columns = [[W::default(); CHUNK]; COUNT];
    for (lane, row) in rows.iter().enumerate() {
        for (column, &element) in columns.iter_mut().zip(row) {
            column[lane] = W::of_bytes(element);
        }
    }
    for (&result, column) in results.iter().zip(&columns) {
        chunks_mut(registers.words_mut(result))[index] = *column;
    }
}

#[inline(always)]
pub(crate) fn write_rows<W: Word, const SIZE: usize, const COUNT: usize>(
    backend: Backend,
    rows: &mut [u8],
    columns: [&[W; CHUNK]; COUNT],
) {
    if let (4, &[a, b, c, d]) = (SIZE, &columns[..])
        && let Some(rows) = rows.as_chunks_mut().0.first_chunk_mut()
        && backend.interleave([cast_ref(a), cast_ref(b), cast_ref(c), cast_ref(d)], rows)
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
