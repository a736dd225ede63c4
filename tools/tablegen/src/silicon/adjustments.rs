//! Where the silicon departs from its rules, in steps of each coefficient's grid.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use mufu::Rom;
use mufu::rom::{Row, Table};
use serde::{Deserialize, Serialize};

use crate::versioned::{VERSION, Versioned};

/// What to add to c0, c1 and c2 of some rows.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Adjustments(BTreeMap<(Table, usize), [i64; 3]>);

/// How many of a table's coefficients follow from its rule.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub table: &'static str,
    pub derived: usize,
    pub adjusted: usize,
}

#[derive(Deserialize)]
struct Stored {
    adjustments: BTreeMap<String, Vec<Entry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    row: usize,
    c0: Option<i32>,
    c1: Option<i32>,
    c2: Option<i32>,
}

impl Adjustments {
    pub fn from_toml(text: &str) -> Result<Self> {
        toml::from_str::<Versioned>(text)?.check()?;
        let mut all = Self::default();
        for (name, entries) in toml::from_str::<Stored>(text)?.adjustments {
            let table = Table::named(&name)
                .with_context(|| format!("`{name}` is no table of the silicon's"))?;
            for Entry { row, c0, c1, c2 } in entries {
                ensure!(row < table.rows(), "{table} has no row {row}");
                let earlier =
                    all.0.insert((table, row), [c0, c1, c2].map(|c| c.unwrap_or(0).into()));
                ensure!(earlier.is_none(), "{table} row {row} is given twice");
            }
        }
        Ok(all)
    }

    pub fn to_toml(&self) -> String {
        let mut text = format!(
            "# Where a card's ROM departs from the rules in spec.toml: the steps to add to a row's\n\
             # stored integers. Measured by `tablegen recover`.\nversion = {VERSION}\n\n[adjustments]\n"
        );
        for table in Table::ALL {
            let entry = |(&(_, row), steps): (_, &[i64; 3])| {
                let changed = steps.iter().enumerate().filter(|(_, steps)| **steps != 0);
                let fields: String =
                    changed.map(|(i, steps)| format!(", c{i} = {steps}")).collect();
                format!("\n    {{ row = {row}{fields} }},")
            };
            let entries: String =
                self.0.range((table, 0)..(table, usize::MAX)).map(entry).collect();
            text +=
                &format!("{table} = [{entries}{}]\n", if entries.is_empty() { "" } else { "\n" });
        }
        text
    }

    /// The adjustments that turn `derived`, from [`Spec::derive`](super::Spec::derive), into `rom`.
    pub fn between(derived: &[Vec<Row>], rom: &Rom) -> Self {
        let mut all = Self::default();
        for (table, rows) in Table::ALL.into_iter().zip(derived) {
            for (index, (ours, theirs)) in rows.iter().zip(rom.table(table)).enumerate() {
                let [ours, theirs] =
                    [ours, theirs].map(|row| table.grid(index).stored(row.coefficients()));
                if ours != theirs {
                    all.0.insert((table, index), std::array::from_fn(|i| theirs[i] - ours[i]));
                }
            }
        }
        all
    }

    pub fn apply(&self, derived: &[Vec<Row>]) -> Result<Rom> {
        // Every table of this ROM is replaced.
        let mut rom = Rom::silicon().clone();
        for (table, rows) in Table::ALL.into_iter().zip(derived) {
            let adjust = |(index, row): (usize, &Row)| {
                let (steps, shifts) =
                    (self.0.get(&(table, index)).unwrap_or(&[0; 3]), table.grid(index).shifts);
                Row::from(std::array::from_fn(|i| row.coefficients()[i] + (steps[i] << shifts[i])))
            };
            rom =
                rom.with_table(table, &rows.iter().enumerate().map(adjust).collect::<Vec<_>>())?;
        }
        Ok(rom)
    }

    pub fn tally(&self, table: Table) -> Tally {
        let steps = self.0.range((table, 0)..(table, usize::MAX)).flat_map(|(_, steps)| steps);
        let adjusted = steps.filter(|&&steps| steps != 0).count();
        Tally { table: table.name(), derived: 3 * table.rows() - adjusted, adjusted }
    }
}
