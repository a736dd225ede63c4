//! Choosing each row's integers against the datapath itself, with its truncating squarer and its
//! output stage. The three passes give the start, and the search climbs from there.

use anyhow::{Context, Result, bail, ensure};
use mufu::rom::Row;
use rayon::prelude::*;

use super::request::fit_rows;
use super::{Design, Output, Request, Unit};
use crate::fit::{self, Minimax, Segment};

/// How far c0, c1 and c2 are tried from the centre, in steps.
const REACH: [i64; 3] = [2, 4, 3];
/// How often the centre may move.
const MAX_MOVES: usize = 32;
/// The inputs that give a first guess at c0, and that stand for a row in an estimate.
const SAMPLE: usize = 256;
/// Beyond every sum of a valid unit.
const ENDLESS: i64 = 1 << 62;

/// What a design must do besides being accurate.
#[derive(Clone, Debug, Default)]
pub struct Demands {
    /// Arguments, with their exact results.
    pub pins: Vec<(f64, f64)>,
    /// The result never moves against the function.
    pub monotonic: bool,
}

impl Design {
    /// The best coefficients found for a unit.
    pub fn search(unit: Unit, demands: &Demands) -> Result<Self> {
        unit.validate()?;
        let fits = fit_rows(&unit)?;
        Self::refine(unit, &fits, demands)
    }

    /// The best coefficients found for a fixed-point unit with these index bits and widths.
    pub fn fixed_point(
        request: &Request,
        index_bits: u32,
        widths: [u32; 3],
        demands: &Demands,
    ) -> Result<Self> {
        let fitted = request.fit(index_bits)?;
        let unit = fitted.unit(widths)?;
        let (c0, result) = (widths[0], request.output_bits);
        ensure!(
            c0 + 1 >= result,
            "c0's {c0} bits are too narrow for a {result}-bit result; widen it, or lower --output-bits"
        );
        if request.fraction_bits.is_some() {
            check_widths(&unit, &fitted.fits)?;
        }
        Self::refine(unit, &fitted.fits, demands)
    }

    pub(super) fn refine(unit: Unit, fits: &[Minimax], demands: &Demands) -> Result<Self> {
        let pins =
            demands.pins.iter().map(|&pin| locate_pin(&unit, pin)).collect::<Result<Vec<_>>>()?;
        let segments: Vec<_> = fit::segments(&unit.spans).collect();
        let one_row = |(index, fit): (usize, &Minimax)| {
            let start = fit::three_passes(
                &Segment::new(&unit.function, segments[index])?,
                fit,
                unit.steps(index),
            )?;
            let mut search = RowSearch::new(&unit, index, segments[index], 1 << unit.row_bits)?;
            for &(_, offset, value) in pins.iter().filter(|pin| pin.0 == index) {
                search.confine(offset, value, value);
            }
            if demands.monotonic {
                search.demand_monotonic(&segments)?;
            }
            let found = search.starts(start).find_map(|start| search.climb(search.tilted(start)));
            found.map(|(_, row)| row).with_context(|| {
                let (start, pinned) =
                    (segments[index].0, if demands.pins.is_empty() { "" } else { "--pin or " });
                format!(
                    "no coefficients for row {index}, from x = {start}, meet {pinned}--monotonic; \
                     use more index bits, or wider coefficients"
                )
            })
        };
        let rows: Vec<_> = fits.par_iter().enumerate().map(one_row).collect();
        Self::new(unit, &rows.into_iter().collect::<Result<Vec<_>>>()?)
    }
}

/// An alignment that the user fixed may leave a coefficient no room. One that only rounds up to just
/// beyond its field is fine: the search stays inside.
fn check_widths(unit: &Unit, fits: &[Minimax]) -> Result<()> {
    for (row, fit) in fits.iter().enumerate() {
        for (i, width) in unit.grid(row).bits.into_iter().enumerate() {
            let needed = (fit.coefficients[i].to_f64().abs() / unit.steps(row)[i]).log2();
            ensure!(
                needed <= f64::from(width) + 1e-6,
                "{width} bits are too narrow for c{i}: row {row} needs {}",
                needed.ceil()
            );
        }
    }
    Ok(())
}

