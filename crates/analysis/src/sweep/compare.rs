//! Comparing the model with a card, by digests or result by result.

use anyhow::Result;
use mufu_function::{Batch, Column, Evaluator, Function, Model};
use mufu_numbers::{BLOCK_INPUTS, InputBlocks};
use rayon::prelude::*;

use super::inputs::fill;
use crate::differences::Differences;
use crate::progress::Progress;

/// Large enough to hide the cost of a trip to a card.
const BATCH: u32 = 1 << 18;

/// The runs of blocks in which two sets of [`Digests`](mufu_numbers::Digests) of `blocks` differ.
pub fn differing_blocks(blocks: InputBlocks, ours: &[u64], theirs: &[u64]) -> Vec<InputBlocks> {
    assert_eq!(ours.len(), theirs.len(), "digests of different runs");
    let differs = |i: usize| (i..ours.len()).step_by(blocks.count()).any(|i| ours[i] != theirs[i]);
    let differing: Vec<_> =
        blocks.range().enumerate().filter(|&(i, _)| differs(i)).map(|(_, block)| block).collect();
    InputBlocks::runs(&differing)
}

/// What a comparison of every result found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Comparison {
    /// The runs of blocks that hold a difference.
    pub blocks: Vec<InputBlocks>,
    pub differences: Differences,
}

/// Compares every result of `card` in these runs of blocks with the model's.
pub fn compare_results(
    model: Model,
    card: &dyn Evaluator,
    runs: &[InputBlocks],
    progress: Progress,
) -> Result<Comparison> {
    let one_block = |block: u32| {
        let mut batch = Batch::new(model.function, BATCH as usize);
        let mut observed = batch.results.clone();
        let mut differences = Differences::default();
        for offset in (0..BLOCK_INPUTS).step_by(BATCH as usize) {
            let first = block * BLOCK_INPUTS + offset;
            model.simulator.backend.vectorize(
                #[inline(always)]
                || fill(first, &mut batch),
            );
            card.evaluate(&mut batch)?;
            std::mem::swap(&mut observed, &mut batch.results);
            model.evaluate(&mut batch)?;
            if batch.results != observed {
                note_differences(model.function, first, &batch, &observed, &mut differences);
            }
        }
        progress(BLOCK_INPUTS.into());
        Ok((block, differences))
    };
    let blocks: Vec<_> = runs.iter().flat_map(|run| run.range()).collect();
    let mut found: Vec<_> =
        blocks.into_par_iter().with_max_len(1).map(one_block).collect::<Result<_>>()?;
    found.retain(|(_, differences)| differences.count > 0);
    let (blocks, differences): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    Ok(Comparison {
        blocks: InputBlocks::runs(&blocks),
        differences: differences.into_iter().fold(Differences::default(), Differences::merge),
    })
}

fn note_differences(
    function: &Function,
    first: u32,
    batch: &Batch,
    observed: &[Column],
    to: &mut Differences,
) {
    for row in 0..batch.rows() {
        let differs = |(result, (ours, theirs)): (usize, (&Column, &Column))| {
            function.compared(result, ours.get(row)) != function.compared(result, theirs.get(row))
        };
        if batch.results.iter().zip(observed).enumerate().any(differs) {
            let theirs: Vec<_> = observed.iter().map(|column| column.get(row)).collect();
            let (operands, ours) = (batch.operands_at(row), batch.results_at(row));
            to.add(function, u64::from(first) + row as u64, &operands, &ours, &theirs);
        }
    }
}
