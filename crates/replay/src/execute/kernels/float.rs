//! Float kernels.

use super::host::*;
use super::lanes::{Checked, Kernel, Lanes, kernel};
use crate::form::op::FloatOp::{self, *};
use crate::form::op::{Mode, Op, Relation, Rounding};
use crate::form::types::Type;

pub(super) fn arithmetic(op: FloatOp, ty: Type, mode: Mode) -> Option<Kernel> {
    if (Mode { rounding: None, ftz: false, ..mode }) != Mode::PLAIN {
        return None;
    }
    match (ty, mode.rounding.unwrap_or_default(), mode.ftz) {
        (Type::F32, Rounding::NearestEven, false) => Some(f32_nearest::<false>(op)),
        (Type::F32, Rounding::NearestEven, true) => Some(f32_nearest::<true>(op)),
        (Type::F32, _, false) => f32_directed::<false>(op),
        (Type::F32, _, true) => f32_directed::<true>(op),
        (Type::F64, Rounding::NearestEven, _) => f64_nearest(op),
        (Type::F16 | Type::F16x2, _, false) => halves::<false>(op),
        (Type::Bf16 | Type::Bf16x2, _, false) => halves::<true>(op),
        _ => None,
    }
}

/// Of two numbers that compare equal, only zeros differ, and their sign bits decide.
macro_rules! extreme {
    ($x:expr, $y:expr, $is_chosen:tt, $of_equals:tt) => {{
        let (x, y) = ($x, $y);
        let chosen = if (x $is_chosen y) | y.is_nan() { x } else { y };
        if x == y { x.to_bits() $of_equals y.to_bits() } else { chosen.to_bits() }
    }};
}

fn f32_nearest<const FTZ: bool>(op: FloatOp) -> Kernel {
    match op {
        Add => kernel!(|a: u32, b: u32| exact::<FTZ>(single::<FTZ>(a) + single::<FTZ>(b))),
        Sub => kernel!(|a: u32, b: u32| exact::<FTZ>(single::<FTZ>(a) - single::<FTZ>(b))),
        Mul => kernel!(|a: u32, b: u32| rounded::<FTZ>(single::<FTZ>(a) * single::<FTZ>(b))),
        Fma => kernel!(|a: u32, b: u32, c: u32| rounded::<FTZ>(
            single::<FTZ>(a).mul_add(single::<FTZ>(b), single::<FTZ>(c))
        )),
        MulScaled => kernel!(|a: u32, b: u32, c: u32| {
            rounded::<FTZ>(
                (f64::from(single::<FTZ>(a))
                    * f64::from(single::<FTZ>(b))
                    * f64::from(single::<FTZ>(c))) as f32,
            )
        }),
        Div => kernel!(|a: u32, b: u32| rounded::<FTZ>(single::<FTZ>(a) / single::<FTZ>(b))),
        Rcp => kernel!(|a: u32| rounded::<FTZ>(1.0 / single::<FTZ>(a))),
        Sqrt => kernel!(|a: u32| exact::<false>(single::<FTZ>(a).sqrt())),
        Abs => kernel!(|a: u32| exact::<FTZ>(f32::from_bits(a).abs())),
        Neg => kernel!(|a: u32| exact::<FTZ>(-f32::from_bits(a))),
        Min => kernel!(|a: u32, b: u32| exact::<false>(f32::from_bits(
            extreme!(single::<FTZ>(a), single::<FTZ>(b), <, |)
        ))),
        Max => kernel!(|a: u32, b: u32| exact::<false>(f32::from_bits(
            extreme!(single::<FTZ>(a), single::<FTZ>(b), >, &)
        ))),
        Copysign => kernel!(|a: u32, b: u32| a & SIGN | b & !SIGN),
    }
}

fn f64_nearest(op: FloatOp) -> Option<Kernel> {
    Some(match op {
        Add => kernel!(|a: u64, b: u64| wide(double(a) + double(b))),
        Sub => kernel!(|a: u64, b: u64| wide(double(a) - double(b))),
        Mul => kernel!(|a: u64, b: u64| wide(double(a) * double(b))),
        Fma => kernel!(|a: u64, b: u64, c: u64| wide(double(a).mul_add(double(b), double(c)))),
        Div => kernel!(|a: u64, b: u64| wide(double(a) / double(b))),
        Rcp => kernel!(|a: u64| wide(1.0 / double(a))),
        Sqrt => kernel!(|a: u64| wide(double(a).sqrt())),
        Abs => kernel!(|a: u64| wide(double(a).abs())),
        Neg => kernel!(|a: u64| wide(-double(a))),
        Min => kernel!(|a: u64, b: u64| wide(double(extreme!(double(a), double(b), <, |)))),
        Max => kernel!(|a: u64, b: u64| wide(double(extreme!(double(a), double(b), >, &)))),
        Copysign => kernel!(|a: u64, b: u64| double(b).copysign(double(a)).to_bits()),
        MulScaled => return None,
    })
}

