//! The first lines of a file, and the row among them that is the model for the rest.

use mufu_numbers::{Type, parse};

use super::words::{is_all_hashes, is_comment, is_hex_word, is_number, without_comment};
use crate::text::Separator::{self, Comma, Spaces, Tab};
use crate::text::{Cells, Line, Lines};

const SAMPLE_ROWS: usize = 64;

/// A line that is no comment.
pub(super) struct Row {
    pub line: Line,
    pub cells: Vec<String>,
    /// The comment above it, less its mark. numpy.savetxt writes its header so.
    pub comment: Option<String>,
    /// It ends with a colon, or the next line is blank.
    pub stands_apart: bool,
}

pub(super) struct Sample {
    pub rows: Vec<Row>,
    /// Why a line was left out of the rows, for the first that was.
    pub fault: Option<String>,
    pub separator: Separator,
    model: Option<usize>,
    ty: Type,
    bare_hex: bool,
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
        let mut sample = Self { rows, fault, separator: Spaces, model: None, ty, bare_hex };
        let mut readers = Separator::ALL.map(|separator| (separator, Cells::new(separator)));
        let with_values: Vec<_> = (sample.rows.iter().enumerate())
            .filter_map(|(index, row)| Some((index, sample.separator_of(row, &mut readers)?)))
            .collect();
        // The middle one is neither a title nor a footer.
        if let Some(&(index, separator)) = with_values.get(with_values.len() / 2) {
            // Whoever types a table may mix tabs and spaces.
            let lower = &with_values[(with_values.len() - 1) / 2..];
            let is_mixed = separator == Tab && lower.iter().any(|&(_, other)| other == Spaces);
            sample.separator = if is_mixed { Spaces } else { separator };
            sample.model = Some(index);
        }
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

    pub fn model_row(&self) -> Option<&Row> {
        self.model.map(|index| &self.rows[index])
    }

    /// The first separator that splits a row so that a value comes free.
    fn separator_of(&self, row: &Row, readers: &mut [(Separator, Cells)]) -> Option<Separator> {
        // The commas of `1,5 2,5` are decimal marks.
        let joins_numbers = |cell: &String| {
            cell.split_once(' ').is_some_and(|(a, b)| a.parse::<u64>().is_ok() && is_number(b))
        };
        readers.iter_mut().find_map(|&mut (separator, ref mut reader)| {
            let cells = reader.split(without_comment(&row.line.text));
            let frees_value = (cells.len() > 1 || separator == Spaces)
                && cells.iter().any(|cell| self.is_value(cell))
                && !(separator == Comma && cells.iter().any(joins_numbers));
            frees_value.then_some(separator)
        })
    }
}

fn rows(head: &[u8]) -> (Vec<Row>, Option<String>) {
    // A line of hashes beside a comment frames it. Elsewhere it is a cell that was too narrow.
    let is_frame = |line: &Line| is_all_hashes(line.text.trim());
    let mut fault = None;
    let (mut lines, mut rows, mut comment) = (Lines::new(head), Vec::<Row>::new(), None);
    while rows.len() < SAMPLE_ROWS {
        match lines.next_record() {
            Ok(None) => break,
            // A log may have stray quotes. In a table the error comes again, in its turn.
            Err(error) => fault = fault.or(Some(error.to_string())),
            Ok(Some(line)) if is_comment(&line.text) => {
                rows.pop_if(|row| is_frame(&row.line) && row.line.number + 1 == line.number);
                comment = Some(line.text.trim().trim_start_matches('#').into());
            }
            Ok(Some(line)) if is_frame(line) && comment.is_some() && rows.is_empty() => {}
            Ok(Some(line)) => {
                if let Some(above) = rows.last_mut() {
                    above.stands_apart |=
                        line.number > above.line.number + 1 || line.text == "\"\"";
                }
                let (stands_apart, comment) = (line.text.ends_with(':'), comment.take());
                rows.push(Row { line: line.clone(), cells: Vec::new(), comment, stands_apart });
            }
        }
    }
    (rows, fault)
}
