//! Choosing each row's integers against the datapath itself, with its truncating squarer and its
//! output stage. The three passes give the start, and the search climbs from there.

use anyhow::{Context, Result, bail, ensure};
use mufu::rom::Row;
use rayon::prelude::*;

use super::request::fit_rows;
use super::row_search::{RowSearch, SAMPLE};
use super::{Request, TableDesign, Unit};
use crate::design::Demands;
use crate::fit::{self, Minimax, Segment};

/// c0 has at least this share of the result's bits. With less, most of those would be noise.
const C0_SHARE: u32 = 3;

impl TableDesign {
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
        let unit = fitted.unit(widths, demands.monotonic)?;
        let (c0, result) = (widths[0], request.output_bits);
        ensure!(
            c0 >= narrowest_c0(result),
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
        let segments = fit::segments(&unit.spans).collect();
        let search =
            TableSearch { unit: &unit, fits, segments, pins, monotonic: demands.monotonic };
        let alone = |index: usize| search.row(index, [None; 2]);
        let alone: Vec<_> = (0..fits.len()).into_par_iter().map(alone).collect();
        let alone = alone.into_iter().collect::<Result<Vec<_>>>()?;
        let rows = match demands.monotonic {
            true => search.joined(&alone)?,
            false => alone.into_iter().map(|(_, row)| row).collect(),
        };
        Self::new(unit, &rows)
    }
}

pub(super) fn narrowest_c0(output_bits: u32) -> u32 {
    output_bits.div_ceil(C0_SHARE)
}

struct TableSearch<'a> {
    unit: &'a Unit,
    fits: &'a [Minimax],
    segments: Vec<(f64, f64)>,
    /// Each pin's row, offset and result.
    pins: Vec<(usize, u32, f64)>,
    monotonic: bool,
}

/// The least and the greatest result that a row may have at one of its ends.
type Window = (f64, f64);

impl TableSearch<'_> {
    /// The offsets of a row's first and last input.
    fn ends(&self) -> [u32; 2] {
        [0, self.unit.locate((1 << self.unit.row_bits) - 1).1]
    }

    /// The best row that is found within windows at its ends, and its largest error.
    fn row(&self, index: usize, windows: [Option<Window>; 2]) -> Result<(f64, Row)> {
        let (unit, segment) = (self.unit, self.segments[index]);
        let start = fit::three_passes(
            &Segment::new(&unit.function, segment)?,
            &self.fits[index],
            unit.steps(index),
        )?;
        let mut search = RowSearch::new(unit, index, segment, 1 << unit.row_bits)?;
        search.monotonic = self.monotonic;
        for &(_, offset, value) in self.pins.iter().filter(|pin| pin.0 == index) {
            search.confine(offset, value, value);
        }
        for (offset, window) in self.ends().into_iter().zip(windows) {
            window.inspect(|&(low, high)| search.confine(offset, low, high));
        }
        search.best(start).with_context(|| {
            let pinned = if self.pins.is_empty() { "" } else { "--pin or " };
            format!(
                "no coefficients for row {index}, from x = {}, meet {pinned}--monotonic; \
                 use more index bits, or wider coefficients",
                segment.0
            )
        })
    }

    /// Rows that are monotonic alone may still step backward from one to the next. Each border gets
    /// a value for its rows to meet at, and those that overstep it are searched again.
    fn joined(&self, alone: &[(f64, Row)]) -> Result<Vec<Row>> {
        let mut windows = vec![[None; 2]; alone.len()];
        for index in 1..alone.len() {
            if let Some([before, after]) = self.border(index, alone)? {
                (windows[index - 1][1], windows[index][0]) = (Some(before), Some(after));
            }
        }
        let one_row = |(index, windows): (usize, [Option<Window>; 2])| {
            let holds = |(offset, window): (u32, Option<Window>)| {
                window.is_none_or(|(low, high)| {
                    (low..=high).contains(&self.value(alone[index].1, offset))
                })
            };
            let is_inside = self.ends().into_iter().zip(windows).all(holds);
            Ok(if is_inside { alone[index].1 } else { self.row(index, windows)?.1 })
        };
        let rows: Vec<_> = windows.into_par_iter().enumerate().map(one_row).collect();
        rows.into_iter().collect()
    }

    /// The windows on both sides of the border before a row, unless the function is flat there.
    fn border(&self, index: usize, alone: &[(f64, Row)]) -> Result<Option<[Window; 2]>> {
        let (unit, [first, last]) = (self.unit, self.ends());
        let before = unit
            .function
            .finite_at(unit.argument(self.segments[index - 1], (1 << unit.row_bits) - 1))?;
        let after = unit.function.finite_at(self.segments[index].0)?;
        // Rows that are as good give way alike. One that is clearly worse hardly does, since it may
        // set the largest error, and a pinned end not at all.
        let side = |row: usize, offset: u32| {
            let is_pinned = self.pins.iter().any(|pin| (pin.0, pin.1) == (row, offset));
            (self.value(alone[row].1, offset), alone[row].0, is_pinned)
        };
        let meeting = match [side(index - 1, last), side(index, first)] {
            [(a, _, true), _] | [_, (a, _, true)] => a,
            [(a, error_a, _), (b, error_b, _)] => {
                let ratio = if error_a == error_b { 1.0 } else { error_a / error_b };
                let share = 1.0 / (1.0 + ratio.powi(8));
                unit.output.nearest(a + (b - a) * share)
            }
        };
        let (below, above) = ((f64::NEG_INFINITY, meeting), (meeting, f64::INFINITY));
        Ok((after != before).then_some(if after > before {
            [below, above]
        } else {
            [above, below]
        }))
    }

    fn value(&self, row: Row, offset: u32) -> f64 {
        self.unit.output.value(self.unit.scale, self.unit.interpolator().sum(row, offset))
    }
}

/// An alignment that the user fixed may leave a coefficient no room. One that only rounds up to just
/// beyond its field is fine: the search stays inside.
fn check_widths(unit: &Unit, fits: &[Minimax]) -> Result<()> {
    for (row, fit) in fits.iter().enumerate() {
        for (i, width) in unit.grid(row).bits.into_iter().enumerate().filter(|term| term.1 > 0) {
            let needed = (fit.coefficients[i].abs() / unit.steps(row)[i]).log2();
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
        let start =
            std::array::from_fn(|i| (fit.coefficients[i] / unit.steps(index)[i]).round() as i64);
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
    unit.output.check_pinned(y)?;
    Ok((row, unit.locate(within).1, y))
}
