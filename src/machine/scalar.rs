//! The machine that is the specification: one value at a time.

use super::idioms::Idioms;
use super::instructions::{Condition, Machine};
use crate::arithmetic::{self, Rounding, Subnormals};
use crate::format::power_of_two;
use crate::rom::Rom;
use crate::unit::{self, Function, Half};

pub(crate) struct Scalar<'a>(pub &'a Rom);

impl Idioms for Scalar<'_> {}

impl Machine for Scalar<'_> {
    type Word = u32;
    type Predicate = bool;

    #[inline(always)]
    fn constant(&self, bits: u32) -> u32 {
        bits
    }

    #[inline(always)]
    fn mufu(&self, function: Function, x: u32) -> u32 {
        unit::evaluate(self.0, function, x).result()
    }

    #[inline(always)]
    fn mul(&self, a: u32, b: u32, (rounding, subnormals): (Rounding, Subnormals)) -> u32 {
        arithmetic::mul(a, b, rounding, subnormals)
    }

    #[inline(always)]
    fn add(&self, a: u32, b: u32, subnormals: Subnormals) -> u32 {
        arithmetic::add(a, b, subnormals)
    }

    #[inline(always)]
    fn fma(&self, [a, b, c]: [u32; 3], subnormals: Subnormals) -> u32 {
        arithmetic::fma(a, b, c, subnormals)
    }

    #[inline(always)]
    fn test(&self, condition: Condition, x: u32) -> bool {
        let x = f32::from_bits(x);
        match condition {
            Condition::Tiny => x.abs() < f32::MIN_POSITIVE,
            Condition::Huge => x.abs() > f32::from_bits(power_of_two(126)),
            Condition::BelowMinus126 => x < -126.0,
        }
    }

    #[inline(always)]
    fn any(&self, predicate: bool) -> bool {
        predicate
    }

    #[inline(always)]
    fn select(&self, predicate: bool, yes: u32, no: u32) -> u32 {
        if predicate { yes } else { no }
    }

    #[inline(always)]
    fn widen(&self, half: Half, x: u32, part: u32) -> u32 {
        half.widen((x >> (16 * part)) as u16)
    }

    #[inline(always)]
    fn narrow(&self, half: Half, y: u32) -> u32 {
        half.narrow(y).into()
    }

    #[inline(always)]
    fn join(&self, low: u32, high: u32) -> u32 {
        high << 16 | low
    }
}
