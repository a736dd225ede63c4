//! How good a circuit is, on every input of its netlist.

use rayon::prelude::*;
use serde::Serialize;

use super::float_truth::FloatTruth;
use super::{Circuit, FixedInput, FloatType};
use crate::design::score::{Point, Tally};
use crate::design::{Output, Score};
use crate::netlist::Netlist;

/// The inputs that go through the netlist together.
const TILE: u32 = 2048;

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(untagged)]
pub enum Scored {
    Fixed(Score),
    Float(FloatScore),
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct FloatScore {
    pub inputs: u32,
    /// In units of the true value's last place, over the inputs that do not pass by the floor.
    pub largest_error_ulps: f64,
    pub largest_error_at: f64,
    pub mean_error_ulps: f64,
    /// How many inputs pass only by the floor, and their largest absolute error.
    pub inputs_under_floor: u32,
    pub largest_error_under_floor: f64,
    /// The share of results that are the nearest one possible.
    pub exactly_rounded: f64,
    /// How often the result moves against the function from one input to the next.
    pub monotonicity_breaks: u64,
    pub rom_bits: u64,
}

impl Scored {
    pub(super) fn monotonicity_breaks(&self) -> u64 {
        match self {
            Self::Fixed(score) => score.monotonicity_breaks,
            Self::Float(score) => score.monotonicity_breaks,
        }
    }
}

fn rom_bits(netlist: &Netlist) -> u64 {
    netlist.table.rows.len() as u64 * u64::from(netlist.table.word_bits())
}

impl Circuit {
    /// `truth` has the function's value at each position.
    pub(super) fn fixed_score(&self, input: &FixedInput, output: Output, truth: &[f64]) -> Score {
        let (netlist, inputs) = (self.netlist(), truth.len() as u32);
        let one_tile = |tile: u32| {
            // The input before the tile comes too, for the step into it.
            let positions = (tile * TILE).saturating_sub(1)..inputs.min((tile + 1) * TILE);
            let words: Vec<_> = positions.clone().map(|position| input.word(position)).collect();
            let point = |(position, result): (u32, u32)| Point {
                x: input.argument(position),
                value: output.decode(result),
                truth: truth[position as usize],
            };
            let points: Vec<_> = positions.zip(netlist.evaluate(&words)).map(point).collect();
            let mut tally = Tally::after(points[0], output);
            points[usize::from(tile > 0)..].iter().for_each(|&point| tally.add(point));
            tally
        };
        let tallies: Vec<_> = (0..inputs.div_ceil(TILE)).into_par_iter().map(one_tile).collect();
        Tally::score(&tallies, rom_bits(&netlist))
    }

    /// An error of at most `floor` counts apart, where it is `ulps` or more.
    pub(super) fn float_score(&self, truth: &FloatTruth, ulps: f64, floor: f64) -> FloatScore {
        let (netlist, format) = (self.netlist(), truth.format);
        let inputs: Vec<u32> = (0..1 << FloatType::BITS).collect();
        let results: Vec<_> =
            inputs.chunks(TILE as usize).flat_map(|tile| netlist.evaluate(tile)).collect();
        let mut score = FloatScore {
            inputs: inputs.len() as u32,
            rom_bits: rom_bits(&netlist),
            ..FloatScore::default()
        };
        for (&input, &result) in inputs.iter().zip(&results) {
            let (error, in_ulps) = truth.error(input, result);
            let is_nan = format.is_nan(result.into());
            let is_rounded = result == truth.rounded(input) || (is_nan && error == 0.0);
            score.exactly_rounded += f64::from(is_rounded);
            if in_ulps >= ulps && error <= floor && !is_rounded {
                score.inputs_under_floor += 1;
                score.largest_error_under_floor = score.largest_error_under_floor.max(error);
                continue;
            }
            score.mean_error_ulps += in_ulps;
            if in_ulps > score.largest_error_ulps {
                (score.largest_error_ulps, score.largest_error_at) =
                    (in_ulps, format.value(input.into()));
            }
        }
        score.exactly_rounded /= f64::from(score.inputs);
        score.mean_error_ulps /= f64::from(score.inputs - score.inputs_under_floor);
        let reverses = |(results, truths): &(&[u32], &[f64])| {
            let step = format.value(results[1].into()) - format.value(results[0].into());
            step * (truths[1] - truths[0]) < 0.0
        };
        score.monotonicity_breaks =
            results.windows(2).zip(truth.values.windows(2)).filter(reverses).count() as u64;
        score
    }
}
