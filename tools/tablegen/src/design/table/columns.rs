//! A table as ROM words: c0, c1 and c2 side by side, each as narrow as its values allow.

use super::TableDesign;
use crate::netlist::{Field, Row, Table, ones};

/// One coefficient in every row: `a = (±stored << shift) + bias`.
pub(super) struct Column {
    pub degree: usize,
    /// The stored integers; with `negated`, their magnitudes.
    values: Vec<i64>,
    bits: u32,
    /// The column has both signs, and is stored in two's complement.
    pub signed: bool,
    /// No value is positive, so the sign is wired.
    pub negated: bool,
    pub shift: u32,
    pub bias: i64,
}

impl Column {
    /// Those of the terms that a design has.
    pub fn all_of(design: &TableDesign) -> Vec<Self> {
        let (unit, rows) = (&design.unit, design.rows());
        let column = |degree: usize| {
            let shift = (0..rows.len()).map(|row| unit.grid(row).shifts[degree]).min().unwrap_or(0);
            let bias = if degree == 0 { unit.grid(0).bias } else { 0 };
            let stored: Vec<_> =
                rows.iter().map(|row| (row.coefficients()[degree] - bias) >> shift).collect();
            let [negative, positive] =
                [-1, 1].map(|sign| stored.iter().any(|c| c.signum() == sign));
            let (signed, negated) = (negative && positive, negative && !positive);
            let largest = stored.iter().map(|c| c.abs()).fold(1, i64::max);
            let values = stored.into_iter().map(|c| if negated { -c } else { c }).collect();
            let bits = largest.ilog2() + 1 + u32::from(signed);
            Self { degree, values, bits, signed, negated, shift, bias }
        };
        (0..3).filter(|&degree| unit.grid(0).bits[degree] > 0).map(column).collect()
    }

    pub fn name(&self) -> &'static str {
        ["c0", "c1", "c2"][self.degree]
    }

    fn field(&self) -> Field {
        let Self { degree, bits, shift, bias, .. } = *self;
        let kind = if self.signed { "two's complement" } else { "unsigned" };
        let sign = if self.negated { "-" } else { "" };
        let bias = if bias == 0 { String::new() } else { format!(" + {bias}") };
        let meaning = format!("{kind}; a{degree} = {sign}c{degree} * 2^{shift}{bias}");
        Field { name: self.name(), bits, meaning: Some(meaning) }
    }
}

/// Its key is the row's index.
pub(super) fn table(columns: &[Column]) -> Table {
    let row = |index: usize| {
        let append = |word: u128, column: &Column| {
            word << column.bits | u128::from(column.values[index] as u64 & ones(column.bits))
        };
        Row { first: index as u32, width: 0, word: columns.iter().fold(0, append) }
    };
    let rows = (0..columns[0].values.len()).map(row).collect();
    Table { fields: columns.iter().map(Column::field).collect(), rows }
}
