//! The ROM as the vector back ends read it: two 32-bit words a row.
//!
//! A row is first divided by its a1's step, so that a1 has at most 16 bits and a sign. Then
//!
//! - `slopes` holds a2 in its low half and a1 in its high half, each an `i16`, ready for one
//!   multiply-add of 16-bit pairs. A 16-bit a1 does not fit, so it is halved;
//! - `base` holds a0 without its low 12 bits, which are the same in every row, in units of
//!   2^[`split`]. Its bit 0 is the bit that halving took from a1.

use super::geometry::{ROWS, Table};
use crate::interpolator::Row;

/// The rows of the largest table; the others are padded with zeros.
pub(crate) const MAX_ROWS: usize = 128;

/// Whether a1 is halved in `slopes`.
#[inline(always)]
pub(crate) const fn halves_a1(table: Table) -> bool {
    table.grid(0).bits[1] > 15
}

/// The number of the sum's bits that lie below `base`.
#[inline(always)]
pub(crate) const fn split(table: Table) -> u32 {
    9 + halves_a1(table) as u32
}

/// The part of a0 that `base` leaves out.
#[inline(always)]
pub(crate) const fn low_bias(table: Table) -> u32 {
    table.grid(0).bias as u32 & 0xfff
}

/// One table, in the two orders that the back ends want.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(64))]
pub(crate) struct PackedTable {
    /// `base` of every row, for permutes.
    pub base: [u32; MAX_ROWS],
    /// `slopes` of every row, for permutes.
    pub slopes: [u32; MAX_ROWS],
    /// `base` and `slopes` side by side, for one load a row.
    pub pairs: [[u32; 2]; MAX_ROWS],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PackedRom([PackedTable; Table::ALL.len()]);

impl PackedRom {
    pub(super) const fn new(rows: &[Row; ROWS]) -> Self {
        const EMPTY: PackedTable =
            PackedTable { base: [0; MAX_ROWS], slopes: [0; MAX_ROWS], pairs: [[0; 2]; MAX_ROWS] };
        let mut tables = [EMPTY; Table::ALL.len()];
        let mut t = 0;
        while t < tables.len() {
            let (table, packed) = (Table::ALL[t], &mut tables[t]);
            let mut r = 0;
            while r < table.rows() {
                packed.pairs[r] = pack(table, r, rows[table.first_row() + r]);
                [packed.base[r], packed.slopes[r]] = packed.pairs[r];
                r += 1;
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

const fn pack(table: Table, index: usize, row: Row) -> [u32; 2] {
    let step = table.grid(index).shifts[1];
    let (a0, a1, a2) = (row.a0 >> step, row.a1 >> step, row.a2 >> step);
    let (a1, odd) = if halves_a1(table) { (a1 >> 1, a1 & 1) } else { (a1, 0) };
    let base = (a0 - low_bias(table) as i64) >> split(table);
    [(base | odd) as u32, ((a1 << 16) | (a2 & 0xffff)) as u32]
}
