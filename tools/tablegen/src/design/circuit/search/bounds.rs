//! The values that each aligned segment of keys allows.

use std::cell::Cell;

use mufu_numbers::mix;
use rayon::prelude::*;

use super::keys::{ANY, Entrant, Range, overlap};
use crate::design::circuit::Symmetry;
use crate::netlist::ones;

/// Of a large goal's segments, none of under 2^this keys is stored; of one that is computed, at most 2^that many are.
const LEAST_STORED_BITS: u32 = 2;
const MOST_STORED_BITS: u32 = 16;
/// A segment whose keys at first sight allow so many values is not looked at more closely.
const ROOMY: i64 = 16;
const LONG_BITS: u32 = 8;
/// The trials of a walk mostly ask for the same segments, of which so many are remembered if they are computed.
const REMEMBERED: usize = 1 << 19;

pub(super) struct Bounds<'a> {
    pub entrant: Entrant<'a>,
    pub key_bits: u32,
    pub value_bits: u32,
    /// The smallest segments that are stored have 2^this keys.
    lowest: u32,
    /// For rows that are not straight, and for those that are; empty if there are no such rows.
    /// Entry `[level - lowest][i]` is what the 2^level keys from `i << level` all allow.
    ranges: [Vec<Vec<Range>>; 2],
    /// Each with its segment's first key, level and kind.
    remembered: Vec<Cell<(u64, Range)>>,
}

impl<'a> Bounds<'a> {
    /// `None` if the inputs of some key agree on no value, so that the folding does not hold.
    pub fn new(entrant: Entrant<'a>) -> Option<Self> {
        let Entrant { goal, folding } = entrant;
        let (key_bits, value_bits) = (folding.key_bits(&goal.core), folding.value_bits(&goal.core));
        let lowest = match goal.is_computed() {
            true => key_bits - MOST_STORED_BITS,
            false => LEAST_STORED_BITS * u32::from(goal.is_large()),
        };
        let mut ranges = [vec![], vec![]];
        let is_ramp = matches!(folding.symmetry(), Some(Symmetry::Ramp { .. }));
        for (straight, _) in
            [(false, !is_ramp), (true, folding.line.is_some())].into_iter().filter(|kind| kind.1)
        {
            let segments = (0..1_u32 << (key_bits - lowest)).into_par_iter().with_min_len(1 << 10);
            let mut levels = vec![
                segments
                    .map(|i| stored(&entrant, lowest, straight, i << lowest))
                    .collect::<Option<Vec<_>>>()?,
            ];
            for level in 0..(key_bits - lowest) as usize {
                levels.push(levels[level].chunks(2).map(|two| overlap(two[0], two[1])).collect());
            }
            ranges[usize::from(straight)] = levels;
        }
        let remembered =
            vec![Cell::new((u64::MAX, ANY)); if goal.is_computed() { REMEMBERED } else { 0 }];
        Some(Self { entrant, key_bits, value_bits, lowest, ranges, remembered })
    }

    /// The kinds of row that there can be: not straight, straight, or both.
    pub fn kinds(&self) -> impl Iterator<Item = bool> + use<'_> {
        [false, true].into_iter().filter(|&straight| !self.ranges[usize::from(straight)].is_empty())
    }

    /// What the 2^`level` keys from `first` all allow. Unless it must be exact, the ends stand for a segment that is not stored.
    #[inline]
    pub fn of(&self, straight: bool, first: u32, level: u32, is_exact: bool) -> Range {
        if let Some(above) = level.checked_sub(self.lowest) {
            return self.ranges[usize::from(straight)][above as usize]
                [first.unbounded_shr(level) as usize];
        }
        if is_exact || self.remembered.is_empty() {
            return self.worked_out(straight, first, level, is_exact);
        }
        let segment = u64::from(first) << 8 | u64::from(level) << 1 | u64::from(straight);
        let entry = &self.remembered[mix(segment) as usize % REMEMBERED];
        if entry.get().0 != segment {
            entry.set((segment, self.worked_out(straight, first, level, false)));
        }
        entry.get().1
    }

    fn worked_out(&self, straight: bool, first: u32, level: u32, is_exact: bool) -> Range {
        let start = self.entrant.of_key(straight, first);
        let end = if level == 0 {
            start
        } else {
            self.entrant.of_key(straight, first + ones(level) as u32)
        };
        let [low, high] = overlap(start, end);
        // Only a line can bend the bounds between keys so near, unless the function keeps to it for long.
        let keeps_to_it =
            || level > LONG_BITS && start == end && self.entrant.of_key(true, first + 1) == start;
        match is_exact && straight && level > 1 && low <= high && !keeps_to_it() {
            true => self.entrant.of_every_key(straight, first, level),
            false => [low, high],
        }
    }
}

/// What one of the smallest stored segments allows; `None` if a key of it is seen to allow nothing.
fn stored(entrant: &Entrant, lowest: u32, straight: bool, first: u32) -> Option<Range> {
    let last = ones(lowest) as u32;
    let mut probes = [0, 1, last / 2 + 1, last].map(|key| (key.min(last), ANY));
    for (key, range) in &mut probes[..if last == 0 { 1 } else { 4 }] {
        *range = Some(entrant.of_key(straight, first + *key)).filter(|[low, high]| low <= high)?;
    }
    let ranges = probes.map(|(_, range)| range);
    let [low, high] = ranges.into_iter().fold(ANY, overlap);
    if lowest <= LEAST_STORED_BITS || low > high || ranges.iter().all(|&range| range == ranges[0]) {
        return Some([low, high]);
    }
    // Between the probes a bound may bulge, by less than it moves among them.
    let room = (high - low) / ROOMY;
    let bulge = |end: usize, own: i64| {
        ranges.iter().map(|range| (range[end] - own).abs()).max().unwrap_or(0).min(room)
    };
    Some(match room {
        0 => entrant.of_every_key(straight, first, lowest),
        _ => [low + bulge(0, low), high - bulge(1, high)],
    })
}
