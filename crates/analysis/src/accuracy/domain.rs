//! The inputs of a survey, in ascending order of the first operand.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use mufu::MAX_OPERANDS;
use mufu_function::Function;
use mufu_numbers::{GOLDEN_GAMMA, Shown, Type, grouped, mix};

use super::interval::Interval;

/// The most inputs in a piece. It is the same on every machine, so that sums are too.
const PIECE: u64 = 1 << 18;
/// The same for f64, whose true values take far longer.
const F64_PIECE: u64 = 1 << 10;
/// An operation with several operands gets at most 2^this samples, and one on f64 2^that.
const SAMPLE_BITS: u32 = 28;
const F64_SAMPLE_BITS: u32 = 18;
const SEED: u64 = 2005;
/// A share of the samples of f64 lie within ± this, where most functions do their work.
const ORDINARY: f64 = 32.0;

/// An interval for each operand, and which of their values are tried.
#[derive(Clone, Debug)]
pub struct Domain {
    pub ranges: Vec<Interval>,
    /// Only one in about this many of the usual inputs is tried.
    pub every: u64,
    choice: Choice,
}

#[derive(Clone, Debug)]
enum Choice {
    /// One operand, in steps of this many values.
    Stride(u64),
    /// 2^this samples. The first operand is spread evenly over its values, and the others are
    /// drawn from theirs.
    Spread(u32),
    /// For f64: the first operand's ranks, which were drawn as the others' are, and sorted.
    Listed(Arc<[i64]>),
}

impl Domain {
    /// Every value of one operand, or a sample if there are several or it is an f64. With `every`
    /// above 1, only about one in that many of those inputs.
    pub fn new(ranges: Vec<Interval>, every: u64) -> Self {
        let x = ranges[0];
        if ranges.len() == 1 && (x.ty != Type::F64 || x.count() <= 1 << F64_SAMPLE_BITS) {
            return Self { ranges, every, choice: Choice::Stride(every) };
        }
        let bits = match ranges.iter().any(|range| range.ty == Type::F64) {
            true => F64_SAMPLE_BITS,
            false => (x.count().ilog2() + 6).min(SAMPLE_BITS),
        };
        Self { every, ..Self::sample(ranges, bits.saturating_sub(every.ilog2())) }
    }

    /// At most 2^`bits` inputs, drawn with a fixed seed.
    pub fn sample(ranges: Vec<Interval>, bits: u32) -> Self {
        if ranges.iter().all(|range| range.ty != Type::F64) {
            return Self { ranges, every: 1, choice: Choice::Spread(bits) };
        }
        let draw = |index| draw_f64(ranges[0], random(0, index));
        let mut ranks: Vec<_> = (0..1 << bits).map(draw).collect();
        ranks.sort_unstable();
        if ranges.len() == 1 {
            ranks.dedup();
        }
        Self { ranges, every: 1, choice: Choice::Listed(ranks.into()) }
    }

    /// The domain that a user asks for, with one range for every operand.
    pub fn of(
        function: &Function,
        from: Option<&str>,
        to: Option<&str>,
        every: u64,
    ) -> Result<Self> {
        let lanes = function.results[0].ty.lanes();
        for port in function.operands.iter().chain(&function.results) {
            ensure!(
                port.ty.float().is_some() && port.ty.lanes() == lanes,
                "errors are measured only for floats with equally many lanes, but {} of {function} is {}",
                port.name,
                port.ty
            );
        }
        let ranges = function.operands.iter().map(|port| Interval::between(port.ty, from, to));
        Ok(Self::new(ranges.collect::<Result<_>>()?, every))
    }

    /// The first operand's range.
    pub fn range(&self) -> Interval {
        self.ranges[0]
    }

    /// Whether some inputs are left out.
    pub fn is_sampled(&self) -> bool {
        self.stride() != Some(1)
    }

    /// How many values lie from one input to the next, if that is always the same.
    pub fn stride(&self) -> Option<u64> {
        if let Choice::Stride(stride) = self.choice { Some(stride) } else { None }
    }

    /// Which inputs are tried, in words.
    pub fn coverage(&self) -> String {
        match self.stride() {
            Some(1) => "every one".into(),
            Some(stride) => format!("one in {}", grouped(stride)),
            None => "sampled with a fixed seed".into(),
        }
    }

    pub fn inputs(&self) -> u64 {
        match &self.choice {
            Choice::Stride(stride) => self.range().count().div_ceil(*stride),
            Choice::Spread(bits) => 1 << bits,
            Choice::Listed(ranks) => ranks.len() as u64,
        }
    }

