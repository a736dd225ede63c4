//! `cvt`.

use super::float::clamp;
use super::integer::{saturate, value};
use super::soft::{Finite, Format, Real};
use crate::form::op::{Mode, Rounding};
use crate::form::types::Type::{self, Bf16, F16, F32, F64, Tf32};

/// The low zeros of a tf32, which lies in its word as an f32 does.
const TF32_ZEROS: u32 = 13;

pub(crate) fn convert(to: Type, from: Type, mode: Mode, [a, b]: [u64; 2]) -> u64 {
    let one = |x| match (to.is_float(), from.is_float()) {
        (false, false) if mode.sat => saturate(to, value(from, x)),
        (false, false) => from.extend(x) & to.mask(),
        (true, false) => integer_to_float(to, mode, value(from, x)),
        (false, true) => float_to_integer(to, from, mode, x),
        (true, true) => float_to_float(to, from, mode, x),
    };
    let (from_half, to_half) = (from.bits() / 2, to.bits() / 2);
    match (to.lanes(), from.lanes()) {
        (1, _) => one(a),
        (_, 1) => one(a) << to_half | one(b),
        _ => one(a >> from_half) << to_half | one(a % (1 << from_half)),
    }
}

/// `.ftz` applies to an f32 alone, as operand or as result.
fn decode(from: Type, mode: Mode, bits: u64) -> Real {
    let format = Format::of(from);
    format.decode(if mode.ftz && from == F32 { format.flush(bits) } else { bits })
}

fn integer_to_float(to: Type, mode: Mode, x: i128) -> u64 {
    let exact =
        Real::Finite(Finite { negative: x < 0, significand: x.unsigned_abs(), exponent: 0 });
    let format = Format::of(to);
    clamp(format, mode, format.round(exact, mode.rounding.unwrap_or_default(), false))
}

fn float_to_integer(to: Type, from: Type, mode: Mode, bits: u64) -> u64 {
    const BEYOND_ANY_TYPE: i128 = 1 << 65;
    let x = decode(from, mode, bits);
    let magnitude = match x {
        Real::Nan if from == F64 || to.is_wide() => return 1 << (to.bits() - 1),
        Real::Nan => return 0,
        Real::Finite(x) if x.exponent <= 64 => {
            x.rounded_to_units(0, mode.rounding.unwrap_or_default()) as i128
        }
        _ => BEYOND_ANY_TYPE,
    };
    saturate(to, if x.is_negative() { -magnitude } else { magnitude })
}

fn float_to_float(to: Type, from: Type, mode: Mode, bits: u64) -> u64 {
    let (format, rounding) = (Format::of(to), mode.rounding.unwrap_or_default());
    // On the way to an f16 the card ignores `.ftz`, which shows in rounding up or down.
    let x = match decode(from, Mode { ftz: mode.ftz && to != F16, ..mode }, bits) {
        Real::Nan if mode.sat => return 0,
        Real::Nan => return nan(to, from, mode, bits),
        Real::Finite(x) if mode.integral && x.exponent < 0 => {
            Real::Finite(Finite { significand: x.rounded_to_units(0, rounding), exponent: 0, ..x })
        }
        x => x,
    };
    let mut result = format.round(x, rounding, mode.ftz && to == F32);
    if mode.satfinite {
        result = result & format.sign_bit() | format.magnitude(result).min(format.greatest());
    }
    clamp(format, mode, result) << if to == Tf32 { TF32_ZEROS } else { 0 }
}

/// What becomes of a NaN. Its sign and payload survive beside an f64, and where the card only shifts
/// or masks.
fn nan(to: Type, from: Type, mode: Mode, bits: u64) -> u64 {
    let (target, source) = (Format::of(to), Format::of(from));
    match (to, from) {
        (F64, _) | (_, F64) => {
            let bits = if mode.ftz && from == F32 { source.nan() } else { bits };
            let sign = if bits & source.sign_bit() != 0 { target.sign_bit() } else { 0 };
            let payload = bits << (64 - source.fraction_bits) >> (64 - target.fraction_bits);
            sign | (target.greatest() + 1) | (target.least_normal() >> 1) | payload
        }
        (F32, Bf16) if !mode.ftz => bits << 16,
        (Tf32, _) if mode.rounding == Some(Rounding::NearestAway) => {
            ((bits >> TF32_ZEROS) - u64::from(mode.satfinite)) << TF32_ZEROS
        }
        (Tf32, _) => target.nan() << TF32_ZEROS,
        _ => target.nan(),
    }
}
