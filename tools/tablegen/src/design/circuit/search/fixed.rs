//! A fixed-point unit as a task for the search. An accuracy is a number of good bits.

use anyhow::{Context, Result, bail, ensure};
use mufu_numbers::significant;
use rayon::prelude::*;

use super::goal::{Allowed, Goal, Inputs, trend};
use super::{Proved, Scored, Task};
use crate::design::circuit::folding::MAX_FIXED_VALUE_BITS;
use crate::design::circuit::{Circuit, FixedInput, Frame, Ports};
use crate::design::{Demands, Design, Output, Rounding, Score, score};
use crate::expression::Expression;

/// The share of the allowed error that is used. The rest covers the true value's own rounding.
const MARGIN: f64 = 1.0 - 1e-9;
/// The input's low bits are ignored while the function moves by at most this share of the allowed
/// error across them.
const IGNORED_SHARE: f64 = 1.0 / 16.0;
/// The inputs whose true values are fitted together, and that go through the netlist together.
const GROUP: u32 = 1 << 16;

pub(super) struct FixedTask<'a> {
    input: FixedInput,
    output: Output,
    demands: &'a Demands,
    /// The function at each position.
    truth: Vec<f64>,
}

impl<'a> FixedTask<'a> {
    pub fn new(
        function: &Expression,
        input: FixedInput,
        (output_bits, signed): (Option<u32>, Option<bool>),
        good_bits: f64,
        demands: &'a Demands,
    ) -> Result<Self> {
        input.validate()?;
        let count = 1_u32 << input.input_bits;
        let group = |group: u32| {
            let positions = group * GROUP..count.min((group + 1) * GROUP);
            function
                .finite_along(&Vec::from_iter(positions.map(|position| input.argument(position))))
        };
        let groups: Vec<_> = (0..count.div_ceil(GROUP)).into_par_iter().map(group).collect();
        let truth = groups.into_iter().collect::<Result<Vec<_>>>()?.concat();

        let extremes =
            (truth.iter().copied().fold(0.0, f64::min), truth.iter().copied().fold(0.0, f64::max));
        let holding = |bits: u32| Output::holding(extremes, bits, signed, Rounding::Nearest);
        let output = match output_bits {
            Some(output_bits) => holding(output_bits)?,
            None => holding(holding(2)?.bits_for(good_bits))?,
        };
        let finer_than_needed = (-good_bits - libm::log2(output.ulp(0.0))).floor().max(0.0);
        ensure!(
            f64::from(output.bits()) - finer_than_needed <= f64::from(MAX_FIXED_VALUE_BITS),
            "a circuit works out at most {MAX_FIXED_VALUE_BITS} bits of its result, and {good_bits} good bits need more"
        );
        Ok(Self { input, output, demands, truth })
    }

    /// With a largest error of `tolerance`, in units of the result's last place.
    fn goal(&self, tolerance: f64, ignored_bits: u32) -> Result<Goal> {
        let Self { input, output, .. } = *self;
        let (ulp, (least, greatest)) = (output.ulp(0.0), output.integers());
        let allowed = |(index, group): (usize, &[f64])| {
            let low = group.iter().copied().fold(f64::MAX, f64::min) / ulp;
            let high = group.iter().copied().fold(f64::MIN, f64::max) / ulp;
            let results = [
                ((high - tolerance).ceil() as i64).max(least),
                ((low + tolerance).floor() as i64).min(greatest),
            ];
            let before = self.truth[(index << ignored_bits).saturating_sub(1)];
            Allowed {
                results: Some(results),
                truth: low.midpoint(high),
                trend: trend(before, group[0]),
            }
        };
        let pins =
            self.demands.pins.iter().map(|&pin| self.pin(pin)).collect::<Result<Vec<_>>>()?;
        let mut list: Vec<_> =
            self.truth.par_chunks(1 << ignored_bits).enumerate().map(allowed).collect();
        if let Some(index) =
            list.iter().position(|input| input.results.is_some_and(|[low, high]| low > high))
        {
            bail!(
                "no {}-bit result is near enough to the function at x = {}; raise --output-bits",
                output.bits(),
                significant(input.argument((index as u32) << ignored_bits), 8)
            );
        }
        for ((position, result), (x, y)) in pins.into_iter().zip(&self.demands.pins) {
            let results = list[(position >> ignored_bits) as usize].results.as_mut();
            *results.filter(|[low, high]| (*low..=*high).contains(&result)).with_context(|| {
                format!("the pin {x}={y} is too far from the function for the target, or contradicts another")
            })? = [result; 2];
        }
        let (frame, monotonic) =
            (Frame { ports: Ports::Fixed { input, output }, range: None }, self.demands.monotonic);
        Ok(Goal {
            core: frame.core(),
            frame,
            ignored_bits,
            tolerance,
            monotonic,
            inputs: Inputs::Listed(list),
        })
    }

    /// A pin's position, and its result as an integer.
    fn pin(&self, (x, y): (f64, f64)) -> Result<(u32, i64)> {
        let Self { input, output, .. } = *self;
        ensure!(
            (input.from..input.to).contains(&x),
            "the pin at x = {x} is outside the interval, whose upper end is no input"
        );
        let (length, inputs) = (input.to - input.from, 1_u32 << input.input_bits);
        let position =
            (((x - input.from) / length * f64::from(inputs)).round() as u32).min(inputs - 1);
        let nearest = input.argument(position);
        ensure!(
            (nearest - x).abs() <= 1e-12 * length,
            "the pin at x = {x} is no input; the nearest is {nearest}"
        );
        output.check_pinned(y)?;
        Ok((position, (y / output.ulp(0.0)) as i64))
    }
}

impl Task for FixedTask<'_> {
    fn goals(&self, good_bits: f64, _: bool) -> Result<Vec<Goal>> {
        let limit = libm::exp2(-good_bits);
        let steepest =
            self.truth.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f64::max);
        let ignorable =
            (libm::log2(limit * IGNORED_SHARE / steepest) as u32).min(self.input.input_bits - 2);
        let tolerance = limit / self.output.ulp(0.0) * MARGIN;
        // Inputs that share a position may leave each other no result.
        Ok(vec![self.goal(tolerance, ignorable).or_else(|_| self.goal(tolerance, 0))?])
    }

    fn proved(&self, circuit: Circuit, good_bits: f64) -> Result<Option<Proved>> {
        let (netlist, argument) = (circuit.netlist(), |position| self.input.argument(position));
        let inputs = score::Inputs {
            count: self.truth.len() as u32,
            group: GROUP,
            flipped: self.input.word(0),
            argument: &argument,
        };
        let score = inputs.score(&netlist, self.output, |positions, _| {
            Ok(self.truth[positions.start as usize..positions.end as usize].into())
        })?;
        let score = Score { rom_bits: netlist.table.bits(), ..score };
        Ok((score.good_bits >= good_bits)
            .then_some(Proved { circuit, score: Scored::Fixed(score) }))
    }

    fn other_accuracies(&self, good_bits: f64) -> [(f64, bool); 3] {
        [-2.0, -1.0, 1.0].map(|more| (good_bits + more, more > 0.0))
    }

    fn counts_ulps(&self) -> bool {
        false
    }
}
