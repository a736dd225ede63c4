//! A ROM as CSV: a line `table,row,a0,a1,a2` for each row.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use mufu::Rom;
use mufu::rom::{RomError, RomFault, Row, Table};

use crate::text::{Separator, excerpt, lines, read_text};

const COLUMNS: [&str; 5] = ["table", "row", "a0", "a1", "a2"];
const LIMIT_MB: u64 = 1;

/// Reads a ROM. Tables that the file leaves out keep the silicon's rows.
pub fn read(path: &Path) -> Result<Rom> {
    parse(&read_text(path, LIMIT_MB)?).with_context(|| path.display().to_string())
}

pub fn parse(text: &str) -> Result<Rom> {
    let mut lines = lines(text).filter(|(_, line)| !line.trim_start().starts_with('#'));
    let (separator, places) = lines
        .by_ref()
        .find_map(|(_, line)| {
            let separator = Separator::of(line);
            let names = separator.split(line);
            let place = |name: &str| names.iter().position(|cell| cell.eq_ignore_ascii_case(name));
            Some((separator, COLUMNS.map(place).into_iter().collect::<Option<Vec<_>>>()?))
        })
        .with_context(|| format!("no header line names the columns {}", COLUMNS.join(",")))?;

    let mut tables: BTreeMap<Table, BTreeMap<usize, Row>> = BTreeMap::new();
    for (number, line) in lines {
        let (table, index, row) =
            parse_row(&separator.split(line), &places).with_context(|| format!("line {number}"))?;
        let earlier = tables.entry(table).or_default().insert(index, row);
        ensure!(earlier.is_none(), "line {number}: {table} row {index} is given twice");
    }
    ensure!(!tables.is_empty(), "there is no row below the header");

    tables.into_iter().try_fold(Rom::silicon().clone(), |rom, (table, rows)| {
        let row =
            |row| rows.get(&row).copied().ok_or(RomError { table, row, fault: RomFault::Missing });
        Ok(rom.with_table(table, &(0..table.rows()).map(row).collect::<Result<Vec<_>, _>>()?)?)
    })
}

fn parse_row(cells: &[String], places: &[usize]) -> Result<(Table, usize, Row)> {
    let cell =
        |i: usize| cells.get(places[i]).with_context(|| format!("{} is missing", COLUMNS[i]));
    let integer = |i: usize| {
        let text = cell(i)?;
        // Data frames print whole numbers as `12.0`.
        let whole = text.split_once('.').filter(|(_, zeros)| matches!(*zeros, "0" | "00"));
        whole.map_or(text.as_str(), |(whole, _)| whole).replace('−', "-").parse::<i64>().map_err(
            |_| {
                let (name, text) = (COLUMNS[i], excerpt(text));
                anyhow!(
                    "{name} is {text}; write a whole number, with every digit and no separators"
                )
            },
        )
    };
    let name = cell(0)?;
    let Some(table) = Table::named(name) else {
        bail!("{} is no table; they are {}", excerpt(name), Table::ALL.map(Table::name).join(", "));
    };
    let index = integer(1)?;
    let last = table.rows() - 1;
    ensure!((0..=last as i64).contains(&index), "{table} row {index} is not one of 0 to {last}");
    Ok((table, index as usize, Row::new(integer(2)?, integer(3)?, integer(4)?)))
}

/// The CSV of some tables, each under its name.
pub fn to_csv<'a>(tables: impl IntoIterator<Item = (&'a str, &'a [Row])>) -> String {
    let mut csv = COLUMNS.join(",") + "\n";
    for (name, rows) in tables {
        for (index, Row { a0, a1, a2 }) in rows.iter().enumerate() {
            writeln!(csv, "{name},{index},{a0},{a1},{a2}").expect("a String takes any text");
        }
    }
    csv
}
