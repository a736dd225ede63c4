//! The primitives on long numbers, by their textbook series. Every step is done on balls, and each
//! series adds a bound on its tail, so a radius holds whatever the cancellation.

use std::cmp::Ordering;
use std::f64::consts::{LN_2, LOG2_E};
use std::sync::OnceLock;

use num_bigint::BigInt;

use super::ball::{Analytic, Ball};
use super::long::Long;
use super::pair_functions::{erf_inverse, erfc_inverse_of_exp};
use crate::language::functions::Primitive;

/// The bits of π that are kept, and of Euler's constant.
const PI_BITS: u32 = 8192;
const EULER_BITS: u32 = 1024;
/// The terms of Stirling's series. They reach about a thousand bits.
const STIRLING_TERMS: usize = 80;

impl Ball for Long {
    const RANGE: f64 = 4000.0;

    fn like(&self, value: f64) -> Self {
        Self::exact(value, self.precision)
    }

    fn around_zero(&self, log_size: f64) -> Self {
        self.like(0.0).widened(log_size.max(-1e6) * LOG2_E + 1.0)
    }

    fn negated(&self) -> Self {
        self.negative()
    }

    fn plus(&self, other: &Self) -> Self {
        self.sum(other)
    }

    fn times(&self, other: &Self) -> Self {
        self.product(other)
    }

    fn over(&self, other: &Self) -> Option<Self> {
        other.is_narrow().then(|| self.quotient(other))
    }

    fn floor(&self) -> Option<Self> {
        let floor = self.floor_of_midpoint();
        let rest = self.minus(&floor);
        (rest.sign()?.is_ge() && rest.offset(-1.0).sign()?.is_lt()).then_some(floor)
    }

    fn sign(&self) -> Option<Ordering> {
        self.clear_sign()
    }

    fn ends(&self) -> [f64; 2] {
        let (middle, radius) = (self.nearest(), libm::exp2(self.radius));
        if middle.is_infinite() && self.is_narrow() {
            [middle; 2]
        } else {
            [middle - radius, middle + radius]
        }
    }

    fn is_extreme(&self) -> bool {
        self.size.is_finite() && self.size.abs() > Self::RANGE * LOG2_E
    }
}

impl Analytic for Long {
    fn apply(&self, primitive: Primitive) -> Option<Self> {
        use Primitive::*;
        // Constants are folded in branches that are never taken too, so the ranges are checked.
        let is_small = self.radius < -8.0;
        let is_within = |size: f64| is_small && self.size < size + 0.1;
        let is_positive = self.is_narrow() && self.sign() == Some(Ordering::Greater);
        match primitive {
            Sqrt if is_positive => Some(self.root()),
            Log if is_positive => Some(self.log()),
            Exp if is_small && self.size < 20.0 => Some(self.exp()),
            Sin | Cos => self.sine(primitive == Cos),
            Atan if is_within(0.0) => Some(self.atan()),
            Erf if is_within(0.0) => Some(self.scaled_erf().times(&self.square().negated().exp())),
            Erfcx if is_positive => Some(self.erfcx()),
            ErfInverse if is_within(-1.0) => self.erf_inverse(),
            ErfcInverse if is_positive && is_within(-1.0) => self.erfc_inverse(),
            LogGamma if is_positive => Some(self.log_gamma()),
            J(order) | Y(order) | ScaledI(order) if is_positive => self.bessel(primitive, order),
            _ => None,
        }
    }
}

/// Sums `first` and the terms that `next` makes of the last one and k = 1, 2 and so on. It stops at
/// a term that is negligible beside the largest and under half the last, or, if the series
/// `diverges`, at one that has stopped falling. Four times that term bounds the rest.
fn sum_series(first: Long, diverges: bool, mut next: impl FnMut(&Long, f64) -> Long) -> Long {
    let (mut sum, mut term, mut largest) = (first.clone(), first.clone(), first.bound());
    for k in 1.. {
        let new = next(&term, f64::from(k));
        let (size, last) = (new.bound(), term.bound());
        let is_negligible = size <= largest - f64::from(sum.precision) && size <= last - 1.0;
        if is_negligible || diverges && size >= last {
            return sum.widened(size + 2.0);
        }
        (sum, term, largest) = (sum.plus(&new), new, largest.max(size));
    }
    unreachable!("the terms fall")
}

