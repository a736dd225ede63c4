//! The shape of the ROM: its tables, and the grids on which their coefficients lie.

use core::{fmt, ops::Range};

/// One of the seven coefficient tables. Below, `r` is the row and `u` in [0, 1) the place in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Table {
    /// 1 / (1 + (r+u)/128).
    Rcp,
    /// 1 / √z, with 64 rows for z in [1, 2) and 64 for z in [2, 4).
    Rsq,
    /// √z, with the rows of [`Table::Rsq`].
    Sqrt,
    /// 2^((r+u)/64).
    Ex2,
    /// log2(1 + (r+u)/64).
    Lg2,
    /// sin((r+u)/64 · π/2).
    Sin,
    /// tanh on [2^-8, 8), with the rows of [`TANH_BINADES`].
    Tanh,
}

/// The rows that serve one binade of tanh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TanhBinade {
    /// The first of its rows.
    pub first_row: usize,
    /// It has 2^`index_bits` rows.
    pub index_bits: u32,
    /// Its a1 and a2 are stored this many places to the right.
    pub shift: u32,
}

/// The exponent of the first of [`TANH_BINADES`].
pub const TANH_MIN_EXPONENT: i32 = -8;

/// The binades of tanh, from [2^-8, 2^-7) to [4, 8).
pub const TANH_BINADES: [TanhBinade; 11] = {
    let index_bits = [0, 0, 0, 1, 1, 2, 2, 2, 3, 4, 3];
    let shifts = [0, 1, 1, 1, 2, 1, 2, 3, 2, 0, 2];
    let mut binades = [TanhBinade { first_row: 0, index_bits: 0, shift: 0 }; 11];
    let (mut i, mut first_row) = (0, 0);
    while i < binades.len() {
        binades[i] = TanhBinade { first_row, index_bits: index_bits[i], shift: shifts[i] };
        first_row += 1 << index_bits[i];
        i += 1;
    }
    binades
};

/// How a row's stored integers c0, c1 and c2 are aligned for the sum:
/// `a[i] = c[i] << shifts[i]`, plus `bias` in a0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// The widths of c0, c1 and c2, sign aside.
    pub bits: [u32; 3],
    /// log2 of each coefficient's step.
    pub shifts: [u32; 3],
    /// A constant that is wired into the adder.
    pub bias: i64,
}

impl Grid {
    /// The aligned coefficients of stored integers.
    pub fn align(&self, stored: [i64; 3]) -> [i64; 3] {
        let [a0, a1, a2] = core::array::from_fn(|i| stored[i] << self.shifts[i]);
        [a0 + self.bias, a1, a2]
    }

    /// The stored integers of aligned coefficients, rounded down where they are off the grid.
    pub fn stored(&self, [a0, a1, a2]: [i64; 3]) -> [i64; 3] {
        let unbiased = [a0.saturating_sub(self.bias), a1, a2];
        core::array::from_fn(|i| unbiased[i] >> self.shifts[i])
    }
}

impl Table {
    /// Every table, in the ROM's order.
    pub const ALL: [Self; 7] =
        [Self::Rcp, Self::Rsq, Self::Sqrt, Self::Ex2, Self::Lg2, Self::Sin, Self::Tanh];

    /// The table's name in a ROM file.
    pub const fn name(self) -> &'static str {
        ["rcp", "rsq", "sqrt", "ex2", "lg2", "sin", "tanh"][self as usize]
    }

    /// The table with this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|table| table.name().eq_ignore_ascii_case(name))
    }

    /// The number of rows.
    #[inline(always)]
    pub const fn rows(self) -> usize {
        match self {
            Self::Rcp | Self::Rsq | Self::Sqrt => 128,
            Self::Ex2 | Self::Lg2 | Self::Sin => 64,
            Self::Tanh => 51,
        }
    }

    /// Where the table starts in the ROM.
    #[inline(always)]
    pub(crate) const fn first_row(self) -> usize {
        [0, 128, 256, 384, 448, 512, 576][self as usize]
    }

    /// The number of fraction bits in the interpolator's sum.
    #[inline(always)]
    pub const fn scale(self) -> u32 {
        match self {
            Self::Rcp | Self::Rsq | Self::Sqrt => 40,
            Self::Tanh => 39,
            Self::Ex2 | Self::Lg2 => 38,
            Self::Sin => 37,
        }
    }

    /// The widths and alignment of one row.
    #[inline(always)]
    pub const fn grid(self, row: usize) -> Grid {
        let (bits, shifts, bias) = match self {
            Self::Rcp => ([26, 16, 10], [14, 0, 1], 0x8fce),
            Self::Rsq => ([26, 16, 10], [14, 0, 2], 0x7fff),
            Self::Sqrt => ([26, 16, 10], [15, (row >= 64) as u32, 1], 0x7fff),
            Self::Ex2 => ([26, 16, 10], [13, 0, 0], 0x77e2),
            Self::Lg2 => ([26, 16, 10], [12, 0, 1], 0x3345),
            Self::Sin => ([25, 15, 11], [12, 0, 0], 0),
            Self::Tanh => {
                let shift = TANH_BINADES[tanh_binade_of(row)].shift;
                ([24, 16, 14], [15, shift, shift + 1], 0)
            }
        };
        Grid { bits, shifts, bias }
    }

    /// The sums that the stages after the interpolator can take from one row.
    pub const fn sum_range(self, row: usize) -> Range<i64> {
        let one = 1 << self.scale();
        match self {
            Self::Rcp | Self::Rsq => one / 4..2 * one,
            Self::Sqrt if row < 64 => one / 2..2 * one,
            Self::Sqrt | Self::Ex2 => one / 2..4 * one,
            Self::Lg2 | Self::Sin | Self::Tanh => 0..2 * one,
        }
    }
}

/// The index in [`TANH_BINADES`] of the binade that a row of tanh serves.
#[inline(always)]
pub const fn tanh_binade_of(row: usize) -> usize {
    let mut binade = TANH_BINADES.len() - 1;
    while TANH_BINADES[binade].first_row > row {
        binade -= 1;
    }
    binade
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
