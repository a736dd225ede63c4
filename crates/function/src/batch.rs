//! Columns of operands and results, and the things that can turn the one into the other.

use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};
use mufu::Simulator;

use crate::function::{Function, Port};

/// The elements of one operand or result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Column {
    U8(Vec<u8>),
    U16(Vec<u16>),
    U32(Vec<u32>),
    U64(Vec<u64>),
}

/// Gives `$body` for the vector in a column, whatever the width of its elements.
macro_rules! with_elements {
    ($column:expr, $elements:ident => $body:expr) => {
        match $column {
            Column::U8($elements) => $body,
            Column::U16($elements) => $body,
            Column::U32($elements) => $body,
            Column::U64($elements) => $body,
        }
    };
}

#[allow(clippy::unnecessary_cast, reason = "one body serves every width")]
impl Column {
    fn new(size: usize, rows: usize) -> Self {
        match size {
            1 => Self::U8(vec![0; rows]),
            2 => Self::U16(vec![0; rows]),
            4 => Self::U32(vec![0; rows]),
            _ => Self::U64(vec![0; rows]),
        }
    }

    pub fn rows(&self) -> usize {
        with_elements!(self, elements => elements.len())
    }

    pub fn get(&self, row: usize) -> u64 {
        with_elements!(self, elements => elements[row] as u64)
    }

    pub fn iter(&self) -> impl Iterator<Item = u64> {
        (0..self.rows()).map(|row| self.get(row))
    }

    /// Sets each element to the low bits of `bits(row)`, in a loop that can be vectorised.
    #[inline(always)]
    pub fn fill(&mut self, bits: impl Fn(usize) -> u64) {
        with_elements!(self, elements => {
            for (row, element) in elements.iter_mut().enumerate() {
                *element = bits(row) as _;
            }
        });
    }

    /// Calls `visit` with each row and its element, in a loop that can be vectorised.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, u64)) {
        with_elements!(self, elements => {
            for (row, &element) in elements.iter().enumerate() {
                visit(row, element as u64);
            }
        });
    }

    pub fn bytes(&self) -> &[u8] {
        with_elements!(self, elements => cast_slice(elements))
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        with_elements!(self, elements => cast_slice_mut(elements))
    }
}

/// Columns of one length: one for each operand and each result.
#[derive(Clone, Debug)]
pub struct Batch {
    pub operands: Vec<Column>,
    pub results: Vec<Column>,
}

impl Batch {
    pub fn new(function: &Function, rows: usize) -> Self {
        let columns =
            |ports: &[Port]| ports.iter().map(|port| Column::new(port.ty.size(), rows)).collect();
        Self { operands: columns(&function.operands), results: columns(&function.results) }
    }

    /// A batch with these elements' bits for each operand.
    pub fn of(function: &Function, operands: &[Vec<u64>]) -> Self {
        let mut batch = Self::new(function, operands[0].len());
        for (column, bits) in batch.operands.iter_mut().zip(operands) {
            column.fill(|row| bits[row]);
        }
        batch
    }

    pub fn rows(&self) -> usize {
        self.operands[0].rows()
    }

    pub fn resize(&mut self, rows: usize) {
        for column in self.operands.iter_mut().chain(&mut self.results) {
            with_elements!(column, elements => elements.resize(rows, 0));
        }
    }

    pub fn operands_at(&self, row: usize) -> Vec<u64> {
        self.operands.iter().map(|column| column.get(row)).collect()
    }

    pub fn results_at(&self, row: usize) -> Vec<u64> {
        self.results.iter().map(|column| column.get(row)).collect()
    }
}

/// One function, on the model or on a card.
pub trait Evaluator: Sync {
    /// Fills the batch's results from its operands.
    fn evaluate(&self, batch: &mut Batch) -> Result<()>;
}

/// One function on the model.
#[derive(Clone, Copy)]
pub struct Model<'a> {
    pub simulator: Simulator<'a>,
    pub function: &'a Function,
}

impl Model<'_> {
    /// The results of one element for each operand.
    pub fn results_of(&self, operands: &[u64]) -> Result<Vec<u64>> {
        let columns: Vec<_> = operands.iter().map(|&bits| vec![bits]).collect();
        let mut batch = Batch::of(self.function, &columns);
        self.evaluate(&mut batch)?;
        Ok(batch.results_at(0))
    }
}

impl Evaluator for Model<'_> {
    fn evaluate(&self, Batch { operands, results }: &mut Batch) -> Result<()> {
        let operands: Vec<_> = operands.iter().map(Column::bytes).collect();
        let mut results: Vec<_> = results.iter_mut().map(Column::bytes_mut).collect();
        self.function.map(self.simulator, &operands, &mut results)
    }
}