impl Long {
    pub fn pi(precision: u32) -> Self {
        static PI: OnceLock<Long> = OnceLock::new();
        // Machin's formula: π = 16·atan(1/5) - 4·atan(1/239).
        let part = |factor: f64, n: f64| {
            let first = Self::exact(factor, PI_BITS).divided_by(n);
            sum_series(first, false, |term, k| term.scaled(1.0 - 2.0 * k, (2.0 * k + 1.0) * n * n))
        };
        PI.get_or_init(|| part(16.0, 5.0).minus(&part(4.0, 239.0))).with_precision(precision)
    }

    /// Brent and McMillan's formula, which errs by less than π·e^(-4n).
    fn euler(precision: u32) -> Self {
        static EULER: OnceLock<Long> = OnceLock::new();
        let compute = || {
            let n = Self::exact(f64::from(EULER_BITS / 5), EULER_BITS);
            let [plain, weighted] = n.square().bessel_sums(0);
            let ratio = weighted.quotient(&plain).times_two_to(-1);
            ratio.minus(&n.log()).widened(-f64::from(EULER_BITS))
        };
        EULER.get_or_init(compute).with_precision(precision)
    }

    fn offset(&self, amount: f64) -> Self {
        self.plus(&self.like(amount))
    }

    fn divided_by(&self, divisor: f64) -> Self {
        self.quotient(&self.like(divisor))
    }

    fn scaled(&self, factor: f64, divisor: f64) -> Self {
        self.times(&self.like(factor)).divided_by(divisor)
    }

    fn square(&self) -> Self {
        self.times(self)
    }

    fn with_guard(&self, bits: f64) -> Self {
        self.with_precision(self.precision + bits.max(0.0) as u32)
    }

    /// Halves the argument until it is small, and squares the result as often.
    fn exp(&self) -> Self {
        let halvings = (self.bound() + 8.0).max(0.0) as i64;
        let x = self.with_guard(halvings as f64).times_two_to(-halvings);
        let small = sum_series(x.like(1.0), false, |term, k| term.times(&x).divided_by(k));
        (0..halvings).fold(small, |power, _| power.square()).with_precision(self.precision)
    }

    /// x + x³/3 + x⁵/5 and so on, with `square` for x² or its negative. It must be under 1/4.
    fn odd_series(&self, square: &Self) -> Self {
        sum_series(self.clone(), false, |term, k| {
            term.times(square).scaled(2.0 * k - 1.0, 2.0 * k + 1.0)
        })
    }

    /// An estimate, and then the series of atanh for what that leaves.
    fn log(&self) -> Self {
        let estimate = self.like(if self.size.abs() < 0.01 { 0.0 } else { self.size * LN_2 });
        let rest = self.times(&estimate.negated().exp());
        let z = rest.offset(-1.0).quotient(&rest.offset(1.0));
        estimate.plus(&z.odd_series(&z.square()).times_two_to(1))
    }

    fn sine(&self, is_cosine: bool) -> Option<Self> {
        (self.bound() < f64::from(PI_BITS) / 2.0).then_some(())?;
        let x = self.with_guard(self.bound() + 8.0);
        let quarter = Self::pi(x.precision).times_two_to(-1);
        let quarters = x.quotient(&quarter).offset(0.5).floor_of_midpoint();
        let r = x.minus(&quarters.times(&quarter)).with_precision(self.precision);
        (r.radius < -8.0).then_some(())?;
        let quarters = quarters.offset(u8::from(is_cosine).into());
        let (first, power) = if quarters.is_odd() { (r.like(1.0), 0.0) } else { (r.clone(), 1.0) };
        let square = r.square().negated();
        let size = sum_series(first, false, |term, k| {
            term.times(&square).divided_by((2.0 * k + power) * (2.0 * k + power - 1.0))
        });
        Some(if quarters.times_two_to(-1).floor_of_midpoint().is_odd() {
            size.negated()
        } else {
            size
        })
    }

