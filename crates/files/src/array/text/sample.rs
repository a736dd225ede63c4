//! The first lines of a file, and the separator that they show.

use mufu_numbers::{Type, parse};

use super::words::{is_all_hashes, is_comment, is_hex_word, is_number, without_comment};
use crate::text::{Cells, Line, Lines, Separator};

const SAMPLE_ROWS: usize = 64;

/// A line that is no comment.
pub(super) struct Row {
    pub line: Line,
    pub cells: Vec<String>,
    /// The comment above it, less its mark. numpy.savetxt writes its header so.
    pub comment: Option<String>,
}

pub(super) struct Sample {
    pub rows: Vec<Row>,
    /// Why a line was left out of the rows, for the first that was.
    pub fault: Option<String>,
    pub separator: Separator,
    pub ty: Type,
    pub bare_hex: bool,
}

impl Row {
    /// The number of cells, less the empty ones at the end.
    pub fn filled(&self) -> usize {
        filled(&self.cells)
    }
}

pub(super) fn filled(cells: &[String]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

impl Sample {
    /// `head` is the start of a file, or the `whole` of it.
    pub fn of(head: &[u8], whole: bool, ty: Type, bare_hex: bool) -> Self {
        let last_end = head.iter().rposition(|byte| b"\r\n".contains(byte)).filter(|_| !whole);
        let (rows, fault) = rows(&head[..last_end.unwrap_or(head.len())]);
        let mut sample = Self { rows, fault, separator: Separator::Spaces, ty, bare_hex };
        // Of equals the last is taken, and the first is wanted.
        let best = Separator::ALL.into_iter().rev().max_by_key(|&each| sample.votes(each));
        sample.separator = best.filter(|&best| sample.votes(best) > 0).unwrap_or(sample.separator);
        let mut cells = Cells::new(sample.separator);
        for row in &mut sample.rows {
            row.cells = cells.split(without_comment(&row.line.text));
        }
        sample
    }

    pub fn is_value(&self, cell: &str) -> bool {
        let is_bits = is_hex_word(cell, self.ty) && cell.len() > 2;
        is_bits || is_number(cell) || parse(cell, self.ty, self.bare_hex).is_ok()
    }

    /// The rows that are too far down to be titles.
    fn lower_rows(&self) -> &[Row] {
        &self.rows[self.rows.len() / 2..]
    }

    /// A row that shows what a row of values looks like.
    pub fn typical_row(&self) -> Option<&Row> {
        let has_value = |row: &&Row| row.cells.iter().any(|cell| self.is_value(cell));
        let with_values = || self.lower_rows().iter().filter(has_value);
        let alike = |row: &&Row| with_values().filter(|it| it.filled() == row.filled()).count();
        with_values().max_by_key(alike).or_else(|| self.rows.iter().rfind(has_value))
    }

    /// How many of the lower rows a separator splits so that a value comes free.
    fn votes(&self, separator: Separator) -> usize {
        let mut reader = Cells::new(separator);
        let frees_value = |row: &&Row| {
            let cells = reader.split(without_comment(&row.line.text));
            // The commas of `1,5 2,5` are decimal marks.
            let joins_numbers = |cell: &String| {
                cell.split_once(' ').is_some_and(|(a, b)| a.parse::<u64>().is_ok() && is_number(b))
            };
            (cells.len() > 1 || separator == Separator::Spaces)
                && cells.iter().any(|cell| self.is_value(cell))
                && !(separator == Separator::Comma && cells.iter().any(joins_numbers))
        };
        self.lower_rows().iter().filter(frees_value).count()
    }
}

fn rows(head: &[u8]) -> (Vec<Row>, Option<String>) {
    let mut fault = None;
    let (mut lines, mut rows, mut comment) = (Lines::new(head), Vec::<Row>::new(), None);
    while rows.len() < SAMPLE_ROWS {
        let line = match lines.next_record() {
            Ok(Some(line)) => line,
            Ok(None) => break,
            // A log may have stray quotes. In a table the error comes again, in its turn.
            Err(error) => {
                fault.get_or_insert_with(|| error.to_string());
                continue;
            }
        };
        // A line of hashes beside a comment frames it. Elsewhere it is a cell that was too narrow.
        let is_frame = |text: &str| is_all_hashes(text.trim());
        if is_comment(&line.text) {
            rows.pop_if(|row| is_frame(&row.line.text) && row.line.number + 1 == line.number);
            comment = Some(line.text.trim().trim_start_matches('#').into());
        } else if !(is_frame(&line.text) && comment.is_some() && rows.is_empty()) {
            rows.push(Row { line: line.clone(), cells: Vec::new(), comment: comment.take() });
        }
    }
    (rows, fault)
}
