//! Where a comparison's operands and observed results come from.

use anyhow::Result;
use mufu_files::array::{CHUNK, Printing, Reader};

/// An array of elements' bits that can be read more than once.
pub trait Source {
    /// The next [`CHUNK`] elements, or as many as are left.
    fn next_chunk(&mut self) -> Result<Vec<u64>>;
    fn rewind(&mut self) -> Result<()>;

    /// Whether the element at this position stands for any NaN.
    fn is_any_nan(&self, _position: u64) -> bool {
        false
    }

    /// How its decimals were printed, if it has any.
    fn printing(&self) -> Option<Printing> {
        None
    }
}

impl Source for Reader {
    fn next_chunk(&mut self) -> Result<Vec<u64>> {
        Reader::next_chunk(self)
    }

    fn rewind(&mut self) -> Result<()> {
        Reader::rewind(self)
    }

    fn is_any_nan(&self, position: u64) -> bool {
        Reader::is_any_nan(self, position)
    }

    fn printing(&self) -> Option<Printing> {
        self.printing
    }
}

/// Little-endian elements in memory.
pub struct InMemory<'a> {
    bytes: &'a [u8],
    size: usize,
    position: usize,
}

impl<'a> InMemory<'a> {
    /// Each element has `size` bytes.
    pub fn new(bytes: &'a [u8], size: usize) -> Self {
        Self { bytes, size, position: 0 }
    }
}

impl Source for InMemory<'_> {
    fn next_chunk(&mut self) -> Result<Vec<u64>> {
        let elements = self.bytes[self.position..].chunks_exact(self.size).take(CHUNK);
        let bits = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let chunk: Vec<_> = elements.map(bits).collect();
        self.position += chunk.len() * self.size;
        Ok(chunk)
    }

    fn rewind(&mut self) -> Result<()> {
        self.position = 0;
        Ok(())
    }
}
