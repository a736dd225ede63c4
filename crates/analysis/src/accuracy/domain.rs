//! The inputs of a survey, in ascending order of the first operand.

use std::fmt;
use std::ops::Range;

use anyhow::{Result, ensure};
use mufu::{Format, MAX_OPERANDS};
use mufu_numbers::{Float, GOLDEN_GAMMA, Shown, Type, Words, mix};
use serde::{Serialize, Serializer};

/// The most inputs in a piece. It is the same on every machine, so that sums are too.
const PIECE: u64 = 1 << 18;
/// An operation with several operands gets at most 2^this samples.
const SAMPLE_BITS: u32 = 28;
const SEED: u64 = 2005;

/// The values from one [rank](Float::rank) to another, both included. Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub format: Format,
    pub first: i64,
    pub last: i64,
}

impl Interval {
    /// Every value but NaN.
    pub fn all(format: Format) -> Self {
        Self::nearest(format, f64::NEG_INFINITY, f64::INFINITY)
    }

    /// From the value nearest to `from`, to the value nearest to `to`.
    pub fn nearest(format: Format, from: f64, to: f64) -> Self {
        let float = format.word_float();
        Self { format, first: float.rank(float.round(from)), last: float.rank(float.round(to)) }
    }

    /// A user's range, between two elements; an end that is left out is infinite.
    pub fn between(format: Format, from: Option<u64>, to: Option<u64>) -> Result<Self> {
        let (float, all) = (format.word_float(), Self::all(format));
        let rank = |end: Option<u64>, default| {
            let bits = end.map(|bits| u64::from(format.word(Type::from(format).lane(bits, 0))));
            ensure!(
                !bits.is_some_and(|bits| float.is_nan(bits)),
                "an end of the range is NaN; give numbers"
            );
            Ok(bits.map_or(default, |bits| float.rank(bits)))
        };
        let range = Self { format, first: rank(from, all.first)?, last: rank(to, all.last)? };
        ensure!(range.first <= range.last, "the range {range} is reversed; swap --from and --to");
        ensure!(
            range.first < range.last,
            "the range {range} is empty between its ends, which are the same {format}; for one value, use `mufu eval`"
        );
        Ok(range)
    }

    pub fn float(self) -> Float {
        self.format.word_float()
    }

    pub fn count(self) -> u64 {
        (self.last - self.first) as u64 + 1
    }

    pub fn intersect(self, other: Self) -> Option<Self> {
        let (first, last) = (self.first.max(other.first), self.last.min(other.last));
        (first <= last).then_some(Self { first, last, ..self })
    }

    pub fn contains(self, other: Self) -> bool {
        self.intersect(other) == Some(other)
    }

    pub fn ends(self) -> [f64; 2] {
        [self.first, self.last].map(|rank| self.float().value(self.float().at_rank(rank)))
    }

    /// The ranks at which a sweep must be cut for this interval to be made of whole pieces.
    pub fn cuts(self) -> [i64; 2] {
        [self.first, self.last + 1]
    }

    /// The value of this rank. Half of an x2 element is shown alone.
    pub(super) fn shown(self, rank: i64) -> Shown {
        let bits = self.format.element(self.float().at_rank(rank) as u32);
        Shown { ty: Type::from(self.format).half(), bits }
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}, {}]", self.shown(self.first).decimal(), self.shown(self.last).decimal())
    }
}

impl Serialize for Interval {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [self.shown(self.first), self.shown(self.last)].serialize(serializer)
    }
}

/// An interval for each operand. One operand is swept whole. Several are sampled: the first is
/// spread evenly over its values, and the others are drawn from theirs with a fixed seed.
#[derive(Clone, Debug)]
pub struct Domain(pub Vec<Interval>);

impl Domain {
    pub fn is_sampled(&self) -> bool {
        self.0.len() > 1
    }

    pub fn inputs(&self) -> u64 {
        if self.is_sampled() { 1 << self.sample_bits() } else { self.0[0].count() }
    }

    fn sample_bits(&self) -> u32 {
        (self.0[0].count().ilog2() + 6).min(SAMPLE_BITS)
    }

    /// The rank of one operand of the input with this index.
    #[inline]
    pub(super) fn rank(&self, operand: usize, index: u64) -> i64 {
        let interval = self.0[operand];
        if !self.is_sampled() {
            return interval.first + index as i64;
        }
        let random =
            mix((index * MAX_OPERANDS as u64 + operand as u64 + SEED).wrapping_mul(GOLDEN_GAMMA));
        let draw = ((random >> 32) * interval.count()) >> 32;
        let offset = if operand == 0 {
            (index * interval.count() + draw) >> self.sample_bits()
        } else {
            draw
        };
        interval.first + offset as i64
    }

    pub(super) fn operands(&self, index: u64) -> Vec<Shown> {
        (0..self.0.len()).map(|i| self.0[i].shown(self.rank(i, index))).collect()
    }

    /// The first operand's values in a run of inputs.
    pub fn span(&self, inputs: &Range<u64>) -> Interval {
        Interval {
            first: self.rank(0, inputs.start),
            last: self.rank(0, inputs.end - 1),
            ..self.0[0]
        }
    }

    /// Runs of inputs, none of which crosses a binade or has one of the ranks `cuts` inside it.
    pub fn pieces(&self, cuts: &[i64]) -> Vec<Range<u64>> {
        let (x, inputs) = (self.0[0], self.inputs());
        let binade = 1_i64 << x.float().fraction_bits;
        let binades = (x.first.div_euclid(binade)..=x.last.div_euclid(binade)).map(|i| i * binade);
        let index = |rank: i64| {
            let offset = (rank - x.first).clamp(0, x.count() as i64) as u128;
            (offset * u128::from(inputs)).div_ceil(x.count().into()) as u64
        };
        let mut starts: Vec<_> =
            binades.chain(cuts.iter().copied()).map(index).chain([0, inputs]).collect();
        starts.sort_unstable();
        starts.dedup();
        let split = |ends: &[u64]| {
            let end = ends[1];
            (ends[0]..end).step_by(PIECE as usize).map(move |start| start..end.min(start + PIECE))
        };
        starts.windows(2).flat_map(split).collect()
    }
}
