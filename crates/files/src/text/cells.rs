//! The cells of a line.

use csv_core::ReaderBuilder;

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
    line: Vec<u8>,
    /// The cells, one after another, and where each of the first `count` ends.
    text: Vec<u8>,
    ends: Vec<usize>,
    count: usize,
}

impl Cells {
    pub fn new(separator: Separator) -> Self {
        let reader = ReaderBuilder::new().delimiter(separator as u8).build();
        Self { separator, reader, line: Vec::new(), text: Vec::new(), ends: Vec::new(), count: 0 }
    }

    pub fn read(&mut self, line: &str) {
        self.line.clear();
        if self.separator == Separator::Spaces {
            for word in line.split_whitespace() {
                self.line.extend(word.as_bytes());
                self.line.push(b' ');
            }
            self.line.pop();
        } else {
            self.line.extend(line.as_bytes());
        }
        self.text.resize(self.line.len() + 1, 0);
        self.ends.resize(self.line.len() + 1, 0);
        self.reader.reset();
        let (_, _, bytes, cells) =
            self.reader.read_record(&self.line, &mut self.text, &mut self.ends);
        // The line's end is the last cell's, even within a quote.
        self.ends[cells] = bytes;
        self.count = cells + 1;
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The number of cells, less the empty ones at the end.
    pub fn filled(&self) -> usize {
        (0..self.count).rfind(|&index| !self.get(index).is_empty()).map_or(0, |last| last + 1)
    }

    /// A cell, trimmed. A quote after a space is none to CSV, but people type it.
    pub fn get(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        let cell = str::from_utf8(&self.text[start..self.ends[index]]);
        cell.expect("it is cut at ASCII bytes")
            .trim_matches(|c: char| c == '"' || c.is_whitespace())
    }

    pub fn split(&mut self, line: &str) -> Vec<String> {
        self.read(line);
        (0..self.count).map(|index| self.get(index).into()).collect()
    }
}
