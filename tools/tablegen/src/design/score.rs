//! How good a netlist with a fixed-point input is, on every input.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::Output;
use crate::netlist::Netlist;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Score {
    pub inputs: u32,
    /// -log2 of the largest error; `null` in JSON if there is no error at all.
    pub good_bits: f64,
    pub largest_error: f64,
    /// The argument at which it occurs.
    pub largest_error_at: f64,
    /// The largest error in units of the result's last place. For a float result that is the last
    /// position of the table's largest value.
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
struct Point {
    x: f64,
    value: f64,
    truth: f64,
}

/// The score of some neighbouring inputs.
struct Tally {
    output: Output,
    previous: Point,
    /// Its mean and its share are totals.
    score: Score,
    largest_truth: f64,
}

impl Tally {
    fn after(previous: Point, output: Output) -> Self {
        Self { output, previous, score: Score::default(), largest_truth: 0.0 }
    }

    #[inline]
    fn step_to(&mut self, next: Point) {
        let previous = std::mem::replace(&mut self.previous, next);
        self.score.monotonicity_breaks +=
            u64::from((next.value - previous.value) * (next.truth - previous.truth) < 0.0);
    }

    #[inline]
    fn add(&mut self, point: Point) {
        self.step_to(point);
        let (Point { x, value, truth }, score) = (point, &mut self.score);
        let error = (value - truth).abs();
        if error > score.largest_error {
            (score.largest_error, score.largest_error_at) = (error, x);
        }
        score.inputs += 1;
        score.mean_error += error;
        score.exactly_rounded += f64::from(error <= (self.output.nearest(truth) - truth).abs());

        self.largest_truth = self.largest_truth.max(truth.abs());
    }

    /// The score of all the inputs of one or more tallies.
    fn score(tallies: &[Self]) -> Score {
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
            ..*worst
        }
    }
}

/// A unit's inputs, by their positions from the interval's start.
pub(super) struct Inputs<'a> {
    pub count: u32,
    /// So many go through the netlist together.
    pub group: u32,
    /// The bits in which an input differs from its position.
    pub flipped: u32,
    pub argument: &'a (dyn Fn(u32) -> f64 + Sync),
}

impl Inputs<'_> {
    /// `truth` gives the function at some positions, which have some arguments. The ROM's size is left at zero.
    pub fn score(
        &self,
        netlist: &Netlist,
        output: Output,
        truth: impl Fn(Range<u32>, &[f64]) -> Result<Vec<f64>> + Sync,
    ) -> Result<Score> {
        let points = |positions: Range<u32>| -> Result<_> {
            let x: Vec<_> = positions.clone().map(self.argument).collect();
            let words: Vec<_> = positions.clone().map(|position| position ^ self.flipped).collect();
            let known = truth(positions, &x)?.into_iter().zip(x);
            let point =
                move |((truth, x), result)| Point { x, value: output.decode(result), truth };
            Ok(known.zip(netlist.evaluate(&words)).map(point))
        };
        let one_group = |group: u32| {
            let mut points =
                points(group * self.group..self.count.min((group + 1) * self.group))?.peekable();
            let first = *points.peek().expect("a group has inputs");
            let mut tally = Tally::after(first, output);
            points.for_each(|point| tally.add(point));
            Ok((first, tally))
        };
        let groups: Vec<Result<_>> =
            (0..self.count.div_ceil(self.group)).into_par_iter().map(one_group).collect();
        let (firsts, mut tallies): (Vec<_>, Vec<_>) = groups.into_iter().collect::<Result<_>>()?;
        tallies.iter_mut().zip(&firsts[1..]).for_each(|(tally, &next)| tally.step_to(next));
        Ok(Tally::score(&tallies))
    }
}
