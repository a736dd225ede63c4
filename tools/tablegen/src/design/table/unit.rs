//! The shape of a unit: all of a design but its coefficients.

use anyhow::{Context, Result, ensure};
use mufu::interpolator::Interpolator;
use mufu::rom::{Grid, Row, Table};
use serde::{Deserialize, Serialize};

use crate::design::Output;
use crate::design::demands::validate_name;
use crate::expression::Expression;
use crate::fit::{self, Span};
use crate::silicon::Spec;

pub(super) const MAX_INDEX_BITS: u32 = 12;
const MAX_INPUT_BITS: u32 = 28;
/// A row's inputs are held in memory while it is searched.
pub(super) const MAX_ROW_BITS: u32 = 22;
pub(super) const MAX_WIDTH: u32 = 40;
/// Each of the three terms stays below 2^this, so that their sum fits an `i64`.
const MAX_TERM_BITS: u32 = 60;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit {
    /// An identifier, for the exported files and what they declare.
    pub name: String,
    pub function: Expression,
    pub spans: Vec<Span>,
    /// The input's bits below the row's index. They are cut or padded with zeros to make the offset.
    pub row_bits: u32,
    /// The input is in two's complement; otherwise it counts from the interval's start.
    pub signed_input: bool,
    pub offset_bits: u32,
    pub square_bits: u32,
    /// The fraction bits of the sum.
    pub scale: i32,
    /// `None` for the silicon's, in the table that `output` names.
    pub alignment: Option<Alignment>,
    pub output: Output,
}

/// The widths of c0, c1 and c2, sign aside, and their positions in the sum.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Alignment {
    pub widths: [u32; 3],
    pub shifts: [u32; 3],
}

impl Unit {
    pub fn silicon(table: Table) -> Result<Self> {
        let spec = Spec::embedded()?;
        Ok(Self {
            name: table.name().into(),
            function: spec.table(table).function.clone(),
            spans: spec.table(table).spans(),
            row_bits: if table == Table::Rcp { 16 } else { 17 },
            signed_input: false,
            offset_bits: Interpolator::SILICON.offset_bits(),
            square_bits: Interpolator::SILICON.square_bits(),
            scale: table.scale() as i32,
            alignment: None,
            output: Output::Float { table },
        })
    }

    pub fn rows(&self) -> usize {
        self.spans.iter().map(|span| span.rows as usize).sum()
    }

    pub fn index_bits(&self) -> u32 {
        self.rows().next_power_of_two().ilog2()
    }

    pub fn input_bits(&self) -> u32 {
        self.index_bits() + self.row_bits
    }

    pub fn inputs(&self) -> u32 {
        (self.rows() as u32) << self.row_bits
    }

    /// The input's bits at a position counted from the interval's start.
    pub fn input_word(&self, position: u32) -> u32 {
        position ^ (u32::from(self.signed_input) << (self.input_bits() - 1))
    }

    /// The row and the offset at a position counted from the interval's start.
    #[inline]
    pub fn locate(&self, position: u32) -> (usize, u32) {
        let within = u64::from(position % (1 << self.row_bits));
        ((position >> self.row_bits) as usize, (within << self.offset_bits >> self.row_bits) as u32)
    }

    /// The argument of the input that lies `within` a row of this start and length.
    #[inline]
    pub fn argument(&self, (start, length): (f64, f64), within: u32) -> f64 {
        start + length * (f64::from(within) / f64::from(1 << self.row_bits))
    }

    #[inline]
    pub fn interpolator(&self) -> Interpolator {
        Interpolator::new(self.offset_bits, self.square_bits).expect("the unit was validated")
    }

    pub fn grid(&self, row: usize) -> Grid {
        match (self.alignment, self.output) {
            (Some(Alignment { widths, shifts }), _) => Grid { bits: widths, shifts, bias: 0 },
            (None, Output::Float { table }) => table.grid(row),
            (None, Output::Fixed { .. }) => unreachable!("the unit was validated"),
        }
    }

    pub(super) fn steps(&self, row: usize) -> fit::Steps {
        fit::steps(self.interpolator(), self.scale, self.grid(row).shifts)
    }

    /// The size of the ROM. A column needs a sign bit only if it has both signs.
    pub fn rom_bits(&self, rows: &[Row]) -> u64 {
        let column = |i: usize| {
            let has = |sign| rows.iter().any(|row| row.coefficients()[i].signum() == sign);
            self.grid(0).bits[i] + u32::from(has(1) && has(-1))
        };
        rows.len() as u64 * u64::from((0..3).map(column).sum::<u32>())
    }

    pub(super) fn validate(&self) -> Result<()> {
        self.validate_inputs()?;
        ensure!(
            Interpolator::new(self.offset_bits, self.square_bits).is_some(),
            "the offset may have 1 to {} bits, and the square fewer than twice as many",
            Interpolator::MAX_OFFSET_BITS
        );
        match self.output {
            Output::Float { table } => {
                let shape = |u: &Self| {
                    (
                        u.rows(),
                        u.row_bits,
                        u.signed_input,
                        u.interpolator(),
                        u.scale,
                        u.alignment.is_some(),
                    )
                };
                ensure!(
                    shape(self) == shape(&Self::silicon(table)?),
                    "a float result needs the geometry of {table}"
                );
            }
            Output::Fixed { bits, fraction_bits, .. } => {
                let Alignment { widths, shifts } =
                    self.alignment.context("the alignment is missing")?;
                Output::validate_fixed(bits, fraction_bits)?;
                validate_widths(widths)?;
                let factors = [0, self.offset_bits, self.square_bits];
                let terms =
                    (0..3).map(|i| i64::from(widths[i] + factors[i]) + i64::from(shifts[i]));
                let dropped = i64::from(self.scale) - i64::from(fraction_bits);
                let needed = terms.fold(dropped + i64::from(bits), i64::max);
                ensure!(dropped >= 1, "the sum must have more fraction bits than the result");
                ensure!(
                    needed <= i64::from(MAX_TERM_BITS),
                    "the sum would need {needed} bits, over the limit of {MAX_TERM_BITS}; use narrower \
                     coefficients, or fewer offset or square bits"
                );
            }
        }
        Ok(())
    }

    pub(super) fn validate_inputs(&self) -> Result<()> {
        validate_name(&self.name)?;
        for Span { from, to, rows } in &self.spans {
            ensure!(
                from < to && (to - from).is_finite() && *rows > 0,
                "the interval from {from} to {to} is empty or endless"
            );
        }
        ensure!(
            (2..=1 << MAX_INDEX_BITS).contains(&self.rows()),
            "there may be 1 to {MAX_INDEX_BITS} index bits"
        );
        ensure!(
            !self.signed_input || self.rows().is_power_of_two(),
            "a signed input needs 2^n rows"
        );
        ensure!(
            (1..=MAX_ROW_BITS).contains(&self.row_bits) && self.input_bits() <= MAX_INPUT_BITS,
            "the input may have at most {MAX_INPUT_BITS} bits, and 1 to {MAX_ROW_BITS} more than the index"
        );
        Ok(())
    }
}

/// A width of zero leaves a term out.
pub(super) fn validate_widths(widths: [u32; 3]) -> Result<()> {
    ensure!(
        widths[0] > 0 && widths.iter().all(|&width| width <= MAX_WIDTH),
        "a width may be 1 to {MAX_WIDTH} bits, or 0 for c1 and c2"
    );
    Ok(())
}
