//! A table for the silicon's kind of interpolator: equal rows, and an exact sum.

use anyhow::{Context, Result, ensure};
use mufu::Rom;
use mufu::rom::{Row, Table};
use serde::{Deserialize, Serialize};

use super::{Output, Unit};
use crate::versioned::VERSION;

/// A unit with its coefficients. One that was loaded or searched for is valid: no coefficient is
/// wider than its field, and no sum can overflow.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TableDesign {
    version: u32,
    #[serde(flatten)]
    pub unit: Unit,
    /// a0, a1 and a2 of each row.
    rows: Vec<[i64; 3]>,
}

impl TableDesign {
    pub(super) fn new(unit: Unit, rows: &[Row]) -> Result<Self> {
        Self { version: VERSION, unit, rows: rows.iter().map(|row| row.coefficients()).collect() }
            .validated()
    }

    /// One of the silicon's own tables.
    pub fn silicon(table: Table) -> Result<Self> {
        Self::new(Unit::silicon(table)?, Rom::silicon().table(table))
    }

    /// For a file whose version was checked.
    pub(super) fn from_json(json: &str) -> Result<Self> {
        serde_json::from_str::<Self>(json).context("not a design")?.validated()
    }

    pub fn to_json(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    pub fn rows(&self) -> Vec<Row> {
        self.rows.iter().copied().map(Row::from).collect()
    }

    /// The result's bits for the input at this position, counted from the interval's start.
    pub fn evaluate(&self, position: u32) -> u32 {
        let (row, offset) = self.unit.locate(position);
        self.unit
            .output
            .word(self.unit.scale, self.unit.interpolator().sum(self.rows[row].into(), offset))
    }

    fn validated(self) -> Result<Self> {
        self.unit.validate()?;
        let rows = self.unit.rows();
        ensure!(
            self.rows.len() == rows,
            "there are {} rows, but the spans have {rows}",
            self.rows.len()
        );
        for (index, &row) in self.rows.iter().enumerate() {
            let grid = self.unit.grid(index);
            let stored = grid.stored(row);
            let fits = (0..3).all(|i| stored[i].unsigned_abs() >> grid.bits[i] == 0);
            ensure!(
                fits && grid.align(stored) == row,
                "row {index} is too wide for its fields, or off their grid"
            );
        }
        if let Output::Float { table } = self.unit.output {
            Rom::silicon().with_table(table, &self.rows())?;
        }
        Ok(self)
    }
}
