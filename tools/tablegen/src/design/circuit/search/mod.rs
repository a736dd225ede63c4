//! The search for the circuit of least area.
//!
//! A [`goal`] says which results each of the interpolator's inputs allows; a float unit has one for each way to
//! reduce its range, and one for no reduction. Each of a goal's [`foldings`] turns that
//! into [`bounds`] on a table. A [`walk`] tries widths for the datapath, finds [`rows`] for each and
//! estimates the area. The [`tournament`] picks among the walks, and [`anneal`]s the winners' ROMs.
//!
//! The search counts work, not time, so it gives the same file on any number of threads. It is not
//! exhaustive, and a pin can by luck give a smaller circuit.

mod anneal;
mod bounds;
mod chart;
mod fixed;
mod float;
mod foldings;
mod goal;
mod keys;
mod random;
mod rows;
mod tournament;
mod walk;

use anyhow::{Result, bail, ensure};
use chart::Point;
use fixed::FixedTask;
use float::FloatTask;
use goal::Goal;
use keys::Entrant;
use mufu_pages::Chart;
use serde::Serialize;
use tournament::{Effort, Finalist};

use super::{Circuit, FixedInput, FloatPorts, FloatScore, MAX_ROWS, Unit};
use crate::design::demands::validate_name;
use crate::design::{Demands, Design, Score};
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
    /// On each input the nearest result, or an error of at most `floor` or under any `ulps`.
    Float { ports: FloatPorts, ulps: Option<f64>, floor: f64 },
}

pub struct Found {
    pub circuit: Circuit,
    pub score: Scored,
    /// Area against accuracy.
    pub chart: Chart,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(untagged)]
pub enum Scored {
    Fixed(Score),
    Float(FloatScore),
}

/// A circuit, with its netlist's score on every input.
struct Proved {
    circuit: Circuit,
    score: Scored,
}

/// The function on every input, and what else stays the same from one accuracy to another.
trait Task {
    /// Any one of them will do. Unless it `may_reduce`, none has a range reduction.
    fn goals(&self, accuracy: f64, may_reduce: bool) -> Result<Vec<Goal>>;

    /// `None` unless the circuit has the accuracy on every input.
    fn proved(&self, circuit: Circuit, accuracy: f64) -> Result<Option<Proved>>;

    /// The plot's other targets, and whether each is the stricter.
    fn other_accuracies(&self, accuracy: f64) -> [(f64, bool); 3];

    /// An accuracy is a number of ulps, and not of good bits.
    fn counts_ulps(&self) -> bool;
}

struct Search<'a> {
    wish: &'a Wish,
    task: Box<dyn Task + 'a>,
    degrees: Vec<u32>,
}

pub fn least_area(wish: &Wish) -> Result<Found> {
    let Wish { name, function, demands, .. } = wish;
    validate_name(name)?;
    let (task, accuracy): (Box<dyn Task>, _) = match wish.target {
        Target::Fixed { input, output_bits, signed, bits } => {
            (Box::new(FixedTask::new(function, input, (output_bits, signed), bits, demands)?), bits)
        }
        Target::Float { ports, ulps, floor } => {
            let (task, accuracy) = FloatTask::new(function, ports, (ulps, floor), demands)?;
            (Box::new(task), accuracy)
        }
    };
    let search =
        Search { wish, task, degrees: wish.degree.map_or(vec![0, 1, 2], |degree| vec![degree]) };
    let (mut best, by_degree) = search.in_full(accuracy)?;

    let mut others = Vec::new();
    for (other, is_stricter) in search.task.other_accuracies(accuracy) {
        let Some((point, proved)) = search.briefly(other, &best.circuit)? else { continue };
        others.push(point);
        if is_stricter && point.0 < search.point(&best, accuracy).0 {
            best = proved.unwrap_or(best);
        }
    }
    let (chosen, Proved { circuit, score }) = (search.point(&best, accuracy), best);
    let chart =
        chart::chart(&circuit, chosen, (accuracy, search.task.counts_ulps()), by_degree, &others);
    Ok(Found { circuit, score, chart })
}

