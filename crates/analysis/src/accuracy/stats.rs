//! The running totals of a run of inputs.

use mufu_formula::Truth;
use mufu_numbers::{Float, Spread, significant, ulps_text};
use serde::{Deserialize, Serialize};

/// A measure of one result's error: its kind, and what it is measured from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Absolute,
    Relative,
    Ulps,
    AbsoluteFromRounded,
    RelativeFromRounded,
    UlpsFromRounded,
}

pub(super) const METRICS: usize = 6;

impl Metric {
    /// The measure that says most, given the largest relative error and the most ulps. Where a
    /// result has lost all its digits, as near a zero, those two are huge and say nothing.
    pub fn telling(relative: f64, ulps: f64) -> Self {
        match (relative, ulps) {
            (..0.1, ..100.0) => Self::Ulps,
            (..0.001, _) => Self::Relative,
            _ => Self::Absolute,
        }
    }

    /// An error in this measure, with its unit.
    pub fn text(self, error: f64) -> String {
        match self {
            Self::Absolute | Self::AbsoluteFromRounded => {
                format!("{} absolute", significant(error, 3))
            }
            Self::Relative | Self::RelativeFromRounded => {
                format!("{} relative", significant(error, 3))
            }
            Self::Ulps | Self::UlpsFromRounded => format!("{} ulp", ulps_text(error)),
        }
    }
}

/// The largest error of one kind, and the last input that has it.
#[derive(Clone, Copy, Debug)]
pub struct Peak {
    /// Negative if no input was measured.
    pub error: f64,
    pub(super) at: u64,
}

/// The inputs at which something happens.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hits {
    pub count: u64,
    pub(super) first: u64,
    pub(super) last: u64,
}

/// Signed errors of one kind.
#[derive(Clone, Copy, Debug)]
pub struct Signed {
    pub least: f64,
    pub greatest: f64,
    pub(super) sum: f64,
    pub(super) sum_of_sizes: f64,
}

#[derive(Clone, Debug)]
pub struct Stats {
    /// Inputs whose result and true value are both finite; only these have errors.
    pub measured: u64,
    /// Inputs outside the function's domain.
    pub undefined: u64,
    pub(super) peaks: [Peak; METRICS],
    pub absolute: Signed,
    pub ulps: Signed,
    /// Ulps from the correctly rounded result, wherever neither is NaN.
    pub spread: Spread,
    /// The result is zero, and the correctly rounded one is not.
    pub flushed: Hits,
    /// The result is at its ceiling: infinite, or ±1 for tanh.
    pub saturated: Hits,
    /// The result is NaN or infinite, and the correctly rounded one is something else.
    pub lost: Hits,
    /// From the input before, the result moved against the function.
    pub reversals: Hits,
    /// The two evaluators gave different bits.
    pub differing: Hits,
}

impl Default for Stats {
    fn default() -> Self {
        let none = Hits::default();
        Self {
            measured: 0,
            undefined: 0,
            peaks: [Peak { error: -1.0, at: 0 }; METRICS],
            absolute: Signed::NONE,
            ulps: Signed::NONE,
            spread: Spread::default(),
            flushed: none,
            saturated: none,
            lost: none,
            reversals: none,
            differing: none,
        }
    }
}

impl Stats {
    pub fn peak(&self, metric: Metric) -> Peak {
        self.peaks[metric as usize]
    }

    /// Adds the input `at`, whose result has these `bits`.
    #[inline(always)]
    pub(super) fn add(&mut self, float: Float, ceiling: f64, at: u64, bits: u64, exact: Truth) {
        let truth = exact.value;
        if truth.is_nan() {
            self.undefined += 1;
            return;
        }
        let (result, rounded_bits) = (float.value(bits), exact.rounded(float));
        let steps = float.steps(bits).saturating_sub(float.steps(rounded_bits));
        if !result.is_nan() {
            self.spread.add(steps, 1);
        }
        if result.abs() >= ceiling {
            self.saturated.add(at);
        }
        if !(result.is_finite() && truth.is_finite()) {
            if steps != 0 {
                self.lost.add(at);
            }
            return;
        }
        if result == 0.0 && steps != 0 {
            self.flushed.add(at);
        }

        let (error, ulps) = exact.error_of(result, float);
        self.measured += 1;
        self.absolute.add(error);
        self.ulps.add(ulps);
        // A correctly rounded result of infinity is no base for these; its neighbour stands in.
        let rounded = float.value(rounded_bits);
        let rounded = if rounded.is_finite() { rounded } else { truth };
        let gap = (result - rounded).abs();
        let size = |value: f64| {
            if value.abs() > float.min_normal() { value.abs() } else { float.min_normal() }
        };
        let errors = [
            (error.abs(), 1.0),
            (error.abs(), size(truth)),
            (ulps.abs(), 1.0),
            (gap, 1.0),
            (gap, size(rounded)),
            (steps.unsigned_abs() as f64, 1.0),
        ];
        for (peak, (error, unit)) in self.peaks.iter_mut().zip(errors) {
            // Few errors are a new peak, so few need the division.
            if error >= peak.error * unit {
                *peak = Peak { error: error / unit, at };
            }
        }
    }

    /// Adds a run of later inputs.
    pub fn merge(&mut self, other: &Self) {
        self.measured += other.measured;
        self.undefined += other.undefined;
        self.peaks.iter_mut().zip(other.peaks).for_each(|(peak, other)| peak.merge(other));
        self.absolute.merge(other.absolute);
        self.ulps.merge(other.ulps);
        self.spread.merge(&other.spread);
        self.flushed.merge(other.flushed);
        self.saturated.merge(other.saturated);
        self.lost.merge(other.lost);
        self.reversals.merge(other.reversals);
        self.differing.merge(other.differing);
    }
}

/// Whether, from one input to the next, the result moved one way and the true value the other.
#[inline]
pub(super) fn is_reversal((y0, t0): (f64, Truth), (y1, t1): (f64, Truth)) -> bool {
    let (t0, t1) = ((t0.value, t0.rest), (t1.value, t1.rest));
    y1 < y0 && t1 > t0 || y1 > y0 && t1 < t0
}

impl Peak {
    #[inline(always)]
    fn merge(&mut self, other: Self) {
        if other.error >= self.error {
            *self = other;
        }
    }
}

impl Hits {
    #[inline(always)]
    pub(super) fn add(&mut self, at: u64) {
        self.merge(Self { count: 1, first: at, last: at });
    }

    #[inline(always)]
    pub(super) fn merge(&mut self, other: Self) {
        if other.count > 0 {
            let first = if self.count > 0 { self.first } else { other.first };
            *self = Self { count: self.count + other.count, first, last: other.last };
        }
    }
}

impl Signed {
    pub(super) const NONE: Self =
        Self { least: f64::INFINITY, greatest: f64::NEG_INFINITY, sum: 0.0, sum_of_sizes: 0.0 };

    pub(super) fn largest(self) -> f64 {
        self.least.abs().max(self.greatest.abs())
    }

    #[inline(always)]
    fn add(&mut self, error: f64) {
        self.merge(Self { least: error, greatest: error, sum: error, sum_of_sizes: error.abs() });
    }

    /// No NaN gets here, so plain comparisons do, and they are faster than `min` and `max`.
    #[inline(always)]
    pub(super) fn merge(&mut self, other: Self) {
        self.least = if other.least < self.least { other.least } else { self.least };
        self.greatest = if other.greatest > self.greatest { other.greatest } else { self.greatest };
        self.sum += other.sum;
        self.sum_of_sizes += other.sum_of_sizes;
    }
}
