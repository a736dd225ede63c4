//! Every recipe's error, in one sweep that computes each true value once.

use std::f64::consts::PI;

use anyhow::Result;
use mufu::Meaning;
use mufu_analysis::Progress;
use mufu_analysis::accuracy::{Domain, Interval};
use mufu_card::sincos::Kernels;
use mufu_formula::true_value;
use mufu_numbers::{Float, Type};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::on_cpu::{CpuVersion, Run};
use super::plan::Study;
use super::recipes::{PHASE_STEP, Phases, Recipe};
use super::replayed::Replayed;

/// The widest range that may be asked about. The recipes' reductions fail not far beyond it.
pub const MAX_RANGE: f64 = 1e6;
pub(super) const LARGE: f64 = 1e4;
pub(super) const NEAR_ZERO: f64 = 0.125;

/// A recipe's largest errors, over its sine and its cosine. They are absolute unless named.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Errors {
    /// For |x| ≤ π.
    pub half_turn: f64,
    /// For |x| ≤ 10^4.
    pub large: f64,
    /// For |x| ≤ 1/8.
    pub near_zero: f64,
    /// The sine's largest relative error there.
    pub near_zero_relative: f64,
    /// For the range that was asked about.
    pub in_range: f64,
    /// The results on which the CPU version and the card differ; `None` unless both ran.
    #[serde(rename = "twin_differences")]
    pub card_differences: Option<u64>,
    /// The least |x| of each binade from 2^-30 up, with its absolute and its sine's relative error.
    #[serde(skip)]
    pub by_binade: Vec<(f64, [f64; 2])>,
}

/// One recipe on one piece.
#[derive(Clone, Copy, Default)]
struct Tally {
    absolute: f64,
    relative: f64,
    differences: u64,
}

fn within(limit: f64) -> Interval {
    Interval::nearest(Type::F32, -limit, limit)
}

pub(super) fn domain(range: f64) -> Domain {
    Domain::new(vec![within(range.max(LARGE))], 1)
}

/// What a recipe can run on, besides any CPU version.
#[derive(Clone, Copy)]
pub(super) enum Runner<'a> {
    Card(&'a Kernels<'a>),
    Replay(&'a Replayed),
    Nothing,
}

/// `None` for a recipe that has nothing to run on.
pub(super) fn measure(
    study: &Study,
    recipes: &[Recipe],
    runners: &[Runner],
    progress: Progress,
) -> Result<Vec<Option<Errors>>> {
    let (domain, range) = (domain(study.question.range), study.question.range);
    let cuts: Vec<_> =
        [PI, LARGE, NEAR_ZERO, range].into_iter().flat_map(|limit| within(limit).cuts()).collect();
    let one_piece = |inputs: std::ops::Range<u64>| {
        let span = domain.span(&inputs);
        let ranks = (span.first..=span.last).step_by(study.stride as usize);
        let piece =
            Piece::new(ranks.map(|rank| f32::from_bits(Float::F32.at_rank(rank) as u32)).collect());
        let tallies =
            recipes.iter().zip(runners).map(|(recipe, runner)| piece.tally(study, recipe, *runner));
        let tallies = tallies.collect::<Result<Vec<_>>>()?;
        progress(span.count());
        Ok((span, tallies))
    };
    let pieces: Vec<_> = domain
        .pieces(&cuts)
        .into_par_iter()
        .with_max_len(8)
        .map(one_piece)
        .collect::<Result<_>>()?;

    let errors = |index: usize| {
        let largest = |keep: &dyn Fn(Interval) -> bool| {
            let tallies =
                pieces.iter().filter(|(span, _)| keep(*span)).map(|(_, tallies)| tallies[index]);
            tallies
                .fold([0.0_f64; 2], |[a, r], tally| [a.max(tally.absolute), r.max(tally.relative)])
        };
        let up_to = |limit: f64| largest(&|span| within(limit).contains(span));
        let binade = |exponent: i32| {
            let size = 2_f64.powi(exponent);
            (size, largest(&|span| (size..2.0 * size).contains(&span.ends()[0].abs())))
        };
        let compared = recipes[index].on_cpu.is_some() && matches!(runners[index], Runner::Card(_));
        Errors {
            half_turn: up_to(PI)[0],
            large: up_to(LARGE)[0],
            near_zero: up_to(NEAR_ZERO)[0],
            near_zero_relative: up_to(NEAR_ZERO)[1],
            in_range: up_to(range)[0],
            card_differences: compared
                .then(|| pieces.iter().map(|(_, tallies)| tallies[index].differences).sum()),
            by_binade: (-30..=range.max(LARGE).log2() as i32).map(binade).collect(),
        }
    };
    Ok((0..recipes.len())
        .map(|i| {
            (recipes[i].on_cpu.is_some() || !matches!(runners[i], Runner::Nothing))
                .then(|| errors(i))
        })
        .collect())
}

