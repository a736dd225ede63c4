//! Each thread's local memory, which is a stack of frames.

use super::mask::{Bits, CHUNK};
use super::registers::{Registers, Slot, Word, blend, chunk, chunks, chunks_mut};
use super::span::Span;

/// A load whose lanes go to fewer places than this is quicker by place than by lane.
const FEW_PLACES: usize = 8;

/// It is kept a word at a time, with every lane's word side by side. So when a chunk's lanes go to
/// the same address, as most do, an access is one copy.
#[derive(Default)]
pub(super) struct LocalMemory {
    /// For each word, a row of `chunks`.
    words: Vec<Aligned>,
    chunks: usize,
    /// The end of the innermost frame, in bytes.
    top: u64,
    /// The bytes below this have been cleared. Most frames are never touched, and so never are.
    cleared: u64,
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
        self.cleared = 0;
    }

    pub fn top(&self) -> u64 {
        self.top
    }

    pub fn set_top(&mut self, top: u64) {
        (self.top, self.cleared) = (top, self.cleared.min(top));
    }

    /// Clears what the frames have not yet touched, so that no result depends on an earlier tile.
    #[inline(always)]
    pub fn prepare(&mut self) {
        if self.cleared < self.top {
            self.words.truncate(self.cleared as usize / 4 * self.chunks);
            self.words.resize(self.top as usize / 4 * self.chunks, Aligned([0; CHUNK]));
            self.cleared = self.top;
        }
    }

    /// A chunk's words at this offset.
    #[inline(always)]
    fn words(&mut self, offset: usize, chunk: usize) -> &mut [u32; CHUNK] {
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
            let [least, greatest] = span.ends;
            if SIZE >= 4 && greatest.abs_diff(least) as usize / SIZE < FEW_PLACES {
                // Each place is read for all lanes, and kept by those that go there.
                let mut values = [W::default(); CHUNK];
                for distance in (least..=greatest).step_by(SIZE) {
                    for part in 0..SIZE / 4 {
                        let words =
                            *self.words(span.at(distance) + index * SIZE + 4 * part, span.chunk);
                        for lane in 0..CHUNK {
                            let word =
                                if span.distances[lane] == distance { words[lane] } else { 0 };
                            values[lane] =
                                W::cut(values[lane].into() | u64::from(word) << (32 * part));
                        }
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
