//! Sweeps over 2^32 inputs, their digests, and comparisons with a card.

mod compare;
mod digest;
mod inputs;
mod search;

pub use compare::{Comparison, compare_results, differing_blocks};
pub use digest::digests;
pub use search::matching_alternatives;
