//! Finding what may be taken out of a function: symmetries, and straight stretches.
//!
//! These are only guesses from a few inputs. [`Bounds`](super::bounds::Bounds) tries each on all.

use std::collections::BTreeMap;

use super::goal::Goal;
use crate::design::circuit::folding::{MAX_FIXED_VALUE_BITS, MAX_GAIN, MAX_LINE_SHIFT};
use crate::design::circuit::{FloatPorts, Fold, Folding, Line, Symmetry};

/// A centre of symmetry is looked for at the multiples of 2^-this of the interval, in its middle half.
const CENTRE_BITS: u32 = 8;
/// How many distances a symmetry is tried at, and how many inputs a straight tail.
const PROBES: usize = 61;
/// A straight tail covers at least this share of the interval.
const TAIL: usize = 8;
/// How many widths of the value are tried, from the narrowest that could do.
const VALUE_WIDTHS: u32 = 3;

pub(super) fn candidates(goal: &Goal) -> Vec<Folding> {
    let plain = Folding { ignored_bits: goal.ignored_bits, ..Folding::default() };
    let (core, is_reduced) = (&goal.core, goal.frame.range.is_some());
    // A value's step may be as large as the allowed error.
    let most = (libm::log2(goal.tolerance * 1.001) as u32).min(core.output_bits - 1);
    if let Some(floats) = core.floats {
        let fold = |symmetry| Some(Fold { centre: 0, exact: true, symmetry });
        let folds = [None, fold(Symmetry::Even), fold(Symmetry::Odd { sum: 0 })];
        // Only an f32 has so many bits that its multipliers gain from dropping some.
        let narrower = (core.output_bits == 32 && most > 2).then_some(most.saturating_sub(2));
        let with_zero_bits = |zero_bits: u32| {
            let lines =
                [None].into_iter().chain(power_laws(goal, floats, zero_bits).into_iter().map(Some));
            lines.flat_map(move |line| folds.map(|fold| Folding { fold, line, zero_bits, ..plain }))
        };
        let all = [0].into_iter().chain(narrower).flat_map(with_zero_bits);
        return all.filter(|folding| folding.validate(core).is_ok()).collect();
    }
    let with_zero_bits = |zero_bits: u32| {
        let function = Function { goal, step: libm::ldexp(1.0, zero_bits as i32) };
        let found = if is_reduced { vec![(None, None)] } else { function.foldings() };
        found.into_iter().map(move |(fold, line)| Folding { zero_bits, fold, line, ..plain })
    };
    // The widest value leaves the table the most room, which counts most where the table is large.
    let least = most.saturating_sub(VALUE_WIDTHS - 1).max(if is_reduced {
        0
    } else {
        core.output_bits.saturating_sub(MAX_FIXED_VALUE_BITS)
    });
    let all = (least..=if goal.is_large() { least } else { most }).flat_map(with_zero_bits);
    all.filter(|folding| folding.validate(core).is_ok()).collect()
}

/// Where a function follows a power of x, its bits are a multiple of x's, but for a ripple that
/// repeats. These are the two exponents, in halves, that hold on most binades.
fn power_laws(goal: &Goal, floats: FloatPorts, zero_bits: u32) -> Vec<Line> {
    let [own, result] = [floats.input(), floats.output()].map(|format| format.fraction_bits);
    let middles = (1 << (own - 1)..goal.positions()).step_by(1 << own);
    let (bits, binade) =
        (Vec::from_iter(middles.map(|input| goal.at(input as u32).truth)), 1 << result);
    let mut binades = BTreeMap::<i32, u32>::new();
    for three in bits.windows(3) {
        *binades.entry(((three[2] - three[0]) / f64::from(binade)).round() as i32).or_default() +=
            1;
    }
    let mut laws: Vec<_> =
        binades.into_iter().filter(|&(halves, count)| halves != 0 && count >= 3).collect();
    laws.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let line = |&(halves, _): &(i32, u32)| Line {
        gain: halves.unsigned_abs().saturating_mul(1 << result.saturating_sub(own + zero_bits)),
        shift: 1 + (own + zero_bits).saturating_sub(result),
        falls: halves < 0,
    };
    laws.iter().take(2).map(line).collect()
}

/// A fixed-point function, in steps of the value.
struct Function<'a> {
    goal: &'a Goal,
    step: f64,
}

