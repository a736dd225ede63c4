//! The search for the circuit of least area.
//!
//! A [`goal`] says which results each input allows. Each of the function's [`reductions`] turns that
//! into [`bounds`] on a table. A [`walk`] tries widths for the datapath, finds [`rows`] for each and
//! estimates the area. The [`tournament`] picks among the walks, and [`anneal`]s the winners' ROMs.

mod anneal;
mod bounds;
mod chart;
mod goal;
mod random;
mod reductions;
mod rows;
mod tournament;
mod walk;

use anyhow::{Context, Result, ensure};
use goal::{Goal, fixed_truth};
use mufu_pages::Chart;
use tournament::{Effort, Finalist};
use walk::Trial;

use super::float_truth::FloatTruth;
use super::reduction::MAX_VALUE_BITS;
use super::{Circuit, FixedInput, FloatType, MAX_ROWS, Ports, Reduction, Scored, Unit};
use crate::design::unit::validate_name;
use crate::design::{Demands, Output, Rounding};
use crate::expression::Expression;

/// What a designer asks for.
pub struct Wish {
    pub name: String,
    pub function: Expression,
    pub target: Target,
    /// By default, whichever of 0, 1 and 2 is smallest.
    pub degree: Option<u32>,
    pub demands: Demands,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// A largest absolute error of 2^-`bits`.
    Fixed {
        input: FixedInput,
        /// By default, so many that the last place is a quarter of that error or less.
        output_bits: Option<u32>,
        /// By default, whether the function is ever negative.
        signed: Option<bool>,
        bits: f64,
    },
    /// On each input an error under `ulps` or at most `floor`, or the nearest result.
    Float { r#type: FloatType, ulps: f64, floor: f64 },
}

pub struct Found {
    pub circuit: Circuit,
    pub score: Scored,
    /// Area against accuracy.
    pub chart: Chart,
}

/// The function on every input, and what else stays the same from one accuracy to another.
enum Truth {
    Fixed { input: FixedInput, output: Output, values: Vec<f64> },
    Float { r#type: FloatType, floor: f64, values: FloatTruth },
}

/// A search's best circuit, which has been scored on every input.
struct Checked {
    circuit: Circuit,
    score: Scored,
}

pub fn least_area(wish: &Wish) -> Result<Found> {
    validate_name(&wish.name)?;
    let (truth, accuracy) = Truth::of(wish)?;
    let degrees = wish.degree.map_or(vec![0, 1, 2], |degree| vec![degree]);
    let goal = truth.goal(accuracy, &wish.demands)?;
    let effort = if goal.is_large() { Effort::LARGE } else { Effort::FULL };
    let outcome = tournament::run(&goal, &reductions::candidates(&goal), &degrees, &effort);
    let winner = outcome.winner.with_context(|| {
        let demands = if wish.demands.monotonic { ", or drop --monotonic" } else { "" };
        let degree = wish.degree.map_or(String::new(), |degree| format!(" of degree {degree}"));
        format!(
            "no circuit{degree} with at most {MAX_ROWS} rows was found to reach the target; ask for less{demands}"
        )
    })?;
    let mut best = truth.checked(wish, goal.ports, winner, accuracy)?;
    drop(goal);

    let mut others = Vec::new();
    for (other, is_better) in truth.other_accuracies(accuracy) {
        // A pin, or the result's width, may rule an accuracy out.
        let Ok(goal) = truth.goal(other, &wish.demands) else { continue };
        let like_best = |other: &Reduction| other.is_like(&best.circuit.unit.reduction);
        let reductions: Vec<_> =
            reductions::candidates(&goal).into_iter().filter(like_best).collect();
        if let Some(winner) = tournament::run(&goal, &reductions, &degrees, &Effort::BRIEF).winner {
            let found = truth.checked(wish, goal.ports, winner, other)?;
            others.push((found.circuit.area().cells, found.score));
            if is_better && found.circuit.area().cells < best.circuit.area().cells {
                best = found;
            }
        }
    }
    let chart = chart::chart(&best.circuit, best.score, accuracy, &outcome.trials, &others);
    Ok(Found { circuit: best.circuit, score: best.score, chart })
}

/// An accuracy is a number of good bits, or of ulps.
impl Truth {
    fn of(wish: &Wish) -> Result<(Self, f64)> {
        match wish.target {
            Target::Fixed { input, output_bits, signed, bits } => {
                input.validate()?;
                let values = fixed_truth(&wish.function, &input)?;
                let extremes = (
                    values.iter().copied().fold(0.0, f64::min),
                    values.iter().copied().fold(0.0, f64::max),
                );
                let holding =
                    |bits: u32| Output::holding(extremes, bits, signed, Rounding::Nearest);
                let output = match output_bits {
                    Some(output_bits) => holding(output_bits)?,
                    None => holding(holding(2)?.bits_for(bits))?,
                };
                let finer_than_needed = (-bits - libm::log2(output.ulp(0.0))).floor().max(0.0);
                ensure!(
                    f64::from(output.bits()) - finer_than_needed <= f64::from(MAX_VALUE_BITS),
                    "a circuit works out at most {MAX_VALUE_BITS} bits of its result, and {bits} good bits need more"
                );
                Ok((Self::Fixed { input, output, values }, bits))
            }
            Target::Float { r#type, ulps, floor } => {
                ensure!(
                    (0.5..=1024.0).contains(&ulps),
                    "--target-ulps may be 0.5, which is correct rounding, to 1024"
                );
                ensure!(
                    floor >= 0.0 && floor.is_finite(),
                    "--floor is an absolute error: a finite number, 0 or more"
                );
                Ok((
                    Self::Float { r#type, floor, values: FloatTruth::new(&wish.function, r#type)? },
                    ulps,
                ))
            }
        }
    }

    fn goal(&self, accuracy: f64, demands: &Demands) -> Result<Goal> {
        match self {
            Self::Fixed { input, output, values } => {
                Goal::fixed(*input, *output, values, libm::exp2(-accuracy), demands)
            }
            Self::Float { r#type, floor, values } => {
                Goal::float(*r#type, values, accuracy, *floor, demands)
            }
        }
    }

    /// The plot's other targets, and whether each is the stricter.
    fn other_accuracies(&self, accuracy: f64) -> [(f64, bool); 3] {
        match self {
            Self::Fixed { .. } => [-2.0, -1.0, 1.0].map(|more| (accuracy + more, more > 0.0)),
            Self::Float { .. } => {
                [4.0, 2.0, 0.75].map(|times| ((accuracy * times).max(0.5), times < 1.0))
            }
        }
    }

    /// The winner's rows were checked on every key. Its score checks them again, on the netlist.
    fn checked(
        &self,
        wish: &Wish,
        ports: Ports,
        winner: Finalist,
        accuracy: f64,
    ) -> Result<Checked> {
        let (name, function) = (wish.name.clone(), wish.function.clone());
        let Trial { reduction, datapath, .. } = winner.trial;
        let circuit =
            Circuit::new(Unit { name, function, ports, reduction, datapath }, winner.rows)?;
        let (score, is_accurate) = match self {
            Self::Fixed { input, output, values } => {
                let score = circuit.fixed_score(input, *output, values);
                (Scored::Fixed(score), score.good_bits >= accuracy)
            }
            Self::Float { floor, values, .. } => {
                let score = circuit.float_score(values, accuracy, *floor);
                (Scored::Float(score), score.largest_error_ulps <= accuracy)
            }
        };
        ensure!(
            is_accurate && (!wish.demands.monotonic || score.monotonicity_breaks() == 0),
            "the search and the netlist disagree about a circuit, which is a fault in tablegen"
        );
        Ok(Checked { circuit, score })
    }
}
