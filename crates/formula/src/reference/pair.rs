//! The fast kind of ball: the unevaluated sum of two f64, and a radius.
//!
//! Only the low part is ever rounded, so the radius grows by a share of that part alone. `1 + t`
//! therefore keeps a tiny `t` to 50 bits, and gives it back when the 1 cancels.

use std::cmp::Ordering;

use mufu_numbers::{Float, power_of_two};

use super::ball::Ball;
use super::truth::{Estimate, Truth};

/// Covers whatever underflows. It is far above the subnormals, on which a CPU is slow.
pub(super) const TINY: f64 = power_of_two(-900);
/// Covers the rounding of a radius.
const UPWARD: f64 = 1.0 + 8.0 * f64::EPSILON;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pair {
    pub high: f64,
    /// At most half an ulp of `high`.
    pub low: f64,
    /// NaN or infinite after an overflow.
    pub radius: f64,
}

/// The rounded sum, and exactly what the rounding lost.
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_part = sum - a;
    (sum, (a - (sum - b_part)) + (b - b_part))
}

/// The same for a product that is not tiny.
fn two_product(a: f64, b: f64) -> (f64, f64) {
    (a * b, a.mul_add(b, -(a * b)))
}

impl Pair {
    pub const fn exact(high: f64) -> Self {
        Self { high, low: 0.0, radius: 0.0 }
    }

    pub fn new(a: f64, b: f64, radius: f64) -> Self {
        let (high, low) = two_sum(a, b);
        // An overflow leaves NaN in `low`, which the radius is to show.
        Self { high, low, radius: radius * UPWARD + 0.0 * low }
    }

    /// A bound on the distance from `high` to the number.
    pub fn reach(&self) -> f64 {
        self.low.abs() + self.radius
    }

    pub fn estimate(&self) -> Estimate {
        let in_ulps = |size| Float::F64.in_ulps(size, self.high);
        let truth = Truth { value: self.high, rest: in_ulps(self.low) };
        Estimate { truth, radius: self.radius, radius_in_ulps: in_ulps(self.radius) }
    }
}

impl Ball for Pair {
    const RANGE: f64 = 200.0;

    fn like(&self, value: f64) -> Self {
        Self::exact(value)
    }

    fn around_zero(&self, log_size: f64) -> Self {
        let radius = if log_size < -640.0 { TINY } else { 2.0 * libm::exp(log_size) };
        Self { radius, ..Self::exact(0.0) }
    }

    fn negated(&self) -> Self {
        Self { high: -self.high, low: -self.low, ..*self }
    }

    fn plus(&self, other: &Self) -> Self {
        let (high, carry) = two_sum(self.high, other.high);
        let (lows, lost) = two_sum(self.low, other.low);
        let (low, lost_again) = two_sum(carry, lows);
        Self::new(high, low, self.radius + other.radius + lost.abs() + lost_again.abs())
    }

    fn times(&self, other: &Self) -> Self {
        let (high, carry) = two_product(self.high, other.high);
        let cross = [self.high * other.low, self.low * other.high, self.low * other.low];
        let crossed = cross[0].abs() + cross[1].abs() + cross[2].abs();
        let rounding =
            if crossed > 0.0 { 2.0 * f64::EPSILON * (crossed + carry.abs()) } else { 0.0 };
        let size = |x: &Self| x.high.abs() + x.low.abs();
        let carried = self.radius * (size(other) + other.radius) + other.radius * size(self);
        let is_exact = self.reach() + other.reach() == 0.0 && high.abs() > TINY;
        let underflow = if is_exact { 0.0 } else { TINY };
        Self::new(high, carry + (cross[0] + cross[1] + cross[2]), carried + rounding + underflow)
    }

    fn over(&self, other: &Self) -> Option<Self> {
        let least = other.high.abs() - other.reach();
        // A wider divisor is too near its pole for the quotient to count as smooth.
        (least > 0.75 * other.high.abs()).then_some(())?;
        let first = self.high / other.high;
        let rest = self.minus(&other.times(&Self::exact(first)));
        let second = rest.high / other.high;
        let doubt = rest.reach() + second.abs() * other.reach();
        let underflow = if rest.sign() == Some(Ordering::Equal) { 0.0 } else { TINY };
        Some(Self::new(first, second, doubt / least + f64::EPSILON * second.abs() + underflow))
    }

    fn floor(&self) -> Option<Self> {
        let high = libm::floor(self.high);
        let floor =
            Self::new(high, if high == self.high { libm::floor(self.low) } else { 0.0 }, 0.0);
        let rest = self.minus(&floor);
        let is_inside = rest.sign()?.is_ge() && rest.minus(&Self::exact(1.0)).sign()?.is_lt();
        is_inside.then_some(floor)
    }

    fn sign(&self) -> Option<Ordering> {
        let is_clear = self.high.abs() > self.reach() * UPWARD || self.reach() == 0.0;
        self.high.partial_cmp(&0.0).filter(|_| is_clear)
    }

    fn ends(&self) -> [f64; 2] {
        [self.high - self.reach(), self.high + self.reach()]
    }

    fn is_extreme(&self) -> bool {
        self.high != 0.0 && !(power_of_two(-290)..power_of_two(290)).contains(&self.high.abs())
    }
}
