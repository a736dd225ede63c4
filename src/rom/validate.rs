//! What a table must satisfy before the datapath may read it.

use core::{cmp::Ordering, fmt};

use super::geometry::Table;
use crate::interpolator::{Interpolator, Row};

/// A row that the datapath cannot take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RomError {
    /// The row's table.
    pub table: Table,
    /// The row's number in its table.
    pub row: usize,
    /// What is wrong with it.
    pub fault: RomFault,
}

/// What is wrong with a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RomFault {
    /// The table lacks this row.
    Missing,
    /// The row is beyond the table's end.
    Extra,
    /// The coefficient with this index is not on its [`Grid`](super::Grid).
    OffGrid(usize),
    /// The coefficient with this index has more bits than the ROM stores.
    TooWide(usize),
    /// The sum leaves [`Table::sum_range`] at this offset.
    SumOutOfRange(u32),
}

pub(super) fn table(table: Table, rows: &[Row]) -> Result<(), RomError> {
    let error = |row, fault| RomError { table, row, fault };
    match rows.len().cmp(&table.rows()) {
        Ordering::Less => Err(error(rows.len(), RomFault::Missing)),
        Ordering::Greater => Err(error(table.rows(), RomFault::Extra)),
        Ordering::Equal => rows
            .iter()
            .enumerate()
            .try_for_each(|(index, &row)| check(table, index, row).map_err(|f| error(index, f))),
    }
}

fn check(table: Table, index: usize, row: Row) -> Result<(), RomFault> {
    let grid = table.grid(index);
    let stored = grid.stored(row.coefficients());
    if let Some(i) = (0..3).find(|&i| stored[i].unsigned_abs() >> grid.bits[i] != 0) {
        return Err(RomFault::TooWide(i));
    }
    if let Some(i) = (0..3).find(|&i| grid.align(stored)[i] != row.coefficients()[i]) {
        return Err(RomFault::OffGrid(i));
    }
    // The squarer ignores an offset's two lowest bits, so the sum is a line in each run of four.
    let range = table.sum_range(index);
    (0..Interpolator::SILICON.offsets())
        .step_by(4)
        .flat_map(|offset| [offset, offset + 3])
        .find(|&offset| !range.contains(&Interpolator::SILICON.sum(row, offset)))
        .map_or(Ok(()), |offset| Err(RomFault::SumOutOfRange(offset)))
}

impl fmt::Display for RomError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { table, row, fault } = *self;
        let grid = table.grid(row);
        write!(f, "{table} row {row}")?;
        match fault {
            RomFault::Missing => write!(f, " is missing: the table has {} rows", table.rows()),
            RomFault::Extra => write!(f, " is beyond the table's {} rows", table.rows()),
            RomFault::OffGrid(0) if grid.bias != 0 => write!(
                f,
                ": a0 is off its grid: it must be {:#x} plus a multiple of 2^{}",
                grid.bias, grid.shifts[0]
            ),
            RomFault::OffGrid(i) => {
                write!(f, ": a{i} is off its grid: it must be a multiple of 2^{}", grid.shifts[i])
            }
            RomFault::TooWide(i) => {
                write!(f, ": a{i} is too wide: c{i} has {} bits, sign aside", grid.bits[i])
            }
            RomFault::SumOutOfRange(offset) => {
                let (range, one) = (table.sum_range(row), (1_u64 << table.scale()) as f64);
                let (low, high) = (range.start as f64 / one, range.end as f64 / one);
                write!(
                    f,
                    ": at offset {offset} the sum leaves the datapath's range [{low}, {high})"
                )
            }
        }
    }
}

impl core::error::Error for RomError {}
