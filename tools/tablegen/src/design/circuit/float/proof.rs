//! A float unit's netlist on every input.

use anyhow::Result;
use mufu::Backend;
use mufu_files::progress::progress_bar;
use mufu_numbers::power_of_two;
use rayon::prelude::*;
use serde::Serialize;

use super::{FloatTruth, Tolerance};
use crate::netlist::Netlist;

/// The inputs that go through the netlist together, those whose true values are fitted together, and those that are judged together.
const BATCH_BITS: u32 = 18;
const RUN: usize = 1 << 14;
const GROUP: usize = 256;
/// Added to an error in ulps, it leaves that in its low bits, as an integer.
const COUNTER: f64 = 1_048_576.0;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct FloatScore {
    pub inputs: u64,
    /// In units of the true value's last place, over the inputs that do not pass by the floor.
    pub largest_error_ulps: f64,
    pub largest_error_at: f64,
    pub mean_error_ulps: f64,
    /// How many inputs pass only by the floor, and their largest absolute error.
    pub inputs_under_floor: u64,
    pub largest_error_under_floor: f64,
    /// The share of results that are the nearest one possible.
    pub exactly_rounded: f64,
    /// How often the result moves against the function from one input to the next.
    pub monotonicity_breaks: u64,
    pub rom_bits: u64,
}

/// A result's value, and the true one.
type Point = (f64, f64);

/// The score of some neighbouring inputs, in which the mean and the share are totals.
#[derive(Clone, Copy)]
struct Tally {
    score: FloatScore,
    first: Point,
    last: Point,
}

enum Stop {
    /// A result is out of tolerance.
    Miss,
    Error(anyhow::Error),
}

impl FloatTruth {
    /// The score, unless some result is out of tolerance.
    pub fn prove(&self, netlist: &Netlist, tolerance: Tolerance) -> Result<Option<FloatScore>> {
        let bits = self.ports.input().bits();
        let (batch_bits, index_bits) = (bits.min(BATCH_BITS), bits.saturating_sub(BATCH_BITS));
        let bar = (index_bits > 0).then(|| progress_bar("proving every input", 1 << index_bits));
        // In a scattered order, a fault shows early.
        let scattered = |index: u32| index.reverse_bits().unbounded_shr(32 - index_bits);
        let batch = |index: u32| {
            let inputs: Vec<_> =
                (0..1 << batch_bits).map(|low| scattered(index) << batch_bits | low).collect();
            let results = netlist.evaluate(&inputs);
            bar.iter().for_each(|bar| bar.inc(1));
            Backend::best().vectorize(
                #[inline(always)]
                || self.batch(inputs[0], &results, tolerance),
            )
        };
        let tallies: Vec<_> = match (0..1 << index_bits).into_par_iter().map(batch).collect() {
            Ok(tallies) => tallies,
            Err(Stop::Miss) => return Ok(None),
            Err(Stop::Error(error)) => return Err(error),
        };
        let in_order = (0..1 << index_bits).map(|index| tallies[scattered(index) as usize]);
        let mut score = in_order.reduce(Tally::followed_by).expect("there are inputs").score;
        score.exactly_rounded /= score.inputs as f64;
        score.mean_error_ulps /= (score.inputs - score.inputs_under_floor) as f64;
        Ok(Some(FloatScore { rom_bits: netlist.table.bits(), ..score }))
    }

    #[inline(always)]
    fn batch(&self, first: u32, results: &[u32], tolerance: Tolerance) -> Result<Tally, Stop> {
        let length = RUN.min(results.len());
        let (mut x, mut truths, mut tally) = (vec![0.0; length], vec![0.0; length], None::<Tally>);
        for (index, results) in results.chunks(length).enumerate() {
            let first = first + (index * length) as u32;
            self.along(first, &mut x, &mut truths).map_err(Stop::Error)?;
            let start = (self.ports.output().value(results[0].into()), truths[0]);
            let tally = tally.get_or_insert(Tally::new(start));
            let singly = |tally: &mut Tally, i: usize, count: usize| {
                let truth =
                    self.settled(first + i as u32, truths[i], tolerance).map_err(Stop::Error)?;
                tally
                    .add(self, (x[i], truth, results[i]), count as u64, tolerance)
                    .then_some(())
                    .ok_or(Stop::Miss)
            };
            if !self.is_listed() && self.is_tail(x[1], &truths[1..], &results[1..]) {
                singly(tally, 0, 1)?;
                singly(tally, length - 1, length - 1)?;
                continue;
            }
            for start in (0..length).step_by(GROUP) {
                let group =
                    (&x[start..][..GROUP], &truths[start..][..GROUP], &results[start..][..GROUP]);
                if self.is_listed() || !tally.add_ordinary(self, group, tolerance) {
                    (start..start + GROUP).try_for_each(|i| singly(tally, i, 1))?;
                }
            }
        }
        Ok(tally.expect("a batch has inputs"))
    }

