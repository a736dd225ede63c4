//! A goal as the table sees it, behind a folding: the values that each key allows.

use super::goal::Goal;
use crate::design::circuit::Folding;
use crate::netlist::ones;

/// The least and the greatest value.
pub(super) type Range = [i64; 2];

/// For a key that no input has.
pub(super) const ANY: Range = [-1 << 40, 1 << 40];
const NONE: Range = [ANY[1], ANY[0]];

/// A key's value in the table, and whether its row is straight.
pub(super) type Entry = (i64, bool);

pub(super) fn overlap([a, b]: Range, [c, d]: Range) -> Range {
    [a.max(c), b.min(d)]
}

/// What a table is searched for.
#[derive(Clone, Copy)]
pub(super) struct Entrant<'a> {
    pub goal: &'a Goal,
    pub folding: Folding,
}

impl Entrant<'_> {
    pub fn of_every_key(&self, straight: bool, first: u32, level: u32) -> Range {
        (0..=ones(level) as u32)
            .fold(ANY, |range, key| overlap(range, self.of_key(straight, first + key)))
    }

    #[inline]
    pub fn of_key(&self, straight: bool, key: u32) -> Range {
        let own = self.allowed(key, false, straight).unwrap_or(ANY);
        self.allowed(key, true, straight).map_or(own, |mirrored| overlap(own, mirrored))
    }

    /// The values that one input allows the table, if it cares.
    #[inline]
    fn allowed(&self, key: u32, mirrored: bool, straight: bool) -> Option<Range> {
        let (core, folding) = (&self.goal.core, &self.folding);
        let position = folding.position(core, key, mirrored)?;
        let [low, high] = self.goal.at(position).results?;
        let results = [-(-low >> folding.zero_bits), high >> folding.zero_bits];
        let [low, high] = self.meeting_at_centre(position, results);
        if low > high {
            return Some(NONE);
        }
        // A NaN may have either sign.
        let is_nan = core.floats.is_some_and(|floats| floats.output().is_nan(low as u64));
        let line = if straight { folding.line_at(key, mirrored) } else { 0 };
        let [a, b] =
            [low, high].map(|result| folding.unfold(core, result, mirrored && !is_nan) - line);
        Some(if a.abs().max(b.abs()) < ANY[1] { [a.min(b), a.max(b)] } else { NONE })
    }

    /// The step across a fold's centre is between no two neighbouring keys, so for a monotonic
    /// result its two inputs stay on their sides of the rounded value there.
    fn meeting_at_centre(&self, position: u32, [low, high]: [i64; 2]) -> [i64; 2] {
        let centre = self.folding.fold.map_or(0, |fold| fold.centre);
        if !self.goal.monotonic || centre == 0 || !(centre - 1..=centre).contains(&position) {
            return [low, high];
        }
        let at_centre = self.goal.at(centre);
        let meeting = libm::ldexp(at_centre.truth, -(self.folding.zero_bits as i32)).round() as i64;
        match if position == centre { at_centre.trend } else { -at_centre.trend } {
            1 => [low.max(meeting), high],
            -1 => [low, high.min(meeting)],
            _ => [low, high],
        }
    }

    /// Whether a result moves against the function between these entries, at `key - 1` and `key`.
    pub fn reverses(&self, key: u32, entries: [Entry; 2]) -> bool {
        let (core, folding) = (&self.goal.core, &self.folding);
        [false, true].into_iter().any(|mirrored| {
            let positions = [key - 1, key].map(|key| folding.position(core, key, mirrored));
            let [Some(before), Some(after)] = positions else { return false };
            let result = |key: u32, (value, straight): Entry| {
                let line = if straight { folding.line_at(key, mirrored) } else { 0 };
                let result = folding.unfold(core, value + line, mirrored);
                core.floats.map_or(result, |floats| {
                    floats.output().steps((result as u64) << folding.zero_bits)
                })
            };
            let trend = if after > before {
                self.goal.at(after).trend
            } else {
                -self.goal.at(before).trend
            };
            (result(key, entries[1]) - result(key - 1, entries[0])) * i64::from(trend) < 0
        })
    }
}
