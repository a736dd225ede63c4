//! The instruction set in which every operation is written, once.
//!
//! Three kinds of machine run it: [`Scalar`], the specification; the tracer, which records what
//! the scalar machine does; and the vector back ends.

mod scalar;
pub mod trace;

pub(crate) use scalar::Scalar;

use crate::arithmetic::{Rounding, Subnormals};
use crate::format::Element;
use crate::unit::{Function, Half};

/// The most operands that an operation takes.
pub const MAX_OPERANDS: usize = 3;
/// The most results that an operation gives.
pub const MAX_RESULTS: usize = 2;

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

    /// MUFU.SIN and MUFU.COS of one angle, whose reduction a back end may share.
    #[inline(always)]
    fn sin_cos(&self, turns: Self::Word) -> (Self::Word, Self::Word) {
        (self.mufu(Function::Sin, turns), self.mufu(Function::Cos, turns))
    }

    /// FMUL.
    fn mul(&self, a: Self::Word, b: Self::Word, mode: (Rounding, Subnormals)) -> Self::Word;

    /// FMUL by a constant from 1/8 to 4, whose product is read only by SIN, COS, EX2 and
    /// [`Condition::BelowMinus126`]. They can tell neither NaNs nor minute values of one sign
    /// apart, so a back end need not.
    #[inline(always)]
    fn mul_argument(&self, x: Self::Word, factor: u32, mode: (Rounding, Subnormals)) -> Self::Word {
        self.mul(x, self.constant(factor), mode)
    }

    /// FMUL of a result of EX2 by itself. That is neither negative nor subnormal, and if it is NaN
    /// the product is not used, so a back end may leave those cases out.
    #[inline(always)]
    fn square_power(&self, y: Self::Word) -> Self::Word {
        self.mul(y, y, (Rounding::Nearest, Subnormals::Keep))
    }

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

/// An operation's instructions. Operands and results beyond its own counts are padding.
pub(crate) trait Sequence {
    /// The type of a slice's elements.
    type Element: Element;
    const OPERANDS: usize;
    const RESULTS: usize;

    fn run<M: Machine>(m: &M, operands: [M::Word; MAX_OPERANDS]) -> [M::Word; MAX_RESULTS];
}

/// `values`, with the first repeated to fill the array.
#[inline(always)]
pub(crate) fn pad<T: Copy, const N: usize>(values: &[T]) -> [T; N] {
    let mut padded = [values[0]; N];
    padded[..values.len()].copy_from_slice(values);
    padded
}
