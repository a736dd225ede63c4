//! A walk through the datapath's widths, for one entrant and degree, toward the least area.

use std::collections::HashMap;

use super::bounds::Bounds;
use super::keys::Entrant;
use super::random::Random;
use super::rows::{Check, Fitter};
use crate::design::circuit::datapath::{MAX_COEFFICIENT_BITS, MAX_OPERAND_BITS, MAX_SQUARER_BITS};
use crate::design::circuit::wiring::wire;
use crate::design::circuit::{Datapath, Multiplier, Row, Squarer};

/// Working out an area takes about as long as this many sums, and this many more for each row.
const AREA_WORK: (u64, u64) = (6000, 100);
/// A wandering walk goes on from a datapath up to this much larger than the best.
const SLOPE: f64 = 1.02;

/// A width that can be turned alone. Positions count from the value's last, so that they stay put as
/// the guard bits change.
#[derive(Clone, Copy)]
enum Knob {
    Guard,
    C0Low,
    LeastSpan,
    GreatestSpan,
    Offset,
    C1Top,
    C1Low,
    Square,
    C2Top,
    C2Low,
    SquarerInput,
    SquarerGuard,
}
use Knob::*;

type Knobs = [i32; 12];

/// Knobs that are turned together, for each degree and those above it. A smaller coefficient needs
/// a shorter operand, and goes with narrower rows.
const MOVES: [&[&[Knob]]; 3] = [
    &[&[C0Low]],
    &[
        &[C1Top, Offset],
        &[Offset],
        &[C1Low],
        &[Guard],
        &[LeastSpan],
        &[GreatestSpan],
        &[C1Top],
        &[LeastSpan, GreatestSpan],
        &[C1Top, Offset, GreatestSpan],
        &[C1Top, Offset, LeastSpan],
        &[C1Top, Offset, LeastSpan, GreatestSpan],
        &[LeastSpan, LeastSpan],
        &[GreatestSpan, GreatestSpan],
        &[Guard, Offset],
    ],
    &[
        &[C2Top, Square, SquarerInput],
        &[Square, SquarerInput],
        &[C2Low],
        &[Square],
        &[SquarerInput],
        &[SquarerGuard],
        &[C2Top],
        &[C1Top, Offset, C2Top, Square, SquarerInput],
    ],
];

/// A datapath for which rows were found, on a sample of their offsets.
#[derive(Clone, Copy)]
pub(super) struct Trial<'a> {
    pub cells: u32,
    pub entrant: Entrant<'a>,
    pub datapath: Datapath,
}

impl<'a> Trial<'a> {
    pub fn of(entrant: Entrant<'a>, datapath: Datapath, rows: &[Row]) -> Self {
        let cells = wire(&entrant.goal.frame, &entrant.folding, &datapath, rows).area().cells;
        Self { cells, entrant, datapath }
    }
}

pub(super) struct Walk<'a> {
    pub entrant: Entrant<'a>,
    pub degree: u32,
    /// What became of each datapath. A trial has been cut down to the widths that its rows use.
    tried: HashMap<Datapath, Option<Trial<'a>>>,
    /// The trials in the order of their areas, then of their finding.
    pub trials: Vec<Trial<'a>>,
    random: Random,
    work: u64,
}

