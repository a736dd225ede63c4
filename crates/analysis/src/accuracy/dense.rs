//! Measuring a long run of evenly spaced f32 inputs, in loops that the compiler vectorises.
//!
//! [`Stats::add`] is the specification. The true values here are fitted ones, so whatever they
//! leave in doubt is evaluated singly: a rounding, a direction, and each worst case.

use anyhow::Result;
use mufu_formula::{RUN_TOLERANCE, Reference, Truth};
use mufu_numbers::Float;

use super::stats::{Hits, METRICS, Signed, Stats, is_reversal};

const F32: Float = Float::F32;
/// The inputs whose true values are held at once, and those whose totals are taken together.
const CHUNK: usize = 1 << 15;
const TILE: usize = 512;
/// Sums are kept in this many parts on every machine, so that they are the same on each.
const LANES: usize = 8;

#[derive(Default)]
pub(super) struct Scratch {
    x: Vec<f64>,
    truths: Vec<f64>,
}

/// Operands and results, as bits.
pub(super) struct Dense<'a> {
    pub reference: &'a Reference,
    pub ceiling: f64,
    pub x: &'a [u32],
    pub y: &'a [u32],
    /// The index of the first row's input.
    pub start: u64,
    /// The rows at the start that belong to the piece before.
    pub lead: usize,
    pub counts_reversals: bool,
}

/// The tile with the largest error in one measure.
#[derive(Clone, Copy, Default)]
struct Leader {
    error: f64,
    row: usize,
}

#[inline(always)]
fn value(bits: u32) -> f64 {
    f32::from_bits(bits).into()
}

/// As [`Float::steps`], in the width that vectorises best.
#[inline(always)]
fn steps(value: f32) -> i32 {
    let size = (value.to_bits() & 0x7fff_ffff) as i32;
    if value.is_sign_negative() { -size } else { size }
}

/// What a relative error is divided by.
#[inline(always)]
fn size(value: f64) -> f64 {
    if value.abs() > F32.min_normal() { value.abs() } else { F32.min_normal() }
}

