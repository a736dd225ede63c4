//! The quadratic interpolator that serves every function.
//!
//! ```text
//! sum = a0 + a1·k + a2·square(k)
//! ```
//!
//! `k` is the offset into a row's segment. The sum is exact; the only approximation is the squarer,
//! which leaves out the low partial products of `k·k`.

/// The coefficients of one segment's parabola, aligned for the interpolator's sum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Row {
    /// The constant term.
    pub a0: i64,
    /// The factor of the offset.
    pub a1: i64,
    /// The factor of the offset's square.
    pub a2: i64,
}

impl Row {
    /// A row with these coefficients.
    pub const fn new(a0: i64, a1: i64, a2: i64) -> Self {
        Self { a0, a1, a2 }
    }

    /// a0, a1 and a2.
    pub const fn coefficients(self) -> [i64; 3] {
        [self.a0, self.a1, self.a2]
    }

    /// The two multipliers and the adder, for an offset whose square is already known.
    #[inline(always)]
    pub const fn sum(self, offset: u32, square: i64) -> i64 {
        self.a0 + self.a1 * offset as i64 + self.a2 * square
    }
}

impl From<[i64; 3]> for Row {
    fn from([a0, a1, a2]: [i64; 3]) -> Self {
        Self { a0, a1, a2 }
    }
}

/// The widths of an interpolator. The silicon's are [`Interpolator::SILICON`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interpolator {
    offset_bits: u32,
    square_bits: u32,
}

impl Interpolator {
    /// A 17-bit offset and a 15-bit square, which approximates k² / 2^19.
    pub const SILICON: Self = Self { offset_bits: 17, square_bits: 15 };

    /// The widest offset.
    pub const MAX_OFFSET_BITS: u32 = 24;

    /// An interpolator with these widths. `None` unless the offset has 1 to
    /// [`MAX_OFFSET_BITS`](Self::MAX_OFFSET_BITS) bits, and the square at least one bit and
    /// fewer than twice the offset's.
    pub const fn new(offset_bits: u32, square_bits: u32) -> Option<Self> {
        if offset_bits <= Self::MAX_OFFSET_BITS && square_bits >= 1 && square_bits < 2 * offset_bits
        {
            Some(Self { offset_bits, square_bits })
        } else {
            None
        }
    }

    /// The width of the offset.
    #[inline(always)]
    pub const fn offset_bits(self) -> u32 {
        self.offset_bits
    }

    /// The width of the square.
    #[inline(always)]
    pub const fn square_bits(self) -> u32 {
        self.square_bits
    }

    /// The number of offsets in a row.
    #[inline(always)]
    pub const fn offsets(self) -> u32 {
        1 << self.offset_bits
    }

    /// The squarer leaves out the partial products `k_i·k_j·2^(i+j)` with `i + j` below this.
    #[inline(always)]
    pub const fn first_column(self) -> u32 {
        2 * self.offset_bits - self.square_bits - 1
    }

    /// The top `square_bits` bits of `offset²`, never too large.
    ///
    /// It is the sum of the partial products from [`first_column`](Self::first_column) up, shifted
    /// right by one. Split the offset in the middle of that column: the high part's own products
    /// are all kept and the low part's all dropped. Each mixed product occurs twice, which cancels
    /// the shift.
    #[inline(always)]
    pub const fn square(self, offset: u32) -> i64 {
        let column = self.first_column();
        let low_bits = column.div_ceil(2);
        let high = (offset >> low_bits) as i64;
        let low = (offset & ((1 << low_bits) - 1)) as i64;

        let mut square = (high * high) << (2 * low_bits - column) >> 1;
        let mut bit = 0;
        while low_bits + bit < self.offset_bits {
            square += (high >> bit & 1) * (low << (low_bits + bit) >> column);
            bit += 1;
        }
        square
    }

    /// The exact sum for one row and offset. The row must be narrow enough for it to fit.
    #[inline(always)]
    pub const fn sum(self, row: Row, offset: u32) -> i64 {
        row.sum(offset, self.square(offset))
    }
}
