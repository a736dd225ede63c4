//! What each table approximates, and by which rule its coefficients follow from that.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use mufu::interpolator::Interpolator;
use mufu::rom::{Grid, Row, Table};
use rayon::prelude::*;
use serde::Deserialize;

use crate::expression::Expression;
use crate::fit::{self, Segment, Span};
use crate::versioned::Versioned;

#[derive(Deserialize)]
pub struct Spec {
    tables: BTreeMap<String, TableSpec>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TableSpec {
    pub function: Expression,
    rule: Rule,
    scale: u32,
    bias: u32,
    widths: [u32; 3],
    spans: Vec<AlignedSpan>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Rule {
    ThreePasses,
    BestPair,
    BestTriple,
}

#[derive(Deserialize)]
struct AlignedSpan {
    #[serde(flatten)]
    span: Span,
    shifts: [u32; 3],
}

impl Spec {
    /// The spec that is built into the program.
    pub fn embedded() -> Result<Self> {
        Self::from_toml(mufu::tables::SPEC_TOML)
    }

    pub fn from_toml(text: &str) -> Result<Self> {
        toml::from_str::<Versioned>(text)?.check()?;
        let spec: Self = toml::from_str(text)?;
        let unknown =
            spec.tables.keys().find(|name| Table::ALL.iter().all(|table| table.name() != *name));
        ensure!(
            unknown.is_none(),
            "`{}` is no table of the silicon's",
            unknown.map_or("", |name| name)
        );
        for table in Table::ALL {
            let spec =
                spec.tables.get(table.name()).with_context(|| format!("{table} is missing"))?;
            spec.check(table).with_context(|| table.name())?;
        }
        Ok(spec)
    }

    pub fn table(&self, table: Table) -> &TableSpec {
        &self.tables[table.name()]
    }

    /// Every table by its rule alone, in the order of [`Table::ALL`].
    pub fn derive(&self) -> Result<Vec<Vec<Row>>> {
        Table::ALL
            .iter()
            .map(|&table| self.table(table).derive().with_context(|| table.name()))
            .collect()
    }
}

impl TableSpec {
    pub fn spans(&self) -> Vec<Span> {
        self.spans.iter().map(|aligned| aligned.span).collect()
    }

    fn check(&self, table: Table) -> Result<()> {
        let rows: u64 = self.spans.iter().map(|aligned| u64::from(aligned.span.rows)).sum();
        ensure!(rows == table.rows() as u64, "the spans have {rows} rows, not {}", table.rows());
        for Span { from, to, .. } in self.spans() {
            ensure!(
                from < to && (to - from).is_finite(),
                "a span runs from {from} to {to}; `from` must be below `to`, and both finite"
            );
        }
        ensure!(self.scale == table.scale(), "the datapath's scale is {}", table.scale());
        let shifts = self.spans.iter().flat_map(|aligned| aligned.shifts);
        ensure!(
            shifts.chain(self.widths).all(|bits| bits <= 30),
            "widths and shifts are limited to 30 bits"
        );
        Ok(())
    }

    fn derive(&self) -> Result<Vec<Row>> {
        let shifts =
            self.spans.iter().flat_map(|aligned| (0..aligned.span.rows).map(|_| aligned.shifts));
        let rows: Vec<_> = fit::segments(&self.spans()).zip(shifts).collect();
        let derive_row = |(index, (stretch, shifts))| {
            let segment = Segment::new(&self.function, stretch)?;
            let rule = match self.rule {
                Rule::ThreePasses => fit::three_passes,
                Rule::BestPair => fit::best_pair,
                Rule::BestTriple => fit::best_triple,
            };
            let steps = fit::steps(Interpolator::SILICON, self.scale as i32, shifts);
            let stored = rule(&segment, &fit::minimax(&segment)?, steps)?;
            for (i, (c, width)) in stored.iter().zip(self.widths).enumerate() {
                ensure!(
                    c.unsigned_abs() >> width == 0,
                    "row {index}: c{i} is {c}, too wide for {width} bits"
                );
            }
            Ok(Grid { bits: self.widths, shifts, bias: self.bias.into() }.align(stored).into())
        };
        rows.into_par_iter().enumerate().map(derive_row).collect()
    }
}
