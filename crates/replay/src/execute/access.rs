//! Loads and stores, a chunk of lanes at a time.

use mufu::Backend;

use super::mask::{Bits, CHUNK};
use super::memory::Memory;
use super::places;
use super::registers::{Registers, Slot, Word, blend, chunk, chunks, chunks_mut};
use super::span::{Span, for_each_lane};
use super::transfer::Transfer;
use crate::error::Result;
use crate::form::address::LOCAL;

/// So few lanes of a chunk are quicker one at a time, as when each warp stores its sum.
const FEW_LANES: u32 = 2;

/// Calls a function for the lanes' words and the size of the transfer's elements.
macro_rules! by_size {
    ($function:ident($memory:ident, $transfer:ident)) => {
        match $transfer.access.ty.size() {
            1 => $function::<u32, 1>($memory, $transfer),
            2 => $function::<u32, 2>($memory, $transfer),
            4 => $function::<u32, 4>($memory, $transfer),
            _ => $function::<u64, 8>($memory, $transfer),
        }
    };
}

/// Goes by place in local memory where that serves, and tells whether it did.
macro_rules! by_place {
    ($function:ident($memory:ident, $transfer:ident)) => {
        places::serve($transfer.access)
            && $memory.backend.vectorize(
                #[inline(always)]
                || match $transfer.access.ty.is_wide() {
                    true => places::$function::<u64>($memory.local, &mut $transfer),
                    false => places::$function::<u32>($memory.local, &mut $transfer),
                },
            )
    };
}

pub(super) fn load(memory: &mut Memory, mut transfer: Transfer) -> Result<()> {
    fn sized<W: Word, const SIZE: usize>(memory: &mut Memory, transfer: Transfer) -> Result<()> {
        each_span(
            memory,
            transfer,
            #[inline(always)]
            |memory, registers, values, span| {
                if span.region == LOCAL {
                    memory.local.load::<W, SIZE>(registers, values, span);
                    return Ok(());
                }
                let (range, backend) = (span.range(values.len() * SIZE), memory.backend);
                let elements =
                    memory.bytes(span.region, range.clone())?[range].as_chunks::<SIZE>().0;
                if span.is_dense {
                    fetch_ahead(backend, elements.as_flattened());
                }
                match (span.is_dense, values) {
                    (true, &[a]) => read_dense::<W, SIZE, 1>(registers, [a], span, elements),
                    (true, &[a, b]) => read_dense::<W, SIZE, 2>(registers, [a, b], span, elements),
                    (true, &[a, b, c, d]) if SIZE == 4 => {
                        let rows = elements.as_flattened().as_chunks().0.first_chunk();
                        let columns = registers.four_chunks_mut([a, b, c, d], span.chunk);
                        backend.transpose(rows.expect("the chunk is full"), columns);
                    }
                    (true, &[a, b, c, d]) => {
                        read_dense::<W, SIZE, 4>(registers, [a, b, c, d], span, elements)
                    }
                    _ => read_scattered::<W, SIZE>(registers, values, span, elements),
                }
                Ok(())
            },
        )
    }
    if by_place!(load(memory, transfer)) { Ok(()) } else { by_size!(sized(memory, transfer)) }
}

/// Where lanes write the same place, the highest wins.
pub(super) fn store(memory: &mut Memory, mut transfer: Transfer) -> Result<()> {
    fn sized<W: Word, const SIZE: usize>(memory: &mut Memory, transfer: Transfer) -> Result<()> {
        each_span(
            memory,
            transfer,
            #[inline(always)]
            |memory, registers, values, span| {
                if span.region == LOCAL {
                    memory.local.store::<W, SIZE>(registers, values, span);
                    return Ok(());
                }
                let (size, backend) = (values.len() * SIZE, memory.backend);
                let column = |slot: Slot| chunk(chunks::<W>(registers.words(slot)), span.chunk);
                if span.is_dense && matches!(values.len(), 1 | 2 | 4) {
                    let elements =
                        memory.bytes_mut(span.region, span.range(size))?.as_chunks_mut::<SIZE>().0;
                    fetch_ahead(backend, elements.as_flattened());
                    match *values {
                        [a, b, c, d] => {
                            write_dense(elements, [column(a), column(b), column(c), column(d)])
                        }
                        [a, b] => write_dense(elements, [column(a), column(b)]),
                        _ => write_dense(elements, [column(values[0])]),
                    }
                    return Ok(());
                }
                for lane in Bits(span.lanes) {
                    let bytes = memory
                        .bytes_mut(span.region, span.offset(lane)..span.offset(lane) + size)?;
                    for (element, &value) in bytes.as_chunks_mut::<SIZE>().0.iter_mut().zip(values)
                    {
                        *element = bytes_of(column(value)[lane]);
                    }
                }
                Ok(())
            },
        )
    }
    if by_place!(store(memory, transfer)) { Ok(()) } else { by_size!(sized(memory, transfer)) }
}