    /// Halves the angle three times.
    fn atan(&self) -> Self {
        let x = (0..3)
            .fold(self.clone(), |x, _| x.quotient(&x.square().offset(1.0).root().offset(1.0)));
        x.odd_series(&x.square().negated()).times_two_to(3)
    }

    /// 2 / √π, the slope of erf at zero.
    fn erf_slope(&self) -> Self {
        self.like(2.0).quotient(&Self::pi(self.precision).root())
    }

    /// exp(x²)·erf(x).
    fn scaled_erf(&self) -> Self {
        let square = self.square();
        sum_series(self.times(&self.erf_slope()), false, |term, k| {
            term.times(&square).divided_by(k + 0.5)
        })
    }

    fn erfcx(&self) -> Self {
        let cancelled = self.nearest().powi(2) * LOG2_E;
        if cancelled < f64::from(self.precision) {
            // The slope is under 1, so the radius need not go through the cancellation.
            let x = self.midpoint().with_guard(cancelled + 8.0);
            let value = x.square().exp().minus(&x.scaled_erf());
            return value.with_precision(self.precision).widened(self.radius);
        }
        let (first, square) = (self.erf_slope().quotient(self).times_two_to(-1), self.square());
        sum_series(first, true, |term, k| term.times(&self.like(0.5 - k)).quotient(&square))
    }

    /// Newton's method doubles the good bits with each step. Twice the last step bounds the error.
    fn solve(&self, start: f64, step: impl Fn(&Self) -> Option<Self>) -> Option<Self> {
        let mut y = self.like(start);
        for _ in 0..(self.precision / 20).ilog2() {
            y = y.plus(&step(&y)?).midpoint();
        }
        let error = step(&y)?.bound() + 1.0;
        Some(y.widened(error))
    }

    fn erf_inverse(&self) -> Option<Self> {
        self.solve(erf_inverse(self.nearest()), |y| {
            self.times(&y.square().exp()).minus(&y.scaled_erf()).over(&y.erf_slope())
        })
    }

    fn erfc_inverse(&self) -> Option<Self> {
        let logarithm = self.log();
        self.solve(erfc_inverse_of_exp(logarithm.nearest()), |y| {
            let scaled = y.erfcx();
            let excess = scaled.apply(Primitive::Log)?.minus(&y.square()).minus(&logarithm);
            excess.times(&scaled).over(&y.erf_slope())
        })
    }

    /// Stirling's series, after stepping up to where it converges far enough.
    fn log_gamma(&self) -> Self {
        let mut x = self.with_guard(16.0);
        let mut product = x.like(1.0);
        while x.nearest() < f64::from(self.precision.min(2048)) / 3.0 {
            (product, x) = (product.times(&x), x.offset(1.0));
        }
        let (inverse, coefficients) = (x.like(1.0).quotient(&x), stirling_coefficients());
        let (mut power, square) = (inverse.clone(), inverse.square());
        let first = power.divided_by(12.0);
        let series = sum_series(first, true, |last, k| {
            power = power.times(&square);
            // Past the last coefficient, a term that does not fall ends the series.
            let next = coefficients.get(k as usize);
            next.map_or(last.clone(), |next| power.times(&next.with_precision(x.precision)))
        });
        let constant = Self::pi(x.precision).times_two_to(1).root().quotient(&product).log();
        let leading = x.offset(-0.5).times(&x.log()).minus(&x);
        leading.plus(&constant).plus(&series).with_precision(self.precision)
    }

    /// The sum of z^k / (k!·(k + n)!) for n = `order`, plain, and with each term weighted by the
    /// harmonic numbers H(k) + H(k + n).
    fn bessel_sums(&self, order: u32) -> [Self; 2] {
        let (n, one) = (f64::from(order), self.like(1.0));
        let (mut weight, mut weighted, mut last) = (self.like(n), self.like(n), one.clone());
        let plain = sum_series(one.clone(), false, |term, k| {
            last = term.times(self).divided_by(k * (k + n));
            weight = weight.plus(&one.scaled(2.0 * k + n, k * (k + n)));
            weighted = weighted.plus(&last.times(&weight));
            last.clone()
        });
        [plain, weighted.widened(last.times(&weight).bound() + 2.0)]
    }

