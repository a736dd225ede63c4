//! Several FMAs as one instruction.

use super::op::Op;

/// An FMA for each constant, all with the same factor `x`. Each passes its sum to the next.
#[derive(Clone, Debug)]
pub(crate) struct Chain {
    pub op: Op,
    pub link: Link,
    /// Each constant for a false predicate, and for a true one. Only [`Link::ChosenAddend`] reads the second.
    pub constants: Vec<[u64; 2]>,
}

/// Where each FMA of a chain has its constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    /// `sum · x + constant`, as in Horner's rule.
    Addend,
    /// The same, where a predicate chooses between two polynomials.
    ChosenAddend,
    /// `x · constant + sum`, as in a range reduction.
    Factor,
}

impl Chain {
    pub const LONGEST: usize = 6;
}

impl Link {
    /// The operands of one FMA.
    #[inline(always)]
    pub fn operands<W: Copy>(
        self,
        [sum, x]: [W; 2],
        [constant, other]: [W; 2],
        predicate: u32,
    ) -> [W; 3] {
        match self {
            Self::Addend => [sum, x, constant],
            Self::ChosenAddend => [sum, x, if predicate == 0 { constant } else { other }],
            Self::Factor => [x, constant, sum],
        }
    }
}
