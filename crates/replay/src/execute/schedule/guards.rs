//! The guards that hold in the same threads of every block, as a mask of bounds or a choice of each
//! warp's first thread does. Their lanes are found once.

use mufu::Backend;

use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::{Registers, Slot};

/// By the guards' numbers.
#[derive(Default)]
pub(crate) struct FixedGuards(Vec<Option<Mask>>);

impl FixedGuards {
    /// The lanes in which a guard holds, among `all` of a block's threads.
    #[inline(always)]
    pub fn holding(
        &mut self,
        backend: Backend,
        registers: &Registers,
        (number, guard): (usize, Slot),
        all: &Mask,
    ) -> &Mask {
        if self.0.len() <= number {
            self.0.resize(number + 1, None);
        }
        self.0[number].get_or_insert_with(|| *registers.holding(backend, guard, all, &mut None))
    }
}
