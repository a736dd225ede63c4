//! Where a table's titles and header end, and its rows begin.
//!
//! A line is passed over only if it cannot be a damaged row. In doubt it is left as a row, where it
//! is either read or refused.

use anyhow::{Result, bail};

use super::sample::{Row, Sample};
use super::words::{is_number, resembles_value};
use crate::text::{Separator, excerpt};

/// The most lines of titles and header.
const MAX_HEADINGS: usize = 8;

/// Headers that nobody writes for a failed value.
const USUAL_NAMES: [&str; 6] = ["value", "values", "input", "output", "result", "observed"];

/// The number of the sample's rows that are titles or the header, which is the last of them.
pub(super) fn count_headings(sample: &Sample, choice: Option<&str>) -> Result<usize> {
    let rows = &sample.rows;
    let is_heading =
        |row: &&Row| row.filled() == 0 || is_names(sample, row) || is_sentence(sample, row);
    let leading = rows.iter().take(MAX_HEADINGS).take_while(is_heading).count();

    // The name that the user gave marks the header, whatever else is in it.
    let name = choice.filter(|choice| !is_number(choice));
    let has_name = |row: &Row| row.cells.iter().any(|cell| is_named(cell, name));
    let named: Vec<_> = (0..rows.len().min(leading + 1)).filter(|&i| has_name(&rows[i])).collect();
    if let Some(index) = named.iter().find(|&&i| is_full(sample, &rows[i])).or(named.last()) {
        return Ok(index + 1);
    }
    if let Some(row) = rows.get(leading) {
        if is_numbered_header(row, rows.get(leading + 1))? {
            return Ok(leading + 1);
        }
        refuse_short_hex(sample, row)?;
    }

    // Below the first line that names every column, what could be a row is one.
    let is_header = |&index: &usize| {
        let (row, next) = (&rows[index], &rows[index + 1]);
        let has_gap = next.line.number > row.line.number + 1 || next.filled() == 0;
        let stands_apart = has_gap || row.line.text.ends_with(':');
        let is_full_header = is_names(sample, row) && is_full(sample, row) && !stands_apart;
        is_full_header && !is_surely_header(sample, next)
    };
    let count = (0..leading.saturating_sub(1)).find(is_header).map_or(leading, |index| index + 1);
    // With no header below it, a title may be a row that has lost or gained a cell.
    let Some(typical) = sample.typical_row() else {
        return Ok(rows[..count].iter().take_while(|row| row.filled() > 0).count());
    };
    let is_bare_label =
        |row: &Row| row.filled() < typical.filled() && !sample.is_value(&typical.cells[0]);
    let can_be_last = |row: &Row| match typical.filled() {
        1 => row.filled() > 0,
        _ => is_names(sample, row) && !is_bare_label(row),
    };
    let last = rows[..count].iter().rposition(can_be_last);
    Ok(last.map_or(0, |index| index + 1))
}

pub(super) fn is_named(cell: &str, name: Option<&str>) -> bool {
    name.is_some_and(|name| name.eq_ignore_ascii_case(cell.trim_start_matches('#')))
}

/// Whether a row has words, and no trace of a value.
fn is_names(sample: &Sample, row: &Row) -> bool {
    let is_value = |cell: &String| resembles_value(cell) || sample.is_value(cell);
    row.line.text.contains(char::is_alphabetic) && !row.cells.iter().any(is_value)
}

/// Whether a row starts with a word and is not of the table's width, as `Run 7 of 2026`.
fn is_sentence(sample: &Sample, row: &Row) -> bool {
    let first = &row.cells[0];
    let starts_with_word =
        first.contains(char::is_alphabetic) && !resembles_value(first) && !sample.is_value(first);
    let is_long =
        sample.separator != Separator::Spaces || row.cells.len() > 2 || first.starts_with('#');
    let is_as_wide = sample.typical_row().is_some_and(|it| it.filled() == row.filled());
    starts_with_word && is_long && !is_as_wide
}

/// Whether a row has a cell for each column.
fn is_full(sample: &Sample, row: &Row) -> bool {
    sample.typical_row().is_none_or(|typical| match sample.separator {
        Separator::Spaces => row.filled() == typical.filled(),
        _ => row.filled() >= typical.filled(),
    })
}

/// Whether a row of words is unlike a failed row, even below another that could be the header:
/// a lone letter, a usual name, or a different word above each of several columns of numbers.
fn is_surely_header(sample: &Sample, row: &Row) -> bool {
    let names = &row.cells[..row.filled()];
    let all_numbers = |row: &Row| row.cells[..row.filled()].iter().all(|cell| is_number(cell));
    match names {
        _ if !is_names(sample, row) || !is_full(sample, row) => false,
        [name] => name.len() == 1 || USUAL_NAMES.iter().any(|it| it.eq_ignore_ascii_case(name)),
        [first, rest @ ..] => {
            rest.iter().all(|name| name != first && !name.is_empty())
                && sample.typical_row().is_some_and(all_numbers)
        }
        [] => false,
    }
}

/// Whether a row is what pandas writes for columns with no names: `,0,1` above an index from 0.
fn is_numbered_header(row: &Row, next: Option<&Row>) -> Result<bool> {
    let [corner, names @ ..] = &row.cells[..] else { return Ok(false) };
    let counts_up = names.iter().enumerate().all(|(index, name)| *name == index.to_string());
    if !corner.is_empty() || names.is_empty() || !counts_up {
        return Ok(false);
    }
    match next.map(|next| next.cells[0].as_str()) {
        Some("0") => Ok(true),
        Some("") => Ok(false),
        _ => bail!(
            "line {}: {} may be a header or a row; name the columns, or remove the line",
            row.line.number,
            excerpt(&row.line.text)
        ),
    }
}

/// With `--bits`, a header such as `a,b` reads as values.
fn refuse_short_hex(sample: &Sample, row: &Row) -> Result<()> {
    let is_short_word = |cell: &String| cell.len() < 4 && cell.chars().all(char::is_alphabetic);
    let is_doubtful = |cell: &&String| sample.is_value(cell) && !is_number(cell);
    match row.cells.iter().find(is_doubtful).filter(|_| row.cells.iter().all(is_short_word)) {
        Some(cell) => bail!(
            "line {}: `{cell}` may be a header or bits; name it with --column, or write 0x{cell}",
            row.line.number
        ),
        None => Ok(()),
    }
}
