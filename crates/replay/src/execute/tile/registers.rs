//! The registers of one call, for every lane of a tile.

use std::cell::Cell;
use std::ops::{BitOr, BitXor, Range};

use bytemuck::{Pod, Zeroable, cast, cast_mut, cast_ref, cast_slice, cast_slice_mut};
use mufu::Backend;

use super::mask::{Bits, CHUNK, MAX_CHUNKS, Mask, gather, spread};
use super::taint::Taint;
use crate::form::cooperation::WARP;

pub(crate) const HALF: usize = CHUNK / 2;
/// The `u64`s that hold one chunk of 32-bit lanes.
const UNIT: usize = CHUNK / 2;
/// The units of the largest slot.
const WINDOW: usize = 2 * MAX_CHUNKS;

/// A vector that straddles two cache lines takes twice as long to store.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Unit([u64; UNIT]);

/// What a lane is: 64 bits for a wide value, and 32 for any other.
pub(crate) trait Word:
    Pod + Default + PartialEq + Into<u64> + BitOr<Output = Self> + BitXor<Output = Self>
{
    fn cut(bits: u64) -> Self;
    fn read(column: Column, chunk: usize) -> [Self; CHUNK];
    fn write(column: Column, chunk: usize, words: [Self; CHUNK]);
    /// A whole chunk of wide values does not fit the host's registers, so work on those goes by halves.
    fn read_half(column: Column, chunk: usize, half: usize) -> [Self; HALF];
    fn write_halves(column: Column, chunk: usize, each: impl FnMut(usize) -> [Self; HALF]);

    /// From an element of memory.
    #[inline(always)]
    fn of_bytes<const SIZE: usize>(element: [u8; SIZE]) -> Self {
        let mut wide = [0; 8];
        wide[..SIZE].copy_from_slice(&element);
        Self::cut(u64::from_le_bytes(wide))
    }

    #[inline(always)]
    fn to_bytes<const SIZE: usize>(self) -> [u8; SIZE] {
        let mut element = [0; SIZE];
        element.copy_from_slice(&self.into().to_le_bytes()[..SIZE]);
        element
    }
}

impl Word for u32 {
    #[inline(always)]
    fn cut(bits: u64) -> Self {
        bits as u32
    }

    #[inline(always)]
    fn read(column: Column, chunk: usize) -> [Self; CHUNK] {
        cast(column.units[chunk & column.index_mask].get())
    }

    #[inline(always)]
    fn write(column: Column, chunk: usize, words: [Self; CHUNK]) {
        column.units[chunk % MAX_CHUNKS].set(cast(words));
    }

    #[inline(always)]
    fn read_half(column: Column, chunk: usize, half: usize) -> [Self; HALF] {
        cast::<_, [_; 2]>(Self::read(column, chunk))[half]
    }

    #[inline(always)]
    fn write_halves(column: Column, chunk: usize, mut each: impl FnMut(usize) -> [Self; HALF]) {
        Self::write(column, chunk, cast([each(0), each(1)]));
    }
}

impl Word for u64 {
    #[inline(always)]
    fn cut(bits: u64) -> Self {
        bits
    }

    #[inline(always)]
    fn read(column: Column, chunk: usize) -> [Self; CHUNK] {
        let first = 2 * (chunk & column.index_mask);
        cast([column.units[first].get(), column.units[first + 1].get()])
    }

    #[inline(always)]
    fn write(column: Column, chunk: usize, words: [Self; CHUNK]) {
        let ([low, high], first): ([Unit; 2], _) = (cast(words), 2 * (chunk % MAX_CHUNKS));
        column.units[first].set(low);
        column.units[first + 1].set(high);
    }

    #[inline(always)]
    fn read_half(column: Column, chunk: usize, half: usize) -> [Self; HALF] {
        column.units[2 * (chunk & column.index_mask) + half].get().0
    }

    #[inline(always)]
    fn write_halves(column: Column, chunk: usize, mut each: impl FnMut(usize) -> [Self; HALF]) {
        column.units[2 * (chunk % MAX_CHUNKS)].set(Unit(each(0)));
        column.units[2 * (chunk % MAX_CHUNKS) + 1].set(Unit(each(1)));
    }
}

