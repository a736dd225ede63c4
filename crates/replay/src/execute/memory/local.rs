//! Each thread's local memory, which is a stack of frames.

use super::span::Span;
use crate::execute::tile::mask::{Bits, CHUNK, Mask};
use crate::execute::tile::registers::{Registers, Slot, Word, blend, chunk, chunks, chunks_mut};

/// It is kept a word at a time, with every lane's word side by side. So when a chunk's lanes go to
/// the same address, as most do, an access is one copy.
#[derive(Default)]
pub(crate) struct LocalMemory {
    /// For each word, a row of `chunks`.
    words: Vec<Aligned>,
    chunks: usize,
    /// The end of the innermost frame, in bytes.
    top: u64,
    /// The bytes below this have been cleared. Most frames are never touched, and so never are.
    cleared: u64,
    /// Some lanes wait in a call while others run, so a frame above the top may be in use.
    keeps_all_frames: bool,
}

/// A vector that straddles two cache lines takes twice as long to store.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Aligned([u32; CHUNK]);

impl LocalMemory {
    pub fn reset(&mut self, chunks: usize) {
        (self.chunks, self.top, self.cleared) = (chunks, 0, 0);
    }

    /// Starts another tile in the same frames.
    pub fn forget(&mut self) {
        (self.cleared, self.keeps_all_frames) = (0, false);
    }

    pub fn keep_all_frames(&mut self) {
        self.keeps_all_frames = true;
    }

    pub fn top(&self) -> u64 {
        self.top
    }

    pub fn set_top(&mut self, top: u64) {
        self.top = top;
        if !self.keeps_all_frames {
            self.cleared = self.cleared.min(top);
        }
    }

    /// Clears what the frames have not yet touched, so that no result depends on an earlier tile.
    #[inline(always)]
    pub fn prepare(&mut self) {
        self.prepare_below(self.top as usize);
    }

    /// The same, up to an offset that is a multiple of 4.
    #[inline(always)]
    pub fn prepare_below(&mut self, end: usize) {
        if self.cleared < end as u64 {
            self.clear_below(end);
        }
    }

    #[inline(never)]
    fn clear_below(&mut self, end: usize) {
        self.grow();
        let rows = self.cleared as usize / 4..end / 4;
        self.words[rows.start * self.chunks..rows.end * self.chunks].fill(Aligned([0; CHUNK]));
        self.cleared = end as u64;
    }

    #[inline(always)]
    fn grow(&mut self) {
        let length = self.top as usize / 4 * self.chunks;
        if self.words.len() < length {
            self.words.resize(length, Aligned([0; CHUNK]));
        }
    }

    /// Stores a word for these lanes, if its location is the first that has not been cleared. An array
    /// that is filled in order is then never cleared first.
    #[inline(always)]
    pub fn append(&mut self, offset: u64, words: &[[u32; CHUNK]], lanes: &Mask) -> bool {
        if offset != self.cleared || offset >= self.top {
            return false;
        }
        self.grow();
        self.cleared += 4;
        let row = &mut self.words[offset as usize / 4 * self.chunks..][..self.chunks];
        for (index, Aligned(to)) in row.iter_mut().enumerate() {
            let own = lanes.chunk(index);
            if own != u64::MAX {
                *to = [0; CHUNK];
            }
            if own != 0 {
                blend(to, chunk(words, index), own);
            }
        }
        true
    }

    /// A chunk's words at this offset.
    #[inline(always)]
    pub fn words(&mut self, offset: usize, chunk: usize) -> &mut [u32; CHUNK] {
        &mut self.words[offset / 4 * self.chunks + chunk].0
    }

    /// Reads elements of `SIZE` bytes.
    #[inline(always)]
    pub fn load<W: Word, const SIZE: usize>(
        &mut self,
        registers: &mut Registers,
        results: &[Slot],
        span: &Span,
    ) {
        self.prepare();
        for (index, &result) in results.iter().enumerate() {
            let to: &mut [W; CHUNK] = &mut chunks_mut(registers.words_mut(result))[span.chunk];
            if span.is_uniform() && SIZE >= 4 {
                let mut values = [W::default(); CHUNK];
                for part in 0..SIZE / 4 {
                    let words = *self.words(span.origin + index * SIZE + 4 * part, span.chunk);
                    for (value, word) in values.iter_mut().zip(words) {
                        *value = W::cut((*value).into() | u64::from(word) << (32 * part));
                    }
                }
                blend(to, &values, span.lanes);
            } else {
                for lane in Bits(span.lanes) {
                    to[lane] =
                        W::cut(self.read(span.chunk, lane, span.offset(lane) + index * SIZE, SIZE));
                }
            }
        }
    }

    #[inline(always)]
    pub fn store<W: Word, const SIZE: usize>(
        &mut self,
        registers: &Registers,
        values: &[Slot],
        span: &Span,
    ) {
        self.prepare();
        for (index, &value) in values.iter().enumerate() {
            let from: &[W; CHUNK] = chunk(chunks(registers.words(value)), span.chunk);
            if span.is_uniform() && SIZE >= 4 {
                for part in 0..SIZE / 4 {
                    let mut words = [0; CHUNK];
                    for (word, &value) in words.iter_mut().zip(from) {
                        *word = (value.into() >> (32 * part)) as u32;
                    }
                    blend(
                        self.words(span.origin + index * SIZE + 4 * part, span.chunk),
                        &words,
                        span.lanes,
                    );
                }
            } else {
                for lane in Bits(span.lanes) {
                    self.write(
                        span.chunk,
                        lane,
                        span.offset(lane) + index * SIZE,
                        SIZE,
                        from[lane].into(),
                    );
                }
            }
        }
    }

    /// An aligned access of 1, 2, 4 or 8 bytes.
    #[inline(always)]
    pub fn read(&mut self, chunk: usize, lane: usize, offset: usize, size: usize) -> u64 {
        let low = u64::from(self.words(offset, chunk)[lane]);
        match size {
            8 => u64::from(self.words(offset + 4, chunk)[lane]) << 32 | low,
            _ => low >> (offset % 4 * 8) & ((1 << (8 * size)) - 1),
        }
    }

    #[inline(always)]
    pub fn write(&mut self, chunk: usize, lane: usize, offset: usize, size: usize, bits: u64) {
        let (word, shift) = (&mut self.words(offset, chunk)[lane], offset % 4 * 8);
        let field = (u32::MAX >> (32 - 8 * size.min(4))) << shift;
        *word = *word & !field | (bits as u32) << shift & field;
        if size == 8 {
            self.words(offset + 4, chunk)[lane] = (bits >> 32) as u32;
        }
    }
}