/// The rows that a search on a sample of the inputs finds, and their largest error on it. A search
/// on every input can hardly do better.
pub(super) fn estimate(unit: &Unit, fits: &[Minimax]) -> Result<(f64, Vec<Row>)> {
    let segments: Vec<_> = fit::segments(&unit.spans).collect();
    let one_row = |(index, fit): (usize, &Minimax)| {
        let start = std::array::from_fn(|i| {
            (fit.coefficients[i].to_f64() / unit.steps(index)[i]).round() as i64
        });
        let search =
            RowSearch::new(unit, index, segments[index], SAMPLE.min(1 << unit.row_bits) as u32)?;
        Ok(search.climb(start).unwrap_or((f64::INFINITY, Row::default())))
    };
    let (errors, rows): (Vec<f64>, _) =
        fits.par_iter().enumerate().map(one_row).collect::<Result<_>>()?;
    Ok((errors.into_iter().fold(0.0, f64::max), rows))
}

/// A pin's row, offset and result.
fn locate_pin(unit: &Unit, (x, y): (f64, f64)) -> Result<(usize, u32, f64)> {
    let Some((row, segment)) = fit::segments(&unit.spans)
        .enumerate()
        .find(|(_, (a, length))| (*a..a + length).contains(&x))
    else {
        bail!("the pin at x = {x} is outside the interval, whose upper end is no input");
    };
    let within = ((x - segment.0) / segment.1 * f64::from(1 << unit.row_bits)).round() as u32;
    let input = unit.argument(segment, within);
    ensure!(
        (input - x).abs() <= 1e-12 * segment.1,
        "the pin at x = {x} is no input; the nearest is {input}"
    );
    let nearest = unit.output.nearest(y);
    ensure!(
        nearest == y,
        "the pinned result {y} is not one that the unit can give; the nearest is {nearest}"
    );
    Ok((row, unit.locate(within).1, y))
}

struct Point {
    offset: u32,
    square: i64,
    truth: f64,
}

struct RowSearch<'a> {
    unit: &'a Unit,
    index: usize,
    /// A power of two of them, in ascending order.
    points: Vec<Point>,
    /// At each of these offsets, the least and the greatest sum allowed.
    windows: Vec<(u32, i64, i64)>,
    monotonic: bool,
}

impl<'a> RowSearch<'a> {
    /// A search over `count` of the row's inputs, from its first to its last.
    fn new(unit: &'a Unit, index: usize, segment: (f64, f64), count: u32) -> Result<Self> {
        let last = (1_u64 << unit.row_bits) - 1;
        let point = |i: u32| {
            let within = (u64::from(i) * last / u64::from(count - 1)) as u32;
            let offset = unit.locate(within).1;
            Ok(Point {
                offset,
                square: unit.interpolator().square(offset),
                truth: unit.truth(unit.argument(segment, within))?,
            })
        };
        let points = (0..count).map(point).collect::<Result<_>>()?;
        let mut windows = Vec::new();
        if let Output::Float { table } = unit.output {
            let range = table.sum_range(index);
            windows.extend(
                [0, unit.interpolator().offsets() - 1]
                    .map(|offset| (offset, range.start, range.end - 1)),
            );
        }
        Ok(Self { unit, index, points, windows, monotonic: false })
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
    fn confine(&mut self, offset: u32, low: f64, high: f64) {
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
    }

    /// Rows meet at the correctly rounded value of their border, so each can be searched alone.
    fn demand_monotonic(&mut self, segments: &[(f64, f64)]) -> Result<()> {
        self.monotonic = true;
        let (unit, last) = (self.unit, (1 << self.unit.row_bits) - 1);
        for (border, within) in [(self.index, 0), (self.index + 1, last)] {
            if (1..segments.len()).contains(&border) {
                let before = unit.truth(unit.argument(segments[border - 1], last))?;
                let after = unit.truth(segments[border].0)?;
                let (meeting, offset) = (unit.output.nearest(after), unit.locate(within).1);
                match (after >= before) == (within == 0) {
                    true => self.confine(offset, meeting, f64::INFINITY),
                    false => self.confine(offset, f64::NEG_INFINITY, meeting),
                }
            }
        }
        Ok(())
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
    fn climb(&self, mut centre: [i64; 3]) -> Option<(f64, Row)> {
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
        let sample = self
            .points
            .iter()
            .step_by(self.points.len().div_ceil(SAMPLE / 4))
            .chain(self.points.last());
        let (low, high) = sample.fold((f64::MAX, f64::MIN), |(low, high), point| {
            let wanted =
                libm::ldexp(point.truth + unit.output.mean_rounding_loss(point.truth), unit.scale);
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