/// A slot as a vector loop sees it. It is made of cells, so a loop can hold several with no check for
/// overlap. It has the size of the largest slot, so a chunk's index needs no check either.
#[derive(Clone, Copy)]
pub(crate) struct Column<'a> {
    units: &'a [Cell<Unit>; WINDOW],
    /// Zero for a constant.
    index_mask: usize,
}

/// All the slots of a call.
#[derive(Clone, Copy)]
pub(crate) struct Columns<'a>(&'a [Cell<Unit>]);

impl<'a> Columns<'a> {
    #[inline(always)]
    pub fn at(self, slot: Slot) -> Column<'a> {
        let start = slot.start as usize;
        let units = self.0[start..start + WINDOW].try_into().expect("it has that length");
        Column { units, index_mask: usize::from(slot.index_mask) % MAX_CHUNKS }
    }
}

/// Where a value lies. A constant has a single chunk, which stands for all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Slot {
    /// In units.
    start: u32,
    len: u8,
    /// It turns the index of any chunk into 0 for a constant.
    index_mask: u8,
    pub(crate) is_wide: bool,
    /// Only then must a reader have it spelled out, and a writer say that it is explicit.
    pub(crate) may_be_implicit: bool,
}

impl Slot {
    /// The slot that follows the first `used` `u64`s, which it adds its own to.
    pub(crate) fn after(used: &mut usize, chunks: usize, is_wide: bool) -> Self {
        let (start, len) = (*used / UNIT, chunks << usize::from(is_wide));
        *used += len * UNIT;
        Self {
            start: start as u32,
            len: len as u8,
            index_mask: u8::MAX,
            is_wide,
            may_be_implicit: false,
        }
    }

    /// The same for a constant.
    pub(crate) fn constant_after(used: &mut usize, is_wide: bool) -> Self {
        Self { index_mask: 0, ..Self::after(used, 1, is_wide) }
    }

    #[inline(always)]
    pub(crate) fn is_constant(self) -> bool {
        self.index_mask == 0
    }

    /// The same slot, for values that may be implicit or not.
    pub(crate) fn for_implicit(self, may_be_implicit: bool) -> Self {
        Self { may_be_implicit, ..self }
    }

    #[inline(always)]
    pub(crate) fn chunks(self) -> Bits {
        Bits((1 << (self.len >> u8::from(self.is_wide))) - 1)
    }

    #[inline(always)]
    fn units(self) -> Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.len)
    }

    /// The one that holds a lane.
    #[inline(always)]
    fn unit(self, lane: usize) -> usize {
        let chunk = (lane / CHUNK) & usize::from(self.index_mask);
        self.start as usize + if self.is_wide { 2 * chunk + lane % CHUNK / UNIT } else { chunk }
    }

    /// It differs from that of every other slot.
    pub(crate) fn key(self) -> u32 {
        self.start
    }

    /// This slot's first half, for a value that is not wide.
    pub(crate) fn narrowed(self) -> Self {
        Self { len: self.len / 2, is_wide: false, ..self }
    }
}

pub(crate) struct Registers {
    storage: Vec<Unit>,
    /// By the starts of the slots.
    notes: Vec<Note>,
    pub taint: Taint,
}

/// An index among the [patterns](crate::execute::implicit).
pub(crate) type PatternId = u16;

/// A value whose lanes are its first plus a pattern, at the width of its slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Implicit {
    pub first: u64,
    pub pattern: PatternId,
}

impl Implicit {
    pub const UNIFORM: PatternId = 0;

    #[inline(always)]
    pub fn uniform(first: u64) -> Self {
        Self { first, pattern: Self::UNIFORM }
    }

    #[inline(always)]
    pub fn is_uniform(self) -> bool {
        self.pattern == Self::UNIFORM
    }
}

#[derive(Clone, Copy)]
struct Note {
    first: u64,
    pattern: PatternId,
    /// A bit for each chunk that does not hold the value.
    unspelled: u16,
}

