//! The special-function unit: reduce, interpolate, pack.
//!
//! ```text
//!            ┌────────┐ row, offset ┌──────────────┐  sum  ┌──────┐
//! operand ──►│ reduce ├────────────►│ interpolator ├──────►│ pack ├──► result
//!            └───┬────┘             └──────────────┘       └──────┘
//!                └── sign and exponent, or a special result ──▲
//! ```

mod function;
mod half;
mod pack;
mod reduce;

pub use function::Function;
pub use half::Half;
pub use pack::{Lookup, pack};
pub use reduce::{RADIANS_TO_TURNS, Reduced, Special, reduce};

use crate::interpolator::Interpolator;
use crate::rom::{Rom, Row};

/// What passed between the stages in one evaluation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evaluation {
    /// The operand went round the interpolator.
    Special(Special),
    /// The operand went through the interpolator.
    Interpolated {
        /// What the reduction made of the operand.
        lookup: Lookup,
        /// The row that was read.
        coefficients: Row,
        /// The interpolator's sum, with [`Table::scale`](crate::rom::Table::scale) fraction bits.
        sum: i64,
        /// The packed result.
        result: u32,
    },
}

impl Evaluation {
    /// The result's bits.
    #[inline(always)]
    pub const fn result(&self) -> u32 {
        match *self {
            Self::Special(Special { result, .. }) | Self::Interpolated { result, .. } => result,
        }
    }
}

/// Takes one operand through the unit.
#[inline(always)]
pub fn evaluate(rom: &Rom, function: Function, operand: u32) -> Evaluation {
    match reduce(function, operand) {
        Reduced::Special(special) => Evaluation::Special(special),
        Reduced::Lookup(lookup) => {
            let coefficients = rom.table(lookup.table)[lookup.row];
            let sum = Interpolator::SILICON.sum(coefficients, lookup.offset);
            let result = pack(function.layout(), lookup, sum);
            Evaluation::Interpolated { lookup, coefficients, sum, result }
        }
    }
}
