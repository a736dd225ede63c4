//! The registers of calls that have ended, which the next calls take over.

use super::frame::Frame;
use crate::error::{Error, Result};
use crate::execute::plan::steps::Plan;
use crate::execute::tile::registers::Registers;
use crate::limits;

#[derive(Default)]
pub(super) struct RegisterPool {
    /// For each routine.
    idle: Vec<Vec<Registers>>,
    /// Those of all the registers that have been made.
    bytes: u64,
}

impl RegisterPool {
    /// A call of the routine with this index. The first has no caller.
    pub fn enter<'p>(
        &mut self,
        plan: &'p Plan,
        index: usize,
        caller: Option<&Frame>,
    ) -> Result<Frame<'p>> {
        let routine = &plan.routines[index];
        let stack = caller.map(|caller| caller.stack).unwrap_or_default().above(routine)?;
        self.idle.resize_with(plan.routines.len(), Vec::new);
        let idle = self.idle[index].pop();
        self.bytes += if idle.is_some() { 0 } else { 8 * routine.size as u64 };
        if self.bytes > limits::RESIDENT_REGISTER_BYTES {
            return Err(Error::limit(
                "the blocks and the calls that wait at once need too many registers",
            ));
        }
        let registers = idle.unwrap_or_else(|| Registers::new(routine.size, &routine.constants));
        Ok(Frame::new((index, routine), registers, stack))
    }

    pub fn leave(&mut self, frame: Frame) {
        self.idle[frame.index].push(frame.registers);
    }
}
