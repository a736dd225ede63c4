//! Operands and results as words, and the things that can turn the one into the other.

use anyhow::Result;
use mufu::{Element, MAX_OPERANDS, Operation, Simulator};

/// Columns of [words](mufu::Element), all of one length: one for each operand and each result.
#[derive(Clone, Debug)]
pub struct Batch {
    pub operands: Vec<Vec<u32>>,
    pub results: Vec<Vec<u32>>,
}

impl Batch {
    pub fn new(op: &Operation, len: usize) -> Self {
        let columns = |names: &[&str]| vec![vec![0; len]; names.len()];
        Self { operands: columns(op.operands), results: columns(op.results) }
    }

    pub fn rows(&self) -> usize {
        self.operands[0].len()
    }

    pub fn resize(&mut self, len: usize) {
        self.operands.iter_mut().chain(&mut self.results).for_each(|column| column.resize(len, 0));
    }

    /// The operands in one row, padded with zeros.
    pub fn operands_at(&self, row: usize) -> [u32; MAX_OPERANDS] {
        std::array::from_fn(|i| self.operands.get(i).map_or(0, |column| column[row]))
    }
}

/// One operation, on the model or on a card.
pub trait Evaluator: Sync {
    /// Fills the batch's results from its operands.
    fn evaluate(&self, batch: &mut Batch) -> Result<()>;
}

/// One operation on the model.
#[derive(Clone, Copy)]
pub struct Model<'a> {
    pub simulator: Simulator<'a>,
    pub op: &'static Operation,
}

impl Model<'_> {
    /// For elements that are not words; such an operation has one operand and one result.
    #[inline(always)]
    fn through<T: Element>(&self, operand: &[u32], result: &mut [u32]) -> Result<()> {
        let mut buffer = [T::default(); 1024];
        for (operand, result) in operand.chunks(buffer.len()).zip(result.chunks_mut(buffer.len())) {
            let elements = &mut buffer[..operand.len()];
            elements.iter_mut().zip(operand).for_each(|(to, &word)| *to = T::from_word(word));
            self.simulator.map_in_place(self.op, elements, &[])?;
            result.iter_mut().zip(elements).for_each(|(word, from)| *word = from.to_word());
        }
        Ok(())
    }
}

impl Evaluator for Model<'_> {
    fn evaluate(&self, Batch { operands, results }: &mut Batch) -> Result<()> {
        self.simulator.backend.vectorize(
            #[inline(always)]
            || match self.op.format.size() {
                2 => self.through::<u16>(&operands[0], &mut results[0]),
                8 => self.through::<u64>(&operands[0], &mut results[0]),
                _ => {
                    let operands: Vec<_> = operands.iter().map(Vec::as_slice).collect();
                    let mut results: Vec<_> = results.iter_mut().map(Vec::as_mut_slice).collect();
                    Ok(self.simulator.map(self.op, &operands, &mut results)?)
                }
            },
        )
    }
}
