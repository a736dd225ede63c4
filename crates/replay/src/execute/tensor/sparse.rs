//! A sparse A, of whose elements half are zero. Its metadata says which of B's meet the others.

use mufu_tensor::{Arithmetic, Strip};

use super::fragments::Core;
use crate::form::product::CORE_WORDS;

/// One warp's.
#[derive(Clone, Copy)]
pub(crate) struct Sparsity {
    pub metadata: Core,
    pub selector: usize,
}

/// The factors of each product in one result, in the order of k.
pub(crate) fn factors(
    arithmetic: &Arithmetic,
    sparsity: Option<&Sparsity>,
    (a, row): (&Strip, usize),
    (b, column): (&Strip, usize),
) -> Vec<[u32; 2]> {
    let bits = arithmetic.factor_bits();
    let all = Vec::from_iter(b.line(column, bits));
    let chosen = |k: usize| {
        sparsity.map_or(k, |sparsity| sparsity.position(bits as usize, a.words().len(), row, k))
    };
    a.line(row, bits).zip(0..).map(|(own, k)| [own, all[chosen(k)]]).collect()
}

impl Sparsity {
    /// The k of the element that a row of so many words holds at an index.
    ///
    /// Two bits give the position of each *granule* among four: of a byte, or for wider elements of 16 bits.
    fn position(&self, bits: usize, words: usize, row: usize, index: usize) -> usize {
        let (granule_bits, is_lower) = (bits.clamp(8, 16), row / 8);
        let granule = index * bits / granule_bits;
        let (holders, holder, field) = match granule_bits {
            16 => (words / 4, granule / 8, 8 * is_lower + granule % 8),
            _ => (words / 2, granule / 16 * 2 + is_lower, granule % 16),
        };
        let lane = row % 8 * CORE_WORDS + self.selector * holders + holder;
        let among_four = (self.metadata[lane] >> (2 * field) & 3) as usize;
        ((granule / 2 * 4 + among_four) * granule_bits + index * bits % granule_bits) / bits
    }
}
