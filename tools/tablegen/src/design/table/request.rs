//! From what a designer asks for to a unit: every choice left open gets the value that fits.

use anyhow::{Result, ensure};
use mufu::rom::Table;
use rayon::prelude::*;

use super::unit::{MAX_INDEX_BITS, validate_widths};
use super::{Alignment, Unit};
use crate::design::output::bits_above_point;
use crate::design::{Output, Rounding};
use crate::expression::Expression;
use crate::fit::{self, Minimax, Segment, Span};

/// A narrower offset would leave the squarer too few bits for c2.
const LEAST_OFFSET_BITS: u32 = 12;

/// A fixed-point unit, but for its index bits and widths.
#[derive(Clone, Debug)]
pub struct Request {
    pub name: String,
    pub function: Expression,
    pub from: f64,
    pub to: f64,
    pub input_bits: u32,
    /// By default, all the input's bits below the index, padded to [`LEAST_OFFSET_BITS`].
    pub offset_bits: Option<u32>,
    /// By default five more than c2 has, or as many as fit for a monotonic result.
    pub square_bits: Option<u32>,
    pub output_bits: u32,
    /// By default, whether the function is ever negative.
    pub signed: Option<bool>,
    pub round: Rounding,
    /// The fraction bits of c0, c1 and c2, as factors of 1, u and u². By default the largest of
    /// each fills its width.
    pub fraction_bits: Option<[i32; 3]>,
}

/// A request with its rows laid out and fitted, which any widths can share.
pub(super) struct Fitted<'a> {
    request: &'a Request,
    unit: Unit,
    pub fits: Vec<Minimax>,
}

impl Request {
    pub(super) fn fit(&self, index_bits: u32) -> Result<Fitted<'_>> {
        ensure!(
            (1..=MAX_INDEX_BITS).contains(&index_bits),
            "there may be 1 to {MAX_INDEX_BITS} index bits"
        );
        ensure!((2..=32).contains(&self.output_bits), "the result may have 2 to 32 bits");
        let row_bits = self.input_bits.saturating_sub(index_bits);
        let mut unit = Unit {
            name: self.name.clone(),
            function: self.function.clone(),
            spans: vec![Span { from: self.from, to: self.to, rows: 1 << index_bits }],
            row_bits,
            signed_input: self.from == -self.to,
            offset_bits: self.offset_bits.unwrap_or(row_bits.max(LEAST_OFFSET_BITS)),
            // The rest is filled in once the function's size and the widths are known.
            square_bits: 1,
            scale: 0,
            alignment: None,
            output: Output::Float { table: Table::Rcp },
        };
        unit.validate_inputs()?;
        let fits = fit_rows(&unit)?;
        unit.output = self.output(&unit)?;
        Ok(Fitted { request: self, unit, fits })
    }

    /// The width of a result whose last place is a quarter of 2^-`target_bits` or less.
    pub fn output_bits_for(&self, target_bits: f64) -> Result<u32> {
        let index_bits = self.input_bits.saturating_sub(1).clamp(1, 8);
        Ok(self.fit(index_bits)?.unit.output.bits_for(target_bits))
    }

    /// The result's format, with as few integer bits as hold the function.
    fn output(&self, unit: &Unit) -> Result<Output> {
        let last = (1 << unit.row_bits) - 1;
        let (mut least, mut greatest) = (0.0_f64, 0.0_f64);
        for segment in fit::segments(&unit.spans) {
            for within in (0..=64).map(|i| last * i / 64) {
                let value = unit.function.finite_at(unit.argument(segment, within))?;
                (least, greatest) = (least.min(value), greatest.max(value));
            }
        }
        Output::holding((least, greatest), self.output_bits, self.signed, self.round)
    }
}

/// The minimax parabola of each row.
pub(super) fn fit_rows(unit: &Unit) -> Result<Vec<Minimax>> {
    let segments: Vec<_> = fit::segments(&unit.spans).collect();
    let fits: Vec<_> = segments
        .into_par_iter()
        .map(|at| fit::minimax(&Segment::new(&unit.function, at)?))
        .collect();
    fits.into_iter().collect()
}

impl Fitted<'_> {
    /// The unit in the last place of the result.
    pub fn ulp(&self) -> f64 {
        self.unit.output.ulp(0.0)
    }

    /// The largest size of q0, q1 or q2. A term far below the last place is noise, and must not
    /// stretch the sum.
    fn largest(&self, i: usize) -> f64 {
        let sizes = self.fits.iter().map(|fit| fit.coefficients[i].abs());
        sizes.fold(self.ulp() / 4.0, f64::max)
    }

    /// The integer bits that the largest c0, c1 and c2 need.
    pub fn sizes(&self) -> [i32; 3] {
        std::array::from_fn(|i| bits_above_point(self.largest(i)))
    }

    /// A wide squarer has no jumps that could break monotonicity.
    pub fn unit(&self, widths: [u32; 3], wide_square: bool) -> Result<Unit> {
        validate_widths(widths)?;
        let request = self.request;
        let output_fraction = -bits_above_point(self.ulp()) + 1;
        let mut sizes = self.sizes();
        if widths[2] == 0 {
            // c1 is then the slope of the chord.
            let chord = |fit: &Minimax| (fit.coefficients[1] + fit.coefficients[2]).abs();
            sizes[1] =
                bits_above_point(self.fits.iter().map(chord).fold(self.ulp() / 4.0, f64::max));
        }
        // Bits that far below the result's last place change nothing.
        let fill = |i: usize, size: i32| (widths[i] as i32 - size).min(output_fraction + 10);
        let [f0, f1, _] = std::array::from_fn(|i| fill(i, sizes[i]));
        // c2 also takes up what rounding c1 loses.
        let filled = [f0, f1, fill(2, bits_above_point(self.largest(2) + libm::ldexp(0.5, -f1)))];
        let fractions: [i32; 3] = request.fraction_bits.unwrap_or(filled);

        let mut unit = self.unit.clone();
        let room = 59 - self.sizes()[0] - fractions[2];
        let wanted = if wide_square { room.max(1) as u32 } else { widths[2] + 5 };
        unit.square_bits =
            request.square_bits.unwrap_or(wanted.min((2 * unit.offset_bits).saturating_sub(1)));
        let factors = [0, unit.offset_bits, unit.square_bits];
        let positions: [i32; 3] = std::array::from_fn(|i| fractions[i] + factors[i] as i32);
        unit.scale = positions.into_iter().fold(output_fraction + 1, i32::max);
        unit.alignment = Some(Alignment {
            widths,
            shifts: positions.map(|position| (unit.scale - position) as u32),
        });
        unit.validate()?;
        Ok(unit)
    }
}
