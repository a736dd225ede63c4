//! The operands that each input of a sweep stands for.

use mufu_function::{Batch, Column};
use mufu_numbers::{GOLDEN_GAMMA, mix};

/// The draws of noise from this one up are the low words of 64-bit operands.
const LOW_WORDS: usize = 16;

#[inline(always)]
fn noise(input: u32, draw: usize) -> u64 {
    mix(u64::from(input).wrapping_add(GOLDEN_GAMMA.wrapping_mul(draw as u64)))
}

/// Fills a batch with the operands of the inputs from `first` on.
///
/// Each operand has a word: the input itself for the first, and for the others the high and the low
/// half of one draw of noise after another. A narrow operand is its word's low bits. A 64-bit one
/// has the word on top, and noise below.
#[inline(always)]
pub(super) fn fill(first: u32, batch: &mut Batch) {
    let input = |row: usize| first.wrapping_add(row as u32);
    for (operand, column) in batch.operands.iter_mut().enumerate() {
        let (draw, shift) = (operand.div_ceil(2), 32 * (operand % 2));
        let word = |row| match operand {
            0 => input(row).into(),
            _ => noise(input(row), draw) >> shift,
        };
        match column {
            Column::U64(_) => column.fill(
                #[inline(always)]
                |row| word(row) << 32 | noise(input(row), LOW_WORDS + operand) & 0xffff_ffff,
            ),
            _ => column.fill(word),
        }
    }
}