fn f32_directed<const FTZ: bool>(op: FloatOp) -> Option<Kernel> {
    const ONE: u32 = 1.0_f32.to_bits();
    Some(match op {
        Add => |lanes| fma_directed::<FTZ>(lanes, |a, b, _| [a, ONE, b]),
        Sub => |lanes| fma_directed::<FTZ>(lanes, |a, b, _| [a, ONE, b ^ SIGN]),
        // Adding a zero of the product's own sign changes nothing.
        Mul => |lanes| fma_directed::<FTZ>(lanes, |a, b, _| [a, b, (a ^ b) & SIGN]),
        Fma => |lanes| fma_directed::<FTZ>(lanes, |a, b, c| [a, b, c]),
        _ => return None,
    })
}

/// Rounds to nearest, finds on which side the exact value lies, and steps there if need be.
#[inline(always)]
fn fma_directed<const FTZ: bool>(lanes: Lanes, terms: impl Fn(u32, u32, u32) -> [u32; 3]) {
    let Op::Float(_, _, Mode { rounding: Some(rounding), .. }) = *lanes.op else {
        unreachable!("it is directed")
    };
    lanes.each(
        #[inline(always)]
        |a: u32, b: u32, c: u32| {
            let [a, b, c] = terms(a, b, c);
            let (a, b, c) = (single::<FTZ>(a), single::<FTZ>(b), single::<FTZ>(c));
            // The product is exact in an f64, and `lost` is exactly what its sum leaves out.
            let (product, addend) = (f64::from(a) * f64::from(b), f64::from(c));
            let sum = product + addend;
            let addends_part = sum - product;
            let lost = (product - (sum - addends_part)) + (addend - addends_part);
            let nearest = a.mul_add(b, c);
            // An exact zero is -0 in rounding down, unless both terms are +0.
            let zero = -(-a).mul_add(b, -c);
            let nearest = if (rounding == Rounding::Down) & (sum == 0.0) { zero } else { nearest };
            rounded::<FTZ>(directed(nearest, (sum - f64::from(nearest)) + lost, rounding))
        },
    );
}

/// An f32 has over twice the bits of either 16-bit format, so a sum or product survives rounding
/// twice. A scalar's high half is zero, and is kept so.
fn halves<const BF16: bool>(op: FloatOp) -> Option<Kernel> {
    #[inline(always)]
    fn each<const BF16: bool>(lanes: Lanes, work: impl Fn(f32, f32, f32) -> (f32, bool)) {
        let kept = lanes.op.result().mask() as u32;
        let widen = |bits| if BF16 { from_bf16(bits) } else { from_f16(bits) };
        let narrow = |x| if BF16 { to_bf16(x) } else { to_f16(x) };
        lanes.each(
            #[inline(always)]
            |a: u32, b: u32, c: u32| {
                let (low, high) = (
                    work(widen(a), widen(b), widen(c)),
                    work(widen(a >> 16), widen(b >> 16), widen(c >> 16)),
                );
                Checked {
                    word: (narrow(high.0) << 16 | narrow(low.0)) & kept,
                    is_doubted: low.1 | high.1,
                }
            },
        );
    }
    /// An FMA's second rounding errs only if its first has landed on a tie, whose low bits are zero.
    #[inline(always)]
    fn fma(a: f32, b: f32, c: f32) -> (f32, bool) {
        let sum = a.mul_add(b, c);
        let is_exact = (f64::from(sum) - f64::from(c) == f64::from(a) * f64::from(b))
            & (f64::from(sum) - f64::from(a) * f64::from(b) == f64::from(c));
        (sum, (sum.to_bits() & 0xfff == 0) & !is_exact)
    }
    Some(match op {
        Add => |lanes| each::<BF16>(lanes, |a, b, _| (a + b, false)),
        Sub => |lanes| each::<BF16>(lanes, |a, b, _| (a - b, false)),
        Mul => |lanes| each::<BF16>(lanes, |a, b, _| (a * b, false)),
        Neg => |lanes| each::<BF16>(lanes, |a, _, _| (-a, false)),
        Abs => |lanes| each::<BF16>(lanes, |a, _, _| (a.abs(), false)),
        Fma => |lanes| each::<BF16>(lanes, fma),
        _ => return None,
    })
}

pub(super) fn compare(ty: Type, ftz: bool) -> Option<Kernel> {
    /// The relation is read once, outside the loop.
    macro_rules! comparing {
        ($W:ty, $value:expr) => {
            |lanes| {
                let Op::Compare { relation: Relation(relation), .. } = *lanes.op else {
                    unreachable!("it compares")
                };
                // One that holds for NaN is the complement of one that does not.
                let flips = relation & Relation::UNORDERED != 0;
                let ordered = if flips { !relation } else { relation };
                let [less, equal, greater] = [Relation::LESS, Relation::EQUAL, Relation::GREATER]
                    .map(|bit| u32::from(ordered & bit != 0));
                lanes.each(
                    #[inline(always)]
                    |a: $W, b: $W, _: $W| {
                        let (x, y) = ($value(a), $value(b));
                        (u32::from(x < y) & less
                            | u32::from(x == y) & equal
                            | u32::from(x > y) & greater)
                            ^ u32::from(flips)
                    },
                );
            }
        };
    }
    Some(match (ty, ftz) {
        (Type::F32, false) => comparing!(u32, single::<false>),
        (Type::F32, true) => comparing!(u32, single::<true>),
        (Type::F64, _) => comparing!(u64, double),
        (Type::F16, false) => comparing!(u32, from_f16),
        (Type::Bf16, _) => comparing!(u32, from_bf16),
        _ => return None,
    })
}
