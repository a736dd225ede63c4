//! What a search must reach, as the range of results that each input allows. Accuracy, pins and
//! special values all come down to that.

use anyhow::{Context, Result, ensure};
use mufu_numbers::significant;
use rayon::prelude::*;

use crate::design::circuit::float_truth::FloatTruth;
use crate::design::circuit::{FixedInput, FloatType, Ports};
use crate::design::unit::finite_value;
use crate::design::{Demands, Output};
use crate::expression::Expression;

/// The share of the allowed error that is used. The rest covers the true value's own rounding.
const MARGIN: f64 = 1.0 - 1e-9;
/// The input's low bits are ignored while the function moves by at most this share of the allowed
/// error across them.
const IGNORED_SHARE: f64 = 1.0 / 16.0;

pub(super) struct Goal {
    pub ports: Ports,
    pub ignored_bits: u32,
    /// The allowed error, in units of the result's last place.
    pub tolerance: f64,
    pub monotonic: bool,
    /// By position, without the ignored bits.
    pub inputs: Vec<Allowed>,
}

#[derive(Clone, Copy)]
pub(super) struct Allowed {
    /// The least and the greatest result, as integers or as a float's bits; `None` for a NaN input.
    pub results: Option<[i64; 2]>,
    /// The true value in the same units; for a float, the bits of the nearest result.
    pub truth: f64,
    /// The sign of the function's step from the position before.
    pub trend: i8,
}

fn trend(before: f64, after: f64) -> i8 {
    before.partial_cmp(&after).map_or(0, |order| -(order as i8))
}

/// The function at each position of a fixed-point input.
pub(super) fn fixed_truth(function: &Expression, input: &FixedInput) -> Result<Vec<f64>> {
    let positions = (0..1 << input.input_bits).into_par_iter();
    let values: Vec<_> = positions.map(|position| function.at(input.argument(position))).collect();
    if let Some(position) = values.iter().position(|value| !value.is_finite()) {
        finite_value(function, input.argument(position as u32))?;
    }
    Ok(values)
}

impl Goal {
    /// A largest absolute error of `limit`.
    pub fn fixed(
        input: FixedInput,
        output: Output,
        truth: &[f64],
        limit: f64,
        demands: &Demands,
    ) -> Result<Self> {
        let (ulp, (least, greatest)) = (output.ulp(0.0), output.integers());
        let steepest = truth.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f64::max);
        let ignorable = libm::log2(limit * IGNORED_SHARE / steepest) as u32;
        let pins = demands
            .pins
            .iter()
            .map(|&pin| fixed_pin(&input, output, pin))
            .collect::<Result<Vec<_>>>()?;
        let tolerance = limit / ulp * MARGIN;

