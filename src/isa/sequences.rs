//! The instruction sequences that the compiler puts around the unit.
//!
//! The unit reads subnormals as zero and never writes one. Without `.ftz`, the compiler therefore
//! scales such operands into the normal range first, and scales the result back.

pub(super) use crate::arithmetic::Rounding::{Nearest, TowardZero};
use crate::arithmetic::Subnormals;
pub(super) use crate::arithmetic::Subnormals::{Flush, Keep};
use crate::format::power_of_two;
use crate::machine::{Condition, Idioms};
pub(super) use crate::unit::Function::*;
pub(super) use crate::unit::Half::{Bf16, F16};
use crate::unit::{Function, Half, RADIANS_TO_TURNS};

pub(super) const LOG2_E: u32 = 0x3fb8_aa3b;
pub(super) const LOG2_10: u32 = 0x4054_9a78;
pub(super) const LN_2: u32 = 0x3f31_7218;
pub(super) const LOG10_2: u32 = 0x3e9a_209b;

/// `@p FMUL x, x, 2^exponent`.
#[inline(always)]
fn scale_if<M: Idioms>(
    m: &M,
    p: M::Predicate,
    x: M::Word,
    exponent: i32,
    subnormals: Subnormals,
) -> M::Word {
    if !m.any(p) {
        return x;
    }
    m.select(p, m.mul(x, m.constant(power_of_two(exponent)), (Nearest, subnormals)), x)
}

/// Radians as turns. The product is truncated, so the angle's error grows with its size.
#[inline(always)]
pub(super) fn turns<M: Idioms>(m: &M, radians: M::Word) -> M::Word {
    m.pre_scale(radians, RADIANS_TO_TURNS, (TowardZero, Keep))
}

#[inline(always)]
pub(super) fn sin_cos<M: Idioms>(m: &M, radians: M::Word) -> (M::Word, M::Word) {
    m.sin_cos(turns(m, radians))
}

#[inline(always)]
pub(super) fn rcp<M: Idioms>(m: &M, x: M::Word) -> M::Word {
    let (tiny, huge) = (m.test(Condition::Tiny, x), m.test(Condition::Huge, x));
    if !m.any(tiny) && !m.any(huge) {
        return m.mufu(Rcp, x);
    }
    let factor = m.select(huge, m.constant(power_of_two(-2)), m.constant(power_of_two(0)));
    let factor = m.select(tiny, m.constant(power_of_two(24)), factor);
    let y = m.mufu(Rcp, m.mul(x, factor, (Nearest, Keep)));
    m.mul(y, factor, (Nearest, Keep))
}

/// RSQ or SQRT. A tiny operand is scaled by 2^24, which 2^`undo` takes out of the result.
#[inline(always)]
pub(super) fn root<M: Idioms>(m: &M, function: Function, x: M::Word, undo: i32) -> M::Word {
    let tiny = m.test(Condition::Tiny, x);
    let y = m.mufu(function, scale_if(m, tiny, x, 24, Keep));
    scale_if(m, tiny, y, undo, Keep)
}

#[inline(always)]
pub(super) fn lg2<M: Idioms>(m: &M, x: M::Word, subnormals: Subnormals) -> M::Word {
    if subnormals == Flush {
        return m.mufu(Lg2, x);
    }
    let tiny = m.test(Condition::Tiny, x);
    let y = m.mufu(Lg2, scale_if(m, tiny, x, 24, Keep));
    if !m.any(tiny) {
        return y;
    }
    m.select(tiny, m.add(y, m.constant((-24.0_f32).to_bits()), Keep), y)
}

#[inline(always)]
pub(super) fn ex2<M: Idioms>(m: &M, x: M::Word, subnormals: Subnormals) -> M::Word {
    if subnormals == Flush {
        return m.mufu(Ex2, x);
    }
    let low = m.test(Condition::BelowMinus126, x);
    if !m.any(low) {
        return m.mufu(Ex2, x);
    }
    let halved = m.pre_scale(x, power_of_two(-1), (Nearest, Keep));
    let y = m.mufu(Ex2, m.select(low, halved, x));
    m.select(low, m.square_ex2_result(y), y)
}

/// The exponential whose base has the binary logarithm `log2_base`.
#[inline(always)]
pub(super) fn exp<M: Idioms>(m: &M, x: M::Word, log2_base: u32, subnormals: Subnormals) -> M::Word {
    ex2(m, m.pre_scale(x, log2_base, (Nearest, subnormals)), subnormals)
}

/// The logarithm in whose base 2 has the logarithm `log_2`.
#[inline(always)]
pub(super) fn log<M: Idioms>(m: &M, x: M::Word, log_2: u32, subnormals: Subnormals) -> M::Word {
    m.mul(lg2(m, x, subnormals), m.constant(log_2), (Nearest, subnormals))
}

#[inline(always)]
pub(super) fn pow<M: Idioms>(m: &M, a: M::Word, b: M::Word, subnormals: Subnormals) -> M::Word {
    ex2(m, m.mul(lg2(m, a, subnormals), b, (Nearest, subnormals)), subnormals)
}

#[inline(always)]
pub(super) fn div<M: Idioms>(m: &M, a: M::Word, b: M::Word, subnormals: Subnormals) -> M::Word {
    let (a, b) = match subnormals {
        Keep => {
            let tiny = m.test(Condition::Tiny, b);
            (scale_if(m, tiny, a, 24, Keep), scale_if(m, tiny, b, 24, Keep))
        }
        Flush => (a, b),
    };
    m.mul(a, m.mufu(Rcp, b), (Nearest, subnormals))
}

#[inline(always)]
pub(super) fn div_full<M: Idioms>(
    m: &M,
    a: M::Word,
    b: M::Word,
    subnormals: Subnormals,
) -> M::Word {
    let huge = m.test(Condition::Huge, b);
    if subnormals == Flush {
        return div(m, scale_if(m, huge, a, -2, Flush), scale_if(m, huge, b, -2, Flush), Flush);
    }
    let tiny = m.test(Condition::Tiny, b);
    let (a, b) = (scale_if(m, huge, a, -2, Keep), scale_if(m, huge, b, -2, Keep));
    let (a, b) = (scale_if(m, tiny, a, 24, Keep), scale_if(m, tiny, b, 24, Keep));
    m.mul(a, m.mufu(Rcp, b), (Nearest, Keep))
}

#[inline(always)]
pub(super) fn tan<M: Idioms>(m: &M, radians: M::Word, subnormals: Subnormals) -> M::Word {
    let (sin, cos) = sin_cos(m, radians);
    div(m, sin, cos, subnormals)
}

/// A function of one half of a word, into the low half of the result.
#[inline(always)]
pub(super) fn half<M: Idioms>(
    m: &M,
    function: Function,
    format: Half,
    x: M::Word,
    part: u32,
) -> M::Word {
    m.narrow(format, m.mufu(function, m.widen(format, x, part)))
}

#[inline(always)]
pub(super) fn both_halves<M: Idioms>(
    m: &M,
    function: Function,
    format: Half,
    x: M::Word,
) -> M::Word {
    m.join(half(m, function, format, x, 0), half(m, function, format, x, 1))
}
