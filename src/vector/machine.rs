//! The machine that runs a sequence on a register's worth of values at once.

use core::marker::PhantomData;

use super::isa::{Isa, Lanes, splat};
use super::{arithmetic, unit};
use crate::arithmetic::{Rounding, Subnormals};
use crate::format::{INFINITY, power_of_two};
use crate::machine::{Condition, Machine};
use crate::rom::Rom;
use crate::unit::{Function, Half};

pub(super) struct Vector<'a, I>(pub &'a Rom, pub PhantomData<I>);

impl<I: Isa> Machine for Vector<'_, I> {
    type Word = Lanes<I>;
    type Predicate = I::Mask;

    #[inline(always)]
    fn constant(&self, bits: u32) -> Lanes<I> {
        splat(bits)
    }

    #[inline(always)]
    fn mufu(&self, function: Function, x: Lanes<I>) -> Lanes<I> {
        unit::evaluate(self.0, function, x)
    }

    #[inline(always)]
    fn sin_cos(&self, turns: Lanes<I>) -> (Lanes<I>, Lanes<I>) {
        unit::sin_cos(self.0, turns)
    }

    #[inline(always)]
    fn square_power(&self, y: Lanes<I>) -> Lanes<I> {
        arithmetic::mul_magnitudes(y, y, (Rounding::Nearest, Subnormals::Keep)).0
    }

    #[inline(always)]
    fn mul(&self, a: Lanes<I>, b: Lanes<I>, mode: (Rounding, Subnormals)) -> Lanes<I> {
        arithmetic::mul(a, b, mode)
    }

    #[inline(always)]
    fn mul_argument(&self, x: Lanes<I>, factor: u32, mode: (Rounding, Subnormals)) -> Lanes<I> {
        arithmetic::mul_argument(x, factor, mode.0)
    }

    #[inline(always)]
    fn add(&self, a: Lanes<I>, b: Lanes<I>, subnormals: Subnormals) -> Lanes<I> {
        arithmetic::add(a, b, subnormals)
    }

    #[inline(always)]
    fn fma(&self, operands: [Lanes<I>; 3], subnormals: Subnormals) -> Lanes<I> {
        arithmetic::fma(operands, subnormals)
    }

    #[inline(always)]
    fn test(&self, condition: Condition, x: Lanes<I>) -> I::Mask {
        match condition {
            Condition::Tiny => (x & INFINITY).equals(0),
            Condition::Huge => splat(power_of_two(126)).less_float(x.magnitude()),
            Condition::BelowMinus126 => x.less_float((-126.0_f32).to_bits()),
        }
    }

    #[inline(always)]
    fn any(&self, predicate: I::Mask) -> bool {
        I::any(predicate)
    }

    #[inline(always)]
    fn select(&self, predicate: I::Mask, yes: Lanes<I>, no: Lanes<I>) -> Lanes<I> {
        no.unless(predicate, yes)
    }

    #[inline(always)]
    fn widen(&self, half: Half, x: Lanes<I>, part: u32) -> Lanes<I> {
        let x = x >> (16 * part) & 0xffff;
        match half {
            Half::F16 => x.widen_f16(),
            Half::Bf16 => x << 16,
        }
    }

    /// The unit's one NaN truncates to the right 16 bits by itself.
    #[inline(always)]
    fn narrow(&self, half: Half, y: Lanes<I>) -> Lanes<I> {
        match half {
            // Truncation would stop at the largest finite value. No result is that far below zero.
            Half::F16 => y.unless(splat(power_of_two(16) - 1).less_float(y), INFINITY).narrow_f16(),
            Half::Bf16 => y >> 16,
        }
    }

    #[inline(always)]
    fn join(&self, low: Lanes<I>, high: Lanes<I>) -> Lanes<I> {
        high << 16 | low
    }
}
