//! The unit's functions.

use crate::format::Layout;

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
