//! Conversion loops.

use super::host::*;
use super::lanes::{Checked, VectorLoop, vector_loop};
use crate::form::op::Rounding::{self, *};
use crate::form::op::{Mode, Op};
use crate::form::types::Type::{self, *};

/// Two f32s become values of so many bits, side by side.
macro_rules! pairs {
    ($narrow:ident, $bits:literal) => {
        vector_loop!(
            |a: u32, b: u32| $narrow(f32::from_bits(a)) << $bits | $narrow(f32::from_bits(b))
        )
    };
}

pub(super) fn choose(to: Type, from: Type, mode: Mode) -> Option<VectorLoop> {
    match mode {
        Mode { relu: true, .. } => None,
        Mode { satfinite: true, .. } => match (to, from, mode.rounding, mode.ftz) {
            (E4m3x2, F32, Some(NearestEven), false) => Some(pairs!(to_e4m3, 8)),
            (E5m2x2, F32, Some(NearestEven), false) => Some(pairs!(to_e5m2, 8)),
            _ => None,
        },
        _ if to.is_integer() && from.is_integer() => (!mode.sat).then(|| resize(to, from)),
        Mode { ftz: true, .. } => with_floats::<true>(to, from, mode),
        _ => with_floats::<false>(to, from, mode),
    }
}

fn resize(to: Type, from: Type) -> VectorLoop {
    macro_rules! resizing {
        ($From:ty, $To:ty) => {
            |lanes| {
                let Op::Convert { to, from, .. } = lanes.work.op else {
                    unreachable!("it converts")
                };
                // Flipping a sign bit and then subtracting it extends it.
                let sign = <$To>::from(from.is_signed()).unbounded_shl(from.bits() - 1);
                let mask = to.mask() as $To;
                lanes.unary(
                    #[inline(always)]
                    move |a: $From| (a as $To ^ sign).wrapping_sub(sign) & mask,
                );
            }
        };
    }
    #[allow(clippy::unnecessary_cast, reason = "one body serves both widths")]
    match (from.is_wide(), to.is_wide()) {
        (false, false) => resizing!(u32, u32),
        (false, true) => resizing!(u32, u64),
        (true, false) => resizing!(u64, u32),
        (true, true) => resizing!(u64, u64),
    }
}

/// A whole number below 2^22 as an `i32`'s bits.
#[inline(always)]
fn small_to_s32(whole: f32) -> Checked<u32> {
    const CARRIER: f32 = 1.5 * (1 << 23) as f32;
    let is_small = whole.abs() < (1 << 22) as f32;
    Checked {
        word: (whole + CARRIER).to_bits().wrapping_sub(CARRIER.to_bits()),
        is_doubted: !is_small,
    }
}

/// The same for any number, which is clamped; NaN gives 0. It is cut in two parts, with a carrier each.
#[inline(always)]
fn large_to_s32(whole: f32) -> u32 {
    const LIMIT: f32 = (1_u32 << 31) as f32;
    // The last place of this is 2^16, and its own low 16 bits are zero.
    const CARRIER: f32 = 1.5 * (1_u64 << 39) as f32;
    let at_least = if whole > -LIMIT { whole } else { -LIMIT };
    let clamped = if at_least < LIMIT { at_least } else { LIMIT };
    let high = clamped + CARRIER;
    let low = small_to_s32(clamped - (high - CARRIER)).word;
    let sum = (high.to_bits() << 16).wrapping_add(low).wrapping_sub((clamped == LIMIT).into());
    if whole.is_nan() { 0 } else { sum }
}

/// An `i64` as the sum of its two words, of which only the sum is rounded.
#[inline(always)]
fn from_s64(bits: u64) -> f64 {
    // The last places of these are 1 and 2^32. The flip of the sign adds 2^63.
    const CARRIERS: [f64; 2] = [(1_u64 << 52) as f64, (1_u128 << 84) as f64];
    const EXCESS: f64 = CARRIERS[0] + CARRIERS[1] + (1_u64 << 63) as f64;
    let low = double(CARRIERS[0].to_bits() | bits & 0xffff_ffff);
    let high = double(CARRIERS[1].to_bits() | (bits ^ 1 << 63) >> 32);
    high - EXCESS + low
}

/// A whole number as an `i32`'s bits, or the nearest that there is; NaN gives the least.
#[inline(always)]
fn to_s32(whole: f64) -> u32 {
    let at_least = if whole > i32::MIN.into() { whole } else { i32::MIN.into() };
    let clamped = if at_least < i32::MAX.into() { at_least } else { i32::MAX.into() };
    if whole.is_nan() { SIGN } else { (clamped + WHOLE_CARRIER).to_bits() as u32 }
}

