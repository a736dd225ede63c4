//! A float unit as a task for the search. An accuracy is a number of ulps or, if none was asked for, of good bits.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::goal::{Allowed, Goal};
use super::{Proved, Scored, Task};
use crate::design::circuit::float::{Curve, FloatTruth};
use crate::design::circuit::range::{Plan, Planner};
use crate::design::circuit::{Circuit, FloatPorts, Frame, Ports, Tolerance};
use crate::design::{Demands, Design};
use crate::expression::Expression;

/// The true values of so many neighbouring f32s are fitted together.
const SPAN_BITS: u32 = 16;

type ValueAt = Box<dyn Fn(u32) -> f64 + Send + Sync>;

pub(super) struct FloatTask<'a> {
    truth: Arc<FloatTruth>,
    demands: &'a Demands,
    /// `None` if the accuracy sets it.
    floor: Option<f64>,
}

impl<'a> FloatTask<'a> {
    /// The task, and the accuracy that is asked for.
    pub fn new(
        function: &Expression,
        ports: FloatPorts,
        (ulps, floor): (Option<f64>, f64),
        demands: &'a Demands,
    ) -> Result<(Self, f64)> {
        ensure!(
            ulps.is_none_or(|ulps| (0.5..=1024.0).contains(&ulps)),
            "--target-ulps may be 0.5, which is correct rounding, to 1024"
        );
        ensure!(
            floor >= 0.0 && floor.is_finite(),
            "--floor is an absolute error: a finite number, 0 or more"
        );
        let ulps = ulps.or((floor == 0.0).then_some(0.5));
        let truth = Arc::new(FloatTruth::new(function, ports)?);
        Ok((
            Self { truth, demands, floor: ulps.map(|_| floor) },
            ulps.unwrap_or(-libm::log2(floor)),
        ))
    }

    fn tolerance(&self, accuracy: f64) -> Tolerance {
        match self.floor {
            Some(floor) => Tolerance { ulps: accuracy, floor },
            // The logarithm's rounding must not widen it.
            None => Tolerance { ulps: 0.5, floor: libm::exp2(-accuracy) * (1.0 - 1e-12) },
        }
    }

    fn frame(&self) -> Frame {
        Frame { ports: Ports::Float(self.truth.ports), range: None }
    }

    fn reduced_goal(&self, Plan { range, band }: Plan) -> Goal {
        let (frame, tolerance) = (Frame { range: Some(range), ..self.frame() }, band.tolerance());
        Goal::new(frame, tolerance, self.demands.monotonic, move |position| {
            let (results, truth) = band.at(position).unzip();
            let truth = truth.unwrap_or(f64::NAN);
            (Allowed { results, truth, trend: 0 }, truth)
        })
    }

    /// The table takes the input's bits, and gives the result's. `None` if the function is too rough for that.
    fn direct_goal(&self, tolerance: Tolerance) -> Result<Option<Goal>> {
        let (truth, frame) = (self.truth.clone(), self.frame());
        let pins = truth.pins(&self.demands.pins, tolerance)?;
        let Some(value_at) = self.values(tolerance)? else { return Ok(None) };

        let (ulps, passes_nans) = (self.least_ulps(tolerance)?, frame.core().passes_nans());
        Ok(Some(Goal::new(frame, ulps, self.demands.monotonic, move |input| {
            let (x, value) = (truth.argument(input), value_at(input));
            let results = match pins.iter().find(|pin| pin.0 == input) {
                Some(&(_, result)) => [result; 2],
                // Where the table has the NaNs, they keep their sign.
                None if x.is_nan() && truth.ports.output_type.is_none() => {
                    [truth.rounded(x) | input; 2]
                }
                None => truth.allowed(x, value, tolerance),
            };
            let results = (!(passes_nans && x.is_nan())).then_some(results.map(i64::from));
            (Allowed { results, truth: truth.rounded(value).into(), trend: 0 }, value)
        })))
    }

