//! Where a table's titles and header end, and its rows begin.
//!
//! In doubt a line is left as a row, where it is either read or refused.

use anyhow::{Result, bail};

use super::sample::{Row, Sample};
use super::words::{is_number, resembles_value};
use crate::text::{Separator, excerpt};

/// The most lines of titles and header.
const MAX_HEADINGS: usize = 8;

/// The number of the sample's rows that are titles or the header, which is the last of them.
pub(super) fn count_headings(sample: &Sample, choice: Option<&str>) -> Result<usize> {
    let rows = &sample.rows;
    let width = sample.model_row().map_or(1, Row::filled);
    let is_word = |cell: &String| !resembles_value(cell) && !sample.is_value(cell);
    let is_words =
        |row: &Row| row.line.text.contains(char::is_alphabetic) && row.cells.iter().all(is_word);
    let is_sentence = |row: &Row| {
        let first = &row.cells[0];
        row.filled() != width && first.contains(char::is_alphabetic) && is_word(first)
    };
    let is_heading = |row: &&Row| row.filled() == 0 || is_words(row) || is_sentence(row);
    let leading = rows.iter().take(MAX_HEADINGS).take_while(is_heading).count();

    // The name that the user gave marks the header, whatever else is in it.
    let name = choice.filter(|choice| !is_number(choice));
    let has_name = |row: &Row| row.cells.iter().any(|cell| is_named(cell, name));
    if let Some(index) = rows[..rows.len().min(leading + 1)].iter().rposition(has_name) {
        return Ok(index + 1);
    }
    if let Some(row) = rows.get(leading) {
        if is_numbered_header(row, rows.get(leading + 1))? {
            return Ok(leading + 1);
        }
        refuse_short_hex(sample, row)?;
    }

    // Otherwise it is the first line with a word for each column, unless that stands apart.
    let headings = &rows[..leading];
    let is_full = |row: &Row| match sample.separator {
        Separator::Spaces => row.filled() == width,
        _ => row.filled() >= width,
    };
    // Nobody writes a lone letter for a value that failed.
    let is_title = |row: &Row, next: &Row| row.stands_apart || next.line.text.trim().len() == 1;
    let is_header =
        |two: &[Row]| is_words(&two[0]) && is_full(&two[0]) && !is_title(&two[0], &two[1]);
    // With no header, a word above labelled rows may be a label that has lost its value.
    let has_labels = sample.model_row().is_some_and(|row| !sample.is_value(&row.cells[0]));
    let cannot_be_row = |row: &Row| match is_words(row) {
        true => row.filled() >= width || !has_labels,
        false => width == 1 && row.filled() > 0 && row.stands_apart,
    };
    let last = headings.windows(2).position(is_header).or(headings.iter().rposition(cannot_be_row));
    Ok(last.map_or(0, |index| index + 1))
}

pub(super) fn is_named(cell: &str, name: Option<&str>) -> bool {
    name.is_some_and(|name| name.eq_ignore_ascii_case(cell.trim_start_matches('#')))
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
