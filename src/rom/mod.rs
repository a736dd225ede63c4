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
    /// A bit for each table that the packed form cannot hold. With any, only the scalar code runs.
    pub(crate) unpacked: u8,
}

static SILICON: Rom = Rom::from_valid_rows(include!("../../tables/rom.rs"));

impl Rom {
    /// The ROM of NVIDIA's cards.
    #[inline(always)]
    pub fn silicon() -> &'static Self {
        &SILICON
    }

    const fn from_valid_rows(rows: [Row; ROWS]) -> Self {
        Self { packed: packed::PackedRom::new(&rows), unpacked: 0, rows }
    }

    /// The rows of one table.
    #[inline(always)]
    pub fn table(&self, table: Table) -> &[Row] {
        &self.rows[table.first_row()..][..table.rows()]
    }

    /// This ROM with one table replaced. If that strays far from its function, with a slope of the wrong
    /// sign or a power of two outside [1, 2), every back end falls back on the scalar code.
    ///
    /// # Errors
    /// Names the first row that is missing, off its grid, too wide, or whose sum leaves
    /// [`Table::sum_range`].
    pub fn with_table(&self, table: Table, rows: &[Row]) -> Result<Self, RomError> {
        validate::table(table, rows)?;
        let mut all = self.rows;
        all[table.first_row()..][..table.rows()].copy_from_slice(rows);
        let own = u8::from(!packed::can_hold(table, rows)) << table as u8;
        Ok(Self {
            unpacked: self.unpacked & !(1 << table as u8) | own,
            ..Self::from_valid_rows(all)
        })
    }
}