impl Search<'_> {
    /// The best circuit, and the least estimate for each degree.
    fn in_full(&self, accuracy: f64) -> Result<(Proved, [Option<u32>; 3])> {
        // A law that held on a few values may fail in the proof, or leave the table too little room.
        for may_reduce in [true, false] {
            let goals = self.task.goals(accuracy, may_reduce)?;
            ensure!(
                !goals.is_empty(),
                "{} swings too fast for a table of every binade, and no range reduction reaches the target for it",
                self.wish.function
            );
            let effort = match goals.iter().max_by_key(|goal| goal.positions()) {
                Some(goal) if goal.core.floats.is_some() && goal.is_large() => Effort::HUGE,
                Some(goal) if goal.is_large() => Effort::LARGE,
                _ => Effort::FULL,
            };
            let outcome = tournament::run(&entrants(&goals), &self.degrees, &effort);
            let is_reduced = |goal: &Goal| goal.frame.range.is_some();
            if let Some(winner) = outcome.winner {
                let was_reduced = is_reduced(winner.trial.entrant.goal);
                match self.proved(winner, accuracy)? {
                    Some(found) => return Ok((found, outcome.by_degree)),
                    None if was_reduced => continue,
                    None => bail!(
                        "the smallest circuit found fails its proof on every input; ask for a little less"
                    ),
                }
            }
            if !goals.iter().all(is_reduced) {
                break;
            }
        }
        let demands = if self.wish.demands.monotonic { ", or drop --monotonic" } else { "" };
        let degree =
            self.wish.degree.map_or(String::new(), |degree| format!(" of degree {degree}"));
        let hint = match self.wish.target {
            Target::Float { ulps: None, .. } => {
                "; where the type is coarser than the error, add --target-ulps 1"
            }
            _ => "",
        };
        bail!(
            "no circuit{degree} with at most {MAX_ROWS} rows was found to reach the target; ask for less{demands}{hint}"
        )
    }

    /// A point of the plot, for a circuit like another. It comes with the circuit, unless its proof would take long.
    fn briefly(&self, accuracy: f64, like: &Circuit) -> Result<Option<(Point, Option<Proved>)>> {
        // With all the binades of an f32, one point would take as long as the design.
        if like.unit.frame.ports.input_bits() == 32 && like.unit.frame.range.is_none() {
            return Ok(None);
        }
        // A pin, or the result's width, may rule an accuracy out.
        let Ok(goals) = self.task.goals(accuracy, like.unit.frame.range.is_some()) else {
            return Ok(None);
        };
        let mut entrants = entrants(&goals);
        entrants.retain(|entrant| {
            entrant.goal.frame.is_like(&like.unit.frame)
                && entrant.folding.is_like(&like.unit.folding)
        });
        if like.unit.frame.ports.input_bits() == 32 || goals.iter().any(Goal::is_computed) {
            let estimate = tournament::run(&entrants, &[like.degree()], &Effort::ESTIMATE)
                .by_degree[like.degree() as usize];
            return Ok(estimate.map(|cells| ((cells, accuracy), None)));
        }
        let Some(winner) = tournament::run(&entrants, &self.degrees, &Effort::BRIEF).winner else {
            return Ok(None);
        };
        Ok(self
            .proved(winner, accuracy)?
            .map(|proved| (self.point(&proved, accuracy), Some(proved))))
    }

    /// The winner's rows were checked on every key. Its proof checks them again, on the netlist.
    fn proved(&self, Finalist { trial, rows }: Finalist, accuracy: f64) -> Result<Option<Proved>> {
        let (name, function) = (self.wish.name.clone(), self.wish.function.clone());
        let Entrant { goal, folding } = trial.entrant;
        let unit =
            Unit { name, function, frame: goal.frame.clone(), folding, datapath: trial.datapath };
        let breaks = |score: &Scored| match score {
            Scored::Fixed(score) => score.monotonicity_breaks,
            Scored::Float(score) => score.monotonicity_breaks,
        };
        let proved = self.task.proved(Circuit::new(unit, rows)?, accuracy)?;
        Ok(proved.filter(|proved| !self.wish.demands.monotonic || breaks(&proved.score) == 0))
    }

    fn point(&self, Proved { circuit, score }: &Proved, target: f64) -> Point {
        let accuracy = match score {
            Scored::Fixed(score) => score.good_bits,
            Scored::Float(score) if self.task.counts_ulps() => score.largest_error_ulps,
            Scored::Float(_) => target,
        };
        (circuit.netlist().area().cells, accuracy)
    }
}

fn entrants(goals: &[Goal]) -> Vec<Entrant<'_>> {
    let of_goal =
        |goal| foldings::candidates(goal).into_iter().map(move |folding| Entrant { goal, folding });
    goals.iter().flat_map(of_goal).collect()
}