/// Phases, with their true sines and cosines.
struct Piece {
    x: Vec<f32>,
    radians: [Vec<f64>; 2],
    half_turns: [Vec<f64>; 2],
}

impl Piece {
    fn new(x: Vec<f32>) -> Self {
        let truths = |meaning, scale: f64| {
            x.iter().map(|&x| true_value(meaning, [scale * f64::from(x), 0.0, 0.0])).collect()
        };
        let radians = [truths(Meaning::Sin, 1.0), truths(Meaning::Cos, 1.0)];
        let half_turns = [truths(Meaning::SinTurns, 0.5), truths(Meaning::CosTurns, 0.5)];
        Self { x, radians, half_turns }
    }

    /// The sines and the cosines.
    fn run_on_cpu(
        &self,
        study: &Study,
        recipe: &Recipe,
        on_cpu: CpuVersion,
        lane: u32,
    ) -> [Vec<f32>; 2] {
        let [mut sin, mut cos] = [0, 1].map(|_| vec![0.0; self.x.len()]);
        let table = recipe.table.as_ref().map_or(&[][..], |table| &table.0);
        let simulator = study.simulator;
        on_cpu(&mut Run { simulator, table, lane, x: &self.x, sin: &mut sin, cos: &mut cos });
        [sin, cos]
    }

    fn tally(&self, study: &Study, recipe: &Recipe, runner: Runner) -> Result<Tally> {
        let mut tally = Tally::default();
        for &lane in recipe.lanes {
            let on_card = match runner {
                Runner::Card(kernels) => Some(kernels.evaluate(&self.x, lane)?),
                _ => None,
            };
            let results = match (recipe.on_cpu, &on_card, runner) {
                (Some(on_cpu), ..) => self.run_on_cpu(study, recipe, on_cpu, lane),
                (_, Some(bits), _) => {
                    [0, 1].map(|i| bits[i].iter().copied().map(f32::from_bits).collect())
                }
                (.., Runner::Replay(replayed)) => replayed.evaluate(study.simulator, &self.x)?,
                _ => break,
            };
            for (ours, theirs) in results.iter().zip(on_card.iter().flatten()) {
                tally.differences +=
                    ours.iter().zip(theirs).filter(|(a, b)| a.to_bits() != **b).count() as u64;
            }
            let ahead = if recipe.phases == Phases::EvenlySpaced {
                f64::from(lane) * PHASE_STEP
            } else {
                0.0
            };
            let truths =
                if recipe.phases == Phases::HalfTurns { &self.half_turns } else { &self.radians };
            let [absolute, relative] = study.simulator.backend.vectorize(
                #[inline(always)]
                || largest_errors(&results, truths, ahead),
            );
            tally = Tally {
                absolute: tally.absolute.max(absolute),
                relative: tally.relative.max(relative),
                ..tally
            };
        }
        Ok(tally)
    }
}

/// The largest absolute error of either result, and relative error of the sine, for angles that are
/// `ahead` of those of the `truths`. A NaN result is an infinite error.
#[inline(always)]
fn largest_errors(
    [sines, cosines]: &[Vec<f32>; 2],
    truths: &[Vec<f64>; 2],
    ahead: f64,
) -> [f64; 2] {
    let [sin_ahead, cos_ahead] =
        [Meaning::Sin, Meaning::Cos].map(|meaning| true_value(meaning, [ahead, 0.0, 0.0]));
    // The bits of a size order as the size does, with NaN on top, and their maximum vectorises.
    let size = |error: f64| error.abs().to_bits() as i64;
    let (mut absolute, mut relative) = (0, 0);
    for (((&sin, &cos), &s), &c) in sines.iter().zip(cosines).zip(&truths[0]).zip(&truths[1]) {
        let (s, c) = (s * cos_ahead + c * sin_ahead, c * cos_ahead - s * sin_ahead);
        let error = f64::from(sin) - s;
        absolute = absolute.max(size(error).max(size(f64::from(cos) - c)));
        relative = relative.max(size(error / s.abs().max(f32::MIN_POSITIVE.into())));
    }
    [absolute, relative].map(|bits| f64::from_bits(bits.min(size(f64::INFINITY)) as u64))
}
