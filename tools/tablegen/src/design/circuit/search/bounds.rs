//! A goal as the table sees it, behind a reduction: the values that each key allows.

use super::goal::Goal;
use crate::design::circuit::{FloatType, Ports, Reduction, Symmetry};

/// The least and the greatest value.
pub(super) type Range = [i32; 2];

/// For a key that no input has.
const ANY: Range = [-1 << 30, 1 << 30];
const NONE: Range = [ANY[1], ANY[0]];

pub(super) struct Bounds<'a> {
    pub goal: &'a Goal,
    pub reduction: Reduction,
    pub key_bits: u32,
    /// For rows that are not straight, and for those that are; empty if there are no such rows.
    /// Entry `[level][i]` is what the 2^level keys from `i << level` all allow.
    ranges: [Vec<Vec<Range>>; 2],
}

/// A key's value in the table, and whether its row is straight.
pub(super) type Entry = (i64, bool);

fn overlap([a, b]: Range, [c, d]: Range) -> Range {
    [a.max(c), b.min(d)]
}

impl<'a> Bounds<'a> {
    /// `None` if the inputs of some key agree on no value, so that the reduction does not hold.
    pub fn new(goal: &'a Goal, reduction: Reduction) -> Option<Self> {
        let key_bits = reduction.key_bits(&goal.ports);
        let mut bounds = Self { goal, reduction, key_bits, ranges: [vec![], vec![]] };
        let is_ramp = matches!(reduction.symmetry(), Some(Symmetry::Ramp { .. }));
        for (straight, _) in
            [(false, !is_ramp), (true, reduction.line.is_some())].into_iter().filter(|kind| kind.1)
        {
            let of_key = |key: u32| {
                let [a, b] = [false, true].map(|mirrored| bounds.allowed(key, mirrored, straight));
                Some(overlap(a.unwrap_or(ANY), b.unwrap_or(ANY))).filter(|[low, high]| low <= high)
            };
            let mut levels = vec![(0..1 << key_bits).map(of_key).collect::<Option<Vec<_>>>()?];
            for level in 0..key_bits as usize {
                levels.push(levels[level].chunks(2).map(|two| overlap(two[0], two[1])).collect());
            }
            bounds.ranges[usize::from(straight)] = levels;
        }
        Some(bounds)
    }

    /// The values that one input allows the table, if it cares.
    fn allowed(&self, key: u32, mirrored: bool, straight: bool) -> Option<Range> {
        let (Goal { ports, inputs, .. }, reduction) = (self.goal, &self.reduction);
        let position = reduction.position(ports, key, mirrored)?;
        let [low, high] = inputs[position as usize].results?;
        let results = [-(-low >> reduction.zero_bits), high >> reduction.zero_bits];
        let [low, high] = self.meeting_at_centre(position, results);
        if low > high {
            return Some(NONE);
        }
        // A NaN may have either sign.
        let is_nan = matches!(ports, Ports::Float { .. }) && low == i64::from(FloatType::NAN);
        let line = if straight { reduction.line_at(key, mirrored) } else { 0 };
        let [a, b] =
            [low, high].map(|result| reduction.unfold(ports, result, mirrored && !is_nan) - line);
        let is_in_reach = a.abs().max(b.abs()) < i64::from(ANY[1]);
        Some(if is_in_reach { [a.min(b) as i32, a.max(b) as i32] } else { NONE })
    }

    /// The step across a fold's centre is between no two neighbouring keys, so for a monotonic
    /// result its two inputs stay on their sides of the rounded value there.
    fn meeting_at_centre(&self, position: u32, [low, high]: [i64; 2]) -> [i64; 2] {
        let centre = self.reduction.fold.map_or(0, |fold| fold.centre);
        if !self.goal.monotonic || centre == 0 || !(centre - 1..=centre).contains(&position) {
            return [low, high];
        }
        let at_centre = &self.goal.inputs[centre as usize];
        let meeting =
            libm::ldexp(at_centre.truth, -(self.reduction.zero_bits as i32)).round() as i64;
        match if position == centre { at_centre.trend } else { -at_centre.trend } {
            1 => [low.max(meeting), high],
            -1 => [low, high.min(meeting)],
            _ => [low, high],
        }
    }

    /// The kinds of row that there can be: not straight, straight, or both.
    pub fn kinds(&self) -> impl Iterator<Item = bool> + use<'_> {
        [false, true].into_iter().filter(|&straight| !self.ranges[usize::from(straight)].is_empty())
    }

    /// What each of the blocks of 2^`level` keys allows.
    pub fn level(&self, straight: bool, level: u32) -> &[Range] {
        &self.ranges[usize::from(straight)][level as usize]
    }

    /// Whether a result moves against the function between these entries, at `key - 1` and `key`.
    pub fn reverses(&self, key: u32, entries: [Entry; 2]) -> bool {
        let (Goal { ports, inputs, .. }, reduction) = (self.goal, &self.reduction);
        [false, true].into_iter().any(|mirrored| {
            let positions = [key - 1, key].map(|key| reduction.position(ports, key, mirrored));
            let [Some(before), Some(after)] = positions else { return false };
            let result = |key: u32, (value, straight): Entry| {
                let line = if straight { reduction.line_at(key, mirrored) } else { 0 };
                let result = reduction.unfold(ports, value + line, mirrored);
                match ports {
                    Ports::Fixed { .. } => result,
                    Ports::Float { r#type } => r#type.format().steps(result as u64),
                }
            };
            let trend = if after > before {
                inputs[after as usize].trend
            } else {
                -inputs[before as usize].trend
            };
            (result(key, entries[1]) - result(key - 1, entries[0])) * i64::from(trend) < 0
        })
    }
}