    fn bessel(&self, kind: Primitive, order: u32) -> Option<Self> {
        if self.nearest() > 0.4 * f64::from(self.precision) {
            return self.bessel_far_out(kind, order);
        }
        let half = self.with_guard(self.nearest() * LOG2_E + 8.0).times_two_to(-1);
        let is_modified = kind == Primitive::ScaledI(order);
        let z = if is_modified { half.square() } else { half.square().negated() };
        let [plain, weighted] =
            z.bessel_sums(order).map(|sum| if order == 0 { sum } else { sum.times(&half) });
        let value = match kind {
            Primitive::J(_) => plain,
            Primitive::Y(_) => {
                let logarithm = half.log().plus(&Self::euler(half.precision));
                let pole = half.like(order.into()).quotient(&half);
                let sum = logarithm.times(&plain).times_two_to(1).minus(&weighted).minus(&pole);
                sum.quotient(&Self::pi(half.precision))
            }
            _ => plain.times(&self.negated().exp()),
        };
        Some(value.with_precision(self.precision))
    }

    /// Hankel's expansions.
    fn bessel_far_out(&self, kind: Primitive, order: u32) -> Option<Self> {
        let (n, one, pi) = (f64::from(order), self.like(1.0), Self::pi(self.precision));
        let step = |term: &Self, k: f64| {
            term.scaled(4.0 * n - (2.0 * k - 1.0).powi(2), 8.0 * k).quotient(self)
        };
        let scale = pi.times(self).root();
        if kind == Primitive::ScaledI(order) {
            let sum = sum_series(one, true, |term, k| step(term, k).negated());
            // The part that falls as exp(-2x) is below the precision.
            return sum
                .widened(-f64::from(self.precision))
                .over(&scale.times(&self.like(2.0).root()));
        }
        let two_steps = |term: &Self, k: f64| step(&step(term, k - 1.0), k).negated();
        let q = sum_series(step(&one, 1.0), true, |term, k| two_steps(term, 2.0 * k + 1.0));
        let p = sum_series(one, true, |term, k| two_steps(term, 2.0 * k));
        // √2 times the cosine and the sine of x - (2n + 1)·π/4.
        let (sin, cos) = (self.sine(false)?, self.sine(true)?);
        let (c, s) = (cos.plus(&sin), sin.minus(&cos));
        let (c, s) = if order == 0 { (c, s) } else { (s, c.negated()) };
        let sum = match kind {
            Primitive::J(_) => p.times(&c).minus(&q.times(&s)),
            _ => p.times(&s).plus(&q.times(&c)),
        };
        sum.over(&scale)
    }
}

/// B(2k) / (2k·(2k - 1)) for k = 1, 2 and so on, from the tangent numbers by Brent and Harvey's
/// recurrence.
fn stirling_coefficients() -> &'static [Long] {
    static COEFFICIENTS: OnceLock<Vec<Long>> = OnceLock::new();
    COEFFICIENTS.get_or_init(|| {
        let mut tangent = vec![BigInt::from(1)];
        (1..STIRLING_TERMS).for_each(|k| tangent.push(&tangent[k - 1] * k));
        for k in 1..STIRLING_TERMS {
            for j in k..STIRLING_TERMS {
                tangent[j] = &tangent[j - 1] * (j - k) + &tangent[j] * (j - k + 2);
            }
        }
        let whole = |digits| Long::new(digits, 0, f64::NEG_INFINITY, 2048);
        let coefficient = |(tangent, k): (BigInt, usize)| {
            let four_to_k = BigInt::from(1) << (2 * k);
            let size = whole(tangent).quotient(&whole((&four_to_k - 1) * four_to_k * (2 * k - 1)));
            if k % 2 == 1 { size } else { size.negated() }
        };
        tangent.into_iter().zip(1..).map(coefficient).collect()
    })
}