    /// Whether one input stands for all: their results are the same, and so are their errors.
    #[inline(always)]
    fn is_tail(&self, x: f64, truths: &[f64], results: &[u32]) -> bool {
        if results.iter().fold(0, |differing, result| differing | result ^ results[0]) != 0 {
            return false;
        }
        let bits = || truths.iter().map(|truth| truth.to_bits() as i64);
        let ends = [bits().fold(i64::MAX, i64::min), bits().fold(i64::MIN, i64::max)];
        // Only an overflow or a flush leaves no error both at a true value and a little to each side of it.
        let has_no_error = |end: i64| {
            let truth = f64::from_bits(end as u64);
            [truth - self.doubt(truth), truth + self.doubt(truth)]
                .iter()
                .all(|&y| self.error(x, y, results[0]).0 == 0.0)
        };
        ends[0] == ends[1] || ends.into_iter().all(has_no_error)
    }
}

#[inline(always)]
fn is_reversed(before: Point, after: Point) -> bool {
    (after.0 - before.0) * (after.1 - before.1) < 0.0
}

impl Tally {
    fn new(first: Point) -> Self {
        Self { score: FloatScore::default(), first, last: first }
    }

    /// Counts a result so many times, and tells whether it is within the tolerance.
    #[inline(always)]
    fn add(
        &mut self,
        judge: &FloatTruth,
        (x, truth, result): (f64, f64, u32),
        count: u64,
        tolerance: Tolerance,
    ) -> bool {
        let (score, output) = (&mut self.score, judge.ports.output());
        let (point, (error, in_ulps)) =
            ((output.value(result.into()), truth), judge.error(x, truth, result));
        let is_rounded = (result == judge.rounded(truth)) | (error == 0.0);
        score.inputs += count;
        score.exactly_rounded += (u64::from(is_rounded) * count) as i64 as f64;
        score.monotonicity_breaks +=
            u64::from(is_reversed(std::mem::replace(&mut self.last, point), point));

        let doubt = judge.doubt(truth) / 2.0;
        let is_near = in_ulps + output.in_ulps(doubt, truth) < tolerance.ulps;
        if !is_rounded & !is_near {
            score.inputs_under_floor += count;
            score.largest_error_under_floor = score.largest_error_under_floor.max(error);
            return error + doubt <= tolerance.floor;
        }
        score.mean_error_ulps += in_ulps * count as i64 as f64;
        if in_ulps > score.largest_error_ulps {
            (score.largest_error_ulps, score.largest_error_at) = (in_ulps, x);
        }
        true
    }

    /// The same in a loop of vectors, for fitted true values. It does nothing, and says so, unless all
    /// are ordinary numbers whose results clearly pass.
    #[inline(always)]
    fn add_ordinary(
        &mut self,
        judge: &FloatTruth,
        (x, truths, results): (&[f64], &[f64], &[u32]),
        tolerance: Tolerance,
    ) -> bool {
        let (output, fraction_bits) = (judge.ports.output(), judge.ports.output().fraction_bits);
        let (sign_bit, least_normal, flushes) =
            (output.sign_bit(), output.min_normal(), judge.ports.flush);
        let (least, greatest) =
            (if flushes { least_normal } else { 0.0 }, output.value(output.infinity() - 1));
        let (rebias, last_place) =
            (least_normal.to_bits() - (1 << 52), power_of_two(-(fraction_bits as i32)));
        let per_last_place = 1.0 / last_place;
        let (mut values, mut in_ulps) = ([0.0; GROUP], [0.0; GROUP]);
        // Sums and maxima are of bits, which the compiler may take in any order.
        let (
            mut is_odd,
            mut rounded,
            mut under_floor,
            mut total,
            mut largest,
            mut largest_under_floor,
        ) = (false, 0, 0, 0_u64, 0, 0);
        for i in 0..GROUP {
            let (result, size) = (u64::from(results[i]), truths[i].abs());
            let as_normal = f64::from_bits(((result & !sign_bit) << (52 - fraction_bits)) + rebias);
            let value =
                if as_normal < least_normal { 2.0 * as_normal - least_normal } else { as_normal };
            let doubt = super::doubt(size);
            let binade = (if size - doubt > least_normal { size - doubt } else { least_normal })
                .to_bits()
                >> 52
                << 52;
            let (ulp, per_ulp) = (
                f64::from_bits(binade) * last_place,
                f64::from_bits((2046 << 52) - binade) * per_last_place,
            );

            let error = (value - size).abs();
            let (is_rounded, is_near) =
                (error + doubt < ulp / 2.0, (error + doubt / 2.0) * per_ulp < tolerance.ulps);
            is_odd |= !((size >= least) & (size <= greatest))
                | (value > greatest)
                | (value != 0.0) & (value < least)
                | ((result & sign_bit != 0) != truths[i].is_sign_negative())
                | !(is_near | (error + doubt / 2.0 <= tolerance.floor));
            (values[i], in_ulps[i]) = (value, if is_near { error * per_ulp } else { 0.0 });
            rounded += u64::from(is_rounded);
            under_floor += u64::from(!is_near);
            total += (in_ulps[i] + COUNTER).to_bits() - COUNTER.to_bits();
            largest = largest.max(in_ulps[i].to_bits() as i64);
            largest_under_floor =
                largest_under_floor.max(if is_near { 0 } else { error.to_bits() as i64 });
        }
        if is_odd || x[0] == 0.0 {
            return false;
        }

        let (score, point) =
            (&mut self.score, |i: usize| (values[i].copysign(truths[i]), truths[i]));
        score.inputs += GROUP as u64;
        score.exactly_rounded += rounded as f64;
        score.inputs_under_floor += under_floor;
        score.largest_error_under_floor =
            score.largest_error_under_floor.max(f64::from_bits(largest_under_floor as u64));
        score.mean_error_ulps += total as f64 * (COUNTER.next_up() - COUNTER);
        score.monotonicity_breaks +=
            u64::from(is_reversed(std::mem::replace(&mut self.last, point(GROUP - 1)), point(0)));
        for i in 1..GROUP {
            score.monotonicity_breaks += u64::from(is_reversed(point(i - 1), point(i)));
        }
        let largest = f64::from_bits(largest as u64);
        if largest > score.largest_error_ulps {
            // Where the error grows along the inputs, the last is the one.
            let at = in_ulps.iter().rposition(|&error| error == largest).unwrap_or(0);
            (score.largest_error_ulps, score.largest_error_at) = (largest, x[at]);
        }
        true
    }

