//! Sweeps over all 2^32 inputs, their digests, and comparisons with a card.

mod batch;
mod blocks;
mod compare;
mod differences;
mod digest;
mod record;

pub use batch::{Batch, Evaluator, Model};
pub use blocks::{BLOCK_INPUTS, Blocks};
pub use compare::{Comparison, compare_results, differing_blocks};
pub use differences::{Case, Differences};
pub use digest::{Digests, GOLDEN_GAMMA, digests, mix};
pub use record::{CardInfo, Record};

/// Is told how many more inputs are done, from any thread.
pub type Progress<'a> = &'a (dyn Fn(u64) + Sync);
