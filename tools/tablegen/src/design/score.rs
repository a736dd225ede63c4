//! How good a design is, on every input.

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::Design;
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

impl Design {
    pub fn score(&self) -> Result<Score> {
        let (unit, rows) = (&self.unit, self.rows());
        let segments: Vec<_> = fit::segments(&unit.spans).collect();
        let point = |position: u32| -> Result<_> {
            let (row, offset) = unit.locate(position);
            let x = unit.argument(segments[row], position % (1 << unit.row_bits));
            Ok((
                x,
                unit.output.value(unit.scale, unit.interpolator().sum(rows[row], offset)),
                unit.truth(x)?,
            ))
        };
        // Until the end, the mean and the share are totals.
        let one_row = |row: u32| {
            let (first, mut score, mut largest) = (row << unit.row_bits, Score::default(), 0.0_f64);
            let mut previous = point(first.saturating_sub(1))?;
            for position in first..first + (1 << unit.row_bits) {
                let (x, value, truth) = point(position)?;
                let error = (value - truth).abs();
                if error > score.largest_error {
                    (score.largest_error, score.largest_error_at) = (error, x);
                }
                score.mean_error += error;
                score.exactly_rounded +=
                    f64::from(error <= (unit.output.nearest(truth) - truth).abs());
                score.monotonicity_breaks +=
                    u64::from((value - previous.1) * (truth - previous.2) < 0.0);
                (previous, largest) = ((x, value, truth), largest.max(truth.abs()));
            }
            Ok((score, largest))
        };
        let by_row: Vec<_> =
            (0..rows.len() as u32).into_par_iter().map(one_row).collect::<Result<_>>()?;

        let scores = || by_row.iter().map(|(score, _)| score);
        let worst = scores()
            .max_by(|a, b| a.largest_error.total_cmp(&b.largest_error))
            .expect("a unit has rows");
        let largest = by_row.iter().map(|(_, largest)| *largest).fold(0.0, f64::max);
        let share =
            |total: fn(&Score) -> f64| scores().map(total).sum::<f64>() / f64::from(unit.inputs());
        Ok(Score {
            inputs: unit.inputs(),
            good_bits: -libm::log2(worst.largest_error),
            largest_error_ulps: worst.largest_error / unit.output.ulp(largest.next_down()),
            mean_error: share(|score| score.mean_error),
            exactly_rounded: share(|score| score.exactly_rounded),
            monotonicity_breaks: scores().map(|score| score.monotonicity_breaks).sum(),
            rom_bits: unit.rom_bits(&rows),
            ..*worst
        })
    }
}
