//! The search for one row's integers: a climb through those near a real parabola.

use anyhow::Result;
use mufu::rom::Row;

use super::Unit;
use super::constrained::Problem;
use crate::design::Output;

/// How far c0, c1 and c2 are tried from the centre, in steps.
const REACH: [i64; 3] = [2, 4, 3];
/// How often the centre may move.
const MAX_MOVES: usize = 32;
/// The inputs that give a first guess at c0, and that stand for a row in an estimate.
pub(super) const SAMPLE: usize = 256;
/// Beyond every sum of a valid unit.
const ENDLESS: i64 = 1 << 62;

struct Point {
    offset: u32,
    square: i64,
    truth: f64,
}

pub(super) struct RowSearch<'a> {
    unit: &'a Unit,
    index: usize,
    /// A power of two of them, in ascending order.
    points: Vec<Point>,
    /// At each of these offsets, the least and the greatest sum allowed.
    windows: Vec<(u32, i64, i64)>,
    /// Some window is a demand's, and not the output stage's.
    is_confined: bool,
    /// The result never moves against the function within the row.
    pub monotonic: bool,
}

impl<'a> RowSearch<'a> {
    /// A search over `count` of the row's inputs, from its first to its last.
    pub fn new(unit: &'a Unit, index: usize, segment: (f64, f64), count: u32) -> Result<Self> {
        let last = (1_u64 << unit.row_bits) - 1;
        let within = |i: u32| (u64::from(i) * last / u64::from(count - 1)) as u32;
        let arguments: Vec<_> = (0..count).map(|i| unit.argument(segment, within(i))).collect();
        let point = |(i, truth): (u32, f64)| {
            let offset = unit.locate(within(i)).1;
            Point { offset, square: unit.interpolator().square(offset), truth }
        };
        let points = (0..count).zip(unit.function.finite_along(&arguments)?).map(point).collect();
        let mut windows = Vec::new();
        if let Output::Float { table } = unit.output {
            let range = table.sum_range(index);
            windows.extend(
                [0, unit.interpolator().offsets() - 1]
                    .map(|offset| (offset, range.start, range.end - 1)),
            );
        }
        Ok(Self { unit, index, points, windows, is_confined: false, monotonic: false })
    }

    /// The best row that is found from the free fit `start`, and its largest error.
    pub fn best(&self, start: [i64; 3]) -> Option<(f64, Row)> {
        let lacks_a_term = self.unit.grid(self.index).bits.contains(&0);
        if !(self.is_confined || self.monotonic || lacks_a_term) {
            return self.starts(start).find_map(|start| self.climb(self.tilted(start)));
        }
        // A coarse result hides small steps backward, so the free fit may do after all.
        let climbs = [start, self.constrained_start()].map(|start| self.climb(self.tilted(start)));
        let best = climbs.into_iter().flatten().min_by(|a, b| a.0.total_cmp(&b.0));
        best.or_else(|| self.starts(start).skip(1).find_map(|start| self.climb(self.tilted(start))))
    }

    /// The integers nearest to the best real parabola that meets the demands.
    fn constrained_start(&self) -> [i64; 3] {
        let (unit, steps) = (self.unit, self.unit.steps(self.index));
        let position = |offset: u32| f64::from(offset) / f64::from(unit.interpolator().offsets());
        let real = |sum: i64| libm::ldexp(sum as f64, -unit.scale);
        let wanted = |point: &Point| {
            (position(point.offset), point.truth + unit.output.mean_rounding_loss(point.truth))
        };
        let window =
            |&(offset, low, high): &(u32, i64, i64)| (position(offset), real(low), real(high));
        // A parabola's slope is linear, so the first and the last step of each sign settle it.
        let outermost = |sign: f64| {
            let has_sign = move |pair: &&[Point]| {
                self.monotonic && (pair[1].truth - pair[0].truth) * sign > 0.0
            };
            let ends =
                [self.points.windows(2).find(has_sign), self.points.windows(2).rfind(has_sign)];
            ends.into_iter().flatten().map(move |pair| {
                (position(pair[0].offset).midpoint(position(pair[1].offset)), sign)
            })
        };
        let problem = Problem {
            samples: self.sample(SAMPLE / 8).map(wanted).collect(),
            windows: self.windows.iter().map(window).collect(),
            slopes: [-1.0, 1.0].into_iter().flat_map(outermost).collect(),
        };
        let greatest_c2 = (1_u64 << unit.grid(self.index).bits[2]) - 1;
        let [q1, q2] = problem.solve(steps[2], greatest_c2 as f64);
        [0, (q1 / steps[1]).round() as i64, (q2 / steps[2]).round() as i64]
    }

    /// About `count` of the points, the first and the last among them.
    fn sample(&self, count: usize) -> impl Iterator<Item = &Point> {
        self.points.iter().step_by(self.points.len().div_ceil(count)).chain(self.points.last())
    }

    /// Where to start a climb: at the best fit, or else, if that cannot meet the demands, at rows
    /// that flatten by degrees into its chord, and then into a constant.
    fn starts(&self, [c0, c1, c2]: [i64; 3]) -> impl Iterator<Item = [i64; 3]> {
        let steps = self.unit.steps(self.index);
        let flattened = move |sixteenths: i32| {
            let taken = c2 as f64 * f64::from(sixteenths) / 16.0;
            [c0, c1.saturating_add((taken * steps[2] / steps[1]).round() as i64), c2 - taken as i64]
        };
        (0..=16).map(flattened).chain([[c0, 0, 0]])
    }

    fn value(&self, sum: i64) -> f64 {
        self.unit.output.value(self.unit.scale, sum)
    }

