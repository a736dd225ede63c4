//! Loads and stores in which the lanes of a chunk go where they like, within one region.

use super::global::Rows;
use super::mask::{Bits, CHUNK};
use super::memory::Memory;
use super::registers::{Registers, Slot, Word, blend, chunk, chunks, chunks_mut};
use super::span::Span;
use crate::error::Result;
use crate::form::address::LOCAL;

#[inline(always)]
pub(super) fn load<W: Word, const SIZE: usize>(
    memory: &mut Memory,
    registers: &mut Registers,
    results: &[Slot],
    span: &Span,
) -> Result<()> {
    if span.region == LOCAL {
        memory.local.load::<W, SIZE>(registers, results, span);
        return Ok(());
    }
    let range = span.range(results.len() * SIZE);
    let elements = memory.bytes(span.region, range.clone())?[range].as_chunks::<SIZE>().0;
    for (index, &result) in results.iter().enumerate() {
        let to: &mut [W; CHUNK] = &mut chunks_mut(registers.words_mut(result))[span.chunk];
        let at = |place: u32| W::of_bytes(elements[index..][place as usize]);
        if span.lanes.is_power_of_two() {
            to[span.lanes.trailing_zeros() as usize] = at(0);
        } else if span.is_uniform() {
            blend(to, &[at(0); CHUNK], span.lanes);
        } else if span.lanes == u64::MAX {
            to.iter_mut().zip(&span.places(SIZE)).for_each(|(word, &place)| *word = at(place));
        } else {
            let places = span.places(SIZE);
            Bits(span.lanes).for_each(|lane| to[lane] = at(places[lane]));
        }
    }
    Ok(())
}

#[inline(always)]
pub(super) fn store<W: Word, const SIZE: usize>(
    memory: &mut Memory,
    registers: &Registers,
    values: &[Slot],
    span: &Span,
) -> Result<()> {
    if span.region == LOCAL {
        memory.local.store::<W, SIZE>(registers, values, span);
        return Ok(());
    }
    let column = |slot: Slot| chunk(chunks::<W>(registers.words(slot)), span.chunk);
    let size = values.len() * SIZE;
    if let (&[value], false) = (values, span.is_uniform()) {
        let (mut places, mut elements) = (span.places(SIZE), [[0; SIZE]; CHUNK]);
        elements.iter_mut().zip(column(value)).for_each(|(to, word)| *to = word.to_bytes());
        if span.lanes != u64::MAX {
            for (to, lane) in Bits(span.lanes).enumerate() {
                (places[to], elements[to]) = (places[lane], elements[lane]);
            }
        }
        let count = span.lanes.count_ones() as usize;
        let rows = Rows { places: &places[..count], bytes: elements[..count].as_flattened() };
        return memory.scatter(span.region, span.range(size), rows);
    }
    // Of lanes that all write one place, only the highest counts.
    let lanes = if span.is_uniform() { 1 << span.lanes.ilog2() } else { span.lanes };
    for lane in Bits(lanes) {
        let bytes = memory.bytes_mut(span.region, span.offset(lane)..span.offset(lane) + size)?;
        for (element, &value) in bytes.as_chunks_mut::<SIZE>().0.iter_mut().zip(values) {
            *element = column(value)[lane].to_bytes();
        }
    }
    Ok(())
}
