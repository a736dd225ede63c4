//! One side of a product, as the vector code takes it.

/// The rows of A, or the columns of B, in a [`Strip`].
pub const LINES: usize = 16;
/// The most words along k. The B of a sparse product has that many, and any other matrix half.
pub const WORDS: usize = 16;
/// The most floats along k in a dense product.
pub(crate) const DEPTH: usize = 32;

/// Some rows of A or columns of B, with all of one instruction's k.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Strip {
    pub(crate) words: [[u32; LINES]; WORDS],
    /// These are by k and by line, once it is [prepared](crate::Arithmetic::prepare). B has each exponent in
    /// both halves of a word, since a processor spreads a word over a register more cheaply than a half.
    pub(crate) values: [[f32; LINES]; DEPTH],
    pub(crate) exponent_pairs: [[u32; LINES]; DEPTH],
    pub(crate) exponents: [[i16; LINES]; DEPTH],
    count: usize,
}

impl Default for Strip {
    fn default() -> Self {
        Self {
            words: [[0; LINES]; WORDS],
            values: [[0.0; LINES]; DEPTH],
            exponent_pairs: [[0; LINES]; DEPTH],
            exponents: [[0; LINES]; DEPTH],
            count: 0,
        }
    }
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

    /// By their place along k, and by line.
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