    /// Demands a result in `low..=high` at an offset.
    pub fn confine(&mut self, offset: u32, low: f64, high: f64) {
        let first_sum = |is_beyond: &dyn Fn(f64) -> bool| {
            let (mut below, mut above) = (-ENDLESS, ENDLESS);
            while below + 1 < above {
                let middle = below.midpoint(above);
                *(if is_beyond(self.value(middle)) { &mut above } else { &mut below }) = middle;
            }
            above
        };
        let window =
            (offset, first_sum(&|value| value >= low), first_sum(&|value| value > high) - 1);
        self.windows.push(window);
        self.is_confined = true;
    }

    /// The same row, with c1 changed just enough for some c0 to pass through the windows.
    fn tilted(&self, mut stored: [i64; 3]) -> [i64; 3] {
        let grid = self.unit.grid(self.index);
        for (&(from, low, _), &(to, _, high)) in
            self.windows.iter().flat_map(|a| self.windows.iter().map(move |b| (a, b)))
        {
            let sum = |offset| {
                i128::from(self.unit.interpolator().sum(grid.align(stored).into(), offset))
            };
            // With one step of c0 to spare, so that a point of its grid is left.
            let excess = (sum(to) - i128::from(high)) - (sum(from) - i128::from(low))
                + (1 << grid.shifts[0]);
            let run = (i128::from(to) - i128::from(from)) << grid.shifts[1];
            if excess > 0 && run != 0 {
                let (steps, limit) = (excess / run + run.signum(), (1 << grid.bits[1]) - 1);
                stored[1] = (i128::from(stored[1]) - steps).clamp(-limit, limit) as i64;
            }
        }
        stored
    }

    /// The best row near `centre` that meets the demands, and its largest error.
    pub fn climb(&self, mut centre: [i64; 3]) -> Option<(f64, Row)> {
        let (grid, steps) = (self.unit.grid(self.index), self.unit.steps(self.index));
        let outward =
            |i: usize| (0..=2 * REACH[i]).map(|n| if n % 2 == 0 { n / 2 } else { -1 - n / 2 });
        let fit = |i: usize, c: i64| c.clamp(1 - (1 << grid.bits[i]), (1 << grid.bits[i]) - 1);
        let mut best: Option<(f64, [i64; 3])> = None;
        let mut tried = std::collections::HashSet::new();
        for _ in 0..MAX_MOVES {
            for (d1, d2) in outward(1).flat_map(|d1| outward(2).map(move |d2| (d1, d2))) {
                // As in the second pass, c2 makes up for a change in c1.
                let make_up = (d1 as f64 * steps[1] / steps[2]).round().clamp(-1e15, 1e15) as i64;
                let (c1, c2) =
                    (fit(1, fit(1, centre[1]) + d1), fit(2, fit(2, centre[2]) - make_up + d2));
                if !tried.insert((c1, c2)) {
                    continue;
                }
                let (guess, least, greatest) = self.constant_terms(grid.align([0, c1, c2]).into());
                for c0 in outward(0).map(|d0| fit(0, guess.max(least).min(greatest)) + d0) {
                    if (least..=greatest).contains(&c0) && fit(0, c0) == c0 {
                        let limit = best.map_or(f64::INFINITY, |(error, _)| error);
                        let error = self.error_below(grid.align([c0, c1, c2]).into(), limit);
                        best = error.map(|error| (error, [c0, c1, c2])).or(best);
                    }
                }
            }
            match best {
                Some((_, stored)) if stored != centre => centre = stored,
                _ => break,
            }
        }
        best.map(|(error, stored)| (error, grid.align(stored).into()))
    }

    /// For a row whose c0 is 0: the c0 that centres the error, and the least and greatest allowed.
    fn constant_terms(&self, row: Row) -> (i64, i64, i64) {
        let (unit, shift) = (self.unit, self.unit.grid(self.index).shifts[0]);
        let (low, high) =
            self.sample(SAMPLE / 4).fold((f64::MAX, f64::MIN), |(low, high), point| {
                let wanted = libm::ldexp(
                    point.truth + unit.output.mean_rounding_loss(point.truth),
                    unit.scale,
                );
                let missing = wanted - point.sum(row) as f64;
                (low.min(missing), high.max(missing))
            });
        let guess = libm::ldexp(low.midpoint(high), -(shift as i32)).round() as i64;
        self.windows.iter().fold(
            (guess, -ENDLESS, ENDLESS),
            |(guess, least, greatest), &(offset, low, high)| {
                let rest = unit.interpolator().sum(row, offset);
                (guess, least.max(-((rest - low) >> shift)), greatest.min((high - rest) >> shift))
            },
        )
    }

    /// A row's largest error, if that is below `limit` and the row is as monotonic as demanded.
    fn error_below(&self, row: Row, limit: f64) -> Option<f64> {
        // Coarse strides first: most candidates fail within a few points.
        let (len, mut worst) = (self.points.len(), 0.0_f64);
        for stride in
            [len / 8, len / 128, len / 4096].into_iter().filter(|&stride| stride > 1).chain([1])
        {
            let mut previous = None;
            for point in self.points.iter().step_by(stride) {
                let value = self.value(point.sum(row));
                worst = worst.max((value - point.truth).abs());
                let reverses = previous.is_some_and(|(a, b)| (value - a) * (point.truth - b) < 0.0);
                if worst >= limit || self.monotonic && stride == 1 && reverses {
                    return None;
                }
                previous = Some((value, point.truth));
            }
        }
        Some(worst)
    }
}

impl Point {
    #[inline]
    fn sum(&self, row: Row) -> i64 {
        row.sum(self.offset, self.square)
    }
}
