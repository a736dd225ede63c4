//! The specification's instruction set.

use crate::arithmetic::{Rounding, Subnormals};
use crate::unit::{Function, Half};

/// A test of an f32 that guards a scaling step. It is false for NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// |x| < 2^-126: the unit would read x as zero.
    Tiny,
    /// |x| > 2^126: the unit would flush 1 / x to zero.
    Huge,
    /// x < -126: the unit would flush 2^x to zero.
    BelowMinus126,
}

/// The SASS instructions that the operations need.
///
/// Every method must be inlined into its caller, and so must every sequence: only then does a
/// vector back end's code get the caller's CPU features. For the same reason sequences avoid
/// closures.
pub(crate) trait Machine {
    /// A 32-bit register, or several side by side.
    type Word: Copy;
    /// A predicate register, or several side by side.
    type Predicate: Copy;

    fn constant(&self, bits: u32) -> Self::Word;

    /// MUFU.
    fn mufu(&self, function: Function, x: Self::Word) -> Self::Word;

    /// FMUL.
    fn mul(&self, a: Self::Word, b: Self::Word, mode: (Rounding, Subnormals)) -> Self::Word;

    /// FADD.
    fn add(&self, a: Self::Word, b: Self::Word, subnormals: Subnormals) -> Self::Word;

    /// FFMA.
    fn fma(&self, operands: [Self::Word; 3], subnormals: Subnormals) -> Self::Word;

    /// FSETP.
    fn test(&self, condition: Condition, x: Self::Word) -> Self::Predicate;

    /// Whether the predicate holds anywhere; a predicated step may be skipped if not.
    fn any(&self, predicate: Self::Predicate) -> bool;

    /// FSEL.
    fn select(&self, predicate: Self::Predicate, yes: Self::Word, no: Self::Word) -> Self::Word;

    /// The f32 in half `part` of a word: 0 is the low half, 1 the high one.
    fn widen(&self, half: Half, x: Self::Word, part: u32) -> Self::Word;

    /// A result of the unit, truncated into the low half of a word.
    fn narrow(&self, half: Half, y: Self::Word) -> Self::Word;

    /// PRMT: the low halves of two words, side by side.
    fn join(&self, low: Self::Word, high: Self::Word) -> Self::Word;
}
