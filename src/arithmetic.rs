//! The ordinary floating-point pipe beside the unit: FMUL, FADD and FFMA, on an f32's bits.
//!
//! They follow IEEE 754, but for their single NaN and the `.ftz` forms.

use crate::format::{MIN_NORMAL, NAN, ONE, SIGN};

/// The direction in which a result is rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// To nearest, ties to even (`.rn`).
    Nearest,
    /// Toward zero (`.rz`).
    TowardZero,
}

/// What becomes of subnormals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subnormals {
    /// They count as IEEE 754 says.
    Keep,
    /// `.ftz`: a subnormal operand is a zero of its sign. So is a result that is below 2^-126
    /// after rounding to 24 bits with an unbounded exponent.
    Flush,
}

/// FMUL: `a · b`.
#[inline(always)]
pub fn mul(a: u32, b: u32, rounding: Rounding, subnormals: Subnormals) -> u32 {
    // Two 24-bit significands give 48 bits, so the product is exact.
    round(read(a, subnormals) * read(b, subnormals), rounding, subnormals)
}

/// FADD: `a + b`, to nearest.
#[inline(always)]
pub fn add(a: u32, b: u32, subnormals: Subnormals) -> u32 {
    fma(a, ONE, b, subnormals)
}

/// FFMA: `a · b + c`, rounded once, to nearest.
#[inline(always)]
pub fn fma(a: u32, b: u32, c: u32, subnormals: Subnormals) -> u32 {
    let product = read(a, subnormals) * read(b, subnormals);
    round(sum_rounded_to_odd(product, read(c, subnormals)), Rounding::Nearest, subnormals)
}

#[inline(always)]
fn read(word: u32, subnormals: Subnormals) -> f64 {
    let flushed = subnormals == Subnormals::Flush && word & !SIGN < MIN_NORMAL;
    f64::from(f32::from_bits(if flushed { word & SIGN } else { word }))
}

/// `a + b` if that is exact, or else its neighbour whose last bit is set. Rounding this to an f32
/// gives the same as rounding the exact sum.
#[inline(always)]
pub fn sum_rounded_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let b_part = sum - a;
    let error = (a - (sum - b_part)) + (b - b_part);
    if !sum.is_finite() || error == 0.0 || sum.to_bits() & 1 == 1 {
        sum
    } else if error > 0.0 {
        sum.next_up()
    } else {
        sum.next_down()
    }
}

#[inline(always)]
fn round(value: f64, rounding: Rounding, subnormals: Subnormals) -> u32 {
    if value.is_nan() {
        return NAN;
    }
    let to_f32 = |value: f64| {
        let nearest = value as f32;
        let too_far = rounding == Rounding::TowardZero && f64::from(nearest).abs() > value.abs();
        nearest.to_bits() - u32::from(too_far)
    };
    // Doubling lifts a value just below 2^-126 to where an f32 still has 24 bits.
    let flushed = subnormals == Subnormals::Flush && to_f32(2.0 * value.abs()) < 2 * MIN_NORMAL;
    if flushed { to_f32(value) & SIGN } else { to_f32(value) }
}
