//! The machine that runs a sequence on a register's worth of values at once.

use core::marker::PhantomData;

use super::register::{Lanes, Register, splat};
use super::{arithmetic, unit};
use crate::arithmetic::{Rounding, Subnormals};
use crate::format::{INFINITY, power_of_two};
use crate::machine::Idioms;
use crate::machine::instructions::{Condition, Machine};
use crate::rom::Rom;
use crate::unit::{Function, Half};

pub(super) struct Vector<'a, R>(pub &'a Rom, pub PhantomData<R>);

impl<R: Register> Machine for Vector<'_, R> {
    type Word = Lanes<R>;
    type Predicate = R::Mask;

    #[inline(always)]
    fn constant(&self, bits: u32) -> Lanes<R> {
        splat(bits)
    }

    #[inline(always)]
    fn mufu(&self, function: Function, x: Lanes<R>) -> Lanes<R> {
        unit::evaluate(self.0, function, x)
    }

    #[inline(always)]
    fn mul(&self, a: Lanes<R>, b: Lanes<R>, mode: (Rounding, Subnormals)) -> Lanes<R> {
        arithmetic::mul(a, b, mode)
    }

    #[inline(always)]
    fn add(&self, a: Lanes<R>, b: Lanes<R>, subnormals: Subnormals) -> Lanes<R> {
        arithmetic::add(a, b, subnormals)
    }

    #[inline(always)]
    fn fma(&self, operands: [Lanes<R>; 3], subnormals: Subnormals) -> Lanes<R> {
        arithmetic::fma(operands, subnormals)
    }

    #[inline(always)]
    fn test(&self, condition: Condition, x: Lanes<R>) -> R::Mask {
        match condition {
            Condition::Tiny => (x & INFINITY).equals(0),
            Condition::Huge => splat(power_of_two(126)).less_float(x.magnitude()),
            Condition::BelowMinus126 => x.less_float((-126.0_f32).to_bits()),
        }
    }

    #[inline(always)]
    fn any(&self, predicate: R::Mask) -> bool {
        R::any(predicate)
    }

    #[inline(always)]
    fn select(&self, predicate: R::Mask, yes: Lanes<R>, no: Lanes<R>) -> Lanes<R> {
        no.replace_where(predicate, yes)
    }

    #[inline(always)]
    fn widen(&self, half: Half, x: Lanes<R>, part: u32) -> Lanes<R> {
        let x = x >> (16 * part) & 0xffff;
        match half {
            Half::F16 => x.widen_f16(),
            Half::Bf16 => x << 16,
        }
    }

    /// The unit's one NaN truncates to the right 16 bits by itself.
    #[inline(always)]
    fn narrow(&self, half: Half, y: Lanes<R>) -> Lanes<R> {
        match half {
            // Truncation would stop at the largest finite value. No result is that far below zero.
            Half::F16 => {
                y.replace_where(splat(power_of_two(16) - 1).less_float(y), INFINITY).narrow_f16()
            }
            Half::Bf16 => y >> 16,
        }
    }

    #[inline(always)]
    fn join(&self, low: Lanes<R>, high: Lanes<R>) -> Lanes<R> {
        high << 16 | low
    }
}

impl<R: Register> Idioms for Vector<'_, R> {
    #[inline(always)]
    fn sin_cos(&self, turns: Lanes<R>) -> (Lanes<R>, Lanes<R>) {
        unit::sin_cos(self.0, turns)
    }

    #[inline(always)]
    fn square_ex2_result(&self, y: Lanes<R>) -> Lanes<R> {
        arithmetic::mul_magnitudes(y, y, (Rounding::Nearest, Subnormals::Keep)).0
    }

    #[inline(always)]
    fn pre_scale(&self, x: Lanes<R>, factor: u32, mode: (Rounding, Subnormals)) -> Lanes<R> {
        arithmetic::pre_scale(x, factor, mode.0)
    }
}
