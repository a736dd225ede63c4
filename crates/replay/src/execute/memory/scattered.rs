//! Loads and stores in which the lanes of a chunk go where they like, within one region.

use mufu::Backend;

use super::change::{Change, Rows};
use super::region::Region;
use super::rows::write_rows;
use super::spaces::Memory;
use super::span::Span;
use crate::error::Result;
use crate::execute::tile::mask::{Bits, CHUNK};
use crate::execute::tile::registers::{Registers, Slot, Word, blend, chunks_mut};

/// With more, it is quicker to load all of a chunk's lanes. The idle ones go where the first does.
const FEW_LANES: u32 = 24;

#[inline(always)]
pub(crate) fn load<W: Word, const SIZE: usize>(
    memory: &mut Memory,
    registers: &mut Registers,
    results: &[Slot],
    span: &Span,
) -> Result<()> {
    if span.region == Region::Local {
        memory.local.load::<W, SIZE>(registers, results, span);
        return Ok(());
    }
    let range = span.range(results.len() * SIZE);
    let elements = memory.bytes(span.region, range.clone())?[range].as_chunks::<SIZE>().0;
    if span.is_uniform() {
        for (&result, &element) in results.iter().zip(elements) {
            let to: &mut [W; CHUNK] = &mut chunks_mut(registers.words_mut(result))[span.chunk];
            match span.lanes.is_power_of_two() {
                true => to[span.lanes.trailing_zeros() as usize] = W::of_bytes(element),
                false => blend(to, &[W::of_bytes(element); CHUNK], span.lanes),
            }
        }
        return Ok(());
    }
    let locations = span.locations(SIZE);
    for (index, &result) in results.iter().enumerate() {
        let to: &mut [W; CHUNK] = &mut chunks_mut(registers.words_mut(result))[span.chunk];
        let (elements, mut words) = (&elements[index..], [W::default(); CHUNK]);
        let at = |location: u32| W::of_bytes(elements[location as usize]);
        if span.lanes.count_ones() < FEW_LANES {
            Bits(span.lanes).for_each(|lane| to[lane] = at(locations[lane]));
            continue;
        }
        for (word, &location) in words.iter_mut().zip(&locations) {
            *word = at(location);
        }
        blend(to, &words, span.lanes);
    }
    Ok(())
}

#[inline(always)]
pub(crate) fn store<W: Word, const SIZE: usize>(
    memory: &mut Memory,
    registers: &Registers,
    values: &[Slot],
    span: &Span,
) -> Result<()> {
    if span.region == Region::Local {
        memory.local.store::<W, SIZE>(registers, values, span);
        return Ok(());
    }
    match *values {
        [a] => store_rows::<W, SIZE, 1>(memory, registers, [a], span),
        [a, b] => store_rows::<W, SIZE, 2>(memory, registers, [a, b], span),
        [a, b, c, d] => store_rows::<W, SIZE, 4>(memory, registers, [a, b, c, d], span),
        _ => {
            let values = values.try_into().expect("a store has at most 8 elements");
            store_rows::<W, SIZE, 8>(memory, registers, values, span)
        }
    }
}

#[inline(always)]
fn store_rows<W: Word, const SIZE: usize, const COUNT: usize>(
    memory: &mut Memory,
    registers: &Registers,
    values: [Slot; COUNT],
    span: &Span,
) -> Result<()> {
    let columns = registers.chunk_of_each::<W, COUNT>(values, span.chunk);
    let range = span.range(COUNT * SIZE);
    if span.is_uniform() {
        // Of lanes that all write one location, only the highest counts.
        let row = memory.bytes_mut(span.region, range)?.as_chunks_mut::<SIZE>().0;
        for (element, column) in row.iter_mut().zip(columns) {
            *element = column[span.lanes.ilog2() as usize].to_bytes();
        }
        return Ok(());
    }
    with_rows::<W, SIZE, COUNT, _>(
        memory.simulator.backend,
        columns,
        span,
        #[inline(always)]
        |rows| memory.change(span.region, range, Change::Scatter(rows)).map(drop),
    )
}

/// Does some work on the rows of a span's lanes, in their order.
#[inline(always)]
pub(super) fn with_rows<W: Word, const SIZE: usize, const COUNT: usize, R>(
    backend: Backend,
    columns: [&[W; CHUNK]; COUNT],
    span: &Span,
    work: impl FnOnce(Rows) -> R,
) -> R {
    let (mut locations, mut rows) = (span.locations(COUNT * SIZE), [[[0; SIZE]; COUNT]; CHUNK]);
    write_rows::<W, SIZE, COUNT>(backend, rows.as_flattened_mut().as_flattened_mut(), columns);
    let count = span.lanes.count_ones() as usize;
    if span.lanes.trailing_ones() as usize != count {
        for (to, lane) in Bits(span.lanes).enumerate() {
            (locations[to], rows[to]) = (locations[lane], rows[lane]);
        }
    }
    work(Rows {
        locations: &locations[..count],
        bytes: rows[..count].as_flattened().as_flattened(),
    })
}
