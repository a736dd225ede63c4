//! Sharing a search's effort. Every entrant and degree gets a start, the better ones a descent,
//! the best a longer walk, and their best datapaths get exact rows.

use mufu_files::progress::progress_bar;
use rayon::prelude::*;

use super::anneal::anneal;
use super::bounds::Bounds;
use super::keys::Entrant;
use super::rows::{Check, Fitter};
use super::walk::{Trial, Walk, cut_down};
use crate::design::circuit::Row;

/// No degree wins that needs 2^this rows or more. Only a goal whose trials are dear is spared them.
const BITS_OF_A_TERM: i32 = 10;

/// Below this, trials are quick, and luck counts for most.
const SMALL_CELLS: u32 = 750;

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
    for_a_small_circuit: Option<&'static Self>,
}

impl Effort {
    pub const FULL: Self = Self {
        start_work: 4_000_000,
        descents: 12,
        wanders: 4,
        wander_steps: 1200,
        finalists: 4,
        changes: 800_000,
        for_a_small_circuit: Some(&Self {
            start_work: 4_000_000,
            descents: 12,
            wanders: 6,
            wander_steps: 2400,
            finalists: 8,
            changes: 1_600_000,
            for_a_small_circuit: None,
        }),
    };
    /// For a large goal, whose exact rows take seconds to find.
    pub const LARGE: Self =
        Self { wanders: 2, finalists: 1, for_a_small_circuit: None, ..Self::FULL };
    /// For a table of all the binades of an f32, which has several times the rows.
    pub const HUGE: Self =
        Self { start_work: 2_000_000, descents: 6, changes: 200_000, ..Self::LARGE };
    /// For the plot's other points.
    pub const BRIEF: Self = Self {
        start_work: 2_000_000,
        descents: 4,
        wanders: 1,
        wander_steps: 300,
        finalists: 1,
        changes: 100_000,
        for_a_small_circuit: None,
    };
    /// For those of a large goal, which get no exact rows.
    pub const ESTIMATE: Self = Self { descents: 1, wanders: 0, finalists: 0, ..Self::BRIEF };
}

pub(super) struct Finalist<'a> {
    pub trial: Trial<'a>,
    pub rows: Vec<Row>,
}

pub(super) struct Outcome<'a> {
    pub winner: Option<Finalist<'a>>,
    /// The least estimate for each degree.
    pub by_degree: [Option<u32>; 3],
}

pub(super) fn run<'a>(entrants: &[Entrant<'a>], degrees: &[u32], effort: &Effort) -> Outcome<'a> {
    let bar = entrants
        .iter()
        .any(|entrant| entrant.goal.is_large())
        .then(|| progress_bar("searching", 5));
    let end_a_round = || bar.iter().for_each(|bar| bar.inc(1));
    // Bounds can be large, so they are made anew wherever they are needed.
    let bounds = |entrant| Bounds::new(entrant).expect("it held before");
    let start = |entrant: &Entrant<'a>| {
        let starts = |bounds: Bounds<'a>| {
            let is_in_reach = |&&degree: &&u32| {
                !entrant.goal.is_computed()
                    || Some(&degree) == degrees.last()
                    || entrant.goal.good_bits() <= BITS_OF_A_TERM * (degree as i32 + 1)
            };
            degrees
                .iter()
                .filter(is_in_reach)
                .map(|&degree| Walk::start(&bounds, degree, effort.start_work))
                .collect()
        };
        Bounds::new(*entrant).map_or(Vec::new(), starts)
    };
    let mut walks: Vec<_> = entrants.par_iter().flat_map_iter(start).collect();
    walks.retain(|walk| walk.cells().is_some());
    end_a_round();

    // A start overrates the higher degrees, which have more widths to lose, so each has its share.
    walks.sort_by_key(Walk::cells);
    let mut seats = [effort.descents.div_ceil(degrees.len()); 3];
    let least = walks.first().and_then(Walk::cells);
    let has_seat = |walk: &&mut Walk| {
        let left = &mut seats[walk.degree as usize];
        std::mem::replace(left, left.saturating_sub(1)) > 0
            && walk.cells() < least.map(|least| 2 * least + 1)
    };
    let chosen: Vec<_> = walks.iter_mut().filter(has_seat).collect();
    chosen
        .into_par_iter()
        .for_each(|walk| walk.descend(&bounds(walk.entrant), 8 * effort.start_work));

    walks.sort_by_key(Walk::cells);
    end_a_round();
    let is_small = walks.first().and_then(Walk::cells).is_some_and(|cells| cells < SMALL_CELLS);
    let effort = if is_small { effort.for_a_small_circuit } else { None }.unwrap_or(effort);
    let wanders = effort.wanders.min(walks.len());
    walks[..wanders].par_iter_mut().for_each(|walk| {
        walk.wander(&bounds(walk.entrant), effort.wander_steps, 16 * effort.start_work);
    });
    walks.sort_by_key(Walk::cells);
    end_a_round();

    let finals = |walk: &Walk<'a>| {
        let bounds = bounds(walk.entrant);
        let exact = walk
            .trials
            .iter()
            .take(4 * effort.finalists)
            .filter_map(|trial| exact_rows(&bounds, trial));
        exact
            .take(effort.finalists)
            .map(|finalist| match walk.entrant.goal.is_computed() {
                // Finding its rows' choices takes too long to be done twice.
                true => finalist,
                false => annealed(&bounds, finalist, effort.changes / 16),
            })
            .collect::<Vec<_>>()
    };
    let mut finalists: Vec<_> = walks[..wanders].par_iter().flat_map_iter(finals).collect();
    if finalists.is_empty() && effort.finalists > 0 {
        finalists =
            walks[wanders..].iter().map(finals).find(|found| !found.is_empty()).unwrap_or_default();
    }
    end_a_round();
    finalists.sort_by_key(|finalist| finalist.trial.cells);
    finalists.truncate(effort.wanders.div_ceil(2));
    let polished = finalists
        .into_par_iter()
        .map(|best| annealed(&bounds(best.trial.entrant), best, effort.changes));
    let winner =
        polished.collect::<Vec<_>>().into_iter().min_by_key(|finalist| finalist.trial.cells);
    let least = |degree: u32| walks.iter().find(|walk| walk.degree == degree)?.cells();
    Outcome { winner, by_degree: [0, 1, 2].map(least) }
}

fn exact_rows<'a>(bounds: &Bounds, trial: &Trial<'a>) -> Option<Finalist<'a>> {
    let mut rows = Fitter::new(bounds, trial.datapath, Check::Exact).rows()?;
    let datapath = cut_down(trial.datapath, &mut rows)?;
    Some(Finalist { trial: Trial::of(trial.entrant, datapath, &rows), rows })
}

fn annealed<'a>(bounds: &Bounds, before: Finalist<'a>, changes: usize) -> Finalist<'a> {
    /// More than this many tries at each row find nothing new.
    const MAX_SWEEPS: usize = 20_000;
    let fitter = Fitter::new(bounds, before.trial.datapath, Check::Exact);
    let rows = anneal(&fitter, &before.rows, (changes / before.rows.len()).min(MAX_SWEEPS));
    let after =
        Finalist { trial: Trial::of(before.trial.entrant, before.trial.datapath, &rows), rows };
    if after.trial.cells < before.trial.cells { after } else { before }
}
