//! Loads and stores in which the lanes of a chunk go where they like, within one region.

use super::dense;
use super::global::Rows;
use super::region::Region;
use super::spaces::Memory;
use super::span::Span;
use crate::error::Result;
use crate::execute::tile::mask::{Bits, CHUNK};
use crate::execute::tile::registers::{Registers, Slot, Word, blend, chunks_mut};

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
    let places = span.places(SIZE);
    for (index, &result) in results.iter().enumerate() {
        let to: &mut [W; CHUNK] = &mut chunks_mut(registers.words_mut(result))[span.chunk];
        let at = |place: u32| W::of_bytes(elements[index..][place as usize]);
        if span.lanes == u64::MAX {
            to.iter_mut().zip(&places).for_each(|(word, &place)| *word = at(place));
        } else {
            Bits(span.lanes).for_each(|lane| to[lane] = at(places[lane]));
        }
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
        // Of lanes that all write one place, only the highest counts.
        let row = memory.bytes_mut(span.region, range)?.as_chunks_mut::<SIZE>().0;
        for (element, column) in row.iter_mut().zip(columns) {
            *element = column[span.lanes.ilog2() as usize].to_bytes();
        }
        return Ok(());
    }
    let (mut places, mut rows) = (span.places(COUNT * SIZE), [[[0; SIZE]; COUNT]; CHUNK]);
    dense::write_rows::<W, SIZE, COUNT>(
        memory.backend,
        rows.as_flattened_mut().as_flattened_mut(),
        columns,
    );
    let count = span.lanes.count_ones() as usize;
    if span.lanes.trailing_ones() as usize != count {
        for (to, lane) in Bits(span.lanes).enumerate() {
            (places[to], rows[to]) = (places[lane], rows[lane]);
        }
    }
    let bytes = rows[..count].as_flattened().as_flattened();
    memory.scatter(span.region, range, Rows { places: &places[..count], bytes })
}
