//! The slow kind of ball, with as many bits as it is asked for.

use std::cmp::Ordering;

use mufu_numbers::Float;
use num_bigint::{BigInt, Sign};

use super::pair::Pair;
use super::truth::{Estimate, Truth};

/// Sizes are kept as their base-2 logarithms, so that none overflows. This is zero's.
const NOTHING: f64 = f64::NEG_INFINITY;
/// Covers the rounding of such a logarithm.
const UPWARD: f64 = 1e-6;

/// `digits` · 2^`exponent`, give or take 2^`radius`.
#[derive(Clone, Debug)]
pub(super) struct Long {
    digits: BigInt,
    exponent: i64,
    /// The logarithm of the midpoint's size.
    pub size: f64,
    pub radius: f64,
    pub precision: u32,
}

/// A bound on the sum of two sizes, all as logarithms.
pub(super) fn size_sum(a: f64, b: f64) -> f64 {
    let (large, small) = if a > b { (a, b) } else { (b, a) };
    match large - small {
        gap if gap < 24.0 => large + libm::log2(1.0 + libm::exp2(-gap)) + UPWARD,
        _ => large + UPWARD,
    }
}

/// The top 64 bits of a size, with a sticky bit for the rest, and how many bits lie below them.
fn top_bits(digits: &BigInt) -> (u64, i64) {
    let below = digits.bits().saturating_sub(64);
    let mut words = digits.iter_u64_digits().skip((below / 64) as usize).map(u128::from);
    let window = words.next().unwrap_or(0) | words.next().unwrap_or(0) << 64;
    let sticky = digits.trailing_zeros().is_some_and(|zeros| zeros < below);
    ((window >> (below % 64)) as u64 | u64::from(sticky), below as i64)
}

impl Long {
    /// Cuts the digits to the precision.
    pub fn new(mut digits: BigInt, mut exponent: i64, mut radius: f64, precision: u32) -> Self {
        let excess = digits.bits().saturating_sub(precision.into());
        if excess > 0 {
            exponent += excess as i64;
            if digits.trailing_zeros().is_some_and(|zeros| zeros < excess) {
                radius = size_sum(radius, exponent as f64);
            }
            digits >>= excess;
        }
        let (top, below) = top_bits(&digits);
        let size = libm::log2(top as f64) + (below + exponent) as f64;
        Self { digits, exponent, size, radius, precision }
    }

    /// `value` must be finite.
    pub fn exact(value: f64, precision: u32) -> Self {
        let (fraction, exponent) = libm::frexp(value);
        let digits = libm::ldexp(fraction, 53) as i64;
        let zeros = digits.trailing_zeros() % 64;
        Self::new(
            (digits >> zeros).into(),
            i64::from(exponent) - 53 + i64::from(zeros),
            NOTHING,
            precision,
        )
    }

    /// A decimal or a hex float that a parser has accepted.
    pub fn parse(text: &str, precision: u32) -> Self {
        let (text, radix, mark) =
            text.strip_prefix("0x").map_or((text, 10, 'e'), |hex| (hex, 16, 'p'));
        let (mantissa, exponent) = text.split_once(mark).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = BigInt::parse_bytes([whole, fraction].concat().as_bytes(), radix);
        let (digits, exponent) = digits.zip(exponent.parse::<i64>().ok()).expect("it is a number");
        if radix == 16 {
            return Self::new(digits, exponent - 4 * fraction.len() as i64, NOTHING, precision);
        }
        let tens = exponent - fraction.len() as i64;
        let power = BigInt::from(10).pow(tens.unsigned_abs() as u32);
        let whole = |digits| Self::new(digits, 0, NOTHING, precision);
        if tens >= 0 { whole(digits * power) } else { whole(digits).quotient(&whole(power)) }
    }

    pub fn with_precision(&self, precision: u32) -> Self {
        Self::new(self.digits.clone(), self.exponent, self.radius, precision)
    }

    pub fn midpoint(&self) -> Self {
        Self { radius: NOTHING, ..self.clone() }
    }

    pub fn widened(self, radius: f64) -> Self {
        Self { radius: size_sum(self.radius, radius), ..self }
    }

    /// The logarithm of the largest size in the ball.
    pub fn bound(&self) -> f64 {
        size_sum(self.size, self.radius)
    }

    /// Whether the radius is a small share of the midpoint.
    pub fn is_narrow(&self) -> bool {
        self.radius < self.size - 8.0
    }

    pub fn is_odd(&self) -> bool {
        self.digits.trailing_zeros().is_some_and(|zeros| zeros as i64 + self.exponent == 0)
    }

    pub fn times_two_to(&self, power: i64) -> Self {
        let (size, radius) = (self.size + power as f64, self.radius + power as f64);
        Self { exponent: self.exponent + power, size, radius, ..self.clone() }
    }

