//! The coefficient ROM: 627 rows in seven tables.

mod geometry;
pub(crate) mod packed;
mod validate;

pub use crate::interpolator::Row;
pub use geometry::{
    Grid, ROWS, TANH_BINADES, TANH_MIN_EXPONENT, Table, TanhBinade, tanh_binade_of,
};
pub use validate::{RomError, RomFault};

/// A ROM whose every row fits the silicon's geometry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rom {
    rows: [Row; ROWS],
    pub(crate) packed: packed::PackedRom,
}

static SILICON: Rom = Rom::from_valid_rows(include!("../../tables/rom.rs"));

impl Rom {
    /// The ROM of NVIDIA's cards.
    #[inline(always)]
    pub fn silicon() -> &'static Self {
        &SILICON
    }

    const fn from_valid_rows(rows: [Row; ROWS]) -> Self {
        Self { packed: packed::PackedRom::new(&rows), rows }
    }

    /// The rows of one table.
    #[inline(always)]
    pub fn table(&self, table: Table) -> &[Row] {
        &self.rows[table.first_row()..][..table.rows()]
    }

    /// This ROM with one table replaced.
    ///
    /// # Errors
    /// Names the first row that is missing, off its grid, too wide, or whose sum leaves
    /// [`Table::sum_range`].
    pub fn with_table(&self, table: Table, rows: &[Row]) -> Result<Self, RomError> {
        validate::table(table, rows)?;
        let mut all = self.rows;
        all[table.first_row()..][..table.rows()].copy_from_slice(rows);
        Ok(Self::from_valid_rows(all))
    }
}
