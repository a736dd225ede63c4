//! The shape of the ROM: its tables, and the grids on which their coefficients lie.

use core::{fmt, ops::Range};

/// One of the seven coefficient tables. Below, `r` is the row and `u` in [0, 1) the position in it.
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
pub const TANH_BINADES: [TanhBinade; 11] = [
    TanhBinade { first_row: 0, index_bits: 0, shift: 0 },
    TanhBinade { first_row: 1, index_bits: 0, shift: 1 },
    TanhBinade { first_row: 2, index_bits: 0, shift: 1 },
    TanhBinade { first_row: 3, index_bits: 1, shift: 1 },
    TanhBinade { first_row: 5, index_bits: 1, shift: 2 },
    TanhBinade { first_row: 7, index_bits: 2, shift: 1 },
    TanhBinade { first_row: 11, index_bits: 2, shift: 2 },
    TanhBinade { first_row: 15, index_bits: 2, shift: 3 },
    TanhBinade { first_row: 19, index_bits: 3, shift: 2 },
    TanhBinade { first_row: 27, index_bits: 4, shift: 0 },
    TanhBinade { first_row: 43, index_bits: 3, shift: 2 },
];

/// The number of rows in all the tables together.
pub const ROWS: usize = Table::Tanh.first_row() + Table::Tanh.rows();

/// The rows of rsq and sqrt that serve [1, 2); as many again serve [2, 4).
const ROOT_ROWS_A_BINADE: usize = 64;

/// A table's size, and the format of its numbers.
struct Shape {
    name: &'static str,
    rows: usize,
    /// The fraction bits of the sum.
    scale: u32,
    c0: Field,
    c1: Field,
    c2: Field,
    /// The constant that the adder adds to c0, in units of 2^-`scale`.
    bias: i64,
}

/// A stored coefficient: `bits` wide, sign aside, and moved `shift` places left for the sum.
struct Field {
    bits: u32,
    shift: u32,
}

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

    #[inline(always)]
    const fn shape(self) -> Shape {
        match self {
            Self::Rcp => Shape {
                name: "rcp",
                rows: 128,
                scale: 40,
                c0: Field { bits: 26, shift: 14 },
                c1: Field { bits: 16, shift: 0 },
                c2: Field { bits: 10, shift: 1 },
                bias: 0x8fce,
            },
            Self::Rsq => Shape {
                name: "rsq",
                rows: 2 * ROOT_ROWS_A_BINADE,
                scale: 40,
                c0: Field { bits: 26, shift: 14 },
                c1: Field { bits: 16, shift: 0 },
                c2: Field { bits: 10, shift: 2 },
                bias: 0x7fff,
            },
            Self::Sqrt => Shape {
                name: "sqrt",
                rows: 2 * ROOT_ROWS_A_BINADE,
                scale: 40,
                c0: Field { bits: 26, shift: 15 },
                c1: Field { bits: 16, shift: 0 },
                c2: Field { bits: 10, shift: 1 },
                bias: 0x7fff,
            },
            Self::Ex2 => Shape {
                name: "ex2",
                rows: 64,
                scale: 38,
                c0: Field { bits: 26, shift: 13 },
                c1: Field { bits: 16, shift: 0 },
                c2: Field { bits: 10, shift: 0 },
                bias: 0x77e2,
            },
            Self::Lg2 => Shape {
                name: "lg2",
                rows: 64,
                scale: 38,
                c0: Field { bits: 26, shift: 12 },
                c1: Field { bits: 16, shift: 0 },
                c2: Field { bits: 10, shift: 1 },
                bias: 0x3345,
            },
            Self::Sin => Shape {
                name: "sin",
                rows: 64,
                scale: 37,
                c0: Field { bits: 25, shift: 12 },
                c1: Field { bits: 15, shift: 0 },
                c2: Field { bits: 11, shift: 0 },
                bias: 0,
            },
            Self::Tanh => Shape {
                name: "tanh",
                rows: 51,
                scale: 39,
                c0: Field { bits: 24, shift: 15 },
                c1: Field { bits: 16, shift: 0 },
                c2: Field { bits: 14, shift: 1 },
                bias: 0,
            },
        }
    }

    /// The table's name in a ROM file.
    pub const fn name(self) -> &'static str {
        self.shape().name
    }

    /// The table with this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|table| table.name().eq_ignore_ascii_case(name))
    }

    /// The number of rows.
    #[inline(always)]
    pub const fn rows(self) -> usize {
        self.shape().rows
    }

    /// Where the table starts in the ROM.
    #[inline(always)]
    pub(crate) const fn first_row(self) -> usize {
        const FIRST_ROWS: [usize; Table::ALL.len()] = {
            let (mut first_rows, mut i) = ([0; Table::ALL.len()], 1);
            while i < first_rows.len() {
                first_rows[i] = first_rows[i - 1] + Table::ALL[i - 1].rows();
                i += 1;
            }
            first_rows
        };
        FIRST_ROWS[self as usize]
    }

    /// The number of fraction bits in the interpolator's sum.
    #[inline(always)]
    pub const fn scale(self) -> u32 {
        self.shape().scale
    }

    /// The widths and alignment of one row.
    #[inline(always)]
    pub const fn grid(self, row: usize) -> Grid {
        let Shape { c0, mut c1, mut c2, bias, .. } = self.shape();
        match self {
            Self::Sqrt if row >= ROOT_ROWS_A_BINADE => c1.shift += 1,
            Self::Tanh => {
                let binade = TANH_BINADES[tanh_binade_of(row)];
                c1.shift += binade.shift;
                c2.shift += binade.shift;
            }
            _ => (),
        }
        Grid { bits: [c0.bits, c1.bits, c2.bits], shifts: [c0.shift, c1.shift, c2.shift], bias }
    }

    /// The sums that the stages after the interpolator can take from one row.
    pub const fn sum_range(self, row: usize) -> Range<i64> {
        let one = 1 << self.scale();
        match self {
            Self::Rcp | Self::Rsq => one / 4..2 * one,
            Self::Sqrt if row < ROOT_ROWS_A_BINADE => one / 2..2 * one,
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
