//! One side of a product, as the vector code takes it.

/// The rows of A, or the columns of B, in a [`Strip`].
pub const LINES: usize = 16;
/// The most words along k. The B of a sparse product has that many, and any other matrix half.
pub const WORDS: usize = 16;
/// The most floats along k in a dense product.
pub(crate) const DEPTH: usize = 32;
pub(crate) const PAIRS: usize = DEPTH / 2;

/// Some rows of A or columns of B, with all of one instruction's k.
#[derive(Clone, Default)]
#[repr(C, align(64))]
pub struct Strip {
    pub(crate) words: [[u32; LINES]; WORDS],
    /// These are by each two k and by line, once it is [prepared](crate::Arithmetic::prepare). The values of the
    /// even k come first, and so does that one's half in a word of exponents.
    pub(crate) values: [[[f32; LINES]; PAIRS]; 2],
    pub(crate) exponents: [[u32; LINES]; PAIRS],
    count: usize,
}

impl Strip {
    /// Gives it so many words along k, for the caller to write. Each holds a line's next elements, with the
    /// first in its low bits.
    ///
    /// # Panics
    /// If they are over [`WORDS`].
    #[inline(always)]
    pub fn refill(&mut self, count: usize) -> &mut [[u32; LINES]] {
        self.count = count;
        &mut self.words[..count]
    }

    /// By their position along k, and by line.
    #[inline(always)]
    pub fn words(&self) -> &[[u32; LINES]] {
        &self.words[..self.count]
    }

    /// One line's elements along k, each of so many bits.
    pub fn line(&self, line: usize, bits: u32) -> impl Iterator<Item = u32> {
        let elements = move |word: u32| {
            (0..32).step_by(bits as usize).map(move |shift| word >> shift & u32::MAX >> (32 - bits))
        };
        self.words().iter().flat_map(move |words| elements(words[line]))
    }
}