impl Note {
    const EXPLICIT: Self = Self { first: 0, pattern: PatternId::MAX, unspelled: 0 };
}

/// A value's chunks.
#[inline(always)]
pub(crate) fn chunks<W: Word>(words: &[u64]) -> &[[W; CHUNK]] {
    cast_slice(words).as_chunks().0
}

#[inline(always)]
pub(crate) fn chunks_mut<W: Word>(words: &mut [u64]) -> &mut [[W; CHUNK]] {
    cast_slice_mut(words).as_chunks_mut().0
}

/// One chunk of a value, or the only one of a constant.
#[inline(always)]
pub(crate) fn chunk<W>(chunks: &[[W; CHUNK]], index: usize) -> &[W; CHUNK] {
    &chunks[index.min(chunks.len() - 1)]
}

impl Registers {
    /// `size` is in `u64`s.
    pub(crate) fn new(size: usize, constants: &[(Slot, u64)]) -> Self {
        let (storage, notes) =
            (vec![Unit::zeroed(); size / UNIT + WINDOW], vec![Note::EXPLICIT; size / UNIT]);
        let mut registers = Self { storage, notes, taint: Taint::default() };
        for &(slot, bits) in constants {
            registers.words_mut(slot).fill(if slot.is_wide { bits } else { bits << 32 | bits });
            registers.notes[slot.start as usize] =
                Note { first: bits, pattern: Implicit::UNIFORM, unspelled: 0 };
        }
        registers
    }

    /// A constant is implicit too.
    #[inline(always)]
    pub(crate) fn implicit(&self, slot: Slot) -> Option<Implicit> {
        let Note { first, pattern, .. } = self.notes[slot.start as usize];
        (pattern != Note::EXPLICIT.pattern).then_some(Implicit { first, pattern })
    }

    /// Gives every lane a value.
    #[inline(always)]
    pub(crate) fn set_implicit(&mut self, slot: Slot, Implicit { first, pattern }: Implicit) {
        self.notes[slot.start as usize] = Note { first, pattern, unspelled: u16::MAX };
    }

    /// From now on, its lanes hold its value.
    #[inline(always)]
    pub(crate) fn set_explicit(&mut self, slot: Slot) {
        self.notes[slot.start as usize] = Note::EXPLICIT;
    }

    /// A bit for each chunk whose lanes do not hold its value.
    #[inline(always)]
    pub(crate) fn unspelled(&self, slot: Slot) -> u64 {
        self.notes[slot.start as usize].unspelled.into()
    }

    /// An implicit value, and those of some chunks that the caller must now write.
    #[inline(always)]
    pub(crate) fn take_unspelled(&mut self, slot: Slot, wanted: Bits) -> (Implicit, Bits) {
        let Note { first, pattern, unspelled } = &mut self.notes[slot.start as usize];
        let missing =
            std::mem::replace(unspelled, *unspelled & !(wanted.0 as u16)) & wanted.0 as u16;
        (Implicit { first: *first, pattern: *pattern }, Bits(missing.into()))
    }

    #[inline(always)]
    pub(crate) fn words(&self, slot: Slot) -> &[u64] {
        cast_slice(&self.storage[slot.units()])
    }

    #[inline(always)]
    pub(crate) fn words_mut(&mut self, slot: Slot) -> &mut [u64] {
        cast_slice_mut(&mut self.storage[slot.units()])
    }