impl<'a> Walk<'a> {
    /// Starts from generous widths, for multipliers of falling size.
    pub fn start(bounds: &Bounds<'a>, degree: u32, budget: u64) -> Self {
        let Entrant { goal, folding } = bounds.entrant;
        let mut walk = Self {
            entrant: bounds.entrant,
            degree,
            tried: HashMap::new(),
            trials: vec![],
            random: Random::default(),
            work: 0,
        };
        // The position of the allowed error.
        let error = libm::log2(goal.tolerance).round() as i32 - folding.zero_bits as i32;
        let mut size = bounds.value_bits as i32 - error;
        if goal.is_computed() {
            // Its trials are dear, so it starts near the usual best: each degree takes an equal share of the bits.
            let share = goal.good_bits() / (degree as i32 + 1);
            size = size.min(goal.good_bits() - share + 3);
        }
        while size > 0 && (walk.work < budget || walk.trials.is_empty() && walk.work < 4 * budget) {
            let mut knobs = [0; 12];
            let curve = if goal.is_computed() { size / 2 + 1 } else { size * 2 / 3 };
            for (knob, value) in [
                (Guard, if degree == 0 { 0 } else { 3 - error.min(3) }),
                (C0Low, if degree == 0 { 0 } else { error - 2 }),
                (GreatestSpan, bounds.key_bits as i32),
                (Offset, size + 3),
                (C1Top, error + size),
                (C1Low, error - 2),
                (Square, curve + 2),
                (C2Top, error + curve),
                (C2Low, error - 2),
                (SquarerInput, curve + 3),
                (SquarerGuard, 1),
            ] {
                knobs[knob as usize] = value;
            }
            let trial = walk.visit(bounds, knobs);
            let is_past_best = |best: u32| trial.is_none_or(|trial| trial.cells > best + best / 4);
            if degree == 0 || walk.cells().is_some_and(is_past_best) {
                break;
            }
            let used =
                trial.map_or(size, |trial| knobs_of(&trial.datapath)[C1Top as usize] - error + 1);
            size = used.min(size) - 1;
        }
        walk
    }

    /// The least area so far.
    pub fn cells(&self) -> Option<u32> {
        self.trials.first().map(|trial| trial.cells)
    }

    fn moves(&self) -> Vec<&'static [Knob]> {
        MOVES[..=self.degree as usize].concat()
    }

    /// Takes every move that helps, until none does or the budget of work is spent.
    pub fn descend(&mut self, bounds: &Bounds, budget: u64) {
        let end = self.work + budget;
        while let Some(before) = self.cells() {
            for (knobs, by) in self.moves().into_iter().flat_map(|knobs| [(knobs, -1), (knobs, 1)])
            {
                if self.work < end {
                    self.visit(bounds, turned(knobs_of(&self.trials[0].datapath), knobs, by));
                }
            }
            if self.cells() == Some(before) {
                break;
            }
        }
    }

    /// Takes up to `steps` random steps of a few moves each, a little uphill too. One width often
    /// pays for another, which no single move shows.
    pub fn wander(&mut self, bounds: &Bounds, steps: u32, budget: u64) {
        let (moves, end) = (self.moves(), self.work + budget);
        let Some(mut here) = self.trials.first().copied() else { return };
        for _ in 0..steps {
            let mut knobs = knobs_of(&here.datapath);
            for _ in 0..=self.random.below(3) {
                knobs = turned(
                    knobs,
                    moves[self.random.below(moves.len())],
                    [-1, 1][self.random.below(2)],
                );
            }
            let trial = self.visit(bounds, knobs);
            let limit = f64::from(self.trials[0].cells) * SLOPE;
            here = trial.filter(|trial| f64::from(trial.cells) <= limit).unwrap_or(here);
            if self.work >= end {
                break;
            }
        }
        self.descend(bounds, budget / 4);
    }

    fn visit(&mut self, bounds: &Bounds, knobs: Knobs) -> Option<Trial<'a>> {
        let datapath = datapath_of(knobs, self.degree, bounds.key_bits);
        datapath.validate(bounds.key_bits, bounds.value_bits).ok()?;
        if let Some(&trial) = self.tried.get(&datapath) {
            return trial;
        }
        let fitter = Fitter::new(bounds, datapath, Check::Sampled);
        let trial = fitter.rows().and_then(|mut rows| {
            self.work += AREA_WORK.0 + AREA_WORK.1 * rows.len() as u64;
            let datapath = cut_down(datapath, &mut rows)?;
            Some(Trial::of(self.entrant, datapath, &rows))
        });
        self.work += fitter.work.get();
        self.tried.insert(datapath, trial);
        if let Some(trial) =
            trial.filter(|new| self.trials.iter().all(|old| old.datapath != new.datapath))
        {
            self.trials.insert(self.trials.partition_point(|old| old.cells <= trial.cells), trial);
        }
        trial
    }
}

fn turned(mut knobs: Knobs, together: &[Knob], by: i32) -> Knobs {
    together.iter().for_each(|&knob| knobs[knob as usize] += by);
    knobs
}

