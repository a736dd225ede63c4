//! The video instructions, which work on a word, on its two halves or on its four bytes.

/// Its operands are `a`, `b` and `c`. The parts of `a` and `b` have been selected already.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Video {
    pub op: VideoOp,
    /// 1, 2 or 4.
    pub lanes: u8,
    /// Of the result, of `a` and of `b`.
    pub is_signed: [bool; 3],
    pub saturates: bool,
    /// What combines the result with `c`. Without one, the result is merged into `c`.
    pub secondary: Option<Secondary>,
    /// A bit for each byte of the destination that the instruction selects.
    pub bytes: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum VideoOp {
    Add,
    Sub,
    Avrg,
    Absdiff,
    Min,
    Max,
    Shl {
        clamps: bool,
    },
    Shr {
        clamps: bool,
    },
    /// The outcomes for which it gives 1, as the bits of a relation.
    Set(u8),
    /// a · b + c, shifted right.
    Mad {
        variant: Mad,
        shift: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mad {
    Plain,
    PlusOne,
    NegatedProduct,
    NegatedAddend,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Secondary {
    Add,
    Min,
    Max,
}
