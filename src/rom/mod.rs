//! The coefficient ROM: 627 rows in seven tables.

mod geometry;
#[cfg(all(feature = "std", target_arch = "x86_64"))]
pub(crate) mod packed;
mod validate;

pub use geometry::{Grid, TANH_BINADES, TANH_MIN_EXPONENT, Table, TanhBinade, tanh_binade_of};
pub use validate::{RomError, RomFault};

/// The number of rows in all the tables together.
pub const ROWS: usize = Table::Tanh.first_row() + Table::Tanh.rows();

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
}

impl From<[i64; 3]> for Row {
    fn from([a0, a1, a2]: [i64; 3]) -> Self {
        Self { a0, a1, a2 }
    }
}

/// A ROM whose every row fits the silicon's geometry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rom {
    rows: [Row; ROWS],
    #[cfg(all(feature = "std", target_arch = "x86_64"))]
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
        Self {
            #[cfg(all(feature = "std", target_arch = "x86_64"))]
            packed: packed::PackedRom::new(&rows),
            rows,
        }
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
