//! The ROM as the vector back ends read it: two 32-bit words a row.
//!
//! A row is first divided by its a1's step, so that a1 has at most 16 bits and a sign. Then
//!
//! - `slopes` holds a2 in its low half and a1 in its high half, each an `i16`, ready for one
//!   multiply-add of 16-bit pairs. A 16-bit a1 does not fit, so it is less the table's [`mean_slope`];
//! - `base` holds a0 in units of 2^[`split`]. The bits below that are the same in every row.
//!
//! For ex2, the whole line of the mean slope is left out: the rows are those of 2^f - f, above the bits of 1.0.
//! Adding the fixed-point operand to that gives the result's bits.

use super::geometry::{ROWS, Table};
use crate::format::ONE;
use crate::interpolator::{Interpolator, Row};

/// The rows of the largest table; the others are padded with zeros.
pub(crate) const MAX_ROWS: usize = 128;

/// 2^15 with the sign that a table's a1 has, or 0 if that has fewer than 16 bits.
#[inline(always)]
pub(crate) const fn mean_slope(table: Table) -> i64 {
    match table {
        Table::Sin => 0,
        Table::Rcp | Table::Rsq => -(1 << 15),
        Table::Sqrt | Table::Ex2 | Table::Lg2 | Table::Tanh => 1 << 15,
    }
}

/// The number of the sum's bits that lie below `base`.
#[inline(always)]
pub(crate) const fn split(table: Table) -> u32 {
    match table {
        Table::Sin => 9,
        Table::Ex2 => 13,
        _ => 10,
    }
}

/// The part of a0 that `base` leaves out.
#[inline(always)]
pub(crate) const fn low_bias(table: Table) -> u32 {
    table.grid(0).bias as u32 % (1 << split(table))
}

/// Whether a valid table can be packed. Any that follows its function can.
pub(super) fn can_hold(table: Table, rows: &[Row]) -> bool {
    let has_usual_slope = |(index, row): (usize, &Row)| {
        i16::try_from((row.a1 >> table.grid(index).shifts[1]) - mean_slope(table)).is_ok()
    };
    let is_in_one_binade = |&row: &Row| {
        let mut offsets = 0..Interpolator::SILICON.offsets();
        offsets.all(|offset| Interpolator::SILICON.sum(row, offset) >> table.scale() == 1)
    };
    rows.iter().enumerate().all(has_usual_slope)
        && (table != Table::Ex2 || rows.iter().all(is_in_one_binade))
}

/// One table, in the two orders that the back ends want.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(64))]
pub(crate) struct PackedTable {
    /// `base` of every row, for permutes.
    pub base: [u32; MAX_ROWS],
    /// `slopes` of every row, for permutes.
    pub slopes: [u32; MAX_ROWS],
    /// `base` and `slopes` side by side, for one load. Each quarter of a row has its own, in which
    /// the offset's low 16 bits count as a signed number, and `base` makes up for the rest.
    pub quarters: [[u32; 2]; 4 * MAX_ROWS],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PackedRom([PackedTable; Table::ALL.len()]);

impl PackedRom {
    pub(super) const fn new(rows: &[Row; ROWS]) -> Self {
        const EMPTY: PackedTable =
            PackedTable { base: [0; MAX_ROWS], slopes: [0; MAX_ROWS], quarters: [[0; 2]; _] };
        let mut tables = [EMPTY; Table::ALL.len()];
        let mut t = 0;
        while t < tables.len() {
            let (table, packed) = (Table::ALL[t], &mut tables[t]);
            let mut quarter = 0;
            while quarter < 4 * table.rows() {
                let (r, origin) = (quarter / 4, ((quarter % 4).div_ceil(2) as i64) << 16);
                packed.quarters[quarter] = pack(table, r, rows[table.first_row() + r], origin);
                [packed.base[r], packed.slopes[r]] = packed.quarters[4 * r];
                quarter += 1;
            }
            t += 1;
        }
        Self(tables)
    }

    #[inline(always)]
    pub(crate) fn table(&self, table: Table) -> &PackedTable {
        &self.0[table as usize]
    }
}

/// For offsets that count from `origin`.
const fn pack(table: Table, index: usize, row: Row, origin: i64) -> [u32; 2] {
    let step = table.grid(index).shifts[1];
    let (mut a0, a1, a2) =
        ((row.a0 >> step) + (row.a1 >> step) * origin, row.a1 >> step, row.a2 >> step);
    if let Table::Ex2 = table {
        let position = ((index as i64) << Interpolator::SILICON.offset_bits()) + origin;
        a0 += (ONE as i64 - position) * mean_slope(table) - (1 << table.scale());
    }
    [(a0 >> split(table)) as u32, (((a1 - mean_slope(table)) << 16) | (a2 & 0xffff)) as u32]
}
