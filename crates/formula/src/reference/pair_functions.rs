//! The primitives on pairs of f64, from `libm`.
//!
//! Each bound is `libm`'s error, taken generously, plus the argument's radius times a bound on the
//! slope. An argument whose radius is not small beside the scale on which the function bends is
//! refused. A result therefore also shows that the function is smooth on the whole ball.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, PI, TAU};

use super::ball::{Analytic, Ball};
use super::pair::{Pair, TINY};
use crate::language::functions::Primitive;

/// The relative error that is allowed for in a function of `libm`.
const SLACK: f64 = 4.0 * f64::EPSILON;
/// The widest radius, as a share of the function's scale.
const GENTLE: f64 = 0.25;
const LOG_OF_TWO: Pair = Pair { high: LN_2, low: 2.319_046_813_846_299_6e-17, radius: 1e-33 };

impl Analytic for Pair {
    fn apply(&self, primitive: Primitive) -> Option<Self> {
        apply(primitive, self).filter(|result| result.radius.is_finite())
    }
}

fn apply(primitive: Primitive, ball: &Pair) -> Option<Pair> {
    use Primitive::*;
    let (x, reach) = (ball.high, ball.reach());
    // The value at `x` with its own error, and the scale and the greatest slope around it.
    let around = |value: f64, error: f64, scale: f64, slope: f64| {
        (reach <= GENTLE * scale).then(|| Pair::new(value, 0.0, error + slope * reach + TINY))
    };
    let relative = |value: f64, slacks: f64, scale, slope| {
        around(value, slacks * SLACK * value.abs(), scale, slope)
    };
    match primitive {
        Abs | Floor | ModTwo => None,
        Sqrt => sqrt(ball),
        Exp => exp(ball),
        Log => log(ball),
        Sin | Cos => sine_or_cosine(ball, primitive == Cos),
        Atan => relative(libm::atan(x), 1.0, 1.0, 1.0),
        Erf => relative(libm::erf(x), 1.0, 1.0, FRAC_2_SQRT_PI),
        Erfcx => relative(erfcx(x), 4.0, x, 1.0 / x / x),
        ErfInverse => relative(erf_inverse(x), 4.0, 0.5, 1.5),
        ErfcInverse if x > TINY => {
            let y = erfc_inverse(x);
            relative(y, 4.0, x, 1.0 / (x * y))
        }
        ErfcInverse => None,
        LogGamma => relative(libm::lgamma(x), 4.0, x, 2.0 * (libm::log(x).abs() + 1.0 / x)),
        J(order) => {
            let value = if order == 0 { libm::j0(x) } else { libm::j1(x) };
            let envelope = if x < 1.0 { value.abs() } else { 1.0 / x.sqrt() };
            around(value, 2.0 * SLACK * envelope, 1.0, 1.0)
        }
        Y(order) => {
            let value = if order == 0 { libm::y0(x) } else { libm::y1(x) };
            let (envelope, scale) = (value.abs().max(1.0 / (1.0 + x).sqrt()), x.min(1.0));
            around(value, 2.0 * SLACK * envelope, scale, 4.0 * envelope / scale)
        }
        ScaledI(order) => {
            let scale = x.max(1.0);
            relative(scaled_bessel_i(order, x), 8.0, scale, 1.5 / scale / scale.sqrt())
        }
    }
}

fn sqrt(ball: &Pair) -> Option<Pair> {
    (ball.reach() <= GENTLE * ball.high).then_some(())?;
    let root = Pair::exact(ball.high.sqrt());
    let rest = ball.minus(&root.times(&root));
    let step = rest.high / (2.0 * root.high);
    Some(Pair::new(root.high, step, rest.reach() / root.high + SLACK * step.abs()))
}

/// Near zero, the result is kept as 1 and the rest.
fn exp(ball: &Pair) -> Option<Pair> {
    let Pair { high, low, radius } = *ball;
    (radius <= 2.0 * GENTLE && high.abs() < 1e6).then_some(())?;
    let (anchor, part) =
        if high.abs() < 0.5 { (1.0, libm::expm1(high)) } else { (0.0, libm::exp(high)) };
    let value = anchor + part;
    Some(Pair::new(anchor, part + value * low, SLACK * part.abs() + 2.0 * value * radius + TINY))
}