fn knobs_of(datapath: &Datapath) -> Knobs {
    let (mut knobs, guard) = ([0; 12], datapath.guard_bits as i32);
    let mut set = |knob: Knob, value: u32, less: i32| knobs[knob as usize] = value as i32 - less;
    set(Guard, datapath.guard_bits, 0);
    set(C0Low, datapath.c0_shift, guard);
    set(LeastSpan, datapath.least_span, 0);
    set(GreatestSpan, datapath.least_span + datapath.greatest_stretch, 0);
    let multipliers = [datapath.linear, datapath.quadratic.map(|(_, multiplier)| multiplier)];
    for (multiplier, [operand, top, low]) in
        multipliers.into_iter().flatten().zip([[Offset, C1Top, C1Low], [Square, C2Top, C2Low]])
    {
        set(operand, multiplier.operand_bits, 0);
        set(top, multiplier.shift + multiplier.coefficient_bits, guard);
        set(low, multiplier.shift, guard);
    }
    if let Some((squarer, _)) = datapath.quadratic {
        set(SquarerInput, squarer.input_bits, 0);
        set(SquarerGuard, squarer.guard_bits, 0);
    }
    knobs
}

/// The nearest datapath that has no width that could only be wasted.
fn datapath_of(knobs: Knobs, degree: u32, key_bits: u32) -> Datapath {
    let within =
        |value: i32, least: u32, greatest: u32| (value.max(0) as u32).min(greatest).max(least);
    let knob =
        |knob: Knob, least: u32, greatest: u32| within(knobs[knob as usize], least, greatest);
    let guard_bits = knob(Guard, 0, u32::MAX);
    let position =
        |knob: Knob| within(knobs[knob as usize] + guard_bits as i32, 0, MAX_COEFFICIENT_BITS);
    let multiplier = |operand: Knob, top: Knob, low: Knob, longest: u32| {
        let (shift, top) = (position(low), position(top).max(position(low) + 1));
        let operand_bits = knob(operand, 1, longest.min(top).min(MAX_OPERAND_BITS));
        Multiplier { coefficient_bits: top - shift, operand_bits, shift }
    };
    let greatest_span = knob(GreatestSpan, 0, key_bits);
    let least_span = knob(LeastSpan, 0, greatest_span);
    let linear = (degree >= 1).then(|| multiplier(Offset, C1Top, C1Low, greatest_span));
    let quadratic = linear.filter(|_| degree == 2).map(|linear| {
        let input_bits = knob(SquarerInput, 1, MAX_SQUARER_BITS.min(linear.operand_bits - 1));
        let squarer = Squarer { input_bits, guard_bits: knob(SquarerGuard, 0, input_bits) };
        (squarer, multiplier(Square, C2Top, C2Low, 2 * input_bits))
    });
    let (least_span, greatest_stretch) =
        if degree == 0 { (0, 0) } else { (least_span, greatest_span - least_span) };
    Datapath {
        guard_bits,
        c0_shift: position(C0Low),
        least_span,
        greatest_stretch,
        linear,
        quadratic,
    }
}

/// The datapath with only the stretches and coefficient bits that these rows use, which are changed
/// to suit. `None` if they leave a multiplier idle: that is a datapath of a lower degree.
pub(super) fn cut_down(mut datapath: Datapath, rows: &mut [Row]) -> Option<Datapath> {
    let bits =
        |size: fn(&Row) -> u32| rows.iter().map(size).max()?.checked_ilog2().map(|top| top + 1);
    if let Some((_, multiplier)) = &mut datapath.quadratic {
        multiplier.coefficient_bits = bits(|row| row.c2.size)?;
    }
    if let Some(linear) = &mut datapath.linear {
        // A parabola may need no slope at any row's middle.
        linear.coefficient_bits = bits(|row| row.c1.size).or(datapath.quadratic.map(|_| 1))?;
    }
    let least = rows.iter().map(|row| row.stretch).min()?;
    rows.iter_mut().for_each(|row| row.stretch -= least);
    datapath.least_span += least;
    datapath.greatest_stretch = rows.iter().map(|row| row.stretch).max()?;
    Some(datapath)
}