impl Dense<'_> {
    #[inline(always)]
    pub fn measure(&self, Scratch { x, truths }: &mut Scratch) -> Result<Stats> {
        let mut stats = Stats::default();
        for row in (self.lead..self.x.len()).step_by(CHUNK) {
            let rows = row..self.x.len().min(row + CHUNK);
            x.resize(rows.len(), 0.0);
            truths.resize(rows.len(), 0.0);
            x.iter_mut().zip(&self.x[rows]).for_each(|(x, &bits)| *x = value(bits));
            self.reference.along(x, truths)?;
            if self.counts_reversals {
                self.count_reversals(row, truths, &mut stats.reversals)?;
            }
            let mut leaders = [None; METRICS];
            for (row, truths) in (row..).step_by(TILE).zip(truths.chunks_mut(TILE)) {
                self.settle(row, truths)?;
                self.add_tile(row, truths, &mut stats, &mut leaders);
            }
            self.find_peaks(row, truths, leaders, &mut stats);
        }
        for metric in (0..METRICS).filter(|_| stats.measured > 0) {
            let row = (stats.peaks[metric].at - self.start) as usize;
            let mut alone = Stats::default();
            self.add_one(row, self.exactly(row)?, &mut alone);
            stats.peaks[metric].error = alone.peaks[metric].error;
        }
        Ok(stats)
    }

    fn exactly(&self, row: usize) -> Result<Truth> {
        Ok(self.reference.at(&[value(self.x[row])])?)
    }

    #[inline(never)]
    fn add_one(&self, row: usize, truth: Truth, stats: &mut Stats) {
        stats.add(F32, self.ceiling, self.start + row as u64, self.y[row].into(), truth);
    }

    #[inline(always)]
    fn count_reversals(&self, first: usize, truths: &[f64], reversals: &mut Hits) -> Result<()> {
        let singly = |row: usize, reversals: &mut Hits| {
            let point = |row| self.exactly(row).map(|truth| (value(self.y[row]), truth));
            if is_reversal(point(row - 1)?, point(row)?) {
                reversals.add(self.start + row as u64);
            }
            anyhow::Ok(())
        };
        if first > 0 {
            singly(first, reversals)?;
        }
        for offset in (1..truths.len()).step_by(TILE) {
            let (row, length) = (first + offset, TILE.min(truths.len() - offset));
            let (y0, y1) = (&self.y[row - 1..][..length], &self.y[row..][..length]);
            let (t0, t1) = (&truths[offset - 1..][..length], &truths[offset..][..length]);
            // How far the true value moved against the result, and by how much that is unsure.
            let against = |i: usize| {
                let (before, after, rise) =
                    (f32::from_bits(y0[i]), f32::from_bits(y1[i]), t1[i] - t0[i]);
                let against = if after < before {
                    rise
                } else if after > before {
                    -rise
                } else {
                    f64::NAN
                };
                (against, 2.0 * RUN_TOLERANCE * size(t0[i]))
            };
            let is_suspect = |i| against(i).0 >= -against(i).1;
            if count(length, is_suspect) == 0 {
                continue;
            }
            let is_sure = |i| against(i).0 > against(i).1;
            let mut found = hits(self.start + row as u64, length, is_sure);
            if count(length, is_suspect) as u64 > found.count {
                found = Hits::default();
                for i in (0..length).filter(|&i| is_suspect(i)) {
                    if is_sure(i) {
                        found.add(self.start + (row + i) as u64)
                    } else {
                        singly(row + i, &mut found)?
                    }
                }
            }
            reversals.merge(found);
        }
        Ok(())
    }

    /// Makes each true value round as the exact one does. One that cannot be told from the result
    /// becomes the result, so that the fit's own noise is never counted as an error.
    #[inline(always)]
    fn settle(&self, first: usize, truths: &mut [f64]) -> Result<()> {
        let margin = |truth: f64| RUN_TOLERANCE * size(truth);
        let is_near_tie = |t: f64| ((t - margin(t)) as f32) < (t + margin(t)) as f32;
        if count(truths.len(), |i| is_near_tie(truths[i])) > 0 {
            for (row, truth) in (first..).zip(&mut *truths).filter(|pair| is_near_tie(*pair.1)) {
                *truth = self.exactly(row)?.beside();
            }
        }
        for (truth, &bits) in truths.iter_mut().zip(&self.y[first..]) {
            let result = value(bits);
            *truth = if (result - *truth).abs() < margin(*truth) { result } else { *truth };
        }
        Ok(())
    }

    /// A tile whose inputs are all of one kind is added at once, and any other input by input.
    #[inline(always)]
    fn add_tile(
        &self,
        first: usize,
        truths: &[f64],
        stats: &mut Stats,
        leaders: &mut [Option<Leader>],
    ) {
        let (length, at) = (truths.len(), self.start + first as u64);
        let y = &self.y[first..][..length];
        let result = |i: usize| f32::from_bits(y[i]);
        let measured = count(length, |i| result(i).is_finite() & truths[i].is_finite());
        let (mut undefined, mut nans) = (0, 0);
        if measured < length {
            (undefined, nans) =
                (count(length, |i| truths[i].is_nan()), count(length, |i| result(i).is_nan()));
        }
        if undefined == length {
            stats.undefined += length as u64;
            return;
        }
        if undefined > 0 || measured % length > 0 || nans % length > 0 || length % LANES > 0 {
            return (first..).zip(truths).for_each(|(row, &t)| self.add_one(row, t.into(), stats));
        }

        let mut distances = [0; TILE];
        let distances = &mut distances[..length];
        for (i, distance) in distances.iter_mut().enumerate() {
            *distance = i64::from(steps(result(i))) - i64::from(steps(truths[i] as f32));
        }
        let farthest = if nans == 0 { add_distances(distances, stats) } else { i64::MAX };
        stats.saturated.merge(hits(at, length, |i| result(i).abs() >= self.ceiling as f32));
        if measured == 0 {
            return stats.lost.merge(hits(at, length, |i| distances[i] != 0));
        }
        if farthest > 0 {
            stats.flushed.merge(hits(at, length, |i| (result(i) == 0.0) & (distances[i] != 0)));
        }
        let largest = add_errors(y, truths, farthest, stats);
        for (leader, error) in leaders.iter_mut().zip(largest) {
            if leader.is_none_or(|leader| error >= leader.error) {
                *leader = Some(Leader { error, row: first });
            }
        }
    }

    /// Looks for the worst inputs in the tiles that hold them, if they beat the peaks so far.
    #[inline(always)]
    fn find_peaks(
        &self,
        first: usize,
        truths: &[f64],
        leaders: [Option<Leader>; METRICS],
        stats: &mut Stats,
    ) {
        for (metric, leader) in leaders.into_iter().enumerate() {
            let peak = &mut stats.peaks[metric];
            let Some(Leader { error, row }) = leader.filter(|leader| leader.error >= peak.error)
            else {
                continue;
            };
            let mut tile = truths[row - first..].iter().zip(&self.y[row..]).take(TILE);
            let is_worst =
                |(&truth, &bits): (&f64, &u32)| errors(bits, truth)[metric].abs() == error;
            let at = self.start + (row + tile.rposition(is_worst).unwrap_or(0)) as u64;
            if (error, at) > (peak.error, peak.at) {
                (peak.error, peak.at) = (error, at);
            }
        }
    }
}

