//! Instructions in a context that lets a machine do less work.
//!
//! Each default body is the meaning. A vector back end replaces it with code that is right only in
//! the context that the method describes, and the digests check the whole operation.

use super::instructions::Machine;
use crate::arithmetic::{Rounding, Subnormals};
use crate::unit::Function;

pub(crate) trait Idioms: Machine {
    /// MUFU.SIN and MUFU.COS of the same angle, which need only one reduction between them.
    #[inline(always)]
    fn sin_cos(&self, turns: Self::Word) -> (Self::Word, Self::Word) {
        (self.mufu(Function::Sin, turns), self.mufu(Function::Cos, turns))
    }

    /// The FMUL that scales the operand of SIN, COS or EX2 by a constant between 1/8 and 4.
    ///
    /// Those functions cut their operand to at most 25 fraction bits, and give one NaN for all
    /// NaNs. So a tiny product may be any tiny value of the right sign, and a NaN any NaN.
    #[inline(always)]
    fn pre_scale(&self, x: Self::Word, factor: u32, mode: (Rounding, Subnormals)) -> Self::Word {
        self.mul(x, self.constant(factor), mode)
    }

    /// The FMUL that squares 2^(x/2), to give a 2^x that is too small for the unit.
    ///
    /// `y` comes from EX2 of a number, so it is neither negative, subnormal nor NaN.
    #[inline(always)]
    fn square_ex2_result(&self, y: Self::Word) -> Self::Word {
        self.mul(y, y, (Rounding::Nearest, Subnormals::Keep))
    }
}
