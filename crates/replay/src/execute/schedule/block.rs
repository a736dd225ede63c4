//! What a block has besides its registers and its shared memory.

use super::spin::Spin;
use crate::execute::checks::state::BlockMemo;
use crate::execute::memory::local::LocalMemory;
use crate::execute::shape::BlockPosition;
use crate::execute::sync::waits::Waits;
use crate::execute::tile::mask::Mask;

/// A tile of a function of arrays has one too.
#[derive(Default)]
pub(crate) struct Block {
    pub position: BlockPosition,
    /// The threads that have not exited.
    pub live: Mask,
    pub local: LocalMemory,
    pub waits: Waits,
    pub spin: Spin,
    pub memo: BlockMemo,
    /// The instructions that it may still run.
    pub steps_left: u64,
}

impl Block {
    /// No block's result may depend on which ran here before.
    pub fn start(&mut self, position: BlockPosition, all: &Mask, steps: u64) {
        (self.position, self.live, self.spin, self.steps_left) =
            (position, *all, Spin::default(), steps);
        self.local.forget();
        self.waits.reset();
    }
}