        let attempt = |ignored_bits: u32| -> Result<Self> {
            let allowed = |(index, group): (usize, &[f64])| {
                let low = group.iter().copied().fold(f64::MAX, f64::min) / ulp;
                let high = group.iter().copied().fold(f64::MIN, f64::max) / ulp;
                let results = [
                    ((high - tolerance).ceil() as i64).max(least),
                    ((low + tolerance).floor() as i64).min(greatest),
                ];
                let before = truth[(index << ignored_bits).saturating_sub(1)];
                Allowed {
                    results: Some(results),
                    truth: low.midpoint(high),
                    trend: trend(before, group[0]),
                }
            };
            let inputs: Vec<_> =
                truth.par_chunks(1 << ignored_bits).enumerate().map(allowed).collect();
            if let Some(index) =
                inputs.iter().position(|input| input.results.is_some_and(|[low, high]| low > high))
            {
                anyhow::bail!(
                    "no {}-bit result is near enough to the function at x = {}; raise --output-bits",
                    output.bits(),
                    significant(input.argument((index as u32) << ignored_bits), 8)
                );
            }
            let ports = Ports::Fixed { input, output };
            let mut goal =
                Self { ports, ignored_bits, tolerance, monotonic: demands.monotonic, inputs };
            for (&(position, result), &(x, y)) in pins.iter().zip(&demands.pins) {
                goal.pin(position >> ignored_bits, result, (x, y))?;
            }
            Ok(goal)
        };
        // Inputs that share a position may leave each other no result.
        attempt(ignorable.min(input.input_bits - 2)).or_else(|_| attempt(0))
    }

    /// An error under `ulps` or at most `floor`, or the nearest result.
    pub fn float(
        r#type: FloatType,
        truth: &FloatTruth,
        ulps: f64,
        floor: f64,
        demands: &Demands,
    ) -> Result<Self> {
        let format = truth.format;
        let allowed = |input: u32| {
            let rounded = truth.rounded(input);
            let passes = |result: u32| {
                let (error, in_ulps) = truth.error(input, result);
                in_ulps < ulps * MARGIN || (floor > 0.0 && error <= floor * MARGIN)
            };
            let zero = rounded & FloatType::SIGN;
            let results = match truth.is_special(input) {
                true => [rounded; 2],
                false => [zero, zero + format.infinity() as u32 - 1]
                    .map(|end| farthest(rounded, end, passes)),
            };
            Allowed {
                results: (!format.is_nan(input.into())).then_some(results.map(i64::from)),
                truth: rounded.into(),
                trend: trend(
                    truth.values[input.saturating_sub(1) as usize],
                    truth.values[input as usize],
                ),
            }
        };
        let inputs = (0..1 << FloatType::BITS).into_par_iter().map(allowed).collect();
        let ports = Ports::Float { r#type };
        let mut goal =
            Self { ports, ignored_bits: 0, tolerance: ulps, monotonic: demands.monotonic, inputs };
        for &(x, y) in &demands.pins {
            let bits = |value: f64| {
                let nearest = format.value(format.round(value));
                ensure!(
                    nearest == value,
                    "the pin's {value} is no {}; the nearest is {nearest}",
                    r#type.name()
                );
                Ok(format.round(value) as u32)
            };
            goal.pin(bits(x)?, bits(y)?.into(), (x, y))?;
        }
        Ok(goal)
    }

    /// Whether a pass over every position takes long enough for a search to make few of them.
    pub fn is_large(&self) -> bool {
        self.inputs.len() > 1 << 20
    }

    fn pin(&mut self, position: u32, result: i64, (x, y): (f64, f64)) -> Result<()> {
        let results = self.inputs[position as usize].results.as_mut();
        *results.filter(|[low, high]| (*low..=*high).contains(&result)).with_context(|| {
            format!("the pin {x}={y} is too far from the function for the target, or contradicts another")
        })? = [result; 2];
        Ok(())
    }
}

/// The last number that passes on the way from `start`, which counts as passing, to `end`.
fn farthest(start: u32, end: u32, passes: impl Fn(u32) -> bool) -> u32 {
    let toward = |steps: u32| if end > start { start + steps } else { start - steps };
    let (mut near, mut far) = (0, start.abs_diff(end) + 1);
    while near + 1 < far {
        // Most ranges are a step or two wide.
        let probe = near.midpoint(far).min(2 * near + 1);
        *(if passes(toward(probe)) { &mut near } else { &mut far }) = probe;
    }
    toward(near)
}

/// A pin's position, and its result as an integer.
fn fixed_pin(input: &FixedInput, output: Output, (x, y): (f64, f64)) -> Result<(u32, i64)> {
    ensure!(
        (input.from..input.to).contains(&x),
        "the pin at x = {x} is outside the interval, whose upper end is no input"
    );
    let (length, inputs) = (input.to - input.from, 1_u32 << input.input_bits);
    let position = (((x - input.from) / length * f64::from(inputs)).round() as u32).min(inputs - 1);
    let nearest = input.argument(position);
    ensure!(
        (nearest - x).abs() <= 1e-12 * length,
        "the pin at x = {x} is no input; the nearest is {nearest}"
    );
    output.check_pinned(y)?;
    Ok((position, (y / output.ulp(0.0)) as i64))
}
