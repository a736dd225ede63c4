//! A function on one row's stretch of its argument.

use anyhow::{Result, ensure};
use mufu_numbers::significant;
use serde::{Deserialize, Serialize};

use crate::expression::Expression;

/// The intervals between a segment's first samples.
const GRID: u32 = 32;
/// Each step shrinks a bracket to 0.618 of itself; these leave under 2^-30 of the segment.
const GOLDEN_STEPS: u32 = 40;
/// A peak between samples that is this many times the largest sample is taken for a pole.
const POLE: f64 = 1e4;

/// An interval, cut into equal rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub from: f64,
    pub to: f64,
    pub rows: u32,
}

/// The start and the length of each row in these spans.
pub fn segments(spans: &[Span]) -> impl Iterator<Item = (f64, f64)> {
    spans.iter().flat_map(|span| {
        let length = (span.to - span.from) / f64::from(span.rows);
        (0..span.rows).map(move |row| (span.from + f64::from(row) * length, length))
    })
}

/// The position `u` in [0, 1] within a segment, and the function's value there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub u: f64,
    pub value: f64,
}

pub struct Segment<'a> {
    function: &'a Expression,
    start: f64,
    length: f64,
    pub(super) grid: Vec<Sample>,
}

impl<'a> Segment<'a> {
    pub fn new(function: &'a Expression, (start, length): (f64, f64)) -> Result<Self> {
        let mut segment = Self { function, start, length, grid: Vec::new() };
        segment.grid = (0..=GRID)
            .map(|i| segment.sample(f64::from(i) / f64::from(GRID)))
            .collect::<Result<_>>()?;
        Ok(segment)
    }

    /// The argument at `u`, for a message.
    pub(super) fn describe(&self, u: f64) -> String {
        format!("x = {}", significant(self.start + u * self.length, 7))
    }

    pub(super) fn sample(&self, u: f64) -> Result<Sample> {
        let x = u * self.length + self.start;
        // The position is that of the rounded argument, or else the rounding would look like an error of the fit.
        let (u, value) = ((x - self.start) / self.length, self.function.at(x)?);
        let what = if value.is_nan() { "is not a number" } else { "has a pole, or overflows," };
        let (function, position) = (self.function, || self.describe(u));
        ensure!(
            value.is_finite(),
            "{function} {what} at {}; choose an interval without that point",
            position()
        );
        Ok(Sample { u, value })
    }

    /// The samples at the segment's ends, and at each turning point of the function less the
    /// `polynomial` in u.
    pub(super) fn extrema(&self, polynomial: [f64; 3]) -> Result<Vec<Sample>> {
        let errors: Vec<_> = self.grid.iter().map(|sample| sample.error(polynomial)).collect();
        let largest = self.grid.iter().map(|sample| sample.value.abs()).fold(0.0, f64::max);
        let last = GRID as usize;
        let mut extrema = vec![self.grid[0], self.grid[last]];
        for (i, sign) in (0..=last).flat_map(|i| [(i, 1.0), (i, -1.0)]) {
            let (before, after) = (i.saturating_sub(1), last.min(i + 1));
            let height = |i: usize| errors[i] * sign;
            if (i == 0 || height(i) > height(before)) && height(i) >= height(after) {
                let peak = self.climb(before, after, |sample| sample.error(polynomial) * sign)?;
                ensure!(
                    largest == 0.0 || peak.value.abs() <= largest * POLE,
                    "{} has a pole near {}; choose an interval without that point",
                    self.function,
                    self.describe(peak.u)
                );
                extrema.push(peak);
            }
        }
        Ok(extrema)
    }

    /// The highest point between two samples of the grid, by golden-section search.
    fn climb(&self, from: usize, to: usize, height: impl Fn(&Sample) -> f64) -> Result<Sample> {
        const SHORT: f64 = 0.381_966_011_250_105_1;
        let (mut near, mut far) = (self.grid[from].u, self.grid[to].u);
        let mut best = self.sample((far - near) * SHORT + near)?;
        for _ in 0..GOLDEN_STEPS {
            let probe = self.sample((far - best.u) * SHORT + best.u)?;
            if height(&probe) > height(&best) {
                near = std::mem::replace(&mut best, probe).u;
            } else {
                far = std::mem::replace(&mut near, probe.u);
            }
        }
        Ok(best)
    }
}

impl Sample {
    /// The function less a polynomial in u.
    pub fn error(&self, [q0, q1, q2]: [f64; 3]) -> f64 {
        self.value - ((q2 * self.u + q1) * self.u + q0)
    }
}
