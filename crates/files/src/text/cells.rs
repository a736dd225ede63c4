//! The cells of a line.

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
    input: Vec<u8>,
    text: String,
    ends: Vec<usize>,
}

impl Cells {
    pub fn new(separator: Separator) -> Self {
        let reader = ReaderBuilder::new().delimiter(separator as u8).build();
        Self { separator, reader, input: Vec::new(), text: String::new(), ends: Vec::new() }
    }

    pub fn read(&mut self, line: &str) {
        self.input.clear();
        if self.separator == Separator::Spaces {
            for word in line.split_whitespace() {
                self.input.extend_from_slice(word.as_bytes());
                self.input.push(b' ');
            }
            self.input.pop();
        } else {
            self.input.extend_from_slice(line.as_bytes());
        }
        self.input.push(b'\n');

        let mut output = std::mem::take(&mut self.text).into_bytes();
        output.resize(self.input.len(), 0);
        self.ends.clear();
        self.reader.reset();
        let (mut input, mut length) = (&self.input[..], 0);
        loop {
            let (result, read, written) = self.reader.read_field(input, &mut output[length..]);
            (input, length) = (&input[read..], length + written);
            self.ends.push(length);
            if result != (ReadFieldResult::Field { record_end: false }) {
                break;
            }
        }
        output.truncate(length);
        self.text = String::from_utf8(output).expect("only whole characters were taken out");
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    /// The number of cells, less the empty ones at the end.
    pub fn filled(&self) -> usize {
        (0..self.count()).rfind(|&index| !self.get(index).is_empty()).map_or(0, |last| last + 1)
    }

    /// A cell, trimmed. A quote after a space is none to CSV, but people type it.
    pub fn get(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.text[start..self.ends[index]].trim_matches(|c: char| c == '"' || c.is_whitespace())
    }

    pub fn split(&mut self, line: &str) -> Vec<String> {
        self.read(line);
        (0..self.count()).map(|index| self.get(index).into()).collect()
    }
}
