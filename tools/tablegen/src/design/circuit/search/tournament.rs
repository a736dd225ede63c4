//! Sharing a search's effort. Every reduction and degree gets a start, the better ones a descent,
//! the best a longer walk, and their best datapaths get exact rows.

use rayon::prelude::*;

use super::anneal::anneal;
use super::bounds::Bounds;
use super::goal::Goal;
use super::rows::{Check, Fitter};
use super::walk::{Trial, Walk, cut_down};
use crate::design::circuit::wiring::{LATENCY, wire};
use crate::design::circuit::{Reduction, Row};

/// Budgets of work are counted in sums, of which a core does some tens of millions in a second.
pub(super) struct Effort {
    /// For each start; a descent gets 8 times as much, and a longer walk 16.
    start_work: u64,
    descents: usize,
    wanders: usize,
    wander_steps: u32,
    /// How many datapaths of each of the best walks get exact rows and a short annealing.
    finalists: usize,
    /// How many rows are changed in the last annealing; a short one has a sixteenth of that.
    changes: usize,
}

impl Effort {
    pub const FULL: Self = Self {
        start_work: 4_000_000,
        descents: 12,
        wanders: 4,
        wander_steps: 1200,
        finalists: 4,
        changes: 800_000,
    };
    /// For a large goal, whose exact rows take seconds to find.
    pub const LARGE: Self = Self { wanders: 2, finalists: 1, ..Self::FULL };
    /// For the plot's other points.
    pub const BRIEF: Self = Self {
        start_work: 2_000_000,
        descents: 4,
        wanders: 1,
        wander_steps: 300,
        finalists: 1,
        changes: 100_000,
    };
}

pub(super) struct Finalist {
    pub trial: Trial,
    pub rows: Vec<Row>,
}

pub(super) struct Outcome {
    pub winner: Option<Finalist>,
    /// The smallest trial of each walk, smallest first.
    pub trials: Vec<Trial>,
}

pub(super) fn run(
    goal: &Goal,
    reductions: &[Reduction],
    degrees: &[u32],
    effort: &Effort,
) -> Outcome {
    // Bounds can be large, so they are made anew wherever they are needed.
    let bounds = |reduction: Reduction| Bounds::new(goal, reduction).expect("it held before");
    let start = |&reduction: &Reduction| {
        let starts = |bounds: Bounds| {
            degrees.iter().map(|&degree| Walk::start(&bounds, degree, effort.start_work)).collect()
        };
        Bounds::new(goal, reduction).map_or(Vec::new(), starts)
    };
    let mut walks: Vec<_> = reductions.par_iter().flat_map_iter(start).collect();
    walks.retain(|walk| walk.cells().is_some());

    // A start overrates the higher degrees, which have more widths to lose, so each has its share.
    walks.sort_by_key(Walk::cells);
    let mut places = [effort.descents.div_ceil(degrees.len()); 3];
    let least = walks.first().and_then(Walk::cells);
    let has_place = |walk: &&mut Walk| {
        let left = &mut places[walk.degree as usize];
        std::mem::replace(left, left.saturating_sub(1)) > 0
            && walk.cells() < least.map(|least| 2 * least + 1)
    };
    let chosen: Vec<_> = walks.iter_mut().filter(has_place).collect();
    chosen
        .into_par_iter()
        .for_each(|walk| walk.descend(&bounds(walk.reduction), 8 * effort.start_work));

    walks.sort_by_key(Walk::cells);
    let wanders = effort.wanders.min(walks.len());
    walks[..wanders].par_iter_mut().for_each(|walk| {
        walk.wander(&bounds(walk.reduction), effort.wander_steps, 16 * effort.start_work);
    });
    walks.sort_by_key(Walk::cells);

    let finals = |walk: &Walk| {
        let bounds = bounds(walk.reduction);
        let exact = walk
            .trials
            .iter()
            .take(4 * effort.finalists)
            .filter_map(|trial| exact_rows(&bounds, trial));
        exact
            .take(effort.finalists)
            .map(|finalist| annealed(&bounds, finalist, effort.changes / 16))
            .collect::<Vec<_>>()
    };
    let mut finalists: Vec<_> = walks[..wanders].par_iter().flat_map_iter(finals).collect();
    if finalists.is_empty() {
        finalists =
            walks[wanders..].iter().map(finals).find(|found| !found.is_empty()).unwrap_or_default();
    }
    finalists.sort_by_key(|finalist| finalist.trial.cells);
    finalists.truncate(effort.wanders.div_ceil(2));
    let polished = finalists
        .into_par_iter()
        .map(|best| annealed(&bounds(best.trial.reduction), best, effort.changes));
    let winner =
        polished.collect::<Vec<_>>().into_iter().min_by_key(|finalist| finalist.trial.cells);
    Outcome { winner, trials: walks.iter().map(|walk| walk.trials[0]).collect() }
}

fn exact_rows(bounds: &Bounds, trial: &Trial) -> Option<Finalist> {
    let mut rows = Fitter::new(bounds, trial.datapath, Check::Exact).rows()?;
    let datapath = cut_down(trial.datapath, &mut rows)?;
    Some(measured(bounds, Trial { datapath, ..*trial }, rows))
}

fn annealed(bounds: &Bounds, before: Finalist, changes: usize) -> Finalist {
    /// More than this many tries at each row find nothing new.
    const MAX_SWEEPS: usize = 20_000;
    let fitter = Fitter::new(bounds, before.trial.datapath, Check::Exact);
    let rows = anneal(&fitter, &before.rows, (changes / before.rows.len()).min(MAX_SWEEPS));
    let after = measured(bounds, before.trial, rows);
    if after.trial.cells < before.trial.cells { after } else { before }
}

fn measured(bounds: &Bounds, trial: Trial, rows: Vec<Row>) -> Finalist {
    let cells =
        wire(&bounds.goal.ports, &trial.reduction, &trial.datapath, &rows).area(LATENCY).cells;
    Finalist { trial: Trial { cells, ..trial }, rows }
}