#[inline(always)]
fn count(length: usize, happens: impl Fn(usize) -> bool) -> usize {
    let mut count = 0_u32;
    for i in 0..length {
        count += u32::from(happens(i));
    }
    count as usize
}

/// The inputs from `at` on at which something happens.
#[inline(always)]
fn hits(at: u64, length: usize, happens: impl Fn(usize) -> bool) -> Hits {
    let count = count(length, &happens) as u64;
    if count == 0 {
        return Hits::default();
    }
    let ends = [(0..length).find(|&i| happens(i)), (0..length).rfind(|&i| happens(i))];
    let [first, last] = ends.map(|i| at + i.unwrap_or(0) as u64);
    Hits { count, first, last }
}

/// Adds distances to the histogram, and gives the size of the largest.
#[inline(always)]
fn add_distances(distances: &[i64], stats: &mut Stats) -> i64 {
    let (mut from, mut most) = (i64::MAX, i64::MIN);
    for &distance in distances {
        (from, most) = (from.min(distance), most.max(distance));
    }
    let (farthest, mut counted) = (from.abs().max(most.abs()), 0);
    while counted < distances.len() {
        let to = mufu_numbers::Spread::last_in_bucket(from);
        let up_to = if to >= most {
            distances.len()
        } else {
            count(distances.len(), |i| distances[i] <= to)
        };
        stats.spread.add(from, (up_to - counted) as u64);
        (from, counted) = (to + 1, up_to);
    }
    farthest
}

/// A finite result's error in each measure. The absolute one and the ulps are signed.
#[inline(always)]
fn errors(bits: u32, truth: f64) -> [f64; METRICS] {
    let (result, rounded) = (value(bits), truth as f32);
    let distance = f64::from(steps(f32::from_bits(bits))) - f64::from(steps(rounded));
    let rounded = if rounded.is_finite() { rounded.into() } else { truth };
    let (error, gap) = (result - truth, result - rounded);
    [error, error / size(truth), F32.in_ulps(error, truth), gap, gap / size(rounded), distance]
}

/// Adds the errors of results that are all measured, and gives the largest in each measure.
#[inline(always)]
fn add_errors(y: &[u32], truths: &[f64], farthest: i64, stats: &mut Stats) -> [f64; METRICS] {
    let (mut absolute, mut ulps) = ([0.0; TILE], [0.0; TILE]);
    // The bits of a size order as the size does, and their maximum vectorises.
    let bits = |error: f64| error.abs().to_bits() as i64;
    let (mut relative, mut gap, mut relative_gap) = (0, 0, 0);
    for (((&y, &truth), absolute), ulps) in y.iter().zip(truths).zip(&mut absolute).zip(&mut ulps) {
        let errors = errors(y, truth);
        (*absolute, *ulps, relative) = (errors[0], errors[2], relative.max(bits(errors[1])));
        (gap, relative_gap) = (gap.max(bits(errors[3])), relative_gap.max(bits(errors[4])));
    }
    let (absolute, ulps) = (totals(&absolute[..y.len()]), totals(&ulps[..y.len()]));
    stats.measured += y.len() as u64;
    stats.absolute.merge(absolute);
    stats.ulps.merge(ulps);
    let [relative, gap, relative_gap] =
        [relative, gap, relative_gap].map(|x| f64::from_bits(x as u64));
    [absolute.largest(), relative, ulps.largest(), gap, relative_gap, farthest as f64]
}

#[inline(always)]
fn totals(errors: &[f64]) -> Signed {
    let (mut least, mut greatest) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
    let (mut sum, mut sum_of_sizes) = ([0.0; LANES], [0.0; LANES]);
    for errors in errors.as_chunks::<LANES>().0 {
        for (i, &error) in errors.iter().enumerate() {
            least[i] = if error < least[i] { error } else { least[i] };
            greatest[i] = if error > greatest[i] { error } else { greatest[i] };
            sum[i] += error;
            sum_of_sizes[i] += error.abs();
        }
    }
    // Hidden from the compiler, which would otherwise give up the lanes to share work with this.
    let [least, greatest, sum, sum_of_sizes] =
        std::hint::black_box([least, greatest, sum, sum_of_sizes]);
    let mut total = Signed::NONE;
    for i in 0..LANES {
        total.merge(Signed {
            least: least[i],
            greatest: greatest[i],
            sum: sum[i],
            sum_of_sizes: sum_of_sizes[i],
        });
    }
    total
}