fn log(ball: &Pair) -> Option<Pair> {
    (ball.reach() <= GENTLE * ball.high && ball.high > TINY).then_some(())?;
    // The number is 2^twos · (1 + rest), with 1 + rest in [2/3, 4/3).
    let twos = libm::frexp(0.75 * ball.high).1;
    let rest = (libm::ldexp(ball.high, -twos) - 1.0) + libm::ldexp(ball.low, -twos);
    let part = libm::log1p(rest);
    let part = Pair::new(part, 0.0, SLACK * part.abs() + 1.5 * ball.radius / ball.high);
    Some(if twos == 0 { part } else { LOG_OF_TWO.times(&Pair::exact(twos.into())).plus(&part) })
}

/// Near zero, the result is kept as its first term and the rest.
fn sine_or_cosine(ball: &Pair, is_cosine: bool) -> Option<Pair> {
    let Pair { high, low, radius } = *ball;
    (radius <= GENTLE).then_some(())?;
    if high.abs() < 1e-3 {
        let square = high * high;
        let series = |[a, b, c]: [f64; 3]| -square / a * (1.0 - square / b * (1.0 - square / c));
        let (first, rest) = match is_cosine {
            true => (Pair::exact(1.0), series([2.0, 12.0, 30.0])),
            false => (*ball, high * series([6.0, 20.0, 42.0])),
        };
        let size = high.abs() + ball.reach();
        let slope = if is_cosine { size } else { size * size };
        return Some(first.plus(&Pair::new(
            rest,
            0.0,
            SLACK * rest.abs() + slope * ball.reach() + TINY,
        )));
    }
    let ((sin, cos), (sin_low, cos_low)) = (libm::sincos(high), libm::sincos(low));
    let (a, b) =
        if is_cosine { (cos * cos_low, -sin * sin_low) } else { (sin * cos_low, cos * sin_low) };
    Some(Pair::new(a, b, SLACK * (a.abs() + b.abs()) + radius))
}

/// Sums terms, each the last times `ratio(k)` for k = 1, 2 and so on, until they are negligible.
fn sum_terms(first: f64, ratio: impl Fn(f64) -> f64) -> f64 {
    let (mut sum, mut term, mut k) = (first, first, 1.0);
    while term.abs() > 1e-17 * sum.abs() {
        term *= ratio(k);
        (sum, k) = (sum + term, k + 1.0);
    }
    sum
}

/// exp(x²)·erfc(x), for x that is not negative.
pub(super) fn erfcx(x: f64) -> f64 {
    if x < 12.0 {
        let square = x * x;
        return libm::exp(square) * (1.0 + x.mul_add(x, -square)) * libm::erfc(x);
    }
    sum_terms(0.5 * FRAC_2_SQRT_PI / x, |k| (0.5 - k) / x / x)
}

/// Newton's method, from a start near enough to converge fast.
fn solve(mut y: f64, step: impl Fn(f64) -> f64) -> f64 {
    for _ in 0..20 {
        let step = step(y);
        y += step;
        if step.abs() <= 1e-9 * y.abs() {
            break;
        }
    }
    y
}

pub(super) fn erf_inverse(x: f64) -> f64 {
    let start = x / FRAC_2_SQRT_PI * (1.0 + PI / 12.0 * x * x);
    solve(start, |y| (x - libm::erf(y)) * libm::exp(y * y) / FRAC_2_SQRT_PI)
}

fn erfc_inverse(x: f64) -> f64 {
    erfc_inverse_of_exp(libm::log(x))
}

/// The y with log(erfc(y)) = `logarithm`.
pub(super) fn erfc_inverse_of_exp(logarithm: f64) -> f64 {
    solve((-logarithm).sqrt(), |y| {
        let scaled = erfcx(y);
        (libm::log(scaled) - y * y - logarithm) * scaled / FRAC_2_SQRT_PI
    })
}

fn scaled_bessel_i(order: u32, x: f64) -> f64 {
    let n = f64::from(order);
    if x < 25.0 {
        let first = if order == 0 { 1.0 } else { x / 2.0 };
        return sum_terms(first, |k| x * x / (4.0 * k * (k + n))) * libm::exp(-x);
    }
    let odd_square = |k: f64| (2.0 * k - 1.0) * (2.0 * k - 1.0);
    sum_terms(1.0 / TAU.sqrt() / x.sqrt(), |k| (odd_square(k) - 4.0 * n) / (8.0 * k) / x)
}
