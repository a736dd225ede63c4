//! A true value, and when an estimate is good enough to be one.

use mufu_numbers::{Float, power_of_two};

/// The relative error allowed in a true value: for a result of up to 32 bits, and for an f64.
pub(super) const TOLERANCE: f64 = power_of_two(-45);
const F64_TOLERANCE: f64 = power_of_two(-75);
/// A value that is known to lie this near to a tie, relatively, is taken to be that tie.
const TIE: f64 = power_of_two(-95);

/// A true value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Truth {
    /// The nearest f64. NaN outside the function's domain.
    pub value: f64,
    /// The true value less `value`, in ulps of an f64.
    pub rest: f64,
}

impl Truth {
    /// An f64 that lies in the true value's binade, and on its side of any narrower format's tie.
    #[inline]
    pub fn beside(self) -> f64 {
        match self.rest {
            _ if self.value.to_bits() & 1 == 1 => self.value,
            rest if rest > 0.0 => self.value.next_up(),
            rest if rest < 0.0 => self.value.next_down(),
            _ => self.value,
        }
    }

    /// The bits of the correctly rounded result.
    #[inline]
    pub fn rounded(self, float: Float) -> u64 {
        float.round(if float == Float::F64 { self.value } else { self.beside() })
    }

    /// `result` less the true value, as a number and in ulps of `float`.
    #[inline]
    pub fn error_of(self, result: f64, float: Float) -> (f64, f64) {
        let (error, last_place) = (result - self.value, Float::F64.ulp(self.value));
        let in_ulps = |size| float.in_ulps(size, self.beside());
        (error - self.rest * last_place, in_ulps(error) - self.rest * in_ulps(last_place))
    }
}

impl From<f64> for Truth {
    #[inline]
    fn from(value: f64) -> Self {
        Self { value, rest: 0.0 }
    }
}

/// A ball's midpoint and radius.
pub(super) struct Estimate {
    pub truth: Truth,
    pub radius: f64,
    /// Ulps of an f64, which can count what is too small for one.
    pub radius_in_ulps: f64,
}

impl Estimate {
    /// The true value, if the ball is narrow enough to judge a result of this format.
    pub fn accepted(self, float: Float, tolerance: f64) -> Option<Truth> {
        let Self { truth: Truth { value, rest }, radius, radius_in_ulps } = self;
        let has_side = radius_in_ulps < rest.abs();
        let truth = if has_side { self.truth } else { value.into() };
        if float == Float::F64 {
            return (radius_in_ulps <= F64_TOLERANCE / f64::EPSILON).then_some(truth);
        }
        let is_near = radius <= tolerance * value.abs().max(float.min_normal());
        let is_tie = radius_in_ulps <= TIE / f64::EPSILON;
        let position = |x: f64| (float.steps(float.round(x)), float.ulp(x));
        let is_clear =
            || position((value - radius).next_down()) == position((value + radius).next_up());
        (is_near && (has_side || is_tie || is_clear())).then_some(truth)
    }
}
