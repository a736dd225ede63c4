//! A table as ROM words: c0, c1 and c2 side by side, each as narrow as its values allow.

use crate::design::TableDesign;

/// One coefficient's column: `a = (±stored << shift) + bias`.
pub(super) struct Field {
    /// The stored integers; with `negated`, their magnitudes.
    values: Vec<i64>,
    /// Zero for a term that the design leaves out.
    pub bits: u32,
    /// The column has both signs, and is stored in two's complement.
    pub signed: bool,
    /// No value is positive, so the sign is wired.
    pub negated: bool,
    pub shift: u32,
    pub bias: i64,
}

pub(super) struct Fields(pub [Field; 3]);

impl Fields {
    pub fn of(design: &TableDesign) -> Self {
        let (unit, rows) = (&design.unit, design.rows());
        Self(std::array::from_fn(|i| {
            let shift = (0..rows.len()).map(|row| unit.grid(row).shifts[i]).min().unwrap_or(0);
            let bias = if i == 0 { unit.grid(0).bias } else { 0 };
            let stored: Vec<_> =
                rows.iter().map(|row| (row.coefficients()[i] - bias) >> shift).collect();
            let [negative, positive] =
                [-1, 1].map(|sign| stored.iter().any(|c| c.signum() == sign));
            let (signed, negated) = (negative && positive, negative && !positive);
            let largest = stored.iter().map(|c| c.abs()).fold(1, i64::max);
            let values = stored.into_iter().map(|c| if negated { -c } else { c }).collect();
            Field {
                values,
                bits: if unit.grid(0).bits[i] == 0 {
                    0
                } else {
                    largest.ilog2() + 1 + u32::from(signed)
                },
                signed,
                negated,
                shift,
                bias,
            }
        }))
    }

    pub fn word_bits(&self) -> u32 {
        self.0.iter().map(|field| field.bits).sum()
    }

    /// Each row's word in hex, with c0 on top.
    pub fn words(&self) -> impl Iterator<Item = String> {
        (0..self.0[0].values.len()).map(|row| {
            let append = |word: u128, field: &Field| {
                word << field.bits | (field.values[row] as u128 % (1 << field.bits))
            };
            format!("{:01$x}", self.0.iter().fold(0, append), self.word_bits().div_ceil(4) as usize)
        })
    }

    /// The word's layout, as `//` comment lines.
    pub fn describe(&self) -> String {
        let line = |(i, Field { bits, signed, negated, shift, bias, .. }): (usize, &Field)| {
            let (kind, sign) = (
                if *signed { "two's complement" } else { "unsigned" },
                if *negated { "-" } else { "" },
            );
            let bias = if *bias == 0 { String::new() } else { format!(" + {bias}") };
            format!("\n//   c{i}: {bits} bits, {kind}; a{i} = {sign}c{i} * 2^{shift}{bias}")
        };
        format!(
            "// A ROM word is {{c0, c1, c2}}:{}",
            self.0.iter().enumerate().map(line).collect::<String>()
        )
    }

    pub fn hex_file(&self) -> String {
        [self.describe()].into_iter().chain(self.words()).map(|line| line + "\n").collect()
    }
}