    /// A quick way to each input's true value.
    fn values(&self, tolerance: Tolerance) -> Result<Option<ValueAt>> {
        let (truth, input) = (self.truth.clone(), self.truth.ports.input());
        if truth.is_listed() {
            return Ok(Some(Box::new(move |input| truth.at(input).unwrap_or(f64::NAN))));
        }
        let span = |index: u32| {
            let [first, second] = [0, 1].map(|i| truth.argument(index << SPAN_BITS | i));
            (
                first,
                if second == 0.0 {
                    f64::NAN
                } else {
                    first + libm::ldexp(second - first, SPAN_BITS as i32)
                },
            )
        };
        let spans = Vec::from_iter((0..1 << (input.bits() - SPAN_BITS)).map(span));
        let Some(curve) = Curve::new(&truth.function, &spans) else { return Ok(None) };
        let ends =
            [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY].map(|x| truth.at(input.round(x) as u32));
        let ends = ends.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(Some(Box::new(move |input| match truth.argument(input) {
            x if x.is_nan() => x,
            x if x == 0.0 || x.is_infinite() => {
                ends[2 * usize::from(x != 0.0) + usize::from(x.is_sign_negative())]
            }
            _ => {
                let share = f64::from(input % (1 << SPAN_BITS)) / f64::from(1 << SPAN_BITS);
                let (_, fitted) = curve.at((input >> SPAN_BITS) as usize, share);
                truth.settled(input, fitted, tolerance).unwrap_or(fitted)
            }
        })))
    }

    /// The allowed error in ulps, where the floor adds least to it.
    fn least_ulps(&self, tolerance: Tolerance) -> Result<f64> {
        let (input, output) = (self.truth.ports.input(), self.truth.ports.output());
        let mut greatest = 0.0_f64;
        for binade in 0..1 << (1 + input.exponent_bits) {
            let size = self.truth.at((2 * binade + 1) << (input.fraction_bits - 1))?.abs();
            greatest = greatest.max(if size.is_finite() { size } else { 0.0 });
        }
        Ok(tolerance
            .ulps
            .max(tolerance.floor / output.ulp(greatest.next_down()))
            .min(libm::ldexp(1.0, output.fraction_bits as i32)))
    }
}

impl Task for FloatTask<'_> {
    fn goals(&self, accuracy: f64, may_reduce: bool) -> Result<Vec<Goal>> {
        let tolerance = self.tolerance(accuracy);
        let plans = if may_reduce {
            Planner::plans(&self.truth, tolerance, self.demands)?
        } else {
            Vec::new()
        };
        let mut goals: Vec<_> = plans.into_iter().map(|plan| self.reduced_goal(plan)).collect();
        // For an f32, a table of all the binades takes minutes to search, so it is only the last resort.
        if goals.is_empty() || self.truth.is_listed() {
            goals.splice(..0, self.direct_goal(tolerance)?);
        }
        Ok(goals)
    }

    fn proved(&self, mut circuit: Circuit, accuracy: f64) -> Result<Option<Proved>> {
        let tolerance = self.tolerance(accuracy);
        if self.demands.pins.is_empty() && !self.demands.monotonic {
            circuit.prune(&self.truth, tolerance)?;
        }
        let score = self.truth.prove(&circuit.netlist(), tolerance)?;
        Ok(score.map(|score| Proved { circuit, score: Scored::Float(score) }))
    }

    fn other_accuracies(&self, accuracy: f64) -> [(f64, bool); 3] {
        match self.floor {
            Some(_) => [4.0, 2.0, 0.75].map(|times| ((accuracy * times).max(0.5), times < 1.0)),
            None => [-2.0, -1.0, 1.0].map(|more| (accuracy + more, more > 0.0)),
        }
    }

    fn counts_ulps(&self) -> bool {
        self.floor.is_some()
    }
}
