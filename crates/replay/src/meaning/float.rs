//! Float arithmetic and comparisons.

use super::soft::{Format, Real};
use crate::form::op::{Classes, FloatOp, Mode, Relation};
use crate::form::types::Type;

/// The bit that makes an f64's NaN quiet.
const F64_QUIET: u64 = 1 << 51;
/// What an invalid f64 operation gives.
const F64_INVALID: u64 = 0xfff8 << 48;

pub(super) fn arithmetic(op: FloatOp, ty: Type, mode: Mode, operands: [u64; 3]) -> u64 {
    let lane = ty.lane();
    let one_lane = |index: u32| {
        let shift = index * lane.bits();
        scalar(op, lane, mode, operands.map(|x| x >> shift & lane.mask())) << shift
    };
    (0..ty.lanes()).map(one_lane).sum()
}

fn scalar(op: FloatOp, ty: Type, mode: Mode, operands: [u64; 3]) -> u64 {
    let format = Format::of(ty);
    let [a, b, c] = operands.map(|x| if mode.ftz { format.flush(x) } else { x });
    let [x, y, z] = [a, b, c].map(|bits| format.decode(bits));
    let rounding = mode.rounding.unwrap_or_default();
    let (exact, nan_sources): (_, &[u64]) = match op {
        FloatOp::Add => (x.plus(y, rounding), &[b, a]),
        FloatOp::NegatedSum => (x.plus(y, rounding).negated(), &[]),
        FloatOp::Sub => (x.plus(y.negated(), rounding), &[b, a]),
        FloatOp::Mul => (x.times(y), &[b, a]),
        FloatOp::MulScaled => (x.times(y).times(z), &[]),
        FloatOp::CoarseSquare if format.magnitude(a) < FloatOp::TINY.into() => return 0,
        FloatOp::CoarseSquare => (x.times(x), &[]),
        FloatOp::Fma => (x.times(y).plus(z, rounding), &[b, c, a]),
        FloatOp::Div => (x.over(y), &[a, b]),
        FloatOp::Rcp => (Real::ONE.over(x), &[a]),
        FloatOp::Sqrt => (x.root(), &[a]),
        FloatOp::Abs if !x.is_negative() => (x, &[a]),
        FloatOp::Abs | FloatOp::Neg => (x.negated(), &[a]),
        FloatOp::Min | FloatOp::Max => return extreme(op, ty, mode, a, b),
        FloatOp::Copysign => return a & format.sign_bit() | format.magnitude(b),
    };
    let result = match exact {
        Real::Nan => nan(ty, nan_sources),
        _ => format.round(exact, rounding, mode.ftz),
    };
    clamp(format, mode, result)
}

/// Only an f64 keeps a NaN's payload: that of the first of the `sources` that is one.
fn nan(ty: Type, sources: &[u64]) -> u64 {
    let format = Format::of(ty);
    match ty {
        Type::F64 => {
            sources.iter().find(|&&x| format.is_nan(x)).map_or(F64_INVALID, |x| x | F64_QUIET)
        }
        _ => format.nan(),
    }
}

/// Applies `.sat` and `.relu` to a result.
pub(super) fn clamp(format: Format, mode: Mode, bits: u64) -> u64 {
    let negative = bits & format.sign_bit() != 0;
    match format.is_nan(bits) {
        true if mode.sat => 0,
        false if negative && (mode.sat || mode.relu) => 0,
        false if mode.sat => bits.min(format.one()),
        _ => bits,
    }
}

/// `min` or `max`. They order -0 below +0, and skip one NaN.
fn extreme(op: FloatOp, ty: Type, mode: Mode, a: u64, b: u64) -> u64 {
    let format = Format::of(ty);
    let sign = if mode.xorsign_abs { (a ^ b) & format.sign_bit() } else { 0 };
    let [a, b] = [a, b].map(|x| if mode.xorsign_abs { format.magnitude(x) } else { x });
    let rank =
        |x: u64| if x & format.sign_bit() == 0 { x as i64 } else { !(format.magnitude(x) as i64) };
    let chosen = match (format.is_nan(a), format.is_nan(b)) {
        (false, false) if (rank(a) < rank(b)) == (op == FloatOp::Min) => a,
        (false, false) => b,
        (true, false) if !mode.nan => b,
        (false, true) if !mode.nan => a,
        _ => return nan(ty, &[b, a]),
    };
    chosen | sign
}

pub(super) fn compare(relation: Relation, ty: Type, ftz: bool, a: u64, b: u64) -> bool {
    let format = Format::of(ty);
    let steps_from_zero = |x: u64| {
        let magnitude = format.magnitude(if ftz { format.flush(x) } else { x }) as i64;
        if x & format.sign_bit() == 0 { magnitude } else { -magnitude }
    };
    let outcome = match steps_from_zero(a).cmp(&steps_from_zero(b)) {
        _ if format.is_nan(a) || format.is_nan(b) => Relation::UNORDERED,
        std::cmp::Ordering::Less => Relation::LESS,
        std::cmp::Ordering::Equal => Relation::EQUAL,
        std::cmp::Ordering::Greater => Relation::GREATER,
    };
    relation.0 & outcome != 0
}

pub(super) fn test(classes: Classes, ty: Type, x: u64) -> bool {
    let format = Format::of(ty);
    let class = match format.decode(x) {
        Real::Nan => Classes::NAN,
        Real::Infinite { .. } => Classes::INFINITE,
        Real::Finite(_) if format.flush(x) != x => Classes::SUBNORMAL,
        Real::Finite(_) => Classes::NORMAL,
    };
    classes.0 & class != 0
}
