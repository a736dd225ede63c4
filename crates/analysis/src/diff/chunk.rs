//! The same rows of every file in a comparison.

use anyhow::Result;
use mufu_formula::Outcome;
use mufu_function::{Batch, Function};

use super::source::Source;

pub(super) struct Chunk<'a> {
    pub function: &'a Function,
    /// The position of the first row in the files.
    start: u64,
    /// Elements' bits: the operands, then the observed results.
    pub columns: Vec<Vec<u64>>,
    pub readers: Vec<&'a dyn Source>,
}

impl<'a> Chunk<'a> {
    pub fn read(
        function: &'a Function,
        start: u64,
        readers: &'a mut [impl Source],
    ) -> Result<Self> {
        let columns = readers.iter_mut().map(Source::next_chunk).collect::<Result<_>>()?;
        let readers = readers.iter().map(|reader| reader as &dyn Source).collect();
        Ok(Self { function, start, columns, readers })
    }

    pub fn rows(&self) -> usize {
        self.columns[0].len()
    }

    pub fn batch(&self) -> Batch {
        Batch::of(self.function, &self.columns[..self.function.operands.len()])
    }

    pub fn operands(&self, row: usize) -> Vec<u64> {
        self.columns[..self.function.operands.len()].iter().map(|column| column[row]).collect()
    }

    /// An observed result. The word `nan` is read as `expected`, if that is a NaN.
    pub fn observed(&self, row: usize, result: usize, expected: u64) -> u64 {
        let file = self.function.operands.len() + result;
        let bits = self.columns[file][row];
        let is_any_nan = || {
            self.function.results[result].ty.is_nan(expected)
                && self.readers[file].is_any_nan(self.start + row as u64)
        };
        if bits != expected && is_any_nan() { expected } else { bits }
    }

    /// Whether a row's observed results are those in an evaluated batch.
    pub fn agrees(&self, row: usize, batch: &Batch) -> bool {
        batch.results.iter().enumerate().all(|(result, column)| {
            let (expected, compared) = (column.get(row), |x| self.function.compared(result, x));
            compared(self.observed(row, result, expected)) == compared(expected)
        })
    }

    pub fn is_correctly_rounded(&self, row: usize) -> bool {
        let operands = self.function.shown(&self.operands(row));
        self.function.results.iter().zip(&self.columns[operands.len()..]).all(|(port, column)| {
            let rounded = |meaning| Outcome::correctly_rounded(port.ty, meaning, &operands);
            port.meaning.and_then(rounded).is_some_and(|expected| {
                column[row] == expected || port.ty.is_nan(column[row]) && port.ty.is_nan(expected)
            })
        })
    }
}
