//! The cells of a line.

use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};

/// What separates the cells of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Separator {
    Tab = b'\t' as isize,
    Semicolon = b';' as isize,
    Bar = b'|' as isize,
    Comma = b',' as isize,
    /// Any run of white space.
    Spaces = b' ' as isize,
}

impl Separator {
    /// Those that are least likely to be part of a cell come first.
    pub const ALL: [Self; 5] = [Self::Tab, Self::Semicolon, Self::Bar, Self::Comma, Self::Spaces];
}

/// A CSV reader, and the cells of the line that it read last.
pub(crate) struct Cells {
    separator: Separator,
    reader: csv_core::Reader,
    field: Vec<u8>,
    text: String,
    spans: Vec<Range<usize>>,
}

impl Cells {
    pub fn new(separator: Separator) -> Self {
        let reader = ReaderBuilder::new().delimiter(separator as u8).build();
        Self { separator, reader, field: Vec::new(), text: String::new(), spans: Vec::new() }
    }

    pub fn read(&mut self, line: &str) {
        self.spans.clear();
        self.text.clear();
        if self.find_plain_cells(line.as_bytes()) {
            self.text += line;
        } else {
            self.read_as_csv(line);
        }
    }

    /// Most lines have no quotes but those around a whole cell, and no white space within one.
    /// Their cells can be found in place, faster than CSV is read.
    fn find_plain_cells(&mut self, line: &[u8]) -> bool {
        let (separator, mut at) = (self.separator as u8, 0);
        let is_plain = |byte: &u8| byte.is_ascii_graphic() && *byte != b'"' && *byte != separator;
        loop {
            let is_quoted = line.get(at) == Some(&b'"');
            let start = at + usize::from(is_quoted);
            let end = start + line[start..].iter().take_while(|byte| is_plain(byte)).count();
            if is_quoted && line.get(end) != Some(&b'"') {
                return false;
            }
            if is_quoted || start < end || self.separator != Separator::Spaces {
                self.spans.push(start..end);
            }
            at = end + usize::from(is_quoted);
            match line.get(at) {
                None => return !self.spans.is_empty(),
                Some(&byte) if byte == separator => at += 1,
                Some(_) => return false,
            }
        }
    }

    fn read_as_csv(&mut self, line: &str) {
        let input = match self.separator {
            Separator::Spaces => line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n",
            _ => [line, "\n"].concat(),
        };
        let mut input = input.as_bytes();
        self.field.resize(input.len(), 0);
        self.spans.clear();
        self.reader.reset();
        loop {
            let (result, read, written) = self.reader.read_field(input, &mut self.field);
            let cell = str::from_utf8(&self.field[..written]).expect("it is cut at ASCII bytes");
            let start = self.text.len();
            // A quote after a space is none to CSV, but people type it.
            self.text += cell.trim_matches(|c: char| c == '"' || c.is_whitespace());
            self.spans.push(start..self.text.len());
            input = &input[read..];
            if result != (ReadFieldResult::Field { record_end: false }) {
                break;
            }
        }
    }

    pub fn count(&self) -> usize {
        self.spans.len()
    }

    /// The number of cells, less the empty ones at the end.
    pub fn filled(&self) -> usize {
        (0..self.count()).rfind(|&index| !self.get(index).is_empty()).map_or(0, |last| last + 1)
    }

    /// A cell, trimmed.
    pub fn get(&self, index: usize) -> &str {
        &self.text[self.spans[index].clone()]
    }

    pub fn split(&mut self, line: &str) -> Vec<String> {
        self.read(line);
        (0..self.count()).map(|index| self.get(index).into()).collect()
    }
}

#[cfg(test)]
mod tests {
    use mufu_numbers::mix;

    use super::*;

    #[test]
    fn cells_found_in_place_are_those_of_the_csv_reader() {
        let pieces = ["1", "ab", "\"", "\"c\"", "\"\"", ",", ",", " ", " ", "\t", "é"];
        for mut cells in Separator::ALL.map(Cells::new) {
            for seed in 0..20_000_u64 {
                let piece = |i| pieces[mix(seed * 8 + i) as usize % pieces.len()];
                let line: String = (0..1 + seed % 7).map(piece).collect();
                let found = cells.split(&line);
                cells.text.clear();
                cells.read_as_csv(&line);
                assert!((0..cells.count()).map(|i| cells.get(i)).eq(&found), "{line:?}");
            }
        }
    }
}
