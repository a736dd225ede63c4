//! Arithmetic on f32s that rounds toward zero, down or up. Each loop rounds to nearest, finds on
//! which side the exact value lies, and steps there if need be.

use super::host::{LEAST_NORMAL, SIGN, rounded, single};
use super::lanes::{Checked, Lanes, VectorLoop};
use crate::form::op::FloatOp::{self, *};
use crate::form::op::{Mode, Op, Rounding};

pub(super) fn choose<const FTZ: bool>(op: FloatOp) -> Option<VectorLoop> {
    const ONE: u32 = 1.0_f32.to_bits();
    Some(match op {
        Add => |lanes| as_written::<FTZ>(lanes, |a, b, _| [a, ONE, b]),
        Sub => |lanes| as_written::<FTZ>(lanes, |a, b, _| [a, ONE, b ^ SIGN]),
        // Adding a zero of the product's own sign changes nothing.
        Mul => |lanes| as_written::<FTZ>(lanes, |a, b, _| [a, b, (a ^ b) & SIGN]),
        Fma => |lanes| as_written::<FTZ>(lanes, |a, b, c| [a, b, c]),
        Div => |lanes| from_double::<FTZ>(lanes, |a, b| a / b),
        Rcp => |lanes| from_double::<FTZ>(lanes, |a, _| 1.0 / a),
        Sqrt => |lanes| from_double::<FTZ>(lanes, |a, _| a.sqrt()),
        _ => return None,
    })
}

/// The one that `expf` uses, with its rounding known to the compiler, and its constants in the host's registers.
pub(super) fn fma_down(lanes: Lanes) {
    match [1, 2].map(|position| lanes.constant(position)) {
        [Some(b), Some(c)] => {
            fma::<false>(lanes, || Rounding::Down, move |a, _, _| [a, b as u32, c as u32])
        }
        _ => as_written::<false>(lanes, |a, b, c| [a, b, c]),
    }
}

fn written_rounding(op: Op) -> Rounding {
    let Op::Float(_, _, Mode { rounding: Some(rounding), .. }) = op else {
        unreachable!("it is directed")
    };
    rounding
}

#[inline(always)]
fn as_written<const FTZ: bool>(lanes: Lanes, terms: impl Fn(u32, u32, u32) -> [u32; 3] + Copy) {
    let rounding = written_rounding(lanes.work.op);
    fma::<FTZ>(lanes, move || rounding, terms);
}

/// A quotient or a root of f32s is an f32, or is over 2^-50 of its size away from any. So its f64
/// lies on the same side of the nearest f32 as the exact value does.
#[inline(always)]
fn from_double<const FTZ: bool>(lanes: Lanes, work: impl Fn(f64, f64) -> f64) {
    let rounding = written_rounding(lanes.work.op);
    lanes.ternary(
        #[inline(always)]
        move |a: u32, b: u32, _: u32| {
            let wide = work(single::<FTZ>(a).into(), single::<FTZ>(b).into());
            let nearest = wide as f32;
            rounded::<FTZ>(directed(nearest, wide - f64::from(nearest), rounding))
        },
    );
}

#[inline(always)]
fn fma<const FTZ: bool>(
    lanes: Lanes,
    rounding: impl Fn() -> Rounding + Copy,
    terms: impl Fn(u32, u32, u32) -> [u32; 3] + Copy,
) {
    let floats = move |a, b, c| {
        let [a, b, c] = terms(a, b, c);
        (single::<FTZ>(a), single::<FTZ>(b), single::<FTZ>(c))
    };
    lanes.each::<3, _, _, _, _>(
        #[inline(always)]
        move |a, b, c| in_singles(floats(a, b, c), rounding()),
        move |lanes| {
            lanes.ternary(
                #[inline(always)]
                move |a, b, c| rounded::<FTZ>(in_doubles(floats(a, b, c), rounding())),
            )
        },
    );
}

/// The quick way, for a result with the addend's sign and exponent, as when a sum rounds to a whole number.
#[inline(always)]
fn in_singles((a, b, c): (f32, f32, f32), rounding: Rounding) -> Checked<u32> {
    let nearest = a.mul_add(b, c);
    // With these signs flipped, every rounding is down.
    let sign_if = |wanted| if rounding == wanted { SIGN } else { 0 };
    let flip = sign_if(Rounding::Up) | nearest.to_bits() & sign_if(Rounding::TowardZero);
    let flipped = |x: f32| f32::from_bits(x.to_bits() ^ flip);
    let (a, c, sum) = (flipped(a), flipped(c), flipped(nearest));

    // The gap is exact. The error keeps its sign even where it underflows, and is +0 only if there is none.
    let gap = c - sum;
    let is_too_high = a.mul_add(b, gap).is_sign_negative();
    let step_down = if c.is_sign_negative() { 1 } else { u32::MAX };
    let is_in_binade = (c.to_bits() ^ sum.to_bits()) < LEAST_NORMAL;
    let is_far_from_limits =
        (c.to_bits() & !SIGN).wrapping_sub(2 * LEAST_NORMAL) < 253 * LEAST_NORMAL;
    Checked {
        word: nearest.to_bits().wrapping_add(if is_too_high { step_down } else { 0 }),
        is_doubted: !(is_in_binade & is_far_from_limits),
    }
}

#[inline(always)]
fn in_doubles((a, b, c): (f32, f32, f32), rounding: Rounding) -> f32 {
    // The product is exact in an f64, and `lost` is exactly what its sum leaves out.
    let (product, addend) = (f64::from(a) * f64::from(b), f64::from(c));
    let sum = product + addend;
    let addends_part = sum - product;
    let lost = (product - (sum - addends_part)) + (addend - addends_part);
    let nearest = a.mul_add(b, c);
    // An exact zero is -0 in rounding down, unless both terms are +0.
    let zero = -(-a).mul_add(b, -c);
    let nearest = if (rounding == Rounding::Down) & (sum == 0.0) { zero } else { nearest };
    directed(nearest, (sum - f64::from(nearest)) + lost, rounding)
}

/// A value in a directed rounding, from the `nearest` f32 and the `excess` of the exact value over
/// that. Only the excess's sign counts, and a NaN means none.
#[inline(always)]
fn directed(nearest: f32, excess: f64, rounding: Rounding) -> f32 {
    let outward = if nearest.is_sign_negative() { -excess } else { excess };
    let rounds_outward = (rounding == Rounding::Up) & nearest.is_sign_positive()
        | (rounding == Rounding::Down) & nearest.is_sign_negative();
    let (step_out, step_in) = (rounds_outward & (outward > 0.0), !rounds_outward & (outward < 0.0));
    f32::from_bits(nearest.to_bits().wrapping_add(step_out.into()).wrapping_sub(step_in.into()))
}