    #[inline(always)]
    pub(crate) fn columns(&mut self) -> Columns<'_> {
        Columns(Cell::from_mut(&mut self.storage[..]).as_slice_of_cells())
    }

    #[inline(always)]
    pub(crate) fn chunk_of_each<W: Word, const COUNT: usize>(
        &self,
        slots: [Slot; COUNT],
        index: usize,
    ) -> [&[W; CHUNK]; COUNT] {
        // The closure of `map` would not be inlined.
        let mut each = [chunk(chunks(self.words(slots[0])), index); COUNT];
        for position in 1..COUNT {
            each[position] = chunk(chunks(self.words(slots[position])), index);
        }
        each
    }

    /// The same chunk of four narrow values.
    #[inline(always)]
    pub(crate) fn four_chunks_mut(
        &mut self,
        slots: [Slot; 4],
        index: usize,
    ) -> [&mut [u32; CHUNK]; 4] {
        let units = cast_slice_mut(&mut self.storage);
        let unit = |position: usize| slots[position].start as usize + index;
        units
            .get_disjoint_mut([unit(0), unit(1), unit(2), unit(3)])
            .expect("each result has its own slot")
    }

    /// One slot to write, beside two others to read.
    #[inline(always)]
    pub(crate) fn split(&mut self, written: Slot, read: [Slot; 2]) -> (&mut [u64], [&[u64]; 2]) {
        let own = written.units();
        let (before, rest) = self.storage.split_at_mut(own.start);
        let (written, after) = rest.split_at_mut(own.len());
        let (before, after) = (&*before, &*after);
        let units = |slot: Slot| match slot.units() {
            range if range.start >= own.end => &after[range.start - own.end..range.end - own.end],
            range => &before[range],
        };
        (cast_slice_mut(written), [cast_slice(units(read[0])), cast_slice(units(read[1]))])
    }

    #[inline(always)]
    pub(crate) fn get(&self, slot: Slot, lane: usize) -> u64 {
        debug_assert!(
            self.unspelled(slot) >> (lane / CHUNK) & 1 == 0,
            "the value is not spelled out"
        );
        let unit = &self.storage[slot.unit(lane)];
        match slot.is_wide {
            true => unit.0[lane % UNIT],
            false => cast_ref::<_, [u32; CHUNK]>(unit)[lane % CHUNK].into(),
        }
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, slot: Slot, lane: usize, bits: u64) {
        let unit = &mut self.storage[slot.unit(lane)];
        match slot.is_wide {
            true => unit.0[lane % UNIT] = bits,
            false => cast_mut::<_, [u32; CHUNK]>(unit)[lane % CHUNK] = bits as u32,
        }
    }

    /// A value in the lanes of one warp.
    #[inline(always)]
    pub(crate) fn in_warp(&self, slot: Slot, warp: usize) -> [u64; WARP] {
        let (words, index, start) = (self.words(slot), warp * WARP / CHUNK, warp * WARP % CHUNK);
        let mut values = [0; WARP];
        match slot.is_wide {
            true => values.copy_from_slice(&chunk(chunks(words), index)[start..][..WARP]),
            false => {
                let narrow = &chunk(chunks::<u32>(words), index)[start..][..WARP];
                values.iter_mut().zip(narrow).for_each(|(value, &word)| *value = word.into());
            }
        }
        values
    }

    /// Writes a value in these lanes of one warp.
    #[inline(always)]
    pub(crate) fn set_in_warp(
        &mut self,
        slot: Slot,
        (warp, lanes): (usize, u32),
        values: &[u64; WARP],
    ) {
        if lanes == u32::MAX && !slot.is_wide {
            let words: &mut [u32] =
                &mut cast_slice_mut(self.words_mut(slot))[warp * WARP..][..WARP];
            words.iter_mut().zip(values).for_each(|(word, &value)| *word = value as u32);
        } else {
            Bits(lanes.into()).for_each(|lane| self.set(slot, warp * WARP + lane, values[lane]));
        }
    }

    /// The lanes among these in which a predicate is true. If they are not all, they are kept in `room`.
    #[inline(always)]
    pub(crate) fn holding<'m>(
        &self,
        backend: Backend,
        predicate: Slot,
        among: &'m Mask,
        room: &'m mut Option<Mask>,
    ) -> &'m Mask {
        let values = chunks::<u32>(self.words(predicate));
        backend.vectorize(
            #[inline(always)]
            move || {
                // Mostly it is the same in every lane, and a test for that stops at the first chunk that differs.
                let in_use = &values[..among.chunks_in_use().min(values.len())];
                let (first, mut is_uniform) = (values[0][0], true);
                for chunk in in_use {
                    is_uniform = is_uniform && chunk.iter().fold(0, |any, p| any | p ^ first) == 0;
                }
                if is_uniform && first != 0 {
                    return among;
                }
                let room = room.insert(Mask::default());
                for index in among.chunks().filter(|_| !is_uniform) {
                    room.add(index, gather(chunk(values, index)) & among.chunk(index));
                }
                room
            },
        )
    }

    /// The value that all of these lanes have, if they have the same.
    pub(crate) fn uniform(&self, backend: Backend, slot: Slot, lanes: &Mask) -> Option<u64> {
        #[inline(always)]
        fn all_equal<W: Word>(words: &[u64], lanes: &Mask, first: u64) -> bool {
            let (values, first) = (chunks::<W>(words), W::cut(first));
            for index in lanes.chunks() {
                let own = chunk(values, index);
                let differs = |lane: usize| own[lane % CHUNK] != first;
                if own.iter().fold(false, |any, &x| any | (x != first))
                    && Bits(lanes.chunk(index)).any(differs)
                {
                    return false;
                }
            }
            true
        }
        let (first, words) = (self.get(slot, lanes.first_lane()?), self.words(slot));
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
    pub(crate) fn fill(&mut self, backend: Backend, slot: Slot, lanes: &Mask, bits: u64) {
        let word = if slot.is_wide { bits } else { bits << 32 | bits };
        copy(backend, self.words_mut(slot), &[word; CHUNK], slot.is_wide, lanes);
    }

    /// Copies a slot of another call's, in these lanes only.
    pub(crate) fn pass(
        &mut self,
        backend: Backend,
        to: Slot,
        source: &Self,
        from: Slot,
        lanes: &Mask,
    ) {
        if !(self.taint.is_empty() && source.taint.is_empty()) {
            self.taint.replace(to.key(), lanes, source.taint.stains(from.key(), lanes));
        }
        match to.is_wide == from.is_wide {
            true => copy(backend, self.words_mut(to), source.words(from), to.is_wide, lanes),
            false => lanes.lanes().for_each(|lane| self.set(to, lane, source.get(from, lane))),
        }
    }

    /// Copies one slot to another, in these lanes only.
    #[inline(always)]
    pub(crate) fn copy(&mut self, backend: Backend, to: Slot, from: Slot, lanes: &Mask) {
        let (written, [read, _]) = self.split(to, [from; 2]);
        copy(backend, written, read, to.is_wide, lanes);
    }

    /// The same in all the lanes of their chunks.
    #[inline(always)]
    pub(crate) fn copy_chunks(&mut self, to: Slot, from: Slot, lanes: &Mask) {
        let (from_column, to_column) = {
            let columns = self.columns();
            (columns.at(from), columns.at(to))
        };
        for index in lanes.chunks() {
            match to.is_wide {
                true => u64::write_halves(
                    to_column,
                    index,
                    #[inline(always)]
                    |half| u64::read_half(from_column, index, half),
                ),
                false => u32::write(to_column, index, u32::read(from_column, index)),
            }
        }
    }
}

/// Copies a value, in these lanes only.
fn copy(backend: Backend, to: &mut [u64], from: &[u64], is_wide: bool, lanes: &Mask) {
    #[inline(always)]
    fn copy_words<W: Word>(to: &mut [[W; CHUNK]], from: &[[W; CHUNK]], lanes: &Mask) {
        for index in lanes.chunks() {
            blend(&mut to[index], chunk(from, index), lanes.chunk(index));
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
pub(crate) fn blend<W: Word>(to: &mut [W; CHUNK], from: &[W; CHUNK], lanes: u64) {
    if lanes == u64::MAX {
        *to = *from;
        return;
    }
    // Where the compiler sees that these are the same words, it uses AVX2's masked store, which is slow on AMD's cores.
    let (chosen, before) = (spread(lanes), *std::hint::black_box(&*to));
    for i in 0..CHUNK {
        let (old, new) = (before[i].into(), from[i].into());
        to[i] = W::cut(old ^ (old ^ new) & i64::from(chosen[i]) as u64);
    }
}
