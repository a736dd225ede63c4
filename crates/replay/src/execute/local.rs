//! Each thread's local memory, which is a stack of frames.

use mufu::Backend;

use super::mask::{CHUNK, Mask};
use super::registers::copy;

/// It is kept a word at a time, with every lane's word side by side. So when all lanes go to the
/// same address, as most do, an access is a copy of one row.
#[derive(Default)]
pub(super) struct LocalMemory {
    /// Two lanes in each element.
    rows: Vec<u64>,
    /// The `u64`s of a row.
    row_size: usize,
    /// The end of the innermost frame, in bytes.
    top: u64,
    /// The bytes below this have been cleared. Most frames are never touched, and so never are.
    cleared: u64,
}

impl LocalMemory {
    pub fn reset(&mut self, chunks: usize) {
        (self.row_size, self.top, self.cleared) = (chunks * CHUNK / 2, 0, 0);
    }

    pub fn top(&self) -> u64 {
        self.top
    }

    pub fn set_top(&mut self, top: u64) {
        (self.top, self.cleared) = (top, self.cleared.min(top));
    }

    /// Whether an access is within the stack. If so, all of that has been cleared or written.
    #[inline(always)]
    pub fn prepare(&mut self, offset: u64, size: u64) -> bool {
        if self.cleared < self.top {
            self.rows.truncate(self.cleared as usize / 4 * self.row_size);
            self.rows.resize(self.top as usize / 4 * self.row_size, 0);
            self.cleared = self.top;
        }
        offset + size <= self.top
    }

    pub fn row(&self, offset: u64) -> &[u64] {
        &self.rows[offset as usize / 4 * self.row_size..][..self.row_size]
    }

    pub fn write_row(&mut self, backend: Backend, offset: u64, words: &[u64], lanes: &Mask) {
        copy(
            backend,
            &mut self.rows[offset as usize / 4 * self.row_size..][..self.row_size],
            words,
            false,
            lanes,
        );
    }

    #[inline(always)]
    fn word(&mut self, offset: u64, lane: usize) -> &mut u32 {
        &mut bytemuck::cast_slice_mut(&mut self.rows)
            [offset as usize / 4 * 2 * self.row_size + lane]
    }

    /// An aligned access of 1, 2, 4 or 8 bytes.
    #[inline(always)]
    pub fn read(&mut self, lane: usize, offset: u64, size: usize) -> u64 {
        let low = u64::from(*self.word(offset, lane));
        match size {
            8 => u64::from(*self.word(offset + 4, lane)) << 32 | low,
            _ => low >> (offset % 4 * 8) & ((1 << (8 * size)) - 1),
        }
    }

    #[inline(always)]
    pub fn write(&mut self, lane: usize, offset: u64, size: usize, bits: u64) {
        let (word, shift) = (self.word(offset, lane), offset % 4 * 8);
        let field = (u32::MAX >> (32 - 8 * size.min(4))) << shift;
        *word = *word & !field | (bits as u32) << shift & field;
        if size == 8 {
            *self.word(offset + 4, lane) = (bits >> 32) as u32;
        }
    }
}
