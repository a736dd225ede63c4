//! An operation's instructions, and the arrays that they run over.

use super::idioms::Idioms;
use crate::format::Element;
use crate::meaning::Meaning;

/// The most operands that an operation takes.
pub const MAX_OPERANDS: usize = 3;
/// The most results that an operation gives.
pub const MAX_RESULTS: usize = 2;

/// An operation's instructions. Operands and results beyond its own counts are padding.
pub(crate) trait Sequence {
    /// The type of a slice's elements.
    type Element: Element;
    const MEANINGS: &[Meaning];
    const OPERANDS: usize;
    const RESULTS: usize;

    fn run<M: Idioms>(m: &M, operands: [M::Word; MAX_OPERANDS]) -> [M::Word; MAX_RESULTS];
}

/// `values`, with the first repeated to fill the array.
#[inline(always)]
pub(crate) fn pad<T: Copy, const N: usize>(values: &[T]) -> [T; N] {
    let mut padded = [values[0]; N];
    padded[..values.len()].copy_from_slice(values);
    padded
}

/// The arrays of one call. Raw pointers, because a result may be an operand.
///
/// They are *valid* for a sequence if each of its operands can be read, and each of its results
/// written, for `len` elements, and a result that overlaps another array is exactly an operand.
/// They need not be aligned.
#[derive(Clone, Copy)]
pub(crate) struct Arrays {
    pub operands: [*const u8; MAX_OPERANDS],
    pub results: [*mut u8; MAX_RESULTS],
    pub len: usize,
}