impl Function<'_> {
    fn at(&self, position: usize) -> f64 {
        self.goal.at(position as u32).truth / self.step
    }

    fn tolerance(&self) -> f64 {
        self.goal.tolerance / self.step
    }

    fn foldings(&self) -> Vec<(Option<Fold>, Option<Line>)> {
        let last = self.goal.positions() as usize - 1;
        let mut found = vec![(None, None)];
        let tails = [last - last / TAIL, 0].into_iter().filter_map(|first| self.tail(first));
        found.extend(tails.filter_map(|slope| self.line(slope)).map(|line| (None, Some(line))));

        for (centre, symmetry, line) in self.symmetries() {
            let exact = if self.goal.ignored_bits == 0 { &[false, true][..] } else { &[false] };
            found.extend(
                exact
                    .iter()
                    .map(|&exact| (Some(Fold { centre: centre as u32, exact, symmetry }), line)),
            );
        }
        found.dedup();
        found
    }

    fn symmetries(&self) -> Vec<(usize, Symmetry, Option<Line>)> {
        let last = self.goal.positions() as usize - 1;
        let tail = self.tail(last - last / TAIL).and_then(|slope| self.line(slope));
        let tails = || [None].into_iter().chain(tail.map(Some));
        let mut found = Vec::new();
        // Opposite values have the same sum. One less needs no carry where that sum is a power of two.
        if let Some((centre, sum)) = self.best_centre(|above, below, _| (above + below, 1.0)) {
            for sum in [sum.round() as i32, (sum.round() as i32).saturating_sub(1)] {
                found.extend(tails().map(|line| (centre, Symmetry::Odd { sum }, line)));
            }
        }
        // Opposite values differ by a multiple of their distance.
        if let Some((centre, slope)) =
            self.best_centre(|above, below, apart| (above - below, apart / 2.0))
        {
            let ramps = [(false, slope), (true, -slope)]
                .map(|(mirrored, slope)| (centre, Symmetry::Ramp { mirrored }, self.line(slope)));
            match ramps[0].2 {
                Some(_) => found.extend(ramps),
                None => found.extend(tails().map(|line| (centre, Symmetry::Even, line))),
            }
        }
        found
    }

    /// `relation` takes the values at two opposite positions and how far those are apart, and gives
    /// two numbers. This finds the centre where the first is most nearly a fixed multiple of the
    /// second, and that multiple.
    fn best_centre(&self, relation: impl Fn(f64, f64, f64) -> (f64, f64)) -> Option<(usize, f64)> {
        let count = self.goal.positions() as usize;
        // With ignored bits a position stands for a stretch, and the centre lies between two.
        let gap = usize::from(self.goal.ignored_bits > 0);
        let misfit = |centre: usize| {
            let reach = centre.min(count - centre) - 1;
            let pair = |i: usize| {
                let distance = reach * i / PROBES;
                relation(
                    self.at(centre + distance),
                    self.at(centre - distance - gap),
                    (2 * distance + gap) as f64,
                )
            };
            let (farthest, scale) = pair(PROBES);
            let multiple = if scale == 0.0 { 0.0 } else { farthest / scale };
            let worst =
                (0..PROBES).map(pair).map(|(a, b)| (a - multiple * b).abs()).fold(0.0, f64::max);
            (worst, centre, multiple)
        };
        let centres = (count / 4..=count * 3 / 4).step_by((count >> CENTRE_BITS).max(1));
        // The middle needs no subtraction, so it wins wherever it is good enough.
        let preference = |&(worst, centre, _): &(f64, usize, f64)| match centre == count / 2 {
            true => worst - self.tolerance() / 4.0,
            false => worst,
        };
        let best = centres.map(misfit).min_by(|a, b| preference(a).total_cmp(&preference(b)));
        best.filter(|best| best.0 < self.tolerance())
            .map(|(_, centre, multiple)| (centre, multiple))
    }

    /// The slope of the tail from this position, if it is straight.
    fn tail(&self, first: usize) -> Option<f64> {
        let length = (self.goal.positions() as usize - 1) / TAIL;
        let slope = (self.at(first + length) - self.at(first)) / length as f64;
        let is_on_chord = |along: usize| {
            (self.at(first + along) - self.at(first) - slope * along as f64).abs()
                < self.tolerance()
        };
        let mut probes = (0..PROBES).map(|i| length * i / PROBES);
        (probes.all(is_on_chord) && (slope * length as f64).abs() > 4.0 * self.tolerance())
            .then_some(slope)
    }

    /// The line with the shortest gain that keeps to a slope, or `None` if no line at all does.
    fn line(&self, slope: f64) -> Option<Line> {
        let drift = |line: &Line| (line.slope() - slope).abs() * self.goal.positions() as f64 / 2.0;
        let with_shift = |shift: u32| {
            let gain = libm::ldexp(slope.abs(), shift as i32).round() as u32;
            Line { gain, shift, falls: slope < 0.0 }
        };
        // A slope that is nearly a power of two is best served by that: the rows make up the rest.
        let is_near = |line: &Line| {
            let is_single =
                line.gain.is_power_of_two() && (line.slope() / slope - 1.0).abs() < 1.0 / 64.0;
            is_single || drift(line) < self.tolerance() / 2.0
        };
        (0..=MAX_LINE_SHIFT)
            .map(with_shift)
            .find(is_near)
            .filter(|line| (1..=MAX_GAIN).contains(&line.gain))
    }
}
