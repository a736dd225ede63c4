//! A tensor core's product, D = A·B + C, as each warp sees it.
//!
//! A warp has 16 rows. Registers and shared memory alike hold a matrix as *core matrices* of 8 lines of
//! 16 bytes, where a *line* is a row of A or a column of B. In a register, lane 4g + t has word t of line g.

use mufu_tensor::Arithmetic;

use super::cooperation::WARP;
use super::program::Access;

/// The threads that run a `wgmma` together.
pub(crate) const WARPGROUP: usize = 4 * WARP;
/// The lines of a core matrix, and the words of each.
pub(crate) const CORE_LINES: usize = 8;
pub(crate) const CORE_WORDS: usize = 4;

/// Its operands are A, B, C and any metadata, in that order.
#[derive(Clone, Debug)]
pub(crate) struct Product {
    pub arithmetic: Arithmetic,
    /// Of B, a multiple of 8.
    pub columns: usize,
    /// The core matrices along A's k. A sparse A holds half of its elements, so B has twice as many.
    pub depth: usize,
    pub factors: [Factor; 2],
    /// For a sparse A: which threads of each four hold the positions of its elements.
    pub selector: Option<usize>,
    /// Whether each register of C, and of D, holds two whole columns. Only the optimiser sets these.
    pub has_sums_by_columns: [bool; 2],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Factor {
    /// `None` if it is in registers. Otherwise its one operand is a descriptor.
    pub shared: Option<Access>,
    /// In shared memory, 16 bytes run across eight lines, and not along k.
    pub is_transposed: bool,
    /// It is combined with each word by an exclusive or, to negate the elements.
    pub signs: u32,
}

impl Factor {
    pub const IN_REGISTERS: Self = Self { shared: None, is_transposed: false, signs: 0 };
}

/// A product's operands, by their parts.
pub(crate) struct Operands<'a, T> {
    /// A's registers go down its rows first, and then along k. B's go along k.
    pub factors: [&'a [T]; 2],
    /// For each 8 columns, its upper 8 rows and then its lower. Lane 4g + t has the columns 2t and 2t + 1
    /// of row g, in one register or in two.
    pub sums: &'a [T],
    pub metadata: Option<&'a T>,
}

impl Product {
    pub fn is_of_a_warpgroup(&self) -> bool {
        self.factors[1].shared.is_some()
    }

    /// The core matrices along the k of A, which is side 0, or of B.
    pub fn depth_of(&self, side: usize) -> usize {
        self.depth << usize::from(side == 1 && self.selector.is_some())
    }

    /// The registers of C or of D, for each 8 columns.
    pub fn sum_registers(&self) -> usize {
        self.arithmetic.sum_bits() as usize / 8
    }

    pub fn operands<'a, T>(&self, all: &'a [T]) -> Operands<'a, T> {
        let count = |side: usize| match self.factors[side].shared {
            Some(_) => 1,
            None => self.depth_of(side) * (2 - side),
        };
        let (a, rest) = all.split_at(count(0));
        let (b, rest) = rest.split_at(count(1));
        let (sums, rest) = rest.split_at(self.columns / CORE_LINES * self.sum_registers());
        Operands { factors: [a, b], sums, metadata: rest.first() }
    }

    /// Whether the operand in this place has 64 bits.
    pub fn takes_a_descriptor_at(&self, position: usize) -> bool {
        match self.factors.map(|factor| factor.shared.is_some()) {
            [true, _] => position < 2,
            [false, is_shared] => is_shared && position == 2 * self.depth,
        }
    }

    /// Where a result lies: its register among D's, its lane in the warp, and its first byte there.
    pub fn position_of_sum(&self, row: usize, column: usize) -> (usize, usize, usize) {
        let (registers, lane) = (self.sum_registers(), row % 8 * CORE_WORDS + column % 8 / 2);
        let byte = (row / 8 * 2 + column % 2) * registers;
        (column / 8 * registers + byte / 4, lane, byte % 4)
    }
}