/// Its bits, read as an f16's, are 2^8 times too small.
#[inline(always)]
fn e4m3_to_f16(bits: u32) -> u32 {
    let small = from_f16((bits & 0x80) << 8 | (bits & 0x7f) << 7);
    to_f16(if bits & 0x7f == 0x7f { f32::NAN } else { small * 256.0 })
}

fn with_floats<const FTZ: bool>(to: Type, from: Type, mode: Mode) -> Option<VectorLoop> {
    let rounding: Rounding = mode.rounding.unwrap_or_default();
    macro_rules! integral {
        ($method:ident) => {
            match (to, from) {
                (F32, F32) => vector_loop!(|a: u32| exact::<false>(single::<FTZ>(a).$method())),
                (F64, F64) => vector_loop!(|a: u64| wide(double(a).$method())),
                (S32, F32) => |lanes| {
                    lanes.unary_in_two_ways(
                        #[inline(always)]
                        |a: u32| small_to_s32(single::<FTZ>(a).$method()),
                        #[inline(always)]
                        |a: u32| large_to_s32(single::<FTZ>(a).$method()),
                    )
                },
                (U32, F32) => vector_loop!(|a: u32| {
                    let whole = single::<FTZ>(a).$method();
                    small_to_s32(if whole > 0.0 { whole } else { 0.0 })
                }),
                (S64, F32) => vector_loop!(|a: u32| {
                    let Checked { word, is_doubted } = small_to_s32(single::<FTZ>(a).$method());
                    Checked { word: word as i32 as u64, is_doubted }
                }),
                (S32, F64) => vector_loop!(|a: u64| to_s32(double(a).$method())),
                _ => return None,
            }
        };
    }
    Some(match (to, from, rounding) {
        (F32, F32, _) if mode.sat && !mode.integral => {
            vector_loop!(|a: u32| saturated(single::<FTZ>(a)))
        }
        _ if mode.sat => return None,
        (.., NearestEven) if mode.integral => integral!(round_ties_even),
        (.., TowardZero) if mode.integral => integral!(trunc),
        (.., Down) if mode.integral => integral!(floor),
        (.., Up) if mode.integral => integral!(ceil),
        (F32, F32, _) => vector_loop!(|a: u32| exact::<FTZ>(f32::from_bits(a))),
        (F64, F32, _) => vector_loop!(|a: u32| wide(single::<FTZ>(a).into())),
        (F32, F64, NearestEven) => vector_loop!(|a: u64| {
            let result = rounded::<FTZ>(double(a) as f32);
            Checked { is_doubted: result.is_doubted | double(a).is_nan(), ..result }
        }),
        (F32, S8, _) => vector_loop!(|a: u32| f32::from(a as i8).to_bits()),
        (F32, S16, _) => vector_loop!(|a: u32| f32::from(a as i16).to_bits()),
        (F32, U8 | U16, _) | (F32, S32, NearestEven) => {
            vector_loop!(|a: u32| (a as i32 as f32).to_bits())
        }
        (F32, U32, NearestEven) => vector_loop!(|a: u32| (a as f32).to_bits()),
        (F32, S64, NearestEven) => vector_loop!(|a: u64| (a as i64 as f32).to_bits()),
        (F64, S32, _) => vector_loop!(|a: u32| f64::from(a as i32).to_bits()),
        (F64, U32, _) => vector_loop!(|a: u32| f64::from(a).to_bits()),
        (F64, S64, NearestEven) => vector_loop!(|a: u64| from_s64(a).to_bits()),
        (F32, F16, _) => vector_loop!(|a: u32| exact::<false>(from_f16(a))),
        _ if FTZ => return None,
        (F32, Bf16, _) => vector_loop!(|a: u32| a << 16),
        (F16, F32, NearestEven) => vector_loop!(|a: u32| to_f16(f32::from_bits(a))),
        (Bf16, F32, NearestEven) => vector_loop!(|a: u32| to_bf16(f32::from_bits(a))),
        (F16x2, F32, NearestEven) => pairs!(to_f16, 16),
        (Bf16x2, F32, NearestEven) => pairs!(to_bf16, 16),
        (F16x2, E4m3x2, _) => {
            vector_loop!(|a: u32| e4m3_to_f16(a >> 8) << 16 | e4m3_to_f16(a & 0xff))
        }
        _ => return None,
    })
}