/// Calls `act` for spans that fit their regions, and that together have all of the lanes.
#[inline(always)]
fn each_span(
    memory: &mut Memory,
    Transfer { registers, access, address, values, lanes }: Transfer,
    mut act: impl FnMut(&mut Memory, &mut Registers, &[Slot], &Span) -> Result<()>,
) -> Result<()> {
    memory.backend.vectorize(
        #[inline(always)]
        || {
            let mut distances = [0; CHUNK];
            for index in lanes.chunks() {
                let (mut left, mut part) = (lanes.chunk(index), lanes.chunk(index));
                if left.count_ones() <= FEW_LANES {
                    part = left & left.wrapping_neg();
                }
                while left != 0 {
                    if let Some(span) =
                        Span::of(registers, (access, address), (index, part), &mut distances)
                        && let Some((_, length)) = memory.region(span.region)
                        && span.fits(access.size(), length)
                    {
                        act(memory, registers, values, &span)?;
                        left &= !part;
                    } else if part.is_power_of_two() {
                        let lane = index * CHUNK + part.trailing_zeros() as usize;
                        let address = access.generic(registers.get(address, lane));
                        return memory.check(lane, address, access.size()).map(drop);
                    }
                    // Lanes that do not fit together go one at a time.
                    part = left & left.wrapping_neg();
                }
            }
            Ok(())
        },
    )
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
fn word_of<W: Word, const SIZE: usize>(element: [u8; SIZE]) -> W {
    let mut wide = [0; 8];
    wide[..SIZE].copy_from_slice(&element);
    W::cut(u64::from_le_bytes(wide))
}

#[inline(always)]
fn bytes_of<W: Word, const SIZE: usize>(word: W) -> [u8; SIZE] {
    let mut element = [0; SIZE];
    element.copy_from_slice(&word.into().to_le_bytes()[..SIZE]);
    element
}

/// Each lane has `COUNT` elements in a row, and each result is a column of those.
#[inline(always)]
fn read_dense<W: Word, const SIZE: usize, const COUNT: usize>(
    registers: &mut Registers,
    results: [Slot; COUNT],
    span: &Span,
    elements: &[[u8; SIZE]],
) {
    let (rows, mut columns) =
        (&elements.as_chunks::<COUNT>().0[..CHUNK], [[W::default(); CHUNK]; COUNT]);
    for (lane, row) in rows.iter().enumerate() {
        for (column, &element) in columns.iter_mut().zip(row) {
            column[lane] = word_of(element);
        }
    }
    for (&result, column) in results.iter().zip(&columns) {
        chunks_mut(registers.words_mut(result))[span.chunk] = *column;
    }
}

#[inline(always)]
fn write_dense<W: Word, const SIZE: usize, const COUNT: usize>(
    elements: &mut [[u8; SIZE]],
    columns: [&[W; CHUNK]; COUNT],
) {
    for (lane, row) in elements.as_chunks_mut::<COUNT>().0[..CHUNK].iter_mut().enumerate() {
        for (element, column) in row.iter_mut().zip(columns) {
            *element = bytes_of(column[lane]);
        }
    }
}

/// `elements` starts with those of the lowest access.
#[inline(always)]
fn read_scattered<W: Word, const SIZE: usize>(
    registers: &mut Registers,
    results: &[Slot],
    span: &Span,
    elements: &[[u8; SIZE]],
) {
    for (index, &result) in results.iter().enumerate() {
        let to: &mut [W; CHUNK] = &mut chunks_mut(registers.words_mut(result))[span.chunk];
        let at = |distance: i32| {
            word_of(elements[distance.abs_diff(span.ends[0]) as usize / SIZE + index])
        };
        if span.is_uniform() {
            blend(to, &[at(0); CHUNK], span.lanes);
        } else {
            for_each_lane(
                span.lanes,
                #[inline(always)]
                |lane| to[lane] = at(span.distances[lane]),
            );
        }
    }
}
