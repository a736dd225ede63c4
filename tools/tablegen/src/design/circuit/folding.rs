//! What a circuit takes out of its function before the table, and puts back after it.
//!
//! ```text
//! input → key, mirrored      value = table(key) + line(key)      value, mirrored → result
//! ```

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::frame::Core;

/// A fixed-point function's true values have too few digits for more.
pub(super) const MAX_FIXED_VALUE_BITS: u32 = 28;
pub(super) const MAX_GAIN: u32 = 1 << 20;
pub(super) const MAX_LINE_SHIFT: u32 = 30;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Folding {
    /// The input's lowest bits, which are not read. Positions are counted without them.
    pub ignored_bits: u32,
    /// The result's lowest bits, which are always zero. A value is a result without them.
    pub zero_bits: u32,
    pub fold: Option<Fold>,
    pub line: Option<Line>,
}

/// Inputs on both sides of a centre share a key: their distance from it. Those below it, or the
/// negative floats, are *mirrored*.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fold {
    /// A position; 0 for floats.
    pub centre: u32,
    /// A mirrored key is the true distance. Otherwise it is one less, which needs no carry.
    pub exact: bool,
    pub symmetry: Symmetry,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Symmetry {
    /// A mirrored input's result is the value.
    Even,
    /// A mirrored input's result is `sum` less the value, or for floats the value's negative.
    Odd { sum: i32 },
    /// Even once a ramp such as max(x, 0) is taken out: the line is added on one side only.
    Ramp { mirrored: bool },
}

/// A multiple of the key, `key * gain / 2^shift`, that the rows marked *straight* add without a
/// multiplier. For floats the key and the value are bits, so a gain of one scales x by a constant.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub gain: u32,
    pub shift: u32,
    /// Each of its terms is complemented.
    pub falls: bool,
}

impl Line {
    /// For each bit of the gain, how far the key is shifted right; a negative amount shifts left.
    pub(super) fn shifts(self) -> impl Iterator<Item = i32> {
        let bits =
            (0..u32::BITS - self.gain.leading_zeros()).filter(move |bit| self.gain >> bit & 1 == 1);
        bits.map(move |bit| self.shift as i32 - bit as i32)
    }

    pub(super) fn at(self, key: u32) -> i64 {
        let term = |shift: i32| i64::from(key) << (-shift).max(0) >> shift.max(0);
        self.shifts().map(|shift| if self.falls { !term(shift) } else { term(shift) }).sum()
    }

    /// The value's steps for each step of the key.
    pub fn slope(self) -> f64 {
        libm::ldexp(self.gain.into(), -(self.shift as i32)) * if self.falls { -1.0 } else { 1.0 }
    }
}

impl Folding {
    pub(super) fn position_bits(&self, core: &Core) -> u32 {
        core.input_bits - self.ignored_bits
    }

    pub(super) fn value_bits(&self, core: &Core) -> u32 {
        core.output_bits - self.zero_bits
    }

    pub(super) fn key_bits(&self, core: &Core) -> u32 {
        let bits = self.position_bits(core);
        match (self.fold, core.floats) {
            (None, _) => bits,
            (Some(_), Some(_)) => bits - 1,
            (Some(Fold { centre, exact, .. }), None) => {
                let greatest = ((1 << bits) - 1 - centre).max(centre - u32::from(!exact));
                greatest.max(1).ilog2() + 1
            }
        }
    }

    /// The position of the input that has this key, if there is one.
    #[inline]
    pub(super) fn position(&self, core: &Core, key: u32, mirrored: bool) -> Option<u32> {
        let position = match (self.fold, core.floats, mirrored) {
            (None, _, true) => return None,
            (None, ..) | (_, Some(_), false) => key,
            (_, Some(_), true) => key | 1 << (core.input_bits - 1),
            (Some(fold), _, false) => fold.centre + key,
            (Some(Fold { exact: true, .. }), _, true) if key == 0 => return None,
            (Some(fold), _, true) => fold.centre.checked_sub(key + u32::from(!fold.exact))?,
        };
        (u64::from(position) >> self.position_bits(core) == 0).then_some(position)
    }

    pub fn symmetry(&self) -> Option<Symmetry> {
        self.fold.map(|fold| fold.symmetry)
    }

    /// Whether two take out the same kind of thing, whatever their constants.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let kind = |folding: &Self| {
            let symmetry = folding.symmetry().map(|symmetry| match symmetry {
                Symmetry::Odd { .. } => Symmetry::Odd { sum: 0 },
                _ => symmetry,
            });
            (symmetry, folding.line.is_some())
        };
        kind(self) == kind(other)
    }

    /// What a straight row adds to the table's value.
    pub(super) fn line_at(&self, key: u32, mirrored: bool) -> i64 {
        match (self.line, self.symmetry()) {
            (_, Some(Symmetry::Ramp { mirrored: side })) if side != mirrored => 0,
            (line, _) => line.map_or(0, |line| line.at(key)),
        }
    }

    /// The result, less its zero bits, for a value. It is its own inverse.
    #[inline]
    pub(super) fn unfold(&self, core: &Core, value: i64, mirrored: bool) -> i64 {
        match (self.symmetry().filter(|_| mirrored), core.floats) {
            (Some(Symmetry::Odd { sum }), None) => i64::from(sum) - value,
            (Some(Symmetry::Odd { .. }), Some(_)) => value ^ 1 << (self.value_bits(core) - 1),
            _ => value,
        }
    }

    pub(super) fn validate(&self, core: &Core) -> Result<()> {
        let is_float = core.floats.is_some();
        ensure!(
            self.ignored_bits <= core.input_bits - 2
                && self.zero_bits < core.output_bits
                && core.floats.is_none_or(|floats| self.ignored_bits == 0
                    && self.zero_bits <= floats.output().fraction_bits),
            "the ignored or zero bits do not suit the input and the result"
        );
        ensure!(
            is_float
                || self
                    .fold
                    .is_none_or(|fold| (1..1 << self.position_bits(core)).contains(&fold.centre)),
            "the fold's centre is outside the interval"
        );
        ensure!(
            self.line.is_none_or(
                |line| (1..=MAX_GAIN).contains(&line.gain) && line.shift <= MAX_LINE_SHIFT
            ),
            "the line's gain may be 1 to {MAX_GAIN}, and its shift at most {MAX_LINE_SHIFT}"
        );
        Ok(())
    }
}