    /// The rank of one operand of the input with this index.
    #[inline]
    pub(super) fn rank(&self, operand: usize, index: u64) -> i64 {
        let interval = self.ranges[operand];
        let draw = || ((random(operand, index) >> 32) * interval.count()) >> 32;
        let offset = match (&self.choice, operand) {
            (Choice::Stride(stride), _) => index * stride,
            (Choice::Spread(bits), 0) => (index * interval.count() + draw()) >> bits,
            (Choice::Spread(_), _) => draw(),
            (Choice::Listed(ranks), 0) => return ranks[index as usize],
            (Choice::Listed(_), _) => return draw_f64(interval, random(operand, index)),
        };
        interval.first + offset as i64
    }

    pub(super) fn operands(&self, index: u64) -> Vec<Shown> {
        (0..self.ranges.len()).map(|i| self.ranges[i].shown(self.rank(i, index))).collect()
    }

    /// The first operand's values in a run of inputs.
    pub fn span(&self, inputs: &Range<u64>) -> Interval {
        let (first, last) = (self.rank(0, inputs.start), self.rank(0, inputs.end - 1));
        Interval { first, last, ..self.range() }
    }

    /// The index of the first input whose first operand has at least this rank.
    pub(super) fn index(&self, rank: i64) -> u64 {
        let x = self.range();
        let offset = rank.clamp(x.first, x.last + 1).abs_diff(x.first);
        match &self.choice {
            Choice::Stride(stride) => offset.div_ceil(*stride),
            Choice::Spread(bits) => (u128::from(offset) << bits).div_ceil(x.count().into()) as u64,
            Choice::Listed(ranks) => ranks.partition_point(|&each| each < rank) as u64,
        }
    }

    /// Runs of inputs, none of which crosses a binade or has one of the ranks `cuts` inside it.
    pub fn pieces(&self, cuts: &[i64]) -> Vec<Range<u64>> {
        let x = self.range();
        let binade = 1_i64 << x.float().fraction_bits;
        let binades = (x.first.div_euclid(binade)..=x.last.div_euclid(binade)).map(|i| i * binade);
        let indices = binades.chain(cuts.iter().copied()).map(|rank| self.index(rank));
        let mut starts: Vec<_> = indices.chain([0, self.inputs()]).collect();
        starts.sort_unstable();
        starts.dedup();
        let longest = if x.ty == Type::F64 { F64_PIECE } else { PIECE };
        let split = |ends: &[u64]| {
            let end = ends[1];
            (ends[0]..end)
                .step_by(longest as usize)
                .map(move |start| start..end.min(start + longest))
        };
        starts.windows(2).flat_map(split).collect()
    }
}

#[inline]
fn random(operand: usize, index: u64) -> u64 {
    // An operand past the third takes its bits from far along the same sequence.
    let (slot, lap) = ((operand % MAX_OPERANDS) as u64, (operand / MAX_OPERANDS) as u64);
    mix((index * MAX_OPERANDS as u64 + slot + SEED + (lap << 40)).wrapping_mul(GOLDEN_GAMMA))
}

/// Most f64s are tiny or huge, so a draw is equally likely to be any float of the range, any of its
/// floats from 2^-20 to 2^20 in size, any number in the range, or any number in its ordinary part.
fn draw_f64(range: Interval, random: u64) -> i64 {
    let part = |from, to| Interval::nearest(range.ty, from, to).intersect(range).unwrap_or(range);
    let any_float = |range: Interval| {
        range.first.wrapping_add(((u128::from(random) * u128::from(range.count())) >> 64) as i64)
    };
    let any_number = |range: Interval| {
        let ([from, to], share) =
            (range.finite().ends(), (random >> 11) as f64 / (1_u64 << 53) as f64);
        let x = from * (1.0 - share) + to * share;
        // A sum of wide terms is coarse near zero, so its last bits are drawn too.
        let rank = Interval::nearest(range.ty, x, x).first ^ (mix(random) & 0xff) as i64;
        rank.clamp(range.first, range.last)
    };
    let (small, large) = (ORDINARY.powi(-4), ORDINARY.powi(4));
    match random % 8 {
        0 | 1 => any_float(range),
        2 => any_float(part(small, large)),
        3 => any_float(part(-large, -small)),
        4 | 5 => any_number(range),
        _ => any_number(part(-ORDINARY, ORDINARY)),
    }
}
