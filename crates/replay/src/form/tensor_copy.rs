//! A copy of a box between a tensor and shared memory, by the tensor memory accelerator.

use super::program::Access;

/// The NaN that a load gives beyond the edges, in each 16 bits.
pub(crate) const FILLING_NAN: u16 = 0x7ff7;

/// Its operands are the box's address in shared memory, the generic one of a tensor map, the coordinates
/// from the innermost on, and any offsets of a filter. With a barrier, that one's address follows, and for a
/// multicast then a bit for each block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TensorCopy {
    pub tile: Access,
    pub tensor: Access,
    pub rank: usize,
    pub is_im2col: bool,
    /// The mbarrier that counts its bytes. Just a load has one.
    pub barrier: Option<Access>,
    /// The name by which a store combines its elements with the tensor's, whose type only the map tells.
    pub reduction: Option<&'static str>,
}

impl TensorCopy {
    pub fn is_load(&self) -> bool {
        self.barrier.is_some()
    }

    /// Those of a filter.
    pub fn offsets(&self) -> usize {
        if self.is_im2col && self.is_load() { self.rank - 2 } else { 0 }
    }
}
