//! The digest of a block: the wrapping sum of `mix(x << 32 | y)` over its inputs `x` and their
//! results `y`. A sum, so that threads may add in any order.

use anyhow::Result;
use rayon::prelude::*;

use crate::{BLOCK_INPUTS, Batch, Blocks, Evaluator, Model, Progress};

/// SplitMix64's increment.
pub const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// Small enough that a batch stays in the first-level cache.
const BATCH: u32 = 2048;

/// A digest for each block of a run, for the first result and then for any second one.
pub type Digests = Vec<u64>;

/// SplitMix64's finaliser.
#[inline(always)]
pub const fn mix(z: u64) -> u64 {
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}

/// Fills a batch with the operands of the inputs from `first` on. The first operand is the input
/// itself, or its low half for a 16-bit operation. The others are the high and the low word of
/// `mix(input + GOLDEN_GAMMA)`.
#[inline(always)]
pub(crate) fn fill(model: Model, first: u32, batch: &mut Batch) {
    let mask = if model.op.format.size() == 2 { 0xffff } else { u32::MAX };
    for (index, column) in batch.operands.iter_mut().enumerate() {
        let inputs =
            column.iter_mut().enumerate().map(|(i, to)| (first.wrapping_add(i as u32), to));
        let noise = |input: u32| mix(u64::from(input).wrapping_add(GOLDEN_GAMMA));
        match index {
            0 => inputs.for_each(|(input, to)| *to = input & mask),
            1 => inputs.for_each(|(input, to)| *to = (noise(input) >> 32) as u32),
            _ => inputs.for_each(|(input, to)| *to = noise(input) as u32),
        }
    }
}

#[inline(always)]
fn digest(first: u32, results: &[u32]) -> u64 {
    let mut sum = 0_u64;
    for (i, &result) in results.iter().enumerate() {
        let input = u64::from(first).wrapping_add(i as u64);
        sum = sum.wrapping_add(mix(input << 32 | u64::from(result)));
    }
    sum
}

/// The model's digests, computed on all threads.
pub fn digests(model: Model, blocks: Blocks, progress: Progress) -> Result<Digests> {
    let one_block = |block: u32| {
        let mut batch = Batch::new(model.op, BATCH as usize);
        let mut sums = vec![0_u64; model.op.results.len()];
        model.simulator.backend.vectorize(
            #[inline(always)]
            || {
                for offset in (0..BLOCK_INPUTS).step_by(BATCH as usize) {
                    let first = block * BLOCK_INPUTS + offset;
                    fill(model, first, &mut batch);
                    model.evaluate(&mut batch)?;
                    for (sum, results) in sums.iter_mut().zip(&batch.results) {
                        *sum = sum.wrapping_add(digest(first, results));
                    }
                }
                progress(BLOCK_INPUTS.into());
                Ok(sums)
            },
        )
    };
    let by_block: Vec<_> =
        blocks.range().into_par_iter().with_max_len(1).map(one_block).collect::<Result<_>>()?;
    Ok((0..model.op.results.len()).flat_map(|r| by_block.iter().map(move |sums| sums[r])).collect())
}