    fn followed_by(self, next: Self) -> Self {
        let (a, b) = (self.score, next.score);
        let score = FloatScore {
            inputs: a.inputs + b.inputs,
            mean_error_ulps: a.mean_error_ulps + b.mean_error_ulps,
            inputs_under_floor: a.inputs_under_floor + b.inputs_under_floor,
            largest_error_under_floor: a.largest_error_under_floor.max(b.largest_error_under_floor),
            exactly_rounded: a.exactly_rounded + b.exactly_rounded,
            monotonicity_breaks: a.monotonicity_breaks
                + b.monotonicity_breaks
                + u64::from(is_reversed(self.last, next.first)),
            ..if b.largest_error_ulps > a.largest_error_ulps { b } else { a }
        };
        Self { score, first: self.first, last: next.last }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::design::circuit::{FloatPorts, FloatType};

    /// The score of a function's nearest results from one f32 on, with one of them changed.
    fn score(
        function: &str,
        first: f32,
        flush: bool,
        change: fn(u32) -> u32,
    ) -> Option<FloatScore> {
        let ports = FloatPorts { r#type: FloatType::F32, output_type: None, flush };
        let truth = FloatTruth::new(&function.to_owned().try_into().unwrap(), ports).unwrap();
        let inputs = (0..RUN as u32).map(|i| first.to_bits() + i);
        let mut results =
            Vec::from_iter(inputs.map(|input| truth.rounded(truth.at(input).unwrap())));
        results[1234] = change(results[1234]);
        let tally = truth.batch(first.to_bits(), &results, Tolerance { ulps: 2.0, floor: 0.0 });
        tally.ok().map(|tally| tally.score)
    }

    #[test]
    fn one_wrong_result_fails_the_proof_wherever_it_lies() {
        // Ordinary results, subnormal ones, a flat tail, an overflow, a flush and a NaN.
        for (function, first, flush) in [
            ("exp(x)", 1.0, false),
            ("exp(x)", -96.0, false),
            ("tanh(x)", 64.0, false),
            ("exp(x)", 96.0, false),
            ("exp(x)", -96.0, true),
            ("log(x)", -1.0, false),
        ] {
            let right = score(function, first, flush, |result| result).unwrap();
            assert!(
                right.inputs == RUN as u64 && right.largest_error_ulps <= 0.5001,
                "{function} at {first}"
            );
            assert!(score(function, first, flush, |result| result ^ 1 << 30).is_none());
            if function != "log(x)" {
                assert!(
                    score(function, first, flush, |result| result + 3).is_none(),
                    "{function} at {first}"
                );
                assert!(score(function, first, flush, |result| result ^ 1 << 31).is_none());
            }
        }
    }

    #[test]
    fn a_result_that_is_a_little_off_shows_in_the_score() {
        let [right, off] = [|result| result, |result| result + 1]
            .map(|change| score("x / 3", 1.0, false, change).unwrap());
        assert_eq!((right.exactly_rounded, right.monotonicity_breaks), (RUN as f64, 0));
        assert_eq!(
            (off.exactly_rounded, off.largest_error_at),
            (RUN as f64 - 1.0, 1.0 + 1234.0 * f64::from(f32::EPSILON))
        );
        assert!(
            (right.largest_error_ulps - 1.0 / 3.0).abs() < 1e-4 && off.largest_error_ulps > 0.6
        );
    }
}
