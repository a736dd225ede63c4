//! Between a lane's bits and the host's floats, with no branch.

use mufu::format::{HALF_NAN, NAN};

use super::lanes::Checked;

pub(super) const SIGN: u32 = 1 << 31;
const INFINITY: u32 = 0x7f80_0000;
pub(super) const LEAST_NORMAL: u32 = 1 << 23;
/// The last place of this is 1, so after a sum with it a whole number is in the low bits.
pub(super) const WHOLE_CARRIER: f64 = 1.5 * (1_u64 << 52) as f64;

#[inline(always)]
pub(super) fn flushed<const FTZ: bool>(bits: u32) -> u32 {
    if FTZ && bits & INFINITY == 0 { bits & SIGN } else { bits }
}

#[inline(always)]
pub(super) fn single<const FTZ: bool>(bits: u32) -> f32 {
    f32::from_bits(flushed::<FTZ>(bits))
}

#[inline(always)]
pub(super) fn double(bits: u64) -> f64 {
    f64::from_bits(bits)
}

/// The card's bits for a value that needed no rounding among the subnormals.
#[inline(always)]
pub(super) fn exact<const FTZ: bool>(x: f32) -> u32 {
    if x.is_nan() { NAN } else { flushed::<FTZ>(x.to_bits()) }
}

/// The card's bits for a rounded value. One of 2^-126 may have been rounded up on the subnormals'
/// coarser grid, which `.ftz` does not allow.
#[inline(always)]
pub(super) fn rounded<const FTZ: bool>(x: f32) -> Checked<u32> {
    Checked { word: exact::<FTZ>(x), is_doubted: FTZ && x.to_bits() & !SIGN == LEAST_NORMAL }
}

/// Within [0, 1], and +0 for a NaN.
#[inline(always)]
pub(super) fn saturated(x: f32) -> u32 {
    (if x > 0.0 { x.to_bits() } else { 0 }).min(1.0_f32.to_bits())
}

/// Which payload an f64's NaN has is left to the scalar meaning.
#[inline(always)]
pub(super) fn wide(x: f64) -> Checked<u64> {
    Checked { word: x.to_bits(), is_doubted: x.is_nan() }
}

#[inline(always)]
pub(super) fn from_bf16(bits: u32) -> f32 {
    f32::from_bits(bits << 16)
}

/// Rounds to nearest even, by a carry out of the low half.
#[inline(always)]
pub(super) fn to_bf16(x: f32) -> u32 {
    let bits = x.to_bits();
    if x.is_nan() { HALF_NAN.into() } else { bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16 }
}

/// The difference between the exponent biases of an f32 and an f16, in an f32's exponent field.
const REBIAS: u32 = (127 - 15) << 23;
/// The bits of 2^-14, an f16's least normal value, as an f32.
const F16_LEAST_NORMAL: u32 = REBIAS + LEAST_NORMAL;

/// The high half of `bits` is ignored.
#[inline(always)]
pub(super) fn from_f16(bits: u32) -> f32 {
    let magnitude = (bits & 0x7fff) << 13;
    // A subnormal is read with a leading one, which is then taken away.
    let subnormal = f32::from_bits(magnitude + F16_LEAST_NORMAL) - f32::from_bits(F16_LEAST_NORMAL);
    let size = match bits & 0x7c00 {
        0 => subnormal.to_bits(),
        0x7c00 => magnitude | INFINITY,
        _ => magnitude + REBIAS,
    };
    f32::from_bits(bits << 16 & SIGN | size)
}

/// Rounds to nearest even.
#[inline(always)]
pub(super) fn to_f16(x: f32) -> u32 {
    narrowed::<5, 10>(x, 0x7c00)
}

/// Rounds to nearest even, and to the greatest finite value beyond that.
#[inline(always)]
pub(super) fn to_e4m3(x: f32) -> u32 {
    narrowed::<4, 3>(x, 0x7e)
}

/// Rounds as [`to_e4m3`] does.
#[inline(always)]
pub(super) fn to_e5m2(x: f32) -> u32 {
    narrowed::<5, 2>(x, 0x7b)
}

/// To a format with these bits of exponent and of fraction. A magnitude is at most `greatest`.
#[inline(always)]
fn narrowed<const EXPONENT: u32, const FRACTION: u32>(x: f32, greatest: u32) -> u32 {
    let (dropped, sign_position) = (23 - FRACTION, EXPONENT + FRACTION);
    let rebias = (128 - (1 << (EXPONENT - 1))) << 23;
    let (magnitude, least_normal) = (x.to_bits() & !SIGN, rebias + LEAST_NORMAL);
    // The last place of this is that of the format's subnormals, so the sum does the rounding.
    let carrier = least_normal + (dropped << 23);
    let subnormal = (x.abs() + f32::from_bits(carrier)).to_bits().wrapping_sub(carrier);
    let nearly_half = (1 << (dropped - 1)) - 1 + (magnitude >> dropped & 1);
    let normal =
        (magnitude.wrapping_sub(rebias).wrapping_add(nearly_half) >> dropped).min(greatest);
    let size = if magnitude < least_normal { subnormal } else { normal };
    if x.is_nan() { (1 << sign_position) - 1 } else { x.to_bits() >> 31 << sign_position | size }
}
