//! How good a design is, on every input.

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::{Output, TableDesign};
use crate::fit;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Score {
    pub inputs: u32,
    /// -log2 of the largest error; `null` in JSON if there is no error at all.
    pub good_bits: f64,
    pub largest_error: f64,
    /// The argument at which it occurs.
    pub largest_error_at: f64,
    /// The largest error in units of the result's last place. For a float result that is the last
    /// place of the table's largest value.
    pub largest_error_ulps: f64,
    pub mean_error: f64,
    /// The share of results that are the nearest one possible.
    pub exactly_rounded: f64,
    /// How often the result moves against the function from one input to the next.
    pub monotonicity_breaks: u64,
    pub rom_bits: u64,
}

/// An input's argument, its result's value, and the function's.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub x: f64,
    pub value: f64,
    pub truth: f64,
}

/// The score of some neighbouring inputs.
pub(super) struct Tally {
    output: Output,
    previous: Point,
    /// Its mean and its share are totals.
    score: Score,
    largest_truth: f64,
}

impl Tally {
    pub fn after(previous: Point, output: Output) -> Self {
        Self { output, previous, score: Score::default(), largest_truth: 0.0 }
    }

    #[inline]
    pub fn add(&mut self, point: Point) {
        let (Point { x, value, truth }, score) = (point, &mut self.score);
        let previous = std::mem::replace(&mut self.previous, point);
        let error = (value - truth).abs();
        if error > score.largest_error {
            (score.largest_error, score.largest_error_at) = (error, x);
        }
        score.inputs += 1;
        score.mean_error += error;
        score.exactly_rounded += f64::from(error <= (self.output.nearest(truth) - truth).abs());
        score.monotonicity_breaks +=
            u64::from((value - previous.value) * (truth - previous.truth) < 0.0);
        self.largest_truth = self.largest_truth.max(truth.abs());
    }

    /// The score of all the inputs of one or more tallies.
    pub fn score(tallies: &[Self], rom_bits: u64) -> Score {
        let scores = || tallies.iter().map(|tally| &tally.score);
        let worst = scores()
            .max_by(|a, b| a.largest_error.total_cmp(&b.largest_error))
            .expect("a unit has inputs");
        let largest = tallies.iter().map(|tally| tally.largest_truth).fold(0.0, f64::max);
        let inputs = scores().map(|score| score.inputs).sum();
        let share = |total: fn(&Score) -> f64| scores().map(total).sum::<f64>() / f64::from(inputs);
        Score {
            inputs,
            good_bits: -libm::log2(worst.largest_error),
            largest_error_ulps: worst.largest_error / tallies[0].output.ulp(largest.next_down()),
            mean_error: share(|score| score.mean_error),
            exactly_rounded: share(|score| score.exactly_rounded),
            monotonicity_breaks: scores().map(|score| score.monotonicity_breaks).sum(),
            rom_bits,
            ..*worst
        }
    }
}

impl TableDesign {
    pub fn score(&self) -> Result<Score> {
        let (unit, rows) = (&self.unit, self.rows());
        let segments: Vec<_> = fit::segments(&unit.spans).collect();
        let point = |position: u32| -> Result<_> {
            let (row, offset) = unit.locate(position);
            let x = unit.argument(segments[row], position % (1 << unit.row_bits));
            let value = unit.output.value(unit.scale, unit.interpolator().sum(rows[row], offset));
            Ok(Point { x, value, truth: unit.truth(x)? })
        };
        let one_row = |row: u32| {
            let first = row << unit.row_bits;
            let mut tally = Tally::after(point(first.saturating_sub(1))?, unit.output);
            for position in first..first + (1 << unit.row_bits) {
                tally.add(point(position)?);
            }
            Ok(tally)
        };
        let tallies: Vec<_> =
            (0..rows.len() as u32).into_par_iter().map(one_row).collect::<Result<_>>()?;
        Ok(Tally::score(&tallies, unit.rom_bits(&rows)))
    }
}
