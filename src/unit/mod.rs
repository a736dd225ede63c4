//! The special-function unit: reduce, interpolate, pack.
//!
//! ```text
//!            ┌────────┐ row, offset ┌──────────────┐  sum  ┌──────┐
//! operand ──►│ reduce ├────────────►│ interpolator ├──────►│ pack ├──► result
//!            └───┬────┘             └──────────────┘       └──────┘
//!                └── sign and exponent, or a special result ──▲
//! ```

pub(crate) mod half;
mod pack;
mod reduce;

pub use half::Half;
pub use pack::pack;
pub use reduce::{Lookup, RADIANS_TO_TURNS, Reduced, Special, reduce};

use crate::format::Layout;
use crate::interpolator::Interpolator;
use crate::rom::{Rom, Row};

/// A function of the unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// 1 / x.
    Rcp,
    /// 1 / √x.
    Rsq,
    /// √x.
    Sqrt,
    /// 2^x.
    Ex2,
    /// log2 x.
    Lg2,
    /// The sine of an angle in turns.
    Sin,
    /// The cosine of an angle in turns.
    Cos,
    /// tanh x.
    Tanh,
    /// 1 / x, on the high word of an f64.
    Rcp64H,
    /// 1 / √x, on the high word of an f64.
    Rsq64H,
    /// The sine of an angle in radians, reduced as before Volta. Not checked on a card.
    RroSin,
    /// The cosine of an angle in radians, reduced as before Volta. Not checked on a card.
    RroCos,
}

impl Function {
    /// The function's spelling in SASS.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Rcp => "MUFU.RCP",
            Self::Rsq => "MUFU.RSQ",
            Self::Sqrt => "MUFU.SQRT",
            Self::Ex2 => "MUFU.EX2",
            Self::Lg2 => "MUFU.LG2",
            Self::Sin => "MUFU.SIN",
            Self::Cos => "MUFU.COS",
            Self::Tanh => "MUFU.TANH",
            Self::Rcp64H => "MUFU.RCP64H",
            Self::Rsq64H => "MUFU.RSQ64H",
            Self::RroSin => "RRO.SINCOS; MUFU.SIN",
            Self::RroCos => "RRO.SINCOS; MUFU.COS",
        }
    }

    /// The layout of the operand and the result.
    #[inline(always)]
    pub const fn layout(self) -> Layout {
        match self {
            Self::Rcp64H | Self::Rsq64H => Layout::F64_HIGH,
            _ => Layout::F32,
        }
    }
}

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
