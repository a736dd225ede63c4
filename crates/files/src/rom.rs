//! A ROM as CSV: a line `table,row,a0,a1,a2` for each row.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use mufu::Rom;
use mufu::rom::{RomError, RomFault, Row, Table};

use crate::text::{Cells, Lines, Separator, excerpt, read_text};

const COLUMNS: [&str; 5] = ["table", "row", "a0", "a1", "a2"];
const LIMIT_MB: u64 = 1;

/// Reads a ROM. Tables that the file leaves out keep the silicon's rows.
pub fn read(path: &Path) -> Result<Rom> {
    parse(&read_text(path, LIMIT_MB)?).with_context(|| path.display().to_string())
}

pub fn parse(text: &str) -> Result<Rom> {
    let mut lines = Lines::new(text.as_bytes());
    let mut header: Option<(Cells, Vec<usize>)> = None;
    let mut tables: BTreeMap<Table, BTreeMap<usize, Row>> = BTreeMap::new();
    while let Some(line) = lines.next_line()? {
        let (number, text) = (line.number, line.text.trim_start_matches('\u{feff}'));
        if text.trim_start().starts_with('#') {
            continue;
        }
        // Files that were joined have a header each.
        if let Some(found) = as_header(text) {
            header = Some(found);
        } else if let Some((cells, positions)) = &mut header {
            let (table, index, row) = parse_row(&cells.split(text), positions)
                .with_context(|| format!("line {number}"))?;
            let earlier = tables.entry(table).or_default().insert(index, row);
            ensure!(earlier.is_none(), "line {number}: {table} row {index} is given twice");
        }
    }
    ensure!(header.is_some(), "no header line names the columns {}", COLUMNS.join(","));
    ensure!(!tables.is_empty(), "there is no row below the header");

    tables.into_iter().try_fold(Rom::silicon().clone(), |rom, (table, rows)| {
        let row =
            |row| rows.get(&row).copied().ok_or(RomError { table, row, fault: RomFault::Missing });
        Ok(rom.with_table(table, &(0..table.rows()).map(row).collect::<Result<Vec<_>, _>>()?)?)
    })
}

/// If a line names the columns, the reader for the rows below it and the position of each column.
fn as_header(line: &str) -> Option<(Cells, Vec<usize>)> {
    // Making a CSV reader costs far more than reading a row.
    if !line.to_ascii_lowercase().contains(COLUMNS[0]) {
        return None;
    }
    Separator::ALL.into_iter().map(Cells::new).find_map(|mut cells| {
        let names = cells.split(line);
        let position = |name: &str| names.iter().position(|cell| cell.eq_ignore_ascii_case(name));
        Some((cells, COLUMNS.into_iter().map(position).collect::<Option<_>>()?))
    })
}

fn parse_row(cells: &[String], positions: &[usize]) -> Result<(Table, usize, Row)> {
    let cell =
        |i: usize| cells.get(positions[i]).with_context(|| format!("{} is missing", COLUMNS[i]));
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
