//! The digest of a block: the wrapping sum of `mix(x << 32 | y)` over its inputs `x` and their
//! results `y`. A sum, so that threads may add in any order.

use anyhow::Result;
use mufu_function::{Batch, Column, Evaluator, Function, Model};
use mufu_numbers::{BLOCK_INPUTS, Digests, InputBlocks, Type, mix};
use rayon::prelude::*;

use super::inputs::fill;
use crate::progress::Progress;

/// Small enough that a batch stays in the first-level cache.
const BATCH: u32 = 2048;

#[inline(always)]
fn digest(function: &Function, result: usize, first: u32, column: &Column) -> u64 {
    let mut sum = 0_u64;
    let mut add = |row: usize, word: u64, low_word: u64| {
        let input = u64::from(first).wrapping_add(row as u64);
        sum = sum.wrapping_add(mix((input << 32 | word) ^ mix(low_word)));
    };
    // `mix(0)` is 0, so a 64-bit result whose low word is zero counts as its high word alone.
    let ty = function.results[result].ty;
    match (ty.size(), function.identity.nans_compare_equal) {
        (8, _) => column.for_each(
            #[inline(always)]
            |row, y| {
                let y = function.compared(result, y);
                add(row, y >> 32, y & 0xffff_ffff);
            },
        ),
        (_, false) => column.for_each(|row, y| add(row, y, 0)),
        _ if ty == Type::F32 => column.for_each(|row, y| add(row, Type::F32.with_one_nan(y), 0)),
        _ => column.for_each(|row, y| add(row, ty.with_one_nan(y), 0)),
    }
    sum
}

/// The model's digests, computed on all threads.
pub fn digests(model: Model, blocks: InputBlocks, progress: Progress) -> Result<Digests> {
    let function = model.function;
    let one_block = |block: u32| {
        let mut batch = Batch::new(function, BATCH as usize);
        let mut sums = vec![0_u64; function.results.len()];
        model.simulator.backend.vectorize(
            #[inline(always)]
            || {
                for offset in (0..BLOCK_INPUTS).step_by(BATCH as usize) {
                    let first = block * BLOCK_INPUTS + offset;
                    fill(first, &mut batch);
                    model.evaluate(&mut batch)?;
                    for (result, (sum, column)) in sums.iter_mut().zip(&batch.results).enumerate() {
                        *sum = sum.wrapping_add(digest(function, result, first, column));
                    }
                }
                progress(BLOCK_INPUTS.into());
                Ok(sums)
            },
        )
    };
    let by_block: Vec<_> =
        blocks.range().into_par_iter().with_max_len(1).map(one_block).collect::<Result<_>>()?;
    Ok((0..function.results.len()).flat_map(|r| by_block.iter().map(move |sums| sums[r])).collect())
}
