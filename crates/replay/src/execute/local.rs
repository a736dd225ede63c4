//! Each thread's local memory, which is a stack of frames.

use super::mask::CHUNK;

/// It is kept a word at a time, with every lane's word side by side. So when a chunk's lanes go to
/// the same address, as most do, an access is one copy.
#[derive(Default)]
pub(super) struct LocalMemory {
    /// For each word, a row of `chunks`.
    words: Vec<[u32; CHUNK]>,
    chunks: usize,
    /// The end of the innermost frame, in bytes.
    top: u64,
    /// The bytes below this have been cleared. Most frames are never touched, and so never are.
    cleared: u64,
}

impl LocalMemory {
    pub fn reset(&mut self, chunks: usize) {
        (self.chunks, self.top, self.cleared) = (chunks, 0, 0);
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
            self.words.resize(self.top as usize / 4 * self.chunks, [0; CHUNK]);
            self.cleared = self.top;
        }
    }

    /// A chunk's words at this offset.
    #[inline(always)]
    pub fn words(&mut self, offset: usize, chunk: usize) -> &mut [u32; CHUNK] {
        &mut self.words[offset / 4 * self.chunks + chunk]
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
