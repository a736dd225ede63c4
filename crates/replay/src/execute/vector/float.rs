//! Float loops.

use mufu::format::NAN;

use super::directed;
use super::host::*;
use super::lanes::{Checked, Lanes, VectorLoop, vector_loop};
use crate::execute::tile::registers::Word;
use crate::form::op::FloatOp::{self, *};
use crate::form::op::{Mode, Op, Relation, Rounding};
use crate::form::types::Type;

pub(super) fn arithmetic(op: FloatOp, ty: Type, mode: Mode) -> Option<VectorLoop> {
    if ty == Type::F32 && mode == (Mode { nan: true, ..Mode::PLAIN }) {
        return match op {
            Min => Some(vector_loop!(|a: u32, b: u32| unless_nan(a, b, least::<false>(a, b)))),
            Max => Some(vector_loop!(|a: u32, b: u32| unless_nan(a, b, greatest::<false>(a, b)))),
            _ => None,
        };
    }
    if (op, ty, mode) == (Fma, Type::F32, Mode { sat: true, ..Mode::NEAREST }) {
        return Some(|lanes| {
            lanes.ternary_with_constants(
                #[inline(always)]
                |a, b, c| {
                    saturated(single::<false>(a).mul_add(single::<false>(b), single::<false>(c)))
                },
            )
        });
    }
    if (Mode { rounding: None, ftz: false, ..mode }) != Mode::PLAIN {
        return None;
    }
    match (ty, mode.rounding.unwrap_or_default(), mode.ftz) {
        (Type::F32, Rounding::NearestEven, false) => Some(f32_nearest::<false>(op)),
        (Type::F32, Rounding::NearestEven, true) => Some(f32_nearest::<true>(op)),
        (Type::F32, Rounding::Down, false) if op == Fma => Some(directed::fma_down),
        (Type::F32, _, false) => directed::choose::<false>(op),
        (Type::F32, _, true) => directed::choose::<true>(op),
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

#[inline(always)]
pub(crate) fn sum<const FTZ: bool>(a: u32, b: u32) -> u32 {
    exact::<FTZ>(single::<FTZ>(a) + single::<FTZ>(b))
}

#[inline(always)]
pub(super) fn least<const FTZ: bool>(a: u32, b: u32) -> u32 {
    exact::<false>(f32::from_bits(extreme!(single::<FTZ>(a), single::<FTZ>(b), <, |)))
}

#[inline(always)]
pub(super) fn greatest<const FTZ: bool>(a: u32, b: u32) -> u32 {
    exact::<false>(f32::from_bits(extreme!(single::<FTZ>(a), single::<FTZ>(b), >, &)))
}

#[inline(always)]
fn unless_nan(a: u32, b: u32, chosen: u32) -> u32 {
    if f32::from_bits(a).is_nan() | f32::from_bits(b).is_nan() { NAN } else { chosen }
}

#[inline(always)]
fn coarse_square(a: u32) -> f32 {
    let x = f32::from_bits(if a & !SIGN < FloatOp::TINY { 0 } else { a });
    x * x
}

fn f32_nearest<const FTZ: bool>(op: FloatOp) -> VectorLoop {
    match op {
        Add => vector_loop!(|a: u32, b: u32| sum::<FTZ>(a, b)),
        NegatedSum => {
            vector_loop!(|a: u32, b: u32| exact::<FTZ>(-(single::<FTZ>(a) + single::<FTZ>(b))))
        }
        Sub => vector_loop!(|a: u32, b: u32| exact::<FTZ>(single::<FTZ>(a) - single::<FTZ>(b))),
        Mul => vector_loop!(|a: u32, b: u32| rounded::<FTZ>(single::<FTZ>(a) * single::<FTZ>(b))),
        Fma => vector_loop!(|a: u32, b: u32, c: u32| rounded::<FTZ>(
            single::<FTZ>(a).mul_add(single::<FTZ>(b), single::<FTZ>(c))
        )),
        MulScaled => vector_loop!(|a: u32, b: u32, c: u32| {
            rounded::<FTZ>(
                (f64::from(single::<FTZ>(a))
                    * f64::from(single::<FTZ>(b))
                    * f64::from(single::<FTZ>(c))) as f32,
            )
        }),
        CoarseSquare => vector_loop!(|a: u32| exact::<false>(coarse_square(a))),
        Div => vector_loop!(|a: u32, b: u32| rounded::<FTZ>(single::<FTZ>(a) / single::<FTZ>(b))),
        Rcp => vector_loop!(|a: u32| rounded::<FTZ>(1.0 / single::<FTZ>(a))),
        Sqrt => vector_loop!(|a: u32| exact::<false>(single::<FTZ>(a).sqrt())),
        Abs => vector_loop!(|a: u32| exact::<FTZ>(f32::from_bits(a).abs())),
        Neg => vector_loop!(|a: u32| exact::<FTZ>(-f32::from_bits(a))),
        Min => vector_loop!(|a: u32, b: u32| least::<FTZ>(a, b)),
        Max => vector_loop!(|a: u32, b: u32| greatest::<FTZ>(a, b)),
        Copysign => vector_loop!(|a: u32, b: u32| a & SIGN | b & !SIGN),
    }
}

/// For f32s, to nearest and with subnormals.
pub(super) fn with_any_nan(op: FloatOp) -> Option<VectorLoop> {
    Some(match op {
        Add => vector_loop!(|a: u32, b: u32| (f32::from_bits(a) + f32::from_bits(b)).to_bits()),
        Sub => vector_loop!(|a: u32, b: u32| (f32::from_bits(a) - f32::from_bits(b)).to_bits()),
        Mul => vector_loop!(|a: u32, b: u32| (f32::from_bits(a) * f32::from_bits(b)).to_bits()),
        Fma => vector_loop!(|a: u32, b: u32, c: u32| f32::from_bits(a)
            .mul_add(f32::from_bits(b), f32::from_bits(c))
            .to_bits()),
        NegatedSum => {
            vector_loop!(|a: u32, b: u32| (f32::from_bits(a) + f32::from_bits(b)).to_bits() ^ SIGN)
        }
        Neg => vector_loop!(|a: u32| a ^ SIGN),
        Abs => vector_loop!(|a: u32| a & !SIGN),
        CoarseSquare => vector_loop!(|a: u32| coarse_square(a).to_bits()),
        _ => return None,
    })
}

fn f64_nearest(op: FloatOp) -> Option<VectorLoop> {
    Some(match op {
        Add => vector_loop!(|a: u64, b: u64| wide(double(a) + double(b))),
        Sub => vector_loop!(|a: u64, b: u64| wide(double(a) - double(b))),
        Mul => vector_loop!(|a: u64, b: u64| wide(double(a) * double(b))),
        Fma => vector_loop!(|a: u64, b: u64, c: u64| wide(double(a).mul_add(double(b), double(c)))),
        Div => vector_loop!(|a: u64, b: u64| wide(double(a) / double(b))),
        Rcp => vector_loop!(|a: u64| wide(1.0 / double(a))),
        Sqrt => vector_loop!(|a: u64| wide(double(a).sqrt())),
        Abs => vector_loop!(|a: u64| wide(double(a).abs())),
        Neg => vector_loop!(|a: u64| wide(-double(a))),
        Min => vector_loop!(|a: u64, b: u64| wide(double(extreme!(double(a), double(b), <, |)))),
        Max => vector_loop!(|a: u64, b: u64| wide(double(extreme!(double(a), double(b), >, &)))),
        Copysign => vector_loop!(|a: u64, b: u64| double(b).copysign(double(a)).to_bits()),
        MulScaled | CoarseSquare | NegatedSum => return None,
    })
}

/// An f32 has over twice the bits of either 16-bit format, so a sum or product survives rounding
/// twice. A scalar's high half is zero, and is kept so.
fn halves<const BF16: bool>(op: FloatOp) -> Option<VectorLoop> {
    #[inline(always)]
    fn each<const BF16: bool>(lanes: Lanes, work: impl Fn(f32, f32, f32) -> (f32, bool)) {
        let kept = lanes.work.op.result().mask() as u32;
        let widen = |bits| if BF16 { from_bf16(bits) } else { from_f16(bits) };
        let narrow = |x| if BF16 { to_bf16(x) } else { to_f16(x) };
        lanes.ternary(
            #[inline(always)]
            move |a: u32, b: u32, c: u32| {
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
        Min => |lanes| each::<BF16>(lanes, |a, b, _| (f32::from_bits(extreme!(a, b, <, |)), false)),
        Max => |lanes| each::<BF16>(lanes, |a, b, _| (f32::from_bits(extreme!(a, b, >, &)), false)),
        Fma => |lanes| each::<BF16>(lanes, fma),
        _ => return None,
    })
}

pub(super) fn compare(relation: Relation, ty: Type, ftz: bool) -> Option<VectorLoop> {
    /// Compares by an ordered relation, or by its complement if the operation's holds for NaN.
    #[inline(always)]
    fn each<W: Word>(lanes: Lanes, holds: impl Fn(W, W) -> bool) {
        let Op::Compare { relation, .. } = lanes.work.op else { unreachable!("it compares") };
        let flips = u32::from(relation.0 & Relation::UNORDERED != 0);
        lanes.binary(
            #[inline(always)]
            move |a, b| u32::from(holds(a, b)) ^ flips,
        );
    }
    let ordered = if relation.0 & Relation::UNORDERED != 0 { !relation.0 } else { relation.0 };
    macro_rules! comparing {
        ($W:ty, $value:expr) => {
            match Relation::NAMES[usize::from(ordered % Relation::UNORDERED)] {
                "lt" => |lanes| each(lanes, |a: $W, b| $value(a) < $value(b)),
                "le" => |lanes| each(lanes, |a: $W, b| $value(a) <= $value(b)),
                "gt" => |lanes| each(lanes, |a: $W, b| $value(a) > $value(b)),
                "ge" => |lanes| each(lanes, |a: $W, b| $value(a) >= $value(b)),
                "eq" => |lanes| each(lanes, |a: $W, b| $value(a) == $value(b)),
                "ne" => |lanes| {
                    each(lanes, |a: $W, b| ($value(a) < $value(b)) | ($value(a) > $value(b)))
                },
                "num" => |lanes| each(lanes, |a: $W, b| !($value(a).is_nan() | $value(b).is_nan())),
                _ => return None,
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