    pub fn negative(&self) -> Self {
        Self { digits: -&self.digits, ..*self }
    }

    pub fn sum(&self, other: &Self) -> Self {
        let (large, small) = if self.size >= other.size { (self, other) } else { (other, self) };
        let precision = self.precision.max(other.precision);
        if small.size == NOTHING || small.size < large.size - f64::from(precision) - 2.0 {
            return Self { precision, ..large.clone() }.widened(small.bound());
        }
        let (high, low) =
            if self.exponent >= other.exponent { (self, other) } else { (other, self) };
        let digits = (&high.digits << (high.exponent - low.exponent)) + &low.digits;
        Self::new(digits, low.exponent, size_sum(self.radius, other.radius), precision)
    }

    pub fn product(&self, other: &Self) -> Self {
        let radius = size_sum(self.radius + other.bound(), other.radius + self.size);
        let precision = self.precision.max(other.precision);
        Self::new(&self.digits * &other.digits, self.exponent + other.exponent, radius, precision)
    }

    /// `other` must be [narrow](Self::is_narrow).
    pub fn quotient(&self, other: &Self) -> Self {
        let precision = self.precision.max(other.precision);
        let shift = (u64::from(precision) + other.digits.bits()).saturating_sub(self.digits.bits());
        let (dividend, exponent) =
            (&self.digits << shift, self.exponent - other.exponent - shift as i64);
        let digits = &dividend / &other.digits;
        // A quotient that ends early has zeros at its end, so few need the test.
        let is_exact = digits.trailing_zeros().is_none_or(|zeros| zeros >= 8)
            && &digits * &other.digits == dividend;
        // The share covers the divisor's own radius.
        let share = if other.radius == NOTHING { 0.0 } else { 0.01 };
        let carried =
            size_sum(self.radius, other.radius + self.size - other.size) - other.size + share;
        let radius = if is_exact { carried } else { size_sum(carried, exponent as f64) };
        Self::new(digits, exponent, radius, precision)
    }

    /// It must be positive and [narrow](Self::is_narrow).
    pub fn root(&self) -> Self {
        let shift = (2 * u64::from(self.precision)).saturating_sub(self.digits.bits()) as i64;
        let shift = shift + (self.exponent - shift).rem_euclid(2);
        let (square, exponent) = (&self.digits << shift, (self.exponent - shift) / 2);
        let digits = square.sqrt();
        let rounding = if &digits * &digits == square { NOTHING } else { exponent as f64 };
        Self::new(
            digits,
            exponent,
            size_sum(self.radius - self.size / 2.0, rounding),
            self.precision,
        )
    }

    pub fn floor_of_midpoint(&self) -> Self {
        let dropped = (-self.exponent).clamp(0, self.digits.bits() as i64 + 1);
        Self::new(&self.digits >> dropped, self.exponent.max(0), NOTHING, self.precision)
    }

    pub fn clear_sign(&self) -> Option<Ordering> {
        let is_clear = self.radius == NOTHING || self.radius < self.size - UPWARD;
        is_clear.then(|| self.digits.sign().cmp(&Sign::NoSign))
    }

    /// The f64 nearest to the midpoint.
    pub fn nearest(&self) -> f64 {
        let (top, below) = top_bits(&self.digits);
        let exponent = (self.exponent + below).clamp(-9999, 9999) as i32;
        f64::from_bits(Float::F64.round_scaled(self.digits.sign() == Sign::Minus, top, exponent))
    }

    /// What is left after the nearest f64, which must be finite.
    fn rest(&self) -> Self {
        self.sum(&Self::exact(-self.nearest(), self.precision))
    }

    pub fn estimate(&self) -> Estimate {
        let value = self.nearest();
        if value.is_infinite() {
            let radius = if self.is_narrow() { 0.0 } else { f64::NAN };
            return Estimate { truth: value.into(), radius, radius_in_ulps: radius };
        }
        let rest = self.rest().times_two_to(-i64::from(libm::ilogb(Float::F64.ulp(value))));
        let [radius, radius_in_ulps] = [self.radius, rest.radius].map(libm::exp2);
        Estimate { truth: Truth { value, rest: rest.nearest() }, radius, radius_in_ulps }
    }

    pub fn to_pair(&self) -> Option<Pair> {
        (self.size.abs() < 800.0 && self.radius < 800.0).then_some(())?;
        let rest = self.rest();
        let lost = rest.rest().bound();
        let radius = if lost == NOTHING { 0.0 } else { libm::exp2(lost.max(-1000.0)) };
        Some(Pair::new(self.nearest(), rest.nearest(), radius))
    }
}
